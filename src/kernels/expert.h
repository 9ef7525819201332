/* The net of a response map, and a window of pixels for it. */
#ifndef PLX_KERNELS_EXPERT_H
#define PLX_KERNELS_EXPERT_H

#include "core/memory.h"
#include "kernels/gpu/scan.h"
#include "math/activations.h"
#include "plexa/scan.h"

/* A unit gives transfer(weights . sources + shift, bias). */
typedef struct plx_plain_layer {
    size_t n_units, n_sources;
    plx_act act;
    double *weights, *shifts, *biases; /* a row of weights for each unit */
} plx_plain_layer;

typedef struct plx_expert {
    plx_expert_info info;

    /* As the model has it. The normalised patch u becomes (u - centres) x scales, then goes through
     * the map, if that has units, and the layers. */
    double spread; /* as in plx_folded */
    double *centres, *scales;
    plx_plain_layer map, layers[PLX_MAX_SCAN_LAYERS];
    size_t n_layers;
    double scale, offset;

    plx_folded *folded;
    plx_offset on_gpu;
    plx_arena owned;
} plx_expert;

/* A region, with its defaults filled in. */
typedef struct plx_window_job {
    const plx_expert *expert;
    const unsigned char *pixels; /* its top left one */
    size_t width, height;        /* of the map */
    float *map;
    size_t map_stride;
} plx_window_job;

static inline size_t plx_pixel_size(plx_pixel type) { return (size_t)1 << type; }
static inline float plx_pixel_unit(plx_pixel type) {
    return type == PLX_PIXEL_U16 ? 1.0f / 257 : 1;
}

static inline float plx_pixel_at(const void *line, plx_pixel type, size_t x) {
    if (type == PLX_PIXEL_U8) return ((const uint8_t *)line)[x];
    return type == PLX_PIXEL_U16 ? (float)((const uint16_t *)line)[x] : ((const float *)line)[x];
}

#endif
