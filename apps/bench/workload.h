/* A workload does a fixed job through the public API, checks the result, and reports its rate. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <jansson.h>

#include "plexa/plexa.h"

enum { MAX_BENCH_LAYERS = 32 };

/* Work on a net of logistic layers and random patterns. */
typedef struct layered_job {
    size_t sizes[MAX_BENCH_LAYERS + 1]; /* then 0 */
    size_t count;                       /* of patterns */
    size_t batch;                       /* patterns a step, or a call */
    const char *rule;                   /* "sgd" or "rprop"; NULL for inference */
    double rate;                        /* the learning rate, or Rprop's first step */
} layered_job;

static inline size_t last_layer(const layered_job *job) {
    size_t last = 0;
    while (job->sizes[last + 1]) last++;
    return last;
}

typedef struct bench_run {
    const layered_job *job;
    int64_t threads;
    const char *device; /* a GPU's name; NULL for the CPU */
    const char *precision;
    uint64_t members;
    double *overlap;   /* in the second run of a workload, which only measures its parallelism */
    bool shows_ladder; /* for response maps: time every way to make them */
    const char *fashion_dir;
    char nettalk_dir[1024]; /* empty if there is none */
    json_t *report;         /* the workload adds "rate", and whatever else it found */
    plx_error err;
} bench_run;

/* Each gives false, with run->err set, if a call fails or the result is wrong. */
bool bench_learning(bench_run *run);
bool bench_recall(bench_run *run);
bool bench_recall_int8(bench_run *run);
/* Either of those two, on any sizes and batch. It picks the count and the rate itself. */
bool bench_shape(bench_run *run);
bool bench_fashion(bench_run *run);
bool bench_gpu_learning(bench_run *run);
bool bench_rbm(bench_run *run);
bool bench_ensemble(bench_run *run);
bool bench_adam(bench_run *run);
bool bench_tabular(bench_run *run);
bool bench_ranks(bench_run *run);
bool bench_csv(bench_run *run);
bool bench_nettalk(bench_run *run); /* the job's rule holds the arguments of setLearnFunc */

/* The seconds of one pass, or NaN if it fails. In a second run it reports "parallelism". */
double bench_once(bench_run *run, bool (*pass)(void *context), void *context);

/* Sets run->err and returns false. */
bool bench_fail(bench_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
void bench_report(bench_run *run, const char *key, double value);
/* From the name that plx_runner_device gives. */
void bench_report_device(bench_run *run, const char *device, size_t threads);

/* Item `index` of a stream of numbers from -1 to 1. bench/problems.py draws the same for the peers,
 * and compares their sum with the report's "checksum". */
typedef enum bench_stream { STREAM_INPUTS = 1, STREAM_WEIGHTS = 2, STREAM_CELLS = 3 } bench_stream;
float bench_draw(bench_stream stream, uint64_t index);

/* The job's rows, in which target j is the square of input j. The caller frees the inputs, which
 * the targets follow. */
float *bench_draw_squares(bench_run *run, float **targets);

#endif
