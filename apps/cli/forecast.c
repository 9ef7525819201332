/* plexa predict --steps */
#include <math.h>

#include "cli/answering.h"
#include "cli/cells.h"
#include "plexa/sequences.h"

typedef struct printing {
    plx_model *model;
    bool has_header;
} printing;

static void print_header(plx_model *model, bool has_sequences) {
    const plx_model_column *target;
    if (has_sequences) {
        print_cell(stdout, plx_net_attribute(plx_model_net(model), "sequence"));
        putchar(',');
    }
    fputs("step", stdout);
    for (size_t t = 0; (target = plx_model_target(model, t)); t++) {
        putchar(',');
        print_cell(stdout, target->name);
    }
    putchar('\n');
}

static void print_forecast(void *context, const char *sequence, size_t steps,
                           const double *values) {
    printing *self = context;
    const plx_model_column *target;
    if (!self->has_header) print_header(self->model, sequence != NULL);
    self->has_header = true;
    for (size_t step = 1; step <= steps && !ferror(stdout); step++) {
        if (sequence) print_cell(stdout, sequence), putchar(',');
        printf("%zu", step);
        for (size_t t = 0; (target = plx_model_target(self->model, t)); t++, values++) {
            putchar(',');
            if (target->labels)
                print_cell(stdout, target->labels[(size_t)*values]);
            else
                print_number_cell(*values);
        }
        putchar('\n');
    }
}

int forecast(answering *job, uint64_t steps) {
    plx_stream *stream;
    printing printer = {.model = job->model};
    plx_status status = plx_stream_create(&stream, job->model, &job->running, &job->err);
    if (status == PLX_OK)
        status = plx_stream_forecast_table(stream, job->data, steps, print_forecast, &printer,
                                           &job->err);
    plx_stream_destroy(stream);
    return exit_status(status, &job->err);
}
