/* Operations on a whole layer. Each maps the units' x = sum + bias to y = (x - centre) factor, and
 * is written once for every device and for the export to C. */
#ifndef PLX_MATH_LAYERS_H
#define PLX_MATH_LAYERS_H

#include "math/vec.h"

/* L(name, centre, factor, backward rule). The centre may use `mean`, that of x, and the factor
 * `spread`, the mean of (x - centre)^2. The rule gives the delta of x from d, that of y, and may
 * use y, the factor, and the means of d and of d y. */
// clang-format off
#define PLX_LAYER_OPERATIONS(L) \
    /* Ba, Kiros and Hinton, 2016 */ \
    L(layer_norm, mean, 1.0f / sqrtf(spread + 1e-5f), factor * (d - mean_d - y * mean_dy))
// clang-format on

#define L(name, centre, factor, delta) PLX_LAYER_##name,
typedef enum plx_layer_operation {
    PLX_LAYER_OPERATIONS(L) PLX_N_LAYER_OPERATIONS
} plx_layer_operation;
#undef L

PLX_INLINE float plx_layer_centre(plx_layer_operation which, float mean) {
#define L(name, centre, factor, delta) which == PLX_LAYER_##name ? (centre):
    return PLX_LAYER_OPERATIONS(L) 0;
#undef L
}

PLX_INLINE float plx_layer_factor(plx_layer_operation which, float spread) {
#define L(name, centre, factor, delta) which == PLX_LAYER_##name ? (factor):
    return PLX_LAYER_OPERATIONS(L) 1;
#undef L
}

PLX_INLINE vf plx_layer_delta(plx_layer_operation which, vf d, vf y, float factor, float mean_d,
                              float mean_dy) {
#define L(name, centre, factor, delta) which == PLX_LAYER_##name ? (delta):
    return PLX_LAYER_OPERATIONS(L) d;
#undef L
}

#ifndef PLX_ON_GPU
/* The definition, in place on `count` values. It gives the factor. */
static inline float plx_layer_apply(plx_layer_operation which, float *x, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) sum += x[i];
    float centre = plx_layer_centre(which, (float)(sum / (double)count));
    for (size_t i = 0; i < count; i++) squares += pow(x[i] -= centre, 2);
    float factor = plx_layer_factor(which, (float)(squares / (double)count));
    for (size_t i = 0; i < count; i++) x[i] *= factor;
    return factor;
}
#endif

#endif
