/* Weights of rows and classes, validation, divergence and wrong calls. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/model.h"
#include "models/split.h"
#include "support/models.h"

/* At x = 0 there are three of "no" and one "yes", so the best P(yes) is its share of the weight. */
static double learned_chance(const char *weight, plx_fit_options fit) {
    plx_data *data = table_from_text("x,w,y\n0,1,no\n0,1,no\n0,1,no\n0,2,yes\n"
                                     "1,1,no\n1,1,no\n1,1,no\n1,2,yes\n");
    plx_model_options options = {.struct_size = sizeof options,
                                 .target = "y",
                                 .weight = weight,
                                 .ignore = weight ? NULL : "w",
                                 .hidden = (size_t[]){0}};
    plx_model *model;
    plx_predictor *predictor;
    double answers[3];
    fit.struct_size = sizeof fit, fit.rule = "rprop", fit.epochs = 1;
    assert_ok(plx_model_create(&model, data, &options, &err));
    assert_ok(plx_model_fit(model, data, &fit, &err));
    model = save_and_load(model, "weighted.plx");
    fit = (plx_fit_options){.struct_size = sizeof fit, .epochs = 100};
    assert_ok(plx_model_fit(model, data, &fit, &err));
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_run(predictor, (double[]){0}, NULL, 1, answers, &err));
    assert_string_equal(plx_model_answer(model, 2)->name, "p_yes");
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(data);
    return answers[2];
}

static void rows_and_classes_count_by_their_weights(void **state) {
    (void)state;
    plx_fit_options plain = {0}, balanced = {.balanced = true};
    plx_fit_options by_label = {.class_weights = &(plx_setting){"yes", 9}, .n_class_weights = 1};
    assert_near(learned_chance(NULL, plain), 1 / 4.0, 2e-3);
    assert_near(learned_chance("w", plain), 2 / 5.0, 2e-3);
    assert_near(learned_chance(NULL, balanced), 1 / 2.0, 2e-3);
    assert_near(learned_chance(NULL, by_label), 9 / 12.0, 2e-3);
    assert_near(learned_chance("w", by_label), 18 / 21.0, 2e-3);
}

static void a_split_is_stratified(void **state) {
    (void)state;
    enum { ROWS = 101 };
    uint32_t rows[ROWS], classes[ROWS];
    size_t times_held_out[ROWS] = {0};
    for (uint32_t i = 0; i < ROWS; i++) rows[i] = i, classes[i] = i == 100 ? 2 : i % 5 == 0;
    plx_binding binding = {.pipeline = &(plx_pipeline){.n_outputs = 3},
                           .rows = rows,
                           .n_rows = ROWS,
                           .classes = classes};
    for (uint64_t seed = 0; seed < 1000; seed++) {
        plx_split split;
        size_t counts[3] = {0}, seen[ROWS] = {0};
        assert_ok(plx_split_rows(&split, &binding, 0.25, seed, &err));
        for (size_t i = 0; i < split.n_training; i++) seen[split.training[i]]++;
        for (size_t i = 0; i < split.n_held_out; i++) {
            uint32_t row = split.held_out[i];
            seen[row]++, times_held_out[row]++, counts[classes[row]]++;
        }
        assert_memory_equal(counts, ((size_t[]){20, 5, 0}), sizeof counts);
        for (size_t i = 0; i < ROWS; i++) assert_int_equal(seen[i], 1);
        free(split.training);
    }
    /* Binomial with a mean of 250 and a deviation of 13.7. */
    for (size_t i = 0; i < 100; i++) assert_in_range(times_held_out[i], 190, 310);
}

static void validation_picks_the_weights_and_the_stop(void **state) {
    (void)state;
    plx_data *data = table_from_text("x,y\n-2,a\n-1,a\n1,b\n2,b\n");
    plx_data *contrary = table_from_text("x,y\n-2,b\n-1,b\n1,a\n2,a\n");
    plx_model_options options = {.struct_size = sizeof options, .target = "y"};
    plx_fit_options fit = {.struct_size = sizeof fit, .validation = contrary, .patience = 5};
    plx_model *model;
    plx_predictor *predictor;
    const plx_scores *scores;
    assert_ok(plx_model_create(&model, data, &options, &err));
    assert_ok(plx_model_fit(model, data, &fit, &err));
    const plx_model_info *info = plx_model_describe(model);
    assert_int_equal(info->progress->outcome, PLX_STOPPED_EARLY);
    assert_int_equal(info->progress->epoch, info->progress->best_epoch + 5);
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_evaluate(predictor, contrary, &scores, &err));
    assert_string_equal(scores->metrics[2].name, "log_loss");
    assert_near(scores->metrics[2].value, info->progress->best_loss, 1e-5);
    assert_true(info->progress->best_loss < info->curve[info->progress->epoch - 1].validation_loss);
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(data);
    plx_data_destroy(contrary);
}

static double rmse_of(const plx_model *model, const plx_data *data) {
    plx_predictor *predictor;
    const plx_scores *scores;
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_evaluate(predictor, data, &scores, &err));
    double rmse = scores->metrics[0].value;
    plx_predictor_destroy(predictor);
    return rmse;
}

/* The target's deviation is 50 sqrt(5 / 3) = 64.5. */
static void divergence_keeps_the_best_weights(void **state) {
    (void)state;
    plx_data *data = sample_table(200, 1);
    plx_model *model = sample_model(data, "sum");
    plx_setting rate = {"rate", 0.01};
    plx_fit_options fit = {
        .struct_size = sizeof fit, .rule = "sgd", .settings = &rate, .n_settings = 1, .epochs = 30};
    assert_ok(plx_model_fit(model, data, &fit, &err));
    rate.value = 1000;
    assert_fails(plx_model_fit(model, data, &fit, &err), PLX_ERR_DIVERGED, "diverged");
    model = save_and_load(model, "diverged.plx");
    assert_int_equal(plx_model_describe(model)->progress->outcome, PLX_DIVERGED);
    assert_true(rmse_of(model, data) < 6);
    fit = (plx_fit_options){.struct_size = sizeof fit, .rule = "adam", .epochs = 5};
    assert_ok(plx_model_fit(model, data, &fit, &err));
    assert_true(rmse_of(model, data) < 6);
    plx_model_destroy(model);
    plx_data_destroy(data);
}

static void a_refused_fit_changes_nothing(void **state) {
    (void)state;
    const struct {
        plx_fit_options options;
        const char *words;
    } calls[] = {
        {{.rule = "magic"}, "unknown optimizer"},
        {{.settings = &(plx_setting){"speed", 1}, .n_settings = 1}, "no parameter \"speed\""},
        {{.settings = &(plx_setting){"rate", -1}, .n_settings = 1}, "rate"},
        {{.validation_share = 1}, "between 0 and 1"},
        {{.validation_share = NAN}, "between 0 and 1"},
        {{.class_weights = &(plx_setting){"up", 1}, .n_class_weights = 1}, "are left, right"},
        {{.class_weights = &(plx_setting){"left", -1}, .n_class_weights = 1}, "0 or more"},
        {{.device = "abacus"}, "abacus"},
    };
    plx_data *data = sample_table(50, 1);
    plx_model *model = sample_model(data, "side");
    assert_ok(plx_model_fit(model, data, NULL, &err));
    assert_ok(plx_model_save(model, "before.plx", &err));
    for (size_t i = 0; i < PLX_COUNT_OF(calls); i++) {
        plx_fit_options options = calls[i].options;
        options.struct_size = sizeof options;
        assert_fails(plx_model_fit(model, data, &options, &err), PLX_ERR_ARGUMENT, calls[i].words);
    }
    plx_model_destroy(save_and_load(model, "after.plx"));
    assert_true(files_are_equal("before.plx", "after.plx"));
    plx_data_destroy(data);
}

static void a_refused_wrap_leaves_the_net_with_the_caller(void **state) {
    (void)state;
    plx_data *data = table_from_text("a,b,y\n1,4,p\n3,1,q\n2,2,p\n");
    plx_model_options options = {.struct_size = sizeof options, .target = "y"};
    plx_net *net;
    plx_model *model;
    assert_ok(plx_net_create_layered(&net, (size_t[]){3, 2}, 2, NULL, "softmax", &err));
    assert_fails(plx_model_wrap(&model, net, data, &options, &err), PLX_ERR_ARGUMENT,
                 "3 inputs and 2 outputs, but the columns need 2 and 2");
    assert_null(model);
    assert_int_equal(plx_net_link_count(net), 6);
    plx_net_destroy(net);
    plx_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_and_classes_count_by_their_weights),
        cmocka_unit_test(a_split_is_stratified),
        cmocka_unit_test(validation_picks_the_weights_and_the_stop),
        cmocka_unit_test(divergence_keeps_the_best_weights),
        cmocka_unit_test(a_refused_fit_changes_nothing),
        cmocka_unit_test(a_refused_wrap_leaves_the_net_with_the_caller),
    };
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
