/* What a kind of model adds to a file: its parameters and its arrays. */
#ifndef PLX_FORMATS_PLX_KIND_H
#define PLX_FORMATS_PLX_KIND_H

#include "formats/plx/container.h"
#include "models/model.h"

/* Adds keys to the model's description; false if memory runs out. */
bool plx_describe_kind(json_t *description, const plx_model *model);
void plx_write_arrays(plx_tensor_writer *writer, const plx_model *model);
plx_status plx_read_kind(plx_model *model, plx_container *file);

#endif
