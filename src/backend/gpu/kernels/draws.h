#ifndef PLX_BACKEND_GPU_KERNELS_DRAWS_H
#define PLX_BACKEND_GPU_KERNELS_DRAWS_H

#include "backend/gpu/kernels/shared.h"

/* The first 4 count words of a Philox stream. */
typedef struct plx_draws_job {
    plx_offset to;
    uint32_t count, seed_low, seed_high, purpose, round;
} plx_draws_job;

#endif
