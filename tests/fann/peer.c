/* Nets that libfann trained must answer the same here, and ours must answer the same there. */
#include <floatfann.h>
#include <unistd.h>

#include "graph/head.h"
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
                                       cmocka_unit_test(data_goes_both_ways_exactly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
