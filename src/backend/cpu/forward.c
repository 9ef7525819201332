/* The forward pass of a tile. */
#include "backend/cpu/cpu.h"
#include "graph/gather.h"

static void emit(const plx_tile *tile, const plx_stage *stage) {
    for (int function = PLX_OUT_identity + 1; function < PLX_N_OUTPUTS; function++)
        if (stage->emitters[function])
            tile->cpu->kernels->emit(plx_tile_area(tile, plx_stage_panels(stage)), function,
                                     stage->emitters[function], tile->values + stage->slot);
}

static void set_constants(const plx_tile *tile, const plx_stage *stage) {
    const plx_unit_record *units = tile->cpu->plan.net->units;
    float *row = tile->values + stage->slot;
    for (size_t i = 0; i < tile->n_rows; i++, row += tile->cpu->stride)
        for (size_t j = 0; j < stage->count; j++) row[j] = units[stage->units[j]].initial;
    emit(tile, stage);
}

void plx_tile_fetch(const plx_tile *tile, const plx_rows *rows) {
    const plx_plan *plan = &tile->cpu->plan;
    if (!tile->inputs) tile->cpu->kernels->fetch(rows, tile->values, tile->cpu->stride);
    emit(tile, &plan->stages[0]);
    if (plan->n_stages > 1 && !plan->stages[1].is_computed) set_constants(tile, &plan->stages[1]);
}

static void activate(const plx_tile *tile, const plx_stage *stage, size_t first, size_t n_panels) {
    const plx_cpu *cpu = tile->cpu;
    size_t slot = stage->slot + first * PLX_PANEL;
    plx_stage_rows at = plx_target_rows(tile, stage);
    cpu->kernels->activate[stage->transfer](
        (plx_area){tile->n_rows, n_panels, at.stride}, at.first + first * PLX_PANEL,
        cpu->planes[stage->biases].weights + first * PLX_PANEL,
        tile->slopes ? tile->slopes + slot : NULL, tile->flat_spot);
}

typedef struct dense_job {
    const plx_tile *tile;
    const plx_stage *stage;
    const plx_block *done;
    size_t n_dense;
    bool activates;
} dense_job;

static void sum_dense(const void *context, size_t first, size_t n_panels, plx_workspace *space) {
    const dense_job *job = context;
    const plx_kernels *kernels = job->tile->cpu->kernels;
    bool adds = job->done;

    for (const plx_block *block = job->stage->blocks; block < job->stage->blocks + job->n_dense;
         block++) {
        if (block == job->done) continue;
        plx_product product = plx_forward_product(job->tile, job->stage, block);
        product.n_panels = n_panels, product.adds = adds, product.wishes = &space->wishes;
        product.b += first * product.b_panel, product.c += first * product.c_panel;
        (job->tile->is_online ? kernels->multiply_row : kernels->multiply)(&product);
        adds = true;
    }
    if (job->activates) activate(job->tile, job->stage, first, n_panels);
}

static void gather_irregular(const plx_tile *tile, const plx_stage *stage) {
    const plx_block *block = stage->blocks;
    const float *weights = tile->cpu->planes[block->segment].weights;
    float *outputs = tile->space->scratch, *row = tile->values;
    for (size_t i = 0; i < tile->n_rows; i++, row += tile->cpu->stride)
        for (size_t t = 0; t < stage->count; t++) {
            size_t first = block->starts[t], count = block->starts[t + 1] - first;
            for (size_t n = 0; n < count; n++) outputs[n] = row[block->slots[first + n]];
            plx_inflow links = {count, block->sites + first, weights + first, outputs};
            row[stage->slot + t] = plx_gather_links(tile->cpu->plan.net, stage->units[t], links);
        }
}

void plx_stage_forward(const plx_tile *tile, const plx_stage *stage, const plx_block *done) {
    dense_job job = {tile, stage, done, 0, false};
    size_t n_panels = plx_stage_panels(stage), work = 0;
    for (; job.n_dense < stage->n_blocks && stage->blocks[job.n_dense].kind == PLX_DENSE;
         job.n_dense++)
        work += tile->n_rows * stage->blocks[job.n_dense].source->count * stage->count;
    job.activates = job.n_dense && job.n_dense == stage->n_blocks && !stage->is_softmax;

    if (!job.n_dense)
        plx_clear_stage(tile->cpu, stage, tile->values, 0, tile->n_rows);
    else if (tile->n_rows == 1 && (done || work < PLX_WORTH_SHARING))
        sum_dense(&job, 0, n_panels, tile->space);
    else
        plx_for_strips(tile, n_panels, work, sum_dense, &job);

    if (stage->is_irregular)
        gather_irregular(tile, stage);
    else
        for (size_t b = job.n_dense; b < stage->n_blocks; b++)
            plx_listed_forward(tile, stage, &stage->blocks[b]);

    if (stage->is_softmax)
        tile->cpu->kernels->softmax(plx_tile_area(tile, n_panels), stage->count,
                                    tile->values + stage->slot,
                                    tile->cpu->planes[stage->biases].weights);
    else if (!job.activates)
        activate(tile, stage, 0, n_panels);
    emit(tile, stage);
}

void plx_tile_forward(const plx_tile *tile, const plx_rows *rows) {
    const plx_plan *plan = &tile->cpu->plan;
    plx_tile_fetch(tile, rows);
    for (size_t n = 1; n < plan->n_stages; n++)
        if (plan->stages[n].is_computed) plx_stage_forward(tile, &plan->stages[n], NULL);
}
