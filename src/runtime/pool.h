/* The fork-join pool. */
#ifndef PLX_RUNTIME_POOL_H
#define PLX_RUNTIME_POOL_H

#include "plexa/base.h"

#define PLX_MAX_THREADS 1024

typedef struct plx_pool plx_pool;

/* `worker` is below plx_pool_workers, and no two tasks run on one worker at once. */
typedef void (*plx_task_fn)(void *context, size_t task, size_t worker);

/* `threads` counts the caller, and may be PLX_ALL_CORES. One thread gives a NULL pool. */
plx_status plx_pool_create(plx_pool **out, int64_t threads, plx_error *err);
void plx_pool_destroy(plx_pool *pool);
size_t plx_pool_workers(const plx_pool *pool);

/* Means `for (task = 0; task < count; task++) run(context, task, 0)`, which is what a NULL pool
 * does. Worker n starts on the nth share of the tasks, so that data stays in its core's cache from
 * call to call. Workers flush denormals. Calls on one pool must not nest or overlap. */
void plx_parallel_for(plx_pool *pool, size_t count, plx_task_fn run, void *context);

/* One round of waiting for another thread: a short pause at first, and later a yield. */
void plx_idle(unsigned round);

#endif
