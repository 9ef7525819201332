/* Going back to an earlier state of a net, wiring and all. */
#ifndef PLX_GRAPH_SNAPSHOT_H
#define PLX_GRAPH_SNAPSHOT_H

#include "graph/net.h"

/* Replaces *snapshot, which may be NULL, by a copy. Every weight keeps its address. */
plx_status plx_snapshot_take(plx_net **snapshot, const plx_net *net, plx_error *err);
void plx_snapshot_swap(plx_net *snapshot, plx_net *net);
/* Spends the snapshot, and leaves *snapshot NULL. */
void plx_snapshot_restore(plx_net **snapshot, plx_net *net);

#endif
