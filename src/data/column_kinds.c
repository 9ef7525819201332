#include "data/column_kinds.h"

#include <math.h>

#include "core/error.h"
#include "core/names.h"
#include "data/dates.h"

enum {
    FEW_CLASSES = 20,
    MOST_LISTED_CLASSES = 1000, /* in a labels file */
    MANY_WORDS = 1000,
    FEWEST_IDS = 8, /* in a smaller table, cells are all different by chance */
    FEWEST_ROW_NUMBERS = 20
};

static plx_column_kind judge_text(const plx_column *column, size_t n_cells) {
    size_t n_words = column->words->count;
    if (n_words == 1 && !column->info.n_missing) return PLX_COLUMN_ONE_WORD;
    if (column->is_declared) return PLX_COLUMN_USEFUL;
    bool are_ids = n_words > MANY_WORDS || (n_words == n_cells && n_words >= FEWEST_IDS) ||
                   (n_words > FEW_CLASSES && n_words > n_cells / 2);
    return are_ids ? PLX_COLUMN_IDS : PLX_COLUMN_USEFUL;
}

static int by_value(const void *a, const void *b) {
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
    if (are_whole) qsort(cells, data->n_rows, sizeof *cells, by_value);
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

static plx_status judge_numbers(const plx_data *data, size_t c, plx_column_kind *kind,
                                plx_error *err) {
    static const char *const id_words[] = {"id",       "uid", "rowid", "unnamed",
                                           "rownames", "no",  "nr",    NULL};
    const plx_column *column = &data->columns[c];
    const plx_part *part = plx_table_part(data, c);
    const char *name = column->info.name;
    if (c == 0 && part->lines && counts_rows(data, c)) *kind = PLX_COLUMN_IDS;
    if (!part->has_names) return PLX_OK;
    /* pandas and R write their row numbers first, under no name. */
    if (!plx_mentions(name, id_words) && !plx_same_name(name, "index") &&
        !(c == 0 && strcmp(name, "column1") == 0))
        return PLX_OK;
    size_t n_distinct;
    PLX_TRY(count_whole_numbers(data, c, &n_distinct, err));
    if (n_distinct > 2 && n_distinct > data->n_rows / 2) *kind = PLX_COLUMN_IDS;
    return PLX_OK;
}

plx_status plx_column_judge(const plx_data *data, size_t c, plx_column_kind *kind, plx_error *err) {
    const plx_column *column = &data->columns[c];
    size_t n_cells = data->n_rows - column->info.n_missing;
    *kind = n_cells ? PLX_COLUMN_USEFUL : PLX_COLUMN_EMPTY;
    if (!n_cells) return PLX_OK;
    if (plx_column_holds_dates(data, c)) {
        *kind = PLX_COLUMN_DATES;
        return PLX_OK;
    }
    if (!column->words && column->is_declared) return PLX_OK;
    if (!column->words) return judge_numbers(data, c, kind, err);
    /* Strays are for the caller to refuse, unless the column's name says that it holds ids. */
    static const char *const id_words[] = {"id", NULL};
    if (!column->has_strays || plx_mentions(column->info.name, id_words))
        *kind = judge_text(column, n_cells);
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

bool plx_column_has_classes(const plx_data *data, size_t column, double *values) {
    size_t count = plx_column_distinct(data, column, values, MOST_LISTED_CLASSES);
    for (size_t i = 0; i < count; i++)
        if (values[i] != floor(values[i])) return false;
    size_t n_cells = data->n_rows - data->columns[column].info.n_missing;
    if (count <= 2) return true;
    if (n_cells < 3 * count) return false;
    bool are_numbered =
        (values[0] == 0 || values[0] == 1) && values[count - 1] - values[0] == (double)(count - 1);
    return count <= FEW_CLASSES ||
           (data->columns[column].info.is_target && are_numbered && count <= MOST_LISTED_CLASSES);
}
