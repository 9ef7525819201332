/* A group takes GROUP_ROWS rows of one net through a run of operations. For a small net that is the
 * whole way, forward, through the loss and back, in one launch.
 *
 * Every operation has two halves with a barrier after each, so that all items meet the same
 * barriers whatever its kind. */
#ifndef PLX_KERNELS_GPU_PASS_H
#define PLX_KERNELS_GPU_PASS_H

#include "kernels/gpu/cells.h"
#include "kernels/gpu/layers.h"
#include "kernels/gpu/sums.h"

PLX_INLINE void move_values(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                            uint32_t row) {
    GLOBAL float *values = arena + job.values + row * job.stride + op->to;
    const GLOBAL uint32_t *list = AT(uint32_t, op->list);
    uint32_t kind = op->kind, count = op->n_to;
    for (uint32_t u = ROW_ITEM; u < count; u += ROW_ITEMS)
        if (kind == PLX_OP_CONSTANT)
            values[u] = arena[op->list + u];
        else if (kind == PLX_OP_STATE)
            values[u] = arena[state_of(arena, job) + op->to + u];
        else if (kind == PLX_OP_EMIT)
            values[u] = plx_output_apply((plx_output)list[u], values[u]);
        else
            arena[job.outputs + row * count + u] = values[list[u] / 4];
}

/* The two halves of an operation on a whole row. The second gives this item's share of the loss. */
PLX_INLINE void share_row(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                          uint32_t row, LOCAL float *shares) {
    if (op->kind == PLX_OP_SOFTMAX)
        share_softmax(arena, op, arena + job.values + row * job.stride, shares);
    else if (op->kind == PLX_OP_NORMALISE)
        share_layer(arena, job, op, row, shares);
    else if (op->kind == PLX_OP_LOSS)
        share_loss(arena, job, op, row, shares);
}

PLX_INLINE float finish_row(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                            uint32_t row, bool is_last_step, const LOCAL float *shares) {
    if (op->kind == PLX_OP_LOSS) return finish_loss(arena, job, op, row, shares);
    if (op->kind == PLX_OP_SOFTMAX)
        finish_softmax(op, arena + job.values + row * job.stride, shares);
    else if (op->kind == PLX_OP_NORMALISE)
        finish_layer(arena, job, op, row, shares);
    else if (op->kind == PLX_OP_CELL)
        step_cells(arena, job, op, row, is_last_step);
    else
        move_values(arena, job, op, row);
    return 0;
}

PLX_INLINE void add_loss(GLOBAL plx_gpu_sum *total, const LOCAL float *shares) {
    vec4 sums = vec4_zero();
    for (int item = 0; item < PLX_GROUP; item += 4)
        sums = vec4_sum(sums, load_local_vec4(shares + item));
    *total = add_exactly(*total, (sums.at[0] + sums.at[1]) + (sums.at[2] + sums.at[3]));
}

/* Where the group's slots of an operation start. */
PLX_INLINE plx_offset slots_of(plx_gpu_job job, const GLOBAL plx_gpu_op *op, uint32_t top,
                               uint32_t slot) {
    return (op->is_backward ? job.deltas : job.values) + (top * job.stride + slot);
}

/* `tile` also holds the shares of operations on rows. */
PLX_INLINE void run_pass(GLOBAL float *arena, plx_gpu_job job, LOCAL float *tile,
                         LOCAL float *slice) {
    LOCAL float *shares = tile + ITEM / ROW_ITEMS * 2 * ROW_ITEMS;
    LOCAL float *place = tile + ITEM_ROW * TILE_PITCH + ITEM_COLUMN;
    uint32_t n_rows = AT(plx_gpu_batch, job.batch)->n_rows;
    uint32_t n_ops = job.group < job.n_groups ? job.n_ops : 0, n_in_tile = 0;
    plx_offset in_tile = 0;
    piece coming = {arena, 0, 0, 0, false};
    vec4 fetched[FETCHED];
    UNROLL for (int i = 0; i < FETCHED; i++) fetched[i] = vec4_zero();
    bool has_loss = false;
    float loss = 0;
    for (uint32_t done = 0, strip = 0, turn = 0; done < n_ops;) {
        bool is_forward = done < job.n_forward;
        uint32_t step = is_forward ? turn : job.steps - 1 - turn;
        uint32_t first = is_forward ? 0 : job.n_forward, end = is_forward ? job.n_forward : n_ops;
        uint32_t top = (job.group * job.steps + step) * GROUP_ROWS, row = top + ITEM / ROW_ITEMS;
        const GLOBAL plx_gpu_op *op = AT(plx_gpu_op, job.ops) + done;
        if (done == first && !strip)
            fetch_piece(coming = piece_from(arena, op, end - done, 0, 0), fetched);

        vec4 sums[ITEM_ROWS], sides[ITEM_ROWS];
        UNROLL for (int i = 0; i < ITEM_ROWS; i++) sums[i] = sides[i] = vec4_zero();
        if (op->by_strips && strip + ITEM_COLUMN < op->n_to)
            start_strip(arena, job, op, top + ITEM_ROW, strip + ITEM_COLUMN, sums, sides);
        if (!op->by_strips && row < n_rows) share_row(arena, job, op, row, shares);
        for (uint32_t deep = 0, depth = op->kind == PLX_OP_DENSE ? op->n_from : 0; deep < depth;) {
            plx_offset wanted = slots_of(job, op, top, op->from + deep);
            uint32_t n_wanted = min(depth - deep, (uint32_t)PLX_STRIP_UNITS);
            if (deep % PLX_STRIP_UNITS == 0 && (wanted != in_tile || n_wanted != n_in_tile)) {
                UNROLL for (int i = 0; i < ITEM_ROWS; i++) if (ITEM_COLUMN < padded(n_wanted))
                    store_local_vec4(
                        place + 8 * i * TILE_PITCH,
                        load_vec4(arena + wanted + (ITEM_ROW + 8 * i) * job.stride + ITEM_COLUMN));
                in_tile = wanted;
                n_in_tile = n_wanted;
            }
            share_piece(coming, fetched, slice);
            BARRIER();
            piece now = coming;
            coming = piece_from(arena, op, end - done, strip, deep + 16 * now.n_deep);
            multiply_piece(now, coming, tile + ITEM_ROW * TILE_PITCH + deep % PLX_STRIP_UNITS,
                           fetched, slice, sums);
            deep += 16 * now.n_deep;
            BARRIER();
        }
        BARRIER();

        if (op->by_strips)
            finish_strip(arena, job, op, top + ITEM_ROW, strip + ITEM_COLUMN, sums, sides, place);
        else if (row < n_rows)
            loss += finish_row(arena, job, op, row, step + 1 == job.steps, shares);
        has_loss |= op->kind == PLX_OP_LOSS;
        strip += PLX_STRIP_UNITS;
        if (!op->by_strips || strip >= op->n_to) {
            in_tile = slots_of(job, op, top, op->to);
            n_in_tile = op->by_strips ? op->n_to : 0;
            strip = 0;
            done++;
        }
        if (done == end) {
            turn = turn + 1 < job.steps ? turn + 1 : 0;
            if (turn) done = first;
        }
        BARRIER();
    }
    tile[ITEM] = loss;
    BARRIER();
    if (has_loss && ITEM == 0) add_loss(AT(plx_gpu_sum, job.losses) + job.group, tile);
}

KERNEL(pass, plx_gpu_jobs) {
    LOCAL_ARRAY float tile[GROUP_ROWS * TILE_PITCH];
    LOCAL_ARRAY float slice[SLICE_WORDS];
    run_pass(arena, own_job(arena, job), tile, slice);
}

#endif
