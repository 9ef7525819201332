/* One series over time: its history, and a forecast with its band. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

enum { MAX_STEPS = 5000, MAX_NAMES = 1000, MIN_HISTORY = 120, HISTORY_A_STEP = 5 };

typedef struct gathering {
    json_t *view, *names;
    const char *wanted; /* NULL for the first series */
    size_t n_targets, target;
} gathering;

size_t steps_in(const json_t *request) {
    return (size_t)fmin(fmax(number_in(request, "steps", 0), 0), MAX_STEPS + 1);
}

static json_t *describe_values(const double *values, size_t stride, size_t first, size_t end) {
    json_t *list = values ? json_array() : json_null();
    for (size_t i = first; values && i < end; i++)
        json_array_append_new(list, json_finite(values[i * stride]));
    return list;
}

static json_t *describe_ahead(const gathering *self, const double *values, size_t steps) {
    return describe_values(values ? values + self->target : NULL, self->n_targets, 0, steps);
}

static void take(void *context, const plx_forecast *forecast) {
    gathering *self = context;
    const char *name = forecast->sequence;
    if (name && json_array_size(self->names) < MAX_NAMES)
        json_array_append_new(self->names, json_text(name));
    bool is_wanted = name && self->wanted && strcmp(name, self->wanted) == 0;
    if (!is_wanted && json_object_get(self->view, "times")) return;
    size_t shown = (size_t)fmax(HISTORY_A_STEP * (double)forecast->steps, MIN_HISTORY);
    size_t first = forecast->n_past > shown ? forecast->n_past - shown : 0;
    size_t end = forecast->n_past + forecast->steps;
    json_t *dates = forecast->dates ? json_array() : json_null();
    for (size_t i = 0; forecast->dates && i < forecast->steps; i++)
        json_array_append_new(dates, json_text(forecast->dates[i]));
    put(self->view, "series", json_text(name));
    put(self->view, "has_seconds", json_boolean(forecast->has_seconds));
    put(self->view, "dates", dates);
    put(self->view, "times", describe_values(forecast->times, 1, first, end));
    put(self->view, "actual",
        describe_values(forecast->actual + self->target, self->n_targets, first, end));
    put(self->view, "values", describe_ahead(self, forecast->values, forecast->steps));
    put(self->view, "lower", describe_ahead(self, forecast->lower, forecast->steps));
    put(self->view, "upper", describe_ahead(self, forecast->upper, forecast->steps));
}

/* From the end of the new rows, or else of the training table. With "held_back" it starts that many
 * rows before the end of the test file, or else of that table. */
plx_status view_forecast(session *s, call *c, const json_t *request, json_t *view) {
    gathering self = {view, json_array(), text_in(request, "series"),
                      plx_model_describe(s->model)->n_targets, 0};
    plx_forecast_options options = {
        .struct_size = sizeof options, .steps = steps_in(request), .take = take, .context = &self};
    put(view, "names", self.names);
    if (!read_index(json_object_get(request, "target"), self.n_targets, &self.target))
        self.target = 0;
    if (!read_index(json_object_get(request, "held_back"), MAX_STEPS, &options.held_back))
        options.held_back = 0;
    if (options.steps > MAX_STEPS)
        return refuse(&c->err, "the page shows at most %d steps ahead", MAX_STEPS);
    const table *rows = options.held_back ? s->test : s->fresh;
    if (!rows) TRY(need_data(s, &c->err));
    collector warnings = warnings_in(s, view);
    plx_predictor *predictor;
    bool has_bounds;
    TRY(open_predictor(&predictor, &has_bounds, s, request, collect_warnings(&warnings), &c->err));
    plx_status status =
        plx_predictor_forecast(predictor, (rows ? rows : s->table)->data, &options, &c->err);
    plx_predictor_destroy(predictor);
    if (status != PLX_OK || json_object_get(view, "times")) return status;
    return refuse(&c->err, "no series has rows to forecast from");
}
