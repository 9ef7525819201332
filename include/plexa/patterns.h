/* A plx_patterns is a data set of numeric rows for a bare net: a value for each input unit and, for
 * learning, a target for each output unit. It is read-only, and any number of trainers may share
 * it. */
#ifndef PLEXA_PATTERNS_H
#define PLEXA_PATTERNS_H

#include "plexa/net.h"

typedef struct plx_patterns plx_patterns;

/* Fetches the `count` rows whose numbers are in `rows`, one after another, into `inputs`,
 * `targets` and `weights`; the weights arrive set to 1. A trainer that has more than one thread
 * calls this on another thread, one call at a time, while it learns from the previous block. */
typedef plx_status (*plx_read_fn)(void *context, const uint32_t *rows, size_t count, float *inputs,
                                  float *targets, float *weights, plx_error *err);

/* Give either `inputs`, with `targets` or `classes`, or `read`. The arrays are borrowed. */
typedef struct plx_patterns_spec {
    size_t struct_size;
    size_t count, n_inputs, n_outputs;
    const float *inputs;        /* count x n_inputs */
    const float *targets;       /* count x n_outputs */
    const uint32_t *classes;    /* for each row, the one output whose target is 1 and not 0 */
    const float *weights;       /* how much each row counts; the default is 1 */
    const float *class_weights; /* with `classes`: a further factor for each class */
    plx_read_fn read;
    void *context;
    /* With `inputs`, for recurrent optimizers: whether each row starts a new sequence. Sequences
     * are shuffled whole. The default is one sequence. */
    const bool *starts;
    /* With `inputs`, for the optimizer class-jog-chunk: each row's class; the default is `classes`.
     */
    const uint32_t *groups;
    /* The last of the n_inputs. `inputs` has the others, and may be NULL if there are none. */
    const plx_sparse_rows *sparse;
} plx_patterns_spec;

/* Refuses values that are not finite, negative weights and classes out of range. */
PLX_API plx_status plx_patterns_create(plx_patterns **out, const plx_patterns_spec *spec,
                                       plx_error *err);
PLX_API void plx_patterns_destroy(plx_patterns *patterns);
PLX_API size_t plx_patterns_count(const plx_patterns *patterns);

#endif
