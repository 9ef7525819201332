/* Prototypes of one width, in the panels that the kernels read. */
#ifndef PLX_BACKEND_NEAREST_CODEBOOK_H
#define PLX_BACKEND_NEAREST_CODEBOOK_H

#include "kernels/cpu/nearest.h"
#include "runtime/pool.h"

plx_status plx_nearest_kernels_pick(const plx_nearest_kernels **kernels, plx_error *err);

/* It starts zeroed, and its padding stays 0. */
typedef struct plx_codebook {
    const plx_nearest_kernels *kernels;
    plx_floats panels;
    size_t count, width;
} plx_codebook;

/* Makes `count` prototypes of zeros, in place of any that it had. */
plx_status plx_codebook_start(plx_codebook *book, size_t count, size_t width, plx_error *err);
plx_status plx_codebook_append(plx_codebook *book, const float *prototype, plx_error *err);
void plx_codebook_free(plx_codebook *book);

static inline float *plx_codebook_cell(const plx_codebook *book, size_t unit, size_t column) {
    return book->panels.at + plx_panel_index(book->width, column, unit);
}

void plx_codebook_get(const plx_codebook *book, size_t unit, float *prototype);
void plx_codebook_set(plx_codebook *book, size_t unit, const float *prototype);

/* A table has plx_padded(book->count) numbers for each row. The pool may be NULL, and changes no
 * result. */
void plx_codebook_compare(const plx_codebook *book, plx_score score, const float *rows,
                          size_t count, float *table, plx_pool *pool);
/* As the kernel `blend`. */
void plx_codebook_blend(plx_codebook *book, const float *keep, const float *rows, size_t count,
                        const float *table, plx_pool *pool);

/* Fills one row of a table with numbers that fall as the prototypes get nearer: the distance over
 * the cells that are not NaN, or the negated product. It gives the first of the least. */
size_t plx_codebook_rank(const plx_codebook *book, plx_score score, const float *row, float *table);

/* w += share (x - w), over the cells that are not NaN; then to length 1 if it `normalises`. */
void plx_codebook_pull(plx_codebook *book, size_t unit, const float *x, float share,
                       bool normalises);

/* To length 1, unless it is all 0. */
void plx_normalise(float *x, size_t width);
bool plx_has_missing(const float *x, size_t width);

#endif
