/* What a loss asks of a model: its task, its output activation and its targets' scaling. */
#ifndef PLX_MODELS_OBJECTIVE_H
#define PLX_MODELS_OBJECTIVE_H

#include "models/model.h"
#include "train/losses.h"

static inline bool plx_is_for_numbers(plx_loss loss) { return loss > PLX_LOSS_CROSS_ENTROPY; }
/* The output activation of a regression with this loss. */
const char *plx_loss_outputs(plx_loss loss);

/* A loss that is named when a model is made is an attribute of its net, and so is saved with it. */
plx_status plx_remember_loss(plx_model *model, plx_loss loss, plx_error *err);
/* Fills in that loss for a first fit that names none, and refuses one that the model cannot have.
 */
plx_status plx_model_choose_loss(const plx_model *model, plx_loss *loss, plx_error *err);

bool plx_outputs_are(const plx_net *net, const char *activation);
plx_status plx_set_outputs(plx_net *net, const char *activation, plx_error *err);

/* After plx_pipeline_fit. Counts are divided by their mean, and labels stay as they are. */
void plx_scale_targets_for(plx_pipeline *pipeline, plx_loss loss);
plx_status plx_check_targets_for(const plx_binding *binding, plx_loss loss, plx_error *err);

/* The loss of the last fit, with its setting. */
plx_objective plx_recipe_objective(const plx_recipe *recipe, bool has_softmax);

#endif
