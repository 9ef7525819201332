#include "formats/csv_cells.h"

#include <math.h>

#include "core/error.h"
#include "data/matching.h"
#include "formats/csv_short.h"

/* Numbers may be labels, as 3.1 and 3.10 are. So a column keeps their spelling while it has few
 * values and some have a fraction; in a wide table, only the first and the last column do. */
enum { FEW_SPELLINGS = 64, WIDE = 256 };

typedef struct plx_csv_column {
    plx_column_need need;
    bool has_codes;
    bool is_text;
    size_t capacity; /* of plx_column.spelled */
    uint32_t key;    /* of its dictionary in the cache */
} plx_csv_column;

/* A word of up to 16 bytes that was looked up lately. */
typedef struct plx_csv_cached {
    uint64_t bytes[2];
    uint32_t key, number;
} plx_csv_cached;

enum { CACHE_BITS = 10 };

static void list_spelled(plx_csv_cells *cells) {
    cells->n_spelled = 0;
    cells->n_changes++;
    for (size_t c = 0; c < cells->layout->width; c++) {
        const plx_column *column = &cells->data->columns[c];
        cells->columns[c].is_text = column->words;
        if (column->words || column->spellings) cells->spelled[cells->n_spelled++] = c;
    }
}

static void forget_text(plx_csv_cells *cells, size_t c) {
    plx_column_free_text(&cells->data->columns[c]);
    cells->columns[c].capacity = 0;
    cells->columns[c].key = ++cells->n_keys;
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
    cells->cache = plx_calloc(1 << CACHE_BITS, sizeof *cells->cache);
    cells->n_keys = 0;
    plx_column_need *needs = plx_calloc(width, sizeof *needs);
    plx_status status =
        cells->columns && cells->spelled && cells->cache && needs ? PLX_OK : plx_fail_memory(err);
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
    free(cells->cache);
    cells->cache = NULL;
    cells->columns = NULL;
    cells->spelled = NULL;
}

void plx_csv_cells_rewind(plx_csv_cells *cells) {
    const plx_csv *csv = cells->csv;
    cells->may_scan = csv->capacity >= cells->layout->width && strchr("\t;|, ", csv->separator) &&
                      csv->separator != cells->layout->point;
    cells->must_reread = false;
    cells->n_changes++;
    cells->data->copies.size = cells->data->copies.n_cells = 0;
    for (size_t c = 0; c < cells->layout->width; c++) {
        plx_column *column = &cells->data->columns[c];
        if (column->words) plx_dictionary_free(column->words);
        if (column->spellings) plx_dictionary_free(column->spellings);
        cells->columns[c].key = ++cells->n_keys;
        column->dash_row = 0;
    }
}

/* Without quotes or blanks around it. */
static bool is_bare(const char *first, const char *end) {
    return first == end || (*first != '"' && *first != '\xc2' && !plx_is_space(*first) &&
                            end[-1] != '\xa0' && !plx_is_space(end[-1]));
}

/* Any cell but a short number. Gives its end, or NULL if the line is not a common one. */
static const char *scan_other(plx_csv_cells *cells, size_t c, const char *first, const char *stop,
                              double *value) {
    const plx_csv_column *column = &cells->columns[c];
    char separator = cells->csv->separator;
    while (*first == ' ') first++;
    const char *end =
        column->is_text ? NULL : plx_decimal_scan(first, stop, cells->layout->point, value);
    if (end && (end == stop || *end == separator)) {
        cells->is_plain &= *value < 0x1p53 && !(*first == '0' && plx_is_digit(first[1]));
    } else {
        end = plx_find_separator(first, stop, separator);
        if (separator == PLX_BLANKS || !is_bare(first, end) ||
            (end > first && !column->is_text && column->need != PLX_NEED_NOTHING))
            return NULL;
        *value = NAN;
        cells->has_others = true;
    }
    cells->csv->cells[c] = (plx_cell){first, (size_t)(end - first)};
    return end;
}

bool plx_csv_cells_scan(plx_csv_cells *cells, double *row) {
    plx_csv *csv = cells->csv;
    const plx_csv_layout *layout = cells->layout;
    const plx_csv_column *columns = cells->columns;
    plx_cell *found = csv->cells;
    const char *line = csv->next.at, *at = line;
    const char *end = memchr(line, csv->line_end, (size_t)(csv->end - line));
    char separator = csv->separator, point = layout->point;
    size_t width = layout->width;
    if (!end || csv->end - end < PLX_SHORT_REACH || *line == '#' || !cells->may_scan) return false;
    const char *stop = end - (end > line && end[-1] == '\r');
    bool has_zeros = false;
    cells->is_plain = true;
    cells->has_others = false;
    for (size_t c = 0; c < width; c++, at++) {
        const char *first = at;
        if (first > stop) return false;
        if (!columns[c].is_text && (at = plx_short_number(first, point, &row[c])) &&
            (*at == separator || at == stop)) {
            has_zeros |= (*first == '0') & ((unsigned char)(first[1] - '0') <= 9);
            found[c] = (plx_cell){first, (size_t)(at - first)};
        } else if (!(at = scan_other(cells, c, first, stop, &row[c]))) {
            return false;
        }
    }
    size_t last_number = width - 1;
    while (last_number && isnan(row[last_number])) last_number--;
    /* Words alone, or a start like the header's, may be no row. */
    const char *header = layout->header.at;
    if (at != stop + 1 ||
        (cells->has_others && (!last_number || *line == '\xef' ||
                               (header && !memcmp(header, line, csv->cells->length + 1)))))
        return false;
    cells->is_plain &= !has_zeros;
    cells->is_scanned = true;
    csv->start = csv->next;
    csv->n_cells = width;
    csv->next = (plx_csv_mark){end + 1, csv->next.line + 1};
    return true;
}

void plx_csv_cells_parse(plx_csv_cells *cells, double *row) {
    cells->is_plain = cells->is_scanned = false;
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

/* Gives PLX_NO_WORD if memory runs out. */
static uint32_t number_of(plx_csv_cells *cells, size_t c, plx_dictionary *found, plx_cell cell) {
    if (!cells->is_scanned || cell.length > 16)
        return plx_dictionary_add(found, cell.text, cell.length);
    uint32_t key = cells->columns[c].key;
    uint64_t word[2];
    plx_short_word(cell.text, cell.length, word);
    uint64_t hash = (word[0] + 31 * word[1] + ((uint64_t)key << 40)) * 0x9e3779b97f4a7c15u;
    plx_csv_cached *slot = &cells->cache[hash >> (64 - CACHE_BITS)];
    if (slot->key != key || slot->bytes[0] != word[0] || slot->bytes[1] != word[1])
        *slot = (plx_csv_cached){
            {word[0], word[1]}, key, plx_dictionary_add(found, cell.text, cell.length)};
    return slot->number;
}

static plx_status keep_text(plx_csv_cells *cells, size_t c, double *value, bool *is_dropped,
                            plx_error *err) {
    plx_column *column = &cells->data->columns[c];
    plx_dictionary *found = column->words ? column->words : column->spellings;
    plx_cell cell = cells->csv->cells[c];
    size_t row = cells->data->n_rows, n_known = found->count;
    uint32_t number = cell.length ? number_of(cells, c, found, cell) : PLX_NO_WORD;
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
    plx_copies *copies = &cells->data->copies;
    for (size_t i = 0; i < copies->n_columns; i++) {
        plx_cell cell = cells->csv->cells[copies->columns[i]];
        if (!plx_copies_add(copies, cell.text, cell.length)) return plx_fail_memory(err);
    }
    for (size_t c = 0; !cells->is_plain && c < cells->layout->width; c++)
        if (!cells->data->columns[c].words && cells->columns[c].need != PLX_NEED_NOTHING)
            PLX_TRY(look_at(cells, c, row[c], err));
    if (cells->n_spelled == SIZE_MAX) list_spelled(cells);
    for (size_t i = 0; i < cells->n_spelled; i++)
        PLX_TRY(keep_text(cells, cells->spelled[i], &row[cells->spelled[i]], &is_dropped, err));
    if (is_dropped) list_spelled(cells);
    return PLX_OK;
}
