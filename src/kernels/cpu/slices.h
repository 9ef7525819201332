/* Single links, 16 pieces side by side. A piece is up to 256 links into one unit, by rising source.
 * A link is its weight and the gap from the last source: 6 bytes, read in one stream. */
#ifndef PLX_KERNELS_CPU_SLICES_H
#define PLX_KERNELS_CPU_SLICES_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/isa.h"

enum { PLX_SLICE_WIDTH = 16, PLX_LONGEST_PIECE = 256 };

/* The nth link of each piece. */
typedef struct plx_slice_row {
    float weights[PLX_SLICE_WIDTH];
    uint16_t gaps[PLX_SLICE_WIDTH];
} plx_slice_row;

/* The lengths fall from the first piece to the last. */
typedef struct plx_slice {
    uint32_t first_sources[PLX_SLICE_WIDTH];
    uint16_t lengths[PLX_SLICE_WIDTH];
    plx_slice_row *rows;
} plx_slice;

typedef struct plx_slice_kernels {
    /* Each piece's weighted sum. */
    void (*sum)(const plx_slice *slices, size_t count, const float *outputs, float *sums);
} plx_slice_kernels;

PLX_ISA_DECLARE(plx_slice_kernels);

#endif
