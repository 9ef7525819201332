/* Columns of dates. */
#include "data/dates.h"

#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "data/decimal.h"

#define NEEDS_OFFSET "the model reads local times, so write it with its offset, such as +01:00"

static bool parse_in_any_order(const char *word, plx_moment *moment) {
    return plx_date_parse(word, PLX_DATE_ORDER_DMY, moment) ||
           plx_date_parse(word, PLX_DATE_ORDER_MDY, moment) ||
           plx_date_parse(word, PLX_DATE_ORDER_YMD, moment);
}

static bool is_date(const char *word) { return parse_in_any_order(word, &(plx_moment){0}); }

/* Spreadsheets count days from 1899-12-30. These are the years 1954 to 2091. */
static bool are_serial_days(double min, double max) { return min >= 20000 && max < 70000; }

bool plx_column_holds_dates(const plx_data *data, size_t c) {
    static const char *const names[] = {"date", "datetime", "timestamp", NULL};
    const plx_column *column = &data->columns[c];
    if (column->is_declared || column->info.n_missing == data->n_rows) return false;
    if (!column->words)
        return plx_table_part(data, c)->has_names &&
               (column->least >= 19000101 || are_serial_days(column->least, column->most)) &&
               plx_mentions(column->info.name, names);
    size_t n_words = column->words->count, n_others = 0;
    for (size_t i = 0; i < n_words && n_others * 10 <= n_words; i++)
        n_others += !is_date(column->words->words[i]);
    return n_others * 10 <= n_words;
}

/* 20240131, or 202401 for its first day. */
static bool time_of_digits(double number, double *seconds) {
    if (number >= 190001 && number <= 209912 && number == floor(number)) number = 100 * number + 1;
    plx_moment moment;
    if (!plx_date_parse(plx_decimal_format(number).text, PLX_DATE_ORDER_YMD, &moment)) return false;
    *seconds = moment.seconds;
    return true;
}

bool plx_column_spells_dates(const plx_data *data, size_t c) {
    const plx_column *column = &data->columns[c];
    bool are_days = column->least >= 19000101 && column->most <= 20991231;
    bool are_months =
        column->least >= 190001 && column->most <= 209912 && column->most - column->least > 12;
    if (column->words || column->is_declared || column->info.n_missing == data->n_rows ||
        !(are_days || are_months))
        return false;
    for (size_t row = 0; row < data->n_rows; row++) {
        double cell = plx_table_cell(data, row, c), seconds;
        if (!isnan(cell) && (cell != floor(cell) || !time_of_digits(cell, &seconds))) return false;
    }
    return true;
}

/* How the orders fare on a column's words. */
typedef struct order_trial {
    plx_date_order best;
    bool is_needed, is_open; /* the orders differ on some word; day and month fit either way */
    size_t open_word;
} order_trial;

static order_trial try_orders(const plx_dictionary *words) {
    order_trial trial = {.best = PLX_DATE_ORDER_DMY};
    size_t n_fitting[PLX_DATE_ORDER_YMD + 1] = {0};
    for (size_t i = 0; i < words->count; i++) {
        plx_moment read[PLX_DATE_ORDER_YMD + 1] = {0};
        bool fits[PLX_DATE_ORDER_YMD + 1];
        for (plx_date_order order = PLX_DATE_ORDER_DMY; order <= PLX_DATE_ORDER_YMD; order++)
            n_fitting[order] += fits[order] = plx_date_parse(words->words[i], order, &read[order]);
        bool differ = read[PLX_DATE_ORDER_DMY].seconds != read[PLX_DATE_ORDER_MDY].seconds;
        trial.is_needed |= differ || fits[PLX_DATE_ORDER_DMY] != fits[PLX_DATE_ORDER_YMD];
        /* With points, as in 1.2.2024, the day comes first. */
        if (differ && fits[PLX_DATE_ORDER_DMY] && fits[PLX_DATE_ORDER_MDY] && !trial.is_open &&
            words->words[i][strspn(words->words[i], "0123456789")] != '.')
            trial.is_open = true, trial.open_word = i;
    }
    for (plx_date_order order = PLX_DATE_ORDER_MDY; order <= PLX_DATE_ORDER_YMD; order++)
        if (n_fitting[order] > n_fitting[trial.best]) trial.best = order;
    trial.is_open &= trial.best == PLX_DATE_ORDER_DMY &&
                     n_fitting[PLX_DATE_ORDER_DMY] == n_fitting[PLX_DATE_ORDER_MDY];
    return trial;
}

plx_date_order plx_column_date_order(const plx_data *data, size_t column) {
    if (data->date_order || !data->columns[column].words) return data->date_order;
    order_trial trial = try_orders(data->columns[column].words);
    return trial.is_needed && !trial.is_open ? trial.best : PLX_DATE_ORDER_DETECT;
}

plx_zone plx_column_zone(const plx_data *data, size_t column) {
    const plx_dictionary *words = data->columns[column].words;
    double min = INFINITY, max = -INFINITY;
    bool has_utc = false;
    for (size_t i = 0; words && i < words->count; i++) {
        plx_moment moment;
        if (!parse_in_any_order(words->words[i], &moment)) continue;
        min = fmin(min, moment.offset);
        max = fmax(max, moment.offset);
        has_utc |= moment.offset == 0;
    }
    if (!(min < 0 || max > 0)) return (plx_zone){0};
    return (plx_zone){.is_local = true, .offset = has_utc ? 0 : min == max ? max : NAN};
}

/* False if its local time cannot be told. */
static bool move_to_zone(plx_moment *moment, plx_zone zone) {
    if (isnan(moment->offset) || (zone.is_local && moment->offset != 0)) return true;
    moment->seconds += zone.offset - moment->offset;
    moment->offset = zone.offset;
    return !isnan(zone.offset);
}

static plx_status refuse_date(const plx_data *data, size_t row, size_t column, const char *text,
                              plx_error *err) {
    return plx_fail(err, PLX_ERR_DATA, "%s: found \"%.*s\", expected a date%s",
                    plx_table_place(data, row, column).text, PLX_QUOTED(text),
                    is_date(text) ? " in the order of the others (see --date-order)"
                                  : "; correct it, or name it in --missing");
}

/* 20240131, a spreadsheet's days, or Unix time in the unit that puts `max` before the year 5138. */
static bool time_of_number(double number, double max, double *seconds) {
    double unit = 1;
    while (isfinite(max) && max / unit > 1e11) unit *= 1000;
    if (are_serial_days(number, max))
        *seconds = round((number - 25569) * 86400);
    else if (isnan(number) || (isfinite(max) && max >= 1e8))
        *seconds = number / unit;
    else
        return time_of_digits(number, seconds);
    return true;
}

static plx_status times_of_numbers(const plx_data *data, size_t column, double *seconds,
                                   plx_error *err) {
    double max = 0;
    for (size_t row = 0; row < data->n_rows; row++)
        max = fmax(max, seconds[row] = plx_table_cell(data, row, column));
    for (size_t row = 0; row < data->n_rows; row++)
        if (!time_of_number(seconds[row], max, &seconds[row]))
            return refuse_date(data, row, column, plx_decimal_format(seconds[row]).text, err);
    return PLX_OK;
}

const char *plx_cell_time(const plx_notation *notation, plx_date_order order, plx_zone zone,
                          const char *text, double number, double *seconds) {
    plx_text_buffer buffer;
    char *word = text ? (char *)plx_normalize(text, PLX_COMPOSED, &buffer) : NULL;
    if (word && plx_mark_of(notation, word, strlen(word))) {
        number = NAN;
    } else if (word && !plx_decimal_parse_word(word, &number)) {
        order_trial trial = try_orders(&(plx_dictionary){.words = &word, .count = 1});
        if (!order && trial.is_open) return "its day and month cannot be told apart";
        plx_moment moment;
        if (!plx_date_parse(word, order ? order : trial.best, &moment))
            return is_date(word) ? "it is not in the model's order of day and month"
                                 : "it is no date";
        if (!move_to_zone(&moment, zone)) return NEEDS_OFFSET;
        *seconds = moment.seconds;
        return NULL;
    }
    if (plx_is_mark_value(notation, number)) number = NAN;
    return time_of_number(number, number, seconds) ? NULL : "it is no date";
}

plx_status plx_column_times(const plx_data *data, size_t column, plx_date_order known,
                            plx_zone zone, double *seconds, double *offsets, plx_error *err) {
    const plx_dictionary *words = data->columns[column].words;
    if (!words) return times_of_numbers(data, column, seconds, err);
    order_trial trial = try_orders(words);
    bool takes_known = known && (trial.is_open || known == PLX_DATE_ORDER_YMD);
    plx_date_order order = data->date_order ? data->date_order : takes_known ? known : trial.best;
    for (size_t row = 0; row < data->n_rows; row++) {
        const char *word = plx_data_text(data, row, column);
        seconds[row] = NAN;
        if (!word) continue;
        if (trial.is_open && !known && !data->date_order && word == words->words[trial.open_word])
            return plx_fail(err, PLX_ERR_DATA,
                            "%s: in \"%.*s\" the day and the month cannot be told apart; say "
                            "--date-order dmy or --date-order mdy",
                            plx_table_place(data, row, column).text, PLX_QUOTED(word));
        plx_moment moment;
        if (!plx_date_parse(word, order, &moment)) return refuse_date(data, row, column, word, err);
        if (!move_to_zone(&moment, zone))
            return plx_fail(err, PLX_ERR_DATA, "%s: \"%.*s\" is in UTC; " NEEDS_OFFSET,
                            plx_table_place(data, row, column).text, PLX_QUOTED(word));
        seconds[row] = moment.seconds;
        if (offsets && !isnan(moment.offset)) offsets[row] = moment.offset;
    }
    return PLX_OK;
}
