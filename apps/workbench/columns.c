/* How each column's cells are distributed. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

enum { MAX_COLUMNS = 200, MAX_SAMPLED = 20000, N_BINS = 24, N_COMMONEST = 8 };

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The range is that of all rows. Whole numbers get bins of a whole width. */
static json_t *describe_numbers(const plx_data *data, size_t column, size_t step, double *sample) {
    size_t n_rows = plx_data_row_count(data), count = 0, counts[N_BINS] = {0};
    double least = INFINITY, most = -INFINITY;
    bool is_whole = true;
    for (size_t row = 0, next = 0; row < n_rows; row++) {
        double cell = plx_data_number(data, row, column);
        if (!isfinite(cell)) continue;
        least = cell < least ? cell : least;
        most = cell > most ? cell : most;
        if (row < next) continue;
        sample[count++] = cell;
        is_whole &= cell == floor(cell);
        next = row + step;
    }
    if (!count) return json_object();
    qsort(sample, count, sizeof *sample, by_value);
    double width = is_whole ? ceil((most - least + 1) / N_BINS) : (most - least) / N_BINS;
    size_t n_bins = width > 0 ? (size_t)fmin((most - least) / width + 1, N_BINS) : 1;
    for (size_t i = 0; i < count; i++)
        counts[(size_t)fmin((sample[i] - least) / width, (double)n_bins - 1)]++;
    json_t *bins = json_array();
    for (size_t i = 0; i < n_bins; i++)
        json_array_append_new(bins, json_real((double)counts[i] / (double)count));
    return json_pack("{sf sf so so}", "min", least, "max", most, "median",
                     json_finite((sample[(count - 1) / 2] + sample[count / 2]) / 2), "bins", bins);
}

static json_t *describe_words(const plx_data *data, size_t column, size_t step) {
    json_t *counts = json_object(), *commonest = json_array(), *count;
    const char *word;
    double total = 0;
    for (size_t row = 0; row < plx_data_row_count(data); row += step) {
        if (!(word = plx_data_text(data, row, column))) continue;
        if (!json_object_get(counts, word))
            json_object_set_new_nocheck(counts, word, json_integer(0));
        count = json_object_get(counts, word);
        json_integer_set(count, json_integer_value(count) + 1);
        total++;
    }
    while (json_object_size(counts) && json_array_size(commonest) < N_COMMONEST) {
        const char *best = "";
        json_int_t most = 0;
        json_object_foreach(counts, word, count) {
            if (json_integer_value(count) <= most) continue;
            most = json_integer_value(count);
            best = word;
        }
        json_array_append_new(commonest, json_pack("[of]", json_text(best), (double)most / total));
        json_object_del(counts, best);
    }
    json_decref(counts);
    return json_pack("{so}", "commonest", commonest);
}

static json_t *describe_column(const plx_data *data, size_t column, size_t step, double *sample) {
    const plx_column_info *info = plx_data_column(data, column);
    if (strcmp(info->type, "date") == 0)
        return json_pack("{so so}", "first", describe_cell(data, 0, column), "last",
                         describe_cell(data, plx_data_row_count(data) - 1, column));
    return strcmp(info->type, "number") == 0 || (!info->is_text && !strcmp(info->type, "text"))
               ? describe_numbers(data, column, step, sample)
               : describe_words(data, column, step);
}

/* For the request's "columns", by their numbers from 0. */
plx_status view_columns(session *s, call *c, const json_t *request, json_t *view) {
    const plx_data *data = s->table->data;
    const json_t *wanted = json_object_get(request, "columns");
    size_t step = (plx_data_row_count(data) + MAX_SAMPLED - 1) / MAX_SAMPLED, column;
    double *sample = calloc(MAX_SAMPLED, sizeof *sample);
    if (!sample) return out_of_memory(&c->err);
    json_t *described = json_object();
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        char key[24];
        if (!read_index(json_array_get(wanted, i), plx_data_column_count(data), &column)) break;
        snprintf(key, sizeof key, "%zu", column);
        put(described, key, describe_column(data, column, step, sample));
    }
    put(view, "columns", described);
    put(view, "step", json_integer((json_int_t)step));
    free(sample);
    return PLX_OK;
}
