/* Each worker has a range of tasks, from which any thread may claim. The caller works too, and
 * waits only for tasks that are under way, never for a worker to wake. So a busy machine costs no
 * more than running alone, and a forked child, which has no workers, simply does all the tasks. */
#include "runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "runtime/float_mode.h"

/* An idle thread spins, then yields, and then a worker sleeps: after about a millisecond in all. */
enum { SPINS = 2000, YIELDS = 1000 };

typedef struct worker {
    alignas(64) _Atomic uint64_t range; /* the end in the high half, the next task in the low */
    alignas(64) atomic_bool asleep;
    sem_t wake;
    pthread_t thread;
    plx_pool *pool;
} worker;

struct plx_pool {
    alignas(64) atomic_uint job; /* rises with each call */
    atomic_bool closing;
    plx_task_fn run;
    void *context;
    size_t n_workers, n_started;
    worker *workers;
    pid_t process;
    plx_arena arena;
    alignas(64) atomic_size_t unfinished;
};

void plx_idle(unsigned round) {
    if (round >= SPINS) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* The owner takes from the front and thieves from the back, so each keeps to its usual tasks. */
static bool claim(worker *from, bool is_owner, size_t *task) {
    uint64_t range = atomic_load(&from->range);
    while ((uint32_t)range < range >> 32) {
        uint64_t rest = is_owner ? range + 1 : range - ((uint64_t)1 << 32);
        if (atomic_compare_exchange_weak(&from->range, &range, rest)) {
            *task = is_owner ? (uint32_t)range : rest >> 32;
            return true;
        }
    }
    return false;
}

/* A claimed task keeps its job open, so `run` and `context` are read only after a claim. */
static void work(plx_pool *pool, size_t own) {
    size_t done = 0, task;
    for (size_t i = 0; i < pool->n_workers; i++)
        for (; claim(&pool->workers[(own + i) % pool->n_workers], i == 0, &task); done++)
            pool->run(pool->context, task, own);
    if (done) atomic_fetch_sub(&pool->unfinished, done);
}

static void await_job(worker *self, unsigned seen) {
    for (unsigned round = 0; atomic_load(&self->pool->job) == seen; round++) {
        if (round < SPINS + YIELDS && seen) {
            plx_idle(round);
            continue;
        }
        atomic_store(&self->asleep, true);
        if (atomic_load(&self->pool->job) == seen) sem_wait(&self->wake);
        atomic_store(&self->asleep, false);
    }
}

static void *run_worker(void *argument) {
    worker *self = argument;
    plx_pool *pool = self->pool;
    plx_flush_denormals();
    for (unsigned seen = 0;;) {
        await_job(self, seen);
        seen = atomic_load(&pool->job);
        if (atomic_load(&pool->closing)) return NULL;
        work(pool, (size_t)(self - pool->workers));
    }
}

static void announce(plx_pool *pool, size_t n_workers) {
    atomic_fetch_add(&pool->job, 1);
    for (size_t i = 1; i < n_workers; i++)
        if (atomic_load(&pool->workers[i].asleep) &&
            atomic_exchange(&pool->workers[i].asleep, false))
            sem_post(&pool->workers[i].wake);
}

void plx_parallel_for(plx_pool *pool, size_t count, plx_task_fn run, void *context) {
    if (!pool || count < 2) {
        for (size_t task = 0; task < count; task++) run(context, task, 0);
        return;
    }
    size_t n_workers = plx_min(pool->n_workers, count);
    pool->run = run, pool->context = context;
    atomic_store(&pool->unfinished, count);
    for (size_t i = 0; i < n_workers; i++)
        atomic_store(&pool->workers[i].range,
                     (uint64_t)(count * (i + 1) / n_workers) << 32 | count * i / n_workers);
    announce(pool, n_workers);
    work(pool, 0);
    for (unsigned round = 0; atomic_load(&pool->unfinished); round++) plx_idle(round);
}

static size_t usable_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) return (size_t)CPU_COUNT(&cores);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? plx_min((size_t)online, PLX_MAX_THREADS) : 1;
}

/* Signals are the host program's, so workers block them all. Workers that get no thread do no harm.
 */
static void start_workers(plx_pool *pool) {
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    for (pool->n_started = 1; pool->n_started < pool->n_workers; pool->n_started++) {
        worker *next = &pool->workers[pool->n_started];
        next->pool = pool;
        if (sem_init(&next->wake, 0, 0) != 0) break;
        if (pthread_create(&next->thread, NULL, run_worker, next) != 0) {
            sem_destroy(&next->wake);
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

plx_status plx_pool_create(plx_pool **out, int64_t threads, plx_error *err) {
    *out = NULL;
    if (threads != PLX_ALL_CORES && (threads < 1 || threads > PLX_MAX_THREADS))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the number of threads must be 1 to %d, not %lld",
                        PLX_MAX_THREADS, (long long)threads);
    size_t n_workers = threads == PLX_ALL_CORES ? usable_cores() : (size_t)threads;
    if (n_workers < 2) return PLX_OK;
    plx_arena arena = {0};
    plx_pool *pool = plx_arena_alloc(&arena, 1, sizeof *pool);
    worker *workers = plx_arena_alloc(&arena, n_workers, sizeof *workers);
    if (!pool || !workers) {
        plx_arena_free(&arena);
        return plx_fail_memory(err);
    }
    pool->arena = arena, pool->workers = workers, pool->n_workers = n_workers,
    pool->process = getpid();
    start_workers(pool);
    *out = pool;
    return PLX_OK;
}

void plx_pool_destroy(plx_pool *pool) {
    if (!pool) return;
    if (pool->process == getpid()) {
        atomic_store(&pool->closing, true);
        announce(pool, pool->n_started);
        for (size_t i = 1; i < pool->n_started; i++) {
            pthread_join(pool->workers[i].thread, NULL);
            sem_destroy(&pool->workers[i].wake);
        }
    }
    plx_arena arena = pool->arena;
    plx_arena_free(&arena);
}

size_t plx_pool_workers(const plx_pool *pool) { return pool ? pool->n_workers : 1; }
