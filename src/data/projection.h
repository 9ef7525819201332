/* The last stage of a pipeline, as plexa/projection.h defines it. */
#ifndef PLX_DATA_PROJECTION_H
#define PLX_DATA_PROJECTION_H

#include "data/pipeline.h"
#include "math/normalise.h"
#include "plexa/projection.h"

typedef struct plx_projection {
    plx_projection_info info;
    float *matrix, *mean; /* those of `info` */
} plx_projection;

/* (centred length / spread)^2, for rows of n values. */
static inline double plx_spread_divisor(plx_normalisation how, size_t n) {
    if (how == PLX_NORMALISE_LENGTH) return 1;
    return how == PLX_NORMALISE_DEVIATION ? (double)n : (double)(n - 1);
}

/* Adds a stage of this shape, with a matrix and a mean of 0, and sets n_inputs. It trusts nothing.
 */
plx_status plx_projection_attach(plx_pipeline *pipeline, plx_projection_info shape, plx_error *err);

/* Normalises a row in place. */
void plx_projection_normalise(const plx_projection *stage, float *values);
/* From n_encoded values, which it spends, to n_inputs. */
void plx_projection_apply(const plx_projection *stage, float *values, float *inputs);

/* pca.c: measures the principal components of these rows. */
plx_status plx_pca_fit(plx_pipeline *pipeline, const plx_binding *binding, const uint32_t *rows,
                       size_t count, const plx_listener *listener, plx_error *err);
/* The fewest components that hold more than a share of the variance of all the binding's rows. */
plx_status plx_pca_count(const plx_binding *binding, double share, size_t *count, plx_error *err);
/* The encoded row that has these components, and nothing beside them. */
void plx_pca_restore(const plx_projection *stage, const float *components, float *values);

#endif
