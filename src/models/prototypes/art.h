/* Adaptive resonance, by its closed forms. Each struct starts zeroed. */
#ifndef PLX_MODELS_PROTOTYPES_ART_H
#define PLX_MODELS_PROTOTYPES_ART_H

#include "backend/nearest/codebook.h"
#include "graph/net.h"

#define PLX_NO_CATEGORY SIZE_MAX

/* The search, in one scan: of the categories whose match is at least `needed`, the first with the
 * largest choice. */
static inline size_t plx_resonate(const double *choices, const double *matches, size_t count,
                                  double needed) {
    size_t best = PLX_NO_CATEGORY;
    for (size_t j = 0; j < count; j++)
        if (matches[j] >= needed && (best == PLX_NO_CATEGORY || choices[j] > choices[best]))
            best = j;
    return best;
}

/* ART1 (Carpenter and Grossberg, 1987). The top-down weights are sets of bits, and a category's
 * bottom-up weights are its set times its gain. */
typedef struct plx_art1 {
    const plx_nearest_kernels *kernels;
    size_t width, n_words, count, capacity;
    float beta;
    uint64_t *sets, *x; /* x is the pattern at hand, */
    size_t n_on;        /* with this many ones */
    float *gains;
    double *choices, *shared;
} plx_art1;

/* ART1 alone is module a. ARTMAP adds module b and the map weights, [a's category][b's]. */
typedef struct plx_artmap {
    plx_art1 a, b;
    plx_floats map;
    bool has_map;
    bool grows; /* a pattern that no category of module a accepts gets a new one */
} plx_artmap;

/* Unused categories that every used one beats; b.width and its count are 0 for ART1. */
plx_status plx_artmap_start(plx_artmap *art, size_t width_a, size_t count_a, size_t width_b,
                            size_t count_b, float beta, plx_error *err);
/* With `trusts_weights` false they may be anything, as before an initialisation. */
plx_status plx_artmap_read(plx_artmap *art, const plx_net *net, bool has_map, bool trusts_weights,
                           plx_error *err);
/* It lays the net out anew if its number of units no longer fits. */
plx_status plx_artmap_write(const plx_artmap *art, plx_net *net, plx_error *err);
void plx_artmap_free(plx_artmap *art);

/* SNNS's initialisation. */
void plx_art1_initialise(plx_art1 *module, float beta, float gamma);
/* Takes a pattern, and scores the categories. It gives the place of a value that is neither 0 nor
 * 1, or else the width. */
size_t plx_art1_present(plx_art1 *module, const float *x);
bool plx_art1_is_used(const plx_art1 *module, size_t category);

/* For the patterns that were presented: the category of module a that resonates, or none.
 * `vigilance` has that of module a, of module b and of the map field. *partner is b's category; if
 * b's pattern is empty there is none, and no match tracking. */
size_t plx_artmap_search(const plx_artmap *art, const float vigilance[3], size_t *partner);
/* Searches and learns. *changed is set if a weight changed. */
plx_status plx_artmap_learn(plx_artmap *art, const float vigilance[3], size_t *category,
                            bool *changed, plx_error *err);
/* The activations that show a search's result, for all units of the net. */
void plx_artmap_show(const plx_artmap *art, size_t category, size_t partner, float *activations);

/* ART2, in the form that SNNS gives it. */
typedef struct plx_art2_parameters {
    float rho, a, b, c, theta;
} plx_art2_parameters;

typedef struct plx_art2 {
    plx_codebook up; /* the bottom-up weights */
    plx_floats down; /* the top-down ones, category by category */
    plx_floats room;
    float d, match;        /* of the last search */
    bool is_smooth, grows; /* the noise filter is the differentiable one */
    plx_art2_parameters with;
} plx_art2;

plx_status plx_art2_start(plx_art2 *art, size_t width, size_t count, float d, plx_error *err);
plx_status plx_art2_read(plx_art2 *art, const plx_net *net, plx_error *err);
plx_status plx_art2_check(const plx_art2 *art, plx_error *err);
/* The fixed weights follow from the parameters, if it `has_parameters`. */
plx_status plx_art2_write(const plx_art2 *art, plx_net *net, bool has_parameters, plx_error *err);
void plx_art2_free(plx_art2 *art);

void plx_art2_initialise(plx_art2 *art, float d, float gamma);
size_t plx_art2_search(plx_art2 *art, const float *x);
plx_status plx_art2_learn(plx_art2 *art, const float *x, size_t *category, plx_error *err);
bool plx_art2_is_used(const plx_art2 *art, size_t category);
/* After a search on x. The outputs differ where the noise filter acts. */
void plx_art2_show(const plx_art2 *art, const float *x, size_t category, float *activations,
                   float *outputs);

#endif
