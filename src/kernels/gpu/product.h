/* A group's tile of C = A B, through local memory. All shapes are constants once this is inlined.
 *
 * The next slices of A and B are read into registers while the last ones are multiplied. Reads go
 * along whichever side of a matrix is contiguous, and a transpose happens on the way to local
 * memory. */
#ifndef PLX_KERNELS_GPU_PRODUCT_H
#define PLX_KERNELS_GPU_PRODUCT_H

/* Element (r, c) is at[r row + c / 16 panel + c % 16]. Columns are padded with 0 to whole vec4s. */
typedef struct matrix {
    const GLOBAL float *at;
    uint32_t row, panel, n_rows, n_columns;
} matrix;

PLX_INLINE uint32_t padded(uint32_t count) { return (count + 15) / 16 * 16; }

PLX_INLINE matrix slots_matrix(const GLOBAL float *at, uint32_t stride, uint32_t n_rows,
                               uint32_t n_units) {
    matrix m = {at, stride, 16, n_rows, n_units};
    return m;
}

PLX_INLINE matrix weights_matrix(const GLOBAL float *at, uint32_t n_sources, uint32_t n_targets) {
    matrix m = {at, 16, 16 * padded(n_sources), n_sources, n_targets};
    return m;
}

PLX_INLINE uint32_t place_in(matrix m, uint32_t r, uint32_t c) {
    return r * m.row + c / 16 * m.panel + c % 16;
}

PLX_INLINE vec4 vec4_in(matrix m, uint32_t r, uint32_t c) {
    if (r < m.n_rows && c < m.n_columns) return load_vec4(m.at + place_in(m, r, c));
    return vec4_zero();
}

/* A tile of rows x columns, in slices `depth` deep. An item has item_rows x item_columns of it. */
typedef struct tiling {
    int rows, columns, depth, item_rows, item_columns;
} tiling;

/* A slice lies depth by depth, with a gap that spreads a transpose over the banks. */
#define SLICE_FLOATS(side, depth) (((side) + 4) * (depth))
enum { MAX_SUMS = 16, MAX_LOADS = 2 }; /* vec4s an item */

/* `sums_columns` means that the sum runs along the matrix's columns, and not down its rows. */
PLX_INLINE void read_slice(matrix m, bool sums_columns, int side, int depth, uint32_t first,
                           uint32_t done, vec4 *to) {
    UNROLL for (int i = 0; i < MAX_LOADS; i++) if (i < side * depth / (4 * PLX_GROUP)) {
        uint32_t n = 4 * (i * PLX_GROUP + ITEM);
        to[i] = sums_columns ? vec4_in(m, first + n / depth, done + n % depth)
                             : vec4_in(m, done + n / side, first + n % side);
    }
}

PLX_INLINE void share_slice(const vec4 *from, bool sums_columns, int side, int depth,
                            LOCAL float *to) {
    UNROLL for (int i = 0; i < MAX_LOADS; i++) if (i < side * depth / (4 * PLX_GROUP)) {
        uint32_t n = 4 * (i * PLX_GROUP + ITEM);
        if (sums_columns) {
            UNROLL for (int j = 0; j < 4; j++) to[(n % depth + j) * (side + 4) + n / depth] =
                from[i].at[j];
        } else {
            store_local_vec4(to + n / side * (side + 4) + n % side, from[i]);
        }
    }
}

/* Where an item's nth vec4 of sums lies in the tile. Its runs of four are spread evenly, so that
 * neighbouring items read neighbouring words. */
PLX_INLINE uint32_t row_of(tiling t, int n) {
    uint32_t item = ITEM / (t.columns / t.item_columns), i = n / (t.item_columns / 4);
    return t.item_rows == 1 ? item : i / 4 * (4 * t.rows / t.item_rows) + 4 * item + i % 4;
}

PLX_INLINE uint32_t column_of(tiling t, int n) {
    uint32_t across = t.columns / t.item_columns;
    return 4 * (n % (t.item_columns / 4) * across + ITEM % across);
}

PLX_INLINE int count_sums(tiling t) { return t.item_rows * t.item_columns / 4; }

PLX_INLINE void multiply_slices(tiling t, const LOCAL float *a, const LOCAL float *b, vec4 *sums) {
    int across = t.item_columns / 4;
    UNROLL for (int d = 0; d < t.depth; d++, a += t.rows + 4, b += t.columns + 4) {
        vec4 left[2], right[2];
        if (t.item_rows == 1) left[0].at[0] = a[row_of(t, 0)];
        UNROLL for (int i = 0; i < 2; i++) {
            if (i < t.item_rows / 4) left[i] = load_local_vec4(a + row_of(t, 4 * i * across));
            if (i < across) right[i] = load_local_vec4(b + column_of(t, i));
        }
        UNROLL for (int n = 0; n < MAX_SUMS; n++) if (n < count_sums(t)) {
            UNROLL for (int j = 0; j < 4; j++) sums[n].at[j] +=
                left[n / across / 4].at[n / across % 4] * right[n % across].at[j];
        }
    }
}

PLX_INLINE void multiply_tile(tiling t, matrix a, bool a_sums_columns, matrix b,
                              bool b_sums_columns, uint32_t row, uint32_t column, uint32_t depth,
                              LOCAL float *a_slice, LOCAL float *b_slice, vec4 *sums) {
    vec4 next_a[MAX_LOADS], next_b[MAX_LOADS];
    UNROLL for (int n = 0; n < MAX_SUMS; n++) if (n < count_sums(t)) sums[n] = vec4_zero();
    read_slice(a, a_sums_columns, t.rows, t.depth, row, 0, next_a);
    read_slice(b, b_sums_columns, t.columns, t.depth, column, 0, next_b);
    ROLLED for (uint32_t done = 0; done < depth; done += t.depth) {
        share_slice(next_a, a_sums_columns, t.rows, t.depth, a_slice);
        share_slice(next_b, b_sums_columns, t.columns, t.depth, b_slice);
        BARRIER();
        read_slice(a, a_sums_columns, t.rows, t.depth, row, done + t.depth, next_a);
        read_slice(b, b_sums_columns, t.columns, t.depth, column, done + t.depth, next_b);
        multiply_slices(t, a_slice, b_slice, sums);
        BARRIER();
    }
}

/* The first vec4 of sums; the others move up, so that a loop over them needs no unrolling. */
PLX_INLINE vec4 take_sums(tiling t, vec4 *sums) {
    vec4 first = sums[0];
    UNROLL for (int n = 1; n < MAX_SUMS; n++) if (n < count_sums(t)) sums[n - 1] = sums[n];
    return first;
}

#endif
