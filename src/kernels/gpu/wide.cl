/* One large dense operation a launch, in tiles of 64 or 128 rows. */
#include "kernels/gpu/prelude.h"

#include "kernels/gpu/finish.h"
#include "kernels/gpu/optimizer.h"
#include "kernels/gpu/product.h"

enum { DEPTH = 16 };

PLX_INLINE void pass_tile(GLOBAL float *arena, plx_gpu_job job, bool is_backward, tiling t,
                          LOCAL float *a_slice, LOCAL float *b_slice) {
    const GLOBAL plx_gpu_op *op = AT(plx_gpu_op, job.ops);
    uint32_t n_rows = AT(plx_gpu_batch, job.batch)->n_rows, down = (n_rows + t.rows - 1) / t.rows;
    uint32_t row = GROUP % down * t.rows, unit = GROUP / down * t.columns;
    const GLOBAL float *from = arena + (is_backward ? job.deltas : job.values) + op->from;
    matrix weights = is_backward ? weights_matrix(arena + op->weights, op->n_to, op->n_from)
                                 : weights_matrix(arena + op->weights, op->n_from, op->n_to);
    vec4 sums[MAX_SUMS];
    multiply_tile(t, slots_matrix(from, job.stride, n_rows, op->n_from), true, weights, is_backward,
                  row, unit, op->n_from, a_slice, b_slice, sums);
    ROLLED for (int n = 0; n < count_sums(t); n++) {
        vec4 sum = take_sums(t, sums);
        uint32_t i = row + row_of(t, n), u = unit + column_of(t, n);
        if (i < n_rows && u < op->n_to)
            finish_units(arena, job, op, i, u, sum, load_side(arena, job, op, i, u));
    }
}

/* A tile of the gradient, values^T deltas, and its step. */
PLX_INLINE void update_tile(GLOBAL float *arena, plx_gpu_job job, tiling t, LOCAL float *a_slice,
                            LOCAL float *b_slice) {
    const GLOBAL plx_gpu_op *op = AT(plx_gpu_op, job.ops);
    uint32_t n_rows = AT(plx_gpu_batch, job.batch)->n_rows;
    uint32_t across = (op->n_to + t.columns - 1) / t.columns;
    uint32_t source = GROUP / across * t.rows, target = GROUP % across * t.columns;
    matrix weights = weights_matrix(arena + op->weights, op->n_from, op->n_to);
    vec4 sums[MAX_SUMS];
    multiply_tile(t, slots_matrix(arena + job.values + op->from, job.stride, n_rows, op->n_from),
                  false, slots_matrix(arena + job.deltas + op->to, job.stride, n_rows, op->n_to),
                  false, source, target, n_rows, a_slice, b_slice, sums);
    ROLLED for (int n = 0; n < count_sums(t); n++) {
        vec4 g = take_sums(t, sums);
        uint32_t s = source + row_of(t, n), c = target + column_of(t, n);
        if (s >= op->n_from || c >= op->n_to) continue;
        uint32_t place = (uint32_t)(op->weights - job.weights) + place_in(weights, s, c);
        step_weights(arena, job, place, load_weights(arena, job, place), g, op->tuning, false);
    }
}

#define WIDE_KERNEL(name, rows, work)                                                              \
    KERNEL(name##_##rows, plx_gpu_job) {                                                           \
        LOCAL_ARRAY float a_slice[SLICE_FLOATS(rows, DEPTH)];                                      \
        LOCAL_ARRAY float b_slice[SLICE_FLOATS(PLX_WIDE_COLUMNS, DEPTH)];                          \
        tiling t = {rows, PLX_WIDE_COLUMNS, DEPTH, rows / 16, 8};                                  \
        work;                                                                                      \
    }

#define WIDE_KERNELS(rows)                                                                         \
    WIDE_KERNEL(forward, rows, pass_tile(arena, job, false, t, a_slice, b_slice))                  \
    WIDE_KERNEL(backward, rows, pass_tile(arena, job, true, t, a_slice, b_slice))                  \
    WIDE_KERNEL(update, rows, update_tile(arena, job, t, a_slice, b_slice))

WIDE_KERNELS(64)
WIDE_KERNELS(128)
