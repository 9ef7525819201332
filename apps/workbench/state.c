/* The page's one question: how things stand, with the views that it wants just now. */
#include <math.h>
#include <string.h>

#include "cli/report.h"
#include "cli/words.h"
#include "workbench/session.h"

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
    put(model, "task", json_text(task_words[info->task]));
    put(model, "is_bag", json_boolean(is_bag(s->model)));
    put(model, "backtest", describe_backtest(s->model));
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
    put(object, "best_epoch", whole(at->best_epoch));
    put(object, "count", whole(at->count));
    put(object, "seconds", json_real(run->seconds + (run->began ? seconds_now() - run->began : 0)));
    put(object, "interrupted", json_boolean(at->outcome == PLX_INTERRUPTED));
    put(object, "rate", json_finite(run->rate));
    put(object, "start_epoch", whole(run->has_start ? run->start_epoch : at->epoch));
    put(object, "from_recipe",
        json_boolean(run->has_start ? run->starts_from_recipe : is_untouched));
    return object;
}

static json_t *summarise_table(const table *t) {
    if (!t) return json_null();
    json_t *summary = json_deep_copy(t->about);
    put(summary, "id", whole(t->id));
    put(summary, "count", whole(plx_data_row_count(t->data)));
    return summary;
}

static const struct view {
    const char *name;
    view_fn *fill;
    bool is_of_table;
} views[] = {{"net", view_net, false},
             {"weights", view_weights, false},
             {"trace", view_trace, false},
             {"walk", view_walk, false},
             {"rows", view_rows, true},
             {"columns", view_columns, true},
             {"curve", view_curve, false},
             {"regions", view_regions, false},
             {"scores", view_scores, false},
             {"evaluation", view_evaluation, false},
             {"importances", view_importances, false},
             {"dependence", view_dependence, false},
             {"runs", view_runs, true},
             {"predictions", view_predictions, false},
             {"what_if", view_what_if, false},
             {"forecast", view_forecast, false},
             {"source", view_source, false},
             {"map", view_map, false},
             {"unusual", view_unusual, false},
             {"recall", view_recall, false},
             {0}};

/* A view that fails says why. Each tells what it cost, by which the page paces itself. */
static json_t *make_view(session *s, call *c, const struct view *row, const json_t *request) {
    json_t *view = json_object();
    double started = seconds_now();
    if ((row->is_of_table ? need_data : need_model)(s, &c->err) != PLX_OK ||
        row->fill(s, c, request, view) != PLX_OK) {
        json_object_clear(view);
        name_uploads(s, &c->err);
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
    put(c->reply, "remarks", json_deep_copy(s->remarks));
    put(c->reply, "runs", whole(s->n_runs));
    put(c->reply, "test", summarise_table(s->test));
    put(c->reply, "fresh", summarise_table(s->fresh));
    put(c->reply, "undo", whole(s->past.count));
    put(c->reply, "redo", whole(s->future.count));
    put(c->reply, "table_id", whole(s->table ? s->table->id : 0));
    if (s->table && number_in(c->request, "table", 0) != s->table->id)
        put(c->reply, "table", describe_table(s->table));
    for (const struct view *view = views; view->name; view++) {
        const json_t *request = json_object_get(prefetches, view->name);
        if (request || (view->fill == view_net && seen && strcmp(seen, shape) != 0))
            put(made, view->name, make_view(s, c, view, request));
    }
    put(c->reply, "views", made);
    return PLX_OK;
}
