/* npy and IDX, from bytes that are spelled out by their specifications. */
#include <stdlib.h>
#include <string.h>

#include "support/tables.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static plx_status open_npy(plx_data **data, const char *descr, const char *order, const char *shape,
                           const char *cells, size_t n_bytes) {
    size_t size;
    char *bytes = table_npy(descr, order, shape, cells, n_bytes, &size);
    plx_status status = table_open_bytes(data, bytes, size, (plx_data_options){0});
    free(bytes);
    return status;
}

static void every_npy_type_is_read(void **state) {
    (void)state;
    const struct {
        const char *descr, *cells;
        size_t size;
        const char *want;
    } cases[] = {
        {"'|b1'", BYTES("\1\0"), "column1|1|0"},
        {"'|u1'", BYTES("\xff\2"), "column1|255|2"},
        {"'|i1'", BYTES("\xff\2"), "column1|-1|2"},
        {"'<u2'", BYTES("\xfe\xff\0\1"), "column1|65534|256"},
        {"'>i2'", BYTES("\xff\xfe\0\1"), "column1|-2|1"},
        {"'>u4'", BYTES("\xff\xff\xff\xfe\0\0\0\1"), "column1|4294967294|1"},
        {"'<i4'", BYTES("\xfe\xff\xff\xff\0\1\0\0"), "column1|-2|256"},
        {"'<i8'", BYTES("\xfd\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\1\0\0\0"),
         "column1|-3|4294967296"},
        {"'>u8'", BYTES("\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\0\7"), "column1|9.22337203685478e+18|7"},
        {"'<f2'", BYTES("\0\xbe\1\0"), "column1|-1.5|5.96046447753906e-08"},
        {"'>f2'", BYTES("\x7b\xff\x7e\0"), "column1|65504|_"},
        {"'<f4'", BYTES("\0\0\xc0\x3f\0\0\xc0\x7f"), "column1|1.5|_"},
        {"'>f8'", BYTES("\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"), "column1|1.5|-2"},
        {"'<U2'", BYTES("\xf6\0\0\0l\0\0\0x\0\0\0\0\0\0\0"), "column1|'öl'|'x'"},
        {"'|S3'", BYTES("cat\0\0\0"), "column1|'cat'|_"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        plx_data *data;
        assert_ok(open_npy(&data, cases[i].descr, "False", "(2,)", cases[i].cells, cases[i].size));
        assert_string_equal(plx_data_format(data), "npy");
        assert_table(data, cases[i].want);
    }
}

static void both_orders_flatten_alike(void **state) {
    (void)state;
    char by_rows[24], by_columns[24];
    for (int n = 0; n < 24; n++)
        by_rows[n] = by_columns[n / 12 + 2 * (n / 4 % 3) + 6 * (n % 4)] = (char)n;
    for (int is_fortran = 0; is_fortran < 2; is_fortran++) {
        plx_data *data;
        assert_ok(open_npy(&data, "'|u1'", is_fortran ? "True" : "False", "(2L, 3L, 4L)",
                           is_fortran ? by_columns : by_rows, 24));
        assert_int_equal(plx_data_column_count(data), 12);
        for (size_t n = 0; n < 24; n++) assert_near(plx_data_number(data, n / 12, n % 12), n, 0);
        plx_data_destroy(data);
    }
}

static void version_2_and_any_key_order_are_read(void **state) {
    (void)state;
    plx_data *data;
    assert_ok(
        table_open_bytes(&data,
                         BYTES("\x93NUMPY\2\0\x34\0\0\0"
                               "{\"shape\":(1,2),\"fortran_order\":False,\"descr\":\"|u1\"}\n\7\3"),
                         (plx_data_options){0}));
    assert_table(data, "column1,column2|7,3");
}

static void npy_claims_are_checked(void **state) {
    (void)state;
    const struct {
        const char *descr, *shape;
        plx_status status;
        const char *words;
    } cases[] = {
        {"'<f4'", "(1000000000, 1000)", PLX_ERR_FORMAT,
         "found 8 bytes of cells, expected the 4000000000000"},
        {"'<f4'", "(1,)", PLX_ERR_FORMAT, "found 8 bytes of cells, expected the 4 "},
        {"'<f4'", "(4294967296, 4294967296, 2)", PLX_ERR_FORMAT, "impossibly large"},
        {"'<f4'", "(0, 2)", PLX_ERR_DATA, "no rows"},
        {"'<f8'", "()", PLX_ERR_DATA, "no rows"},
        {"'<f4'", "(-2,)", PLX_ERR_FORMAT, "damaged"},
        {"'|O'", "(1,)", PLX_ERR_UNSUPPORTED, "dtype '|O'"},
        {"'<c8'", "(1,)", PLX_ERR_UNSUPPORTED, "dtype '<c8'"},
        {"[('a', '<f8')]", "(1,)", PLX_ERR_UNSUPPORTED, "dtype [('a'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        plx_data *data;
        assert_fails(open_npy(&data, cases[i].descr, "False", cases[i].shape, BYTES("12345678")),
                     cases[i].status, cases[i].words);
    }
}

static void idx_is_read(void **state) {
    (void)state;
    plx_data *data;
    plx_data_options options = {0};
    assert_ok(
        table_open_bytes(&data, BYTES("\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2\1\2\3\xff"), options));
    assert_string_equal(plx_data_format(data), "idx");
    assert_table(data, "column1,column2|1,2|3,255");
    assert_ok(table_open_bytes(&data, BYTES("\0\0\x0b\1\0\0\0\1\xff\xfe"), options));
    assert_table(data, "column1|-2");
    assert_ok(table_open_bytes(&data, BYTES("\0\0\x0d\1\0\0\0\1\x3f\xc0\0\0"), options));
    assert_table(data, "column1|1.5");
    assert_fails(table_open_bytes(&data, BYTES("\0\0\x08\xff"), options), PLX_ERR_LIMIT,
                 "255 axes");
}

static void no_truncated_array_loads(void **state) {
    (void)state;
    const char idx[] = "\0\0\x08\2\0\0\0\2\0\0\0\2\1\2\3\4";
    size_t size;
    char *npy = table_npy("'|u1'", "False", "(2, 2)", "\1\2\3\4", 4, &size);
    plx_data *data;
    while (--size >= 6)
        assert_fails(table_open_bytes(&data, npy, size, (plx_data_options){0}), PLX_ERR_FORMAT,
                     "cut short");
    for (size = 4; size < sizeof idx - 1; size++)
        assert_fails(table_open_bytes(&data, idx, size, (plx_data_options){0}), PLX_ERR_FORMAT,
                     "cut short");
    free(npy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_npy_type_is_read),
        cmocka_unit_test(both_orders_flatten_alike),
        cmocka_unit_test(version_2_and_any_key_order_are_read),
        cmocka_unit_test(npy_claims_are_checked),
        cmocka_unit_test(idx_is_read),
        cmocka_unit_test(no_truncated_array_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
