/* An rbm's filters and samples, as small pictures side by side. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plot/plots.h"

enum { MAX_TILES = 64, KEY = KEY_WIDTH - 16 };

const char *needs_rbm(const subject *s) {
    return strcmp(s->info->kind, "rbm") == 0 ? NULL : "a model of the kind rbm";
}

/* The rows of a picture: the divisor that comes nearest to a square. */
static size_t height_of(size_t n_pixels) {
    size_t height = (size_t)sqrt((double)n_pixels);
    while (n_pixels % height) height--;
    return 4 * height * height < n_pixels ? (size_t)sqrt((double)n_pixels) : height;
}

static void draw_tile(cairo_t *cr, box place, const double *values, size_t n_pixels, range span) {
    size_t height = height_of(n_pixels), width = (n_pixels + height - 1) / height;
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, (int)width, (int)height);
    unsigned char *bytes = cairo_image_surface_get_data(image);
    for (size_t i = 0; bytes && i < n_pixels; i++) {
        colour c = shade(share_of(span, values[i]));
        uint32_t pixel = 0xffu << 24 | (uint32_t)(255 * c.r) << 16 | (uint32_t)(255 * c.g) << 8 |
                         (uint32_t)(255 * c.b);
        memcpy(bytes + i / width * (size_t)cairo_image_surface_get_stride(image) + i % width * 4,
               &pixel, 4);
    }
    cairo_surface_mark_dirty(image);
    cairo_save(cr);
    cairo_translate(cr, place.x, place.y);
    cairo_scale(cr, place.width / (double)width, place.width / (double)width);
    cairo_set_source_surface(cr, image, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
    cairo_paint(cr);
    cairo_restore(cr);
    cairo_surface_destroy(image);
}

static void draw_tiles(cairo_t *cr, box panel, const double *values, size_t count, size_t n_pixels,
                       range span, const char *title) {
    size_t across = (size_t)ceil(sqrt((double)count));
    double side = fmin(panel.width - KEY, panel.height), pitch = side / (double)across;
    for (size_t i = 0; i < count; i++) {
        size_t row = i / across;
        draw_tile(cr,
                  (box){panel.x + pitch * (double)(i % across), panel.y + pitch * (double)row,
                        pitch - 2, 0},
                  values + i * n_pixels, n_pixels, span);
    }
    draw_scale(cr, (box){panel.x, panel.y, side, side}, span, title);
}

/* Each filter is scaled by its own largest weight, so that weak ones show too. */
bool draw_filters(subject *s, cairo_t *cr, box panel) {
    const plx_net *net = plx_model_net(s->model);
    size_t n_pixels = plx_net_input_count(net), count = 0;
    double *weights = allocate(MAX_TILES * n_pixels, sizeof *weights), largest[MAX_TILES] = {0};
    plx_link_info link = {.struct_size = sizeof link};
    if (!weights) return false;
    for (plx_link next = 0; (next = plx_net_next_link(net, next));) {
        plx_net_get_link(net, next, &link, NULL);
        size_t filter = link.target - n_pixels;
        if (link.source >= n_pixels || filter >= MAX_TILES) continue;
        weights[filter * n_pixels + link.source] = link.weight;
        largest[filter] = fmax(largest[filter], fabs(link.weight));
        if (filter >= count) count = filter + 1;
    }
    for (size_t i = 0; i < count * n_pixels; i++) weights[i] /= fmax(largest[i / n_pixels], 1e-30);
    draw_tiles(cr, panel, weights, count, n_pixels, (range){-1, 1},
               "weight over the filter's largest");
    free(weights);
    return true;
}

bool draw_samples(subject *s, cairo_t *cr, box panel) {
    size_t n_pixels = s->info->n_inputs;
    double *rows = allocate(MAX_TILES * n_pixels, sizeof *rows);
    plx_sample_options options = {.struct_size = sizeof options, .means = true};
    bool is_drawn =
        rows && succeeded(s, plx_rbm_sample(s->model, &options, MAX_TILES, rows, &s->err));
    range span = no_range;
    for (size_t i = 0; is_drawn && i < MAX_TILES * n_pixels; i++) widen(&span, rows[i]);
    if (is_drawn) draw_tiles(cr, panel, rows, MAX_TILES, n_pixels, padded(span, 0), "mean value");
    free(rows);
    return is_drawn;
}
