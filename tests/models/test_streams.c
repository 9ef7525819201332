/* Predictors and streams of the models for sequences. */
#include <math.h>

#include "support/models.h"

enum { ROWS = 60, HORIZON = 2, AHEAD = 6 };

static void check_kind(const char *kind) {
    float values[ROWS];
    double numbers[ROWS], whole[ROWS][HORIZON], again[ROWS][HORIZON], one[HORIZON], ahead[AHEAD];
    for (int t = 0; t < ROWS; t++) numbers[t] = values[t] = 10 + sinf(0.4f * (float)t);
    plx_data_spec table = {
        .struct_size = sizeof table, .n_rows = ROWS, .n_columns = 1, .values = values};
    plx_model_options options = {.struct_size = sizeof options,
                                 .kind = kind,
                                 .target = "1",
                                 .settings = &(plx_setting){"horizon", HORIZON},
                                 .n_settings = 1};
    plx_data *data;
    plx_model *model;
    plx_predictor *predictor;
    plx_stream *stream;
    assert_ok(plx_data_create(&data, &table, &err));
    assert_ok(plx_model_create(&model, data, &options, &err));
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_bind(predictor, data, &err));
    assert_ok(plx_model_fit(model, data, &(plx_fit_options){sizeof(plx_fit_options), .epochs = 20},
                            &err));

    assert_ok(plx_predictor_run(predictor, numbers, NULL, ROWS, *whole, &err));
    assert_ok(plx_predictor_run(predictor, numbers, NULL, ROWS, *again, &err));
    assert_memory_equal(whole, again, sizeof whole);
    assert_ok(plx_predictor_run_bound(predictor, 40, 1, one, &err));
    assert_memory_equal(one, whole[40], sizeof one);

    assert_ok(plx_stream_create(&stream, model, NULL, &err));
    for (int t = 0; t < 2 * ROWS; t++) {
        if (t == ROWS) plx_stream_reset(stream);
        if (t % ROWS == 0)
            assert_fails(plx_stream_forecast(stream, 1, ahead, &err), PLX_ERR_ARGUMENT,
                         "no sample");
        assert_ok(plx_stream_step(stream, &numbers[t % ROWS], NULL, one, &err));
        assert_memory_equal(one, whole[t % ROWS], sizeof one);
        assert_ok(plx_stream_forecast(stream, AHEAD, ahead, &err));
    }
    /* A forecast is what feeding the answers back by hand gives. */
    for (int step = 0; step < AHEAD; step++) {
        if (step % HORIZON == 0) assert_memory_equal(one, ahead + step, sizeof one);
        assert_ok(plx_stream_step(stream, &ahead[step], NULL, one, &err));
    }
    plx_stream_destroy(stream);
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(data);
}

static void a_stream_answers_as_one_call_does(void **state) {
    (void)state;
    check_kind("elman"), check_kind("jordan"), check_kind("rnn"), check_kind("tdnn");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_stream_answers_as_one_call_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
