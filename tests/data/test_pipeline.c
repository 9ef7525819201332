/* What a pipeline makes of the table that it is fitted on. */
#include <math.h>
#include <stdio.h>

#include "support/pipelines.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define MIXED "x,hue,flat,y\n2,red,7,b\n6,blue,7,a\n,red,7,b\n2,,7,\n6,red,7,a\n"

static void numbers_categories_and_gaps_are_encoded(void **state) {
    (void)state;
    fitted_table f;
    assert_ok(fit_table(&f, table_of(MIXED), (plx_pipeline_options){.target = "Y"}));
    assert_table_heard("set to 0: flat");
    assert_table_heard(":5: column 4 (\"y\"): the target is missing; left out 1 such row");
    /* Without the row that has no target, x is 2, 6, 6. */
    double mean = 14.0 / 3, deviation = sqrt(32.0 / 9);
    assert_inputs(f.binding, 0, (2 - mean) / deviation, 0, 0, 1, 0, 0);
    assert_inputs(f.binding, 2, 0, 1, 0, 1, 0, 0);
    assert_inputs(f.binding, 3, (2 - mean) / deviation, 0, 0, 0, 1, 0);
    assert_int_equal(f.binding->n_rows, 4);
    assert_memory_equal(f.binding->rows, ((uint32_t[]){0, 1, 2, 4}), 16);
    assert_memory_equal(f.binding->classes, ((uint32_t[]){1, 0, 1, PLX_MISSING_CLASS, 0}), 20);

    assert_ok(plx_pipeline_fit(f.pipeline, f.binding, (uint32_t[]){2, 0, 1}, 3, NULL, &err));
    assert_inputs(f.binding, 4, 1, 0, 0, 1, 0, 0);
    double answers[2];
    plx_pipeline_decode(f.pipeline, (float[]){0.25f, 1}, answers);
    assert_near(answers[1], 0.8, 1e-12);
    assert_int_equal(plx_pipeline_class(f.pipeline, (float[]){0.25f, 1}), 1);
    fitted_table_free(&f);
}

static void categories_that_differ_only_in_case_get_a_warning(void **state) {
    (void)state;
    fitted_table f;
    plx_data *data = table_of("hue,y\nred,1\nblue,2\nRed,1\n");
    assert_ok(fit_table(&f, data, (plx_pipeline_options){.target = "y"}));
    assert_table_heard("\"red\" and \"Red\" differ only in case");
    assert_inputs(f.binding, 2, 1, 0, 0);
    fitted_table_free(&f);
}

static void each_scaling_follows_its_formula(void **state) {
    (void)state;
    const struct {
        plx_scaling scaling;
        double a, b;
    } cases[] = {{PLX_SCALING_NONE, 3, 2},
                 {PLX_SCALING_DEFAULT, 1, -1},
                 {PLX_SCALING_RANGE, 1, 0},
                 {PLX_SCALING_POOLED, 1 / 5.0, -7 / 5.0},
                 {PLX_SCALING_POOLED_RANGE, 2 / 15.0, 1 / 15.0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        fitted_table f;
        plx_pipeline_options options = {.task = PLX_TASK_UNSUPERVISED, .scaling = cases[i].scaling};
        assert_ok(fit_table(&f, table_of("a,b\n3,2\n1,16\n"), options));
        assert_inputs(f.binding, 0, cases[i].a, cases[i].b);
        fitted_table_free(&f);
    }
}

static void a_regression_answers_in_the_users_units(void **state) {
    (void)state;
    fitted_table f;
    assert_ok(fit_table(&f, table_of("x,p,q\n1000000000001,10,5\n1000000000003,30,5\n"),
                        (plx_pipeline_options){.target = "q, 2"}));
    assert_inputs(f.binding, 0, -1);
    float targets[2];
    double answers[2];
    plx_binding_targets(f.binding, 1, targets);
    assert_near(targets[0], 0, 0);
    assert_near(targets[1], 1, 1e-7);
    plx_pipeline_decode(f.pipeline, (float[]){0, -0.5f}, answers);
    assert_near(answers[0], 5, 0);
    assert_near(answers[1], 15, 1e-12);
    fitted_table_free(&f);
}

/* 60 rows: a first column that counts from 1 to `period` between two texts, then x and y. */
static plx_data *table_with(const char *name, const char *before, int period, const char *after) {
    char text[4096];
    int used = snprintf(text, sizeof text, "%s,x,y\n", name);
    for (int row = 0; row < 60; row++)
        used += snprintf(text + used, sizeof text - used, "%s%d%s,%d.5,%d\n", before,
                         row % period + 1, after, row % 7, row % 2);
    return table_of(text);
}

static void the_task_is_told_from_the_target(void **state) {
    (void)state;
    const struct {
        const char *after;
        int period;
        plx_task asked;
        size_t n_outputs;
    } cases[] = {{"", 12, PLX_TASK_DETECT, 12},    {"", 30, PLX_TASK_DETECT, 1},
                 {".5", 3, PLX_TASK_DETECT, 1},    {"th", 30, PLX_TASK_DETECT, 30},
                 {"", 12, PLX_TASK_REGRESSION, 1}, {".5", 3, PLX_TASK_CLASSIFICATION, 3}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        fitted_table f;
        assert_ok(fit_table(&f, table_with("t", "", cases[i].period, cases[i].after),
                            (plx_pipeline_options){.target = "t", .task = cases[i].asked}));
        assert_int_equal(f.pipeline->n_outputs, cases[i].n_outputs);
        if (i == 0) assert_string_equal(f.pipeline->targets->categories[9], "10");
        fitted_table_free(&f);
    }
}

static void ids_and_dates_are_left_out_unless_kept(void **state) {
    (void)state;
    const struct {
        const char *name, *before;
        int period;
        const char *after, *warning;
    } cases[] = {{"n", "", 60, "", "as ids"},
                 {"PassengerId", "7", 60, "3", "as ids"},
                 {"", "7", 60, "3", "as ids"},
                 {"who", "Person ", 50, "", "as ids"},
                 {"when", "2024-03-", 9, "", "as dates"},
                 {"when", "", 9, ".3.2024 10:30", "as dates"},
                 {"when", "", 9, "/3/24", "as dates"},
                 {"when", "Mar ", 9, " 2024", "as dates"},
                 {"sale_date", "2024030", 9, "", "as dates"},
                 {"same", "a", 1, "", "as constant"},
                 {"acid", "7", 60, "3", NULL},
                 {"shop_id", "", 4, "", NULL},
                 {"age", "", 9, "0-99", NULL},
                 {"version", "", 9, ".2.1", NULL}};
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        fitted_table f;
        size_t n = i / 2;
        bool is_kept = i % 2, is_left_out = cases[n].warning && !is_kept;
        assert_ok(fit_table(
            &f, table_with(cases[n].name, cases[n].before, cases[n].period, cases[n].after),
            (plx_pipeline_options){.target = "y", .keep = is_kept ? "1" : NULL}));
        assert_int_equal(f.pipeline->n_features, is_left_out ? 1 : 2);
        if (is_left_out) assert_table_heard(cases[n].warning);
        fitted_table_free(&f);
    }
}

static void the_only_input_may_count_the_rows(void **state) {
    (void)state;
    fitted_table f;
    assert_ok(fit_table(&f, table_with("n", "", 60, ""),
                        (plx_pipeline_options){.target = "y", .ignore = "x"}));
    assert_string_equal(f.pipeline->features->name, "n");
    fitted_table_free(&f);
}

static void what_cannot_be_learned_is_refused(void **state) {
    (void)state;
    const struct {
        const char *text;
        plx_pipeline_options options;
        plx_status status;
        const char *words;
    } cases[] = {
        {MIXED, {0}, PLX_ERR_ARGUMENT, "are x, hue, flat, y"},
        {MIXED, {.target = "z"}, PLX_ERR_ARGUMENT, "no column \"z\""},
        {MIXED, {.target = "y", .ignore = "y"}, PLX_ERR_ARGUMENT, "named twice"},
        {MIXED, {.target = "y,x"}, PLX_ERR_DATA, "one target column"},
        {MIXED, {.target = "y", .ignore = "1,2,3"}, PLX_ERR_DATA, "no column left"},
        {MIXED, {.target = "flat"}, PLX_ERR_DATA, "always \"7\""},
        {MIXED, {.target = "y", .task = PLX_TASK_REGRESSION}, PLX_ERR_DATA, "found \"b\""},
        {MIXED,
         {.target = "y", .weight = "x"},
         PLX_ERR_DATA,
         ":4: column 1 (\"x\"): found nothing"},
        {"w,x,y\n1,2,a\n-1,3,b\n", {.target = "y", .weight = "w"}, PLX_ERR_DATA, "found -1"},
        {"x,y\n1,a\n\n2x,b\n3,a\n",
         {.target = "y"},
         PLX_ERR_DATA,
         ":4: column 1 (\"x\"): found \"2x\", expected a number"},
        {"x,y\n1,1.5\n2,none\n3,2.5\n", {.target = "y"}, PLX_ERR_DATA, ":3: column 2"},
        {"x;u;y\n1.5;2,5;a\n2.5;3,5;b\n", {.target = "y"}, PLX_ERR_DATA, "found \"2,5\""},
        {"x,y\n1,a\n1e999,b\n", {.target = "y"}, PLX_ERR_DATA, ":3: column 1 (\"x\"): found inf"},
        {"x,y\n1,\n2,\n", {.target = "y"}, PLX_ERR_DATA, "is empty"},
        {"ab,aB,y\n1,2,3\n", {.target = "AB"}, PLX_ERR_ARGUMENT, "spell it exactly"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        fitted_table f;
        assert_fails(fit_table(&f, table_of(cases[i].text), cases[i].options), cases[i].status,
                     cases[i].words);
        fitted_table_free(&f);
    }
}

static void json_gives_the_pipeline_back_exactly(void **state) {
    (void)state;
    fitted_table f;
    assert_ok(
        fit_table(&f, table_of(MIXED), (plx_pipeline_options){.target = "y", .weight = "flat"}));
    json_t *json = plx_pipeline_to_json(f.pipeline);
    char *text = json_dumps(json, 0);
    json_t *parsed = json_loads(text, 0, NULL);
    plx_pipeline *loaded;
    assert_ok(plx_pipeline_from_json(&loaded, parsed, "m.plx", &err));
    assert_near(loaded->features->scale, f.pipeline->features->scale, 0);
    assert_near(loaded->features->center, f.pipeline->features->center, 0);
    assert_int_equal(loaded->n_inputs, 5);
    assert_string_equal(loaded->weight->name, "flat");
    json_t *again = plx_pipeline_to_json(loaded);
    assert_true(json_equal(json, again));
    json_decref(json), json_decref(parsed), json_decref(again);
    free(text);
    plx_pipeline_destroy(loaded);
    fitted_table_free(&f);
}

static void damaged_json_is_refused(void **state) {
    (void)state;
    const char *sound =
        "{\"task\":\"classification\",\"scaling\":\"standard\",\"columns\":2,\"has_names\":true,"
        "\"features\":[{\"name\":\"x\",\"column\":0,\"flags_missing\":true,\"center\":1,"
        "\"scale\":2,\"fill\":3}],\"targets\":[{\"name\":\"y\",\"column\":1,"
        "\"flags_missing\":false,\"categories\":[\"a\",\"b\"]}],\"weight\":null}";
    const char *edits[][2] = {{"", ""},
                              {"classification", "regression"},
                              {"standard", "odd"},
                              {"s\":2", "s\":-2"},
                              {"n\":0", "n\":2"},
                              {"n\":1", "n\":-1"},
                              {"\"b\"", "\"a\""},
                              {"\"b\"", "7"},
                              {"\"a\",\"b\"", ""},
                              {"false", "true"},
                              {"null", "3"},
                              {"null", "null,\"later\":1"},
                              {"e\":2", "e\":1e300"},
                              {"\"x\"", "null"}};
    for (size_t i = 0; i < COUNT(edits); i++) {
        char text[512];
        const char *at = strstr(sound, edits[i][0]);
        assert_non_null(at);
        snprintf(text, sizeof text, "%.*s%s%s", (int)(at - sound), sound, edits[i][1],
                 at + strlen(edits[i][0]));
        json_t *json = json_loads(text, 0, NULL);
        assert_non_null(json);
        plx_pipeline *pipeline;
        assert_fails(plx_pipeline_from_json(&pipeline, json, "m.plx", &err),
                     i ? PLX_ERR_FORMAT : PLX_OK, "m.plx: the model's pipeline is damaged");
        plx_pipeline_destroy(pipeline);
        json_decref(json);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_categories_and_gaps_are_encoded),
        cmocka_unit_test(categories_that_differ_only_in_case_get_a_warning),
        cmocka_unit_test(each_scaling_follows_its_formula),
        cmocka_unit_test(a_regression_answers_in_the_users_units),
        cmocka_unit_test(the_task_is_told_from_the_target),
        cmocka_unit_test(ids_and_dates_are_left_out_unless_kept),
        cmocka_unit_test(the_only_input_may_count_the_rows),
        cmocka_unit_test(what_cannot_be_learned_is_refused),
        cmocka_unit_test(json_gives_the_pipeline_back_exactly),
        cmocka_unit_test(damaged_json_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
