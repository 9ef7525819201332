/* The options of `plexa train` that make an expert from images. */
#ifndef CLI_PATCH_OPTIONS_H
#define CLI_PATCH_OPTIONS_H

#include "cli/arguments.h"

typedef struct patch_size {
    size_t width, height;
} patch_size;

const char *parse_patch(char *text, void *to); /* patch_size */

typedef struct patch_request {
    patch_size size;
    const char *points, *mask;
    uint64_t samples;
    plx_patches *patches; /* once they are gathered */
} patch_request;

#define PATCH_OPTIONS(request)                                                                     \
    HEADING("finding objects, if DATA is an image or a folder"),                                   \
        OPTION("points", "FILE", parse_text, &(request).points,                                    \
               "a table of x, y and perhaps image: where the object is"),                          \
        OPTION("mask", "IMAGE|FOLDER", parse_text, &(request).mask,                                \
               "or a mask that is bright where the object is"),                                    \
        OPTION("patch", "W[xH]", parse_patch, &(request).size,                                     \
               "patch size in pixels (default: 11, or that of a folder's patches)"),               \
        OPTION("samples", "N", parse_positive, &(request).samples,                                 \
               "max patches of each class from one image (default: 4000 to 40000)")

/* Whether DATA stands for images, and not for a table. */
bool names_images(const patch_request *request, const char *data);

/* Sets request->patches, and request->size if that is 0. */
plx_status gather_patches(patch_request *request, const char *data, uint64_t seed, plx_error *err);

/* Puts a file's name before the message of a failure. */
plx_status blame(plx_status status, const char *path, plx_error *err);

#endif
