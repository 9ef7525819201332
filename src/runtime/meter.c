#include "runtime/meter.h"

#include <math.h>
#include <time.h>

#include "plexa/catalog.h"

/* This model of storage needs no allocation in a library that is loaded at run time. */
static _Thread_local double *meter __attribute__((tls_model("initial-exec")));

void plx_measure_overlap(double *seconds) { meter = seconds; }
double *plx_meter(void) { return meter; }

/* The thread's processor time, less what would have run beside it. */
static double path_length(const double *overlap) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - *overlap;
}

void plx_metered_for(double *overlap, size_t count, plx_task_fn run, void *context) {
    double start = path_length(overlap), before = start, longest = 0;
    for (size_t task = 0; task < count; task++) {
        run(context, task, 0);
        double after = path_length(overlap);
        longest = fmax(longest, after - before);
        before = after;
    }
    *overlap += before - start - longest;
}
