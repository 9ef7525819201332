/* The CPU's kernels for Gibbs sampling. They work on a strip of 32 units, whose sums for a block of
 * rows stay in the first-level cache from the product to the draw. */
#ifndef PLX_KERNELS_CPU_GIBBS_H
#define PLX_KERNELS_CPU_GIBBS_H

#include "kernels/cpu/isa.h"
#include "kernels/half_step.h"

enum { PLX_WORD_UNITS = 32 };

/* sums[row] (+)= scale times the sum of the rows of B that the row's word of bits selects. Element
 * (d, j) of B is b[d b_depth + j / 16 b_panel + j % 16], for d up to `depth`, a multiple of 4. */
typedef struct plx_selection {
    size_t n_rows, depth;
    const uint32_t *words;
    const float *b;
    size_t b_depth, b_panel;
    float scale;
    bool adds;
    float *sums;
    const float *ahead[2]; /* runs of 32 cache lines that will be wanted next */
} plx_selection;

/* Where a strip's rows go. The states are one word a row; `columns` has them again as one word a
 * unit for every 32 rows, column_stride apart, and may be NULL. */
typedef struct plx_strip {
    size_t n_rows, first_unit, n_units;
    float *values;
    size_t stride;
    uint32_t *words, *columns;
    size_t column_stride;
} plx_strip;

typedef struct plx_drawing {
    const plx_half_step *step;
    size_t first_row;
    uint64_t seed;
    plx_sigmoid sigmoid;
    const float *table, *biases;
    const float *base, *clamps; /* may be NULL; the clamps' rows lie as the values' */
} plx_drawing;

typedef struct plx_gibbs_kernels {
    void (*add_selected)(const plx_selection *job);
    void (*draw)(const plx_drawing *job, const float *sums, const plx_strip *to);
    /* Copies rows `width` apart into a strip. It gives whether all were 0 or 1. */
    bool (*pack)(const float *rows, size_t width, const plx_strip *to);
    /* A step for n_rows x 16 weights, whose gradient has its rows gradient_stride apart. */
    void (*step)(size_t n_rows, const float *gradient, size_t gradient_stride, float *weights,
                 float *velocity, plx_gibbs_rates rates);
    /* sums[0..31] += scale times each of n_rows rows. */
    void (*add_rows)(size_t n_rows, const float *rows, size_t stride, float scale, float *sums);
    /* The sum of softplus((gain + rise) x) - softplus(gain x), for a rise of at most 0.01. */
    double (*softplus_rise)(size_t count, const float *x, float gain, float rise);
} plx_gibbs_kernels;

PLX_ISA_DECLARE(plx_gibbs_kernels);

#endif
