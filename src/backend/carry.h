/* A plan's carry on the host. */
#ifndef PLX_BACKEND_CARRY_H
#define PLX_BACKEND_CARRY_H

#include "plan/plan.h"

/* Its weights never learn, so a copy lasts until the next load. */
typedef struct plx_loaded_carry {
    const plx_carry *plan;
    float *weights, *biases;
} plx_loaded_carry;

void plx_carry_allocate(plx_loaded_carry *self, const plx_carry *plan, plx_arena *arena);
void plx_carry_load(const plx_loaded_carry *self, const plx_net *net);
void plx_carry_reset(const plx_loaded_carry *self, const plx_net *net, float *state);

/* The next state, from a step's values. `derivatives` is for the backward pass, or NULL. As in
 * SNNS's JE rules, `in_turn` writes each new value back, so that later context units see it. */
void plx_carry_forward(const plx_loaded_carry *self, float *values, float *state,
                       float *derivatives, bool in_turn);
/* Adds the deltas that the later step found at its state to what fed that. */
void plx_carry_backward(const plx_loaded_carry *self, const float *derivatives, const float *later,
                        float *deltas);

#endif
