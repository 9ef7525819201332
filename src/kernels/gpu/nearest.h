#ifndef PLX_KERNELS_GPU_NEAREST_H
#define PLX_KERNELS_GPU_NEAREST_H

#include "kernels/gpu/shared.h"

/* For each of `count` rows, the two prototypes with the least offset - (row - mean) . w. The
 * prototypes lie in panels of 16, each with `depth` columns, and those that pad have a NaN offset.
 */
typedef struct plx_nearest_job {
    plx_offset panels, offsets, mean, rows, best;
    uint32_t count, width, depth, n_panels;
} plx_nearest_job;

enum { PLX_NEAREST_ROWS = 64 }; /* for a group */

#endif
