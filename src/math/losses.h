/* One output's loss and delta, for the CPU and the GPU alike. o is the output and t its target;
 * a delta points downhill, by the unit's summed input. */
#ifndef PLX_MATH_LOSSES_H
#define PLX_MATH_LOSSES_H

#include "math/vec.h"

/* L(name, the outputs' activation in a model, setting, help, loss, its derivative by o, downhill).
 * The formulas may use o, t, e = t - o, and p, the value of the setting in learn/settings.c. */
// clang-format off
#define PLX_LOSS_FORMULAS(L) \
    L(absolute, "identity", NULL, "|target - output|; it predicts the median", fabsf(e), plx_sign(e)) \
    L(huber, "identity", "huber-delta", "half the squared error up to huber-delta, and a straight line beyond", \
      fabsf(e) <= p ? 0.5f * e * e : p * (fabsf(e) - 0.5f * p), e > p ? p : e < -p ? -p : e) \
    L(quantile, "identity", "quantile", "the pinball loss; it predicts the given quantile", \
      e > 0 ? p * e : (p - 1) * e, e > 0 ? p : e < 0 ? p - 1 : e) \
    L(poisson, "exp", NULL, "half the Poisson deviance, for counts", \
      (t > 0 ? t * logf(t / plx_positive(o)) : 0) - e, e / plx_positive(o))
// clang-format on

#define L(name, outputs, setting, help, loss, descent) PLX_MEASURE_##name,
typedef enum plx_measure {
    PLX_SQUARED,
    PLX_CROSS_ENTROPY, /* for softmax and logistic outputs; the others stay squared */
    PLX_KL_BINARY,     /* these two are SNNS's, and take no notice of the units' functions */
    PLX_KL_NORMALISED,
    PLX_LOSS_FORMULAS(L) PLX_N_MEASURES
} plx_measure;
#undef L

/* A NaN passes through both. */
PLX_INLINE float plx_sign(float x) { return x > 0 ? 1.0f : x < 0 ? -1.0f : x; }
PLX_INLINE float plx_positive(float x) { return x < 1e-20f ? 1e-20f : x; }

/* Any measure that is a function of one output alone. */
PLX_INLINE float plx_formula_loss(plx_measure measure, float p, float o, float t, float *descent) {
    float e = t - o;
    switch (measure) {
#define L(name, outputs, setting, help, loss, derivative)                                          \
    case PLX_MEASURE_##name: *descent = (derivative); return (loss);
        PLX_LOSS_FORMULAS(L)
#undef L
    default: *descent = e; return e * e;
    }
}

/* -share ln p, kept finite where p has rounded to 0. A NaN passes through. */
PLX_INLINE float plx_surprise(float share, float p, float least) {
    return share == 0 ? 0 : -share * logf(p < least ? least : p);
}

/* t ln(t / o), where SNNS counts the logarithm of a value that is not positive as 0. */
PLX_INLINE float plx_divergence(float t, float o) { return t <= 0 || o <= 0 ? 0 : t * logf(t / o); }

/* In a softmax group the deltas go through the Jacobian, d o_j / d x_k = o_j ([j = k] - o_k).
 * `common` is the group's sum of plx_softmax_share. */
PLX_INLINE bool plx_is_entropy(plx_measure measure) {
    return measure >= PLX_CROSS_ENTROPY && measure <= PLX_KL_NORMALISED;
}

PLX_INLINE float plx_softmax_share(plx_measure measure, float p, float o, float t) {
    float descent;
    if (plx_is_entropy(measure)) return t;
    plx_formula_loss(measure, p, o, t, &descent);
    return descent * o;
}

PLX_INLINE float plx_softmax_loss(plx_measure measure, float p, float o, float t, float common,
                                  float *delta) {
    if (plx_is_entropy(measure)) {
        *delta = t - o * common;
        return plx_surprise(t, o, FLT_MIN);
    }
    float loss = plx_formula_loss(measure, p, o, t, delta);
    *delta = o * (*delta - common);
    return loss;
}

/* For any other output. `total` is the sum of all outputs, for PLX_KL_NORMALISED. */
PLX_INLINE float plx_output_loss(plx_measure measure, float p, bool is_logistic, float o, float t,
                                 float slope, float total, float *delta) {
    *delta = t - o;
    if (measure == PLX_KL_BINARY) return plx_divergence(t, o) + plx_divergence(1 - t, 1 - o);
    if (measure == PLX_KL_NORMALISED) {
        *delta = o / total - t; /* for outputs of exp(-x) */
        return plx_divergence(t, o / total);
    }
    if (measure == PLX_CROSS_ENTROPY && is_logistic)
        return plx_surprise(t, o, FLT_MIN) + plx_surprise(1 - t, 1 - o, FLT_EPSILON / 4);
    float loss = plx_formula_loss(measure, p, o, t, delta);
    *delta *= slope;
    return loss;
}

#endif
