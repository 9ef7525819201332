/* Rows of the data, and new ones like them. */
#include "data/column_kinds.h"
#include "data/encoding.h"
#include "models/compress/compress.h"

enum { MAX_ROWS = 200000, MAX_CELLS = 1 << 24, N_CANDIDATES = 8 };

plx_status plx_sample_take(plx_sample *sample, const plx_pipeline *pipeline, const plx_data *data,
                           const plx_compress_options *options, plx_error *err) {
    size_t width = pipeline->n_features;
    plx_binding *binding;
    *sample = (plx_sample){.pipeline = pipeline};
    PLX_TRY(plx_binding_create(&binding, pipeline, data, false, &options->listener, err));
    sample->count = plx_min(binding->n_rows, plx_min(MAX_ROWS, plx_ceil_div(MAX_CELLS, width)));
    sample->values = plx_calloc(sample->count * width, sizeof *sample->values);
    plx_random random = plx_random_start(options->seed, PLX_DRAW_COMPRESSION, 0);
    plx_random_shuffle(&random, binding->rows, binding->n_rows);
    for (size_t i = 0; sample->values && i < sample->count; i++)
        for (size_t c = 0; c < width; c++)
            sample->values[i * width + c] = plx_source_value(
                binding, &pipeline->features[c], &binding->features[c], binding->rows[i]);
    plx_binding_destroy(binding);
    if (!sample->count) return plx_fail(err, PLX_ERR_DATA, "compression needs some rows of data");
    return sample->values ? PLX_OK : plx_fail_memory(err);
}

static const double *draw_row(const plx_sample *sample, plx_random *random) {
    return sample->values +
           plx_random_below(random, (uint32_t)sample->count) * sample->pipeline->n_features;
}

/* Each column counts at most 1. */
static double distance(const plx_pipeline *pipeline, const double *a, const double *b) {
    double sum = 0;
    for (size_t c = 0; c < pipeline->n_features; c++) {
        const plx_field *field = &pipeline->features[c];
        double apart = field->categories ? a[c] != b[c] : fabs((a[c] - b[c]) * field->scale) / 2;
        sum += apart < 1 ? apart : 1;
    }
    return sum;
}

/* A row takes some cells from a similar one, after MUNGE (Bucila, Caruana and Niculescu-Mizil,
 * 2006), so that related columns stay plausible together. */
void plx_sample_row(const plx_sample *sample, uint64_t seed, size_t index, double *row) {
    const plx_pipeline *pipeline = sample->pipeline;
    memcpy(row, sample->values + index % sample->count * pipeline->n_features,
           pipeline->n_features * sizeof *row);
    if (index < sample->count) return;
    plx_random random = plx_random_start(seed, PLX_DRAW_COMPRESSION, 1 + index);
    const double *other = draw_row(sample, &random);
    double least = distance(pipeline, row, other);
    for (size_t i = 1; i < N_CANDIDATES; i++) {
        const double *candidate = draw_row(sample, &random);
        double apart = distance(pipeline, row, candidate);
        if (apart >= least) continue;
        least = apart;
        other = candidate;
    }
    uint32_t share = plx_random_bits(&random) / 2;
    for (size_t c = 0; c < pipeline->n_features; c++)
        if (plx_random_bits(&random) < share) row[c] = other[c];
}

/* The extremes of all rows are among them. */
size_t plx_sample_sort(const plx_sample *sample, size_t column, double *sorted) {
    size_t count = 0;
    double min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < sample->count; i++) {
        double value = sample->values[i * sample->pipeline->n_features + column];
        if (!isfinite(value)) continue;
        if (count < PLX_MAX_SORTED) sorted[count++] = value;
        min = fmin(min, value);
        max = fmax(max, value);
    }
    qsort(sorted, count, sizeof *sorted, plx_compare_doubles);
    sorted[0] = count ? min : sample->pipeline->features[column].fill;
    if (count) sorted[count - 1] = max;
    return plx_max(count, 1);
}
