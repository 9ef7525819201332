/* The tabular kind: its members, its fit in pieces, and models that are untrained or damaged. */
#include "models/tabular/tabular.h"

#include "support/engine.h"
#include "support/models.h"

static plx_model *create(const plx_data *data, const char *target, double members) {
    plx_model_options options = {.struct_size = sizeof options,
                                 .kind = "tabular",
                                 .target = target,
                                 .ignore = strcmp(target, "side") == 0 ? "sum" : "side",
                                 .hidden = (size_t[]){6},
                                 .n_hidden = 1,
                                 .settings = &(plx_setting){"members", members},
                                 .n_settings = 1,
                                 .seed = 7};
    plx_model *model;
    assert_ok(plx_model_create(&model, data, &options, &err));
    return model;
}

static plx_status fit(plx_model *model, const plx_data *data, plx_fit_options options) {
    options.struct_size = sizeof options;
    if (!options.threads) options.threads = 1;
    return plx_model_fit(model, data, &options, &err);
}

static plx_status ask(const plx_model *model, double interval, double *answers) {
    plx_predictor *predictor;
    plx_predictor_options options = {.struct_size = sizeof options, .interval = interval};
    plx_status status = plx_predictor_create(&predictor, model, &options, &err);
    if (status == PLX_OK)
        status = plx_predictor_run(predictor, (double[]){0.5, -0.25, 0},
                                   (const char *[]){NULL, NULL, "red"}, 1, answers, &err);
    plx_predictor_destroy(predictor);
    return status;
}

static bool stop_at_once(void *context, const plx_progress *progress) {
    (void)context, (void)progress;
    return false;
}

static void assert_same_file(const plx_model *model, const char *path) {
    assert_ok(plx_model_save(model, "got.plx", &err));
    assert_true(files_are_equal("got.plx", path));
}

static void a_member_is_its_net_trained_alone(void **state) {
    (void)state;
    plx_net *shape = layered_net((size_t[]){5, 20, 2, 0}, "silu", "identity");
    sample set = sample_for(shape, 60, 1, true);
    uint32_t places[60];
    for (uint32_t i = 0; i < 60; i++) places[i] = i;
    plx_trainer_options options = {sizeof options, "adamw", &(plx_setting){"dropout", 0.1},
                                   .n_settings = 1, .batch = 7};
    plx_members members;
    plx_team team;
    assert_ok(plx_team_open(&team, &(plx_team_options){.threads = 2}, &err));
    assert_ok(plx_members_open(&members, shape, 3, &team, NULL, &err));
    for (size_t m = 0; m < 3; m++) {
        plx_member_rows rows = {places, places + 50, 30 + 10 * m, 10, NULL};
        options.seed = m + 1;
        assert_ok(plx_member_start(&members, m, &options, (plx_unit_groups){0}, set.patterns, rows,
                                   &err));
    }
    for (double share; members.epoch < 4;) assert_ok(plx_members_learn(&members, &share, &err));
    assert_ok(plx_members_gather(&members, &err));
    for (size_t m = 0; m < 3; m++) {
        plx_net *alone = layered_net((size_t[]){5, 20, 2, 0}, "silu", "identity");
        plx_patterns_spec spec = set.spec;
        plx_patterns *own;
        spec.count = 30 + 10 * m;
        options.seed = m + 1;
        assert_ok(plx_patterns_create(&own, &spec, &err));
        train_for(alone, options, own, 4);
        assert_params_near(&members.at[m].net.weights, &alone->weights, 0);
        plx_patterns_destroy(own);
        plx_net_destroy(alone);
    }
    plx_members_close(&members);
    plx_team_close(&team);
    sample_free(&set);
    plx_net_destroy(shape);
}

typedef struct course {
    const char *target;
    size_t n_rows;
    plx_fit_options options;
} course;

/* Without epochs, a probe and then several bags race. */
static const course courses[] = {
    {"sum", 120, {0}},
    {"side", 1100, {.epochs = 5, .balanced = true}},
    {"sum", 150, {.epochs = 30, .patience = 2, .validation_share = 0.3, .loss = PLX_LOSS_HUBER}},
    {"side", 90, {.epochs = 4, .validation_share = PLX_NO_VALIDATION}}};

static void threads_and_interruptions_leave_the_bytes(void **state) {
    (void)state;
    for (const course *c = courses; c < courses + PLX_COUNT_OF(courses); c++) {
        plx_data *data = sample_table(c->n_rows, 1);
        plx_model *whole = create(data, c->target, 3), *pieces = create(data, c->target, 3);
        plx_fit_options options = c->options;
        for (int is_warm = 0; is_warm < 2; is_warm++, options.epochs = 3) {
            assert_ok(fit(whole, data, options));
            assert_ok(plx_model_save(whole, "whole.plx", &err));
            plx_fit_options piece = options;
            size_t n_pieces = 0;
            do {
                piece.threads = 1 + (int64_t)(++n_pieces % 4 * 2);
                piece.progress = stop_at_once;
                assert_ok(fit(pieces, data, piece));
                pieces = save_and_load(pieces, "piece.plx");
                piece = (plx_fit_options){0};
            } while (pieces->recipe.outcome == PLX_INTERRUPTED && n_pieces < 10000);
            assert_true(n_pieces > 1);
            assert_same_file(pieces, "whole.plx");
        }
        plx_model_destroy(whole), plx_model_destroy(pieces);
        plx_data_destroy(data);
    }
}

static bool save_checkpoint(void *model, const plx_progress *progress) {
    if (progress->epoch == 2) assert_ok(plx_model_save(model, "checkpoint.plx", &err));
    return true;
}

static void a_checkpoint_and_a_refused_fit_leave_the_bytes(void **state) {
    (void)state;
    plx_data *data = sample_table(200, 2), *other = table_from_text("a,b\n1,2\n");
    plx_model *model = create(data, "sum", 2), *resumed;
    assert_ok(fit(model, data,
                  (plx_fit_options){.epochs = 5, .progress = save_checkpoint, .context = model}));
    assert_ok(plx_model_save(model, "whole.plx", &err));
    assert_ok(plx_model_load(&resumed, "checkpoint.plx", &err));
    assert_int_not_equal(fit(resumed, other, (plx_fit_options){0}), PLX_OK);
    assert_int_not_equal(fit(resumed, data, (plx_fit_options){.device = "abacus"}), PLX_OK);
    assert_ok(fit(resumed, data, (plx_fit_options){0}));
    assert_same_file(resumed, "whole.plx");
    plx_model_destroy(model), plx_model_destroy(resumed);
    plx_data_destroy(data), plx_data_destroy(other);
}

static void a_first_fit_that_left_no_bag_starts_anew(void **state) {
    (void)state;
    double want[1] = {0}, got[1] = {0};
    plx_data *data = sample_table(200, 2);
    plx_fit_options options = {.epochs = 6, .batch = 32};
    for (int way = 0; way < 3; way++) {
        plx_model *model = create(data, "sum", 2);
        if (way == 1)
            assert_int_not_equal(
                fit(model, data, (plx_fit_options){.epochs = 6, .device = "abacus"}), PLX_OK);
        if (way == 2) assert_ok(fit(model, data, (plx_fit_options){.progress = stop_at_once}));
        assert_ok(fit(model, data, options));
        assert_ok(ask(model, 0, way ? got : want));
        if (way) assert_near(got[0], want[0], 0);
        plx_model_destroy(model);
    }
    plx_data_destroy(data);
}

static void only_a_finished_fit_has_a_score_and_intervals(void **state) {
    (void)state;
    double answers[3] = {0};
    plx_data *data = sample_table(300, 3);
    plx_model *model = save_and_load(create(data, "sum", 2), "untrained.plx");
    for (int round = 0; round < 2; round++) {
        assert_ok(ask(model, 0, answers));
        assert_true(isfinite(answers[0]));
        assert_fails(ask(model, 0.9, answers), PLX_ERR_UNSUPPORTED, "finished fit");
        assert_null(plx_model_describe(model)->metric);
        assert_ok(fit(model, data, (plx_fit_options){.epochs = round ? 0 : 40}));
        assert_ok(ask(model, 0.9, answers));
        assert_true(answers[1] < answers[2] && answers[1] > 980 && answers[2] < 1020);
        assert_ok(fit(model, data, (plx_fit_options){.epochs = 3, .progress = stop_at_once}));
    }
    plx_model_destroy(model);
    plx_data_destroy(data);
}

static void an_edited_net_answers_and_learns_on_unless_rewired(void **state) {
    (void)state;
    double answers[3] = {0};
    plx_data *data = sample_table(200, 4);
    plx_model *model = create(data, "sum", 2);
    assert_ok(fit(model, data, (plx_fit_options){.epochs = 2}));
    assert_ok(plx_net_randomize(plx_model_net(model), 1, 0, &err));
    assert_ok(fit(model, data, (plx_fit_options){.epochs = 2}));
    plx_unit_spec spec = {.struct_size = sizeof spec, .role = PLX_HIDDEN};
    assert_ok(plx_net_add_units(plx_model_net(model), 1, &spec, NULL, &err));
    assert_fails(fit(model, data, (plx_fit_options){.epochs = 2}), PLX_ERR_GRAPH, "rewired");
    assert_ok(ask(model, 0, answers));
    assert_true(isfinite(answers[0]));
    plx_model_destroy(model);
    plx_data_destroy(data);
}

/* The fit is refused, or ends with a model that answers. */
static void damaged_scalars_do_no_harm(void **state) {
    static const double values[] = {NAN, INFINITY, -INFINITY, -1, 0, 0.5, 2, 1e18};
    (void)state;
    double answers[3] = {0};
    plx_data *data = sample_table(120, 5);
    plx_model *model = create(data, "side", 2);
    assert_ok(fit(model, data, (plx_fit_options){.epochs = 3, .progress = stop_at_once}));
    assert_ok(plx_model_save(model, "begun.plx", &err));
    for (size_t i = 0; i <= TABULAR_HOLDS_NONE; i++)
        for (size_t v = 0; v < PLX_COUNT_OF(values); v++) {
            plx_model_destroy(model);
            assert_ok(plx_model_load(&model, "begun.plx", &err));
            model->checkpoint.scalars[i] = values[v];
            if (fit(model, data, (plx_fit_options){0}) != PLX_OK) continue;
            assert_ok(ask(model, 0, answers));
            assert_near(answers[1] + answers[2], 1, 1e-6);
        }
    plx_model_destroy(model);
    plx_data_destroy(data);
}

static void damaged_arrays_are_refused(void **state) {
    static const struct {
        const char *name;
        size_t cut; /* from its end */
        size_t at;
        float value;
    } cases[] = {{"targets", 1, 0, 0},         {"targets", 0, 1, 0}, {"targets", 0, 0, NAN},
                 {"hidden", 0, 0, 0},          {"noise", 1, 0, 0},   {"noise", 0, 0, 1e9f},
                 {"noise", 0, 0, -1},          {"noise", 0, 1, NAN}, {"noise", 0, 2, 0},
                 {"residuals", SIZE_MAX, 0, 0}};
    (void)state;
    plx_data *data = sample_table(120, 6);
    plx_model *model = create(data, "sum", 2), *loaded;
    plx_model_array *array;
    assert_ok(fit(model, data, (plx_fit_options){.epochs = 2}));
    assert_ok(plx_model_save(model, "sound.plx", &err));
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        array = plx_model_find_array(model, cases[i].name);
        array->values.at[cases[i].at] = cases[i].value;
        array->values.count -= plx_min(cases[i].cut, array->values.count);
        if (plx_model_save(model, "damaged.plx", &err) == PLX_OK)
            assert_int_not_equal(plx_model_load(&loaded, "damaged.plx", &err), PLX_OK);
        plx_model_destroy(model);
        assert_ok(plx_model_load(&model, "sound.plx", &err));
    }
    plx_model_find_array(model, "residuals")->values.at[0] = NAN;
    assert_fails(ask(model, 0.9, (double[3]){0}), PLX_ERR_FORMAT, "damaged");
    assert_ok(fit(model, data, (plx_fit_options){.epochs = 3, .progress = stop_at_once}));
    plx_model_find_array(model, "state")->values.count--;
    assert_fails(fit(model, data, (plx_fit_options){0}), PLX_ERR_ARGUMENT, "unfinished fit");
    plx_model_destroy(model);
    plx_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_is_its_net_trained_alone),
        cmocka_unit_test(threads_and_interruptions_leave_the_bytes),
        cmocka_unit_test(a_checkpoint_and_a_refused_fit_leave_the_bytes),
        cmocka_unit_test(a_first_fit_that_left_no_bag_starts_anew),
        cmocka_unit_test(only_a_finished_fit_has_a_score_and_intervals),
        cmocka_unit_test(an_edited_net_answers_and_learns_on_unless_rewired),
        cmocka_unit_test(damaged_scalars_do_no_harm),
        cmocka_unit_test(damaged_arrays_are_refused)};
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
