/* How a unit joins its links into the one number s, for any activation and site function. */
#ifndef PLX_GRAPH_GATHER_H
#define PLX_GRAPH_GATHER_H

#include "graph/net.h"

/* A unit's links, in the order of plx_fan_in_list. */
typedef struct plx_inflow {
    size_t count;
    const plx_site *sites;
    const float *weights, *outputs;
} plx_inflow;

float plx_gather_links(const plx_net *net, plx_unit unit, plx_inflow links);

/* Whether a unit that gathers so leaves this site out. */
bool plx_site_is_inhibited(plx_gather how, const plx_site_record *site);

/* Whether that is just the weighted sum of all its links. */
bool plx_gathers_plainly(const plx_net *net, plx_unit unit);

#endif
