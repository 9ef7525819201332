/* What a learning rule does to one weight. Each step is written once, for scalars and vectors. */
#ifndef PLX_MATH_STEPS_H
#define PLX_MATH_STEPS_H

#include "math/vec.h"

/* S(name, numbers of state for each weight, whether it is linear in weight, state and gradient) */
#define PLX_STEPS(S)                                                                               \
    S(sgd, 0, true)                                                                                \
    S(momentum, 1, true)                                                                           \
    S(decay, 0, true)                                                                              \
    S(cutting_decay, 1, false)                                                                     \
    S(quickprop, 2, false)                                                                         \
    S(rprop, 2, false)                                                                             \
    S(adam, 2, false)                                                                              \
    S(heavy_ball, 1, true)                                                                         \
    S(rmsprop, 1, false)

#define S(name, n_states, linear) PLX_STEP_##name,
typedef enum plx_step_kind { PLX_STEPS(S) PLX_N_STEPS } plx_step_kind;
#undef S

enum { PLX_MAX_STATES = 2, PLX_MAX_COEFFICIENTS = 8 };

/* One step with its coefficients, which may differ between links and biases. */
typedef struct plx_step {
    plx_step_kind kind;
    float links[PLX_MAX_COEFFICIENTS], biases[PLX_MAX_COEFFICIENTS];
    float clip; /* if not 0, a summed gradient of a greater norm is first scaled down to it */
} plx_step;

/* Gives the new weight. g is the sum of the patterns' gradients, and points downhill. State starts
 * at 0. With w, g and the state all 0, as in padding, the weight must stay 0. */
#define PLX_STEP_FUNCTION(name)                                                                    \
    PLX_INLINE vf plx_step_##name(vf w, vf g, __attribute__((unused)) vf *state, const float *k)

/* Plain back-propagation: w += rate g. */
enum { SGD_RATE };

PLX_STEP_FUNCTION(sgd) { return vf_fma(g, vf_set(k[SGD_RATE]), w); }

/* v = rate g + momentum v; w += v (Rumelhart, Hinton and Williams, 1986). State: v. */
enum { MOMENTUM_RATE, MOMENTUM_KEPT };

PLX_STEP_FUNCTION(momentum) {
    state[0] = vf_fma(g, vf_set(k[MOMENTUM_RATE]), k[MOMENTUM_KEPT] * state[0]);
    return w + state[0];
}

/* Weight decay: w += rate g - decay w (Werbos, 1988). */
enum { DECAY_RATE, DECAY_SHARE, DECAY_LEAST };

PLX_STEP_FUNCTION(decay) { return w + vf_fma(g, vf_set(k[DECAY_RATE]), -k[DECAY_SHARE] * w); }

/* The same, but a weight that falls below the least size is 0 from then on. State: 1 once it has.
 */
PLX_STEP_FUNCTION(cutting_decay) {
    w = plx_step_decay(w, g, state, k);
    vmask cut = (vf_abs(w) < k[DECAY_LEAST]) | (state[0] > 0.0f);
    state[0] = vf_choose(cut, 1.0f, 0.0f);
    return vf_select(cut, vf_set(0.0f), w);
}

/* Quickprop (Fahlman, 1988): jump to the bottom of the parabola through the last two slopes, but by
 * no more than `growth` times the last step. State: the last step and the last slope. */
enum { QUICKPROP_RATE, QUICKPROP_GROWTH, QUICKPROP_SHRINK, QUICKPROP_DECAY };

PLX_STEP_FUNCTION(quickprop) {
    vf derivative = k[QUICKPROP_DECAY] * w - g, last = state[0], way = vf_sign(last);
    vf descent = vf_select((way * derivative < 0.0f) | (last == 0.0f),
                           -k[QUICKPROP_RATE] * derivative, vf_set(0.0f));
    vmask far = way * derivative <= way * (k[QUICKPROP_SHRINK] * state[1]);
    vf jump =
        vf_select(far, k[QUICKPROP_GROWTH] * last, last * derivative / (state[1] - derivative));
    /* Equal slopes lie on no parabola. */
    state[0] = descent + vf_select((far == 0) & (state[1] == derivative), vf_set(0.0f), jump);
    state[1] = derivative;
    return w + state[0];
}

/* Rprop (Riedmiller and Braun, 1993), in the form that pauses a weight whose slope changes sign.
 * As in SNNS, a slope of exactly 0 repeats the last step. State: the last step, and the step size,
 * where 0 stands for the first size. */
enum { RPROP_FIRST, RPROP_LARGEST, RPROP_DECAY };

PLX_STEP_FUNCTION(rprop) {
    vf way = vf_sign(g - k[RPROP_DECAY] * w), agreement = way * state[0];
    vf size = vf_select(state[1] == 0.0f, vf_set(k[RPROP_FIRST]), state[1]);
    size = vf_select(agreement > 0.0f, vf_at_most(1.2f * size, vf_set(k[RPROP_LARGEST])), size);
    size = vf_select(agreement < 0.0f, vf_at_least(0.5f * size, vf_set(1e-6f)), size);
    state[1] = vf_select(way == 0.0f, state[1], size);
    state[0] = vf_select(way == 0.0f, state[0], way * size);
    state[0] = vf_select(agreement < 0.0f, vf_set(0.0f), state[0]);
    return w + state[0];
}

/* Adam (Kingma and Ba, 2015), with an L2 penalty and with decoupled decay (Loshchilov and Hutter,
 * 2019). The rate and epsilon arrive corrected for the start from 0. State: the running means of
 * the gradient and of its square. */
enum { ADAM_MEAN, ADAM_L2, ADAM_BETA1, ADAM_BETA2, ADAM_RATE, ADAM_EPSILON, ADAM_KEPT };

PLX_STEP_FUNCTION(adam) {
    g = vf_fma(g, vf_set(k[ADAM_MEAN]), -k[ADAM_L2] * w);
    state[0] = vf_fma(state[0] - g, vf_set(k[ADAM_BETA1]), g);
    state[1] = vf_fma(state[1], vf_set(k[ADAM_BETA2]), (1.0f - k[ADAM_BETA2]) * g * g);
    vf scale = vf_inverse(vf_root(state[1]) + k[ADAM_EPSILON]);
    return vf_fma(k[ADAM_RATE] * state[0], scale, k[ADAM_KEPT] * w);
}

/* For some of a net's weights under Adam: their rate and their decay, less 1, as factors. */
typedef struct plx_tuning {
    float rate, decay;
} plx_tuning;

PLX_INLINE void plx_tune_step(plx_step_kind kind, plx_tuning tuning, float *k) {
    if (kind != PLX_STEP_adam) return;
    k[ADAM_RATE] += tuning.rate * k[ADAM_RATE];
    k[ADAM_L2] += tuning.decay * k[ADAM_L2];
    k[ADAM_KEPT] -= tuning.decay * (1.0f - k[ADAM_KEPT]);
}

/* Momentum in its general form, which has Nesterov's (Sutskever and others, 2013):
 * h = gain g - l2 w; v = kept v + h; w += now h + ahead v. State: v. */
enum { BALL_GAIN, BALL_L2, BALL_KEPT, BALL_NOW, BALL_AHEAD };

PLX_STEP_FUNCTION(heavy_ball) {
    g = vf_fma(g, vf_set(k[BALL_GAIN]), -k[BALL_L2] * w);
    state[0] = vf_fma(state[0], vf_set(k[BALL_KEPT]), g);
    return vf_fma(state[0], vf_set(k[BALL_AHEAD]), vf_fma(g, vf_set(k[BALL_NOW]), w));
}

/* RMSprop (Tieleman and Hinton, 2012). State: the running mean of the gradient's square. */
enum { RMSPROP_MEAN, RMSPROP_L2, RMSPROP_KEPT, RMSPROP_RATE, RMSPROP_EPSILON };

PLX_STEP_FUNCTION(rmsprop) {
    g = vf_fma(g, vf_set(k[RMSPROP_MEAN]), -k[RMSPROP_L2] * w);
    state[0] = vf_fma(state[0], vf_set(k[RMSPROP_KEPT]), (1.0f - k[RMSPROP_KEPT]) * g * g);
    return vf_fma(k[RMSPROP_RATE] * g, vf_inverse(vf_root(state[0]) + k[RMSPROP_EPSILON]), w);
}

/* The factor that brings a gradient with this sum of squares within the norm `clip`. */
PLX_INLINE float plx_clip_factor(float clip, float squares) {
    return squares > clip * clip ? clip / sqrtf(squares) : 1.0f;
}

PLX_FUNCTION vf plx_step_apply(plx_step_kind kind, vf w, vf g, vf *state, const float *k) {
    switch (kind) {
#define S(name, n_states, linear)                                                                  \
    case PLX_STEP_##name: return plx_step_##name(w, g, state, k);
        PLX_STEPS(S)
#undef S
    default: return w;
    }
}

#ifndef PLX_ON_GPU
static inline size_t plx_step_states(plx_step_kind kind) {
#define S(name, n_states, linear) n_states,
    return (const uint8_t[]){PLX_STEPS(S)}[kind];
#undef S
}

static inline bool plx_step_is_linear(plx_step_kind kind) {
#define S(name, n_states, linear) linear,
    return (const bool[]){PLX_STEPS(S)}[kind];
#undef S
}
#endif

#endif
