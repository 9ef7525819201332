#include "cli/answering.h"

answering answering_defaults(void) {
    return (answering){.reading = {.struct_size = sizeof(plx_data_options), .listener = console},
                       .running = {.struct_size = sizeof(plx_predictor_options),
                                   .threads = PLX_ALL_CORES,
                                   .listener = console}};
}

plx_status answering_open(answering *job, const char *model, const char *data) {
    plx_status status = plx_model_load(&job->model, model, &job->err);
    if (status == PLX_OK)
        status = plx_predictor_create(&job->predictor, job->model, &job->running, &job->err);
    if (status == PLX_OK) expect_widths(&job->reading, job->model);
    if (status == PLX_OK) status = open_data(&job->data, data, &job->reading, &job->err);
    return status;
}

void answering_close(answering *job) {
    plx_predictor_destroy(job->predictor);
    plx_data_destroy(job->data);
    plx_model_destroy(job->model);
}
