/* Telling a text table's titles, its header and its first row apart. */
#include <math.h>

#include "core/error.h"
#include "formats/csv_layout.h"

typedef struct record_shape {
    plx_csv_mark start, after;
    size_t n_cells, n_words, n_numbers;
    bool fits, ends_empty, starts_empty, starts_with_word, starts_with_hash;
} record_shape;

/* A column's sampled cells, below the record in question. */
typedef struct tally {
    size_t n_numbers, n_fractions, n_words;
    bool repeats_top;
} tally;

static bool is_word(plx_cell cell) {
    double value;
    return !plx_cell_is_missing(cell) && !plx_cell_is_number(cell, &value);
}

/* Its start is NULL at the end of the file. */
static record_shape shape_at(plx_csv *csv, plx_csv_mark mark, size_t width) {
    csv->next = mark;
    if (!plx_csv_next(csv)) return (record_shape){0};
    record_shape shape = {.start = csv->start,
                          .after = csv->next,
                          .n_cells = csv->n_cells,
                          .fits = plx_csv_fits(csv, width),
                          .ends_empty = plx_csv_extent(csv) < width,
                          .starts_empty = csv->n_cells && !csv->cells[0].length};
    for (size_t c = 0; c < csv->n_cells; c++) {
        bool is_text = is_word(csv->cells[c]);
        if (!shape.n_words && !shape.n_numbers) shape.starts_with_word = is_text;
        shape.n_words += is_text;
        shape.n_numbers += !is_text && !plx_cell_is_missing(csv->cells[c]);
    }
    shape.starts_with_hash = *csv->start.at == '#' && shape.starts_with_word &&
                             (csv->is_comment || !shape.fits || (!shape.n_numbers && width > 1));
    return shape;
}

/* Drops the columns that only separators at the ends of lines have made. */
static size_t used_width(plx_csv *csv, plx_csv_mark first, size_t width, bool *has_numbers) {
    size_t used = 1;
    csv->next = first;
    for (size_t i = 0; plx_csv_next_sampled(csv, first, i); i++) {
        if (csv->fault || plx_csv_extent(csv) > width) continue;
        used = plx_max(used, plx_csv_extent(csv));
        double value;
        for (size_t c = 0; c < csv->n_cells && csv->n_cells >= width && !*has_numbers; c++)
            *has_numbers = plx_cell_is_number(csv->cells[c], &value);
    }
    return used;
}

static bool is_title(record_shape line, record_shape next, bool has_numbers) {
    if (!next.start.at) return false;
    if (line.starts_with_hash) return true;
    bool next_is_header = has_numbers && next.fits && !next.n_numbers && !next.ends_empty;
    if (!line.fits) return line.starts_with_word || !line.n_numbers || next_is_header;
    if (!line.starts_with_word) return false;
    /* Spreadsheets pad a title with separators. */
    if (line.ends_empty && !line.starts_empty && line.n_words == 1 && !line.n_numbers) return true;
    bool stands_apart = next.start.line > line.after.line;
    return next_is_header && (line.ends_empty || stands_apart);
}

static void tally_columns(plx_csv *csv, plx_csv_mark below, const plx_cell *top, size_t width,
                          tally *tallies) {
    csv->next = below;
    for (size_t i = 0; plx_csv_next_sampled(csv, below, i); i++)
        for (size_t c = 0; c < width && plx_csv_fits(csv, width); c++) {
            plx_cell cell = csv->cells[c];
            double value;
            if (plx_cell_is_number(cell, &value))
                tallies[c].n_numbers++, tallies[c].n_fractions += value != floor(value);
            else if (!plx_cell_is_missing(cell))
                tallies[c].n_words++;
            tallies[c].repeats_top |= cell.length && cell.length == top[c].length &&
                                      memcmp(cell.text, top[c].text, cell.length) == 0;
        }
}

/* What the first record has above the columns of numbers, and above the others. */
typedef struct evidence {
    size_t n_words, n_numbers, first_word;
    size_t n_above_fractions;
    bool is_series; /* the numbers are whole and evenly spaced, as pandas's 0, 1, 2 or years are */
    double step;
    size_t n_text_columns, n_repeated;
} evidence;

static evidence weigh(const plx_cell *top, const tally *tallies, size_t width) {
    evidence e = {.is_series = true};
    double value, last = 0;
    for (size_t c = 0; c < width; c++) {
        if (plx_cell_is_missing(top[c])) continue;
        bool is_number = plx_cell_is_number(top[c], &value);
        if (!tallies[c].n_numbers || tallies[c].n_numbers < tallies[c].n_words) {
            e.n_text_columns += !is_number, e.n_repeated += tallies[c].repeats_top;
            if (!is_number || tallies[c].n_words) continue;
        }
        if (!is_number) {
            if (!e.n_words++) e.first_word = c;
            continue;
        }
        if (e.n_numbers == 1) e.step = value - last;
        e.is_series &=
            value == floor(value) && (!e.n_numbers || (e.step > 0 && value - last == e.step));
        e.n_above_fractions += 2 * tallies[c].n_fractions > tallies[c].n_numbers;
        e.n_numbers++, last = value;
    }
    return e;
}

static plx_status judge_top(const plx_csv *csv, size_t line, const plx_cell *top, evidence e,
                            bool *is_header, plx_error *err) {
    if (!e.n_numbers) {
        *is_header = e.n_words || (e.n_text_columns && 2 * e.n_repeated < e.n_text_columns);
        return PLX_OK;
    }
    bool names_count =
        e.is_series && e.n_numbers >= 3 && !e.n_repeated &&
        (e.n_words || e.n_above_fractions == e.n_numbers || (e.n_numbers >= 8 && e.step == 1));
    *is_header = names_count || e.n_words > e.n_numbers ||
                 (e.n_words && e.is_series && e.n_above_fractions == e.n_numbers);
    if (*is_header || !e.n_words) return PLX_OK;
    plx_cell word = top[e.first_word];
    return plx_fail(err, PLX_ERR_FORMAT,
                    "%s:%zu: column %zu: found \"%.*s\", expected a number; if this line holds the "
                    "columns' names, say --header yes",
                    csv->path, line, e.first_word + 1, plx_quoted_length(word.text, word.length),
                    word.text);
}

static plx_status detect_header(plx_csv *csv, record_shape first, size_t width, bool *is_header,
                                plx_error *err) {
    plx_csv top; /* a second cursor, which stays on the first record */
    plx_csv_begin(&top, csv->path, first.start.at, (size_t)(csv->end - first.start.at));
    top.separator = csv->separator, top.line_end = csv->line_end, top.end = csv->end;
    tally *tallies = plx_calloc(width, sizeof *tallies);
    plx_status status = tallies && plx_csv_next(&top) ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK) {
        tally_columns(csv, first.after, top.cells, width, tallies);
        status = judge_top(csv, first.start.line, top.cells, weigh(top.cells, tallies, width),
                           is_header, err);
    }
    free(tallies);
    plx_csv_end(&top);
    return status;
}

static size_t count_rows(plx_csv *csv, plx_csv_mark first, size_t width) {
    size_t count = 0;
    for (csv->next = first; plx_csv_next_row(csv, width) && !csv->fault;) count++;
    return count;
}

/* Row names are all different, and not fractions. */
static bool starts_with_row_names(plx_csv *csv, plx_csv_mark first) {
    plx_dictionary names = {0};
    bool are_names = true;
    csv->next = first;
    for (size_t i = 0; are_names && plx_csv_next_sampled(csv, first, i) && !csv->fault; i++) {
        plx_cell cell = csv->cells[0];
        double value;
        uint32_t number = plx_dictionary_add(&names, cell.text, cell.length);
        csv->out_of_memory |= number == PLX_NO_WORD;
        are_names = number == i && !(plx_cell_is_number(cell, &value) && value != floor(value));
    }
    plx_dictionary_free(&names);
    return are_names;
}

/* The last line that was passed over may be the header after all: NumPy writes one as a comment,
 * and R one cell short. Or it may be a header or a row that lacks cells. */
static plx_status reconsider(plx_csv *csv, record_shape line, bool may_be_header,
                             plx_csv_layout *layout, plx_error *err) {
    size_t width = layout->width;
    bool is_lone_hash =
        line.starts_with_hash && csv->separator == PLX_BLANKS && line.start.at[1] == ' ';
    size_t n_names = line.n_cells - is_lone_hash;
    bool holds_names = may_be_header && !line.n_numbers;
    if (line.starts_with_hash) {
        if (holds_names && (is_lone_hash ? n_names == width : line.fits && width > 1))
            layout->header = line.start, layout->has_lone_hash = is_lone_hash;
    } else if (!line.fits && n_names > 1 && 2 * n_names >= width &&
               line.after.line == layout->body.line) {
        layout->has_row_names =
            holds_names && n_names + 1 == width && starts_with_row_names(csv, layout->body);
        if (layout->has_row_names) layout->header = line.start;
        if (layout->has_row_names || (csv->separator == PLX_BLANKS && !line.n_numbers))
            return PLX_OK;
        shape_at(csv, line.start, width);
        return plx_csv_refuse(csv, width, err);
    }
    return PLX_OK;
}

plx_status plx_csv_find_header(plx_csv *csv, const plx_read_request *request,
                               plx_csv_layout *layout, plx_error *err) {
    plx_header asked = request->options->header;
    bool has_numbers = false;
    size_t width = layout->width = used_width(csv, layout->body, layout->width, &has_numbers);
    record_shape first = shape_at(csv, layout->body, width), passed = {0};
    size_t n_passed = 0, title_line = 0;
    if (!first.start.at) return plx_fail(err, PLX_ERR_FORMAT, "%s has no rows", csv->path);
    for (; n_passed < PLX_CSV_SAMPLE; n_passed += !passed.starts_with_hash) {
        record_shape next = shape_at(csv, first.after, width);
        if (!is_title(first, next, has_numbers) ||
            (asked == PLX_HEADER_ABSENT && first.fits && !first.starts_with_hash))
            break;
        if (!first.starts_with_hash && !title_line) title_line = first.start.line;
        passed = first, first = next;
    }
    layout->body = first.start;
    if (!first.fits) {
        shape_at(csv, first.start, width);
        return plx_csv_refuse(csv, width, err);
    }

    bool is_header = asked == PLX_HEADER_PRESENT && !first.n_numbers;
    size_t n_wanted = request->n_rows_wanted;
    if (n_wanted && first.n_words && count_rows(csv, first.start, width) == n_wanted + 1)
        is_header = true;
    else if (asked == PLX_HEADER_DETECT && !(n_wanted && !has_numbers))
        PLX_TRY(detect_header(csv, first, width, &is_header, err));
    if (!is_header && passed.start.at)
        PLX_TRY(reconsider(csv, passed, asked != PLX_HEADER_ABSENT, layout, err));
    if (is_header || (asked == PLX_HEADER_PRESENT && !layout->header.at))
        layout->header = first.start, layout->body = first.after;

    if (layout->has_row_names)
        plx_tell(
            &request->options->listener, PLX_WARNING,
            "%s:%zu: the header is one cell short, so the first column is taken to be nameless",
            csv->path, layout->header.line);
    n_passed -= layout->has_row_names;
    if (n_passed)
        plx_tell(&request->options->listener, layout->header.at ? PLX_NOTE : PLX_WARNING,
                 "%s:%zu: passed over %zu title %s", csv->path, title_line, n_passed,
                 n_passed == 1 ? "line" : "lines");
    return PLX_OK;
}
