/* A plan with gated cells. A tile is a few tracks side by side, one step after another: it goes
 * forward and backward step by step, and then each gradient is one product over all its rows. */
#include "kernels/cpu/cells.h"

#include "backend/cpu/cpu.h"

static plx_cell_job job_of(const plx_tile *tile, const plx_op *op) {
    return (plx_cell_job){.n_rows = tile->at.n_rows,
                          .width = plx_padded(op->target->count),
                          .stride = tile->cpu->plan.stride,
                          .slot = op->to.slot,
                          .state_slot = op->from.slot,
                          .values = tile->at.values,
                          .deltas = tile->at.deltas,
                          .biases = plx_weights_of(tile, op),
                          .state_stride = tile->cpu->plan.carry.count};
}

PLX_CPU_OP(cell) {
    plx_cell_job job = job_of(tile, op);
    job.next_state = tile->at.state + (op->from.slot - tile->cpu->plan.carry.slot);
    PLX_ISA_PICK(plx_cell_kernels, tile->cpu->kernels->level)->forward[op->target->cell](&job);
    return op + 1;
}

PLX_CPU_OP(cell_backward) {
    plx_cell_job job = job_of(tile, op);
    job.later = tile->has_later_step ? job.deltas + job.n_rows * job.stride : NULL;
    PLX_ISA_PICK(plx_cell_kernels, tile->cpu->kernels->level)->backward[op->target->cell](&job);
    return op + 1;
}

PLX_CPU_OP(cell_gradient) {
    plx_sum_deltas(tile->cpu->kernels, plx_tile_area(tile, plx_panels(op->to)),
                   tile->at.deltas + op->to.slot, plx_gradient_of(tile, op), 1, tile->adds);
    return plx_gradient_end(tile, op);
}

static void run_step(const plx_tile *tile, size_t step, const plx_ops *ops) {
    const plx_plan *plan = &tile->cpu->plan;
    size_t n_tracks = tile->at.n_rows / plan->steps, first = step * n_tracks * plan->stride;
    plx_rows rows = plx_rows_slice(tile->at.rows, step * n_tracks, n_tracks);
    plx_tile own = *tile;
    own.has_later_step = step + 1 < plan->steps;
    own.at.n_rows = n_tracks;
    own.at.rows = &rows;
    own.at.state = tile->cpu->states + tile->at.rows->first / plan->steps * plan->carry.count;
    own.at.values += first;
    if (own.at.deltas) own.at.derivatives += first;
    if (own.at.deltas) own.at.deltas += first;
    plx_tile_run(&own, ops->at, ops->count);
}

void plx_cpu_run_steps(const plx_tile *tile) {
    const plx_plan *plan = &tile->cpu->plan;
    for (size_t step = 0; step < plan->steps; step++) run_step(tile, step, &plan->forward);
    if (tile->at.objective) plx_tile_run(tile, plan->backward.at, 1);
    if (!tile->at.deltas) return;
    for (size_t step = plan->steps; step--;) run_step(tile, step, &plan->deltas);
    plx_tile_run(tile, plan->gradients.at, plan->gradients.count);
}

void plx_cpu_exchange_states(plx_backend *backend, float *states, size_t n_tracks, bool is_inward) {
    plx_cpu *cpu = (plx_cpu *)backend;
    memcpy(is_inward ? cpu->states : states, is_inward ? states : cpu->states,
           n_tracks * cpu->plan.carry.count * sizeof *states);
}
