/* From the cells of a text table's records to its columns. A column is read as numbers until a
 * word turns up in it. data/column_types.c then settles its type. */
#ifndef PLX_FORMATS_CSV_CELLS_H
#define PLX_FORMATS_CSV_CELLS_H

#include "formats/csv_layout.h"

typedef struct plx_csv_cells {
    plx_csv *csv;
    const plx_csv_layout *layout;
    plx_data *data;
    struct plx_csv_column *columns;
    size_t *spelled, n_spelled; /* the columns that keep their cells' text */
    struct plx_csv_cached *cache;
    uint32_t n_keys;
    uint32_t n_changes; /* to what a scan depends on: the bytes, or the columns' sorts */
    bool may_scan;
    bool is_scanned;  /* the record came through plx_csv_cells_scan */
    bool has_others;  /* than numbers */
    bool is_plain;    /* the record has nothing for the other columns to look at */
    bool must_reread; /* a column needs the text of rows that have passed */
} plx_csv_cells;

/* Prepares a table that has its names and no rows, or starts it anew. Free it in any case. */
plx_status plx_csv_cells_start(plx_csv_cells *cells, const plx_read_request *request,
                               plx_error *err);
void plx_csv_cells_free(plx_csv_cells *cells);
/* Before the first row: forgets any others, but not what the columns have turned out to need. */
void plx_csv_cells_rewind(plx_csv_cells *cells);

/* These fill `row` with the numbers, and NaN for each other cell. The first reads the common line
 * in one pass; if the line is not such, it gives false and leaves the cursor as it was. The second
 * takes the cursor's record. */
bool plx_csv_cells_scan(plx_csv_cells *cells, double *row);
void plx_csv_cells_parse(plx_csv_cells *cells, double *row);

/* Completes `row` as the table's next one. */
plx_status plx_csv_cells_take(plx_csv_cells *cells, double *row, plx_error *err);

#endif
