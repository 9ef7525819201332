#include "formats/csv_records.h"

#include "core/error.h"
#include "data/table.h"

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
static int is_newline(unsigned char c) { return c == '\n'; }

void plx_csv_begin(plx_csv *csv, const char *path, const char *text, size_t size) {
    *csv = (plx_csv){.path = path, .end = text + size, .next = {text, 1}, .line_end = '\n'};
    const char *first_newline = memchr(text, '\n', size);
    if (!first_newline || first_newline + 1 == csv->end) csv->line_end = '\r';
    if (csv->line_end == '\r' && first_newline) csv->end--;
    csv_init(&csv->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_term_func(&csv->parser, is_newline);
    csv_set_blk_size(&csv->parser, 1 << 16);
}

void plx_csv_end(plx_csv *csv) {
    csv_free(&csv->parser);
    free(csv->cells);
    free(csv->unquoted);
}

static plx_cell take_line(plx_csv *csv) {
    const char *start = csv->next.at;
    const char *stop = memchr(start, csv->line_end, (size_t)(csv->end - start));
    csv->next = (plx_csv_mark){stop ? stop + 1 : csv->end, csv->next.line + 1};
    if (!stop) stop = csv->end;
    return (plx_cell){start, (size_t)(stop - start) - (stop > start && stop[-1] == '\r')};
}

static bool make_room(plx_csv *csv) {
    if (csv->n_cells >= PLX_MAX_COLUMNS)
        csv->fault = PLX_CSV_TOO_WIDE;
    else if (!plx_reserve(&csv->cells, &csv->capacity, csv->n_cells + 1))
        csv->out_of_memory = true;
    return !csv->fault && !csv->out_of_memory;
}

static bool is_no_break_space(const char *at) { return at[0] == '\xc2' && at[1] == '\xa0'; }

static inline plx_cell trimmed(const char *start, const char *stop) {
    while (start < stop && (is_blank(*start) || (stop - start > 1 && is_no_break_space(start))))
        start += is_blank(*start) ? 1 : 2;
    while (start < stop &&
           (is_blank(stop[-1]) || (stop - start > 1 && is_no_break_space(stop - 2))))
        stop -= is_blank(stop[-1]) ? 1 : 2;
    return (plx_cell){start, (size_t)(stop - start)};
}

static inline void add_cell(plx_csv *csv, plx_cell cell) {
    if ((csv->n_cells < csv->capacity && csv->n_cells < PLX_MAX_COLUMNS) || make_room(csv))
        csv->cells[csv->n_cells++] = cell;
}

static void split_plain(plx_csv *csv, plx_cell line) {
    const char *at = line.text, *end = at + line.length;
    if (csv->separator == PLX_BLANKS) {
        for (const char *start = at; at < end; start = at += at < end) {
            while (at < end && !is_blank(*at)) at++;
            if (at > start) add_cell(csv, (plx_cell){start, (size_t)(at - start)});
        }
        return;
    }
    for (const char *stop; (stop = memchr(at, csv->separator, (size_t)(end - at))); at = stop + 1)
        add_cell(csv, trimmed(at, stop));
    add_cell(csv, trimmed(at, end));
}

/* The buffer may yet move, so a cell gets only its length here. */
static void hear_cell(void *text, size_t length, void *context) {
    plx_csv *csv = context;
    if (!text && csv->separator == PLX_BLANKS) return;
    plx_cell cell = text ? trimmed(text, (char *)text + length) : (plx_cell){"", 0};
    if (!plx_reserve(&csv->unquoted, &csv->unquoted_capacity, csv->n_unquoted + cell.length + 1)) {
        csv->out_of_memory = true;
        return;
    }
    memcpy(csv->unquoted + csv->n_unquoted, cell.text, cell.length);
    csv->n_unquoted += cell.length;
    add_cell(csv, (plx_cell){NULL, cell.length});
}

static void hear_record(int terminator, void *context) {
    (void)terminator;
    ((plx_csv *)context)->is_complete = true;
}

static bool feed(plx_csv *csv, const char *text, size_t length) {
    return csv_parse(&csv->parser, text, length, hear_cell, hear_record, csv) == length;
}

/* libcsv knows one delimiter, so where blanks part the cells it gets a space for each tab. */
static bool feed_line(plx_csv *csv, plx_cell line) {
    const char *at = line.text, *end = at + line.length, *tab;
    for (; csv->separator == PLX_BLANKS && (tab = memchr(at, '\t', (size_t)(end - at)));
         at = tab + 1)
        if (!feed(csv, at, (size_t)(tab - at)) || !feed(csv, " ", 1)) return false;
    return feed(csv, at, (size_t)(end - at)) && feed(csv, "\n", 1);
}

static void split_quoted(plx_csv *csv, plx_cell line) {
    plx_csv_mark second_line = csv->next;
    csv->is_complete = false, csv->n_unquoted = 0;
    csv_set_delim(&csv->parser, (unsigned char)csv->separator);
    bool is_sound = feed_line(csv, line), spans_lines = false;
    for (; is_sound && !csv->is_complete && csv->next.at < csv->end; spans_lines = true)
        is_sound = feed_line(csv, take_line(csv));
    if (!csv->is_complete) {
        csv->out_of_memory |= !is_sound && csv_error(&csv->parser) != CSV_EPARSE;
        csv->fault = is_sound || spans_lines ? PLX_CSV_OPEN_QUOTE : PLX_CSV_STRAY_QUOTE;
        csv->next = second_line;
        /* Only a finish that succeeds resets the parser. */
        int options = csv_get_opts(&csv->parser);
        csv_set_opts(&csv->parser, 0);
        csv_fini(&csv->parser, NULL, NULL, NULL);
        csv_set_opts(&csv->parser, (unsigned char)options);
    }
    const char *text = csv->unquoted;
    for (size_t i = 0; i < csv->n_cells; text += csv->cells[i++].length) csv->cells[i].text = text;
}

/* A quote inside a cell, as in 5" pipe, is just a character. */
static bool has_quoted_cell(const plx_csv *csv, plx_cell line) {
    const char *end = line.text + line.length;
    for (const char *at = line.text; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *before = at;
        while (before > line.text && is_blank(before[-1]) && before[-1] != csv->separator) before--;
        if (before == line.text || before[-1] == csv->separator ||
            (csv->separator == PLX_BLANKS && before < at))
            return true;
    }
    return false;
}

size_t plx_csv_extent(const plx_csv *csv) {
    size_t extent = csv->n_cells;
    while (extent && !csv->cells[extent - 1].length) extent--;
    return extent;
}

/* Most writers of TSV never quote, so there a cell may start with any quote. Elsewhere it may start
 * with quoted words, as "Big" valve does. */
static bool has_literal_quotes(const plx_csv *csv, plx_cell line) {
    if (csv->fault != PLX_CSV_STRAY_QUOTE && csv->fault != PLX_CSV_OPEN_QUOTE) return false;
    return csv->separator == '\t' ||
           (csv->separator != PLX_BLANKS && csv->fault == PLX_CSV_STRAY_QUOTE &&
            memmem(line.text, line.length, "\" ", 2));
}

static void split_around_quotes(plx_csv *csv, plx_cell line) {
    csv->n_cells = 0;
    csv->fault = PLX_CSV_SOUND;
    split_plain(csv, line);
    for (plx_cell *cell = csv->cells; cell < csv->cells + csv->n_cells; cell++)
        if (cell->length > 1 && *cell->text == '"' &&
            memchr(cell->text + 1, '"', cell->length - 1) == cell->text + cell->length - 1)
            *cell = trimmed(cell->text + 1, cell->text + cell->length - 1);
}

bool plx_csv_next_record(plx_csv *csv) {
    if (csv->next.at >= csv->end || csv->out_of_memory) return false;
    csv->start = csv->next;
    csv->n_cells = 0, csv->fault = PLX_CSV_SOUND;
    plx_cell line = take_line(csv);
    csv->is_comment = line.length && line.text[0] == '#' &&
                      (line.length == 1 || line.text[1] == ' ' || line.text[1] == '#');
    csv->has_quotes = has_quoted_cell(csv, line);
    if (csv->has_quotes)
        split_quoted(csv, line);
    else
        split_plain(csv, line);
    if (has_literal_quotes(csv, line)) split_around_quotes(csv, line);
    return !csv->out_of_memory;
}

bool plx_csv_next(plx_csv *csv) {
    while (plx_csv_next_record(csv))
        if (csv->fault || plx_csv_extent(csv)) return true;
    return false;
}

plx_status plx_csv_refuse(const plx_csv *csv, size_t width, plx_error *err) {
    size_t line = csv->start.line;
    switch (csv->fault) {
    case PLX_CSV_STRAY_QUOTE:
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s:%zu: column %zu: found a quote inside a cell, expected the whole cell "
                        "in quotes and its own quotes doubled",
                        csv->path, line, csv->n_cells + 1);
    case PLX_CSV_OPEN_QUOTE:
        return plx_fail(err, PLX_ERR_FORMAT, "%s:%zu: column %zu: the quote is never closed",
                        csv->path, line, csv->n_cells + 1);
    case PLX_CSV_TOO_WIDE:
        return plx_fail(err, PLX_ERR_LIMIT, "%s:%zu: more than %u columns, which is the limit",
                        csv->path, line, PLX_MAX_COLUMNS);
    default: break;
    }
    char separator[] = {'\'', csv->separator, '\'', '\0'};
    return plx_fail(err, PLX_ERR_FORMAT,
                    "%s:%zu: column %zu: found %zu %s, expected %zu separated by %s (--separator "
                    "names another)",
                    csv->path, line, plx_min(csv->n_cells, width) + 1, csv->n_cells,
                    csv->n_cells == 1 ? "cell" : "cells", width,
                    csv->separator == PLX_BLANKS ? "blanks"
                    : csv->separator == '\t'     ? "tabs"
                                                 : separator);
}

bool plx_cell_is_missing(plx_cell cell) {
    static const plx_notation plain = {0};
    return plx_mark_of(&plain, cell.text, cell.length) == PLX_MARK_ANYWHERE;
}
