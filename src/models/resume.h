/* Carrying a trainer's state from one fit to the next. */
#ifndef PLX_MODELS_RESUME_H
#define PLX_MODELS_RESUME_H

#include "models/model.h"

/* Gives a new trainer what still holds of the model's checkpoint under the next recipe, and makes
 * it model->trainer. A failure changes nothing in the model. */
plx_status plx_model_hand_over(plx_model *model, plx_trainer *trainer, const plx_recipe *next,
                               plx_error *err);
/* Takes the checkpoint out of model->trainer, which is then fit only to be destroyed. */
plx_status plx_model_take_back(plx_model *model, plx_error *err);

/* The checkpoint as it stands, also in a progress callback. The view shares its arrays. */
plx_status plx_model_checkpoint(const plx_model *model, plx_checkpoint *view, plx_error *err);
void plx_checkpoint_release(plx_checkpoint *checkpoint);
/* After the net has been put back to an earlier wiring: the rule starts afresh, and these weights
 * are the best. */
void plx_model_keep_net_as_best(plx_model *model, uint64_t best_epoch, double best_loss);

#endif
