/* What the members of one job run on together: a pool of threads, or one GPU. */
#ifndef PLX_TRAIN_TEAM_H
#define PLX_TRAIN_TEAM_H

#include "backend/backend.h"

typedef struct plx_team {
    plx_pool *pool;
    struct plx_gpu_group *gpu; /* NULL if they learn on the pool */
    size_t n_nets;             /* that share the GPU, or would on one rank */
    bool owns_pool, owns_gpu;
} plx_team;

typedef struct plx_team_options {
    const plx_team *parent; /* if the job is itself a member, whose team it then shares */
    int64_t threads;
    const char *device;
    const plx_cluster *cluster;
    plx_workload work; /* of all members together */
} plx_team_options;

/* Close it also after a failure. */
plx_status plx_team_open(plx_team *team, const plx_team_options *options, plx_error *err);
void plx_team_close(plx_team *team);

/* The most members that run at once; and how many of those are about as fast as one. */
size_t plx_team_workers(const plx_team *team);
size_t plx_team_width(const plx_team *team);

/* Each member gets a view of the team for its trainers. Worker 0 is the caller, which calls `wait`,
 * if there is one, now and then once no member is left for it. */
typedef struct plx_team_job {
    void (*run)(void *context, size_t member, size_t worker, const plx_team *own);
    void (*wait)(void *context);
    void *context;
} plx_team_job;

void plx_team_run(const plx_team *team, size_t count, plx_team_job job);

#endif
