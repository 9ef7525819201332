/* The backward pass of a tile. Each block sends its errors back before its weights change. */
#include "backend/cpu/cpu.h"

/* With fewer rows than these, turning the weights round or packing costs more than it saves. */
enum { FEWEST_ROWS_TO_TURN = 3, FEWEST_ROWS_TO_PACK = 12 };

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

/* Some panels of W^T, whose targets are the block's sources. */
static void turn(const plx_cpu *cpu, const plx_stage *stage, const plx_block *block, size_t first,
                 size_t n_panels, float *to) {
    const float *weights = cpu->planes[block->segment].weights;
    for (size_t j = first; j < first + n_panels; j++, to += plx_padded(stage->count) * PLX_PANEL)
        cpu->kernels->to_columns(weights + j * PLX_PANEL * PLX_PANEL, PLX_PANEL,
                                 plx_padded(block->source->count) * PLX_PANEL,
                                 plx_stage_panels(stage), to);
}

void plx_cpu_turn_weights(const plx_cpu *cpu) {
    const plx_plan *plan = &cpu->plan;
    for (const plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++)
        for (size_t b = 0; b < stage->n_blocks; b++) {
            const plx_block *block = &stage->blocks[b];
            float *turned = cpu->planes[block->segment].turned;
            if (turned) turn(cpu, stage, block, 0, plx_stage_panels(block->source), turned);
        }
}

/* errors = deltas W^T, for a strip of sources. */
static void send_back(const void *context, size_t first, size_t n_panels, plx_workspace *space) {
    const block_job *job = context;
    const plx_cpu *cpu = job->tile->cpu;
    const plx_stage *source = job->block->source;
    size_t turned_panel = plx_padded(job->stage->count) * PLX_PANEL;
    float *turned = space->scratch;
    if (job->tile->has_turned)
        turned = cpu->planes[job->block->segment].turned + first * turned_panel;
    else
        turn(cpu, job->stage, job->block, first, n_panels, turned);
    cpu->kernels->multiply(&(plx_product){.n_rows = job->tile->n_rows,
                                          .n_panels = n_panels,
                                          .depth = job->stage->count,
                                          .a = job->tile->deltas + job->stage->slot,
                                          .a_row = cpu->stride,
                                          .a_depth = 1,
                                          .b = turned,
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

/* A gradient walks down the tile's rows. Where they lie far apart, each is a miss in the cache and
 * in the table of pages, so its two factors are first copied together. */
static bool is_packed(const block_job *job) {
    return job->tile->cpu->is_large && job->tile->n_rows >= FEWEST_ROWS_TO_PACK;
}

static void pack_values(const block_job *job) {
    const plx_tile *tile = job->tile;
    const plx_stage *source = job->block->source;
    for (size_t s = 0; s < source->count; s += PLX_STEP_ROWS) {
        size_t count = plx_min(source->count - s, PLX_STEP_ROWS);
        tile->cpu->kernels->deliver(plx_tile_area(tile, 0), count, tile->values + source->slot + s,
                                    tile->space->packed + s * tile->n_rows);
    }
}

/* A strip's gradient, a few sources at a time. Plain descent adds it straight to the weights, and
 * any other step takes it from the first-level cache. */
static void learn_strip(const void *context, size_t first, size_t n_panels, plx_workspace *space) {
    const block_job *job = context;
    const plx_cpu *cpu = job->tile->cpu;
    size_t segment = job->block->segment, n_sources = job->block->source->count;
    const plx_planes *planes = &cpu->planes[segment];
    bool is_plain =
        job->step && job->step->kind == PLX_STEP_sgd && !cpu->plan.segments[segment].live;
    bool steps_apart = job->step && !is_plain;
    plx_product product =
        plx_gradient_product(job->tile, job->stage, job->block,
                             job->step ? planes->weights : job->gradient + planes->gradient);
    product.n_panels = n_panels, product.wishes = &space->wishes;
    product.b += first * product.b_panel, product.c += first * product.c_panel;
    product.adds = job->adds || is_plain;
    if (is_plain) product.scale = job->step->links[SGD_RATE];
    if (steps_apart)
        product.c = space->scratch, product.c_panel = (size_t)PLX_STEP_ROWS * PLX_PANEL;
    else if (cpu->is_large)
        product.cold = PLX_COLD_C;
    if (is_packed(job)) {
        float *deltas = space->scratch + (size_t)PLX_STRIP * PLX_PANEL * PLX_STEP_ROWS;
        cpu->kernels->deliver(plx_tile_area(job->tile, 0), n_panels * PLX_PANEL, product.b, deltas);
        product.b = deltas, product.b_depth = n_panels * PLX_PANEL;
    }
    size_t run = steps_apart || is_packed(job) ? PLX_STEP_ROWS : n_sources;
    for (size_t s = 0; s < n_sources; s += run) {
        product.n_rows = plx_min(n_sources - s, run);
        if (is_packed(job))
            product.a = job->tile->space->packed + s * product.depth,
            product.a_depth = product.n_rows;
        else
            product.a = job->tile->values + job->block->source->slot + s;
        cpu->kernels->multiply(&product);
        if (!steps_apart) product.c += product.n_rows * PLX_PANEL;
        for (size_t j = 0; steps_apart && j < n_panels; j++) {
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
        if (is_packed(job)) pack_values(job);
        plx_for_strips(job->tile, plx_stage_panels(job->stage), work_of(job), learn_strip, job);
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
