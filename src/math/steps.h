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
    S(adam, 2, false)

#define S(name, n_states, linear) PLX_STEP_##name,
typedef enum plx_step_kind { PLX_STEPS(S) PLX_N_STEPS } plx_step_kind;
#undef S

enum { PLX_MOST_STATES = 2, PLX_MOST_COEFFICIENTS = 8 };

/* One step with its coefficients, which may differ between links and biases. */
typedef struct plx_step {
    plx_step_kind kind;
    float links[PLX_MOST_COEFFICIENTS], biases[PLX_MOST_COEFFICIENTS];
} plx_step;

/* Gives the new weight. g is the sum of the patterns' gradients, and points downhill. State starts
 * at 0. With w, g and the state all 0, as in padding, the weight must stay 0. */
#define PLX_STEP_FUNCTION(name)                                                                    \
    PLX_INLINE vf plx_step_##name(vf w, vf g, __attribute__((unused)) vf *state, const float *k)

#include "math/rules/adam.h"
#include "math/rules/decay.h"
#include "math/rules/momentum.h"
#include "math/rules/quickprop.h"
#include "math/rules/rprop.h"
#include "math/rules/sgd.h"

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
