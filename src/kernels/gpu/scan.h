/* A folded expert, as the processor and a GPU both read it, and a GPU's frame. */
#ifndef PLX_KERNELS_GPU_SCAN_H
#define PLX_KERNELS_GPU_SCAN_H

#include "kernels/gpu/shared.h"
#include "math/vec.h"

enum { PLX_SCAN_PANEL = 8, PLX_MAX_SCAN_LAYERS = 16 };

/* A unit gives transfer(sum x factor + shift, bias), where the factor is the patch's in the first
 * layer and else 1. Weights lie as [unit / 8][source][unit % 8], and all three arrays are padded
 * with zeros. Their places are in words from the expert's start. */
typedef struct plx_folded_layer {
    uint32_t n_units, n_sources, act;
    uint32_t weights, shifts, biases;
} plx_folded_layer;

/* The first layer's sources are steps between neighbouring pixels: those to the right, line by
 * line; then those down the centre column; and last the centre pixel itself. */
typedef struct plx_folded {
    uint32_t words; /* with the arrays, which follow */
    uint32_t width, height;
    uint32_t n_layers; /* at least two; the last has one unit */
    uint32_t widest;   /* the most units in a layer, padded */
    float spread; /* the factor is this over the patch's centred length; 0 for no normalising */
    float scale, offset; /* from the last unit to the response */
    plx_folded_layer layers[PLX_MAX_SCAN_LAYERS];
} plx_folded;

/* A region is cut into tiles of at most one cell, or PLX_SCAN_CELLS, for each item. */
typedef struct plx_scan_region {
    plx_offset expert, pixels, map;
    uint32_t pitch;         /* pixels from a line to the next; a line starts on a word */
    uint32_t left;          /* the region's first column in those lines */
    uint32_t width, height; /* of the map, which has no gaps */
    uint32_t tile_width, tile_height, first_tile, unused;
} plx_scan_region;

typedef struct plx_scan_job {
    plx_offset regions, scratch;
    uint32_t n_regions, n_tiles, n_groups;
    uint32_t scratch_words; /* for a group, if an expert has more than one hidden layer */
    uint32_t pixel_bytes, loads_words;
    float pixel_unit, flat_share, flat_floor;
} plx_scan_job;

enum { PLX_SCAN_LOCAL_WORDS = 8000 }; /* for an expert and the pixels of its tile */
enum { PLX_SCAN_CELLS = 4 };

/* Of a tile's lines in local memory. Items that lie four words apart meet different banks if it is
 * odd, and the last of them may read past the tile. */
PLX_INLINE uint32_t plx_scan_pitch(uint32_t tile_width, uint32_t patch_width, uint32_t cells) {
    return ((tile_width + cells - 1) / cells * cells + patch_width - 1) | (cells > 1);
}

#endif
