/* Kinds whose epochs are long can be stopped within one, and resume exactly. */
#include <stdlib.h>

#include "support/models.h"
#include "support/tables.h"

typedef struct stopper {
    plx_model *model;
    uint64_t epoch; /* the first call within the epoch after this one stops the fit */
    bool has_stopped;
} stopper;

static bool stop_within_epoch(void *context, const plx_progress *progress) {
    stopper *self = context;
    if (!progress->position || progress->epoch != self->epoch) return true;
    assert_ok(plx_model_save(self->model, "periodic.plx", &err));
    self->has_stopped = true;
    return false;
}

/* Random bits, and a class that has nothing to do with them. */
static plx_data *noise(size_t n_rows) {
    enum { WIDTH = 24 };
    char *text = malloc(n_rows * 2 * (WIDTH + 1) + 1), *at = text;
    uint64_t seed = 1;
    for (size_t cell = 0; cell < n_rows * (WIDTH + 1); cell++) {
        *at++ = (char)('0' + table_draw(&seed, 2));
        *at++ = cell % (WIDTH + 1) == WIDTH ? '\n' : ',';
    }
    *at = 0;
    plx_data *data = table_from_text(text);
    free(text);
    return data;
}

static plx_model *model_for(const plx_data *data, const char *kind, plx_setting setting) {
    plx_model_options options = {.struct_size = sizeof options,
                                 .kind = kind,
                                 .target = "25",
                                 .settings = &setting,
                                 .n_settings = setting.name != NULL};
    plx_model *model;
    assert_ok(plx_model_create(&model, data, &options, &err));
    return model;
}

static void a_fit_stops_within_an_epoch_and_resumes_exactly(void **state) {
    (void)state;
    static const struct {
        const char *kind;
        plx_setting setting;
    } cases[] = {{.kind = "cascade"},
                 {.kind = "tacoma"},
                 {.kind = "rbf"},
                 {.kind = "rbf-dda"},
                 {"artmap", {"vigilance", 0.9}},
                 {"fuzzy-artmap", {"vigilance", 0.9}},
                 {"cpn", {"units", 1000}},
                 {"som", {"width", 60}}};
    plx_data *data = noise(3000);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        plx_fit_options fit = {.struct_size = sizeof fit, .epochs = 2, .threads = 1};
        plx_model *model = model_for(data, cases[i].kind, cases[i].setting);
        assert_ok(plx_model_fit(model, data, &fit, &err));
        plx_model_destroy(save_and_load(model, "whole.plx"));
        for (uint64_t epoch = 0; epoch < 2; epoch++) {
            stopper stop = {model_for(data, cases[i].kind, cases[i].setting), epoch, false};
            fit.progress = stop_within_epoch;
            fit.context = &stop;
            assert_ok(plx_model_fit(stop.model, data, &fit, &err));
            if (!stop.has_stopped) fail_msg("%s never asked", cases[i].kind);
            assert_int_equal(plx_model_describe(stop.model)->progress->outcome, PLX_INTERRUPTED);
            assert_int_equal(plx_model_describe(stop.model)->progress->epoch, epoch);
            plx_model_destroy(save_and_load(stop.model, "stopped.plx"));
            /* One of the two files for each epoch keeps the test quick. */
            assert_ok(
                plx_model_load(&model, epoch == i % 2 ? "stopped.plx" : "periodic.plx", &err));
            assert_ok(plx_model_fit(model, data, NULL, &err));
            plx_model_destroy(save_and_load(model, "resumed.plx"));
            if (!files_are_equal("whole.plx", "resumed.plx")) fail_msg("%s differs", cases[i].kind);
        }
    }
    plx_data_destroy(data);
}

static bool stop_at_call(void *calls_left, const plx_progress *progress) {
    (void)progress;
    return --*(int *)calls_left > 0;
}

/* The first calls come while copies of the net are cross-validated, and the last from its own
 * epochs. */
static void the_default_mlp_resumes_exactly_from_any_phase(void **state) {
    (void)state;
    plx_data *data = noise(100);
    int calls_left = 1000000;
    plx_fit_options fit = {
        .struct_size = sizeof fit, .progress = stop_at_call, .context = &calls_left};
    plx_model *model = model_for(data, "mlp", (plx_setting){0});
    assert_ok(plx_model_fit(model, data, &fit, &err));
    int n_calls = 1000000 - calls_left, n_epochs = (int)plx_model_describe(model)->progress->epoch;
    assert_true(n_calls > n_epochs);
    plx_model_destroy(save_and_load(model, "whole.plx"));
    for (int late = 0; late < 2; late++) {
        calls_left = late ? n_calls - 1 : 1;
        model = model_for(data, "mlp", (plx_setting){0});
        assert_ok(plx_model_fit(model, data, &fit, &err));
        assert_int_equal(plx_model_describe(model)->progress->outcome, PLX_INTERRUPTED);
        model = save_and_load(model, "stopped.plx");
        assert_ok(plx_model_fit(model, data, NULL, &err));
        plx_model_destroy(save_and_load(model, "resumed.plx"));
        assert_true(files_are_equal("whole.plx", "resumed.plx"));
    }
    plx_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_stops_within_an_epoch_and_resumes_exactly),
        cmocka_unit_test(the_default_mlp_resumes_exactly_from_any_phase)};
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
