/* The fork-join pool. */
#ifndef PLX_RUNTIME_POOL_H
#define PLX_RUNTIME_POOL_H

#include <pthread.h>

#include "core/memory.h"
#include "plexa/base.h"

#define PLX_MAX_THREADS 1024

typedef struct plx_pool plx_pool;

/* `worker` is below plx_pool_workers and 0 for the caller. No two tasks have the same at once. */
typedef void (*plx_task_fn)(void *context, size_t task, size_t worker);

/* `threads` counts the caller, and may be PLX_ALL_CORES. One thread gives a NULL pool. */
plx_status plx_pool_create(plx_pool **out, int64_t threads, plx_error *err);
void plx_pool_destroy(plx_pool *pool);
size_t plx_pool_workers(const plx_pool *pool);
/* How many of those would take part in a call just now. */
size_t plx_pool_width(const plx_pool *pool);

/* Means `for (task = 0; task < count; task++) run(context, task, 0)`, which is what a NULL pool
 * does. Worker n starts on the nth share of the tasks, so that data stays in its core's cache from
 * call to call. Workers flush denormals. Calls on one pool must not nest or overlap. */
void plx_parallel_for(plx_pool *pool, size_t count, plx_task_fn run, void *context);

/* The same, but all tasks keep the caller's floating-point mode. */
void plx_parallel_for_in_mode(plx_pool *pool, size_t count, plx_task_fn run, void *context);

/* The same for long tasks that make parallel calls of their own. Each gets a branch: a pool that
 * lasts for the task, and is served by the workers that have no such task. While the caller waits
 * for the others it calls `wait`, which may be NULL, now and then. */
typedef struct plx_nested_job {
    void (*run)(void *context, size_t task, size_t worker, plx_pool *branch);
    void (*wait)(void *context);
    void *context;
} plx_nested_job;

void plx_parallel_nest(plx_pool *pool, size_t count, plx_nested_job job);

/* A handle for an object that outlives such tasks. Its calls go to the pool that it was last routed
 * to, at first `pool`. It is NULL if that is, or if the arena fails. */
plx_pool *plx_pool_proxy(plx_pool *pool, plx_arena *arena);
void plx_pool_route(plx_pool *proxy, plx_pool *to);

/* Starts a thread that takes no signals, which are the host program's. */
bool plx_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* One round of waiting for another thread: a short pause at first, and later a yield. */
void plx_idle(unsigned round);

#endif
