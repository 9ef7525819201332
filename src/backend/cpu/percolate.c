/* Back-percolation for one row; math/percolation.h has the formulas. */
#include "backend/cpu/cpu.h"
#include "math/percolation.h"

/* Rows of slots. */
static float *wanted_of(const plx_cpu *cpu) { return cpu->percolation; }
static float *mass_of(const plx_cpu *cpu) { return cpu->percolation + cpu->plan.stride; }
static float *errors_of(const plx_cpu *cpu) { return cpu->percolation + 2 * cpu->plan.stride; }

void plx_percolation_start(const plx_tile *tile) {
    const plx_rows *pattern = tile->at.rows;
    plx_cpu *cpu = tile->cpu;
    size_t at = plx_row_at(pattern, 0);
    const float *targets = plx_row_targets(pattern, at, tile->space->head);
    memset(cpu->percolation, 0, 3 * cpu->plan.stride * sizeof(float));
    for (size_t k = 0; k < pattern->n_outputs; k++) {
        size_t slot = cpu->plan.output_slots[k];
        float error = targets[k] - tile->at.values[slot];
        if (fabsf(error) <= tile->at.objective->tolerance) continue;
        errors_of(cpu)[slot] = error * plx_row_weight(pattern, at);
        cpu->base.loss_sum.deviation += fabsf(errors_of(cpu)[slot]);
    }
}

static size_t first_computed_slot(const plx_plan *plan) {
    return plan->stages[plan->stages[1].takes_deltas ? 1 : 2].slot;
}

static void measure_links(const plx_tile *tile, const plx_stage *stage, const plx_op *op,
                          float *squares, float *sizes) {
    const plx_cpu *cpu = tile->cpu;
    const float *weights = cpu->planes[op->segment].weights;
    const uint16_t *trainable = cpu->plan.segments[op->segment].trainable;
    if (op->kind == PLX_OP_DENSE) {
        const plx_stage *source = op->source;
        size_t height = plx_padded(source->count);
        for (size_t j = 0; j < plx_panels(op->to); j++)
            cpu->kernels->measure_panel(source->count, tile->at.values + source->slot,
                                        source->takes_deltas ? weights + j * height * PLX_PANEL
                                                             : NULL,
                                        trainable ? trainable + j * height : NULL,
                                        squares + j * PLX_PANEL, sizes + j * PLX_PANEL);
        return;
    }
    size_t first_computed = first_computed_slot(&cpu->plan);
    for (size_t t = 0; t < stage->count; t++)
        for (size_t i = op->starts[t]; i < op->starts[t + 1]; i++) {
            if (!trainable || plx_mask_has(trainable, i))
                squares[t] += tile->at.values[op->slots[i]] * tile->at.values[op->slots[i]];
            if (op->slots[i] >= first_computed) sizes[t] += fabsf(weights[i]);
        }
}

static void send_back(const plx_cpu *cpu, const plx_stage *stage, const plx_op *op,
                      const float *by_square, const float *by_cube) {
    const float *weights = cpu->planes[op->segment].weights;
    const plx_stage *source = op->source;
    if (source && !source->takes_deltas) return;
    if (source && op->kind == PLX_OP_DENSE) {
        size_t from = plx_panels(op->from), to = plx_panels(op->to);
        cpu->kernels->multiply_back[2](weights, from, to, by_square, mass_of(cpu) + source->slot,
                                       true);
        cpu->kernels->multiply_back[3](weights, from, to, by_cube, wanted_of(cpu) + source->slot,
                                       true);
        return;
    }
    for (size_t t = 0; t < stage->count; t++)
        for (size_t i = op->starts[t]; i < op->starts[t + 1]; i++) {
            mass_of(cpu)[op->slots[i]] += weights[i] * weights[i] * by_square[t];
            wanted_of(cpu)[op->slots[i]] += weights[i] * weights[i] * weights[i] * by_cube[t];
        }
}

PLX_CPU_OP(percolate) {
    const plx_stage *stage = op->target;
    const plx_cpu *cpu = tile->cpu;
    const uint16_t *trainable = cpu->plan.segments[stage->biases].trainable;
    size_t width = plx_padded(stage->count);
    float *squares = tile->space->scratch, *sizes = squares + width;
    float *by_square = sizes + width, *by_cube = by_square + width;
    memset(squares, 0, 4 * width * sizeof *squares);
    for (size_t b = 0; b < stage->n_products; b++)
        measure_links(tile, stage, &stage->products[b], squares, sizes);
    for (size_t t = 0, slot = stage->slot; t < stage->count; t++, slot++) {
        if (trainable && !plx_mask_has(trainable, t)) continue;
        float change = errors_of(cpu)[slot];
        if (stage->is_read)
            change += plx_wanted_change(tile->at.derivatives[slot], wanted_of(cpu)[slot],
                                        mass_of(cpu)[slot]);
        plx_percolated unit = plx_percolate(tile->at.deltas[slot], change, squares[t], sizes[t]);
        by_square[t] = unit.by_square, by_cube[t] = unit.by_cube,
        tile->at.deltas[slot] = unit.signal;
    }
    for (size_t b = 0; b < stage->n_products; b++)
        send_back(cpu, stage, &stage->products[b], by_square, by_cube);
    return op + 1;
}
