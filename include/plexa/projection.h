/* A stage between a model's columns and its net: y = P (normalised(x) - m), where x is the encoded
 * and scaled row. P is measured by PCA, or given. Each part may be left out. Point
 * plx_model_options.projection at the options; the model then applies the stage by itself. */
#ifndef PLEXA_PROJECTION_H
#define PLEXA_PROJECTION_H

#include "plexa/model.h"

#define PLX_MOST_PROJECTED 16384 /* values into the stage, and out of it */

/* Each row loses its own mean, and is divided by its own spread. A flat row becomes 0: one whose
 * centred length is at most 2^-18 of its mean's size, or at most 1e-15. */
typedef enum plx_normalisation {
    PLX_NORMALISE_NONE = 0,
    PLX_NORMALISE_LENGTH = 1,          /* by its Euclidean length */
    PLX_NORMALISE_DEVIATION = 2,       /* by its standard deviation, over n */
    PLX_NORMALISE_SAMPLE_DEVIATION = 3 /* over n - 1 */
} plx_normalisation;

typedef struct plx_projection_options {
    size_t struct_size;
    size_t n_components; /* how many principal components to keep, or the rows of `matrix` */
    double variance;     /* or the share of the variance that they must exceed, below 1 */
    bool whiten;         /* give each principal component a variance of 1 */
    /* In place of PCA: n_components x n_values, and n_values or NULL for 0. They are copied. With
     * these or a normalisation, the columns are by default not scaled. */
    const float *matrix, *mean;
    size_t n_values;
    plx_normalisation normalisation;
    size_t patch_width, patch_height; /* if a row is a patch of an image, line by line */
} plx_projection_options;

typedef struct plx_projection_info {
    plx_normalisation normalisation;
    size_t patch_width, patch_height; /* 0 if unknown */
    size_t n_values, n_components;    /* no components: the stage only normalises */
    const float *matrix, *mean;       /* P, with any whitening in it, and m */
    bool is_pca, is_whitened;
    double variance; /* the share that the principal components hold; 0 before the first fit */
} plx_projection_info;

/* NULL if the model has no such stage. The first fit measures the PCA, on its training rows. */
PLX_API const plx_projection_info *plx_model_projection(const plx_model *model);

#endif
