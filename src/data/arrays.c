/* A table over the caller's arrays. */
#include "plexa/arrays.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/options.h"
#include "data/arrow.h"

static plx_status take_words(plx_data *data, size_t column, const char *const *words,
                             plx_error *err) {
    plx_dictionary *known = data->columns[column].words = plx_calloc(1, sizeof *known);
    if (!known) return plx_fail_memory(err);
    for (size_t i = 0; words[i]; i++) {
        uint32_t number = plx_dictionary_add(known, words[i], strlen(words[i]));
        if (number == PLX_NO_WORD) return plx_fail_memory(err);
        if (number != i || !plx_is_utf8(words[i]))
            return plx_fail(err, PLX_ERR_ARGUMENT, "word %zu of column %zu is %s", i, column + 1,
                            number != i ? "listed twice" : "not UTF-8");
    }
    for (size_t row = 0; row < data->n_rows; row++) {
        double cell = plx_table_cell(data, row, column);
        if (!isnan(cell) && !(cell >= 0 && cell < (double)known->count && cell == floor(cell)))
            return plx_fail(err, PLX_ERR_DATA, "%s: found %g, expected one of %zu words' numbers",
                            plx_table_place(data, row, column).text, cell, known->count);
    }
    return PLX_OK;
}

static plx_status from_cells(plx_data **out, const char *title, const plx_array_spec *spec,
                             plx_error *err) {
    static const plx_cell_type types[] = {
        [PLX_ARRAY_FLOAT] = PLX_F32, [PLX_ARRAY_DOUBLE] = PLX_F64, [PLX_ARRAY_BYTE] = PLX_U8};
    if ((size_t)spec->type >= PLX_COUNT_OF(types))
        return plx_fail(err, PLX_ERR_ARGUMENT, "there is no array type %d", (int)spec->type);
    if (!spec->n_rows || !spec->n_columns || !spec->cells)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%s is empty: it has %zu rows of %zu columns", title,
                        spec->n_rows, spec->cells ? spec->n_columns : 0);
    PLX_TRY(plx_table_begin(out, title, spec->n_rows, spec->n_columns, 0, err));
    plx_data *data = *out;
    plx_matrix *matrix = &data->parts[PLX_MAIN_PART].matrix;
    matrix->cells = spec->cells;
    matrix->type = types[spec->type];
    matrix->row_stride = spec->n_columns * plx_cell_size(matrix->type);
    if (spec->names) PLX_TRY(plx_table_set_names(data, spec->names, NULL, err));
    PLX_TRY(plx_table_name_columns(data, err));
    for (size_t c = 0; spec->words && c < spec->n_columns; c++)
        if (spec->words[c]) PLX_TRY(take_words(data, c, spec->words[c], err));
    return PLX_OK;
}

static plx_status finish(plx_data *data, const plx_array_spec *spec, bool are_targets,
                         plx_error *err) {
    if ((unsigned)spec->date_order > PLX_DATE_ORDER_YMD)
        return plx_fail(err, PLX_ERR_ARGUMENT, "unknown order of dates");
    if (spec->decimal && spec->decimal != '.' && spec->decimal != ',')
        return plx_fail(err, PLX_ERR_ARGUMENT, "the decimal mark is a point or a comma");
    PLX_TRY(plx_notation_add_list(&data->notation, spec->missing, &data->owned, err));
    data->notation.point = spec->decimal;
    data->format = "memory";
    data->date_order = spec->date_order;
    PLX_TRY(plx_table_declare(data, spec->categorical, err));
    for (plx_column *column = data->columns; column < data->columns + data->n_columns; column++)
        column->is_verbatim = are_targets && column->is_declared && column->words;
    return plx_table_finish(data, NULL, NULL, err);
}

/* After a failure the caller destroys *out. */
static plx_status borrow(plx_data **out, bool are_targets, const plx_array_spec *given,
                         plx_error *err) {
    const char *title = are_targets ? "the target array" : "data";
    plx_array_spec spec;
    PLX_TRY(plx_options_read(&spec, given, err));
    PLX_TRY((spec.arrow ? plx_table_from_arrow : from_cells)(out, title, &spec, err));
    return finish(*out, &spec, are_targets, err);
}

plx_status plx_data_borrow(plx_data **out, const plx_array_spec *columns,
                           const plx_array_spec *targets, plx_error *err) {
    plx_data *data = NULL, *labels = NULL;
    plx_status status = borrow(&data, false, columns, err);
    if (status == PLX_OK && targets) {
        status = borrow(&labels, true, targets, err);
        if (status == PLX_OK)
            status = plx_table_take_labels(data, labels, err);
        else
            plx_data_destroy(labels);
    }
    if (status != PLX_OK) plx_data_destroy(data);
    *out = status == PLX_OK ? data : NULL;
    return status;
}
