/* What the targets do with a model that has loaded or been trained. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"

/* A few bytes may describe a large model, and running that is no finding. */
enum { WIDEST = 256, MAX_UNITS = 4096, N_ROWS = 24, STEPS = 11 };

static plx_error err;
static volatile double sum;

#define SUCCEEDS(call) fuzz_check((call), &err)

static bool is_small(const plx_model *model) {
    const plx_model_info *info = plx_model_describe(model);
    return info->n_inputs <= WIDEST && info->n_answers <= WIDEST && info->n_targets <= WIDEST &&
           plx_net_unit_count(plx_model_net((plx_model *)model)) <= MAX_UNITS;
}

/* Reads all that a forecast claims to hold, so that the sanitizer checks it. */
static void read_forecast(void *context, const plx_forecast *forecast) {
    size_t n_targets = *(size_t *)context, n_rows = forecast->n_past + forecast->steps;
    for (size_t i = 0; i < n_rows * n_targets; i++)
        sum += forecast->times[i / n_targets] + forecast->actual[i];
    for (size_t i = 0; i < forecast->steps * n_targets; i++) {
        sum +=
            forecast->values[i] + (forecast->lower ? forecast->upper[i] - forecast->lower[i] : 0);
        sum += forecast->dates ? (double)strlen(forecast->dates[i / n_targets]) : 0;
    }
}

static void run_table(plx_predictor *predictor, size_t n_targets, const plx_data *data) {
    static double answers[3 * WIDEST];
    const plx_scores *scores;
    if (SUCCEEDS(plx_predictor_bind(predictor, data, &err)) && plx_data_row_count(data))
        SUCCEEDS(plx_predictor_run_bound(predictor, 0, 1, answers, &err));
    SUCCEEDS(plx_predictor_evaluate(predictor, data, &scores, &err));
    for (size_t ahead = 0; ahead < 2; ahead++) {
        plx_forecast_options options = {.struct_size = sizeof options,
                                        .steps = ahead ? STEPS : 0,
                                        .held_back = ahead ? 0 : STEPS,
                                        .take = read_forecast,
                                        .context = &n_targets};
        SUCCEEDS(plx_predictor_forecast(predictor, data, &options, &err));
    }
}

static void run_rows(const plx_model *model, const plx_predictor_options *options,
                     const plx_data *data) {
    static const double numbers[WIDEST] = {1, -1, NAN, 1e30};
    static const float floats[WIDEST] = {1, -1e30f, 1e30f};
    static double answers[STEPS * WIDEST];
    const char *texts[WIDEST] = {0};
    float outputs[WIDEST];
    const plx_model_column *input;
    for (size_t i = 0; (input = plx_model_input(model, i)); i++)
        texts[i] = input->is_date ? "2024-02-29" : input->labels ? input->labels[0] : NULL;
    plx_predictor *predictor;
    if (!SUCCEEDS(plx_predictor_create(&predictor, model, options, &err))) return;
    SUCCEEDS(plx_predictor_run(predictor, numbers, texts, 1, answers, &err));
    SUCCEEDS(plx_predictor_run_int8(predictor, floats, 1, outputs, &err));
    if (data) run_table(predictor, plx_model_describe(model)->n_targets, data);
    plx_predictor_destroy(predictor);
    plx_stream *stream;
    if (!SUCCEEDS(plx_stream_create(&stream, model, options, &err))) return;
    SUCCEEDS(plx_stream_step(stream, numbers, texts, answers, &err));
    SUCCEEDS(plx_stream_forecast(stream, STEPS, answers, &err));
    plx_stream_destroy(stream);
}

void fuzz_use(const plx_model *model, const plx_data *data) {
    if (!is_small(model)) return;
    plx_predictor_options options = {.struct_size = sizeof options, .device = "cpu"};
    run_rows(model, &options, data);
    options.interval = 0.5;
    run_rows(model, &options, data);
    options = (plx_predictor_options){.struct_size = sizeof options, .device = "reference"};
    run_rows(model, &options, NULL);
    SUCCEEDS(plx_model_footprint(model, &(plx_footprint){sizeof(plx_footprint), 0, 0, 0}, &err));
    plx_model_backtest(model, &(plx_backtest_scores){0});
    SUCCEEDS(plx_model_export(model, "/dev/null", "c", NULL, &err));
}

static void write_cell(FILE *out, const plx_model_column *column, int row) {
    if (row < 0)
        fprintf(out, "%s,", column->name);
    else if (column->is_date)
        fprintf(out, "2024-01-%02d,", row + 1);
    else if (column->labels)
        fprintf(out, "%s,", column->labels[(size_t)row % column->n_labels]);
    else
        fprintf(out, "%d,", row % 3 % 2);
}

/* The model's own columns, and those that the seeds have as their dates. */
static plx_data *make_rows(const plx_model *model) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int row = -1; row < N_ROWS; row++) {
        const plx_model_column *column;
        for (size_t i = 0; (column = plx_model_input(model, i)); i++) write_cell(out, column, row);
        for (size_t i = 0; (column = plx_model_target(model, i)); i++) write_cell(out, column, row);
        if (row < 0)
            fputs("day,year,quarter\n", out);
        else
            fprintf(out, "2024-01-%02d,%d,%d\n", row + 1, 1990 + row / 4, row % 4 + 1);
    }
    fclose(out);
    plx_data *data;
    plx_data_options options = {.struct_size = sizeof options, .model = model, .threads = 1};
    SUCCEEDS(plx_data_open(&data, fuzz_file((const uint8_t *)text, size), &options, &err));
    free(text);
    return data;
}

void fuzz_model(const uint8_t *bytes, size_t size) {
    plx_model *model;
    if (!SUCCEEDS(plx_model_load(&model, fuzz_file(bytes, size), &err))) return;
    SUCCEEDS(plx_model_export(model, "/dev/null", "plexa", NULL, &err));
    SUCCEEDS(plx_model_export(model, "/dev/null", "snns", NULL, &err));
    const plx_net *net = plx_model_net(model);
    plx_runner *runner;
    if (plx_net_unit_count(net) <= WIDEST &&
        SUCCEEDS(plx_runner_create(&runner, net, NULL, &err))) {
        static const float inputs[WIDEST] = {1, -1};
        float outputs[WIDEST];
        SUCCEEDS(plx_runner_run(runner, inputs, 1, outputs, &err));
        plx_runner_destroy(runner);
    }
    bool is_ours = !strcmp(plx_model_describe(model)->format, "plexa");
    plx_data *data = is_ours && is_small(model) ? make_rows(model) : NULL;
    if (is_ours)
        fuzz_use(model, data);
    else
        SUCCEEDS(plx_model_export(model, "/dev/null", "c", NULL, &err));
    plx_data_destroy(data);
    plx_model_destroy(model);
}
