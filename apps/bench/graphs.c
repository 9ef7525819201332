/* Building and stepping simulations. */
#include <malloc.h>
#include <stdlib.h>

#include "bench/dynamics.h"
#include "bench/timing.h"

enum { UNITS = 100000, FAN_IN = 100, LINKS = UNITS * FAN_IN };

typedef struct stepping {
    bench_run *run;
    plx_simulation *sim;
    uint64_t steps;
} stepping;

static bool step(void *context) {
    stepping *s = context;
    return plx_simulation_step(s->sim, s->steps, &s->run->err) == PLX_OK;
}

static bool start(stepping *s, const char *device, size_t n_units, const char *activation) {
    plx_simulation_options options = {
        .struct_size = sizeof options, .device = device, .threads = s->run->threads};
    plx_unit_spec unit = {.struct_size = sizeof unit, .activation = activation};
    bool ok =
        plx_simulation_create(&s->sim, NULL, &options, &s->run->err) == PLX_OK &&
        plx_net_add_units(plx_simulation_net(s->sim), n_units, &unit, NULL, &s->run->err) == PLX_OK;
    for (size_t u = 0; ok && u < n_units; u++)
        ok = plx_simulation_write(s->sim, PLX_UNIT_OUTPUT, u, 1,
                                  &(float){bench_draw(STREAM_INPUTS, u)}, &s->run->err) == PLX_OK;
    return ok;
}

static bool finish(stepping *s, bool ok) {
    if (ok) bench_report_device(s->run, plx_simulation_device(s->sim), (size_t)s->run->threads);
    plx_simulation_destroy(s->sim);
    return ok;
}

static plx_unit source_of(size_t link) {
    return (plx_unit)((bench_draw(STREAM_CELLS, link) + 1.0) / 2 * UNITS);
}
static float weight_of(size_t link) { return bench_draw(STREAM_WEIGHTS, link) / 4; }

static bool check_first_step(stepping *s) {
    for (size_t u = 0; u < UNITS; u += 97) {
        double sum = 0;
        float output = NAN;
        for (size_t k = u * FAN_IN; k < (u + 1) * FAN_IN; k++)
            sum += (double)weight_of(k) * bench_draw(STREAM_INPUTS, source_of(k));
        plx_simulation_read(s->sim, PLX_UNIT_OUTPUT, u, 1, &output, NULL);
        if (!(fabs(output - tanh(sum)) < 1e-5))
            return bench_fail(s->run, "wrong result: unit %zu gives %g, not %g", u, output,
                              tanh(sum));
    }
    return true;
}

bool bench_graph(bench_run *run) {
    stepping s = {.run = run, .steps = 1};
    double checksum = 0;
    bool ok = start(&s, "cpu", UNITS, "tanh");
    for (size_t k = 0; ok && k < LINKS; k++) {
        ok = plx_net_add_link(plx_simulation_net(s.sim), source_of(k), (plx_unit)(k / FAN_IN), 0,
                              weight_of(k), NULL, &run->err) == PLX_OK;
        checksum += (double)source_of(k) / UNITS + weight_of(k);
    }
    double seconds = ok && step(&s) && check_first_step(&s) ? seconds_per_pass(step, &s) : NAN;
    bench_report(run, "rate", 1e-9 * LINKS / seconds);
    bench_report(run, "checksum", checksum);
    return finish(&s, !isnan(seconds));
}

static double bytes_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* The bytes are all that is allocated, whether or not it has been touched. */
bool bench_wiring(bench_run *run) {
    stepping s = {.run = run, .steps = 1};
    plx_unit_span all = {.count = UNITS};
    plx_wiring wiring = {.struct_size = sizeof wiring,
                         .pattern = PLX_WIRE_RANDOM,
                         .sources = all,
                         .targets = all,
                         .fan_in = FAN_IN,
                         .spread = 0.25};
    if (!start(&s, "cpu", UNITS, "tanh")) return finish(&s, false);
    double bytes = bytes_in_use(), started = clock_seconds();
    if (plx_net_wire(plx_simulation_net(s.sim), &wiring, &run->err) != PLX_OK)
        return finish(&s, false);
    bench_report(run, "rate", clock_seconds() - started);
    bench_report(run, "bytes_per_link", (bytes_in_use() - bytes) / LINKS);
    bytes = bytes_in_use(), started = clock_seconds();
    bool ok = step(&s) && (plx_net_link_count(plx_simulation_net(s.sim)) == LINKS ||
                           bench_fail(run, "wrong result: links are missing"));
    bench_report(run, "first_step_seconds", clock_seconds() - started);
    bench_report(run, "plan_bytes_per_link", (bytes_in_use() - bytes) / LINKS);
    return finish(&s, ok);
}

/* A full net with random weights. The time includes compiling it. */
static double time_steps(stepping *s, const char *device, size_t n_units, float *outputs) {
    plx_unit_span all = {.count = n_units};
    plx_wiring wiring = {.struct_size = sizeof wiring, .sources = all, .targets = all, .spread = 1};
    plx_simulation_destroy(s->sim);
    s->sim = NULL;
    if (!start(s, device, n_units, "signum") ||
        plx_net_wire(plx_simulation_net(s->sim), &wiring, &s->run->err) != PLX_OK)
        return NAN;
    double started = clock_seconds(), seconds = step(s) ? clock_seconds() - started : NAN;
    plx_simulation_read(s->sim, PLX_UNIT_OUTPUT, 0, n_units, outputs, NULL);
    return seconds;
}

/* The net is chaotic, so the two are compared after 10 steps only. */
bool bench_steps(bench_run *run) {
    enum { MOST = 300 };
    stepping s = {.run = run};
    json_t *table = json_array();
    json_object_set_new(run->report, "table", table);
    for (size_t n = 50; n <= MOST; n += 50)
        for (s.steps = 10; s.steps <= 1000; s.steps *= 10) {
            float want[MOST] = {0}, got[MOST] = {0};
            double interpreter = time_steps(&s, "reference", n, want),
                   plan = time_steps(&s, "cpu", n, got);
            if (isnan(interpreter + plan)) return finish(&s, false);
            for (size_t u = 0; s.steps == 10 && u < n; u++)
                if (got[u] != want[u])
                    return finish(&s, bench_fail(run, "wrong result: unit %zu of %zu", u, n));
            json_array_append_new(table,
                                  json_pack("{si si sf sf sf}", "units", (int)n, "steps",
                                            (int)s.steps, "interpreter_ms", 1e3 * interpreter,
                                            "plan_ms", 1e3 * plan, "ratio", interpreter / plan));
            bench_report(run, "rate", 1e-9 * (double)(n * n * s.steps) / plan);
        }
    return finish(&s, true);
}
