#include "train/team.h"

#include <stdatomic.h>

#include "backend/devices.h"
#include "backend/gpu/group.h"
#include "core/error.h"
#include "runtime/cluster.h"

/* On a GPU, a member is a thread that mostly waits. The first few cost about as much as one. */
enum { GPU_WORKERS = 64, GPU_WIDTH = 8, WAIT_NANOSECONDS = 20000000 };

plx_status plx_team_open(plx_team *team, const plx_team_options *options, plx_error *err) {
    const plx_team *parent = options->parent;
    plx_workload work = options->work;
    *team = parent ? (plx_team){.pool = parent->pool, .gpu = parent->gpu} : (plx_team){0};
    team->n_nets = plx_max(work.n_nets, 1);
    if (parent && parent->gpu) team->n_nets *= plx_min(parent->n_nets, GPU_WORKERS);
    if (!parent) {
        PLX_TRY(plx_pool_create(&team->pool,
                                plx_cluster_threads(options->cluster, options->threads), err));
        team->owns_pool = true;
    }
    if (team->gpu) return PLX_OK;
    const plx_device *device;
    PLX_TRY(plx_device_find(options->device, &device, err));
    if (device == &plx_device_auto) device = plx_device_for(work);
    team->owns_gpu = device->driver;
    return device->driver ? plx_gpu_group_open(&team->gpu, device->entry.name, true, err) : PLX_OK;
}

void plx_team_close(plx_team *team) {
    if (team->owns_gpu) plx_gpu_group_close(team->gpu);
    if (team->owns_pool) plx_pool_destroy(team->pool);
    *team = (plx_team){0};
}

size_t plx_team_workers(const plx_team *team) {
    return team->gpu ? GPU_WORKERS : plx_pool_workers(team->pool);
}

size_t plx_team_width(const plx_team *team) {
    return team->gpu ? GPU_WIDTH : plx_team_workers(team);
}

static void run_on_branch(void *context, size_t member, size_t worker, plx_pool *branch) {
    const plx_team_job *job = context;
    job->run(job->context, member, worker, &(plx_team){.pool = branch});
}

static void wait_on_pool(void *context) {
    const plx_team_job *job = context;
    if (job->wait) job->wait(job->context);
}

typedef struct gpu_run {
    plx_team view;
    plx_team_job job;
    size_t count;
    atomic_size_t next;
} gpu_run;

typedef struct gpu_worker {
    gpu_run *run;
    size_t number;
    pthread_t thread;
} gpu_worker;

static void *work_on_gpu(void *context) {
    const gpu_worker *worker = context;
    gpu_run *run = worker->run;
    if (!worker->number) run->job.run(run->job.context, 0, 0, &run->view);
    for (size_t member; (member = run->next++) < run->count;)
        run->job.run(run->job.context, member, worker->number, &run->view);
    plx_gpu_group_leave(run->view.gpu);
    return NULL;
}

static void join(pthread_t thread, plx_team_job job) {
    for (;; wait_on_pool(&job)) {
        struct timespec limit;
        clock_gettime(CLOCK_REALTIME, &limit);
        limit.tv_nsec += WAIT_NANOSECONDS;
        limit.tv_sec += limit.tv_nsec / 1000000000;
        limit.tv_nsec %= 1000000000;
        if (!pthread_timedjoin_np(thread, NULL, &limit)) return;
    }
}

/* A caller that is itself a member of the group is counted there already, but not while it waits.
 */
static void run_on_gpu(const plx_team *team, size_t count, plx_team_job job) {
    gpu_run run = {{.gpu = team->gpu, .n_nets = team->n_nets}, job, count, 1};
    gpu_worker workers[GPU_WORKERS] = {{.run = &run}};
    size_t n_wanted = plx_min(count, GPU_WORKERS), n_workers = 1;
    plx_gpu_group_enter(team->gpu, n_wanted - !team->owns_gpu);
    for (size_t i = 1; i < n_wanted; i++) {
        gpu_worker *worker = &workers[n_workers];
        *worker = (gpu_worker){.run = &run, .number = n_workers};
        if (plx_thread_start(&worker->thread, work_on_gpu, worker))
            n_workers++;
        else
            plx_gpu_group_leave(team->gpu);
    }
    work_on_gpu(workers);
    for (size_t i = 1; i < n_workers; i++) join(workers[i].thread, job);
    plx_gpu_group_enter(team->gpu, !team->owns_gpu);
}

void plx_team_run(const plx_team *team, size_t count, plx_team_job job) {
    if (team->gpu && count)
        run_on_gpu(team, count, job);
    else
        plx_parallel_nest(team->pool, count, (plx_nested_job){run_on_branch, wait_on_pool, &job});
}
