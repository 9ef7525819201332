/* Layer normalisation, dropout, gathers, embeddings, losses and clipping, on the reference and each
 * ISA. */
#include "kernels/cpu/net.h"
#include "train/trainer.h"

#include "support/layers.h"

static void everywhere(void (*check)(const char *device, uint64_t seed)) {
    for (uint64_t seed = 0; seed < 14; seed++) {
        check("reference", seed);
        for (size_t i = 0; plx_kernels_at(i); i++) {
            setenv("PLEXA_ISA", plx_kernels_at(i)->isa, 1);
            check("cpu", seed);
        }
        unsetenv("PLEXA_ISA");
    }
}

#define CASE(name)                                                                                 \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        everywhere(check_##name);                                                                  \
    }
CASE(layer_norm)
CASE(dropout)
CASE(gather)
CASE(embeddings)
CASE(group_rates)
CASE(losses)
CASE(clipping)

static size_t count_ops(const plx_net *net, plx_plan_options options, plx_op_kind kind) {
    plx_plan plan;
    size_t count = 0;
    assert_ok(plx_plan_build(&plan, net, &options, &err));
    for (size_t i = 0; i < plan.forward.count; i++) count += plan.forward.at[i].kind == kind;
    plx_plan_free(&plan);
    return count;
}

static void the_plan_has_the_operations(void **state) {
    (void)state;
    plx_net *net = normalised_net(30, 20, "relu");
    assert_int_equal(count_ops(net, (plx_plan_options){0}, PLX_OP_NORMALISE), 1);
    assert_int_equal(count_ops(net, (plx_plan_options){0}, PLX_OP_SCALE), 1);
    assert_int_equal(count_ops(net, (plx_plan_options){.drops = true}, PLX_OP_DROPOUT), 1);
    assert_int_equal(count_ops(net, (plx_plan_options){.n_sparse = 25}, PLX_OP_GATHER), 1);
    plx_net_destroy(net);
    for (int has_more = 0; has_more < 2; has_more++) {
        net = embedding_net(21, 3, has_more);
        assert_int_equal(count_ops(net, (plx_plan_options){0}, PLX_OP_BROADCAST), 1);
        assert_int_equal(count_ops(net, (plx_plan_options){0}, PLX_OP_POOL), 1);
        plx_net_destroy(net);
    }
}

/* Neighbouring units and rows must be dropped independently: each count is binomial. */
static void dropout_is_unbiased_and_independent(void **state) {
    enum { N = 300 };
    (void)state;
    double total = 0, along = 0, across = 0, spread = 4 * sqrt(0.25 * 0.75 * N * N);
    for (uint32_t row = 0; row < N; row++)
        for (uint32_t unit = 0; unit < N; unit++) {
            bool here = !plx_dropout_factor(0.25f, plx_dropout_row(7, row), unit);
            total += here;
            along += here && !plx_dropout_factor(0.25f, plx_dropout_row(7, row), unit + 1);
            across += here && !plx_dropout_factor(0.25f, plx_dropout_row(7, row + 1), unit);
        }
    assert_true(fabs(total - 0.25 * N * N) < spread);
    assert_true(fabs(along - 0.0625 * N * N) < spread);
    assert_true(fabs(across - 0.0625 * N * N) < spread);
}

static void dropout_resumes_and_ignores_threads(void **state) {
    (void)state;
    plx_net *nets[2];
    plx_setting settings[] = {
        {"dropout", 0.2}, {"schedule", 1}, {"schedule-epochs", 4}, {"warmup", 0.5}};
    for (int side = 0; side < 2; side++) {
        nets[side] = layered_net((size_t[]){90, 120, 4, 0}, "silu", "identity");
        sample set = sample_for(nets[side], 600, 1, false);
        plx_trainer *trainer = trainer_for(
            nets[side],
            (plx_trainer_options){
                .settings = settings, .n_settings = 4, .batch = 300, .threads = 1 + 2 * side});
        for (int run = 0; run <= side; run++)
            run_epochs(trainer, set.patterns, (plx_run_options){.epochs = side ? 2 : 4});
        plx_trainer_destroy(trainer);
        sample_free(&set);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 0);
    plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
}

static void a_setting_without_effect_is_refused(void **state) {
    static const struct {
        const char *rule, *message;
        plx_setting setting;
    } cases[] = {{"rprop", "takes no schedule", {"schedule", 1}},
                 {"lbfgs", "takes no dropout", {"dropout", 0.1}},
                 {"quickprop", "takes no l2", {"l2", 0.1}},
                 {"adam", "needs the quantile loss", {"quantile", 0.9}},
                 {"adam", "need a schedule", {"schedule-factor", 0.5}}};
    (void)state;
    plx_net *net = layered_net((size_t[]){2, 2, 0}, NULL, "identity");
    plx_trainer *trainer;
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        plx_trainer_options options = {sizeof options, cases[i].rule, &cases[i].setting,
                                       .n_settings = 1};
        assert_fails(plx_trainer_create(&trainer, net, &options, &err), PLX_ERR_ARGUMENT,
                     cases[i].message);
    }
    plx_trainer_options options = {.struct_size = sizeof options, .loss = PLX_LOSS_POISSON};
    assert_fails(plx_trainer_create(&trainer, net, &options, &err), PLX_ERR_ARGUMENT,
                 "such as exp");
    plx_net_destroy(net);
}

/* Ridge regression on one input has w = cov / (var + l2). */
static void lbfgs_finds_the_minimum(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){1, 1, 0}, NULL, "identity");
    plx_patterns *patterns;
    plx_patterns_spec spec = {
        sizeof spec, 4, 1, 1, (float[]){0, 1, 2, 3}, .targets = (float[]){1, 2, 6, 7}};
    assert_ok(plx_patterns_create(&patterns, &spec, &err));
    train_for(net,
              (plx_trainer_options){
                  .rule = "lbfgs", .settings = &(plx_setting){"l2", 0.25}, .n_settings = 1},
              patterns, 20);
    assert_near(*plx_param(&net->weights, (plx_address)(plx_net_next_link(net, 0) - 1)),
                2.75 / (1.25 + 0.25), 1e-3);
    plx_patterns_destroy(patterns);
    plx_net_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(layer_norm),
                                       cmocka_unit_test(dropout),
                                       cmocka_unit_test(gather),
                                       cmocka_unit_test(embeddings),
                                       cmocka_unit_test(group_rates),
                                       cmocka_unit_test(losses),
                                       cmocka_unit_test(clipping),
                                       cmocka_unit_test(the_plan_has_the_operations),
                                       cmocka_unit_test(dropout_is_unbiased_and_independent),
                                       cmocka_unit_test(dropout_resumes_and_ignores_threads),
                                       cmocka_unit_test(a_setting_without_effect_is_refused),
                                       cmocka_unit_test(lbfgs_finds_the_minimum)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
