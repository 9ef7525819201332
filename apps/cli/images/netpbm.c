/* PGM and PPM, raw and plain, as pgm(5) and ppm(5) describe them. */
#include <ctype.h>

#include "cli/images/reader.h"

/* A comment runs to the end of its line, and counts as that end. */
static int next_character(FILE *file) {
    int c = getc(file);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF) c = getc(file);
    return c;
}

/* It takes the one blank after the number too. */
static bool read_whole(FILE *file, size_t *number) {
    int c;
    while (isspace(c = next_character(file))) continue;
    if (!isdigit(c)) return false;
    for (*number = 0; isdigit(c); c = next_character(file))
        *number = *number >= SIZE_MAX / 10 ? SIZE_MAX : *number * 10 + (size_t)(c - '0');
    return isspace(c) || c == EOF;
}

static bool read_plain_line(const reader *r, size_t y) {
    double samples[3] = {0};
    for (size_t i = 0, sample; i < r->image->width * r->n_channels; i++) {
        if (!read_whole(r->file, &sample) || (double)sample > r->white) return false;
        samples[i % r->n_channels] = (double)sample;
        if ((i + 1) % r->n_channels == 0) put_pixel(r, i / r->n_channels, y, samples);
    }
    return true;
}

static bool read_raw_line(const reader *r, size_t y) {
    size_t width = r->image->width;
    if (fread(r->line, r->n_channels << (r->white > UINT8_MAX), width, r->file) != width)
        return false;
    put_line(r, 0, y, 1, width);
    return true;
}

plx_status read_netpbm(reader *r) {
    char magic[2] = "";
    size_t width, height, white;
    if (fread(magic, 1, 2, r->file) != 2 || !magic[1] || !strchr("2356", magic[1]))
        return fail(r->err, PLX_ERR_FORMAT,
                    "%.200s is no image; expected PNG, JPEG, PGM, PPM or npy", r->path);
    if (!read_whole(r->file, &width) || !read_whole(r->file, &height) ||
        !read_whole(r->file, &white) || !white || white > UINT16_MAX)
        return damaged(r, "expected a width, a height and a white from 1 to %d", UINT16_MAX);
    r->n_channels = strchr("36", magic[1]) ? 3 : 1, r->white = (double)white;
    plx_status status = begin_image(r, width, height, 1);
    for (size_t y = 0; status == PLX_OK && y < height; y++)
        if (!(magic[1] < '5' ? read_plain_line : read_raw_line)(r, y))
            return damaged(r, "line %zu of its pixels %s", y + 1,
                           feof(r->file) ? "is cut short" : "has something that is no sample");
    return status;
}
