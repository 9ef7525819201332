/* The transport over MPI. It is a module of its own, so that only it needs the MPI library. */
#include <mpi.h>
#include <stdlib.h>

#include "core/memory.h"
#include "runtime/cluster.h"

enum { MAX_AT_ONCE = 1 << 20 }; /* elements; it bounds MPI's own buffers, and fits its counts */

typedef struct handle {
    MPI_Comm ranks;
} handle;

/* MPI is one for the process, so if a cluster started it, the last group to close ends it. */
static size_t n_groups;
static bool has_started_mpi;

static MPI_Comm ranks_of(const void *context) { return ((const handle *)context)->ranks; }

static void sum_floats(void *context, float *values, size_t count) {
    for (size_t done = 0; done < count; done += MAX_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)plx_min(count - done, MAX_AT_ONCE),
                      MPI_FLOAT, MPI_SUM, ranks_of(context));
}

static void sum_doubles(void *context, double *values, size_t count) {
    for (size_t done = 0; done < count; done += MAX_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)plx_min(count - done, MAX_AT_ONCE),
                      MPI_DOUBLE, MPI_SUM, ranks_of(context));
}

static void describe(plx_group *group, handle *own) {
    MPI_Comm local;
    int rank, size, n_local, local_rank;
    n_groups++;
    MPI_Comm_set_errhandler(own->ranks, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(own->ranks, &rank);
    MPI_Comm_size(own->ranks, &size);
    MPI_Comm_split_type(own->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
    MPI_Comm_size(local, &n_local);
    MPI_Comm_rank(local, &local_rank);
    MPI_Comm_free(&local);
    *group = (plx_group){.sums = {sum_floats, sum_doubles, own},
                         .rank = (size_t)rank,
                         .size = (size_t)size,
                         .n_local = (size_t)n_local,
                         .local_rank = (size_t)local_rank};
}

static bool open_group(plx_group *all, const void *communicator) {
    int has_started, has_ended, level;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    handle *own = has_ended ? NULL : calloc(1, sizeof *own);
    if (!own) return false;
    if (!has_started) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
        has_started_mpi = true;
    }
    MPI_Comm_dup(communicator ? *(const MPI_Comm *)communicator : MPI_COMM_WORLD, &own->ranks);
    describe(all, own);
    return true;
}

static bool split(plx_group *part, const plx_group *all, size_t colour) {
    handle *own = calloc(1, sizeof *own);
    if (!own) return false;
    MPI_Comm_split(ranks_of(all->sums.context), (int)colour, (int)all->rank, &own->ranks);
    describe(part, own);
    return true;
}

static void close_group(plx_group *group) {
    handle *own = group->sums.context;
    if (!own) return;
    int has_ended;
    MPI_Finalized(&has_ended);
    if (!has_ended) MPI_Comm_free(&own->ranks);
    if (--n_groups == 0 && has_started_mpi && !has_ended) MPI_Finalize();
    free(own);
}

static void broadcast(const plx_group *group, void *bytes, size_t size, size_t root) {
    for (size_t done = 0; done < size; done += MAX_AT_ONCE)
        MPI_Bcast((char *)bytes + done, (int)plx_min(size - done, MAX_AT_ONCE), MPI_BYTE, (int)root,
                  ranks_of(group->sums.context));
}

static void swap(const plx_group *group, const void *bytes, size_t size, size_t to, void *coming,
                 size_t coming_size, size_t from) {
    for (size_t done = 0; done < plx_max(size, coming_size); done += MAX_AT_ONCE) {
        int going = done < size ? (int)plx_min(size - done, MAX_AT_ONCE) : 0;
        int due = done < coming_size ? (int)plx_min(coming_size - done, MAX_AT_ONCE) : 0;
        MPI_Sendrecv(going ? (const char *)bytes + done : NULL, going, MPI_BYTE,
                     going ? (int)to : MPI_PROC_NULL, 0, due ? (char *)coming + done : NULL, due,
                     MPI_BYTE, due ? (int)from : MPI_PROC_NULL, 0, ranks_of(group->sums.context),
                     MPI_STATUS_IGNORE);
    }
}

#if defined(OPEN_MPI)
#define MPI_NAME "Open MPI"
#elif defined(MPICH)
#define MPI_NAME "MPICH or a relative"
#else
#define MPI_NAME "another MPI"
#endif

__attribute__((visibility("default")))
const plx_transport plx_mpi_transport = {.version = PLX_TRANSPORT_VERSION,
                                         .name = MPI_NAME,
                                         .open = open_group,
                                         .split = split,
                                         .close = close_group,
                                         .broadcast = broadcast,
                                         .swap = swap};
