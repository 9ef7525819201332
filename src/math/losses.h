/* One output's loss and delta, for the CPU and the GPU alike. o is the output and t its target;
 * a delta points downhill, by the unit's summed input. */
#ifndef PLX_MATH_LOSSES_H
#define PLX_MATH_LOSSES_H

#include "math/vec.h"

typedef enum plx_measure {
    PLX_SQUARED,
    PLX_CROSS_ENTROPY, /* for softmax and logistic outputs; the others stay squared */
    PLX_KL_BINARY,     /* these two are SNNS's, and take no notice of the units' functions */
    PLX_KL_NORMALISED
} plx_measure;

/* -share ln p, kept finite where p has rounded to 0. A NaN passes through. */
PLX_INLINE float plx_surprise(float share, float p, float least) {
    return share == 0 ? 0 : -share * logf(p < least ? least : p);
}

/* t ln(t / o), where SNNS counts the logarithm of a value that is not positive as 0. */
PLX_INLINE float plx_divergence(float t, float o) { return t <= 0 || o <= 0 ? 0 : t * logf(t / o); }

/* In a softmax group the deltas go through the Jacobian, d o_j / d x_k = o_j ([j = k] - o_k).
 * `common` is the group's sum of plx_softmax_share. */
PLX_INLINE float plx_softmax_share(plx_measure measure, float o, float t) {
    return measure == PLX_SQUARED ? (t - o) * o : t;
}

PLX_INLINE float plx_softmax_loss(plx_measure measure, float o, float t, float common,
                                  float *delta) {
    *delta = measure == PLX_SQUARED ? o * (t - o - common) : t - o * common;
    return measure == PLX_SQUARED ? (t - o) * (t - o) : plx_surprise(t, o, FLT_MIN);
}

/* For any other output. `total` is the sum of all outputs, for PLX_KL_NORMALISED. */
PLX_INLINE float plx_output_loss(plx_measure measure, bool is_logistic, float o, float t,
                                 float slope, float total, float *delta) {
    *delta = t - o;
    if (measure == PLX_KL_BINARY) return plx_divergence(t, o) + plx_divergence(1 - t, 1 - o);
    if (measure == PLX_KL_NORMALISED) {
        *delta = o / total - t; /* for outputs of exp(-x) */
        return plx_divergence(t, o / total);
    }
    if (measure == PLX_CROSS_ENTROPY && is_logistic)
        return plx_surprise(t, o, FLT_MIN) + plx_surprise(1 - t, 1 - o, FLT_EPSILON / 4);
    *delta *= slope;
    return (t - o) * (t - o);
}

#endif
