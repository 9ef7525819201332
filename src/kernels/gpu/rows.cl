/* A group takes four patterns through a run of operations. For a small net that is the whole way,
 * forward, through the loss and back, in one launch.
 *
 * Every operation has two halves with a barrier after each, so that all items meet the same
 * barriers whatever its kind. */
#include "kernels/gpu/prelude.h"

#include "kernels/gpu/cells.h"
#include "kernels/gpu/finish.h"
#include "kernels/gpu/head.h"
#include "kernels/gpu/layers.h"
#include "kernels/gpu/product.h"
#include "math/joins.h"

/* The vec4s of results in a strip: a power of two. The group's items share each one's sum. */
PLX_INLINE uint32_t count_quads(uint32_t n_units) {
    uint32_t count = 4;
    while (4 * count < n_units && 4 * count < PLX_STRIP_UNITS) count *= 2;
    return count;
}

/* An item's share of 4 rows x 4 results, from blocks of 4 x 4 weights. */
PLX_INLINE void share_dense(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                            uint32_t first_row, uint32_t strip, LOCAL float *shares) {
    bool is_backward = op->is_backward;
    uint32_t n_quads = count_quads(op->n_to), unit = strip + 4 * (ITEM % n_quads);
    uint32_t depth = unit < op->n_to ? op->n_from : 0;
    matrix w = weights_matrix(arena + op->weights, is_backward ? op->n_to : op->n_from, 0);
    const GLOBAL float *from =
        arena + (is_backward ? job.deltas : job.values) + first_row * job.stride + op->from;
    vec4 sums[PLX_GROUP_ROWS];
    UNROLL for (int i = 0; i < PLX_GROUP_ROWS; i++) sums[i] = vec4_zero();
    for (uint32_t d = 4 * (ITEM / n_quads); d < depth; d += 4 * PLX_GROUP / n_quads) {
        const GLOBAL float *corner =
            w.at + (is_backward ? place_in(w, unit, d) : place_in(w, d, unit));
        vec4 read[4], block[4];
        UNROLL for (int k = 0; k < 4; k++) read[k] = load_vec4(corner + 16 * k);
        UNROLL for (int n = 0; n < 16; n++) block[n / 4].at[n % 4] =
            is_backward ? read[n % 4].at[n / 4] : read[n / 4].at[n % 4];
        UNROLL for (int i = 0; i < PLX_GROUP_ROWS; i++) {
            vec4 x = load_vec4(from + i * job.stride + d);
            UNROLL for (int n = 0; n < 16; n++) sums[i].at[n % 4] +=
                x.at[n / 4] * block[n / 4].at[n % 4];
        }
    }
    UNROLL for (int i = 0; i < PLX_GROUP_ROWS; i++)
        store_local_vec4(shares + 4 * (i * PLX_GROUP + ITEM), sums[i]);
}

PLX_INLINE float sum_links(GLOBAL float *arena, const GLOBAL uint32_t *starts,
                           const GLOBAL float *row, const GLOBAL float *weights) {
    float sum = 0;
    for (const GLOBAL uint32_t *link = AT(uint32_t, starts[0]); link < AT(uint32_t, starts[1]);
         link += 2)
        sum += row[link[0]] * weights[link[1]];
    return sum;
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

PLX_INLINE void finish_strip(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                             uint32_t row, uint32_t strip, const LOCAL float *shares) {
    uint32_t unit = strip + 4 * ROW_ITEM, n_quads = count_quads(op->n_to);
    vec4 sums = vec4_zero();
    if (unit >= op->n_to || (op->kind == PLX_OP_DENSE && ROW_ITEM >= n_quads)) return;
    if (op->kind == PLX_OP_DENSE) {
        for (uint32_t item = ROW_ITEM; item < PLX_GROUP; item += n_quads)
            sums = vec4_sum(sums, load_local_vec4(shares + 4 * item));
    } else if (op->kind == PLX_OP_GATHER) {
        matrix w = weights_matrix(arena + op->weights, op->n_from, op->n_to);
        sums = sum_entries(arena, AT(uint32_t, AT(plx_gpu_batch, job.batch)->by_row) + row,
                           w.at + place_in(w, 0, unit), w.row);
    } else if (op->list) {
        const GLOBAL float *from =
            arena + (op->is_backward ? job.deltas : job.values) + row * job.stride;
        bool is_join = op->kind == PLX_OP_JOIN;
        const GLOBAL float *weights = is_join ? arena + job.derivatives + row * job.stride : arena;
        ROLLED for (uint32_t u = unit; u < unit + 4; u++) sums =
            pushed(sums, u >= op->n_to ? 0
                         : is_join && !op->is_backward
                             ? join_unit(arena, job, op, row, u)
                             : sum_links(arena, AT(uint32_t, op->list) + u, from, weights));
    }
    finish_units(arena, job, op, row, unit, sums);
}

PLX_INLINE void move_values(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                            uint32_t row) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    plx_gpu_patterns set = batch->patterns;
    uint64_t first = (uint64_t)pattern_of(arena, batch, row) * set.input_stride;
    GLOBAL float *values = arena + job.values + row * job.stride + op->to;
    const GLOBAL uint32_t *list = AT(uint32_t, op->list);
    uint32_t kind = op->kind, count = op->n_to;
    for (uint32_t u = ROW_ITEM; u < count; u += ROW_ITEMS)
        if (kind == PLX_OP_INPUT) {
            float x = set.has_bytes ? (float)AT(uint8_t, set.inputs)[first + u]
                                    : AT(float, set.inputs)[first + u];
            values[u] = !set.scale ? x
                        : isnan(x) ? 0
                                   : x * arena[set.scale + u] + arena[set.offset + u];
        } else if (kind == PLX_OP_CONSTANT) {
            values[u] = arena[op->list + u];
        } else if (kind == PLX_OP_STATE) {
            values[u] = arena[state_of(arena, job) + op->to + u];
        } else if (kind == PLX_OP_EMIT) {
            values[u] = plx_output_apply((plx_output)list[u], values[u]);
        } else {
            arena[job.outputs + row * count + u] = values[list[u] / 4];
        }
}

/* A group's loss runs on from launch to launch as a sum and its rounding error (Knuth's two-sum).
 */
PLX_INLINE void add_loss(GLOBAL float *total, const LOCAL float *shares) {
    vec4 sums = vec4_zero();
    for (int item = 0; item < PLX_GROUP; item += 4)
        sums = vec4_sum(sums, load_local_vec4(shares + item));
    float loss = (sums.at[0] + sums.at[1]) + (sums.at[2] + sums.at[3]);
    float sum = total[0] + loss, added = sum - total[0];
    total[1] += (total[0] - (sum - added)) + (loss - added);
    total[0] = sum;
}

KERNEL(pass, plx_gpu_job) {
    LOCAL_ARRAY float shares[PLX_GROUP_ROWS * PLX_GROUP * 4];
    LOCAL float *row_shares = shares + ITEM / ROW_ITEMS * PLX_GROUP * 4;
    uint32_t n_rows = AT(plx_gpu_batch, job.batch)->n_rows;
    bool has_loss = false;
    float loss = 0;
    for (uint32_t done = 0, strip = 0, turn = 0; done < job.n_ops;) {
        bool is_forward = done < job.n_forward;
        uint32_t step = is_forward ? turn : job.steps - 1 - turn;
        uint32_t first_row = (GROUP * job.steps + step) * PLX_GROUP_ROWS;
        uint32_t row = first_row + ITEM / ROW_ITEMS;
        bool is_real = row < n_rows;
        GLOBAL float *values = arena + job.values + row * job.stride;
        const GLOBAL plx_gpu_op *op = AT(plx_gpu_op, job.ops) + done;
        uint32_t kind = op->kind;
        if (kind == PLX_OP_DENSE) share_dense(arena, job, op, first_row, strip, shares);
        if (is_real && kind == PLX_OP_SOFTMAX) share_softmax(arena, op, values, row_shares);
        if (is_real && kind == PLX_OP_NORMALISE) share_layer(arena, job, op, row, row_shares);
        if (is_real && kind == PLX_OP_LOSS) share_loss(arena, job, op, row, row_shares);
        BARRIER();
        if (is_real) {
            if (op->by_strips)
                finish_strip(arena, job, op, row, strip, row_shares);
            else if (kind == PLX_OP_SOFTMAX)
                finish_softmax(op, values, row_shares);
            else if (kind == PLX_OP_NORMALISE)
                finish_layer(arena, job, op, row, row_shares);
            else if (kind == PLX_OP_LOSS)
                loss += finish_loss(arena, job, op, row, row_shares);
            else if (kind == PLX_OP_CELL)
                step_cells(arena, job, op, row, step + 1 == job.steps);
            else
                move_values(arena, job, op, row);
        }
        has_loss |= kind == PLX_OP_LOSS;
        strip += kind == PLX_OP_DENSE ? PLX_STRIP_UNITS : 4 * ROW_ITEMS;
        if (!op->by_strips || strip >= op->n_to) done++, strip = 0;
        if (done == (is_forward ? job.n_forward : job.n_ops)) {
            turn = turn + 1 < job.steps ? turn + 1 : 0;
            if (turn) done = is_forward ? 0 : job.n_forward;
        }
        BARRIER();
    }
    shares[ITEM] = loss;
    BARRIER();
    if (has_loss && ITEM == 0) add_loss(arena + job.losses + 2 * GROUP, shares);
}
