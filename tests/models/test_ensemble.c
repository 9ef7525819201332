/* The members of an ensemble share one table, and resume in mid-training. */
#include "data/shared_table.h"
#include "models/model.h"
#include "support/models.h"

static plx_model *ensemble_for(const plx_data *data, const char *target) {
    plx_model_options options = {.struct_size = sizeof options,
                                 .kind = "ensemble",
                                 .target = target,
                                 .hidden = (size_t[]){6},
                                 .n_hidden = 1,
                                 .settings = &(plx_setting){"members", 3},
                                 .n_settings = 1};
    plx_model *model;
    assert_ok(plx_model_create(&model, data, &options, &err));
    return model;
}

static bool stop_at_fifth_report(void *n_reports, const plx_progress *progress) {
    (void)progress;
    return ++*(int *)n_reports % 5;
}

static void interrupted_members_resume_exactly(void **state) {
    (void)state;
    const plx_fit_options courses[] = {
        {.epochs = 12, .settings = &(plx_setting){"schedule", 1}, .n_settings = 1},
        {.epochs = 14, .validation_share = 0.3, .patience = 4, .rule = "rprop"},
        {.batch = 64}};
    plx_data *data = sample_table(90, 1);
    for (size_t i = 0; i < PLX_COUNT_OF(courses); i++) {
        plx_fit_options options = courses[i];
        plx_model *whole = ensemble_for(data, "sum"), *pieces = ensemble_for(data, "sum");
        int n_reports = 0, n_fits = 0;
        options.struct_size = sizeof options;
        assert_ok(plx_model_fit(whole, data, &options, &err));
        options.progress = stop_at_fifth_report;
        options.context = &n_reports;
        do {
            options.threads = 1 + (n_fits > 3);
            assert_ok(plx_model_fit(pieces, data, &options, &err));
            pieces = save_and_load(pieces, "pieces.plx");
            assert_true(++n_fits < 1000);
        } while (pieces->recipe.outcome == PLX_INTERRUPTED);
        assert_true(n_fits > 3);
        plx_model_destroy(save_and_load(whole, "whole.plx"));
        assert_true(files_are_equal("whole.plx", "pieces.plx"));
        plx_model_destroy(pieces);
    }
    plx_data_destroy(data);
}

/* The expected inputs are the encoder's own, for a scaling from the first three rows. */
static void a_view_of_the_shared_table_has_its_own_scaling(void **state) {
    (void)state;
    plx_data *data =
        table_from_text("x,z,c,y\n1,,a,0.5\n2,30,b,1.5\n4,10,a,2\n,50,b,7.5\n9,,a,3\n");
    plx_model *model = ensemble_for(data, "y");
    plx_shared_table table;
    plx_binding *binding;
    plx_patterns *view;
    assert_ok(plx_shared_table_open(&table, model->pipeline, data, NULL, &err));
    assert_ok(plx_binding_create(&binding, model->pipeline, data, true, NULL, &err));
    binding->shared = &table;
    assert_ok(plx_pipeline_fit(model->pipeline, binding, binding->rows, 3, NULL, &err));
    assert_ok(plx_binding_patterns(&view, binding, NULL, 0, NULL, &err));
    assert_ptr_equal(view->rows.floats, table.set.rows.floats);
    for (size_t row = 0; row < 5; row++) {
        float want[8];
        plx_binding_inputs(binding, row, want);
        for (size_t c = 0; c < model->pipeline->n_inputs; c++)
            assert_near(plx_row_input(&view->rows, row, c), want[c], 1e-6);
    }
    plx_patterns_destroy(view);
    plx_binding_destroy(binding);
    plx_shared_table_close(&table);
    plx_model_destroy(model);
    plx_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interrupted_members_resume_exactly),
        cmocka_unit_test(a_view_of_the_shared_table_has_its_own_scaling)};
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
