/* The operations that work on slots in place. */
#include "backend/cpu/cpu.h"

PLX_CPU_OP(input) {
    const plx_cpu *cpu = tile->cpu;
    if (cpu->plan.options.n_sparse) {
        plx_rows dense = *tile->at.rows;
        dense.n_inputs = op->to.count;
        dense.sparse = NULL;
        cpu->kernels->fetch(&dense, tile->at.values, cpu->plan.stride);
    } else if (!tile->inputs) {
        cpu->kernels->fetch(tile->at.rows, tile->at.values, cpu->plan.stride);
    }
    return op + 1;
}

PLX_CPU_OP(constant) {
    const plx_unit_record *units = tile->cpu->plan.net->units;
    float *row = tile->at.values + op->to.slot;
    for (size_t i = 0; i < tile->at.n_rows; i++, row += tile->cpu->plan.stride)
        for (size_t j = 0; j < op->to.count; j++) row[j] = units[op->target->units[j]].initial;
    return op + 1;
}

PLX_CPU_OP(state) {
    for (size_t i = 0; i < tile->at.n_rows; i++)
        memcpy(tile->at.values + i * tile->cpu->plan.stride + op->to.slot,
               tile->at.state + i * op->to.count, op->to.count * sizeof(float));
    return op + 1;
}

/* One rank of a split net has only a part of a stage. */
static size_t place_in_stage(const plx_op *op) { return op->to.slot - op->target->slot; }

void plx_activate_strip(const plx_tile *tile, const plx_op *op, size_t first, size_t n_panels) {
    plx_slot_rows at = plx_target_rows(tile, op);
    float *derivatives = tile->at.derivatives;
    first *= PLX_PANEL;
    tile->cpu->kernels->activate[op->target->act](
        (plx_area){tile->at.n_rows, n_panels, at.stride}, at.first + first,
        plx_weights_of(tile, op) + place_in_stage(op) + first,
        derivatives ? derivatives + op->to.slot + first : NULL,
        derivatives ? tile->at.objective->flat_spot : 0);
}

/* A stage's steps share their biases. */
static void activate_steps(const plx_tile *tile, const plx_op *op) {
    const plx_stage *stage = op->target;
    size_t width = plx_padded(stage->count);
    float *derivatives = tile->at.derivatives;
    for (size_t i = 0, at = stage->slot; i < tile->at.n_rows; i++, at += tile->cpu->plan.stride)
        tile->cpu->kernels->activate[stage->act]((plx_area){stage->steps, width / PLX_PANEL, width},
                                                 tile->at.values + at, plx_weights_of(tile, op),
                                                 derivatives ? derivatives + at : NULL,
                                                 derivatives ? tile->at.objective->flat_spot : 0);
}

PLX_CPU_OP(activate) {
    if (op->target->steps > 1)
        activate_steps(tile, op);
    else
        plx_activate_strip(tile, op, 0, plx_panels(op->to));
    return op + 1;
}

PLX_CPU_OP(activate_backward) {
    tile->cpu->kernels->apply_derivatives(plx_tile_area(tile, plx_panels(op->to)),
                                          tile->at.deltas + op->to.slot,
                                          tile->at.derivatives + op->to.slot);
    return op + 1;
}

/* A bias is a weight whose source is always 1. */
void plx_sum_deltas(const plx_kernels *kernels, plx_area area, const float *deltas, float *to,
                    float factor, bool adds) {
    static const float one = 1;
    kernels->multiply_row(&(plx_product){.n_rows = 1,
                                         .n_panels = area.n_panels,
                                         .depth = area.n_rows,
                                         .a = &one,
                                         .b = deltas,
                                         .b_depth = area.stride,
                                         .b_panel = PLX_PANEL,
                                         .c = to,
                                         .c_panel = PLX_PANEL,
                                         .scale = factor,
                                         .adds = adds});
}

PLX_CPU_OP(bias_gradient) {
    const plx_kernels *kernels = tile->cpu->kernels;
    plx_area area = plx_tile_area(tile, plx_panels(op->to));
    const float *deltas = tile->at.deltas + op->to.slot;
    if (op->to.count == op->target->count && !op->peers) {
        plx_sum_deltas(kernels, area, deltas, plx_gradient_of(tile, op), 1, tile->adds);
    } else {
        size_t size = plx_padded(op->target->count);
        float *all = memset(tile->space->scratch, 0, size * sizeof(float));
        if (op->to.count) plx_sum_deltas(kernels, area, deltas, all + place_in_stage(op), 1, false);
        plx_sum_floats(op->peers, all, size);
        kernels->add(size / PLX_PANEL, all, plx_gradient_begin(tile, op));
    }
    if (tile->at.step) plx_step_biases(tile, op, plx_gradient_of(tile, op));
    return op + 1;
}

PLX_CPU_OP(normalise) {
    const plx_frame *at = &tile->at;
    tile->cpu->kernels->normalise(plx_tile_area(tile, 0), plx_layer_of(op->target->extra),
                                  op->to.count, at->values + op->to.slot, plx_weights_of(tile, op),
                                  at->derivatives ? at->derivatives + op->to.slot : NULL);
    return op + 1;
}

PLX_CPU_OP(normalise_backward) {
    const plx_frame *at = &tile->at;
    tile->cpu->kernels->normalise_back(plx_tile_area(tile, 0), plx_layer_of(op->target->extra),
                                       op->to.count, at->values + op->to.slot,
                                       at->derivatives + op->to.slot, at->deltas + op->to.slot);
    return op + 1;
}

void plx_dropout_strip(const plx_tile *tile, const plx_op *op, size_t first, size_t n_panels) {
    const plx_frame *at = &tile->at;
    if (!at->derivatives || !at->objective->dropout) return;
    first *= PLX_PANEL;
    plx_dropout_job job = {.rows = at->rows,
                           .rate = at->objective->dropout,
                           .key = at->objective->dropout_key,
                           .first_unit = op->first_unit + (uint32_t)(place_in_stage(op) + first)};
    tile->cpu->kernels->drop(&job, plx_tile_area(tile, n_panels), at->values + op->to.slot + first,
                             at->derivatives + op->to.slot + first);
}

PLX_CPU_OP(dropout) {
    plx_dropout_strip(tile, op, 0, plx_panels(op->to));
    return op + 1;
}

PLX_CPU_OP(softmax) {
    tile->cpu->kernels->softmax(plx_tile_area(tile, plx_panels(op->to)), op->to.count,
                                tile->at.values + op->to.slot, plx_weights_of(tile, op));
    return op + 1;
}

PLX_CPU_OP(emit) {
    for (int function = PLX_OUT_identity + 1; function < PLX_N_OUTPUTS; function++)
        if (op->target->emitters[function])
            tile->cpu->kernels->emit(plx_tile_area(tile, plx_panels(op->to)), function,
                                     op->target->emitters[function], tile->at.values + op->to.slot);
    return op + 1;
}

static float *written_by(const plx_tile *tile, const plx_op *op) {
    return op->pass == PLX_FORWARD ? tile->at.values : tile->at.deltas;
}

PLX_CPU_OP(clear) {
    plx_clear_range(tile->cpu, op->to, written_by(tile, op), 0, tile->at.n_rows);
    return op + 1;
}

PLX_CPU_OP(all_reduce) {
    float *rows = written_by(tile, op) + op->to.slot, *packed = tile->space->packed;
    size_t count = op->to.count;
    tile->cpu->kernels->deliver(plx_tile_area(tile, 0), count, rows, packed);
    plx_sum_floats(op->peers, packed, tile->at.n_rows * count);
    for (size_t i = 0; i < tile->at.n_rows; i++)
        memcpy(rows + i * tile->cpu->plan.stride, packed + i * count, count * sizeof *rows);
    return op + 1;
}
