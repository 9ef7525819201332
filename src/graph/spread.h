/* A net whose bundles lie over a grid of ranks. Each rank has the whole structure and all biases,
 * but only its own block of each bundle; the other weights stay 0, in pages that are never written
 * and so take no memory.
 *
 * Bundle 0 has its sources over the grid's rows and its targets over the columns. The next is
 * transposed, so that one layer's results are already where the next needs them. */
#ifndef PLX_GRAPH_SPREAD_H
#define PLX_GRAPH_SPREAD_H

#include "graph/net.h"
#include "runtime/cluster.h"

/* Settles net->grid, before the net has weights. `cluster` may be NULL. */
void plx_net_spread(plx_net *net, const plx_cluster *cluster);

/* Fails for a net that is spread. */
plx_status plx_net_check_whole(const plx_net *net, plx_error *err);

/* The ranks over which a bundle's sources, or its targets, are split. */
static inline const plx_group *plx_splitters(const plx_net *net, size_t bundle, bool of_targets) {
    return (bundle + of_targets) % 2 ? &net->grid->columns : &net->grid->rows;
}

/* The bundle's sources or targets that this rank has: whole panels, but for the last. */
plx_share plx_own_units(const plx_net *net, size_t bundle, bool of_targets);

bool plx_net_holds(const plx_net *net, plx_address address);

#endif
