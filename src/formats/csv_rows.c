#include "formats/csv_rows.h"

#include <math.h>

#include "core/error.h"
#include "core/names.h"

enum { LAST_ROW_REACH = 4096 }; /* bytes of footnotes below the last row that are looked at */

bool plx_csv_rows_start(plx_csv_rows *rows, plx_csv *csv, const plx_csv_layout *layout) {
    *rows = (plx_csv_rows){
        .csv = csv, .layout = layout, .first_numbers = plx_calloc(layout->width, sizeof(double))};
    csv->next = layout->body;
    return plx_totals_start(&rows->totals, layout->width) && rows->first_numbers;
}

void plx_csv_rows_free(plx_csv_rows *rows) {
    plx_totals_free(&rows->totals);
    free(rows->first_numbers);
    rows->first_numbers = NULL;
}

void plx_csv_rows_copy(plx_csv_rows *to, const plx_csv_rows *from) {
    plx_totals totals = to->totals;
    double *first_numbers = to->first_numbers;
    plx_totals_copy(&totals, &from->totals);
    *to = *from;
    to->totals = totals;
    to->first_numbers = memcpy(first_numbers, from->first_numbers, totals.width * sizeof(double));
}

/* Files that were joined repeat their header, each with its own BOM. */
static bool is_header_again(const plx_csv *csv, const plx_csv_layout *layout) {
    if (!layout->header.at || !plx_csv_extent(csv)) return false;
    const char *header = layout->header.at, *line = csv->start.at, *end = csv->next.at;
    if (end - line > 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0) line += 3;
    if (end[-1] != csv->line_end || memcmp(header, line, (size_t)(end - line)) != 0) return false;
    plx_cell last = csv->cells[plx_csv_extent(csv) - 1];
    return layout->width > 1 && !plx_cell_is_number(last, &(double){0});
}

static bool is_prose(plx_cell cell) {
    size_t n_spaces = 0;
    for (size_t i = 0; i < cell.length; i++) n_spaces += cell.text[i] == ' ';
    return n_spaces >= 3 || (cell.length > 1 && (*cell.text == '*' || *cell.text == '(')) ||
           memmem(cell.text, cell.length, ": ", 2) ||
           (cell.length && cell.text[cell.length - 1] == ':');
}

/* Whether its first word is one of these, in any case. */
static bool starts_with(plx_cell cell, const char *const *words, size_t count) {
    char first[16] = "";
    size_t length = 0;
    while (length < cell.length && cell.text[length] != ' ' && cell.text[length] != ':') length++;
    if (length >= sizeof first) return false;
    memcpy(first, cell.text, length);
    for (size_t i = 0; i < count; i++)
        if (plx_same_name(first, words[i])) return true;
    return false;
}

/* A line of dashes or equals signs under every column. */
static bool is_rule(const plx_csv *csv, size_t width) {
    for (const plx_cell *cell = csv->cells; cell < csv->cells + width; cell++)
        if (cell->length < 3 ||
            (memcmp(cell->text, "---", 3) != 0 && memcmp(cell->text, "===", 3) != 0))
            return false;
    return true;
}

/* Other statistics are known by their labels. Those may be categories too, so a total must be
 * above. */
static bool is_summary(const plx_csv_rows *rows) {
    static const char *const words[] = {"average", "avg", "mean", "median", "min", "max", "count"};
    return rows->follows_total && starts_with(rows->csv->cells[0], words, PLX_COUNT_OF(words));
}

/* It starts with a word and has little else. It must stand apart, or read like a sentence: a row
 * that was cut short does neither. */
static bool may_be_footnote(const plx_csv_rows *rows) {
    const plx_csv *csv = rows->csv;
    size_t width = rows->layout->width, extent = plx_csv_extent(csv);
    bool fits = plx_csv_fits(csv, width);
    if (width == 1 || csv->fault || !rows->n_rows) return false;
    if (fits && is_rule(csv, width)) return true;
    if (rows->note_line && extent == 1 && width > 2) return true;
    if (fits && extent > 1)
        return is_prose(csv->cells[0]) && extent == 2 && width > 3 && rows->follows_blank &&
               !plx_cell_is_number(csv->cells[1], &(double){0});
    if (plx_cell_is_number(csv->cells[0], &(double){0})) return false;
    if (rows->follows_total || rows->note_line) return true;
    if (fits) return width > 2 && is_prose(csv->cells[0]);
    if (is_prose(csv->cells[0])) return true;
    for (size_t c = 1; c < extent; c++)
        if (plx_cell_is_number(csv->cells[c], &(double){0})) return false;
    return rows->follows_blank;
}

static void go_back(plx_csv_rows *rows) {
    rows->replay_until = rows->csv->start.line;
    rows->csv->next = rows->held;
    rows->held.at = NULL;
    rows->note_line = 0;
}

bool plx_csv_rows_release(plx_csv_rows *rows) {
    if (!rows->held.at) return false;
    go_back(rows);
    return true;
}

bool plx_csv_rows_next(plx_csv_rows *rows) {
    plx_csv *csv = rows->csv;
    size_t width = rows->layout->width;
    while (plx_csv_next_record(csv)) {
        bool is_blank = !csv->fault && !plx_csv_extent(csv), fits = plx_csv_fits(csv, width);
        if (csv->is_comment && (csv->separator == PLX_BLANKS || width == 1 || !fits)) continue;
        if (is_blank && (!fits || (rows->layout->skips_blank_lines && !csv->has_quotes))) {
            rows->follows_blank = true;
            continue;
        }
        if (is_header_again(csv, rows->layout)) {
            if (!rows->repeated_line) rows->repeated_line = csv->start.line;
            continue;
        }
        /* pandas and R write a lone missing value as "". */
        if (csv->start.line <= rows->replay_until || (width == 1 && csv->has_quotes)) return true;
        bool is_note = !is_blank && may_be_footnote(rows);
        if (is_blank || is_note) {
            if (!rows->held.at) rows->held = csv->start;
            if (is_note && !rows->note_line) rows->note_line = csv->start.line;
            rows->follows_blank |= is_blank;
        } else if (!fits && rows->note_line) {
            go_back(rows);
        } else {
            return true;
        }
    }
    return false;
}

static bool is_total_label(plx_cell cell) {
    static const char *const words[] = {"sum",   "all",  "summe",  "gesamt",
                                        "somme", "suma", "overall"};
    for (size_t i = 0; i + 5 <= cell.length; i++)
        if ((cell.text[i] | ' ') == 't' &&
            starts_with((plx_cell){cell.text + i, 5}, &(const char *){"total"}, 1))
            return true;
    return starts_with(cell, words, PLX_COUNT_OF(words));
}

/* No line below it has a separator that something follows. */
static bool is_last_row(const plx_csv *csv, size_t width) {
    if (csv->end - csv->next.at > LAST_ROW_REACH) return false;
    size_t n_filled = 0;
    for (const char *at = csv->next.at; at < csv->end; at++) {
        bool is_filled = *at != csv->separator && !plx_is_space(*at);
        n_filled += is_filled && (width == 1 || at[-1] == csv->separator);
    }
    return !n_filled;
}

static plx_total_signs signs_of(const plx_csv_rows *rows, const double *numbers) {
    const plx_csv *csv = rows->csv;
    plx_total_signs signs = {.is_outermost = !rows->n_rows || is_last_row(csv, rows->totals.width)};
    for (size_t c = 0; c < plx_min(csv->n_cells, rows->totals.width); c++) {
        if (!isnan(numbers[c])) continue;
        signs.is_odd |= !csv->cells[c].length || (rows->n_rows && !isnan(rows->first_numbers[c]));
        signs.is_labelled |= is_total_label(csv->cells[c]);
    }
    return signs;
}

bool plx_csv_rows_accept(plx_csv_rows *rows, const double *numbers) {
    size_t line = rows->csv->start.line;
    if (line > rows->replay_until && plx_totals_may_match(&rows->totals, numbers) &&
        plx_totals_match(&rows->totals, numbers, signs_of(rows, numbers))) {
        if (!rows->n_totals++) rows->total_line = line;
        rows->follows_total = true;
        if (!rows->note_line) rows->held.at = NULL;
        return false;
    }
    if (isnan(*numbers) && line > rows->replay_until && is_summary(rows)) {
        if (!rows->held.at) rows->held = rows->csv->start;
        if (!rows->note_line) rows->note_line = line;
        return false;
    }
    if (rows->held.at && (rows->note_line || !rows->follows_total)) {
        go_back(rows);
        return false;
    }
    if (!rows->n_rows) {
        rows->first_signs = signs_of(rows, numbers);
        rows->after_first = rows->csv->next;
        memcpy(rows->first_numbers, numbers, rows->totals.width * sizeof *numbers);
    }
    plx_totals_add(&rows->totals, numbers);
    rows->held.at = NULL;
    rows->follows_total = rows->follows_blank = false;
    rows->n_rows++;
    return true;
}

bool plx_csv_rows_began_with_total(plx_csv_rows *rows) {
    return !rows->n_totals &&
           plx_totals_match_first(&rows->totals, rows->first_numbers, rows->first_signs);
}

void plx_csv_rows_tell(const plx_csv_rows *rows, const plx_listener *listener) {
    const char *path = rows->csv->path;
    if (rows->n_totals == 1)
        plx_tell(listener, PLX_WARNING, "%s:%zu: left out a row of totals", path, rows->total_line);
    if (rows->n_totals > 1)
        plx_tell(listener, PLX_WARNING, "%s:%zu: left out %zu rows of totals", path,
                 rows->total_line, rows->n_totals);
    if (rows->note_line)
        plx_tell(listener, PLX_WARNING, "%s:%zu: skipped the notes below the table", path,
                 rows->note_line);
    if (rows->repeated_line)
        plx_tell(listener, PLX_WARNING, "%s:%zu: left out repeats of the header", path,
                 rows->repeated_line);
}
