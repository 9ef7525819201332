/* Gradients through time and through shared weights, against finite differences of the interpreter.
 */
#include <malloc.h>
#include <math.h>

#include "graph/fan_in.h"
#include "math/activations.h"
#include "math/philox.h"
#include "support/engine.h"
#include "train/trainer.h"

enum { STEPS = 12, SECOND_START = 7 };
static const bool starts[STEPS] = {[0] = true, [SECOND_START] = true};

static plx_net *sequential(plx_sequence_shape shape, const size_t *sizes, size_t n_layers) {
    plx_net *net;
    plx_sequence_spec spec = {.struct_size = sizeof spec,
                              .shape = shape,
                              .sizes = sizes,
                              .n_layers = n_layers,
                              .hidden_activation = "tanh",
                              .memory = 0.4,
                              .window = 9,
                              .delays = (size_t[]){3, 4}};
    assert_ok(plx_net_create_for_sequences(&net, &spec, &err));
    assert_ok(plx_net_randomize(net, sizes[1], 0, &err));
    return net;
}

/* Any links among units of mixed functions, of which some are frozen and some are outputs. */
static plx_net *tangle(uint64_t seed) {
    static const char *const functions[] = {"tanh", "logistic", "elliott", "sum"};
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
    uint32_t count = 6 + plx_random_below(&random, 60), one_in = 1 + plx_random_below(&random, 8);
    plx_net *net;
    assert_ok(plx_net_create(&net, &err));
    for (uint32_t u = 0; u < count; u++) {
        plx_unit_spec spec = {.struct_size = sizeof spec,
                              .role = u % 6 == 1   ? PLX_INPUT
                                      : u % 6 == 4 ? PLX_OUTPUT
                                                   : PLX_HIDDEN,
                              .frozen = u % 7 == 3,
                              .initial = plx_random_signed(&random),
                              .activation = functions[plx_random_below(&random, 1 + seed % 4)]};
        assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
    }
    for (uint32_t i = 0; i < count * count; i++)
        if (i % count % 6 != 1 && plx_random_below(&random, one_in) == 0)
            assert_ok(plx_net_add_link(net, i / count, i % count, 0, 0.1f, NULL, &err));
    assert_ok(plx_net_randomize(net, seed, 0, &err));
    assert_ok(plx_net_set_attribute(net, "update", "bptt", &err));
    return net;
}

static double interpreted_loss(const plx_net *net, const plx_patterns_spec *set) {
    double loss = 0;
    for (size_t first = 0; first < STEPS; first += SECOND_START) {
        size_t count = plx_min(SECOND_START, STEPS - first);
        float *outputs = answers_of(net, (plx_runner_options){.keep_state = true},
                                    set->inputs + first * set->n_inputs, count);
        for (size_t i = 0; i < count * set->n_outputs; i++)
            loss += pow(outputs[i] - set->targets[first * set->n_outputs + i], 2);
        free(outputs);
    }
    return loss;
}

static void move(plx_net *net, const plx_params *direction, float distance) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < direction->part[p].count; i++)
            net->weights.part[p].at[i] += distance * direction->part[p].at[i];
}

/* `share` of the loss's derivative is what the rule takes as its gradient. Each weight's part of
 * the direction is drawn apart, so that a fault in any one shows. */
static void check_gradient(plx_net *net, const char *rule, const char *device, double share) {
    sample set = sample_for(net, STEPS, 5, false);
    plx_patterns *patterns;
    set.spec.starts = starts;
    assert_ok(plx_patterns_create(&patterns, &set.spec, &err));
    plx_trainer *trainer = trainer_for(
        net, (plx_trainer_options){.rule = rule, .device = device, .loss = PLX_LOSS_SQUARED});
    plx_params direction = {0};
    double loss, promised = 0, length = 0;
    assert_true(plx_params_fit(&direction, &net->weights));
    assert_ok(plx_trainer_sweep(trainer, patterns, &loss, &err));
    assert_near(loss, interpreted_loss(net, &set.spec), 1e-5);
    trainer->backend->ops->take_gradient(trainer->backend, &direction);
    /* As in SNNS, the bias of a "sum" unit learns although it has no effect. */
    for (size_t u = 0; u < net->n_units; u++)
        if (plx_activation_at(net->units[u].activation)->act == PLX_ACT_sum)
            *plx_param(&direction, net->units[u].bias) = 0;
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 1);
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < direction.part[p].count; i++) {
            float *d = &direction.part[p].at[i], g = *d;
            *d = vf_sign(g) * (0.5f + plx_random_signed(&random));
            promised += (double)g * *d, length += (double)*d * *d;
        }
    float step = (float)(0.01 / sqrt(length));
    move(net, &direction, -step);
    double before = interpreted_loss(net, &set.spec);
    move(net, &direction, 2 * step);
    assert_near((before - interpreted_loss(net, &set.spec)) / (2 * step) * share / promised, 1,
                2e-3);
    plx_params_free(&direction);
    plx_trainer_destroy(trainer);
    plx_patterns_destroy(patterns);
    sample_free(&set);
    plx_net_destroy(net);
}

static void gradients_through_time_match_finite_differences(void **state) {
    (void)state;
    for (int side = 0; side < 2; side++) {
        const char *device = side ? "reference" : "cpu";
        check_gradient(sequential(PLX_ELMAN, (size_t[]){3, 20, 5, 2}, 4), "bptt-adam", device, 0.5);
        check_gradient(sequential(PLX_JORDAN, (size_t[]){3, 7, 17}, 3), "bptt-adam", device, 0.5);
        check_gradient(sequential(PLX_RNN, (size_t[]){2, 33, 3}, 3), "bptt-adam", device, 0.5);
        check_gradient(sequential(PLX_GRU, (size_t[]){3, 18, 5, 2}, 4), "bptt-adam", device, 0.5);
        check_gradient(sequential(PLX_LSTM, (size_t[]){3, 5, 18, 2}, 4), "bptt-adam", device, 0.5);
        for (uint64_t seed = 1; seed <= 12; seed++) {
            check_gradient(tangle(seed), "bptt-adam", device, 0.5);
            check_gradient(tangle(seed), "bptt-batch", device, 1);
        }
    }
}

static void recurrent_nets_learn_as_on_the_reference(void **state) {
    static const char *const rules[] = {"context-sgd", "context-momentum", "bptt-adam", "bptt"};
    (void)state;
    for (size_t form = 0; form < 2 * PLX_COUNT_OF(rules); form++) {
        plx_net *nets[2];
        for (int side = 0; side < 2; side++) {
            nets[side] = sequential(form >= 6 ? PLX_RNN : form & 1, (size_t[]){3, 19, 2}, 3);
            sample set = sample_for(nets[side], 40, 1, true);
            plx_trainer_options options = {.rule = rules[form / 2],
                                           .device = side ? "reference" : "cpu"};
            train_for(nets[side], options, set.patterns, 2);
            sample_free(&set);
        }
        assert_params_near(&nets[0]->weights, &nets[1]->weights, 1e-5);
        plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
    }
}

static void gradients_of_shared_weights_match_finite_differences(void **state) {
    (void)state;
    for (size_t form = 0; form < 8; form++) {
        plx_net *net = sequential(PLX_TDNN, (size_t[]){1 + form, 2 + 5 * form, 16, 3}, 4);
        if (form & 2) assert_ok(plx_net_remove_link(net, plx_net_next_link(net, 0), &err));
        check_gradient(net, "batch", form & 1 ? "reference" : "cpu", 0.5);
    }
}

static void convolutions_learn_as_the_reference_does(void **state) {
    static const char *const rules[] = {"time-delay", "momentum", "adam", "scg"};
    (void)state;
    for (size_t form = 0; form < 2 * PLX_COUNT_OF(rules); form++) {
        plx_net *nets[2];
        for (int side = 0; side < 2; side++) {
            nets[side] = sequential(PLX_TDNN, (size_t[]){3, form & 1 ? 16 : 19, 5, 2}, 4);
            sample set = sample_for(nets[side], 40, 1, true);
            plx_trainer_options options = {.rule = rules[form / 2],
                                           .settings = &(plx_setting){NULL, form < 6 ? 0.002 : 0.1},
                                           .n_settings = 1,
                                           .device = side ? "reference" : "cpu"};
            train_for(nets[side], options, set.patterns, 2);
            sample_free(&set);
        }
        assert_params_near(&nets[0]->weights, &nets[1]->weights, 1e-4);
        plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
    }
}

static void runners_step_as_the_interpreter_does(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 24; seed++) {
        const char *device = seed % 2 ? "reference" : "cpu";
        plx_net *net =
            seed > 3 ? tangle(seed / 2) : sequential(seed / 2, (size_t[]){3, 9, 4, 2}, 4);
        sample set = sample_for(net, STEPS, seed, false);
        memset((float *)set.spec.inputs + 5 * net->n_inputs, 0, net->n_inputs * sizeof(float));
        float *got =
            answers_of(net, (plx_runner_options){.device = device}, set.spec.inputs, STEPS);
        float *want =
            answers_of(net, (plx_runner_options){.keep_state = true}, set.spec.inputs, STEPS);
        for (size_t i = 0; i < STEPS * net->n_outputs; i++) assert_near(got[i], want[i], 1e-5);
        free(got), free(want);
        sample_free(&set);
        plx_net_destroy(net);
    }
}

static size_t heap_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

/* What the trainer holds after an epoch. */
static double bytes_for(size_t steps, double window) {
    plx_net *net = sequential(PLX_ELMAN, (size_t[]){1, 16, 1}, 3);
    sample set = sample_for(net, steps, 1, false);
    size_t before = heap_in_use();
    plx_trainer *trainer =
        trainer_for(net, (plx_trainer_options){.rule = "bptt-adam",
                                               .settings = &(plx_setting){"patterns", window},
                                               .n_settings = 1,
                                               .threads = 1});
    run_epochs(trainer, set.patterns, (plx_run_options){0});
    double held = (double)heap_in_use() - (double)before;
    plx_trainer_destroy(trainer);
    sample_free(&set);
    plx_net_destroy(net);
    return held;
}

static void memory_grows_with_the_window_and_not_the_series(void **state) {
    (void)state;
    double usual = bytes_for(1000, 32);
    if (usual == 0) {
        print_message("a sanitizer's allocator does not report to mallinfo2\n");
        skip();
    }
    assert_true(bytes_for(100000, 32) < usual + 20000);
    assert_true(bytes_for(1000, 1000) > usual + 200000);
}

static void what_cannot_run_is_refused(void **state) {
    (void)state;
    plx_net *net = sequential(PLX_ELMAN, (size_t[]){1, 2, 1}, 3);
    plx_trainer *trainer;
    plx_trainer_options options = {.struct_size = sizeof options, .rule = "sgd"};
    assert_fails(plx_trainer_create(&trainer, net, &options, &err), PLX_ERR_GRAPH, "has a cycle");
    options.rule = "JE_BP", options.device = "opencl";
    assert_fails(plx_trainer_create(&trainer, net, &options, &err), PLX_ERR_UNSUPPORTED,
                 "cannot run recurrent nets");
    plx_unit first;
    plx_unit_spec spec = {
        .struct_size = sizeof spec, .role = PLX_HIDDEN, .frozen = true, .group = PLX_CELL_GROUP};
    assert_ok(plx_net_add_units(net, 1, &spec, &first, &err));
    spec.group = 0;
    assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
    assert_ok(plx_net_add_link(net, first, first + 1, 0, 1, NULL, &err));
    plx_runner *runner;
    assert_fails(plx_runner_create(&runner, net, NULL, &err), PLX_ERR_GRAPH, "leads to no output");
    plx_net_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_through_time_match_finite_differences),
        cmocka_unit_test(recurrent_nets_learn_as_on_the_reference),
        cmocka_unit_test(gradients_of_shared_weights_match_finite_differences),
        cmocka_unit_test(convolutions_learn_as_the_reference_does),
        cmocka_unit_test(runners_step_as_the_interpreter_does),
        cmocka_unit_test(memory_grows_with_the_window_and_not_the_series),
        cmocka_unit_test(what_cannot_run_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
