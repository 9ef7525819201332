/* Making a model: from the setup's recipe, or around a net that has been edited. */
#include <math.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/words.h"
#include "workbench/session.h"

enum { MAX_LAYERS = 32, MAX_WIDTH = 16384 };

size_t read_settings(const json_t *object, plx_setting settings[MAX_SET]) {
    size_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value) {
        if (json_is_number(value) && count < MAX_SET)
            settings[count++] = (plx_setting){name, json_number_value(value)};
    }
    return count;
}

bool is_plain_net(const plx_model *model) {
    const char *kind = plx_model_describe(model)->kind;
    return !strcmp(kind, "mlp") || !strcmp(kind, "net");
}

bool is_bag(const plx_model *model) {
    return is_tabular(model) || !strcmp(plx_model_describe(model)->kind, "forecast");
}

bool has_learned(const session *s) {
    const plx_progress *at = s->model ? plx_model_describe(s->model)->progress : NULL;
    return at && (at->epoch || at->position);
}

bool has_origin(const session *s, const char *origin) {
    const char *own = text_in(s->setup, "origin");
    return own && strcmp(own, origin) == 0;
}

void mark_edited(session *s) {
    json_object_del(s->setup, "trained");
    if (has_origin(s, "recipe")) put(s->setup, "origin", json_string("edited"));
}

static uint64_t seed_of(const session *s) {
    return (uint64_t)fmin(fmax(number_in(s->setup, "seed", 0), 0), 1e15);
}

static void install(session *s, plx_model *model) {
    s->revision++;
    plx_model_destroy(s->model);
    s->model = model;
    s->run.goal = 0;
    s->run.seconds = 0;
    json_object_del(s->setup, "trained");
    json_object_del(s->setup, "threshold");
}

/* The columns as `like` had them, or else as plain numbers, or else by position. */
static plx_status wrap(session *s, plx_net *net, const plx_model_info *like, plx_error *err) {
    plx_model *model = NULL;
    plx_model_options bare = {.struct_size = sizeof bare, .seed = seed_of(s)}, named = bare;
    named.target = text_in(s->setup, "target");
    if (like && s->table && like->task != PLX_TASK_UNSUPERVISED) {
        named.task = like->task, named.scaling = like->scaling;
        plx_model_wrap(&model, net, s->table->data, &named, NULL);
    }
    for (int task = PLX_TASK_REGRESSION; !model && s->table && task; task--) {
        named.task = (plx_task)task, named.scaling = PLX_SCALING_NONE;
        plx_model_wrap(&model, net, s->table->data, &named, NULL);
    }
    plx_status status = model ? PLX_OK : plx_model_wrap(&model, net, NULL, &bare, err);
    if (status == PLX_OK)
        install(s, model);
    else
        plx_net_destroy(net);
    return status;
}

plx_status rewrap_model(session *s, plx_error *err) {
    plx_net *net;
    TRY(copy_net(&net, plx_model_net(s->model), err));
    return wrap(s, net, plx_model_describe(s->model), err);
}

/* The classic net: a logistic output for each target, and nothing scaled. */
static plx_status build_classic(session *s, size_t *sizes, size_t n_hidden, plx_error *err) {
    const char *target = text_in(s->setup, "target"), *hidden = text_in(s->setup, "activation");
    const plx_data *data = s->table->data;
    size_t n_columns = plx_data_column_count(data), n_targets = target != NULL;
    plx_net *net;
    for (const char *c = target; c && *c; c++) n_targets += *c == ',';
    for (size_t i = 0; !target && i < n_columns; i++)
        n_targets += plx_data_column(data, i)->is_target;
    if (!n_targets || n_targets >= n_columns)
        return refuse(err, "the data needs both inputs and a target");
    sizes[0] = n_columns - n_targets, sizes[n_hidden + 1] = n_targets;
    if (flag_in(s->setup, "blank")) {
        TRY(plx_net_create(&net, err));
    } else {
        TRY(plx_net_create_layered(&net, sizes, n_hidden + 2, hidden, "logistic", err));
        plx_net_randomize(net, seed_of(s), 1, NULL);
    }
    put(s->setup, "origin", json_string("edited"));
    return wrap(s, net, NULL, err);
}

plx_status build_model(session *s, plx_error *err) {
    TRY(need_data(s, err));
    const json_t *hidden = json_object_get(s->setup, "hidden");
    size_t sizes[MAX_LAYERS + 2], n_hidden = json_array_size(hidden);
    plx_setting settings[MAX_SET];
    plx_model *model;
    const char *task_word = text_in(s->setup, "task");
    int task = task_word ? place_of_word(task_word, task_words) : PLX_TASK_DETECT;
    json_array_clear(s->remarks);
    json_object_del(s->setup, "problem");
    json_object_del(s->setup, "learned_from");
    if (task < 0) return refuse(err, "there is no such task");
    if (n_hidden > MAX_LAYERS) return refuse(err, "at most %d hidden layers", MAX_LAYERS);
    for (size_t i = 0; i < n_hidden; i++)
        if (!read_index(json_array_get(hidden, i), MAX_WIDTH + 1, &sizes[i + 1]) || !sizes[i + 1])
            return refuse(err, "a hidden layer has from 1 to %d units", MAX_WIDTH);
    plx_model_options options = {
        .struct_size = sizeof options,
        .kind = text_in(s->setup, "kind"),
        .target = text_in(s->setup, "target"),
        .ignore = text_in(s->setup, "ignore"),
        .keep = text_in(s->setup, "keep"),
        .group = text_in(s->setup, "group"),
        .date = text_in(s->setup, "date"),
        .sequence = text_in(s->setup, "sequence"),
        .future = text_in(s->setup, "future"),
        .task = (plx_task)task,
        .scaling = flag_in(s->setup, "unscaled") ? PLX_SCALING_NONE : PLX_SCALING_DEFAULT,
        .hidden = json_is_array(hidden) ? sizes + 1 : NULL,
        .n_hidden = n_hidden,
        .activation = text_in(s->setup, "activation"),
        .seed = seed_of(s),
        .listener = warnings_of(s),
        .settings = settings,
        .n_settings = read_settings(json_object_get(s->setup, "settings"), settings)};
    if (options.kind && strcmp(options.kind, "net") == 0)
        return build_classic(s, sizes, n_hidden, err);
    TRY(plx_default_kind(&options.kind, s->table->data, &options, NULL, err));
    TRY(plx_model_create(&model, s->table->data, &options, err));
    install(s, model);
    put(s->setup, "kind", json_string(options.kind));
    put(s->setup, "origin", json_string("recipe"));
    return PLX_OK;
}

void draft_model(session *s) {
    plx_error err;
    if (build_model(s, &err) == PLX_OK) return;
    install(s, NULL);
    name_uploads(s, &err);
    put(s->setup, "problem", json_text(err.message));
    put(s->setup, "origin", json_string("recipe"));
}

plx_status op_build(session *s, call *c) {
    json_t *changes = json_object_get(c->request, "setup");
    json_object_del(s->setup, "blank");
    json_object_update(s->setup, changes);
    if (flag_in(c->request, "draft"))
        draft_model(s);
    else
        TRY(build_model(s, &c->err));
    if (json_object_get(changes, "kind")) { /* another kind learns in another way */
        json_object_clear(s->learning);
        s->project = ++s->n_named, s->run.is_running = false;
    }
    return PLX_OK;
}

plx_status op_initialise(session *s, call *c) {
    TRY(need_model(s, &c->err));
    put(s->setup, "seed", json_integer((json_int_t)seed_of(s) + 1));
    if (!is_plain_net(s->model) || has_origin(s, "recipe")) return build_model(s, &c->err);
    s->revision++;
    json_object_del(s->setup, "learned_from");
    /* A file's columns and scaling cannot be made again, so its model stays, with its curve. */
    if (!has_origin(s, "file")) TRY(rewrap_model(s, &c->err));
    bool is_classic = plx_model_describe(s->model)->scaling == PLX_SCALING_NONE &&
                      plx_net_link_count(plx_model_net(s->model)) < 1000;
    return plx_net_randomize(plx_model_net(s->model), seed_of(s), is_classic, &c->err);
}
