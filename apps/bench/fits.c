/* Whole fits, as users call them: nets that learn by Adam, alone or as an ensemble's members, and
 * the default model for a table. Their set-up counts too. */
#include <stdlib.h>

#include "bench/timing.h"
#include "bench/workload.h"

typedef struct problem {
    bench_run *run;
    plx_data *data;
    plx_model *model;
    uint64_t epochs;
    double work, overlap; /* at the first report */
} problem;

/* The parallelism of the steps, from the first report to the last. */
static bool measure_steps(void *context, const plx_progress *progress) {
    problem *p = context;
    double work = processor_seconds() - p->work, overlap = *p->run->overlap - p->overlap;
    (void)progress;
    if (p->work) {
        bench_report(p->run, "parallelism", work / (work - overlap));
    } else {
        p->work = work;
        p->overlap = overlap;
    }
    return true;
}

static bool fit_anew(problem *p, const plx_model_options *shape, plx_fit_options fit) {
    bench_run *run = p->run;
    fit.device = run->device ? run->device : "cpu";
    fit.threads = run->threads;
    fit.precision = run->precision;
    plx_model_destroy(p->model);
    return !plx_model_create(&p->model, p->data, shape, &run->err) &&
           !plx_model_fit(p->model, p->data, &fit, &run->err);
}

static bool fit_nets(void *context) {
    problem *p = context;
    bench_run *run = p->run;
    const layered_job *job = run->job;
    plx_model_options shape = {.struct_size = sizeof shape,
                               .kind = run->members > 1 ? "ensemble" : "mlp",
                               .scaling = PLX_SCALING_NONE,
                               .hidden = &job->sizes[1],
                               .n_hidden = last_layer(job) - 1,
                               .settings = &(plx_setting){"members", (double)run->members},
                               .n_settings = run->members > 1};
    plx_fit_options fit = {.struct_size = sizeof fit,
                           .rule = "adam",
                           .settings =
                               (plx_setting[]){{"rate", job->rate}, {"beta2", 0.95}, {"l2", 0}},
                           .n_settings = 3,
                           .batch = job->batch,
                           .epochs = p->epochs,
                           .validation_share = PLX_NO_VALIDATION,
                           .progress = run->overlap && run->members == 1 ? measure_steps : NULL,
                           .context = p};
    return fit_anew(p, &shape, fit);
}

static bool fit_table(void *context) {
    problem *p = context;
    plx_model_options shape = {.struct_size = sizeof shape, .kind = "tabular"};
    plx_fit_options fit = {.struct_size = sizeof fit};
    return fit_anew(p, &shape, fit);
}

/* Fits double in length until one takes a second. A target's variance is 4 / 45. */
static bool time_nets(problem *p) {
    const layered_job *job = p->run->job;
    double seconds = 0, links = 0;
    for (p->epochs = 2; !p->run->overlap && seconds < 1; p->epochs *= 2)
        if (isnan(seconds = bench_once(p->run, fit_nets, p))) return false;
    if (p->run->overlap)
        return p->run->members == 1 ? fit_nets(p) : !isnan(bench_once(p->run, fit_nets, p));
    p->epochs /= 2;
    for (size_t l = 0; l < last_layer(job); l++)
        links += (double)(job->sizes[l] * job->sizes[l + 1]);
    links *= (double)p->run->members;
    bench_report(p->run, "rate", 1e-9 * links * (double)(job->count * p->epochs) / seconds);
    bench_report(p->run, "members", (double)p->run->members);
    double loss =
        plx_model_describe(p->model)->progress->loss / (double)job->sizes[last_layer(job)];
    return loss < 0.2 || bench_fail(p->run, "wrong result: the squared error is %g", loss);
}

static bool time_table(problem *p) {
    double seconds = bench_once(p->run, fit_table, p);
    if (isnan(seconds)) return false;
    const plx_model_info *info = plx_model_describe(p->model);
    bench_report(p->run, "rate", seconds);
    return info->held_out_score < 0.1 * info->constant_score ||
           bench_fail(p->run, "wrong result: the rmse is %g", info->held_out_score);
}

static bool run_fits(bench_run *run, bool (*time)(problem *p)) {
    const layered_job *job = run->job;
    float *targets = NULL, *inputs = bench_draw_squares(run, &targets);
    plx_data_spec spec = {
        sizeof spec, job->count, job->sizes[0], inputs, NULL, job->sizes[last_layer(job)], targets};
    problem p = {.run = run};
    char device[200];
    bool ok =
        inputs && !plx_data_create(&p.data, &spec, &run->err) &&
        !plx_device_probe(run->device ? run->device : "cpu", device, sizeof device, &run->err) &&
        time(&p);
    if (ok) bench_report_device(run, device, (size_t)run->threads);
    plx_model_destroy(p.model);
    plx_data_destroy(p.data);
    free(inputs);
    return ok;
}

bool bench_adam(bench_run *run) { return run_fits(run, time_nets); }
bool bench_tabular(bench_run *run) { return run_fits(run, time_table); }
