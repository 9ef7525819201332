/* Bulk builders: many links from one call. A call that fails for its arguments adds none. */
#ifndef PLEXA_WIRING_H
#define PLEXA_WIRING_H

#include "plexa/edges.h"
#include "plexa/net.h"

typedef enum plx_wiring_pattern {
    PLX_WIRE_FULL = 0,
    PLX_WIRE_ONE_TO_ONE = 1,
    PLX_WIRE_RANDOM = 2, /* by `fan_in` or `density` */
    PLX_WIRE_FIELD = 3,  /* each target sees a square of `size` sources, `stride` from the next */
    PLX_WIRE_LATERAL = 4 /* among the targets, up to `size` rows and columns apart; 0 is all */
} plx_wiring_pattern;

/* `count` units from `first` on, or else those of a list. They lie in rows of `width`; the default
 * is one row. */
typedef struct plx_unit_span {
    plx_unit first;
    size_t count, width;
    const plx_unit *list;
} plx_unit_span;

typedef struct plx_wiring {
    size_t struct_size;
    plx_wiring_pattern pattern;
    plx_unit_span sources, targets;
    const char *site;      /* the name of a site that each target has; the default is none */
    double weight, spread; /* weights are uniform within `spread` of `weight` */
    size_t fan_in;         /* this many different sources for each target */
    double density;        /* or each link with this chance */
    size_t size, stride;   /* the default stride is 1 */
    bool self_links;       /* in the full and random patterns, a unit may be its own source */
    uint64_t seed;
} plx_wiring;

/* A full pattern between two runs of units, without a site, is a bundle at 4 bytes a link. Other
 * links take 12. */
PLX_API plx_status plx_net_wire(plx_net *net, const plx_wiring *wiring, plx_error *err);

/* A link for each edge, and with `both_ways` another back. A node is the unit of that name, or else
 * of that number. One that is neither becomes a new unit like `fresh`, or without that an error. */
PLX_API plx_status plx_net_wire_edges(plx_net *net, const plx_edges *edges, bool both_ways,
                                      const plx_unit_spec *fresh, plx_error *err);

#endif
