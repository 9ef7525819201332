/* Telling what a column is from its name and its cells. */
#ifndef PLX_DATA_COLUMN_KINDS_H
#define PLX_DATA_COLUMN_KINDS_H

#include "data/table.h"

typedef enum plx_column_kind {
    PLX_COLUMN_USEFUL,
    PLX_COLUMN_EMPTY,
    PLX_COLUMN_ONE_WORD,
    PLX_COLUMN_DATES,
    PLX_COLUMN_IDS,
    PLX_COLUMN_TARGET, /* only the pipeline can tell */
    PLX_COLUMN_KINDS
} plx_column_kind;

/* What a column is worth as an input. */
plx_status plx_column_classify(const plx_data *data, size_t column, plx_column_kind *kind,
                               plx_error *err);

/* The distinct numbers of a column, rising. `values` has room for most + 1, and that count is
 * returned if there are more than `most`. */
size_t plx_column_distinct(const plx_data *data, size_t column, double *values, size_t most);

/* For text or codes: how many different ones there are. */
size_t plx_column_label_count(const plx_column *column);

/* For qsort and bsearch. */
int plx_compare_doubles(const void *a, const void *b);

/* Whether a column of text or codes, however many, has at least two rows for each on average. */
bool plx_column_repeats_labels(const plx_data *data, size_t column);

#endif
