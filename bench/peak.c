/* Prints how many float32 multiply-adds one core does in a second, in units of 10^9. */
#include <stdio.h>

#include "bench/timing.h"

/* Enough independent chains to fill every multiply-add unit, and few enough for the registers. */
#if defined(__AVX512F__)
enum { LANES = 16, CHAINS = 16 };
#elif defined(__AVX__)
enum { LANES = 8, CHAINS = 12 };
#elif defined(__aarch64__)
enum { LANES = 4, CHAINS = 24 };
#else
enum { LANES = 4, CHAINS = 12 };
#endif
enum { STEPS = 1000000 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* The operands and the result are volatile, so that the compiler can fold nothing away. */
static bool multiply_add(void *context) {
    volatile vector *operands = context;
    vector growth = operands[0], chains[CHAINS];
    for (int c = 0; c < CHAINS; c++) chains[c] = operands[1];
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 24
        for (int c = 0; c < CHAINS; c++) chains[c] += chains[c] * growth;
    }
    for (int c = 0; c < CHAINS; c++) operands[2] = chains[c];
    return true;
}

int main(void) {
    vector zero = {0}, operands[3] = {zero + 1e-7f, zero + 1.0f, zero};
    printf("%.3f\n", 1e-9 * STEPS * CHAINS * LANES / seconds_per_pass(multiply_add, operands));
    return 0;
}
