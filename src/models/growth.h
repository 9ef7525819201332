/* Validation for a net that grows. A trainer's best weights do not outlast a change of wiring, so a
 * second whole net is kept: the best during a fit, and the latest between fits. */
#ifndef PLX_MODELS_GROWTH_H
#define PLX_MODELS_GROWTH_H

#include "models/model.h"

/* In place of plx_trainer_run on model->trainer, for a run with validation rows. */
plx_status plx_growth_run(plx_model *model, const plx_patterns *patterns,
                          const plx_run_options *run, plx_error *err);
/* After the trainer's state is taken back: gives the model its best net. */
void plx_growth_finish(plx_model *model);
void plx_growth_forget(plx_model *model);

/* Whether there is a second net, and no edit of the model's own has outdated it. */
static inline bool plx_has_growth(const plx_model *model) {
    return model->growth.net &&
           (model->trainer || model->checkpoint_version == plx_net_version(model->net));
}

#endif
