/* Finding a pipeline's columns in a table. */
#ifndef PLX_DATA_MATCHING_H
#define PLX_DATA_MATCHING_H

#include "data/pipeline.h"

/* Sets the column of each of the binding's sources, and its weight_column. */
plx_status plx_binding_match(plx_binding *binding, plx_error *err);

#endif
