/* Which plans are tiny chains, and their per-pattern learning; see kernels/cpu/net/tiny.h. */
#include "backend/cpu/cpu.h"

void plx_tiny_describe(plx_cpu *cpu) {
    const plx_plan *plan = &cpu->plan;
    size_t n_layers = plan->n_stages - 1;
    if (!cpu->is_chain || n_layers > PLX_MAX_TINY_LAYERS ||
        plan->stages->count > PLX_MAX_TINY_UNITS)
        return;
    for (size_t l = 0; l < n_layers; l++) {
        const plx_stage *source = &plan->stages[l], *stage = source + 1;
        if (stage->count > PLX_MAX_TINY_UNITS || stage->products->source != source || stage->extra)
            return;
        size_t segment = stage->products->segment;
        cpu->tiny.layers[l] = (plx_tiny_layer){.weights = cpu->planes[segment].weights,
                                               .biases = cpu->planes[stage->biases].weights,
                                               .n_sources = source->count,
                                               .n_targets = stage->count,
                                               .pitch = plan->segments[segment].pitch,
                                               .act = stage->act};
        cpu->tiny.width = plx_max(cpu->tiny.width, stage->count);
    }
    cpu->tiny.n_layers = n_layers;
}

static bool is_all_trainable(const plx_plan *plan) {
    for (size_t i = 0; i < plan->n_segments; i++)
        if (plan->segments[i].trainable) return false;
    return true;
}

bool plx_tiny_learn_each(plx_cpu *cpu, const plx_rows *rows, const plx_objective *objective,
                         const plx_step *step) {
    if (!cpu->tiny.n_layers || step->kind != PLX_STEP_sgd || objective->percolates ||
        objective->measure != PLX_SQUARED || !is_all_trainable(&cpu->plan))
        return false;
    plx_workspace *space = cpu->workers;
    plx_tiny_job job = {.tolerance = objective->tolerance,
                        .flat_spot = objective->flat_spot,
                        .rate = step->links[SGD_RATE],
                        .bias_rate = step->biases[SGD_RATE]};
    for (size_t first = 0; first < rows->count; first += PLX_PANEL) {
        plx_rows run = plx_rows_slice(rows, first, plx_min(PLX_PANEL, rows->count - first));
        cpu->kernels->fetch(&run, space->values, cpu->plan.stride);
        for (size_t t = 0; t < run.count; t++) {
            size_t row = plx_row_at(&run, t);
            job.inputs = space->values + t * cpu->plan.stride;
            job.targets = plx_row_targets(&run, row, space->head);
            job.weight = plx_row_weight(&run, row);
            cpu->base.loss_sum.loss +=
                (double)job.weight * cpu->kernels->descend_tiny(&cpu->tiny, &job);
        }
    }
    return true;
}
