/* Compression through the C API, the integer softmax, and what a program's reader refuses. */
#include "math/philox.h"
#include "models/compress/program.h"
#include "plexa/plexa.h"
#include "support/check.h"

enum { N_ROWS = 300, N_COLUMNS = 19, N_OUTPUTS = 3 };

static float rows[N_ROWS * N_COLUMNS];

static plx_model *compress(const char *outputs, plx_model **original,
                           const plx_compress_options *options, plx_status wanted) {
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    for (size_t i = 0; i < PLX_COUNT_OF(rows); i++) rows[i] = plx_random_signed(&random);
    plx_data_spec spec = {
        .struct_size = sizeof spec, .n_rows = N_ROWS, .n_columns = N_COLUMNS, .values = rows};
    plx_net *net;
    plx_data *data;
    plx_model *small;
    assert_int_equal(plx_net_create_layered(&net, (size_t[]){N_COLUMNS, 40, N_OUTPUTS}, 3, "tanh",
                                            outputs, NULL),
                     PLX_OK);
    assert_int_equal(plx_net_randomize(net, 1, 0, NULL), PLX_OK);
    assert_int_equal(plx_model_wrap(original, net, NULL, NULL, NULL), PLX_OK);
    assert_int_equal(plx_data_create(&data, &spec, NULL), PLX_OK);
    assert_int_equal(plx_model_compress(&small, *original, data, options, NULL), wanted);
    plx_data_destroy(data);
    return small;
}

static void predict(const plx_model *model, double *answers, float *floats) {
    static double numbers[N_ROWS * N_COLUMNS];
    plx_predictor_options options = {.struct_size = sizeof options, .threads = 2};
    plx_predictor *predictor;
    for (size_t i = 0; i < PLX_COUNT_OF(rows); i++) numbers[i] = rows[i];
    assert_int_equal(plx_predictor_create(&predictor, model, &options, NULL), PLX_OK);
    assert_int_equal(plx_predictor_run(predictor, numbers, NULL, N_ROWS, answers, NULL), PLX_OK);
    assert_int_equal(plx_predictor_run_int8(predictor, rows, N_ROWS, floats, NULL),
                     floats ? PLX_OK : PLX_ERR_ARGUMENT);
    plx_predictor_destroy(predictor);
}

static void floats_and_doubles_get_the_answers_of_the_float_net(void **state) {
    (void)state;
    static const char *const outputs[] = {"identity", "logistic", "relu"};
    for (size_t a = 0; a < PLX_COUNT_OF(outputs); a++) {
        plx_model *original, *small = compress(outputs[a], &original, NULL, PLX_OK);
        double exact[N_ROWS * N_OUTPUTS], found[N_ROWS * N_OUTPUTS];
        float floats[N_ROWS * N_OUTPUTS];
        rows[5] = NAN;
        predict(original, exact, NULL);
        predict(small, found, floats);
        for (size_t i = 0; i < PLX_COUNT_OF(exact); i++)
            assert_true(fabs(found[i] - exact[i]) < 0.04 && fabs(floats[i] - found[i]) < 1e-6);
        plx_model_destroy(original);
        plx_model_destroy(small);
    }
}

static bool stop(void *context, const plx_progress *progress) {
    (void)context, (void)progress;
    return false;
}

static void a_callback_stops_a_student(void **state) {
    (void)state;
    plx_model *original;
    plx_compress_options options = {.struct_size = sizeof options, .flash = 1500, .progress = stop};
    assert_null(compress("identity", &original, &options, PLX_ERR_LIMIT));
    plx_model_destroy(original);
}

static void the_softmax_is_near_its_formula_and_sums_to_one(void **state) {
    (void)state;
    plx_random random = plx_random_start(2, PLX_DRAW_CHECKS, 0);
    for (unsigned trial = 0; trial < 300; trial++) {
        int32_t x[PLX_MAX_INT8_CLASSES] = {0}, total = 0;
        unsigned count = 1 + plx_random_below(&random, trial % 3 ? 5 : PLX_MAX_INT8_CLASSES),
                 bits = trial % 13;
        double p[PLX_MAX_INT8_CLASSES], sum = 0, max = -INFINITY;
        for (unsigned k = 0; k < count; k++)
            max = fmax(max, x[k] = (int32_t)plx_random_bits(&random) >> trial % 32);
        for (unsigned k = 0; k < count; k++) sum += p[k] = exp2(ldexp(x[k] - max, -(int)bits));
        plx_softmax(x, count, bits);
        for (unsigned k = 0; k < count; total += x[k++])
            assert_true(x[k] > 0 && fabs((double)x[k] / PLX_CERTAIN - p[k] / sum) <
                                        3e-4 * p[k] / sum + 1e-6 * count + 4e-5);
        assert_int_equal(total, PLX_CERTAIN);
    }
}

/* One column into one output of weight 127. */
static plx_status read_with_bias(int64_t bias, size_t cut) {
    const int64_t parts[][2] = {{1, 5}, {1, 2},   {PLX_FLAG | PLX_NEXT_CELL, 1},
                                {0, 2}, {1, 6},   {1, 2},
                                {1, 3}, {127, 4}, {bias, 4},
                                {0, 1}, {9, 8}};
    plx_bytes bytes = {0};
    plx_program program;
    for (size_t i = 0; i < PLX_COUNT_OF(parts); i++)
        plx_bytes_put(&bytes, parts[i][0], (size_t)parts[i][1]);
    plx_status status = plx_program_read(&program, bytes.at, bytes.count - cut, NULL);
    free(bytes.at);
    return status;
}

static void a_program_that_could_overflow_or_is_cut_short_is_refused(void **state) {
    (void)state;
    assert_int_equal(read_with_bias(INT32_MAX - 127 * 255, 0), PLX_OK);
    assert_int_equal(read_with_bias(INT32_MAX - 127 * 255 + 1, 0), PLX_ERR_FORMAT);
    for (size_t cut = 1; cut <= 38; cut++) assert_int_equal(read_with_bias(0, cut), PLX_ERR_FORMAT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_and_doubles_get_the_answers_of_the_float_net),
        cmocka_unit_test(a_callback_stops_a_student),
        cmocka_unit_test(the_softmax_is_near_its_formula_and_sums_to_one),
        cmocka_unit_test(a_program_that_could_overflow_or_is_cut_short_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
