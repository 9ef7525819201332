/* Dates as inputs, from tables and from raw rows. */
#include "data/encoding.h"
#include "data/findings.h"
#include "support/tables.h"

enum { N_INPUTS = 2 + 3 * 3 + 1, SEASON = 2, WEEKDAY = 5, HOUR = 8 };

static const char table[] = "at,y\n25/12/2020 09:00,1.5\n07/03/2021 23:30,2.5\n"
                            "03/07/2024 18:00,3.5\n,4.5\n";

static void check_cycle(const float *units, double phase, double tolerance) {
    assert_true(fabs(units[0] - sqrt(2) * sin(2 * M_PI * phase)) < tolerance);
    assert_true(fabs(units[1] - sqrt(2) * cos(2 * M_PI * phase)) < tolerance);
    assert_true(fabs(units[2] - sqrt(12) * (phase - 0.5)) < tolerance);
}

static void raw_rows_are_encoded_as_the_table_is(void **state) {
    (void)state;
    static plx_findings findings;
    plx_data *data = table_of(table);
    plx_pipeline *pipeline;
    plx_binding *binding;
    plx_pipeline_options options = {.target = "y", .scaling = PLX_SCALING_RANKED};
    assert_ok(plx_pipeline_create(&pipeline, data, &options, &err));
    assert_ok(plx_binding_create(&binding, pipeline, data, true, NULL, &err));
    assert_ok(plx_pipeline_fit(pipeline, binding, NULL, 0, NULL, &err));
    assert_int_equal(pipeline->n_inputs, N_INPUTS);
    float want[N_INPUTS], got[N_INPUTS];
    /* 3 July 2024 was a Wednesday, and the year's day 185 of 366. */
    plx_binding_inputs(binding, 2, want);
    check_cycle(want + SEASON, 184.5 / 366, 0.03);
    check_cycle(want + WEEKDAY, 2.5 / 7, 1e-6);
    check_cycle(want + HOUR, 0.75, 1e-6);
    const char *texts[] = {"03/07/2024 18:00", " 2024-07-03T20:00+02:00", "1720029600", NULL};
    for (size_t i = 0; i < PLX_COUNT_OF(texts); i++) {
        assert_ok(
            plx_encode_row(pipeline, (double[]){1720029600}, texts + i, 0, got, &findings, &err));
        assert_memory_equal(got, want, sizeof want);
    }
    plx_binding_inputs(binding, 3, want);
    assert_true(want[N_INPUTS - 1] == 1 && want[HOUR + 1] == 0);
    assert_ok(plx_encode_row(pipeline, NULL, (const char *[]){"NA"}, 0, got, &findings, &err));
    assert_memory_equal(got, want, sizeof want);
    const char *bad[] = {"12/25/2020", "soon", "inf"};
    for (size_t i = 0; i < PLX_COUNT_OF(bad); i++)
        assert_int_equal(plx_encode_row(pipeline, NULL, bad + i, 0, got, &findings, &err),
                         PLX_ERR_DATA);
    plx_binding_destroy(binding);
    plx_pipeline_destroy(pipeline);
    plx_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(raw_rows_are_encoded_as_the_table_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
