/* Inside a pruner. */
#ifndef PLX_TRAIN_PRUNING_PRUNER_H
#define PLX_TRAIN_PRUNING_PRUNER_H

#include "core/error.h"
#include "plexa/growing.h"
#include "train/walk.h"

struct plx_pruner {
    plx_net *net, *before;
    plx_pruner_options options;
    size_t method;
    plx_floats relevances; /* by bias, which names a unit through any edit */
};

/* One removal under way. */
typedef struct plx_pruning {
    plx_pruner *pruner;
    plx_net *net;
    const plx_patterns *patterns;
    plx_walk walk;
    size_t wanted, removed;
} plx_pruning;

/* A link or a unit, and what its removal would cost. */
typedef struct plx_saliency {
    double cost;
    uint32_t which;
} plx_saliency;

/* The cheapest first; then by `which`. A NaN comes last. */
void plx_sort_saliencies(plx_saliency *items, size_t count);

/* Whether the method takes units rather than links. */
bool plx_prunes_units(const plx_pruner *pruner);

/* The slope of an output unit; for softmax, that by its own sum. */
static inline double plx_output_derivative(const plx_walk *walk, size_t k) {
    plx_unit u = walk->it.head.outputs[k].unit;
    return plx_is_softmax(&walk->it.net->units[u]) ? walk->outputs[k] * (1.0 - walk->outputs[k])
                                                   : walk->it.derivatives[u];
}

/* links.c */
plx_status plx_prune_by_magnitude(plx_pruning *job, plx_error *err);
plx_status plx_prune_by_damage(plx_pruning *job, plx_error *err);
plx_status plx_prune_by_surgeon(plx_pruning *job, plx_error *err);
/* units.c */
plx_status plx_prune_by_relevance(plx_pruning *job, plx_error *err);
plx_status plx_prune_noncontributing(plx_pruning *job, plx_error *err);

/* Rows of the table of methods, then NULL. */
const plx_entry *plx_pruning_entry(size_t index);

#endif
