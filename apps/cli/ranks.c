#include "cli/ranks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static plx_cluster *world; /* it keeps MPI going until rank 0 has had its last word */
static int own_errors = STDERR_FILENO;

/* As Open MPI's mpirun tells it, or Slurm's srun --mpi=pmix. */
static bool has_company(void) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size && getenv("PMIX_RANK")) size = getenv("SLURM_STEP_NUM_TASKS");
    return size && strtol(size, NULL, 10) > 1;
}

static void hush(void) {
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0) return;
    own_errors = dup(STDERR_FILENO);
    dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

plx_status meet_ranks(plx_error *err) {
    if (world || !has_company()) return PLX_OK;
    /* A huge page would bring in other ranks' parts of a split net along with this one's. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    plx_status status = plx_cluster_create(&world, NULL, err);
    if (plx_cluster_rank(world)) hush();
    return status;
}

bool on_any_rank(bool is_so) { return plx_cluster_any(world, is_so); }

void leave_ranks(void) {
    on_any_rank(false); /* a barrier */
    plx_cluster_destroy(world);
    world = NULL;
}

plx_status form_grid(plx_cluster **cluster, const size_t grid[3], plx_error *err) {
    plx_cluster_options options = {sizeof options, NULL, grid[0], grid[1], grid[2]};
    *cluster = NULL;
    if (world) return plx_cluster_create(cluster, &options, err);
    if (grid[0] <= 1 && grid[1] <= 1 && grid[2] <= 1) return PLX_OK;
    *err = (plx_error){PLX_ERR_ARGUMENT,
                       "--grid needs as many ranks as it has places; start plexa with mpirun"};
    return err->status;
}

void fail_alone(const plx_cluster *cluster, const plx_error *err) {
    dup2(own_errors, STDERR_FILENO);
    complain("rank %zu: %s", plx_cluster_rank(cluster), err->message);
    _exit(EXIT_FAILED);
}
