/* Products that need no matrix product: one-to-one links, and the weights of a row's few inputs. */
#include "backend/cpu/cpu.h"

PLX_CPU_OP(scale) {
    tile->cpu->kernels->multiply_each(plx_tile_area(tile, plx_panels(op->to)),
                                      tile->at.values + op->from.slot, plx_weights_of(tile, op), 0,
                                      tile->at.values + op->to.slot, tile->cpu->plan.stride,
                                      op->adds);
    return op + 1;
}

PLX_CPU_OP(scale_backward) {
    tile->cpu->kernels->multiply_each(plx_tile_area(tile, plx_panels(op->to)),
                                      tile->at.deltas + op->to.slot, plx_weights_of(tile, op), 0,
                                      tile->at.deltas + op->from.slot, tile->cpu->plan.stride,
                                      op->adds);
    return op + 1;
}

PLX_CPU_OP(scale_gradient) {
    tile->cpu->kernels->multiply_each(plx_tile_area(tile, plx_panels(op->to)),
                                      tile->at.values + op->from.slot,
                                      tile->at.deltas + op->to.slot, tile->cpu->plan.stride,
                                      plx_gradient_begin(tile, op), 0, true);
    return plx_gradient_end(tile, op);
}

static plx_gather_job gather_job(const plx_tile *tile, const plx_op *op) {
    return (plx_gather_job){.rows = tile->at.rows,
                            .n_panels = plx_panels(op->to),
                            .pitch = tile->cpu->plan.segments[op->segment].pitch,
                            .stride = tile->cpu->plan.stride};
}

PLX_CPU_OP(gather) {
    plx_gather_job job = gather_job(tile, op);
    tile->cpu->kernels->gather(&job, plx_weights_of(tile, op), tile->at.values + op->to.slot,
                               op->adds);
    return op + 1;
}

/* Plain descent touches only the weights that were gathered. */
void plx_gather_gradient_block(const plx_tile *tile, const plx_weight_block *block) {
    const plx_op *op = block->op;
    const plx_kernels *kernels = tile->cpu->kernels;
    const plx_step *step = tile->at.step;
    plx_gather_job job = gather_job(tile, op);
    job.n_panels = block->n_panels;
    size_t first = block->panel * job.pitch, size = job.n_panels * job.pitch;
    const float *deltas = tile->at.deltas + op->to.slot + block->panel * PLX_PANEL;
    if (step && step->kind == PLX_STEP_sgd && !tile->cpu->plan.segments[op->segment].trainable) {
        kernels->scatter(&job, deltas, step->links[SGD_RATE], plx_weights_of(tile, op) + first);
        return;
    }
    float *gradient = plx_gradient_of(tile, op) + first;
    if (!tile->adds) memset(gradient, 0, size * sizeof *gradient);
    kernels->scatter(&job, deltas, 1, gradient);
    if (!step) return;
    plx_step_job rows = plx_segment_step(tile->cpu, op->segment, first / PLX_PANEL,
                                         size / PLX_PANEL, gradient, step);
    if (tile->online) /* the block is then the whole, of which some outputs may be skipped */
        plx_gradient_end(tile, op);
    else
        kernels->step[step->kind](&rows);
}

PLX_CPU_OP(gather_gradient) {
    plx_gather_gradient_block(tile, &(plx_weight_block){op, .n_panels = plx_panels(op->to)});
    return op + 1;
}
