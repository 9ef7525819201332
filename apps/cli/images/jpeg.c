#include <setjmp.h>

#include "cli/images/reader.h"

/* These need stdio.h first, and each other in this order. */
#include <jpeglib.h>

#include <jerror.h>

enum { MAX_PER_BYTE = 8 * 64 }; /* a bit for each block */

typedef struct decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf failure;
    reader *r;
} decoder;

static void give_up(j_common_ptr jpeg) {
    decoder *self = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    (void)damaged(self->r, "%s", message);
    longjmp(self->failure, 1);
}

/* After most warnings libjpeg makes up the pixels that it lacks. These few are about stray bytes
 * and header fields that it does not need, and leave every pixel as stored. */
static void check_warning(j_common_ptr jpeg, int level) {
    switch (jpeg->err->msg_code) {
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
    case JWRN_ADOBE_XFORM: break;
    default:
        if (level < 0) give_up(jpeg);
    }
}

/* Adobe's programs, which write these files, store each ink inverted. */
static void put_inks(const reader *r, size_t y) {
    for (size_t x = 0; x < r->image->width; x++) {
        const unsigned char *inks = r->line + 4 * x;
        double light = inks[3] / 255.0;
        put_pixel(r, x, y, (double[]){inks[0] * light, inks[1] * light, inks[2] * light});
    }
}

static plx_status decode(decoder *self) {
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    reader *r = self->r;
    if (setjmp(self->failure)) return PLX_ERR_FORMAT;
    jpeg_create_decompress(jpeg);
    jpeg_stdio_src(jpeg, r->file);
    jpeg_read_header(jpeg, TRUE);
    bool has_inks = jpeg->out_color_space == JCS_CMYK;
    if (!has_inks) jpeg->out_color_space = JCS_GRAYSCALE;
    r->n_channels = has_inks ? 3 : 1, r->white = UINT8_MAX;
    plx_status status = begin_image(r, jpeg->image_width, jpeg->image_height,
                                    jpeg->arith_code ? MAX_PIXELS : MAX_PER_BYTE);
    if (status != PLX_OK) return status;
    jpeg_start_decompress(jpeg);
    for (size_t y = 0; y < r->image->height; y++) {
        jpeg_read_scanlines(jpeg, &r->line, 1);
        if (has_inks)
            put_inks(r, y);
        else
            put_line(r, 0, y, 1, r->image->width);
    }
    return PLX_OK;
}

plx_status read_jpeg(reader *r) {
    decoder self = {.r = r};
    self.jpeg.err = jpeg_std_error(&self.errors), self.jpeg.client_data = &self;
    self.errors.error_exit = give_up, self.errors.emit_message = check_warning;
    plx_status status = decode(&self);
    jpeg_destroy_decompress(&self.jpeg);
    return status;
}
