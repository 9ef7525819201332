/* Each worker has a range of tasks, from which any thread may claim. The caller works too, and
 * waits only for tasks that are under way, never for a worker to wake. So a busy machine costs no
 * more than running alone, and a forked child, which has no workers, simply does all the tasks.
 *
 * A branch has one range. In a nested job, a worker that finds no task joins the branch with the
 * fewest helpers, and chooses again whenever such a task starts or ends. */
#include "runtime/pool.h"

#include <limits.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/error.h"
#include "runtime/cores.h"
#include "runtime/float_mode.h"
#include "runtime/meter.h"

/* An idle thread spins, then yields, and then sleeps: after about a millisecond in all. */
enum { SPINS = 2000, YIELDS = 1000, NAP_MICROSECONDS = 200, NAPS_A_WAIT = 64 };
enum { MAX_BRANCHES = 2 }; /* of a worker: folds, and each fold's members */

typedef enum pool_state { CLOSED, OPEN, NESTING } pool_state;
typedef _Atomic uint64_t task_range; /* the end in the high half, the next task in the low */
typedef struct crew crew;

struct plx_pool {
    alignas(64) atomic_uint job; /* rises with each call on the root */
    plx_task_fn run;             /* NULL in a nested job */
    plx_nested_job nested;
    crew *crew;
    plx_pool *route; /* itself, unless it is a proxy */
    size_t owner;
    alignas(64) task_range range; /* of a branch */
    alignas(64) atomic_size_t unfinished;
    alignas(64) atomic_uint n_helpers;
    _Atomic pool_state state;
};

typedef struct worker {
    alignas(64) task_range range;
    alignas(64) atomic_bool asleep;
    sem_t wake;
    pthread_t thread;
    crew *crew;
    size_t index, depth; /* the second counts its branches in use */
    plx_pool branches[MAX_BRANCHES];
} worker;

struct crew {
    plx_pool root;
    alignas(64) atomic_uint changes; /* to the branches' states */
    atomic_bool closing;
    size_t n_workers, n_started;
    worker *workers;
    double *overlap; /* of a metered pool, which has no threads */
    pid_t process;
    plx_arena arena;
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

static bool is_root(const plx_pool *pool) { return pool == &pool->crew->root; }

static void set_state(plx_pool *pool, pool_state state) {
    atomic_store(&pool->state, state);
    atomic_fetch_add(&pool->crew->changes, 1);
}

/* The owner takes from the front and thieves from the back, so each keeps to its usual tasks. */
static bool claim(task_range *from, bool is_owner, size_t *task) {
    uint64_t range = atomic_load(from);
    while ((uint32_t)range < range >> 32) {
        uint64_t rest = is_owner ? range + 1 : range - ((uint64_t)1 << 32);
        if (atomic_compare_exchange_weak(from, &range, rest)) {
            *task = is_owner ? (uint32_t)range : rest >> 32;
            return true;
        }
    }
    return false;
}

static void run_task(plx_pool *pool, size_t task, worker *self) {
    size_t n_workers = self->crew->n_workers;
    size_t seat = (self->index + n_workers - pool->owner) % n_workers;
    if (pool->run) {
        pool->run(pool->nested.context, task, seat);
        return;
    }
    plx_pool *branch = self->depth < MAX_BRANCHES ? &self->branches[self->depth] : NULL;
    self->depth++;
    if (branch) set_state(branch, OPEN);
    pool->nested.run(pool->nested.context, task, seat, branch);
    if (branch) set_state(branch, CLOSED);
    self->depth--;
}

/* A claimed task keeps its job open, so the job is read only after a claim. */
static bool work(plx_pool *pool, worker *self) {
    const crew *all = self->crew;
    size_t done = 0, task;
    for (size_t i = 0; i < (is_root(pool) ? all->n_workers : 1); i++) {
        task_range *range =
            is_root(pool) ? &all->workers[(self->index + i) % all->n_workers].range : &pool->range;
        for (; claim(range, is_root(pool) ? !i : self->index == pool->owner, &task); done++)
            run_task(pool, task, self);
    }
    if (done) atomic_fetch_sub(&pool->unfinished, done);
    return done;
}

/* Gives the branch that it has joined, or NULL. On its way it takes any whole tasks that it can. */
static plx_pool *join(worker *self) {
    const crew *all = self->crew;
    for (;;) {
        plx_pool *neediest = NULL;
        unsigned fewest = UINT_MAX;
        for (size_t i = 1; i < all->n_workers; i++) {
            plx_pool *branches = all->workers[(self->index + i) % all->n_workers].branches;
            for (plx_pool *branch = branches; branch < branches + MAX_BRANCHES; branch++) {
                pool_state state = atomic_load(&branch->state);
                unsigned n_helpers = atomic_load(&branch->n_helpers);
                if (state == NESTING && !self->depth) work(branch, self);
                if (state != OPEN || n_helpers >= fewest) continue;
                neediest = branch;
                fewest = n_helpers;
            }
        }
        if (!neediest || atomic_compare_exchange_strong(&neediest->n_helpers, &fewest, fewest + 1))
            return neediest;
    }
}

static bool goes_on(plx_pool *pool, unsigned job) {
    return atomic_load(&pool->job) == job && atomic_load(&pool->unfinished);
}

/* Serves the branches until a nested job has ended. */
static void help(plx_pool *pool, unsigned job, worker *self, const plx_nested_job *own) {
    atomic_uint *changes = &self->crew->changes;
    plx_float_mode callers = plx_flush_denormals();
    for (unsigned busy = 0; goes_on(pool, job);) {
        unsigned seen = atomic_load(changes);
        plx_pool *branch = join(self);
        for (unsigned round = 0; atomic_load(changes) == seen && goes_on(pool, job); round++) {
            bool has_worked = branch && work(branch, self), naps = round >= SPINS + YIELDS;
            if (has_worked)
                round = 0;
            else if (naps)
                usleep(NAP_MICROSECONDS);
            else
                plx_idle(round);
            if (!own || !own->wait || !(has_worked || naps) || ++busy % NAPS_A_WAIT) continue;
            plx_float_mode_set(callers);
            own->wait(own->context);
            plx_flush_denormals();
        }
        if (branch) atomic_fetch_sub(&branch->n_helpers, 1);
    }
    plx_float_mode_set(callers);
}

static void await_job(worker *self, unsigned seen) {
    atomic_uint *job = &self->crew->root.job;
    for (unsigned round = 0; atomic_load(job) == seen; round++) {
        if (round < SPINS + YIELDS && seen) {
            plx_idle(round);
            continue;
        }
        atomic_store(&self->asleep, true);
        if (atomic_load(job) == seen) sem_wait(&self->wake);
        atomic_store(&self->asleep, false);
    }
}

static void *run_worker(void *argument) {
    worker *self = argument;
    plx_pool *root = &self->crew->root;
    plx_flush_denormals();
    for (unsigned seen = 0;;) {
        await_job(self, seen);
        seen = atomic_load(&root->job);
        if (atomic_load(&self->crew->closing)) return NULL;
        work(root, self);
        if (atomic_load(&root->state) == NESTING) help(root, seen, self, NULL);
    }
}

static void announce(crew *all, size_t n_woken) {
    atomic_fetch_add(&all->root.job, 1);
    for (worker *it = all->workers + 1; it < all->workers + n_woken; it++)
        if (atomic_load(&it->asleep) && atomic_exchange(&it->asleep, false)) sem_post(&it->wake);
}

/* Gives the caller's worker. */
static worker *deal_out(plx_pool *pool, size_t count) {
    crew *all = pool->crew;
    size_t n_shares = plx_min(all->n_workers, count);
    atomic_store(&pool->unfinished, count);
    if (!is_root(pool)) {
        atomic_store(&pool->range, (uint64_t)count << 32);
        return &all->workers[pool->owner];
    }
    for (size_t i = 0; i < n_shares; i++)
        atomic_store(&all->workers[i].range,
                     (uint64_t)(count * (i + 1) / n_shares) << 32 | count * i / n_shares);
    announce(all, pool->run ? n_shares : all->n_workers);
    return all->workers;
}

void plx_parallel_for(plx_pool *pool, size_t count, plx_task_fn run, void *context) {
    if (pool) pool = pool->route;
    if (count < 2 || plx_pool_width(pool) < 2) {
        for (size_t task = 0; task < count; task++) run(context, task, 0);
    } else if (pool->crew->overlap) {
        plx_metered_for(pool->crew->overlap, count, run, context);
    } else {
        pool->run = run;
        pool->nested.context = context;
        work(pool, deal_out(pool, count));
        for (unsigned round = 0; atomic_load(&pool->unfinished); round++) plx_idle(round);
    }
}

typedef struct job_in_mode {
    plx_task_fn run;
    void *context;
    plx_float_mode mode;
} job_in_mode;

static void run_in_mode(void *context, size_t task, size_t number) {
    const job_in_mode *job = context;
    plx_float_mode own = plx_float_mode_get();
    plx_float_mode_set(job->mode);
    job->run(job->context, task, number);
    plx_float_mode_set(own);
}

void plx_parallel_for_in_mode(plx_pool *pool, size_t count, plx_task_fn run, void *context) {
    job_in_mode job = {run, context, plx_float_mode_get()};
    plx_parallel_for(pool, count, run_in_mode, &job);
}

typedef struct job_on_pool {
    plx_nested_job job;
    plx_pool *pool;
} job_on_pool;

static void run_on_pool(void *context, size_t task, size_t seat) {
    const job_on_pool *it = context;
    it->job.run(it->job.context, task, seat, it->pool);
}

void plx_parallel_nest(plx_pool *pool, size_t count, plx_nested_job job) {
    if (pool) pool = pool->route;
    if (!pool || count < 2 || pool->crew->overlap) {
        plx_parallel_for(pool, count, run_on_pool, &(job_on_pool){job, pool});
        return;
    }
    pool->run = NULL;
    pool->nested = job;
    atomic_store(&pool->state, NESTING);
    worker *self = deal_out(pool, count);
    atomic_fetch_add(&pool->crew->changes, 1);
    work(pool, self);
    help(pool, atomic_load(&pool->job), self, &job);
    set_state(pool, OPEN);
}

bool plx_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    bool has_started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return has_started;
}

/* Workers that get no thread do no harm. */
static void start_workers(crew *all) {
    for (all->n_started = 1; all->n_started < all->n_workers; all->n_started++) {
        worker *next = &all->workers[all->n_started];
        if (sem_init(&next->wake, 0, 0) != 0) break;
        if (!plx_thread_start(&next->thread, run_worker, next)) {
            sem_destroy(&next->wake);
            break;
        }
    }
}

plx_status plx_pool_create(plx_pool **out, int64_t threads, plx_error *err) {
    *out = NULL;
    if (threads != PLX_ALL_CORES && (threads < 1 || threads > PLX_MAX_THREADS))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the number of threads must be 1 to %d, not %lld",
                        PLX_MAX_THREADS, (long long)threads);
    size_t n_workers = threads != PLX_ALL_CORES ? (size_t)threads
                       : plx_meter()            ? PLX_METERED_WORKERS
                                                : plx_min(plx_usable_cores(), PLX_MAX_THREADS);
    if (n_workers < 2) return PLX_OK;
    plx_arena arena = {0};
    crew *all = plx_arena_alloc(&arena, 1, sizeof *all);
    worker *workers = plx_arena_alloc(&arena, n_workers, sizeof *workers);
    if (!all || !workers) {
        plx_arena_free(&arena);
        return plx_fail_memory(err);
    }
    *all = (crew){.root = {.crew = all, .route = &all->root},
                  .n_workers = n_workers,
                  .workers = workers,
                  .overlap = plx_meter(),
                  .process = getpid(),
                  .arena = arena};
    for (size_t i = 0; i < n_workers; i++) {
        workers[i].crew = all;
        workers[i].index = i;
        for (plx_pool *it = workers[i].branches; it < workers[i].branches + MAX_BRANCHES; it++)
            *it = (plx_pool){.crew = all, .route = it, .owner = i};
    }
    if (!all->overlap) start_workers(all);
    *out = &all->root;
    return PLX_OK;
}

void plx_pool_destroy(plx_pool *pool) {
    if (!pool) return;
    crew *all = pool->crew;
    if (all->process == getpid()) {
        atomic_store(&all->closing, true);
        announce(all, all->n_started);
        for (size_t i = 1; i < all->n_started; i++) {
            pthread_join(all->workers[i].thread, NULL);
            sem_destroy(&all->workers[i].wake);
        }
    }
    plx_arena arena = all->arena;
    plx_arena_free(&arena);
}

size_t plx_pool_workers(const plx_pool *pool) { return pool ? pool->crew->n_workers : 1; }

size_t plx_pool_width(const plx_pool *pool) {
    if (pool) pool = pool->route;
    return !pool || is_root(pool) ? plx_pool_workers(pool) : 1 + atomic_load(&pool->n_helpers);
}

plx_pool *plx_pool_proxy(plx_pool *pool, plx_arena *arena) {
    plx_pool *proxy = pool ? plx_arena_alloc(arena, 1, sizeof *proxy) : NULL;
    if (proxy) *proxy = (plx_pool){.crew = pool->crew, .route = pool->route};
    return proxy;
}

void plx_pool_route(plx_pool *proxy, plx_pool *to) {
    if (proxy) proxy->route = to ? to->route : NULL;
}
