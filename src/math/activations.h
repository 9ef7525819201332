/* Activation functions: a unit's activation from its gathered input s and its bias b, and its
 * derivative that learning uses. Each is written once, for scalars and vectors alike. */
#ifndef PLX_MATH_ACTIVATIONS_H
#define PLX_MATH_ACTIVATIONS_H

#include "math/elementary.h"

/* FANN's stepwise tanh: straight lines between six points, and a jump to -1 or 1 beyond them. */
PLX_INLINE vf plx_stepwise(vf x, vf *slope) {
    const float knots[] = {0.549306f, 1.472219f, 2.646653f}, values[] = {0.5f, 0.9f, 0.99f};
    vf size = vf_abs(x);
    *slope = vf_set(values[0] / knots[0]);
    vf y = size * *slope;
    for (int i = 0; i < 2; i++) {
        float rise = (values[i + 1] - values[i]) / (knots[i + 1] - knots[i]);
        *slope = vf_select(size > knots[i], vf_set(rise), *slope);
        y = vf_select(size > knots[i], (size - knots[i]) * rise + values[i], y);
    }
    vmask beyond = (x < -knots[2]) | (x >= knots[2]);
    *slope = vf_select(beyond, vf_set(0.0f), *slope);
    y = vf_select(beyond, vf_set(1.0f), y);
    return vf_select(x < 0.0f, -y, y);
}

/* T(name, activation, slope). Both may use s, b and x = s + b; the slope may use the activation a,
 * and `aside`, which the activation may set. Steps have slope 1, as in SNNS. */
// clang-format off
#define PLX_ACT_TABLE(T) \
    T(logistic, vf_logistic(x), a * (1.0f - a)) \
    T(tanh, vf_tanh(x), 1.0f - a * a) \
    T(silu, x * (aside = vf_logistic(x)), aside + a * (1.0f - aside)) \
    T(gelu, x * (aside = vf_normal_cdf(x)), aside + 0.398942280f * x * vf_exp(-0.5f * x * x)) \
    T(elu, vf_select(x > 0.0f, x, vf_expm1(vf_select(x > 0.0f, vf_set(0.0f), x))), \
      vf_select(x > 0.0f, vf_set(1.0f), a + 1.0f)) \
    T(softplus, vf_at_least(x, vf_set(0.0f)) + vf_log1p(vf_exp(-vf_abs(x))), vf_logistic(x)) \
    T(exp, vf_exp(x), a) \
    T(relu, vf_at_least(x, vf_set(0.0f)), vf_choose(x > 0.0f, 1.0f, 0.0f)) \
    T(leaky_relu, vf_select(x < 0.0f, 0.01f * x, x), vf_choose(x < 0.0f, 0.01f, 1.0f)) \
    T(identity, x, vf_set(1.0f)) \
    T(sum, s, vf_set(1.0f)) \
    T(sine, vf_sin(x), vf_cos(x)) \
    T(slow_sine, vf_sin(0.1f * x), 0.1f * vf_cos(0.1f * x)) \
    T(cosine, vf_cos(x), -vf_sin(x)) \
    T(raised_sine, 0.5f * vf_sin(x) + 0.5f, 0.5f * vf_cos(x)) \
    T(raised_cosine, 0.5f * vf_cos(x) + 0.5f, -0.5f * vf_sin(x)) \
    T(centred_logistic, vf_logistic(x) - 0.5f, 0.25f - a * a) \
    T(half_tanh, vf_tanh(0.5f * vf_clip(x, -9.0f, 9.0f)), 0.5f * (1.0f - a * a)) \
    T(elliott, x * (aside = 1.0f / (1.0f + vf_abs(x))), aside * aside) \
    T(raised_elliott, 0.5f * x * (aside = 1.0f / (1.0f + vf_abs(x))) + 0.5f, 0.5f * aside * aside) \
    T(stepwise_tanh, plx_stepwise(x, &aside), aside) \
    T(stepwise_logistic, 0.5f * plx_stepwise(0.5f * x, &aside) + 0.5f, 0.25f * aside) \
    T(gaussian, vf_exp(-0.5f * x * x), -x * a) \
    T(signed_gaussian, 2.0f * vf_exp(-0.5f * x * x) - 1.0f, -x * (a + 1.0f)) \
    T(negative_exp, vf_exp(-x), -a) \
    T(ramp, vf_clip(x, 0.0f, 1.0f), vf_choose(a == x, 1.0f, 0.0f)) \
    T(signed_ramp, vf_clip(x, -1.0f, 1.0f), vf_choose(a == x, 1.0f, 0.0f)) \
    T(wide_ramp, vf_clip(x, -300.0f, 300.0f), vf_choose(a == x, 1.0f, 0.0f)) \
    T(gain, s * b, b) \
    T(perceptron, vf_choose(s >= b, 1.0f, 0.0f), vf_set(1.0f)) \
    T(threshold, vf_choose(s >= -b, 1.0f, 0.0f), vf_set(1.0f)) \
    T(signed_threshold, vf_choose(s >= -b, 1.0f, -1.0f), vf_set(1.0f)) \
    T(step, vf_choose(s > 0.0f, 1.0f, 0.0f), vf_set(1.0f)) \
    T(signum, vf_choose(s > 0.0f, 1.0f, -1.0f), vf_set(1.0f)) \
    T(signum0, vf_sign(s), vf_set(1.0f)) \
    T(at_least_1, vf_choose(s >= 1.0f, 1.0f, 0.0f), vf_set(1.0f)) \
    T(at_least_2, vf_choose(s >= 2.0f, 1.0f, 0.0f), vf_set(1.0f)) \
    T(at_most_0, vf_choose(s <= 0.0f, 1.0f, 0.0f), vf_set(1.0f)) \
    T(below_0, vf_choose(s < 0.0f, 1.0f, 0.0f), vf_set(1.0f)) \
    T(exactly_1, vf_choose((s > 0.8f) & (s < 1.2f), 1.0f, 0.0f), vf_set(1.0f)) \
    T(root, vf_sqrt(s), vf_set(1.0f)) \
    T(rbf_gaussian, vf_exp(-b * s), -b * a) \
    T(multiquadratic, vf_sqrt(x), 0.5f / a) \
    T(thin_plate, \
      vf_select(s == 0.0f, s, b * b * s * (aside = 0.5f * vf_log(s) + vf_log(b))), \
      vf_select(s == 0.0f, s, b * b * (aside + 0.5f)))

/* O(name, output from the activation a). Learning takes their slope to be 1. */
#define PLX_OUTPUTS(O) \
    O(identity, a) \
    O(clip_01, vf_clip(a, 0.0f, 1.0f)) \
    O(clip_11, vf_clip(a, -1.0f, 1.0f)) \
    O(threshold, vf_choose(a < 0.5f, 0.0f, 1.0f))
// clang-format on

#define T(name, activation, slope) PLX_ACT_##name,
typedef enum plx_act { PLX_ACT_TABLE(T) PLX_N_ACTS } plx_act;
#undef T
#define O(name, output) PLX_OUT_##name,
typedef enum plx_output { PLX_OUTPUTS(O) PLX_N_OUTPUTS } plx_output;
#undef O

#define T(name, activation, derivative)                                                            \
    PLX_INLINE vf plx_act_##name(vf s, vf b, vf *slope) {                                          \
        vf x = s + b, aside = x, a = activation;                                                   \
        *slope = derivative;                                                                       \
        (void)aside;                                                                               \
        return a;                                                                                  \
    }
PLX_ACT_TABLE(T)
#undef T

PLX_FUNCTION vf plx_act_apply(plx_act which, vf s, vf b, vf *slope) {
    switch (which) {
#define T(name, activation, derivative)                                                            \
    case PLX_ACT_##name: return plx_act_##name(s, b, slope);
        PLX_ACT_TABLE(T)
#undef T
    default: return plx_act_sum(s, b, slope);
    }
}

PLX_FUNCTION vf plx_output_apply(plx_output which, vf a) {
    switch (which) {
#define O(name, output)                                                                            \
    case PLX_OUT_##name: return output;
        PLX_OUTPUTS(O)
#undef O
    default: return a;
    }
}

#endif
