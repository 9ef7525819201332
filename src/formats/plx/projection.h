/* A pipeline's projection in the model file. A model may have none. */
#ifndef PLX_FORMATS_PLX_PROJECTION_H
#define PLX_FORMATS_PLX_PROJECTION_H

#include "formats/plx/container.h"
#include "models/model.h"

/* False if memory runs out. */
bool plx_describe_projection(json_t *description, const plx_model *model);
void plx_write_projection(plx_tensor_writer *writer, const plx_model *model);
/* After the pipeline. */
plx_status plx_read_projection(plx_model *model, plx_container *file);

#endif
