/* Maps and radial basis functions on the device. Prototypes lie in panels, as in nearest.h. */
#ifndef PLX_KERNELS_GPU_PROTOTYPES_H
#define PLX_KERNELS_GPU_PROTOTYPES_H

#include "kernels/gpu/shared.h"
#include "math/map_grid.h"

/* A row is `width` cells, then its learning rate and its radius. The rate's place gets the row's
 * distance from its winner. */
typedef struct plx_map_job {
    plx_offset panels, rows;
    plx_grid grid;
    uint32_t count, width;
} plx_map_job;

/* A row is `width` inputs and then its targets. Its row of `table` gets the n_units basis values,
 * a 1, and the targets: n_columns in all. `products` sums table^T table, as pairs of floats. */
typedef struct plx_basis_job {
    plx_offset panels, biases, acts, rows, table, products;
    uint32_t count, width, n_units, n_columns;
} plx_basis_job;

enum { PLX_PRODUCTS_TILE = 16 };

#endif
