/* Cascade correlation (Fahlman and Lebiere, 1990) and TACOMA (Lange, Voigt and Wolf, 1994).
 *
 * No weight below the units in training changes, so every source's output is computed once and
 * cached. A row holds one unit's value for all patterns; training is then a few matrix products. */
#ifndef PLX_TRAIN_CASCADE_CASCADE_H
#define PLX_TRAIN_CASCADE_CASCADE_H

#include "core/poll.h"
#include "data/patterns.h"
#include "graph/fan_in.h"
#include "kernels/cpu/net.h"
#include "math/philox.h"

/* The rules' parameters. */
// clang-format off
enum {
    CC_RATE, CC_GROWTH, CC_DECAY, CC_CANDIDATE_RATE, CC_CANDIDATE_GROWTH, CC_MARGIN, CC_INNER,
    CC_CANDIDATE_CHANGE, CC_CANDIDATE_PATIENCE, CC_CANDIDATE_EPOCHS, CC_CANDIDATES, CC_FUNCTION,
    CC_OUTPUT_CHANGE, CC_OUTPUT_PATIENCE, CC_OUTPUT_EPOCHS, CC_PRUNE,
    CC_MAP_STEPS, CC_WINDOW_RATE, CC_SHARE, CC_OVERLAP, CC_WIDTH
};
// clang-format on
enum { CC_QUICKPROP, CC_RPROP, CC_BACKPROP };

/* Units that are trained side by side. Their weights are rows by source, and source 0 is the bias.
 */
typedef struct plx_unit_bank {
    size_t count;
    plx_act *acts;
    float *weights, *gradient; /* the gradient points downhill */
    float *last_steps, *last_gradients;
    bool *live;
    float *values, *derivatives, *deltas; /* rows by pattern */
} plx_unit_bank;

typedef struct plx_cascade {
    plx_net *net;
    const double *parameters;
    const plx_kernels *kernels;
    plx_random random;
    size_t n_patterns, length; /* a row by pattern is padded to `length` */
    size_t n_sources, width;   /* and one by source to `width`, with room for new units */
    size_t n_hidden;
    plx_unit *sources;      /* the bias, the inputs, then the other units in their order */
    uint32_t *source_of;    /* by unit */
    float *by_source;       /* a row for each source */
    float *by_pattern;      /* its transpose */
    float *targets, *zeros; /* a row for each output; one row */
    float *pattern_weights;
    double weight_sum;

    plx_unit_bank outputs;
    plx_unit *output_units;
    float *residuals, *residuals_by_pattern; /* centred and scaled, for the candidates */
    float *covariances;                      /* candidate by output */
    double *scores;
    plx_arena arena;
    plx_poll poll;
} plx_cascade;

/* Polls before an inner epoch of the bank. After a stop, the net is of no use. */
static inline bool plx_cascade_stops(plx_cascade *self, const plx_unit_bank *bank) {
    enum { ACTIVATION_COST = 16 };
    return plx_poll_stops(&self->poll,
                          bank->count * self->length * (2 * self->n_sources + ACTIVATION_COST));
}

static inline float *plx_cascade_rows(plx_cascade *self, size_t n_rows, size_t width) {
    return plx_arena_alloc(&self->arena, n_rows, width * sizeof(float));
}

/* cache.c. The caller sets net, parameters and random first, and frees the arena in any case. */
plx_status plx_cascade_open(plx_cascade *self, const plx_patterns *patterns, plx_error *err);
/* row *= exp(-sum of ((source - centre) / radius)^2), over the inputs whose radius is not 0 */
void plx_cascade_window(const plx_cascade *self, const plx_window *windows, float *room,
                        float *row);
/* Makes the bank's units from `first` up to `end` hidden units, with links of weight 0 to the
 * outputs. `windows` is NULL, or has one for each unit of the bank and each input. */
plx_status plx_cascade_install(plx_cascade *self, const plx_unit_bank *bank, size_t first,
                               size_t end, const char *activation, const plx_window *windows,
                               plx_error *err);

/* bank.c */
bool plx_unit_bank_create(plx_cascade *self, plx_unit_bank *bank, size_t count);
void plx_unit_bank_forward(const plx_cascade *self, const plx_unit_bank *bank, float flat_spot);
/* From the deltas to the gradient, and a step of the inner rule. */
void plx_unit_bank_learn(const plx_cascade *self, const plx_unit_bank *bank, bool of_outputs);
/* Whether a phase should end. It keeps the measure of the last look in *last. */
bool plx_has_stalled(double measure, double least_change, size_t epoch, double *last);

/* outputs.c */
void plx_cascade_train_outputs(plx_cascade *self);
/* Gives the summed squared error, and leaves the outputs' deltas. `worst` may be NULL. */
double plx_cascade_error(const plx_cascade *self, double *worst);
plx_status plx_cascade_store_outputs(const plx_cascade *self, plx_error *err);
/* Removes links of the newest unit, candidate `chosen`, while that lowers the criterion. */
plx_status plx_cascade_trim(plx_cascade *self, const plx_unit_bank *candidates, size_t chosen,
                            plx_error *err);

/* candidates.c */
bool plx_candidates_create(plx_cascade *self, plx_unit_bank *bank, size_t count);
/* Fills in the scores, and as deltas their derivatives by the candidates' values. */
void plx_candidates_score(const plx_cascade *self, const plx_unit_bank *bank);
/* These two add one unit, or a layer, and train the outputs. */
plx_status plx_cascade_add_unit(plx_cascade *self, plx_error *err);
/* tacoma.c */
plx_status plx_cascade_add_layer(plx_cascade *self, plx_error *err);

#endif
