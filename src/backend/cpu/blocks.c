/* Products in blocks of one panel. */
#include "backend/cpu/cpu.h"

static plx_blocks_job job_of(const plx_tile *tile, const plx_op *op) {
    size_t n_panels = plx_panels(op->kind == PLX_OP_POOL ? op->from : op->to);
    return (plx_blocks_job){.area = plx_tile_area(tile, n_panels),
                            .slots = op->slots,
                            .to = op->to.slot,
                            .share = op->to.count / n_panels};
}

PLX_CPU_OP(broadcast) {
    plx_blocks_job job = job_of(tile, op);
    tile->cpu->kernels->broadcast(&job, plx_weights_of(tile, op), tile->at.values, op->adds);
    return op + 1;
}

PLX_CPU_OP(broadcast_gradient) {
    plx_blocks_job job = job_of(tile, op);
    tile->cpu->kernels->broadcast_gradient(&job, tile->at.values, tile->at.deltas,
                                           plx_gradient_begin(tile, op));
    return plx_gradient_end(tile, op);
}

PLX_CPU_OP(pool) {
    plx_blocks_job job = job_of(tile, op);
    tile->cpu->kernels->pool(&job, plx_weights_of(tile, op), tile->at.values, op->adds);
    return op + 1;
}

PLX_CPU_OP(pool_backward) {
    plx_blocks_job job = job_of(tile, op);
    tile->cpu->kernels->pool_back(&job, plx_weights_of(tile, op), tile->at.deltas, op->adds);
    return op + 1;
}

PLX_CPU_OP(pool_gradient) {
    plx_blocks_job job = job_of(tile, op);
    tile->cpu->kernels->pool_gradient(&job, tile->at.values, tile->at.deltas,
                                      plx_gradient_begin(tile, op));
    return plx_gradient_end(tile, op);
}
