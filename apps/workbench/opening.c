/* Opening a file. A model keeps the table if that suits it. A table becomes the one to learn from,
 * the test rows or the new rows: as the request's "role" says, or else as fits the model. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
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
    return find_column(data, name) != SIZE_MAX;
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
    set_table(&s->test, NULL);
    set_table(&s->fresh, NULL);
    json_array_clear(s->remarks);
    s->run.proven = NULL, s->run.is_running = false, s->run.goal = 0, s->run.rate = 0;
}

/* A target is never guessed. A lone column can only be forecast, and an array without labels gets
 * a map. */
static json_t *first_setup(const plx_data *data, const char *target) {
    size_t n = plx_data_column_count(data);
    const plx_column_info *last = plx_data_column(data, n - 1);
    if (n == 1 && !last->is_text)
        return json_pack("{ss so}", "kind", "forecast", "target",
                         json_text(target                    ? target
                                   : strchr(last->name, ',') ? "1"
                                                             : last->name));
    if (target) return json_pack("{so}", "target", json_text(target));
    if (!last->is_target && strcmp(plx_data_format(data), "csv") != 0)
        return json_pack("{ss}", "kind", "som");
    return json_object();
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
    set_table(&s->table, NULL);
    notify(s, "note", "The data does not suit this network, and was closed. Undo restores both.");
    return PLX_OK;
}

/* `request` may have a "setup" and "learning" to start with, or say that the model is to "stay". */
static plx_status take_data(session *s, const json_t *request, plx_error *err) {
    const json_t *setup = json_object_get(request, "setup");
    bool stays = flag_in(request, "stay") && s->model;
    json_object_del(s->setup, "trained");
    if (stays) {
        json_object_update(s->setup, (json_t *)setup);
        /* A net that was wired by hand, and has learned nothing, takes on the new columns. */
        bool is_loose = is_plain_net(s->model) && has_origin(s, "edited") &&
                        !plx_model_describe(s->model)->progress->epoch;
        return is_loose ? rewrap_model(s, err) : PLX_OK;
    }
    bool fits = !setup && goes_on_with(s, s->table->data);
    if (fits && !has_origin(s, "recipe")) return PLX_OK;
    if (fits) {
        draft_model(s);
        return PLX_OK;
    }
    if (!setup && has_learned(s))
        notify(s, "note", "This table gets a new model. Undo brings the last one back.");
    const char *target = text_in(request, "target");
    start_project(
        s, json_is_object(setup) ? json_deep_copy(setup) : first_setup(s->table->data, target),
        json_object_get(request, "learning"));
    if (setup) return build_model(s, err);
    draft_model(s);
    /* The page can settle any other problem. */
    bool is_unknown = target && !strchr(target, ',') && !has_column(s->table->data, target);
    return is_unknown && !s->model ? build_model(s, err) : PLX_OK;
}

static bool has_targets(const plx_model *model, const plx_data *data) {
    const plx_model_info *info = plx_model_describe(model);
    const plx_model_column *target = plx_model_target(model, 0);
    size_t n_columns = plx_data_column_count(data);
    if (!target) return false;
    if (plx_data_column(data, n_columns - 1)->is_target) return true;
    size_t at = find_column(data, target->one_hot ? target->one_hot[0] : target->name);
    if (at != SIZE_MAX) return plx_data_column(data, at)->n_missing < plx_data_row_count(data);
    return !has_column(data, plx_model_input(model, 0)->name) && n_columns > info->n_inputs;
}

/* Without a role, rows with targets are for testing. */
static plx_status open_for_model(table **out, session *s, const char *file, const char *name,
                                 const json_t *request, plx_error *err) {
    const char *role = text_in(request, "role");
    table *t;
    TRY(need_model(s, err));
    TRY(read_table(&t, s, file, name, json_object_get(request, "reading"), s->model, err));
    plx_status status = check_fit(s->model, t->data, err);
    if (status == PLX_OK && !role && !goes_on_with(s, t->data))
        status = refuse(err, "%s has other columns", name);
    bool is_test =
        status == PLX_OK && (role ? !strcmp(role, "test") : has_targets(s->model, t->data));
    if (is_test && plx_model_target(s->model, 0) && !has_targets(s->model, t->data))
        status = refuse(err, "%s has no values of \"%s\" to score against; open it under Use", name,
                        plx_model_target(s->model, 0)->name);
    if (status != PLX_OK) return table_release(t), status;
    set_table(is_test ? &s->test : &s->fresh, *out = t);
    if (!role)
        notify(s, "note",
               is_test ? "The file is now the test set. The training data stays."
                       : "The file has no target, so its rows are predicted, under Use.");
    return PLX_OK;
}

/* *out is the table that the file has become, or NULL for a model. */
static plx_status open_as(table **out, session *s, const char *file, const char *name,
                          const json_t *request, plx_error *err) {
    const char *role = text_in(request, "role");
    *out = NULL;
    if (plx_is_model_file(file)) return open_model(s, file, name, err);
    if (role && strcmp(role, "training") != 0)
        return open_for_model(out, s, file, name, request, err);
    bool is_free = !role && !flag_in(request, "stay") && !json_object_get(request, "setup");
    if (is_free && s->table && has_learned(s) &&
        open_for_model(out, s, file, name, request, err) == PLX_OK)
        return PLX_OK;
    TRY(read_table(out, s, file, name, json_object_get(request, "reading"), NULL, err));
    put((*out)->about, "is_users", json_boolean(!json_object_get(request, "setup")));
    set_table(&s->table, *out);
    return take_data(s, request, err);
}

plx_status open_file(session *s, const char *file, const char *name, const json_t *request,
                     plx_error *err) {
    table *opened;
    return open_as(&opened, s, file, name, request, err);
}

/* The name is only ever shown; but the extension marks SNNS patterns that have no header. */
static path name_copy(session *s, const char *name) {
    const char *dot = strrchr(name, '.');
    char number[16], file[32];
    snprintf(number, sizeof number, "%u", ++s->n_named);
    snprintf(file, sizeof file, "upload%s%s", number,
             dot && !strcasecmp(dot, ".pat") ? ".pat" : "");
    put(s->uploads, number, json_text(name));
    return path_in(s, file);
}

plx_status op_open(session *s, call *c) {
    const char *name = text_in(c->request, "name");
    if (!name) return refuse(&c->err, "the file needs a name");
    if (json_object_get(json_object_get(c->request, "reading"), "labels"))
        return refuse(&c->err, "a file of labels is named on the command line");
    path copy = name_copy(s, name);
    table *opened = NULL;
    FILE *stream = fopen(copy.text, "wb");
    bool is_written = stream && fwrite(c->upload, 1, c->upload_size, stream) == c->upload_size;
    if (stream && fclose(stream) != 0) is_written = false;
    plx_status status =
        is_written ? open_as(&opened, s, copy.text, name, c->request, &c->err)
                   : refuse(&c->err, "cannot keep a copy of the file: %s", strerror(errno));
    if (status == PLX_OK && opened)
        opened->owns_file = true;
    else
        unlink(copy.text);
    return status;
}

/* Reads the table again with other options, and makes the model anew. */
plx_status op_reread(session *s, call *c) {
    TRY(need_data(s, &c->err));
    const table *old = s->table;
    const char *name = text_in(old->about, "name");
    struct stat about;
    if (stat(old->file, &about) != 0 || !S_ISREG(about.st_mode))
        return refuse(&c->err, "%s is no file that can be read again", name);
    path copy = name_copy(s, name);
    if (old->owns_file && link(old->file, copy.text) != 0)
        return refuse(&c->err, "cannot keep a copy of the file: %s", strerror(errno));
    json_t *reading = json_deep_copy(json_object_get(old->about, "reading"));
    json_t *changes = json_object_get(c->request, "reading");
    table *t;
    json_object_del(changes, "labels"); /* a page names no path */
    json_object_update(reading, changes);
    plx_status status =
        read_table(&t, s, old->owns_file ? copy.text : old->file, name, reading, NULL, &c->err);
    json_decref(reading);
    if (status != PLX_OK) return unlink(copy.text), status;
    t->owns_file = old->owns_file;
    put(t->about, "is_users", json_boolean(flag_in(old->about, "is_users")));
    set_table(&s->table, t);
    draft_model(s);
    return PLX_OK;
}

plx_status op_close(session *s, call *c) {
    const char *role = text_in(c->request, "role");
    set_table(role && !strcmp(role, "test") ? &s->test : &s->fresh, NULL);
    return PLX_OK;
}
