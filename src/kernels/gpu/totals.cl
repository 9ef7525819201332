/* Work on all of a net's weights or losses, which is not done at every step. */
#include "kernels/gpu/prelude.h"

#include "kernels/gpu/optimizer.h"

/* One group scales the whole gradient down to the batch's `clip`. */
KERNEL(clip, plx_gpu_jobs) {
    LOCAL_ARRAY float shares[PLX_GROUP];
    plx_gpu_job own = own_job(arena, job);
    GLOBAL float *gradient = plane_of(arena, own, PLX_GRADIENT_PLANE);
    float squares = 0;
    for (uint32_t i = 4 * ITEM; i < own.plane; i += 4 * PLX_GROUP) {
        vec4 g = load_vec4(gradient + i);
        UNROLL for (int j = 0; j < 4; j++) squares += g.at[j] * g.at[j];
    }
    shares[ITEM] = squares;
    BARRIER();
    squares = 0;
    for (int item = 0; item < PLX_GROUP; item++) squares += shares[item];
    float factor = plx_clip_factor(AT(plx_gpu_batch, own.batch)->clip, squares);
    for (uint32_t i = ITEM; factor != 1 && i < own.plane; i += PLX_GROUP) gradient[i] *= factor;
}

/* Sets the weights aside, four for each item. */
KERNEL(keep, plx_gpu_jobs) {
    plx_gpu_job own = own_job(arena, job);
    uint32_t i = 4 * (own.group * PLX_GROUP + ITEM);
    if (i < own.plane)
        store_vec4(plane_of(arena, own, PLX_KEPT_PLANE) + i, load_vec4(arena + own.weights + i));
}

/* One group moves the sum of the groups' losses to `batch`. */
KERNEL(sum_losses, plx_gpu_jobs) {
    LOCAL_ARRAY float losses[2 * PLX_MAX_FRAME_ROWS / PLX_MIN_GROUP_ROWS];
    plx_gpu_job own = own_job(arena, job);
    for (uint32_t i = ITEM; i < 2 * own.n_losses; i += PLX_GROUP) {
        losses[i] = arena[own.losses + i];
        arena[own.losses + i] = 0;
    }
    BARRIER();
    if (ITEM) return;
    plx_gpu_sum total = {0, 0};
    for (uint32_t i = 0; i < own.n_losses; i++) {
        total = add_exactly(total, losses[2 * i]);
        total.error += losses[2 * i + 1];
    }
    *AT(plx_gpu_sum, own.batch) = total;
}
