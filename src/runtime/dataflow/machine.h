/* Inside a dataflow machine. As in EARTH, a node has a synchronisation unit, which handles
 * messages, and an execution unit, which runs fibers. The first is the node's lock, held by whoever
 * brings a message, so a long fiber delays no read. The second is whichever worker has the node. */
#ifndef PLX_RUNTIME_DATAFLOW_MACHINE_H
#define PLX_RUNTIME_DATAFLOW_MACHINE_H

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "core/error.h"
#include "core/memory.h"
#include "runtime/cluster.h"
#include "runtime/dataflow/message.h"
#include "runtime/float_mode.h"
#include "runtime/pool.h"

enum { PLX_MAX_NODES = 1024, PLX_MAX_FLOW_FUNCTIONS = 1024 };

/* Objects by handle. An entry's generation rises with each use, which exposes stale handles. */
typedef struct plx_registry {
    struct plx_registry_entry {
        void *object;
        uint32_t generation, next_free; /* an index plus 1 */
    } * entries;
    size_t count, capacity;
    uint32_t first_free;
} plx_registry;

bool plx_registry_add(plx_registry *registry, void *object, plx_flow_id *id);
void *plx_registry_find(const plx_registry *registry, plx_flow_id id);
void plx_registry_remove(plx_registry *registry, uint32_t index);

typedef struct plx_slot_state {
    uint32_t count, reset, fiber;
} plx_slot_state;

/* The slots follow the user's bytes. */
typedef struct plx_scan_frame {
    const plx_flow_function *function;
    plx_flow_id id;
    plx_slot_state *slots;
    size_t n_ready;
    alignas(max_align_t) char bytes[];
} plx_scan_frame;

typedef struct plx_ready_fiber {
    plx_scan_frame *frame;
    uint32_t fiber;
} plx_ready_fiber;

typedef struct plx_node {
    alignas(64) pthread_mutex_t lock;
    plx_registry frames, arrays;
    plx_ready_fiber *ready; /* a queue from `next` to `end` */
    size_t next, end, capacity;
    bool is_running;
    alignas(64) atomic_bool wants_worker; /* a hint, for reading without the lock */
} plx_node;

/* It is held so briefly that sleeping on it would cost more than the wait. */
static inline void plx_node_lock(plx_node *node) {
    for (unsigned round = 0; pthread_mutex_trylock(&node->lock) != 0; round++) plx_idle(round);
}

/* Messages with their bytes, end to end. */
typedef struct plx_mail {
    char *bytes;
    size_t size, capacity;
} plx_mail;

/* There is one for each worker. */
struct plx_fiber {
    alignas(64) plx_flow *flow;
    plx_scan_frame *frame;
    bool ends;
    plx_mail outgoing, in_hand; /* answers, which wait until the lock is released */
};

struct plx_flow {
    plx_pool *pool;
    bool owns_pool, is_running;
    void *context;
    plx_node *nodes;
    size_t n_nodes;
    plx_fiber *workers;
    plx_flow_function *functions;
    const plx_cluster *cluster;
    plx_mail *outboxes, inbox; /* for each rank, under the lock of the node with its number */

    plx_float_mode float_mode;
    plx_arena arena;
    plx_error error; /* written by whoever sets `failed` */
    atomic_bool failed;
    alignas(64) atomic_size_t unfinished; /* fibers that are ready or running */
};

/* A machine on a pool that it borrows. */
plx_status plx_flow_create_on(plx_flow **out, plx_pool *pool, const plx_cluster *cluster,
                              size_t n_nodes, void *context, plx_error *err);

/* Keeps the first failure, and names the fiber's function in it. */
PLX_PRINTF(3, 4) void plx_flow_stop(plx_fiber *self, plx_status status, const char *format, ...);

/* post.c. The one way to a node: it delivers a message, and all the answers that follow. */
void plx_flow_post(plx_fiber *self, const plx_message *message, const void *bytes);

/* remote.c. All ranks call it when they have nothing to do; false means that the run is over. */
bool plx_flow_exchange(plx_flow *flow);

static inline size_t plx_mailed_size(const plx_message *message) {
    return sizeof *message + plx_round_up(message->size, alignof(plx_message));
}

/* These need the node's lock. */
void plx_flow_answer(plx_fiber *self, const plx_message *message, const void *bytes);
void plx_flow_answer_signal(plx_fiber *self, plx_flow_slot slot);
void plx_node_make_ready(plx_fiber *self, plx_node *node, plx_scan_frame *frame, uint32_t fiber);
void plx_frames_handle(plx_fiber *self, plx_node *node, const plx_message *message,
                       const void *bytes);
void plx_arrays_handle(plx_fiber *self, plx_node *node, const plx_message *message,
                       const void *bytes);

/* At the end of a run. Each reports what still waits, and frees it all. */
void plx_frames_clear(plx_fiber *self, plx_node *node);
void plx_arrays_clear(plx_fiber *self, plx_node *node);

#endif
