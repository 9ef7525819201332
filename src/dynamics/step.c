/* The three orders of steps. */
#include "dynamics/simulation.h"
#include "math/philox.h"
#include "runtime/float_mode.h"

static void commit(plx_simulation *sim, plx_unit u, plx_renewal renewal) {
    plx_unit_values(sim, PLX_UNIT_POTENTIAL)[u] = renewal.potential;
    plx_unit_values(sim, PLX_UNIT_OUTPUT)[u] = renewal.output;
}

static plx_status step_synchronously(plx_simulation *sim, plx_error *err) {
    plx_compiled *c = &sim->compiled;
    for (size_t i = 0; i < c->n_hosted; i++) c->renewals[i] = plx_interpret_unit(sim, c->hosted[i]);
    if (sim->gpu) PLX_TRY(plx_gpu_steps_run(sim, 1, err));
    if (c->plan) {
        plx_float_mode callers = plx_flush_denormals();
        plx_step_plan_run(sim);
        plx_float_mode_set(callers);
    }
    for (size_t i = 0; i < c->n_hosted; i++) commit(sim, c->hosted[i], c->renewals[i]);
    return PLX_OK;
}

static void update_csr(plx_simulation *sim, const plx_csr_unit *unit) {
    const plx_listing *list = &sim->compiled.listing;
    const float *outputs = plx_unit_values(sim, PLX_UNIT_OUTPUT);
    plx_unit u = unit->unit;
    float sum = plx_csr_sum(unit, list->ports, list->links, list->data, outputs);
    if (plx_unit_values(sim, PLX_UNIT_CLAMPED)[u] != 0) return;
    float potential = plx_csr_potential(*unit, sum, plx_unit_values(sim, PLX_UNIT_INPUT)[u],
                                        plx_unit_values(sim, PLX_UNIT_POTENTIAL)[u], outputs[u]);
    commit(sim, u, (plx_renewal){potential, plx_output_apply(unit->output, potential)});
}

static void step_in_turn(plx_simulation *sim) {
    plx_compiled *c = &sim->compiled;
    const plx_schedule *schedule = &sim->schedule;
    plx_random random = plx_random_start(schedule->seed, PLX_DRAW_STEPS, sim->time);
    uint32_t *waited = plx_unit_wholes(sim, PLX_UNIT_WAITED);
    size_t count = 0;
    for (plx_unit u = 0; u < sim->n_units; u++)
        if (schedule->order != PLX_FAIR || plx_random_bits(&random) * 0x1p-32 < schedule->share ||
            ++waited[u] >= schedule->limit)
            c->order[count++] = u, waited[u] = 0;
    plx_random_shuffle(&random, c->order, count);
    for (const plx_unit *u = c->order; u < c->order + count; u++)
        if (c->places[*u])
            update_csr(sim, &c->listing.units[c->places[*u] - 1]);
        else
            commit(sim, *u, plx_interpret_unit(sim, *u));
}

static plx_status run(plx_simulation *sim, uint64_t count, plx_error *err) {
    if (sim->gpu && !sim->compiled.n_hosted) {
        PLX_TRY(plx_gpu_steps_run(sim, count, err));
        sim->time += count;
        return PLX_OK;
    }
    for (; count; count--, sim->time++) {
        if (sim->schedule.order == PLX_SYNCHRONOUS)
            PLX_TRY(step_synchronously(sim, err));
        else
            step_in_turn(sim);
        plx_normalise_softmax(sim);
    }
    return PLX_OK;
}

plx_status plx_simulation_step(plx_simulation *sim, uint64_t count, plx_error *err) {
    PLX_TRY(plx_simulation_follow(sim, err));
    PLX_TRY(plx_simulation_compile(sim, err));
    sim->is_stepping = true;
    plx_listing_exchange_data(sim, false);
    plx_status status = run(sim, count, err);
    plx_listing_exchange_data(sim, true);
    sim->is_stepping = false;
    return status;
}
