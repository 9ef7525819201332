/* A simulation's life, its device, and its arrays, which follow edits to the net. */
#include "dynamics/simulation.h"

#include "backend/devices.h"
#include "core/options.h"

static void start_unit(plx_simulation *sim, plx_unit u) {
    const plx_unit_record *unit = &sim->net->units[u];
    float potential =
        unit->role == PLX_INPUT ? plx_unit_values(sim, PLX_UNIT_INPUT)[u] : unit->initial;
    plx_unit_values(sim, PLX_UNIT_POTENTIAL)[u] = potential;
    plx_unit_values(sim, PLX_UNIT_OUTPUT)[u] = plx_output_apply(unit->output, potential);
    plx_unit_values(sim, PLX_UNIT_STATE)[u] = 0;
}

/* Identities rise with the units' numbers, and new units come last. So if the last unit that is
 * known has kept its number, all have. */
static void follow_units(plx_simulation *sim) {
    const uint32_t *identities = plx_unit_wholes(sim, PLX_UNIT_IDENTITY);
    size_t known = sim->n_units;
    if (known &&
        (known > sim->net->n_units || identities[known - 1] != sim->net->units[known - 1].bias))
        known = 0;
    for (size_t u = known, from = known; u < sim->net->n_units; u++, from++) {
        const plx_unit_record *unit = &sim->net->units[u];
        while (from < sim->n_units && identities[from] != unit->bias) from++;
        bool is_new = from >= sim->n_units;
        for (int a = 0; (is_new || from != u) && a < PLX_N_UNIT_ARRAYS; a++)
            memcpy(sim->by_unit[a].at + u, is_new ? &(float){0} : sim->by_unit[a].at + from, 4);
        if (!is_new) continue;
        plx_unit_wholes(sim, PLX_UNIT_IDENTITY)[u] = unit->bias;
        if (unit->role == PLX_INPUT) plx_unit_values(sim, PLX_UNIT_INPUT)[u] = unit->initial;
        start_unit(sim, (plx_unit)u);
    }
    sim->n_units = sim->net->n_units;
}

static bool fit_links(plx_simulation *sim) {
    return plx_params_fit(&sim->link_data, &sim->net->weights) &&
           plx_params_fit(&sim->link_functions, &sim->net->weights);
}

plx_status plx_simulation_follow(plx_simulation *sim, plx_error *err) {
    const plx_net *net = sim->net;
    if (sim->is_stepping)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a callback must not call its simulation");
    if (sim->site_data.at && sim->structure_version == net->structure_version) return PLX_OK;
    bool ok = !sim->links_have_extras || fit_links(sim);
    for (int a = 0; ok && a < PLX_N_UNIT_ARRAYS; a++)
        ok = plx_floats_resize(&sim->by_unit[a], plx_max(net->n_units, sim->n_units));
    if (!ok || !plx_floats_resize(&sim->site_functions, net->n_sites + 1) ||
        !plx_floats_resize(&sim->site_data, net->n_sites + 1))
        return plx_fail_memory(err);
    follow_units(sim);
    sim->structure_version = net->structure_version;
    return PLX_OK;
}

plx_status plx_simulation_need_link_extras(plx_simulation *sim, plx_error *err) {
    if (!sim->links_have_extras && !fit_links(sim)) return plx_fail_memory(err);
    sim->links_have_extras = true;
    return PLX_OK;
}

plx_status plx_simulation_set_options(plx_simulation *sim, const plx_simulation_options *given,
                                      plx_error *err) {
    plx_simulation_options options;
    const plx_kernels *kernels = NULL;
    plx_gpu *gpu = NULL;
    plx_pool *pool;
    const plx_device *device;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_simulation_follow(sim, err));
    PLX_TRY(plx_device_find_for("simulations", options.device, &device, err));
    if (device != &plx_device_reference) PLX_TRY(plx_kernels_pick(&kernels, err));
    if (device->driver) PLX_TRY(plx_gpu_open(&gpu, options.device, PLX_BUDDY, err));
    plx_status status = plx_pool_create(&pool, options.threads ? options.threads : 1, err);
    if (status != PLX_OK) {
        plx_gpu_close(gpu);
        return status;
    }
    plx_simulation_drop_compiled(sim);
    plx_gpu_close(sim->gpu);
    plx_pool_destroy(sim->pool);
    sim->kernels = kernels, sim->gpu = gpu, sim->pool = pool;
    sim->listener = options.listener, sim->has_told_of_callbacks = false;
    return PLX_OK;
}

const char *plx_simulation_device(const plx_simulation *sim) {
    return sim->gpu       ? plx_gpu_describe(sim->gpu)->name
           : sim->kernels ? sim->kernels->device
                          : "reference";
}

plx_status plx_simulation_create(plx_simulation **out, plx_net *net,
                                 const plx_simulation_options *options, plx_error *err) {
    *out = NULL;
    plx_simulation *sim = plx_calloc(1, sizeof *sim);
    if (!sim) return plx_fail_memory(err);
    plx_status status = (sim->net = net) ? PLX_OK : plx_net_create(&sim->net, err);
    if (status == PLX_OK) status = plx_simulation_set_schedule(sim, NULL, err);
    if (status == PLX_OK) status = plx_simulation_set_options(sim, options, err);
    if (status == PLX_OK) {
        *out = sim;
        return PLX_OK;
    }
    if (net) sim->net = NULL;
    plx_simulation_destroy(sim);
    return status;
}

void plx_simulation_destroy(plx_simulation *sim) {
    if (!sim) return;
    plx_simulation_drop_compiled(sim);
    plx_gpu_close(sim->gpu);
    plx_pool_destroy(sim->pool);
    for (int a = 0; a < PLX_N_UNIT_ARRAYS; a++) plx_floats_free(&sim->by_unit[a]);
    plx_floats_free(&sim->site_data);
    plx_floats_free(&sim->site_functions);
    plx_name_index_free(&sim->unit_names);
    free(sim->selected);
    plx_params_free(&sim->link_data);
    plx_params_free(&sim->link_functions);
    for (size_t i = 0; i < sim->n_callbacks; i++) free(sim->callbacks[i].name);
    for (size_t i = 0; i < PLX_MAX_SETS; i++) free(sim->set_names[i]);
    for (size_t i = 0; i < PLX_NAMED_STATES; i++) free(sim->state_names[i]);
    free(sim->callbacks);
    if (sim->model)
        plx_model_destroy(sim->model);
    else
        plx_net_destroy(sim->net);
    free(sim);
}

plx_net *plx_simulation_net(plx_simulation *sim) { return sim->net; }
uint64_t plx_simulation_time(const plx_simulation *sim) { return sim->time; }
const plx_schedule *plx_simulation_get_schedule(const plx_simulation *sim) {
    return &sim->schedule;
}

plx_status plx_simulation_set_schedule(plx_simulation *sim, const plx_schedule *given,
                                       plx_error *err) {
    plx_schedule schedule;
    PLX_TRY(plx_options_read(&schedule, given, err));
    PLX_TRY(plx_simulation_follow(sim, err));
    if ((unsigned)schedule.order > PLX_FAIR)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not an order of steps", (int)schedule.order);
    if (!(schedule.share >= 0 && schedule.share <= 1))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the share must be up to 1, not %g", schedule.share);
    if (schedule.share == 0) schedule.share = 0.5;
    if (!schedule.limit) schedule.limit = 10;
    if (schedule.order != sim->schedule.order) plx_simulation_drop_compiled(sim);
    sim->schedule = schedule;
    return PLX_OK;
}

plx_status plx_simulation_reset(plx_simulation *sim, plx_error *err) {
    PLX_TRY(plx_simulation_follow(sim, err));
    for (plx_unit u = 0; u < sim->n_units; u++) {
        if (plx_unit_values(sim, PLX_UNIT_CLAMPED)[u] == 0) start_unit(sim, u);
        plx_unit_wholes(sim, PLX_UNIT_WAITED)[u] = 0;
    }
    for (int p = 0; sim->links_have_extras && p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < sim->link_data.part[p].count; i++) {
            float function = sim->link_functions.part[p].at[i];
            if (function >= PLX_LINK_RECORD && function < PLX_FIRST_CALLBACK)
                sim->link_data.part[p].at[i] = 0;
        }
    sim->time = 0;
    return PLX_OK;
}
