/* The table of devices, and the choice among them. */
#include "backend/backend.h"
#include "core/error.h"
#include "plan/plan.h"

enum { AUTO, CPU, REFERENCE };

static const plx_entry devices[] = {
    [AUTO] = {.name = "auto", .help = "the fastest device that can run the net"},
    [CPU] = {.name = "cpu", .help = "SIMD kernels on the processor's cores"},
    [REFERENCE] = {.name = "reference", .help = "the plain interpreter that defines the results"},
};

const plx_entry *plx_device_entry(size_t index) {
    return index < PLX_COUNT_OF(devices) ? &devices[index] : NULL;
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
    if (device == AUTO) device = plx_plan_check(setup->net, NULL) == PLX_OK ? CPU : REFERENCE;
    PLX_TRY(device == CPU ? plx_cpu_create(out, setup, err)
                          : plx_reference_create(out, setup, err));
    (*out)->ops->load(*out);
    return PLX_OK;
}
