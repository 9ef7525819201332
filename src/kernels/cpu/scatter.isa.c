#include "kernels/cpu/scatter.h"

#include "math/vec.h"

typedef double vd __attribute__((vector_size(4 * VF_LANES), aligned(8)));
enum { LANES = VF_LANES / 2, DOWN = 4, ACROSS = 2, PANEL = PLX_SCATTER_PANEL };

static const double *column_of(const double *rows, size_t column) {
    return rows + column / PANEL * PANEL * PLX_SCATTER_ROWS + column % PANEL;
}

static void add_tile(const double *a, const double *b, double *tile, size_t n) {
    vd sums[DOWN][ACROSS] = {{{0}}};
    for (size_t r = 0; r < PLX_SCATTER_ROWS; r++, a += PANEL, b += PANEL) {
        PLX_UNROLL for (size_t i = 0; i < DOWN; i++) {
            PLX_UNROLL for (size_t j = 0; j < ACROSS; j++) sums[i][j] += a[i] * ((const vd *)b)[j];
        }
    }
    PLX_UNROLL for (size_t i = 0; i < DOWN; i++) {
        PLX_UNROLL for (size_t j = 0; j < ACROSS; j++)((vd *)(tile + i * n))[j] += sums[i][j];
    }
}

static void add(size_t n, const double *rows, double *matrix) {
    for (size_t i = 0; i < n; i += DOWN)
        for (size_t j = i / PANEL * PANEL; j < n; j += (size_t)ACROSS * LANES)
            add_tile(column_of(rows, i), column_of(rows, j), matrix + i * n + j, n);
}

const plx_scatter_kernel PLX_ISA_NAME(plx_scatter_kernel) = {add};
