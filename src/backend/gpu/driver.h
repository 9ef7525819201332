/* What OpenCL and CUDA each supply to device.c. Sizes and places are in bytes. */
#ifndef PLX_BACKEND_GPU_DRIVER_H
#define PLX_BACKEND_GPU_DRIVER_H

#include <sys/types.h>

#include "backend/gpu/device.h"
#include "core/error.h"

/* A write goes from host memory to a buffer of its own on a second queue, beside the work, and from
 * there into the arena in its turn. This many can be under way. */
enum { PLX_STAGING_BUFFERS = 4 };
/* Runs of launches that are remembered for replay. */
enum { PLX_REPLAYS = 8, PLX_NO_REPLAY = -1 };

/* The build makes this table, which ends with a zeroed row. */
typedef struct plx_gpu_module {
    const char *name, *opencl;
    const char *ptx; /* NULL if it was built without the CUDA toolkit */
} plx_gpu_module;
extern const plx_gpu_module plx_gpu_modules[];

/* It has no padding, so runs are compared by their bytes. */
typedef struct plx_launch {
    void *kernel;
    uint32_t n_groups, size;
    unsigned char arguments[PLX_MAX_ARGUMENT_BYTES];
} plx_launch;

/* One of a driver's cards, the best first. Unless it is named, the numbers wrap around. */
enum { PLX_MAX_CARDS = 16 };
typedef struct plx_card {
    size_t number;
    bool is_named;
} plx_card;

/* Its place among `count`. */
plx_status plx_card_find(plx_card card, size_t count, const char *driver, size_t *place,
                         plx_error *err);

typedef struct plx_driver {
    /* `close` follows even if this fails, once *self is set. It leaves the context open. */
    plx_status (*open)(void **self, plx_card card, plx_gpu_info *info, plx_error *err);
    void (*close)(void *self);

    /* A module lasts, and serves all who share its context. */
    plx_status (*load)(void *self, const plx_gpu_module *source, void **module, plx_error *err);
    plx_status (*find)(void *self, void *module, const char *name, void **kernel, plx_error *err);
    void (*forget)(void *self, void *kernel); /* may be NULL */

    /* A new arena with the old one's first bytes. PLX_ERR_MEMORY leaves the old one in place. */
    plx_status (*resize)(void *self, size_t size, size_t kept, plx_error *err);
    plx_status (*clear)(void *self, size_t place, size_t size, plx_error *err);
    /* Waits until the lane's last write has landed. */
    plx_status (*stage)(void *self, size_t staging, size_t size, void **room, plx_error *err);
    plx_status (*send)(void *self, size_t staging, size_t place, size_t size, plx_error *err);
    /* Waits for all work, also with a size of 0. */
    plx_status (*read)(void *self, size_t place, void *data, size_t size, plx_error *err);

    /* A run that came before has a `replay` number, and `is_new` the first time that it has it. */
    plx_status (*run)(void *self, const plx_launch *launches, size_t count, int replay, bool is_new,
                      plx_error *err);
} plx_driver;

/* A driver's threads do not survive a fork, and a call that needs them never returns. This notes
 * the first process to start the driver, and refuses its children. */
plx_status plx_driver_claim(_Atomic pid_t *first_user, const char *name, plx_error *err);

extern const plx_driver plx_opencl_driver, plx_cuda_driver;

#endif
