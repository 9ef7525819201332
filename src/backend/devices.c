/* The table of devices, and the choice among them. */
#include "backend/devices.h"

#include <stdio.h>

#include "backend/gpu/driver.h"
#include "backend/gpu/group.h"
#include "backend/time.h"
#include "backend/tracks.h"
#include "core/error.h"
#include "graph/cells.h"
#include "kernels/cpu/net.h"

const plx_device plx_device_auto = {
    {.name = "auto", .help = "the cpu; or for a large training, a GPU with memory of its own"},
    .has_other_kernels = true};
const plx_device plx_device_cpu = {{.name = "cpu", .help = "SIMD kernels on the processor's cores"},
                                   .create = plx_cpu_create,
                                   .runs_frames = true,
                                   .has_other_kernels = true};
const plx_device plx_device_reference = {
    {.name = "reference", .help = "the plain interpreter that defines the results"},
    .create = plx_reference_create,
    .runs_frames = true,
    .has_other_kernels = true};
#define GPU(kind) .driver = &plx_##kind##_driver, .has_other_kernels = true, .needs_batches = true
const plx_device plx_device_opencl = {
    {.name = "opencl", .help = "any GPU with an OpenCL 1.2 driver; opencl:1 is the second"},
    GPU(opencl)};
const plx_device plx_device_cuda = {
    {.name = "cuda", .help = "an NVIDIA GPU, through its driver; cuda:1 is the second"}, GPU(cuda)};

#define CARD(kind, n)                                                                              \
    { {.name = #kind ":" #n}, GPU(kind), .names_card = true, .card = (n) }
#define BOTH(n) CARD(cuda, n), CARD(opencl, n)
static const plx_device cards[2 * PLX_MAX_CARDS] = {
    BOTH(0), BOTH(1), BOTH(2),  BOTH(3),  BOTH(4),  BOTH(5),  BOTH(6),  BOTH(7),
    BOTH(8), BOTH(9), BOTH(10), BOTH(11), BOTH(12), BOTH(13), BOTH(14), BOTH(15)};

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
    for (size_t i = 0; name && i < PLX_COUNT_OF(cards); i++) {
        *device = &cards[i];
        if (strcmp(name, cards[i].entry.name) == 0) return PLX_OK;
    }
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
                 info.is_discrete   ? ""
                 : info.is_hardware ? "; it shares the processor's memory, so auto never picks it"
                                    : "; it runs on the processor, so auto never picks it");
    } else {
        PLX_TRY(plx_kernels_pick(&kernels, err));
        snprintf(text, size, "%s",
                 device == &plx_device_cpu ? kernels->device : device->entry.name);
    }
    return PLX_OK;
}

/* Multiply-adds of a forward pass. A step of less takes a CPU no longer than its two launches. An
 * epoch of less takes one core under 0.3 s, which is what a driver needs to start. */
static const double min_in_step = 0x1p24, min_in_epoch = 0x1p32;

bool plx_suits_gpu(plx_workload work) {
    double n_links = (double)work.n_links * (double)work.n_nets;
    return work.batch > 1 && n_links * (double)plx_min(work.batch, work.n_rows) >= min_in_step &&
           n_links * (double)work.n_rows >= min_in_epoch;
}

/* CUDA comes before OpenCL. The weights, with their gradient and states, get a quarter of it. */
static const plx_device *find_card(size_t n_weights) {
    const plx_device *const kinds[] = {&plx_device_cuda, &plx_device_opencl};
    for (size_t i = 0; i < PLX_COUNT_OF(kinds); i++) {
        plx_gpu_info info;
        if (ask_gpu(kinds[i], &info, NULL) == PLX_OK && info.is_discrete &&
            n_weights * (PLX_STATE_PLANES + PLX_MAX_STATES) <= info.words / 4)
            return kinds[i];
    }
    return &plx_device_cpu;
}

const plx_device *plx_device_for(plx_workload work) {
    return plx_suits_gpu(work) ? find_card(work.n_nets * work.n_links) : &plx_device_cpu;
}

void plx_tell_device(const plx_listener *listener, const char *asked, const char *taken) {
    if (!asked || strcmp(asked, plx_device_auto.entry.name) == 0)
        plx_tell(listener, PLX_NOTE,
                 "device: %s, since the job is large; the device cpu stays off it", taken);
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
    plx_backend_setup own = *setup;
    if (own.gpu && strcmp(plx_gpu_group_device(own.gpu), name) != 0) own.gpu = NULL;
    PLX_TRY(device->create ? device->create(out, setup, err)
                           : plx_gpu_backend_create(out, name, &own, err));
    if (setup->timing.recurrence && !(*out)->plan->steps) PLX_TRY(plx_time_wrap(out, setup, err));
    if (has_cells) PLX_TRY(plx_tracks_wrap(out, setup, err));
    (*out)->ops->load(*out);
    return PLX_OK;
}

/* A GPU that is missing, or cannot run the net, is simply not taken. */
static bool try_gpu(plx_backend **out, const plx_backend_setup *setup) {
    const plx_device *device;
    if (!setup->gpu_batch || setup->peers || setup->net->grid) return false;
    if (!setup->gpu)
        device = find_card(setup->net->n_links);
    else if (plx_device_find(plx_gpu_group_device(setup->gpu), &device, NULL) != PLX_OK)
        return false;
    plx_backend_setup soft = *setup;
    if (soft.precision == PLX_TF32) soft.precision = PLX_TF32_IF_FASTER;
    return device->driver && create_on(out, device, &soft, NULL) == PLX_OK;
}

plx_status plx_backend_create(plx_backend **out, const char *name, const plx_backend_setup *setup,
                              plx_error *err) {
    const plx_device *device;
    *out = NULL;
    PLX_TRY(plx_device_find(name, &device, err));
    if (setup->precision == PLX_TF32 && !device->driver && device != &plx_device_auto)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the %s device has no tf32; cuda has",
                        device->entry.name);
    if (device != &plx_device_auto) return create_on(out, device, setup, err);
    if (try_gpu(out, setup)) return PLX_OK;
    plx_status status = create_on(out, &plx_device_cpu, setup, err);
    if (status == PLX_ERR_UNSUPPORTED && !setup->net->grid)
        return create_on(out, &plx_device_reference, setup, err);
    return status;
}
