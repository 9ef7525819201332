/* Response maps. An expert is a model with one output, whose columns are the pixels of a patch. A
 * bank holds experts, and slides them over an image: r = net(PCA(normalised(patch))).
 *
 *   to train:  plx_patches_create, plx_patches_add..., plx_patches_data, then a model as usual
 *   to scan:   plx_bank_create, plx_bank_add for each expert, plx_bank_scan for each frame */
#ifndef PLEXA_SCAN_H
#define PLEXA_SCAN_H

#include "plexa/projection.h"

#define PLX_MOST_IMAGE_SIDE 1000000
#define PLX_MOST_PATCH_SIDE 128

typedef enum plx_pixel {
    PLX_PIXEL_U8 = 0,
    PLX_PIXEL_U16 = 1, /* each counts 1/257, so that white is 255 here too */
    PLX_PIXEL_F32 = 2
} plx_pixel;

/* A view of the caller's grey pixels, with x to the right and y down. */
typedef struct plx_image {
    size_t struct_size;
    const void *pixels; /* aligned for their type */
    size_t width, height;
    size_t stride; /* bytes from a row to the next; the default is no padding */
    plx_pixel type;
} plx_image;

/* It has scratch memory, so one thread uses it at a time. */
typedef struct plx_bank plx_bank;

/* Where a GPU's kernel keeps an expert and its tile of the image. */
typedef enum plx_variant {
    PLX_VARIANT_BEST = 0, /* the last of the others that all of a call's experts fit */
    PLX_VARIANT_GLOBAL = 1,
    PLX_VARIANT_LOCAL = 2,
    PLX_VARIANT_VECTOR = 3 /* local; pixels are loaded 32 bits at a time, and cells made in fours */
} plx_variant;

typedef struct plx_bank_options {
    size_t struct_size;
    const char *device; /* from PLX_DEVICES; the default, "auto", is the processor */
    int64_t threads;    /* the default is the calling thread alone */
    plx_variant variant;
} plx_bank_options;

PLX_API plx_status plx_bank_create(plx_bank **out, const plx_bank_options *options, plx_error *err);
PLX_API void plx_bank_destroy(plx_bank *bank);

typedef struct plx_expert_options {
    size_t struct_size;
    size_t patch_width, patch_height; /* the default is the model's own, or else a square */
    const char *label; /* of two classes, the one whose probability is wanted; default the second */
} plx_expert_options;

typedef struct plx_expert_info {
    size_t number; /* the lowest that was free, from 0 */
    size_t patch_width, patch_height;
} plx_expert_info;

/* Copies a model whose net is a stack of layers. *info lasts until the expert is removed. */
PLX_API plx_status plx_bank_add(plx_bank *bank, const plx_model *model,
                                const plx_expert_options *options, const plx_expert_info **info,
                                plx_error *err);
PLX_API plx_status plx_bank_remove(plx_bank *bank, size_t expert, plx_error *err);

/* An expert's work in one frame. The map has a cell for each patch that lies within the region:
 * (width - patch_width + 1) x (height - patch_height + 1). Cell (0, 0) is for the patch whose
 * centre is the pixel (x + patch_width / 2, y + patch_height / 2). */
typedef struct plx_region {
    size_t expert;
    int64_t x, y;         /* its top left pixel */
    size_t width, height; /* 0 reaches to the image's edge */
    float *map;
    size_t map_stride; /* floats from a row to the next; 0 for no padding */
} plx_region;

/* Fills each region's map; if a region is wrong, none. On the CPU a cell has the same bits in any
 * region. It allocates nothing, except that a GPU's arena grows to hold the largest frame so far.
 */
PLX_API plx_status plx_bank_scan(plx_bank *bank, const plx_image *image, const plx_region *regions,
                                 size_t count, plx_error *err);

typedef struct plx_peak {
    size_t x, y; /* a cell of the map */
    float response;
} plx_peak;

/* The highest cells of at least `threshold` that no other within `radius` columns and rows beats,
 * falling; of equal cells the first wins. The map has no padding. It returns how many it wrote. */
PLX_API size_t plx_find_peaks(const float *map, size_t width, size_t height, size_t radius,
                              float threshold, plx_peak *peaks, size_t most);

/* Collects patches to train an expert on. */
typedef struct plx_patches plx_patches;

typedef struct plx_patches_options {
    size_t struct_size;
    size_t width, height; /* the default is 11, and a square */
    size_t samples; /* max patches of each class to draw from one image; the default is 4000 */
    uint64_t seed;
    plx_listener listener;
} plx_patches_options;

typedef struct plx_point {
    int64_t x, y;
} plx_point;

PLX_API plx_status plx_patches_create(plx_patches **out, const plx_patches_options *options,
                                      plx_error *err);
PLX_API void plx_patches_destroy(plx_patches *patches);

/* An image of the patch's size. A larger one is background throughout, and patches are drawn. */
PLX_API plx_status plx_patches_add(plx_patches *patches, const plx_image *image, bool is_object,
                                   plx_error *err);
/* The patches centred on the points and on their eight neighbours show the object. Those more than
 * 3 pixels, and a quarter of the patch, from all points are background, and half of them are drawn
 * near the points. */
PLX_API plx_status plx_patches_add_points(plx_patches *patches, const plx_image *image,
                                          const plx_point *points, size_t count, plx_error *err);
/* A patch shows the object if the mask at its centre is above half of the mask's greatest value. */
PLX_API plx_status plx_patches_add_mask(plx_patches *patches, const plx_image *image,
                                        const plx_image *mask, plx_error *err);

/* A row for each patch, with the target 1 for the object and 0 for background. The table belongs to
 * `patches`, and lasts until the next call on them. */
PLX_API plx_status plx_patches_data(plx_patches *patches, const plx_data **data, plx_error *err);

#endif
