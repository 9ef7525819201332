/* The scores that cross-validation can rank by. */
#ifndef PLX_MODELS_MANY_METRICS_H
#define PLX_MODELS_MANY_METRICS_H

#include "plexa/model.h"

/* Gives the static name, or refuses one that such a model does not have. */
plx_status plx_metric_find(const char **metric, const char *name, const plx_model *model,
                           plx_loss loss, plx_error *err);
/* Whether less is better. */
/* Checks options->metric, and picks the loss or the class weights that serve it. */
plx_status plx_metric_apply(plx_fit_options *options, const plx_model *model, plx_error *err);
/* Its static name, if an evaluation gives it; else NULL. */
const char *plx_metric_name(const char *name);
bool plx_metric_is_loss(const char *metric);
/* For a fold whose score is NaN: an error if the fold's rows can be the cause. */
plx_status plx_metric_check_defined(const char *metric, plx_error *err);

#endif
