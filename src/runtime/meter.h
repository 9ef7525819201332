/* Measuring parallelism on one thread: see plx_measure_overlap. */
#ifndef PLX_RUNTIME_METER_H
#define PLX_RUNTIME_METER_H

#include "runtime/pool.h"

enum { PLX_METERED_WORKERS = 64 };

/* Where this thread's new pools add up their overlap; or NULL. */
double *plx_meter(void);
/* Runs the tasks in turn, and adds their spans, but for the longest, to the overlap. */
void plx_metered_for(double *overlap, size_t count, plx_task_fn run, void *context);

#endif
