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

/* In a time-delay net a unit may borrow its links and bias from a unit of the first step. */
typedef struct plx_loan {
    plx_unit lender; /* the unit itself if it borrows nothing */
    uint32_t place;  /* in the line of all units, by layer and number within it */
    int32_t layer;
    int32_t shift;      /* places from each of the lender's sources to this unit's */
    uint32_t n_sharers; /* for a lender: the units that use its weights, itself among them */
} plx_loan;

/* A port is a unit, or n_units plus a site's index. */
typedef struct plx_fan_in {
    const plx_net *net;
    uint32_t *single_starts, *singles; /* by port */
    uint32_t *column_starts;           /* by unit */
    plx_bundle_column *columns;
    size_t widest;       /* no unit has more links than this */
    plx_in_link *list;   /* what plx_fan_in_list returned last */
    plx_loan *loans;     /* by unit; NULL unless plx_fan_in_share has found shared weights */
    plx_unit *line;      /* by place */
    bool hides_contexts; /* the lists of context units are empty */
    plx_arena arena;
} plx_fan_in;

/* sharing.c */
bool plx_has_shared_weights(const plx_net *net);
/* From then on the lists are those of the unrolled net, in which an address may recur. */
plx_status plx_fan_in_share(plx_fan_in *index, plx_error *err);

static inline plx_unit plx_lender(const plx_fan_in *index, plx_unit unit) {
    return index->loans ? index->loans[unit].lender : unit;
}

/* The group of the frozen units that compute within a gated cell: see cells.h. */
#define PLX_CELL_GROUP 1000000007u

/* In a Jordan or Elman net, such a unit holds what its sources gave one step earlier. */
static inline bool plx_is_context(const plx_unit_record *unit) {
    return unit->role == PLX_HIDDEN && unit->frozen && unit->group != PLX_CELL_GROUP;
}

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

/* The same for the pass of a Jordan or Elman net, which leaves its context units out. */
plx_status plx_sort_around_contexts(plx_fan_in *index, plx_unit *order, size_t *count,
                                    plx_error *err);

/* Fails unless the unit's output function can be run, and its others too if it is computed. */
plx_status plx_check_functions(const plx_net *net, plx_unit unit, bool is_computed, plx_error *err);

#endif
