/* Synchronous recall as dataflow. Each node has a band of units. Two I-structures on node 0 hold
 * the old and the new state, and swap after each step. A band reads the old one as a block, writes
 * its part of the new one, and adds its changes to the conductor's sums, whose slot starts the next
 * step. A band touches only its own node's recaller. */
#include <string.h>

#include "models/hopfield/hopfield.h"
#include "runtime/dataflow/machine.h"

enum { CONDUCTOR, BAND };

typedef struct orders {
    plx_flow_array old, fresh;
    bool ends;
} orders;

/* How to reach a band. */
typedef struct band_address {
    plx_flow_place orders;
    plx_flow_slot ordered;
} band_address;

typedef struct band_arguments {
    plx_flow_place address, flips, strays;
    plx_flow_slot ready, stepped;
} band_arguments;

typedef struct band_frame {
    band_arguments conductor;
    orders orders;
    plx_flow_slot loaded;
    uint64_t old[];
} band_frame;

typedef struct conductor_arguments {
    const plx_recall_options *options;
    plx_recall_result *result;
} conductor_arguments;

/* The bands' addresses are followed by room for the final state. */
typedef struct conductor_frame {
    conductor_arguments job;
    orders orders;
    int64_t flips, strays; /* units that differ from the last state, and from the one before */
    plx_flow_slot cleared, finished;
    band_address bands[];
} conductor_frame;

enum { BAND_START, BAND_OBEY, BAND_STEP };
enum { START, LOAD, ORDER, JUDGE, FINISH };

static size_t words_of(const plx_hopfield *net) { return plx_ceil_div(net->n_units, 64); }

static void band_start(plx_fiber *self, void *frame) {
    band_frame *f = frame;
    plx_hopfield *net = plx_flow_context(self);
    uint32_t node = plx_flow_node(self);
    plx_band_start(net, &net->recallers[node].band, node, net->n_bands);
    f->loaded = plx_flow_arm(self, 0, 1, 1, BAND_STEP);
    band_address own = {plx_flow_locate(self, &f->orders), plx_flow_arm(self, 1, 1, 1, BAND_OBEY)};
    plx_flow_send(self, f->conductor.address, &own, sizeof own, f->conductor.ready);
}

static void band_obey(plx_fiber *self, void *frame) {
    band_frame *f = frame;
    if (f->orders.ends)
        plx_flow_end(self);
    else
        plx_flow_read(self, f->orders.old, 0, words_of(plx_flow_context(self)), f->old, f->loaded);
}

static void band_step(plx_fiber *self, void *frame) {
    band_frame *f = frame;
    plx_hopfield *net = plx_flow_context(self);
    plx_recaller *r = &net->recallers[plx_flow_node(self)];
    size_t first = r->band.first / 64, count = plx_ceil_div(r->band.width, 64);
    uint64_t *next = r->states[1], *before = r->states[2];
    plx_band_step(net, &r->band, f->old, next);
    int64_t flips = (int64_t)plx_count_differences(next, f->old + first, count);
    int64_t strays = (int64_t)plx_count_differences(next, before, count);
    memcpy(before, f->old + first, count * sizeof *before);
    plx_flow_slot none = {0};
    plx_flow_write(self, f->orders.fresh, first, count, next, count * sizeof *next, none);
    plx_flow_add(self, f->conductor.strays, strays, none);
    plx_flow_add(self, f->conductor.flips, flips, f->conductor.stepped);
}

static void start(plx_fiber *self, void *frame) {
    conductor_frame *f = frame;
    uint32_t n_bands = plx_flow_node_count(self);
    size_t n_words = words_of(plx_flow_context(self));
    band_arguments arguments = {.flips = plx_flow_locate(self, &f->flips),
                                .strays = plx_flow_locate(self, &f->strays),
                                .ready = plx_flow_arm(self, 0, n_bands + 2, 0, LOAD),
                                .stepped = plx_flow_arm(self, 1, n_bands, n_bands, JUDGE)};
    f->cleared = plx_flow_arm(self, 2, 1, 1, ORDER);
    f->finished = plx_flow_arm(self, 3, 1, 0, FINISH);
    plx_flow_allocate(self, 0, PLX_I_STRUCTURE, n_words, 8, &f->orders.old, arguments.ready);
    plx_flow_allocate(self, 0, PLX_I_STRUCTURE, n_words, 8, &f->orders.fresh, arguments.ready);
    for (uint32_t node = 0; node < n_bands; node++) {
        arguments.address = plx_flow_locate(self, &f->bands[node]);
        plx_flow_invoke(self, node, BAND, &arguments, sizeof arguments);
    }
}

static void load(plx_fiber *self, void *frame) {
    conductor_frame *f = frame;
    const plx_hopfield *net = plx_flow_context(self);
    plx_flow_write(self, f->orders.old, 0, words_of(net), net->recallers->states[0],
                   8 * words_of(net), f->cleared);
}

static void order(plx_fiber *self, void *frame) {
    conductor_frame *f = frame;
    f->flips = f->strays = 0;
    for (uint32_t node = plx_flow_node_count(self); node--;)
        plx_flow_send(self, f->bands[node].orders, &f->orders, sizeof f->orders,
                      f->bands[node].ordered);
}

static void check_end(plx_fiber *self, void *frame) {
    conductor_frame *f = frame;
    bool ends = plx_recall_ends(f->job.options, (size_t)f->flips, !f->strays, f->job.result);
    f->orders = (orders){f->orders.fresh, f->orders.old, ends};
    if (ends)
        plx_flow_read(self, f->orders.old, 0, words_of(plx_flow_context(self)),
                      f->bands + plx_flow_node_count(self), f->finished);
    else
        plx_flow_reset(self, f->orders.fresh, f->cleared);
}

static void finish(plx_fiber *self, void *frame) {
    conductor_frame *f = frame;
    plx_hopfield *net = plx_flow_context(self);
    memcpy(net->recallers->states[0], f->bands + net->n_bands, 8 * words_of(net));
    order(self, frame);
    plx_flow_delete(self, f->orders.old);
    plx_flow_delete(self, f->orders.fresh);
    plx_flow_end(self);
}

plx_status plx_hopfield_define_flow(plx_hopfield *net, plx_error *err) {
    static const plx_fiber_fn conducting[] = {start, load, order, check_end, finish};
    static const plx_fiber_fn stepping[] = {band_start, band_obey, band_step};
    size_t state_size = 8 * words_of(net);
    plx_flow_function conductor = {.struct_size = sizeof conductor,
                                   .name = "recall",
                                   .fibers = conducting,
                                   .n_fibers = PLX_COUNT_OF(conducting),
                                   .n_slots = 4,
                                   .frame_size = sizeof(conductor_frame) +
                                                 net->n_bands * sizeof(band_address) + state_size};
    plx_flow_function band = {.struct_size = sizeof band,
                              .name = "band",
                              .fibers = stepping,
                              .n_fibers = PLX_COUNT_OF(stepping),
                              .n_slots = 2,
                              .frame_size = sizeof(band_frame) + state_size};
    PLX_TRY(plx_flow_create_on(&net->flow, net->pool, net->cluster, net->n_bands, net, err));
    PLX_TRY(plx_flow_define(net->flow, CONDUCTOR, &conductor, err));
    return plx_flow_define(net->flow, BAND, &band, err);
}

plx_status plx_recall_by_flow(plx_hopfield *net, const plx_recall_options *options,
                              plx_recall_result *result, plx_error *err) {
    conductor_arguments job = {options, result};
    PLX_TRY(plx_flow_run(net->flow, CONDUCTOR, &job, sizeof job, err));
    if (!net->cluster) return PLX_OK;
    net->cluster->transport->broadcast(&net->cluster->all, net->recallers->states[0],
                                       8 * words_of(net), 0);
    net->cluster->transport->broadcast(&net->cluster->all, result, sizeof *result, 0);
    return PLX_OK;
}
