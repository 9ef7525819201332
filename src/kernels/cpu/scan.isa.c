/* Vectors run across neighbouring cells of the map, and a few units' sums stay in registers. A
 * strip of cells goes through the whole net while it is in the first-level cache. */
#include "kernels/cpu/planes.h"

enum { MAX_VECTORS = 3, MOST_UNITS = REGISTERS >= 32 ? 8 : 4, CELLS = MAX_VECTORS * VF_LANES };

typedef struct product {
    const float *sources;
    const uint32_t *places;
    size_t n_sources;
} product;

PLX_INLINE void multiply(const product *job, const float *weights, float *sums, size_t n_units,
                         size_t n_vectors) {
    vf kept[MOST_UNITS][MAX_VECTORS], x[MAX_VECTORS];
    PLX_UNROLL for (size_t u = 0; u < n_units; u++) {
        PLX_UNROLL for (size_t v = 0; v < n_vectors; v++) kept[u][v] = vf_set(0.0f);
    }
    for (size_t s = 0; s < job->n_sources; s++, weights += PLX_SCAN_PANEL) {
        const float *from = job->sources + job->places[s];
        PLX_UNROLL for (size_t v = 0; v < n_vectors; v++) x[v] = vf_load(from + v * VF_LANES);
        PLX_UNROLL for (size_t u = 0; u < n_units; u++) {
            vf weight = vf_set(weights[u]);
            PLX_UNROLL for (size_t v = 0; v < n_vectors; v++) kept[u][v] =
                vf_fma(x[v], weight, kept[u][v]);
        }
    }
    PLX_UNROLL for (size_t u = 0; u < n_units; u++) {
        PLX_UNROLL for (size_t v = 0; v < n_vectors; v++)
            vf_store(sums + u * PLX_STRIP + v * VF_LANES, kept[u][v]);
    }
}

typedef void (*multiplier)(const product *job, const float *weights, float *sums);

// clang-format off
#define SHAPES_OF(F, units) F(units, 1) F(units, 2) F(units, 3)
#if REGISTERS >= 32
#define WIDE_SHAPES(F) SHAPES_OF(F, 5) SHAPES_OF(F, 6) SHAPES_OF(F, 7) SHAPES_OF(F, 8)
#else
#define WIDE_SHAPES(F)
#endif
#define SHAPES(F) SHAPES_OF(F, 1) SHAPES_OF(F, 2) SHAPES_OF(F, 3) SHAPES_OF(F, 4) WIDE_SHAPES(F)
#define DEFINE(units, vectors) \
    static void multiply_##units##x##vectors(const product *job, const float *weights, \
                                             float *sums) { \
        multiply(job, weights, sums, units, vectors); \
    }
#define LIST(units, vectors) multiply_##units##x##vectors,
SHAPES(DEFINE)
static const multiplier multipliers[] = {SHAPES(LIST)};
// clang-format on

typedef struct strip {
    const float *words;
    size_t n_vectors;
    vf factors[MAX_VECTORS];
} strip;

typedef vf (*activation_kernel)(vf s, vf b, vf *derivative);

PLX_INLINE void activate_vectors(const strip *s, const plx_folded_layer *layer, float *values,
                                 activation_kernel act, size_t n_vectors) {
    const float *shifts = s->words + layer->shifts, *biases = s->words + layer->biases;
    for (size_t u = 0, n_units = layer->n_units; u < n_units; u++, values += PLX_STRIP) {
        vf shift = vf_set(shifts[u]), bias = vf_set(biases[u]), derivative;
        for (size_t v = 0; v < n_vectors; v++) {
            vf sum = vf_fma(vf_load(values + v * VF_LANES), s->factors[v], shift);
            vf_store(values + v * VF_LANES,
                     act ? act(sum, bias, &derivative)
                         : plx_act_apply(layer->act, sum, bias, &derivative));
        }
    }
}

PLX_INLINE void activate(const strip *s, const plx_folded_layer *layer, float *values,
                         activation_kernel act) {
    if (act && s->n_vectors == MAX_VECTORS)
        activate_vectors(s, layer, values, act, MAX_VECTORS);
    else
        activate_vectors(s, layer, values, act, s->n_vectors);
}

static void run_layer(const strip *s, const plx_folded_layer *layer, const product *job,
                      float *values) {
    for (size_t u = 0; u < layer->n_units; u += MOST_UNITS) {
        size_t lane = u % PLX_SCAN_PANEL, n_units = plx_min(MOST_UNITS, layer->n_units - u);
        multipliers[(n_units - 1) * MAX_VECTORS + s->n_vectors - 1](
            job, s->words + layer->weights + (u - lane) * job->n_sources + lane,
            values + u * PLX_STRIP);
    }
    switch (layer->act) {
    case PLX_ACT_logistic: activate(s, layer, values, plx_act_logistic); break;
    case PLX_ACT_tanh: activate(s, layer, values, plx_act_tanh); break;
    case PLX_ACT_relu: activate(s, layer, values, plx_act_relu); break;
    default: activate(s, layer, values, NULL); break;
    }
}

/* The cells from `at` on in the planes. */
static void respond(const plx_folded *e, const planes *p, const plx_scan_room *room, float unit,
                    size_t at, size_t count) {
    strip s;
    s.words = (const float *)(const void *)e, s.n_vectors = plx_ceil_div(count, VF_LANES);
    product job = {room->planes + at, room->places, e->layers[0].n_sources};
    for (size_t v = 0; v < s.n_vectors; v++)
        s.factors[v] = e->spread > 0 ? factors_at(p, e, at + v * VF_LANES) : vf_set(unit);
    for (size_t l = 0; l < e->n_layers; l++) {
        float *values = room->values + l % 2 * e->widest * PLX_STRIP;
        run_layer(&s, &e->layers[l], &job, values);
        job = (product){values, room->strips, e->layers[l].n_units};
        for (size_t v = 0; v < MAX_VECTORS; v++) s.factors[v] = vf_set(1.0f);
    }
    for (size_t i = 0; i < count; i += VF_LANES)
        vf_store(p->responses + at + i,
                 vf_fma(vf_load(job.sources + i), vf_set(e->scale), vf_set(e->offset)));
}

static void scan_tile(const plx_window_job *tile, const plx_image *image,
                      const plx_scan_room *room) {
    const plx_folded *e = tile->expert->folded;
    planes p = make_planes(tile, image, room->planes);
    list_places(&p, e, room->planes, room->places);
    if (e->spread > 0) measure_lines(&p, e->width);
    size_t n_runs = p.pitch == tile->width ? 1 : tile->height;
    size_t run = tile->width * tile->height / n_runs;
    for (size_t r = 0; r < n_runs; r++)
        for (size_t done = 0; done < run; done += CELLS)
            respond(e, &p, room, plx_pixel_unit(image->type), r * p.pitch + done,
                    plx_min(CELLS, run - done));
    for (size_t y = 0; y < tile->height; y++)
        for (size_t x = 0; x < tile->width; x += VF_LANES)
            vf_store_part(tile->map + y * tile->map_stride + x,
                          vf_load(p.responses + y * p.pitch + x),
                          plx_min(VF_LANES, tile->width - x));
}

const plx_scan_kernels PLX_ISA_NAME(plx_scan_kernels) = {scan_tile};
