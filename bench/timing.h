/* How the C helpers are timed. apps/cli/bench and timing.py follow the same rule. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <time.h>

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* One pass to warm up, then the mean of whole passes over half a second or more. */
static inline double seconds_per_pass(void (*pass)(void *context), void *context) {
    pass(context);
    double start = now(), elapsed;
    int passes = 0;
    do {
        pass(context);
        passes++;
    } while ((elapsed = now() - start) < 0.5);
    return elapsed / passes;
}

#endif
