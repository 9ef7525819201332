/* Streams, and forecasts past the end of a sequence. */
#include "data/decimal.h"
#include "data/encoding.h"
#include "data/projection.h"
#include "models/series/series.h"

enum { MAX_FORECAST_VALUES = 1 << 28 };

/* A predictor that forgets only when it is told to. */
struct plx_stream {
    plx_predictor *predictor;
};

plx_status plx_stream_create(plx_stream **out, const plx_model *model,
                             const plx_predictor_options *options, plx_error *err) {
    plx_stream made;
    *out = NULL;
    PLX_TRY(plx_predictor_create(&made.predictor, model, options, err));
    made.predictor->is_streaming = made.predictor->starts_afresh = true;
    if (!(*out = plx_calloc(1, sizeof made))) {
        plx_predictor_destroy(made.predictor);
        return plx_fail_memory(err);
    }
    **out = made;
    return PLX_OK;
}

void plx_stream_destroy(plx_stream *stream) {
    if (stream) plx_predictor_destroy(stream->predictor);
    free(stream);
}

void plx_stream_reset(plx_stream *stream) { stream->predictor->starts_afresh = true; }

plx_status plx_stream_step(plx_stream *stream, const double *numbers, const char *const *texts,
                           double *answers, plx_error *err) {
    return plx_predictor_run(stream->predictor, numbers, texts, 1, answers, err);
}

/* The target in the same column; n_targets if there is none. */
static size_t target_of(const plx_pipeline *pipeline, const plx_field *feature) {
    size_t t = 0;
    while (t < pipeline->n_targets && pipeline->targets[t].column != feature->column) t++;
    return t;
}

static plx_status check_forecast(const plx_model *model, size_t steps, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    if (!model->kind->serial || !plx_horizon(model))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "only a model of sequences with a horizon of 1 or more can forecast");
    if (steps > MAX_FORECAST_VALUES / pipeline->n_targets)
        return plx_fail(err, PLX_ERR_LIMIT, "a forecast has at most %d values",
                        MAX_FORECAST_VALUES);
    for (size_t f = 0; steps > plx_horizon(model) && f < pipeline->n_features; f++)
        if (target_of(pipeline, &pipeline->features[f]) == pipeline->n_targets)
            return plx_fail(
                err, PLX_ERR_DATA,
                "the model reads \"%.*s\" but does not forecast it, so it sees no "
                "further than its horizon of %zu; train with a longer one, or with that "
                "column as a target too, or without it",
                PLX_QUOTED(pipeline->features[f].name), plx_horizon(model));
    return PLX_OK;
}

static void encode_targets(const plx_model *model, const double *targets, float *inputs) {
    const plx_pipeline *pipeline = model->pipeline;
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        size_t t = target_of(pipeline, f);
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

plx_status plx_stream_forecast(plx_stream *stream, size_t steps, double *targets, plx_error *err) {
    const plx_model *model = stream->predictor->model;
    PLX_TRY(check_forecast(model, steps, err));
    plx_series *self = stream->predictor->own;
    size_t horizon = plx_horizon(model), width = model->pipeline->n_targets;
    PLX_TRY(plx_series_begin(self, stream->predictor->starts_afresh, err));
    if (self->is_fresh)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the stream has seen no sample to forecast from");
    memcpy(self->saved, self->memory, self->memory_size * sizeof(float));
    memcpy(self->ahead, self->latest, model->net->n_outputs * sizeof(float));
    for (size_t step = 0; step < steps; step++) {
        for (size_t back = horizon; step && step % horizon == 0 && back; back--) {
            (model->pipeline->projection ? project_targets : encode_targets)(
                model, targets + (step - back) * width, self->inputs);
            plx_series_step(self, self->inputs, self->ahead);
        }
        if (plx_is_classifier(model))
            targets[step] = plx_pipeline_class(model->pipeline, self->ahead);
        else
            plx_pipeline_decode(model->pipeline, self->ahead + step % horizon * width,
                                targets + step * width);
    }
    memcpy(self->memory, self->saved, self->memory_size * sizeof(float));
    return PLX_OK;
}

typedef struct table_job {
    plx_stream *stream;
    const plx_binding *binding;
    size_t steps;
    plx_forecast_fn take;
    void *context;
    plx_arena arena;
} table_job;

static plx_status forecast_each(table_job *job, plx_error *err) {
    plx_predictor *predictor = job->stream->predictor;
    plx_series *self = predictor->own;
    const plx_data *data = job->binding->data;
    plx_sequences all;
    double *targets = plx_arena_alloc(&job->arena, job->steps * self->model->pipeline->n_targets,
                                      sizeof *targets);
    PLX_TRY(plx_sequences_of(&all, self->model, data, plx_rows_seen(self->model),
                             &predictor->listener, &job->arena, err));
    for (size_t s = 0; s < all.count; s++) {
        PLX_TRY(plx_series_begin(self, true, err));
        for (size_t place = all.starts[s]; place < all.starts[s + 1]; place++) {
            plx_series_inputs(job->binding, all.rows[place], self->inputs);
            plx_series_step(self, self->inputs, self->latest);
        }
        predictor->starts_afresh = false;
        PLX_TRY(plx_stream_forecast(job->stream, job->steps, targets, err));
        size_t row = all.rows[all.starts[s]];
        bool is_named = all.column != PLX_NO_COLUMN;
        plx_decimal number =
            plx_decimal_format(is_named ? plx_table_cell(data, row, all.column) : 0);
        const char *word = is_named ? plx_data_text(data, row, all.column) : NULL;
        job->take(job->context, word || !is_named ? word : number.text, job->steps, targets);
    }
    return PLX_OK;
}

plx_status plx_stream_forecast_table(plx_stream *stream, const plx_data *data, size_t steps,
                                     plx_forecast_fn take, void *context, plx_error *err) {
    const plx_predictor *predictor = stream->predictor;
    plx_binding *binding;
    PLX_TRY(check_forecast(predictor->model, steps, err));
    PLX_TRY(plx_binding_create(&binding, predictor->model->pipeline, data, false,
                               &predictor->listener, err));
    table_job job = {stream, binding, steps, take, context, {0}};
    plx_status st = forecast_each(&job, err);
    plx_arena_free(&job.arena);
    plx_binding_destroy(binding);
    return st;
}
