/* Every kernel on every instruction set, against a plain scalar loop. */
#ifndef TESTS_BACKEND_KERNELS_CASES_H
#define TESTS_BACKEND_KERNELS_CASES_H

#include "kernels/cpu/net.h"

/* Random numbers in -1..1. They end at a page that cannot be touched, and so are oddly aligned.
 * They last until `forget`. */
float *draw(size_t count);
float *copy_of(const float *values, size_t count);
uint32_t draw_below(uint32_t limit);
void forget(void);

/* Within tolerance * (1 + |want|). A NaN or an infinity passes only where it is wanted. Whole
 * buffers are compared, so a stray write shows too. */
void expect(const char *what, const float *got, const float *want, size_t count, float tolerance);

void check_products(const plx_kernels *kernels);
void check_units(const plx_kernels *kernels);
void check_moves(const plx_kernels *kernels);

#endif
