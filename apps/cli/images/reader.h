/* What the readers of each format share. But for npy, they hold one line of the file at a time. */
#ifndef CLI_IMAGES_READER_H
#define CLI_IMAGES_READER_H

#include <stdlib.h>
#include <string.h>

#include "cli/failure.h"
#include "cli/images/image.h"

#ifndef MAX_PIXELS
#define MAX_PIXELS 2000000000
#endif

typedef struct reader {
    FILE *file;
    const char *path;
    double size; /* of the file; infinite for a pipe */
    ground behind;
    plx_image *image;
    void *pixels;
    unsigned char *line; /* for the format's own use; it is freed for it */
    size_t n_channels;   /* grey, grey and alpha, RGB, or RGB and alpha */
    double white;        /* the greatest sample; 0 if samples count as they are */
    plx_error *err;
} reader;

#define damaged(r, format, ...)                                                                    \
    fail((r)->err, PLX_ERR_FORMAT, "%.200s is damaged: " format, (r)->path, __VA_ARGS__)

/* After n_channels and white are set. The format packs at most this many pixels into a byte. It
 * makes a line of 8 bytes a sample. */
plx_status begin_image(reader *r, size_t width, size_t height, double most_per_byte);
void put_pixel(const reader *r, size_t x, size_t y, const double *samples);
/* `count` pixels from r->line, whose samples are bytes or, above 255, pairs with the high one
 * first. They go to every `step`th column from x on. */
void put_line(const reader *r, size_t x, size_t y, size_t step, size_t count);

plx_status read_png(reader *r);
plx_status read_jpeg(reader *r);
plx_status read_netpbm(reader *r);
plx_status read_npy(reader *r);

#endif
