/* The reference interpreter: slow, obvious, and the definition of what a net computes. */
#ifndef PLX_GRAPH_INTERPRETER_H
#define PLX_GRAPH_INTERPRETER_H

#include "graph/fan_in.h"
#include "graph/head.h"
#include "math/philox.h"

typedef enum plx_update {
    PLX_UPDATE_TOPOLOGICAL,
    PLX_UPDATE_SERIAL,
    PLX_UPDATE_SYNCHRONOUS,
    PLX_UPDATE_RANDOM,
    PLX_UPDATE_PERMUTATION
} plx_update;

const plx_entry *plx_update_entry(size_t index);

/* Fails if the net names an update order other than the topological one, which is all that `what`
 * has. */
plx_status plx_check_feed_forward(const plx_net *net, const char *what, plx_error *err);

/* It reads the net's weights as it goes, and holds until the net's structure changes. */
typedef struct plx_interpreter {
    const plx_net *net;
    plx_fan_in links;
    plx_head head;
    plx_update update;
    plx_random random;
    plx_unit *order; /* in topological order, only the computed units that reach an output */
    size_t n_units, n_ordered;
    float *activations, *outputs, *slopes, *sums; /* by unit; a sum includes the bias */
    plx_address *identities; /* by unit: its bias's address, which no edit changes */
    plx_site *link_sites;    /* scratch for one unit's links */
    float *link_weights, *link_outputs;
    plx_arena arena;
} plx_interpreter;

plx_status plx_interpreter_init(plx_interpreter *it, const plx_net *net, plx_update update,
                                uint64_t seed, plx_error *err);
void plx_interpreter_free(plx_interpreter *it);

/* NULL takes the initial activations, and the outputs that follow from the activations. */
void plx_interpreter_set_state(plx_interpreter *it, const float *activations, const float *outputs);

/* Takes over the state of the units that `old` had too. */
void plx_interpreter_inherit(plx_interpreter *it, const plx_interpreter *old);

/* Sets the input units' activations, updates the net once, and reads the output units. */
void plx_interpreter_step(plx_interpreter *it, const float *inputs, float *outputs);

#endif
