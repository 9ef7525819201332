/* The categories of a column that a model takes as an input or as its classes. */
#ifndef PLX_DATA_CATEGORIES_H
#define PLX_DATA_CATEGORIES_H

#include "data/pipeline.h"

/* Lists the categories of the field's column. With `picks_later` there may be more than a model can
 * hold. */
plx_status plx_field_take_categories(plx_field *field, const plx_data *data, bool picks_later,
                                     plx_arena *arena, const plx_listener *listener,
                                     plx_error *err);

#endif
