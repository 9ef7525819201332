/* A batch program on SNNS's NETtalk example, timed from its text to its last epoch. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bench/workload.h"
#include "cli/report.h"
#include "script/machine.h"

enum { EPOCHS = 1000, CHECKED_EPOCHS = 2 };
enum { NET_FILE = N_SYSTEM_VARIABLES, PATTERN_FILE }; /* the program's first two variables */

typedef struct outcome {
    double sse, connections;
} outcome;

static bool name_file(machine *m, size_t variable, const char *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return string_value(&m->variables[variable], path, strlen(path), &m->problem);
}

static bool report_device(bench_run *run, const plx_net *net) {
    plx_runner *runner;
    plx_runner_options options = {.struct_size = sizeof options, .threads = run->threads};
    if (plx_runner_create(&runner, net, &options, &run->err) != PLX_OK) return false;
    bench_report_device(run, plx_runner_device(runner), plx_runner_threads(runner));
    plx_runner_destroy(runner);
    return true;
}

static bool train(bench_run *run, const char *device, int epochs, outcome *out) {
    char text[256];
    snprintf(text, sizeof text,
             "loadNet(net); loadPattern(patterns); setLearnFunc(%s)\n"
             "while CYCLES < %d do trainNet() endwhile",
             run->job->rule, epochs);
    machine_options options = {
        .output = stderr, .quiet = true, .device = device, .threads = run->threads};
    program code;
    machine m = {0};
    bool ok = parse_program(&code, text, strlen(text), &m.problem) &&
              start_machine(&m, &code, &options) &&
              name_file(&m, NET_FILE, run->nettalk_dir, "nettalk.net") &&
              name_file(&m, PATTERN_FILE, run->nettalk_dir, "nettalk.pat") && run_program(&m);
    if (ok)
        *out = (outcome){m.variables[V_SSE].number,
                         (double)plx_net_link_count(m.net) * m.variables[V_PAT].number * epochs};
    else
        bench_fail(run, "%s", m.problem.err.message);
    if (ok && epochs == CHECKED_EPOCHS && !device) ok = report_device(run, m.net);
    stop_machine(&m);
    free_program(&code);
    return ok;
}

bool bench_nettalk(bench_run *run) {
    outcome expected, early, timed;
    if (!train(run, "reference", CHECKED_EPOCHS, &expected) ||
        !train(run, NULL, CHECKED_EPOCHS, &early))
        return false;
    if (!(fabs(early.sse - expected.sse) <= 1e-3 * expected.sse))
        return bench_fail(run, "wrong result: the SSE is %g, and %g on the reference device",
                          early.sse, expected.sse);
    double start = seconds_now();
    if (!train(run, NULL, EPOCHS, &timed)) return false;
    double seconds = seconds_now() - start;
    if (!(timed.sse < early.sse))
        return bench_fail(run, "wrong result: the SSE went from %g to %g", early.sse, timed.sse);
    bench_report(run, "rate", timed.connections / seconds / 1e9);
    bench_report(run, "sse", timed.sse);
    return true;
}
