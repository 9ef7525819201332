/* Dense products, in strips of panels. What follows a strip runs while it is still in cache. */
#include "backend/cpu/cpu.h"

/* With fewer rows than these, transposing the weights or packing costs more than it saves. */
enum { MIN_ROWS_TO_TRANSPOSE = 3, MIN_ROWS_TO_PACK = 12 };

typedef struct dense_job {
    const plx_tile *tile;
    const plx_op *op, *end, *done;
} dense_job;

static size_t work_of(const plx_tile *tile, const plx_op *op) {
    return tile->at.n_rows * op->from.count * op->to.count;
}

static void forward_strip(const void *context, size_t first, size_t n_panels,
                          plx_workspace *space) {
    const dense_job *job = context;
    const plx_kernels *kernels = job->tile->cpu->kernels;
    for (const plx_op *op = job->op; op < job->end; op++) {
        if (op->kind == PLX_OP_ACTIVATE) {
            plx_activate_strip(job->tile, op, first, n_panels);
        } else if (op->kind == PLX_OP_DROPOUT) {
            plx_dropout_strip(job->tile, op, first, n_panels);
        } else if (op != job->done) {
            plx_product product = plx_forward_product(job->tile, op);
            product.n_panels = n_panels;
            product.adds = op->adds || job->done;
            product.prefetches = &space->prefetches;
            product.b += first * product.b_panel;
            product.c += first * product.c_panel;
            (job->tile->is_alone ? kernels->multiply_row : kernels->multiply)(&product);
        }
    }
}

const plx_op *plx_dense_forward(const plx_tile *tile, const plx_op *op, const plx_op *done) {
    dense_job job = {tile, op, op, done};
    size_t work = 0;
    do work += work_of(tile, job.end);
    while (job.end++->fuses);
    if (tile->at.n_rows == 1 && (done || work < PLX_WORTH_SHARING))
        forward_strip(&job, 0, plx_panels(op->to), tile->space);
    else
        plx_for_strips(tile, plx_panels(op->to), work, forward_strip, &job);
    return job.end;
}

PLX_CPU_OP(dense) { return plx_dense_forward(tile, op, NULL); }

/* Some panels of W^T, whose targets are the product's sources. */
void plx_transpose_panels(const plx_cpu *cpu, const plx_op *op, size_t first, size_t n_panels,
                          float *to) {
    const float *weights = cpu->planes[op->segment].weights;
    for (size_t j = first; j < first + n_panels; j++, to += plx_padded(op->to.count) * PLX_PANEL)
        cpu->kernels->to_columns(weights + j * PLX_PANEL * PLX_PANEL, PLX_PANEL,
                                 cpu->plan.segments[op->segment].pitch, plx_panels(op->to), to);
}

void plx_transpose_weights(const plx_cpu *cpu) {
    const plx_ops *ops = &cpu->plan.deltas;
    for (const plx_op *op = ops->at; op < ops->at + ops->count; op++)
        if (cpu->planes[op->segment].transposed)
            plx_transpose_panels(cpu, op, 0, plx_panels(op->from),
                                 cpu->planes[op->segment].transposed);
}

/* The sources' deltas = deltas W^T, for a strip of them. */
static void backward_strip(const void *context, size_t first, size_t n_panels,
                           plx_workspace *space) {
    const dense_job *job = context;
    const plx_tile *tile = job->tile;
    const plx_op *op = job->op;
    const plx_cpu *cpu = tile->cpu;
    size_t pitch = plx_padded(op->to.count) * PLX_PANEL;
    float *transposed = space->scratch;
    if (tile->has_transposed)
        transposed = cpu->planes[op->segment].transposed + first * pitch;
    else
        plx_transpose_panels(cpu, op, first, n_panels, transposed);
    cpu->kernels->multiply(&(plx_product){.n_rows = tile->at.n_rows,
                                          .n_panels = n_panels,
                                          .depth = op->to.count,
                                          .a = tile->at.deltas + op->to.slot,
                                          .a_row = cpu->plan.stride,
                                          .a_depth = 1,
                                          .b = transposed,
                                          .b_depth = PLX_PANEL,
                                          .b_panel = pitch,
                                          .c = tile->at.deltas + op->from.slot + first * PLX_PANEL,
                                          .c_row = cpu->plan.stride,
                                          .c_panel = PLX_PANEL,
                                          .scale = 1,
                                          .adds = op->adds});
}

PLX_CPU_OP(dense_backward) {
    const plx_cpu *cpu = tile->cpu;
    if (tile->at.n_rows >= MIN_ROWS_TO_TRANSPOSE || cpu->plan.sharers) {
        plx_for_strips(tile, plx_panels(op->from), work_of(tile, op), backward_strip,
                       &(dense_job){.tile = tile, .op = op});
        return op + 1;
    }
    float *row = tile->at.deltas;
    for (size_t i = 0; i < tile->at.n_rows; i++, row += cpu->plan.stride)
        cpu->kernels->multiply_back[1](plx_weights_of(tile, op), plx_panels(op->from),
                                       plx_panels(op->to), row + op->to.slot, row + op->from.slot,
                                       op->adds);
    return op + 1;
}

/* A gradient walks down the tile's rows. Where they lie far apart, each is a miss in the cache and
 * in the table of pages, so its two factors are first copied together. */
static bool is_packed(const plx_tile *tile) {
    return tile->cpu->is_large && tile->at.n_rows >= MIN_ROWS_TO_PACK &&
           tile->at.n_rows <= tile->cpu->tile_rows;
}

/* A few sources at a time. Plain descent adds the gradient straight to the weights, and any other
 * step takes it from the first-level cache. */
void plx_dense_gradient_block(const plx_tile *tile, const plx_weight_block *block,
                              plx_workspace *space) {
    const plx_op *op = block->op;
    size_t first = block->panel, n_panels = block->n_panels, end = block->source + block->n_sources;
    const plx_cpu *cpu = tile->cpu;
    const plx_segment *segment = &cpu->plan.segments[op->segment];
    const plx_step *step = tile->at.step;
    bool is_plain = step && step->kind == PLX_STEP_sgd && !segment->trainable;
    bool steps_apart = step && !is_plain, packs = is_packed(tile);
    plx_product product =
        plx_gradient_product(tile, op, step ? plx_weights_of(tile, op) : plx_gradient_of(tile, op));
    product.n_panels = n_panels;
    product.prefetches = &space->prefetches;
    product.adds = tile->adds || is_plain;
    if (is_plain) {
        product.scale = step->links[SGD_RATE];
        product.c_panel = segment->pitch;
    }
    product.b += first * product.b_panel;
    product.c += first * product.c_panel + block->source * PLX_PANEL;
    if (steps_apart) {
        product.c = space->scratch;
        product.c_panel = (size_t)PLX_STEP_ROWS * PLX_PANEL;
    } else if (cpu->is_large) {
        product.cold = PLX_COLD_C;
    }
    if (packs) {
        float *deltas = space->scratch + (size_t)PLX_STRIP * PLX_PANEL * PLX_STEP_ROWS;
        cpu->kernels->deliver(plx_tile_area(tile, 0), n_panels * PLX_PANEL, product.b, deltas);
        product.b = deltas;
        product.b_depth = n_panels * PLX_PANEL;
    }
    size_t run = steps_apart || packs ? PLX_STEP_ROWS : op->from.count;
    for (size_t s = block->source; s < end; s += run) {
        product.n_rows = plx_min(end - s, run);
        product.a =
            packs ? tile->space->packed + s * product.depth : tile->at.values + op->from.slot + s;
        if (packs) product.a_depth = product.n_rows;
        cpu->kernels->multiply(&product);
        if (!steps_apart) product.c += product.n_rows * PLX_PANEL;
        for (size_t j = 0; steps_apart && j < n_panels; j++) {
            plx_step_job rows =
                plx_segment_step(cpu, op->segment, (first + j) * segment->pitch / PLX_PANEL + s,
                                 product.n_rows, product.c + j * product.c_panel, step);
            cpu->kernels->step[step->kind](&rows);
        }
    }
}

static void gradient_strip(const void *context, size_t first, size_t n_panels,
                           plx_workspace *space) {
    const dense_job *job = context;
    plx_weight_block strip = {job->op, first, n_panels, 0, job->op->from.count};
    plx_dense_gradient_block(job->tile, &strip, space);
}

static void pack_sources(void *context, size_t task, size_t worker) {
    const plx_tile *tile = ((const dense_job *)context)->tile;
    plx_range from = ((const dense_job *)context)->op->from;
    size_t s = task * PLX_STEP_ROWS;
    (void)worker;
    tile->cpu->kernels->deliver(plx_tile_area(tile, 0), plx_min(from.count - s, PLX_STEP_ROWS),
                                tile->at.values + from.slot + s,
                                tile->space->packed + s * tile->at.n_rows);
}

PLX_CPU_OP(dense_gradient) {
    if (is_packed(tile))
        plx_parallel_for(work_of(tile, op) >= PLX_WORTH_SHARING ? tile->pool : NULL,
                         plx_ceil_div(op->from.count, PLX_STEP_ROWS), pack_sources,
                         &(dense_job){.tile = tile, .op = op});
    plx_for_strips(tile, plx_panels(op->to), work_of(tile, op), gradient_strip,
                   &(dense_job){.tile = tile, .op = op});
    return op + 1;
}
