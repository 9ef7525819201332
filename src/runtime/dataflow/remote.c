/* Messages between ranks. Node n belongs to rank n % ranks. The ranks work until none of their own
 * fibers is ready, then swap the mail that has gathered, and go on until there is none. So the end
 * of a run, and with it a deadlock, is plain to see, and each rank's mail comes in a fixed order.
 */
#include "runtime/dataflow/machine.h"

/* In round k a rank sends to the one k places on, and hears from the one k places back. */
bool plx_flow_exchange(plx_flow *flow) {
    const plx_cluster *cluster = flow->cluster;
    size_t rank = plx_cluster_rank(cluster), size = plx_cluster_size(cluster);
    if (size == 1) return false;
    plx_fiber *self = flow->workers;
    double counts[2] = {atomic_load(&flow->failed), 0}; /* of failures, and of bytes */
    for (size_t i = 0; i < size; i++) counts[1] += (double)flow->outboxes[i].size;
    plx_sum_doubles(&cluster->all.sums, counts, 2);
    if (counts[0] || !counts[1]) {
        for (size_t i = 0; i < size; i++) flow->outboxes[i].size = 0;
        if (counts[0]) atomic_store(&flow->failed, true); /* with no error of its own */
        return false;
    }
    plx_mail *coming = &flow->inbox;
    coming->size = 0;
    for (size_t k = 1; k < size; k++) {
        size_t to = (rank + k) % size, from = (rank + size - k) % size, due;
        plx_mail *going = &flow->outboxes[to];
        cluster->transport->swap(&cluster->all, &going->size, sizeof due, to, &due, sizeof due,
                                 from);
        bool has_room = plx_reserve(&coming->bytes, &coming->capacity, coming->size + due),
             is_wanted;
        cluster->transport->swap(&cluster->all, &has_room, 1, from, &is_wanted, 1, to);
        cluster->transport->swap(&cluster->all, going->bytes, is_wanted ? going->size : 0, to,
                                 due && has_room ? coming->bytes + coming->size : NULL,
                                 has_room ? due : 0, from);
        if (!has_room) plx_flow_stop(self, PLX_ERR_MEMORY, "out of memory");
        coming->size += has_room ? due : 0, going->size = 0;
    }
    for (size_t at = 0; at < coming->size;) {
        const plx_message *message = (const plx_message *)(void *)(coming->bytes + at);
        plx_flow_post(self, message, message + 1);
        at += plx_mailed_size(message);
    }
    return true;
}
