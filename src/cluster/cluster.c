/* Making a cluster: loading the MPI module, and laying out the grid. */
#include "runtime/cluster.h"

#include <dlfcn.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/options.h"

#define MODULE "libplexa-mpi.so"

/* It lies beside the library, or in the library folder beside the command's. MPI loads components
 * of its own, which need its symbols and keep it from being unloaded. */
static plx_status load_transport(const plx_transport **transport, plx_error *err) {
    const char *places[] = {getenv("PLEXA_MPI_MODULE"), "$ORIGIN/" MODULE,
                            "$ORIGIN/" PLX_LIBRARIES_FROM_COMMAND "/" MODULE};
    for (size_t i = !places[0]; i < (places[0] ? 1 : PLX_COUNT_OF(places)); i++) {
        void *module = dlopen(places[i], RTLD_NOW | RTLD_GLOBAL);
        const char *why = module ? NULL : dlerror();
        if (why && !places[0] && strstr(why, MODULE)) continue;
        if (why) return plx_fail(err, PLX_ERR_UNSUPPORTED, "MPI cannot be loaded: %s", why);
        *transport = dlsym(module, "plx_mpi_transport");
        if (*transport && (*transport)->version == PLX_TRANSPORT_VERSION) return PLX_OK;
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the MPI module belongs to another release of Plexa");
    }
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "this Plexa has no MPI module; build it where MPI's headers are installed");
}

/* Left to itself, the grid for large nets is one copy, as near to square as can be. */
static plx_status lay_out(plx_cluster *cluster, plx_cluster_options shape, plx_error *err) {
    const plx_group *all = &cluster->all;
    cluster->is_grid_given = shape.copies || shape.rows || shape.columns;
    size_t rows = plx_max(shape.rows, 1), columns = plx_max(shape.columns, 1),
           copies = plx_max(shape.copies, 1);
    for (size_t n = 1; !cluster->is_grid_given && n * n <= all->size; n++)
        if (all->size % n == 0) rows = n, columns = all->size / n;
    if ((double)copies * (double)rows * (double)columns != (double)all->size)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the grid %zux%zux%zu does not fit %zu %s", copies,
                        rows, columns, all->size, all->size == 1 ? "rank" : "ranks");
    size_t block = rows * columns, copy = all->rank / block;
    plx_process_grid *grid = &cluster->grid;
    const plx_transport *transport = cluster->transport;
    if (transport->split(&grid->copies, all, all->rank % block) &&
        transport->split(&grid->rows, all, copy * columns + all->rank % columns) &&
        transport->split(&grid->columns, all, all->rank / columns) &&
        transport->split(&grid->block, all, copy))
        return PLX_OK;
    return plx_fail_memory(err);
}

typedef struct launcher {
    const char *name;
    const char *sign, *size; /* variables that it sets; the second has the number of ranks */
} launcher;

static const launcher launchers[] = {
    {"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"},
    {"srun --mpi=pmix", "PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"a PMI launcher, such as MPICH's mpiexec", "PMI_RANK", "PMI_SIZE"},
    {"MPICH's mpiexec", "PMI_ID", "MPI_LOCALNRANKS"},
    {"MVAPICH's mpirun_rsh", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"}};

/* NULL if no launcher has started several ranks. */
static const launcher *find_launcher(void) {
    for (const launcher *row = launchers; row < launchers + PLX_COUNT_OF(launchers); row++) {
        const char *size = getenv(row->sign) ? getenv(row->size) : NULL;
        if (size) return strtol(size, NULL, 10) > 1 ? row : NULL;
    }
    return NULL;
}

bool plx_cluster_is_launched(void) { return find_launcher() != NULL; }

/* Under another MPI's launcher, each process finds itself alone, and would do the whole job. */
static plx_status check_launcher(const plx_cluster *cluster, plx_error *err) {
    const launcher *found = find_launcher();
    if (!found || cluster->all.size > 1) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the ranks were started by %s, but this Plexa was built with %s and cannot "
                    "join them; use that MPI's launcher, or build Plexa with the other",
                    found->name, cluster->transport->name);
}

plx_status plx_cluster_create(plx_cluster **out, const plx_cluster_options *given, plx_error *err) {
    plx_cluster_options options;
    const plx_transport *transport;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(load_transport(&transport, err));
    plx_cluster *cluster = plx_calloc(1, sizeof *cluster);
    if (!cluster) return plx_fail_memory(err);
    cluster->transport = transport;
    plx_status status = PLX_OK;
    if (!transport->open(&cluster->all, options.communicator))
        status = plx_fail(err, PLX_ERR_UNSUPPORTED, "MPI has been ended, and cannot start again");
    if (status == PLX_OK && !options.communicator) status = check_launcher(cluster, err);
    if (status == PLX_OK) plx_set_rank_on_host(cluster->all.local_rank);
    if (status == PLX_OK) status = lay_out(cluster, options, err);
    if (status == PLX_OK)
        *out = cluster;
    else
        plx_cluster_destroy(cluster);
    return status;
}

void plx_cluster_destroy(plx_cluster *cluster) {
    if (!cluster) return;
    plx_process_grid *grid = &cluster->grid;
    plx_group *groups[] = {&grid->copies, &grid->rows, &grid->columns, &grid->block, &cluster->all};
    for (size_t i = 0; i < PLX_COUNT_OF(groups); i++) cluster->transport->close(groups[i]);
    free(cluster);
}
