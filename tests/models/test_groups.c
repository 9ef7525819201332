/* Splits by group. */
#include <stdio.h>

#include "models/split.h"
#include "support/models.h"
#include "support/tables.h"

enum { ROWS = 600, FOLDS = 5 };

/* The class follows from the group, and one group in four has the rare one. */
static plx_data *grouped_table(uint64_t seed, size_t n_groups, size_t *who) {
    static char text[ROWS * 32];
    int length = snprintf(text, sizeof text, "who,x,y\n");
    for (size_t row = 0; row < ROWS; row++) {
        who[row] = table_draw(&seed, n_groups);
        length += snprintf(text + length, sizeof text - (size_t)length, "p%zu,%zu.5,%s\n", who[row],
                           row % 9, who[row] % 4 ? "usual" : "rare");
    }
    return table_from_text(text);
}

static void check_whole(const size_t *who, const uint16_t *parts) {
    for (size_t a = 0; a < ROWS; a++)
        for (size_t b = 0; b < a; b++)
            if (who[a] == who[b]) assert_int_equal(parts[a], parts[b]);
}

static void check_splits(const plx_binding *binding, const size_t *who, uint64_t seed) {
    uint16_t folds[ROWS], is_held[ROWS] = {0};
    size_t sizes[FOLDS] = {0}, n_rare[FOLDS] = {0}, all_rare = 0;
    assert_ok(plx_split_folds(folds, binding, FOLDS, seed, &err));
    check_whole(who, folds);
    for (size_t row = 0; row < ROWS; row++) {
        sizes[folds[row]]++;
        n_rare[folds[row]] += who[row] % 4 == 0;
        all_rare += who[row] % 4 == 0;
    }
    for (size_t fold = 0; fold < FOLDS; fold++) {
        assert_in_range(sizes[fold], ROWS / FOLDS - 8, ROWS / FOLDS + 8);
        assert_in_range(n_rare[fold], all_rare / FOLDS - 6, all_rare / FOLDS + 6);
    }
    plx_split split;
    assert_ok(plx_split_rows(&split, binding, 0.25, seed, &err));
    assert_int_equal(split.n_training + split.n_held_out, ROWS);
    assert_in_range(split.n_held_out, ROWS / 4 - 8, ROWS / 4 + 8);
    for (size_t i = 0; i < split.n_held_out; i++) is_held[split.held_out[i]] = 1;
    for (size_t i = 0; i < split.n_training; i++) assert_false(is_held[split.training[i]]);
    check_whole(who, is_held);
    free(split.training);
}

static void groups_stay_whole_and_parts_are_even(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        size_t who[ROWS];
        plx_data *data = grouped_table(seed, 80 + 20 * seed, who);
        plx_pipeline *pipeline;
        plx_binding *binding;
        assert_ok(plx_pipeline_create(
            &pipeline, data, &(plx_pipeline_options){.target = "y", .group = "who"}, &err));
        assert_int_equal(pipeline->n_features, 1);
        assert_ok(plx_binding_create(&binding, pipeline, data, true, NULL, &err));
        check_splits(binding, who, seed);
        plx_binding_destroy(binding);
        plx_pipeline_destroy(pipeline);
        plx_data_destroy(data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(groups_stay_whole_and_parts_are_even)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
