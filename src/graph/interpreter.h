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
    PLX_UPDATE_PERMUTATION,
    PLX_UPDATE_CONTEXT,
    PLX_UPDATE_FREE_RUNNING,
    PLX_UPDATE_BPTT,
    PLX_UPDATE_TIME_DELAY, /* these two are other names for the topological order */
    PLX_UPDATE_CASCADE,
    PLX_UPDATE_AUTO, /* from here on, those of associative.c */
    PLX_UPDATE_HOPFIELD,
    PLX_UPDATE_FIXED_ACTIVITY,
    PLX_UPDATE_BAM
} plx_update;

static inline plx_update plx_update_meaning(size_t row) {
    return row == PLX_UPDATE_TIME_DELAY || row == PLX_UPDATE_CASCADE ? PLX_UPDATE_TOPOLOGICAL
                                                                     : (plx_update)row;
}

/* The order that the net's attribute names; topological if it names none that is known. */
plx_update plx_update_of(const plx_net *net);

/* Whether all inputs lie within `limit` of 0, which is how SNNS marks the start of a sequence. */
static inline bool plx_is_blank(const float *inputs, size_t count, float limit) {
    while (count && inputs[count - 1] <= limit && inputs[count - 1] >= -limit) count--;
    return !count;
}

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
    float *activations, *outputs, *derivatives, *sums; /* by unit; a sum includes the bias */
    plx_address *identities; /* by unit: its bias's address, which no edit changes */
    plx_site *link_sites;    /* scratch for one unit's links */
    float *link_weights, *link_outputs;
    float *head_room; /* and for the loss */
    bool *skipped;
    plx_arena arena;
} plx_interpreter;

plx_status plx_interpreter_init(plx_interpreter *it, const plx_net *net, plx_update update,
                                uint64_t seed, plx_error *err);
void plx_interpreter_free(plx_interpreter *it);

/* NULL takes the initial activations, and the outputs that follow from the activations. */
void plx_interpreter_set_state(plx_interpreter *it, const float *activations, const float *outputs);

/* Takes over the state of the units that `old` had too. */
void plx_interpreter_inherit(plx_interpreter *it, const plx_interpreter *old);

/* Computes a unit's activation, whatever its role, and leaves its output. */
void plx_interpreter_activate(plx_interpreter *it, plx_unit unit);
void plx_interpreter_associate(plx_interpreter *it);

/* Sets the input units' activations, updates the net once, and reads the output units. */
void plx_interpreter_step(plx_interpreter *it, const float *inputs, float *outputs);

/* backprop.c, after a step in topological order. Both arrays are by unit. The first gives the loss,
 * and sets the outputs' deltas. The second completes
 *
 *     delta_u = its own + f'(x_u) error_u,   error_u = its own + the sum of w delta over its
 * readers
 *
 * in which every unit counts as a weighted sum, and blocked units, if any, pass nothing on. */
double plx_interpreter_loss(plx_interpreter *it, const plx_objective *objective,
                            const float *targets, float weight, double *deltas);
void plx_interpreter_backward(plx_interpreter *it, const bool *is_blocked, double *errors,
                              double *deltas);

#endif
