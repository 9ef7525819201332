/* Inside the GPU back end for nets.
 *
 * Batches gather in the net's queue: a record each, and the numbers of their rows, or the rows
 * themselves if the device does not hold them. A full queue is sent in one copy, beside the work of
 * the last one, and its launches follow in one run. */
#ifndef PLX_BACKEND_GPU_NET_NET_H
#define PLX_BACKEND_GPU_NET_NET_H

#include "backend/backend.h"
#include "backend/gpu/group.h"

enum { PLX_QUEUED_LAUNCHES = 128, PLX_MAX_HELD = 2 };

typedef enum plx_gpu_task {
    PLX_INFER,
    PLX_TEST,
    PLX_LEARN,
    PLX_CLIP /* and then learn */
} plx_gpu_task;

/* One way to cut a step into groups. */
typedef struct plx_gpu_tiling {
    plx_gpu_routine pass, update;
    uint32_t group_rows, side;
    bool is_tf32;
} plx_gpu_tiling;

typedef struct plx_gpu_ops {
    plx_gpu_op *at;
    size_t count, capacity;
    plx_offset offset;
} plx_gpu_ops;

/* The first n_rows rows of a set's arrays. */
typedef struct plx_held_set {
    plx_rows rows;
    size_t n_rows;
    plx_gpu_patterns patterns;
} plx_held_set;

typedef struct plx_gpu_net {
    plx_backend base;
    plx_backend_setup setup;
    plx_plan plan;
    plx_gpu_group *group;
    plx_gpu *gpu; /* the group's, for use under its lock */
    const plx_gpu_tiling *tiling;
    plx_gpu_job job;
    plx_offset *segments; /* where each one's weights lie */
    plx_offset *blocks;   /* all that it has allocated */
    size_t n_blocks, block_capacity;

    plx_gpu_ops infer, pass;
    size_t n_tested;     /* a test takes this many operations of the pass, and learning all */
    plx_gpu_ops updates; /* the listed ones, then the dense ones by rising size */
    size_t max_rows;     /* in a batch */
    bool has_gradient;

    plx_offset states;
    plx_gpu_queue queue;
    plx_held_set held[PLX_MAX_HELD];
    size_t n_held;

    float *room; /* on the host, for all planes of weights */
    plx_arena arena;
} plx_gpu_net;

/* backend.c. A tiling may be forced; and the words last as long as the net. */
plx_status plx_gpu_net_create(plx_backend **out, const char *device, const plx_backend_setup *setup,
                              const plx_gpu_tiling *tiling, plx_error *err);
plx_offset plx_gpu_net_alloc(plx_gpu_net *self, const void *data, size_t words);

/* program.c: turns the plan into operations on the device. */
plx_status plx_gpu_compile(plx_gpu_net *self, plx_error *err);

/* verify.c: checks a tiling against the reference device, once in a process. */
plx_status plx_gpu_verify(const char *device, const plx_gpu_info *info,
                          const plx_gpu_tiling *tiling, plx_error *err);

/* launch.c. The queue must have room: a batch takes at most plx_gpu_max_launches. */
enum { PLX_GPU_VARIANTS = 4 };
const plx_gpu_tiling *plx_gpu_choose_tiling(const plx_gpu_net *self, bool is_tf32);
size_t plx_gpu_update_groups(const plx_gpu_op *op, size_t side);
bool plx_gpu_updates_alone(const plx_gpu_op *op);
size_t plx_gpu_max_launches(const plx_gpu_net *self);
void plx_gpu_launch_batch(plx_gpu_net *self, size_t batch, plx_gpu_task task, size_t n_rows);
void plx_gpu_launch_keep(plx_gpu_net *self);
double plx_gpu_take_loss(plx_gpu_net *self);

/* batches.c */
size_t plx_gpu_batch_words(const plx_gpu_net *self, size_t n_rows);
void plx_gpu_hold(plx_backend *backend, const plx_rows *set);
void plx_gpu_drop_sets(plx_gpu_net *self); /* under the lock */
/* How many of the rows from `first` on make a batch. */
size_t plx_gpu_batch_rows(const plx_gpu_net *self, const plx_rows *rows, size_t first);
/* Adds such a batch, and completes its record. */
void plx_gpu_add_batch(plx_gpu_net *self, plx_gpu_task task, const plx_rows *rows,
                       plx_gpu_batch batch);

static inline void plx_gpu_flush(plx_gpu_net *self) {
    plx_gpu_queue_submit(&self->queue, self->group);
}

#endif
