/* Tables over a program's own arrays, with doubles, bytes or text: what a data frame needs. For
 * floats alone, plx_data_create is shorter. */
#ifndef PLEXA_ARRAYS_H
#define PLEXA_ARRAYS_H

#include "plexa/arrow.h"
#include "plexa/data.h"

typedef enum plx_array_type {
    PLX_ARRAY_FLOAT = 0,
    PLX_ARRAY_DOUBLE = 1,
    PLX_ARRAY_BYTE = 2 /* unsigned */
} plx_array_type;

/* NaN is a missing value. In a text column, any other is the number of a word, from 0. Words
 * are typed as the cells of a file are, so a column of "$5" and "NA" holds numbers. */
typedef struct plx_array_spec {
    size_t struct_size;
    size_t n_rows, n_columns;
    const void *cells; /* n_rows x n_columns; they are borrowed, and must not change */
    plx_array_type type;
    const char *const *names; /* one for each column; the default is to go by position */
    /* For each column: NULL for numbers, or its different words and then NULL. They are copied. */
    const char *const *const *words;
    const char *categorical; /* this and what follows are as in plx_data_options */
    plx_date_order date_order;
    const char *missing;
    char decimal;
    /* In place of `cells` and `words`: Arrow's columns, side by side, which are copied. They tell
     * the rows and the default names; n_columns then only counts `names`. */
    const plx_arrow_source *arrow;
    size_t n_arrow;
} plx_array_spec;

/* `targets` is what a labels file would hold, and may be NULL. */
PLX_API plx_status plx_data_borrow(plx_data **out, const plx_array_spec *columns,
                                   const plx_array_spec *targets, plx_error *err);

#endif
