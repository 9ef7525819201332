/* Wild values in a series. A spike may be real, so a forecast skips only those that are all nines.
 */
#include "models/series/series.h"

enum { RANGES_AWAY = 5 };

plx_status plx_blank_outliers(const plx_sequences *all, double *x, plx_error *err) {
    double *cells = plx_calloc(all->longest, sizeof *cells);
    if (!cells) return plx_fail_memory(err);
    for (size_t s = 0; s < all->count; s++) {
        size_t count = 0;
        for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++)
            if (!isnan(x[place])) cells[count++] = x[place];
        plx_limits limits = plx_limits_among(cells, count);
        for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++)
            if (x[place] < limits.low || x[place] > limits.high) x[place] = NAN;
    }
    free(cells);
    return PLX_OK;
}

static bool is_nines(double x) {
    double nines = x < 0 ? 99 : 999;
    while (nines < fabs(x) && nines < 1e14) nines = 10 * nines + 9;
    return nines == fabs(x);
}

static void widen(plx_limits *range, double x) {
    if (!(x < range->low || x > range->high) || is_nines(x)) return;
    range->low = fmin(range->low, x);
    range->high = fmax(range->high, x);
}

plx_limits plx_unmarked_range(const double *x, size_t count, size_t stride) {
    plx_limits range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) widen(&range, x[i * stride]);
    return range;
}

static bool is_far(double x, plx_limits usual) {
    double reach = RANGES_AWAY * (usual.high - usual.low);
    return x > usual.high + reach || x < usual.low - reach || (x < 0 && usual.low >= 0);
}

bool plx_is_mark_of_gap(double x, plx_limits usual) {
    return usual.high > usual.low && is_far(x, usual) && is_nines(x);
}

/* Whether the value is far from all else in each column of numbers that the model reads. */
static bool is_far_everywhere(const plx_pipeline *pipeline, const plx_data *data, double mark) {
    for (size_t f = 0; f < pipeline->n_features; f++) {
        const plx_field *field = &pipeline->features[f];
        plx_limits usual = {INFINITY, -INFINITY};
        if (field->is_date || data->columns[field->column].words) continue;
        for (size_t row = 0; row < data->n_rows; row++)
            widen(&usual, plx_table_cell(data, row, field->column));
        if (!is_far(mark, usual)) return false;
    }
    return true;
}

plx_status plx_adopt_marks(plx_pipeline *pipeline, const plx_data *data,
                           const plx_listener *listener, plx_error *err) {
    for (size_t t = 0; t < pipeline->n_targets; t++) {
        size_t column = pipeline->targets[t].column;
        uint32_t seen = 0; /* a bit for each length and sign */
        plx_limits usual = {INFINITY, -INFINITY};
        for (size_t row = 0; row < data->n_rows; row++)
            widen(&usual, plx_table_cell(data, row, column));
        for (size_t row = 0; row < data->n_rows; row++) {
            double x = plx_table_cell(data, row, column);
            if (!plx_is_mark_of_gap(x, usual) || plx_is_mark_value(&pipeline->notation, x))
                continue;
            uint32_t bit = 1u << (2 * (int)log10(fabs(x)) + (x < 0));
            if (seen & bit) continue;
            seen |= bit;
            if (!is_far_everywhere(pipeline, data, x)) continue;
            plx_decimal mark = plx_decimal_format(x);
            PLX_TRY(plx_notation_add_list(&pipeline->notation, mark.text, &pipeline->owned, err));
            plx_tell(
                listener, PLX_WARNING,
                "%s: %s is far from all other values, so the model takes it for a missing value",
                plx_table_place(data, row, column).text, mark.text);
        }
    }
    return PLX_OK;
}
