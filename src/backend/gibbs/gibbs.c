#include "backend/gibbs/gibbs.h"

#include "backend/devices.h"
#include "core/error.h"

plx_status plx_gibbs_create(plx_gibbs **out, const char *name, const plx_machine *machine,
                            plx_pool *pool, plx_error *err) {
    plx_gibbs base = {.machine = *machine};
    const plx_device *device;
    *out = NULL;
    PLX_TRY(plx_device_find_for("Boltzmann machines", name, &device, err));
    for (size_t i = 0; i <= PLX_TABLE_ENTRIES; i++) {
        double share = (double)plx_min(i, PLX_TABLE_ENTRIES - 1) / (PLX_TABLE_ENTRIES - 1);
        base.table[i] = (float)(1 / (1 + exp(PLX_TABLE_REACH * (1 - 2 * share))));
    }
    plx_status status = device->driver                    ? plx_gibbs_on_gpu(out, &base, name, err)
                        : device == &plx_device_reference ? plx_gibbs_plainly(out, &base, err)
                                                          : plx_gibbs_on_cpu(out, &base, pool, err);
    if (status == PLX_OK && (*out)->arena.failed) status = plx_fail_memory(err);
    if (status != PLX_OK) plx_gibbs_destroy(*out), *out = NULL;
    return status;
}

void plx_gibbs_destroy(plx_gibbs *gibbs) {
    if (!gibbs) return;
    if (gibbs->ops->destroy) gibbs->ops->destroy(gibbs);
    plx_arena_free(&gibbs->arena);
    free(gibbs);
}
