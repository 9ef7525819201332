/* Nets that share one GPU, and their launches.
 *
 * Each net has a thread of its own, which gathers work in a queue: the launches of some batches,
 * and the words that those read. When all threads have handed theirs in, the last to come sends
 * them as one packet, and makes one launch of those that ask for the same kernel. No net's result
 * depends on which others share a launch. */
#ifndef PLX_BACKEND_GPU_GROUP_H
#define PLX_BACKEND_GPU_GROUP_H

#include "backend/gpu/device.h"
#include "kernels/gpu/net.h"

typedef struct plx_gpu_group plx_gpu_group;

typedef struct plx_gpu_routine {
    const char *module, *name;
    bool is_alone; /* it fills the device, and takes one plx_gpu_job in place of plx_gpu_jobs */
} plx_gpu_routine;

typedef struct plx_gpu_request {
    const plx_gpu_routine *routine;
    plx_gpu_job job; /* its batch counts from the queue's first word */
} plx_gpu_request;

typedef struct plx_gpu_queue {
    plx_gpu_request *requests;
    size_t count, capacity;
    uint32_t *words; /* NULL while it is empty */
    size_t n_words, max_words;
    /* If not NULL, the last request leaves a sum at its batch, and the group waits for it. */
    plx_gpu_sum *sum;

    uint32_t *own_words;
    size_t n_started, place;
    struct plx_gpu_queue *next;
} plx_gpu_queue;

/* Only a shared group may have more than one net. */
plx_status plx_gpu_group_open(plx_gpu_group **out, const char *device, bool is_shared,
                              plx_error *err);
void plx_gpu_group_close(plx_gpu_group *group);
/* The name that it was opened by, and the card's. */
const char *plx_gpu_group_device(const plx_gpu_group *group);
const char *plx_gpu_group_name(const plx_gpu_group *group);

/* A number of threads will hand work in from now on; or this one no longer will. Outside of these,
 * there is only the caller. */
void plx_gpu_group_enter(plx_gpu_group *group, size_t n_threads);
void plx_gpu_group_leave(plx_gpu_group *group);

/* For all direct use of the device. */
plx_gpu *plx_gpu_group_lock(plx_gpu_group *group);
void plx_gpu_group_unlock(plx_gpu_group *group);

/* These two need the lock. A copy of an array on the device, which nets share, or 0 if it does not
 * fit; and one user fewer for it. */
plx_offset plx_gpu_group_hold(plx_gpu_group *group, const void *array, size_t bytes);
void plx_gpu_group_drop(plx_gpu_group *group, plx_offset copy);

/* It needs the lock too. The queue starts zeroed, and is freed also after a failure. */
plx_status plx_gpu_queue_open(plx_gpu_queue *queue, plx_gpu_group *group, size_t max_requests,
                              size_t max_words, plx_error *err);
void plx_gpu_queue_free(plx_gpu_queue *queue);
/* Adds words, which must fit, on a multiple of four. NULL after a failure of the device. */
uint32_t *plx_gpu_queue_extend(plx_gpu_queue *queue, plx_gpu_group *group, size_t n_words);
/* Hands the queue in, and returns with it empty once its work has been started. */
void plx_gpu_queue_submit(plx_gpu_queue *queue, plx_gpu_group *group);

#endif
