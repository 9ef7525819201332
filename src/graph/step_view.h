/* One time step of a recurrent net, as a feed-forward net that shares the real one's weights.
 *
 * Each unit whose output is read a step later gets a *carrier*: a further unit, which holds that
 * value and takes over the unit's outgoing links. */
#ifndef PLX_GRAPH_STEP_VIEW_H
#define PLX_GRAPH_STEP_VIEW_H

#include "graph/net.h"

typedef struct plx_step_view {
    plx_net net;       /* never edit or destroy it; its first units are the real net's */
    plx_unit *carried; /* by carrier, whose number is the real net's n_units plus its index */
    size_t n_carriers;
    plx_arena arena;
} plx_step_view;

/* With `by_contexts` the context units are carried; otherwise all computed units are, and are made
 * outputs so that a plan computes them. Carriers are constants, or with `takes_errors` hidden units
 * without links. False if memory ran out; free the arena in any case. */
bool plx_step_view_build(plx_step_view *view, const plx_net *net, bool by_contexts,
                         bool takes_errors);

#endif
