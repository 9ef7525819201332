/* Targets that a net's output units cannot reach. */
#ifndef PLX_MODELS_OUTPUT_RANGE_H
#define PLX_MODELS_OUTPUT_RANGE_H

#include "models/model.h"

/* Warns of them, with their count. */
plx_status plx_check_output_range(const plx_model *model, const plx_binding *binding,
                                  const plx_listener *listener, plx_error *err);

#endif
