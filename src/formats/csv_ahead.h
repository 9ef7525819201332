/* Scanning a large table's lines on all threads, ahead of the reader. A scan is only a guess that a
 * line is a common record: the reader takes it if its cursor comes to that very line, and its
 * columns are still of the same sorts. So the table is the same on any number of threads. */
#ifndef PLX_FORMATS_CSV_AHEAD_H
#define PLX_FORMATS_CSV_AHEAD_H

#include "formats/csv_cells.h"
#include "runtime/pool.h"

/* It starts zeroed, but for the pool, which may be NULL. */
typedef struct plx_csv_ahead {
    plx_pool *pool;
    struct plx_csv_chunk *chunks;
    size_t n_chunks, chunk, line; /* the last two are the next line's */
    const plx_csv_cells *cells;
    uint32_t n_changes; /* of the cells, when they were scanned */
    bool keeps_cells;
} plx_csv_ahead;

/* As plx_csv_cells_scan. But if the cells keep no text and the first is a number, the record may
 * come without its cells; *has_cells tells. */
bool plx_csv_scan_ahead(plx_csv_ahead *ahead, plx_csv_cells *cells, double *row, bool *has_cells);
void plx_csv_ahead_free(plx_csv_ahead *ahead);

#endif
