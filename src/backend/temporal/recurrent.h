/* Recurrent nets on the CPU. One time step is a feed-forward plan (graph/step_view.h), the rows of
 * a tile are steps, and a short list of links carries each step's values on to the next. */
#ifndef PLX_BACKEND_TEMPORAL_RECURRENT_H
#define PLX_BACKEND_TEMPORAL_RECURRENT_H

#include "backend/cpu/cpu.h"
#include "graph/step_view.h"

/* next = f(the sum of its links, bias). With all units stepping together, that is a plain copy. */
typedef struct plx_carrier {
    uint32_t slot;
    uint32_t end; /* of its links, which start at the last carrier's end */
    plx_transfer transfer;
    plx_output output;
    float bias;
} plx_carrier;

typedef struct plx_recurrent {
    plx_backend base;
    plx_backend_setup setup;
    plx_step_view view;
    plx_cpu *cpu; /* runs the view */
    bool by_contexts, takes_errors;
    uint32_t *slots; /* by unit of the real net; a context unit has its carrier's */
    plx_head head;

    plx_carrier *carriers;
    uint32_t *link_slots;
    plx_address *link_addresses; /* PLX_NOWHERE for a weight of 1 */
    float *link_weights;
    bool has_plain_carriers; /* all are sums, and none reads another */
    bool reads_outputs;
    const plx_stage *carrier_stage;

    /* The steps that errors go back through, a row of slots each; then one for tests and recall. */
    size_t depth, n_rows, newest;
    float *values, *slopes, *deltas;
    float *carry_slopes, *head_deltas; /* for each of those, by carrier and by output */
    bool *is_start;
    float *blank_slopes, *forced_row; /* one row each */

    float *learning_state, *running_state; /* by carrier */
    float *last_state;                     /* the one of those two that was used last */
    const float *last_row;
    float *outputs, *output_slopes, *targets; /* of one row */
    bool *skipped;
    float mix; /* of the real output, against the target, in what context units are fed */
    bool at_start;
} plx_recurrent;

/* Begins a pass that learns, or one that tests or recalls. */
void plx_recurrent_rewind(plx_backend *backend, bool learns, float mix);
/* Each unit's output after the last pattern; a context unit has what the next one will see. */
void plx_recurrent_outputs(const plx_backend *backend, float *outputs);

/* steps.c */
plx_tile plx_recurrent_row(const plx_recurrent *self, size_t row, const plx_objective *objective);
void plx_recurrent_reset(const plx_recurrent *self, float *state);
/* Pattern i goes into the row, with the state, and through all stages. */
void plx_recurrent_forward(plx_recurrent *self, const plx_tile *row, const plx_rows *rows, size_t i,
                           float *state);
/* Adds the loss to the tally. */
void plx_recurrent_judge(plx_recurrent *self, const plx_tile *row, const plx_rows *rows, size_t i,
                         const plx_objective *objective, float *deltas);
/* The next state. `rows` is for teacher forcing and `slopes` for the backward pass, or NULL. */
void plx_recurrent_carry(const plx_recurrent *self, const plx_tile *row, const plx_rows *rows,
                         size_t i, float *state, float *slopes);
void plx_recurrent_recall(plx_backend *backend, const float *inputs, size_t count, float *outputs);
void plx_recurrent_test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective);

/* through_time.c */
bool plx_recurrent_accumulate(plx_backend *backend, const plx_rows *rows,
                              const plx_objective *objective);
bool plx_recurrent_learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                         const plx_step *step);
void plx_recurrent_learn_each(plx_backend *backend, const plx_rows *rows,
                              const plx_objective *objective, const plx_step *step);
/* Makes the stored past all zeros, as SNNS does. */
void plx_recurrent_forget(plx_recurrent *self);
/* Copies the state and the newest stored steps. Both slide, over one net of one structure. */
void plx_recurrent_copy_past(plx_backend *to, const plx_backend *from);

#endif
