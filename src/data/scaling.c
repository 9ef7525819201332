/* Fitting a pipeline's scaling to the training rows. */
#include <math.h>

#include "core/error.h"
#include "core/names.h"
#include "data/projection.h"
#include "data/ranks.h"
#include "data/shared_table.h"

/* An array over the table's columns for each figure, so that the pass over the cells vectorises.
 * Sums are of cell - origin, which keeps the variance exact where the mean dwarfs it. */
typedef struct column_sums {
    double *origin, *count, *sum, *squares, *least, *most;
} column_sums;

typedef struct summary {
    double mean, variance, least, most;
} summary;

static void add_row(size_t n, const double *restrict cells, const double *restrict origin,
                    double *restrict sum, double *restrict squares, double *restrict least,
                    double *restrict most) {
    for (size_t c = 0; c < n; c++) {
        double cell = cells[c], step = cell - origin[c], low = least[c], high = most[c];
        sum[c] += step;
        squares[c] += step * step;
        least[c] = cell < low ? cell : low;
        most[c] = cell > high ? cell : high;
    }
}

/* A column's origin is its first cell. A missing value stands in as that, and so adds nothing. */
static void add_rows(const plx_data *data, const uint32_t *rows, size_t count, double *cells,
                     const column_sums *sums) {
    size_t n = data->n_columns;
    bool has_missing = false;
    for (size_t c = 0; c < n; c++) {
        sums->origin[c] = NAN;
        for (size_t i = 0; i < count && isnan(sums->origin[c]); i++)
            sums->origin[c] = plx_table_cell(data, rows[i], c);
        sums->least[c] = sums->most[c] = sums->origin[c];
        sums->count[c] = (double)count;
        has_missing |= data->columns[c].info.n_missing > 0;
    }
    for (size_t i = 0; i < count; i++) {
        plx_table_read_row(data, rows[i], cells);
        for (size_t c = 0; has_missing && c < n; c++)
            if (isnan(cells[c])) cells[c] = sums->origin[c], sums->count[c]--;
        add_row(n, cells, sums->origin, sums->sum, sums->squares, sums->least, sums->most);
    }
}

static summary summarise(const column_sums *sums, size_t c) {
    if (sums->count[c] == 0) return (summary){0};
    double step = sums->sum[c] / sums->count[c];
    double variance = fmax(0, sums->squares[c] / sums->count[c] - step * step);
    return (summary){sums->origin[c] + step, variance, sums->least[c], sums->most[c]};
}

/* The mean variance and the whole range of the number features. */
static summary pool(const plx_binding *binding, const column_sums *sums) {
    summary all = {.least = INFINITY, .most = -INFINITY};
    double count = 0;
    for (size_t i = 0; i < binding->pipeline->n_features; i++) {
        if (binding->pipeline->features[i].categories) continue;
        summary one = summarise(sums, binding->features[i].column);
        all.variance += one.variance, count++;
        all.least = fmin(all.least, one.least), all.most = fmax(all.most, one.most);
    }
    all.variance /= fmax(count, 1);
    return all;
}

/* The held-out rows count too, where the table knows its bounds. Pooled columns share a range. */
static void set_range(plx_field *field, const plx_binding *binding, size_t c, summary own,
                      summary all) {
    const plx_column *column = &binding->data->columns[c];
    plx_scaling scaling = binding->pipeline->scaling;
    summary of = scaling == PLX_SCALING_POOLED || scaling == PLX_SCALING_POOLED_RANGE ? all : own;
    bool has_bounds = !plx_cell_is_integer(plx_table_part(binding->data, c)->matrix.type);
    field->min = has_bounds ? fmin(of.least, column->least) : of.least;
    field->max = has_bounds ? fmax(of.most, column->most) : of.most;
    /* As if uniform, so that stored patterns give one model in whatever fits they come. */
    if (scaling == PLX_SCALING_POOLED_RANGE) of.variance = pow(of.most - of.least, 2) / 12;
    field->deviation = field->scale == 0 || !isfinite(of.variance) ? 0 : sqrt(of.variance);
}

/* A column without spread gets a scale of 0. */
static void set_scaling(plx_field *field, plx_scaling scaling, summary own, summary all) {
    double spread = 1;
    field->fill = field->center = own.mean;
    switch (scaling) {
    case PLX_SCALING_RANKED:
    case PLX_SCALING_STANDARD: spread = sqrt(own.variance); break;
    case PLX_SCALING_POOLED: spread = sqrt(all.variance); break;
    case PLX_SCALING_RANGE: field->center = own.least, spread = own.most - own.least; break;
    case PLX_SCALING_POOLED_RANGE: field->center = all.least, spread = all.most - all.least; break;
    default: field->center = 0; break;
    }
    /* A spread in the last bits of a double is rounding, as between 0.3 and 0.1 + 0.2. */
    field->scale = spread > fmax(0x1p-50 * fabs(field->center), 1e-300) ? 1 / spread : 0;
}

static void scale_fields(plx_pipeline *pipeline, const plx_binding *binding,
                         const column_sums *sums, const plx_listener *listener) {
    summary all = pool(binding, sums);
    char constant[400] = "";
    for (size_t i = 0; i < pipeline->n_features; i++) {
        plx_field *field = &pipeline->features[i];
        if (field->categories || field->is_date) continue;
        size_t c = binding->features[i].column;
        set_scaling(field, pipeline->scaling, summarise(sums, c), all);
        set_range(field, binding, c, summarise(sums, c), all);
        if (field->scale == 0) plx_list_append(constant, sizeof constant, field->name);
    }
    if (*constant)
        plx_tell(listener, PLX_WARNING, "%s: constant in the training rows, and so set to 0: %s",
                 binding->data->parts[PLX_MAIN_PART].path, constant);
    if (pipeline->task != PLX_TASK_REGRESSION || pipeline->scaling == PLX_SCALING_NONE) return;
    for (size_t i = 0; i < pipeline->n_targets; i++) {
        plx_field *field = &pipeline->targets[i];
        set_scaling(field, PLX_SCALING_STANDARD, summarise(sums, binding->targets[i].column), all);
        if (field->scale == 0) field->scale = 1;
    }
}

static void borrow_ranks(plx_pipeline *pipeline, const plx_pipeline *common) {
    for (size_t i = 0; i < pipeline->n_features; i++) {
        plx_field *field = &pipeline->features[i];
        const plx_field *from = &common->features[i];
        field->center = from->center;
        field->scale = from->scale;
        field->fill = from->fill;
        field->knots = from->knots;
        field->n_knots = from->n_knots;
    }
}

plx_status plx_pipeline_fit(plx_pipeline *pipeline, const plx_binding *binding,
                            const uint32_t *rows, size_t count, const plx_listener *listener,
                            plx_error *err) {
    if (!rows) rows = binding->rows, count = binding->n_rows;
    if (pipeline != binding->pipeline || !count || (pipeline->n_targets && !binding->targets))
        return plx_fail(err, PLX_ERR_ARGUMENT, "fitting needs rows, and a binding with targets");
    for (size_t i = 0; i < pipeline->n_features; i++)
        if (!pipeline->features[i].categories && !pipeline->features[i].is_date &&
            binding->data->columns[binding->features[i].column].words)
            return plx_table_refuse_word(binding->data, binding->features[i].column, "", err);
    size_t n = binding->data->n_columns;
    double *cells = plx_calloc(n, 7 * sizeof *cells);
    if (!cells) return plx_fail_memory(err);
    column_sums sums = {cells + n,     cells + 2 * n, cells + 3 * n,
                        cells + 4 * n, cells + 5 * n, cells + 6 * n};
    add_rows(binding->data, rows, count, cells, &sums);
    scale_fields(pipeline, binding, &sums, listener);
    free(cells);
    if (pipeline->scaling == PLX_SCALING_RANKED && plx_binding_is_shared(binding))
        borrow_ranks(pipeline, binding->shared->pipeline);
    else if (pipeline->scaling == PLX_SCALING_RANKED)
        PLX_TRY(plx_fit_ranks(pipeline, binding, rows, count, err));
    if (!pipeline->projection || !pipeline->projection->info.is_pca) return PLX_OK;
    return plx_pca_fit(pipeline, binding, rows, count, listener, err);
}
