/* Writing a response map: its numbers as npy, or its colours as a PNG with a palette. */
#include <math.h>
#include <png.h>
#include <stdlib.h>

#include "cli/failure.h"
#include "cli/images/image.h"
#include "cli/plot/canvas.h"
#include "plexa/export.h"

enum { NPY_HEADER = 128, N_SHADES = 256 };

static plx_status write_npy(FILE *file, void *context, plx_error *err) {
    const response_map *map = context;
    (void)err;
    char header[NPY_HEADER];
    snprintf(header, sizeof header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu)}",
             map->height, map->width);
    fprintf(file, "\x93NUMPY\1%c%c%c%-*s\n", 0, NPY_HEADER - 10, 0, NPY_HEADER - 11, header);
    fwrite(map->cells, sizeof(float) * map->width, map->height, file);
    return PLX_OK;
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

static plx_status write_png(FILE *file, void *context, plx_error *err) {
    const response_map *map = context;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
    png_infop info = png_create_info_struct(png);
    png_bytep line = malloc(map->width);
    png_init_io(png, file);
    bool is_whole = info && line && try_to_paint(png, info, map, line);
    png_destroy_write_struct(&png, &info);
    free(line);
    /* plx_write_file tells of a failed write. */
    return is_whole || ferror(file) ? PLX_OK : fail(err, PLX_ERR_MEMORY, "out of memory");
}

plx_status write_map(const response_map *map, const char *path, bool as_png, plx_error *err) {
    return plx_write_file(path, as_png ? write_png : write_npy, (void *)map, err);
}
