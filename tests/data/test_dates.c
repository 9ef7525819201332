/* Dates and times. The expected seconds come from the C library's timegm. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "data/dates.h"
#include "support/tables.h"

static double utc(int year, int month, int day, int hour, int minute, int second) {
    return (double)timegm(&(struct tm){.tm_year = year - 1900,
                                       .tm_mon = month - 1,
                                       .tm_mday = day,
                                       .tm_hour = hour,
                                       .tm_min = minute,
                                       .tm_sec = second});
}

static void check_date(const char *text, plx_date_order order, double want) {
    plx_moment moment = {NAN, NAN};
    plx_date_parse(text, order, &moment);
    double got = moment.seconds - (isnan(moment.offset) ? 0 : moment.offset);
    if (!(got == want)) fail_msg("%s gives %.3f, not %.3f", text, got, want);
}

static void random_times_are_read_in_each_spelling(void **state) {
    (void)state;
    static const struct {
        const char *format;
        plx_date_order order;
        int unit;
    } spellings[] = {{"%Y-%m-%d", PLX_DATE_ORDER_MDY, 86400},
                     {"%Y/%m/%d %H:%M", PLX_DATE_ORDER_DMY, 60},
                     {"%Y-%m-%dT%H:%M:%SZ", PLX_DATE_ORDER_DMY, 1},
                     {"%Y%m%dT%H%M%S", PLX_DATE_ORDER_DMY, 1},
                     {"%d.%m.%Y %H:%M:%S", PLX_DATE_ORDER_DMY, 1},
                     {"%d/%m/%y", PLX_DATE_ORDER_DMY, 86400},
                     {"%y-%m-%d", PLX_DATE_ORDER_YMD, 86400},
                     {"%m/%d/%Y %I:%M:%S %p", PLX_DATE_ORDER_MDY, 1},
                     {"%d-%b-%y", PLX_DATE_ORDER_MDY, 86400},
                     {"%A, %B %d, %Y", PLX_DATE_ORDER_DMY, 86400},
                     {"%a, %d %b %Y %H:%M:%S GMT", PLX_DATE_ORDER_MDY, 1},
                     {"%a %b %d %H:%M:%S %Y", PLX_DATE_ORDER_DMY, 1},
                     {"%G-W%V-%u", PLX_DATE_ORDER_DMY, 86400}};
    uint64_t seed = 17;
    for (int trial = 0; trial < 2000; trial++)
        for (size_t i = 0; i < PLX_COUNT_OF(spellings); i++) {
            time_t when = (time_t)table_draw(&seed, 3000000000u);
            when -= when % spellings[i].unit;
            char text[64];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            strftime(text, sizeof text, spellings[i].format, gmtime(&when));
#pragma GCC diagnostic pop
            check_date(text, spellings[i].order, (double)when);
        }
}

static void periods_zones_and_fractions_are_read(void **state) {
    (void)state;
    const struct {
        const char *text;
        double want;
    } cases[] = {{"1949-02", utc(1949, 2, 1, 0, 0, 0)},
                 {"2/1949", utc(1949, 2, 1, 0, 0, 0)},
                 {"Sept 2024", utc(2024, 9, 1, 0, 0, 0)},
                 {"Mar-24", utc(2024, 3, 1, 0, 0, 0)},
                 {"2024Q3", utc(2024, 7, 1, 0, 0, 0)},
                 {"Q2 2024", utc(2024, 4, 1, 0, 0, 0)},
                 {"2024M11", utc(2024, 11, 1, 0, 0, 0)},
                 {"3rd of May 1850", utc(1850, 5, 3, 0, 0, 0)},
                 {"2024-02-29 23:30:00.25+02:00", utc(2024, 2, 29, 21, 30, 0) + 0.25},
                 {"2024-02-29 23:30 -0530", utc(2024, 3, 1, 5, 0, 0)},
                 {"12:05 am", 300}};
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++)
        check_date(cases[i].text, PLX_DATE_ORDER_DMY, cases[i].want);
    const char *others[] = {"",        "2023-02-29", "1.2.1",     "10-99", "May",     "25:00",
                            "2024.01", "2024",       "1.2.3.4",   "Q5 24", "Mayo 12", "M1",
                            "3 May",   "-2024-01",   "Q1",        "1:5",   "Sun",     "2024-13",
                            "9:61",    "W2",         "9:30+24:00"};
    for (size_t i = 0; i < PLX_COUNT_OF(others); i++)
        if (plx_date_parse(others[i], PLX_DATE_ORDER_DMY, &(plx_moment){0}))
            fail_msg("%s is taken for a date", others[i]);
}

static plx_status first_time(const char *text, plx_date_order asked, plx_date_order known,
                             double *first) {
    plx_data *data;
    double seconds[3] = {0};
    assert_ok(table_open_text(&data, text, (plx_data_options){.date_order = asked}));
    assert_true(plx_column_holds_dates(data, 0));
    assert_false(plx_column_holds_dates(data, 1));
    plx_status status = plx_column_times(data, 0, known, (plx_zone){0}, seconds, NULL, &err);
    *first = seconds[0];
    plx_data_destroy(data);
    return status;
}

static void a_local_model_refuses_times_that_may_be_in_utc(void **state) {
    (void)state;
    plx_data *data;
    double seconds[2];
    assert_ok(table_open_text(&data, "at,x\n2024-01-01 00:30+01:00,1\n2024-07-01 00:30+02:00,2\n",
                              (plx_data_options){0}));
    plx_zone zone = plx_column_zone(data, 0);
    assert_ok(plx_column_times(data, 0, PLX_DATE_ORDER_DETECT, zone, seconds, NULL, &err));
    assert_true(seconds[0] == utc(2024, 1, 1, 0, 30, 0) && seconds[1] == utc(2024, 7, 1, 0, 30, 0));
    assert_non_null(plx_cell_time(&(plx_notation){0}, PLX_DATE_ORDER_DETECT, zone,
                                  "2024-01-01 00:30Z", NAN, seconds));
    plx_data_destroy(data);
}

static void a_column_settles_its_order_or_asks(void **state) {
    (void)state;
    const char *open = "date,x\n1/1/2024,1\n1/2/2024,2\n";
    const struct {
        const char *text;
        plx_date_order asked, known;
        int month, day;
    } cases[] = {{"date,x\n1/2/2024,1\n13/2/2024,2\n", 0, PLX_DATE_ORDER_MDY, 2, 1},
                 {"date,x\n1/2/2024,1\n1/13/2024,2\n", 0, 0, 1, 2},
                 {"date,x\n1.2.2024,1\n1.3.2024,2\n", 0, 0, 2, 1},
                 {"date,x\n3/2/2024,1\n1/2/2024,2\n", PLX_DATE_ORDER_MDY, 0, 3, 2},
                 {"date,x\n3/2/2024,1\n1/2/2024,2\n", 0, PLX_DATE_ORDER_MDY, 3, 2},
                 {"date,x\n20240302,1\n20240303,2\n", 0, 0, 3, 2},
                 {"date,x\n45353,1\n45354,2\n", 0, 0, 3, 2},
                 {"timestamp,x\n1709337600000,1\n1709337700000,2\n", 0, 0, 3, 2}};
    double first;
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        assert_ok(first_time(cases[i].text, cases[i].asked, cases[i].known, &first));
        assert_near(first, utc(2024, cases[i].month, cases[i].day, 0, 0, 0), 0);
    }
    assert_fails(first_time(open, 0, 0, &first), PLX_ERR_DATA,
                 ":3: column 1 (\"date\"): in \"1/2/2024\" the day and the month");
    assert_fails(first_time("date,x\n13/1/2024,1\n1/13/2024,2\n", 0, 0, &first), PLX_ERR_DATA,
                 "found \"1/13/2024\", expected a date in the order");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_times_are_read_in_each_spelling),
        cmocka_unit_test(periods_zones_and_fractions_are_read),
        cmocka_unit_test(a_local_model_refuses_times_that_may_be_in_utc),
        cmocka_unit_test(a_column_settles_its_order_or_asks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
