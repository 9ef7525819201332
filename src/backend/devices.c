/* The table of devices, and the choice among them. */
#include <stdio.h>

#include "backend/backend.h"
#include "backend/cpu/kernels.h"
#include "backend/gpu/device.h"
#include "core/error.h"
#include "plan/plan.h"

enum { AUTO, CPU, REFERENCE, OPENCL, CUDA };

static const plx_entry devices[] = {
    [AUTO] = {.name = "auto", .help = "the fastest device that can run the net"},
    [CPU] = {.name = "cpu", .help = "SIMD kernels on the processor's cores"},
    [REFERENCE] = {.name = "reference", .help = "the plain interpreter that defines the results"},
    [OPENCL] = {.name = "opencl", .help = "any GPU with an OpenCL 1.2 driver"},
    [CUDA] = {.name = "cuda", .help = "an NVIDIA GPU, through its driver"},
};

const plx_entry *plx_device_entry(size_t index) {
    return index < PLX_COUNT_OF(devices) ? &devices[index] : NULL;
}

static plx_status ask_gpu(size_t device, plx_gpu_info *info, plx_error *err) {
    plx_gpu *gpu;
    PLX_TRY(plx_gpu_open(&gpu, devices[device].name, PLX_BUMP, err));
    *info = *plx_gpu_describe(gpu);
    plx_gpu_close(gpu);
    return PLX_OK;
}

plx_status plx_device_probe(const char *name, char *text, size_t size, plx_error *err) {
    size_t device = AUTO;
    const plx_kernels *kernels;
    plx_gpu_info info;
    if (name) PLX_TRY(plx_entry_find(plx_device_entry, "device", name, &device, err));
    if (device >= OPENCL) {
        PLX_TRY(ask_gpu(device, &info, err));
        snprintf(text, size, "%s, %zu compute units, %zu MB%s", info.name, info.n_cores,
                 info.words / 250000,
                 info.is_hardware ? "" : "; it runs on the processor, so auto never picks it");
    } else {
        PLX_TRY(plx_kernels_pick(&kernels, err));
        snprintf(text, size, "%s", device == CPU ? kernels->device : devices[device].name);
    }
    return PLX_OK;
}

/* A GPU that is missing, fails or loses is simply not taken. */
static void try_gpus(plx_backend **best, const plx_backend_setup *setup) {
    for (size_t device = CUDA; device >= OPENCL; device--) {
        plx_gpu_info info;
        plx_backend *rival;
        if (ask_gpu(device, &info, NULL) != PLX_OK || !info.is_hardware ||
            plx_backend_create(&rival, devices[device].name, setup, NULL) != PLX_OK)
            continue;
        bool wins = plx_wins_trial(rival, *best, setup);
        plx_backend_destroy(wins ? *best : rival);
        if (!wins) continue;
        *best = rival;
        return;
    }
}

/* Nets with a memory or with shared weights have back ends of their own. */
static plx_status create_temporal(plx_backend **out, size_t device, const plx_backend_setup *setup,
                                  plx_error *err) {
    bool recurs = setup->timing.recurrence != PLX_FEED_FORWARD;
    if (device != AUTO && device != CPU)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the %s device cannot run %s; the cpu can",
                        devices[device].name, recurs ? "recurrent rules" : "time-delay nets");
    plx_status st = (recurs ? plx_recurrent_create : plx_delay_create)(out, setup, err);
    if (st == PLX_ERR_UNSUPPORTED && !recurs && device == AUTO)
        st = plx_reference_create(out, setup, err);
    if (st == PLX_OK) (*out)->ops->load(*out);
    return st;
}

plx_status plx_backend_create(plx_backend **out, const char *name, const plx_backend_setup *setup,
                              plx_error *err) {
    size_t device = AUTO;
    *out = NULL;
    if (name) PLX_TRY(plx_entry_find(plx_device_entry, "device", name, &device, err));
    if (setup->timing.recurrence || (device != REFERENCE && plx_has_shared_weights(setup->net)))
        return create_temporal(out, device, setup, err);
    bool is_free = device == AUTO;
    if (is_free) device = plx_plan_check(setup->net, NULL) == PLX_OK ? CPU : REFERENCE;
    PLX_TRY(device == CPU         ? plx_cpu_create(out, setup, err)
            : device == REFERENCE ? plx_reference_create(out, setup, err)
                                  : plx_gpu_backend_create(out, devices[device].name, setup, err));
    (*out)->ops->load(*out);
    if (is_free && device == CPU && setup->gpu_batch && !setup->peers) try_gpus(out, setup);
    return PLX_OK;
}
