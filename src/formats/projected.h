/* Exporting a model with a projection to a format that has only nets. */
#ifndef PLX_FORMATS_PROJECTED_H
#define PLX_FORMATS_PROJECTED_H

#include "formats/writers.h"

/* Calls `write` with a like model whose linear map is a first layer of its net. */
plx_status plx_write_projected(plx_model_writer *write, const char *format, const plx_model *model,
                               const char *path, const plx_export_options *options, plx_error *err);

#endif
