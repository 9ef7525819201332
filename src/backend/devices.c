/* The table of devices, and the choice among them. */
#include "backend/devices.h"

#include <stdio.h>

#include "backend/gpu/driver.h"
#include "backend/time.h"
#include "backend/tracks.h"
#include "core/error.h"
#include "graph/cells.h"
#include "kernels/cpu/net.h"

const plx_device plx_device_auto = {
    {.name = "auto", .help = "the fastest device that can run the net"}, .has_other_kernels = true};
const plx_device plx_device_cpu = {{.name = "cpu", .help = "SIMD kernels on the processor's cores"},
                                   .create = plx_cpu_create,
                                   .runs_frames = true,
                                   .has_other_kernels = true};
const plx_device plx_device_reference = {
    {.name = "reference", .help = "the plain interpreter that defines the results"},
    .create = plx_reference_create,
    .runs_frames = true,
    .has_other_kernels = true};
const plx_device plx_device_opencl = {
    {.name = "opencl", .help = "any GPU with an OpenCL 1.2 driver"},
    .driver = &plx_opencl_driver,
    .has_other_kernels = true,
    .needs_batches = true};
const plx_device plx_device_cuda = {{.name = "cuda", .help = "an NVIDIA GPU, through its driver"},
                                    .driver = &plx_cuda_driver,
                                    .has_other_kernels = true,
                                    .needs_batches = true};

static const plx_device *const devices[] = {
#define PLX_DEVICE(name) &plx_device_##name,
#include "backend/devices.def"
#undef PLX_DEVICE
};

const plx_entry *plx_device_entry(size_t index) {
    return index < PLX_COUNT_OF(devices) ? &devices[index]->entry : NULL;
}

plx_status plx_device_find(const char *name, const plx_device **device, plx_error *err) {
    size_t row = 0;
    if (name) PLX_TRY(plx_entry_find(plx_device_entry, "device", name, &row, err));
    *device = devices[row];
    return PLX_OK;
}

plx_status plx_device_find_for(const char *work, const char *name, const plx_device **device,
                               plx_error *err) {
    PLX_TRY(plx_device_find(name, device, err));
    if ((*device)->has_other_kernels) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED, "the %s device cannot run %s; the cpu can",
                    (*device)->entry.name, work);
}

plx_status plx_device_need_host(const char *work, const char *name, bool is_plain, plx_error *err) {
    const plx_device *device;
    PLX_TRY(plx_device_find(name, &device, err));
    if (device == &plx_device_auto || device == &plx_device_cpu ||
        (is_plain && device == &plx_device_reference))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED, "the %s device cannot %s; the cpu can",
                    device->entry.name, work);
}

static plx_status ask_gpu(const plx_device *device, plx_gpu_info *info, plx_error *err) {
    plx_gpu *gpu;
    PLX_TRY(plx_gpu_open(&gpu, device->entry.name, PLX_BUMP, err));
    *info = *plx_gpu_describe(gpu);
    plx_gpu_close(gpu);
    return PLX_OK;
}

plx_status plx_device_probe(const char *name, char *text, size_t size, plx_error *err) {
    const plx_device *device;
    const plx_kernels *kernels;
    plx_gpu_info info;
    PLX_TRY(plx_device_find(name, &device, err));
    if (device->driver) {
        PLX_TRY(ask_gpu(device, &info, err));
        snprintf(text, size, "%s, %zu compute units, %zu MB%s", info.name, info.n_cores,
                 info.words / 250000,
                 info.is_hardware ? "" : "; it runs on the processor, so auto never picks it");
    } else {
        PLX_TRY(plx_kernels_pick(&kernels, err));
        snprintf(text, size, "%s",
                 device == &plx_device_cpu ? kernels->device : device->entry.name);
    }
    return PLX_OK;
}

/* A GPU that is missing, fails or loses is simply not taken. Later rows are tried first. */
static void try_gpus(plx_backend **best, const plx_backend_setup *setup) {
    for (size_t row = PLX_COUNT_OF(devices); row--;) {
        const plx_device *device = devices[row];
        plx_gpu_info info;
        plx_backend *rival;
        if (!device->driver || ask_gpu(device, &info, NULL) != PLX_OK || !info.is_hardware ||
            plx_backend_create(&rival, device->entry.name, setup, NULL) != PLX_OK)
            continue;
        bool wins = plx_wins_trial(rival, *best, setup);
        plx_backend_destroy(wins ? *best : rival);
        if (!wins) continue;
        *best = rival;
        return;
    }
}

static bool are_alike(const plx_plan_options *a, const plx_plan_options *b) {
    return a->recurrence == b->recurrence && a->n_sparse == b->n_sparse && a->learns == b->learns &&
           a->drops == b->drops && a->undropped == b->undropped && a->percolates == b->percolates &&
           a->learns_as_sums == b->learns_as_sums && a->has_thin == b->has_thin &&
           a->has_convolutions == b->has_convolutions;
}

plx_status plx_backend_plan(plx_plan *plan, const plx_backend_setup *setup,
                            plx_plan_options options, plx_error *err) {
    options.recurrence = setup->timing.recurrence;
    options.steps = setup->timing.depth;
    options.learns = setup->weights;
    options.n_sparse = setup->n_sparse;
    options.drops = setup->drops;
    options.percolates = setup->percolates;
    options.learns_as_sums = setup->learns_as_sums && options.recurrence != PLX_UNFOLDED;
    for (size_t g = 0; g < setup->groups.count; g++)
        options.undropped |= (uint32_t)!setup->groups.at[g].drops << g;
    plx_plan *shared = setup->shared_plan;
    if (shared && !shared->net) PLX_TRY(plx_plan_build(shared, setup->net, &options, err));
    if (!shared || !are_alike(&shared->options, &options))
        return plx_plan_build(plan, setup->net, &options, err);
    *plan = *shared;
    plan->is_borrowed = true;
    return PLX_OK;
}

static plx_status create_on(plx_backend **out, const plx_device *device,
                            const plx_backend_setup *setup, plx_error *err) {
    const char *name = device->entry.name;
    if (setup->net->grid && device != &plx_device_cpu)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "a net is split over ranks on the cpu only; for %s, give a grid of copies",
                        name);
    bool has_cells = setup->timing.recurrence == PLX_UNFOLDED && plx_cells_match(setup->net, NULL);
    if (setup->timing.recurrence && !device->runs_frames && !(has_cells && device->driver))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the %s device cannot run recurrent nets of this shape; the cpu can", name);
    if (has_cells && setup->drops)
        return plx_fail(err, PLX_ERR_ARGUMENT, "gated cells take no dropout; try weight decay");
    PLX_TRY(device->driver ? plx_gpu_backend_create(out, name, setup, err)
                           : device->create(out, setup, err));
    if (setup->timing.recurrence && !(*out)->plan->steps) PLX_TRY(plx_time_wrap(out, setup, err));
    if (has_cells) PLX_TRY(plx_tracks_wrap(out, setup, err));
    (*out)->ops->load(*out);
    return PLX_OK;
}

plx_status plx_backend_create(plx_backend **out, const char *name, const plx_backend_setup *setup,
                              plx_error *err) {
    const plx_device *device;
    *out = NULL;
    PLX_TRY(plx_device_find(name, &device, err));
    if (device != &plx_device_auto) return create_on(out, device, setup, err);
    plx_status status = create_on(out, &plx_device_cpu, setup, err);
    if (status == PLX_ERR_UNSUPPORTED && !setup->net->grid)
        return create_on(out, &plx_device_reference, setup, err);
    if (status == PLX_OK && setup->gpu_batch && !setup->peers && !setup->net->grid)
        try_gpus(out, setup);
    return status;
}
