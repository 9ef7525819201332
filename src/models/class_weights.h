/* How much each class counts in a fit. */
#ifndef PLX_MODELS_CLASS_WEIGHTS_H
#define PLX_MODELS_CLASS_WEIGHTS_H

#include "models/model.h"

/* From the options, or else as in the last fit. *out is NULL if all count alike; else the caller
 * frees it, also after a failure. Balancing counts the given rows. */
plx_status plx_weigh_classes(float **out, const plx_model *model, const plx_fit_options *options,
                             bool balances, const plx_binding *binding, const uint32_t *rows,
                             size_t count, plx_error *err);

#endif
