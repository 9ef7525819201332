/* Reading the rows of a text table, whole or in batches, once its layout is known. */

#include "core/error.h"
#include "formats/csv_ahead.h"
#include "formats/csv_rows.h"

struct plx_csv_reader {
    plx_read_request request;
    plx_csv csv;
    plx_csv_layout layout;
    plx_csv_rows rows;
    plx_csv_cells cells;
    plx_csv_ahead ahead;
    size_t head_size; /* the bytes above the first row, which stay in the input */
    size_t n_batches;
    bool is_done;
};

static plx_status read_names(plx_csv_reader *r, plx_data *data, plx_error *err) {
    plx_csv *csv = &r->csv;
    size_t width = r->layout.width;
    csv->next = r->layout.header;
    const char **names = (const char **)plx_calloc(width, sizeof *names);
    if (!names || !plx_csv_next(csv)) {
        free((void *)names);
        return plx_fail_memory(err);
    }
    plx_cell *cell = csv->cells + r->layout.has_lone_hash;
    while (*csv->start.at == '#' && cell->length && strchr("# ", *cell->text))
        cell->text++, cell->length--;
    plx_status status = PLX_OK;
    for (size_t c = r->layout.has_row_names; c < width && status == PLX_OK; c++, cell++)
        if (!(names[c] = strndup(cell->text, cell->length))) status = plx_fail_memory(err);
    if (status == PLX_OK)
        status = plx_table_set_names(data, names,
                                     r->n_batches ? NULL : &r->request.options->listener, err);
    for (size_t c = 0; c < width; c++) free((void *)names[c]);
    free((void *)names);
    return status;
}

/* A name that is not found may be in the labels file, and the caller checks the whole list once it
 * has both. */
static plx_status begin_table(plx_csv_reader *r, plx_data **out, plx_error *err) {
    PLX_TRY(plx_table_begin(out, r->csv.path, 0, r->layout.width, 0, err));
    plx_data *data = r->cells.data = *out;
    data->has_index = r->layout.has_index;
    data->is_header_guessed = !r->request.pipeline && !r->request.options->header;
    data->is_point_guessed = r->layout.is_point_guessed;
    data->notation.point = r->layout.point;
    data->notation.has_thousands = r->layout.has_thousands;
    PLX_TRY(plx_take_request(data, &r->request, err));
    if (r->layout.header.at) PLX_TRY(read_names(r, data, err));
    PLX_TRY(plx_table_name_columns(data, err));
    if (plx_table_declare(data, r->request.options->categorical, NULL) == PLX_ERR_MEMORY)
        return plx_fail_memory(err);
    PLX_TRY(plx_select_copies(data, &r->request, err));
    return plx_csv_cells_start(&r->cells, &r->request, err);
}

/* Room for more rows: once some are read, for as many as the rest of the bytes may hold. */
static plx_status grow(const plx_csv_reader *r, plx_data *data, size_t *capacity, plx_error *err) {
    plx_part *part = &data->parts[PLX_MAIN_PART];
    size_t n_rows = data->n_rows, width = r->layout.width, n_cells = 0;
    double share =
        (double)(r->csv.next.at - r->layout.body.at) / (double)(r->csv.end - r->layout.body.at);
    size_t wanted = n_rows < 64 ? n_rows + 1
                                : plx_min((size_t)(1.02 * (double)n_rows / share) + 1, 64 * n_rows);
    double *cells = part->storage;
    if (!plx_reserve(&part->lines, capacity, wanted) ||
        !plx_reserve(&cells, &n_cells, *capacity * width))
        return plx_fail_memory(err);
    plx_table_own_doubles(data, cells);
    plx_prefer_huge_pages(cells, n_cells * sizeof *cells);
    return PLX_OK;
}

/* What may be a total is told by its text too. */
static bool scan_row(plx_csv_reader *r, double *row) {
    bool has_cells;
    if (!plx_csv_scan_ahead(&r->ahead, &r->cells, row, &has_cells)) return false;
    if (has_cells || !plx_totals_may_match(&r->rows.totals, row)) return true;
    r->csv.next = r->csv.start;
    return plx_csv_cells_scan(&r->cells, row);
}

/* Reads from layout.body on. Unless the input ends here, it stops well before the end of the bytes
 * at hand, so that no record is cut and none is taken for the last. */
static plx_status read_rows(plx_csv_reader *r, plx_data *data, plx_error *err) {
    plx_csv *csv = &r->csv;
    plx_part *part = &data->parts[PLX_MAIN_PART];
    bool goes_on = r->request.input->source;
    size_t width = r->layout.width, capacity = 0;
    csv->next = r->layout.body;
    plx_csv_cells_rewind(&r->cells);
    for (data->n_rows = 0; data->n_rows <= PLX_MAX_ROWS;) {
        if (goes_on && !r->rows.held.at && csv->end - csv->next.at < PLX_BATCH_MARGIN) break;
        if (data->n_rows == capacity) PLX_TRY(grow(r, data, &capacity, err));
        double *row = (double *)part->storage + data->n_rows * width;
        if (!scan_row(r, row)) {
            bool has_record = plx_csv_rows_next(&r->rows);
            if (!has_record && goes_on && plx_csv_rows_release(&r->rows)) continue;
            if (!has_record) break;
            if (!plx_csv_fits(csv, width)) return plx_csv_refuse(csv, width, err);
            plx_csv_cells_parse(&r->cells, row);
        }
        if (!plx_csv_rows_accept(&r->rows, row)) continue;
        PLX_TRY(plx_csv_cells_take(&r->cells, row, err));
        part->lines[data->n_rows++] = csv->start.line;
    }
    if (data->n_rows <= PLX_MAX_ROWS) return PLX_OK;
    return plx_fail(err, PLX_ERR_LIMIT, "%s: more than %u rows, which is the limit", csv->path,
                    PLX_MAX_ROWS);
}

/* As often as columns turn out to need the text of earlier rows. */
static plx_status read_with_layout(plx_csv_reader *r, plx_data *data, plx_error *err) {
    plx_csv_rows before;
    plx_status status =
        plx_csv_rows_start(&before, &r->csv, &r->layout) ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK) plx_csv_rows_copy(&before, &r->rows);
    while (status == PLX_OK && (status = read_rows(r, data, err)) == PLX_OK && r->cells.must_reread)
        plx_csv_rows_copy(&r->rows, &before);
    plx_csv_rows_free(&before);
    return status;
}

static plx_status start_rows(plx_csv_reader *r, plx_error *err) {
    plx_csv_rows_free(&r->rows);
    return plx_csv_rows_start(&r->rows, &r->csv, &r->layout) ? PLX_OK : plx_fail_memory(err);
}

/* Only at the end is it known that the first row was the total of the others. */
static plx_status end_rows(plx_csv_reader *r, plx_data *data, plx_error *err) {
    const plx_listener *listener = &r->request.options->listener;
    if (!r->rows.n_rows)
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s has a header and no rows (if that line is a row, say --header no)",
                        r->csv.path);
    bool began_with_total = plx_csv_rows_began_with_total(&r->rows);
    if (began_with_total && r->n_batches) {
        plx_tell(listener, PLX_WARNING, "%s: the first row holds totals, but was taken as a row",
                 r->csv.path);
    } else if (began_with_total) {
        plx_tell(listener, PLX_WARNING, "%s:%zu: left out a row of totals", r->csv.path,
                 data->parts[PLX_MAIN_PART].lines[0]);
        r->layout.body = r->rows.after_first;
        PLX_TRY(start_rows(r, err));
        PLX_TRY(plx_csv_cells_start(&r->cells, &r->request, err));
        PLX_TRY(read_with_layout(r, data, err));
    }
    plx_csv_rows_tell(&r->rows, listener);
    return PLX_OK;
}

static plx_status refuse_zeros(const plx_input *input, plx_error *err) {
    const char *zero = memchr(input->bytes, '\0', input->size);
    if (!zero) return PLX_OK;
    return plx_fail(err, PLX_ERR_FORMAT,
                    "%s: byte %zu is 0, so this is not a table in UTF-8, npy or IDX; for other "
                    "text use --encoding, such as UTF-16",
                    input->path, input->n_dropped + (size_t)(zero - input->bytes) + 1);
}

/* The end of the last whole line; or that of the file, which DOS marks. */
static const char *end_of_text(const plx_input *input, const char *start, char line_end) {
    const char *end = input->bytes + input->size;
    while (end > start && (input->source ? end[-1] != line_end : end[-1] == '\x1a')) end--;
    return end;
}

/* Reads on until the bytes from `start` hold whole lines well past the margin. */
static plx_status fill(plx_csv_reader *r, size_t start, char line_end, plx_error *err) {
    plx_input *input = r->request.input;
    while (input->source &&
           end_of_text(input, input->bytes + start, line_end) - (input->bytes + start) <
               2 * (ptrdiff_t)PLX_BATCH_MARGIN)
        PLX_TRY(plx_input_advance(input, 0, 0, plx_max(PLX_BATCH_BYTES, input->size / 2), err));
    return refuse_zeros(input, err);
}

static plx_status advance(plx_csv_reader *r, plx_error *err) {
    plx_input *input = r->request.input;
    plx_csv_layout *layout = &r->layout;
    size_t header = layout->header.at ? (size_t)(layout->header.at - input->bytes) : 0;
    size_t next = (size_t)(r->csv.next.at - input->bytes);
    PLX_TRY(plx_input_advance(input, r->head_size, next, PLX_BATCH_BYTES, err));
    PLX_TRY(fill(r, r->head_size, r->csv.line_end, err));
    if (layout->header.at) layout->header.at = input->bytes + header;
    layout->body = (plx_csv_mark){input->bytes + r->head_size, r->csv.next.line};
    r->csv.end = end_of_text(input, layout->body.at, r->csv.line_end);
    return layout->is_point_known ? PLX_OK : plx_csv_find_point(&r->csv, &r->request, layout, err);
}

static plx_status find_layout(plx_csv_reader *r, plx_error *err) {
    plx_input *input = r->request.input;
    const plx_data_options *options = r->request.options;
    if (options->encoding) PLX_TRY(plx_input_decode(input, options->encoding, err));
    char line_end = input->source && !memchr(input->bytes, '\n', input->size) &&
                            memchr(input->bytes, '\r', input->size)
                        ? '\r'
                        : '\n';
    size_t bom = plx_input_bom_size(input);
    PLX_TRY(fill(r, bom, line_end, err));
    const char *text = input->bytes + bom;
    plx_csv_begin(&r->csv, input->path, text, (size_t)(end_of_text(input, text, line_end) - text));
    if (input->source && line_end == '\n') {
        r->csv.line_end = '\n';
        r->csv.end = end_of_text(input, text, line_end);
    }
    r->layout.body = r->csv.next;
    PLX_TRY(plx_csv_find_separator(&r->csv, &r->request, &r->layout, err));
    PLX_TRY(plx_csv_find_header(&r->csv, &r->request, &r->layout, err));
    PLX_TRY(plx_csv_find_point(&r->csv, &r->request, &r->layout, err));
    r->head_size = (size_t)(r->layout.body.at - input->bytes);
    return start_rows(r, err);
}

plx_status plx_csv_reader_open(plx_csv_reader **out, const plx_read_request *request,
                               plx_error *err) {
    plx_csv_reader *r = *out = plx_calloc(1, sizeof *r);
    if (!r) return plx_fail_memory(err);
    r->request = *request;
    r->ahead.pool = request->pool;
    r->cells = (plx_csv_cells){.csv = &r->csv, .layout = &r->layout};
    plx_status status = find_layout(r, err);
    return r->csv.out_of_memory ? plx_fail_memory(err) : status;
}

void plx_csv_reader_close(plx_csv_reader *r) {
    if (!r) return;
    plx_csv_ahead_free(&r->ahead);
    plx_csv_cells_free(&r->cells);
    plx_csv_rows_free(&r->rows);
    plx_csv_end(&r->csv);
    free(r);
}

bool plx_csv_reader_is_done(const plx_csv_reader *r) { return r->is_done; }

static plx_status read_batch(plx_csv_reader *r, plx_data **out, plx_error *err) {
    if (r->n_batches) PLX_TRY(advance(r, err));
    PLX_TRY(begin_table(r, out, err));
    PLX_TRY(read_with_layout(r, *out, err));
    r->is_done = !r->request.input->source;
    if (r->is_done) PLX_TRY(end_rows(r, *out, err));
    r->n_batches++;
    return PLX_OK;
}

plx_status plx_csv_reader_next(plx_csv_reader *r, plx_data **out, plx_error *err) {
    plx_status status = read_batch(r, out, err);
    return r->csv.out_of_memory ? plx_fail_memory(err) : status;
}

plx_status plx_read_csv(plx_data **out, const plx_read_request *request, plx_error *err) {
    plx_csv_reader *reader;
    plx_status status = plx_csv_reader_open(&reader, request, err);
    if (status == PLX_OK) status = plx_csv_reader_next(reader, out, err);
    plx_csv_reader_close(reader);
    return status;
}
