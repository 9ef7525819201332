#include "cli/ranks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static int own_errors = STDERR_FILENO;

/* As Open MPI's mpirun tells it, or Slurm's srun --mpi=pmix. */
static long launched(const char *by_mpirun, const char *by_srun) {
    const char *text = getenv(by_mpirun);
    if (!text && getenv("PMIX_RANK")) text = getenv(by_srun);
    return text ? strtol(text, NULL, 10) : 0;
}

void hush_other_ranks(void) {
    if (!launched("OMPI_COMM_WORLD_RANK", "SLURM_PROCID")) return;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0) return;
    own_errors = dup(STDERR_FILENO);
    dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

plx_status join_ranks(plx_cluster **cluster, const size_t grid[3], plx_error *err) {
    plx_cluster_options options = {sizeof options, NULL, grid[0], grid[1], grid[2]};
    *cluster = NULL;
    if (launched("OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS") > 1) {
        /* A huge page would bring in other ranks' parts of a split net along with this one's. */
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
        return plx_cluster_create(cluster, &options, err);
    }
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
