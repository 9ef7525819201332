/* Running a model along its sequences. */
#include "backend/devices.h"
#include "backend/time.h"
#include "models/series/series.h"
#include "runtime/float_mode.h"

static plx_status rebuild(plx_series *self, plx_error *err) {
    const plx_net *net = self->model->net;
    bool recurs = !plx_is_time_delay(self->model);
    plx_backend_setup setup = {.net = net,
                               .timing.recurrence = recurs ? PLX_UNFOLDED : PLX_FEED_FORWARD};
    plx_backend_destroy(self->backend);
    self->backend = NULL;
    PLX_TRY(plx_backend_create(&self->backend, self->device, &setup, err));
    self->memory = recurs ? plx_time_state(self->backend) : self->window;
    self->memory_size = recurs ? self->backend->plan->carry.count : net->n_inputs;
    if (!(self->saved = plx_arena_alloc(&self->arena, self->memory_size, sizeof(float))))
        return plx_fail_memory(err);
    self->structure_version = net->structure_version;
    self->is_fresh = true;
    return PLX_OK;
}

plx_status plx_series_begin(plx_series *self, bool afresh, plx_error *err) {
    const plx_net *net = self->model->net;
    PLX_TRY(plx_model_check_widths(self->model, err));
    if (!self->backend || self->structure_version != net->structure_version)
        PLX_TRY(rebuild(self, err));
    else if (self->weights_version != net->weights_version)
        self->backend->ops->load(self->backend);
    self->weights_version = net->weights_version;
    self->is_fresh |= afresh;
    return PLX_OK;
}

/* Until a time-delay net's window has filled, the first sample stands in for the earlier ones. */
void plx_series_step(plx_series *self, const float *inputs, float *outputs) {
    size_t width = self->model->pipeline->n_inputs, kept = self->model->net->n_inputs - width;
    if (plx_is_time_delay(self->model)) {
        memmove(self->window, self->window + width, kept * sizeof(float));
        for (size_t first = self->is_fresh ? 0 : kept; first <= kept; first += width)
            memcpy(self->window + first, inputs, width * sizeof(float));
        inputs = self->window;
    } else if (self->is_fresh) {
        plx_time_reset(self->backend);
    }
    self->is_fresh = false;
    plx_float_mode callers = plx_flush_denormals();
    self->backend->ops->infer(self->backend, inputs, NULL, 1, outputs);
    plx_float_mode_set(callers);
}

static void decode(const plx_model *model, const float *outputs, double *answers) {
    if (plx_is_classifier(model)) *answers++ = plx_pipeline_class(model->pipeline, outputs);
    for (size_t k = 0; k < model->net->n_outputs; k += model->pipeline->n_outputs)
        plx_pipeline_decode(model->pipeline, outputs + k, answers + k);
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    const plx_net *net = predictor->model->net;
    plx_series *self = predictor->own = plx_calloc(1, sizeof *self);
    const plx_device *device;
    if (!self) return plx_fail_memory(err);
    PLX_TRY(plx_device_find(options->device, &device, err));
    self->model = predictor->model, self->device = device->entry.name;
    self->window = plx_arena_alloc(&self->arena, net->n_inputs, sizeof(float));
    self->inputs = plx_arena_alloc(&self->arena, net->n_inputs, sizeof(float));
    self->latest = plx_arena_alloc(&self->arena, net->n_outputs, sizeof(float));
    self->ahead = plx_arena_alloc(&self->arena, net->n_outputs, sizeof(float));
    return self->arena.failed ? plx_fail_memory(err) : plx_series_begin(self, true, err);
}

static void destroy(void *own) {
    plx_series *self = own;
    plx_backend_destroy(self->backend);
    plx_arena_free(&self->table.arena);
    plx_arena_free(&self->arena);
    free(self);
}

static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    plx_series *self = predictor->own;
    const plx_model *model = self->model;
    PLX_TRY(plx_series_begin(self, predictor->starts_afresh, err));
    for (size_t i = 0; i < count; i++) {
        plx_series_step(self, predictor->inputs + i * model->pipeline->n_inputs, self->latest);
        decode(model, self->latest, answers + i * model->n_answers);
    }
    return PLX_OK;
}

const plx_answerer plx_series_answerer = {.create = create, .destroy = destroy, .run = run};

static plx_status fill_table(plx_series *self, const plx_binding *binding, plx_series_table *table,
                             plx_error *err) {
    const plx_sequences *all = &table->sequences;
    for (size_t s = 0; s < all->count; s++) {
        PLX_TRY(plx_series_begin(self, true, err));
        for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++) {
            size_t row = all->rows[place], width = self->model->net->n_outputs;
            plx_series_inputs(binding, all->rows[place], self->inputs);
            plx_series_step(self, self->inputs,
                            row == PLX_NO_ROW ? self->ahead : table->outputs + row * width);
        }
    }
    table->version = plx_net_version(self->model->net);
    return PLX_OK;
}

plx_status plx_series_run_table(plx_predictor *predictor, const plx_binding *binding, size_t least,
                                plx_series_table *table, plx_error *err) {
    const plx_model *model = predictor->model;
    table->outputs = plx_arena_alloc(&table->arena, binding->data->n_rows,
                                     model->net->n_outputs * sizeof(float));
    PLX_TRY(plx_sequences_of(&table->sequences, model, binding->data, least, &predictor->listener,
                             &table->arena, err));
    return fill_table(predictor->own, binding, table, err);
}

/* Sequences may be interleaved, so all of the table is answered at once. */
plx_status plx_series_bind(plx_predictor *predictor, plx_error *err) {
    plx_series *self = predictor->own;
    plx_arena_free(&self->table.arena);
    return plx_series_run_table(predictor, predictor->binding, plx_rows_seen(self->model),
                                &self->table, err);
}

plx_status plx_series_look_up(plx_predictor *predictor, const plx_binding *binding, size_t row,
                              double *answers, plx_error *err) {
    plx_series *self = predictor->own;
    if (self->table.version != plx_net_version(self->model->net))
        PLX_TRY(fill_table(self, binding, &self->table, err));
    decode(self->model, self->table.outputs + row * self->model->net->n_outputs, answers);
    return PLX_OK;
}
