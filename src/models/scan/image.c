#include "core/error.h"
#include "core/options.h"
#include "models/scan/expert.h"

plx_status plx_image_read(plx_image *image, const plx_image *given, plx_error *err) {
    PLX_TRY(plx_options_read(image, given, err));
    if (!image->pixels || !image->width || !image->height)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the image has no pixels");
    if ((unsigned)image->type > PLX_PIXEL_F32)
        return plx_fail(err, PLX_ERR_ARGUMENT, "unknown type of pixel");
    if (image->width > PLX_MOST_IMAGE_SIDE || image->height > PLX_MOST_IMAGE_SIDE)
        return plx_fail(err, PLX_ERR_LIMIT, "the image is %zu x %zu, but a side is at most %d",
                        image->width, image->height, PLX_MOST_IMAGE_SIDE);
    size_t size = plx_pixel_size(image->type), line = image->width * size;
    if (!image->stride) image->stride = line;
    if (image->stride < line || image->stride > PTRDIFF_MAX / image->height)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the image's stride is %zu bytes, but a line of it takes %zu",
                        image->stride, line);
    if (image->stride % size || (uintptr_t)image->pixels % size)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the image's lines are not aligned to %zu bytes",
                        size);
    return PLX_OK;
}

plx_status plx_check_patch(size_t width, size_t height, plx_error *err) {
    if (width && height && width <= PLX_MOST_PATCH_SIDE && height <= PLX_MOST_PATCH_SIDE)
        return PLX_OK;
    return plx_fail(err, PLX_ERR_LIMIT, "the patch is %zu x %zu, but a side is from 1 to %d", width,
                    height, PLX_MOST_PATCH_SIDE);
}

plx_status plx_check_patch_fits(const plx_image *image, size_t width, size_t height,
                                plx_error *err) {
    if (image->width >= width && image->height >= height) return PLX_OK;
    return plx_fail(err, PLX_ERR_DATA,
                    "the image of %zu x %zu is smaller than the patch of %zu x %zu", image->width,
                    image->height, width, height);
}
