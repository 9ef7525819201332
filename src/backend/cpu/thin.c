/* Thin blocks. Their few targets would leave most of a panel empty, so their vectors run along the
 * sources. The gradient of a row's padding means nothing, and is masked in the step. */
#include "backend/cpu/cpu.h"

void plx_thin_forward(const plx_tile *tile, const plx_stage *stage, const plx_block *block) {
    const plx_cpu *cpu = tile->cpu;
    plx_stage_rows from = plx_source_rows(tile, block->source);
    cpu->kernels->multiply_thin(&(plx_thin_job){.n_rows = tile->n_rows,
                                                .n_sources = block->source->count,
                                                .n_targets = stage->count,
                                                .values = from.first,
                                                .values_stride = from.stride,
                                                .weights = cpu->planes[block->segment].weights,
                                                .sums = tile->values + stage->slot,
                                                .sums_stride = cpu->stride});
}

void plx_thin_backward(const plx_tile *tile, const plx_stage *stage, const plx_block *block) {
    const plx_cpu *cpu = tile->cpu;
    cpu->kernels->multiply(&(plx_product){.n_rows = tile->n_rows,
                                          .n_panels = plx_stage_panels(block->source),
                                          .depth = stage->count,
                                          .a = tile->deltas + stage->slot,
                                          .a_row = cpu->stride,
                                          .a_depth = 1,
                                          .b = cpu->planes[block->segment].weights,
                                          .b_depth = plx_padded(block->source->count),
                                          .b_panel = PLX_PANEL,
                                          .c = tile->deltas + block->source->slot,
                                          .c_row = cpu->stride,
                                          .c_panel = PLX_PANEL,
                                          .scale = 1,
                                          .adds = !block->source->has_sole_reader});
}

void plx_thin_gradient(const plx_tile *tile, const plx_stage *stage, const plx_block *block,
                       float *gradient) {
    const plx_cpu *cpu = tile->cpu;
    plx_stage_rows from = plx_source_rows(tile, block->source);
    cpu->kernels->multiply(&(plx_product){.n_rows = stage->count,
                                          .n_panels = plx_stage_panels(block->source),
                                          .depth = tile->n_rows,
                                          .a = tile->deltas + stage->slot,
                                          .a_row = 1,
                                          .a_depth = cpu->stride,
                                          .b = from.first,
                                          .b_depth = from.stride,
                                          .b_panel = PLX_PANEL,
                                          .c = gradient,
                                          .c_row = plx_padded(block->source->count),
                                          .c_panel = PLX_PANEL,
                                          .scale = 1,
                                          .adds = true});
}
