/* A tile of a dense block's gradient, values^T deltas, and its step. */
#ifndef PLX_KERNELS_GPU_GRADIENT_H
#define PLX_KERNELS_GPU_GRADIENT_H

#include "kernels/gpu/finish.h"
#include "kernels/gpu/product.h"

/* It does nothing for an operation that is not dense. */
PLX_INLINE void update_tile(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                            tiling t, uint32_t tile, LOCAL float *a_slice, LOCAL float *b_slice) {
    bool is_dense = op->kind == PLX_OP_DENSE;
    uint32_t n_rows = is_dense ? AT(plx_gpu_batch, job.batch)->n_rows : 0;
    uint32_t across = (op->n_to + t.columns - 1) / t.columns;
    uint32_t source = tile / across * t.rows, target = tile % across * t.columns;
    matrix weights = weights_matrix(arena + op->weights, op->n_from, op->n_to);
    vec4 sums[MAX_SUMS];
    multiply_tile(t, slots_matrix(arena + job.values + op->from, job.stride, n_rows, op->n_from),
                  false, slots_matrix(arena + job.deltas + op->to, job.stride, n_rows, op->n_to),
                  false, source, target, n_rows, a_slice, b_slice, sums);
    ROLLED for (int n = 0; n < count_sums(t); n++) {
        vec4 g = take_sums(t, sums);
        uint32_t s = source + row_of(t, n), c = target + column_of(t, n);
        if (is_dense && s < op->n_from && c < op->n_to)
            finish_weights(arena, job, op, op->weights + place_in(weights, s, c), false, g);
    }
}

#endif
