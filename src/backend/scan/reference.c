/* The definition: each patch is copied out, and goes through every stage, with sums in double. */
#include "backend/scan/scan.h"
#include "core/error.h"
#include "math/normalise.h"

typedef struct plain {
    plx_scanner base;
    double *values;
    size_t capacity; /* two halves, which the stages use in turn */
} plain;

static void copy_patch(const plx_expert *e, const plx_image *image, const unsigned char *corner,
                       double *x) {
    size_t width = e->info.patch_width, n = width * e->info.patch_height;
    double mean = 0, squares = 0, factor = image->type == PLX_PIXEL_U16 ? 1.0 / 257 : 1;
    for (size_t i = 0; i < n; i++)
        mean += x[i] = plx_pixel_at(corner + i / width * image->stride, image->type, i % width);
    mean = e->spread > 0 ? mean / (double)n : 0;
    for (size_t i = 0; i < n; i++) squares += (x[i] - mean) * (x[i] - mean);
    if (e->spread > 0) factor = plx_is_flat(squares, mean) ? 0 : e->spread / sqrt(squares);
    for (size_t i = 0; i < n; i++) x[i] = ((x[i] - mean) * factor - e->centres[i]) * e->scales[i];
}

static void pass(const plx_plain_layer *layer, double **values, double **scratch) {
    double *x = *values, *y = *scratch;
    for (size_t u = 0; u < layer->n_units; u++) {
        double sum = layer->shifts[u], bias = layer->biases[u];
        float derivative;
        for (size_t s = 0; s < layer->n_sources; s++)
            sum += layer->weights[u * layer->n_sources + s] * x[s];
        y[u] = layer->act == PLX_ACT_identity
                   ? sum + bias
                   : plx_act_apply(layer->act, (float)sum, (float)bias, &derivative);
    }
    *values = y, *scratch = x;
}

static float respond(const plain *self, const plx_expert *e, const plx_image *image,
                     const unsigned char *corner) {
    double *values = self->values, *scratch = values + self->capacity / 2;
    copy_patch(e, image, corner, values);
    if (e->map.n_units) pass(&e->map, &values, &scratch);
    for (size_t l = 0; l < e->n_layers; l++) pass(&e->layers[l], &values, &scratch);
    return (float)(values[0] * e->scale + e->offset);
}

static plx_status scan(plx_scanner *base, const plx_scan_frame *frame, plx_error *err) {
    (void)err;
    const plx_image *image = &frame->image;
    for (size_t r = 0; r < frame->count; r++) {
        plx_window_job w = plx_frame_window(frame, r);
        for (size_t y = 0; y < w.height; y++)
            for (size_t x = 0; x < w.width; x++)
                w.map[y * w.map_stride + x] =
                    respond((plain *)base, w.expert, image,
                            w.pixels + y * image->stride + x * plx_pixel_size(image->type));
    }
    return PLX_OK;
}

static plx_status add(plx_scanner *base, plx_expert *e, plx_error *err) {
    plain *self = (plain *)base;
    size_t widest =
        plx_max(plx_max(e->folded->widest, e->map.n_units), e->folded->layers[0].n_sources);
    return plx_reserve(&self->values, &self->capacity, 2 * widest) ? PLX_OK : plx_fail_memory(err);
}

static void destroy(plx_scanner *base) {
    free(((plain *)base)->values);
    free(base);
}

plx_status plx_scanner_plain(plx_scanner **out, plx_error *err) {
    if (!(*out = plx_calloc(1, sizeof(plain)))) return plx_fail_memory(err);
    **out = (plx_scanner){.add = add, .scan = scan, .destroy = destroy};
    return PLX_OK;
}
