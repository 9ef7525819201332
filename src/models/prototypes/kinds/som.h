/* The self-organising map (Kohonen, 1982). */
#ifndef PLX_MODELS_PROTOTYPES_KINDS_SOM_H
#define PLX_MODELS_PROTOTYPES_KINDS_SOM_H

#include "math/map_grid.h"
#include "models/prototypes/kinds/family.h"

enum {
    SOM_WIDTH,
    SOM_HEIGHT,
    SOM_GRID,
    SOM_WRAP,
    SOM_METHOD,
    SOM_INIT,
    SOM_RATE,
    SOM_FINAL_RATE,
    SOM_RADIUS,
    SOM_FINAL_RADIUS,
    SOM_SPAN,
    SOM_ORDER
};
enum { SOM_ONLINE, SOM_BATCH, SOM_SNNS };
enum { SOM_MOST_SIDE = 4096 };

static inline plx_grid plx_grid_of(const double *p) {
    return (plx_grid){(uint32_t)p[SOM_WIDTH], (uint32_t)p[SOM_HEIGHT], p[SOM_GRID] != 0,
                      p[SOM_WRAP] != 0};
}

/* Six neighbours, or eight with the diagonal ones. */
bool plx_grid_touches(plx_grid grid, size_t a, size_t b);

/* Spreads the units over the plane of the first two principal components. */
plx_status plx_som_span_plane(plx_work *work, plx_error *err);
/* Each gives the mean distance of the rows from their winners, as it met them. */
plx_status plx_som_learn_online(plx_work *work, double *loss, plx_error *err);
plx_status plx_som_learn_batch(plx_work *work, double *loss, plx_error *err);
plx_status plx_som_learn_snns(plx_work *work, double *loss, plx_error *err);

/* What the samples show of a map. `hits` and `targets`, if given, get each unit's count of rows and
 * the sum of their targets. */
typedef struct plx_survey {
    plx_grid grid;
    size_t n_outputs;
    double *hits, *targets;
    double distance, n_torn; /* summed; rows whose two best units are no neighbours */
} plx_survey;

plx_status plx_som_survey(plx_work *work, plx_survey *survey, plx_error *err);

#endif
