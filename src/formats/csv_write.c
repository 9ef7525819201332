/* A table as CSV: commas, points, a header, and nothing in a missing value. */
#include <csv.h>
#include <math.h>

#include "core/error.h"
#include "data/table.h"
#include "formats/float_text.h"
#include "formats/output.h"
#include "formats/writers.h"

/* A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text. */
static bool starts_formula(const char *text) {
    double number;
    const char *first = text + strspn(text, " "), *end = text + strlen(text);
    return *first && strchr("=+-@\t\r\n", *first) &&
           plx_decimal_scan(first, end, '.', &number) != end;
}

static plx_status write_text(FILE *stream, const char *text, size_t *n_guarded, plx_error *err) {
    char *guarded = NULL;
    if (starts_formula(text)) {
        if (asprintf(&guarded, "'%s", text) < 0) return plx_fail_memory(err);
        text = guarded, ++*n_guarded;
    }
    if (strpbrk(text, ",;\" \t\r\n"))
        csv_fwrite(stream, text, strlen(text));
    else
        fputs(text, stream);
    free(guarded);
    return PLX_OK;
}

static plx_status write_rows(FILE *stream, const plx_data *data, size_t *n_guarded,
                             plx_error *err) {
    for (size_t c = 0; c < data->n_columns; c++) {
        PLX_TRY(write_text(stream, data->columns[c].info.name, n_guarded, err));
        putc(c + 1 < data->n_columns ? ',' : '\n', stream);
    }
    for (size_t row = 0; row < data->n_rows; row++)
        for (size_t c = 0; c < data->n_columns; c++) {
            double cell = plx_table_cell(data, row, c);
            if (isnan(cell))
                fputs(data->n_columns == 1 ? "NA" : "", stream); /* a blank row would be lost */
            else if (plx_data_text(data, row, c))
                PLX_TRY(write_text(stream, plx_data_text(data, row, c), n_guarded, err));
            else if (data->columns[c].has_twins)
                fputs(
                    plx_decimal_label(plx_table_spelling(data, row, c), plx_table_point(data), cell)
                        .text,
                    stream);
            else if (plx_table_part(data, c)->matrix.type == PLX_F32)
                fputs(plx_float_text((float)cell).text, stream);
            else
                fputs(plx_decimal_format(cell).text, stream);
            putc(c + 1 < data->n_columns ? ',' : '\n', stream);
        }
    return PLX_OK;
}

plx_status plx_write_csv(const plx_data *data, const char *path, const plx_export_options *options,
                         plx_error *err) {
    plx_output_file out;
    size_t n_guarded = 0, n_targets = data->parts[PLX_TARGET_PART].matrix.n_columns;
    PLX_TRY(plx_output_open(&out, path, err));
    PLX_TRY(plx_output_finish(&out, write_rows(out.stream, data, &n_guarded, err), err));
    if (n_targets)
        plx_tell(&options->listener, PLX_WARNING,
                 "CSV does not mark targets; they are the last %zu of %zu columns", n_targets,
                 data->n_columns);
    if (n_guarded)
        plx_tell(&options->listener, PLX_WARNING,
                 "%zu cells start like a spreadsheet's formula, and got an apostrophe in front",
                 n_guarded);
    return PLX_OK;
}
