/* Training on a GPU. The time counts sending the patterns there and fetching the weights back. */
#include <stdlib.h>

#include "bench/timing.h"
#include "bench/workload.h"

enum { CHECKED_ROWS = 256 };

typedef struct problem {
    bench_run *run;
    float *inputs, *targets;
    plx_net *net;
    plx_patterns *patterns;
    plx_trainer *trainer;
} problem;

static void drop_trainer(problem *p) {
    plx_trainer_destroy(p->trainer);
    plx_patterns_destroy(p->patterns);
    plx_net_destroy(p->net);
    p->trainer = NULL, p->patterns = NULL, p->net = NULL;
}

static bool start_trainer(problem *p, const char *device, size_t count) {
    const layered_job *job = p->run->job;
    plx_error *err = &p->run->err;
    plx_patterns_spec spec = {.struct_size = sizeof spec,
                              .count = count,
                              .n_inputs = job->sizes[0],
                              .n_outputs = job->sizes[2],
                              .inputs = p->inputs,
                              .targets = p->targets};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = job->rule,
                                   .settings = &(plx_setting){.value = job->rate},
                                   .n_settings = 1,
                                   .batch = job->batch,
                                   .in_order = true,
                                   .unguarded = true,
                                   .device = device};
    drop_trainer(p);
    return !plx_net_create_layered(&p->net, job->sizes, 3, "logistic", "logistic", err) &&
           !plx_net_randomize(p->net, 1, 0, err) &&
           !plx_patterns_create(&p->patterns, &spec, err) &&
           !plx_trainer_create(&p->trainer, p->net, &options, err);
}

static bool learn(problem *p, uint64_t epochs) {
    plx_run_options options = {.struct_size = sizeof options, .epochs = epochs};
    return plx_trainer_run(p->trainer, p->patterns, &options, &p->run->err) == PLX_OK;
}

/* How far one step on the first patterns lowers their loss; NaN if a call fails. */
static double gain_on(problem *p, const char *device) {
    double after;
    if (!start_trainer(p, device, CHECKED_ROWS) || !learn(p, 1) ||
        plx_trainer_test(p->trainer, p->patterns, &after, &p->run->err) != PLX_OK)
        return NAN;
    return plx_trainer_progress(p->trainer)->loss - after;
}

static bool check(problem *p) {
    double got = gain_on(p, p->run->device), want = isnan(got) ? NAN : gain_on(p, "cpu");
    if (p->run->err.status) return false;
    return fabs(got - want) < 1e-3 * want ||
           bench_fail(p->run, "wrong result: a step lowers the loss by %g, and on the cpu by %g",
                      got, want);
}

/* Runs double in length until one takes a second. */
static bool time_runs(problem *p) {
    const layered_job *job = p->run->job;
    if (!start_trainer(p, p->run->device, job->count) || !learn(p, 1)) return false;
    bench_report_device(p->run, plx_trainer_device(p->trainer), 1);
    double first_loss = plx_trainer_progress(p->trainer)->loss, seconds = 0;
    uint64_t epochs = 0;
    while (seconds < 1) {
        double start = clock_seconds();
        if (!learn(p, epochs = epochs ? 2 * epochs : 1)) return false;
        seconds = clock_seconds() - start;
    }
    double updates = (double)plx_net_link_count(p->net) * (double)(job->count * epochs);
    bench_report(p->run, "rate", 1e-9 * updates / seconds);
    bench_report(p->run, "epochs", (double)epochs);
    return plx_trainer_progress(p->trainer)->loss < first_loss ||
           bench_fail(p->run, "wrong result: the loss did not fall");
}

bool bench_gpu_learning(bench_run *run) {
    const layered_job *job = run->job;
    size_t n_in = job->sizes[0], n_out = job->sizes[2];
    problem p = {.run = run,
                 .inputs = calloc(job->count * n_in, sizeof(float)),
                 .targets = calloc(job->count * n_out, sizeof(float))};
    bool ok = (p.inputs && p.targets) || bench_fail(run, "out of memory");
    for (size_t i = 0; p.inputs && i < job->count * n_in; i++)
        p.inputs[i] = bench_draw(STREAM_INPUTS, i);
    for (size_t i = 0; p.inputs && p.targets && i < job->count * n_out; i++)
        p.targets[i] = powf(p.inputs[i / n_out * n_in + i % n_out], 2);
    ok = ok && check(&p) && time_runs(&p);
    drop_trainer(&p);
    free(p.inputs), free(p.targets);
    return ok;
}
