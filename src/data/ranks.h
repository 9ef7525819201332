/* What PLX_SCALING_RANKED needs of a column: a number's ranks, and a category's rare labels. */
#ifndef PLX_DATA_RANKS_H
#define PLX_DATA_RANKS_H

#include "data/pipeline.h"

/* Gives categories that few rows have one unit together. Lay the pipeline out again afterwards. */
plx_status plx_pool_categories(plx_pipeline *pipeline, const plx_data *data, plx_error *err);

/* Sets the knots of each number that has a rank, and makes its median the fill. */
plx_status plx_fit_ranks(plx_pipeline *pipeline, const plx_binding *binding, const uint32_t *rows,
                         size_t count, plx_error *err);

#endif
