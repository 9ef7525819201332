/* The softmax and the loss. Each has two halves, with a barrier between them: the ROW_ITEMS items
 * of a row first put their shares of a sum in local memory, then all read the whole. */
#ifndef PLX_KERNELS_GPU_HEAD_H
#define PLX_KERNELS_GPU_HEAD_H

#include "kernels/gpu/net.h"
#include "math/losses.h"

enum { ROW_ITEMS = PLX_GROUP / GROUP_ROWS };
#define ROW_ITEM (ITEM % ROW_ITEMS)

PLX_INLINE uint64_t pattern_of(const GLOBAL plx_gpu_batch *batch, uint32_t row) {
    return batch->order ? ((const GLOBAL uint32_t *)batch)[batch->order + row] : row;
}

/* What the offsets of the batch's patterns count from. */
PLX_INLINE const GLOBAL float *origin_of(GLOBAL float *arena, const GLOBAL plx_gpu_batch *batch) {
    return batch->order ? arena : (const GLOBAL float *)batch;
}

PLX_INLINE uint32_t count_shares(uint32_t count) { return count < ROW_ITEMS ? count : ROW_ITEMS; }

/* A share is the largest of some sums x, and their total of exp(x - largest). */
PLX_INLINE void share_softmax(GLOBAL float *arena, const GLOBAL plx_gpu_op *op,
                              GLOBAL float *values, LOCAL float *shares) {
    float most = -FLT_MAX, total = 0;
    for (uint32_t u = ROW_ITEM; u < op->n_to; u += ROW_ITEMS)
        most = fmaxf(most, values[op->to + u] += arena[op->biases + u]);
    for (uint32_t u = ROW_ITEM; u < op->n_to; u += ROW_ITEMS)
        total += expf(values[op->to + u] - most);
    shares[ROW_ITEM] = most, shares[ROW_ITEMS + ROW_ITEM] = total;
}

PLX_INLINE void finish_softmax(const GLOBAL plx_gpu_op *op, GLOBAL float *values,
                               const LOCAL float *shares) {
    uint32_t count = ROW_ITEM < op->n_to ? count_shares(op->n_to) : 0;
    float most = -FLT_MAX, total = 0;
    for (uint32_t i = 0; i < count; i++) most = fmaxf(most, shares[i]);
    for (uint32_t i = 0; i < count; i++) total += shares[ROW_ITEMS + i] * expf(shares[i] - most);
    for (uint32_t u = ROW_ITEM; u < op->n_to; u += ROW_ITEMS)
        values[op->to + u] = expf(values[op->to + u] - most) / total;
}

PLX_INLINE float target_of(GLOBAL float *arena, const GLOBAL plx_gpu_batch *batch, uint64_t pattern,
                           uint32_t output) {
    const GLOBAL plx_gpu_patterns *set = &batch->patterns;
    if (set->classes) return AT(uint32_t, set->classes)[pattern] == output ? 1.0f : 0.0f;
    return origin_of(arena, batch)[set->targets + pattern * set->target_stride + output];
}

/* How many outputs the loss must sum over first. */
PLX_INLINE uint32_t count_summed(const GLOBAL plx_gpu_op *op, const GLOBAL plx_gpu_batch *batch) {
    return op->is_softmax ? op->n_to : batch->measure == PLX_KL_NORMALISED ? op->n_from : 0;
}

PLX_INLINE void share_loss(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                           uint32_t row, LOCAL float *shares) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    uint32_t first = op->is_softmax ? op->to : 0;
    uint64_t pattern = pattern_of(batch, row);
    float sum = 0;
    for (uint32_t k = first + ROW_ITEM; k < first + count_summed(op, batch); k += ROW_ITEMS) {
        float o = arena[job.values + row * job.stride + AT(uint32_t, op->list)[k] / 4];
        sum += op->is_softmax ? plx_softmax_share((plx_measure)batch->measure, batch->parameter, o,
                                                  target_of(arena, batch, pattern, k))
                              : o;
    }
    shares[ROW_ITEM] = sum;
}

/* Starts the deltas, and gives this item's share of the loss. */
PLX_INLINE float finish_loss(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                             uint32_t row, const LOCAL float *shares) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    const GLOBAL plx_gpu_patterns *set = &batch->patterns;
    plx_measure measure = (plx_measure)batch->measure;
    uint64_t pattern = pattern_of(batch, row);
    float weight =
        set->weights ? origin_of(arena, batch)[set->weights + pattern * set->weight_stride] : 1.0f;
    float whole = 0, loss = 0;
    for (uint32_t i = 0; i < count_shares(count_summed(op, batch)); i++) whole += shares[i];
    for (uint32_t k = op->to + ROW_ITEM; k < op->to + op->n_to; k += ROW_ITEMS) {
        uint32_t head = AT(uint32_t, op->list)[k], place = row * job.stride + head / 4;
        float o = arena[job.values + place], t = target_of(arena, batch, pattern, k), delta = 0;
        if (op->is_softmax)
            loss += plx_softmax_loss(measure, batch->parameter, o, t, whole, &delta);
        else if (!(fabsf(t - o) <= batch->tolerance) && !isnan(t))
            loss += plx_output_loss(measure, batch->parameter, head & PLX_HEAD_LOGISTIC, o, t,
                                    arena[job.derivatives + place], whole, &delta);
        arena[(head & PLX_HEAD_READ ? job.own_deltas : job.deltas) + place] = weight * delta;
    }
    return weight * loss;
}

#endif
