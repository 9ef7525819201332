/* The gates of GRU and LSTM layers, for one row. An operation's `from` is its last state, and its
 * n_to the cells. */
#ifndef PLX_KERNELS_GPU_CELLS_H
#define PLX_KERNELS_GPU_CELLS_H

#include "kernels/gpu/head.h"
#include "kernels/gpu/product.h"
#include "math/cells.h"

/* The state of the row's track, such that the plan's slots index it. */
PLX_INLINE plx_offset state_of(GLOBAL float *arena, plx_gpu_job job) {
    uint32_t track = job.group * GROUP_ROWS + ITEM / ROW_ITEMS;
    return AT(plx_gpu_batch, job.batch)->states + track * job.state_size - job.state_slot;
}

PLX_INLINE void step_cells(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                           uint32_t row, bool is_last) {
    plx_cell_kind kind = (plx_cell_kind)op->act;
    uint32_t width = padded(op->n_to), later = GROUP_ROWS * job.stride + op->from;
    bool has_c = kind == PLX_CELL_LSTM;
    for (uint32_t u = ROW_ITEM; u < op->n_to; u += ROW_ITEMS) {
        GLOBAL float *values = arena + job.values + row * job.stride + u, *to = values, *state;
        plx_cell cell;
        UNROLL for (int g = 0; g < PLX_GATES; g++) cell.gates[g] = values[op->to + g * width];
        cell.squashed = values[op->to + PLX_CELL_SQUASHED * width];
        cell.h = values[op->from];
        cell.c = has_c ? values[op->from + width] : 0;
        if (op->is_backward) {
            to = arena + job.deltas + row * job.stride + u;
            state = to + op->from;
            float dh = to[op->to + PLX_CELL_OUTPUT * width] + (is_last ? 0 : to[later]);
            cell = plx_cell_backward(kind, cell, dh, has_c && !is_last ? to[later + width] : 0);
        } else {
            state = arena + (state_of(arena, job) + op->from + u);
            UNROLL for (int g = 0; g < PLX_GATES; g++) cell.gates[g] +=
                arena[op->biases + g * width + u];
            cell = plx_cell_forward(kind, cell);
            values[op->to + PLX_CELL_SQUASHED * width] = cell.squashed;
            values[op->to + PLX_CELL_OUTPUT * width] = cell.h;
        }
        UNROLL for (int g = 0; g < PLX_GATES; g++) to[op->to + g * width] = cell.gates[g];
        state[0] = cell.h;
        if (has_c) state[width] = cell.c;
    }
}

#endif
