/* Plexa gives PyTorch's numbers, which write_numbers.py has stored in numbers.json. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "support/engine.h"

enum { ROWS = 8, INPUTS = 5, HIDDEN = 3, OUTPUTS = 2, MAX_NUMBERS = 64 };

static json_t *numbers;
static const char *const devices[] = {"reference", "cpu"};

typedef struct list {
    float at[MAX_NUMBERS];
    size_t count;
} list;

static list list_of(const json_t *object, const char *key) {
    const json_t *array = json_object_get(object, key);
    list found = {.count = json_array_size(array)};
    assert_in_range(found.count, 1, MAX_NUMBERS);
    for (size_t i = 0; i < found.count; i++)
        found.at[i] = (float)json_number_value(json_array_get(array, i));
    return found;
}

static double number_of(const json_t *object, const char *key) {
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void for_each_case(const char *key, void (*check)(const json_t *, const char *device)) {
    const json_t *cases = json_object_get(numbers, key);
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++)
        for (size_t d = 0; d < PLX_COUNT_OF(devices); d++) {
            const char *name = text_of(json_array_get(cases, i), "name");
            print_message("%s on %s\n", name ? name : key, devices[d]);
            check(json_array_get(cases, i), devices[d]);
        }
}

static plx_unit add_unit(plx_net *net, plx_role role, const char *activation, float bias) {
    plx_unit unit;
    plx_unit_spec spec = {sizeof spec, role, .activation = activation, .bias = bias};
    assert_ok(plx_net_add_units(net, 1, &spec, &unit, &err));
    return unit;
}

static plx_net *net_with_inputs(size_t count) {
    plx_net *net;
    assert_ok(plx_net_create(&net, &err));
    while (count--) add_unit(net, PLX_INPUT, NULL, 0);
    return net;
}

static double weight_of(const plx_net *net, plx_unit source, plx_unit target) {
    plx_link_info info = {.struct_size = sizeof info};
    assert_ok(plx_net_get_link(net, plx_net_find_link(net, source, target), &info, &err));
    return info.weight;
}

static double bias_of(const plx_net *net, plx_unit unit) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    assert_ok(plx_net_get_unit(net, unit, &spec, &err));
    return spec.bias;
}

/* For an input of 1 and targets far above the outputs. Each weight that was 0 then holds the
 * derivative of its output. It gives the trainer. */
static plx_trainer *step_once(plx_net *net, const char *device, double dropout) {
    float targets[MAX_NUMBERS];
    for (size_t k = 0; k < MAX_NUMBERS; k++) targets[k] = 1e12f;
    plx_patterns *patterns;
    plx_patterns_spec spec = {sizeof spec, 1, 1, net->n_outputs, &(float){1}, .targets = targets};
    assert_ok(plx_patterns_create(&patterns, &spec, &err));
    plx_setting settings[] = {{"rate", 1}, {"dropout", dropout}};
    plx_trainer *trainer = trainer_for(net, (plx_trainer_options){.rule = "batch",
                                                                  .settings = settings,
                                                                  .n_settings = 2,
                                                                  .loss = PLX_LOSS_ABSOLUTE,
                                                                  .unguarded = true,
                                                                  .device = device});
    run_epochs(trainer, patterns, (plx_run_options){0});
    plx_patterns_destroy(patterns);
    return trainer;
}

static void check_activation(const json_t *want, const char *device) {
    list points = list_of(numbers, "points"), values = list_of(want, "values");
    list derivatives = list_of(want, "derivatives");
    plx_net *net = net_with_inputs(1);
    for (size_t i = 0; i < points.count; i++)
        add_unit(net, PLX_OUTPUT, text_of(want, "name"), points.at[i]);
    assert_ok(plx_net_connect(net, 0, 1, 1, points.count, NULL, &err));
    float *got = answers_of(net, (plx_runner_options){.device = device}, &(float){1}, 1);
    plx_trainer_destroy(step_once(net, device, 0));
    for (plx_unit i = 0; i < points.count; i++) {
        assert_near(got[i], values.at[i], 5e-6);
        assert_near(weight_of(net, 0, 1 + i), derivatives.at[i], 5e-6);
    }
    free(got);
    plx_net_destroy(net);
}

/* Each hidden unit gives 1, so its weight to the output learns what dropout made of that. */
static void check_dropout(const json_t *want, const char *device) {
    enum { N = 4000 };
    plx_net *net = net_with_inputs(1);
    for (size_t i = 0; i < N; i++) add_unit(net, PLX_HIDDEN, "identity", 1);
    plx_unit output = add_unit(net, PLX_OUTPUT, "identity", 0);
    assert_ok(plx_net_connect(net, 0, 1, 1, N, NULL, &err));
    assert_ok(plx_net_connect(net, 1, N, output, 1, NULL, &err));
    plx_trainer *trainer = step_once(net, device, number_of(want, "rate"));
    double n_kept = 0, total = 0, kept = number_of(want, "kept"), loss;
    for (plx_unit unit = 1; unit <= N; unit++) {
        double weight = weight_of(net, unit, output);
        if (weight != 0) assert_near(weight, number_of(want, "scale"), 5e-6);
        n_kept += weight != 0;
        total += weight;
    }
    assert_true(fabs(n_kept / N - kept) < 4 * sqrt(kept * (1 - kept) / N));

    double prediction = total * number_of(want, "in prediction") + bias_of(net, output);
    plx_patterns *patterns;
    plx_patterns_spec spec = {sizeof spec, 1, 1, 1, &(float){1}, .targets = &(float){0}};
    assert_ok(plx_patterns_create(&patterns, &spec, &err));
    assert_ok(plx_trainer_test(trainer, patterns, &loss, &err));
    assert_near(loss, prediction, 1e-4);
    float *got = answers_of(net, (plx_runner_options){.device = device}, spec.inputs, 1);
    assert_near(*got, prediction, 1e-4);
    free(got);
    plx_patterns_destroy(patterns);
    plx_trainer_destroy(trainer);
    plx_net_destroy(net);
}

typedef struct layer {
    const char *activation;
    plx_unit source, first;
    size_t n_sources, count;
    bool is_gain; /* it has one link a unit */
} layer;

/* It has no activation past the last one. */
static layer layer_of(const json_t *want, size_t n) {
    const json_t *names = json_object_get(want, "layers");
    plx_unit first = (plx_unit)(INPUTS + n * HIDDEN);
    const char *before = n ? json_string_value(json_array_get(names, n - 1)) : "input";
    return (layer){.activation = json_string_value(json_array_get(names, n)),
                   .source = n ? first - HIDDEN : 0,
                   .first = first,
                   .n_sources = n ? HIDDEN : INPUTS,
                   .count = n + 1 < json_array_size(names) ? HIDDEN : OUTPUTS,
                   .is_gain = !strcmp(before, "layer-norm")};
}

static plx_net *net_of(const json_t *want) {
    list start = list_of(numbers, "start");
    const float *weights = start.at;
    plx_net *net = net_with_inputs(INPUTS);
    layer at;
    for (size_t n = 0; (at = layer_of(want, n)).activation; n++) {
        const float *biases = weights + (at.is_gain ? 1 : at.n_sources) * at.count;
        for (plx_unit t = 0; t < at.count; t++) {
            add_unit(net, at.count == HIDDEN ? PLX_HIDDEN : PLX_OUTPUT, at.activation, biases[t]);
            if (at.is_gain)
                assert_ok(
                    plx_net_add_link(net, at.source + t, at.first + t, 0, weights[t], NULL, &err));
        }
        if (!at.is_gain)
            assert_ok(
                plx_net_connect(net, at.source, at.n_sources, at.first, at.count, weights, &err));
        weights = biases + at.count;
    }
    return net;
}

static void assert_trained(const plx_net *net, const json_t *want, double tolerance) {
    list trained = list_of(want, "trained");
    size_t next = 0;
    layer at;
    for (size_t n = 0; (at = layer_of(want, n)).activation; n++) {
        for (plx_unit s = 0; s < at.n_sources; s++)
            for (plx_unit t = 0; t < at.count; t++)
                if (!at.is_gain || s == t)
                    assert_near(weight_of(net, at.source + s, at.first + t), trained.at[next++],
                                tolerance);
        for (plx_unit t = 0; t < at.count; t++)
            assert_near(bias_of(net, at.first + t), trained.at[next++], tolerance);
    }
    assert_int_equal(next, trained.count);
}

static plx_loss loss_named(const char *name) {
    for (size_t i = 0; plx_catalog_entry(PLX_LOSSES, i); i++)
        if (!strcmp(plx_catalog_entry(PLX_LOSSES, i)->name, name)) return (plx_loss)(i + 1);
    fail_msg("there is no loss %s", name);
    return PLX_LOSS_DEFAULT;
}

static plx_trainer *trainer_of(plx_net *net, const json_t *want, const char *device) {
    plx_setting settings[MAX_NUMBERS];
    plx_trainer_options options = {.rule = text_of(want, "rule"),
                                   .settings = settings,
                                   .batch = (size_t)number_of(want, "batch"),
                                   .loss = loss_named(text_of(want, "loss")),
                                   .in_order = true,
                                   .unguarded = true,
                                   .device = device};
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(want, "settings"), name, value) {
        settings[options.n_settings++] = (plx_setting){name, json_number_value(value)};
    }
    return trainer_for(net, options);
}

static void check_training(const json_t *want, const char *device) {
    list inputs = list_of(numbers, "inputs"), targets = list_of(numbers, "targets");
    list bag_starts = list_of(numbers, "bag starts"), bag_values = list_of(numbers, "bag values");
    list bag_columns = list_of(numbers, "bag columns");
    uint64_t starts[MAX_NUMBERS];
    uint32_t columns[MAX_NUMBERS];
    for (size_t i = 0; i < MAX_NUMBERS; i++) {
        starts[i] = (uint64_t)bag_starts.at[i];
        columns[i] = (uint32_t)bag_columns.at[i];
    }
    plx_sparse_rows bags = {INPUTS, starts, columns, bag_values.at};
    plx_patterns_spec spec = {sizeof spec, ROWS, INPUTS, OUTPUTS, .targets = targets.at};
    if (json_is_true(json_object_get(want, "bags")))
        spec.sparse = &bags;
    else
        spec.inputs = inputs.at;
    plx_patterns *patterns;
    assert_ok(plx_patterns_create(&patterns, &spec, &err));
    plx_net *net = net_of(want);
    plx_trainer *trainer = trainer_of(net, want, device);
    double loss;
    assert_ok(plx_trainer_test(trainer, patterns, &loss, &err));
    assert_near(loss, number_of(want, "first loss"), 1e-5);
    run_epochs(trainer, patterns, (plx_run_options){.epochs = (uint64_t)number_of(want, "epochs")});
    /* A line search on a float loss finds a minimum to the root of its precision. */
    assert_trained(net, want, strcmp(text_of(want, "rule"), "lbfgs") ? 2e-5 : 1e-3);
    plx_trainer_destroy(trainer);
    plx_patterns_destroy(patterns);
    plx_net_destroy(net);
}

static void activations_and_their_derivatives(void **state) {
    (void)state;
    for_each_case("activations", check_activation);
}

static void dropout_keeps_scales_and_is_off_in_prediction(void **state) {
    (void)state;
    for_each_case("dropout", check_dropout);
}

static void training_ends_with_the_same_weights(void **state) {
    (void)state;
    for_each_case("training", check_training);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(activations_and_their_derivatives),
        cmocka_unit_test(dropout_keeps_scales_and_is_off_in_prediction),
        cmocka_unit_test(training_ends_with_the_same_weights)};
    numbers = json_load_file(TESTS_DIR "/pytorch/numbers.json", 0, NULL);
    int status = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(numbers);
    return status;
}
