/* Forecasts past a stream's last row, and from each sequence of a table. */
#include "core/options.h"
#include "data/encoding.h"
#include "data/projection.h"
#include "models/series/series.h"

enum { MAX_FORECAST_VALUES = 1 << 28, MIN_FLAT_ROWS = 4 };

/* The target in the same column; n_targets if there is none. */
static size_t target_of(const plx_pipeline *pipeline, const plx_field *feature) {
    size_t t = 0;
    while (t < pipeline->n_targets && pipeline->targets[t].column != feature->column) t++;
    return t;
}

static bool is_future(const plx_framing *framing, const plx_field *feature) {
    for (size_t c = 0; c < framing->n_future; c++)
        if (framing->units[framing->n_targets + c].value == feature->first) return true;
    return false;
}

plx_status plx_check_forecast(const plx_model *model, size_t steps, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    if (!model->kind->serial || !plx_horizon(model))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "only a model of sequences with a horizon of 1 or more can forecast");
    if (steps > MAX_FORECAST_VALUES / pipeline->n_targets)
        return plx_fail(err, PLX_ERR_LIMIT, "a forecast has at most %d values",
                        MAX_FORECAST_VALUES);
    plx_framing framing = plx_framing_of(model);
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        if (steps > framing.horizon && target_of(pipeline, f) == pipeline->n_targets &&
            !f->is_date && !is_future(&framing, f))
            return plx_fail(
                err, PLX_ERR_DATA,
                "the model reads \"%.*s\" but does not forecast it, so it sees no "
                "further than its horizon of %zu; train with a longer one, or with that "
                "column as a target too, or without it",
                PLX_QUOTED(f->name), framing.horizon);
    return PLX_OK;
}

static void encode_targets(const plx_model *model, const double *targets, float *inputs) {
    const plx_pipeline *pipeline = model->pipeline;
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        size_t t = target_of(pipeline, f);
        if (t == pipeline->n_targets) continue;
        double value = targets[t];
        if (plx_is_classifier(model) &&
            !plx_read_text(&pipeline->notation, f, pipeline->targets->categories[(size_t)value],
                           '.', &value))
            value = NAN;
        plx_encode_value(f, value, inputs);
    }
}

__attribute__((noinline)) static void project_targets(const plx_model *model, const double *targets,
                                                      float *inputs) {
    float values[PLX_MOST_PROJECTED];
    encode_targets(model, targets, values);
    plx_projection_apply(model->pipeline->projection, values, inputs);
}

/* A float blurs the clock, so the step is taken from a little later. */
static void advance_clock(const plx_series *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    const plx_field *clock = pipeline->features;
    while (!clock->is_date && clock + 1 < pipeline->features + pipeline->n_features) clock++;
    plx_calendar calendar = plx_calendar_of(self->model->net);
    double last = self->history[self->framing.lookback * self->framing.row_size - 1];
    double time = last / clock->scale + clock->center + calendar.step / 4;
    double next =
        calendar.closed_days ? plx_calendar_next(&calendar, &time, 1) : time + calendar.step;
    plx_encode_value(clock, next - calendar.step / 4, self->encoded);
}

static void feed_back(plx_series *self, plx_rows_ahead ahead, size_t step, const double *targets) {
    const plx_pipeline *pipeline = self->model->pipeline;
    if (step < ahead.count)
        memcpy(self->encoded, ahead.encoded + step * pipeline->n_inputs,
               pipeline->n_inputs * sizeof(float));
    if (self->framing.n_periods) advance_clock(self);
    (pipeline->projection ? project_targets : encode_targets)(
        self->model, targets + step * pipeline->n_targets, self->encoded);
    plx_series_step(self, self->encoded);
}

void plx_series_look_ahead(plx_series *self, plx_rows_ahead ahead, size_t steps, double *targets,
                           double *basis) {
    size_t horizon = self->framing.horizon, width = self->framing.n_targets;
    char *saved_memory = (char *)self->saved + self->state_bytes;
    memcpy(self->saved, self->state, self->state_bytes);
    memcpy(saved_memory, self->memory, self->memory_size * sizeof(float));
    for (size_t step = 0; step < steps; step += horizon) {
        for (size_t back = step ? horizon : 0; back; back--)
            feed_back(self, ahead, step - back, targets);
        size_t n_ahead = ahead.history && step < ahead.count ? ahead.count - step : 0;
        plx_series_answer(self, n_ahead ? ahead.history + step * self->framing.row_size : NULL,
                          n_ahead, self->answers);
        memcpy(targets + step * width, self->answers,
               plx_min(horizon, steps - step) * width * sizeof *targets);
        if (!step && basis)
            memcpy(basis, self->basis, plx_basis_size(&self->framing) * sizeof *basis);
    }
    memcpy(self->state, self->saved, self->state_bytes);
    memcpy(self->memory, saved_memory, self->memory_size * sizeof(float));
}

typedef struct table_job {
    plx_predictor *predictor;
    plx_series *series;
    plx_forecast_options options;
    plx_timeline line;
    plx_calendar calendar;
    uint32_t *cuts;
    double *values, *times, *actual, *basis;
    plx_time_text *texts;
    const char **dates;
    size_t n_unbounded; /* series */
} table_job;

static const char *name_of(const table_job *job, size_t s, plx_decimal *room) {
    const plx_sequences *all = &job->line.all;
    if (all->column == PLX_NO_COLUMN) return NULL;
    return plx_cell_name(job->line.binding->data, all->rows[all->starts[s]], all->column, room);
}

static plx_status check_sequence(const table_job *job, size_t s, plx_error *err) {
    const plx_timeline *line = &job->line;
    const plx_pipeline *pipeline = line->framing.pipeline;
    const char *path = line->binding->data->parts[PLX_MAIN_PART].path,
               *name = name_of(job, s, &(plx_decimal){0});
    if (job->cuts[s] <= line->firsts[s])
        return plx_fail(err, PLX_ERR_DATA, "%s: the series %.60s has no target to forecast from",
                        path, name ? name : "");
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        for (size_t step = 0; step < job->options.steps && is_future(&line->framing, f); step++) {
            size_t place = job->cuts[s] + step;
            if (place < line->all.starts[s + 1] &&
                line->encoded[place * pipeline->n_inputs + f->first + f->width - 1] == 0)
                continue;
            return plx_fail(
                err, PLX_ERR_DATA,
                "%s: \"%.*s\" is known for %zu of the %zu steps ahead%s%.60s; after the "
                "history, add a row for each, with an empty target",
                path, PLX_QUOTED(f->name), step, job->options.steps, name ? " of " : "",
                name ? name : "");
        }
    return PLX_OK;
}

/* The table's rows, as far as it has them, and then the calendar's. */
static bool list_times(const table_job *job, size_t s, size_t count) {
    const plx_timeline *line = &job->line;
    size_t first = line->all.starts[s], n_own = plx_min(line->all.starts[s + 1] - first, count);
    size_t n_targets = line->framing.n_targets;
    bool is_dated = line->all.times;
    for (size_t i = 0; is_dated && i < count; i++) {
        job->times[i] = i < n_own ? line->all.times[first + i]
                                  : plx_calendar_next(&job->calendar, job->times, i);
        is_dated = !isnan(job->times[i]) || i < job->cuts[s] - first;
    }
    for (size_t i = 0; !is_dated && i < count; i++) job->times[i] = (double)i + 1;
    for (size_t i = 0; i < count * n_targets; i++)
        job->actual[i] =
            line->actual && i < n_own * n_targets ? line->actual[first * n_targets + i] : NAN;
    return is_dated;
}

/* A few equal rows do not show that a series is constant. */
static void blank_empty_bounds(table_job *job, double *lower, double *upper) {
    size_t n_targets = job->line.framing.n_targets, width = PLX_BASES + job->line.framing.horizon;
    bool has_blanked = false;
    for (size_t i = 0; i < job->options.steps * n_targets; i++) {
        if (job->basis[i % n_targets * width + PLX_SPREAD] > 0) continue;
        lower[i] = upper[i] = NAN;
        has_blanked = true;
    }
    job->n_unbounded += has_blanked;
}

static plx_status forecast_one(table_job *job, size_t s, plx_error *err) {
    const plx_timeline *line = &job->line;
    plx_series *series = job->series;
    size_t cut = job->cuts[s], steps = job->options.steps, n_targets = line->framing.n_targets;
    size_t width = line->framing.pipeline->n_inputs;
    PLX_TRY(plx_series_begin(series, true, err));
    for (size_t place = line->firsts[s]; place < cut; place++)
        plx_series_step(series, line->encoded + place * width);
    plx_rows_ahead ahead = {line->encoded + cut * width,
                            line->history ? plx_history_at(line, cut) : NULL,
                            line->all.starts[s + 1] - cut};
    plx_series_look_ahead(series, ahead, steps, job->values, job->basis);
    PLX_TRY(plx_backend_status(series->backend, err));
    plx_decimal room;
    plx_forecast out = {name_of(job, s, &room), cut - line->all.starts[s], steps,
                        .times = job->times,    .actual = job->actual,     .values = job->values};
    if (list_times(job, s, out.n_past + steps)) out.dates = job->dates;
    out.has_seconds = out.dates && !job->calendar.is_plain;
    for (size_t i = 0; out.dates && i < steps; i++) {
        size_t place = plx_min(cut + i, line->all.starts[s + 1] - 1);
        job->texts[i] = plx_calendar_spell(&job->calendar, job->times[out.n_past + i],
                                           line->all.offsets ? line->all.offsets[place] : NAN);
        job->dates[i] = job->texts[i].text;
    }
    if (job->predictor->interval) {
        plx_band band = plx_band_of(series->model, &line->framing, job->predictor->interval);
        double *lower = job->values + steps * n_targets, *upper = lower + steps * n_targets;
        for (size_t i = 0; i < steps * n_targets; i++)
            plx_band_bounds(band, job->basis, i / n_targets, i % n_targets, job->values[i],
                            &lower[i], &upper[i]);
        if (cut - line->firsts[s] < MIN_FLAT_ROWS) blank_empty_bounds(job, lower, upper);
        out.lower = lower;
        out.upper = upper;
    }
    job->options.take(job->options.context, &out);
    return PLX_OK;
}

/* A backtest leaves out the sequences that have nothing on one side of the cut. */
static bool is_left_out(const table_job *job, size_t s) {
    return (job->series->since || job->options.held_back) &&
           (job->cuts[s] <= job->line.firsts[s] || job->cuts[s] >= job->line.ends[s]);
}

static plx_status forecast_each(table_job *job, plx_error *err) {
    plx_timeline *line = &job->line;
    const plx_model *model = job->series->model;
    size_t steps = job->options.steps, n_targets = line->framing.n_targets,
           n_rows = line->all.longest + steps;
    job->cuts = plx_arena_alloc(&line->arena, line->all.count, sizeof *job->cuts);
    job->values = plx_arena_alloc(&line->arena, steps * n_targets,
                                  (job->predictor->interval ? 3 : 1) * sizeof(double));
    job->times = plx_arena_alloc(&line->arena, n_rows, sizeof(double));
    job->actual = plx_arena_alloc(&line->arena, n_rows, n_targets * sizeof(double));
    job->basis = plx_arena_alloc(&line->arena, plx_basis_size(&line->framing), sizeof(double));
    job->texts = plx_arena_alloc(&line->arena, line->all.times ? steps : 0, sizeof *job->texts);
    job->dates = (const char **)plx_arena_alloc(&line->arena, line->all.times ? steps : 0,
                                                sizeof *job->dates);
    if (line->arena.failed) return plx_fail_memory(err);
    for (size_t s = 0; s < line->all.count; s++) {
        size_t end =
            line->framing.lags || job->options.held_back ? line->ends[s] : line->all.starts[s + 1];
        job->cuts[s] =
            (uint32_t)(end - plx_min(job->options.held_back, (end - line->all.starts[s]) / 2));
    }
    if (job->series->since)
        PLX_TRY(plx_find_since(model, line, job->series->since, job->cuts, err));
    if (job->series->since || job->options.held_back)
        plx_tell_if_seen(model, line, job->cuts, &job->predictor->listener);
    for (size_t s = 0; s < line->all.count; s++)
        if (!is_left_out(job, s)) PLX_TRY(check_sequence(job, s, err));
    for (size_t s = 0; s < line->all.count; s++)
        if (!is_left_out(job, s)) PLX_TRY(forecast_one(job, s, err));
    if (job->n_unbounded)
        plx_tell(
            &job->predictor->listener, PLX_WARNING,
            "the history of %zu series is too short to tell its spread, so the bounds are empty",
            job->n_unbounded);
    return PLX_OK;
}

plx_status plx_predictor_forecast(plx_predictor *predictor, const plx_data *data,
                                  const plx_forecast_options *options, plx_error *err) {
    const plx_model *model = predictor->model;
    table_job job = {
        .predictor = predictor, .series = predictor->own, .calendar = plx_calendar_of(model->net)};
    plx_binding *binding;
    PLX_TRY(plx_options_read(&job.options, options, err));
    PLX_TRY(plx_check_forecast(model, job.options.steps, err));
    if (!job.options.take)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the forecasts need a function to take them");
    if (!job.options.steps) job.options.steps = plx_horizon(model);
    PLX_TRY(plx_binding_create(&binding, model->pipeline, data, false, &predictor->listener, err));
    plx_status status = plx_timeline_open(&job.line, model, binding, plx_rows_seen(model),
                                          &predictor->listener, err);
    if (status == PLX_OK) status = forecast_each(&job, err);
    plx_arena_free(&job.line.arena);
    plx_binding_destroy(binding);
    return status;
}
