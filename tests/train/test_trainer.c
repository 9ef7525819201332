/* Runs: the same bytes however they are cut or shared, stopping, divergence and edits. */
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "support/engine.h"

static const size_t wide[] = {200, 270, 40, 0}, small[] = {6, 20, 2, 0};

static void threads_change_no_byte(void **state) {
    static const struct {
        const char *rule;
        size_t batch;
    } cases[] = {{"sgd", 1}, {"momentum", 1}, {"adam", 64}, {"sgd", 300}, {"rprop", 0}, {"scg", 0}};
    static const int64_t threads[] = {1, 2, 7};
    (void)state;
    for (size_t c = 0; c < PLX_COUNT_OF(cases); c++) {
        plx_net *nets[3];
        float *answers[3];
        double losses[3];
        for (int i = 0; i < 3; i++) {
            nets[i] = layered_net(wide, "tanh", "logistic");
            sample set = sample_for(nets[i], 650, 1, true);
            plx_trainer_options options = {
                .rule = cases[c].rule, .batch = cases[c].batch, .threads = threads[i]};
            losses[i] = train_for(nets[i], options, set.patterns, 2);
            answers[i] = answers_of(nets[i], (plx_runner_options){.threads = threads[i]},
                                    set.spec.inputs, 650);
            sample_free(&set);
            assert_params_near(&nets[i]->weights, &nets[0]->weights, 0);
            assert_near(losses[i], losses[0], 0);
            assert_memory_equal(answers[i], answers[0], sizeof(float[650][40]));
        }
        for (int i = 0; i < 3; i++) plx_net_destroy(nets[i]), free(answers[i]);
    }
}

static bool stop_at_once(void *context, const plx_progress *progress) {
    *(size_t *)context += progress->position > 0;
    return false;
}

static void a_run_in_pieces_is_one_run(void **state) {
    (void)state;
    for (size_t batch = 1; batch < 100; batch *= 50) {
        plx_net *whole = layered_net(wide, "tanh", NULL), *cut = layered_net(wide, "tanh", NULL);
        sample set = sample_for(whole, 5000, 1, false), held = sample_for(whole, 50, 2, false);
        plx_trainer_options options = {.rule = "momentum", .batch = batch, .seed = 5};
        plx_trainer *once = trainer_for(whole, options), *often = trainer_for(cut, options);
        run_epochs(once, set.patterns, (plx_run_options){.epochs = 2, .validation = held.patterns});
        size_t n_within = 0;
        while (plx_trainer_progress(often)->epoch < 2)
            run_epochs(often, set.patterns,
                       (plx_run_options){.validation = held.patterns,
                                         .progress = stop_at_once,
                                         .context = &n_within});
        assert_true(n_within >= 2);
        assert_params_near(&cut->weights, &whole->weights, 0);
        assert_near(plx_trainer_progress(often)->loss, plx_trainer_progress(once)->loss, 0);
        plx_trainer_destroy(once), plx_trainer_destroy(often);
        sample_free(&set), sample_free(&held);
        plx_net_destroy(whole), plx_net_destroy(cut);
    }
}

/* The targets are noise, so the net can only overfit. */
static void early_stopping_ends_on_the_best_weights(void **state) {
    (void)state;
    plx_net *net = layered_net(small, "tanh", "identity");
    sample set = sample_for(net, 30, 1, false), held = sample_for(net, 100, 2, false);
    plx_trainer *trainer = trainer_for(
        net, (plx_trainer_options){.settings = &(plx_setting){"rate", 0.01}, .n_settings = 1});
    run_epochs(trainer, set.patterns,
               (plx_run_options){.epochs = 5000, .validation = held.patterns, .patience = 20});
    const plx_progress progress = *plx_trainer_progress(trainer);
    size_t count;
    const plx_curve_point *curve = plx_trainer_curve(trainer, &count);
    assert_int_equal(progress.outcome, PLX_STOPPED_EARLY);
    assert_int_equal(count, progress.best_epoch + 20);
    double least = INFINITY, loss;
    for (size_t i = 0; i < count; i++) least = fmin(least, curve[i].validation_loss);
    assert_ok(plx_trainer_test(trainer, held.patterns, &loss, &err));
    assert_near(loss, least, 1e-6);
    assert_true(progress.validation_loss > loss);
    plx_trainer_destroy(trainer);
    sample_free(&set), sample_free(&held);
    plx_net_destroy(net);
}

static void divergence_keeps_the_best_weights(void **state) {
    (void)state;
    for (size_t batch = 1; batch < 1000; batch *= 10) {
        plx_net *net = layered_net(small, "relu", "identity");
        sample set = sample_for(net, 100, 1, false);
        plx_trainer *trainer =
            trainer_for(net, (plx_trainer_options){.rule = "sgd", .batch = batch});
        run_epochs(trainer, set.patterns, (plx_run_options){.epochs = 3});
        double before, after;
        assert_ok(plx_trainer_test(trainer, set.patterns, &before, &err));
        assert_ok(plx_trainer_set(trainer, &(plx_setting){"rate", 1000}, 1, &err));
        plx_run_options run = {.struct_size = sizeof run, .epochs = 50};
        assert_fails(plx_trainer_run(trainer, set.patterns, &run, &err), PLX_ERR_DIVERGED,
                     "diverged in epoch");
        assert_ok(plx_trainer_test(trainer, set.patterns, &after, &err));
        assert_true(after < 1.5 * before);
        plx_trainer_destroy(trainer);
        sample_free(&set);
        plx_net_destroy(net);
    }
}

/* The same inputs, and one target changed in a row that no fingerprint looks at. */
static void a_changed_validation_set_is_judged_afresh(void **state) {
    (void)state;
    plx_net *net = layered_net(small, "tanh", "identity");
    sample set = sample_for(net, 300, 1, false);
    plx_trainer *trainer = trainer_for(net, (plx_trainer_options){0});
    plx_run_options run = {.epochs = 30, .validation = set.patterns};
    run_epochs(trainer, set.patterns, run);
    ((float *)set.spec.targets)[3] = 100;
    double before, after;
    assert_ok(plx_trainer_test(trainer, set.patterns, &before, &err));
    run_epochs(trainer, set.patterns, run);
    assert_ok(plx_trainer_test(trainer, set.patterns, &after, &err));
    assert_true(after < before);
    assert_near(plx_trainer_progress(trainer)->best_loss, after, 1e-6);
    plx_trainer_destroy(trainer);
    sample_free(&set);
    plx_net_destroy(net);
}

static void an_outlier_is_not_divergence(void **state) {
    (void)state;
    plx_net *net = layered_net(small, "tanh", "identity");
    sample set = sample_for(net, 1000, 1, false);
    ((float *)set.spec.targets)[3] = 10000;
    assert_near(train_for(net, (plx_trainer_options){0}, set.patterns, 2), 1e8 / 1000, 0.01);
    sample_free(&set);
    plx_net_destroy(net);
}

typedef struct meddler {
    plx_net *net;
    plx_trainer *trainer;
    const plx_patterns *patterns;
    float bias_change;
} meddler;

static bool meddle(void *context, const plx_progress *progress) {
    meddler *self = context;
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_unit last = (plx_unit)self->net->n_units - 1;
    (void)progress;
    assert_ok(plx_net_get_unit(self->net, last, &spec, &err));
    spec.x++, spec.bias += self->bias_change;
    assert_ok(plx_net_set_unit(self->net, last, &spec, &err));
    assert_fails(plx_trainer_run(self->trainer, self->patterns, NULL, &err), PLX_ERR_ARGUMENT,
                 "running already");
    if (self->bias_change)
        assert_ok(plx_trainer_set(self->trainer, &(plx_setting){"rate", 1000}, 1, &err));
    return true;
}

static void moving_a_unit_does_not_change_a_run(void **state) {
    (void)state;
    meddler runs[2] = {0};
    for (int i = 0; i < 2; i++) {
        runs[i].net = layered_net(small, "tanh", "identity");
        runs[i].trainer = trainer_for(runs[i].net, (plx_trainer_options){.rule = "rprop"});
        sample set = sample_for(runs[i].net, 30, 1, false),
               held = sample_for(runs[i].net, 30, 2, false);
        runs[i].patterns = set.patterns;
        run_epochs(runs[i].trainer, set.patterns,
                   (plx_run_options){.epochs = 200,
                                     .validation = held.patterns,
                                     .patience = 5,
                                     .progress = i ? meddle : NULL,
                                     .context = &runs[i]});
        plx_trainer_destroy(runs[i].trainer);
        sample_free(&set), sample_free(&held);
    }
    assert_params_near(&runs[1].net->weights, &runs[0].net->weights, 0);
    plx_net_destroy(runs[0].net), plx_net_destroy(runs[1].net);
}

static void divergence_after_an_edit_leaves_finite_weights(void **state) {
    (void)state;
    meddler self = {.net = layered_net(wide, "relu", "identity"), .bias_change = 0.1f};
    sample set = sample_for(self.net, 5000, 1, false);
    self.trainer = trainer_for(self.net, (plx_trainer_options){.rule = "sgd", .batch = 32});
    self.patterns = set.patterns;
    plx_run_options run = {.struct_size = sizeof run, .progress = meddle, .context = &self};
    assert_fails(plx_trainer_run(self.trainer, set.patterns, &run, &err), PLX_ERR_DIVERGED,
                 "epoch 1");
    assert_true(plx_params_finite(&self.net->weights));
    plx_trainer_destroy(self.trainer);
    sample_free(&set);
    plx_net_destroy(self.net);
}

static plx_status read_sample(void *context, const uint32_t *rows, size_t count, float *inputs,
                              float *targets, float *weights, plx_error *error) {
    const plx_patterns_spec *from = context;
    (void)error;
    for (size_t i = 0; i < count; i++) {
        memcpy(inputs + i * from->n_inputs, from->inputs + rows[i] * from->n_inputs,
               from->n_inputs * sizeof *inputs);
        targets[i] = from->targets[rows[i]], weights[i] = from->weights[rows[i]];
    }
    return PLX_OK;
}

/* Several windows, so that the next is read while one is learned. */
static void patterns_that_are_read_learn_the_same(void **state) {
    static const size_t batches[] = {1, 16, 1200, PLX_FULL_BATCH};
    (void)state;
    for (size_t b = 0; b < PLX_COUNT_OF(batches); b++) {
        const size_t sizes[] = {2000, 2, 1, 0};
        plx_net *net = layered_net(sizes, NULL, NULL), *twin = layered_net(sizes, NULL, NULL);
        sample set = sample_for(net, 2500, 1, true);
        plx_patterns *read;
        plx_patterns_spec spec = {sizeof spec,         2500, 2000, 1, .read = read_sample,
                                  .context = &set.spec};
        assert_ok(plx_patterns_create(&read, &spec, &err));
        plx_trainer_options options = {.rule = "sgd", .batch = batches[b], .threads = 2};
        assert_near(train_for(net, options, read, 2), train_for(twin, options, set.patterns, 2),
                    1e-5);
        assert_params_near(&net->weights, &twin->weights, 1e-5);
        ((float *)set.spec.inputs)[2000 * 2400 + 3] = NAN;
        plx_trainer *trainer = trainer_for(net, options);
        assert_fails(plx_trainer_run(trainer, read, NULL, &err), PLX_ERR_DATA, "row 2400");
        plx_trainer_destroy(trainer);
        plx_patterns_destroy(read);
        sample_free(&set);
        plx_net_destroy(net), plx_net_destroy(twin);
    }
}

static void a_weight_of_two_is_a_pattern_twice(void **state) {
    (void)state;
    const float inputs[] = {1, 0, 0, 1, 0, 1}, class_weights[] = {1, 2};
    const uint32_t classes[] = {0, 1, 1};
    plx_net *nets[2];
    for (int i = 0; i < 2; i++) {
        nets[i] = layered_net((size_t[]){2, 2, 0}, NULL, "softmax");
        plx_patterns *patterns;
        plx_patterns_spec spec = {sizeof spec,
                                  i ? 3 : 2,
                                  2,
                                  2,
                                  .inputs = inputs,
                                  .classes = classes,
                                  .class_weights = i ? NULL : class_weights};
        assert_ok(plx_patterns_create(&patterns, &spec, &err));
        train_for(nets[i], (plx_trainer_options){.rule = "quickprop"}, patterns, 3);
        plx_patterns_destroy(patterns);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 1e-6);
    plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
}

/* Adding and removing a unit forces a new plan, in which the momentum must carry on. */
static void state_survives_an_edit_and_runners_follow(void **state) {
    (void)state;
    plx_net *net = layered_net(small, NULL, NULL), *twin = layered_net(small, NULL, NULL);
    sample set = sample_for(net, 40, 1, false);
    plx_runner *runner;
    assert_ok(plx_runner_create(&runner, net, NULL, &err));
    plx_trainer *trainer = trainer_for(net, (plx_trainer_options){.batch = 8});
    run_epochs(trainer, set.patterns, (plx_run_options){.epochs = 2});
    plx_unit extra;
    assert_ok(plx_net_add_units(net, 1, NULL, &extra, &err));
    assert_ok(plx_net_add_link(net, extra, extra - 1, 0, 1, NULL, &err));
    assert_ok(plx_net_remove_unit(net, extra, &err));
    float got[2];
    assert_ok(plx_runner_run(runner, set.spec.inputs, 1, got, &err));
    run_epochs(trainer, set.patterns, (plx_run_options){.epochs = 2});
    train_for(twin, (plx_trainer_options){.batch = 8}, set.patterns, 4);
    assert_ok(plx_runner_run(runner, set.spec.inputs, 1, got, &err));
    float *want = answers_of(twin, (plx_runner_options){0}, set.spec.inputs, 1);
    assert_memory_equal(got, want, sizeof got);
    free(want);
    plx_runner_destroy(runner);
    plx_trainer_destroy(trainer);
    sample_free(&set);
    plx_net_destroy(net), plx_net_destroy(twin);
}

static bool has_callers_mode(void *context, const plx_progress *progress) {
    volatile float tiny = 1e-38f, one = 1, three = 3;
    (void)progress;
    return *(bool *)context = tiny / 16 != 0 && one / three * three < 1;
}

static void the_callers_float_mode_is_kept(void **state) {
    (void)state;
    plx_net *net = layered_net(small, NULL, NULL), *twin = layered_net(small, NULL, NULL);
    sample set = sample_for(net, 40, 1, false);
    train_for(twin, (plx_trainer_options){0}, set.patterns, 1);
    plx_trainer *trainer = trainer_for(net, (plx_trainer_options){0});
    bool within = false, after = false;
    fesetround(FE_DOWNWARD);
    run_epochs(trainer, set.patterns,
               (plx_run_options){.progress = has_callers_mode, .context = &within});
    has_callers_mode(&after, NULL);
    fesetround(FE_TONEAREST);
    assert_true(within && after);
    assert_params_near(&net->weights, &twin->weights, 0);
    plx_trainer_destroy(trainer);
    sample_free(&set);
    plx_net_destroy(net), plx_net_destroy(twin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_change_no_byte),
        cmocka_unit_test(a_run_in_pieces_is_one_run),
        cmocka_unit_test(early_stopping_ends_on_the_best_weights),
        cmocka_unit_test(divergence_keeps_the_best_weights),
        cmocka_unit_test(a_changed_validation_set_is_judged_afresh),
        cmocka_unit_test(an_outlier_is_not_divergence),
        cmocka_unit_test(moving_a_unit_does_not_change_a_run),
        cmocka_unit_test(divergence_after_an_edit_leaves_finite_weights),
        cmocka_unit_test(patterns_that_are_read_learn_the_same),
        cmocka_unit_test(a_weight_of_two_is_a_pattern_twice),
        cmocka_unit_test(state_survives_an_edit_and_runners_follow),
        cmocka_unit_test(the_callers_float_mode_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
