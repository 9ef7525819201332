/* The categories of a column that a model takes as an input or as its classes. */
#ifndef PLX_DATA_CATEGORIES_H
#define PLX_DATA_CATEGORIES_H

#include "data/pipeline.h"

/* Copies them into the field, sorted, and spelled as in the table. Warns of two that differ only in
 * case. `values` is scratch for PLX_MOST_CATEGORIES + 1. */
plx_status plx_field_take_categories(plx_field *field, const plx_data *data, double *values,
                                     plx_arena *arena, const plx_listener *listener,
                                     plx_error *err);

#endif
