#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *fuzz_file(const uint8_t *bytes, size_t size) {
    static int file = -1;
    static char path[40];
    if (file < 0) file = memfd_create("fuzz", 0);
    if (ftruncate(file, (off_t)size) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size) abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

/* A failure must come with a message. */
static void check(plx_status status, const plx_error *err) {
    if (status != PLX_OK && (err->status != status || !*err->message)) abort();
}

void fuzz_data(const uint8_t *bytes, size_t size) {
    plx_data *data;
    plx_error err = {0};
    check(plx_data_open(&data, fuzz_file(bytes, size), NULL, &err), &err);
    if (data) check(plx_data_export(data, "/dev/null", "csv", NULL, &err), &err);
    plx_data_destroy(data);
}

enum { WIDEST = 256 };

/* On the vectors, and as a firmware would. */
static void run_program(const plx_model *model) {
    static const float row[WIDEST] = {1, -1e30f, 1e30f};
    float outputs[WIDEST];
    const plx_model_info *info = plx_model_describe(model);
    plx_error err = {0};
    for (int i = 0; i < 2 && info->n_inputs <= WIDEST && info->n_answers <= WIDEST; i++) {
        plx_predictor_options options = {.struct_size = sizeof options,
                                         .device = i ? "reference" : "cpu"};
        plx_predictor *predictor;
        check(plx_predictor_create(&predictor, model, &options, &err), &err);
        if (predictor) check(plx_predictor_run_int8(predictor, row, 1, outputs, &err), &err);
        plx_predictor_destroy(predictor);
    }
}

void fuzz_model(const uint8_t *bytes, size_t size) {
    static const float inputs[WIDEST] = {1, -1};
    float outputs[WIDEST];
    plx_model *model;
    plx_runner *runner = NULL;
    plx_error err = {0};
    check(plx_model_load(&model, fuzz_file(bytes, size), &err), &err);
    if (!model) return;
    const plx_net *net = plx_model_net(model);
    if (plx_net_unit_count(net) <= WIDEST) check(plx_runner_create(&runner, net, NULL, &err), &err);
    if (runner) check(plx_runner_run(runner, inputs, 1, outputs, &err), &err);
    check(plx_model_export(model, "/dev/null", "plexa", NULL, &err), &err);
    check(plx_model_export(model, "/dev/null", "snns", NULL, &err), &err);
    if (!strcmp(plx_model_describe(model)->kind, "int8")) run_program(model);
    plx_runner_destroy(runner);
    plx_model_destroy(model);
}
