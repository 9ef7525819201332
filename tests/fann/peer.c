/* Nets that libfann trained must answer the same here, and ours must answer the same there. */
#include <floatfann.h>
#include <unistd.h>

#include "graph/head.h"
#include "math/philox.h"
#include "models/model.h"
#include "support/engine.h"

enum { COUNT = 30, INPUTS = 9, OUTPUTS = 2 };
static const char theirs[] = "fann.peer-theirs.net", ours[] = "fann.peer-ours.net";

static void make_row(unsigned row, unsigned n_inputs, unsigned n_outputs, float *in, float *out) {
    for (unsigned i = 0; i < n_inputs; i++) in[i] = sinf((float)(row * 7 + i * i + 1));
    for (unsigned k = 0; k < n_outputs; k++) out[k] = in[k] * in[k + 1] > 0 ? 0.9f : 0.1f;
}

static struct fann_train_data *make_data(void) {
    return fann_create_train_from_callback(COUNT, INPUTS, OUTPUTS, make_row);
}

static void assert_agree(struct fann *net, const plx_model *model, bool scales, double tolerance) {
    enum { WIDEST = 100 };
    size_t n_inputs = model->net->n_inputs, n_outputs = model->net->n_outputs;
    plx_predictor *predictor;
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_int_equal(fann_get_num_input(net), n_inputs);
    assert_int_equal(fann_get_num_output(net), n_outputs);
    for (unsigned row = 0; row < COUNT; row++) {
        float inputs[WIDEST];
        double numbers[WIDEST], answers[WIDEST];
        make_row(row, (unsigned)n_inputs, 0, inputs, NULL);
        for (size_t i = 0; i < n_inputs; i++) numbers[i] = inputs[i];
        assert_ok(plx_predictor_run(predictor, numbers, NULL, 1, answers, &err));
        if (scales) fann_scale_input(net, inputs);
        float *want = fann_run(net, inputs);
        if (scales) fann_descale_output(net, want);
        for (size_t k = 0; k < n_outputs; k++) assert_near(answers[k], want[k], tolerance);
    }
    plx_predictor_destroy(predictor);
}

static void check_ours(const plx_model *model, bool scales) {
    assert_ok(plx_model_export(model, ours, "fann", NULL, &err));
    struct fann *back = fann_create_from_file(ours);
    assert_non_null(back);
    assert_agree(back, model, scales, 5e-6);
    fann_destroy(back);
    unlink(ours);
}

/* FANN saves its scaling with six decimals, so the reference is the net as FANN reads it back. */
static void check_both_ways(struct fann *net, bool scales) {
    plx_model *model;
    assert_int_equal(fann_save(net, theirs), 0);
    fann_destroy(net);
    assert_ok(plx_model_load(&model, theirs, &err));
    assert_non_null(net = fann_create_from_file(theirs));
    assert_agree(net, model, scales, 5e-6);
    check_ours(model, scales);
    fann_destroy(net);
    plx_model_destroy(model);
    unlink(theirs);
}

/* FANN seeds itself as it makes a net. */
static struct fann *reseeded(struct fann *net, unsigned seed) {
    srand(seed);
    fann_randomize_weights(net, -0.7f, 0.7f);
    return net;
}

static void every_kind_and_activation_agrees(void **state) {
    (void)state;
    struct fann_train_data *data = make_data();
    for (unsigned code = FANN_LINEAR; code <= FANN_COS; code++)
        for (int kind = 0; kind < 3 && code != FANN_GAUSSIAN_STEPWISE; kind++) {
            struct fann *net = kind == 0   ? fann_create_standard(4, INPUTS, 12, 7, OUTPUTS)
                               : kind == 1 ? fann_create_sparse(0.5f, 4, INPUTS, 12, 7, OUTPUTS)
                                           : fann_create_shortcut(4, INPUTS, 12, 7, OUTPUTS);
            reseeded(net, code + 1);
            bool can_learn = code != FANN_THRESHOLD && code != FANN_THRESHOLD_SYMMETRIC;
            if (!can_learn) fann_train_on_data(net, data, 3, 0, 0);
            fann_set_activation_function_hidden(net, code);
            fann_set_activation_function_output(net, code);
            fann_set_activation_steepness_layer(net, 0.3f, 1);
            fann_set_activation_steepness(net, 0.8f, 2, 1);
            if (can_learn) fann_train_on_data(net, data, 3, 0, 0);
            check_both_ways(net, false);
        }
    fann_destroy_train(data);
}

static void a_cascade_agrees(void **state) {
    (void)state;
    struct fann_train_data *data = make_data();
    struct fann *net = reseeded(fann_create_shortcut(2, INPUTS, OUTPUTS), 1);
    enum fann_activationfunc_enum smooth[] = {FANN_SIGMOID, FANN_GAUSSIAN, FANN_ELLIOT_SYMMETRIC};
    fann_set_cascade_activation_functions(net, smooth, 3);
    fann_set_activation_function_output(net, FANN_SIGMOID);
    fann_set_rprop_delta_max(net, 0.05f);
    fann_cascadetrain_on_data(net, data, 6, 0, 0);
    assert_int_equal(fann_get_num_layers(net), 8);
    check_both_ways(net, false);
    fann_destroy_train(data);
}

static void scaling_and_settings_carry_over(void **state) {
    (void)state;
    struct fann_train_data *data = make_data();
    struct fann *net = reseeded(fann_create_standard(3, INPUTS, 5, OUTPUTS), 1);
    fann_set_scaling_params(net, data, -0.5f, 2, 0, 0.8f);
    fann_set_quickprop_mu(net, 1.25f);
    fann_save(net, theirs);
    plx_model *model;
    assert_ok(plx_model_load(&model, theirs, &err));
    assert_ok(plx_model_export(model, ours, "fann", NULL, &err));
    struct fann *back = fann_create_from_file(ours);
    assert_near(fann_get_quickprop_mu(back), 1.25, 0);
    fann_destroy(back);
    plx_model_destroy(model);
    check_both_ways(net, true);
    fann_destroy_train(data);
}

static void a_fixed_point_net_agrees_to_its_precision(void **state) {
    (void)state;
    struct fann *net = reseeded(fann_create_standard(3, INPUTS, 5, OUTPUTS), 1);
    int point = fann_save_to_fixed(net, theirs);
    plx_model *model;
    assert_ok(plx_model_load(&model, theirs, &err));
    assert_agree(net, model, false, ldexp(2, -point));
    plx_model_destroy(model);
    fann_destroy(net);
    unlink(theirs);
}

static void our_random_nets_load_there(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        plx_net *net = seeded_net(seed);
        for (size_t u = 0; u < net->n_units; u++)
            if (plx_is_softmax(&net->units[u])) net->units[u].activation = 0;
        plx_model *model;
        assert_ok(plx_model_wrap(&model, net, NULL, NULL, &err));
        check_ours(model, false);
        plx_model_destroy(model);
    }
}

/* Half of the rows are near 0, and the others go up to +-`largest`. */
static float draw(plx_random *random, float largest) {
    float power = plx_random_signed(random);
    return plx_random_signed(random) * (power < 0 ? 1 : powf(largest, power));
}

/* Large sums are rounded coarsely, so the tolerance grows with what a small nudge does in FANN. */
static void assert_agree_far_out(struct fann *net, const plx_model *model, plx_random *random,
                                 float largest) {
    enum { WIDTH = 2 };
    plx_predictor *predictor;
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    for (unsigned row = 0; row < COUNT; row++) {
        float inputs[WIDTH] = {draw(random, largest), draw(random, sqrtf(largest))}, want[OUTPUTS];
        double answers[OUTPUTS], slack[OUTPUTS] = {0};
        assert_ok(
            plx_predictor_run(predictor, (double[]){inputs[0], inputs[1]}, NULL, 1, answers, &err));
        memcpy(want, fann_run(net, inputs), sizeof want);
        for (int nudge = 0; nudge < 4 * WIDTH; nudge++) {
            float near[WIDTH] = {inputs[0], inputs[1]};
            near[nudge % WIDTH] *= 1 + 2e-6f * plx_random_signed(random);
            const float *moved = fann_run(net, near);
            for (int k = 0; k < OUTPUTS; k++) slack[k] += fabsf(moved[k] - want[k]);
        }
        for (int k = 0; k < OUTPUTS; k++)
            assert_near(answers[k], want[k], 3e-4 + slack[k] / (1 + fabsf(want[k])));
    }
    plx_predictor_destroy(predictor);
}

static struct fann *exported(const plx_model *model) {
    assert_ok(plx_model_export(model, ours, "fann", NULL, &err));
    struct fann *net = fann_create_from_file(ours);
    assert_non_null(net);
    return net;
}

static void clipped_neurons_agree_both_ways(void **state) {
    (void)state;
    static const float steepnesses[] = {0.01f, 0.5f, 1, 3, 20, 100, 400};
    for (unsigned seed = 0; seed < 300; seed++) {
        plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
        struct fann *net = seed % 3 == 0   ? fann_create_standard(3, 2, 3, OUTPUTS)
                           : seed % 3 == 1 ? fann_create_shortcut(3, 2, 3, OUTPUTS)
                                           : fann_create_standard(3, 2, 40, OUTPUTS);
        reseeded(net, seed);
        for (int layer = 1; layer < 3; layer++)
            for (int n = 0, code = 0; n < (layer == 2 ? OUTPUTS : seed % 3 == 2 ? 40 : 3); n++) {
                if (!n || seed % 2) code = (int)plx_random_below(&random, FANN_COS + 1);
                fann_set_activation_function(net, code == FANN_GAUSSIAN_STEPWISE ? 0 : code, layer,
                                             n);
                fann_set_activation_steepness(
                    net, steepnesses[plx_random_below(&random, layer == 2 && seed % 4 ? 4 : 7)],
                    layer, n);
            }
        plx_model *model;
        assert_int_equal(fann_save(net, theirs), 0);
        assert_ok(plx_model_load(&model, theirs, &err));
        assert_agree_far_out(net, model, &random, 1e7f);
        struct fann *back = exported(model);
        assert_agree_far_out(back, model, &random, 1e7f);
        assert_int_equal(fann_get_num_layers(back), 3);
        assert_int_equal(fann_get_total_connections(back), fann_get_total_connections(net));
        fann_destroy(net), fann_destroy(back);
        plx_model_destroy(model);
    }
    unlink(theirs), unlink(ours);
}

static void our_large_sums_escape_the_clip(void **state) {
    (void)state;
    static const char *const functions[] = {"identity", "elliott", "tanh", "sine", "wide-ramp"};
    for (unsigned seed = 0; seed < 75; seed++) {
        plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
        plx_net *net =
            layered_net((size_t[]){2, 3, OUTPUTS, 0}, functions[seed % 5], functions[seed / 5 % 5]);
        assert_ok(plx_net_randomize(net, seed, (float[]){1e-3f, 1, 200}[seed / 25], &err));
        /* Far out, a sine's value is all rounding. */
        float largest = seed % 5 == 3 || seed / 5 % 5 == 3 ? 3 : 1e7f;
        plx_model *model, *again;
        assert_ok(plx_model_wrap(&model, net, NULL, NULL, &err));
        struct fann *back = exported(model);
        assert_ok(plx_model_load(&again, ours, &err));
        assert_agree_far_out(back, model, &random, largest);
        assert_agree_far_out(back, again, &random, largest);
        fann_destroy(back);
        plx_model_destroy(model), plx_model_destroy(again);
    }
    unlink(ours);
}

static void data_goes_both_ways_exactly(void **state) {
    (void)state;
    struct fann_train_data *data = make_data();
    fann_save_train(data, theirs);
    fann_destroy_train(data);
    plx_data *table;
    assert_ok(plx_data_open(&table, theirs, NULL, &err));
    data = fann_read_train_from_file(theirs);
    for (size_t row = 0; row < COUNT; row++)
        for (size_t c = 0; c < INPUTS + OUTPUTS; c++) {
            assert_near((float)plx_data_number(table, row, c),
                        c < INPUTS ? data->input[row][c] : data->output[row][c - INPUTS], 0);
            assert_int_equal(plx_data_column(table, c)->is_target, c >= INPUTS);
        }
    assert_ok(plx_data_export(table, ours, "fann", NULL, &err));
    struct fann_train_data *back = fann_read_train_from_file(ours);
    assert_non_null(back);
    assert_int_equal(back->num_data, COUNT);
    assert_memory_equal(back->input[0], data->input[0], sizeof(float[COUNT][INPUTS]));
    assert_memory_equal(back->output[0], data->output[0], sizeof(float[COUNT][OUTPUTS]));
    fann_destroy_train(back);
    unlink(ours);
    fann_destroy_train(data);
    plx_data_destroy(table);
    unlink(theirs);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_and_activation_agrees),
                                       cmocka_unit_test(a_cascade_agrees),
                                       cmocka_unit_test(scaling_and_settings_carry_over),
                                       cmocka_unit_test(a_fixed_point_net_agrees_to_its_precision),
                                       cmocka_unit_test(our_random_nets_load_there),
                                       cmocka_unit_test(clipped_neurons_agree_both_ways),
                                       cmocka_unit_test(our_large_sums_escape_the_clip),
                                       cmocka_unit_test(data_goes_both_ways_exactly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
