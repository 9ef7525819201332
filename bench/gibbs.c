/* The kernels of a restricted Boltzmann machine one by one, beside the plain loops, for batches of
 * 64 on one thread; then a half-step with each sigmoid. It prints Markdown tables.
 *
 * Usage: gibbs [DEVICE] */
#include <stdio.h>

#include "backend/gibbs/gibbs.h"
#include "bench/timing.h"
#include "runtime/float_mode.h"

enum { ROWS = 64, UP = 1, DOWN = 2, LEARN = 4, ALL = 7 };

typedef struct trial {
    plx_gibbs *gibbs;
    float *rows;
    int parts;
    size_t repeats; /* between two waits for the device */
    uint64_t round;
} trial;

/* All parts make a batch of CD-1, which goes up twice. */
static bool run_parts(void *context) {
    trial *t = context;
    const plx_gibbs_ops *ops = t->gibbs->ops;
    for (size_t i = 0; i < t->repeats; i++) {
        plx_half_step up = {PLX_DATA,  PLX_DATA_HIDDEN,     .draws = true,
                            .gain = 1, .round = t->round++, .n_rows = ROWS};
        plx_half_step down = {PLX_DATA_HIDDEN, PLX_CHAIN, true,       true, false,
                              PLX_KEEP_STATES, 1,         t->round++, ROWS, 0};
        plx_contrast contrast = {ROWS,           ROWS, 1.0f / ROWS, 1.0f / ROWS, {.rate = 1e-3f},
                                 {.rate = 1e-3f}};
        if (t->parts == ALL) ops->put(t->gibbs, PLX_DATA, t->rows, ROWS);
        if (t->parts & UP) ops->half_step(t->gibbs, &up);
        if (t->parts & DOWN) ops->half_step(t->gibbs, &down);
        up.from = PLX_CHAIN, up.to = PLX_CHAIN_HIDDEN, up.draws = false;
        if (t->parts == ALL) ops->half_step(t->gibbs, &up);
        if (t->parts & LEARN) ops->learn(t->gibbs, &contrast);
    }
    return ops->get(t->gibbs, PLX_DATA, false, t->rows, 1, NULL) == PLX_OK;
}

/* Microseconds for each of `count` sets of parts, of which the first is ALL. */
static void time_parts(const char *device, size_t side, plx_sigmoid sigmoid, const int *parts,
                       size_t count, double *times) {
    plx_arena arena = {0};
    plx_error err = {.message = "out of memory"};
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    plx_machine m = {side,
                     side,
                     ROWS,
                     plx_arena_alloc(&arena, side * side, sizeof(float)),
                     plx_arena_alloc(&arena, 2 * side, sizeof(float)),
                     .base = plx_arena_alloc(&arena, side, sizeof(float)),
                     .learns = true,
                     .sigmoid = sigmoid};
    trial t = {.rows = plx_arena_alloc(&arena, ROWS * side, sizeof(float)), .repeats = 1};
    for (size_t i = 0; !arena.failed && i < side * side; i++)
        m.weights[i] = plx_random_signed(&random) / 50;
    for (size_t i = 0; !arena.failed && i < ROWS * side; i++)
        t.rows[i] = plx_random_signed(&random) > 0;
    if (arena.failed || plx_gibbs_create(&t.gibbs, device, &m, NULL, &err) != PLX_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
    if (t.gibbs->ops->store) t.repeats = 20;
    for (size_t i = 0; i < count; i++) {
        double start = clock_seconds();
        t.parts = parts[i];
        if (strcmp(device, "reference") != 0)
            times[i] = 1e6 * seconds_per_pass(run_parts, &t) / (double)t.repeats;
        else
            times[i] = run_parts(&t) ? 1e6 * (clock_seconds() - start) : NAN;
    }
    plx_gibbs_destroy(t.gibbs);
    plx_arena_free(&arena);
}

int main(int argc, char **argv) {
    static const int parts[] = {ALL, UP, DOWN, LEARN};
    static const char *const sigmoids[] = {"native", "linear", "second", "table"};
    const char *device = argc > 1 ? argv[1] : "cpu";
    double times[4], plain;
    plx_flush_denormals();
    puts("| units a side | up, us | down, us | gradient and step, us | batch, us | ns a weight | "
         "plain C, ms |\n"
         "|---|---|---|---|---|---|---|");
    for (size_t side = 256; side <= 4096; side *= side < 1024 ? 2 : 4) {
        time_parts(device, side, PLX_SIGMOID_NATIVE, parts, 4, times);
        time_parts("reference", side, PLX_SIGMOID_NATIVE, parts, 1, &plain);
        printf("| %zu | %.0f | %.0f | %.0f | %.0f | %.2f | %.0f |\n", side, times[1], times[2],
               times[3], times[0], 1e3 * times[0] / (double)(side * side), plain / 1e3);
        fflush(stdout);
    }
    puts("\n| sigmoid | up at 512 units, us |\n|---|---|");
    for (plx_sigmoid kind = 0; kind < PLX_NO_SIGMOID; kind++) {
        time_parts(device, 512, kind, parts, 2, times);
        printf("| %s | %.0f |\n", sigmoids[kind], times[1]);
    }
}
