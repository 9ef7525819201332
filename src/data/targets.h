/* Telling what a target column holds. */
#ifndef PLX_DATA_TARGETS_H
#define PLX_DATA_TARGETS_H

#include "data/table.h"

/* For a column of numbers: classification for class codes, regression for amounts, counts and
 * ratings, and DETECT where it could be either. `values` is scratch for 1001. */
plx_task plx_target_task(const plx_data *data, size_t column, double *values);

/* The numbers beyond which a column has only a few wild cells, such as 999999999 among prices.
 * They are infinite if it has none. */
typedef struct plx_limits {
    double low, high;
} plx_limits;
plx_status plx_target_limits(const plx_data *data, size_t column, plx_limits *limits,
                             plx_error *err);
/* The same among numbers that are not NaN, which it sorts. */
plx_limits plx_limits_among(double *cells, size_t count);

#endif
