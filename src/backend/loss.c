/* The loss of a frame on the host, and the deltas that start from it. */
#include "backend/backend.h"

/* Where the outputs lie scattered over the stages, their deltas wait in head_deltas. */
double plx_frame_loss(const plx_plan *plan, const plx_frame *frame, float *room, bool *skipped) {
    size_t count = plan->head.count;
    float *outputs = room + count, *derivatives = outputs + count;
    plx_head_row result = {.outputs = outputs,
                           .derivatives = derivatives,
                           .deltas = derivatives + count,
                           .skipped = skipped};
    double loss = 0;
    for (size_t i = 0, at = 0; i < frame->n_rows; i++, at += plan->stride) {
        if (plan->has_plain_head) {
            size_t first = at + plan->output_slots[0];
            result.outputs = frame->values + first;
            if (frame->deltas) result.derivatives = frame->derivatives + first;
            if (frame->deltas) result.deltas = frame->deltas + first;
        } else {
            for (size_t k = 0; k < count; k++) {
                outputs[k] = frame->values[at + plan->output_slots[k]];
                derivatives[k] =
                    frame->derivatives ? frame->derivatives[at + plan->output_slots[k]] : 0;
            }
            result.deltas = frame->head_deltas + i * count;
        }
        size_t row = plx_row_at(frame->rows, i);
        result.targets = plx_row_targets(frame->rows, row, room);
        result.weight = plx_row_weight(frame->rows, row);
        loss += plx_head_loss(&plan->head, frame->objective, &result);
    }
    return loss;
}

void plx_frame_seed(const plx_plan *plan, const plx_frame *frame, const plx_op *op) {
    const uint32_t *columns = op->target->columns;
    for (size_t i = 0; i < frame->n_rows; i++) {
        float *deltas = frame->deltas + i * plan->stride + op->to.slot;
        const float *own = frame->head_deltas + i * plan->head.count;
        for (size_t j = 0; j < op->to.count; j++)
            if (columns[j] != PLX_NO_SLOT) deltas[j] = (op->adds ? deltas[j] : 0) + own[columns[j]];
    }
}
