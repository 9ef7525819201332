/* The arithmetic of a restricted Boltzmann machine, for scalars, vectors and the GPU alike. */
#ifndef PLX_MATH_GIBBS_H
#define PLX_MATH_GIBBS_H

#include "math/elementary.h"
#include "math/philox.h"

#ifndef PLX_ON_GPU
#define GLOBAL
#endif

typedef enum plx_sigmoid {
    PLX_SIGMOID_NATIVE,
    PLX_SIGMOID_LINEAR,
    PLX_SIGMOID_SECOND,
    PLX_SIGMOID_TABLE,
    PLX_NO_SIGMOID /* for Gaussian units, whose mean is their field */
} plx_sigmoid;

/* The table has the sigmoid at even steps from -10 to 10, and then its last entry again. */
enum { PLX_TABLE_ENTRIES = 256, PLX_TABLE_REACH = 10 };

PLX_INLINE float plx_look_up(const GLOBAL float *table, float place) {
    if (isnan(place)) return place;
    int below = (int)place;
    return table[below] + (place - (float)below) * (table[below + 1] - table[below]);
}

/* The linear form joins (0, 1/2), (1, 3/4), (2, 7/8), (4, 15/16) and (8, 1), as the A-law does. The
 * second-order one is 1 - (1 - x / 4)^2 / 2 up to 4. Both are mirrored by y(-x) = 1 - y(x). */
PLX_INLINE vf plx_unit_mean(plx_sigmoid kind, vf x, const GLOBAL float *table) {
    vf size = vf_abs(x), y;
    if (kind == PLX_SIGMOID_NATIVE) return vf_logistic(x);
    if (kind == PLX_SIGMOID_LINEAR) {
        y = vf_at_most(size * 0.25f + 0.5f, size * 0.125f + 0.625f);
        y = vf_at_most(y, vf_at_most(size * 0.03125f + 0.8125f, size * 0.015625f + 0.875f));
        y = vf_at_most(y, vf_set(1.0f));
    } else if (kind == PLX_SIGMOID_SECOND) {
        y = 1.0f - 0.25f * vf_at_most(size, vf_set(4.0f));
        y = 1.0f - 0.5f * y * y;
    } else if (kind == PLX_SIGMOID_TABLE) {
        y = vf_clip(x * ((PLX_TABLE_ENTRIES - 1) / (2.0f * PLX_TABLE_REACH)) +
                        (PLX_TABLE_ENTRIES - 1) / 2.0f,
                    0.0f, PLX_TABLE_ENTRIES - 1.0f);
#ifdef VF_LANES
        for (int i = 0; i < VF_LANES; i++) y[i] = plx_look_up(table, y[i]);
        return y;
#else
        return plx_look_up(table, y);
#endif
    } else {
        return x;
    }
    return vf_select(x < 0.0f, 1.0f - y, y);
}

/* A unit's draw in a row is word row % 4 at this counter. `round` numbers the half-steps, and a
 * Gaussian unit takes a `second` draw. So no two draws of a run share a word, on any device. */
PLX_FUNCTION plx_philox_words plx_gibbs_counter(uint64_t round, uint32_t row, uint32_t unit,
                                                bool second) {
    return plx_philox_counter(PLX_DRAW_GIBBS, round, (uint64_t)(row / 4 * 2 + second) << 32 | unit);
}

/* Both are uniform in [0, 1). The method is that of Box and Muller (1958). */
PLX_INLINE vf plx_normal(vf first, vf second) {
    return vf_sqrt(-2.0f * vf_log(1.0f - first)) * vf_cos(6.28318531f * second);
}

typedef struct plx_gibbs_rates {
    float rate, momentum, decay;
} plx_gibbs_rates;

/* d = momentum d + rate (g - decay w); w += d. */
PLX_INLINE vf plx_gibbs_step(vf w, vf g, vf *velocity, plx_gibbs_rates k) {
    *velocity = vf_fma(g - k.decay * w, vf_set(k.rate), k.momentum * *velocity);
    return w + *velocity;
}

#ifndef VF_LANES
PLX_INLINE float plx_gibbs_uniform(uint64_t seed, uint64_t round, uint32_t row, uint32_t unit,
                                   bool second) {
    plx_philox_words words = plx_philox(plx_gibbs_counter(round, row, unit, second), seed);
    uint32_t even = row & 2 ? words.at[2] : words.at[0], odd = row & 2 ? words.at[3] : words.at[1];
    return (float)((row & 1 ? odd : even) >> 8) * 0x1p-24f;
}

PLX_INLINE float plx_gibbs_draw(bool is_gaussian, float mean, uint64_t seed, uint64_t round,
                                uint32_t row, uint32_t unit) {
    float first = plx_gibbs_uniform(seed, round, row, unit, false);
    if (!is_gaussian) return first < mean ? 1.0f : 0.0f;
    return mean + plx_normal(first, plx_gibbs_uniform(seed, round, row, unit, true));
}
#endif

/* What a half-step leaves as a layer's values. */
typedef enum plx_kept { PLX_KEEP_MEANS, PLX_KEEP_STATES, PLX_KEEP_FIELDS } plx_kept;

#endif
