/* Hopfield recall and annealing. */
#include <stdlib.h>
#include <string.h>

#include "bench/dynamics.h"
#include "bench/timing.h"

typedef struct recalling {
    bench_run *run;
    plx_hopfield *net;
    size_t n_units, n_cues;
    float *stored, *cues, *states; /* `stored` is the weights or the patterns */
    plx_recall_options options;
    plx_recall_result results[256];
    double checksum;
} recalling;

static float draw_sign(size_t index) { return bench_draw(STREAM_INPUTS, index) > 0 ? 1 : -1; }

static bool recall(void *context) {
    recalling *r = context;
    r->options.struct_size = sizeof r->options;
    memcpy(r->states, r->cues, r->n_cues * r->n_units * sizeof(float));
    return plx_hopfield_recall(r->net, r->states, r->n_cues, &r->options, r->results,
                               &r->run->err) == PLX_OK;
}

static bool allocate(recalling *r, size_t n_rows) {
    if (!(r->stored = calloc(n_rows + 2 * r->n_cues, r->n_units * sizeof(float)))) {
        bench_fail(r->run, "out of memory");
        return false;
    }
    r->cues = r->stored + n_rows * r->n_units, r->states = r->cues + r->n_cues * r->n_units;
    return true;
}

static bool make_net(recalling *r, plx_hopfield_spec spec, size_t n_rows) {
    spec.struct_size = sizeof spec, spec.n_units = r->n_units, spec.threads = r->run->threads;
    for (size_t i = 0; i < (n_rows + r->n_cues) * r->n_units; i++) r->checksum += r->stored[i];
    return plx_hopfield_create(&r->net, &spec, &r->run->err) == PLX_OK;
}

static bool finish(recalling *r, bool ok, double rate) {
    if (ok) {
        bench_report(r->run, "rate", rate);
        bench_report(r->run, "checksum", r->checksum);
        bench_report_device(r->run, plx_hopfield_device(r->net), (size_t)r->run->threads);
    }
    plx_hopfield_destroy(r->net);
    free(r->stored);
    return ok;
}

/* Random weights, with which the net never settles. Its last step must agree with plain sums. */
static bool start_wandering(recalling *r, uint64_t steps) {
    size_t n = r->n_units;
    if (!allocate(r, n + 1)) return false;
    for (size_t i = 0; i < n * n; i++) r->stored[i] = bench_draw(STREAM_WEIGHTS, i);
    for (size_t i = 0; i < n; i++) r->cues[i] = draw_sign(i);
    r->options.steps = steps - 1;
    if (!make_net(r, (plx_hopfield_spec){.weights = r->stored}, n + 1) || !recall(r)) return false;
    const float *before = memcpy(r->stored + n * n, r->states, n * sizeof(float));
    r->options.steps = steps;
    if (!recall(r)) return false;
    for (size_t t = 0; t < n; t++) {
        double field = 0;
        for (size_t s = 0; s < n; s++) field += (double)r->stored[s * n + t] * before[s];
        if (!(field * r->states[t] > -1e-3) || r->results->steps != steps)
            return bench_fail(r->run, "wrong result: unit %zu after %d steps", t,
                              (int)r->results->steps);
    }
    return true;
}

static double wandering_rate(recalling *r) {
    return 1e-9 * (double)(r->n_units * r->n_units * r->options.steps) /
           seconds_per_pass(recall, r);
}

bool bench_hopfield(bench_run *run) {
    recalling r = {.run = run, .n_units = 300, .n_cues = 1};
    double rate = start_wandering(&r, 1000) ? wandering_rate(&r) : NAN;
    return finish(&r, !isnan(rate), rate);
}

/* One recall that the threads share: by dataflow, and then with barriers. */
bool bench_dataflow(bench_run *run) {
    recalling r = {.run = run, .n_units = 640, .n_cues = 1};
    if (!start_wandering(&r, 1000)) return finish(&r, false, NAN);
    double rate = wandering_rate(&r);
    r.options.barriers = true;
    double with_barriers = wandering_rate(&r);
    if (!isnan(with_barriers)) bench_report(run, "with_barriers", with_barriers);
    return finish(&r, !isnan(rate + with_barriers), rate);
}

bool bench_memory(bench_run *run) {
    enum { UNITS = 4096, PATTERNS = 200, CUES = 256, CELLS = PATTERNS * UNITS };
    recalling r = {.run = run, .n_units = UNITS, .n_cues = CUES};
    if (!allocate(&r, PATTERNS)) return false;
    for (size_t i = 0; i < CELLS; i++) r.stored[i] = draw_sign(i);
    for (size_t i = 0; i < CUES * UNITS; i++)
        r.cues[i] = bench_draw(STREAM_CELLS, i) > 0.8f ? -r.stored[i % CELLS] : r.stored[i % CELLS];
    bool ok =
        make_net(&r, (plx_hopfield_spec){.patterns = r.stored, .n_patterns = PATTERNS}, PATTERNS);
    double seconds = ok ? seconds_per_pass(recall, &r) : NAN;
    size_t n_wrong = 0;
    for (size_t i = 0; i < CUES * UNITS; i++) n_wrong += r.states[i] != r.stored[i % CELLS];
    ok = !isnan(seconds) &&
         (n_wrong < CUES / 4 || bench_fail(run, "wrong result: %zu units are wrong", n_wrong));
    return finish(&r, ok, CUES / seconds);
}

enum { NODES = 800, LEAST_MEAN_CUT = 11600 };

typedef struct cutting {
    bench_run *run;
    plx_edges graph;
    int8_t sides[NODES];
    plx_anneal_result result;
} cutting;

static bool cut(void *context) {
    cutting *c = context;
    plx_anneal_options options = {
        .struct_size = sizeof options, .restarts = 64, .sweeps = 1000, .threads = c->run->threads};
    return plx_anneal(&c->graph, &options, c->sides, &c->result, &c->run->err) == PLX_OK;
}

bool bench_anneal(bench_run *run) {
    plx_edge *edges = calloc(NODES * NODES / 2, sizeof *edges);
    if (!edges) return bench_fail(run, "out of memory");
    cutting c = {run,
                 {sizeof c.graph, .n_nodes = NODES, .edges = edges},
                 .result.struct_size = sizeof c.result};
    double checksum = 0, size = 0;
    for (uint32_t i = 0; i < NODES; i++)
        for (uint32_t j = i + 1; j < NODES; j++)
            if (bench_draw(STREAM_CELLS, i * NODES + j) > 0.88f)
                edges[c.graph.n_edges++] = (plx_edge){i, j, 1}, checksum += i + j;
    double seconds = seconds_per_pass(cut, &c);
    for (size_t e = 0; e < c.graph.n_edges; e++)
        size += c.sides[edges[e].source] != c.sides[edges[e].target];
    free(edges);
    if (isnan(seconds)) return false;
    if (size != c.result.best || !(c.result.mean >= LEAST_MEAN_CUT))
        return bench_fail(run, "wrong result: a cut of %g, and a mean of %g", size, c.result.mean);
    bench_report(run, "rate", seconds);
    bench_report(run, "mean_cut", c.result.mean);
    bench_report(run, "best_cut", size);
    bench_report(run, "checksum", checksum);
    bench_report_device(run, c.result.device, (size_t)run->threads);
    return true;
}
