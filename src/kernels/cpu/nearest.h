/* The kernels that compare rows with prototypes, built once for each instruction set.
 *
 * Prototypes lie in panels, as a bundle's weights do. Each has a vector lane of its own and sums
 * its columns in rising order, so equal prototypes get bit-equal scores wherever they lie. */
#ifndef PLX_KERNELS_CPU_NEAREST_H
#define PLX_KERNELS_CPU_NEAREST_H

#include "graph/params.h"
#include "kernels/cpu/isa.h"

/* A sum over the columns of a row x and a prototype w. */
typedef enum plx_score {
    PLX_PRODUCT,  /* x w */
    PLX_DISTANCE, /* (x - w)^2 */
    PLX_EXCESS,   /* max(w - x, 0), which is exactly 0 if x lies in Fuzzy ART's box w */
    PLX_N_SCORES
} plx_score;

/* `count` rows of `width`, against the prototypes of some neighbouring panels. */
typedef struct plx_comparison {
    float *panels;
    size_t n_panels, width;
    const float *rows;
    size_t count;
    float *table;  /* a number for each row and prototype, */
    size_t stride; /* this many from one row to the next */
} plx_comparison;

typedef struct plx_nearest_kernels {
    /* Fills the table with scores. */
    void (*compare[PLX_N_SCORES])(const plx_comparison *comparison);
    /* w_j = keep_j w_j + the sum over the rows r of table[r][j] x_r. A NULL `keep` means 1. */
    void (*blend)(const plx_comparison *comparison, const float *keep);
    /* One row against one other. */
    float (*pair[PLX_N_SCORES])(const float *x, const float *w, size_t width);

    /* These take a count that is a multiple of PLX_PANEL. */
    /* The first of the least; 0 if there is only NaN. */
    size_t (*least)(const float *scores, size_t count);
    /* The two least of offset - product, and how far apart they are. The products are spent. */
    float (*two_least)(float *products, const float *offsets, size_t count, uint32_t places[2]);
    /* Squared distances from a row, after each prototype has moved the share g of its way to
     * another row: d = (1 - g) d + g apart - g (1 - g) moved, which is Stewart's theorem. */
    void (*follow)(float *distances, const float *shares, const float *moved, float apart,
                   size_t count);
    /* a = exp(-b s) */
    void (*gaussians)(const float *s, const float *b, float *a, size_t count);

    void (*add_scaled)(float *to, float factor, const float *x, size_t count);
    /* to = x - centre. It gives the squared length of that. */
    float (*centre)(float *to, const float *x, const float *centre, size_t count);
    /* to += the sum over four rows r of factors[r] rows[r], in double. */
    void (*add_four)(double *to, const double *factors, const double *rows, size_t stride,
                     size_t count);
    void (*accumulate)(double *to, const float *x, size_t count);
    /* For each of `count` sets of bits, how many it shares with x. */
    void (*count_shared)(const uint64_t *sets, size_t n_words, size_t count, const uint64_t *x,
                         double *shared);
} plx_nearest_kernels;

PLX_ISA_DECLARE(plx_nearest_kernels);

#endif
