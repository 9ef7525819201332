/* Dataflow: functions made of short fibers, which run when their data has arrived, as on the EARTH
 * machine. examples/hopfield_fibers.c is a whole program.
 *
 * A machine has nodes. Invoking a function on a node gives it a frame there. A fiber runs to its
 * end and never waits: it asks for data, and names a sync slot that starts another fiber once the
 * data is in the frame. Leave that place alone until then, as data may land while a fiber runs. A
 * node runs one fiber at a time, in the order in which they became ready. Nodes run in parallel,
 * and share the machine's context.
 *
 * Calls that take a plx_fiber are requests, and return nothing. A wrong one stops the machine, and
 * plx_flow_run reports it. Requests from one fiber to one node take effect in order. */
#ifndef PLEXA_DATAFLOW_H
#define PLEXA_DATAFLOW_H

#include "plexa/base.h"

typedef struct plx_flow plx_flow;
typedef struct plx_fiber plx_fiber; /* the running fiber; good until it returns */

/* Handles are plain values, which may be copied to any node. A zeroed slot is none. */
typedef struct plx_flow_id {
    uint32_t node, index, generation;
} plx_flow_id;

typedef struct plx_flow_slot {
    plx_flow_id frame;
    uint32_t number;
} plx_flow_slot;

typedef struct plx_flow_place {
    plx_flow_id frame;
    uint32_t offset;
} plx_flow_place;

typedef struct plx_flow_array {
    plx_flow_id id;
} plx_flow_array;

typedef struct plx_flow_options {
    size_t struct_size;
    int64_t threads; /* the default is PLX_ALL_CORES */
    size_t nodes;    /* at most 1024; the default is one a thread */
    void *context;   /* for plx_flow_context */
    /* Node n then lies on rank n % ranks, and the default is one node for each thread of each rank.
     * All ranks define the same functions and run together. Messages to other ranks leave once
     * none of a rank's fibers is ready, and a frame must hold no address that they carry. */
    const plx_cluster *cluster;
} plx_flow_options;

PLX_API plx_status plx_flow_create(plx_flow **out, const plx_flow_options *options, plx_error *err);
PLX_API void plx_flow_destroy(plx_flow *flow);

typedef void (*plx_fiber_fn)(plx_fiber *self, void *frame);

/* The name and the list of fibers are borrowed. Fiber 0 runs first. */
typedef struct plx_flow_function {
    size_t struct_size;
    const char *name; /* for messages */
    const plx_fiber_fn *fibers;
    size_t n_fibers, n_slots;
    size_t frame_size; /* in bytes, below 4 GiB */
} plx_flow_function;

/* Gives a function its number, below 1024, by which every node knows it. Not during a run. */
PLX_API plx_status plx_flow_define(plx_flow *flow, uint32_t number,
                                   const plx_flow_function *function, plx_error *err);

/* Invokes a function on node 0, and works until no fiber is ready. If a read or a frame is still
 * waiting then, that is a deadlock: PLX_ERR_GRAPH. No frame or array outlasts the run, and the
 * machine can be run again.
 *
 * A wrong request gives PLX_ERR_ARGUMENT, and names the function and the node: a deleted or unknown
 * array, an index or a size that does not fit, a signal or data for a frame that has ended, a
 * signal that no slot expects, or a write or a put to a full element. All ranks get the error. */
PLX_API plx_status plx_flow_run(plx_flow *flow, uint32_t function, const void *arguments,
                                size_t size, plx_error *err);

PLX_API uint32_t plx_flow_node(const plx_fiber *self);
PLX_API uint32_t plx_flow_node_count(const plx_fiber *self);
PLX_API void *plx_flow_context(const plx_fiber *self);

/* The new frame starts with a copy of the arguments, and is otherwise zeroed. */
PLX_API void plx_flow_invoke(plx_fiber *self, uint32_t node, uint32_t function,
                             const void *arguments, size_t size);
/* Makes another fiber of this frame ready. */
PLX_API void plx_flow_spawn(plx_fiber *self, uint32_t fiber);
/* Frees the frame when this fiber returns. Every frame must end. */
PLX_API void plx_flow_end(plx_fiber *self);
/* Stops the machine; the run fails with PLX_ERR_DATA and this message. */
PLX_API void plx_flow_fail(plx_fiber *self, const char *message);

/* Arms a slot of this frame: after `count` signals `fiber` becomes ready, and then again after
 * every `reset` more. With a reset of 0 it fires once, and with a count of 0 at once. */
PLX_API plx_flow_slot plx_flow_arm(plx_fiber *self, uint32_t number, uint32_t count, uint32_t reset,
                                   uint32_t fiber);
PLX_API void plx_flow_signal(plx_fiber *self, plx_flow_slot slot);

/* A handle for an address within this frame. */
PLX_API plx_flow_place plx_flow_locate(plx_fiber *self, const void *address);
/* Each changes another frame and then signals: it stores bytes, or adds to an int64_t. Whole
 * numbers give the same sum in any order. */
PLX_API void plx_flow_send(plx_fiber *self, plx_flow_place place, const void *bytes, size_t size,
                           plx_flow_slot slot);
PLX_API void plx_flow_add(plx_fiber *self, plx_flow_place place, int64_t amount,
                          plx_flow_slot slot);

typedef enum plx_structure {
    PLX_I_STRUCTURE = 0, /* an element is written once, and read any number of times */
    PLX_M_STRUCTURE = 1  /* an element is put and taken in turn */
} plx_structure;

/* Below, `to` lies within this frame and is filled before the slot is signalled. What `from` points
 * to is copied at once, and the slot is signalled when it is stored. All elements start empty. */
PLX_API void plx_flow_allocate(plx_fiber *self, uint32_t node, plx_structure kind, size_t length,
                               size_t element_size, plx_flow_array *to, plx_flow_slot slot);
/* A block of `count` elements of an I-structure. The read waits until all have been written. */
PLX_API void plx_flow_read(plx_fiber *self, plx_flow_array array, size_t first, size_t count,
                           void *to, plx_flow_slot slot);
PLX_API void plx_flow_write(plx_fiber *self, plx_flow_array array, size_t first, size_t count,
                            const void *from, size_t size, plx_flow_slot slot);
/* An element of an M-structure. A take empties it. Takes wait for a put, and are served first come,
 * first served. */
PLX_API void plx_flow_take(plx_fiber *self, plx_flow_array array, size_t index, void *to,
                           plx_flow_slot slot);
PLX_API void plx_flow_put(plx_fiber *self, plx_flow_array array, size_t index, const void *from,
                          size_t size, plx_flow_slot slot);
/* Empties all elements, or frees the array. Nothing may be waiting on it. */
PLX_API void plx_flow_reset(plx_fiber *self, plx_flow_array array, plx_flow_slot slot);
PLX_API void plx_flow_delete(plx_fiber *self, plx_flow_array array);

#endif
