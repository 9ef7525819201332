/* Telling an image's format, and making its pixels grey. */
#include <errno.h>
#include <math.h>
#include <sys/stat.h>

#include "cli/images/reader.h"

enum { MAX_PIXEL_BYTES = 32 }; /* four channels of doubles */

plx_status begin_image(reader *r, size_t width, size_t height, double most_per_byte) {
    if (!width || !height) return damaged(r, "it is %zu x %zu pixels", width, height);
    if (width > PLX_MOST_IMAGE_SIDE || height > PLX_MOST_IMAGE_SIDE || width * height > MAX_PIXELS)
        return fail(r->err, PLX_ERR_LIMIT,
                    "%.200s claims %zu x %zu pixels; the limits are %d a side and %d in all",
                    r->path, width, height, PLX_MOST_IMAGE_SIDE, MAX_PIXELS);
    if ((double)(width * height) > most_per_byte * r->size)
        return damaged(r, "it claims %zu x %zu pixels, but has only %.0f bytes", width, height,
                       r->size);
    plx_pixel type = r->white == UINT8_MAX    ? PLX_PIXEL_U8
                     : r->white == UINT16_MAX ? PLX_PIXEL_U16
                                              : PLX_PIXEL_F32;
    r->pixels = calloc(width * height, (size_t)1 << type);
    r->line = calloc(width, MAX_PIXEL_BYTES);
    *r->image = (plx_image){sizeof *r->image, r->pixels, width, height, 0, type};
    if (r->pixels && r->line) return PLX_OK;
    return fail(r->err, PLX_ERR_MEMORY, "%.200s: out of memory for %zu x %zu pixels", r->path,
                width, height);
}

/* The weights are those of ITU-R BT.601, as in JPEG. */
void put_pixel(const reader *r, size_t x, size_t y, const double *samples) {
    size_t at = y * r->image->width + x;
    double grey = samples[0];
    if (r->n_channels >= 3) grey += 0.587 * (samples[1] - grey) + 0.114 * (samples[2] - grey);
    if (r->n_channels % 2 == 0 && r->white > 0)
        grey += (1 - samples[r->n_channels - 1] / r->white) * (r->behind * r->white - grey);
    if (r->image->type == PLX_PIXEL_U8)
        ((uint8_t *)r->pixels)[at] = (uint8_t)lrint(grey);
    else if (r->image->type == PLX_PIXEL_U16)
        ((uint16_t *)r->pixels)[at] = (uint16_t)lrint(grey);
    else
        ((float *)r->pixels)[at] = (float)(r->white > 0 ? grey * UINT8_MAX / r->white : grey);
}

void put_line(const reader *r, size_t x, size_t y, size_t step, size_t count) {
    const unsigned char *at = r->line;
    bool is_wide = r->white > UINT8_MAX;
    if (r->image->type == PLX_PIXEL_U8 && r->n_channels == 1 && step == 1) {
        memcpy((uint8_t *)r->pixels + y * r->image->width + x, at, count);
        return;
    }
    for (double samples[4] = {0}; count--; x += step) {
        for (size_t c = 0; c < r->n_channels; c++, at += 1 + is_wide)
            samples[c] = is_wide ? at[0] << 8 | at[1] : at[0];
        put_pixel(r, x, y, samples);
    }
}

static plx_status read_content(reader *r) {
    struct stat about;
    if (fstat(fileno(r->file), &about) == 0 && S_ISREG(about.st_mode))
        r->size = (double)about.st_size;
    int first = getc(r->file);
    if (ferror(r->file))
        return fail(r->err, PLX_ERR_IO, "cannot read %.200s: %s", r->path, strerror(errno));
    if (first == EOF) return fail(r->err, PLX_ERR_FORMAT, "%.200s is empty", r->path);
    ungetc(first, r->file);
    switch (first) {
    case 0x89: return read_png(r);
    case 0xff: return read_jpeg(r);
    case 'P': return read_netpbm(r);
    case 0x93: return read_npy(r);
    default:
        return fail(r->err, PLX_ERR_FORMAT,
                    "%.200s is no image; expected PNG, JPEG, PGM, PPM or npy", r->path);
    }
}

plx_status read_image(plx_image *image, const char *path, ground behind, plx_error *err) {
    reader r = {.file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb"),
                .path = path,
                .size = INFINITY,
                .behind = behind,
                .image = image,
                .err = err};
    *image = (plx_image){0};
    if (!r.file) return fail(err, PLX_ERR_IO, "cannot open %.200s: %s", path, strerror(errno));
    errno = 0;
    plx_status status = read_content(&r);
    if (status == PLX_ERR_FORMAT && errno == ENOMEM) /* the decoders have one kind of failure */
        status = fail(err, PLX_ERR_MEMORY, "%.200s: out of memory", path);
    if (r.file != stdin) fclose(r.file);
    free(r.line);
    return status;
}

void free_image(plx_image *image) {
    free((void *)image->pixels);
    image->pixels = NULL;
}

bool has_image_name(const char *path) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".pgm",
                                             ".ppm", ".pnm", ".npy",  NULL};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && extensions[i]; i++)
        if (strcasecmp(extension, extensions[i]) == 0) return true;
    return false;
}
