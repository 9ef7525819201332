#include "data/ranks.h"

#include "core/error.h"
#include "data/column_kinds.h"
#include "data/encoding.h"

enum { MIN_ROWS_A_CATEGORY = 3, MIN_POOLED_CATEGORIES = 12, MAX_UNITS = 4096, MAX_SAMPLE = 50000 };

static size_t count_common(const uint32_t *counts, size_t n_categories, uint32_t min_rows) {
    size_t count = 0;
    for (size_t i = 0; i < n_categories; i++) count += counts[i] >= min_rows;
    return count;
}

/* Only the commonest stay. The others become unseen, and so share the units of all 0. */
static void shorten(plx_field *field, const uint32_t *counts) {
    uint32_t min_rows = MIN_ROWS_A_CATEGORY;
    size_t n_common, n_kept = 0;
    while ((n_common = count_common(counts, field->n_categories, min_rows)) > MAX_UNITS) min_rows++;
    size_t room = min_rows > MIN_ROWS_A_CATEGORY || !n_common ? MAX_UNITS - n_common : 0;
    const char *missing = NULL;
    for (size_t i = 0; i < field->n_categories; i++) {
        bool is_tied = room && counts[i] < min_rows &&
                       (counts[i] + 1 == min_rows || min_rows == MIN_ROWS_A_CATEGORY);
        if (counts[i] < min_rows && !is_tied) continue;
        room -= is_tied;
        if (field->categories[i] == field->missing_category) missing = field->missing_category;
        field->categories[n_kept++] = field->categories[i];
    }
    field->missing_category = missing;
    field->n_categories = n_kept;
    field->is_partial = true;
    field->index = NULL;
}

static plx_status pool(plx_field *field, const plx_binding *binding, const plx_source *source,
                       plx_arena *arena, plx_error *err) {
    uint32_t *counts = plx_arena_alloc(arena, field->n_categories, sizeof *counts);
    if (!counts) return plx_fail_memory(err);
    for (size_t row = 0; row < binding->data->n_rows; row++) {
        double value = plx_source_value(binding, field, source, row);
        if (value >= 0) counts[(size_t)value]++;
    }
    if (field->n_categories > MAX_UNITS) {
        shorten(field, counts);
        return PLX_OK;
    }
    uint32_t n_kept = (uint32_t)count_common(counts, field->n_categories, MIN_ROWS_A_CATEGORY);
    if (!n_kept || n_kept + 2 > field->n_categories) return PLX_OK;
    for (uint32_t i = 0, next = 0; i < field->n_categories; i++)
        counts[i] = counts[i] >= MIN_ROWS_A_CATEGORY ? next++ : n_kept;
    field->units = counts;
    return PLX_OK;
}

plx_status plx_pool_categories(plx_pipeline *pipeline, const plx_data *data, plx_error *err) {
    plx_binding *binding = NULL;
    plx_status status = PLX_OK;
    for (size_t i = 0; i < pipeline->n_features && status == PLX_OK; i++) {
        if (pipeline->features[i].n_categories < MIN_POOLED_CATEGORIES) continue;
        if (!binding) PLX_TRY(plx_binding_create(&binding, pipeline, data, false, NULL, err));
        status =
            pool(&pipeline->features[i], binding, &binding->features[i], &pipeline->owned, err);
    }
    plx_binding_destroy(binding);
    return status;
}

/* A value's rank is the mean of its rank among the rows and its rank among the distinct values. The
 * second spreads out a column that is mostly 0. The knots lie about evenly along it. */
static void place_knots(plx_field *field, const double *sorted, size_t count) {
    size_t n_distinct = 1;
    for (size_t i = 1; i < count; i++) n_distinct += sorted[i] != sorted[i - 1];
    field->n_knots = 0;
    for (size_t first = 0, end, place = 0; first < count; first = end, place++) {
        for (end = first + 1; end < count && sorted[end] == sorted[first];) end++;
        double rank = (double)(first + end) / 4 / (double)count +
                      (double)place / 2 / (double)plx_max(n_distinct - 1, 1);
        bool is_due = n_distinct <= PLX_MAX_KNOTS || !place ||
                      (floor(rank * (PLX_MAX_KNOTS - 1)) >
                           floor(field->knots[field->n_knots - 1].rank * (PLX_MAX_KNOTS - 1)) &&
                       field->n_knots < PLX_MAX_KNOTS - 1);
        if (is_due || end == count)
            field->knots[field->n_knots++] = (plx_knot){sorted[first], rank};
    }
}

static void standardise_knots(plx_field *field, const double *values, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double rank = plx_rank_of(field, values[i]);
        sum += rank;
        squares += rank * rank;
    }
    double mean = sum / (double)count, variance = squares / (double)count - mean * mean;
    for (plx_knot *knot = field->knots; knot < field->knots + field->n_knots; knot++)
        knot->rank = variance > 1e-12 ? (knot->rank - mean) / sqrt(variance) : 0;
}

/* A date's cells are not its values, so the pass over the table has not measured it. */
static void standardise_date(plx_field *field, const double *values, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) sum += values[i] - values[0];
    field->center = values[0] + sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - field->center) * (values[i] - field->center);
    field->scale = squares > 0 ? sqrt((double)count / squares) : 0;
}

typedef struct ranking {
    plx_pipeline *pipeline;
    const plx_binding *binding;
    const uint32_t *rows;
    size_t count, n_sampled;
    plx_knot *knots; /* by feature */
    double *values;  /* by worker */
} ranking;

static void rank_feature(void *context, size_t f, size_t worker) {
    const ranking *job = context;
    plx_field *field = &job->pipeline->features[f];
    double *values = job->values + worker * job->n_sampled;
    size_t n_values = 0;
    for (size_t i = 0; field->has_rank && i < job->n_sampled; i++) {
        values[n_values] = plx_source_value(job->binding, field, &job->binding->features[f],
                                            job->rows[i * job->count / job->n_sampled]);
        n_values += isfinite(values[n_values]) != 0;
    }
    if (!n_values) return;
    field->knots = job->knots + f * PLX_MAX_KNOTS;
    qsort(values, n_values, sizeof *values, plx_compare_doubles);
    place_knots(field, values, n_values);
    standardise_knots(field, values, n_values);
    if (field->is_date) standardise_date(field, values, n_values);
    field->fill = values[n_values / 2];
}

plx_status plx_fit_ranks(plx_pipeline *pipeline, const plx_binding *binding, const uint32_t *rows,
                         size_t count, plx_error *err) {
    ranking job = {pipeline, binding, rows, count, .n_sampled = plx_min(count, MAX_SAMPLE)};
    job.knots =
        plx_arena_alloc(&pipeline->owned, pipeline->n_features, PLX_MAX_KNOTS * sizeof(plx_knot));
    job.values = plx_calloc(plx_pool_workers(binding->pool), job.n_sampled * sizeof(double));
    bool has_room = job.knots && job.values;
    if (has_room) plx_parallel_for(binding->pool, pipeline->n_features, rank_feature, &job);
    free(job.values);
    return has_room ? PLX_OK : plx_fail_memory(err);
}
