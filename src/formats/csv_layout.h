/* Working out how a text table is laid out. */
#ifndef PLX_FORMATS_CSV_LAYOUT_H
#define PLX_FORMATS_CSV_LAYOUT_H

#include "data/decimal.h"
#include "formats/csv_records.h"
#include "formats/data_formats.h"

typedef struct plx_csv_layout {
    size_t width;
    char point;
    bool has_thousands, is_point_guessed; /* as in plx_data */
    bool is_point_known;                  /* later rows have no say in it */
    plx_csv_mark header;                  /* `at` is NULL if there is none */
    plx_csv_mark body;
    bool has_row_names;     /* as R writes them: the header has no cell for the first column */
    bool has_lone_hash;     /* the header starts with a # that names no column */
    bool has_index;         /* the first column has no name, and tells the rows apart */
    bool skips_blank_lines; /* in one column, where they would be missing values */
} plx_csv_layout;

/* The three steps, in order. Each starts from layout->body, which is at first the file's start. */
plx_status plx_csv_find_separator(plx_csv *csv, const plx_read_request *request,
                                  plx_csv_layout *layout, plx_error *err);
plx_status plx_csv_find_header(plx_csv *csv, const plx_read_request *request,
                               plx_csv_layout *layout, plx_error *err);
plx_status plx_csv_find_point(plx_csv *csv, const plx_read_request *request, plx_csv_layout *layout,
                              plx_error *err);

/* The layout is told from a sample: 200 records, or fewer if they are very long. */
#define PLX_CSV_SAMPLE 200
static inline bool plx_csv_next_sampled(plx_csv *csv, plx_csv_mark first, size_t n_taken) {
    if (n_taken >= PLX_CSV_SAMPLE || (n_taken >= 20 && csv->next.at - first.at > 1 << 18))
        return false;
    while (plx_csv_next(csv))
        if (!csv->is_comment) return true;
    return false;
}

/* Separators at the end of a line do not count. */
static inline bool plx_csv_fits(const plx_csv *csv, size_t width) {
    return !csv->fault && csv->n_cells >= width && plx_csv_extent(csv) <= width;
}

/* Among the rows, a line that starts like a comment and fits is a row. */
static inline bool plx_csv_next_row(plx_csv *csv, size_t width) {
    while (plx_csv_next(csv))
        if (!csv->is_comment ||
            (csv->separator != PLX_BLANKS && width > 1 && plx_csv_fits(csv, width)))
            return true;
    return false;
}

/* With either decimal mark. */
static inline bool plx_cell_is_number(plx_cell cell, double *value) {
    return plx_decimal_parse(cell.text, cell.length, '.', value) ||
           plx_decimal_parse(cell.text, cell.length, ',', value);
}

#endif
