/* An index of each unit's incoming links, however they are stored. It holds until the net's
 * structure changes. */
#ifndef PLX_GRAPH_FAN_IN_H
#define PLX_GRAPH_FAN_IN_H

#include "graph/net.h"

typedef struct plx_in_link {
    plx_unit source;
    plx_site site;
    plx_address address;
    bool frozen; /* the link itself, whatever its unit is */
} plx_in_link;

typedef struct plx_bundle_column {
    uint32_t bundle, column;
} plx_bundle_column;

/* A port is a unit, or n_units plus a site's index. */
typedef struct plx_fan_in {
    const plx_net *net;
    uint32_t *single_starts, *singles; /* by port */
    uint32_t *column_starts;           /* by unit */
    plx_bundle_column *columns;
    size_t widest;     /* no unit has more links than this */
    plx_in_link *list; /* what plx_fan_in_list returned last */
    plx_arena arena;
} plx_fan_in;

plx_status plx_fan_in_build(plx_fan_in *index, const plx_net *net, plx_error *err);
void plx_fan_in_free(plx_fan_in *index);

/* Puts a unit's links in index->list and counts them: bundled ones, then direct single ones, then
 * those of each site in turn, all in the order in which they were added. */
size_t plx_fan_in_list(plx_fan_in *index, plx_unit unit);

/* Whether all links into `b` come from whole bundles, the same ones as those into `a`. */
bool plx_fan_in_alike(const plx_fan_in *index, plx_unit a, plx_unit b);

/* The computed units from which an output can be reached, each after its sources. `order` has room
 * for all units. It fails on a cycle, and wherever else a feed-forward pass is not defined. */
plx_status plx_sort_units(plx_fan_in *index, plx_unit *order, size_t *count, plx_error *err);

/* Fails unless the unit's output function can be run, and its others too if it is computed. */
plx_status plx_check_functions(const plx_net *net, plx_unit unit, bool is_computed, plx_error *err);

#endif
