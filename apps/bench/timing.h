/* The rule by which Plexa and its peers are timed. bench/timing.py repeats it for Python. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <math.h>
#include <stdbool.h>
#include <time.h>

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* One pass to warm up, then the mean of whole passes over half a second or more. NaN if one fails.
 */
static inline double seconds_per_pass(bool (*pass)(void *context), void *context) {
    if (!pass(context)) return NAN;
    double start = clock_seconds(), elapsed;
    int passes = 0;
    do {
        if (!pass(context)) return NAN;
        passes++;
    } while ((elapsed = clock_seconds() - start) < 0.5);
    return elapsed / passes;
}

#endif
