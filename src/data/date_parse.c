/* One date or time in text. */
#include <math.h>

#include "data/dates.h"
#include "data/decimal.h"

enum { MOST_NUMBERS = 3, DAY = 86400, LONGEST_DATE = 64 };

/* What a text holds, before it is known which number is the year. */
typedef struct date_parts {
    int numbers[MOST_NUMBERS], n_digits[MOST_NUMBERS], n_numbers;
    char first_mark;    /* after the first number */
    int month, n_ahead; /* a month given by name or quarter, and the numbers ahead of it */
    int week;
    bool has_time;
    double time, offset;
} date_parts;

static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

static int take_number(const char **at, int max_digits, int *n_digits) {
    int value = 0;
    for (*n_digits = 0; *n_digits < max_digits && plx_is_digit(**at); ++*n_digits)
        value = 10 * value + (*(*at)++ - '0');
    return value;
}

static size_t peek_word(const char *at, char word[static 16]) {
    size_t length = 0;
    for (; length < 15 && is_letter(at[length]); length++) word[length] = (char)(at[length] | 32);
    word[length] = '\0';
    return length;
}

/* From 1; 0 if the word is none of the names, nor the first three or more letters of one. */
static int place_of(const char *word, const char *const *names) {
    for (int i = 0; strlen(word) >= 3 && names[i]; i++)
        if (strncmp(word, names[i], strlen(word)) == 0) return i + 1;
    return 0;
}

/* Z, UTC, +02:00, -0500 or GMT+2; NaN if there is none. */
static double take_zone(const char **at) {
    char word[16];
    const char *next = *at + (**at == ' ');
    size_t length = peek_word(next, word);
    bool is_named = !strcmp(word, "z") || !strcmp(word, "utc") || !strcmp(word, "gmt");
    if (is_named) *at = next += length;
    if ((*next != '+' && *next != '-') || !plx_is_digit(next[1])) return is_named ? 0 : NAN;
    int n_digits, sign = *next++ == '-' ? -1 : 1, hours = take_number(&next, 2, &n_digits);
    next += *next == ':';
    int minutes = take_number(&next, 2, &n_digits);
    *at = next;
    return sign * (3600.0 * hours + 60.0 * minutes);
}

/* 9:30, 09:30:15.25, 9:30 PM; or 093015 where `is_compact`. */
static bool take_time(const char **at, bool is_compact, date_parts *parts) {
    int n_digits, hour = take_number(at, 2, &n_digits);
    *at += !is_compact;
    int minute = take_number(at, 2, &n_digits);
    if (n_digits != 2 || parts->has_time) return false;
    double second = 0;
    if (is_compact ? plx_is_digit(**at) : **at == ':') {
        *at += !is_compact;
        second = take_number(at, 2, &n_digits);
        if (n_digits != 2) return false;
        if ((**at == '.' || **at == ',') && plx_is_digit((*at)[1])) {
            double fraction;
            *at = plx_decimal_scan(*at, *at + 1 + strspn(*at + 1, "0123456789"), **at, &fraction);
            second += fraction;
        }
    }
    char word[16];
    const char *next = *at + (**at == ' ' ? 1 : strncmp(*at, u8"\u202f", 3) == 0 ? 3 : 0);
    peek_word(next, word);
    if (!strcmp(word, "am") || !strcmp(word, "pm")) {
        if (hour < 1 || hour > 12) return false;
        hour = hour % 12 + (*word == 'p' ? 12 : 0);
        *at = next + 2;
    }
    parts->has_time = true;
    parts->time = 3600.0 * hour + 60.0 * minute + second;
    if (parts->time > DAY + 1 || minute > 59 || second >= 61) return false;
    parts->offset = take_zone(at);
    return !(fabs(parts->offset) >= DAY);
}

static bool add_number(date_parts *parts, const char **at, int max_digits) {
    if (parts->n_numbers == MOST_NUMBERS) return false;
    int i = parts->n_numbers++;
    parts->numbers[i] = take_number(at, max_digits, &parts->n_digits[i]);
    if (i == 0) parts->first_mark = **at;
    return true;
}

static bool take_digits(const char **at, date_parts *parts) {
    size_t length = strspn(*at, "0123456789");
    if (length <= 2 && (*at)[length] == ':') return take_time(at, false, parts);
    if ((length == 4 || length == 6) && parts->n_numbers == MOST_NUMBERS && (*at)[-1] == 'T')
        return take_time(at, true, parts);
    if (length == 8 && !parts->n_numbers)
        return add_number(parts, at, 4) && add_number(parts, at, 2) && add_number(parts, at, 2);
    return (length <= 2 || length == 4) && add_number(parts, at, 4);
}

static bool take_word(const char **at, date_parts *parts) {
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    static const char *const fillers[] = {"t", "st", "nd", "rd", "th", "of", "at"};
    char word[16];
    *at += peek_word(*at, word);
    for (size_t i = 0; parts->n_numbers && i < PLX_COUNT_OF(fillers); i++)
        if (!strcmp(word, fillers[i])) return true;
    if (place_of(word, weekdays)) return true;
    if (parts->month || parts->week) return false;
    parts->n_ahead = parts->n_numbers;
    if (word[1] || !strchr("qwm", *word)) return (parts->month = place_of(word, months)) > 0;
    /* 2024-Q1, 2024-W05, 2024M01. */
    int n_digits, number = take_number(at, 2, &n_digits);
    if (*word == 'w')
        parts->week = number;
    else
        parts->month = *word == 'q' ? 3 * number - 2 : number;
    return number >= 1 && number <= 53 && (*word == 'q' || parts->n_digits[0] == 4);
}

static bool is_leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

/* Days since 1970-01-01, in the Gregorian calendar. */
static bool count_days(int year, int month, int day, int *days) {
    static const int starts[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (year < 1 || month < 1 || month > 12 || day < 1 ||
        day > starts[month] - starts[month - 1] + (month == 2 && is_leap(year)))
        return false;
    int past = year - 1;
    *days = 365 * past + past / 4 - past / 100 + past / 400 - 719162 + starts[month - 1] +
            (month > 2 && is_leap(year)) + day - 1;
    return true;
}

/* Two digits are 1969 to 2068, as in POSIX. 0 if the number is no year. */
static int year_at(const date_parts *parts, int i) {
    int number = parts->numbers[i];
    if (parts->n_digits[i] == 2) return number + (number < 69 ? 2000 : 1900);
    return parts->n_digits[i] == 4 ? number : 0;
}

/* ISO 8601: week 1 holds January 4, and starts on a Monday. 1970-01-01 was a Thursday. */
static bool days_of_week(const date_parts *parts, int *days) {
    int day = parts->n_numbers == 2 ? parts->numbers[1] : 1;
    if (parts->n_numbers > 2 || day < 1 || day > 7 || !count_days(parts->numbers[0], 1, 4, days))
        return false;
    *days += 7 * (parts->week - 1) + day - 1 - ((*days + 3) % 7 + 7) % 7;
    return true;
}

static bool days_of(const date_parts *parts, plx_date_order order, int *days) {
    const int *n = parts->numbers;
    bool starts_with_year = parts->n_digits[0] == 4;
    if (parts->week) return days_of_week(parts, days);
    if (parts->month && parts->n_numbers == 1) /* Jan 2024, 2024 Jan, Jan-24; not 24 Jan */
        return (starts_with_year || !parts->n_ahead) &&
               count_days(year_at(parts, 0), parts->month, 1, days);
    if (parts->month)
        return parts->n_numbers == 2 && count_days(year_at(parts, !starts_with_year), parts->month,
                                                   n[starts_with_year], days);
    if (parts->n_numbers == 2) /* 2024-01, 1/2024; not 2024.01 */
        return (parts->first_mark == '-' || parts->first_mark == '/') &&
               parts->n_digits[!starts_with_year] == 4 &&
               count_days(n[!starts_with_year], n[starts_with_year], 1, days);
    if (parts->n_numbers < 2) return !parts->n_numbers && parts->has_time;
    if (starts_with_year || (order == PLX_DATE_ORDER_YMD && parts->n_digits[2] != 4))
        return count_days(year_at(parts, 0), n[1], n[2], days);
    bool month_leads = order == PLX_DATE_ORDER_MDY;
    return order != PLX_DATE_ORDER_YMD &&
           count_days(year_at(parts, 2), n[!month_leads], n[month_leads], days);
}

bool plx_date_parse(const char *text, plx_date_order order, plx_moment *moment) {
    date_parts parts = {.offset = NAN};
    if (strnlen(text, LONGEST_DATE + 1) > LONGEST_DATE) return false;
    for (const char *at = text; *at;) {
        if (at > text && strchr(" -/.,'", *at))
            at++;
        else if (!(plx_is_digit(*at) ? take_digits(&at, &parts)
                                     : is_letter(*at) && take_word(&at, &parts)))
            return false;
    }
    int days = 0;
    if (!days_of(&parts, order, &days)) return false;
    *moment = (plx_moment){(double)days * DAY + parts.time, parts.offset};
    return true;
}
