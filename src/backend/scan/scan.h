/* Response maps on each device. docs/response-maps.md has the algebra. */
#ifndef PLX_BACKEND_SCAN_SCAN_H
#define PLX_BACKEND_SCAN_SCAN_H

#include "backend/gpu/kernels/scan.h"
#include "core/memory.h"
#include "math/transfers.h"
#include "plexa/scan.h"

/* A unit gives transfer(weights . sources + shift, bias). */
typedef struct plx_plain_layer {
    size_t n_units, n_sources;
    plx_transfer transfer;
    double *weights, *shifts, *biases; /* a row of weights for each unit */
} plx_plain_layer;

typedef struct plx_expert {
    plx_expert_info info;

    /* As the model has it. The normalised patch u becomes (u - centres) x scales, then goes through
     * the map, if that has units, and the layers. */
    double spread; /* as in plx_folded */
    double *centres, *scales;
    plx_plain_layer map, layers[PLX_MOST_SCAN_LAYERS];
    size_t n_layers;
    double scale, offset;

    plx_folded *folded;
    plx_offset on_gpu;
    plx_arena owned;
} plx_expert;

/* Sets `folded`. */
plx_status plx_expert_fold(plx_expert *expert, plx_error *err);

/* Everything in it has been checked, and the image's stride is set. */
typedef struct plx_scan_frame {
    plx_image image;
    plx_expert *const *experts;
    const plx_region *regions;
    size_t count;
} plx_scan_frame;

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

static inline plx_window_job plx_frame_window(const plx_scan_frame *frame, size_t index) {
    const plx_region *r = &frame->regions[index];
    const plx_expert *expert = frame->experts[r->expert];
    const plx_image *image = &frame->image;
    size_t x = (size_t)r->x, y = (size_t)r->y;
    size_t width = (r->width ? r->width : image->width - x) - expert->info.patch_width + 1;
    size_t height = (r->height ? r->height : image->height - y) - expert->info.patch_height + 1;
    const unsigned char *line = (const unsigned char *)image->pixels + y * image->stride;
    return (plx_window_job){expert, line + x * plx_pixel_size(image->type), width, height,
                            r->map, r->map_stride ? r->map_stride : width};
}

/* A device's state starts with this. */
typedef struct plx_scanner plx_scanner;
struct plx_scanner {
    /* Gets ready for a folded expert. A failure changes nothing. */
    plx_status (*add)(plx_scanner *self, plx_expert *expert, plx_error *err);
    void (*remove)(plx_scanner *self, plx_expert *expert); /* may be NULL */
    plx_status (*scan)(plx_scanner *self, const plx_scan_frame *frame, plx_error *err);
    void (*destroy)(plx_scanner *self);
};

/* Once *out is set, the caller destroys it, also after a failure. */
plx_status plx_scanner_plain(plx_scanner **out, plx_error *err);
plx_status plx_scanner_on_cpu(plx_scanner **out, int64_t threads, plx_error *err);
plx_status plx_scanner_on_gpu(plx_scanner **out, const char *device, plx_variant variant,
                              plx_error *err);

#endif
