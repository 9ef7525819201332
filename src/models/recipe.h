/* Settling how a fit goes, from the caller's options, the last fit and the kind's advice. */
#ifndef PLX_MODELS_RECIPE_H
#define PLX_MODELS_RECIPE_H

#include "models/model.h"

plx_status plx_recipe_resolve(plx_recipe *recipe, const plx_model *model,
                              const plx_fit_options *options, size_t n_rows, plx_error *err);

/* Takes over the defaults that a trainer has filled in. */
void plx_recipe_record(plx_recipe *recipe, const plx_trainer_options *in_force);

/* Sets a parameter of the recipe's rule; `position` counts where the setting has no name. */
plx_status plx_recipe_set(plx_recipe *recipe, plx_setting setting, size_t position, plx_error *err);

/* Tells the listener of the rule and the stopping point. */
void plx_recipe_tell(const plx_recipe *recipe, bool validates, const plx_listener *listener);

double plx_recipe_value(const plx_recipe *recipe, const char *name, double otherwise);

#endif
