#include "cli/answering.h"

answering answering_defaults(void) {
    return (answering){.reading = {.struct_size = sizeof(plx_data_options), .listener = console},
                       .running = {.struct_size = sizeof(plx_predictor_options),
                                   .threads = PLX_ALL_CORES,
                                   .listener = console}};
}

static plx_status tune(answering *job) {
    setting_list taken = {0};
    const plx_entry *kind = entry_named(PLX_MODEL_KINDS, plx_model_describe(job->model)->kind);
    if (take_settings(kind, true, &job->settings, &taken))
        return plx_model_tune(job->model, taken.at, taken.count, &job->err);
    job->err = (plx_error){PLX_ERR_ARGUMENT, "plexa list models shows what --set takes"};
    return job->err.status;
}

plx_status answering_open(answering *job, const char *model) {
    plx_status status = plx_model_load(&job->model, model, &job->err);
    if (status == PLX_OK && job->settings.count) status = tune(job);
    if (status == PLX_OK) status = apply_threshold(job->model, job->threshold, &job->err);
    if (status == PLX_OK)
        status = plx_predictor_create(&job->predictor, job->model, &job->running, &job->err);
    return status;
}

void answering_close(answering *job) {
    plx_predictor_destroy(job->predictor);
    plx_data_destroy(job->data);
    plx_model_destroy(job->model);
}
