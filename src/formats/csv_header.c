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
typedef struct cell_counts {
    size_t n_numbers, n_fractions, n_words;
    double min, max;
    bool repeats_top;
    plx_dictionary words;
} cell_counts;

typedef struct sample {
    cell_counts *columns;
    size_t n_rows, n_sorted_rows;
} sample;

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

/* Whether the numbers among the cells strictly rise, or strictly fall. */
static bool is_sorted(const plx_cell *cells, size_t width) {
    bool rises = true, falls = true;
    double last = NAN, value;
    for (size_t c = 0; c < width && (rises || falls); c++) {
        if (!plx_cell_is_number(cells[c], &value)) continue;
        rises &= !(value <= last);
        falls &= !(value >= last);
        last = value;
    }
    return rises || falls;
}

static void count_cell(plx_csv *csv, plx_cell cell, cell_counts *column) {
    double value;
    if (plx_cell_is_number(cell, &value)) {
        column->min = column->n_numbers ? fmin(column->min, value) : value;
        column->max = column->n_numbers ? fmax(column->max, value) : value;
        column->n_numbers++;
        column->n_fractions += value != floor(value);
    } else if (!plx_cell_is_missing(cell)) {
        column->n_words++;
        csv->out_of_memory |=
            plx_dictionary_add(&column->words, cell.text, cell.length) == PLX_NO_WORD;
    }
}

static void count_columns(plx_csv *csv, plx_csv_mark below, const plx_cell *top, size_t width,
                          sample *rows) {
    csv->next = below;
    for (size_t i = 0; plx_csv_next_sampled(csv, below, i); i++) {
        if (!plx_csv_fits(csv, width)) continue;
        rows->n_rows++;
        rows->n_sorted_rows += is_sorted(csv->cells, width);
        for (size_t c = 0; c < width; c++) {
            plx_cell cell = csv->cells[c];
            count_cell(csv, cell, &rows->columns[c]);
            rows->columns[c].repeats_top |= cell.length && cell.length == top[c].length &&
                                            memcmp(cell.text, top[c].text, cell.length) == 0;
        }
    }
}

static bool holds_numbers(const cell_counts *column) {
    return column->n_numbers && column->n_numbers >= column->n_words;
}

/* What the first record has above the columns of numbers, and above the others. */
typedef struct evidence {
    size_t n_words, n_numbers, first_word;
    size_t n_above_fractions;
    bool is_series; /* the numbers are whole and evenly spaced, as pandas's 0, 1, 2 or years are */
    double step;
    size_t n_text_columns, n_repeated;
    size_t n_outliers;               /* numbers far outside the range of their columns */
    bool has_new_label;              /* above a column of a few labels, it has another */
    bool is_sorted, is_sorted_alone; /* as wavelengths are; and none of the rows is */
} evidence;

static evidence weigh(const plx_cell *top, const sample *rows, size_t width) {
    enum { MIN_ROWS = 8 };
    const cell_counts *counts = rows->columns;
    evidence e = {.is_series = true, .is_sorted = is_sorted(top, width)};
    e.is_sorted_alone = e.is_sorted && rows->n_rows >= MIN_ROWS && !rows->n_sorted_rows;
    double value, last = 0;
    for (size_t c = 0; c < width; c++) {
        if (plx_cell_is_missing(top[c])) continue;
        bool is_number = plx_cell_is_number(top[c], &value);
        if (!holds_numbers(&counts[c])) {
            e.has_new_label |= !is_number && !counts[c].repeats_top &&
                               counts[c].n_words >= MIN_ROWS * plx_max(counts[c].words.count, 1);
            e.n_text_columns += !is_number, e.n_repeated += counts[c].repeats_top;
            if (!is_number || counts[c].n_words) continue;
        }
        if (!is_number) {
            if (!e.n_words++) e.first_word = c;
            continue;
        }
        if (e.n_numbers == 1) e.step = value - last;
        e.is_series &=
            value == floor(value) && (!e.n_numbers || (e.step > 0 && value - last == e.step));
        e.n_above_fractions += 2 * counts[c].n_fractions > counts[c].n_numbers;
        double margin = 2 * (counts[c].max - counts[c].min);
        e.n_outliers += counts[c].n_numbers >= MIN_ROWS && margin > 0 &&
                        (value < counts[c].min - margin || value > counts[c].max + margin);
        e.n_numbers++, last = value;
    }
    return e;
}

static plx_status check_top(const plx_csv *csv, size_t line, const plx_cell *top, evidence e,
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
    bool is_outlying = e.n_numbers >= 2 && e.n_outliers == e.n_numbers && !e.n_repeated;
    bool is_axis = e.n_numbers >= 8 && e.is_sorted_alone && !e.n_repeated;
    bool is_named = e.has_new_label || e.n_words;
    *is_header |= (is_outlying && (is_named || is_axis || (e.is_series && e.step <= 10))) ||
                  (is_axis && is_named);
    if (*is_header) return PLX_OK;
    if (!e.n_words &&
        (is_outlying || is_axis || (e.has_new_label && e.n_numbers >= 3 && e.is_sorted_alone)))
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s:%zu: this line is unlike the rows below it, and may hold the columns' "
                        "names; say --header yes or --header no",
                        csv->path, line);
    if (!e.n_words) return PLX_OK;
    plx_cell word = top[e.first_word];
    return plx_fail(err, PLX_ERR_FORMAT,
                    "%s:%zu: column %zu: found \"%.*s\", expected a number; if this line holds the "
                    "columns' names, say --header yes",
                    csv->path, line, e.first_word + 1, plx_quoted_length(word.text, word.length),
                    word.text);
}

/* A record, with the sample below it. */
typedef struct comparison {
    plx_csv top; /* a second cursor, which stays on the record */
    sample rows;
    size_t width;
} comparison;

/* End it whatever the result. */
static bool begin_comparison(comparison *self, plx_csv *csv, record_shape record, size_t width) {
    plx_csv *top = &self->top;
    plx_csv_begin(top, csv->path, record.start.at, (size_t)(csv->end - record.start.at));
    top->separator = csv->separator, top->line_end = csv->line_end, top->end = csv->end;
    self->rows = (sample){.columns = plx_calloc(width, sizeof(cell_counts))};
    self->width = width;
    if (!self->rows.columns || !plx_csv_next(top)) return false;
    count_columns(csv, record.after, top->cells, width, &self->rows);
    return !csv->out_of_memory;
}

static void end_comparison(comparison *self) {
    for (size_t c = 0; self->rows.columns && c < self->width; c++)
        plx_dictionary_free(&self->rows.columns[c].words);
    free(self->rows.columns);
    plx_csv_end(&self->top);
}

static plx_status detect_header(plx_csv *csv, record_shape first, size_t width, bool *is_header,
                                plx_error *err) {
    comparison with;
    plx_status status = begin_comparison(&with, csv, first, width)
                            ? check_top(csv, first.start.line, with.top.cells,
                                        weigh(with.top.cells, &with.rows, width), is_header, err)
                            : plx_fail_memory(err);
    end_comparison(&with);
    return status;
}

static bool is_dash(plx_cell cell) {
    return cell.length && cell.length <= 3 &&
           (*cell.text == '-' || !memcmp(cell.text, "\xe2\x80", plx_min(2, cell.length)));
}

/* Such as kg, m/s, $ or (years), and not such as a typo or a mark for a missing value. */
static bool is_clearly_unit(plx_cell cell) {
    if (*cell.text == '\\' || *cell.text == '#' || *cell.text == '.' || plx_is_digit(*cell.text))
        return false;
    for (size_t i = 0; i < cell.length; i++)
        if (strchr("[(/%$^", cell.text[i]) || cell.text[i] & 0x80) return true;
    return cell.length <= 3;
}

/* 1 for no unit, or a power of ten with a currency. */
static bool is_scale(plx_cell cell) {
    double value = 0;
    plx_cell_is_number(cell, &value);
    bool has_sign = !plx_is_digit(*cell.text) || !plx_is_digit(cell.text[cell.length - 1]);
    return value == 1 || (has_sign && (value == 1e3 || value == 1e6));
}

/* Above the columns of numbers it has words that they lack, and nothing else. Its other cells do
 * not recur either. */
static bool are_units(const plx_cell *top, const sample *rows, size_t width) {
    size_t n_units = 0;
    const plx_cell *first = NULL;
    bool is_clear = false;
    for (size_t c = 0; c < width; c++) {
        if (plx_cell_is_missing(top[c]) || is_dash(top[c])) continue;
        if (!is_word(top[c]) && is_scale(top[c])) continue;
        if (!is_word(top[c]) || rows->columns[c].repeats_top) return false;
        if (!holds_numbers(&rows->columns[c])) continue;
        if (!first) first = &top[c];
        n_units++;
        is_clear |= is_clearly_unit(top[c]) || top[c].length != first->length ||
                    memcmp(top[c].text, first->text, first->length) != 0;
    }
    return n_units && is_clear;
}

static plx_status skip_units(plx_csv *csv, plx_csv_layout *layout, const plx_listener *listener,
                             plx_error *err) {
    record_shape record = shape_at(csv, layout->body, layout->width);
    if (!record.fits || !record.n_words) return PLX_OK;
    comparison with;
    bool is_whole = begin_comparison(&with, csv, record, layout->width);
    if (is_whole && are_units(with.top.cells, &with.rows, layout->width)) {
        layout->body = record.after;
        plx_tell(listener, PLX_NOTE, "%s:%zu: skipped a row of units", csv->path,
                 record.start.line);
    }
    end_comparison(&with);
    return is_whole ? PLX_OK : plx_fail_memory(err);
}

/* A blank line after every row is a way of writing, not a series with half its values missing. */
static bool is_double_spaced(plx_csv *csv, plx_csv_mark first) {
    size_t count = 0, last_end = 0;
    for (csv->next = first; plx_csv_next_sampled(csv, first, count); count++) {
        if (count && csv->start.line != last_end + 1) return false;
        last_end = csv->next.line;
    }
    return count > 2;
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

/* The last line that was skipped may be the header after all: NumPy writes one as a comment,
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

/* Whether a record has the names of the model's inputs: all, or most where they are no short
 * numbers that a row might hold by chance. */
static bool names_inputs(plx_csv *csv, record_shape record, const plx_read_request *request) {
    const plx_pipeline *pipeline = request->pipeline;
    if (!pipeline || !pipeline->has_names || request->n_rows_wanted) return false;
    plx_dictionary cells = {0};
    shape_at(csv, record.start, 0);
    for (const plx_cell *cell = csv->cells; cell < csv->cells + csv->n_cells; cell++)
        csv->out_of_memory |= plx_dictionary_add(&cells, cell->text, cell->length) == PLX_NO_WORD;
    size_t n_found = 0, n_telling = 0;
    for (size_t i = 0; i < pipeline->n_features; i++) {
        const char *name = pipeline->features[i].name;
        bool is_found = plx_dictionary_find(&cells, name, strlen(name)) != PLX_NO_WORD;
        n_found += is_found;
        n_telling += is_found && strlen(name) > 3;
    }
    plx_dictionary_free(&cells);
    return n_found == pipeline->n_features ||
           (n_telling > 1 && 2 * n_telling > pipeline->n_features);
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
    if ((n_wanted && first.n_words && count_rows(csv, first.start, width) == n_wanted + 1) ||
        (asked == PLX_HEADER_DETECT && names_inputs(csv, first, request)))
        is_header = true;
    else if (asked == PLX_HEADER_DETECT && !(n_wanted && !has_numbers))
        PLX_TRY(detect_header(csv, first, width, &is_header, err));
    if (!is_header && passed.start.at)
        PLX_TRY(reconsider(csv, passed, asked != PLX_HEADER_ABSENT, layout, err));
    if (is_header || (asked == PLX_HEADER_PRESENT && !layout->header.at))
        layout->header = first.start, layout->body = first.after;

    if (layout->header.at) PLX_TRY(skip_units(csv, layout, &request->options->listener, err));
    layout->has_index =
        layout->has_row_names || (layout->header.at == first.start.at && first.starts_empty &&
                                  width > 1 && starts_with_row_names(csv, layout->body));
    layout->skips_blank_lines =
        width == 1 && (is_double_spaced(csv, layout->body) ||
                       (n_wanted && count_rows(csv, layout->body, width) == n_wanted));

    if (layout->has_row_names)
        plx_tell(
            &request->options->listener, PLX_WARNING,
            "%s:%zu: the header is one cell short, so the first column is taken to be nameless",
            csv->path, layout->header.line);
    n_passed -= layout->has_row_names;
    if (n_passed)
        plx_tell(&request->options->listener, layout->header.at ? PLX_NOTE : PLX_WARNING,
                 "%s:%zu: skipped %zu title %s", csv->path, title_line, n_passed,
                 n_passed == 1 ? "line" : "lines");
    return PLX_OK;
}
