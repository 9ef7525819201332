#ifndef PLX_KERNELS_GPU_DRAWS_H
#define PLX_KERNELS_GPU_DRAWS_H

#include "kernels/gpu/shared.h"

/* The first 4 count words of a Philox stream. */
typedef struct plx_draws_job {
    plx_offset to;
    uint32_t count, seed_low, seed_high, purpose, round;
} plx_draws_job;

#endif
