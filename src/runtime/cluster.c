#include "runtime/cluster.h"

#include <stdatomic.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "runtime/cores.h"

size_t plx_cluster_rank(const plx_cluster *cluster) { return cluster ? cluster->all.rank : 0; }
size_t plx_cluster_size(const plx_cluster *cluster) { return cluster ? cluster->all.size : 1; }

static atomic_size_t rank_on_host;

size_t plx_rank_on_host(void) { return rank_on_host; }
void plx_set_rank_on_host(size_t rank) { rank_on_host = rank; }

bool plx_cluster_any(const plx_cluster *cluster, bool is_so) {
    double count = is_so;
    plx_sum_doubles(plx_cluster_sums(cluster), &count, 1);
    return count > 0;
}

plx_status plx_cluster_agree(const plx_cluster *cluster, plx_status status, plx_error *err) {
    double n_failed = status != PLX_OK;
    plx_sum_doubles(plx_cluster_sums(cluster), &n_failed, 1);
    if (!n_failed || plx_cluster_size(cluster) == 1) return status;
    plx_error first = {PLX_OK, "it failed"};
    size_t rank = 0;
    for (; first.status == PLX_OK; rank++) {
        if (status != PLX_OK && err) first = *err;
        first.status = status;
        cluster->transport->broadcast(&cluster->all, &first, sizeof first, rank);
    }
    if (n_failed == (double)cluster->all.size)
        return plx_fail(err, first.status, "%s", first.message);
    return plx_fail(err, first.status, "rank %zu: %s", rank - 1, first.message);
}

/* A launcher that binds ranks to cores has shared them out already. */
int64_t plx_cluster_threads(const plx_cluster *cluster, int64_t threads) {
    if (threads) return threads;
    if (!cluster) return PLX_ALL_CORES;
    size_t on_host = plx_min((size_t)sysconf(_SC_NPROCESSORS_ONLN), plx_cpu_quota(""));
    return (int64_t)plx_max(plx_min(plx_usable_cores(), on_host / cluster->all.n_local), 1);
}
