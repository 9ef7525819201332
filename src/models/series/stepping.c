/* Running a model one row after another. */
#include "backend/devices.h"
#include "backend/time.h"
#include "models/series/series.h"
#include "runtime/float_mode.h"

static bool recurs(const plx_series *self) {
    return !plx_is_time_delay(self->model) && !self->framing.lags;
}

static plx_status rebuild(plx_series *self, plx_error *err) {
    const plx_net *net = self->model->net;
    plx_backend_setup setup = {.net = net,
                               .pool = self->pool,
                               .timing.recurrence = recurs(self) ? PLX_UNFOLDED : PLX_FEED_FORWARD};
    plx_backend_destroy(self->backend);
    self->backend = NULL;
    PLX_TRY(plx_backend_create(&self->backend, self->device, &setup, err));
    self->memory = recurs(self) ? plx_time_state(self->backend) : self->window;
    self->memory_size = recurs(self) ? self->backend->plan->carry.count : net->n_inputs;
    self->saved =
        plx_arena_alloc(&self->arena, self->state_bytes + self->memory_size * sizeof(float), 1);
    if (!self->saved) return plx_fail_memory(err);
    self->structure_version = net->structure_version;
    self->state->count = 0;
    return PLX_OK;
}

plx_status plx_series_begin(plx_series *self, bool afresh, plx_error *err) {
    const plx_net *net = self->model->net;
    if (!self->backend || !self->saved || self->structure_version != net->structure_version) {
        PLX_TRY(plx_model_check_widths(self->model, err));
        PLX_TRY(rebuild(self, err));
    } else if (self->weights_version != net->weights_version) {
        self->backend->ops->load(self->backend);
        if (plx_backend_status(self->backend, NULL) != PLX_OK) PLX_TRY(rebuild(self, err));
    }
    if (!self->framing.lookback && plx_forecasts_numbers(self->model) &&
        (afresh || !self->state->count))
        plx_framing_global(&self->framing, self->basis);
    self->weights_version = net->weights_version;
    if (afresh) self->state->count = 0;
    return PLX_OK;
}

void plx_series_slide(const plx_series *self, const float *row, bool is_first) {
    size_t width = plx_framing_width(&self->framing), kept = self->model->net->n_inputs - width;
    memmove(self->window, self->window + width, kept * sizeof(float));
    for (size_t first = is_first ? 0 : kept; first <= kept; first += width)
        memcpy(self->window + first, row, width * sizeof(float));
}

static void run_net(const plx_series *self, const float *inputs) {
    plx_float_mode callers = plx_flush_denormals();
    self->backend->ops->infer(self->backend, inputs, NULL, 1, self->latest);
    plx_float_mode_set(callers);
}

static double *last_row(const plx_series *self) {
    return self->history + (self->framing.lookback - 1) * self->framing.row_size;
}

void plx_series_step(plx_series *self, const float *encoded) {
    const plx_framing *framing = &self->framing;
    size_t count = self->state->count;
    if (framing->lookback) {
        memmove(self->history, self->history + framing->row_size,
                (size_t)(last_row(self) - self->history) * sizeof(double));
        if (!plx_framing_push(framing, encoded, last_row(self), count)) return;
    }
    self->state->count++;
    if (framing->lags) return;
    if (framing->lookback) {
        plx_framing_inputs(framing, (plx_origin){last_row(self), NULL, count + 1, 0}, self->framed,
                           self->basis);
        encoded = self->framed;
    }
    if (!recurs(self)) plx_series_slide(self, encoded, !count);
    if (recurs(self) && !count) plx_time_reset(self->backend);
    run_net(self, recurs(self) ? encoded : self->window);
}

void plx_series_decode(const plx_series *self, const double *basis, const float *outputs,
                       double *answers) {
    const plx_model *model = self->model;
    if (plx_is_classifier(model)) *answers++ = plx_pipeline_class(model->pipeline, outputs);
    if (plx_forecasts_numbers(model))
        plx_framing_decode(&self->framing, basis, outputs, answers);
    else
        plx_pipeline_decode(model->pipeline, outputs, answers);
}

void plx_series_answer(plx_series *self, const double *ahead, size_t n_ahead, double *answers) {
    size_t count = self->state->count;
    if (count && self->framing.lags) {
        plx_framing_inputs(&self->framing, (plx_origin){last_row(self), ahead, count, n_ahead},
                           self->framed, self->basis);
        run_net(self, self->framed);
    }
    if (count) plx_series_decode(self, self->basis, self->latest, answers);
    for (size_t k = 0; !count && k < self->model->n_answers; k++) answers[k] = NAN;
}

static bool allocate(plx_series *self) {
    const plx_model *model = self->model;
    size_t n_history = self->framing.lookback * self->framing.row_size;
    size_t n_doubles = n_history + plx_basis_size(&self->framing);
    self->state_bytes =
        sizeof *self->state + n_doubles * sizeof(double) + model->net->n_outputs * sizeof(float);
    self->state = plx_arena_alloc(&self->arena, self->state_bytes, 1);
    self->window = plx_arena_alloc(&self->arena, model->net->n_inputs, sizeof(float));
    self->framed = plx_arena_alloc(&self->arena, model->net->n_inputs, sizeof(float));
    self->encoded = plx_arena_alloc(&self->arena, model->pipeline->n_inputs, sizeof(float));
    self->answers = plx_arena_alloc(&self->arena, model->n_answers, sizeof(double));
    if (self->arena.failed) return false;
    self->history = self->state->rest;
    self->basis = self->history + n_history;
    self->latest = (float *)(void *)(self->history + n_doubles);
    return true;
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    plx_series *self = predictor->own = plx_calloc(1, sizeof *self);
    const plx_device *device;
    if (!self) return plx_fail_memory(err);
    PLX_TRY(plx_device_find(options->device, &device, err));
    self->model = predictor->model;
    self->framing = plx_framing_of(self->model);
    self->device = device->entry.name;
    if (options->since && !plx_forecasts_numbers(self->model))
        return plx_fail(err, PLX_ERR_ARGUMENT, "--since is for a model that forecasts numbers");
    if (options->since) self->since = plx_copy_text(&self->arena, options->since);
    PLX_TRY(plx_pool_create(&self->pool, options->threads ? options->threads : 1, err));
    return allocate(self) ? plx_series_begin(self, true, err) : plx_fail_memory(err);
}

static void destroy(void *own) {
    plx_series *self = own;
    plx_backend_destroy(self->backend);
    plx_pool_destroy(self->pool);
    plx_arena_free(&self->arena);
    free(self->table);
    free(self);
}

plx_status plx_series_check_rows(const plx_predictor *predictor, plx_error *err) {
    if (!predictor->interval) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the intervals of a model of sequences come with its forecasts; give --steps");
}

static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    plx_series *self = predictor->own;
    const plx_model *model = self->model;
    PLX_TRY(plx_series_check_rows(predictor, err));
    if (self->framing.n_future)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the model reads inputs of the rows ahead, so it takes whole tables");
    PLX_TRY(plx_series_begin(self, predictor->starts_afresh, err));
    for (size_t i = 0; i < count; i++) {
        plx_series_step(self, predictor->inputs + i * model->pipeline->n_inputs);
        plx_series_answer(self, NULL, 0, answers + i * model->n_answers);
    }
    return plx_backend_status(self->backend, err);
}

const plx_answerer plx_series_answerer = {.create = create, .destroy = destroy, .run = run};
