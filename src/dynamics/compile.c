/* Sharing a simulation's units between the interpreter and the device. */
#include "dynamics/simulation.h"

void plx_simulation_drop_compiled(plx_simulation *sim) {
    if (sim->gpu) plx_gpu_steps_free(sim);
    plx_fan_in_free(&sim->compiled.fan_in);
    plx_arena_free(&sim->compiled.arena);
    sim->compiled = (plx_compiled){0};
}

static plx_status note_function(const plx_simulation *sim, plx_record record, uint32_t function,
                                bool *has_callback, plx_error *err) {
    *has_callback |= function >= PLX_FIRST_CALLBACK;
    return plx_simulation_check_function(sim, record, function, err);
}

static plx_status check_unit(plx_simulation *sim, plx_unit u, bool *has_callback, plx_error *err) {
    const plx_net *net = sim->net;
    plx_fan_in *fan_in = &sim->compiled.fan_in;
    PLX_TRY(plx_check_functions(net, u, true, err));
    if (plx_activation_at(net->units[u].activation)->extra > PLX_EXTRA_RM)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "unit %u has the activation %s, which a simulation lacks", u,
                        plx_activation_entry(net->units[u].activation)->name);
    PLX_TRY(note_function(sim, PLX_ON_UNIT, plx_unit_wholes(sim, PLX_UNIT_FUNCTION)[u],
                          has_callback, err));
    for (plx_site site = net->units[u].first_site; site; site = net->sites[site - 1].next)
        PLX_TRY(note_function(sim, PLX_ON_SITE, (uint32_t)sim->site_functions.at[site],
                              has_callback, err));
    for (size_t i = sim->links_have_extras ? plx_fan_in_list(fan_in, u) : 0; i--;)
        PLX_TRY(note_function(sim, PLX_ON_LINK, plx_link_function_at(sim, fan_in->list[i].address),
                              has_callback, err));
    return PLX_OK;
}

/* Leaves the device's units in c->order. */
static plx_status share_out(plx_simulation *sim, size_t *count, plx_error *err) {
    plx_compiled *c = &sim->compiled;
    size_t n_called = 0;
    for (plx_unit u = 0; u < sim->n_units; u++) {
        bool has_callback = false;
        PLX_TRY(check_unit(sim, u, &has_callback, err));
        plx_extra extra = plx_activation_at(sim->net->units[u].activation)->extra;
        n_called += has_callback;
        if (has_callback || !sim->kernels || extra == PLX_EXTRA_SOFTMAX ||
            extra == PLX_EXTRA_WINDOW)
            c->hosted[c->n_hosted++] = u;
        else
            c->order[(*count)++] = u;
    }
    if (n_called && sim->kernels && !sim->has_told_of_callbacks) {
        plx_tell(&sim->listener, sim->gpu ? PLX_WARNING : PLX_NOTE,
                 "callbacks run on the CPU, on one thread: that is %zu of the %zu units%s",
                 n_called, sim->n_units, sim->gpu ? ", for which each step waits" : "");
        sim->has_told_of_callbacks = true;
    }
    return PLX_OK;
}

static int by_function(const void *a, const void *b, void *context) {
    const plx_net *net = context;
    plx_unit x = *(const plx_unit *)a, y = *(const plx_unit *)b;
    int order = net->units[x].role - net->units[y].role;
    if (!order) order = net->units[x].activation - net->units[y].activation;
    return order ? order : (x > y) - (x < y);
}

static plx_status allocate(plx_simulation *sim, plx_error *err) {
    plx_compiled *c = &sim->compiled;
    plx_arena *arena = &c->arena;
    size_t n = sim->n_units;
    PLX_TRY(plx_fan_in_build(&c->fan_in, sim->net, err));
    c->signals = plx_arena_alloc(arena, c->fan_in.widest, sizeof(float));
    c->weights = plx_arena_alloc(arena, c->fan_in.widest, sizeof(float));
    c->site_values = plx_arena_alloc(arena, sim->net->n_sites, sizeof(float));
    c->softmax_sums = plx_arena_alloc(arena, n, sizeof(float));
    c->hosted = plx_arena_alloc(arena, n, sizeof *c->hosted);
    c->renewals = plx_arena_alloc(arena, n, sizeof *c->renewals);
    c->order = plx_arena_alloc(arena, n, sizeof *c->order);
    c->places = plx_arena_alloc(arena, n, sizeof *c->places);
    return plx_head_build(&c->head, sim->net, arena) && !arena->failed ? PLX_OK
                                                                       : plx_fail_memory(err);
}

plx_status plx_simulation_compile(plx_simulation *sim, plx_error *err) {
    plx_compiled *c = &sim->compiled;
    uint64_t version = sim->net->structure_version + sim->net->weights_version;
    bool is_synchronous = sim->schedule.order == PLX_SYNCHRONOUS;
    size_t count = 0;
    if (c->is_ready && c->version == version) return PLX_OK;
    if (sim->gpu && !is_synchronous)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "asynchronous steps go one unit at a time, so they need the cpu device");
    plx_simulation_drop_compiled(sim);
    PLX_TRY(allocate(sim, err));
    PLX_TRY(share_out(sim, &count, err));
    qsort_r(c->order, count, sizeof *c->order, by_function, sim->net);
    if (is_synchronous && sim->kernels && !sim->gpu)
        PLX_TRY(plx_step_plan_build(sim, c->order, count, err));
    else
        PLX_TRY(plx_listing_build(sim, c->order, count, err));
    for (size_t i = 0; i < c->listing.n_units; i++)
        c->places[c->listing.units[i].unit] = (uint32_t)i + 1;
    if (sim->gpu) PLX_TRY(plx_gpu_steps_build(sim, err));
    if (!c->n_hosted) plx_fan_in_free(&c->fan_in);
    c->version = version, c->is_ready = true;
    return PLX_OK;
}
