/* The dense products of pass.h. The group's rows lie in local memory, in `tile`, 128 slots at a
 * time. An item makes four neighbouring results for each of ITEM_ROWS rows, which lie 8 apart.
 *
 * Weights come in pieces of blocks of 16 x 16, each of which is contiguous in its panel. A piece is
 * read into registers while the one before it is multiplied, also from one operation to the next.
 */
#ifndef PLX_KERNELS_GPU_DENSE_H
#define PLX_KERNELS_GPU_DENSE_H

#include "kernels/gpu/net.h"
#include "kernels/gpu/product.h"

enum { ITEM_ROWS = GROUP_ROWS / 8, BLOCK = 16 * 16, STRIP_BLOCKS = PLX_STRIP_UNITS / 16 };

typedef struct piece {
    const GLOBAL float *corner;
    uint32_t pitch;            /* from one panel to the next */
    uint32_t n_deep, n_across; /* blocks */
    bool is_backward;          /* a block's rows are then results, and not terms of the sum */
} piece;

PLX_INLINE const GLOBAL float *block_of(piece p, uint32_t deep, uint32_t across) {
    return p.corner +
           (p.is_backward ? deep * p.pitch + across * BLOCK : across * p.pitch + deep * BLOCK);
}

#ifdef ON_TENSOR_CORES
#include "kernels/gpu/mma.h"

/* A warp has one block across, so its weights go straight to the registers that mma takes. With
 * g and t as in mma.h, a lane has the terms 4t to 4t + 3 for the results 2g and 2g + 1. */
enum { TILE_PITCH = PLX_STRIP_UNITS + 16, SLICE_WORDS = MMA_FLOATS, FETCHED = 2 * STRIP_BLOCKS };
#define ITEM_ROW (ITEM % 32 / 4)
#define ITEM_COLUMN (ITEM / 32 * 16 + ITEM % 4 * 4)

PLX_INLINE uint32_t max_deep(uint32_t n_across) { return STRIP_BLOCKS; }

/* Forward, the eight come term by term; backward, result by result. */
PLX_INLINE void fetch_block(piece p, uint32_t deep, vec4 *to) {
    if (deep >= p.n_deep || ITEM / 32 >= p.n_across) return;
    const GLOBAL float *block = block_of(p, deep, ITEM / 32);
    uint32_t result = 2 * ITEM_ROW, term = ITEM % 4 * 4;
    if (p.is_backward) {
        UNROLL for (int n = 0; n < 2; n++) to[n] = load_vec4(block + 16 * (result + n) + term);
        return;
    }
    UNROLL for (int d = 0; d < 4; d++) {
        float2 pair = *(const GLOBAL float2 *)(block + 16 * (term + d) + result);
        to[d / 2].at[d % 2 * 2] = pair.x;
        to[d / 2].at[d % 2 * 2 + 1] = pair.y;
    }
}

PLX_INLINE void fetch_piece(piece p, vec4 *fetched) {
    MMA_LOOP for (int deep = 0; deep < STRIP_BLOCKS; deep++)
        fetch_block(p, deep, fetched + 2 * deep);
}

PLX_INLINE void share_piece(piece p, const vec4 *fetched, LOCAL float *slice) {}

PLX_INLINE float weight_in(const vec4 *w, bool is_backward, int term, int result) {
    return is_backward ? w[result].at[term] : w[term / 2].at[term % 2 * 2 + result];
}

/* Each register is refilled from the next piece as soon as it has been used. */
PLX_INLINE void multiply_piece(piece p, piece next, const LOCAL float *rows, vec4 *fetched,
                               LOCAL float *slice, vec4 *sums) {
    MMA_LOOP for (int deep = 0; deep < STRIP_BLOCKS; deep++) {
        if (deep >= p.n_deep && deep >= next.n_deep) break;
        bool works = deep < p.n_deep && ITEM / 32 < p.n_across;
        vec4 *w = fetched + 2 * deep;
        MMA_IF(works) MMA_LOOP for (int i = 0; i < ITEM_ROWS; i += 2) {
            const LOCAL float *terms = rows + 8 * i * TILE_PITCH + 16 * deep + ITEM % 4 * 4;
            vec4 x = load_local_vec4(terms), y = load_local_vec4(terms + 8 * TILE_PITCH);
            MMA_LOOP for (int turn = 0; turn < 4; turn++) {
                int d = turn / 2 * 2, n = turn % 2;
                vec4 a = {{x.at[d], y.at[d], x.at[d + 1], y.at[d + 1]}};
                vec4 c = {
                    {sums[i].at[n], sums[i].at[n + 2], sums[i + 1].at[n], sums[i + 1].at[n + 2]}};
                c = mma(c, a, weight_in(w, p.is_backward, d, n),
                        weight_in(w, p.is_backward, d + 1, n), works, slice);
                UNROLL for (int j = 0; j < 4; j++) sums[i + j / 2].at[n + j % 2 * 2] = c.at[j];
            }
        }
        fetch_block(next, deep, w);
    }
}
#else
/* A piece is up to 16 blocks, and goes through `slice` in local memory. The gap after each block
 * lets a warp's reads of two blocks meet different banks. */
enum {
    TILE_PITCH = PLX_STRIP_UNITS + 4,
    BLOCK_PITCH = BLOCK + 16,
    SLICE_WORDS = 16 * BLOCK_PITCH,
    FETCHED = 4
};
#define ITEM_ROW (ITEM / 8 % 8)
#define ITEM_COLUMN (ITEM / 64 * 32 + ITEM % 8 * 4)

/* A slice is 2, 4 or 8 blocks across. */
PLX_INLINE uint32_t log2_across(uint32_t n_across) { return 1 + (n_across > 2) + (n_across > 4); }
PLX_INLINE uint32_t max_deep(uint32_t n_across) { return 16 >> log2_across(n_across); }

/* Backward, a block's squares of 4 x 4 change places; multiply_blocks transposes within them. */
PLX_INLINE void fetch_piece(piece p, vec4 *fetched) {
    uint32_t row = ITEM % 64 / 4, quad = ITEM % 4, shift = log2_across(p.n_across);
    uint32_t place = p.is_backward ? 16 * (4 * quad + row % 4) + row / 4 * 4 : 16 * row + 4 * quad;
    UNROLL for (int i = 0; i < FETCHED; i++) {
        uint32_t block = 4 * i + ITEM / 64, deep = block >> shift, across = block - (deep << shift);
        if (deep < p.n_deep && across < p.n_across)
            fetched[i] = load_vec4(block_of(p, deep, across) + place);
    }
}

PLX_INLINE void share_piece(piece p, const vec4 *fetched, LOCAL float *slice) {
    uint32_t shift = log2_across(p.n_across);
    UNROLL for (int i = 0; i < FETCHED; i++) if ((4 * i + ITEM / 64) >> shift < p.n_deep)
        store_local_vec4(slice + (4 * i + ITEM / 64) * BLOCK_PITCH + ITEM % 64 * 4, fetched[i]);
}

PLX_INLINE void multiply_blocks(piece p, bool is_backward, const LOCAL float *rows,
                                const LOCAL float *slice, vec4 *sums) {
    const LOCAL float *block = slice + ITEM_COLUMN / 16 * BLOCK_PITCH + ITEM_COLUMN % 16;
    ROLLED for (uint32_t deep = 0; deep < p.n_deep; deep++) {
        UNROLL for (int d = 0; d < 16; d += 4) {
            vec4 w[4];
            UNROLL for (int k = 0; k < 4; k++) w[k] = load_local_vec4(block + 16 * (d + k));
            UNROLL for (int i = 0; i < ITEM_ROWS; i++) {
                vec4 x = load_local_vec4(rows + 8 * i * TILE_PITCH + d);
                UNROLL for (int n = 0; n < 16; n++) sums[i].at[n % 4] +=
                    x.at[n / 4] * (is_backward ? w[n % 4].at[n / 4] : w[n / 4].at[n % 4]);
            }
        }
        rows += 16;
        block += BLOCK_PITCH << log2_across(p.n_across);
    }
}

PLX_INLINE void multiply_piece(piece p, piece next, const LOCAL float *rows, vec4 *fetched,
                               LOCAL float *slice, vec4 *sums) {
    fetch_piece(next, fetched);
    if (ITEM_COLUMN / 16 >= p.n_across) return;
    if (p.is_backward)
        multiply_blocks(p, true, rows, slice, sums);
    else
        multiply_blocks(p, false, rows, slice, sums);
}
#endif

/* For the results from `strip` on, and the terms from `done` on. */
PLX_INLINE piece piece_at(GLOBAL float *arena, const GLOBAL plx_gpu_op *op, uint32_t strip,
                          uint32_t done) {
    piece p = {arena + op->weights, 16 * padded(op->is_backward ? op->n_to : op->n_from), 0,
               min(padded(op->n_to - strip) / 16, (uint32_t)STRIP_BLOCKS), op->is_backward != 0};
    p.n_deep = min(padded(op->n_from - done) / 16, max_deep(p.n_across));
    p.corner = block_of(p, done / 16, strip / 16);
    return p;
}

/* The first piece from there on, among `n_ops` operations; or an empty one. */
PLX_INLINE piece piece_from(GLOBAL float *arena, const GLOBAL plx_gpu_op *op, uint32_t n_ops,
                            uint32_t strip, uint32_t done) {
    if (done >= op->n_from) {
        strip += PLX_STRIP_UNITS;
        done = 0;
    }
    if (op->kind != PLX_OP_DENSE || strip >= op->n_to) {
        piece none = {arena, 0, 0, 0, false};
        if (!op->next_dense || op->next_dense >= n_ops) return none;
        op += op->next_dense;
        strip = done = 0;
    }
    return piece_at(arena, op, strip, done);
}

#endif
