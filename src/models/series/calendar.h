/* Where a table's rows lie in time. A model keeps its calendar among its net's attributes; one that
 * has none takes the rows as they come. */
#ifndef PLX_MODELS_SERIES_CALENDAR_H
#define PLX_MODELS_SERIES_CALENDAR_H

#include "data/table.h"
#include "plexa/net.h"

typedef struct plx_calendar {
    const char *date, *time_of_day; /* the columns' names, or NULL */
    plx_date_order order;
    double step;          /* seconds from row to row; 0 if they are irregular */
    unsigned closed_days; /* a bit for each day of the week, from Monday, that has no rows */
} plx_calendar;

plx_calendar plx_calendar_of(const plx_net *net);
plx_status plx_calendar_store(const plx_calendar *calendar, plx_net *net, plx_error *err);

/* By name, in any case; or PLX_NO_COLUMN, as for NULL. */
size_t plx_column_named(const plx_data *data, const char *name);
/* Whether its name is "year", and its cells are years. */
bool plx_holds_years(const plx_data *data, size_t column);

/* Each row's time in seconds, or NaN. The table has the calendar's date column. */
plx_status plx_calendar_times(const plx_calendar *calendar, const plx_data *data, double *times,
                              plx_error *err);
/* The seconds from one time to a later one, without the closed days. */
double plx_calendar_span(const plx_calendar *calendar, double from, double to);

/* These take times that rise within each sequence, with NaN between two sequences. */
void plx_calendar_find_closed_days(plx_calendar *calendar, const double *times, size_t count);
/* It spends the times. */
void plx_calendar_find_step(plx_calendar *calendar, double *times, size_t count);

#endif
