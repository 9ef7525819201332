/* Giving a model its projection. */
#ifndef PLX_MODELS_PROJECTION_H
#define PLX_MODELS_PROJECTION_H

#include "data/projection.h"
#include "models/model.h"

/* The scaling that suits these options, which may be NULL, if the caller names none. */
plx_scaling plx_projection_scaling(const plx_projection_options *options, plx_scaling otherwise);

/* For a pipeline that has just been made. `options` may be NULL. */
plx_status plx_model_project(plx_model *model, const plx_data *data,
                             const plx_projection_options *options, plx_error *err);

plx_status plx_kind_check_projection(const plx_kind *kind, plx_error *err);

#endif
