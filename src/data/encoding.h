/* What one cell of a bound table stands for. */
#ifndef PLX_DATA_ENCODING_H
#define PLX_DATA_ENCODING_H

#include <math.h>

#include "data/pipeline.h"

static inline float plx_encode_number(const plx_field *field, double cell) {
    return (float)(((isnan(cell) ? field->fill : cell) - field->center) * field->scale);
}

/* These give a category, PLX_MISSING_CLASS or PLX_UNSEEN_CLASS. */
uint32_t plx_category_of_value(const plx_source *source, double value);
uint32_t plx_category_of_cell(const plx_source *source, double cell);

#endif
