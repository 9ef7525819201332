#include "models/series/calendar.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/error.h"
#include "data/column_kinds.h"
#include "data/dates.h"

#define DAY PLX_DAY
#define MONTH (PLX_YEAR / 12)
#define LAST_TIME 2.5e11 /* in the year 9892 */

enum { ALL_DAYS = 127, DAYS_FROM_MONDAY_TO_1970 = 3, MIN_DAYS = 14 };

/* A file may hold anything there, so what makes no sense counts as 0. */
static unsigned long long read_whole(const plx_net *net, const char *key, unsigned long long max) {
    const char *text = plx_net_attribute(net, key);
    unsigned long long value = text ? strtoull(text, NULL, 10) : 0;
    return value <= max ? value : 0;
}

static plx_zone read_zone(const plx_net *net) {
    const char *text = plx_net_attribute(net, "utc-offset");
    plx_zone zone = {.is_local = text != NULL};
    if (text && !(plx_decimal_parse_word(text, &zone.offset) && fabs(zone.offset) < DAY))
        zone.offset = NAN;
    return zone;
}

plx_calendar plx_calendar_of(const plx_net *net) {
    return (plx_calendar){.date = plx_net_attribute(net, "date"),
                          .time_of_day = plx_net_attribute(net, "time-of-day"),
                          .month = plx_net_attribute(net, "month"),
                          .order =
                              (plx_date_order)read_whole(net, "date-order", PLX_DATE_ORDER_YMD),
                          .is_plain = read_whole(net, "plain-times", 1),
                          .zone = read_zone(net),
                          .step = (double)read_whole(net, "step-microseconds", INT64_MAX) / 1e6,
                          .closed_days = (unsigned)read_whole(net, "closed-days", ALL_DAYS - 1)};
}

static plx_status store_whole(plx_net *net, const char *key, double value, plx_error *err) {
    char text[32];
    snprintf(text, sizeof text, "%.0f", fmin(value, 1e18));
    return plx_net_set_attribute(net, key, value > 0 ? text : NULL, err);
}

plx_status plx_calendar_store(const plx_calendar *calendar, plx_net *net, plx_error *err) {
    PLX_TRY(plx_net_set_attribute(net, "date", calendar->date, err));
    PLX_TRY(plx_net_set_attribute(net, "time-of-day", calendar->time_of_day, err));
    PLX_TRY(plx_net_set_attribute(net, "month", calendar->month, err));
    PLX_TRY(store_whole(net, "date-order", calendar->order, err));
    PLX_TRY(store_whole(net, "plain-times", calendar->is_plain, err));
    plx_decimal offset = plx_decimal_format(calendar->zone.offset);
    PLX_TRY(plx_net_set_attribute(net, "utc-offset", calendar->zone.is_local ? offset.text : NULL,
                                  err));
    PLX_TRY(store_whole(net, "step-microseconds", calendar->step * 1e6, err));
    return store_whole(net, "closed-days", calendar->closed_days, err);
}

size_t plx_column_named(const plx_data *data, const char *name) {
    size_t found = PLX_NO_COLUMN;
    for (size_t c = 0; name && c < data->n_columns; c++)
        if (!strcmp(name, data->columns[c].info.name) ||
            (found == PLX_NO_COLUMN && plx_same_words(name, data->columns[c].info.name)))
            found = c;
    return found;
}

const char *plx_cell_name(const plx_data *data, size_t row, size_t column, plx_decimal *room) {
    const char *word = plx_data_text(data, row, column);
    *room = plx_decimal_format(plx_table_cell(data, row, column));
    return word ? word : room->text;
}

bool plx_holds_years(const plx_data *data, size_t column) {
    const plx_column *years = &data->columns[column];
    return !years->words && years->least > 0 && years->most < 10000 &&
           plx_same_words(years->info.name, "year");
}

/* A month is a number or a name; under the name "quarter" it is 1 to 4, or Q1 to Q4. */
static plx_status join_months(const plx_calendar *calendar, const plx_data *data, double *times,
                              plx_error *err) {
    size_t years = plx_column_named(data, calendar->date);
    size_t months = plx_column_named(data, calendar->month);
    if (months == PLX_NO_COLUMN)
        return plx_fail(err, PLX_ERR_DATA, "%s lacks \"%.*s\", which is part of the dates",
                        data->parts[PLX_MAIN_PART].path, PLX_QUOTED(calendar->month));
    bool are_quarters = plx_same_words(calendar->month, "quarter");
    for (size_t row = 0; row < data->n_rows; row++) {
        times[row] = NAN;
        if (isnan(plx_table_cell(data, row, years) + plx_table_cell(data, row, months))) continue;
        char text[64];
        plx_decimal rooms[2];
        const char *month = plx_cell_name(data, row, months, &rooms[0]);
        snprintf(text, sizeof text, "%.20s-%s%.20s", plx_cell_name(data, row, years, &rooms[1]),
                 are_quarters && plx_is_digit(*month) ? "Q" : "", month);
        plx_moment moment;
        if (!plx_date_parse(text, PLX_DATE_ORDER_YMD, &moment))
            return plx_fail(err, PLX_ERR_DATA, "%s: found \"%s\", expected a year and a %s",
                            plx_table_place(data, row, months).text, text,
                            are_quarters ? "quarter" : "month");
        times[row] = moment.seconds;
    }
    return PLX_OK;
}

plx_status plx_calendar_times(const plx_calendar *calendar, const plx_data *data, double *times,
                              double *offsets, plx_error *err) {
    for (size_t row = 0; row < data->n_rows; row++) offsets[row] = NAN;
    size_t date = plx_column_named(data, calendar->date);
    size_t clock = plx_column_named(data, calendar->time_of_day);
    if (calendar->month) return join_months(calendar, data, times, err);
    if (calendar->is_plain) {
        if (data->columns[date].words) return plx_table_refuse_word(data, date, "", err);
        for (size_t row = 0; row < data->n_rows; row++)
            times[row] = plx_table_cell(data, row, date);
        return PLX_OK;
    }
    PLX_TRY(plx_column_times(data, date, calendar->order, calendar->zone, times, offsets, err));
    if (clock == PLX_NO_COLUMN) return PLX_OK;
    double *seconds = plx_calloc(data->n_rows, sizeof *seconds);
    if (!seconds) return plx_fail_memory(err);
    plx_status status =
        plx_column_times(data, clock, PLX_DATE_ORDER_YMD, calendar->zone, seconds, offsets, err);
    for (size_t row = 0; row < data->n_rows; row++) times[row] += seconds[row];
    free(seconds);
    return status;
}

static unsigned weekday_of(double time) {
    double day = floor(time / DAY) + DAYS_FROM_MONDAY_TO_1970;
    return (unsigned)fmin(fmax(day - 7 * floor(day / 7), 0), 6);
}

/* The closed days from a Monday in 1969 up to that of `time`. */
static double count_closed(unsigned closed_days, double time) {
    double weeks = floor((floor(time / DAY) + DAYS_FROM_MONDAY_TO_1970) / 7);
    return weeks * __builtin_popcount(closed_days) +
           __builtin_popcount(closed_days & ((1u << weekday_of(time)) - 1));
}

double plx_calendar_span(const plx_calendar *calendar, double from, double to) {
    unsigned closed = calendar->closed_days;
    return to - from - DAY * (count_closed(closed, to) - count_closed(closed, from));
}

size_t plx_calendar_months(const plx_calendar *calendar) {
    double months = round(calendar->step / MONTH);
    return !calendar->is_plain && fabs(calendar->step - months * MONTH) < 2.5 * DAY ? (size_t)months
                                                                                    : 0;
}

static struct tm civil_of(double time) {
    struct tm civil = {0};
    gmtime_r(&(time_t){(time_t)floor(fmin(fmax(time, -LAST_TIME), LAST_TIME))}, &civil);
    return civil;
}

/* The day of the month is the latest of the last few, so that a short month does not pull it back.
 * If all were the last of their months, so is the next. */
static double add_months(const double *times, size_t count, size_t months) {
    int day = 0;
    bool ends_months = true;
    for (size_t i = count - plx_min(count, 3); i < count; i++) {
        if (isnan(times[i])) continue;
        if (civil_of(times[i]).tm_mday > day) day = civil_of(times[i]).tm_mday;
        ends_months &= civil_of(times[i] + DAY).tm_mday == 1;
    }
    struct tm next = civil_of(times[count - 1]);
    next.tm_mon += (int)plx_min(months, 100000) + 1;
    next.tm_mday = 0;
    double last_day = (double)timegm(&next);
    return ends_months || day > next.tm_mday ? last_day : last_day - DAY * (next.tm_mday - day);
}

double plx_calendar_next(const plx_calendar *calendar, const double *times, size_t count) {
    double time = times[count - 1];
    if (!(calendar->step > 0) || isnan(time)) return NAN;
    if (plx_calendar_months(calendar))
        return add_months(times, count, plx_calendar_months(calendar));
    for (time += calendar->step;
         calendar->closed_days >> weekday_of(time) & 1 && fabs(time) < LAST_TIME;)
        time += DAY;
    return time;
}

plx_time_text plx_calendar_spell(const plx_calendar *calendar, double time, double offset) {
    plx_time_text spelled;
    if (calendar->is_plain) {
        snprintf(spelled.text, sizeof spelled.text, "%s",
                 plx_decimal_format(round(time * 1e6) / 1e6).text);
        return spelled;
    }
    double whole = floor(time + 5e-7);
    struct tm civil = civil_of(whole);
    bool has_clock = fmod(whole, DAY) != 0 || (calendar->step > 0 && calendar->step < DAY);
    int used = snprintf(spelled.text, sizeof spelled.text, "%04d-%02d-%02d", civil.tm_year + 1900,
                        civil.tm_mon + 1, civil.tm_mday);
    if (has_clock)
        used += (int)strftime(spelled.text + used, sizeof spelled.text - (size_t)used, " %H:%M:%S",
                              &civil);
    if (has_clock && calendar->step != floor(calendar->step))
        used += snprintf(spelled.text + used, sizeof spelled.text - (size_t)used, ".%06ld",
                         lround(fmax(time - whole, 0) * 1e6));
    if (!has_clock || isnan(offset)) return spelled;
    int minutes = (int)fabs(offset) / 60;
    if (minutes)
        snprintf(spelled.text + used, sizeof spelled.text - (size_t)used, "%c%02d:%02d",
                 offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
    else
        snprintf(spelled.text + used, sizeof spelled.text - (size_t)used, "Z");
    return spelled;
}

plx_time_text plx_calendar_spell_step(const plx_calendar *calendar) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"week", 7 * DAY}, {"day", DAY}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
    size_t unit = 0, months = plx_calendar_months(calendar);
    while (unit + 1 < PLX_COUNT_OF(units) && fmod(calendar->step, units[unit].seconds) != 0) unit++;
    double count = months ? (double)(months % 12 ? months : months / 12)
                          : calendar->step / units[unit].seconds;
    const char *name = !months ? units[unit].name : months % 12 ? "month" : "year";
    plx_time_text spelled;
    if (calendar->is_plain) return plx_calendar_spell(calendar, calendar->step, NAN);
    snprintf(spelled.text, sizeof spelled.text, "%.24s %s%s",
             plx_decimal_format(round(count * 1e6) / 1e6).text, name, count == 1 ? "" : "s");
    return spelled;
}

/* Markets and offices have no rows at weekends, and none are missing there. */
void plx_calendar_find_closed_days(plx_calendar *calendar, const double *times, size_t count) {
    size_t n_days = 0;
    unsigned open_days = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(times[i])) continue;
        open_days |= 1u << weekday_of(times[i]);
        n_days += i && floor(times[i] / DAY) == floor(times[i - 1] / DAY) + 1;
    }
    calendar->closed_days = 3 * n_days >= 2 * MIN_DAYS ? ALL_DAYS & ~open_days : 0;
}

/* Whether nine in ten spans are within `slack` steps of a whole number, from 1 to `max`. */
static bool are_multiples(const double *spans, size_t count, double step, double slack,
                          double max) {
    size_t n_regular = 0;
    for (size_t i = 0; i < count; i++) {
        double multiple = round(spans[i] / step);
        n_regular += multiple > 0 && multiple <= max && fabs(spans[i] / step - multiple) < slack;
    }
    return 10 * n_regular >= 9 * count;
}

/* A logger's clock jitters about a round step. */
static double mean_step(const double *spans, size_t count, double step) {
    static const double units[] = {DAY, 3600, 60, 1};
    double mean = 0, n_single = 0, n_exact = 0;
    for (size_t i = 0; i < count; i++) {
        if (round(spans[i] / step) == 1) mean += (spans[i] - mean) / ++n_single;
        n_exact += spans[i] == step;
    }
    if (2 * n_exact >= n_single) return step;
    for (size_t i = 0; i < PLX_COUNT_OF(units); i++)
        if (fabs(round(mean / units[i]) * units[i] - mean) < 0.02 * mean)
            return round(mean / units[i]) * units[i];
    return mean;
}

/* The step is the usual one of the short spans, if the others are multiples of it. Where most are
 * not single steps, that takes enough spans to rule out chance. Or else it is the median, if the
 * spans scatter about that. */
void plx_calendar_find_step(plx_calendar *calendar, double *spans, size_t count) {
    enum { MIN_SPANS = 12, MAX_SPARSE_STEPS = 30 };
    size_t n_short = 0;
    calendar->step = 0;
    qsort(spans, count, sizeof *spans, plx_compare_doubles);
    if (!count || !(spans[count / 10] > 0)) return;
    while (n_short < count && spans[n_short] < 1.5 * spans[count / 10]) n_short++;
    double step = spans[n_short / 2], median = spans[(count - 1) / 2];
    if (fabs(step - MONTH) < 1.5 * DAY && !calendar->is_plain) step = MONTH;
    bool is_dense = median < 1.5 * step;
    if ((is_dense || count >= MIN_SPANS) &&
        are_multiples(spans, count, step, 0.2, is_dense ? INFINITY : MAX_SPARSE_STEPS))
        calendar->step = step;
    else if (count >= MIN_SPANS && are_multiples(spans, count, median, 0.5, 1))
        calendar->step = median;
    if (calendar->step > 0 && calendar->step < 4 * 7 * DAY && !calendar->is_plain)
        calendar->step = mean_step(spans, count, calendar->step);
}
