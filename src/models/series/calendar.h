/* Where a table's rows lie in time. A model keeps its calendar among its net's attributes; one that
 * has none takes the rows as they come. */
#ifndef PLX_MODELS_SERIES_CALENDAR_H
#define PLX_MODELS_SERIES_CALENDAR_H

#include "data/decimal.h"
#include "data/table.h"
#include "plexa/net.h"

#define PLX_DAY 86400.0
#define PLX_YEAR (365.2425 * PLX_DAY)

typedef struct plx_calendar {
    const char *date, *time_of_day; /* the columns' names, or NULL */
    const char *month;              /* or quarter, if `date` has only the years */
    plx_date_order order;
    bool is_plain; /* its times are numbers, such as years, and no seconds */
    plx_zone zone;
    double step;          /* seconds from row to row; 0 if they are irregular */
    unsigned closed_days; /* a bit for each day of the week, from Monday, that has no rows */
} plx_calendar;

plx_calendar plx_calendar_of(const plx_net *net);
plx_status plx_calendar_store(const plx_calendar *calendar, plx_net *net, plx_error *err);

/* By name, in any case; or PLX_NO_COLUMN, as for NULL. */
size_t plx_column_named(const plx_data *data, const char *name);
/* A cell's text, or else its number in `room`. */
const char *plx_cell_name(const plx_data *data, size_t row, size_t column, plx_decimal *room);
/* Whether its name is "year", and its cells are years. */
bool plx_holds_years(const plx_data *data, size_t column);

/* Each row's time in seconds and its offset from UTC, or NaN. The table has the calendar's date
 * column. */
plx_status plx_calendar_times(const plx_calendar *calendar, const plx_data *data, double *times,
                              double *offsets, plx_error *err);
/* The seconds from one time to a later one, without the closed days. */
double plx_calendar_span(const plx_calendar *calendar, double from, double to);

/* The time after the last of `count`; NaN if the steps are uneven. */
double plx_calendar_next(const plx_calendar *calendar, const double *times, size_t count);
/* The whole months in a step, or 0. */
size_t plx_calendar_months(const plx_calendar *calendar);

typedef struct plx_time_text {
    char text[48];
} plx_time_text;

/* In ISO 8601, with the time of day if the steps need one, and then any offset but NaN. */
plx_time_text plx_calendar_spell(const plx_calendar *calendar, double time, double offset);
/* Such as "3 months". */
plx_time_text plx_calendar_spell_step(const plx_calendar *calendar);

/* The times rise within each sequence, with NaN between two sequences. */
void plx_calendar_find_closed_days(plx_calendar *calendar, const double *times, size_t count);
/* From the seconds between neighbouring rows, which it sorts. */
void plx_calendar_find_step(plx_calendar *calendar, double *spans, size_t count);

#endif
