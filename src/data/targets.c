#include "data/targets.h"

#include <math.h>

#include "core/error.h"
#include "data/column_kinds.h"

enum {
    FEW_CLASSES = 20,
    MAX_LISTED_CLASSES = 1000, /* in a labels file */
    RARE = 5,                  /* rows of a value, where a tail has died out */
    OUTLIER_FACTOR = 20,
    SMALL_TABLE_FACTOR = 1000, /* below FEW_ROWS, a heavy tail may have wide gaps */
    FEW_ROWS = 50
};

/* Whether the counts fall away to both sides of the largest, within `noise` deviations of Poisson
 * noise. */
static bool has_one_peak(const double *counts, size_t n, double noise) {
    size_t peak = 0;
    for (size_t i = 1; i < n; i++)
        if (counts[i] > counts[peak]) peak = i;
    for (int side = 0; side < 2; side++) {
        double low = counts[peak];
        for (size_t step = 1; step <= (side ? n - 1 - peak : peak); step++) {
            double count = counts[side ? peak + step : peak - step];
            if (count - low > noise * sqrt(count + low)) return false;
            low = fmin(low, count);
        }
    }
    return true;
}

/* Pearson's chi-squared against equal counts, in standard deviations above its mean. */
static double unevenness(const double *counts, size_t n, double total) {
    double mean = total / (double)n, chi2 = 0, freedom = (double)n - 1;
    for (size_t i = 0; i < n; i++) chi2 += (counts[i] - mean) * (counts[i] - mean) / mean;
    return (chi2 - freedom) / sqrt(2 * freedom);
}

/* How much less the values' ranks vary than with equal counts, in standard errors. In a small
 * table this sees a peak sooner. */
static double narrowness(const double *counts, size_t n, double total) {
    double mean = 0, variance = 0, square = (double)(n * n);
    for (size_t i = 0; i < n; i++) mean += counts[i] * (double)i / total;
    for (size_t i = 0; i < n; i++) variance += counts[i] * pow((double)i - mean, 2) / total;
    return ((square - 1) / 12 - variance) / sqrt((square - 1) * (square - 4) / 180 / total);
}

/* Counts and ratings have one peak and falling tails. Class codes are about equally frequent, or
 * go up and down. With few values, classes numbered by frequency look like counts. */
static plx_task task_of_shape(const double *values, const double *counts, size_t n, double total) {
    double peak = 0, last = counts[n - 1],
           uneven = fmax(unevenness(counts, n, total), narrowness(counts, n, total));
    for (size_t i = 0; i < n; i++) peak = fmax(peak, counts[i]);
    bool starts_at_zero = values[0] == 0, is_numbered = starts_at_zero || values[0] == 1;
    /* Codes seldom run 3, 4, 5 and so on. */
    bool is_scale =
        values[0] > 1 && values[n - 1] - values[0] <= (double)n && (n > 3 || counts[1] == peak);
    if (uneven < 2.5 || peak < 3 * fmin(counts[0], last))
        return is_scale && uneven > 0 ? PLX_TASK_DETECT : PLX_TASK_CLASSIFICATION;
    if (is_scale && has_one_peak(counts, n, 2.5)) return PLX_TASK_REGRESSION;
    if (!has_one_peak(counts, n, 2.5)) {
        /* Counts with surplus zeros, or cut off at a top value; stars, where both ends are popular.
         */
        bool is_smooth = (n >= 5 && (has_one_peak(counts + 1, n - 1, 2.5) ||
                                     has_one_peak(counts, n - 1, 2.5))) ||
                         (n >= 6 && has_one_peak(counts + 1, n - 2, 2.5));
        if (!is_smooth) return PLX_TASK_CLASSIFICATION;
        return starts_at_zero && (last <= RARE || (n >= 6 && 4 * last <= peak))
                   ? PLX_TASK_REGRESSION
                   : PLX_TASK_DETECT;
    }
    if (n == 3) {
        /* A Poisson count would have this many 2s, and a 3 may be absent by chance. */
        double rate = counts[1] / counts[0], twos = counts[1] * rate / 2;
        bool may_count = starts_at_zero && rate < 1 && last <= counts[1] &&
                         last <= 1.5 * twos + RARE && fmax(last, twos) * rate / 3 <= RARE;
        return may_count ? PLX_TASK_DETECT : PLX_TASK_CLASSIFICATION;
    }
    bool has_two_tails = 3 * fmax(counts[0], last) <= peak;
    if (is_numbered && (uneven < 4 || (n == 4 && !has_two_tails && last > RARE)))
        return PLX_TASK_DETECT;
    /* Counts start at 0, and ratings have two tails. Anything else must fall cleanly. */
    bool is_clear = starts_at_zero || has_two_tails || has_one_peak(counts, n, 0.5);
    return is_clear ? PLX_TASK_REGRESSION : PLX_TASK_DETECT;
}

static plx_task task_of_name(const char *name) {
    static const char *const classes[] = {"class", "classes", "label",   "digit", "category",
                                          "type",  "species", "cluster", "code",  NULL};
    static const char *const amounts[] = {"count", "counts", "rating", "ratings",  "score", "stars",
                                          "num",   "n",      "qty",    "quantity", NULL};
    bool names_classes = plx_mentions(name, classes);
    if (names_classes == plx_mentions(name, amounts)) return PLX_TASK_DETECT;
    return names_classes ? PLX_TASK_CLASSIFICATION : PLX_TASK_REGRESSION;
}

plx_task plx_target_task(const plx_data *data, size_t c, double *values) {
    const plx_column *column = &data->columns[c];
    size_t n = plx_column_distinct(data, c, values, MAX_LISTED_CLASSES);
    size_t n_cells = data->n_rows - column->info.n_missing;
    if (column->has_twins && n <= FEW_CLASSES && n_cells >= 3 * n) return PLX_TASK_DETECT;
    for (size_t i = 0; i < n; i++)
        if (values[i] != floor(values[i])) return PLX_TASK_REGRESSION;
    if (n <= 2) return PLX_TASK_CLASSIFICATION;
    if (n_cells < 3 * n || n > MAX_LISTED_CLASSES) return PLX_TASK_REGRESSION;
    bool is_numbered =
        (values[0] == 0 || values[0] == 1) && values[n - 1] - values[0] == (double)(n - 1);
    if (n > FEW_CLASSES && !(column->info.is_target && is_numbered)) return PLX_TASK_REGRESSION;
    const plx_part *part = plx_table_part(data, c);
    plx_task named = part->has_names ? task_of_name(column->info.name) : PLX_TASK_DETECT;
    if (named) return named;
    if (column->spellings && !part->lines) return PLX_TASK_CLASSIFICATION; /* given as strings */
    double counts[MAX_LISTED_CLASSES] = {0};
    for (size_t row = 0; row < data->n_rows; row++) {
        double cell = plx_table_cell(data, row, c);
        const double *found =
            isnan(cell) ? NULL : bsearch(&cell, values, n, sizeof cell, plx_compare_doubles);
        if (found) counts[found - values]++;
    }
    return task_of_shape(values, counts, n, (double)n_cells);
}

/* A group of outliers that is at most 2% of the rows lies over 6 deviations from the mean. */
static bool may_have_outliers(const plx_data *data, size_t c) {
    double count = 0, mean = 0, spread = 0;
    for (size_t row = 0; row < data->n_rows; row++) {
        double cell = plx_table_cell(data, row, c), step = cell - mean;
        if (isnan(cell)) continue;
        mean += step / ++count;
        spread += step * (cell - mean);
    }
    const plx_column *column = &data->columns[c];
    return count < 3 * FEW_ROWS ||
           fmax(column->most - mean, mean - column->least) > 6 * sqrt(spread / count);
}

/* Outliers are OUTLIER_FACTOR times as far from the median as any other cell. They are at most
 * three cells, or one in a thousand, or one in fifty if all are the same number. A heavy tail has
 * no such gap. */
plx_limits plx_limits_among(double *cells, size_t n) {
    plx_limits limits = {-INFINITY, INFINITY};
    if (!n) return limits;
    qsort(cells, n, sizeof *cells, plx_compare_doubles);
    double median = cells[n / 2], farthest = NAN;
    size_t low = 0, high = n - 1;
    for (size_t taken = 1; taken <= plx_max(n / 50, plx_min(n / 20, 3)); taken++) {
        double cell = cells[high] - median >= median - cells[low] ? cells[high--] : cells[low++];
        if (taken == 1) farthest = cell;
        if (cell != farthest && taken > plx_max(n / 1000, 3)) break;
        double reach = fmax(cells[high] - median, median - cells[low]);
        if (reach > 0 &&
            fabs(cell - median) > (n < FEW_ROWS ? SMALL_TABLE_FACTOR : OUTLIER_FACTOR) * reach)
            limits = (plx_limits){cells[low], cells[high]};
    }
    return limits;
}

plx_status plx_target_limits(const plx_data *data, size_t c, plx_limits *limits, plx_error *err) {
    *limits = (plx_limits){-INFINITY, INFINITY};
    if (!may_have_outliers(data, c)) return PLX_OK;
    double *cells = plx_calloc(data->n_rows, sizeof *cells);
    if (!cells) return plx_fail_memory(err);
    size_t n = 0;
    for (size_t row = 0; row < data->n_rows; row++) {
        cells[n] = plx_table_cell(data, row, c);
        n += !isnan(cells[n]);
    }
    *limits = plx_limits_among(cells, n);
    free(cells);
    return PLX_OK;
}
