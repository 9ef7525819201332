/* A half-step is one launch: product, sigmoid and draw. So is the gradient with its step. */
#include "kernels/gpu/prelude.h"

#include "kernels/gpu/gibbs.h"
#include "kernels/gpu/product.h"

enum { SIDE = PLX_CONTRAST_TILE, DEPTH = 32 };
/* A half-step's group has 16 x 16 units. An item sums 4 x 4 of them over a share of the depth. */
enum { TILE = PLX_HALF_STEP_TILE, SQUARES = TILE * TILE / 16, SHARES = PLX_GROUP / SQUARES };

PLX_INLINE void settle_unit(GLOBAL float *arena, plx_half_step_job job, uint32_t row, uint32_t unit,
                            float sum) {
    uint32_t place = row * padded(job.width) + unit;
    uint64_t seed = (uint64_t)job.seed_high << 32 | job.seed_low;
    float field = sum + arena[job.biases + unit], x = job.gain * field;
    if (!job.is_up) x += (1 - job.gain) * arena[job.base + unit];
    float mean = plx_unit_mean((plx_sigmoid)job.sigmoid, x, arena + job.table), state = 0;
    if (job.states)
        state = plx_gibbs_draw(job.sigmoid == PLX_NO_SIGMOID, mean, seed, *AT(uint64_t, job.round),
                               job.first_row + row, unit);
    if (job.clamps && !isnan(arena[job.clamps + place])) mean = state = arena[job.clamps + place];
    arena[job.values + place] = job.kept == PLX_KEEP_MEANS    ? mean
                                : job.kept == PLX_KEEP_STATES ? state
                                                              : field;
    if (job.states) arena[job.states + place] = state;
}

PLX_INLINE void step_tile(GLOBAL float *arena, plx_half_step_job job, bool is_up,
                          LOCAL float *shares) {
    uint32_t down = (job.n_rows + TILE - 1) / TILE, top = GROUP % down * TILE,
             left = GROUP / down * TILE;
    uint32_t share = ITEM / SQUARES, r = ITEM % SQUARES / 4 * 4, c = ITEM % 4 * 4;
    matrix from = slots_matrix(arena + job.from, padded(job.depth), job.n_rows, job.depth);
    matrix weights = is_up ? weights_matrix(arena + job.weights, job.depth, job.width)
                           : weights_matrix(arena + job.weights, job.width, job.depth);
    vec4 sums[4];
    UNROLL for (int i = 0; i < 4; i++) sums[i] = vec4_zero();
    /* Each turn makes all its loads before it uses the first. */
    ROLLED for (uint32_t first = 4 * share; first < job.depth; first += 16 * SHARES) {
        vec4 x[16], w[16];
        UNROLL for (int n = 0; n < 16; n++) {
            uint32_t d = first + n / 4 * 4 * SHARES;
            x[n] = vec4_in(from, top + r + n % 4, d);
            w[n] = is_up ? vec4_in(weights, d + n % 4, left + c)
                         : vec4_in(weights, left + c + n % 4, d);
        }
        UNROLL for (int n = 0; n < 16; n++) {
            UNROLL for (int k = 0; k < 16; k++) sums[n % 4].at[k % 4] +=
                x[n].at[k / 4] *
                (is_up ? w[n / 4 * 4 + k / 4].at[k % 4] : w[n / 4 * 4 + k % 4].at[k / 4]);
        }
    }
    UNROLL for (int i = 0; i < 4; i++)
        store_local_vec4(shares + share * PLX_GROUP + (r + i) * TILE + c, sums[i]);
    BARRIER();
    float sum = 0;
    UNROLL for (int i = 0; i < SHARES; i++) sum += shares[i * PLX_GROUP + ITEM];
    uint32_t row = top + ITEM / TILE, unit = left + ITEM % TILE;
    if (row < job.n_rows && unit < job.width) settle_unit(arena, job, row, unit, sum);
}

KERNEL(step_up, plx_half_step_job) {
    LOCAL_ARRAY float shares[SHARES * PLX_GROUP];
    step_tile(arena, job, true, shares);
}

KERNEL(step_down, plx_half_step_job) {
    LOCAL_ARRAY float shares[SHARES * PLX_GROUP];
    step_tile(arena, job, false, shares);
}

/* Brings rows from the packet to their layer. */
KERNEL(put_rows, plx_put_job) {
    uint32_t i = 4 * (GROUP * PLX_GROUP + ITEM);
    if (i >= job.count) return;
    vec4 x = load_vec4(arena + job.from + i);
    store_vec4(arena + job.values + i, x);
    if (job.states) store_vec4(arena + job.states + i, x);
}

/* The biases follow the weights, so one place counts through both. */
PLX_INLINE void spend(GLOBAL float *arena, plx_contrast_job job, uint32_t place, vec4 g,
                      plx_gibbs_rates rates) {
    if (job.gradient && !job.spends) {
        store_vec4(arena + job.gradient + place, g);
        return;
    }
    vec4 w = load_vec4(arena + job.weights + place), d = vec4_zero();
    if (job.velocity) d = load_vec4(arena + job.velocity + place);
    if (job.gradient) g = load_vec4(arena + job.gradient + place);
    UNROLL for (int j = 0; j < 4; j++) w.at[j] = plx_gibbs_step(w.at[j], g.at[j], &d.at[j], rates);
    store_vec4(arena + job.weights + place, w);
    if (job.velocity) store_vec4(arena + job.velocity + place, d);
}

PLX_INLINE vec4 sum_column(matrix m, uint32_t column) {
    vec4 sums = vec4_zero();
    for (uint32_t first = 0; first < m.n_rows; first += 8) {
        vec4 x[8];
        UNROLL for (int i = 0; i < 8; i++) x[i] = vec4_in(m, first + i, column);
        UNROLL for (int i = 0; i < 8; i++) sums = vec4_sum(sums, x[i]);
    }
    return sums;
}

/* The groups after the weights' tiles have an item for four biases. */
KERNEL(contrast, plx_contrast_job) {
    LOCAL_ARRAY float a_slice[SLICE_FLOATS(SIDE, DEPTH)], b_slice[SLICE_FLOATS(SIDE, DEPTH)];
    tiling t = {SIDE, SIDE, DEPTH, 1, 4};
    uint32_t n_visible = padded(job.n_visible), n_hidden = padded(job.n_hidden);
    uint32_t across = (job.n_hidden + SIDE - 1) / SIDE,
             n_tiles = (job.n_visible + SIDE - 1) / SIDE * across;
    uint32_t source = GROUP / across * SIDE, target = GROUP % across * SIDE;
    uint32_t bias = 4 * ((GROUP - n_tiles) * PLX_GROUP + ITEM);
    bool is_tile = GROUP < n_tiles, is_bias = !is_tile && bias < n_visible + n_hidden;
    vec4 g = vec4_zero(), sums[MAX_SUMS];
    UNROLL for (int phase = 0; phase < 2; phase++) {
        matrix visible =
            slots_matrix(arena + job.visible[phase], n_visible, job.n_rows[phase], job.n_visible);
        matrix hidden =
            slots_matrix(arena + job.hidden[phase], n_hidden, job.n_rows[phase], job.n_hidden);
        multiply_tile(t, visible, false, hidden, false, source, target,
                      is_tile ? job.n_rows[phase] : 0, a_slice, b_slice, sums);
        if (is_bias)
            sums[0] =
                bias < n_visible ? sum_column(visible, bias) : sum_column(hidden, bias - n_visible);
        UNROLL for (int j = 0; j < 4; j++) g.at[j] += job.shares[phase] * sums[0].at[j];
    }
    if (is_bias) spend(arena, job, n_visible * n_hidden + bias, g, job.bias_rates);
    source += row_of(t, 0);
    target += column_of(t, 0);
    if (is_tile && source < job.n_visible && target < job.n_hidden)
        spend(arena, job,
              place_in(weights_matrix(arena, job.n_visible, job.n_hidden), source, target), g,
              job.weight_rates);
}
