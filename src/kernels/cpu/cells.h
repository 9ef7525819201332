/* The gates of GRU and LSTM layers, for one time step of some rows. */
#ifndef PLX_KERNELS_CPU_CELLS_H
#define PLX_KERNELS_CPU_CELLS_H

#include <stddef.h>

#include "kernels/cpu/isa.h"

/* Blocks are `width` apart, as math/cells.h lays them out; rows of slots are `stride` apart. */
typedef struct plx_cell_job {
    size_t n_rows, width, stride;
    size_t slot, state_slot; /* the layer's, and those of its last state */
    float *values, *deltas;
    const float *biases;
    float *next_state; /* for each row, state_stride apart */
    size_t state_stride;
    const float *later; /* the next step's rows of deltas; NULL after the last */
} plx_cell_job;

/* By plx_cell_kind. */
typedef struct plx_cell_kernels {
    void (*forward[2])(const plx_cell_job *job);
    void (*backward[2])(const plx_cell_job *job);
} plx_cell_kernels;

PLX_ISA_DECLARE(plx_cell_kernels);

#endif
