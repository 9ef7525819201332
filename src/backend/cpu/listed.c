/* Sparse and loose blocks. A sparse block takes 16 rows at once by turning both its stages into
 * columns, so that each link is one vector operation. A last group is filled up with the
 * workspace's spare rows, unless it has so few that they are faster one by one. */
#include "backend/cpu/cpu.h"

enum { FEWEST_IN_COLUMNS = 3 };

typedef struct listed_pass {
    const plx_kernels *kernels;
    plx_listed links;
    size_t stride, source_slot, source_panels, target_slot, target_panels;
    size_t column_rows; /* the rows that go as columns */
    float *weights, *source_columns, *target_columns;
} listed_pass;

static listed_pass start_pass(const plx_tile *tile, const plx_stage *stage,
                              const plx_block *block) {
    listed_pass pass = {.kernels = tile->cpu->kernels,
                        .stride = tile->cpu->stride,
                        .target_slot = stage->slot,
                        .target_panels = plx_stage_panels(stage),
                        .weights = tile->cpu->planes[block->segment].weights};
    if (block->kind == PLX_SPARSE) {
        pass.source_slot = block->source->slot;
        pass.source_panels = plx_stage_panels(block->source);
        pass.column_rows = (tile->n_rows + PLX_PANEL - FEWEST_IN_COLUMNS) / PLX_PANEL * PLX_PANEL;
        pass.source_columns = tile->space->scratch;
        pass.target_columns = pass.source_columns + pass.source_panels * PLX_PANEL * PLX_PANEL;
    }
    pass.links = (plx_listed){stage->count, pass.source_slot, block->starts, block->slots};
    return pass;
}

static void turn(const listed_pass *pass, const float *source_rows, const float *target_rows) {
    pass->kernels->to_columns(source_rows + pass->source_slot, pass->stride, PLX_PANEL,
                              pass->source_panels, pass->source_columns);
    pass->kernels->to_columns(target_rows + pass->target_slot, pass->stride, PLX_PANEL,
                              pass->target_panels, pass->target_columns);
}

void plx_listed_forward(const plx_tile *tile, const plx_stage *stage, const plx_block *block) {
    if (block->kind == PLX_THIN) {
        plx_thin_forward(tile, stage, block);
        return;
    }
    listed_pass pass = start_pass(tile, stage, block);
    float *row = tile->values;
    size_t i = 0;
    for (; i < pass.column_rows; i += PLX_PANEL, row += PLX_PANEL * pass.stride) {
        turn(&pass, row, row);
        pass.kernels->by_columns.forward(&pass.links, pass.weights, pass.source_columns,
                                         pass.target_columns);
        pass.kernels->from_columns(pass.target_columns, pass.target_panels, row + pass.target_slot,
                                   pass.stride);
    }
    for (; i < tile->n_rows; i++, row += pass.stride)
        pass.kernels->by_row.forward(&pass.links, pass.weights, row + pass.source_slot,
                                     row + pass.target_slot);
}

void plx_listed_backward(const plx_tile *tile, const plx_stage *stage, const plx_block *block) {
    if (block->kind == PLX_THIN) {
        plx_thin_backward(tile, stage, block);
        return;
    }
    listed_pass pass = start_pass(tile, stage, block);
    float *row = tile->deltas;
    size_t i = 0;
    for (; i < pass.column_rows; i += PLX_PANEL, row += PLX_PANEL * pass.stride) {
        turn(&pass, row, row);
        pass.kernels->by_columns.backward(&pass.links, pass.weights, pass.target_columns,
                                          pass.source_columns);
        pass.kernels->from_columns(pass.source_columns, pass.source_panels, row + pass.source_slot,
                                   pass.stride);
    }
    for (; i < tile->n_rows; i++, row += pass.stride)
        pass.kernels->by_row.backward(&pass.links, pass.weights, row + pass.target_slot,
                                      row + pass.source_slot);
}

void plx_listed_gradient(const plx_tile *tile, const plx_stage *stage, const plx_block *block,
                         float *gradient) {
    if (block->kind == PLX_THIN) {
        plx_thin_gradient(tile, stage, block, gradient);
        return;
    }
    listed_pass pass = start_pass(tile, stage, block);
    if (block->kind == PLX_SPARSE) {
        plx_clear_stage(tile->cpu, block->source, tile->values, tile->n_rows, pass.column_rows);
        plx_clear_stage(tile->cpu, stage, tile->deltas, tile->n_rows, pass.column_rows);
    }
    size_t i = 0;
    for (; i < pass.column_rows; i += PLX_PANEL) {
        turn(&pass, tile->values + i * pass.stride, tile->deltas + i * pass.stride);
        pass.kernels->by_columns.gradient(&pass.links, pass.source_columns, pass.target_columns,
                                          gradient);
    }
    for (; i < tile->n_rows; i++)
        pass.kernels->by_row.gradient(&pass.links,
                                      tile->values + i * pass.stride + pass.source_slot,
                                      tile->deltas + i * pass.stride + pass.target_slot, gradient);
}
