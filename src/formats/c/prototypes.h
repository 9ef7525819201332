/* What the forms of prototype models share. `own` is a plx_work. */
#ifndef PLX_FORMATS_C_PROTOTYPES_H
#define PLX_FORMATS_C_PROTOTYPES_H

#include "formats/c/source.h"
#include "models/prototypes/kinds/family.h"

plx_status plx_c_open_prototypes(plx_c_export *self, plx_error *err);
void plx_c_close_prototypes(plx_c_export *self);

/* The table plx_prototypes, one after another, with plx_count and plx_width. */
void plx_c_write_codebook(FILE *out, const plx_codebook *book);
/* Statements that set a classifier's outputs from `plx_classes[best]`; a best of -1 has no class.
 */
void plx_c_write_class_outputs(FILE *out, const plx_c_export *self);
double plx_c_parameter(const plx_model *model, const char *name);

#endif
