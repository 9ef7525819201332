/* Opening a file: a model keeps the data if that suits it, and data keeps the model or gets one. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "workbench/session.h"

static plx_status check_fit(const plx_model *model, const plx_data *data, plx_error *err) {
    plx_predictor *predictor;
    TRY(plx_predictor_create(&predictor, model, NULL, err));
    plx_status status = plx_predictor_bind(predictor, data, err);
    plx_predictor_destroy(predictor);
    return status;
}

static bool has_column(const plx_data *data, const char *name) {
    for (size_t i = 0; i < plx_data_column_count(data); i++)
        if (strcasecmp(plx_data_column(data, i)->name, name) == 0) return true;
    return false;
}

/* A model from a recipe is not matched by position, since another table may be as wide. */
static bool goes_on_with(const session *s, const plx_data *data) {
    const plx_model_column *first = s->model ? plx_model_input(s->model, 0) : NULL;
    return first && (!has_origin(s, "recipe") || has_column(data, first->name)) &&
           check_fit(s->model, data, NULL) == PLX_OK;
}

static void start_project(session *s, json_t *setup, const json_t *learning) {
    json_decref(s->setup), json_decref(s->learning), json_decref(s->run.proven);
    s->setup = setup;
    s->learning = json_is_object(learning) ? json_deep_copy(learning) : json_object();
    s->project = ++s->n_named;
    s->run.proven = NULL, s->run.is_running = false, s->run.goal = 0, s->run.rate = 0;
}

/* The target is the file's own, or else the last column, unless only the first is text. Arrays
 * without labels get a map. */
static json_t *guess_setup(const plx_data *data) {
    size_t n = plx_data_column_count(data);
    const plx_column_info *first = plx_data_column(data, 0), *last = plx_data_column(data, n - 1);
    if (last->is_target) return json_object();
    if (n == 1 || strcmp(plx_data_format(data), "csv") != 0)
        return json_pack("{ss}", "kind", "som");
    bool is_first =
        !last->is_text && first->is_text && 2 * first->n_distinct <= plx_data_row_count(data);
    const char *name = (is_first ? first : last)->name;
    return json_pack("{so}", "target",
                     strchr(name, ',') ? json_sprintf("%zu", is_first ? 1 : n) : json_text(name));
}

static plx_status open_model(session *s, const char *file, const char *name, plx_error *err) {
    plx_model *model;
    TRY(plx_model_load(&model, file, err));
    s->revision++;
    plx_model_destroy(s->model);
    s->model = model;
    const plx_model_column *target = plx_model_target(model, 0);
    bool names_target = target && s->table && has_column(s->table->data, target->name);
    start_project(s,
                  json_pack("{ss so ss so}", "origin", "file", "name", json_text(name), "kind",
                            plx_model_describe(model)->kind, "target",
                            json_text(names_target ? target->name : NULL)),
                  NULL);
    if (!s->table || check_fit(model, s->table->data, NULL) == PLX_OK) return PLX_OK;
    table_release(s->table);
    s->table = NULL;
    notify(s, "note",
           "The patterns do not suit this network, and were closed. Undo restores both.");
    return PLX_OK;
}

/* `request` may have a "setup" and "learning" to start with, or say that the model is to "stay". */
static plx_status take_data(session *s, const json_t *request, plx_error *err) {
    const json_t *setup = json_object_get(request, "setup");
    bool stays = flag_in(request, "stay") && s->model;
    if (stays) {
        json_object_update(s->setup, (json_t *)setup);
        /* A net that was wired by hand, and has learned nothing, takes on the new columns. */
        bool is_loose = is_plain_net(s->model) && has_origin(s, "edited") &&
                        !plx_model_describe(s->model)->progress->epoch;
        return is_loose ? rewrap_model(s, err) : PLX_OK;
    }
    if (!setup && goes_on_with(s, s->table->data)) return PLX_OK;
    if (!setup && s->model)
        notify(s, "note", "These patterns got a new network. Undo brings the last one back.");
    start_project(s, json_is_object(setup) ? json_deep_copy(setup) : guess_setup(s->table->data),
                  json_object_get(request, "learning"));
    return build_model(s, err);
}

plx_status open_file(session *s, const char *file, const char *name, const plx_data_options *given,
                     const json_t *request, plx_error *err) {
    if (plx_is_model_file(file)) return open_model(s, file, name, err);
    plx_data_options reading = given ? *given : (plx_data_options){.struct_size = sizeof reading};
    reading.listener = warnings_of(s);
    if (s->model) {
        reading.n_inputs = plx_net_input_count(plx_model_net(s->model));
        reading.n_outputs = plx_net_output_count(plx_model_net(s->model));
    }
    table *t = calloc(1, sizeof *t);
    if (!t) return out_of_memory(err);
    t->id = ++s->n_named, t->n_users = 1;
    t->about = json_pack("{so sb}", "name", json_text(name), "is_users",
                         !json_object_get(request, "setup"));
    plx_status status = plx_data_open(&t->data, file, &reading, err);
    if (status == PLX_OK && (!plx_data_row_count(t->data) || !plx_data_column_count(t->data)))
        status = refuse(err, "%s has no rows", name);
    if (status != PLX_OK) return table_release(t), status;
    table_release(s->table);
    s->table = t;
    return take_data(s, request, err);
}

plx_status op_open(session *s, call *c) {
    const char *name = text_in(c->request, "name"), *dot = name ? strrchr(name, '.') : NULL;
    if (!name) return refuse(&c->err, "the file needs a name");
    /* The name is only ever shown; but the extension marks SNNS patterns that have no header. */
    path copy = path_in(s, dot && !strcasecmp(dot, ".pat") ? "upload.pat" : "upload");
    FILE *stream = fopen(copy.text, "wb");
    bool is_written = stream && fwrite(c->upload, 1, c->upload_size, stream) == c->upload_size;
    if (stream && fclose(stream) != 0) is_written = false;
    plx_status status =
        is_written ? open_file(s, copy.text, name, NULL, c->request, &c->err)
                   : refuse(&c->err, "cannot keep a copy of the file: %s", strerror(errno));
    unlink(copy.text);
    if (status != PLX_OK) name_upload(s, &c->err, name);
    return status;
}
