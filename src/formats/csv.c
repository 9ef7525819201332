/* Reading the cells of a text table, once its layout is known. */
#include <math.h>

#include "core/error.h"
#include "formats/csv_rows.h"

typedef struct reader {
    plx_csv csv;
    plx_csv_layout layout;
    const plx_data_options *options;
    plx_data *data;
    double *cells;
    size_t cell_capacity, line_capacity;
    plx_csv_rows rows;
    bool has_text;
    bool must_reread; /* a column has turned out to be text, after numbers */
    plx_error *err;
} reader;

static plx_status read_names(reader *r) {
    plx_csv *csv = &r->csv;
    size_t width = r->layout.width;
    csv->next = r->layout.header;
    const char **names = (const char **)plx_calloc(width, sizeof *names);
    if (!names || !plx_csv_next(csv)) {
        free((void *)names);
        return plx_fail_memory(r->err);
    }
    plx_cell *cell = csv->cells + r->layout.has_lone_hash;
    while (*csv->start.at == '#' && cell->length && strchr("# ", *cell->text))
        cell->text++, cell->length--;
    plx_status status = PLX_OK;
    for (size_t c = r->layout.has_row_names; c < width && status == PLX_OK; c++, cell++)
        if (!(names[c] = strndup(cell->text, cell->length))) status = plx_fail_memory(r->err);
    if (status == PLX_OK)
        status = plx_table_set_names(r->data, names, &r->options->listener, r->err);
    for (size_t c = 0; c < width; c++) free((void *)names[c]);
    free((void *)names);
    return status;
}

static plx_status make_text(reader *r, plx_column *column) {
    r->has_text = true;
    if (!column->words) column->words = plx_calloc(1, sizeof *column->words);
    return column->words ? PLX_OK : plx_fail_memory(r->err);
}

/* The words of a declared column keep their spelling: 007 is not 7. A name that is not found may
 * be in the labels file, and the caller checks the whole list once it has both. */
static plx_status declare_text(reader *r) {
    size_t *columns, count;
    PLX_TRY(plx_table_name_columns(r->data, r->err));
    plx_status status = plx_table_select(r->data, r->options->categorical, &columns, &count, NULL);
    if (status != PLX_OK) return status == PLX_ERR_MEMORY ? plx_fail_memory(r->err) : PLX_OK;
    for (size_t i = 0; i < count && status == PLX_OK; i++) {
        r->data->columns[columns[i]].is_declared = true;
        status = make_text(r, &r->data->columns[columns[i]]);
    }
    free(columns);
    return status;
}

static plx_status read_word(reader *r, size_t c, double *value) {
    plx_column *column = &r->data->columns[c];
    plx_cell cell = r->csv.cells[c];
    r->must_reread |= !column->words && r->data->n_rows > 0;
    PLX_TRY(make_text(r, column));
    size_t n_known = column->words->count;
    uint32_t number = plx_dictionary_add(column->words, cell.text, cell.length);
    if (number == PLX_NO_WORD) return plx_fail_memory(r->err);
    if (number == n_known && !plx_is_utf8(column->words->words[number]))
        return plx_fail(r->err, PLX_ERR_FORMAT,
                        "%s:%zu: column %zu: the text is not UTF-8; name the file's encoding with "
                        "--encoding, such as windows-1252",
                        r->csv.path, r->csv.start.line, c + 1);
    *value = number;
    return PLX_OK;
}

static void parse_numbers(const reader *r, double *row) {
    for (size_t c = 0; c < r->layout.width; c++) {
        plx_cell cell = r->csv.cells[c];
        if (r->data->columns[c].words ||
            !plx_decimal_parse(cell.text, cell.length, r->layout.point, &row[c]))
            row[c] = NAN;
    }
}

static plx_status read_words(reader *r, double *row) {
    for (size_t c = 0; c < plx_min(r->csv.n_cells, r->layout.width); c++)
        if (isnan(row[c]) && !plx_cell_is_missing(r->csv.cells[c]))
            PLX_TRY(read_word(r, c, &row[c]));
    return PLX_OK;
}

/* The common line, of nothing but plain numbers, in one pass. False leaves the cursor as it was. */
static bool read_numbers(plx_csv *csv, const plx_csv_layout *layout, double *row) {
    const char *at = csv->next.at, *end = csv->end;
    char separator = csv->separator, point = layout->point;
    for (size_t c = 0; c < layout->width; c++) {
        if (c && (at == end || *at++ != separator)) return false;
        while (at < end && *at == ' ') at++;
        if (!(at = plx_decimal_scan(at, end, point, &row[c]))) return false;
    }
    at += at < end && *at == '\r' && csv->line_end == '\n';
    if (at == end || *at != csv->line_end) return false;
    csv->start = csv->next;
    csv->n_cells = 0;
    csv->next = (plx_csv_mark){at + 1, csv->next.line + 1};
    return true;
}

static plx_status read_rows(reader *r) {
    plx_data *data = r->data;
    plx_csv *csv = &r->csv;
    size_t width = r->layout.width, **lines = &data->parts[PLX_MAIN_PART].lines;
    bool is_plain_separator = strchr("\t;|, ", csv->separator) && csv->separator != r->layout.point;
    plx_csv_rows_free(&r->rows);
    if (!plx_csv_rows_start(&r->rows, csv, &r->layout)) return plx_fail_memory(r->err);
    r->must_reread = false;
    for (data->n_rows = 0; data->n_rows <= PLX_MOST_ROWS;) {
        if (!plx_reserve(&r->cells, &r->cell_capacity, (data->n_rows + 1) * width) ||
            !plx_reserve(lines, &r->line_capacity, data->n_rows + 1))
            return plx_fail_memory(r->err);
        double *row = r->cells + data->n_rows * width;
        if (r->has_text || !is_plain_separator || !read_numbers(csv, &r->layout, row)) {
            if (!plx_csv_rows_next(&r->rows)) break;
            if (!plx_csv_fits(csv, width)) return plx_csv_refuse(csv, width, r->err);
            parse_numbers(r, row);
        }
        if (!plx_csv_rows_accept(&r->rows, row)) continue;
        PLX_TRY(read_words(r, row));
        (*lines)[data->n_rows++] = csv->start.line;
    }
    if (data->n_rows > PLX_MOST_ROWS)
        return plx_fail(r->err, PLX_ERR_LIMIT, "%s: more than %u rows, which is the limit",
                        csv->path, PLX_MOST_ROWS);
    if (data->n_rows) return PLX_OK;
    return plx_fail(r->err, PLX_ERR_FORMAT,
                    "%s has a header and no rows (if that line is a row, say --header no)",
                    r->csv.path);
}

static bool is_dash(const char *word) {
    return !strcmp(word, "-") || !strcmp(word, "--") || !strcmp(word, u8"\u2013") ||
           !strcmp(word, u8"\u2014");
}

/* A dash may be a category, so it is a gap only where it would be a slip among numbers. */
static plx_status drop_dashes(reader *r, size_t c) {
    plx_column *column = &r->data->columns[c];
    size_t n_kinds = 0;
    for (size_t i = 0; i < column->words->count; i++) {
        const char *word = column->words->words[i];
        if (is_dash(word))
            n_kinds++;
        else if (!plx_decimal_parse(word, strlen(word), r->layout.point, &(double){0}))
            return PLX_OK;
    }
    if (n_kinds) PLX_TRY(plx_table_judge_mixture(r->data, c, r->layout.point, NULL, r->err));
    if (!column->has_strays) return PLX_OK;
    plx_tell(&r->options->listener, PLX_WARNING,
             "%s: took the column's dashes for missing cells; if they mean 0, write that",
             plx_table_place(r->data, column->first_word_row, c).text);
    for (size_t row = 0; row < r->data->n_rows; row++) {
        double *cell = &r->cells[row * r->layout.width + c];
        const char *word = plx_data_text(r->data, row, c);
        if (word && !plx_decimal_parse(word, strlen(word), r->layout.point, cell)) *cell = NAN;
    }
    plx_dictionary_free(column->words);
    free(column->words);
    column->words = NULL, column->has_strays = false;
    return PLX_OK;
}

static plx_status judge_column(reader *r, size_t c) {
    if (r->data->columns[c].words) PLX_TRY(drop_dashes(r, c));
    if (!r->data->columns[c].words) return PLX_OK;
    return plx_table_judge_mixture(r->data, c, r->layout.point, &r->options->listener, r->err);
}

/* The total's label may have made a column text, so the columns start anew. */
static plx_status drop_first_row(reader *r) {
    plx_tell(&r->options->listener, PLX_WARNING, "%s:%zu: left out a row of totals", r->csv.path,
             r->data->parts[PLX_MAIN_PART].lines[0]);
    r->layout.body = r->rows.after_first;
    for (plx_column *column = r->data->columns; column < r->data->columns + r->layout.width;
         column++) {
        if (column->words) plx_dictionary_free(column->words);
        free(column->words);
        column->words = NULL;
    }
    PLX_TRY(declare_text(r));
    return read_rows(r);
}

static plx_status read_all(reader *r, const plx_read_request *request) {
    r->layout.body = r->csv.next;
    PLX_TRY(plx_csv_find_separator(&r->csv, request, &r->layout, r->err));
    PLX_TRY(plx_csv_find_header(&r->csv, request, &r->layout, r->err));
    PLX_TRY(plx_csv_find_point(&r->csv, r->options, &r->layout, r->err));
    PLX_TRY(plx_table_begin(&r->data, r->csv.path, 0, r->layout.width, 0, r->err));
    if (r->layout.header.at) PLX_TRY(read_names(r));
    r->data->has_index = r->layout.has_index;
    PLX_TRY(declare_text(r));
    plx_status status = read_rows(r);
    if (status == PLX_OK && plx_csv_rows_began_with_total(&r->rows)) status = drop_first_row(r);
    if (status == PLX_OK && r->must_reread) status = read_rows(r);
    plx_table_own_doubles(r->data, r->cells);
    if (status == PLX_OK) plx_csv_rows_tell(&r->rows, &r->options->listener);
    for (size_t c = 0; c < r->layout.width && status == PLX_OK; c++) status = judge_column(r, c);
    return status;
}

plx_status plx_read_csv(plx_data **out, const plx_read_request *request, plx_error *err) {
    plx_input *input = request->input;
    if (request->options->encoding)
        PLX_TRY(plx_input_decode(input, request->options->encoding, err));
    const char *zero = memchr(input->bytes, '\0', input->size);
    if (zero)
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s: byte %zu is 0, so this is not a table in UTF-8, npy or IDX; for other "
                        "text use --encoding, such as UTF-16",
                        input->path, (size_t)(zero - input->bytes) + 1);
    size_t bom = plx_input_bom_size(input), end = input->size;
    while (end > bom && input->bytes[end - 1] == '\x1a') end--; /* the end of a file in DOS */
    reader r = {.options = request->options, .err = err};
    plx_csv_begin(&r.csv, input->path, input->bytes + bom, end - bom);
    plx_status status = read_all(&r, request);
    if (r.csv.out_of_memory) status = plx_fail_memory(err);
    plx_csv_rows_free(&r.rows);
    plx_csv_end(&r.csv);
    *out = r.data;
    return status;
}
