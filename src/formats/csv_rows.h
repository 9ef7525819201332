/* Telling a text table's rows from the totals, footnotes and padding among and below them.
 *
 *     while (plx_csv_rows_next(&rows)) {
 *         refuse a record that does not fit; parse its numbers;
 *         if (plx_csv_rows_accept(&rows, numbers)) take the row;
 *     }
 *
 * Empty rows and lines that look like footnotes are held back. If a row follows them they are rows
 * too, and the cursor goes back to the first. */
#ifndef PLX_FORMATS_CSV_ROWS_H
#define PLX_FORMATS_CSV_ROWS_H

#include "formats/csv_layout.h"
#include "formats/csv_totals.h"

typedef struct plx_csv_rows {
    plx_csv *csv;
    const plx_csv_layout *layout;
    plx_totals totals;
    plx_csv_mark held;   /* the first record held back; `at` is NULL if there is none */
    size_t replay_until; /* the line of the row that followed those */
    bool follows_total, follows_blank;
    double *first_numbers; /* of the first row */
    plx_total_signs first_signs;
    size_t n_rows;
    plx_csv_mark after_first;
    size_t n_totals, total_line, note_line, repeated_line; /* of what was left out, the first */
} plx_csv_rows;

/* Puts the cursor at layout->body. Free it in any case. */
bool plx_csv_rows_start(plx_csv_rows *rows, plx_csv *csv, const plx_csv_layout *layout);
void plx_csv_rows_free(plx_csv_rows *rows);

/* Gives `to`, which has been started, the state of `from`. */
void plx_csv_rows_copy(plx_csv_rows *to, const plx_csv_rows *from);
/* Where the bytes end before the file does: takes what is held back for rows. False if nothing is.
 */
bool plx_csv_rows_release(plx_csv_rows *rows);

/* A line that is plainly a row may also be read without this. */
bool plx_csv_rows_next(plx_csv_rows *rows);
/* `numbers` has NaN for each other cell. False for a total, or if the cursor has gone back. */
bool plx_csv_rows_accept(plx_csv_rows *rows, const double *numbers);

/* At the end: whether the first row was the total of the others. The body then starts at
 * `after_first`. */
bool plx_csv_rows_began_with_total(plx_csv_rows *rows);
void plx_csv_rows_tell(const plx_csv_rows *rows, const plx_listener *listener);

#endif
