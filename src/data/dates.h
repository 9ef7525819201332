/* Dates and times in text, and the columns that hold them. */
#ifndef PLX_DATA_DATES_H
#define PLX_DATA_DATES_H

#include "data/table.h"

typedef struct plx_moment {
    double seconds; /* since 1970-01-01 on its own clock; a time alone counts from midnight */
    double offset;  /* of that clock from UTC; NaN if the text has no zone */
} plx_moment;

/* `order` is read only for three numbers of which the first is no year of four digits, and must
 * not be PLX_DATE_ORDER_DETECT. */
bool plx_date_parse(const char *text, plx_date_order order, plx_moment *moment);

/* Text of which nine words in ten are dates or times; or numbers under a name such as "date", as
 * 20240131, as a spreadsheet's days or as Unix time. */
bool plx_column_holds_dates(const plx_data *data, size_t column);

/* Numbers that all read as 20240131, or as 202401 over several years, under any name. */
bool plx_column_spells_dates(const plx_data *data, size_t column);

/* The order of a column's dates: that of --date-order, or else the only one that fits them all.
 * PLX_DATE_ORDER_DETECT if none is needed, or several fit. */
plx_date_order plx_column_date_order(const plx_data *data, size_t column);

plx_zone plx_column_zone(const plx_data *data, size_t column);

/* Fills in seconds[row] for each row of such a column, with NaN for a missing value. `known` is the
 * order that a model has stored, or DETECT; it settles what the column does not. Fails with the
 * place of a cell that is no date, or whose day and month cannot be told apart. Unless `offsets` is
 * NULL, it gets the offset of each row that has one. */
plx_status plx_column_times(const plx_data *data, size_t column, plx_date_order known,
                            plx_zone zone, double *seconds, double *offsets, plx_error *err);

/* A cell by itself, which is `text` unless that is NULL. A number is read as in a column. Gives
 * NULL, or else why it cannot be read. */
const char *plx_cell_time(const plx_notation *notation, plx_date_order order, plx_zone zone,
                          const char *text, double number, double *seconds);

#endif
