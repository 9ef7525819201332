#include "data/column_kinds.h"

#include <math.h>

#include "core/error.h"
#include "core/names.h"

enum {
    FEW_WORDS = 20,
    MANY_WORDS = 1000,
    FEWEST_IDS = 8, /* in a smaller table, cells are all different by chance */
    FEWEST_ROW_NUMBERS = 20
};

static plx_column_kind score_labels(const plx_column *column, size_t n_words, size_t n_cells) {
    if (n_words == 1 && !column->info.n_missing) return PLX_COLUMN_ONE_WORD;
    if (column->is_declared) return PLX_COLUMN_USEFUL;
    bool are_ids = n_words > MANY_WORDS || (n_words == n_cells && n_words >= FEWEST_IDS) ||
                   (n_words > FEW_WORDS && n_words > n_cells / 2);
    return are_ids ? PLX_COLUMN_IDS : PLX_COLUMN_USEFUL;
}

int plx_compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* 0 if any cell is not a whole number. */
static plx_status count_whole_numbers(const plx_data *data, size_t column, size_t *n_distinct,
                                      plx_error *err) {
    double *cells = plx_calloc(data->n_rows, sizeof *cells);
    if (!cells) return plx_fail_memory(err);
    bool are_whole = true;
    for (size_t row = 0; row < data->n_rows && are_whole; row++) {
        cells[row] = plx_table_cell(data, row, column);
        are_whole = cells[row] == floor(cells[row]);
    }
    *n_distinct = 0;
    if (are_whole) qsort(cells, data->n_rows, sizeof *cells, plx_compare_doubles);
    for (size_t row = 0; row < data->n_rows && are_whole; row++)
        *n_distinct += !row || cells[row] != cells[row - 1];
    free(cells);
    return PLX_OK;
}

static bool counts_rows(const plx_data *data, size_t column) {
    double start = plx_table_cell(data, 0, column);
    if (data->n_rows < FEWEST_ROW_NUMBERS || (start != 0 && start != 1)) return false;
    for (size_t row = 1; row < data->n_rows; row++)
        if (plx_table_cell(data, row, column) != start + (double)row) return false;
    return true;
}

/* Serial numbers are all different, and rise, or lie close together, or are equally long. */
static bool are_serial_numbers(const plx_data *data, size_t c, size_t n_distinct) {
    double min = INFINITY, max = -INFINITY;
    bool rise = true;
    for (size_t row = 0; row < data->n_rows; row++) {
        double cell = plx_table_cell(data, row, c);
        rise &= cell > max;
        min = fmin(min, cell);
        max = fmax(max, cell);
    }
    return n_distinct == data->n_rows && (rise || max - min < 2 * (double)n_distinct ||
                                          (min >= 1000 && floor(log10(min)) == floor(log10(max))));
}

static plx_status score_numbers(const plx_data *data, size_t c, plx_column_kind *kind,
                                plx_error *err) {
    static const char *const id_words[] = {"id", "uid", "rowid", "unnamed", "rownames", NULL};
    /* These may as well name a measurement: NO, a count, a price index. */
    static const char *const serial_words[] = {"no", "nr", "index", NULL};
    const plx_part *part = plx_table_part(data, c);
    const char *name = data->columns[c].info.name;
    bool is_table = part->lines || (part->has_names && !plx_table_counts_columns(data));
    if (c == 0 && is_table && counts_rows(data, c)) *kind = PLX_COLUMN_IDS;
    if (!part->has_names) return PLX_OK;
    /* pandas and R write their row numbers first, under no name. */
    bool names_ids = plx_mentions(name, id_words) || (c == 0 && strcmp(name, "column1") == 0);
    if (!names_ids && !plx_ends_in_word(name, serial_words)) return PLX_OK;
    size_t n_distinct;
    PLX_TRY(count_whole_numbers(data, c, &n_distinct, err));
    if (n_distinct > 2 && n_distinct > data->n_rows / 2 &&
        (names_ids || (are_serial_numbers(data, c, n_distinct) &&
                       (plx_same_name(name, "index") || !plx_mentions(name, serial_words + 2)))))
        *kind = PLX_COLUMN_IDS;
    return PLX_OK;
}

size_t plx_column_label_count(const plx_column *column) {
    return column->words ? column->words->count : column->spellings->count;
}

bool plx_column_repeats_labels(const plx_data *data, size_t c) {
    const plx_column *column = &data->columns[c];
    if (column->has_strays || (!column->words && column->type != PLX_TYPE_CODE)) return false;
    return plx_column_label_count(column) <= (data->n_rows - column->info.n_missing) / 2;
}

plx_status plx_column_classify(const plx_data *data, size_t c, plx_column_kind *kind,
                               plx_error *err) {
    static const char *const id_words[] = {"id", NULL};
    const plx_column *column = &data->columns[c];
    size_t n_cells = data->n_rows - column->info.n_missing;
    *kind = n_cells ? PLX_COLUMN_USEFUL : PLX_COLUMN_EMPTY;
    if (!n_cells || (!column->words && column->is_declared)) return PLX_OK;
    if (column->type == PLX_TYPE_DATE && !column->is_declared)
        *kind = PLX_COLUMN_DATES;
    else if (!column->words && column->type != PLX_TYPE_CODE)
        return score_numbers(data, c, kind, err);
    /* Strays are for the caller to refuse, unless the column's name says that it holds ids. */
    else if (!column->has_strays || plx_mentions(column->info.name, id_words))
        *kind = score_labels(column, plx_column_label_count(column), n_cells);
    return PLX_OK;
}

size_t plx_column_distinct(const plx_data *data, size_t column, double *values, size_t most) {
    size_t count = 0;
    for (size_t row = 0; row < data->n_rows && count <= most; row++) {
        double cell = plx_table_cell(data, row, column) + 0.0; /* -0 is 0 */
        if (isnan(cell)) continue;
        size_t low = 0;
        for (size_t high = count; low < high;) {
            size_t middle = (low + high) / 2;
            if (values[middle] < cell)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < count && values[low] == cell) continue;
        memmove(values + low + 1, values + low, (count++ - low) * sizeof *values);
        values[low] = cell;
    }
    return count;
}
