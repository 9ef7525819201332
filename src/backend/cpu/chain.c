/* Two shortcuts for inference in a chain: a list in which dense products and activations alternate.
 * Both give the bytes of the usual way.
 *
 * One row skips the search for what to do, which in a tiny net costs more than doing it. And where
 * narrow stages would leave most lanes empty, rows are transposed into columns: each unit gets a
 * panel of 16 rows, and its sums are W^T X^T. */
#include "backend/cpu/cpu.h"

/* What else a unit costs, counted in links: an activation, and transposing it. */
enum { ACTIVATION_COST = 24, TRANSPOSING_COST = 16 };

static const plx_stage *last_of(const plx_plan *plan) { return plan->stages + plan->n_stages - 1; }

bool plx_is_chain(const plx_plan *plan) {
    if (!plan->has_plain_head || plan->forward.count != 2 * plan->n_stages - 1) return false;
    for (const plx_op *op = plan->forward.at + 1; op < plan->forward.at + plan->forward.count;
         op += 2)
        if (op->kind != PLX_OP_DENSE ||
            (op[1].kind != PLX_OP_ACTIVATE &&
             (op[1].kind != PLX_OP_SOFTMAX || op->target != last_of(plan))))
            return false;
    return true;
}

bool plx_chain_gains_by_columns(const plx_plan *plan) {
    size_t as_rows = 0, as_columns = 0;
    for (const plx_stage *stage = plan->stages + 1; stage <= last_of(plan); stage++) {
        size_t cost = stage->products->source->count + ACTIVATION_COST;
        as_rows += cost * plx_padded(stage->count), as_columns += cost * stage->count;
    }
    size_t n_transposed = plx_padded(plan->stages->count) + plx_padded(last_of(plan)->count);
    return as_columns + as_columns / 8 + TRANSPOSING_COST * n_transposed < as_rows;
}

void plx_chain_spread_biases(const plx_cpu *cpu) {
    for (const plx_stage *stage = cpu->plan.stages + 1; stage <= last_of(&cpu->plan); stage++)
        for (size_t i = 0; i < stage->count * PLX_PANEL; i++)
            cpu->column_biases[stage->slot * PLX_PANEL + i] =
                cpu->planes[stage->biases].weights[i / PLX_PANEL];
}

void plx_chain_infer_row(plx_cpu *cpu, const float *inputs, float *outputs) {
    const plx_op *op = cpu->plan.forward.at + 1;
    const plx_stage *last = last_of(&cpu->plan);
    plx_tile row = {
        .at = {.n_rows = 1, .values = cpu->workers->values}, .cpu = cpu, .inputs = inputs};
    for (size_t n = 1; n < cpu->plan.n_stages; n++, op += 2) {
        plx_product product = plx_forward_product(&row, op);
        plx_area area = plx_tile_area(&row, product.n_panels);
        const float *biases = plx_weights_of(&row, op + 1);
        cpu->kernels->multiply(&product);
        if (op[1].kind == PLX_OP_SOFTMAX)
            cpu->kernels->softmax(area, op->to.count, product.c, biases);
        else
            cpu->kernels->activate[op->target->act](area, product.c, biases, NULL, 0);
    }
    cpu->kernels->deliver(plx_tile_area(&row, 0), last->count, row.at.values + last->slot, outputs);
}

/* A group of 16 rows takes as much room in columns as in rows. */
void plx_chain_forward_columns(const plx_tile *tile) {
    const plx_cpu *cpu = tile->cpu;
    const plx_stage *last = last_of(&cpu->plan);
    const plx_op *finish = &cpu->plan.forward.at[cpu->plan.forward.count - 1];
    size_t n_groups = plx_ceil_div(tile->at.n_rows, PLX_PANEL),
           group = cpu->plan.stride * PLX_PANEL;
    float *columns = tile->space->columns;
    cpu->kernels->fetch(tile->at.rows, tile->at.values, cpu->plan.stride);
    for (size_t at = 0; at < n_groups * group; at += group)
        cpu->kernels->to_columns(tile->at.values + at, cpu->plan.stride, PLX_PANEL,
                                 plx_panels(cpu->plan.forward.at->to), columns + at);
    for (const plx_stage *stage = cpu->plan.stages + 1; stage <= last; stage++) {
        const plx_stage *source = stage->products->source;
        const float *weights = cpu->planes[stage->products->segment].weights;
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
        if (stage->extra != PLX_EXTRA_SOFTMAX)
            cpu->kernels->activate[stage->act](
                (plx_area){n_groups, stage->count, group}, columns + stage->slot * PLX_PANEL,
                cpu->column_biases + stage->slot * PLX_PANEL, NULL, 0);
    }
    for (size_t at = 0; at < n_groups * group; at += group)
        cpu->kernels->from_columns(columns + at + last->slot * PLX_PANEL, plx_panels(finish->to),
                                   tile->at.values + at + last->slot, cpu->plan.stride);
    if (finish->kind == PLX_OP_SOFTMAX) plx_cpu_softmax(tile, finish);
}
