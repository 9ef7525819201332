/* Patterns, fetched row by row as plain floats. Any number of threads may fetch at once. */
#ifndef PLX_MODELS_PROTOTYPES_SAMPLES_H
#define PLX_MODELS_PROTOTYPES_SAMPLES_H

#include "backend/nearest/search.h"
#include "core/poll.h"
#include "data/patterns.h"
#include "data/pipeline.h"

typedef struct plx_samples {
    const plx_patterns *set;
    size_t first; /* the place of the pass that they start at */
    size_t count, n_inputs, n_outputs;
    const uint32_t *order;    /* of this pass; NULL for that of the set */
    const plx_pipeline *gaps; /* if given, its missing values come as NaN */
    plx_poll *poll;           /* if it stops, a pass ends early, and its results are of no use */
} plx_samples;

/* Polls before `n_rows` rows meet `n_units` prototypes. */
static inline bool plx_samples_stop(const plx_samples *samples, size_t n_rows, size_t n_units) {
    enum { UNIT_COST = 16 };
    return plx_poll_stops(samples->poll, n_rows * (n_units + 1) * (samples->n_inputs + UNIT_COST));
}

plx_samples plx_samples_of(const plx_patterns *set);

/* `count` rows from a place of the pass on. `targets` may be NULL if the set is not read, or has
 * none. */
void plx_samples_fetch(const plx_samples *samples, size_t first, size_t count, float *inputs,
                       float *targets);

/* Turns each flagged cell of an encoded row into NaN, and its flag into 0. */
void plx_open_gaps(const plx_pipeline *pipeline, float *inputs);
void plx_clear_flags(const plx_pipeline *pipeline, float *inputs);

/* The first of the largest. */
size_t plx_largest(const float *values, size_t count);

/* A window of rows with their winners, from the place `first` on. */
typedef struct plx_won {
    size_t first, count;
    const float *inputs, *targets;
    const plx_winner *winners;
} plx_won;

/* Loads the book into the search, and shows `visit` all rows, in order. */
plx_status plx_samples_search(const plx_samples *samples, plx_search *search,
                              const plx_codebook *book, plx_pool *pool,
                              void (*visit)(void *context, const plx_won *won), void *context,
                              plx_error *err);

/* Sets the prototypes to different patterns: drawn by the seed, or else evenly spaced. */
plx_status plx_samples_pick(const plx_samples *samples, plx_codebook *book, const uint64_t *seed,
                            plx_error *err);

#endif
