/* Writing a response map: its numbers as npy, or its colours as a PNG with a palette. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/failure.h"
#include "cli/images/image.h"
#include "cli/plot/canvas.h"

enum { NPY_HEADER = 128, N_SHADES = 256 };

static bool write_npy(const response_map *map, FILE *file) {
    char header[NPY_HEADER];
    snprintf(header, sizeof header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu)}",
             map->height, map->width);
    fprintf(file, "\x93NUMPY\1%c%c%c%-*s\n", 0, NPY_HEADER - 10, 0, NPY_HEADER - 11, header);
    return fwrite(map->cells, sizeof(float) * map->width, map->height, file) == map->height;
}

static void give_up(png_structp png, const char *message) {
    (void)message;
    png_longjmp(png, 1);
}

static void paint(png_structp png, png_infop info, const response_map *map, png_bytep line) {
    png_color palette[N_SHADES];
    for (size_t i = 0; i < N_SHADES; i++) {
        colour c = shade((double)i / (N_SHADES - 1));
        palette[i] = (png_color){(png_byte)lrint(255 * c.r), (png_byte)lrint(255 * c.g),
                                 (png_byte)lrint(255 * c.b)};
    }
    png_set_IHDR(png, info, (png_uint_32)map->width, (png_uint_32)map->height, 8,
                 PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(png, info, palette, N_SHADES);
    png_set_compression_level(png, 3);
    png_write_info(png, info);
    double scale = map->most > map->least ? (N_SHADES - 1) / (map->most - map->least) : 0;
    for (size_t y = 0; y < map->height; y++) {
        for (size_t x = 0; x < map->width; x++) {
            double level = (map->cells[y * map->width + x] - map->least) * scale;
            line[x] = level > 0 ? (png_byte)lrint(level < N_SHADES - 1 ? level : N_SHADES - 1) : 0;
        }
        png_write_row(png, line);
    }
    png_write_end(png, NULL);
}

static bool try_to_paint(png_structp png, png_infop info, const response_map *map, png_bytep line) {
    if (setjmp(png_jmpbuf(png))) return false;
    paint(png, info, map, line);
    return true;
}

static bool write_png(const response_map *map, FILE *file) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
    png_infop info = png_create_info_struct(png);
    png_bytep line = malloc(map->width);
    png_init_io(png, file);
    bool is_whole = info && line && try_to_paint(png, info, map, line);
    png_destroy_write_struct(&png, &info);
    free(line);
    return is_whole;
}

plx_status write_map(const response_map *map, const char *path, bool as_png, plx_error *err) {
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s.%ld.tmp", path, (long)getpid());
    FILE *file = fopen(draft, "wbx");
    if (!file) return fail(err, PLX_ERR_IO, "cannot write %.300s: %s", path, strerror(errno));
    bool is_whole = (as_png ? write_png : write_npy)(map, file) && fflush(file) == 0 &&
                    fsync(fileno(file)) == 0;
    if (fclose(file) == 0 && is_whole && rename(draft, path) == 0) return PLX_OK;
    int cause = errno;
    unlink(draft);
    return fail(err, PLX_ERR_IO, "cannot write %.300s: %s", path, strerror(cause));
}
