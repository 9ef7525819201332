/* A self-organising map as numbers to draw: its grid, U-matrix, hits, labels and component planes.
 * It is a copy, and does not follow the model. */
#ifndef PLEXA_MAP_H
#define PLEXA_MAP_H

#include "plexa/model.h"

typedef struct plx_map plx_map;

/* Each array has a number for each unit, row by row; `components` has one such run after another.
 */
typedef struct plx_map_info {
    size_t width, height;
    bool is_hexagonal, wraps;
    const double *x, *y;    /* where it lies; the nearest neighbours are 1 apart */
    const double *u_matrix; /* the mean distance to its six or eight neighbours, in scaled units */
    const double *hits;     /* the rows that it wins */
    /* NULL without a target. Otherwise the first prediction: the number of a label, or a mean. */
    const double *targets;
    /* One for each number column, in the user's units, and one for each category, as its share. */
    size_t n_components;
    const char *const *component_names;
    const double *components;
} plx_map_info;

/* For a trained model of the kind "som". The hits are those of `data`, or with NULL those of the
 * training rows. */
PLX_API plx_status plx_map_create(plx_map **out, const plx_model *model, const plx_data *data,
                                  plx_error *err);
PLX_API void plx_map_destroy(plx_map *map);
PLX_API const plx_map_info *plx_map_describe(const plx_map *map);

#endif
