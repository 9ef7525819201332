/* Whether `auto` should take a GPU: it must give the CPU's gradient on the net at hand, and be
 * clearly faster at it. */
#include <time.h>

#include "backend/backend.h"
#include "math/philox.h"
#include "runtime/float_mode.h"

enum { MOST_ROWS = 1024, TIMED_BATCHES = 4 };
static const double least_gain = 1.5, tolerance = 1e-3;

/* Multiply-adds of a forward pass. Below these, the launches of a step or the start of the driver
 * would cost more than the GPU saves. */
static const double least_in_batch = 0x1p24, least_in_epoch = 0x1p32;

bool plx_suits_gpu(const plx_net *net, size_t batch, size_t n_patterns) {
    double n_links = (double)net->n_links;
    return batch > 1 && n_links * (double)plx_min(batch, n_patterns) >= least_in_batch &&
           n_links * (double)n_patterns >= least_in_epoch;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Gives the seconds for a few batches, or NaN. It leaves the back end as it found it. */
static double try_out(plx_backend *backend, const plx_rows *rows, plx_params *gradient) {
    const plx_backend_ops *ops = backend->ops;
    plx_objective objective = {.measure = PLX_SQUARED, .tolerance = -1};
    plx_backend_hold(backend, rows);
    bool has_worked = ops->accumulate(backend, rows, &objective);
    ops->take_gradient(backend, gradient);
    double start = seconds_now();
    for (int i = 0; i < TIMED_BATCHES; i++)
        has_worked &= ops->accumulate(backend, rows, &objective);
    ops->take_loss_sum(backend);
    double seconds = seconds_now() - start;
    ops->take_gradient(backend, NULL);
    plx_backend_hold(backend, NULL);
    return has_worked && plx_backend_status(backend, NULL) == PLX_OK ? seconds : NAN;
}

static bool agree(const plx_params *got, const plx_params *want) {
    double differences = 0, squares = 0;
    for (int part = 0; part < PLX_N_PARTS; part++)
        for (size_t i = 0; i < want->part[part].count; i++) {
            double wanted = want->part[part].at[i], difference = got->part[part].at[i] - wanted;
            differences += difference * difference, squares += wanted * wanted;
        }
    return differences <= tolerance * tolerance * squares;
}

bool plx_wins_trial(plx_backend *rival, plx_backend *cpu, const plx_backend_setup *setup) {
    const plx_net *net = setup->net;
    size_t count = plx_min(setup->gpu_batch, MOST_ROWS),
           width = plx_max(net->n_inputs, net->n_outputs);
    float *numbers = plx_calloc(count, width * sizeof *numbers);
    plx_params got = {0}, want = {0};
    bool wins =
        numbers && plx_params_fit(&got, &net->weights) && plx_params_fit(&want, &net->weights);
    if (wins) {
        plx_random random = plx_random_start(0, PLX_DRAW_CHECKS, 2);
        for (size_t i = 0; i < count * width; i++) numbers[i] = plx_random_signed(&random);
        plx_rows rows = {.count = count,
                         .n_inputs = net->n_inputs,
                         .n_outputs = net->n_outputs,
                         .floats = numbers,
                         .input_stride = width,
                         .targets = numbers};
        plx_float_mode before = plx_flush_denormals();
        double to_beat = try_out(cpu, &rows, &want) / least_gain;
        wins = try_out(rival, &rows, &got) < to_beat && agree(&got, &want);
        plx_float_mode_set(before);
    }
    plx_params_free(&got), plx_params_free(&want);
    free(numbers);
    return wins;
}
