/* The open tables: reading them, sharing them, and showing their cells. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "workbench/session.h"

enum { MAX_CELLS = 1 << 18 };

/* From 1, or 0 for any other word. */
static int number_of_word(const char *word, const char *const *words) {
    return word ? place_of_word(word, words) + 1 : 0;
}

static char first_letter(const char *text) { return *(text ? text : ""); }

/* The members have the names and the values of the command's flags. */
plx_data_options reading_of(const json_t *reading) {
    return (plx_data_options){
        .struct_size = sizeof(plx_data_options),
        .labels = text_in(reading, "labels"),
        .categorical = text_in(reading, "categorical"),
        .missing = text_in(reading, "missing"),
        .encoding = text_in(reading, "encoding"),
        .subpattern = text_in(reading, "subpattern"),
        .separator = first_letter(text_in(reading, "separator")),
        .decimal = first_letter(text_in(reading, "decimal")),
        .header = (plx_header)number_of_word(text_in(reading, "header"),
                                             (const char *const[]){"yes", "no", NULL}),
        .date_order = (plx_date_order)number_of_word(
            text_in(reading, "date-order"), (const char *const[]){"dmy", "mdy", "ymd", NULL})};
}

plx_status read_table(table **out, session *s, const char *file, const char *name,
                      const json_t *reading, const plx_model *model, plx_error *err) {
    table *t = calloc(1, sizeof *t);
    *out = NULL;
    if (!t) return out_of_memory(err);
    *t = (table){.file = strdup(file), .id = ++s->n_named, .n_users = 1};
    t->about = json_pack("{so sb so}", "name", json_text(name), "is_users", true, "reading",
                         json_is_object(reading) ? json_deep_copy(reading) : json_object());
    collector warnings = warnings_in(s, t->about);
    plx_data_options options = reading_of(reading);
    options.listener = collect_warnings(&warnings);
    options.model = model;
    if (s->model) {
        options.n_inputs = plx_net_input_count(plx_model_net(s->model));
        options.n_outputs = plx_net_output_count(plx_model_net(s->model));
    }
    plx_status status = t->file ? plx_data_open(&t->data, file, &options, err) : out_of_memory(err);
    if (status == PLX_OK && (!plx_data_row_count(t->data) || !plx_data_column_count(t->data)))
        status = refuse(err, "%s has no rows", name);
    if (status != PLX_OK) return table_release(t), status;
    for (size_t i = 0; !model && i < json_array_size(warnings.list); i++)
        notify(s, "warning", json_string_value(json_array_get(warnings.list, i)));
    *out = t;
    return PLX_OK;
}

table *table_share(table *t) {
    if (t) t->n_users++;
    return t;
}

void table_release(table *t) {
    if (!t || --t->n_users) return;
    plx_data_destroy(t->data);
    json_decref(t->about);
    if (t->owns_file) unlink(t->file);
    free(t->file);
    free(t);
}

void set_table(table **place, table *t) {
    table_release(*place);
    *place = t;
}

static int folded(char c) { return c == '_' ? ' ' : tolower((unsigned char)c); }

static bool is_alike(const char *a, const char *b) {
    while (*a && folded(*a) == folded(*b)) a++, b++;
    return *a == *b;
}

size_t find_column(const plx_data *data, const char *name) {
    size_t found = SIZE_MAX;
    for (size_t i = plx_data_column_count(data); i--;) {
        const char *own = plx_data_column(data, i)->name;
        if (strcmp(own, name) == 0) return i;
        if (is_alike(own, name)) found = i;
    }
    return found;
}

json_t *describe_table(const table *t) {
    json_t *object = json_deep_copy(t->about), *columns = json_array();
    for (size_t i = 0; i < plx_data_column_count(t->data); i++) {
        const plx_column_info *column = plx_data_column(t->data, i);
        json_array_append_new(columns,
                              json_pack("{so ss sb sb sI sI}", "name", json_text(column->name),
                                        "type", column->type, "text", column->is_text, "target",
                                        column->is_target, "missing", (json_int_t)column->n_missing,
                                        "distinct", (json_int_t)column->n_distinct));
    }
    put(object, "columns", columns);
    put(object, "format", json_text(plx_data_format(t->data)));
    put(object, "count", json_integer((json_int_t)plx_data_row_count(t->data)));
    return object;
}

/* A cell may be a float, and then goes as the shortest number that gives that float back. */
json_t *describe_cell(const plx_data *data, size_t row, size_t column) {
    double number = plx_data_number(data, row, column);
    char text[32];
    if (isnan(number)) return json_text(plx_data_text(data, row, column));
    snprintf(text, sizeof text, "%.7g", number);
    return json_finite(strtof(text, NULL) == number ? strtod(text, NULL) : number);
}

/* Codes and booleans keep their spelling here. */
json_t *describe_row(const plx_data *data, size_t row) {
    json_t *cells = json_array();
    for (size_t i = 0; i < plx_data_column_count(data); i++) {
        const char *text = plx_data_text(data, row, i);
        json_array_append_new(cells, text ? json_text(text) : describe_cell(data, row, i));
    }
    return cells;
}

plx_status view_rows(session *s, call *c, const json_t *request, json_t *view) {
    const plx_data *data = s->table->data;
    size_t n_rows = plx_data_row_count(data), width = plx_data_column_count(data), first, count;
    if (!read_index(json_object_get(request, "first"), n_rows, &first) ||
        !read_index(json_object_get(request, "count"), MAX_CELLS / width + 2, &count))
        return refuse(&c->err, "there are no such rows, or too many");
    json_t *rows = json_array();
    for (size_t row = first; row < n_rows && row < first + count; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < width; i++)
            json_array_append_new(cells, describe_cell(data, row, i));
        json_array_append_new(rows, cells);
    }
    put(view, "first", json_integer((json_int_t)first));
    put(view, "rows", rows);
    return PLX_OK;
}
