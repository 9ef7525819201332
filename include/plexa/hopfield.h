/* A Hopfield net: units of +1 or -1, all linked, that fall from a cue into a stored pattern. A unit
 * takes the sign of its field, h_t = b_t + the sum of w(s, t) x_s, and keeps its state at 0.
 * One thread may use it at a time. The model kind "hopfield" has the same behind a pipeline. */
#ifndef PLEXA_HOPFIELD_H
#define PLEXA_HOPFIELD_H

#include "plexa/base.h"

typedef struct plx_hopfield plx_hopfield;

typedef enum plx_storage {
    PLX_STORE_HEBB = 0,          /* holds about 0.14 N random patterns */
    PLX_STORE_STORKEY = 1,       /* holds more, and bears some likeness among them */
    PLX_STORE_PSEUDO_INVERSE = 2 /* holds up to about N / 2, however alike */
} plx_storage;

/* Give either patterns or weights. All arrays are copied. */
typedef struct plx_hopfield_spec {
    size_t struct_size;
    size_t n_units;        /* at most 32768 */
    const float *patterns; /* n_patterns x n_units; above 0 is +1, and the rest is -1 */
    size_t n_patterns;
    plx_storage storage;
    const float *weights;       /* weights[s * n_units + t] joins source s to target t */
    const float *biases;        /* with weights; the default is 0 */
    int64_t threads;            /* the default is the calling thread alone */
    const plx_cluster *cluster; /* its ranks share each synchronous recall, by dataflow */
} plx_hopfield_spec;

PLX_API plx_status plx_hopfield_create(plx_hopfield **out, const plx_hopfield_spec *spec,
                                       plx_error *err);
PLX_API void plx_hopfield_destroy(plx_hopfield *net);

typedef struct plx_recall_options {
    size_t struct_size;
    /* One unit at a time, in a random order. With symmetric weights this always settles. */
    bool asynchronous;
    uint64_t steps; /* max steps, in each of which every unit updates; the default is 100 */
    /* Stop once a step's squared changes sum to no more than this. A flip adds 4. */
    double change;
    uint64_t seed;
    /* Threads share one synchronous recall by dataflow; this makes them use barriers instead. */
    bool barriers;
} plx_recall_options;

typedef enum plx_recall_outcome {
    PLX_SETTLED = 0,
    PLX_TWO_CYCLE = 1, /* a synchronous step led back to the state before the last */
    PLX_STEP_LIMIT = 2
} plx_recall_outcome;

typedef struct plx_recall_result {
    plx_recall_outcome outcome;
    uint64_t steps; /* with the last, which showed the outcome */
} plx_recall_result;

/* Turns each of `count` cues into the state that it ends in. A cue's values count by their sign. 0
 * and NaN are unknown, and start with the sign of the field from the known units. `results` may be
 * NULL. A cue's result depends neither on the others nor on the threads. */
PLX_API plx_status plx_hopfield_recall(plx_hopfield *net, float *states, size_t count,
                                       const plx_recall_options *options,
                                       plx_recall_result *results, plx_error *err);

/* -1/2 the sum of w(s, t) x_s x_t, less the sum of b_t x_t. */
PLX_API double plx_hopfield_energy(plx_hopfield *net, const float *state);
/* NaN if there are no such units. */
PLX_API double plx_hopfield_weight(const plx_hopfield *net, size_t source, size_t target);

/* What does the work, such as "cpu (avx2)". */
PLX_API const char *plx_hopfield_device(const plx_hopfield *net);

#endif
