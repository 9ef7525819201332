#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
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

void fuzz_model(const uint8_t *bytes, size_t size) {
    enum { WIDEST = 256 };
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
    plx_runner_destroy(runner);
    plx_model_destroy(model);
}
