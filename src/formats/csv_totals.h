/* Knowing a row of totals by its sums, in one pass over the rows. */
#ifndef PLX_FORMATS_CSV_TOTALS_H
#define PLX_FORMATS_CSV_TOTALS_H

#include <stdbool.h>
#include <stddef.h>

/* The rows since the last total; since the last total of subtotals; and all. */
enum { PLX_TOTAL_LEVELS = 3 };

typedef struct plx_row_sums {
    double *sums, *maxima; /* by column; the maxima are of magnitudes */
    size_t n_rows;
} plx_row_sums;

typedef struct plx_totals {
    size_t width;
    plx_row_sums levels[PLX_TOTAL_LEVELS]; /* each without the rows of those before it */
    plx_row_sums first; /* the first row, which is kept apart until a total covers it */
    bool has_rows;
} plx_totals;

/* What, besides its numbers, sets a row apart. */
typedef struct plx_total_signs {
    bool is_odd;       /* it has an empty cell, or a word among numbers */
    bool is_labelled;  /* as "Total" or the like */
    bool is_outermost; /* it is the first row or the last */
} plx_total_signs;

bool plx_totals_start(plx_totals *totals, size_t width);
void plx_totals_free(plx_totals *totals);
/* Both have been started, with one width. */
void plx_totals_copy(plx_totals *to, const plx_totals *from);

/* A row has NaN for each cell that is no number. */
void plx_totals_add(plx_totals *totals, const double *row);
/* A quick test that every total passes. */
bool plx_totals_may_match(const plx_totals *totals, const double *row);
/* Whether the row sums up rows that were added. If so, those are a closed group. */
bool plx_totals_match(plx_totals *totals, const double *row, plx_total_signs signs);
/* Whether the first row that was added sums up the others. It spends the sums. */
bool plx_totals_match_first(plx_totals *totals, const double *row, plx_total_signs signs);

#endif
