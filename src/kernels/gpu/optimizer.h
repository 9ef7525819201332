/* The step of four weights. Loading is apart from it, so that a kernel can make all its loads
 * before its first store: the compiler may not move one past the other. */
#ifndef PLX_KERNELS_GPU_OPTIMIZER_H
#define PLX_KERNELS_GPU_OPTIMIZER_H

#include "kernels/gpu/net.h"

typedef struct loaded_weights {
    vec4 w, first, second; /* the last two are the optimizer's states */
    uint32_t trainable;
} loaded_weights;

PLX_INLINE GLOBAL float *plane_of(GLOBAL float *arena, plx_gpu_job job, uint64_t plane) {
    return arena + job.weights + plane * job.plane;
}

PLX_INLINE loaded_weights load_weights(GLOBAL float *arena, plx_gpu_job job, uint32_t place) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    loaded_weights it = {load_vec4(arena + job.weights + place), vec4_zero(), vec4_zero(),
                         AT(uint32_t, job.trainable)[place / 32]};
    if (batch->n_states > 0) it.first = load_vec4(plane_of(arena, job, PLX_STATE_PLANES) + place);
    if (batch->n_states > 1)
        it.second = load_vec4(plane_of(arena, job, PLX_STATE_PLANES + 1) + place);
    return it;
}

/* Steps the first of the four, and moves it to the end. */
PLX_INLINE void step_first(plx_step_kind kind, loaded_weights *it, vec4 *g, const float *k) {
    float next = it->w.at[0], state[PLX_MAX_STATES] = {it->first.at[0], it->second.at[0]};
    if (it->trainable & 1) next = plx_step_apply(kind, next, g->at[0], state, k);
    it->w = pushed(it->w, next);
    it->first = pushed(it->first, state[0]);
    it->second = pushed(it->second, state[1]);
    it->trainable >>= 1;
    *g = pushed(*g, 0);
}

/* Makes the step, or keeps the gradient. A weight that is not finite spoils the loss sum. */
PLX_INLINE void step_weights(GLOBAL float *arena, plx_gpu_job job, uint32_t place,
                             loaded_weights it, vec4 g, plx_tuning tuning, bool is_bias) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    GLOBAL float *gradient = plane_of(arena, job, PLX_GRADIENT_PLANE) + place;
    plx_step_kind kind = (plx_step_kind)batch->step;
    uint32_t n_states = batch->n_states;
    it.trainable >>= place % 32;
    if (batch->adds) g = vec4_sum(g, load_vec4(gradient));
    if (!batch->steps) {
        UNROLL for (int j = 0; j < 4; j++) if (!(it.trainable >> j & 1)) g.at[j] = 0;
        store_vec4(gradient, g);
        return;
    }
    float k[PLX_MAX_COEFFICIENTS];
    UNROLL for (int i = 0; i < PLX_MAX_COEFFICIENTS; i++) k[i] =
        is_bias ? batch->biases[i] : batch->links[i];
    plx_tune_step(kind, tuning, k);
    if (kind == PLX_STEP_adam) {
        UNROLL for (int j = 0; j < 4; j++) step_first(PLX_STEP_adam, &it, &g, k);
    } else {
        ROLLED for (int j = 0; j < 4; j++) step_first(kind, &it, &g, k);
    }
    store_vec4(arena + job.weights + place, it.w);
    if (n_states > 0) store_vec4(plane_of(arena, job, PLX_STATE_PLANES) + place, it.first);
    if (n_states > 1) store_vec4(plane_of(arena, job, PLX_STATE_PLANES + 1) + place, it.second);
    bool is_finite = true;
    UNROLL for (int j = 0; j < 4; j++) is_finite &= fabsf(it.w.at[j]) <= FLT_MAX;
    if (!is_finite) arena[job.losses] = NAN;
}

#endif
