#include "math/philox.h"
#include "train/trainer.h"

#include "support/gradients.h"

static double loss_at(plx_trainer *trainer, const plx_patterns *patterns, const plx_params *origin,
                      const plx_params *direction, float distance) {
    plx_net *net = trainer->net;
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < origin->part[p].count; i++)
            net->weights.part[p].at[i] =
                origin->part[p].at[i] + distance * direction->part[p].at[i];
    net->weights_version++;
    double loss;
    assert_ok(plx_trainer_follow(trainer, &err));
    assert_ok(plx_trainer_sweep(trainer, patterns, &loss, &err));
    return loss / trainer->at.weight_sum;
}

void assert_gradient(plx_net *net, plx_trainer_options options, const plx_patterns *patterns) {
    plx_trainer *trainer = trainer_for(net, options);
    plx_params origin = {0}, direction = {0};
    assert_true(plx_params_fit(&origin, &net->weights) &&
                plx_params_fit(&direction, &net->weights));
    plx_params_copy(&origin, &net->weights);
    assert_ok(plx_trainer_bind(trainer, patterns, NULL, &err));
    double sum, promised = 0, length = 0;
    assert_ok(plx_trainer_sweep(trainer, patterns, &sum, &err));
    trainer->backend->ops->take_gradient(trainer->backend, &direction);
    plx_random random = plx_random_start(net->n_links, PLX_DRAW_CHECKS, 3);
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < origin.part[p].count; i++) {
            float *d = &direction.part[p].at[i], g = *d;
            *d *= 1 + plx_random_signed(&random);
            promised += (double)g * *d, length += (double)*d * *d;
        }
    promised *= (trainer->options.loss == PLX_LOSS_SQUARED ? 2 : 1) / trainer->at.weight_sum;
    float step = (float)(0.01 / sqrt(length + 1e-20));
    double fall = loss_at(trainer, patterns, &origin, &direction, -step) -
                  loss_at(trainer, patterns, &origin, &direction, step);
    if (length > 1e-6)
        assert_near(fall / (2 * step) / promised, 1, 5e-3);
    else
        assert_near(fall, 0, 1e-5);
    plx_params_free(&origin), plx_params_free(&direction);
    plx_trainer_destroy(trainer);
}

plx_net *net_with_products(uint64_t seed) {
    static const char *const sites[] = {"pi", "product", "max", "min", "sum", "reciprocal"};
    static const char *const joins[] = {"product", "tanh", "min-plus"};
    plx_net *net = layered_net((size_t[]){4, 6, 2, 0}, "logistic", "identity");
    for (size_t i = 0; i < 9; i++) {
        plx_unit unit;
        plx_site site;
        plx_unit_spec spec = {.struct_size = sizeof spec, .activation = joins[i % 3]};
        assert_ok(plx_net_add_units(net, 1, &spec, &unit, &err));
        assert_ok(plx_net_add_site(net, unit, NULL, sites[(seed + i) % 6], &site, &err));
        for (plx_unit n = 0; n < 5; n++) {
            float weight = 0.6f + 0.35f * (float)((seed + i + 2 * n) % 5);
            assert_ok(plx_net_add_link(net, n ? 4 + (n + i) % 6 : 0, unit, n > 1 ? site : 0, weight,
                                       NULL, &err));
        }
        assert_ok(plx_net_add_link(net, unit, 10 + i % 2, 0, 0.3f, NULL, &err));
    }
    return net;
}
