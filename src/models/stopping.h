/* When to stop on a table that cannot spare rows for validation. Copies of the untrained net are
 * cross-validated, and then the net itself learns from all rows. */
#ifndef PLX_MODELS_STOPPING_H
#define PLX_MODELS_STOPPING_H

#include "models/shrinkage.h"

/* Whether held-out rows can say anything of this table. */
bool plx_can_cross_validate(const plx_binding *binding);

/* Lowers model->recipe.last_epoch, and sets its shrinkage. If the progress callback stops it, the
 * recipe's outcome becomes PLX_INTERRUPTED instead. */
plx_status plx_choose_stop(plx_model *model, const plx_binding *binding,
                           const plx_fit_options *options, plx_error *err);

#endif
