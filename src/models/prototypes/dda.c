/* Dynamic decay adjustment: Gaussian prototypes that are added and shrunk as the patterns need. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "graph/fan_in.h"
#include "models/prototypes/compete.h"

#define NO_CLASS UINT32_MAX
#define WIDEST 1e-20f
#define NARROWEST 1e20f

typedef struct growth {
    plx_contest *c;
    uint32_t *classes; /* of the prototypes */
    size_t capacity;
    float upper, lower;
    bool changed;
} growth;

/* A weight may be 0, so a prototype's class is told by its one link. */
static plx_status find_classes(growth *g, plx_error *err) {
    const plx_layers *l = &g->c->layers;
    const plx_net *net = g->c->net;
    plx_fan_in index;
    if (!plx_reserve(&g->classes, &g->capacity, plx_max(net->n_units, 1)))
        return plx_fail_memory(err);
    PLX_TRY(plx_fan_in_build(&index, net, err));
    size_t n_links = 0, j = 0;
    memset(g->classes, 0xff, net->n_units * sizeof *g->classes);
    for (size_t k = 0; k < l->outputs.count; k++)
        for (size_t i = 0, n = plx_fan_in_list(&index, l->outputs.at[k]); i < n; i++, n_links++)
            g->classes[index.list[i].source] = (uint32_t)k;
    plx_fan_in_free(&index);
    while (j < l->hidden.count && (g->classes[j] = g->classes[l->hidden.at[j]]) != NO_CLASS) j++;
    if (j == l->hidden.count && n_links == j) return PLX_OK;
    return plx_fail(err, PLX_ERR_GRAPH,
                    "RBF-DDA needs one link from each hidden unit to the output of its class, and "
                    "no others into the outputs");
}

static plx_status add_prototype(growth *g, uint32_t class, float nearest_rival, plx_error *err) {
    plx_layers *l = &g->c->layers;
    size_t j = l->book.count;
    float bias = fminf(fmaxf(-logf(g->lower) / nearest_rival, WIDEST), NARROWEST);
    if (!plx_reserve(&g->classes, &g->capacity, j + 1)) return plx_fail_memory(err);
    PLX_TRY(plx_contest_append(g->c, g->c->x, bias, err));
    g->classes[j] = class, g->changed = true;
    l->weights.at[j * l->outputs.count + class] = 1;
    return PLX_OK;
}

static plx_status learn_pattern(growth *g, size_t place, plx_error *err) {
    plx_contest *c = g->c;
    plx_layers *l = &c->layers;
    uint32_t class = NO_CLASS;
    for (size_t k = 0; k < l->outputs.count; k++) {
        if (!(c->targets[k] > 0)) continue;
        if (class != NO_CLASS)
            return plx_fail(err, PLX_ERR_DATA,
                            "row %zu has two targets above 0, but RBF-DDA needs one class",
                            place + 1);
        class = (uint32_t)k;
    }
    float *s = c->table, *a = c->more, nearest_rival = INFINITY;
    size_t best = SIZE_MAX;
    plx_codebook_compare(&l->book, PLX_DISTANCE, c->x, 1, s, NULL);
    l->book.kernels->gaussians(s, l->biases.at, a, plx_padded(l->book.count));
    for (size_t j = 0; j < l->book.count; j++) {
        if (g->classes[j] == class) {
            if (a[j] >= g->upper && (best == SIZE_MAX || a[j] > a[best])) best = j;
            continue;
        }
        if (s[j] < nearest_rival) nearest_rival = s[j];
        if (!(a[j] > g->lower)) continue;
        float bias = fminf(-logf(g->lower) / s[j], NARROWEST);
        g->changed |= bias != l->biases.at[j];
        l->biases.at[j] = bias;
    }
    if (class == NO_CLASS) return PLX_OK;
    if (best == SIZE_MAX) return add_prototype(g, class, nearest_rival, err);
    l->weights.at[best * l->outputs.count + class]++;
    return PLX_OK;
}

plx_status plx_dda_epoch(plx_contest *c, const plx_samples *samples, float upper, float lower,
                         bool *changed, plx_error *err) {
    growth g = {.c = c, .upper = upper, .lower = lower};
    plx_floats *weights = &c->layers.weights;
    plx_status status = find_classes(&g, err);
    if (samples->count > 1) memset(weights->at, 0, weights->count * sizeof(float));
    for (size_t p = 0; status == PLX_OK && p < samples->count; p++) {
        if (plx_samples_stop(samples, 1, c->layers.book.count)) break;
        plx_samples_fetch(samples, p, 1, c->x, c->targets);
        status = learn_pattern(&g, p, err);
    }
    free(g.classes);
    *changed = g.changed;
    return status;
}
