/* The head of a net: its output units, their softmax groups, and their loss. */
#ifndef PLX_GRAPH_HEAD_H
#define PLX_GRAPH_HEAD_H

#include "graph/net.h"
#include "math/losses.h"

typedef struct plx_objective {
    plx_measure measure;
    float parameter; /* of the loss */
    float dropout;   /* the share of hidden units that each row drops, in a plan with dropout */
    uint32_t dropout_key;
    float flat_spot; /* added to every slope, so that a saturated unit keeps learning */
    /* An output within `tolerance` of its target is skipped: it has no loss and no delta, and in
     * per-pattern learning its weights and their state are left alone. -1 skips none. A target of
     * NaN is missing, and is skipped too. */
    float tolerance;
    bool percolates; /* in per-pattern learning: see math/percolation.h */
} plx_objective;

typedef struct plx_head_output {
    plx_unit unit;
    uint32_t group_size; /* at the first of a softmax group; else 0 */
    bool is_logistic;
} plx_head_output;

typedef struct plx_head {
    size_t count;
    plx_head_output *outputs;
    bool has_softmax;
} plx_head;

bool plx_is_softmax(const plx_unit_record *unit);

bool plx_head_build(plx_head *head, const plx_net *net, plx_arena *arena);

/* One pattern, with a number for each output. Slopes include the flat-spot term. */
typedef struct plx_head_row {
    const float *outputs, *derivatives, *targets;
    float weight;
    float *deltas; /* downhill, by the units' summed input, times the weight */
    bool *skipped;
} plx_head_row;

/* Fills in `deltas` and `skipped`, and gives the loss times the weight. */
double plx_head_loss(const plx_head *head, const plx_objective *objective, const plx_head_row *row);

#endif
