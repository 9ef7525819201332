/* A restricted Boltzmann machine on the device. Layers are rows of floats, padded to whole panels.
 */
#ifndef PLX_KERNELS_GPU_GIBBS_H
#define PLX_KERNELS_GPU_GIBBS_H

#include "kernels/gpu/shared.h"
#include "math/gibbs.h"

enum { PLX_HALF_STEP_TILE = 16, PLX_CONTRAST_TILE = 32 };

typedef struct plx_put_job {
    plx_offset from, values, states;
    uint64_t count;
} plx_put_job;

/* The number of its round travels in the packet, so that launches repeat. */
typedef struct plx_half_step_job {
    plx_offset from, values, states, clamps, weights, biases, base, table, round;
    uint32_t n_rows, first_row, depth, width, is_up, sigmoid, kept;
    uint32_t seed_low, seed_high;
    float gain;
    uint32_t unused; /* in place of padding, since launches are compared by their bytes */
} plx_half_step_job;

/* Both arrays are for the data and then the chains. With a `gradient` it keeps that or, if it
 * `spends`, takes it from there. */
typedef struct plx_contrast_job {
    plx_offset visible[2], hidden[2], weights, velocity, gradient;
    uint32_t n_rows[2], n_visible, n_hidden, spends;
    float shares[2];
    plx_gibbs_rates weight_rates, bias_rates;
    uint32_t unused;
} plx_contrast_job;

#endif
