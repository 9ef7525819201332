#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/decimal.h"
#include "formats/csv_short.h"
#include "support/tables.h"

static void check_against_strtod(const char *text) {
    double got = NAN, want = strtod(text, NULL);
    if (!plx_decimal_parse(text, strlen(text), '.', &got) || got != want ||
        !signbit(got) != !signbit(want))
        fail_msg("%.80s gives %a, not %a", text, got, want);
}

static double any_finite(uint64_t *seed) {
    uint64_t bits = table_draw(seed, 0x7fe0000000000000u);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void random_digits_convert_as_strtod_does(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 300000; i++) {
        char text[64], *at = text;
        size_t n_digits = 1 + table_draw(&seed, 24), point = table_draw(&seed, n_digits + 2);
        if (i % 2) *at++ = '-';
        for (size_t d = 0; d < n_digits; d++) {
            if (d == point) *at++ = '.';
            *at++ = "01234567890009"[table_draw(&seed, 14)];
        }
        int reach = i % 7 ? 30 : 340;
        *at = '\0';
        if (i % 3) snprintf(at, 16, "e%d", (int)table_draw(&seed, 2 * reach) - reach);
        check_against_strtod(text);
    }
}

static void ties_and_their_neighbours_round_rightly(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        /* An odd number of 54 bits lies halfway between two doubles, and so does an eighth of it.
         */
        unsigned long long tie = 1ull << 53 | table_draw(&seed, 1ull << 53) | 1;
        for (int off = -1; off <= 1; off++) {
            char text[1024];
            snprintf(text, sizeof text, "%llue-3", tie * 125 + off);
            check_against_strtod(text);
            snprintf(text, sizeof text, "%llu", tie * 512 + off);
            check_against_strtod(text);
            if (i >= 100) continue;
            snprintf(text, sizeof text, "%llu.%0900d", tie, abs(off));
            check_against_strtod(text);
        }
    }
}

static void edges_convert_as_strtod_does(void **state) {
    (void)state;
    const char *texts[] = {"0",
                           "-0",
                           "+1",
                           ".5",
                           "5.",
                           "1E+005",
                           "4.9e-324",
                           "2.4703282292062327e-324",
                           "1.7976931348623157e308",
                           "1e309",
                           "1e99999999999999999999999",
                           "0e999",
                           "1e-99999999999999999999999",
                           "18446744073709551616",
                           "-Infinity",
                           "inf",
                           "9999999999999999999e27",
                           "1e-27",
                           "0.000000000000000000000000000000"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) check_against_strtod(texts[i]);
}

static void formatted_numbers_read_back(void **state) {
    (void)state;
    uint64_t seed = 3;
    assert_string_equal(plx_decimal_format(0.1).text, "0.1");
    assert_string_equal(plx_decimal_format(7).text, "7");
    for (int i = 0; i < 10000; i++) {
        double value = any_finite(&seed), back = NAN;
        assert_true(plx_decimal_parse_word(plx_decimal_format(value).text, &back));
        assert_true(back == value);
    }
}

static void spreadsheet_numbers_are_read_and_words_are_not(void **state) {
    (void)state;
    const struct {
        const char *text;
        char point;
        double want;
    } cases[] = {{"1,234,567.5", '.', 1234567.5},
                 {"1.234,5", ',', 1234.5},
                 {"1 234,5", ',', 1234.5},
                 {"1'000", '.', 1000},
                 {"-$1,200", '.', -1200},
                 {"$-3", '.', -3},
                 {"12,5 €", ',', 12.5},
                 {"12.5%", '.', 0.125},
                 {"7 %", '.', 0.07},
                 {"−2", '.', -2},
                 {"1,5e3", ',', 1500},
                 {"2,15,804.5", '.', 215804.5},
                 {"12,34,56,789", '.', 123456789},
                 {"₹23362", '.', 23362},
                 {"R$ 1.234,5", ',', 1234.5},
                 {"-US$5", '.', -5},
                 {"5 kr", '.', 5},
                 {"USD 5", '.', 5},
                 {"Rs. 1,000", '.', 1000},
                 {"12,5 zł", ',', 12.5},
                 {"500円", '.', 500},
                 {"1,23", '.', NAN},
                 {"1,23,45", '.', NAN},
                 {"R2", '.', NAN},
                 {"5R", '.', NAN},
                 {"PHP5", '.', NAN},
                 {"ABC 5", '.', NAN},
                 {"5 kg", '.', NAN},
                 {"1,5", '.', NAN},
                 {"0,123", '.', NAN},
                 {"1,2345", '.', NAN},
                 {"1234,567", '.', NAN},
                 {"1e", '.', NAN},
                 {"-", '.', NAN},
                 {"(1,234.5)", '.', -1234.5},
                 {"($12)", '.', -12},
                 {"0,5-", ',', -0.5},
                 {"(-1)", '.', NAN},
                 {"-1-", '.', NAN},
                 {"()", '.', NAN},
                 {"(1", '.', NAN},
                 {".", '.', NAN},
                 {"0x10", '.', NAN},
                 {"1.2.3", '.', NAN},
                 {"2024-01-02", '.', NAN},
                 {"5%%", '.', NAN},
                 {"$", '.', NAN},
                 {"--1", '.', NAN},
                 {"1 2", '.', NAN},
                 {"information", '.', NAN},
                 {"$5%", '.', NAN}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double got = NAN;
        bool is_number =
            plx_decimal_parse(cases[i].text, strlen(cases[i].text), cases[i].point, &got);
        if (isnan(cases[i].want) ? is_number : !is_number || got != cases[i].want)
            fail_msg("%s gives %g", cases[i].text, got);
    }
}

static void short_numbers_convert_as_strtod_does(void **state) {
    (void)state;
    uint64_t seed = 5;
    size_t n_read = 0;
    for (int trial = 0; trial < 300000; trial++) {
        char text[PLX_SHORT_REACH + 20] = "";
        size_t length = 1 + table_draw(&seed, 17);
        for (size_t i = 0; i < length; i++) text[i] = (char)('0' + table_draw(&seed, 10));
        for (uint64_t n = table_draw(&seed, 3); n; n--)
            text[table_draw(&seed, length)] = "....-e,\xb0"[table_draw(&seed, 8)];
        if (table_draw(&seed, 2)) text[0] = '-';
        double got = NAN;
        const char *end = plx_short_number(text, '.', &got);
        if (!end) continue;
        text[end - text] = '\0';
        char *rest;
        double want = strtod(text, &rest);
        if (rest != end || !(got == want) || signbit(got) != signbit(want))
            fail_msg("%s gives %.17g", text, got);
        n_read++;
    }
#ifdef __SSE2__
    assert_true(n_read > 150000);
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_digits_convert_as_strtod_does),
        cmocka_unit_test(ties_and_their_neighbours_round_rightly),
        cmocka_unit_test(short_numbers_convert_as_strtod_does),
        cmocka_unit_test(edges_convert_as_strtod_does),
        cmocka_unit_test(formatted_numbers_read_back),
        cmocka_unit_test(spreadsheet_numbers_are_read_and_words_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
