/* What only a model of the kind "rbm" can do. It is one restricted Boltzmann machine, or a stack.
 */
#ifndef PLEXA_RBM_H
#define PLEXA_RBM_H

#include "plexa/model.h"

typedef struct plx_sample_options {
    size_t struct_size;
    uint64_t steps; /* of Gibbs sampling, for each sample; the default is 1000 */
    uint64_t seed;
    bool means; /* give the last step's probabilities, and not the states drawn from them */
    /* Its rows are clamped in turn, and only their missing values are drawn, by the first machine.
     */
    const plx_data *clamps;
    const char *device; /* from PLX_DEVICES; the default is "auto" */
    int64_t threads;    /* the default is PLX_ALL_CORES */
    plx_listener listener;
} plx_sample_options;

/* Draws `count` independent rows of the model's n_inputs cells, in the user's units. A column with
 * labels gets the number of a label. */
PLX_API plx_status plx_rbm_sample(const plx_model *model, const plx_sample_options *options,
                                  size_t count, double *rows, plx_error *err);

/* An "mlp" whose logistic hidden layers start as the stack's, under a new output layer. The options
 * name the target, and must leave the stack's own input columns; its scaling is kept. */
PLX_API plx_status plx_rbm_unfold(plx_model **out, const plx_model *stack, const plx_data *data,
                                  const plx_model_options *options, plx_error *err);

#endif
