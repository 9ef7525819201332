/* Gradients and slopes against finite differences. */
#include "learn/trainer.h"
#include "math/philox.h"
#include "math/transfers.h"
#include "support/engine.h"

static double loss_at(plx_trainer *trainer, const sample *set, const plx_params *origin,
                      const plx_params *direction, float distance) {
    plx_net *net = trainer->net;
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < origin->part[p].count; i++)
            net->weights.part[p].at[i] =
                origin->part[p].at[i] + distance * direction->part[p].at[i];
    net->weights_version++;
    double loss;
    assert_ok(plx_trainer_test(trainer, set->patterns, &loss, &err));
    return loss;
}

/* Along a direction that gives each weight a random share of its gradient, so that a wrong sign or
 * size anywhere changes the slope. */
static void check_net(uint64_t seed, const char *device, plx_loss loss) {
    plx_net *net = seeded_net(seed);
    for (size_t u = 0; loss == PLX_LOSS_CROSS_ENTROPY && u < net->n_units; u++)
        if (plx_is_output(&net->units[u]) && !plx_is_softmax(&net->units[u]))
            net->units[u].activation = 0;
    sample set = sample_for(net, 20, seed, seed % 2);
    plx_trainer *trainer = trainer_for(net, (plx_trainer_options){.loss = loss, .device = device});
    plx_params origin = {0}, direction = {0};
    assert_true(plx_params_fit(&origin, &net->weights) &&
                plx_params_fit(&direction, &net->weights));
    plx_params_copy(&origin, &net->weights);
    double sum, promised = 0, length = 0;
    assert_ok(plx_trainer_sweep(trainer, set.patterns, &sum, &err));
    trainer->backend->ops->take_gradient(trainer->backend, &direction);
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 3);
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < origin.part[p].count; i++) {
            float *d = &direction.part[p].at[i], g = *d;
            *d *= 1 + plx_random_signed(&random);
            promised += (double)g * *d, length += (double)*d * *d;
        }
    promised *= (loss == PLX_LOSS_SQUARED ? 2 : 1) / trainer->at.weight_sum;
    float step = (float)(0.01 / sqrt(length + 1e-20));
    double fall = loss_at(trainer, &set, &origin, &direction, -step) -
                  loss_at(trainer, &set, &origin, &direction, step);
    if (length > 1e-6)
        assert_near(fall / (2 * step) / promised, 1, 5e-3);
    else
        assert_near(fall, 0, 1e-5);
    plx_params_free(&origin), plx_params_free(&direction);
    plx_trainer_destroy(trainer);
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

/* Steps, and the few others whose slope is 1 by SNNS's convention, are left out. */
static void slopes_match_finite_differences(void **state) {
    (void)state;
    for (int which = 0; which < PLX_N_TRANSFERS; which++) {
        if (which >= PLX_TRANSFER_perceptron && which <= PLX_TRANSFER_root) continue;
        for (int i = which >= PLX_TRANSFER_rbf_gaussian ? 1 : -6; i <= 6; i++) {
            float s = 0.37f * (float)i, b = 0.42f, slope, unused;
            float rise = plx_transfer_apply(which, s + 0.004f, b, &unused) -
                         plx_transfer_apply(which, s - 0.004f, b, &unused);
            plx_transfer_apply(which, s, b, &slope);
            assert_near(slope, rise / 0.008f, 2e-4);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gradients_match_finite_differences),
                                       cmocka_unit_test(slopes_match_finite_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
