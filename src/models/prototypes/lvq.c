/* Dynamic learning vector quantisation. */
#include <math.h>

#include "core/error.h"
#include "models/prototypes/compete.h"

enum { MAX_CLASSES = 4096 }; /* growing counts the confusions of each pair */
#define NONE SIZE_MAX

/* Fetches a pattern into c->x. One-hot targets may be wider than the net's one output. */
static float fetch_class(plx_contest *c, const plx_samples *samples, size_t place) {
    float targets[MAX_CLASSES];
    plx_samples_fetch(samples, place, 1, c->x, targets);
    return samples->n_outputs == 1 ? targets[0] : (float)plx_largest(targets, samples->n_outputs);
}

typedef struct duel {
    size_t class, own, rival; /* the best prototype of the pattern's class, and of any other */
    bool is_wrong;
} duel;

static duel nearest_pair(plx_contest *c, const plx_samples *samples, size_t place) {
    const plx_layers *l = &c->layers;
    float class = fetch_class(c, samples, place);
    duel d = {(size_t) class, NONE, NONE, false};
    plx_codebook_rank(&l->book, c->score, c->x, c->table);
    for (size_t j = 0; j < l->book.count; j++) {
        size_t *best = l->biases.at[j] == class ? &d.own : &d.rival;
        if (*best == NONE || c->table[j] < c->table[*best]) *best = j;
    }
    d.is_wrong = d.own != NONE && d.rival != NONE && c->table[d.own] >= c->table[d.rival];
    return d;
}

/* `sums` has a row for each class: the sum of some patterns, and then their count. */
static void add_pattern(const plx_contest *c, double *sums, size_t class) {
    size_t width = c->layers.book.width;
    c->layers.book.kernels->accumulate(sums + class * (width + 1), c->x, width);
    sums[class * (width + 1) + width]++;
}

static plx_status append_means(plx_contest *c, const double *sums, size_t n_classes,
                               plx_error *err) {
    size_t width = c->layers.book.width;
    for (size_t class = 0; class < n_classes; class ++, sums += width + 1) {
        if (sums[width] == 0) continue;
        for (size_t i = 0; i < width; i++) c->x[i] = (float)(sums[i] / sums[width]);
        if (c->score == PLX_PRODUCT) plx_normalise(c->x, width);
        PLX_TRY(plx_contest_append(c, c->x, (float)class, err));
        c->layers.weights.at[c->layers.book.count - 1] = 1;
    }
    return PLX_OK;
}

static plx_status count_class(float class, const char *whose, size_t number, size_t *n_classes,
                              plx_error *err) {
    if (!(class >= 0 && class < MAX_CLASSES && class == floorf(class)))
        return plx_fail(err, PLX_ERR_DATA,
                        "%s %zu has the class %g, but dynamic LVQ needs whole numbers from 0 to %d",
                        whose, number + 1, class, MAX_CLASSES - 1);
    *n_classes = plx_max(*n_classes, (size_t) class + 1);
    return PLX_OK;
}

plx_status plx_lvq_start(plx_contest *c, const plx_samples *samples, size_t *n_classes,
                         plx_error *err) {
    const plx_layers *l = &c->layers;
    size_t width = l->book.width;
    if (l->outputs.count != 1 || l->shortcuts.count)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "dynamic LVQ needs one output unit, fed by the hidden units alone");
    if (samples->n_outputs > MAX_CLASSES)
        return plx_fail(err, PLX_ERR_LIMIT, "dynamic LVQ takes at most %d classes", MAX_CLASSES);
    for (size_t j = 0; j < l->book.count; j++)
        PLX_TRY(count_class(l->biases.at[j], "prototype", j, n_classes, err));
    for (size_t p = 0; p < samples->count; p++)
        PLX_TRY(count_class(fetch_class(c, samples, p), "pattern", p, n_classes, err));
    double *sums = plx_calloc(*n_classes, (width + 1) * sizeof *sums);
    if (!sums) return plx_fail_memory(err);
    for (size_t p = 0; p < samples->count; p++)
        add_pattern(c, sums, (size_t)fetch_class(c, samples, p));
    for (size_t j = 0; j < l->book.count; j++)
        sums[(size_t)l->biases.at[j] * (width + 1) + width] = 0;
    plx_status status = append_means(c, sums, *n_classes, err);
    free(sums);
    return status;
}

size_t plx_lvq_pass(plx_contest *c, const plx_samples *samples, const plx_lvq_rates *rates) {
    size_t n_wrong = 0;
    for (size_t p = 0; p < samples->count; p++) {
        if (plx_samples_stop(samples, 1, c->layers.book.count)) break;
        duel d = nearest_pair(c, samples, p);
        n_wrong += d.is_wrong;
        if (!d.is_wrong || !rates) continue;
        plx_codebook_pull(&c->layers.book, d.own, c->x, rates->toward, c->score == PLX_PRODUCT);
        plx_codebook_pull(&c->layers.book, d.rival, c->x, -rates->away, c->score == PLX_PRODUCT);
    }
    return n_wrong;
}

plx_status plx_lvq_grow(plx_contest *c, const plx_samples *samples, size_t n, plx_error *err) {
    plx_arena arena = {0};
    double *sums = plx_arena_alloc(&arena, n, (c->layers.book.width + 1) * sizeof *sums);
    float *confusions = plx_arena_alloc(&arena, n * n, sizeof *confusions);
    for (int is_summing = 0; is_summing < 2 && !arena.failed; is_summing++)
        for (size_t p = 0; p < samples->count; p++) {
            if (plx_samples_stop(samples, 1, c->layers.book.count)) break;
            duel d = nearest_pair(c, samples, p);
            if (!d.is_wrong) continue;
            size_t taken_for = (size_t)c->layers.biases.at[d.rival];
            if (!is_summing)
                confusions[d.class * n + taken_for]++;
            else if (taken_for == plx_largest(confusions + d.class * n, n))
                add_pattern(c, sums, d.class);
        }
    plx_status status = arena.failed ? plx_fail_memory(err) : append_means(c, sums, n, err);
    plx_arena_free(&arena);
    return status;
}
