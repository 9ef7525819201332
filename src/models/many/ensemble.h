/* The kind "ensemble": perceptrons that differ by their seeds, side by side in one net. Member m is
 * the mlp that the seed + m gives alone. Its arrays:
 *
 *   trained  marks the members that are done
 *   state    after an interruption, the others as train/packing.h writes them, or as zeros */
#ifndef PLX_MODELS_MANY_ENSEMBLE_H
#define PLX_MODELS_MANY_ENSEMBLE_H

#include "models/model.h"

enum { PLX_MAX_ENSEMBLE_LAYERS = 64 };

static inline size_t plx_ensemble_size(const plx_model *model) {
    return (size_t)model->parameters[0];
}

/* An untrained member, as a model of its own. Destroy it also after a failure. */
plx_status plx_ensemble_member(plx_model **out, const plx_model *ensemble, size_t number,
                               const plx_model_options *shape, plx_error *err);

plx_status plx_ensemble_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                            plx_error *err);

#endif
