/* SNNS's pattern and result files. Expected values are worked out from the formats' description. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory.h"
#include "formats/input.h"
#include "support/tables.h"

#define TITLE "SNNS pattern definition file V4.2\ngenerated at noon\n"
#define COUNTS(patterns, inputs, outputs)                                                          \
    TITLE "No. of patterns : " #patterns "\nNo. of input units : " #inputs                         \
          "\nNo. of output units : " #outputs "\n"

static const char picture[] =
    COUNTS(1, 2, 1) "No. of variable input dimensions : 2\nMaximum input dimensions : [ 3 3 ]\n"
                    "No. of variable output dimensions : 1\nMaximum output dimensions : [ 9 ]\n"
                    "[ 2 3 ] 1 -1 2 -2 3 -3\n4 -4 5 -5 6 -6\n[3]7 8 9\n";

static plx_status load(plx_snns_set **set, const char *text, size_t n_inputs, size_t n_outputs) {
    table_file file = table_file_write(text, strlen(text), false);
    plx_snns_set_options options = {sizeof options, n_inputs, n_outputs};
    plx_status status = plx_snns_set_load(set, file.path, &options, &err);
    unlink(file.path);
    return status;
}

/* Checks the table that the text gives, and the one that it gives after a load and a save. */
static void assert_rows(const char *text, const char *subpattern, const char *want) {
    plx_data_options options = {.struct_size = sizeof options, .subpattern = subpattern};
    plx_data *data;
    plx_snns_set *set;
    assert_ok(load(&set, text, 0, 0));
    table_file file = table_file_write(text, strlen(text), true);
    for (int round = 0; round < 2; round++) {
        assert_ok(plx_data_open(&data, file.path, &options, &err));
        char *shown = table_show(data);
        assert_string_equal(strchr(shown, '|') + 1, want);
        free(shown);
        plx_data_destroy(data);
        assert_ok(plx_snns_set_save(set, file.path, &err));
    }
    plx_snns_set_destroy(set);
    unlink(file.path);
}

static void headers_of_every_age_load(void **state) {
    (void)state;
    static const char *const texts[] = {
        COUNTS(2, 2, 1) "1 2 3 4 0.5 -6",
        "# remark\r\nSNNS pattern definition file V1.0\r\ngenerated at\r\n\r\nNo. of patterns: "
        "2\r\n"
        "No. of input units\t: 2 # two\r\nNo. of output units:1\r\n+1 2.\r\n# in\r\n3e0 4 .5 "
        "-6\r\n",
        "SNNS pattern definition file V3.2\nNo. of patterns :\n2 No. of input units : 2\n"
        "No. of output units : 1 1 2 3 4 5E-1 -6\n\032 7 8"};
    for (size_t i = 0; i < PLX_COUNT_OF(texts); i++) assert_rows(texts[i], NULL, "1,2,3|4,0.5,-6");
}

static void a_bare_file_takes_the_nets_widths(void **state) {
    (void)state;
    plx_snns_set *set;
    float input[2], target;
    assert_ok(load(&set, "# 1\n1 2\n3\n# 2\n4 5\n6\n", 2, 1));
    assert_int_equal(plx_snns_set_describe(set)->n_patterns, 2);
    assert_ok(plx_snns_set_fetch(set, 1, 0, input, &target, &err));
    assert_true(input[0] == 4 && input[1] == 5 && target == 6);
    plx_snns_set_destroy(set);
    assert_fails(load(&set, "1 2\n3\n4 5\n", 2, 1), PLX_ERR_FORMAT, "output 1 of 1 in pattern 2");
    assert_fails(load(&set, "1 2\n3\n", 0, 0), PLX_ERR_FORMAT, "only a model can tell");
}

static void windows_go_row_by_row(void **state) {
    (void)state;
    plx_data *data;
    assert_rows(picture, "1,1,1,1,2,1,0,0", "1,-1,2,-2,7|2,-2,3,-3,8|4,-4,5,-5,9|5,-5,6,-6,7");
    assert_rows(picture, "2,1,2,1,1,2,1,1", "1,-1,4,-4,7,8|3,-3,6,-6,8,9");
    assert_fails(table_open_text(&data, picture, (plx_data_options){0}), PLX_ERR_DATA,
                 "--subpattern");
    assert_fails(
        table_open_text(&data, picture, (plx_data_options){.subpattern = "3,1,1,1,1,1,1,1"}),
        PLX_ERR_DATA, "size 3 in dimension 1, but a pattern has only 2");
    assert_fails(table_open_text(&data, picture, (plx_data_options){.subpattern = "1,1,1"}),
                 PLX_ERR_ARGUMENT, "four numbers");
}

static void remapping_changes_targets_alone(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"None", "9,0,3,-4"},
        {"Binary", "9,0,1,0"},
        {"Inverse", "9,1,0,1"},
        {"Clip\nRemap parameters : [ -1 2 ]", "9,0,2,-1"},
        {"LinearScale Remap parameters : [ 0.5 1 ]", "9,1,2.5,-1"},
        {"Threshold Remap parameters : [ 0 0 7 8 ]", "9,8,8,7"},
        {"Threshold Remap parameters : [ -4 0 7 8 ]", "9,7,8,7"}};
    char text[300];
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        snprintf(text, sizeof text, COUNTS(1, 1, 3) "Remap function : %s\n9 0 3 -4\n", cases[i][0]);
        assert_rows(text, NULL, cases[i][1]);
    }
    plx_snns_set *set;
    float target[2];
    assert_ok(load(&set, COUNTS(2, 1, 2) "Remap function : Norm\n9 3 -4 9 0 0", 0, 0));
    assert_ok(plx_snns_set_fetch(set, 0, 0, NULL, target, &err));
    assert_near(target[0], 0.6, 1e-7);
    assert_near(target[1], -0.8, 1e-7);
    assert_fails(plx_snns_set_fetch(set, 1, 0, NULL, target, &err), PLX_ERR_DATA, "length 0");
    plx_snns_set_destroy(set);
}

static void classes_go_by_byte_order(void **state) {
    (void)state;
    assert_rows(COUNTS(4, 1, 0) "No. of classes : 3\nClass redistribution : [ 1 2 0 ]\n"
                                "1 ant 2 9 3 10 4 10\n",
                NULL, "2,'9'|2,'9'|3,'10'|2,'9'|2,'9'|4,'10'");
}

enum { N_CLASSES = 4, N_PATTERNS = 20 };

/* The format's own account: a cursor, and a countdown for each class. */
static void assert_sequence(const plx_snns_set *set, const size_t *classes, const size_t *shares) {
    size_t chunk = 0, n_chunks = 0, place = 0, sizes[N_CLASSES] = {0}, next[N_CLASSES] = {0};
    for (size_t p = 0; p < N_PATTERNS; p++) sizes[classes[p]]++;
    for (size_t c = 0; c < N_CLASSES; c++) {
        chunk += shares[c];
        if (shares[c]) n_chunks = plx_max(n_chunks, plx_ceil_div(sizes[c], shares[c]));
    }
    assert_int_equal(plx_snns_set_describe(set)->n_patterns, n_chunks * chunk);
    for (size_t k = 1; k <= n_chunks; k++) {
        size_t given[N_CLASSES] = {0}, visits[N_CLASSES] = {0};
        for (size_t c = 0; place < k * chunk; c = (c + 1) % N_CLASSES) {
            if (given[c] >= shares[c] || ++visits[c] < chunk / shares[c]) continue;
            while (classes[next[c] % N_PATTERNS] != c) next[c]++;
            assert_int_equal(plx_snns_set_pick(set, place++), next[c]++ % N_PATTERNS);
            given[c]++, visits[c] = 0;
        }
    }
}

static void redistribution_follows_the_countdowns(void **state) {
    (void)state;
    for (uint64_t trial = 0, seed = 1; trial < 100; trial++) {
        char text[1000] = COUNTS(20, 1, 0) "No. of classes : 4\n";
        size_t classes[N_PATTERNS], shares[N_CLASSES];
        plx_snns_set *set;
        for (size_t p = 0; p < N_PATTERNS; p++) {
            classes[p] = p < N_CLASSES ? N_CLASSES - 1 - p : table_draw(&seed, N_CLASSES);
            sprintf(text + strlen(text), "0 class%zu\n", classes[p]);
        }
        for (size_t c = 0; c < N_CLASSES; c++) shares[c] = table_draw(&seed, 7) + (c == 2);
        assert_ok(load(&set, text, 0, 0));
        assert_ok(plx_snns_set_redistribute(set, true, shares, N_CLASSES, &err));
        assert_fails(plx_snns_set_redistribute(set, true, (size_t[N_CLASSES]){0}, N_CLASSES, &err),
                     PLX_ERR_ARGUMENT, "all 0");
        assert_sequence(set, classes, shares);
        assert_ok(plx_snns_set_redistribute(set, false, NULL, 0, &err));
        assert_int_equal(plx_snns_set_describe(set)->n_patterns, N_PATTERNS);
        plx_snns_set_destroy(set);
    }
}

static void damage_gets_its_line_and_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {COUNTS(2, 2, 1) "1 2 3\n4 5\n",
         ":7: expected a number, output 1 of 1 in pattern 2, but the file ends"},
        {COUNTS(1, 2, 1) "1 2 3\n4\n", ":7: the header counts 1 patterns, but more follows"},
        {COUNTS(1, 2, 1) "1 2,5 3\n", ":6: column 3: expected a number"},
        {COUNTS(1, 2, 1) "1 nan 3\n", "found \"nan\""},
        {COUNTS(1, 2, 1) "1 1e60 3\n", "found \"1e60\""},
        {COUNTS(0, 2, 1), ":3: column 19: expected a whole number from 1"},
        {COUNTS(4000000000, 4000000, 1) "1\n", "the file ends"},
        {COUNTS(2, 1, 0) "No. of classes : 2\n1 a 2 a\n", "2 classes, but the patterns have 1"},
        {COUNTS(2, 1, 0) "No. of classes : 1\n1 a 2 b\n", ":7: \"b\" is one class more"},
        {COUNTS(1, 1, 0) "No. of classes : 1\nClass redistribution : [ 2000000000 ]\n1 a",
         ":7: these shares"},
        {COUNTS(1, 1, 1) "Remap function : Clip\nRemap parameters : [ 1 ]\n1 1",
         ":7: Clip takes 2"},
        {COUNTS(1, 1, 1) "Remap function : Twist\n1 1", ":6: there is no remap function"}};
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        plx_snns_set *set;
        assert_fails(load(&set, cases[i][0], 0, 0), PLX_ERR_FORMAT, cases[i][1]);
        assert_null(set);
    }
}

static void results_are_written_as_snns_does_and_read_back(void **state) {
    (void)state;
    const float inputs[] = {1, 0.25f, -1e-7f, 100, 0.123456f, 6, 7, 8, 9, 10, 11};
    plx_snns_results results = {.struct_size = sizeof results,
                                .count = 1,
                                .n_inputs = 11,
                                .n_outputs = 2,
                                .first_pattern = 3,
                                .last_pattern = 4,
                                .patterns = (uint32_t[]){5},
                                .subpatterns = (uint32_t[]){2},
                                .inputs = inputs,
                                .outputs = (float[]){0.5f, -2}},
                     *loaded;
    plx_input *input;
    table_file file = table_file_write("old", 3, false);
    assert_ok(plx_snns_results_save(&results, file.path, false, &err));
    assert_ok(plx_input_open(&input, file.path, &err));
    char *text = strndup(input->bytes, input->size);
    plx_input_close(input);
    assert_string_equal(
        strstr(text, "\n\n") + 2,
        "No. of patterns     : 1\nNo. of input units  : 11\nNo. of output units : 2\n"
        "startpattern        : 3\nendpattern          : 4\ninput patterns included\n"
        "#5.2\n1 0.25 -0 100 0.12346 6 7 8 9 10\n11\n0.5 -2 \n");
    plx_data *data;
    assert_fails(table_open_bytes(&data, text, strlen(text) - 5, (plx_data_options){0}),
                 PLX_ERR_FORMAT, ":13: expected a number, but the file ends");
    free(text);

    assert_ok(plx_snns_results_save(&results, file.path, true, &err));
    assert_ok(plx_snns_results_load(&loaded, file.path, &err));
    assert_true(loaded->count == 2 && loaded->first_pattern == 3 && !loaded->targets);
    assert_true(loaded->patterns[1] == 5 && loaded->subpatterns[1] == 2 &&
                loaded->outputs[3] == -2);
    for (size_t i = 0; i < 22; i++) assert_near(loaded->inputs[i], inputs[i % 11], 5e-6);
    plx_snns_results_destroy(loaded);

    results.inputs = NULL;
    assert_ok(plx_snns_results_save(&results, file.path, true, &err));
    assert_fails(plx_snns_results_load(&loaded, file.path, &err), PLX_ERR_FORMAT, "appended part");
    unlink(file.path);
}

static void a_german_locale_changes_nothing(void **state) {
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        print_message("Skipped: the locale de_DE.UTF-8 is not installed.\n");
        skip();
    }
    results_are_written_as_snns_does_and_read_back(state);
    plx_snns_set *set;
    table_file file = table_file_write("", 0, false);
    assert_ok(load(&set, COUNTS(1, 1, 1) "0.5 1.25\n", 0, 0));
    assert_ok(plx_snns_set_save(set, file.path, &err));
    plx_snns_set_destroy(set);
    setlocale(LC_ALL, "C");
    float target;
    assert_ok(plx_snns_set_load(&set, file.path, NULL, &err));
    assert_ok(plx_snns_set_fetch(set, 0, 0, NULL, &target, &err));
    assert_true(target == 1.25f);
    plx_snns_set_destroy(set);
    unlink(file.path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_of_every_age_load),
        cmocka_unit_test(a_bare_file_takes_the_nets_widths),
        cmocka_unit_test(windows_go_row_by_row),
        cmocka_unit_test(remapping_changes_targets_alone),
        cmocka_unit_test(classes_go_by_byte_order),
        cmocka_unit_test(redistribution_follows_the_countdowns),
        cmocka_unit_test(damage_gets_its_line_and_cause),
        cmocka_unit_test(results_are_written_as_snns_does_and_read_back),
        cmocka_unit_test(a_german_locale_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
