/* Sums across the processes that train one net together. NULL stands for a process on its own. */
#ifndef PLX_RUNTIME_COLLECTIVES_H
#define PLX_RUNTIME_COLLECTIVES_H

#include <stddef.h>

/* Each sum is taken in place, and gives every process the same bytes. */
typedef struct plx_collectives {
    void (*sum_floats)(void *context, float *values, size_t count);
    void (*sum_doubles)(void *context, double *values, size_t count);
    void *context;
} plx_collectives;

static inline void plx_sum_floats(const plx_collectives *peers, float *values, size_t count) {
    if (peers) peers->sum_floats(peers->context, values, count);
}

static inline void plx_sum_doubles(const plx_collectives *peers, double *values, size_t count) {
    if (peers) peers->sum_doubles(peers->context, values, count);
}

#endif
