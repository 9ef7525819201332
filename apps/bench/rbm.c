/* CD-1 on binary rows: a few random ones, over and over, with a tenth of their bits flipped. */
#include <stdlib.h>

#include "bench/timing.h"
#include "bench/workload.h"

enum { EPOCHS_A_PASS = 4, N_KINDS = 16 };

typedef struct problem {
    bench_run *run;
    plx_data *data;
    plx_model *model;
} problem;

static bool learn(void *context) {
    problem *p = context;
    plx_fit_options options = {.struct_size = sizeof options,
                               .batch = p->run->job->batch,
                               .epochs = EPOCHS_A_PASS,
                               .device = p->run->device,
                               .threads = p->run->threads};
    return plx_model_fit(p->model, p->data, &options, &p->run->err) == PLX_OK;
}

/* Without learning, the squared error of a reconstruction is about 1/4. */
static bool time_learning(problem *p) {
    const layered_job *job = p->run->job;
    plx_setting settings[] = {{"chains", 0}, {"rate", job->rate}, {"momentum", 0}, {"decay", 0}};
    plx_model_options options = {.struct_size = sizeof options,
                                 .kind = "rbm",
                                 .hidden = &job->sizes[1],
                                 .n_hidden = 1,
                                 .settings = settings,
                                 .n_settings = sizeof settings / sizeof *settings};
    char device[200];
    if (plx_device_probe(p->run->device ? p->run->device : "cpu", device, sizeof device,
                         &p->run->err) ||
        plx_model_create(&p->model, p->data, &options, &p->run->err))
        return false;
    if (p->run->overlap) return learn(p) && !isnan(bench_once(p->run, learn, p));
    double seconds = seconds_per_pass(learn, p) / EPOCHS_A_PASS;
    if (isnan(seconds)) return false;
    double loss = plx_model_describe(p->model)->progress->loss;
    bench_report_device(p->run, device, (size_t)p->run->threads);
    bench_report(p->run, "rate",
                 1e-9 * (double)(job->sizes[0] * job->sizes[1] * job->count) / seconds);
    return loss < 0.15 ||
           bench_fail(p->run, "wrong result: the rows are rebuilt with an error of %g", loss);
}

bool bench_rbm(bench_run *run) {
    size_t width = run->job->sizes[0], count = run->job->count;
    float *cells = calloc(count * width, sizeof *cells);
    if (!cells) return bench_fail(run, "out of memory");
    double sum = 0;
    for (size_t i = 0; i < count * width; i++)
        sum += cells[i] = (bench_draw(STREAM_INPUTS, i % (N_KINDS * width)) > 0) !=
                          (bench_draw(STREAM_CELLS, i) > 0.8f);
    bench_report(run, "checksum", sum);
    plx_data_spec spec = {
        .struct_size = sizeof spec, .n_rows = count, .n_columns = width, .values = cells};
    problem p = {.run = run};
    bool ok = plx_data_create(&p.data, &spec, &run->err) == PLX_OK && time_learning(&p);
    plx_model_destroy(p.model);
    plx_data_destroy(p.data);
    free(cells);
    return ok;
}
