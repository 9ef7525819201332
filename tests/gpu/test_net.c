/* The GPU back end against the reference interpreter and the CPU. */
#include <stdlib.h>
#include <string.h>

#include "support/engine.h"
#include "support/gpu.h"
#include "support/gradients.h"
#include "train/random_net.h"
#include "train/trainer.h"

/* Under Oclgrind, only the net with this many links takes the wide kernels. */
enum { WIDE_LINKS = 3 * 18 + 18 * 2 };

static plx_backend *backend_for(plx_net *net, const char *device, const plx_collectives *peers) {
    plx_backend *backend;
    plx_backend_setup setup = {.net = net, .weights = &net->weights, .peers = peers};
    assert_ok(plx_backend_create(&backend, device, &setup, &err));
    return backend;
}

/* The rows come in two pieces, so that the second adds to the first. */
static double take_gradient(plx_backend *backend, const plx_rows *rows, plx_objective objective,
                            plx_params *gradient) {
    plx_rows first = plx_rows_slice(rows, 0, 1), rest = plx_rows_slice(rows, 1, rows->count - 1);
    if (!under_oclgrind()) backend->ops->accumulate(backend, &first, &objective);
    backend->ops->accumulate(backend, under_oclgrind() ? rows : &rest, &objective);
    backend->ops->take_gradient(backend, gradient);
    double loss = backend->ops->take_loss_sum(backend).loss;
    assert_ok(plx_backend_status(backend, &err));
    return loss;
}

/* On each variant of the kernels, with the rows sent along and with the rows held. */
static void assert_gradients_agree(plx_net *net, const plx_rows *rows, plx_objective objective,
                                   const char *check_name) {
    plx_backend *gpu = backend_for(net, gpu_under_test(), NULL);
    plx_backend *judge = backend_for(net, check_name, NULL);
    plx_params got = {0}, want = {0};
    assert_true(plx_params_fit(&got, &net->weights) && plx_params_fit(&want, &net->weights));
    double loss = take_gradient(judge, rows, objective, &want);
    unsigned last = under_oclgrind() && net->n_links != WIDE_LINKS ? 0 : gpu->n_variants;
    for (gpu->variant = 0; gpu->variant <= last; gpu->variant++) {
        plx_backend_hold(gpu, gpu->variant % 2 ? NULL : rows);
        assert_near(take_gradient(gpu, rows, objective, &got), loss, 1e-5);
        assert_params_near(&got, &want, 2e-4);
    }
    plx_params_free(&got), plx_params_free(&want);
    plx_backend_destroy(gpu), plx_backend_destroy(judge);
}

static void assert_sample_agrees(plx_net *net, size_t count, plx_objective objective,
                                 const char *judge) {
    sample set = sample_for(net, count, count, count % 2);
    assert_gradients_agree(net, &set.patterns->rows, objective, judge);
    sample_free(&set);
    plx_net_destroy(net);
}

static plx_net *small_net(void) {
    for (uint64_t seed = 1;; seed++) {
        plx_net *net = seeded_net(seed);
        if (net->n_singles && net->n_bundles && net->n_units < 30) return net;
        plx_net_destroy(net);
    }
}

static void random_nets_have_the_reference_gradient(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= (under_oclgrind() ? 1 : 16); seed++) {
        plx_objective objective = {.measure = seed % 2 ? PLX_CROSS_ENTROPY : PLX_SQUARED,
                                   .flat_spot = seed % 3 ? 0 : 0.1f,
                                   .tolerance = seed % 4 ? -1 : 0.2f};
        assert_sample_agrees(under_oclgrind() ? small_net() : seeded_net(seed),
                             2 + seed * 37 % (under_oclgrind() ? 5 : 150), objective, "reference");
    }
}

/* Their outputs feed each other, and gather their links through every site function. */
static void irregular_units_learn_as_on_the_reference(void **state) {
    (void)state;
    static const char *const names[] = {"logistic", "softmax", "product", "rbf-gaussian"};
    for (size_t i = 0, row; i < (under_oclgrind() ? 1 : PLX_COUNT_OF(names)); i++) {
        plx_net *net;
        assert_ok(plx_entry_find(plx_activation_entry, "activation", names[i], &row, &err));
        assert_ok(plx_probe_net(&net, row, &err));
        assert_sample_agrees(net, 3, (plx_objective){.tolerance = -1}, "reference");
    }
}

static void both_divergences_match_the_reference(void **state) {
    (void)state;
    for (plx_measure measure = PLX_KL_BINARY + under_oclgrind(); measure <= PLX_KL_NORMALISED;
         measure++)
        assert_sample_agrees(
            layered_net((size_t[]){3, under_oclgrind() ? 3 : 70, 0}, NULL, "logistic"), 2,
            (plx_objective){.measure = measure, .tolerance = -1}, "reference");
}

static void large_shapes_match_the_cpu(void **state) {
    (void)state;
    plx_objective objective = {.measure = PLX_CROSS_ENTROPY, .tolerance = -1};
    if (under_oclgrind()) {
        assert_sample_agrees(layered_net((size_t[]){3, 18, 2, 0}, "tanh", "softmax"), 2, objective,
                             "cpu");
        return;
    }
    assert_sample_agrees(layered_net((size_t[]){1030, 1100, 300, 0}, "tanh", "softmax"), 260,
                         objective, "cpu");
    assert_sample_agrees(layered_net((size_t[]){5, 9, 2, 0}, "tanh", "logistic"), 4201, objective,
                         "cpu");
}

static void bytes_scaling_classes_and_an_order_are_read(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){3, 2, 0}, NULL, "softmax");
    plx_rows rows = {.count = 3,
                     .order = (uint32_t[]){3, 0, 2},
                     .n_inputs = 3,
                     .n_outputs = 2,
                     .bytes = (uint8_t[]){1, 200, 3, 9, 4, 5, 6, 9, 255, 0, 7, 9, 90, 80, 70},
                     .input_stride = 4,
                     .scale = (float[]){0.01f, 0.02f, 0.03f},
                     .offset = (float[]){-1, 0, 1},
                     .classes = (uint32_t[]){1, 0, 0, 1},
                     .weights = (float[]){2, 9, 0.5f, 1}};
    assert_gradients_agree(
        net, &rows, (plx_objective){.measure = PLX_CROSS_ENTROPY, .flat_spot = 0, .tolerance = -1},
        "reference");
    plx_net_destroy(net);
}

static void double_all(void *context, float *values, size_t count) {
    (void)context;
    for (size_t i = 0; i < count; i++) values[i] *= 2;
}

/* The other process has the same rows, so the step is that of twice the rate. */
static void a_step_takes_in_the_gradient_of_other_processes(void **state) {
    (void)state;
    plx_collectives twin = {.sum_floats = double_all};
    plx_net *nets[2];
    for (int i = 0; i < 2; i++) {
        nets[i] = layered_net((size_t[]){3, 4, 2, 0}, "tanh", "logistic");
        plx_backend *backend =
            backend_for(nets[i], i ? "reference" : gpu_under_test(), i ? NULL : &twin);
        sample set = sample_for(nets[i], 3, 1, false);
        plx_step step = {
            .kind = PLX_STEP_sgd, .links = {i ? 0.2f : 0.1f}, .biases = {i ? 0.2f : 0.1f}};
        backend->ops->learn(backend, &set.patterns->rows, &(plx_objective){.tolerance = -1}, &step);
        backend->ops->store(backend);
        plx_backend_destroy(backend);
        sample_free(&set);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 1e-6);
    plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
}

static void adam_and_inference_match_the_reference(void **state) {
    (void)state;
    size_t count = under_oclgrind() ? 5 : 9000;
    plx_net *nets[2];
    float *answers[2];
    for (int i = 0; i < 2; i++) {
        const char *device = i ? "reference" : gpu_under_test();
        nets[i] = layered_net((size_t[]){3, 4, 2, 0}, "tanh", "logistic");
        sample set = sample_for(nets[i], count, 1, false);
        train_for(nets[i], (plx_trainer_options){.batch = count / 200 + 3, .device = device},
                  set.patterns, 1);
        answers[i] =
            answers_of(nets[i], (plx_runner_options){.device = device}, set.spec.inputs, count);
        sample_free(&set);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 1e-5);
    for (size_t i = 0; i < 2 * count; i++) assert_near(answers[0][i], answers[1][i], 1e-5);
    for (int i = 0; i < 2; i++) plx_net_destroy(nets[i]), free(answers[i]);
}

static void products_have_the_reference_gradient(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < (under_oclgrind() ? 1 : 6); seed++)
        assert_sample_agrees(net_with_products(seed), 5, (plx_objective){.tolerance = -1},
                             "reference");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_nets_have_the_reference_gradient),
        cmocka_unit_test(irregular_units_learn_as_on_the_reference),
        cmocka_unit_test(products_have_the_reference_gradient),
        cmocka_unit_test(both_divergences_match_the_reference),
        cmocka_unit_test(large_shapes_match_the_cpu),
        cmocka_unit_test(bytes_scaling_classes_and_an_order_are_read),
        cmocka_unit_test(a_step_takes_in_the_gradient_of_other_processes),
        cmocka_unit_test(adam_and_inference_match_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
