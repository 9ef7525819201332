/* Two shortcuts for recall in a chain: a plan in which each stage is fed by one dense block. Both
 * give the bytes of the usual way.
 *
 * One row skips the search for what to do, which in a tiny net costs more than doing it. And where
 * narrow stages would leave most lanes empty, rows are turned into columns: each unit gets a panel
 * of 16 patterns, and its sums are W^T X^T. */
#include "backend/cpu/cpu.h"

/* What else a unit costs, counted in links: an activation, and turning it round. */
enum { ACTIVATION_COST = 24, TURNING_COST = 16 };

static const plx_stage *last_of(const plx_plan *plan) { return plan->stages + plan->n_stages - 1; }

bool plx_is_chain(const plx_plan *plan) {
    for (const plx_stage *stage = plan->stages; stage <= last_of(plan); stage++) {
        if (plx_stage_emits(stage)) return false;
        if (stage > plan->stages && (stage->n_blocks != 1 || stage->blocks->kind != PLX_DENSE ||
                                     (stage->is_softmax && stage < last_of(plan))))
            return false;
    }
    return plan->has_plain_head;
}

bool plx_chain_gains_by_turning(const plx_plan *plan) {
    size_t as_rows = 0, as_columns = 0;
    for (const plx_stage *stage = plan->stages + 1; stage <= last_of(plan); stage++) {
        size_t cost = stage->blocks->source->count + ACTIVATION_COST;
        as_rows += cost * plx_padded(stage->count), as_columns += cost * stage->count;
    }
    size_t n_turned = plx_padded(plan->stages->count) + plx_padded(last_of(plan)->count);
    return as_columns + as_columns / 8 + TURNING_COST * n_turned < as_rows;
}

void plx_chain_spread_biases(const plx_cpu *cpu) {
    for (const plx_stage *stage = cpu->plan.stages + 1; stage <= last_of(&cpu->plan); stage++)
        for (size_t i = 0; i < stage->count * PLX_PANEL; i++)
            cpu->turned_biases[stage->slot * PLX_PANEL + i] =
                cpu->planes[stage->biases].weights[i / PLX_PANEL];
}

static void finish(const plx_tile *tile, const plx_stage *stage) {
    const plx_cpu *cpu = tile->cpu;
    plx_area area = plx_tile_area(tile, plx_stage_panels(stage));
    const float *biases = cpu->planes[stage->biases].weights;
    if (stage->is_softmax)
        cpu->kernels->softmax(area, stage->count, tile->values + stage->slot, biases);
    else
        cpu->kernels->activate[stage->transfer](area, tile->values + stage->slot, biases, NULL, 0);
}

void plx_chain_recall_row(plx_cpu *cpu, const float *inputs, float *outputs) {
    const plx_stage *last = last_of(&cpu->plan);
    plx_tile row = {.cpu = cpu, .n_rows = 1, .values = cpu->lanes->values, .inputs = inputs};
    for (const plx_stage *stage = cpu->plan.stages + 1; stage <= last; stage++) {
        plx_product product = plx_forward_product(&row, stage, stage->blocks);
        cpu->kernels->multiply(&product);
        finish(&row, stage);
    }
    cpu->kernels->deliver(plx_tile_area(&row, 0), last->count, row.values + last->slot, outputs);
}

/* A group of 16 rows takes as much room in columns as in rows. */
void plx_chain_forward_turned(const plx_tile *tile, const plx_rows *rows) {
    const plx_cpu *cpu = tile->cpu;
    const plx_stage *last = last_of(&cpu->plan);
    size_t n_groups = plx_ceil_div(tile->n_rows, PLX_PANEL), group = cpu->stride * PLX_PANEL;
    float *columns = tile->space->columns;
    cpu->kernels->fetch(rows, tile->values, cpu->stride);
    for (size_t at = 0; at < n_groups * group; at += group)
        cpu->kernels->to_columns(tile->values + at, cpu->stride, PLX_PANEL,
                                 plx_stage_panels(cpu->plan.stages), columns + at);
    for (const plx_stage *stage = cpu->plan.stages + 1; stage <= last; stage++) {
        const plx_stage *source = stage->blocks->source;
        const float *weights = cpu->planes[stage->blocks->segment].weights;
        for (size_t t = 0; t < stage->count; t += PLX_PANEL)
            cpu->kernels->multiply(&(plx_product){.n_rows = plx_min(stage->count - t, PLX_PANEL),
                                                  .n_panels = n_groups,
                                                  .depth = source->count,
                                                  .a = weights + t * plx_padded(source->count),
                                                  .a_row = 1,
                                                  .a_depth = PLX_PANEL,
                                                  .b = columns + source->slot * PLX_PANEL,
                                                  .b_depth = PLX_PANEL,
                                                  .b_panel = group,
                                                  .c = columns + (stage->slot + t) * PLX_PANEL,
                                                  .c_row = PLX_PANEL,
                                                  .c_panel = group,
                                                  .scale = 1});
        if (!stage->is_softmax)
            cpu->kernels->activate[stage->transfer](
                (plx_area){n_groups, stage->count, group}, columns + stage->slot * PLX_PANEL,
                cpu->turned_biases + stage->slot * PLX_PANEL, NULL, 0);
    }
    for (size_t at = 0; at < n_groups * group; at += group)
        cpu->kernels->from_columns(columns + at + last->slot * PLX_PANEL, plx_stage_panels(last),
                                   tile->values + at + last->slot, cpu->stride);
    if (last->is_softmax) finish(tile, last);
}
