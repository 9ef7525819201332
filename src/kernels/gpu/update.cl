/* One launch for the gradient and the step of all biases, listed links and small dense blocks. */
#include "kernels/gpu/prelude.h"

#include "kernels/gpu/gradient.h"

enum { LANES = PLX_GROUP / PLX_CSR_TILE }; /* items that share the rows of one listed weight */

PLX_INLINE float csr_share(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                           uint32_t link) {
    if (op->kind != PLX_OP_SPARSE || link >= op->n_to) return 0;
    uint32_t source = AT(uint32_t, op->list)[2 * link],
             target = AT(uint32_t, op->list)[2 * link + 1];
    uint32_t n_rows = AT(plx_gpu_batch, job.batch)->n_rows;
    float sum = 0;
    for (uint32_t i = ITEM / PLX_CSR_TILE; i < n_rows; i += LANES) {
        float value = source == PLX_NO_SLOT ? 1.0f : arena[job.values + i * job.stride + source];
        sum += value * arena[job.deltas + i * job.stride + target];
    }
    return sum;
}

/* An item takes four targets of one source, and the rows that have that source. */
PLX_INLINE void update_gathered(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                                uint32_t tile) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    uint32_t across = (op->n_to + PLX_SMALL_TILE - 1) / PLX_SMALL_TILE,
             n_items = PLX_SMALL_TILE / 4;
    uint32_t source = tile / across * PLX_SMALL_TILE + ITEM / n_items;
    uint32_t target = tile % across * PLX_SMALL_TILE + 4 * (ITEM % n_items);
    if (source >= op->n_from || target >= op->n_to) return;
    matrix w = weights_matrix(arena + op->weights, op->n_from, op->n_to);
    vec4 g = vec4_zero();
    if (batch->n_rows)
        g = sum_entries(arena, AT(uint32_t, batch->by_column) + source,
                        arena + job.deltas + op->to + target, job.stride);
    finish_weights(arena, job, op, op->weights + place_in(w, source, target), false, g);
}

KERNEL(update, plx_gpu_job) {
    LOCAL_ARRAY float a_slice[SLICE_FLOATS(PLX_SMALL_TILE, 32)];
    LOCAL_ARRAY float b_slice[SLICE_FLOATS(PLX_SMALL_TILE, 32)];
    const GLOBAL plx_gpu_op *op = AT(plx_gpu_op, job.ops);
    for (uint32_t left = job.n_ops; left > 1; left -= left / 2)
        if (op[left / 2].first_group <= GROUP) op += left / 2;
    uint32_t tile = GROUP - op->first_group, first = tile * PLX_CSR_TILE;
    tiling t = {PLX_SMALL_TILE, PLX_SMALL_TILE, 32, 1, 4};
    update_tile(arena, job, op, t, tile, a_slice, b_slice);

    a_slice[ITEM] = csr_share(arena, job, op, first + ITEM % PLX_CSR_TILE);
    BARRIER();
    if (op->kind == PLX_OP_GATHER) update_gathered(arena, job, op, tile);
    if (op->kind != PLX_OP_SPARSE || 4 * ITEM >= PLX_CSR_TILE) return;
    vec4 g = vec4_zero();
    for (int lane = 0; lane < LANES; lane++)
        g = vec4_sum(g, load_local_vec4(a_slice + lane * PLX_CSR_TILE + 4 * ITEM));
    finish_weights(arena, job, op, op->weights + first + 4 * ITEM, op->from == PLX_NO_SLOT, g);
}

/* One group scales the whole gradient down to the batch's `clip`. */
KERNEL(clip, plx_gpu_job) {
    LOCAL_ARRAY float shares[PLX_GROUP];
    GLOBAL float *gradient = arena + job.weights + job.plane;
    float squares = 0;
    for (uint32_t i = 4 * ITEM; i < job.plane; i += 4 * PLX_GROUP) {
        vec4 g = load_vec4(gradient + i);
        UNROLL for (int j = 0; j < 4; j++) squares += g.at[j] * g.at[j];
    }
    shares[ITEM] = squares;
    BARRIER();
    squares = 0;
    for (int item = 0; item < PLX_GROUP; item++) squares += shares[item];
    float factor = plx_clip_factor(AT(plx_gpu_batch, job.batch)->clip, squares);
    for (uint32_t i = ITEM; factor != 1 && i < job.plane; i += PLX_GROUP) gradient[i] *= factor;
}
