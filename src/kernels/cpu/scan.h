/* The fused kernel of a response map, for each instruction set. */
#ifndef PLX_KERNELS_CPU_SCAN_H
#define PLX_KERNELS_CPU_SCAN_H

#include "kernels/cpu/isa.h"
#include "kernels/expert.h"

enum {
    PLX_TILE_WIDTH = 240, /* cells of a map */
    PLX_TILE_HEIGHT = 32,
    PLX_STRIP = 48, /* the most cells that go through the net together */
    PLX_SLACK = 64  /* floats after a plane, which whole vectors may run into */
};

/* One thread's scratch. The planes have a line for each line of a tile's pixels. */
typedef struct plx_scan_room {
    float *planes;    /* plx_planes_size of them */
    float *values;    /* two layers of PLX_STRIP cells a unit */
    uint32_t *places; /* of the first layer's sources among the planes, for a tile's first cell */
    const uint32_t *strips; /* i x PLX_STRIP, which are the places of any other layer's */
} plx_scan_room;

/* An odd number of cache lines, so that a patch's lines fall into different sets. */
static inline size_t plx_plane_pitch(size_t n_pixels) { return plx_round_up(n_pixels, 16) | 16; }

static inline size_t plx_planes_size(const plx_folded *e) {
    size_t n_lines = PLX_TILE_HEIGHT + e->height - 1;
    return 6 * (n_lines * plx_plane_pitch(PLX_TILE_WIDTH + e->width - 1) + PLX_SLACK) +
           (size_t)e->width * (n_lines * PLX_STRIP + PLX_SLACK);
}

typedef struct plx_scan_kernels {
    /* Fills a window that is no larger than a tile. A cell's value does not depend on the tile. */
    void (*scan_tile)(const plx_window_job *tile, const plx_image *image,
                      const plx_scan_room *room);
} plx_scan_kernels;

PLX_ISA_DECLARE(plx_scan_kernels);

#endif
