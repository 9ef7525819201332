/* Streams. */
#include "models/series/series.h"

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

plx_status plx_stream_forecast(plx_stream *stream, size_t steps, double *targets, plx_error *err) {
    PLX_TRY(plx_check_forecast(stream->predictor->model, steps, err));
    plx_series *self = stream->predictor->own;
    PLX_TRY(plx_series_begin(self, stream->predictor->starts_afresh, err));
    if (!self->state->count || self->framing.n_future)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the stream has seen no sample to forecast from");
    plx_series_look_ahead(self, (plx_rows_ahead){0}, steps, targets, NULL);
    return plx_backend_status(self->backend, err);
}

typedef struct taker {
    plx_forecast_fn take;
    void *context;
} taker;

static void hand_on(void *context, const plx_forecast *forecast) {
    const taker *to = context;
    to->take(to->context, forecast->sequence, forecast->steps, forecast->values);
}

plx_status plx_stream_forecast_table(plx_stream *stream, const plx_data *data, size_t steps,
                                     plx_forecast_fn take, void *context, plx_error *err) {
    plx_forecast_options options = {sizeof options, steps, 0, hand_on, &(taker){take, context}};
    PLX_TRY(plx_predictor_forecast(stream->predictor, data, &options, err));
    stream->predictor->starts_afresh = false;
    return PLX_OK;
}
