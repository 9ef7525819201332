/* A half-step is one launch: product, sigmoid and draw. So is the gradient with its step. */
#include "kernels/gpu/prelude.h"

#include "kernels/gpu/gibbs.h"
#include "kernels/gpu/product.h"

enum { SIDE = PLX_GIBBS_TILE, DEPTH = 32 };

PLX_INLINE void settle_units(GLOBAL float *arena, plx_half_step_job job, uint32_t row,
                             uint32_t first, vec4 sums) {
    uint32_t place = row * padded(job.width) + first;
    uint64_t seed = (uint64_t)job.seed_high << 32 | job.seed_low;
    uint64_t round =
        ((uint64_t)AT(uint32_t, job.clock)[1] << 32 | AT(uint32_t, job.clock)[0]) + job.later;
    vec4 states = vec4_zero();
    UNROLL for (int j = 0; j < 4; j++) {
        uint32_t unit = first + j;
        float field = sums.at[j] + arena[job.biases + unit], x = job.gain * field;
        if (!job.is_up) x += (1 - job.gain) * arena[job.base + unit];
        float mean = plx_unit_mean((plx_sigmoid)job.sigmoid, x, arena + job.table), state = 0;
        if (job.states)
            state = plx_gibbs_draw(job.sigmoid == PLX_NO_SIGMOID, mean, seed, round,
                                   job.first_row + row, unit);
        if (job.clamps && !isnan(arena[job.clamps + place + j]))
            mean = state = arena[job.clamps + place + j];
        float kept = job.kept == PLX_KEEP_MEANS    ? mean
                     : job.kept == PLX_KEEP_STATES ? state
                                                   : field;
        sums.at[j] = unit < job.width ? kept : 0, states.at[j] = unit < job.width ? state : 0;
    }
    store_vec4(arena + job.values + place, sums);
    if (job.states) store_vec4(arena + job.states + place, states);
}

PLX_INLINE void step_tile(GLOBAL float *arena, plx_half_step_job job, bool is_up,
                          LOCAL float *a_slice, LOCAL float *b_slice) {
    tiling t = {SIDE, SIDE, DEPTH, 1, 4};
    uint32_t down = (job.n_rows + SIDE - 1) / SIDE, row = GROUP % down * SIDE,
             unit = GROUP / down * SIDE;
    matrix weights = is_up ? weights_matrix(arena + job.weights, job.depth, job.width)
                           : weights_matrix(arena + job.weights, job.width, job.depth);
    vec4 sums[MAX_SUMS];
    multiply_tile(t, slots_matrix(arena + job.from, padded(job.depth), job.n_rows, job.depth), true,
                  weights, !is_up, row, unit, job.depth, a_slice, b_slice, sums);
    row += row_of(t, 0), unit += column_of(t, 0);
    if (row < job.n_rows && unit < job.width) settle_units(arena, job, row, unit, sums[0]);
}

#define SLICES                                                                                     \
    LOCAL_ARRAY float a_slice[SLICE_FLOATS(SIDE, DEPTH)], b_slice[SLICE_FLOATS(SIDE, DEPTH)]

KERNEL(step_up, plx_half_step_job) {
    SLICES;
    step_tile(arena, job, true, a_slice, b_slice);
}

KERNEL(step_down, plx_half_step_job) {
    SLICES;
    step_tile(arena, job, false, a_slice, b_slice);
}

/* The biases follow the weights, so one place counts through both. */
PLX_INLINE void spend(GLOBAL float *arena, plx_contrast_job job, uint32_t place, float g,
                      plx_gibbs_rates rates) {
    if (job.gradient && !job.spends) {
        arena[job.gradient + place] = g;
        return;
    }
    float d = job.velocity ? arena[job.velocity + place] : 0;
    arena[job.weights + place] = plx_gibbs_step(
        arena[job.weights + place], job.gradient ? arena[job.gradient + place] : g, &d, rates);
    if (job.velocity) arena[job.velocity + place] = d;
}

/* The groups after the weights' tiles have an item for each bias. */
KERNEL(contrast, plx_contrast_job) {
    SLICES;
    tiling t = {SIDE, SIDE, DEPTH, 1, 4};
    uint32_t n_visible = padded(job.n_visible), n_hidden = padded(job.n_hidden);
    uint32_t across = (job.n_hidden + SIDE - 1) / SIDE,
             n_tiles = (job.n_visible + SIDE - 1) / SIDE * across;
    uint32_t source = GROUP / across * SIDE, target = GROUP % across * SIDE;
    uint32_t bias = (GROUP - n_tiles) * PLX_GROUP + ITEM;
    bool is_tile = GROUP < n_tiles, is_bias = !is_tile && bias < n_visible + n_hidden;
    vec4 g = vec4_zero(), sums[MAX_SUMS];
    UNROLL for (int phase = 0; phase < 2; phase++) {
        uint32_t n_rows = is_tile ? job.n_rows[phase] : 0;
        multiply_tile(t, slots_matrix(arena + job.visible[phase], n_visible, n_rows, job.n_visible),
                      false,
                      slots_matrix(arena + job.hidden[phase], n_hidden, n_rows, job.n_hidden),
                      false, source, target, n_rows, a_slice, b_slice, sums);
        for (uint32_t i = 0; is_bias && i < job.n_rows[phase]; i++)
            sums[0].at[0] += bias < n_visible
                                 ? arena[job.visible[phase] + i * n_visible + bias]
                                 : arena[job.hidden[phase] + i * n_hidden + bias - n_visible];
        UNROLL for (int j = 0; j < 4; j++) g.at[j] += job.shares[phase] * sums[0].at[j];
    }
    if (is_bias) spend(arena, job, n_visible * n_hidden + bias, g.at[0], job.bias_rates);
    source += row_of(t, 0), target += column_of(t, 0);
    if (!is_tile || source >= job.n_visible || target >= job.n_hidden) return;
    uint32_t place = place_in(weights_matrix(arena, job.n_visible, job.n_hidden), source, target);
    UNROLL for (int j = 0; j < 4; j++) spend(arena, job, place + j, g.at[j], job.weight_rates);
}
