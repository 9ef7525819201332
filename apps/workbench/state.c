/* The page's one question: how things stand, with the views that it wants just now. */
#include <math.h>
#include <string.h>

#include "cli/report.h"
#include "workbench/session.h"

enum { MAX_CELLS = 1 << 18 };

static json_t *whole(uint64_t number) { return json_integer((json_int_t)number); }

static json_t *describe_settings(const plx_setting *settings, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        put(object, settings[i].name, json_finite(settings[i].value));
    return object;
}

static json_t *describe_model(const session *s) {
    if (!s->model) return json_null();
    const plx_model_info *info = plx_model_describe(s->model);
    const plx_trainer_options *trainer = info->trainer;
    const plx_net *net = plx_model_net(s->model);
    json_t *model = json_object();
    put(model, "kind", json_text(info->kind));
    put(model, "classifies", json_boolean(info->task == PLX_TASK_CLASSIFICATION));
    put(model, "uses_rule", json_boolean(learns_by_rule(s->model)));
    put(model, "units", whole(plx_net_unit_count(net)));
    put(model, "links", whole(plx_net_link_count(net)));
    put(model, "update", json_text(plx_net_attribute(net, "update")));
    put(model, "parameters", describe_settings(info->settings, info->n_settings));
    put(model, "rule", json_text(trainer ? trainer->rule : plx_net_attribute(net, "rule")));
    put(model, "settings",
        trainer ? describe_settings(trainer->settings, trainer->n_settings) : json_object());
    put(model, "batch",
        !trainer                           ? json_null()
        : trainer->batch == PLX_FULL_BATCH ? json_string("all")
                                           : whole(trainer->batch));
    put(model, "validation", trainer ? json_finite(info->validation_share) : json_null());
    put(model, "held_out",
        info->metric ? json_pack("{ss so so}", "metric", info->metric, "score",
                                 json_finite(info->held_out_score), "constant",
                                 json_finite(info->constant_score))
                     : json_null());
    return model;
}

static json_t *describe_run(const session *s) {
    const training *run = &s->run;
    const plx_progress *at = &run->progress;
    bool is_untouched = has_origin(s, "recipe") && !at->epoch && !at->position;
    json_t *object = json_object();
    put(object, "running", json_boolean(run->is_running));
    put(object, "epoch", whole(at->epoch));
    put(object, "last_epoch", whole(at->last_epoch));
    put(object, "position", whole(at->position));
    put(object, "loss", json_finite(at->epoch || at->position ? at->loss : NAN));
    put(object, "validation_loss", json_finite(at->epoch ? at->validation_loss : NAN));
    put(object, "learned", whole(run->learned));
    put(object, "clock", json_real(seconds_now()));
    put(object, "rate", json_finite(run->rate));
    put(object, "start_epoch", whole(run->has_start ? run->start_epoch : at->epoch));
    put(object, "from_recipe",
        json_boolean(run->has_start ? run->starts_from_recipe : is_untouched));
    return object;
}

static json_t *describe_table(const table *t) {
    json_t *object = json_deep_copy(t->about), *columns = json_array();
    for (size_t i = 0; i < plx_data_column_count(t->data); i++) {
        const plx_column_info *column = plx_data_column(t->data, i);
        json_array_append_new(columns, json_pack("{sb so sb sb}", "gaps", column->n_missing > 0,
                                                 "name", json_text(column->name), "text",
                                                 column->is_text, "target", column->is_target));
    }
    put(object, "columns", columns);
    put(object, "count", whole(plx_data_row_count(t->data)));
    return object;
}

/* A cell is a float, so it goes as the shortest number that gives that float back. */
static json_t *describe_cell(const plx_data *data, size_t row, size_t column) {
    double number = plx_data_number(data, row, column);
    char text[32];
    if (isnan(number)) return json_text(plx_data_text(data, row, column));
    snprintf(text, sizeof text, "%.7g", number);
    return json_finite(strtof(text, NULL) == number ? strtod(text, NULL) : number);
}

static plx_status view_rows(session *s, call *c, const json_t *request, json_t *view) {
    TRY(need_data(s, &c->err));
    const plx_data *data = s->table->data;
    size_t n_rows = plx_data_row_count(data), width = plx_data_column_count(data), first, count;
    if (!read_index(json_object_get(request, "first"), n_rows, &first) ||
        !read_index(json_object_get(request, "count"), MAX_CELLS / width + 2, &count))
        return refuse(&c->err, "there are no such rows, or too many");
    json_t *rows = json_array();
    for (size_t row = first; row < n_rows && row < first + count; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < width; i++)
            json_array_append_new(cells, describe_cell(data, row, i));
        json_array_append_new(rows, cells);
    }
    put(view, "first", whole(first));
    put(view, "rows", rows);
    return PLX_OK;
}

static const struct view {
    const char *name;
    view_fn *fill;
} views[] = {{"net", view_net},
             {"weights", view_weights},
             {"trace", view_trace},
             {"walk", view_walk},
             {"rows", view_rows},
             {"curve", view_curve},
             {"regions", view_regions},
             {"scores", view_scores},
             {"map", view_map},
             {"recall", view_recall},
             {0}};

/* A view that fails says why. Each tells what it cost, by which the page paces itself. */
static json_t *make_view(session *s, call *c, view_fn *fill, const json_t *request) {
    json_t *view = json_object();
    double started = seconds_now();
    if (need_model(s, &c->err) != PLX_OK || fill(s, c, request, view) != PLX_OK) {
        json_object_clear(view);
        name_upload(s, &c->err, NULL);
        put(view, "error", json_text(c->err.message));
    }
    put(view, "cost", json_real(seconds_now() - started));
    return view;
}

/* The net and the table are sent if the page's "shape" and "table" are not the present ones. */
plx_status op_look(session *s, call *c) {
    const json_t *prefetches = json_object_get(c->request, "views");
    const char *seen = json_string_value(json_object_get(c->request, "shape"));
    json_t *made = json_object();
    char shape[64];
    describe_shape(s, shape);
    put(c->reply, "shape", json_string(shape));
    put(c->reply, "project", whole(s->project));
    put(c->reply, "model", describe_model(s));
    put(c->reply, "run", describe_run(s));
    put(c->reply, "setup", json_deep_copy(s->setup));
    put(c->reply, "learning", json_deep_copy(s->learning));
    put(c->reply, "notices", json_deep_copy(s->notices));
    put(c->reply, "undo", whole(s->past.count));
    put(c->reply, "redo", whole(s->future.count));
    put(c->reply, "table_id", whole(s->table ? s->table->id : 0));
    if (s->table && number_in(c->request, "table", 0) != s->table->id)
        put(c->reply, "table", describe_table(s->table));
    for (const struct view *view = views; view->name; view++) {
        const json_t *request = json_object_get(prefetches, view->name);
        if (request || (view->fill == view_net && seen && strcmp(seen, shape) != 0))
            put(made, view->name, make_view(s, c, view->fill, request));
    }
    put(c->reply, "views", made);
    return PLX_OK;
}
