/* Compiled plans against the reference device and the interpreter, on every instruction set. */
#include "data/patterns.h"
#include "kernels/cpu/net.h"
#include "plan/plan.h"
#include "support/engine.h"
#include "train/selftest.h"

enum { N_NETS = 40 };

static void on_each_isa(void (*check)(uint64_t seed), uint64_t n_seeds) {
    for (size_t i = 0; plx_kernels_at(i); i++) {
        setenv("PLEXA_ISA", plx_kernels_at(i)->isa, 1);
        for (uint64_t seed = 1; seed <= n_seeds; seed++) check(seed + 1000 * i);
    }
    unsetenv("PLEXA_ISA");
}

static void compare_recall(const plx_net *net, uint64_t seed) {
    size_t count = 1 + seed * 7 % 110, width = net->n_outputs;
    sample set = sample_for(net, count, seed, false);
    const float *inputs = set.spec.inputs;
    float *got = answers_of(net, (plx_runner_options){.device = "cpu"}, inputs, count);
    float *plain = answers_of(net, (plx_runner_options){.device = "reference"}, inputs, count);
    float *want = answers_of(net, (plx_runner_options){.keep_state = true}, inputs, count);
    for (size_t i = 0; i < count * width; i++) assert_near(got[i], want[i], 2e-5);
    for (size_t i = 0; i < count * width; i++) assert_near(plain[i], want[i], 2e-5);
    float *alone = answers_of(net, (plx_runner_options){0}, inputs, 1);
    assert_memory_equal(alone, got, width * sizeof *got);
    free(got), free(plain), free(want), free(alone);
    sample_free(&set);
}

static void check_recall(uint64_t seed) {
    plx_net *net = seeded_net(seed);
    compare_recall(net, seed);
    plx_net_destroy(net);
}

static void inference_agrees(void **state) {
    (void)state;
    on_each_isa(check_recall, N_NETS);
}

/* Outputs that fill their panels are written straight into the caller's rows. */
static void check_whole_panels(uint64_t seed) {
    plx_net *net = layered_net((size_t[]){7, 20, 16 * (seed % 6 + 1), 0}, NULL, NULL);
    compare_recall(net, seed);
    plx_net_destroy(net);
}

static void inference_in_place_agrees(void **state) {
    (void)state;
    on_each_isa(check_whole_panels, 15);
}

/* Thin blocks, chains that are turned into columns, and weights too many for the cache. */
static plx_net *shaped_net(uint64_t seed) {
    static const size_t shapes[][6] = {{32, 1},         {77, 2, 40},    {5, 131, 3},
                                       {9, 200, 4},     {3, 3, 1},      {13, 17, 7},
                                       {8, 8, 8, 8, 2}, {2, 35, 5, 18}, {530, 501, 5}};
    size_t which = seed % PLX_COUNT_OF(shapes);
    plx_net *net = layered_net(shapes[which], "tanh", which == 5 ? "softmax" : "logistic");
    if (which == 2) assert_ok(plx_net_remove_link(net, plx_net_find_link(net, 20, 137), &err));
    if (which == 3) assert_ok(plx_net_add_link(net, 20, 210, 0, 0.5f, NULL, &err));
    return net;
}

static void check_shaped_recall(uint64_t seed) {
    plx_net *net = shaped_net(seed);
    compare_recall(net, seed);
    plx_net_destroy(net);
}

static void inference_agrees_on_special_shapes(void **state) {
    (void)state;
    on_each_isa(check_shaped_recall, 36);
}

/* Trains one net on the CPU and its twin on the reference device, and frees both and the rows. */
static void compare_devices(plx_net *net, plx_net *twin, sample set, plx_trainer_options options,
                            uint64_t epochs) {
    options.device = "cpu";
    double loss = train_for(net, options, set.patterns, epochs);
    options.device = "reference";
    assert_near(loss, train_for(twin, options, set.patterns, epochs), 1e-4);
    assert_params_near(&net->weights, &twin->weights, 2e-5);
    sample_free(&set);
    plx_net_destroy(net), plx_net_destroy(twin);
}

static void compare_learning(plx_net *(*make)(uint64_t seed), uint64_t seed, size_t batch,
                             size_t count) {
    static const struct {
        const char *rule;
        plx_setting settings[4];
    } rules[] = {{"sgd", {{NULL, 0.01}, {"tolerance", 0}, {"tolerance", 0}, {"tolerance", 0.1}}},
                 {"momentum", {{NULL, 0.004}, {NULL, 0.7}, {NULL, 0.05}, {NULL, 0.1}}},
                 {"decay", {{NULL, 0.01}, {NULL, 0.002}, {NULL, 0}, {NULL, 0.1}}},
                 {"adam", {{NULL, 0.001}, {"epsilon", 0.01}, {"l2", 0.01}, {"decay", 0.1}}}};
    plx_net *net = make(seed), *twin = make(seed);
    sample set = sample_for(net, count, seed, seed % 3 == 0);
    plx_trainer_options options = {.rule = rules[seed % 4].rule,
                                   .settings = rules[seed % 4].settings,
                                   .n_settings = 4,
                                   .batch = batch,
                                   .loss = seed % 5 ? PLX_LOSS_SQUARED : PLX_LOSS_CROSS_ENTROPY,
                                   .unguarded = true};
    compare_devices(net, twin, set, options, 2);
}

static void check_learning(uint64_t seed) {
    static const size_t batches[] = {1, 1, 2, 7, 33, 300, PLX_FULL_BATCH};
    size_t batch = batches[seed / 4 % PLX_COUNT_OF(batches)];
    compare_learning(seeded_net, seed, batch, batch < 100 ? 41 : 530);
}

/* The reference takes long over the large net, so that one gets few patterns. */
static void check_shaped_learning(uint64_t seed) {
    static const size_t batches[] = {1, 5, 14, PLX_FULL_BATCH};
    size_t batch = batches[seed / 9 % PLX_COUNT_OF(batches)];
    compare_learning(shaped_net, seed, batch, batch < 100 || seed % 9 == 8 ? 15 : 300);
}

/* Inputs that feed one unit are read where the caller has them, whole panels or not. */
static plx_net *funnel_net(uint64_t seed) {
    static const size_t shapes[][4] = {{48, 1}, {33, 1}, {79, 1, 5}};
    return layered_net(shapes[seed % PLX_COUNT_OF(shapes)], "tanh", "logistic");
}

static void check_funnel(uint64_t seed) {
    compare_learning(funnel_net, seed, PLX_FULL_BATCH, seed / 12 % 2 ? 9 : 530);
}

static void learning_in_place_agrees(void **state) {
    (void)state;
    on_each_isa(check_funnel, 24);
}

static plx_net *tiny_net(uint64_t seed) {
    static const size_t shapes[][6] = {{2, 1},    {16, 4, 4}, {3, 8, 2, 8, 3}, {7, 16, 16},
                                       {5, 3, 2}, {4, 20, 4}, {32, 9, 32, 17}};
    size_t which = seed / 4 % PLX_COUNT_OF(shapes);
    plx_net *net = layered_net(shapes[which], which % 2 ? "tanh" : "logistic", "logistic");
    if (which == 4) assert_ok(plx_net_remove_link(net, plx_net_find_link(net, 1, 6), &err));
    return net;
}

/* Seeds that divide by 4 take plain descent. */
static void check_tiny(uint64_t seed) {
    plx_net *net = tiny_net(4 * seed);
    compare_recall(net, seed);
    plx_net_destroy(net);
    compare_learning(tiny_net, 4 * seed, 1, 41);
}

/* The library's own sets mask a target with NaN, as past the end of a series. */
static void check_tiny_mask(uint64_t seed) {
    plx_net *net = tiny_net(4 * seed), *twin = tiny_net(4 * seed);
    sample set = sample_for(net, 9, seed, false);
    ((float *)set.patterns->rows.targets)[seed % 9] = NAN;
    plx_trainer_options options = {.rule = "sgd", .batch = 1, .unguarded = true};
    compare_devices(net, twin, set, options, 1);
}

static void tiny_chains_agree(void **state) {
    (void)state;
    on_each_isa(check_tiny, 21);
    on_each_isa(check_tiny_mask, 7);
}

static void learning_agrees_on_special_shapes(void **state) {
    (void)state;
    on_each_isa(check_shaped_learning, 36);
}

static void learning_agrees(void **state) {
    (void)state;
    on_each_isa(check_learning, 56);
}

static void check_percolation(uint64_t seed) {
    plx_net *(*make)(uint64_t) = seed % 9 < 3 ? shaped_net : seeded_net;
    plx_net *nets[] = {make(seed), make(seed)};
    sample set = sample_for(nets[0], 20, seed, seed % 2);
    plx_setting settings[] = {{"rate", 0.1}, {"threshold", 10}, {"tolerance", 0.1}};
    for (int side = 0; side < 2; side++)
        train_for(nets[side],
                  (plx_trainer_options){.rule = "percolation",
                                        .settings = settings,
                                        .n_settings = 3,
                                        .device = side ? "reference" : "cpu"},
                  set.patterns, 3);
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 2e-5);
    sample_free(&set);
    plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
}

static void percolation_agrees(void **state) {
    (void)state;
    on_each_isa(check_percolation, 20);
}

/* Wide enough for the longest runs of deferred steps. */
static void deferred_steps_are_exact(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        plx_net *nets[2];
        sample set;
        for (int side = 0; side < 2; side++) {
            nets[side] = layered_net((size_t[]){37, 270, 3, 0}, "tanh", "logistic");
            set = sample_for(nets[side], 130, 1, false);
            /* In the last case, the first hundred patterns are mostly zeros. */
            for (size_t n = 0; i == 3 && n < 3700; n++)
                if (n % 11) ((float *)set.spec.inputs)[n] = 0;
            plx_setting settings[] = {{NULL, 0.05}, {NULL, i == 1 ? 0.9 : 0.001}};
            train_for(nets[side],
                      (plx_trainer_options){
                          .rule = (const char *[]){"sgd", "momentum", "decay", "sgd"}[i],
                          .in_order = i == 3,
                          .settings = settings,
                          .n_settings = 2,
                          .device = side ? "reference" : "cpu"},
                      set.patterns, 1);
            sample_free(&set);
        }
        assert_params_near(&nets[0]->weights, &nets[1]->weights, 1e-5);
        plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
    }
}

static void check_function(uint64_t seed) {
    size_t n_activations = 1;
    while (plx_activation_at(n_activations)) n_activations++;
    const plx_activation *function = plx_activation_at(seed % n_activations);
    if (function->extra > PLX_EXTRA_SOFTMAX) return;
    plx_net *net = layered_net((size_t[]){5, 6, 0}, NULL, function->entry.name);
    for (plx_unit u = 0; u < net->n_units; u++) {
        plx_unit_spec spec = {.struct_size = sizeof spec};
        assert_ok(plx_net_get_unit(net, u, &spec, &err));
        spec.output = plx_output_entry(u % PLX_N_OUTPUTS)->name;
        spec.bias = fabsf(spec.bias);
        assert_ok(plx_net_set_unit(net, u, &spec, &err));
    }
    plx_site site;
    assert_ok(plx_net_add_site(net, 8, "Inhibit", plx_site_entry(seed % 9)->name, &site, &err));
    for (plx_unit u = 0; u < 2; u++) assert_ok(plx_net_add_link(net, u, 8, site, 0.7f, NULL, &err));
    compare_recall(net, seed);
    plx_net_destroy(net);
}

static void every_function_agrees(void **state) {
    (void)state;
    on_each_isa(check_function, 100);
}

static void random_nets_reach_every_kind_of_block(void **state) {
    (void)state;
    size_t seen[PLX_N_OP_KINDS] = {0}, n_sourceless = 0, n_copied = 0, n_scattered = 0;
    for (uint64_t seed = 1; seed <= N_NETS; seed++) {
        plx_net *net = seeded_net(seed);
        plx_plan plan;
        assert_ok(plx_plan_build(&plan, net, &(plx_plan_options){.has_thin = true}, &err));
        n_scattered += !plan.has_plain_head;
        for (size_t n = 0; n < plan.n_stages; n++)
            for (size_t b = 0; b < plan.stages[n].n_products; b++) {
                const plx_op *block = &plan.stages[n].products[b];
                seen[block->kind]++;
                n_sourceless += !block->source;
                n_copied += block->kind == PLX_OP_DENSE && plan.segments[block->segment].origins;
            }
        plx_plan_free(&plan);
        plx_net_destroy(net);
    }
    assert_true(seen[PLX_OP_SPARSE] && n_sourceless && n_sourceless < seen[PLX_OP_SPARSE] &&
                n_scattered);
    assert_true(n_copied && n_copied < seen[PLX_OP_DENSE]);
}

static void few_targets_make_a_thin_block_where_allowed(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 16; seed++) {
        plx_net *net = shaped_net(seed / 2);
        plx_plan plan;
        assert_ok(plx_plan_build(&plan, net, &(plx_plan_options){.has_thin = seed % 2}, &err));
        size_t n_thin = 0;
        for (size_t n = 1; n < plan.n_stages; n++)
            n_thin += plan.stages[n].products->kind == PLX_OP_THIN;
        assert_int_equal(n_thin, seed % 2 && seed < 8);
        plx_plan_free(&plan);
        plx_net_destroy(net);
    }
}

static void single_links_compile_as_a_bundle_does(void **state) {
    (void)state;
    plx_net *bulk = layered_net((size_t[]){20, 30, 0}, NULL, NULL);
    plx_net *singly = layered_net((size_t[]){20, 30, 0}, NULL, NULL);
    for (plx_link link = 0; (link = plx_net_next_link(bulk, link));) {
        plx_link_info info = {.struct_size = sizeof info};
        assert_ok(plx_net_get_link(bulk, link, &info, &err));
        assert_ok(plx_net_remove_link(singly, link, &err));
    }
    plx_net *direct;
    assert_ok(plx_net_create(&direct, &err));
    for (plx_unit u = 0; u < 50; u++) {
        plx_unit_spec spec = {.struct_size = sizeof spec};
        assert_ok(plx_net_get_unit(bulk, u, &spec, &err));
        assert_ok(plx_net_add_units(direct, 1, &spec, NULL, &err));
    }
    for (plx_link link = 0; (link = plx_net_next_link(bulk, link));) {
        plx_link_info info = {.struct_size = sizeof info};
        assert_ok(plx_net_get_link(bulk, link, &info, &err));
        plx_net *both[] = {direct, singly};
        for (int i = 0; i < 2; i++)
            assert_ok(plx_net_add_link(both[i], info.source, info.target, 0, (float)info.weight,
                                       NULL, &err));
    }
    sample set = sample_for(bulk, 9, 1, false);
    float *want = answers_of(bulk, (plx_runner_options){0}, set.spec.inputs, 9);
    plx_net *nets[] = {bulk, direct, singly};
    for (int i = 0; i < 3; i++) {
        plx_plan plan;
        assert_ok(plx_plan_build(&plan, nets[i], &(plx_plan_options){.has_thin = true}, &err));
        assert_int_equal(plan.stages[1].n_products, 1);
        assert_int_equal(plan.stages[1].products[0].kind, PLX_OP_DENSE);
        assert_int_equal(!plan.segments[plan.stages[1].products[0].segment].origins, i == 0);
        float *got = answers_of(nets[i], (plx_runner_options){0}, set.spec.inputs, 9);
        assert_memory_equal(got, want, sizeof(float[9][30]));
        free(got);
        plx_plan_free(&plan);
        plx_net_destroy(nets[i]);
    }
    free(want);
    sample_free(&set);
}

static void a_named_device_is_used_or_refused(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){2, 2, 0}, NULL, "rm");
    plx_runner *runner;
    plx_runner_options options = {.struct_size = sizeof options, .device = "cpu"};
    assert_fails(plx_runner_create(&runner, net, &options, &err), PLX_ERR_UNSUPPORTED, "reference");
    options.device = "abacus";
    assert_fails(plx_runner_create(&runner, net, &options, &err), PLX_ERR_ARGUMENT, "abacus");
    assert_ok(plx_runner_create(&runner, net, NULL, &err));
    assert_string_equal(plx_runner_device(runner), "reference");
    plx_runner_destroy(runner);
    plx_net_destroy(net);
}

static void the_selftest_passes(void **state) {
    (void)state;
    assert_ok(plx_selftest("cpu", NULL, &err));
}

static void the_selftest_fails_a_step_of_the_wrong_size(void **state) {
    (void)state;
    const char *const rules[] = {"sgd", "momentum", "decay", "batch", "chunk", "adam"};
    for (size_t i = 0; i < PLX_COUNT_OF(rules); i++) {
        const plx_rule *rule = plx_rule_named(rules[i]);
        assert_ok(plx_selftest_rule(&plx_device_cpu, rule, 1, NULL, &err));
        assert_int_equal(plx_selftest_rule(&plx_device_cpu, rule, 1.05, NULL, &err),
                         PLX_ERR_UNSUPPORTED);
        assert_non_null(strstr(err.message, "weight changes"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inference_agrees),
        cmocka_unit_test(inference_in_place_agrees),
        cmocka_unit_test(inference_agrees_on_special_shapes),
        cmocka_unit_test(learning_agrees),
        cmocka_unit_test(tiny_chains_agree),
        cmocka_unit_test(learning_agrees_on_special_shapes),
        cmocka_unit_test(learning_in_place_agrees),
        cmocka_unit_test(few_targets_make_a_thin_block_where_allowed),
        cmocka_unit_test(percolation_agrees),
        cmocka_unit_test(deferred_steps_are_exact),
        cmocka_unit_test(every_function_agrees),
        cmocka_unit_test(random_nets_reach_every_kind_of_block),
        cmocka_unit_test(single_links_compile_as_a_bundle_does),
        cmocka_unit_test(a_named_device_is_used_or_refused),
        cmocka_unit_test(the_selftest_passes),
        cmocka_unit_test(the_selftest_fails_a_step_of_the_wrong_size)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
