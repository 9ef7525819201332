/* Image files. */
#ifndef CLI_IMAGES_IMAGE_H
#define CLI_IMAGES_IMAGE_H

#include "plexa/scan.h"

/* What shows through a transparent pixel. */
typedef enum ground { ON_BLACK = 0, ON_WHITE = 1 } ground;

/* Reads PNG, JPEG, PGM, PPM or npy as grey; the content tells which. "-" is standard input. Free
 * the image whatever the result. */
plx_status read_image(plx_image *image, const char *path, ground behind, plx_error *err);
void free_image(plx_image *image);

/* By its extension, for picking the images in a folder. */
bool has_image_name(const char *path);

typedef struct response_map {
    const float *cells;
    size_t width, height;
    double least, most; /* the ends of a heat map's colours */
} response_map;

/* After a failure an old file is whole. */
plx_status write_map(const response_map *map, const char *path, bool as_png, plx_error *err);

#endif
