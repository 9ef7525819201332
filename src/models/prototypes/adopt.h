#ifndef PLX_MODELS_PROTOTYPES_ADOPT_H
#define PLX_MODELS_PROTOTYPES_ADOPT_H

#include "models/model.h"

/* If a net from an SNNS file is laid out as a prototype model, this gives the model that kind and a
 * pipeline. Otherwise it changes nothing. */
plx_status plx_adopt_prototypes(plx_model *model, plx_error *err);

#endif
