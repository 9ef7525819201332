/* Fused GRU and LSTM layers on the CPU and on a GPU, against the reference device, which runs their
 * units link by link. train/test_through_time.c holds that to finite differences. */
#include "backend/tracks.h"
#include "graph/cells.h"
#include "support/engine.h"
#include "support/gpu.h"
#include "train/trainer.h"

enum { MAX_ROWS = 700 };

static plx_net *gated(plx_sequence_shape shape, const size_t *sizes, const char *outputs) {
    plx_net *net;
    plx_sequence_spec spec = {
        .struct_size = sizeof spec, .shape = shape, .sizes = sizes, .output_activation = outputs};
    while (sizes[spec.n_layers]) spec.n_layers++;
    assert_ok(plx_net_create_for_sequences(&net, &spec, &err));
    assert_ok(plx_net_randomize(net, sizes[1], 0, &err));
    assert_true(plx_cells_match(net, NULL));
    return net;
}

typedef struct lesson {
    plx_sequence_shape shape;
    size_t sizes[5];
    const char *outputs;
    size_t n_rows, usual_length, window, batch;
} lesson;

/* Sequences of uneven lengths, which cross the windows' ends. */
static plx_net *trained(lesson how, const char *device, int64_t threads, double losses[2]) {
    plx_net *net = gated(how.shape, how.sizes, how.outputs);
    sample set = sample_for(net, how.n_rows, 3, true);
    bool starts[MAX_ROWS] = {0};
    for (size_t i = 0; i < how.n_rows;
         i += 1 + i * 7 % (2 * how.usual_length) + how.usual_length / 2)
        starts[i] = true;
    set.spec.starts = starts;
    plx_patterns *patterns;
    assert_ok(plx_patterns_create(&patterns, &set.spec, &err));
    plx_setting settings[] = {
        {"gradient", PLX_UNFOLDED}, {"depth", (double)how.window}, {"rate", 0.01}};
    plx_trainer *trainer = trainer_for(net, (plx_trainer_options){.rule = "sgd",
                                                                  .settings = settings,
                                                                  .n_settings = 3,
                                                                  .batch = how.batch,
                                                                  .unguarded = true,
                                                                  .device = device,
                                                                  .threads = threads});
    assert_true(plx_has_tracks(trainer->backend));
    assert_int_equal(trainer->backend->plan->steps, strcmp(device, "reference") ? how.window : 0);
    run_epochs(trainer, patterns, (plx_run_options){.epochs = under_oclgrind() ? 1 : 2});
    losses[0] = plx_trainer_progress(trainer)->loss;
    assert_ok(plx_trainer_test(trainer, patterns, &losses[1], &err));
    plx_trainer_destroy(trainer);
    plx_patterns_destroy(patterns);
    sample_free(&set);
    return net;
}

static void compare_on(const char *device) {
    const lesson lessons[] = {{PLX_LSTM, {2, 3, 2}, "identity", 4, 3, 2, 4},
                              {PLX_GRU, {2, 3, 2}, "identity", 4, 3, 2, 4},
                              {PLX_LSTM, {3, 20, 5, 4}, "softmax", 200, 9, 5, 55},
                              {PLX_GRU, {17, 16, 35, 1}, "logistic", 200, 30, 7, 21}};
    for (size_t i = 0; i < (under_oclgrind() ? 2 : PLX_COUNT_OF(lessons)); i++) {
        double want[2], got[2];
        plx_net *plain = trained(lessons[i], "reference", 1, want);
        plx_net *fused = trained(lessons[i], device, 1, got);
        assert_near(got[0], want[0], 1e-5);
        assert_near(got[1], want[1], 1e-5);
        assert_params_near(&fused->weights, &plain->weights, 1e-5);
        plx_net_destroy(plain);
        plx_net_destroy(fused);
    }
}

static void the_cpu_learns_as_the_reference_does(void **state) {
    (void)state;
    compare_on("cpu");
}

static void a_gpu_learns_as_the_reference_does(void **state) {
    (void)state;
    compare_on(gpu_under_test());
}

/* The second has more tracks than a device takes in one call. */
static void threads_change_no_bit(void **state) {
    (void)state;
    const lesson lessons[] = {{PLX_LSTM, {3, 64, 2}, "identity", 700, 20, 16, 512},
                              {PLX_GRU, {3, 64, 2}, "identity", 700, 1, 2, 700}};
    for (size_t i = 0; i < PLX_COUNT_OF(lessons); i++) {
        double one[2], three[2];
        plx_net *alone = trained(lessons[i], "cpu", 1, one);
        plx_net *shared = trained(lessons[i], "cpu", 3, three);
        assert_true(one[0] == three[0] && one[1] == three[1]);
        assert_params_near(&shared->weights, &alone->weights, 0);
        plx_net_destroy(alone);
        plx_net_destroy(shared);
    }
}

static void a_changed_cell_is_not_taken_for_a_standard_one(void **state) {
    (void)state;
    for (plx_sequence_shape shape = PLX_GRU; shape <= PLX_LSTM; shape++) {
        plx_net *net = gated(shape, (size_t[]){2, 3, 2, 0}, NULL);
        for (plx_address single = 0; single < net->n_singles; single++) {
            *plx_param(&net->weights, single) *= 2;
            assert_false(plx_cells_match(net, NULL));
            *plx_param(&net->weights, single) /= 2;
        }
        assert_true(plx_cells_match(net, NULL));
        assert_ok(plx_net_add_link(net, 0, (plx_unit)net->n_units - 1, 0, 1, NULL, &err));
        assert_false(plx_cells_match(net, NULL));
        plx_net_destroy(net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_learns_as_the_reference_does),
        cmocka_unit_test(a_gpu_learns_as_the_reference_does),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(a_changed_cell_is_not_taken_for_a_standard_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
