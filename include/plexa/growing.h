/* Nets that grow and shrink. To grow one, train it by the optimizer "cascade" or "tacoma": each
 * epoch adds hidden units, and a run ends early once every output is within the optimizer's margin.
 */
#ifndef PLEXA_GROWING_H
#define PLEXA_GROWING_H

#include "plexa/catalog.h"
#include "plexa/model.h"

/* What such a net starts as: inputs linked to outputs, all weights 0. */
PLX_API plx_status plx_net_create_cascade(plx_net **out, size_t n_inputs, size_t n_outputs,
                                          const char *output_activation, plx_error *err);

/* A pruner removes links or units from a feed-forward net, which must outlive it. */
typedef struct plx_pruner plx_pruner;

typedef struct plx_pruner_options {
    size_t struct_size;
    const char *method;            /* from PLX_PRUNING_METHODS; the default is "magnitude" */
    bool keep_inputs, keep_hidden; /* never remove such units */
    double ridge; /* added to the Hessian's diagonal by "obs"; the default is 1e-6 */
} plx_pruner_options;

PLX_API plx_status plx_pruner_create(plx_pruner **out, plx_net *net,
                                     const plx_pruner_options *options, plx_error *err);
PLX_API void plx_pruner_destroy(plx_pruner *pruner);

/* Removes the `count` links, or units, that matter least for these rows, or as many as there
 * are; then the hidden units that are left without a use. An input keeps its place, without links.
 * It fails with PLX_ERR_LIMIT if there is nothing left to remove. A failure changes nothing. */
PLX_API plx_status plx_pruner_remove(plx_pruner *pruner, const plx_patterns *patterns, size_t count,
                                     plx_error *err);
/* Gives the net the wiring and the weights that it had before the last removal. */
PLX_API plx_status plx_pruner_undo(plx_pruner *pruner, plx_error *err);

typedef struct plx_prune_options {
    size_t struct_size;
    const char *method; /* as in plx_pruner_options */
    double increase;    /* by how much of itself the loss may rise; the default is 0.1 */
    double share;       /* or else remove this share of the links, whatever becomes of the loss */
    uint64_t epochs;    /* of training after each round; the default is 10 */
} plx_prune_options;

/* Prunes a fitted model in rounds, and trains it after each as its last fit did. The loss is that
 * of the validation rows, if there are any. Of `fit` it takes the validation data, the device, the
 * threads, the callback and the listener. If the callback stops it, the last good net is kept. */
PLX_API plx_status plx_model_prune(plx_model *model, const plx_data *data,
                                   const plx_fit_options *fit, const plx_prune_options *options,
                                   plx_error *err);

#endif
