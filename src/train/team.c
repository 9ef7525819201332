#include "train/team.h"

#include "core/error.h"
#include "runtime/cluster.h"

plx_status plx_team_open(plx_team *team, const plx_team_options *options, plx_error *err) {
    *team = options->parent ? *options->parent : (plx_team){0};
    team->is_borrowed = options->parent;
    if (options->parent) return PLX_OK;
    return plx_pool_create(&team->pool, plx_cluster_threads(options->cluster, options->threads),
                           err);
}

void plx_team_close(plx_team *team) {
    if (!team->is_borrowed) plx_pool_destroy(team->pool);
    *team = (plx_team){0};
}

size_t plx_team_workers(const plx_team *team) { return plx_pool_workers(team->pool); }

static void run_on_branch(void *context, size_t member, size_t worker, plx_pool *branch) {
    const plx_team_job *job = context;
    job->run(job->context, member, worker, &(plx_team){.pool = branch, .is_borrowed = true});
}

static void wait_on_pool(void *context) {
    const plx_team_job *job = context;
    if (job->wait) job->wait(job->context);
}

void plx_team_run(const plx_team *team, size_t count, plx_team_job job) {
    plx_parallel_nest(team->pool, count, (plx_nested_job){run_on_branch, wait_on_pool, &job});
}
