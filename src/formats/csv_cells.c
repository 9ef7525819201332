#include "formats/csv_cells.h"

#include <math.h>

#include "core/error.h"
#include "data/matching.h"

/* Numbers may be labels, as 3.1 and 3.10 are. So a column keeps their spelling while it has few
 * values and some have a fraction; in a wide table, only the first and the last column do. */
enum { FEW_SPELLINGS = 64, WIDE = 256 };

typedef struct plx_csv_column {
    plx_column_need need;
    bool has_codes;
    size_t capacity; /* of plx_column.spelled */
} plx_csv_column;

static void list_spelled(plx_csv_cells *cells) {
    cells->n_spelled = 0;
    for (size_t c = 0; c < cells->layout->width; c++)
        if (cells->data->columns[c].words || cells->data->columns[c].spellings)
            cells->spelled[cells->n_spelled++] = c;
}

static void forget_text(plx_csv_cells *cells, size_t c) {
    plx_column_free_text(&cells->data->columns[c]);
    cells->columns[c].capacity = 0;
}

static plx_status start_column(plx_csv_cells *cells, size_t c, plx_error *err) {
    plx_column *column = &cells->data->columns[c];
    size_t width = cells->layout->width;
    plx_column_need need = cells->columns[c].need;
    forget_text(cells, c);
    column->dash_row = 0;
    plx_dictionary **kept = NULL;
    if (column->is_declared || need == PLX_NEED_CATEGORIES)
        kept = &column->words;
    else if (need == PLX_NEED_ANY && (width <= WIDE || c == 0 || c == width - 1))
        kept = &column->spellings;
    return !kept || (*kept = plx_calloc(1, sizeof **kept)) ? PLX_OK : plx_fail_memory(err);
}

plx_status plx_csv_cells_start(plx_csv_cells *cells, const plx_read_request *request,
                               plx_error *err) {
    size_t width = cells->layout->width;
    plx_csv_cells_free(cells);
    cells->columns = plx_calloc(width, sizeof *cells->columns);
    cells->spelled = plx_calloc(width, sizeof *cells->spelled);
    plx_column_need *needs = plx_calloc(width, sizeof *needs);
    plx_status status = cells->columns && cells->spelled && needs ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK && request->pipeline && !request->n_rows_wanted)
        status = plx_pipeline_needs(request->pipeline, cells->data, request->use != PLX_BIND_INPUTS,
                                    request->skips_unused, needs, err);
    for (size_t c = 0; c < width && status == PLX_OK; c++) {
        cells->columns[c].need = needs[c];
        status = start_column(cells, c, err);
    }
    if (status == PLX_OK) list_spelled(cells);
    free(needs);
    return status;
}

void plx_csv_cells_free(plx_csv_cells *cells) {
    free(cells->columns);
    free(cells->spelled);
    cells->columns = NULL;
    cells->spelled = NULL;
}

/* The end of a cell without quotes or blanks around it; else NULL. */
static const char *scan_word(const char *at, const char *stop, char separator) {
    const char *first = at;
    while (at < stop && *at != separator) at++;
    if (at == first) return at;
    bool is_bare = *first != '"' && *first != '\xc2' && !plx_is_space(*first) && at[-1] != '\xa0' &&
                   !plx_is_space(at[-1]);
    return is_bare ? at : NULL;
}

bool plx_csv_cells_scan(plx_csv_cells *cells, double *row) {
    plx_csv *csv = cells->csv;
    const plx_csv_layout *layout = cells->layout;
    const char *line = csv->next.at, *at = line;
    const char *end = memchr(line, csv->line_end, (size_t)(csv->end - line));
    char separator = csv->separator, point = layout->point;
    size_t width = layout->width, last_number = 0, n_others = 0;
    if (!end || *line == '#' || csv->capacity < width || separator == point ||
        !strchr("\t;|, ", separator))
        return false;
    const char *stop = end - (end > line && end[-1] == '\r');
    bool is_plain = true;
    for (size_t c = 0; c < width; c++) {
        if (c && (at == stop || *at++ != separator)) return false;
        while (at < stop && *at == ' ') at++;
        const char *first = at;
        bool is_text = cells->n_spelled && cells->data->columns[c].words;
        if (!is_text && (at = plx_decimal_scan(first, stop, point, &row[c])) &&
            (at == stop || *at == separator)) {
            is_plain &= !(*first == '0' && plx_is_digit(first[1])) & (row[c] < 0x1p53);
            last_number = c;
        } else {
            if (separator == PLX_BLANKS || !(at = scan_word(first, stop, separator))) return false;
            if (at > first && !is_text && cells->columns[c].need != PLX_NEED_NOTHING) return false;
            row[c] = NAN;
            n_others++;
        }
        csv->cells[c] = (plx_cell){first, (size_t)(at - first)};
    }
    /* Words alone, or a start like the header's, may be no row. */
    const char *header = layout->header.at;
    if (at != stop || (n_others && (!last_number || *line == '\xef' ||
                                    (header && !memcmp(header, line, csv->cells->length + 1)))))
        return false;
    cells->is_plain = is_plain;
    csv->start = csv->next;
    csv->n_cells = width;
    csv->next = (plx_csv_mark){end + 1, csv->next.line + 1};
    return true;
}

void plx_csv_cells_parse(plx_csv_cells *cells, double *row) {
    cells->is_plain = false;
    for (size_t c = 0; c < cells->layout->width; c++) {
        plx_cell cell = cells->csv->cells[c];
        if (cells->data->columns[c].words ||
            !plx_decimal_parse(cell.text, cell.length, cells->layout->point, &row[c]))
            row[c] = NAN;
    }
}

/* For a column of numbers so far: a word makes it text, and a code makes it keep its spelling. */
static plx_status look_at(plx_csv_cells *cells, size_t c, double number, plx_error *err) {
    plx_column *column = &cells->data->columns[c];
    plx_csv_column *state = &cells->columns[c];
    plx_cell cell = cells->csv->cells[c];
    size_t row = cells->data->n_rows;
    plx_dictionary **kept = &column->spellings;
    if (isnan(number)) {
        plx_mark_kind mark = plx_mark_of(&cells->data->notation, cell.text, cell.length);
        if (mark == PLX_MARK_DASH && !column->dash_row) column->dash_row = row + 1;
        if (mark) return PLX_OK;
        forget_text(cells, c);
        kept = &column->words;
    } else {
        if (state->need != PLX_NEED_ANY || !plx_is_code(cell.text, cell.length, number))
            return PLX_OK;
        state->has_codes = true;
        if (column->spellings) return PLX_OK;
    }
    cells->must_reread |= row > 0;
    cells->n_spelled = SIZE_MAX;
    return (*kept = plx_calloc(1, sizeof **kept)) ? PLX_OK : plx_fail_memory(err);
}

static bool has_fractions(const plx_dictionary *spellings, char point) {
    for (size_t i = 0; i < spellings->count; i++)
        if (strchr(spellings->words[i], point)) return true;
    return false;
}

static plx_status keep_text(plx_csv_cells *cells, size_t c, double *value, bool *is_dropped,
                            plx_error *err) {
    plx_column *column = &cells->data->columns[c];
    plx_dictionary *found = column->words ? column->words : column->spellings;
    plx_cell cell = cells->csv->cells[c];
    size_t row = cells->data->n_rows, n_known = found->count;
    uint32_t number = cell.length ? plx_dictionary_add(found, cell.text, cell.length) : PLX_NO_WORD;
    if (cell.length && number == PLX_NO_WORD) return plx_fail_memory(err);
    if (number == n_known && !plx_is_utf8(found->words[number]))
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s:%zu: column %zu: the text is not UTF-8; name the file's encoding with "
                        "--encoding, such as windows-1252",
                        cells->csv->path, cells->csv->start.line, c + 1);
    if (column->words) {
        *value = cell.length ? (double)number : NAN;
        return PLX_OK;
    }
    if (row >= cells->columns[c].capacity &&
        !plx_reserve(&column->spelled, &cells->columns[c].capacity, row + 1))
        return plx_fail_memory(err);
    column->spelled[row] = number;
    if (!cells->columns[c].has_codes &&
        (found->count > FEW_SPELLINGS ||
         (row == PLX_CSV_SAMPLE && !has_fractions(found, cells->layout->point)))) {
        forget_text(cells, c);
        *is_dropped = true;
    }
    return PLX_OK;
}

plx_status plx_csv_cells_take(plx_csv_cells *cells, double *row, plx_error *err) {
    bool is_dropped = false;
    for (size_t c = 0; !cells->is_plain && c < cells->layout->width; c++)
        if (!cells->data->columns[c].words && cells->columns[c].need != PLX_NEED_NOTHING)
            PLX_TRY(look_at(cells, c, row[c], err));
    if (cells->n_spelled == SIZE_MAX) list_spelled(cells);
    for (size_t i = 0; i < cells->n_spelled; i++)
        PLX_TRY(keep_text(cells, cells->spelled[i], &row[cells->spelled[i]], &is_dropped, err));
    if (is_dropped) list_spelled(cells);
    return PLX_OK;
}
