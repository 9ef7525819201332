#include "data/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/options.h"

enum { MADE_UP_NAME_SIZE = 16 };

plx_status plx_table_begin(plx_data **out, const char *path, size_t n_rows, size_t n_columns,
                           size_t n_targets, plx_error *err) {
    *out = NULL;
    if (n_rows > PLX_MAX_ROWS || n_columns > PLX_MAX_COLUMNS)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "%s: %zu rows of %zu columns, but the limits are %u rows and %u columns",
                        path, n_rows, n_columns, PLX_MAX_ROWS, PLX_MAX_COLUMNS);
    plx_data *data = plx_calloc(1, sizeof *data);
    if (!data) return plx_fail_memory(err);
    data->columns = plx_calloc(n_columns, sizeof *data->columns);
    for (size_t p = 0; p < PLX_COUNT_OF(data->parts); p++)
        data->parts[p].path = plx_copy_text(&data->owned, path);
    if (!data->columns || data->owned.failed) {
        plx_data_destroy(data);
        return plx_fail_memory(err);
    }
    data->n_rows = n_rows, data->n_columns = n_columns;
    data->parts[PLX_MAIN_PART].matrix.n_columns = n_columns - n_targets;
    data->parts[PLX_TARGET_PART].matrix.n_columns = n_targets;
    data->parts[PLX_TARGET_PART].first_column = n_columns - n_targets;
    *out = data;
    return PLX_OK;
}

void plx_table_own_doubles(plx_data *data, double *cells) {
    plx_part *part = &data->parts[PLX_MAIN_PART];
    part->matrix = (plx_matrix){.cells = (const unsigned char *)cells,
                                .n_columns = part->matrix.n_columns,
                                .type = PLX_F64,
                                .row_stride = part->matrix.n_columns * sizeof *cells};
    part->storage = cells, part->release = free;
}

/* The cells, if plx_table_own_doubles has given them. */
static const double *own_doubles(const plx_part *part) {
    bool are_own = part->release == free && part->matrix.cells == part->storage &&
                   part->matrix.type == PLX_F64 &&
                   part->matrix.row_stride == part->matrix.n_columns * sizeof(double);
    return are_own ? part->storage : NULL;
}

double *plx_table_writable_cells(plx_data *data) {
    plx_part *part = &data->parts[PLX_MAIN_PART];
    size_t width = part->matrix.n_columns;
    if (own_doubles(part)) return part->storage;
    double *cells = plx_calloc(data->n_rows, width * sizeof *cells);
    if (!cells) return NULL;
    for (size_t row = 0; row < data->n_rows; row++)
        plx_matrix_read(&part->matrix, row, 0, width, cells + row * width);
    /* The target part may lie in the same storage. */
    data->replaced = *part;
    part->is_mapped = false;
    plx_table_own_doubles(data, cells);
    return cells;
}

void plx_column_free_text(plx_column *column) {
    plx_dictionary_destroy(column->words);
    plx_dictionary_destroy(column->spellings);
    free(column->spelled);
    column->words = column->spellings = NULL;
    column->spelled = NULL;
}

static plx_status make_up_names(plx_data *data, const plx_part *part, plx_error *err) {
    size_t count = part->matrix.n_columns;
    bool are_targets = part == &data->parts[PLX_TARGET_PART];
    char *name = plx_arena_alloc(&data->owned, count, MADE_UP_NAME_SIZE);
    if (!name) return plx_fail_memory(err);
    for (unsigned c = 0; c < count; c++, name += MADE_UP_NAME_SIZE) {
        plx_column_info *info = &data->columns[part->first_column + c].info;
        info->is_target = are_targets;
        if (info->name) continue;
        /* %.0u prints nothing for 0. */
        snprintf(name, MADE_UP_NAME_SIZE, "%s%.0u", are_targets ? "label" : "column",
                 are_targets && count == 1 ? 0 : (c + 1) % (PLX_MAX_COLUMNS + 1));
        info->name = name;
    }
    return PLX_OK;
}

static void survey_row(size_t count, const double *restrict cells, double *restrict least,
                       double *restrict most, double *restrict n_missing) {
    for (size_t c = 0; c < count; c++) {
        double cell = cells[c], low = least[c], high = most[c];
        least[c] = cell < low ? cell : low;
        most[c] = cell > high ? cell : high;
    }
    for (size_t c = 0; c < count; c++) n_missing[c] += isnan(cells[c]) ? 1.0 : 0.0;
}

/* A worker's room has a row, each column's minimum, maximum and count of missing values, and the
 * count of empty rows. */
typedef struct surveying {
    const plx_data *data;
    const plx_part *part;
    size_t count, stride;
    double *rooms;
} surveying;

enum { SURVEYED_ROWS = 4096 };

static void survey_rows(void *context, size_t task, size_t worker) {
    const surveying *all = context;
    const double *own = own_doubles(all->part);
    size_t count = all->count, end = plx_min((task + 1) * SURVEYED_ROWS, all->data->n_rows),
           n_empty = 0;
    double *room = all->rooms + worker * all->stride;
    for (size_t row = task * SURVEYED_ROWS; row < end; row++) {
        const double *cells = own ? own + row * count : room;
        if (!own) plx_matrix_read(&all->part->matrix, row, 0, count, room);
        survey_row(count, cells, room + count, room + 2 * count, room + 3 * count);
        size_t n_leading = 0;
        while (n_leading < count && isnan(cells[n_leading])) n_leading++;
        n_empty += n_leading == all->data->n_columns;
    }
    room[4 * count] += (double)n_empty;
}

/* Integers are never missing, and their type bounds them, so they are not read. */
static plx_status survey(plx_data *data, const plx_part *part, plx_pool *pool, plx_error *err) {
    size_t count = part->matrix.n_columns, n_workers = plx_pool_workers(pool);
    bool are_integers = plx_cell_is_integer(part->matrix.type);
    double max = are_integers ? ldexp(1, 8 * (int)plx_cell_size(part->matrix.type)) - 1 : -INFINITY;
    double min = part->matrix.type == PLX_U8 ? 0 : -max;
    surveying all = {data, part, count, 4 * count + 16, NULL};
    if (!(all.rooms = plx_calloc(n_workers, all.stride * sizeof *all.rooms)))
        return plx_fail_memory(err);
    const double *end = all.rooms + n_workers * all.stride;
    for (double *room = all.rooms; room < end; room += all.stride)
        for (size_t c = 0; c < count; c++) {
            room[count + c] = min;
            room[2 * count + c] = max;
        }
    if (count && !are_integers)
        plx_parallel_for_in_mode(pool, plx_ceil_div(data->n_rows, SURVEYED_ROWS), survey_rows,
                                 &all);
    for (const double *room = all.rooms; room < end; room += all.stride)
        data->n_empty_rows += (size_t)room[4 * count];
    for (size_t c = 0; c < count; c++) {
        plx_column *column = &data->columns[part->first_column + c];
        column->least = min;
        column->most = max;
        column->info.n_missing = 0;
        for (const double *room = all.rooms; room < end; room += all.stride) {
            /* Adding 0 drops the sign of a zero, which would depend on the order. */
            column->least = fmin(column->least, room[count + c]) + 0.0;
            column->most = fmax(column->most, room[2 * count + c]) + 0.0;
            column->info.n_missing += (size_t)room[3 * count + c];
        }
        column->info.is_text = column->words != NULL;
        column->info.n_distinct = column->words ? column->words->count : 0;
    }
    free(all.rooms);
    return PLX_OK;
}

plx_status plx_table_name_columns(plx_data *data, plx_error *err) {
    PLX_TRY(make_up_names(data, &data->parts[PLX_MAIN_PART], err));
    return make_up_names(data, &data->parts[PLX_TARGET_PART], err);
}

plx_status plx_table_finish(plx_data *data, plx_pool *pool, const plx_listener *listener,
                            plx_error *err) {
    PLX_TRY(plx_table_name_columns(data, err));
    PLX_TRY(plx_table_infer_types(data, pool, listener, err));
    PLX_TRY(survey(data, &data->parts[PLX_MAIN_PART], pool, err));
    PLX_TRY(survey(data, &data->parts[PLX_TARGET_PART], pool, err));
    plx_table_name_types(data);
    return PLX_OK;
}

static plx_status check_labels(const plx_data *data, const plx_data *labels, plx_error *err) {
    const char *path = data->parts[PLX_MAIN_PART].path;
    const char *labels_path = labels->parts[PLX_MAIN_PART].path;
    if (data->parts[PLX_TARGET_PART].matrix.n_columns ||
        labels->parts[PLX_TARGET_PART].matrix.n_columns)
        return plx_fail(err, PLX_ERR_DATA, "%s or %s has targets of its own; leave out --labels",
                        path, labels_path);
    if (labels->n_rows != data->n_rows)
        return plx_fail(err, PLX_ERR_DATA, "%s has %zu labels, but %s has %zu rows", labels_path,
                        labels->n_rows, path, data->n_rows);
    return PLX_OK;
}

plx_status plx_table_take_labels(plx_data *data, plx_data *labels, plx_error *err) {
    plx_status status = check_labels(data, labels, err);
    size_t capacity = data->n_columns;
    if (status == PLX_OK &&
        !plx_reserve(&data->columns, &capacity, data->n_columns + labels->n_columns))
        status = plx_fail_memory(err);
    if (status != PLX_OK) {
        plx_data_destroy(labels);
        return status;
    }
    plx_part *part = &data->parts[PLX_TARGET_PART];
    *part = labels->parts[PLX_MAIN_PART];
    part->first_column = data->n_columns;
    data->n_empty_rows = 0;
    for (size_t c = 0; c < labels->n_columns; c++) {
        data->columns[data->n_columns] = labels->columns[c];
        if (!part->has_names) data->columns[data->n_columns].info.name = NULL;
        data->n_columns++;
    }
    data->labels_owned = labels->owned;
    if (labels->replaced.storage) labels->replaced.release(labels->replaced.storage);
    free(labels->columns);
    free(labels);
    return make_up_names(data, part, err);
}

plx_status plx_data_create(plx_data **out, const plx_data_spec *given, plx_error *err) {
    plx_data_spec spec;
    plx_data *data;
    *out = NULL;
    PLX_TRY(plx_options_read(&spec, given, err));
    if (!spec.n_rows || !spec.n_columns || !spec.values || !spec.n_targets != !spec.targets)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "data needs rows, columns and values, and targets go with n_targets");
    size_t n_columns = spec.n_columns + spec.n_targets;
    PLX_TRY(plx_table_begin(&data, "data", spec.n_rows,
                            n_columns < spec.n_columns ? SIZE_MAX : n_columns, spec.n_targets,
                            err));
    data->format = "memory";
    for (size_t p = 0; p < PLX_COUNT_OF(data->parts); p++) {
        plx_matrix *matrix = &data->parts[p].matrix;
        matrix->cells = (const unsigned char *)(p == PLX_MAIN_PART ? spec.values : spec.targets);
        matrix->type = PLX_F32;
        matrix->row_stride = matrix->n_columns * sizeof(float);
    }
    plx_status status = spec.names ? plx_table_set_names(data, spec.names, NULL, err) : PLX_OK;
    if (status == PLX_OK) status = plx_table_finish(data, NULL, NULL, err);
    if (status == PLX_OK)
        *out = data;
    else
        plx_data_destroy(data);
    return status;
}

void plx_data_destroy(plx_data *data) {
    if (!data) return;
    for (size_t c = 0; data->columns && c < data->n_columns; c++)
        plx_column_free_text(&data->columns[c]);
    if (data->replaced.storage) data->replaced.release(data->replaced.storage);
    for (size_t p = 0; p < PLX_COUNT_OF(data->parts); p++) {
        if (data->parts[p].storage) data->parts[p].release(data->parts[p].storage);
        free(data->parts[p].lines);
    }
    plx_copies_free(&data->copies);
    free(data->columns);
    plx_arena_free(&data->owned);
    plx_arena_free(&data->labels_owned);
    free(data);
}

const char *plx_data_format(const plx_data *data) { return data->format; }
size_t plx_data_row_count(const plx_data *data) { return data->n_rows; }
size_t plx_data_column_count(const plx_data *data) { return data->n_columns; }

const plx_column_info *plx_data_column(const plx_data *data, size_t column) {
    return column < data->n_columns ? &data->columns[column].info : NULL;
}

double plx_data_number(const plx_data *data, size_t row, size_t column) {
    if (row >= data->n_rows || column >= data->n_columns || data->columns[column].words) return NAN;
    return plx_table_cell(data, row, column);
}

const char *plx_data_text(const plx_data *data, size_t row, size_t c) {
    if (row >= data->n_rows || c >= data->n_columns) return NULL;
    const plx_column *column = &data->columns[c];
    bool is_label = column->type == PLX_TYPE_BOOLEAN || column->type == PLX_TYPE_CODE;
    if (!column->words && !is_label) return NULL;
    double cell = plx_table_cell(data, row, c);
    if (isnan(cell)) return NULL;
    return column->words ? column->words->words[(size_t)cell] : plx_table_spelling(data, row, c);
}

const char *plx_table_spelling(const plx_data *data, size_t row, size_t c) {
    const plx_column *column = &data->columns[c];
    if (column->spellings)
        return column->spelled[row] == PLX_NO_WORD ? NULL
                                                   : column->spellings->words[column->spelled[row]];
    if (!column->words) return NULL;
    double cell = plx_table_cell(data, row, c);
    return isnan(cell) ? NULL : column->words->words[(size_t)cell];
}

void plx_table_read_row(const plx_data *data, size_t row, double *cells) {
    for (size_t p = 0; p < PLX_COUNT_OF(data->parts); p++) {
        const plx_part *part = &data->parts[p];
        if (part->matrix.n_columns)
            plx_matrix_read(&part->matrix, row, 0, part->matrix.n_columns,
                            cells + part->first_column);
    }
}

plx_place plx_table_place(const plx_data *data, size_t row, size_t column) {
    const plx_part *part = plx_table_part(data, column);
    size_t number = column - part->first_column + 1;
    plx_place result;
    char name[80] = "";
    if (part->has_names)
        snprintf(name, sizeof name, " (\"%.*s\")", PLX_QUOTED(data->columns[column].info.name));
    const char *path = part->path + strlen(part->path) - plx_min(strlen(part->path), 160);
    if (part->lines)
        snprintf(result.text, sizeof result.text, "%.160s:%zu: column %zu%s", path,
                 part->lines[row], number, name);
    else
        snprintf(result.text, sizeof result.text, "%.160s: row %zu, column %zu%s", path, row + 1,
                 number, name);
    return result;
}

plx_status plx_table_refuse_word(const plx_data *data, size_t column, const char *advice,
                                 plx_error *err) {
    size_t row = data->columns[column].first_word_row;
    const char *word = plx_data_text(data, row, column);
    return plx_fail(err, PLX_ERR_DATA, "%s: found \"%.*s\", expected a number%s",
                    plx_table_place(data, row, column).text, PLX_QUOTED(word ? word : ""), advice);
}
