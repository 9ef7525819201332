/* Operations on a whole layer, in two halves as in head.h. */
#ifndef PLX_KERNELS_GPU_LAYERS_H
#define PLX_KERNELS_GPU_LAYERS_H

#include "kernels/gpu/head.h"
#include "math/layers.h"

PLX_INLINE float count_own(uint32_t n_units, uint32_t item) {
    return (float)((n_units - item + ROW_ITEMS - 1) / ROW_ITEMS);
}

/* Forward, a share is the sum of some x, and their squares about their own mean. Backward, it is
 * the sums of d and of d y. */
PLX_INLINE void share_layer(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                            uint32_t row, LOCAL float *shares) {
    GLOBAL float *x = arena + job.values + row * job.stride + op->to;
    const GLOBAL float *d = arena + job.deltas + row * job.stride + op->to;
    float sum = 0, second = 0;
    for (uint32_t u = ROW_ITEM; u < op->n_to; u += ROW_ITEMS)
        sum += op->is_backward ? d[u] : (x[u] += arena[op->biases + u]);
    for (uint32_t u = ROW_ITEM; u < op->n_to; u += ROW_ITEMS) {
        float off = x[u] - sum / count_own(op->n_to, ROW_ITEM);
        second += op->is_backward ? d[u] * x[u] : off * off;
    }
    shares[ROW_ITEM] = sum;
    shares[ROW_ITEMS + ROW_ITEM] = second;
}

PLX_INLINE void finish_layer(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                             uint32_t row, const LOCAL float *shares) {
    plx_layer_operation which = (plx_layer_operation)op->act;
    uint32_t first = row * job.stride + op->to, count = count_shares(op->n_to);
    GLOBAL float *x = arena + job.values + first, *d = arena + job.deltas + first;
    float mean = 0, second = 0;
    for (uint32_t i = 0; i < count; i++) mean += shares[i];
    mean /= (float)op->n_to;
    float centre = plx_layer_centre(which, mean);
    for (uint32_t i = 0; i < count; i++) {
        float own = count_own(op->n_to, i), off = shares[i] / own - centre;
        second += shares[ROW_ITEMS + i] + (op->is_backward ? 0 : own * off * off);
    }
    second /= (float)op->n_to;
    float factor =
        op->is_backward ? arena[job.derivatives + first] : plx_layer_factor(which, second);
    for (uint32_t u = ROW_ITEM; u < op->n_to; u += ROW_ITEMS)
        if (op->is_backward)
            d[u] = plx_layer_delta(which, d[u], x[u], factor, mean, second);
        else
            x[u] = (x[u] - centre) * factor;
    if (!op->is_backward && job.derivatives && !ROW_ITEM) arena[job.derivatives + first] = factor;
}

#endif
