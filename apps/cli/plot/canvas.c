#include "cli/plot/canvas.h"

#include <cairo/cairo-svg.h>
#include <math.h>
#include <string.h>

#include "cli/failure.h"
#include "cli/report.h"

#define PIXELS_A_POINT 1.5

enum { LONGEST = 120, SMALLEST_TEXT = 7 }; /* bytes, and points */

const colour ink = {0.13, 0.13, 0.15}, faint = {0.89, 0.89, 0.9}, paper = {1, 1, 1};

typedef struct picture {
    bool is_svg;
    double width, height;
    bool (*draw)(cairo_t *cr, void *context);
    void *context;
    bool has_complained;
} picture;

/* plx_write_file finds any error, and knows its cause. */
static cairo_status_t put_bytes(void *file, const unsigned char *bytes, unsigned count) {
    fwrite(bytes, 1, count, file);
    return CAIRO_STATUS_SUCCESS;
}

static plx_status render(FILE *file, void *context, plx_error *err) {
    picture *p = context;
    cairo_surface_t *surface =
        p->is_svg ? cairo_svg_surface_create_for_stream(put_bytes, file, p->width, p->height)
                  : cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(p->width * PIXELS_A_POINT),
                                               (int)(p->height * PIXELS_A_POINT));
    cairo_t *cr = cairo_create(surface);
    if (!p->is_svg) cairo_scale(cr, PIXELS_A_POINT, PIXELS_A_POINT);
    fill_box(cr, (box){0, 0, p->width, p->height}, paper);
    p->has_complained = !p->draw(cr, p->context);
    cairo_status_t status = cairo_status(cr);
    cairo_destroy(cr);
    if (!status && !p->is_svg) status = cairo_surface_write_to_png_stream(surface, put_bytes, file);
    cairo_surface_finish(surface);
    if (!status) status = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    if (!status && !p->has_complained) return PLX_OK;
    return fail(err, PLX_ERR_IO, "cannot draw: %s", cairo_status_to_string(status));
}

bool draw_picture(const char *path, bool is_svg, double width, double height,
                  bool (*draw)(cairo_t *cr, void *context), void *context) {
    picture p = {is_svg, width, height, draw, context, false};
    plx_error err;
    if (plx_write_file(path, render, &p, &err) == PLX_OK) return true;
    if (!p.has_complained) complain("%s", err.message);
    return false;
}

static colour from_hex(unsigned rgb) {
    return (colour){(rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0};
}

static colour mix(colour a, colour b, double share) {
    return (colour){a.r + share * (b.r - a.r), a.g + share * (b.g - a.g),
                    a.b + share * (b.b - a.b)};
}

colour shade(double share) {
    static const unsigned stops[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                     0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
    if (isnan(share)) return faint;
    double at = 8 * fmin(fmax(share, 0), 1), below = fmin(floor(at), 7);
    return mix(from_hex(stops[(int)below]), from_hex(stops[(int)below + 1]), at - below);
}

colour hue(size_t index) {
    static const unsigned hues[] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                    0xd55e00, 0x56b4e9, 0xf0e442, 0x000000};
    return from_hex(hues[index % 8]);
}

colour paler(colour c, double share) { return mix(c, paper, share); }
colour against(colour c) { return 0.3 * c.r + 0.6 * c.g + 0.1 * c.b > 0.55 ? ink : paper; }
void use(cairo_t *cr, colour c) { cairo_set_source_rgb(cr, c.r, c.g, c.b); }

void fill_box(cairo_t *cr, box b, colour c) {
    use(cr, c);
    cairo_rectangle(cr, b.x, b.y, b.width, b.height);
    cairo_fill(cr);
}

void draw_marker(cairo_t *cr, double x, double y, double radius, size_t index) {
    static const struct {
        int corners;
        double turn, size;
    } shapes[] = {{16, 0, 1}, {4, 0.125, 1.25}, {3, -0.25, 1.4}, {4, 0, 1.3}, {3, 0.25, 1.4}};
    size_t shape = index % 5;
    for (int i = 0; i < shapes[shape].corners; i++) {
        double angle = 2 * M_PI * (shapes[shape].turn + (double)i / shapes[shape].corners);
        cairo_line_to(cr, x + radius * shapes[shape].size * cos(angle),
                      y + radius * shapes[shape].size * sin(angle));
    }
    cairo_close_path(cr);
    use(cr, hue(index));
    cairo_fill_preserve(cr);
    use(cr, paper);
    cairo_set_line_width(cr, fmin(radius / 4, 0.8));
    cairo_stroke(cr);
}

static double size_of(text_style style) { return style.size > 0 ? style.size : 11; }

double text_length(cairo_t *cr, text_style style, const char *text) {
    cairo_text_extents_t extents;
    cairo_select_font_face(cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           style.is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cr, size_of(style));
    cairo_text_extents(cr, text, &extents);
    return extents.x_advance;
}

static bool fits(cairo_t *cr, text_style style, const char *text) {
    return style.room <= 0 || text_length(cr, style, text) <= style.room;
}

static size_t character_start(const char *text, size_t at) {
    while (at && (text[at] & 0xc0) == 0x80) at--;
    return at;
}

/* Keeps about so many bytes of both ends, since names often differ only in their last part. */
static void shorten(char shown[LONGEST + 8], const char *text, size_t kept) {
    size_t length = strlen(text);
    if (length <= kept)
        snprintf(shown, LONGEST + 8, "%.*s", LONGEST, text);
    else
        snprintf(shown, LONGEST + 8, "%.*s…%s", (int)character_start(text, kept - kept / 2), text,
                 text + character_start(text, length - kept / 2));
}

/* `down` moves it across its own direction. */
static void draw_text_line(cairo_t *cr, double x, double y, double down, text_style style,
                           const char *text) {
    char shown[LONGEST + 8];
    size_t kept = strnlen(text, LONGEST);
    shorten(shown, text, kept);
    while (!fits(cr, style, shown) && size_of(style) > SMALLEST_TEXT)
        style.size = size_of(style) - 0.5;
    while (!fits(cr, style, shown) && kept) shorten(shown, text, --kept);
    cairo_save(cr);
    cairo_translate(cr, x, y);
    if (style.is_upright) cairo_rotate(cr, -M_PI / 2);
    cairo_move_to(cr, -style.align * text_length(cr, style, shown), down + 0.36 * size_of(style));
    cairo_show_text(cr, shown);
    cairo_new_path(cr);
    cairo_restore(cr);
}

/* After the separator that is nearest to the middle, or else there. */
static size_t find_break(const char *text) {
    size_t middle = strnlen(text, (size_t)2 * LONGEST) / 2;
    for (size_t away = 0; away < middle / 2; away++) {
        if (strchr(" _-/", text[middle - away - 1])) return middle - away;
        if (strchr(" _-/", text[middle + away])) return middle + away + 1;
    }
    return character_start(text, middle);
}

void draw_text(cairo_t *cr, double x, double y, text_style style, const char *text) {
    if (!style.may_wrap || fits(cr, style, text)) {
        draw_text_line(cr, x, y, 0, style, text);
        return;
    }
    char first[2 * LONGEST];
    size_t split = find_break(text);
    snprintf(first, sizeof first, "%.*s", (int)split, text);
    style.size = fmin(size_of(style), 9);
    draw_text_line(cr, x, y, -0.55 * style.size, style, first);
    draw_text_line(cr, x, y, 0.55 * style.size, style, text + split);
}

void draw_number(cairo_t *cr, double x, double y, text_style style, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.8g", value);
    draw_text(cr, x, y, style, text);
}
