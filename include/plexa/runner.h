/* A runner computes a net's outputs. It holds the compiled plan and the scratch memory, so each
 * calling thread needs its own; all may share one net, which must outlive them. */
#ifndef PLEXA_RUNNER_H
#define PLEXA_RUNNER_H

#include "plexa/net.h"

typedef struct plx_runner plx_runner;

typedef struct plx_runner_options {
    size_t struct_size;
    const char *device; /* from PLX_DEVICES; the default is "auto" */
    int64_t threads;    /* the default is the calling thread alone */
    /* The order in which units are updated, from PLX_UPDATES. The default is the net's "update"
     * attribute as it is now, or else "topological". The others take any graph, and make one step a
     * row. */
    const char *update;
    uint64_t seed;   /* for the random orders */
    bool keep_state; /* allow the two state calls below, at the price of being interpreted */
    size_t n_sparse; /* the columns that sparse rows will have, which spares a second set-up */
} plx_runner_options;

PLX_API plx_status plx_runner_create(plx_runner **out, const plx_net *net,
                                     const plx_runner_options *options, plx_error *err);
PLX_API void plx_runner_destroy(plx_runner *runner);

/* Maps `count` rows of inputs to as many rows of outputs, which must not overlap them. In
 * topological order a row's outputs do not depend on the other rows, unless a unit's function
 * reads its own last state. It allocates nothing, unless the net's structure has changed since the
 * last call. */
PLX_API plx_status plx_runner_run(plx_runner *runner, const float *inputs, size_t count,
                                  float *outputs, plx_error *err);

/* The same, where `inputs` has only the columns before the sparse ones. It also allocates when
 * their number is not that of the last call. */
PLX_API plx_status plx_runner_run_sparse(plx_runner *runner, const float *inputs,
                                         const plx_sparse_rows *sparse, size_t count,
                                         float *outputs, plx_error *err);

/* Each unit's activation and output, by number; they last from call to call. Either array may be
 * NULL: setting then takes the initial activations, and the outputs that follow from them. A
 * recurrent net can be rewound with two NULLs even without keep_state. */
PLX_API plx_status plx_runner_get_state(plx_runner *runner, float *activations, float *outputs,
                                        plx_error *err);
PLX_API plx_status plx_runner_set_state(plx_runner *runner, const float *activations,
                                        const float *outputs, plx_error *err);

/* What does the work, such as "cpu (avx2)" or "reference". */
PLX_API const char *plx_runner_device(const plx_runner *runner);
PLX_API size_t plx_runner_threads(const plx_runner *runner);

#endif
