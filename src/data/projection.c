#include "data/projection.h"

#include <math.h>

#include "core/error.h"

static plx_status check(const plx_projection_info *shape, size_t n, plx_error *err) {
    if ((unsigned)shape->normalisation > PLX_NORMALISE_SAMPLE_DEVIATION)
        return plx_fail(err, PLX_ERR_ARGUMENT, "unknown normalisation");
    if (n > PLX_MOST_PROJECTED || shape->n_components > PLX_MOST_PROJECTED)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "PCA, a linear map and a normalisation take and give at most %d values, "
                        "not %zu",
                        PLX_MOST_PROJECTED, plx_max(n, shape->n_components));
    if (n < (shape->normalisation ? 2 : 1))
        return plx_fail(err, PLX_ERR_ARGUMENT, "a row needs two values to be normalised");
    if (shape->is_pca && (!shape->n_components || shape->n_components > n))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "%zu principal components are asked for, but the columns give %zu values",
                        shape->n_components, n);
    size_t width = shape->patch_width, height = shape->patch_height;
    if ((width || height) && (width > n || height > n || width * height != n))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the columns give %zu values, which is no patch of %zu x %zu", n, width,
                        height);
    return PLX_OK;
}

plx_status plx_projection_attach(plx_pipeline *pipeline, plx_projection_info shape,
                                 plx_error *err) {
    size_t n = shape.n_values = pipeline->n_encoded, k = shape.n_components;
    PLX_TRY(check(&shape, n, err));
    plx_projection *stage = plx_arena_alloc(&pipeline->owned, 1, sizeof *stage);
    float *numbers = plx_arena_alloc(&pipeline->owned, k + 1, n * sizeof *numbers);
    if (!stage || !numbers) return plx_fail_memory(err);
    *stage = (plx_projection){shape, k ? numbers + n : NULL, k ? numbers : NULL};
    stage->info.matrix = stage->matrix, stage->info.mean = stage->mean;
    pipeline->projection = stage;
    pipeline->n_inputs = k ? k : n;
    return PLX_OK;
}

void plx_projection_normalise(const plx_projection *stage, float *values) {
    size_t n = stage->info.n_values;
    double mean = 0, squares = 0;
    if (!stage->info.normalisation) return;
    for (size_t i = 0; i < n; i++) mean += values[i];
    mean /= (double)n;
    for (size_t i = 0; i < n; i++) squares += (values[i] - mean) * (values[i] - mean);
    double factor = plx_is_flat(squares, mean)
                        ? 0
                        : sqrt(plx_spread_divisor(stage->info.normalisation, n) / squares);
    for (size_t i = 0; i < n; i++) values[i] = (float)((values[i] - mean) * factor);
}

/* Sums side by side, which the compiler may keep in vectors without changing the result. */
static float dot(size_t n, const float *a, const float *b) {
    enum { SUMS = 16 };
    float sums[SUMS] = {0};
    double total = 0;
    size_t i = 0;
    for (; i + SUMS <= n; i += SUMS)
        for (size_t s = 0; s < SUMS; s++) sums[s] += a[i + s] * b[i + s];
    for (; i < n; i++) total += (double)a[i] * b[i];
    for (size_t s = 0; s < 4; s++) total += (sums[s] + sums[s + 4]) + (sums[s + 8] + sums[s + 12]);
    return (float)total;
}

void plx_projection_apply(const plx_projection *stage, float *values, float *inputs) {
    size_t n = stage->info.n_values;
    plx_projection_normalise(stage, values);
    if (!stage->matrix) {
        memcpy(inputs, values, n * sizeof *inputs);
        return;
    }
    for (size_t i = 0; i < n; i++) values[i] -= stage->mean[i];
    for (size_t k = 0; k < stage->info.n_components; k++)
        inputs[k] = dot(n, stage->matrix + k * n, values);
}
