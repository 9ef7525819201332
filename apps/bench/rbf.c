/* An epoch of SNNS's RadialBasisLearning, in which centres, widths and output weights all learn. */
#include <stdlib.h>

#include "bench/prototypes.h"
#include "bench/timing.h"

enum { COUNT = 5000, INPUTS = 32, CENTRES = 200 };

typedef struct radial {
    bench_run *run;
    plx_net *net;
    plx_prototypes *prototypes;
    float inputs[COUNT * INPUTS], targets[COUNT], outputs[COUNT], centres[INPUTS * CENTRES];
    double error;
} radial;

/* The centres are the first patterns, and the output weights 0. */
static bool set_up(radial *w) {
    plx_error *err = &w->run->err;
    double checksum = 0;
    for (size_t i = 0; i < (size_t)COUNT * INPUTS; i++)
        checksum += w->inputs[i] = bench_draw(STREAM_INPUTS, i);
    for (size_t p = 0; p < COUNT; p++)
        w->targets[p] = w->inputs[p * INPUTS] * w->inputs[p * INPUTS];
    for (size_t i = 0; i < (size_t)INPUTS * CENTRES; i++)
        w->centres[i] = w->inputs[i % CENTRES * INPUTS + i / CENTRES];
    bench_report(w->run, "checksum", checksum);
    size_t size = sizeof(plx_unit_spec);
    return plx_net_create(&w->net, err) == PLX_OK &&
           plx_net_add_units(w->net, INPUTS, &(plx_unit_spec){size, .role = PLX_INPUT}, NULL,
                             err) == PLX_OK &&
           plx_net_add_units(w->net, CENTRES,
                             &(plx_unit_spec){size, .activation = "rbf-gaussian", .bias = 0.1f},
                             NULL, err) == PLX_OK &&
           plx_net_add_units(w->net, 1,
                             &(plx_unit_spec){size, PLX_OUTPUT, .activation = "identity"}, NULL,
                             err) == PLX_OK &&
           plx_net_connect(w->net, 0, INPUTS, INPUTS, CENTRES, w->centres, err) == PLX_OK &&
           plx_net_connect(w->net, INPUTS, CENTRES, INPUTS + CENTRES, 1, NULL, err) == PLX_OK &&
           plx_prototypes_create(
               &w->prototypes, w->net,
               &(plx_prototypes_options){sizeof(plx_prototypes_options), w->run->threads},
               err) == PLX_OK;
}

static bool epoch(void *context) {
    radial *w = context;
    double rates[] = {1e-5, 1e-7, 1e-5, 0, 0.8};
    plx_prototypes_call call = {.struct_size = sizeof call,
                                .job = PLX_PROTOTYPES_LEARN,
                                .function = "RadialBasisLearning",
                                .parameters = rates,
                                .n_parameters = 5,
                                .count = COUNT,
                                .inputs = w->inputs,
                                .targets = w->targets,
                                .error = &w->error};
    return plx_prototypes_run(w->prototypes, &call, &w->run->err) == PLX_OK;
}

/* An epoch must report the error that the general back end finds for the net before it. */
static bool check(radial *w) {
    plx_runner *runner;
    plx_runner_options options = {
        .struct_size = sizeof options, .device = "cpu", .threads = w->run->threads};
    if (plx_runner_create(&runner, w->net, &options, &w->run->err) != PLX_OK) return false;
    bench_report_device(w->run, plx_runner_device(runner), plx_runner_threads(runner));
    bool ok =
        plx_runner_run(runner, w->inputs, COUNT, w->outputs, &w->run->err) == PLX_OK && epoch(w);
    plx_runner_destroy(runner);
    double expected = 0, untrained = 0;
    for (size_t p = 0; p < COUNT; p++) {
        expected += pow((double)w->targets[p] - w->outputs[p], 2);
        untrained += pow((double)w->targets[p], 2);
    }
    if (!ok || (fabs(w->error - expected) <= 1e-3 * expected && expected < 0.9 * untrained))
        return ok;
    return bench_fail(w->run, "wrong result: the error went from %g to %g, or %g by a runner",
                      untrained, w->error, expected);
}

bool bench_rbf(bench_run *run) {
    radial *w = calloc(1, sizeof *w);
    if (!w) return bench_fail(run, "out of memory");
    w->run = run;
    double seconds = set_up(w) ? seconds_per_pass(epoch, w) : NAN;
    bool ok = !isnan(seconds) && check(w);
    if (ok) bench_report(run, "rate", COUNT / seconds);
    plx_prototypes_destroy(w->prototypes);
    plx_net_destroy(w->net);
    free(w);
    return ok;
}
