/* Thin products. Their few targets would leave most of a panel empty, so their vectors run along
 * the sources. The gradient of a row's padding means nothing, and is masked in the step. */
#include "backend/cpu/cpu.h"

PLX_CPU_OP(thin) {
    const plx_cpu *cpu = tile->cpu;
    plx_slot_rows from = plx_source_rows(tile, op);
    if (!op->adds) plx_clear_range(cpu, op->to, tile->at.values, 0, tile->at.n_rows);
    cpu->kernels->multiply_thin(&(plx_thin_job){.n_rows = tile->at.n_rows,
                                                .n_sources = op->from.count,
                                                .n_targets = op->to.count,
                                                .values = from.first,
                                                .values_stride = from.stride,
                                                .weights = plx_weights_of(tile, op),
                                                .sums = tile->at.values + op->to.slot,
                                                .sums_stride = cpu->plan.stride});
    return op + 1;
}

PLX_CPU_OP(thin_backward) {
    const plx_cpu *cpu = tile->cpu;
    cpu->kernels->multiply(&(plx_product){.n_rows = tile->at.n_rows,
                                          .n_panels = plx_panels(op->from),
                                          .depth = op->to.count,
                                          .a = tile->at.deltas + op->to.slot,
                                          .a_row = cpu->plan.stride,
                                          .a_depth = 1,
                                          .b = plx_weights_of(tile, op),
                                          .b_depth = plx_padded(op->from.count),
                                          .b_panel = PLX_PANEL,
                                          .c = tile->at.deltas + op->from.slot,
                                          .c_row = cpu->plan.stride,
                                          .c_panel = PLX_PANEL,
                                          .scale = 1,
                                          .adds = op->adds});
    return op + 1;
}

PLX_CPU_OP(thin_gradient) {
    const plx_cpu *cpu = tile->cpu;
    plx_slot_rows from = plx_source_rows(tile, op);
    cpu->kernels->multiply(&(plx_product){.n_rows = op->to.count,
                                          .n_panels = plx_panels(op->from),
                                          .depth = tile->at.n_rows,
                                          .a = tile->at.deltas + op->to.slot,
                                          .a_row = 1,
                                          .a_depth = cpu->plan.stride,
                                          .b = from.first,
                                          .b_depth = from.stride,
                                          .b_panel = PLX_PANEL,
                                          .c = plx_gradient_of(tile, op),
                                          .c_row = plx_padded(op->from.count),
                                          .c_panel = PLX_PANEL,
                                          .scale = 1,
                                          .adds = tile->adds});
    return plx_gradient_end(tile, op);
}
