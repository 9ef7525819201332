/* The loss of a tile. The squared error of a plain head has a kernel, and its
 * cross-entropy against classes a short way. */
#include "backend/cpu/cpu.h"

static double squared_loss(const plx_tile *tile, const plx_op *op) {
    const plx_frame *frame = &tile->at;
    plx_squared_job job = {.count = op->to.count,
                           .tolerance = frame->objective->tolerance,
                           .learning = tile->online ? tile->space->learning : NULL};
    double loss = 0;
    for (size_t i = 0, at = op->to.slot; i < frame->n_rows; i++, at += tile->cpu->plan.stride) {
        size_t row = plx_row_at(frame->rows, i);
        job.outputs = frame->values + at;
        job.targets = plx_row_targets(frame->rows, row, tile->space->head);
        job.weight = plx_row_weight(frame->rows, row);
        if (frame->deltas) job.derivatives = frame->derivatives + at;
        if (frame->deltas) job.deltas = frame->deltas + at;
        loss += (double)job.weight * tile->cpu->kernels->squared_error(&job);
    }
    return loss;
}

/* One softmax over all outputs, of which only the row's class has a loss. */
static double class_loss(const plx_tile *tile, const plx_op *op) {
    const plx_frame *frame = &tile->at;
    double loss = 0;
    for (size_t i = 0, at = op->to.slot; i < frame->n_rows; i++, at += tile->cpu->plan.stride) {
        size_t row = plx_row_at(frame->rows, i), own = at + frame->rows->classes[row];
        float weight = plx_row_weight(frame->rows, row), delta;
        loss += weight *
                (double)plx_softmax_loss(PLX_CROSS_ENTROPY, 0, frame->values[own], 1, 1, &delta);
        if (!frame->deltas) continue;
        for (size_t k = at; k < at + op->to.count; k++)
            frame->deltas[k] = weight * (0 - frame->values[k]);
        frame->deltas[own] = weight * delta;
    }
    return loss;
}

/* Tells the steps of one row which outputs were skipped. */
static void mark_learning(const plx_tile *tile, const plx_op *op) {
    if (!plx_online_mask(tile, op)) return;
    memset(tile->space->learning, 0, plx_panels(op->to) * sizeof(uint16_t));
    for (size_t j = 0; j < op->to.count; j++)
        plx_mask_put(tile->space->learning, j, !tile->space->skipped[op->target->columns[j]]);
}

PLX_CPU_OP(loss) {
    const plx_plan *plan = &tile->cpu->plan;
    bool is_plain = plan->has_plain_head && op->target->steps == 1;
    plx_measure measure = tile->at.objective->measure;
    if (is_plain && measure == PLX_SQUARED && !plan->head.has_softmax) {
        *tile->loss += squared_loss(tile, op);
    } else if (is_plain && measure == PLX_CROSS_ENTROPY && !tile->at.rows->targets &&
               !tile->online && plan->head.outputs->group_size == plan->head.count) {
        *tile->loss += class_loss(tile, op);
    } else {
        *tile->loss += plx_frame_loss(plan, &tile->at, tile->space->head, tile->space->skipped);
        if (plan->has_plain_head) mark_learning(tile, op);
    }
    if (plan->options.percolates && tile->online) plx_percolation_start(tile);
    return op + 1;
}

PLX_CPU_OP(loss_backward) {
    plx_frame_seed(&tile->cpu->plan, &tile->at, op);
    mark_learning(tile, op);
    return op + 1;
}
