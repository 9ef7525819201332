/* The interpreter against values worked by hand. */
#include <math.h>

#include "support/engine.h"

/* Inputs 0.5 and -2 through weights 3 and 0.25: the terms are 1.5 and -0.5. The bias is 0.25. */
static float one_unit(const char *activation, const char *site_function) {
    plx_net *net;
    plx_site site = 0;
    plx_unit_spec spec = {.struct_size = sizeof spec, .role = PLX_INPUT};
    assert_ok(plx_net_create(&net, &err));
    assert_ok(plx_net_add_units(net, 2, &spec, NULL, &err));
    spec.role = PLX_OUTPUT, spec.activation = activation, spec.bias = 0.25f, spec.initial = 0.5f;
    assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
    if (site_function) assert_ok(plx_net_add_site(net, 2, "Inhibit", site_function, &site, &err));
    assert_ok(plx_net_add_link(net, 0, 2, site, 3, NULL, &err));
    assert_ok(plx_net_add_link(net, 1, 2, site, 0.25f, NULL, &err));
    float *outputs =
        answers_of(net, (plx_runner_options){.device = "reference"}, (float[]){0.5f, -2}, 1);
    float output = *outputs;
    free(outputs);
    plx_net_destroy(net);
    return output;
}

static void functions_give_their_formulas(void **state) {
    const double x = 1.25, q = 2.5 * 2.5 + 2.25 * 2.25, logistic = 1 / (1 + exp(-x));
    const struct {
        const char *activation, *site;
        double want;
    } cases[] = {{"logistic", NULL, logistic},
                 {"tanh", NULL, tanh(x)},
                 {"relu", NULL, x},
                 {"sine", NULL, sin(x)},
                 {"softmax", NULL, 1},
                 {"Act_Identity", NULL, 1},
                 {"Act_LogSym", NULL, logistic - 0.5},
                 {"Act_TanH_Xdiv2", NULL, tanh(x / 2)},
                 {"Act_Elliott", NULL, x / (1 + x)},
                 {"Act_BSB", NULL, 0.25},
                 {"Act_Sinus", NULL, sin(0.1 * x)},
                 {"Act_Exponential", NULL, exp(-x * x / 2)},
                 {"Act_Softmax", NULL, exp(-x)},
                 {"Act_at_least_2", NULL, 0},
                 {"Act_exactly_1", NULL, 1},
                 {"Act_RM", NULL, 0.85 * 0.5 + 0.15 * 0.5},
                 {"Act_Product", NULL, -0.75},
                 {"Act_MinOutPlusWeight", NULL, -1.75},
                 {"Act_Euclid", NULL, sqrt(q)},
                 {"Act_RBF_Gaussian", NULL, exp(-0.25 * q)},
                 {"Act_RBF_MultiQuadratic", NULL, sqrt(q + 0.25)},
                 {"Act_RBF_ThinPlateSpline", NULL, q / 16 * (log(q) / 2 + log(0.25))},
                 {"Logistic_notInhibit", "sum", 1 / (1 + exp(-0.25))},
                 {"sum", "Site_Pi", -1},
                 {"sum", "Site_Produkt", -0.75},
                 {"sum", "Site_Max", 1.5},
                 {"sum", "Site_Min", -0.5},
                 {"sum", "Site_at_most_0", 0}};
    (void)state;
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++)
        assert_near(one_unit(cases[i].activation, cases[i].site), cases[i].want, 1e-6);
}

/* Input 0 feeds unit 2, which feeds output 1, which feeds itself by half. */
static void orders_step_a_cyclic_net(void **state) {
    static const struct {
        const char *update;
        float want[4];
    } cases[] = {{"serial", {0, 1, 1.5f, 1.75f}}, {"synchronous", {0, 0, 1, 1.5f}}};
    (void)state;
    plx_net *net;
    assert_ok(plx_net_create(&net, &err));
    for (int i = 0; i < 3; i++) {
        plx_unit_spec spec = {sizeof spec, (plx_role[]){PLX_INPUT, PLX_OUTPUT, PLX_HIDDEN}[i],
                              .activation = "sum"};
        assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
    }
    assert_ok(plx_net_add_link(net, 0, 2, 0, 1, NULL, &err));
    assert_ok(plx_net_add_link(net, 2, 1, 0, 1, NULL, &err));
    assert_ok(plx_net_add_link(net, 1, 1, 0, 0.5f, NULL, &err));
    plx_runner *runner;
    assert_fails(plx_runner_create(&runner, net, NULL, &err), PLX_ERR_GRAPH, "cycle");
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        float *got = answers_of(net, (plx_runner_options){.update = cases[i].update},
                                (float[]){1, 1, 1, 1}, 4);
        assert_memory_equal(got, cases[i].want, sizeof cases[i].want);
        free(got);
    }
    /* In any fair order the output settles at y = 1 + y / 2. */
    float ones[200];
    for (int i = 0; i < 200; i++) ones[i] = 1;
    for (int i = 0; i < 2; i++) {
        float *got = answers_of(net, (plx_runner_options){.update = i ? "random" : "permutation"},
                                ones, 200);
        assert_near(got[199], 2, 1e-6);
        free(got);
    }
    plx_net_destroy(net);
}

/* Input 0 feeds the constant unit 1, which starts at 5 and feeds output 2. */
static void only_the_topological_order_leaves_a_constant_unit_alone(void **state) {
    static const struct {
        const char *update;
        float want;
    } cases[] = {{"topological", 5}, {"serial", 3}, {"synchronous", 3}};
    (void)state;
    plx_net *net;
    assert_ok(plx_net_create(&net, &err));
    for (plx_unit u = 0; u < 3; u++) {
        plx_unit_spec spec = {sizeof spec, (plx_role[]){PLX_INPUT, PLX_CONSTANT, PLX_OUTPUT}[u],
                              .activation = "sum", .initial = 5};
        assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
        if (u) assert_ok(plx_net_add_link(net, u - 1, u, 0, 1, NULL, &err));
    }
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        float *got =
            answers_of(net, (plx_runner_options){.update = cases[i].update}, (float[]){3, 3, 3}, 3);
        assert_near(got[2], cases[i].want, 0);
        free(got);
    }
    plx_net_destroy(net);
}

static void state_can_be_read_and_set(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){1, 1, 0}, NULL, "rm");
    plx_runner *runner;
    plx_runner_options options = {.struct_size = sizeof options, .keep_state = true};
    float output, activations[2];
    assert_ok(plx_runner_create(&runner, net, &options, &err));
    assert_ok(plx_runner_set_state(runner, (float[]){0, 0.4f}, NULL, &err));
    assert_ok(plx_runner_run(runner, &(float){0}, 1, &output, &err));
    assert_ok(plx_runner_get_state(runner, activations, NULL, &err));
    assert_near(output, 0.85 * 0.4, 1e-7);
    assert_near(activations[1], output, 0);
    /* The output becomes unit 0, and keeps its state. */
    assert_ok(plx_net_add_units(
        net, 1, &(plx_unit_spec){sizeof(plx_unit_spec), PLX_INPUT, .initial = 7}, NULL, &err));
    assert_ok(plx_net_remove_unit(net, 0, &err));
    assert_ok(plx_runner_get_state(runner, activations, NULL, &err));
    assert_near(activations[0], output, 0);
    assert_near(activations[1], 7, 0);
    plx_runner_destroy(runner);
    plx_net_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_give_their_formulas), cmocka_unit_test(orders_step_a_cyclic_net),
        cmocka_unit_test(only_the_topological_order_leaves_a_constant_unit_alone),
        cmocka_unit_test(state_can_be_read_and_set)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
