/* A machine's life, and the loop in which the pool's workers run its fibers. */
#include "runtime/dataflow/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "core/options.h"

/* An idle worker spins, then yields, then naps. Before it takes another worker's node it leaves the
 * owner some time, since a node's data is in the owner's cache. */
enum { PATIENCE = 100, ROUNDS_AWAKE = 5000, NAP_NANOSECONDS = 50000 };
enum { MAX_SLOTS = 1 << 24 };

void plx_flow_stop(plx_fiber *self, plx_status status, const char *format, ...) {
    if (atomic_exchange(&self->flow->failed, true)) return;
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (self->frame)
        plx_error_set(&self->flow->error, status, "%.80s on node %u: %s",
                      self->frame->function->name, self->frame->id.node, text);
    else
        plx_error_set(&self->flow->error, status, "%s", text);
}

plx_status plx_flow_create_on(plx_flow **out, plx_pool *pool, const plx_cluster *cluster,
                              size_t n_nodes, void *context, plx_error *err) {
    plx_arena arena = {0};
    size_t n_workers = plx_pool_workers(pool);
    plx_flow *flow = plx_arena_alloc(&arena, 1, sizeof *flow);
    plx_node *nodes = plx_arena_alloc(&arena, n_nodes, sizeof *nodes);
    plx_fiber *workers = plx_arena_alloc(&arena, n_workers, sizeof *workers);
    plx_flow_function *functions =
        plx_arena_alloc(&arena, PLX_MAX_FLOW_FUNCTIONS, sizeof *functions);
    plx_mail *outboxes = plx_arena_alloc(&arena, plx_cluster_size(cluster), sizeof *outboxes);
    if (!outboxes || !flow || !nodes || !workers || !functions) {
        plx_arena_free(&arena);
        return plx_fail_memory(err);
    }
    flow->pool = pool, flow->context = context, flow->arena = arena;
    flow->cluster = cluster, flow->outboxes = outboxes;
    flow->nodes = nodes, flow->n_nodes = n_nodes;
    flow->workers = workers, flow->functions = functions;
    for (size_t i = 0; i < n_nodes; i++) pthread_mutex_init(&nodes[i].lock, NULL);
    for (size_t i = 0; i < n_workers; i++) workers[i].flow = flow;
    *out = flow;
    return PLX_OK;
}

plx_status plx_flow_create(plx_flow **out, const plx_flow_options *given, plx_error *err) {
    plx_flow_options options;
    plx_pool *pool;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    if (options.nodes > PLX_MAX_NODES)
        return plx_fail(err, PLX_ERR_LIMIT, "a machine has at most %d nodes", PLX_MAX_NODES);
    PLX_TRY(plx_pool_create(&pool, plx_cluster_threads(options.cluster, options.threads), err));
    double n_threads = (double)plx_pool_workers(pool);
    plx_sum_doubles(plx_cluster_sums(options.cluster), &n_threads, 1);
    plx_status status = plx_flow_create_on(
        out, pool, options.cluster,
        options.nodes ? options.nodes : plx_min((size_t)n_threads, PLX_MAX_NODES), options.context,
        err);
    if (status == PLX_OK)
        (*out)->owns_pool = true;
    else
        plx_pool_destroy(pool);
    return status;
}

void plx_flow_destroy(plx_flow *flow) {
    if (!flow) return;
    for (plx_node *node = flow->nodes; node < flow->nodes + flow->n_nodes; node++) {
        pthread_mutex_destroy(&node->lock);
        free(node->frames.entries);
        free(node->arrays.entries);
        free(node->ready);
    }
    for (size_t i = 0; i < plx_pool_workers(flow->pool); i++) {
        free(flow->workers[i].outgoing.bytes);
        free(flow->workers[i].in_hand.bytes);
    }
    for (size_t i = 0; i < plx_cluster_size(flow->cluster); i++) free(flow->outboxes[i].bytes);
    free(flow->inbox.bytes);
    if (flow->owns_pool) plx_pool_destroy(flow->pool);
    plx_arena arena = flow->arena;
    plx_arena_free(&arena);
}

static plx_status check_idle(const plx_flow *flow, plx_error *err) {
    return flow->is_running ? plx_fail(err, PLX_ERR_ARGUMENT, "the machine is running") : PLX_OK;
}

plx_status plx_flow_define(plx_flow *flow, uint32_t number, const plx_flow_function *given,
                           plx_error *err) {
    plx_flow_function function;
    PLX_TRY(check_idle(flow, err));
    PLX_TRY(plx_options_read(&function, given, err));
    if (number >= PLX_MAX_FLOW_FUNCTIONS || function.frame_size > UINT32_MAX ||
        function.n_slots > MAX_SLOTS)
        return plx_fail(
            err, PLX_ERR_LIMIT,
            "a function has a number below %d, a frame below 4 GiB and at most %d slots",
            PLX_MAX_FLOW_FUNCTIONS, MAX_SLOTS);
    for (size_t i = 0; i < plx_max(function.n_fibers, 1); i++)
        if (!function.fibers || !function.n_fibers || !function.fibers[i])
            return plx_fail(err, PLX_ERR_ARGUMENT, "function %u lacks its fiber %zu", number, i);
    if (!function.name) function.name = "a function";
    flow->functions[number] = function;
    return PLX_OK;
}

static void end_frame(plx_fiber *self, plx_node *node) {
    if (self->frame->n_ready) {
        plx_flow_stop(self, PLX_ERR_ARGUMENT, "the frame ends while one of its fibers is ready");
        return;
    }
    plx_registry_remove(&node->frames, self->frame->id.index);
    free(self->frame);
}

/* Runs a node's fibers until it has none ready, unless another worker is at it. */
static void run_node(plx_fiber *self, plx_node *node) {
    plx_flow *flow = self->flow;
    size_t n_done = 0;
    plx_node_lock(node);
    if (!node->is_running) {
        node->is_running = true;
        atomic_store_explicit(&node->wants_worker, false, memory_order_relaxed);
        for (; node->next < node->end && !atomic_load(&flow->failed); n_done++) {
            plx_ready_fiber ready = node->ready[node->next++];
            ready.frame->n_ready--;
            pthread_mutex_unlock(&node->lock);
            self->frame = ready.frame, self->ends = false;
            ready.frame->function->fibers[ready.fiber](self, ready.frame->bytes);
            plx_node_lock(node);
            if (self->ends) end_frame(self, node);
            self->frame = NULL;
        }
        node->is_running = false;
    }
    pthread_mutex_unlock(&node->lock);
    atomic_fetch_sub(&flow->unfinished, n_done);
}

static bool run_nodes(plx_fiber *self, size_t first, size_t step) {
    bool found = false;
    for (size_t i = first; i < self->flow->n_nodes; i += step) {
        plx_node *node = &self->flow->nodes[i];
        if (!atomic_load_explicit(&node->wants_worker, memory_order_relaxed)) continue;
        run_node(self, node);
        found = true;
    }
    return found;
}

/* Any one worker can finish the whole run, so none ever waits for another to start. */
static void work(void *context, size_t task, size_t worker) {
    (void)task;
    plx_flow *flow = context;
    plx_fiber *self = &flow->workers[worker];
    size_t n_workers = plx_pool_workers(flow->pool);
    plx_float_mode own = plx_float_mode_get();
    plx_float_mode_set(flow->float_mode);
    for (size_t idle = 0; atomic_load(&flow->unfinished) && !atomic_load(&flow->failed); idle++) {
        if (run_nodes(self, worker, n_workers) || (idle >= PATIENCE && run_nodes(self, 0, 1)))
            idle = 0;
        else if (idle >= ROUNDS_AWAKE)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        else
            plx_idle((unsigned)idle);
    }
    plx_float_mode_set(own);
}

plx_status plx_flow_run(plx_flow *flow, uint32_t function, const void *arguments, size_t size,
                        plx_error *err) {
    PLX_TRY(check_idle(flow, err));
    plx_fiber *caller = flow->workers;
    flow->is_running = true;
    flow->float_mode = plx_float_mode_get();
    atomic_store(&flow->failed, false);
    atomic_store(&flow->unfinished, 0);
    flow->error.status = PLX_OK;
    if (!plx_cluster_rank(flow->cluster)) plx_flow_invoke(caller, 0, function, arguments, size);
    do
        plx_parallel_for(flow->pool, plx_min(plx_pool_workers(flow->pool), flow->n_nodes), work,
                         flow);
    while (plx_flow_exchange(flow));
    for (size_t i = 0; i < flow->n_nodes; i++) plx_arrays_clear(caller, &flow->nodes[i]);
    for (size_t i = 0; i < flow->n_nodes; i++) plx_frames_clear(caller, &flow->nodes[i]);
    flow->is_running = false;
    if (flow->error.status && err) *err = flow->error;
    return plx_cluster_agree(flow->cluster, flow->error.status, err);
}
