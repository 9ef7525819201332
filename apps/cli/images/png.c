#include <png.h>

#include "cli/images/reader.h"

enum { MAX_PER_BYTE = 8 * 1032 }; /* pixels of one bit, at deflate's greatest ratio */

static void give_up(png_structp png, const char *message) {
    const reader *r = png_get_error_ptr(png);
    (void)damaged(r, "%.200s", feof(r->file) ? "the PNG is cut short" : message);
    png_longjmp(png, 1);
}

static void ignore(png_structp png, const char *message) { (void)png, (void)message; }

/* An interlaced file is seven small images, whose pixels go to their places one by one. */
static void read_pass(png_structp png, const reader *r, int pass) {
    png_uint_32 width = (png_uint_32)r->image->width, height = (png_uint_32)r->image->height;
    size_t count = PNG_PASS_COLS(width, pass);
    for (size_t i = 0; count && i < PNG_PASS_ROWS(height, pass); i++) {
        png_read_row(png, r->line, NULL);
        put_line(r, (size_t)PNG_PASS_START_COL(pass), PNG_ROW_FROM_PASS_ROW(i, pass),
                 (size_t)PNG_PASS_COL_OFFSET(pass), count);
    }
}

static plx_status decode(png_structp png, png_infop info, reader *r) {
    if (setjmp(png_jmpbuf(png))) return PLX_ERR_FORMAT;
    png_init_io(png, r->file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    r->white = png_get_bit_depth(png, info) == 16 ? UINT16_MAX : UINT8_MAX;
    plx_status status = begin_image(r, png_get_image_width(png, info),
                                    png_get_image_height(png, info), MAX_PER_BYTE);
    if (status != PLX_OK) return status;
    png_set_expand(png);
    png_read_update_info(png, info);
    r->n_channels = png_get_channels(png, info);
    bool is_interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    for (int pass = 0; is_interlaced && pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
        read_pass(png, r, pass);
    for (size_t y = 0; !is_interlaced && y < r->image->height; y++) {
        png_read_row(png, r->line, NULL);
        put_line(r, 0, y, 1, r->image->width);
    }
    png_read_end(png, NULL);
    return PLX_OK;
}

plx_status read_png(reader *r) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, r, give_up, ignore);
    png_infop info = png_create_info_struct(png);
    plx_status status = info ? decode(png, info, r) : fail(r->err, PLX_ERR_MEMORY, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}
