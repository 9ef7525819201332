/* Inside a cluster: groups of ranks, and what a transport does for them. */
#ifndef PLX_RUNTIME_CLUSTER_H
#define PLX_RUNTIME_CLUSTER_H

#include "plexa/cluster.h"
#include "runtime/collectives.h"

enum { PLX_TRANSPORT_VERSION = 3 };

typedef struct plx_group {
    plx_collectives sums; /* its context is the transport's handle */
    size_t rank, size;
    size_t n_local, local_rank; /* of its ranks on this host, and among them */
} plx_group;

/* A failure of the transport itself ends the job, as is MPI's way. */
typedef struct plx_transport {
    int version;
    const char *name; /* of the MPI that it was built with */
    /* These give false if memory runs out, or if MPI has been ended already. */
    bool (*open)(plx_group *all, const void *communicator);
    bool (*split)(plx_group *part, const plx_group *all, size_t colour);
    void (*close)(plx_group *group);
    void (*broadcast)(const plx_group *group, void *bytes, size_t size, size_t root);
    /* Sends `size` bytes to one rank while it takes `coming_size` from another. */
    void (*swap)(const plx_group *group, const void *bytes, size_t size, size_t to, void *coming,
                 size_t coming_size, size_t from);
} plx_transport;

/* Rank (copy rows + row) columns + column. Each group is the ranks that differ only in that. */
typedef struct plx_process_grid {
    plx_group copies, rows, columns;
    plx_group block; /* one whole copy */
} plx_process_grid;

struct plx_cluster {
    const plx_transport *transport;
    plx_group all;
    plx_process_grid grid; /* the caller's; or else the one for large nets */
    bool is_grid_given;
};

/* NULL for a group of one, which has nothing to sum. */
static inline const plx_collectives *plx_group_sums(const plx_group *group) {
    return group->size > 1 ? &group->sums : NULL;
}

static inline const plx_collectives *plx_cluster_sums(const plx_cluster *cluster) {
    return cluster ? plx_group_sums(&cluster->all) : NULL;
}

typedef struct plx_share {
    size_t first, count;
} plx_share;

/* This rank's even share of this many things. */
static inline plx_share plx_cluster_share(const plx_cluster *cluster, size_t count) {
    size_t rank = plx_cluster_rank(cluster), size = plx_cluster_size(cluster);
    size_t first = count * rank / size;
    return (plx_share){first, count * (rank + 1) / size - first};
}

/* This process's place among the ranks on its host, in the last cluster that it opened; or 0. */
size_t plx_rank_on_host(void);
void plx_set_rank_on_host(size_t rank);

/* For a `threads` option of 0: the cores, less those that other ranks on this host need. */
int64_t plx_cluster_threads(const plx_cluster *cluster, int64_t threads);

#endif
