/* Inside the GPU back end for feed-forward plans.
 *
 * Batches gather on the host in a packet: a record each, and the numbers of their patterns, or the
 * patterns themselves if the device does not hold them. A full packet is sent in one copy, beside
 * the work of the last one, and its launches follow in one run. */
#ifndef PLX_BACKEND_GPU_NET_NET_H
#define PLX_BACKEND_GPU_NET_NET_H

#include "backend/backend.h"
#include "backend/gpu/device.h"
#include "kernels/gpu/net.h"

enum { PLX_PACKET_BATCHES = 64, PLX_MAX_HELD = 2 };

typedef enum plx_gpu_task {
    PLX_INFER,
    PLX_TEST,
    PLX_LEARN,
    PLX_CLIP /* and then learn */
} plx_gpu_task;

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
    plx_gpu *gpu;
    plx_gpu_job job;
    plx_offset *segments; /* where each one's weights lie */

    plx_gpu_ops infer, pass;
    size_t n_tested;     /* a test takes this many operations of the pass, and learning all */
    plx_gpu_ops updates; /* the listed ones, then the dense ones by rising size */
    size_t most_rows, max_scored_rows; /* in a batch; and in those since the last loss sum */
    bool has_gradient;

    plx_offset states, packet;
    size_t packet_words, packet_used, n_batches;
    void *staged;
    struct {
        plx_gpu_task task;
        size_t n_rows;
    } batches[PLX_PACKET_BATCHES];
    plx_held_set held[PLX_MAX_HELD];
    size_t n_held;

    float *room; /* on the host, for all planes of weights */
    plx_arena arena;
} plx_gpu_net;

/* program.c: turns the plan into operations on the device. */
plx_status plx_gpu_compile(plx_gpu_net *self, plx_error *err);

/* launch.c */
size_t plx_gpu_update_groups(const plx_gpu_op *op);
void plx_gpu_launch_batch(plx_gpu_net *self, plx_offset batch, plx_gpu_task task, size_t n_rows);

/* packets.c */
size_t plx_gpu_packet_words(const plx_gpu_net *self, size_t n_rows);
void plx_gpu_hold(plx_backend *backend, const plx_rows *set);
/* How many of the rows from `first` on make a batch. */
size_t plx_gpu_batch_rows(const plx_gpu_net *self, const plx_rows *rows, size_t first);
/* Adds such a batch, and completes its record. */
void plx_gpu_add_batch(plx_gpu_net *self, plx_gpu_task task, const plx_rows *rows,
                       plx_gpu_batch batch);
/* Starting a packet sends it first, unless that has been done. */
void plx_gpu_send_packet(plx_gpu_net *self);
void plx_gpu_start_packet(plx_gpu_net *self);

#endif
