/* A device: one file, and one row in devices.def. docs/developers/extending.md has an example. */
#ifndef PLX_BACKEND_DEVICES_H
#define PLX_BACKEND_DEVICES_H

#include "backend/backend.h"

/* Only `entry` is needed, and one of `create` and `driver`. */
typedef struct plx_device {
    plx_entry entry;
    /* A back end for a net. The caller loads it. */
    plx_status (*create)(plx_backend **out, const plx_backend_setup *setup, plx_error *err);
    const struct plx_driver *driver; /* for a GPU: see gpu/driver.h */
    /* Prototypes, Boltzmann machines, scans and simulations have kernels of their own for it. */
    bool has_other_kernels;
    bool runs_frames;   /* its back end has `run` */
    bool needs_batches; /* its back end has no learn_each */
    bool names_card;    /* as "cuda:1" does */
    size_t card;
} plx_device;

#define PLX_DEVICE(name) extern const plx_device plx_device_##name;
#include "backend/devices.def"
#undef PLX_DEVICE

/* A table's rows from 0 on, then NULL. */
const plx_entry *plx_device_entry(size_t index);

/* NULL finds "auto". */
plx_status plx_device_find(const char *name, const plx_device **device, plx_error *err);
/* The same, but it refuses a device without other kernels. `work` is for the message. */
plx_status plx_device_find_for(const char *work, const char *name, const plx_device **device,
                               plx_error *err);
/* The rule of `auto`, which looks at the work and the machine, but not at a clock or the threads:
 * whether the work is large enough for a GPU; and the device for it, which is else the cpu. */
bool plx_suits_gpu(plx_workload work);
const plx_device *plx_device_for(plx_workload work);
/* Names the GPU that `auto` has taken. */
void plx_tell_device(const plx_listener *listener, const char *asked, const char *taken);
/* For work that only the host does. With `is_plain` the reference device will do too. */
plx_status plx_device_need_host(const char *work, const char *name, bool is_plain, plx_error *err);

#endif
