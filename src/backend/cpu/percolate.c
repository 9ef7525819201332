/* Back-percolation for one row; math/percolation.h has the formulas. */
#include "backend/cpu/cpu.h"
#include "math/percolation.h"

/* Rows of slots. */
static float *wanted_of(const plx_cpu *cpu) { return cpu->percolation; }
static float *mass_of(const plx_cpu *cpu) { return cpu->percolation + cpu->stride; }
static float *errors_of(const plx_cpu *cpu) { return cpu->percolation + 2 * cpu->stride; }

void plx_percolation_start(const plx_tile *row, const plx_rows *pattern, float tolerance) {
    plx_cpu *cpu = row->cpu;
    size_t at = plx_row_at(pattern, 0);
    const float *targets = plx_row_targets(pattern, at, row->space->head);
    memset(cpu->percolation, 0, 3 * cpu->stride * sizeof(float));
    for (size_t k = 0; k < pattern->n_outputs; k++) {
        size_t slot = cpu->plan.output_slots[k];
        float error = targets[k] - row->values[slot];
        if (fabsf(error) <= tolerance) continue;
        errors_of(cpu)[slot] = error * plx_row_weight(pattern, at);
        cpu->base.tally.deviation += fabsf(errors_of(cpu)[slot]);
    }
}

static size_t first_computed_slot(const plx_plan *plan) {
    return plan->stages[plan->stages[1].is_computed ? 1 : 2].slot;
}

static void measure_links(const plx_tile *row, const plx_stage *stage, const plx_block *block,
                          float *squares, float *sizes) {
    const plx_cpu *cpu = row->cpu;
    const float *weights = cpu->planes[block->segment].weights;
    const uint16_t *live = cpu->plan.segments[block->segment].live;
    if (block->kind == PLX_DENSE) {
        const plx_stage *source = block->source;
        size_t height = plx_padded(source->count);
        for (size_t j = 0; j < plx_stage_panels(stage); j++)
            cpu->kernels->measure_panel(
                source->count, row->values + source->slot,
                source->is_computed ? weights + j * height * PLX_PANEL : NULL,
                live ? live + j * height : NULL, squares + j * PLX_PANEL, sizes + j * PLX_PANEL);
        return;
    }
    size_t first_computed = first_computed_slot(&cpu->plan);
    for (size_t t = 0; t < stage->count; t++)
        for (size_t i = block->starts[t]; i < block->starts[t + 1]; i++) {
            if (!live || plx_mask_has(live, i))
                squares[t] += row->values[block->slots[i]] * row->values[block->slots[i]];
            if (block->slots[i] >= first_computed) sizes[t] += fabsf(weights[i]);
        }
}

static void send_back(const plx_cpu *cpu, const plx_stage *stage, const plx_block *block,
                      const float *by_square, const float *by_cube) {
    const float *weights = cpu->planes[block->segment].weights;
    const plx_stage *source = block->source;
    if (source && !source->is_computed) return;
    if (source && block->kind == PLX_DENSE) {
        size_t from = plx_stage_panels(source), to = plx_stage_panels(stage);
        cpu->kernels->multiply_back[2](weights, from, to, by_square, mass_of(cpu) + source->slot,
                                       true);
        cpu->kernels->multiply_back[3](weights, from, to, by_cube, wanted_of(cpu) + source->slot,
                                       true);
        return;
    }
    for (size_t t = 0; t < stage->count; t++)
        for (size_t i = block->starts[t]; i < block->starts[t + 1]; i++) {
            mass_of(cpu)[block->slots[i]] += weights[i] * weights[i] * by_square[t];
            wanted_of(cpu)[block->slots[i]] += weights[i] * weights[i] * weights[i] * by_cube[t];
        }
}

void plx_stage_percolate(const plx_tile *row, const plx_stage *stage) {
    const plx_cpu *cpu = row->cpu;
    const uint16_t *live = cpu->plan.segments[stage->biases].live;
    size_t width = plx_padded(stage->count);
    float *squares = row->space->scratch, *sizes = squares + width;
    float *by_square = sizes + width, *by_cube = by_square + width;
    memset(squares, 0, 4 * width * sizeof *squares);
    for (size_t b = 0; b < stage->n_blocks; b++)
        measure_links(row, stage, &stage->blocks[b], squares, sizes);
    for (size_t t = 0, slot = stage->slot; t < stage->count; t++, slot++) {
        if (live && !plx_mask_has(live, t)) continue;
        float change = errors_of(cpu)[slot];
        if (stage->is_read)
            change +=
                plx_wanted_change(row->slopes[slot], wanted_of(cpu)[slot], mass_of(cpu)[slot]);
        plx_percolated unit = plx_percolate(row->deltas[slot], change, squares[t], sizes[t]);
        by_square[t] = unit.by_square, by_cube[t] = unit.by_cube, row->deltas[slot] = unit.signal;
    }
    for (size_t b = 0; b < stage->n_blocks; b++)
        send_back(cpu, stage, &stage->blocks[b], by_square, by_cube);
}
