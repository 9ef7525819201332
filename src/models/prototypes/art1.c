/* ART1 and ARTMAP on sets of bits. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "models/prototypes/art.h"

#define MATCH_TRACKING_STEP 0.0001f

static bool reserve(plx_art1 *m, size_t count) {
    size_t room[4] = {m->capacity, m->capacity, m->capacity, m->capacity};
    if (!plx_reserve_bytes(&m->sets, &room[0], count, m->n_words * sizeof *m->sets) ||
        !plx_reserve(&m->gains, &room[1], count) || !plx_reserve(&m->choices, &room[2], count) ||
        !plx_reserve(&m->shared, &room[3], count))
        return false;
    m->capacity = room[0];
    return true;
}

static void make_unused(plx_art1 *m, size_t j, float gain) {
    uint64_t *set = m->sets + j * m->n_words;
    memset(set, 0xff, m->n_words * sizeof *set);
    if (m->width % 64) set[m->n_words - 1] >>= 64 - m->width % 64;
    m->gains[j] = gain;
}

static plx_status start_module(plx_art1 *m, size_t width, size_t count, float beta,
                               plx_error *err) {
    *m = (plx_art1){
        .width = width, .n_words = plx_ceil_div(width, 64), .count = count, .beta = beta};
    PLX_TRY(plx_nearest_kernels_pick(&m->kernels, err));
    if (!(m->x = plx_calloc(m->n_words, sizeof *m->x)) || !reserve(m, count))
        return plx_fail_memory(err);
    for (size_t j = 0; j < count; j++) make_unused(m, j, 0);
    return PLX_OK;
}

static plx_status fit_map(plx_artmap *art, plx_error *err) {
    size_t old = art->map.count;
    if (!plx_floats_resize(&art->map, art->a.count * art->b.count)) return plx_fail_memory(err);
    while (old < art->map.count) art->map.at[old++] = 1;
    return PLX_OK;
}

plx_status plx_artmap_start(plx_artmap *art, size_t width_a, size_t count_a, size_t width_b,
                            size_t count_b, float beta, plx_error *err) {
    plx_artmap_free(art);
    art->has_map = width_b > 0;
    PLX_TRY(start_module(&art->a, width_a, count_a, beta, err));
    PLX_TRY(start_module(&art->b, width_b, count_b, beta, err));
    return fit_map(art, err);
}

static void free_module(plx_art1 *m) {
    free(m->sets), free(m->x), free(m->gains), free(m->choices), free(m->shared);
    *m = (plx_art1){0};
}

void plx_artmap_free(plx_artmap *art) {
    free_module(&art->a);
    free_module(&art->b);
    plx_floats_free(&art->map);
    art->map = (plx_floats){0};
}

void plx_art1_initialise(plx_art1 *m, float beta, float gamma) {
    m->beta = beta;
    for (size_t j = 0; j < m->count; j++)
        make_unused(m, j,
                    1 / (beta + (1 + (float)(j + 1) * gamma / (float)m->count) * (float)m->width));
}

size_t plx_art1_present(plx_art1 *m, const float *x) {
    m->n_on = 0;
    for (size_t word = 0; word < m->n_words; word++) {
        uint64_t ones = 0, strays = 0;
        for (size_t bit = 0, i = 64 * word; bit < 64 && i < m->width; bit++, i++) {
            ones |= (uint64_t)(x[i] == 1) << bit;
            strays |= (uint64_t)(x[i] != 0) << bit;
        }
        if (ones != strays) return 64 * word + (size_t)__builtin_ctzll(ones ^ strays);
        m->x[word] = ones, m->n_on += (size_t)__builtin_popcountll(ones);
    }
    m->kernels->count_shared(m->sets, m->n_words, m->count, m->x, m->shared);
    for (size_t j = 0; j < m->count; j++) m->choices[j] = m->shared[j] * m->gains[j];
    return m->width;
}

/* Learning gives a gain of 1 / (beta + |set|); an unused category has the full set and less. */
bool plx_art1_is_used(const plx_art1 *m, size_t j) {
    return m->gains[j] * (m->beta + (float)m->width) > 0.999f;
}

static size_t search(const plx_art1 *m, float vigilance) {
    if (!m->n_on) return PLX_NO_CATEGORY;
    return plx_resonate(m->choices, m->shared, m->count, vigilance * (float)m->n_on);
}

/* Raises *vigilance past each category that predicts another partner. */
static size_t track(const plx_artmap *art, float *vigilance, float of_map, size_t partner) {
    for (;;) {
        size_t j = search(&art->a, *vigilance);
        if (j == PLX_NO_CATEGORY || partner == PLX_NO_CATEGORY ||
            art->map.at[j * art->b.count + partner] >= of_map)
            return j;
        *vigilance = (float)art->a.shared[j] / (float)art->a.n_on + MATCH_TRACKING_STEP;
    }
}

size_t plx_artmap_search(const plx_artmap *art, const float vigilance[3], size_t *partner) {
    float raised = vigilance[0];
    *partner = search(&art->b, vigilance[1]);
    if (art->b.n_on && *partner == PLX_NO_CATEGORY) return PLX_NO_CATEGORY;
    return track(art, &raised, vigilance[2], *partner);
}

static void learn(plx_art1 *m, size_t j, bool *changed) {
    uint64_t *set = m->sets + j * m->n_words;
    float gain = 1 / (m->beta + (float)m->shared[j]);
    for (size_t i = 0; i < m->n_words; i++) set[i] &= m->x[i];
    *changed |= gain != m->gains[j];
    m->gains[j] = gain;
}

plx_status plx_artmap_learn(plx_artmap *art, const float vigilance[3], size_t *category,
                            bool *changed, plx_error *err) {
    plx_art1 *a = &art->a;
    size_t k = search(&art->b, vigilance[1]);
    float raised = vigilance[0];
    *category = PLX_NO_CATEGORY;
    if (!a->n_on || (art->has_map && k == PLX_NO_CATEGORY)) return PLX_OK;
    size_t j = track(art, &raised, vigilance[2], k);
    if (j == PLX_NO_CATEGORY) {
        if (!art->grows || raised > 1) return PLX_OK;
        if (!reserve(a, a->count + 1)) return plx_fail_memory(err);
        make_unused(a, j = a->count++, 0);
        a->shared[j] = (double)a->n_on;
        PLX_TRY(fit_map(art, err));
    }
    learn(a, *category = j, changed);
    if (!art->has_map) return PLX_OK;
    learn(&art->b, k, changed);
    for (size_t other = 0; other < art->b.count; other++)
        if (other != k) art->map.at[j * art->b.count + other] = 0;
    return PLX_OK;
}
