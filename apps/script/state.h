/* The units' activations and outputs, which in SNNS last from one command to the next. Fast passes
 * keep none, so they only note their last input, and the state is worked out when it is needed. */
#ifndef SCRIPT_STATE_H
#define SCRIPT_STATE_H

#include "plexa/runner.h"

struct machine;

typedef struct net_state {
    float *activations, *outputs; /* NULL while the units have their initial ones */
    size_t n_units;
    float *last_input; /* of a feed-forward pass that the state does not show yet, or NULL */
    /* Made on first use: without state; with it, in topological and in the current order. */
    plx_runner *fast, *topological, *ordered;
} net_state;

/* Back to the initial activations. */
void reset_state(net_state *state);
void drop_runners(net_state *state);

/* Whether a unit's function reads its own last state. */
bool has_memory(const plx_net *net);

bool note_last_input(struct machine *m, const float *input);
/* Brings the state up to date. Call it before the weights or the functions are edited. */
bool sync_state(struct machine *m);

/* Each presents `count` rows in turn: to the current update function, to a feed-forward pass, or
 * to such a pass after which the state is sure to be up to date. */
bool update_net(struct machine *m, const float *inputs, size_t count, float *outputs);
bool pass_forward(struct machine *m, const float *inputs, size_t count, float *outputs);
bool step_forward(struct machine *m, const float *inputs, size_t count, float *outputs);

#endif
