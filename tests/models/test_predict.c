/* Answers and scores. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/models.h"

static double metric(const plx_scores *scores, const char *name, const char *subject) {
    for (const plx_metric *m = scores->metrics; m < scores->metrics + scores->n_metrics; m++)
        if (strcmp(m->name, name) == 0 &&
            (subject ? m->subject && strcmp(m->subject, subject) == 0 : !m->subject))
            return m->value;
    fail_msg("no metric %s", name);
    return NAN;
}

/* Output j is weights[j] times the one input x. */
static plx_model *wired_model(const plx_data *data, const char *target, const char *activation,
                              const float weights[2], plx_task task) {
    plx_net *net;
    plx_model *model;
    plx_model_options options = {.struct_size = sizeof options, .target = target, .task = task};
    if (data) options.scaling = PLX_SCALING_NONE;
    assert_ok(plx_net_create_layered(&net, (size_t[]){1, 2}, 2, NULL, activation, &err));
    for (plx_unit j = 0; j < 2; j++)
        assert_ok(plx_net_set_weight(net, plx_net_find_link(net, 0, 1 + j), weights[j], &err));
    assert_ok(plx_model_wrap(&model, net, data, &options, &err));
    return model;
}

static void classification_scores_follow_their_formulas(void **state) {
    (void)state;
    plx_data *data = table_from_text("x,y\n-2,no\n-1,no\n1,no\n-1,yes\n3,yes\n");
    plx_data *other = table_from_text("y,x\nno,-1\nmaybe,1\nyes,1\n,1\n");
    plx_model *model = wired_model(data, "y", "softmax", (float[]){0, 1}, PLX_TASK_DETECT);
    plx_predictor *predictor;
    const plx_scores *scores;
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_evaluate(predictor, data, &scores, &err));
    /* P(yes) = 1 / (1 + exp(-x)) */
    double surprise = log1p(exp(-2)) + log1p(exp(-1)) + 2 * log1p(exp(1)) + log1p(exp(-3));
    assert_string_equal(scores->metrics[0].name, "accuracy");
    assert_near(metric(scores, "accuracy", NULL), 3 / 5.0, 1e-12);
    assert_near(metric(scores, "balanced_accuracy", NULL), (2 / 3.0 + 1 / 2.0) / 2, 1e-12);
    assert_near(metric(scores, "log_loss", NULL), surprise / 5, 1e-5);
    assert_near(metric(scores, "precision", "no"), 2 / 3.0, 1e-12);
    assert_near(metric(scores, "recall", "yes"), 1 / 2.0, 1e-12);
    assert_memory_equal(scores->confusion, ((uint64_t[]){2, 1, 1, 1}), 4 * sizeof(uint64_t));

    /* An unknown label is a wrong answer, and a missing one is no answer. */
    assert_ok(plx_predictor_evaluate(predictor, other, &scores, &err));
    assert_int_equal(scores->n_rows, 3);
    assert_near(metric(scores, "accuracy", NULL), 2 / 3.0, 1e-12);
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(data);
    plx_data_destroy(other);
}

static void regression_scores_follow_their_formulas(void **state) {
    (void)state;
    plx_data *data = table_from_text("x,a,b\n1,2,-1\n2,5,-2\n4,5,-4\n");
    plx_model *model = wired_model(data, "a,b", "identity", (float[]){2, -1}, PLX_TASK_REGRESSION);
    plx_predictor *predictor;
    const plx_scores *scores;
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_evaluate(predictor, data, &scores, &err));
    /* The errors of a are 0, -1 and 3, and its squares about the mean add up to 6. */
    assert_string_equal(scores->metrics[0].name, "rmse");
    assert_near(metric(scores, "rmse", NULL), sqrt(10 / 6.0), 1e-12);
    assert_near(metric(scores, "rmse", "a"), sqrt(10 / 3.0), 1e-12);
    assert_near(metric(scores, "mae", "a"), 4 / 3.0, 1e-12);
    assert_near(metric(scores, "max_error", NULL), 3, 0);
    assert_near(metric(scores, "r2", "a"), 1 - 10 / 6.0, 1e-12);
    assert_near(metric(scores, "r2", "b"), 1, 0);
    assert_null(scores->confusion);
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(data);
}

static void a_bare_net_answers_by_position(void **state) {
    (void)state;
    plx_model *model = wired_model(NULL, NULL, "tanh", (float[]){2, -1}, PLX_TASK_DETECT);
    model = save_and_load(model, "bare.plx");
    plx_predictor *predictor;
    double answers[2];
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_run(predictor, (double[]){0.25}, NULL, 1, answers, &err));
    assert_near(answers[0], tanh(0.5), 1e-5);
    assert_near(answers[1], tanh(-0.25), 1e-5);
    assert_fails(plx_predictor_run(predictor, (double[]){INFINITY}, NULL, 1, answers, &err),
                 PLX_ERR_DATA, "too large");
    assert_fails(plx_predictor_run_bound(predictor, 0, 1, answers, &err), PLX_ERR_ARGUMENT,
                 "bound");
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
}

static void count_warnings(void *count, plx_severity severity, const char *message) {
    *(int *)count += severity == PLX_WARNING && strstr(message, "not seen");
}

/* More rows than a block, with missing values among them. */
static void raw_rows_and_tables_agree(void **state) {
    (void)state;
    enum { ROWS = 5000, COLUMNS = 3 };
    static double numbers[ROWS][COLUMNS], from_raw[ROWS], from_table[ROWS];
    static const char *texts[ROWS][COLUMNS];
    plx_data *data = sample_table(400, 1), *fresh = sample_table(ROWS, 2);
    plx_model *model = sample_model(data, "sum");
    assert_ok(plx_model_fit(model, data, NULL, &err));
    model = save_and_load(model, "sum.plx");
    for (size_t i = 0; i < ROWS; i++)
        for (size_t c = 0; c < COLUMNS; c++) {
            numbers[i][c] = plx_data_number(fresh, i, c);
            texts[i][c] = plx_data_text(fresh, i, c);
        }
    int n_warnings = 0;
    plx_predictor_options options = {.struct_size = sizeof options,
                                     .listener = {count_warnings, &n_warnings}};
    plx_predictor *predictor;
    assert_ok(plx_predictor_create(&predictor, model, &options, &err));
    assert_ok(plx_predictor_run(predictor, numbers[0], texts[0], ROWS, from_raw, &err));
    assert_ok(plx_predictor_bind(predictor, fresh, &err));
    assert_ok(plx_predictor_run_bound(predictor, 0, ROWS, from_table, &err));
    for (size_t i = 0; i < ROWS; i++) {
        assert_near(from_raw[i], from_table[i], 0);
        assert_near(from_raw[i], 1000 + 50 * (numbers[i][0] + 2 * numbers[i][1]), 0.02);
    }
    assert_int_equal(n_warnings, 0);
    texts[0][2] = "mauve";
    assert_ok(plx_predictor_run(predictor, numbers[0], texts[0], 1, from_raw, &err));
    assert_int_equal(n_warnings, 1);
    assert_fails(plx_predictor_run(predictor, numbers[0], NULL, 1, from_raw, &err),
                 PLX_ERR_ARGUMENT, "\"colour\" needs `texts`");
    assert_fails(plx_predictor_run_bound(predictor, ROWS, 1, from_table, &err), PLX_ERR_ARGUMENT,
                 "only 5000");
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(data);
    plx_data_destroy(fresh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classification_scores_follow_their_formulas),
        cmocka_unit_test(regression_scores_follow_their_formulas),
        cmocka_unit_test(a_bare_net_answers_by_position),
        cmocka_unit_test(raw_rows_and_tables_agree),
    };
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
