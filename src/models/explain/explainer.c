#include "models/explain/explainer.h"

#include "core/options.h"
#include "data/projection.h"
#include "math/philox.h"

enum { MAX_BLOCK_ROWS = 256, BLOCK_FLOATS = 1 << 18 };

static plx_status find_subject(plx_explainer *self, plx_error *err) {
    const plx_pipeline *pipeline = self->pipeline;
    const char *name = self->options.subject;
    bool classifies = plx_is_classifier(self->model);
    self->subject = !classifies ? 0 : pipeline->n_outputs == 2 ? 1 : PLX_PREDICTED_LABEL;
    if (!name) return PLX_OK;
    double place = PLX_UNSEEN;
    if (classifies) plx_read_text(&pipeline->notation, pipeline->targets, name, '.', &place);
    const plx_model_column *outputs = self->model->answers + plx_class_targets(pipeline);
    for (size_t k = 0; !classifies && k < pipeline->n_outputs; k++)
        if (strcmp(name, outputs[k].name) == 0) place = (double)k;
    if (!(place >= 0) && !classifies && plx_class_targets(pipeline))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "\"%.60s\" is none of the model's numbers or probabilities, such as %.60s",
                        name, outputs[pipeline->n_outputs - 1].name);
    if (!(place >= 0))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the model has no %s \"%.60s\"",
                        classifies ? "label" : "target", name);
    self->subject = (size_t)place;
    return PLX_OK;
}

static plx_status create_workers(plx_explainer *self, plx_error *err) {
    size_t width = self->pipeline->n_encoded;
    plx_predictor_options running = {.struct_size = sizeof running, .device = "cpu"};
    PLX_TRY(plx_pool_create(&self->pool,
                            self->options.threads ? self->options.threads : PLX_ALL_CORES, err));
    self->workers =
        plx_arena_alloc(&self->owned, plx_pool_workers(self->pool), sizeof *self->workers);
    if (!self->workers) return plx_fail_memory(err);
    for (size_t w = 0; w < plx_pool_workers(self->pool); w++) {
        plx_explain_worker *worker = &self->workers[w];
        PLX_TRY(plx_predictor_create(&worker->predictor, self->model, &running, err));
        self->block = plx_min(plx_min(worker->predictor->block, MAX_BLOCK_ROWS),
                              plx_ceil_div(BLOCK_FLOATS, width));
        worker->encoded = plx_arena_alloc(&self->owned, self->block * width, sizeof(float));
        worker->scratch = plx_arena_alloc(&self->owned, width, sizeof(float));
        worker->inputs = plx_arena_alloc(&self->owned, self->block, sizeof(uint32_t));
    }
    return self->owned.failed ? plx_fail_memory(err) : PLX_OK;
}

static plx_status set_up(plx_explainer *self, const plx_data *data, plx_error *err) {
    const plx_listener *listener = &self->options.listener;
    if (!self->pipeline->n_targets)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "only a model with a target can be explained");
    if (plx_has_memory(self->model))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the model's predictions depend on earlier rows, so a row cannot be "
                        "explained by its own columns");
    PLX_TRY(find_subject(self, err));
    PLX_TRY(create_workers(self, err));
    PLX_TRY(plx_binding_create(&self->data, self->pipeline, data, false, listener, err));
    if (!self->options.background) return PLX_OK;
    return plx_binding_create(&self->background, self->pipeline, self->options.background, false,
                              listener, err);
}

plx_status plx_explainer_create(plx_explainer **out, const plx_model *model, const plx_data *data,
                                const plx_explainer_options *options, plx_error *err) {
    *out = NULL;
    plx_explainer *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->model = model;
    self->pipeline = model->pipeline;
    plx_status status = plx_options_read(&self->options, options, err);
    if (status == PLX_OK) status = set_up(self, data, err);
    if (status == PLX_OK)
        *out = self;
    else
        plx_explainer_destroy(self);
    return status;
}

void plx_explainer_destroy(plx_explainer *self) {
    if (!self) return;
    for (size_t w = 0; self->workers && w < plx_pool_workers(self->pool); w++)
        plx_predictor_destroy(self->workers[w].predictor);
    plx_pool_destroy(self->pool);
    plx_binding_destroy(self->data);
    plx_binding_destroy(self->background);
    plx_arena_free(&self->owned);
    free(self);
}

typedef struct job {
    plx_explain_worker *workers;
    plx_explain_task *run;
    void *context;
} job;

static void run_task(void *context, size_t task, size_t index) {
    const job *it = context;
    plx_explain_worker *worker = &it->workers[index];
    if (worker->err.status == PLX_OK) worker->err.status = it->run(it->context, task, worker);
}

plx_status plx_explain_run(plx_explainer *self, size_t count, plx_explain_task *run, void *context,
                           plx_error *err) {
    size_t n_workers = plx_pool_workers(self->pool);
    for (size_t w = 0; w < n_workers; w++) self->workers[w].err.status = PLX_OK;
    plx_parallel_for(self->pool, count, run_task, &(job){self->workers, run, context});
    for (size_t w = 0; w < n_workers; w++) {
        const plx_error *failure = &self->workers[w].err;
        if (failure->status) return plx_fail(err, failure->status, "%s", failure->message);
    }
    return PLX_OK;
}

/* The first steps of a Fisher-Yates shuffle. */
uint32_t *plx_explain_draw(const plx_explainer *self, const plx_binding *binding, size_t usual,
                           size_t *count) {
    *count = plx_min(self->options.samples ? self->options.samples : usual, binding->n_rows);
    uint32_t *rows = plx_calloc(binding->n_rows, sizeof *rows);
    if (!rows) return NULL;
    memcpy(rows, binding->rows, binding->n_rows * sizeof *rows);
    plx_random random = plx_random_start(self->options.seed, PLX_DRAW_EXPLANATIONS, 0);
    for (size_t i = 0; i < *count; i++) {
        size_t pick = i + plx_random_below(&random, (uint32_t)(binding->n_rows - i));
        uint32_t row = rows[pick];
        rows[pick] = rows[i];
        rows[i] = row;
    }
    return rows;
}

void plx_explain_place(plx_explain_worker *worker, size_t i, const float *encoded) {
    const plx_pipeline *pipeline = worker->predictor->model->pipeline;
    float *inputs = worker->predictor->inputs + i * pipeline->n_inputs;
    memcpy(pipeline->projection ? worker->scratch : inputs, encoded,
           pipeline->n_encoded * sizeof *encoded);
    if (pipeline->projection) plx_projection_apply(pipeline->projection, worker->scratch, inputs);
}

plx_status plx_explain_predict(plx_explain_worker *worker, size_t count) {
    return plx_predict_inputs(worker->predictor, count, worker->predictor->answers, &worker->err);
}
