/* Forecasts the Mackey-Glass series, dx/dt = 0.2 x(t - 17) / (1 + x(t - 17)^10) - 0.1 x(t), with an
 * Elman net that takes one sample at a time. With an argument, it only prints the series as CSV. */
#include <math.h>
#include <plexa/plexa.h>
#include <stdio.h>

enum { ROWS = 2000, LEARNED = 1500, HORIZON = 6, SETTLING = 500, FINE = 10, LAG = 17 * FINE };

/* Euler's method, in steps of a tenth. */
static void integrate(float *series) {
    static double x[(SETTLING + ROWS) * FINE];
    for (int i = 0; i <= LAG; i++) x[i] = 1.2;
    for (int i = LAG; i + 1 < (SETTLING + ROWS) * FINE; i++)
        x[i + 1] = x[i] + (0.2 * x[i - LAG] / (1 + pow(x[i - LAG], 10)) - 0.1 * x[i]) / FINE;
    for (size_t t = 0; t < ROWS; t++) series[t] = (float)x[(SETTLING + t) * FINE];
}

static plx_status learn(plx_model **model, const float *series, plx_error *err) {
    plx_data *data;
    plx_data_spec table = {.struct_size = sizeof table,
                           .n_rows = LEARNED,
                           .n_columns = 1,
                           .values = series,
                           .names = (const char *const[]){"x"}};
    plx_model_options options = {.struct_size = sizeof options,
                                 .kind = "elman",
                                 .target = "x",
                                 .settings = &(plx_setting){"horizon", HORIZON},
                                 .n_settings = 1};
    plx_fit_options fit = {.struct_size = sizeof fit, .epochs = 200};
    plx_status status = plx_data_create(&data, &table, err);
    if (status == PLX_OK) status = plx_model_create(model, data, &options, err);
    if (status == PLX_OK) status = plx_model_fit(*model, data, &fit, err);
    plx_data_destroy(data);
    return status;
}

int main(int argc, char **argv) {
    static float series[ROWS];
    (void)argv;
    integrate(series);
    for (int t = 0; argc > 1 && t < ROWS; t++) printf("%s%.5f\n", t ? "" : "x\n", series[t]);
    if (argc > 1) return 0;

    plx_model *model = NULL;
    plx_stream *stream = NULL;
    plx_error err;
    double ahead[HORIZON], squares = 0, naive = 0, count = ROWS - LEARNED - HORIZON;
    plx_status status = learn(&model, series, &err);
    if (status == PLX_OK) status = plx_stream_create(&stream, model, NULL, &err);
    for (int t = 0; status == PLX_OK && t + HORIZON < ROWS; t++) {
        status = plx_stream_step(stream, &(double){series[t]}, NULL, ahead, &err);
        if (status != PLX_OK || t < LEARNED) continue;
        squares += pow(ahead[HORIZON - 1] - series[t + HORIZON], 2);
        naive += pow(series[t] - series[t + HORIZON], 2);
    }
    if (status == PLX_OK)
        printf("rmse %d steps ahead: %.4f; repeating the last value: %.4f\n", HORIZON,
               sqrt(squares / count), sqrt(naive / count));
    else
        fprintf(stderr, "%s\n", err.message);
    plx_stream_destroy(stream);
    plx_model_destroy(model);
    return status != PLX_OK || !(squares < naive / 25);
}
