/* A time-delay net as layers of convolutions. It lasts until the net's structure changes. */
#ifndef PLX_PLAN_DELAYS_H
#define PLX_PLAN_DELAYS_H

#include "plan/plan.h"

/* Feature f of step t reads the `span` units of the layer below from t * stride on. An ordinary
 * layer has one step. */
typedef struct plx_delay_layer {
    const plx_unit *units; /* steps x features; the first step's have the weights */
    size_t features, steps, span, stride;
    plx_transfer transfer;
    bool is_softmax;
} plx_delay_layer;

typedef struct plx_delay_plan {
    plx_fan_in links;        /* those of the unrolled net */
    plx_delay_layer *layers; /* the inputs, as one step, come first, and the outputs last */
    size_t n_layers;
    plx_head head;
} plx_delay_plan;

/* PLX_ERR_UNSUPPORTED for a net that is not in such layers. Free the plan in any case. */
plx_status plx_delay_plan_build(plx_delay_plan *plan, const plx_net *net, plx_error *err);
void plx_delay_plan_free(plx_delay_plan *plan);

/* Where a unit stands within the layer below `layer`. */
static inline size_t plx_delay_source(const plx_delay_plan *plan, const plx_delay_layer *layer,
                                      plx_unit source) {
    return (size_t)plan->links.loans[source].place - plan->links.loans[layer[-1].units[0]].place;
}

#endif
