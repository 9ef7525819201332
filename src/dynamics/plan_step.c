/* Running the plan of a synchronous step. */
#include <stdalign.h>

#include "dynamics/plan.h"

static void sum_panels(const plx_simulation *sim, const plx_sum_task *task) {
    const plx_bundle *bundle = &sim->net->bundles[task->bundle];
    plx_product product = {
        .n_rows = 1,
        .n_panels = task->count,
        .depth = bundle->n_sources,
        .a = sim->compiled.plan->bundle_inputs[task->bundle],
        .a_depth = 1,
        .b = plx_param(&sim->net->weights, plx_bundle_address(bundle, 0, task->first * PLX_PANEL)),
        .b_depth = PLX_PANEL,
        .b_panel = plx_padded(bundle->n_sources) * PLX_PANEL,
        .c = task->sums,
        .c_panel = PLX_PANEL,
        .scale = 1};
    sim->kernels->multiply_row(&product);
}

static void make_sums(void *context, size_t index, size_t lane) {
    (void)lane;
    const plx_simulation *sim = context;
    const plx_step_plan *plan = sim->compiled.plan;
    const plx_sum_task *task = &plan->tasks[index];
    const plx_listing *list = &sim->compiled.listing;
    const float *outputs = plx_unit_values(sim, PLX_UNIT_OUTPUT);
    if (task->kind == PLX_SUM_PANELS)
        sum_panels(sim, task);
    else if (task->kind == PLX_SUM_SLICES)
        PLX_ISA_PICK(plx_slice_kernels, sim->kernels->level)
            ->sum(plan->slices + task->first, task->count, outputs, task->sums);
    else
        for (size_t i = 0; i < task->count; i++)
            task->sums[i] = plx_csr_sum(&list->units[task->first + i], list->ports, list->links,
                                        list->data, outputs);
}

static void activate_group(void *context, size_t index, size_t lane) {
    (void)lane;
    const plx_simulation *sim = context;
    const plx_step_plan *plan = sim->compiled.plan;
    plx_unit_group group = plan->groups[index];
    const plx_csr_unit *units = plan->units + group.first;
    const uint32_t *starts = plan->part_starts + group.first;
    const float *inputs = plx_unit_values(sim, PLX_UNIT_INPUT),
                *clamped = plx_unit_values(sim, PLX_UNIT_CLAMPED);
    float *potentials = plx_unit_values(sim, PLX_UNIT_POTENTIAL),
          *outputs = plx_unit_values(sim, PLX_UNIT_OUTPUT);
    bool by_vectors = units->drive == PLX_COMPUTED && !units->memory;
    alignas(64) float values[PLX_GROUP_UNITS];
    for (size_t i = 0; i < group.count; i++) {
        plx_unit u = units[i].unit;
        float sum = 0;
        for (size_t k = starts[i]; k < starts[i + 1]; k++) sum += plan->sums[plan->parts[k]];
        values[i] = by_vectors
                        ? sum + inputs[u]
                        : plx_csr_potential(units[i], sum, inputs[u], potentials[u], outputs[u]);
    }
    if (by_vectors) {
        size_t width = plx_padded(group.count);
        memset(values + group.count, 0, (width - group.count) * sizeof *values);
        sim->kernels->activate[units->act]((plx_area){1, width / PLX_PANEL, width}, values,
                                           plan->biases + group.first, NULL, 0);
    }
    for (size_t i = 0; i < group.count; i++) {
        plx_unit u = units[i].unit;
        if (clamped[u] != 0) continue;
        potentials[u] = values[i];
        outputs[u] = units[i].output ? plx_output_apply(units[i].output, values[i]) : values[i];
    }
}

void plx_step_plan_run(plx_simulation *sim) {
    const plx_step_plan *plan = sim->compiled.plan;
    const float *outputs = plx_unit_values(sim, PLX_UNIT_OUTPUT);
    plx_pool *pool = plan->is_large ? sim->pool : NULL;
    for (size_t b = 0; b < sim->net->n_bundles; b++) {
        const plx_bundle *bundle = &sim->net->bundles[b];
        for (size_t s = 0; s < bundle->n_sources; s++)
            if (bundle->sources[s] != PLX_NO_UNIT)
                plan->bundle_inputs[b][s] = outputs[bundle->sources[s]];
    }
    plx_parallel_for(pool, plan->n_tasks, make_sums, sim);
    plx_parallel_for(pool, plan->n_groups, activate_group, sim);
}
