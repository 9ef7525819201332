#include "support/engine.h"

#include "math/philox.h"
#include "train/random_net.h"

static float *uniform(plx_random *random, size_t count, float least) {
    float *values = plx_calloc(count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = least + (1 - least) * (plx_random_signed(random) + 1) / 2;
    return values;
}

sample sample_for(const plx_net *net, size_t count, uint64_t seed, bool is_weighted) {
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 2);
    sample set = {.spec = {sizeof set.spec, count, net->n_inputs, net->n_outputs}};
    set.spec.inputs = uniform(&random, count * net->n_inputs, -1);
    set.spec.targets = uniform(&random, count * net->n_outputs, 0);
    if (is_weighted) set.spec.weights = uniform(&random, count, 0);
    assert_ok(plx_patterns_create(&set.patterns, &set.spec, &err));
    return set;
}

void sample_free(sample *set) {
    plx_patterns_destroy(set->patterns);
    free((void *)set->spec.inputs);
    free((void *)set->spec.targets);
    free((void *)set->spec.weights);
}

plx_net *seeded_net(uint64_t seed) {
    plx_net *net;
    assert_ok(plx_random_net(&net, seed, &err));
    return net;
}

plx_net *layered_net(const size_t *sizes, const char *hidden, const char *output) {
    plx_net *net;
    size_t n_layers = 0;
    while (sizes[n_layers]) n_layers++;
    assert_ok(plx_net_create_layered(&net, sizes, n_layers, hidden, output, &err));
    assert_ok(plx_net_randomize(net, 1, 0, &err));
    return net;
}

plx_trainer *trainer_for(plx_net *net, plx_trainer_options options) {
    plx_trainer *trainer;
    options.struct_size = sizeof options;
    assert_ok(plx_trainer_create(&trainer, net, &options, &err));
    return trainer;
}

void run_epochs(plx_trainer *trainer, const plx_patterns *patterns, plx_run_options options) {
    options.struct_size = sizeof options;
    assert_ok(plx_trainer_run(trainer, patterns, &options, &err));
}

double train_for(plx_net *net, plx_trainer_options options, const plx_patterns *patterns,
                 uint64_t epochs) {
    plx_trainer *trainer = trainer_for(net, options);
    run_epochs(trainer, patterns, (plx_run_options){.epochs = epochs});
    double loss = plx_trainer_progress(trainer)->loss;
    plx_trainer_destroy(trainer);
    return loss;
}

float *answers_of(const plx_net *net, plx_runner_options options, const float *inputs,
                  size_t count) {
    plx_runner *runner;
    float *outputs = plx_calloc(count * net->n_outputs, sizeof *outputs);
    options.struct_size = sizeof options;
    assert_ok(plx_runner_create(&runner, net, &options, &err));
    assert_ok(plx_runner_run(runner, inputs, count, outputs, &err));
    plx_runner_destroy(runner);
    return outputs;
}

void assert_params_near(const plx_params *got, const plx_params *want, double tolerance) {
    assert_true(plx_params_finite(want));
    for (int p = 0; p < PLX_N_PARTS; p++) {
        assert_int_equal(got->part[p].count, want->part[p].count);
        for (size_t i = 0; i < want->part[p].count; i++)
            assert_near(got->part[p].at[i], want->part[p].at[i], tolerance);
    }
}
