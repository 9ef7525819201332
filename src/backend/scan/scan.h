/* Response maps on each device. docs/developers/internals.md has the algebra. */
#ifndef PLX_BACKEND_SCAN_SCAN_H
#define PLX_BACKEND_SCAN_SCAN_H

#include "kernels/expert.h"

/* Sets `folded`. */
plx_status plx_expert_fold(plx_expert *expert, plx_error *err);

/* Everything in it has been checked, and the image's stride is set. */
typedef struct plx_scan_frame {
    plx_image image;
    plx_expert *const *experts;
    const plx_region *regions;
    size_t count;
} plx_scan_frame;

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
