/* Cutting a text table into records and cells. */
#ifndef PLX_FORMATS_CSV_RECORDS_H
#define PLX_FORMATS_CSV_RECORDS_H

#include <csv.h>

#include "plexa/base.h"

#define PLX_BLANKS ' '

/* Without its quotes and the blanks around it. */
typedef struct plx_cell {
    const char *text;
    size_t length;
} plx_cell;

typedef struct plx_csv_mark {
    const char *at;
    size_t line;
} plx_csv_mark;

typedef enum plx_csv_fault {
    PLX_CSV_SOUND,
    PLX_CSV_STRAY_QUOTE,
    PLX_CSV_OPEN_QUOTE,
    PLX_CSV_TOO_WIDE
} plx_csv_fault;

/* A cursor, and the record that it has just read. */
typedef struct plx_csv {
    const char *path, *end;
    char separator, line_end;
    plx_csv_mark next; /* set it to go back */
    bool out_of_memory;

    plx_csv_mark start;
    plx_cell *cells;
    size_t n_cells, capacity;
    bool has_quotes;
    bool is_comment;     /* it starts with "# " or "##", or is "#" */
    plx_csv_fault fault; /* a faulty record is one line, with the cells before the fault */

    struct csv_parser parser; /* for records with quotes */
    bool is_complete;
    char *unquoted;
    size_t n_unquoted, unquoted_capacity;
} plx_csv;

void plx_csv_begin(plx_csv *csv, const char *path, const char *text, size_t size);
void plx_csv_end(plx_csv *csv);

/* False at the end, or if memory runs out. */
bool plx_csv_next_record(plx_csv *csv);
/* The next that has anything in it. */
bool plx_csv_next(plx_csv *csv);

/* The number of cells up to the last one that is not empty. */
size_t plx_csv_extent(const plx_csv *csv);

/* Fails, saying why the record is not a row of `width` cells. */
plx_status plx_csv_refuse(const plx_csv *csv, size_t width, plx_error *err);

/* Empty, NA, NaN, ? and the like. */
bool plx_cell_is_missing(plx_cell cell);

#endif
