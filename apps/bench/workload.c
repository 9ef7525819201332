#include "bench/workload.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/timing.h"

bool bench_fail(bench_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->err.message, sizeof run->err.message, format, arguments);
    va_end(arguments);
    return false;
}

void bench_report(bench_run *run, const char *key, double value) {
    json_object_set_new(run->report, key, json_real(value));
}

void bench_report_device(bench_run *run, const char *device, size_t threads) {
    char name[64] = "", isa[64] = "";
    sscanf(device, "%63s (%63[^)]", name, isa);
    json_object_set_new(run->report, "device", json_string(name));
    json_object_set_new(run->report, "isa", *isa ? json_string(isa) : json_null());
    json_object_set_new(run->report, "threads", json_integer((json_int_t)threads));
}

/* SplitMix64 (Steele, Lea and Flood, 2014). Its top 24 bits fit a float exactly. */
float bench_draw(bench_stream stream, uint64_t index) {
    uint64_t z = (((uint64_t)stream << 32) + index) * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return (float)(z >> 40) * 0x1p-23f - 1.0f;
}

float *bench_draw_squares(bench_run *run, float **targets) {
    size_t count = run->job->count, n_in = run->job->sizes[0],
           n_out = run->job->sizes[last_layer(run->job)];
    float *inputs = calloc(count * (n_in + n_out), sizeof *inputs);
    double sum = 0;
    if (!inputs) return bench_fail(run, "out of memory"), NULL;
    *targets = inputs + count * n_in;
    for (size_t i = 0; i < count * n_in; i++) sum += inputs[i] = bench_draw(STREAM_INPUTS, i);
    for (size_t i = 0; i < count * n_out; i++)
        (*targets)[i] = powf(inputs[i / n_out * n_in + i % n_out], 2);
    bench_report(run, "checksum", sum);
    return inputs;
}

double bench_once(bench_run *run, bool (*pass)(void *context), void *context) {
    double start = clock_seconds(), before = processor_seconds();
    if (run->overlap) *run->overlap = 0;
    if (!pass(context)) return NAN;
    double work = processor_seconds() - before;
    if (run->overlap) bench_report(run, "parallelism", work / (work - *run->overlap));
    return clock_seconds() - start;
}
