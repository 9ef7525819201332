/* A table laid out in time, as a model reads it; and the examples to learn from in it. */
#ifndef PLX_MODELS_SERIES_TIMELINE_H
#define PLX_MODELS_SERIES_TIMELINE_H

#include "math/philox.h"
#include "models/series/framing.h"
#include "models/series/ordering.h"

/* The arrays go by place, but for `firsts` and `ends`, which go by sequence. */
typedef struct plx_timeline {
    plx_framing framing;
    const plx_binding *binding;
    plx_sequences all;
    float *encoded;
    /* For forecasts of numbers: the targets, or NaN. It is NULL if the binding has none. */
    double *actual;
    double *history;  /* with a local scale */
    uint32_t *firsts; /* where the history starts; with one global scale, where the sequence does */
    uint32_t *ends;   /* past the last place that has a target */
    plx_arena arena;
} plx_timeline;

/* It fails if no sequence has `least` rows. Free its arena in any case. */
plx_status plx_timeline_open(plx_timeline *line, const plx_model *model, const plx_binding *binding,
                             size_t least, const plx_listener *listener, plx_error *err);
/* Makes the history anew, after a change to the framing's arrays. */
void plx_timeline_adjust(const plx_timeline *line);

static inline const double *plx_history_at(const plx_timeline *line, size_t place) {
    return line->history + place * line->framing.row_size;
}

/* For a place from firsts[s] on. */
static inline plx_origin plx_origin_at(const plx_timeline *line, size_t s, size_t place) {
    return (plx_origin){plx_history_at(line, place), plx_history_at(line, place + 1),
                        place + 1 - line->firsts[s], line->all.starts[s + 1] - place - 1};
}

/* The mean |x(t) - x(t - season)| of the targets before `end`: the scale of MASE. A series without
 * such a pair has that of x(t - 1), or else NaN. */
double plx_naive_error(const plx_timeline *line, size_t s, size_t target, size_t end);

/* examples.c: the origins of each sequence whose targets lie before its cut. */
typedef struct plx_examples {
    const plx_timeline *line;
    const uint32_t *cuts;
    double *scales;  /* by sequence and target: the seasonal naive error, in adjusted values */
    double *chances; /* by sequence, summed up */
    size_t count;
} plx_examples;

bool plx_examples_open(plx_examples *examples, const plx_timeline *line, const uint32_t *cuts,
                       plx_arena *arena);
/* A series counts for no more than one of 0.6 times the mean length, and its later rows for more.
 */
size_t plx_examples_draw(const plx_examples *examples, plx_random *random, size_t *sequence);
/* How much an error in units of `scale` counts, so that the loss is the scaled error of MASE. */
float plx_example_weight(const plx_examples *examples, size_t s, size_t target, double scale);
/* Frames an origin, and gives its weight. Targets that are missing or cut off are NaN. */
float plx_example_at(const plx_examples *examples, size_t s, size_t place, float *inputs,
                     float *targets, double *basis);

/* scales.c: sets a local scale's transforms, effects and baselines from the rows before the cuts.
 * The pipeline has been fitted. */
typedef void (*plx_cut_fn)(const plx_timeline *line, const void *context, uint32_t *cuts);
plx_status plx_scales_fit(plx_model *model, const plx_binding *binding, plx_cut_fn cut,
                          const void *context, const plx_listener *listener, plx_error *err);

/* baseline.c: blends simple methods into one target's baseline. *error is in the table's units. */
plx_status plx_baseline_fit(const plx_examples *examples, size_t target, double *error,
                            plx_error *err);
/* effects.c */
plx_status plx_effects_fit(const plx_examples *examples, size_t target, plx_error *err);

#endif
