/* The columns and rows of the table that a plot reads. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plot/plots.h"

static size_t column_named(const plx_data *data, const char *name) {
    for (int is_lax = 0; is_lax < 2; is_lax++)
        for (size_t c = 0; c < plx_data_column_count(data); c++)
            if ((is_lax ? strcasecmp : strcmp)(plx_data_column(data, c)->name, name) == 0) return c;
    return SIZE_MAX;
}

size_t column_for(const subject *s, bool is_target, size_t index) {
    const char *name = (is_target ? plx_model_target : plx_model_input)(s->model, index)->name;
    size_t count = plx_data_column_count(s->data), n_own = 0, named = column_named(s->data, name);
    if (named != SIZE_MAX) return named;
    while (n_own < count && plx_data_column(s->data, count - 1 - n_own)->is_target) n_own++;
    size_t place = index + (!is_target ? 0 : n_own ? count - n_own : s->info->n_inputs);
    bool is_by_position = n_own ? count - n_own == s->info->n_inputs
                                : !strncmp(plx_data_column(s->data, 0)->name, "column", 6) ||
                                      !strncmp(name, is_target ? "output" : "input", 5);
    return is_by_position && place < count ? place : SIZE_MAX;
}

size_t row_step(const subject *s) { return plx_data_row_count(s->data) / MOST_POINTS + 1; }

static double setting_of(const subject *s, const char *name) {
    for (size_t i = 0; i < s->info->n_settings; i++)
        if (strcmp(s->info->settings[i].name, name) == 0) return s->info->settings[i].value;
    return NAN;
}

double horizon_of(const subject *s) { return setting_of(s, "horizon"); }

typedef struct sequences {
    const plx_data *data;
    size_t column; /* SIZE_MAX if all rows are one sequence */
} sequences;

static int compare_sequences(const sequences *by, size_t row, size_t other) {
    if (by->column == SIZE_MAX) return 0;
    const char *a = plx_data_text(by->data, row, by->column),
               *b = plx_data_text(by->data, other, by->column);
    if (a || b) return strcmp(a ? a : "", b ? b : "");
    double x = plx_data_number(by->data, row, by->column),
           y = plx_data_number(by->data, other, by->column);
    return isnan(x + y) ? !isnan(x) - !isnan(y) : (x > y) - (x < y);
}

static int compare_rows(const void *a, const void *b, void *by) {
    size_t row = *(const size_t *)a, other = *(const size_t *)b;
    int order = compare_sequences(by, row, other);
    return order ? order : (row > other) - (row < other);
}

/* Eval scores no row before the window has filled, but for a recurrent net's in the later half of a
 * short sequence. */
static void follow_sequence(const subject *s, const size_t *rows, size_t length, size_t *answered) {
    size_t first = (size_t)setting_of(s, "window") - 1, step = row_step(s);
    if (strcmp(s->info->kind, "tdnn") != 0 && first > length / 2) first = length / 2;
    for (size_t i = first; i + 1 < length; i++)
        if (rows[i] % step == 0) answered[rows[i] / step] = rows[i + 1];
}

bool find_answered_rows(const subject *s, size_t *answered, size_t count) {
    bool forecasts = horizon_of(s) > 0;
    for (size_t i = 0; i < count; i++) answered[i] = forecasts ? SIZE_MAX : i * row_step(s);
    if (!forecasts) return true;
    const char *name = plx_net_attribute(plx_model_net(s->model), "sequence");
    sequences by = {s->data, name ? column_named(s->data, name) : SIZE_MAX};
    size_t n_rows = plx_data_row_count(s->data), *rows = allocate(n_rows, sizeof *rows);
    if (!rows) return false;
    for (size_t row = 0; row < n_rows; row++) rows[row] = row;
    qsort_r(rows, n_rows, sizeof *rows, compare_rows, &by);
    for (size_t first = 0, end = 0; first < n_rows; first = end) {
        while (end < n_rows && compare_sequences(&by, rows[first], rows[end]) == 0) end++;
        follow_sequence(s, rows + first, end - first, answered);
    }
    free(rows);
    return true;
}
