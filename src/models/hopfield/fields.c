/* Fields without multiplying. With states of +-1 they are those of a known state plus twice the
 * rows of the units that differ from it. The known state is the last one, all -1 or all +1,
 * whichever is nearest, so a step reads at most half of the weights. */
#include <string.h>

#include "models/hopfield/hopfield.h"

/* Rounding errors add up over this many updates at most. */
enum { MAX_UPDATES = 16 };

void plx_band_start(const plx_hopfield *net, plx_band *band, size_t number, size_t n_bands) {
    size_t used = plx_ceil_div(net->n_units, 64);
    band->first = used * number / n_bands * 64;
    band->width = plx_min(used * (number + 1) / n_bands * 64, net->width) - band->first;
    band->updates = MAX_UPDATES;
}

size_t plx_count_differences(const uint64_t *a, const uint64_t *b, size_t n_words) {
    size_t count = 0;
    for (size_t w = 0; w < n_words; w++)
        count += (size_t)__builtin_popcountll(a[w] ^ (b ? b[w] : 0));
    return count;
}

/* Adds the rows of the units that are now `sign`; with `before`, only of those that have changed.
 */
static void add_units(const plx_hopfield *net, plx_band *band, const uint64_t *state,
                      const uint64_t *before, int sign) {
    const float *rows = net->rows + band->first;
    size_t count = 0, n = net->n_units;
    for (size_t w = 0; 64 * w < n; w++) {
        uint64_t bits = sign > 0 ? state[w] : ~state[w];
        if (before) bits &= state[w] ^ before[w];
        if (n - 64 * w < 64) bits &= ((uint64_t)1 << n % 64) - 1;
        for (; bits; bits &= bits - 1)
            band->rows[count++] = rows + (64 * w + (size_t)__builtin_ctzll(bits)) * net->width;
    }
    while (count % PLX_ROWS_AT_ONCE) band->rows[count++] = rows + n * net->width;
    net->kernels->add_rows(band->rows, count, 2.0f * (float)sign, band->width, band->fields);
}

void plx_band_follow(const plx_hopfield *net, plx_band *band, const uint64_t *state) {
    size_t used = plx_ceil_div(net->n_units, 64);
    size_t n_up = plx_count_differences(state, NULL, used), n_down = net->n_units - n_up;
    const float *resting = net->resting + band->first, *biases = net->biases + band->first;
    if (band->updates < MAX_UPDATES &&
        plx_count_differences(state, band->seen, used) + PLX_ROWS_AT_ONCE < plx_min(n_up, n_down)) {
        add_units(net, band, state, band->seen, 1);
        add_units(net, band, state, band->seen, -1);
        band->updates++;
    } else {
        if (n_up <= n_down)
            memcpy(band->fields, resting, band->width * sizeof(float));
        else
            for (size_t t = 0; t < band->width; t++) band->fields[t] = 2 * biases[t] - resting[t];
        add_units(net, band, state, NULL, n_up <= n_down ? 1 : -1);
        band->updates = 0;
    }
    memcpy(band->seen, state, used * sizeof *state);
}

void plx_band_step(const plx_hopfield *net, plx_band *band, const uint64_t *state, uint64_t *next) {
    plx_band_follow(net, band, state);
    net->kernels->take_signs(band->fields, band->width, state + band->first / 64, next);
}

bool plx_recall_ends(const plx_recall_options *options, size_t n_flips, bool is_back,
                     plx_recall_result *result) {
    result->steps++;
    result->outcome = 4 * (double)n_flips <= options->change ? PLX_SETTLED
                      : is_back && result->steps > 1         ? PLX_TWO_CYCLE
                                                             : PLX_STEP_LIMIT;
    return result->outcome != PLX_STEP_LIMIT || result->steps == options->steps;
}
