/* The tables of activation, output and site functions. */
#ifndef PLX_GRAPH_FUNCTIONS_H
#define PLX_GRAPH_FUNCTIONS_H

#include "math/dynamics.h"
#include "math/joins.h"
#include "math/layers.h"
#include "plexa/catalog.h"

/* What an activation needs besides s and the bias. */
typedef enum plx_extra {
    PLX_EXTRA_NONE,
    PLX_EXTRA_SOFTMAX,    /* its neighbours */
    PLX_EXTRA_WINDOW,     /* the centres and radii of its links */
    PLX_EXTRA_HYSTERESIS, /* from here on: its own last state */
    PLX_EXTRA_BAM,
    PLX_EXTRA_RM,
    PLX_EXTRA_LAYER /* plus a plx_layer_operation: the whole layer */
} plx_extra;

static inline plx_layer_operation plx_layer_of(plx_extra extra) {
    return (plx_layer_operation)(extra - PLX_EXTRA_LAYER);
}

static inline plx_memory plx_memory_of(plx_extra extra) {
    return extra == PLX_EXTRA_HYSTERESIS ? PLX_HYSTERESIS
           : extra == PLX_EXTRA_BAM      ? PLX_HOLDS_AT_0
           : extra == PLX_EXTRA_RM       ? PLX_INTERACTIVE
                                         : PLX_NO_MEMORY;
}

typedef struct plx_activation {
    plx_entry entry;
    uint8_t act; /* a plx_act */
    plx_gather gather;
    plx_extra extra;
} plx_activation;

/* A function is its row in its table, and row 0 is the default. From PLX_FOREIGN on, it is a name
 * that a file gave and that no table has: a net keeps it, and refuses to run it. */
typedef uint16_t plx_function;
enum { PLX_FOREIGN = 0x8000 };

/* Each gives NULL past the table's end. */
const plx_activation *plx_activation_at(size_t index);
const plx_entry *plx_activation_entry(size_t index);
const plx_entry *plx_output_entry(size_t index);
const plx_entry *plx_site_entry(size_t index);

#endif
