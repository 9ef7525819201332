/* Exported C is compiled with warnings as errors, and must answer as the interpreter does. */
#include <dlfcn.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "math/activations.h"
#include "support/layers.h"

enum { COUNT = 8 };

static void compile(void) {
    char *command[] = {C_COMPILER, "-std=c99",     "-pedantic",          "-Wall",   "-Wextra",
                       "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Werror", "-shared",
                       "-fPIC",    "exported.c",   "-oexported.so",      "-lm",     NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, command[0], NULL, NULL, command, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* It destroys the net. The rows' sizes spread evenly from 1 / `largest` to `largest`. */
static void check_export(plx_net *net, float largest) {
    plx_model *model;
    assert_ok(plx_model_wrap(&model, net, NULL, NULL, &err));
    assert_ok(plx_model_export(model, "exported.c", NULL, NULL, &err));
    compile();
    void *library = dlopen("./exported.so", RTLD_NOW);
    assert_non_null(library);
    void (*run)(const float *, float *) = dlsym(library, "exported_run");
    sample set = sample_for(net, COUNT, 1, false);
    for (size_t i = 0; i < COUNT * net->n_inputs; i++) {
        size_t row = i / net->n_inputs;
        ((float *)set.spec.inputs)[i] *= powf(largest, 2.0f * (float)row / (COUNT - 1) - 1);
    }
    float *want =
        answers_of(net, (plx_runner_options){.device = "reference"}, set.spec.inputs, COUNT);
    float *got = plx_calloc(net->n_outputs, sizeof *got);
    for (size_t row = 0; row < COUNT; row++) {
        run(set.spec.inputs + row * net->n_inputs, got);
        for (size_t k = 0; k < net->n_outputs; k++)
            assert_near(got[k], want[row * net->n_outputs + k], 1e-5);
    }
    free(got), free(want);
    sample_free(&set);
    dlclose(library);
    plx_model_destroy(model);
    unlink("exported.c"), unlink("exported.h"), unlink("exported.so");
}

static void random_nets_answer_the_same(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) check_export(seeded_net(seed), 1);
}

/* Two plain units, and then one with each site function. */
static void add_outputs(plx_net *net, const char *activation) {
    for (size_t i = 0; i < 2 || plx_site_entry(i - 2); i++) {
        plx_unit_spec spec = {sizeof spec, PLX_OUTPUT, .activation = activation,
                              .output = plx_output_entry(i < 2 ? 0 : i % PLX_N_OUTPUTS)->name,
                              .bias = 0.3f};
        plx_unit unit;
        plx_site site = 0;
        plx_link link;
        assert_ok(plx_net_add_units(net, 1, &spec, &unit, &err));
        assert_ok(plx_net_add_link(net, 0, unit, 0, 2.5f, &link, &err));
        assert_ok(plx_net_set_window(net, link, (plx_window){0.2f, 0.8f}, &err));
        if (i >= 2)
            assert_ok(plx_net_add_site(net, unit, i % 2 ? "Inhibit" : "a",
                                       plx_site_entry(i - 2)->name, &site, &err));
        for (plx_unit source = 1; source < 3; source++)
            assert_ok(plx_net_add_link(net, source, unit, site, 0.9f * (float)source, NULL, &err));
    }
}

static void every_function_answers_the_same(void **state) {
    (void)state;
    plx_net *net;
    assert_ok(plx_net_create(&net, &err));
    for (size_t i = 0; i < 3; i++) {
        plx_unit_spec spec = {sizeof spec, i == 1 ? PLX_DUAL : PLX_INPUT,
                              .output = i == 2 ? "clip-01" : NULL};
        assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
    }
    for (size_t i = 0; plx_activation_at(i); i++)
        if (plx_activation_at(i)->extra <= PLX_EXTRA_WINDOW)
            add_outputs(net, plx_activation_entry(i)->name);
    check_export(net, 1);
}

/* Its weights are powers of two, so that both sides round even a sine's large sum alike. */
static plx_net *net_of_single_links(void) {
    static const float weights[] = {1, -0x1p-10f, 0x1p10f, -1};
    plx_net *net;
    plx_unit unit;
    assert_ok(plx_net_create(&net, &err));
    assert_ok(plx_net_add_units(net, 1, &(plx_unit_spec){sizeof(plx_unit_spec), .role = PLX_INPUT},
                                NULL, &err));
    for (size_t i = 0; plx_activation_at(i); i++)
        for (size_t w = 0; w < PLX_COUNT_OF(weights) && !plx_activation_at(i)->extra; w++) {
            plx_unit_spec spec = {sizeof spec, PLX_OUTPUT, .bias = 0.5f,
                                  .activation = plx_activation_entry(i)->name};
            assert_ok(plx_net_add_units(net, 1, &spec, &unit, &err));
            assert_ok(plx_net_add_link(net, 0, unit, 0, weights[w], NULL, &err));
        }
    return net;
}

static void large_and_small_inputs_answer_the_same(void **state) {
    (void)state;
    check_export(net_of_single_links(), 1e7f);
    for (uint64_t seed = 1; seed <= 6; seed++) {
        plx_net *net = layered_net((size_t[]){2, 9, 3, 0}, seed % 2 ? "relu" : "tanh",
                                   seed % 3 ? "softmax" : "logistic");
        assert_ok(plx_net_randomize(net, seed, seed > 3 ? 1e3f : 1e-3f, &err));
        check_export(net, 1e7f);
    }
}

static void layer_normalisation_answers_the_same(void **state) {
    static const char *const activations[] = {"silu", "gelu", "elu", "softplus", "exp"};
    (void)state;
    for (size_t i = 0; i < PLX_COUNT_OF(activations); i++)
        check_export(normalised_net(5, 3 + 19 * i, activations[i]), i % 2 ? 1e4f : 1);
}

static void what_cannot_be_exported_leaves_no_file(void **state) {
    (void)state;
    plx_model *model;
    assert_ok(
        plx_model_wrap(&model, layered_net((size_t[]){2, 2, 0}, NULL, "bam"), NULL, NULL, &err));
    assert_fails(plx_model_export(model, "refused.c", NULL, NULL, &err), PLX_ERR_UNSUPPORTED,
                 "last state");
    assert_int_not_equal(access("refused.c", F_OK), 0);
    assert_int_not_equal(access("refused.h", F_OK), 0);
    plx_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_nets_answer_the_same),
                                       cmocka_unit_test(every_function_answers_the_same),
                                       cmocka_unit_test(large_and_small_inputs_answer_the_same),
                                       cmocka_unit_test(layer_normalisation_answers_the_same),
                                       cmocka_unit_test(what_cannot_be_exported_leaves_no_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
