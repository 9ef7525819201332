/* The heavy loops of maps and of radial basis functions, on a search's GPU. */
#ifndef PLX_BACKEND_NEAREST_ON_GPU_H
#define PLX_BACKEND_NEAREST_ON_GPU_H

#include "backend/gpu/device.h"
#include "backend/nearest/codebook.h"
#include "kernels/gpu/prototypes.h"

/* Rows come in windows, laid out as in kernels/gpu/prototypes.h. `fill` writes some from `first`
 * on, or gives false to stop. */
typedef struct plx_row_source {
    size_t count;
    bool (*fill)(void *context, size_t first, size_t count, float *rows);
    void *context;
} plx_row_source;

/* A step after each row. It adds the rows' distances from their winners to *loss. */
plx_status plx_gpu_learn_map(plx_gpu *gpu, plx_codebook *book, plx_grid grid, plx_row_source rows,
                             double *loss, plx_error *err);

/* Each prototype has a bias, and a radial plx_act. */
typedef struct plx_bases {
    const plx_codebook *book;
    const float *biases;
    const uint32_t *acts;
} plx_bases;

/* A row of `table` gets the basis values of one of `rows`, and a 1. */
plx_status plx_gpu_basis_values(plx_gpu *gpu, plx_bases bases, const float *rows, size_t count,
                                float *table, plx_error *err);
/* With G such a table and T the targets: G^T [G T], from the diagonal on. */
plx_status plx_gpu_normal_equations(plx_gpu *gpu, plx_bases bases, plx_row_source rows,
                                    size_t n_targets, double *normal, plx_error *err);

#endif
