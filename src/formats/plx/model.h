/* Reading a whole .plx file. plx_model_save writes one. */
#ifndef PLX_FORMATS_PLX_MODEL_H
#define PLX_FORMATS_PLX_MODEL_H

#include "models/model.h"

/* Fills in a zeroed model, short of plx_model_finish. */
plx_status plx_read_plx(plx_model *model, const char *path, const unsigned char *bytes, size_t size,
                        plx_error *err);

#endif
