/* The backward pass of a tile. Each block sends its errors back before its weights change. */
#include "backend/cpu/cpu.h"

/* With fewer rows than this, turning the weights round costs more than it saves. */
enum { FEWEST_ROWS_TO_TURN = 3 };

typedef struct block_job {
    const plx_tile *tile;
    const plx_stage *stage;
    const plx_block *block;
    const plx_step *step; /* or else: */
    float *gradient;
    bool adds;
} block_job;

static size_t work_of(const block_job *job) {
    return job->tile->n_rows * job->block->source->count * job->stage->count;
}

/* errors = deltas W^T, for a strip of sources. */
static void send_back(const void *context, size_t first, size_t n_panels, plx_workspace *space) {
    const block_job *job = context;
    const plx_cpu *cpu = job->tile->cpu;
    const plx_stage *source = job->block->source;
    const float *weights = cpu->planes[job->block->segment].weights;
    size_t turned_panel = plx_padded(job->stage->count) * PLX_PANEL;
    for (size_t j = 0; j < n_panels; j++)
        cpu->kernels->to_columns(weights + (first + j) * PLX_PANEL * PLX_PANEL, PLX_PANEL,
                                 plx_padded(source->count) * PLX_PANEL,
                                 plx_stage_panels(job->stage), space->scratch + j * turned_panel);
    cpu->kernels->multiply(&(plx_product){.n_rows = job->tile->n_rows,
                                          .n_panels = n_panels,
                                          .depth = job->stage->count,
                                          .a = job->tile->deltas + job->stage->slot,
                                          .a_row = cpu->stride,
                                          .a_depth = 1,
                                          .b = space->scratch,
                                          .b_depth = PLX_PANEL,
                                          .b_panel = turned_panel,
                                          .c = job->tile->deltas + source->slot + first * PLX_PANEL,
                                          .c_row = cpu->stride,
                                          .c_panel = PLX_PANEL,
                                          .scale = 1,
                                          .adds = !source->has_sole_reader});
}

void plx_block_backward(const plx_tile *tile, const plx_stage *stage, const plx_block *block) {
    const plx_cpu *cpu = tile->cpu;
    const plx_stage *source = block->source;
    if (source && !source->is_computed) return;
    if (!source || block->kind != PLX_DENSE) {
        plx_listed_backward(tile, stage, block);
    } else if (tile->n_rows >= FEWEST_ROWS_TO_TURN) {
        block_job job = {.tile = tile, .stage = stage, .block = block};
        plx_for_strips(tile, plx_stage_panels(source), work_of(&job), send_back, &job);
    } else {
        float *row = tile->deltas;
        for (size_t i = 0; i < tile->n_rows; i++, row += cpu->stride)
            cpu->kernels->multiply_back[1](cpu->planes[block->segment].weights,
                                           plx_stage_panels(source), plx_stage_panels(stage),
                                           row + stage->slot, row + source->slot,
                                           !source->has_sole_reader);
    }
}

plx_product plx_gradient_product(const plx_tile *tile, const plx_stage *stage,
                                 const plx_block *block, float *to) {
    return (plx_product){.n_rows = block->source->count,
                         .n_panels = plx_stage_panels(stage),
                         .depth = tile->n_rows,
                         .a = tile->values + block->source->slot,
                         .a_row = 1,
                         .a_depth = tile->cpu->stride,
                         .b = tile->deltas + stage->slot,
                         .b_depth = tile->cpu->stride,
                         .b_panel = PLX_PANEL,
                         .c = to,
                         .c_row = PLX_PANEL,
                         .c_panel = plx_padded(block->source->count) * PLX_PANEL,
                         .scale = 1};
}

static plx_product strip_product(const block_job *job, size_t first, size_t n_panels, float *to) {
    plx_product product = plx_gradient_product(job->tile, job->stage, job->block, to);
    product.n_panels = n_panels;
    product.b += first * product.b_panel, product.c += first * product.c_panel;
    return product;
}

static void gather_strip(const void *context, size_t first, size_t n_panels, plx_workspace *space) {
    const block_job *job = context;
    const plx_cpu *cpu = job->tile->cpu;

    plx_product product = strip_product(job, first, n_panels,
                                        job->gradient + cpu->planes[job->block->segment].gradient);
    product.adds = job->adds, product.wishes = &space->wishes;
    cpu->kernels->multiply(&product);
}

/* Plain descent adds the product straight to the weights. Any other step takes its gradient a few
 * sources at a time, from the first-level cache. */
static void step_strip(const void *context, size_t first, size_t n_panels, plx_workspace *space) {
    const block_job *job = context;
    const plx_cpu *cpu = job->tile->cpu;
    size_t segment = job->block->segment, n_sources = job->block->source->count;
    plx_product product = strip_product(job, first, n_panels, cpu->planes[segment].weights);
    product.wishes = &space->wishes;
    if (job->step->kind == PLX_STEP_sgd && !cpu->plan.segments[segment].live) {
        product.scale = job->step->links[SGD_RATE], product.adds = true;
        cpu->kernels->multiply(&product);
        return;
    }
    product.c = space->scratch, product.c_panel = (size_t)PLX_STEP_ROWS * PLX_PANEL;
    for (size_t s = 0; s < n_sources; s += product.n_rows, product.a += product.n_rows) {
        product.n_rows = plx_min(n_sources - s, PLX_STEP_ROWS);
        cpu->kernels->multiply(&product);
        for (size_t j = 0; j < n_panels; j++) {
            plx_step_job rows =
                plx_segment_step(cpu, segment, (first + j) * plx_padded(n_sources) + s,
                                 product.n_rows, product.c + j * product.c_panel, job->step->links);
            cpu->kernels->step[job->step->kind](&rows);
        }
    }
}

static void step_small(const block_job *job, size_t segment, const float *k) {
    const plx_cpu *cpu = job->tile->cpu;
    plx_step_job rows =
        plx_segment_step(cpu, segment, 0, cpu->plan.segments[segment].size / PLX_PANEL,
                         job->gradient + cpu->planes[segment].gradient, k);
    cpu->kernels->step[job->step->kind](&rows);
}

static void learn_block(const block_job *job) {
    const plx_cpu *cpu = job->tile->cpu;
    size_t segment = job->block->segment;
    if (job->block->kind == PLX_DENSE) {
        plx_for_strips(job->tile, plx_stage_panels(job->stage), work_of(job),
                       job->step ? step_strip : gather_strip, job);
        return;
    }
    float *gradient = job->gradient + cpu->planes[segment].gradient;
    if (!job->adds) memset(gradient, 0, cpu->plan.segments[segment].size * sizeof *gradient);
    plx_listed_gradient(job->tile, job->stage, job->block, gradient);
    if (job->step) step_small(job, segment, job->step->links);
}

/* A bias is a weight whose source is always 1. */
static void learn_biases(const block_job *job) {
    static const float one = 1;
    const plx_cpu *cpu = job->tile->cpu;
    size_t segment = job->stage->biases;
    cpu->kernels->multiply_row(&(plx_product){.n_rows = 1,
                                              .n_panels = plx_stage_panels(job->stage),
                                              .depth = job->tile->n_rows,
                                              .a = &one,
                                              .b = job->tile->deltas + job->stage->slot,
                                              .b_depth = cpu->stride,
                                              .b_panel = PLX_PANEL,
                                              .c = job->gradient + cpu->planes[segment].gradient,
                                              .c_panel = PLX_PANEL,
                                              .scale = 1,
                                              .adds = job->adds});
    if (job->step) step_small(job, segment, job->step->biases);
}

static void go_backward(block_job job) {
    const plx_plan *plan = &job.tile->cpu->plan;
    for (job.stage = plan->stages + plan->n_stages - 1; job.stage->is_computed; job.stage--) {
        plx_stage_deltas(job.tile, job.stage);
        learn_biases(&job);
        for (size_t b = 0; b < job.stage->n_blocks; b++) {
            job.block = &job.stage->blocks[b];
            plx_block_backward(job.tile, job.stage, job.block);
            learn_block(&job);
        }
    }
}

void plx_tile_step(const plx_tile *tile, const plx_step *step) {
    go_backward((block_job){.tile = tile, .step = step, .gradient = tile->cpu->small_gradient});
}

void plx_tile_gradient(const plx_tile *tile, float *gradient, bool adds) {
    go_backward((block_job){.tile = tile, .gradient = gradient, .adds = adds});
}
