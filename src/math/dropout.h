/* Which units a row drops (Srivastava and others, 2014). It is a function of a key that Philox
 * draws for the step, the row's number and the unit's, so that all devices and threads agree.
 * Philox itself for each unit would cost a quarter of a small net's step. */
#ifndef PLX_MATH_DROPOUT_H
#define PLX_MATH_DROPOUT_H

#include "math/vec.h"

#define PLX_GOLDEN 0x9E3779B9u

/* Two rounds of xor-shift and multiply, on a uint32_t or a vector of them. The high bits are good.
 */
#define PLX_SCRAMBLE(x)                                                                            \
    ((x) = ((x) ^ (x) >> 16) * 0x21F0AAADu, (x) = ((x) ^ (x) >> 15) * 0x735A2D97u)

PLX_INLINE uint32_t plx_dropout_row(uint32_t key, uint32_t row) {
    uint32_t x = key + row * PLX_GOLDEN;
    PLX_SCRAMBLE(x);
    return x ^ x >> 15;
}

/* A unit is dropped if its bits, taken as a signed number, lie below this. */
PLX_INLINE int32_t plx_dropout_limit(float rate) {
    return (int32_t)((uint32_t)(rate * 0x1p32f) ^ 0x80000000u);
}

/* 0, or what keeps the unit's mean. */
PLX_INLINE float plx_dropout_factor(float rate, uint32_t row_key, uint32_t unit) {
    uint32_t x = row_key + unit * PLX_GOLDEN;
    PLX_SCRAMBLE(x);
    return (int32_t)x < plx_dropout_limit(rate) ? 0 : 1 / (1 - rate);
}

#endif
