#include "data/categories.h"

#include "core/error.h"
#include "data/column_kinds.h"
#include "data/decimal.h"

/* Numbers come first, by value. */
static int by_category(const void *a, const void *b) {
    const char *first = *(const char *const *)a, *second = *(const char *const *)b;
    double x, y;
    bool has_x = plx_decimal_parse_word(first, &x), has_y = plx_decimal_parse_word(second, &y);
    if (has_x != has_y) return has_x ? -1 : 1;
    return has_x && x != y ? (x > y) - (x < y) : strcmp(first, second);
}

static plx_status warn_of_case(const plx_data *data, size_t column, const plx_listener *listener,
                               plx_error *err) {
    const plx_dictionary *words = data->columns[column].words;
    plx_dictionary folded = {0};
    uint32_t i = 0, number = 0;
    for (; i < words->count; i++) {
        plx_text_buffer buffer;
        const char *word = plx_normalize(words->words[i], PLX_FOLDED, &buffer);
        if ((number = plx_dictionary_add(&folded, word, strlen(word))) != i) break;
    }
    plx_dictionary_free(&folded);
    if (number == PLX_NO_WORD) return plx_fail_memory(err);
    if (i < words->count)
        plx_tell(
            listener, PLX_WARNING,
            "%s: \"%.*s\" and \"%.*s\" differ only in case, but are two categories of \"%.*s\"",
            data->parts[PLX_MAIN_PART].path, PLX_QUOTED(words->words[number]),
            PLX_QUOTED(words->words[i]), PLX_QUOTED(data->columns[column].info.name));
    return PLX_OK;
}

static bool add_label(plx_dictionary *labels, const char *label) {
    return plx_dictionary_add(labels, label, strlen(label)) != PLX_NO_WORD;
}

/* False and then true, each by its first spelling as a word. */
static bool label_booleans(const plx_data *data, size_t c, const double *values, size_t count,
                           plx_dictionary *labels) {
    for (size_t i = 0; i < count; i++) {
        plx_text_buffer buffer;
        const char *label = NULL;
        for (size_t row = 0; row < data->n_rows && (!label || plx_is_digit(*label)); row++)
            if (plx_table_cell(data, row, c) == values[i])
                label = plx_normalize(plx_table_spelling(data, row, c), PLX_COMPOSED, &buffer);
        if (!label || !add_label(labels, label)) return false;
    }
    return true;
}

/* Codes and fractions keep their spelling. A whole number has one label, as 1 and 1.0 are alike. */
static bool label_numbers(const plx_data *data, size_t c, const double *values, size_t count,
                          plx_dictionary *labels) {
    const plx_column *column = &data->columns[c];
    bool is_code = column->type == PLX_TYPE_CODE, are_whole = true, ok = true;
    for (size_t i = 0; i < count; i++) are_whole &= values[i] == floor(values[i]);
    if (!column->spellings || (are_whole && !is_code)) {
        for (size_t i = 0; ok && i < count; i++)
            ok = add_label(labels, plx_decimal_format(values[i]).text);
        return ok;
    }
    bool *is_labelled = plx_calloc(count, sizeof *is_labelled);
    for (size_t row = 0; is_labelled && ok && row < data->n_rows; row++) {
        double cell = plx_table_cell(data, row, c);
        const double *value =
            isnan(cell) ? NULL : bsearch(&cell, values, count, sizeof cell, plx_compare_doubles);
        if (!value || (is_labelled[value - values] && !is_code && cell == floor(cell))) continue;
        is_labelled[value - values] = true;
        const char *word = plx_table_spelling(data, row, c);
        ok = add_label(labels, plx_decimal_label(word, plx_table_point(data), cell).text);
    }
    ok = ok && is_labelled;
    free(is_labelled);
    return ok;
}

static plx_status copy_labels(plx_field *field, const plx_data *data, const plx_dictionary *labels,
                              plx_arena *arena, plx_error *err) {
    const char **categories = (const char **)plx_arena_alloc(arena, labels->count, sizeof(char *));
    for (size_t i = 0; categories && i < labels->count; i++)
        categories[i] = plx_copy_text(arena, labels->words[i]);
    if (!categories || arena->failed) return plx_fail_memory(err);
    if (data->columns[field->column].type != PLX_TYPE_BOOLEAN)
        qsort((void *)categories, labels->count, sizeof *categories, by_category);
    field->categories = categories;
    field->n_categories = labels->count;
    return PLX_OK;
}

/* Fills `values`, which has room for every row, and counts them. Sorting all cells is slower than
 * inserting each, unless there are many different ones. */
static size_t list_values(const plx_data *data, size_t c, double *values) {
    enum { FEW = 1000 };
    size_t count = plx_column_distinct(data, c, values, FEW), n_cells = 0;
    if (count <= FEW) return count;
    for (size_t row = 0; row < data->n_rows; row++)
        if (!isnan(values[n_cells] = plx_table_cell(data, row, c) + 0.0)) n_cells++; /* -0 is 0 */
    qsort(values, n_cells, sizeof *values, plx_compare_doubles);
    count = 1;
    for (size_t i = 1; i < n_cells; i++)
        if (values[i] != values[count - 1]) values[count++] = values[i];
    return count;
}

plx_status plx_field_take_categories(plx_field *field, const plx_data *data, bool picks_later,
                                     plx_arena *arena, const plx_listener *listener,
                                     plx_error *err) {
    size_t c = field->column;
    const plx_column *column = &data->columns[c];
    double *values = plx_calloc(column->words ? 1 : data->n_rows, sizeof *values);
    if (!values) return plx_fail_memory(err);
    size_t max = picks_later ? SIZE_MAX : PLX_MAX_CATEGORIES;
    size_t count = column->words ? column->words->count : list_values(data, c, values);
    plx_dictionary labels = {0};
    plx_status status = PLX_OK;
    if (!column->words && count <= max &&
        !(column->type == PLX_TYPE_BOOLEAN ? label_booleans : label_numbers)(data, c, values, count,
                                                                             &labels))
        status = plx_fail_memory(err);
    else if (plx_max(count, labels.count) > max)
        status = plx_fail(err, PLX_ERR_LIMIT,
                          "%s: column \"%.*s\" has more than %zu different values, the limit for "
                          "categories and classes",
                          data->parts[PLX_MAIN_PART].path, PLX_QUOTED(column->info.name), max);
    else
        status = copy_labels(field, data, column->words ? column->words : &labels, arena, err);
    plx_dictionary_free(&labels);
    free(values);
    return status == PLX_OK && column->words ? warn_of_case(data, c, listener, err) : status;
}
