/* Tables over a program's own arrays. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "plexa/arrays.h"

static const char *const colours[] = {"red", "green", NULL};

static void text_doubles_and_targets_come_through(void **state) {
    (void)state;
    const double cells[] = {1e9 + 0.25, 1, -2, NAN};
    const uint8_t labels[] = {7, 255};
    plx_array_spec columns = {.struct_size = sizeof columns,
                              .n_rows = 2,
                              .n_columns = 2,
                              .cells = cells,
                              .type = PLX_ARRAY_DOUBLE,
                              .names = (const char *[]){"size", "colour"},
                              .words = (const char *const *[]){NULL, colours}};
    plx_array_spec targets = {sizeof targets, 2, 1, labels, .type = PLX_ARRAY_BYTE};
    plx_data *data;
    assert_int_equal(plx_data_borrow(&data, &columns, &targets, NULL), PLX_OK);
    assert_true(plx_data_number(data, 0, 0) == 1e9 + 0.25 && plx_data_number(data, 1, 2) == 255);
    assert_string_equal(plx_data_text(data, 0, 1), "green");
    assert_null(plx_data_text(data, 1, 1));
    assert_string_equal(plx_data_column(data, 1)->name, "colour");
    assert_true(plx_data_column(data, 2)->is_target);
    plx_data_destroy(data);

    plx_error err;
    targets.n_rows = 1;
    assert_int_equal(plx_data_borrow(&data, &columns, &targets, &err), PLX_ERR_DATA);
    assert_non_null(strstr(err.message, "1 labels"));
    assert_null(data);
}

static void a_cell_must_be_the_number_of_one_word(void **state) {
    (void)state;
    const float cells[] = {2, -1, 0.5f, INFINITY, 0};
    const char *const *words[] = {colours};
    plx_array_spec spec = {sizeof spec, 1, 1, .words = words};
    plx_data *data;
    for (size_t i = 0; i < 4; i++) {
        spec.cells = &cells[i];
        assert_int_equal(plx_data_borrow(&data, &spec, NULL, NULL), PLX_ERR_DATA);
    }
    spec.cells = &cells[4];
    words[0] = (const char *[]){"red", "red", NULL};
    assert_int_equal(plx_data_borrow(&data, &spec, NULL, NULL), PLX_ERR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(text_doubles_and_targets_come_through),
                                       cmocka_unit_test(a_cell_must_be_the_number_of_one_word)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
