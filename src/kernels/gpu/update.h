/* One launch for the gradient and the step of all biases, listed links and small dense blocks. A
 * group has a tile of SIDE x SIDE weights and its SIDE biases, or else SIDE listed weights. Its
 * items share the batch's rows, and their sums meet in local memory in a fixed order. */
#ifndef PLX_KERNELS_GPU_UPDATE_H
#define PLX_KERNELS_GPU_UPDATE_H

#include "kernels/gpu/finish.h"
#include "kernels/gpu/optimizer.h"
#include "kernels/gpu/product.h"

/* An item steps four weights in each of OWN lines of the tile, which lie LINES apart. */
enum { ACROSS = SIDE / 4, LINES = PLX_GROUP / ACROSS, OWN = SIDE / LINES, SUMS_PITCH = SIDE + 4 };
#define LINE (ITEM / ACROSS)
#define COLUMN (ITEM % ACROSS * 4)

/* Both sum_tile put SHARES sums of values^T deltas in `sums`, and LINES sums of the deltas in
 * `lines`. The matrices start at the tile's corner. */
#ifdef ON_TENSOR_CORES
#include "kernels/gpu/mma.h"

/* A warp has 32 x 32 weights, and reads its rows straight from global memory. */
enum { SQUARES = SIDE / 32, SHARES = 8 / (SQUARES * SQUARES) };

PLX_INLINE void sum_tile(matrix values, matrix deltas, LOCAL float *sums, LOCAL float *lines) {
    uint32_t warp = ITEM / 32, quad = ITEM % 32 / 4 * 4, t = ITEM % 4;
    uint32_t share = warp / (SQUARES * SQUARES), down = warp / SQUARES % SQUARES * 32,
             right = warp % SQUARES * 32;
    vec4 g[8], bias = vec4_zero();
    UNROLL for (int i = 0; i < 8; i++) g[i] = vec4_zero();
    for (uint32_t done = 0; done < values.n_rows; done += 32 * SHARES) {
        vec4 x[8], e[8];
        UNROLL for (int i = 0; i < 8; i++) {
            x[i] = vec4_in(values, done + 32 * share + 4 * i + t, down + quad);
            e[i] = vec4_in(deltas, done + 32 * share + 4 * i + t, right + quad);
        }
        UNROLL for (int i = 0; i < 8; i++) if (!down) bias = vec4_sum(bias, e[i]);
        MMA_LOOP for (int turn = 0; turn < 32; turn++) {
            int i = turn / 8 * 2, m = turn / 4 % 2 * 2, n = turn % 4;
            vec4 a = {{x[i].at[m], x[i].at[m + 1], x[i + 1].at[m], x[i + 1].at[m + 1]}};
            vec4 c = {{g[m].at[n], g[m + 4].at[n], g[m + 1].at[n], g[m + 5].at[n]}};
            c = mma(c, a, e[i].at[n], e[i + 1].at[n], true, sums);
            UNROLL for (int j = 0; j < 4; j++) g[m + j / 2 + j % 2 * 4].at[n] = c.at[j];
        }
    }
    if (values.n_rows)
        store_local_vec4(lines + (warp / SQUARES * 4 + t) * SIDE + right + quad, bias);
    UNROLL for (int i = 0; i < 8; i++) store_local_vec4(
        sums + (share * SIDE + down + quad + i % 4) * SUMS_PITCH + right + 8 * t + i / 4 * 4, g[i]);
}
#else
/* An item has 4 x 4 weights. Slices of DEPTH rows go through `sums`, and the next is read into
 * registers meanwhile. */
enum { SHARES = PLX_GROUP / (ACROSS * ACROSS), DEPTH = 32, LOADS = DEPTH / LINES };

PLX_INLINE void read_lines(matrix m, uint32_t first, vec4 *to) {
    UNROLL for (int i = 0; i < LOADS; i++) to[i] = vec4_in(m, first + LINE + i * LINES, COLUMN);
}

PLX_INLINE void sum_tile(matrix values, matrix deltas, LOCAL float *sums, LOCAL float *lines) {
    LOCAL float *x_slice = sums, *e_slice = sums + DEPTH * SIDE;
    uint32_t down = LINE % ACROSS * 4, share = LINE / ACROSS;
    bool works = down < values.n_columns && COLUMN < deltas.n_columns;
    vec4 g[4], bias = vec4_zero(), next_x[LOADS], next_e[LOADS];
    UNROLL for (int i = 0; i < 4; i++) g[i] = vec4_zero();
    read_lines(values, 0, next_x);
    read_lines(deltas, 0, next_e);
    ROLLED for (uint32_t done = 0; done < values.n_rows; done += DEPTH) {
        UNROLL for (int i = 0; i < LOADS; i++) {
            store_local_vec4(x_slice + 4 * (PLX_GROUP * i + ITEM), next_x[i]);
            store_local_vec4(e_slice + 4 * (PLX_GROUP * i + ITEM), next_e[i]);
            bias = vec4_sum(bias, next_e[i]);
        }
        BARRIER();
        read_lines(values, done + DEPTH, next_x);
        read_lines(deltas, done + DEPTH, next_e);
        if (works) UNROLL for (int row = 0; row < DEPTH; row += SHARES) {
                vec4 x = load_local_vec4(x_slice + (row + share) * SIDE + down);
                vec4 e = load_local_vec4(e_slice + (row + share) * SIDE + COLUMN);
                UNROLL for (int n = 0; n < 16; n++) g[n / 4].at[n % 4] += x.at[n / 4] * e.at[n % 4];
            }
        BARRIER();
    }
    if (values.n_rows) store_local_vec4(lines + 4 * ITEM, bias);
    UNROLL for (int i = 0; i < 4; i++) if (works)
        store_local_vec4(sums + (share * SIDE + down + i) * SUMS_PITCH + COLUMN, g[i]);
}
#endif

/* This line's share of the gradient of four listed weights. */
PLX_INLINE vec4 sum_listed(GLOBAL float *arena, plx_gpu_job job, const GLOBAL plx_gpu_op *op,
                           uint32_t first, uint32_t n_rows) {
    uint32_t sources[4], targets[4];
    vec4 sums = vec4_zero();
    UNROLL for (int j = 0; j < 4; j++) {
        const GLOBAL uint32_t *link = AT(uint32_t, op->list) + 2 * min(first + j, op->n_to - 1);
        sources[j] = link[0];
        targets[j] = link[1];
    }
    for (uint32_t row = LINE; row < n_rows; row += LINES) {
        const GLOBAL float *values = arena + job.values + row * job.stride;
        const GLOBAL float *deltas = arena + job.deltas + row * job.stride;
        UNROLL for (int j = 0; j < 4; j++) sums.at[j] +=
            (sources[j] == PLX_NO_SLOT ? 1.0f : values[sources[j]]) * deltas[targets[j]];
    }
    UNROLL for (int j = 0; j < 4; j++) if (first + j >= op->n_to) sums.at[j] = 0;
    return sums;
}

PLX_INLINE vec4 sum_shares(const LOCAL float *first, int count, int pitch) {
    vec4 total = vec4_zero();
    UNROLL for (int i = 0; i < count; i++) total =
        vec4_sum(total, load_local_vec4(first + i * pitch));
    return total;
}

PLX_INLINE const GLOBAL plx_gpu_op *op_of_group(GLOBAL float *arena, plx_gpu_job job) {
    const GLOBAL plx_gpu_op *op = AT(plx_gpu_op, job.ops);
    for (uint32_t left = job.n_ops; left > 1; left -= left / 2)
        if (op[left / 2].first_group[SIDE > PLX_SMALL_TILE] <= job.group) op += left / 2;
    return op;
}

PLX_INLINE void run_update(GLOBAL float *arena, plx_gpu_job job, LOCAL float *sums,
                           LOCAL float *lines) {
    const GLOBAL plx_gpu_batch *batch = AT(plx_gpu_batch, job.batch);
    const GLOBAL plx_gpu_op *op = op_of_group(arena, job);
    uint32_t tile = job.group - op->first_group[SIDE > PLX_SMALL_TILE],
             across = (op->n_to + SIDE - 1) / SIDE;
    uint32_t top = tile / across * SIDE, left = tile % across * SIDE, target = left + COLUMN;
    bool is_needed = job.group < job.n_groups, is_listed = op->kind == PLX_OP_SPARSE;
    uint32_t n_rows = is_needed ? batch->n_rows : 0,
             n_dense = op->kind == PLX_OP_DENSE ? n_rows : 0;
    sum_tile(
        slots_matrix(arena + job.values + op->from + top, job.stride, n_dense, op->n_from - top),
        slots_matrix(arena + job.deltas + op->to + left, job.stride, n_dense, op->n_to - left),
        sums, lines);
    if (!n_dense && target < op->n_to)
        store_local_vec4(lines + 4 * ITEM,
                         is_listed ? sum_listed(arena, job, op, target, n_rows) : vec4_zero());

    /* The last of these is for a bias or a listed weight. */
    matrix w = weights_matrix(arena + op->weights, op->n_from, op->n_to);
    uint32_t places[OWN + 1];
    bool works[OWN + 1];
    loaded_weights loaded[OWN + 1];
    UNROLL for (int i = 0; i <= OWN; i++) {
        uint32_t source = top + LINE + i * LINES;
        works[i] = is_needed && target < op->n_to &&
                   (i < OWN ? source < op->n_from : !top && !LINE && (is_listed || op->biases));
        places[i] = i < OWN
                        ? (uint32_t)(op->weights - job.weights) + place_in(w, source, target)
                        : (uint32_t)((is_listed ? op->weights : op->biases) - job.weights) + target;
        if (works[i]) loaded[i] = load_weights(arena, job, places[i]);
    }
    BARRIER();
    UNROLL for (int i = 0; i <= OWN; i++) if (works[i]) {
        vec4 g = i == OWN ? sum_shares(lines + COLUMN, LINES, SIDE)
                 : op->kind == PLX_OP_GATHER && n_rows
                     ? sum_entries(arena + job.batch, batch->by_column + top + LINE + i * LINES,
                                   arena + job.deltas + op->to + target, job.stride)
                     : sum_shares(sums + (LINE + i * LINES) * SUMS_PITCH + COLUMN, SHARES,
                                  SIDE * SUMS_PITCH);
        bool is_bias = i == OWN && (!is_listed || op->from == PLX_NO_SLOT);
        step_weights(arena, job, places[i], loaded[i], g, is_bias ? op->bias_tuning : op->tuning,
                     is_bias);
    }
}

KERNEL(update, plx_gpu_jobs) {
    LOCAL_ARRAY float sums[SHARES * SIDE * SUMS_PITCH];
    LOCAL_ARRAY float lines[LINES * SIDE];
    run_update(arena, own_job(arena, job), sums, lines);
}

#endif
