/* The size of a residual, as a product of boosted stumps over the inputs and the prediction. */
#ifndef PLX_MODELS_TABULAR_NOISE_H
#define PLX_MODELS_TABULAR_NOISE_H

#include "core/memory.h"
#include "core/rows.h"

/* Floats, as a model's array has them. The feature after the last input is the prediction.
 * The next makes a ramp over the prediction: 1 at the threshold, with a slope to each side. */
typedef struct plx_stump {
    float feature, threshold, below, above;
} plx_stump;

/* Rows with their features in bins. */
typedef struct plx_noise_rows {
    const plx_rows *rows; /* a view with an order */
    const float *predictions, *residuals;
    uint8_t *bins;              /* by row: the dense inputs, then the prediction */
    float *thresholds;          /* the upper edge of each bin */
    float *scales;              /* by row */
    struct plx_noise_sum *sums; /* scratch: for each bin, then for each sparse input */
} plx_noise_rows;

/* A lack of memory shows in the arena. */
plx_noise_rows plx_noise_rows_of(const plx_rows *rows, plx_arena *arena);
/* Borrows one target's predictions and residuals, by row of the view. */
void plx_noise_take_target(plx_noise_rows *self, const float *predictions, const float *residuals);

/* A view with scales and sums of its own, which a fit needs. */
plx_noise_rows plx_noise_fork(const plx_noise_rows *self, plx_arena *arena);

enum { PLX_NOISE_FOLDS = 4 };

/* Fits to the rows i for which i % PLX_NOISE_FOLDS is not `fold`, and leaves every row's scale in
 * self->scales. */
void plx_noise_fit(plx_noise_rows *self, size_t fold, plx_stump *stumps, size_t n_stumps);

bool plx_noise_is_sound(const plx_stump *stumps, size_t n_stumps, size_t n_inputs);
double plx_noise_scale(const plx_stump *stumps, size_t n_stumps, const float *inputs,
                       size_t n_inputs, float prediction);

void plx_sort_floats(float *values, size_t count);

#endif
