/* Folding all that lies between the pixels and the first sums into one row of weights a unit. */
#include "backend/scan/scan.h"
#include "core/error.h"

/* A = W P S over the normalised patch, and its constant, which this returns. */
static double compose(const plx_expert *e, size_t unit, size_t n, double *row) {
    const plx_plain_layer *first = e->layers, *map = &e->map;
    const double *weights = first->weights + unit * first->n_sources;
    double shift = first->shifts[unit];
    for (size_t i = 0; i < n; i++) row[i] = map->n_units ? 0 : weights[i];
    for (size_t k = 0; k < map->n_units; k++) {
        for (size_t i = 0; i < n; i++) row[i] += weights[k] * map->weights[k * n + i];
        shift += weights[k] * map->shifts[k];
    }
    for (size_t i = 0; i < n; i++) row[i] *= e->scales[i], shift -= row[i] * e->centres[i];
    return shift;
}

/* A (x - mean) = B x, where B is A less its own mean. */
static void centre(double *row, size_t n) {
    double mean = 0;
    for (size_t i = 0; i < n; i++) mean += row[i] / (double)n;
    for (size_t i = 0; i < n; i++) row[i] -= mean;
}

/* Summation by parts: sum a_j x_j = (sum a_j) x_c + sum_k c_k (x_k+1 - x_k), where c_k is the sum
 * of the a_j beyond the step, seen from the centre c, and negated before it. It returns sum a_j. */
static double weigh_steps(const double *a, size_t n, float *steps) {
    double before = 0, after = 0;
    for (size_t k = 0; k < n / 2; k++) steps[k * PLX_SCAN_PANEL] = (float)-(before += a[k]);
    for (size_t k = n - 1; k-- > n / 2;) steps[k * PLX_SCAN_PANEL] = (float)(after += a[k + 1]);
    return before + a[n / 2] + after;
}

static float *weights_of(plx_folded *folded, const plx_folded_layer *layer, size_t unit) {
    size_t lane = unit % PLX_SCAN_PANEL;
    return (float *)(void *)folded + layer->weights + (unit - lane) * layer->n_sources + lane;
}

static double fold_unit(const plx_expert *e, size_t unit, double *row, float *to) {
    size_t width = e->info.patch_width, height = e->info.patch_height, n = width * height;
    double shift = compose(e, unit, n, row), line_sums[PLX_MOST_PATCH_SIDE] = {0};
    if (e->spread > 0) centre(row, n);
    for (size_t y = 0; y < height; y++, to += (width - 1) * PLX_SCAN_PANEL)
        line_sums[y] = weigh_steps(row + y * width, width, to);
    double total = weigh_steps(line_sums, height, to);
    to[(height - 1) * PLX_SCAN_PANEL] = e->spread > 0 ? 0 : (float)total;
    return shift;
}

static void fill(const plx_expert *e, double *row) {
    float *words = (float *)(void *)e->folded;
    for (size_t l = 0; l < e->n_layers; l++) {
        const plx_plain_layer *from = &e->layers[l];
        const plx_folded_layer *layer = &e->folded->layers[l];
        for (size_t u = 0; u < from->n_units; u++) {
            float *to = weights_of(e->folded, layer, u);
            words[layer->biases + u] = (float)from->biases[u];
            if (l == 0) words[layer->shifts + u] = (float)fold_unit(e, u, row, to);
            for (size_t s = 0; l && s < from->n_sources; s++)
                to[s * PLX_SCAN_PANEL] = (float)from->weights[u * from->n_sources + s];
        }
    }
}

plx_status plx_expert_fold(plx_expert *e, plx_error *err) {
    enum { MAX_WORDS = 1 << 28 };
    size_t n = e->info.patch_width * e->info.patch_height;
    size_t words = plx_round_up(sizeof(plx_folded) / sizeof(float), PLX_SCAN_PANEL);
    plx_folded head = {.width = (uint32_t)e->info.patch_width,
                       .height = (uint32_t)e->info.patch_height,
                       .n_layers = (uint32_t)e->n_layers,
                       .spread = (float)e->spread,
                       .scale = (float)e->scale,
                       .offset = (float)e->offset};
    for (size_t l = 0; l < e->n_layers; l++) {
        const plx_plain_layer *from = &e->layers[l];
        size_t padded = plx_round_up(from->n_units, PLX_SCAN_PANEL);
        size_t n_sources = l ? from->n_sources : n;
        head.layers[l] = (plx_folded_layer){
            (uint32_t)from->n_units,        (uint32_t)n_sources, from->act,
            (uint32_t)(words + 2 * padded), (uint32_t)words,     (uint32_t)(words + padded)};
        head.widest = (uint32_t)plx_max(head.widest, padded);
        if ((words += padded * (2 + n_sources)) > MAX_WORDS)
            return plx_fail(err, PLX_ERR_LIMIT, "an expert has at most %d weights", MAX_WORDS);
    }
    head.words = (uint32_t)words;
    double *row = plx_arena_alloc(&e->owned, n, sizeof *row);
    e->folded = plx_arena_alloc(&e->owned, words, sizeof(float));
    if (!row || !e->folded) return plx_fail_memory(err);
    *e->folded = head;
    fill(e, row);
    return PLX_OK;
}
