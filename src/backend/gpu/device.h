/* A GPU, through OpenCL or CUDA: one arena of memory, and one queue of work in order.
 *
 * A file kernels/gpu/NAME.cl is the module NAME; the build finds it. prelude.h has its macros,
 * and draws.cl is a short example. Every kernel takes the arena and one struct, whose
 * fields are offsets or 4 bytes wide, and runs in groups of PLX_GROUP items. Structures on the
 * device hold offsets into the arena in place of pointers, so the arena may move as it grows.
 *
 * Only plx_gpu_read and plx_gpu_finish wait for the device. The calls without a status remember a
 * failure and do nothing from then on, so that a row of calls needs one check.
 *
 * A test named tests/gpu/test_NAME.c runs on OpenCL, on CUDA and under Oclgrind: see
 * tests/support/gpu.h. */
#ifndef PLX_BACKEND_GPU_DEVICE_H
#define PLX_BACKEND_GPU_DEVICE_H

#include "backend/gpu/allocator.h"
#include "kernels/gpu/shared.h"

typedef struct plx_gpu plx_gpu;

typedef struct plx_gpu_info {
    char name[160];      /* such as "opencl (NVIDIA H100)" */
    size_t words;        /* the most that the arena can hold */
    size_t local_bytes;  /* of local memory for a group */
    size_t n_cores;      /* compute units, each of which runs a few groups at once */
    bool is_hardware;    /* and not an emulation on the processor, as PoCL is */
    bool is_discrete;    /* with memory of its own */
    bool runs_tf32;      /* on tensor cores, or on an emulation through their stand-in */
    const void *context; /* the driver's, which the process keeps for this card */
} plx_gpu_info;

/* The device is one with a driver. If that or the hardware is missing, it gives
 * PLX_ERR_UNSUPPORTED, and the reason. */
plx_status plx_gpu_open(plx_gpu **out, const char *device, plx_allocator_kind allocator,
                        plx_error *err);
void plx_gpu_close(plx_gpu *gpu);
const plx_gpu_info *plx_gpu_describe(const plx_gpu *gpu);

/* Checks the arena and Philox on a device; the listener hears that they work. */
plx_status plx_gpu_check(const char *device, const plx_listener *listener, plx_error *err);

/* Zeroed words of 4 bytes, on a multiple of 16. The offset is 0 after a failure. */
plx_offset plx_gpu_alloc(plx_gpu *gpu, size_t words);
/* The same, but running out of memory gives 0 and is no failure. */
plx_offset plx_gpu_try_alloc(plx_gpu *gpu, size_t words);
/* Allocates, and writes. */
plx_offset plx_gpu_put(plx_gpu *gpu, const void *data, size_t bytes);
void plx_gpu_release(plx_gpu *gpu, plx_offset offset);
/* The words in use, with the gaps between them. */
size_t plx_gpu_gross(const plx_gpu *gpu);

/* The data may be reused at once. It travels while earlier work runs, and lands after it. */
void plx_gpu_write(plx_gpu *gpu, plx_offset to, const void *data, size_t bytes);
/* A write without a copy: fill the room, which is NULL after a failure, then send its start. No
 * other write may come between the two, and launches between them run after it has landed. */
void *plx_gpu_stage(plx_gpu *gpu, size_t bytes);
void plx_gpu_send(plx_gpu *gpu, plx_offset to, size_t bytes);

/* The module is compiled, or fetched from the cache, when the process first asks for it. */
typedef struct plx_gpu_kernel plx_gpu_kernel;
plx_gpu_kernel *plx_gpu_find(plx_gpu *gpu, const char *module, const char *name);

/* Launches gather until the next other call. Such a run, if it comes again with the same arguments,
 * is replayed as a graph on CUDA; so keep what changes from step to step in the arena. */
enum { PLX_MAX_ARGUMENT_BYTES = 120 };
void plx_gpu_launch(plx_gpu *gpu, plx_gpu_kernel *kernel, size_t n_groups, const void *arguments,
                    size_t bytes);
/* Starts the launches that have gathered. */
void plx_gpu_submit(plx_gpu *gpu);

/* These give the first failure so far, if there was one. */
plx_status plx_gpu_status(const plx_gpu *gpu, plx_error *err);
plx_status plx_gpu_read(plx_gpu *gpu, plx_offset from, void *data, size_t bytes, plx_error *err);
plx_status plx_gpu_finish(plx_gpu *gpu, plx_error *err);

#endif
