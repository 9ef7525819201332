/* Principal components, as the eigenvectors of the sample covariance. */
#include <math.h>

#include "core/error.h"
#include "data/projection.h"
#include "kernels/cpu/net.h"
#include "kernels/cpu/scatter.h"
#include "math/linear.h"

/* The rows are floats, so a component with less of the largest one's variance is their rounding. */
#define LEAST_VARIANCE 1e-12

typedef struct analysis {
    const plx_binding *binding;
    const uint32_t *rows;
    size_t count, n;
    float *row;
    double *mean, *variances, *vectors;
    double total; /* of all variances */
    plx_arena arena;
} analysis;

static const float *read_row(const analysis *a, size_t index) {
    plx_binding_encode(a->binding, a->rows[index], a->row);
    plx_projection_normalise(a->binding->pipeline->projection, a->row);
    return a->row;
}

static void find_mean(const analysis *a) {
    for (size_t r = 0; r < a->count; r++) {
        const float *row = read_row(a, r);
        for (size_t i = 0; i < a->n; i++) a->mean[i] += row[i];
    }
    for (size_t i = 0; i < a->n; i++) a->mean[i] /= (double)a->count;
}

/* `matrix` has room for the padded square, and ends as the upper triangle of the plain one. */
static void find_covariance(analysis *a, const plx_scatter_kernel *kernel, double *block,
                            double *matrix) {
    enum { ROWS = PLX_SCATTER_ROWS, PANEL = PLX_SCATTER_PANEL };
    size_t n = a->n, padded = plx_round_up(n, PANEL);
    for (size_t first = 0; first < a->count; first += ROWS) {
        if (a->count - first < ROWS) memset(block, 0, padded * ROWS * sizeof *block);
        for (size_t r = 0; r < plx_min(ROWS, a->count - first); r++) {
            const float *row = read_row(a, first + r);
            for (size_t i = 0; i < n; i++)
                block[(i / PANEL * ROWS + r) * PANEL + i % PANEL] = row[i] - a->mean[i];
        }
        kernel->add(padded, block, matrix);
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            matrix[i * n + j] = j < i ? 0 : matrix[i * padded + j] / (double)(a->count - 1);
        a->total += matrix[i * n + i];
    }
}

static plx_status analyse(analysis *a, size_t n_wanted, plx_error *err) {
    const char *path = a->binding->data->parts[PLX_MAIN_PART].path;
    const plx_kernels *kernels;
    size_t n = a->n = a->binding->pipeline->n_encoded, padded = plx_round_up(n, PLX_SCATTER_PANEL);
    if (a->count < 2) return plx_fail(err, PLX_ERR_DATA, "%s: PCA needs at least two rows", path);
    PLX_TRY(plx_kernels_pick(&kernels, err));
    a->row = plx_arena_alloc(&a->arena, n, sizeof *a->row);
    a->mean = plx_arena_alloc(&a->arena, n, sizeof *a->mean);
    a->variances = plx_arena_alloc(&a->arena, n_wanted, sizeof *a->variances);
    a->vectors = plx_arena_alloc(&a->arena, n_wanted, n * sizeof *a->vectors);
    double *block = plx_arena_alloc(&a->arena, padded, PLX_SCATTER_ROWS * sizeof *block);
    double *matrix = plx_arena_alloc(&a->arena, padded, padded * sizeof *matrix);
    if (a->arena.failed) return plx_fail_memory(err);
    find_mean(a);
    find_covariance(a, PLX_ISA_PICK(plx_scatter_kernel, kernels->level), block, matrix);
    if (!(a->total > 0))
        return plx_fail(err, PLX_ERR_DATA, "%s: all rows are alike, so PCA finds nothing", path);
    return plx_largest_eigenpairs(n, matrix, n_wanted, a->variances, a->vectors, err);
}

plx_status plx_pca_count(const plx_binding *binding, double share, size_t *count, plx_error *err) {
    analysis a = {.binding = binding, .rows = binding->rows, .count = binding->n_rows};
    plx_status status = analyse(&a, binding->pipeline->n_encoded, err);
    *count = 0;
    for (double held = 0; status == PLX_OK && *count < a.n && held <= share * a.total;)
        held += a.variances[(*count)++];
    plx_arena_free(&a.arena);
    return status;
}

/* For a model that wants its inputs from 0 to 1. The components are orthogonal, so a step of the
 * mean along one of them moves that one alone. */
static plx_status fit_range(analysis *a, plx_projection *stage, bool is_pooled, plx_error *err) {
    size_t n = a->n, count = stage->info.n_components;
    float *y = plx_arena_alloc(&a->arena, 3 * count, sizeof *y);
    if (!y) return plx_fail_memory(err);
    float *least = y + count, *most = least + count, widest = 0;
    for (size_t r = 0; r < a->count; r++) {
        plx_binding_inputs(a->binding, a->rows[r], y);
        for (size_t k = 0; k < count; k++)
            least[k] = fminf(least[k], y[k]), most[k] = fmaxf(most[k], y[k]);
    }
    for (size_t k = 0; k < count; k++) widest = fmaxf(widest, most[k] - least[k]);
    plx_pca_restore(stage, least, stage->mean);
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; most[k] > least[k] && i < n; i++)
            stage->matrix[k * n + i] /= is_pooled ? widest : most[k] - least[k];
    return PLX_OK;
}

static plx_status take_components(analysis *a, plx_pipeline *pipeline, const plx_listener *listener,
                                  plx_error *err) {
    plx_projection *stage = pipeline->projection;
    size_t n = a->n, count = stage->info.n_components, n_empty = 0;
    double held = 0;
    for (size_t i = 0; i < n; i++) stage->mean[i] = (float)a->mean[i];
    for (size_t k = 0; k < count; k++) {
        bool is_empty = a->variances[k] <= LEAST_VARIANCE * a->variances[0];
        double factor = is_empty ? 0 : stage->info.is_whitened ? 1 / sqrt(a->variances[k]) : 1;
        for (size_t i = 0; i < n; i++)
            stage->matrix[k * n + i] = (float)(factor * a->vectors[k * n + i]);
        held += a->variances[k], n_empty += is_empty;
    }
    stage->info.variance = fmin(held / a->total, 1);
    plx_tell(listener, PLX_NOTE, "pca: %zu of %zu components%s, with %.4g%% of the variance", count,
             n, stage->info.is_whitened ? ", whitened" : "", 100 * stage->info.variance);
    if (n_empty)
        plx_tell(listener, PLX_WARNING,
                 "the rows vary along only %zu of the %zu components; the others are set to 0",
                 count - n_empty, count);
    bool is_pooled = pipeline->scaling == PLX_SCALING_POOLED_RANGE;
    if (stage->info.is_whitened || (!is_pooled && pipeline->scaling != PLX_SCALING_RANGE))
        return PLX_OK;
    return fit_range(a, stage, is_pooled, err);
}

plx_status plx_pca_fit(plx_pipeline *pipeline, const plx_binding *binding, const uint32_t *rows,
                       size_t count, const plx_listener *listener, plx_error *err) {
    analysis a = {.binding = binding, .rows = rows, .count = count};
    plx_status status = analyse(&a, pipeline->n_inputs, err);
    if (status == PLX_OK) status = take_components(&a, pipeline, listener, err);
    plx_arena_free(&a.arena);
    return status;
}

void plx_pca_restore(const plx_projection *stage, const float *components, float *values) {
    size_t n = stage->info.n_values;
    memmove(values, stage->mean, n * sizeof *values);
    for (size_t k = 0; k < stage->info.n_components; k++) {
        const float *row = stage->matrix + k * n;
        double squares = 0;
        for (size_t i = 0; i < n; i++) squares += (double)row[i] * row[i];
        for (size_t i = 0; squares > 0 && i < n; i++)
            values[i] += (float)(components[k] / squares * row[i]);
    }
}
