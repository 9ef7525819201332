/* Gradients and derivatives against finite differences. */
#include "graph/head.h"
#include "math/activations.h"
#include "support/gradients.h"

static void check_net(uint64_t seed, const char *device, plx_loss loss) {
    plx_net *net = seeded_net(seed);
    for (size_t u = 0; loss == PLX_LOSS_CROSS_ENTROPY && u < net->n_units; u++)
        if (plx_is_output(&net->units[u]) && !plx_is_softmax(&net->units[u]))
            net->units[u].activation = 0;
    sample set = sample_for(net, 20, seed, seed % 2);
    assert_gradient(net, (plx_trainer_options){.loss = loss, .device = device}, set.patterns);
    sample_free(&set);
    plx_net_destroy(net);
}

static void gradients_match_finite_differences(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 40; seed++)
        for (int form = 0; form < 4; form++)
            check_net(seed, form & 1 ? "cpu" : "reference",
                      form & 2 ? PLX_LOSS_SQUARED : PLX_LOSS_CROSS_ENTROPY);
}

static void products_have_true_gradients(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        plx_net *net = net_with_products(seed / 2);
        sample set = sample_for(net, 20, seed, false);
        ((float *)set.spec.inputs)[0] = 0; /* a factor of 0 */
        assert_gradient(net, (plx_trainer_options){.device = seed % 2 ? "cpu" : "reference"},
                        set.patterns);
        sample_free(&set);
        plx_net_destroy(net);
    }
}

/* One unit gives y = (2 x0) (3 x1) = 6 for x = (1, 1), and the target is 7. */
static void snns_rules_take_a_product_for_a_sum(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){2, 1, 0}, NULL, "product");
    plx_link first = plx_net_next_link(net, 0);
    assert_ok(plx_net_set_weight(net, first, 2, &err));
    assert_ok(plx_net_set_weight(net, plx_net_next_link(net, first), 3, &err));
    plx_patterns *patterns;
    plx_patterns_spec spec = {sizeof spec, 1, 2, 1, (float[]){1, 1}, .targets = (float[]){7}};
    assert_ok(plx_patterns_create(&patterns, &spec, &err));
    plx_trainer_options options = {
        .rule = "Std_Backpropagation", .settings = &(plx_setting){"rate", 0.1}, .n_settings = 1};
    train_for(net, options, patterns, 1);
    assert_near(*plx_param(&net->weights, (plx_address)(first - 1)), 2.1, 1e-6);
    plx_patterns_destroy(patterns);
    plx_net_destroy(net);
}

/* Steps, and the few others whose slope is 1 by SNNS's convention, are left out. */
static void derivatives_match_finite_differences(void **state) {
    (void)state;
    for (int which = 0; which < PLX_N_ACTS; which++) {
        if (which >= PLX_ACT_perceptron && which <= PLX_ACT_root) continue;
        for (int i = which >= PLX_ACT_rbf_gaussian ? 1 : -6; i <= 6; i++) {
            float s = 0.37f * (float)i, b = 0.42f, slope, unused;
            float rise = plx_act_apply(which, s + 0.004f, b, &unused) -
                         plx_act_apply(which, s - 0.004f, b, &unused);
            plx_act_apply(which, s, b, &slope);
            assert_near(slope, rise / 0.008f, 2e-4);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gradients_match_finite_differences),
                                       cmocka_unit_test(products_have_true_gradients),
                                       cmocka_unit_test(snns_rules_take_a_product_for_a_sum),
                                       cmocka_unit_test(derivatives_match_finite_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
