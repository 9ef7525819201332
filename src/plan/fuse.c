/* Marks the operations whose results the next one can finish while they are still at hand. A back
 * end may take up any of these offers, or none: the results are the same. */
#include "plan/compiler.h"

static bool can_fuse(const plx_op *op, const plx_op *next) {
    if (op->kind == PLX_OP_ACTIVATE && next->kind == PLX_OP_DROPOUT) return true;
    plx_range written = op->pass == PLX_FORWARD ? op->to : op->from;
    if (!(plx_op_rule(op) & PLX_IS_PRODUCT) || next->pass != op->pass ||
        written.slot != next->to.slot || written.count != next->to.count)
        return false;
    return next->kind == PLX_OP_ACTIVATE ||
           (op->pass == PLX_FORWARD && op->kind == PLX_OP_DENSE && next->kind == PLX_OP_DENSE);
}

void plx_fuse(plx_ops *ops) {
    for (size_t i = 0; i + 1 < ops->count; i++)
        ops->at[i].fuses = can_fuse(&ops->at[i], &ops->at[i + 1]);
}
