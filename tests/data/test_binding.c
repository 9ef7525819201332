/* A fitted pipeline on other tables. */
#include "support/pipelines.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* a and b become -1 and 1. The inputs are a, then code's 01, 2 and Big, then b. */
static int fit(void **state) {
    static fitted_table f;
    plx_data *data;
    assert_ok(table_open_text(
        &data, "a,y,code,note,b\n1,no,01,s,10\n3,yes,2,t,30\n1,no,Big,s,10\n3,no,Big,s,30\n",
        (plx_data_options){.categorical = "code"}));
    assert_ok(fit_table(&f, data, (plx_pipeline_options){.target = "y", .ignore = "note"}));
    *state = &f;
    return 0;
}

static int release(void **state) {
    fitted_table_free(*state);
    return 0;
}

static plx_status bind_text(fitted_table *other, const plx_pipeline *pipeline, const char *text,
                            bool with_targets) {
    *other = (fitted_table){.data = table_of(text)};
    return plx_binding_create(&other->binding, pipeline, other->data, with_targets, &table_listener,
                              &err);
}

static void columns_are_found_by_name_or_position(void **state) {
    const char *texts[] = {"a,y,code,note,b\n5,no,01,s,10\n",
                           "B,extra,Code,A\n10,x,1,5\n",
                           "5,no,01,s,10\n",
                           "5,1,s,10\n",
                           "5,1.0,10\n",
                           "a,code,b,junk\n5,01,10,1\n5,Big,10,oops\n5,2,10,3\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        fitted_table other;
        assert_ok(bind_text(&other, ((fitted_table *)*state)->pipeline, texts[i], false));
        assert_inputs(other.binding, 0, 3, 1, 0, 0, -1);
        fitted_table_free(&other);
    }
}

static void surprises_are_counted_and_answered(void **state) {
    fitted_table other;
    assert_ok(bind_text(&other, ((fitted_table *)*state)->pipeline,
                        "a,b,code,y\n1,10,BIG,YES\n,30,tiny,maybe\n3,30,tiny,no\n", true));
    assert_table_heard(":3: column 3 (\"code\"): \"tiny\" was not seen in training; 2 cells");
    assert_table_heard("filled in 1 missing value");
    assert_inputs(other.binding, 0, -1, 0, 0, 1, -1);
    assert_inputs(other.binding, 1, 0, 0, 0, 0, 1);
    assert_memory_equal(other.binding->classes, ((uint32_t[]){1, PLX_UNSEEN_CLASS, 0}), 12);
    assert_int_equal(other.binding->n_rows, 2);
    assert_int_equal(other.binding->n_unseen_labels, 1);
    fitted_table_free(&other);
}

static void tables_that_do_not_suit_are_refused(void **state) {
    const char *cases[][2] = {
        {"a,y\n1,no\n", "needs: code, b."},
        {"1,2\n", "has 2 columns"},
        {"a,code,b\n1,2,3\n", "lacks the target column \"y\""},
        {"a,code,b,y\nlow,2,3,no\n", ":2: column 1 (\"a\"): found \"low\", expected a number"},
        {"a,code,b,y\n1e60,2,3,no\n", "found 1e+60"},
        {"a,code,b,y\n1,2,3,what\n", "no row has a target"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        fitted_table other;
        assert_fails(bind_text(&other, ((fitted_table *)*state)->pipeline, cases[i][0], true),
                     PLX_ERR_DATA, cases[i][1]);
        fitted_table_free(&other);
    }
}

static void a_bare_net_takes_plain_numbers(void **state) {
    (void)state;
    plx_pipeline *pipeline;
    assert_ok(plx_pipeline_create_identity(&pipeline, 2, 1, &err));
    fitted_table tables[2] = {0};
    assert_ok(bind_text(&tables[0], pipeline, "p,q,r\n0.5,-7,3\n", true));
    plx_data_spec spec = {sizeof spec,    .n_rows = 1,
                          .n_columns = 2, .values = (float[]){0.5f, -7},
                          .n_targets = 1, .targets = (float[]){3}};
    assert_ok(plx_data_create(&tables[1].data, &spec, &err));
    assert_ok(plx_binding_create(&tables[1].binding, pipeline, tables[1].data, true, NULL, &err));
    for (size_t i = 0; i < COUNT(tables); i++) {
        float target;
        assert_inputs(tables[i].binding, 0, 0.5, -7);
        plx_binding_targets(tables[i].binding, 0, &target);
        assert_near(target, 3, 0);
        fitted_table_free(&tables[i]);
    }
    plx_pipeline_destroy(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_found_by_name_or_position),
        cmocka_unit_test(surprises_are_counted_and_answered),
        cmocka_unit_test(tables_that_do_not_suit_are_refused),
        cmocka_unit_test(a_bare_net_takes_plain_numbers),
    };
    return cmocka_run_group_tests(tests, fit, release);
}
