#include "graph/net.h"
#include "math/philox.h"
#include "train/trainer.h"

#include "support/layers.h"

static plx_unit add_layer(plx_net *net, size_t count, plx_role role, const char *activation) {
    plx_unit first;
    plx_unit_spec spec = {.struct_size = sizeof spec, .role = role, .activation = activation};
    assert_ok(plx_net_add_units(net, count, &spec, &first, &err));
    return first;
}

plx_net *normalised_net(size_t n_inputs, size_t width, const char *activation) {
    plx_net *net;
    assert_ok(plx_net_create(&net, &err));
    plx_unit inputs = add_layer(net, n_inputs, PLX_INPUT, NULL);
    plx_unit normalised = add_layer(net, width, PLX_HIDDEN, "layer-norm");
    plx_unit gains = add_layer(net, width, PLX_HIDDEN, activation);
    plx_unit outputs = add_layer(net, 3, PLX_OUTPUT, "identity");
    assert_ok(plx_net_connect(net, inputs, n_inputs, normalised, width, NULL, &err));
    for (plx_unit u = 0; u < width; u++)
        assert_ok(plx_net_add_link(net, normalised + u, gains + u, 0, 1, NULL, &err));
    assert_ok(plx_net_connect(net, gains, width, outputs, 3, NULL, &err));
    assert_ok(plx_net_randomize(net, width, 0, &err));
    return net;
}

static void assert_outputs_near(const float *got, const float *want, size_t count) {
    for (size_t i = 0; i < count; i++) assert_near(got[i], want[i], 2e-5);
}

void check_layer_norm(const char *device, uint64_t seed) {
    static const char *const activations[] = {"silu", "gelu", "elu", "softplus"};
    plx_net *net = normalised_net(5, 5 + seed * 23 % 140, activations[seed % 4]);
    sample set = sample_for(net, 7, seed, seed % 2);
    float *got = answers_of(net, (plx_runner_options){.device = device}, set.spec.inputs, 7);
    float *want = answers_of(net, (plx_runner_options){.keep_state = true}, set.spec.inputs, 7);
    assert_outputs_near(got, want, 21);
    assert_gradient(net, (plx_trainer_options){.device = device}, set.patterns);
    free(got), free(want);
    sample_free(&set);
    plx_net_destroy(net);
}

static plx_net *deep_net(uint64_t seed) {
    return layered_net((size_t[]){6, 20 + seed * 17 % 70, 9, 3, 0}, "tanh", "identity");
}

void check_dropout(const char *device, uint64_t seed) {
    plx_net *nets[2];
    plx_trainer_options options = {.rule = "nesterov",
                                   .settings = &(plx_setting){"dropout", 0.3},
                                   .n_settings = 1,
                                   .batch = 5,
                                   .seed = seed};
    for (int side = 0; side < 2; side++) {
        nets[side] = seed % 3 == 2 ? seeded_net(seed) : deep_net(seed);
        sample set = sample_for(nets[side], 11, seed, false);
        options.device = side ? "reference" : device;
        train_for(nets[side], options, set.patterns, 2);
        sample_free(&set);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 2e-5);
    sample set = sample_for(nets[0], 11, seed, false);
    options.device = device;
    if (seed % 3 != 2) assert_gradient(nets[0], options, set.patterns);
    sample_free(&set);
    plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
}

enum { N_ROWS = 13, MAX_INPUTS = 100 };

/* Seeded nets have links of every kind, so some of them cannot gather and must fill in the 0s. */
void check_gather(const char *device, uint64_t seed) {
    plx_net *nets[2];
    for (int side = 0; side < 2; side++)
        nets[side] = seed % 4 == 3
                         ? seeded_net(seed)
                         : layered_net((size_t[]){40, 1 + seed * 19 % 50, 2, 0}, "tanh", NULL);
    size_t width = nets[0]->n_inputs, n_dense = seed % 2 ? width / 3 : 0;
    sample set = sample_for(nets[0], N_ROWS, seed, true);
    float *whole = (float *)set.spec.inputs, dense[N_ROWS * MAX_INPUTS],
          values[N_ROWS * MAX_INPUTS];
    uint64_t starts[N_ROWS + 1] = {0};
    uint32_t columns[N_ROWS * MAX_INPUTS], n = 0;
    for (size_t i = 0; i < N_ROWS; starts[++i] = n)
        for (size_t c = width; c--;) {
            float *x = &whole[i * width + c];
            if (c < n_dense) dense[i * n_dense + c] = *x;
            if (c >= n_dense && (fabsf(*x) < 0.85f || i == 4)) *x = 0;
            if (c < n_dense || *x == 0) continue;
            columns[n] = (uint32_t)(c - n_dense);
            values[n++] = *x;
        }
    plx_sparse_rows sparse = {width - n_dense, starts, columns, values};
    plx_patterns_spec spec = set.spec;
    plx_patterns *patterns;
    spec.inputs = n_dense ? dense : NULL;
    spec.sparse = &sparse;
    assert_ok(plx_patterns_create(&patterns, &spec, &err));
    plx_trainer_options options = {.rule = seed % 3 ? "momentum" : "chunk", .batch = 4};
    for (int side = 0; side < 2; side++) {
        options.device = side ? "reference" : device;
        train_for(nets[side], options, side ? set.patterns : patterns, 2);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 2e-5);
    plx_runner *runner;
    float got[N_ROWS * MAX_INPUTS];
    float *want = answers_of(nets[0], (plx_runner_options){.keep_state = true}, whole, N_ROWS);
    plx_runner_options running = {.struct_size = sizeof running, .device = device};
    assert_ok(plx_runner_create(&runner, nets[0], &running, &err));
    assert_ok(plx_runner_run_sparse(runner, spec.inputs, &sparse, N_ROWS, got, &err));
    assert_outputs_near(got, want, N_ROWS * nets[0]->n_outputs);
    assert_ok(plx_runner_run(runner, whole, N_ROWS, got, &err));
    assert_outputs_near(got, want, N_ROWS * nets[0]->n_outputs);
    if (seed % 4 != 3) assert_gradient(nets[0], (plx_trainer_options){.device = device}, patterns);
    plx_runner_destroy(runner);
    plx_patterns_destroy(patterns);
    free(want);
    sample_free(&set);
    plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
}

static plx_unit add_group(plx_net *net, size_t count, const char *activation, uint32_t group) {
    plx_unit first;
    plx_unit_spec spec = {.struct_size = sizeof spec,
                          .role = group == 3 ? PLX_OUTPUT : PLX_HIDDEN,
                          .activation = activation,
                          .group = group};
    assert_ok(plx_net_add_units(net, count, &spec, &first, &err));
    return first;
}

plx_net *embedding_net(size_t n_inputs, size_t share, bool has_more) {
    plx_net *net;
    size_t n_waves = n_inputs * PLX_PANEL, n_sums = n_inputs * share;
    assert_ok(plx_net_create(&net, &err));
    add_layer(net, n_inputs, PLX_INPUT, NULL);
    plx_unit waves = add_group(net, n_waves, "cosine", 1);
    plx_unit sums = add_group(net, n_sums, "tanh", 2), outputs = add_group(net, 2, "identity", 3);
    for (plx_unit u = 0; u < n_waves; u++)
        assert_ok(plx_net_add_link(net, (plx_unit)n_inputs - 1 - u / PLX_PANEL, waves + u, 0, 0,
                                   NULL, &err));
    for (plx_unit n = 0; n < n_sums * PLX_PANEL; n++) {
        plx_unit source = waves + n / PLX_PANEL / (plx_unit)share * PLX_PANEL + n % PLX_PANEL;
        assert_ok(plx_net_add_link(net, source, sums + n / PLX_PANEL, 0, 0, NULL, &err));
    }
    assert_ok(plx_net_connect(net, sums, n_sums, outputs, 2, NULL, &err));
    if (has_more) assert_ok(plx_net_connect(net, 0, n_inputs, sums, n_sums, NULL, &err));
    if (has_more) assert_ok(plx_net_connect(net, waves, n_waves, outputs, 2, NULL, &err));
    assert_ok(plx_net_randomize(net, n_inputs, 0.15f, &err));
    return net;
}

void check_embeddings(const char *device, uint64_t seed) {
    plx_net *nets[2];
    for (int side = 0; side < 2; side++)
        nets[side] = embedding_net(1 + (seed * 5 + 20) % 37, 1 + (seed + 2) % 3, seed % 2);
    size_t n_rows = 1 + seed * 11 % 40;
    sample set = sample_for(nets[0], n_rows, seed, seed % 4 == 0);
    const float *inputs = set.spec.inputs;
    float *got = answers_of(nets[0], (plx_runner_options){.device = device}, inputs, n_rows);
    float *want = answers_of(nets[0], (plx_runner_options){.keep_state = true}, inputs, n_rows);
    assert_outputs_near(got, want, 2 * n_rows);
    plx_trainer_options options = {.rule = "momentum",
                                   .settings = &(plx_setting){"rate", 0.001},
                                   .n_settings = 1,
                                   .batch = 2 + seed % 3 * 8};
    for (int side = 0; side < 2; side++) {
        options.device = side ? "reference" : device;
        train_for(nets[side], options, set.patterns, 2);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 2e-5);
    assert_gradient(nets[0], (plx_trainer_options){.device = device}, set.patterns);
    free(got), free(want);
    sample_free(&set);
    plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
}

/* Adam's first step is -rate g / (|g| + epsilon), so a group's is its factor times the plain one;
 * and a link loses rate x decay x its factor. */
void check_group_rates(const char *device, uint64_t seed) {
    static const plx_unit_group_settings groups[] = {{0}, {3, 0.5f, 0, false}, {0, 2, 4, false}};
    const double rate = 0.01, decay = 0.5;
    plx_net *nets[3]; /* as drawn; after a plain step without decay; after the groups' step */
    for (int i = 0; i < 3; i++) nets[i] = embedding_net(21 - seed, 3, seed % 2);
    sample set = sample_for(nets[0], 9, seed, false);
    for (int i = 1; i < 3; i++) {
        plx_setting settings[] = {{"rate", rate}, {"decay", i == 2 ? decay : 0}, {"epsilon", 1e-3}};
        plx_trainer_options options = {sizeof options,   "adamw",
                                       settings,         .n_settings = 3,
                                       .batch = 9,       .device = i == 2 ? device : "reference",
                                       .unguarded = true};
        plx_trainer_extras extras = {.groups = {groups, i == 2 ? PLX_COUNT_OF(groups) : 0}};
        plx_trainer *trainer;
        assert_ok(plx_trainer_create_with(&trainer, nets[i], &options, &extras, &err));
        run_epochs(trainer, set.patterns, (plx_run_options){.epochs = 1});
        plx_trainer_destroy(trainer);
    }
    const plx_net *net = nets[0];
    for (size_t i = net->n_inputs; i < net->n_units + net->n_singles + net->n_bundles; i++) {
        bool is_bias = i < net->n_units, is_single = i - net->n_units < net->n_singles;
        size_t link = i - net->n_units;
        const plx_bundle *bundle =
            is_bias || is_single ? NULL : &net->bundles[link - net->n_singles];
        size_t unit = is_bias ? i : bundle ? bundle->targets[1] : net->singles[link].port;
        plx_address at = is_bias  ? net->units[i].bias
                         : bundle ? plx_bundle_address(bundle, 1, 1)
                                  : (plx_address)link;
        uint32_t group = net->units[unit].group;
        plx_unit_group_settings own =
            group < 3 ? groups[group] : (plx_unit_group_settings){1, 1, 1, true};
        double before = *plx_param(&net->weights, at),
               step = *plx_param(&nets[1]->weights, at) - before;
        double want = is_bias ? before + own.bias_rate * step
                              : before * (1 - rate * decay * own.decay) + own.rate * step;
        assert_near(*plx_param(&nets[2]->weights, at), want, 2e-5);
    }
    sample_free(&set);
    for (int i = 0; i < 3; i++) plx_net_destroy(nets[i]);
}

void check_losses(const char *device, uint64_t seed) {
    static const struct {
        plx_loss loss;
        const char *outputs;
        plx_setting setting;
    } cases[] = {{PLX_LOSS_ABSOLUTE, "identity", {"clip", 0}},
                 {PLX_LOSS_HUBER, "identity", {"huber-delta", 0.4}},
                 {PLX_LOSS_QUANTILE, "identity", {"quantile", 0.8}},
                 {PLX_LOSS_POISSON, "exp", {"clip", 0}},
                 {PLX_LOSS_POISSON, "softplus", {"clip", 0}},
                 {PLX_LOSS_MULTI_LABEL, "logistic", {"clip", 0}},
                 {PLX_LOSS_HUBER, "softmax", {"huber-delta", 0.2}}};
    size_t which = seed % PLX_COUNT_OF(cases);
    plx_net *net = layered_net((size_t[]){4, 9, 3, 0}, "tanh", cases[which].outputs);
    sample set = sample_for(net, 6, 1 + seed / PLX_COUNT_OF(cases), true);
    plx_trainer_options options = {.loss = cases[which].loss,
                                   .settings = &cases[which].setting,
                                   .n_settings = 1,
                                   .device = device};
    assert_gradient(net, options, set.patterns);
    sample_free(&set);
    plx_net_destroy(net);
}

static double length_of_step(const char *device, uint64_t seed, double clip) {
    plx_net *net = seeded_net(seed + 1);
    sample set = sample_for(net, 9, seed, false);
    plx_params change = {0};
    assert_true(plx_params_fit(&change, &net->weights));
    plx_params_copy(&change, &net->weights);
    plx_setting settings[] = {{"rate", 50}, {"clip", clip}};
    plx_trainer_options options = {.rule = "batch",
                                   .settings = settings,
                                   .n_settings = 2,
                                   .device = device,
                                   .unguarded = true};
    train_for(net, options, set.patterns, 1);
    plx_params_combine(&change, &change, -1, &net->weights);
    double length = sqrt(plx_params_dot(&change, &change));
    plx_params_free(&change);
    sample_free(&set);
    plx_net_destroy(net);
    return length;
}

/* One step of plain descent moves the weights by the rate times the clipped norm. */
void check_clipping(const char *device, uint64_t seed) {
    double clip = seed % 2 ? 1e3 : 1e-3, unclipped = length_of_step("reference", seed, 0);
    assert_near(20 * length_of_step(device, seed, clip), 20 * fmin(unclipped, 50 * clip), 1e-3);
}
