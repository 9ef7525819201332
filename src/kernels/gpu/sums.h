/* The other operations of pass.h that go by strips. An item has the same results as in dense.h. */
#ifndef PLX_KERNELS_GPU_SUMS_H
#define PLX_KERNELS_GPU_SUMS_H

#include "kernels/gpu/dense.h"
#include "kernels/gpu/finish.h"
#include "kernels/gpu/head.h"
#include "math/joins.h"

PLX_INLINE vec4 read_inputs(GLOBAL float *arena, const GLOBAL plx_gpu_batch *batch, uint32_t row,
                            uint32_t unit, uint32_t count) {
    const GLOBAL plx_gpu_patterns *set = &batch->patterns;
    const GLOBAL float *origin = origin_of(arena, batch), *inputs = origin + set->inputs;
    uint64_t first = pattern_of(batch, row) * set->input_stride;
    vec4 x;
    UNROLL for (int j = 0; j < 4; j++) {
        uint32_t u = min(unit + j, count - 1);
        x.at[j] =
            set->has_bytes ? (float)((const GLOBAL uint8_t *)inputs)[first + u] : inputs[first + u];
        if (set->scale)
            x.at[j] =
                isnan(x.at[j]) ? 0 : x.at[j] * origin[set->scale + u] + origin[set->offset + u];
    }
    return x;
}

/* Each link is read once for all the item's rows. Back through a join, each row has its own
 * factors. */
PLX_INLINE void sum_links(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                          uint32_t row, uint32_t unit, vec4 *sums) {
    const GLOBAL uint32_t *list = AT(uint32_t, op->list);
    const GLOBAL float *from =
        arena + (op->is_backward ? job.deltas : job.values) + row * job.stride;
    bool is_join = op->kind == PLX_OP_JOIN;
    const GLOBAL float *weights =
        arena + (is_join ? job.derivatives + row * job.stride : job.weights);
    ROLLED for (uint32_t u = unit; u < unit + 4; u++) {
        UNROLL for (int i = 0; i < ITEM_ROWS; i++) sums[i] = pushed(sums[i], 0);
        if (u >= op->n_to) continue;
        for (uint32_t link = list[u]; link < list[u + 1]; link += 2) {
            UNROLL for (int i = 0; i < ITEM_ROWS; i++) sums[i].at[3] +=
                from[8 * i * job.stride + list[link]] *
                weights[(is_join ? 8 * i * job.stride : 0) + list[link + 1]];
        }
    }
}

PLX_INLINE float join_unit(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                           uint32_t row, uint32_t u) {
    const GLOBAL uint32_t *ports = AT(uint32_t, op->list), *starts = AT(uint32_t, op->links);
    plx_join_links links = {ports + ports[u], starts + op->n_to + 1 + starts[u],
                            arena + op->weights + starts[u], arena + job.values + row * job.stride};
    plx_joined unit = plx_join_unit(links);
    uint32_t first = row * job.stride + op->partials + starts[u];
    if (op->partials)
        plx_join_partials(links, unit, arena + job.values + first, arena + job.derivatives + first);
    return unit.value;
}

PLX_INLINE bool joins_forward(const GLOBAL plx_gpu_op *op) {
    return op->kind == PLX_OP_JOIN && !op->is_backward;
}

/* The sums that need no help from other items. `row` is the item's first. */
PLX_INLINE void start_strip(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                            uint32_t row, uint32_t unit, vec4 *sums, vec4 *sides) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    UNROLL for (int i = 0; i < ITEM_ROWS; i++) if (row + 8 * i < batch->n_rows) {
        sides[i] = load_side(arena, job, op, row + 8 * i, unit);
        if (op->kind == PLX_OP_INPUT)
            sums[i] = read_inputs(arena, batch, row + 8 * i, unit, op->n_to);
        if (op->kind != PLX_OP_GATHER) continue;
        matrix w = weights_matrix(arena + op->weights, op->n_from, op->n_to);
        sums[i] = sum_entries(arena + job.batch, batch->by_row + row + 8 * i,
                              w.at + place_in(w, 0, unit), w.row);
    }
    if (op->list && !joins_forward(op)) sum_links(arena, job, op, row, unit, sums);
}

/* The results of a lone strip also go to the item's place in the tile, for a product that follows.
 */
PLX_INLINE void finish_strip(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                             uint32_t row, uint32_t unit, vec4 *sums, vec4 *sides,
                             LOCAL float *place) {
    uint32_t n_rows = AT(plx_gpu_batch, job.batch)->n_rows, n_to = op->n_to;
    ROLLED for (int i = 0; i < ITEM_ROWS; i++, row += 8) {
        vec4 results = vec4_zero();
        if (row < n_rows && unit < n_to) {
            ROLLED for (uint32_t u = unit; joins_forward(op) && u < unit + 4; u++) sums[0] =
                pushed(sums[0], u < n_to ? join_unit(arena, job, op, row, u) : 0);
            results = finish_units(arena, job, op, row, unit, sums[0], sides[0]);
        }
        if (n_to <= PLX_STRIP_UNITS) store_local_vec4(place + 8 * i * TILE_PITCH, results);
        UNROLL for (int n = 1; n < ITEM_ROWS; n++) {
            sums[n - 1] = sums[n];
            sides[n - 1] = sides[n];
        }
    }
}

#endif
