/* Columns of dates. */
#include "data/dates.h"

#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "data/decimal.h"

static bool is_date(const char *word) {
    double seconds;
    return plx_date_parse(word, PLX_DATE_ORDER_DMY, &seconds) ||
           plx_date_parse(word, PLX_DATE_ORDER_MDY, &seconds) ||
           plx_date_parse(word, PLX_DATE_ORDER_YMD, &seconds);
}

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
        double seconds[PLX_DATE_ORDER_YMD + 1] = {0};
        bool fits[PLX_DATE_ORDER_YMD + 1];
        for (plx_date_order order = PLX_DATE_ORDER_DMY; order <= PLX_DATE_ORDER_YMD; order++)
            n_fitting[order] += fits[order] =
                plx_date_parse(words->words[i], order, &seconds[order]);
        bool differ = seconds[PLX_DATE_ORDER_DMY] != seconds[PLX_DATE_ORDER_MDY];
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

static plx_status refuse_date(const plx_data *data, size_t row, size_t column, const char *text,
                              plx_error *err) {
    return plx_fail(err, PLX_ERR_DATA, "%s: found \"%.*s\", expected a date%s",
                    plx_table_place(data, row, column).text, PLX_QUOTED(text),
                    is_date(text) ? " in the order of the others (see --date-order)" : "");
}

/* 20240131, a spreadsheet's days, or Unix time in the unit that puts it before the year 5138. */
static plx_status times_of_numbers(const plx_data *data, size_t column, double *seconds,
                                   plx_error *err) {
    double max = 0, unit = 1;
    for (size_t row = 0; row < data->n_rows; row++)
        max = fmax(max, seconds[row] = plx_table_cell(data, row, column));
    while (isfinite(max) && max / unit > 1e11) unit *= 1000;
    for (size_t row = 0; row < data->n_rows; row++) {
        char text[32];
        if (isnan(seconds[row])) continue;
        if (are_serial_days(seconds[row], max)) {
            seconds[row] = round((seconds[row] - 25569) * 86400);
            continue;
        }
        if (isfinite(max) && max >= 1e8) {
            seconds[row] /= unit;
            continue;
        }
        snprintf(text, sizeof text, "%s", plx_decimal_format(seconds[row]).text);
        if (!plx_date_parse(text, PLX_DATE_ORDER_YMD, &seconds[row]))
            return refuse_date(data, row, column, text, err);
    }
    return PLX_OK;
}

plx_status plx_column_times(const plx_data *data, size_t column, plx_date_order known,
                            double *seconds, plx_error *err) {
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
        if (!plx_date_parse(word, order, &seconds[row]))
            return refuse_date(data, row, column, word, err);
    }
    return PLX_OK;
}
