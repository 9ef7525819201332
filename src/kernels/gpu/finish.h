/* What follows a sum, fused into the kernel that made it: four neighbours at a time. */
#ifndef PLX_KERNELS_GPU_FINISH_H
#define PLX_KERNELS_GPU_FINISH_H

#include "kernels/gpu/net.h"
#include "math/activations.h"
#include "math/dropout.h"

PLX_INLINE void drop_units(GLOBAL float *arena, plx_gpu_job job, uint32_t row, uint32_t first_unit,
                           GLOBAL float *derivatives, vec4 *values) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    uint32_t number =
        batch->order ? AT(uint32_t, job.batch + batch->order)[row]
                     : AT(uint32_t,
                          job.batch + batch->patterns.numbers)[row * batch->patterns.weight_stride];
    uint32_t key = plx_dropout_row(batch->dropout_key, number);
    vec4 kept = load_vec4(derivatives);
    UNROLL for (int j = 0; j < 4; j++) {
        float factor = plx_dropout_factor(batch->dropout, key, first_unit + j);
        values->at[j] *= factor;
        kept.at[j] *= factor;
    }
    store_vec4(derivatives, kept);
}

/* What finish_units needs beside the sums: the biases, or backward the derivatives. */
PLX_INLINE vec4 load_side(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                          uint32_t row, uint32_t unit) {
    if (!op->finishes) return vec4_zero();
    plx_offset first = op->is_backward ? job.derivatives + (row * job.stride + op->to) : op->biases;
    return load_vec4(arena + first + unit);
}

/* `side` comes as the biases, and leaves as the derivatives. The two commonest skip the switch. */
PLX_INLINE vec4 activate(plx_act act, vec4 sums, vec4 *side) {
    if (act == PLX_ACT_relu) {
        UNROLL for (int j = 0; j < 4; j++) sums.at[j] =
            plx_act_relu(sums.at[j], side->at[j], &side->at[j]);
    } else if (act == PLX_ACT_identity) {
        UNROLL for (int j = 0; j < 4; j++) sums.at[j] =
            plx_act_identity(sums.at[j], side->at[j], &side->at[j]);
    } else {
        ROLLED for (int j = 0; j < 4; j++) {
            float derivative;
            sums = pushed(sums, plx_act_apply(act, sums.at[0], side->at[0], &derivative));
            *side = pushed(*side, derivative);
        }
    }
    return sums;
}

/* Stores four results, and gives them. The slots past the last unit stay 0. */
PLX_INLINE vec4 finish_units(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                             uint32_t row, uint32_t unit, vec4 sums, vec4 side) {
    uint32_t place = row * job.stride + op->to + unit, n_to = op->n_to, drops = op->drops;
    GLOBAL float *to = arena + (op->is_backward ? job.deltas : job.values) + place;
    if (op->adds) sums = vec4_sum(sums, load_vec4(to));
    if (op->finishes && op->is_backward) {
        UNROLL for (int j = 0; j < 4; j++) if (sums.at[j] != 0) sums.at[j] *= side.at[j];
        if (op->is_output) sums = vec4_sum(sums, load_vec4(arena + job.own_deltas + place));
    } else if (op->finishes) {
        float flat_spot = AT(plx_gpu_batch, job.batch)->flat_spot;
        sums = activate((plx_act)op->act, sums, &side);
        UNROLL for (int j = 0; j < 4; j++) side.at[j] += flat_spot;
        if (job.derivatives) store_vec4(arena + job.derivatives + place, side);
    }
    if (drops)
        drop_units(arena, job, row, drops - 1 + unit, arena + job.derivatives + place, &sums);
    UNROLL for (int j = 0; j < 4; j++) if (unit + j >= n_to) sums.at[j] = 0;
    store_vec4(to, sums);
    return sums;
}

/* The sum of value times the four floats at `first` + index `stride`, over some of a batch's sparse
 * entries: those whose start is the word `start` of the batch. */
PLX_INLINE vec4 sum_entries(const GLOBAL float *batch, uint32_t start, const GLOBAL float *first,
                            uint32_t stride) {
    const GLOBAL uint32_t *words = (const GLOBAL uint32_t *)batch;
    vec4 sums = vec4_zero();
    for (uint32_t entry = words[start], end = words[start + 1]; entry < end; entry += 2) {
        vec4 x = load_vec4(first + words[entry] * stride);
        UNROLL for (int j = 0; j < 4; j++) sums.at[j] += batch[entry + 1] * x.at[j];
    }
    return sums;
}

#endif
