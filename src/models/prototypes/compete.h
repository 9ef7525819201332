/* Rules in which the winner takes all: SNNS's Kohonen rule, counterpropagation, dynamic LVQ and
 * RBF-DDA. Where they take a score, PLX_PRODUCT is SNNS's rule, which keeps the prototypes at
 * length 1, and PLX_DISTANCE is the same rule by Euclidean distance. */
#ifndef PLX_MODELS_PROTOTYPES_COMPETE_H
#define PLX_MODELS_PROTOTYPES_COMPETE_H

#include "models/prototypes/layers.h"
#include "models/prototypes/samples.h"

/* Layers with the room for one row. It starts zeroed. */
typedef struct plx_contest {
    plx_layers layers;
    const plx_net *net;
    plx_score score;
    struct plx_gpu *gpu; /* for the loops that can run there; or NULL */
    plx_floats room;
    float *x, *targets, *outputs, *table, *more; /* the last two have one for each prototype */
} plx_contest;

plx_status plx_contest_read(plx_contest *contest, const plx_net *net, const char *what,
                            plx_error *err);
/* Keeps x and the targets. */
plx_status plx_contest_append(plx_contest *contest, const float *prototype, float bias,
                              plx_error *err);
void plx_contest_free(plx_contest *contest);

/* One step on contest->x, which it normalises. It gives the winner's squared distance before. */
float plx_kohonen_step(plx_contest *contest, float rate, float radius, size_t width);

/* The outputs when this prototype alone is on. */
void plx_cpn_outputs(const plx_contest *contest, size_t winner, float *outputs);
/* One pass, which gives the summed squared error. A unit that has won more than its share of the
 * patterns so far is ranked back by `handicap`. The biases count the wins. */
double plx_cpn_epoch(plx_contest *contest, const plx_samples *samples, float alpha, float beta,
                     float handicap);

/* A prototype's bias is its class. A pattern's class is its one target, or else the largest. */
typedef struct plx_lvq_rates {
    float toward, away;
} plx_lvq_rates;

/* Gives each class that has no prototype one at its mean. `n_classes` may come as 0 for unknown. */
plx_status plx_lvq_start(plx_contest *contest, const plx_samples *samples, size_t *n_classes,
                         plx_error *err);
/* Counts the wrong patterns, and with `rates` learns from them. */
size_t plx_lvq_pass(plx_contest *contest, const plx_samples *samples, const plx_lvq_rates *rates);
/* Each class with wrong patterns gets a prototype at the mean of its commonest confusion. */
plx_status plx_lvq_grow(plx_contest *contest, const plx_samples *samples, size_t n_classes,
                        plx_error *err);

/* One epoch of RBF-DDA (Berthold and Diamond, 1995). *changed is set if a prototype was added or
 * shrank. */
plx_status plx_dda_epoch(plx_contest *contest, const plx_samples *samples, float upper, float lower,
                         bool *changed, plx_error *err);

#endif
