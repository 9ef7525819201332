/* The same seed gives the same file, however the work is divided. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "support/models.h"
#include "train/rule.h"

static void fit_to_file(const plx_data *data, plx_fit_options options, const char *path) {
    plx_model *model = sample_model(data, "side");
    assert_ok(plx_model_fit(model, data, &options, &err));
    plx_model_destroy(save_and_load(model, path));
}

static void fifty_and_fifty_are_a_hundred(void **state) {
    (void)state;
    plx_data *data = sample_table(150, 1);
    const plx_entry *rule;
    for (size_t i = 0; (rule = plx_catalog_entry(PLX_RULES, i / 2)); i++) {
        if (plx_rule_at(i / 2)->is_special) continue;
        plx_fit_options first = {.struct_size = sizeof first,
                                 .rule = rule->name,
                                 .epochs = 100,
                                 .validation_share = i % 2 ? 0.2 : PLX_NO_VALIDATION,
                                 .balanced = i % 2};
        plx_fit_options more = {.struct_size = sizeof more, .epochs = 50};
        fit_to_file(data, first, "whole.plx");
        first.epochs = 50;
        plx_model *model = sample_model(data, "side");
        assert_ok(plx_model_fit(model, data, &first, &err));
        model = save_and_load(model, "halves.plx");
        assert_false(files_are_equal("whole.plx", "halves.plx"));
        assert_ok(plx_model_fit(model, data, &more, &err));
        plx_model_destroy(save_and_load(model, "halves.plx"));
        if (!files_are_equal("whole.plx", "halves.plx")) fail_msg("%s differs", rule->name);
    }
    plx_data_destroy(data);
}

/* Wide and long enough for an epoch to be cut into blocks, and for threads to be used. */
static plx_model *wide_model(const plx_data *data) {
    plx_model_options options = {.struct_size = sizeof options,
                                 .target = "side",
                                 .hidden = (size_t[]){200, 200},
                                 .n_hidden = 2,
                                 .seed = UINT64_MAX};
    plx_model *model;
    assert_ok(plx_model_create(&model, data, &options, &err));
    return model;
}

static bool stop_within_second_epoch(void *model, const plx_progress *progress) {
    if (progress->epoch != 1 || !progress->position) return true;
    assert_ok(plx_model_save(model, "periodic.plx", &err));
    return false;
}

static void threads_and_interruptions_change_nothing(void **state) {
    (void)state;
    plx_data *data = sample_table(20000, 2);
    plx_fit_options fit = {.struct_size = sizeof fit, .epochs = 2, .batch = 256, .threads = 1};
    plx_model *model = wide_model(data);
    assert_ok(plx_model_fit(model, data, &fit, &err));
    plx_model_destroy(save_and_load(model, "whole.plx"));

    fit.context = model = wide_model(data);
    fit.progress = stop_within_second_epoch;
    fit.threads = 2;
    assert_ok(plx_model_fit(model, data, &fit, &err));
    model = save_and_load(model, "stopped.plx");
    assert_int_equal(plx_model_describe(model)->progress->outcome, PLX_INTERRUPTED);
    assert_true(plx_model_describe(model)->progress->position > 0);
    plx_model_destroy(model);

    for (int i = 0; i < 2; i++) {
        plx_fit_options rest = {.struct_size = sizeof rest, .threads = i ? 7 : 1};
        assert_ok(plx_model_load(&model, i ? "stopped.plx" : "periodic.plx", &err));
        assert_ok(plx_model_fit(model, data, &rest, &err));
        plx_model_destroy(save_and_load(model, "resumed.plx"));
        assert_true(files_are_equal("whole.plx", "resumed.plx"));
    }
    plx_data_destroy(data);
}

static plx_model *pruned_model(const plx_data *data) {
    plx_fit_options fit = {.struct_size = sizeof fit, .epochs = 5, .validation_share = 0.2};
    plx_model *model = sample_model(data, "side");
    assert_ok(plx_model_fit(model, data, &fit, &err));
    plx_net *net = plx_model_net(model);
    plx_unit hidden = (plx_unit)plx_net_input_count(net);
    plx_unit output = (plx_unit)plx_net_unit_count(net) - 2;
    assert_ok(plx_net_remove_unit(net, hidden + 3, &err));
    assert_ok(plx_net_remove_link(net, plx_net_find_link(net, 0, hidden), &err));
    assert_ok(plx_net_add_link(net, 1, output, 0, 0.25f, NULL, &err));
    plx_link frozen = plx_net_find_link(net, 1, hidden);
    assert_ok(plx_net_set_weight(net, frozen, 0.125f, &err));
    assert_ok(plx_net_freeze_link(net, frozen, true, &err));
    return model;
}

static void an_edited_net_resumes_exactly(void **state) {
    (void)state;
    plx_data *data = sample_table(150, 3);
    plx_fit_options more = {.struct_size = sizeof more, .epochs = 5};
    plx_model *models[] = {pruned_model(data), save_and_load(pruned_model(data), "pruned.plx")};
    for (int i = 0; i < 2; i++) {
        plx_net *net = plx_model_net(models[i]);
        plx_link_info link = {.struct_size = sizeof link};
        assert_ok(plx_model_fit(models[i], data, &more, &err));
        assert_ok(plx_net_get_link(
            net, plx_net_find_link(net, 1, (plx_unit)plx_net_input_count(net)), &link, &err));
        assert_near(link.weight, 0.125, 0);
        plx_model_destroy(save_and_load(models[i], i ? "loaded.plx" : "kept.plx"));
    }
    assert_true(files_are_equal("kept.plx", "loaded.plx"));
    plx_data_destroy(data);
}

static void the_locale_changes_nothing(void **state) {
    (void)state;
    plx_data *data = sample_table(50, 4);
    plx_fit_options fit = {.struct_size = sizeof fit, .epochs = 3};
    fit_to_file(data, fit, "plain.plx");
    bool is_german = setlocale(LC_ALL, "de_DE.UTF-8");
    fit_to_file(data, fit, "german.plx");
    setlocale(LC_ALL, "C");
    plx_data_destroy(data);
    if (!is_german) {
        print_message("the locale de_DE.UTF-8 is not installed\n");
        skip();
    }
    assert_true(files_are_equal("plain.plx", "german.plx"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fifty_and_fifty_are_a_hundred),
        cmocka_unit_test(threads_and_interruptions_change_nothing),
        cmocka_unit_test(an_edited_net_resumes_exactly),
        cmocka_unit_test(the_locale_changes_nothing),
    };
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
