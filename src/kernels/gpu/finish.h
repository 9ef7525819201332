/* What follows a sum, fused into the kernel that made it: four neighbours at a time. */
#ifndef PLX_KERNELS_GPU_FINISH_H
#define PLX_KERNELS_GPU_FINISH_H

#include "kernels/gpu/net.h"
#include "math/activations.h"
#include "math/dropout.h"

/* A loop that always takes at[0], and pushes its result, keeps a vec4 in registers without being
 * unrolled. That matters where its body is the switch over all functions. */
PLX_INLINE vec4 pushed(vec4 q, float last) {
    vec4 next = {{q.at[1], q.at[2], q.at[3], last}};
    return next;
}

PLX_INLINE vec4 vec4_sum(vec4 a, vec4 b) {
    UNROLL for (int j = 0; j < 4; j++) a.at[j] += b.at[j];
    return a;
}

PLX_INLINE void drop_units(GLOBAL float *arena, plx_gpu_job job, uint32_t row, uint32_t first_unit,
                           GLOBAL float *derivatives, vec4 *values) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    plx_offset numbers = batch->order ? batch->order : batch->patterns.numbers;
    uint32_t number =
        AT(uint32_t, numbers)[row * (batch->order ? 1 : batch->patterns.weight_stride)];
    uint32_t key = plx_dropout_row(batch->dropout_key, number);
    vec4 kept = load_vec4(derivatives);
    UNROLL for (int j = 0; j < 4; j++) {
        float factor = plx_dropout_factor(batch->dropout, key, first_unit + j);
        values->at[j] *= factor;
        kept.at[j] *= factor;
    }
    store_vec4(derivatives, kept);
}

/* The slots past the last unit stay 0. */
PLX_INLINE void finish_units(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                             uint32_t row, uint32_t unit, vec4 sums) {
    uint32_t place = row * job.stride + op->to + unit;
    GLOBAL float *to = arena + (op->is_backward ? job.deltas : job.values) + place;
    if (op->adds) sums = vec4_sum(sums, load_vec4(to));
    if (op->finishes && op->is_backward) {
        vec4 derivatives = load_vec4(arena + job.derivatives + place);
        UNROLL for (int j = 0; j < 4; j++) if (sums.at[j] != 0) sums.at[j] *= derivatives.at[j];
        if (op->is_output) sums = vec4_sum(sums, load_vec4(arena + job.own_deltas + place));
    } else if (op->finishes) {
        vec4 derivatives = load_vec4(arena + op->biases + unit);
        float flat_spot = AT(plx_gpu_batch, job.batch)->flat_spot, derivative;
        ROLLED for (int j = 0; j < 4; j++) {
            sums = pushed(
                sums, plx_act_apply((plx_act)op->act, sums.at[0], derivatives.at[0], &derivative));
            derivatives = pushed(derivatives, derivative + flat_spot);
        }
        if (job.derivatives) store_vec4(arena + job.derivatives + place, derivatives);
    }
    if (op->drops)
        drop_units(arena, job, row, op->drops - 1 + unit, arena + job.derivatives + place, &sums);
    UNROLL for (int j = 0; j < 4; j++) if (unit + j >= op->n_to) sums.at[j] = 0;
    store_vec4(to, sums);
}

/* The sum of value times the four floats at `first` + index `stride`, over some sparse entries. */
PLX_INLINE vec4 sum_entries(GLOBAL float *arena, const GLOBAL uint32_t *starts,
                            const GLOBAL float *first, uint32_t stride) {
    vec4 sums = vec4_zero();
    for (uint32_t entry = starts[0]; entry < starts[1]; entry += 2) {
        vec4 x = load_vec4(first + *AT(uint32_t, entry) * stride);
        UNROLL for (int j = 0; j < 4; j++) sums.at[j] += arena[entry + 1] * x.at[j];
    }
    return sums;
}

/* Makes the step of the weights from `place` on, or keeps their gradient. */
PLX_INLINE void finish_weights(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                               plx_offset place, bool is_bias, vec4 g) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    GLOBAL float *weights = arena + place, *gradient = weights + job.plane;
    GLOBAL float *first = gradient + job.plane, *second = first + job.plane;
    uint32_t index = place - job.weights,
             trainable = AT(uint32_t, job.trainable)[index / 32] >> index % 32;
    if (batch->adds) g = vec4_sum(g, load_vec4(gradient));
    if (!batch->steps) {
        UNROLL for (int j = 0; j < 4; j++) if (!(trainable >> j & 1)) g.at[j] = 0;
        store_vec4(gradient, g);
        return;
    }
    float k[PLX_MAX_COEFFICIENTS];
    UNROLL for (int i = 0; i < PLX_MAX_COEFFICIENTS; i++) k[i] =
        is_bias ? batch->biases[i] : batch->links[i];
    plx_tune_step((plx_step_kind)batch->step, op->tuning, k);
    vec4 w = load_vec4(weights), a = vec4_zero(), b = vec4_zero();
    if (batch->n_states > 0) a = load_vec4(first);
    if (batch->n_states > 1) b = load_vec4(second);
    ROLLED for (int j = 0; j < 4; j++) {
        float next = w.at[0], state[PLX_MAX_STATES] = {a.at[0], b.at[0]};
        if (trainable >> j & 1)
            next = plx_step_apply((plx_step_kind)batch->step, next, g.at[0], state, k);
        w = pushed(w, next), g = pushed(g, 0), a = pushed(a, state[0]), b = pushed(b, state[1]);
    }
    store_vec4(weights, w);
    if (batch->n_states > 0) store_vec4(first, a);
    if (batch->n_states > 1) store_vec4(second, b);
}

#endif
