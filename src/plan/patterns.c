/* Finds the regular patterns among listed links, which have kernels of their own. */
#include "plan/compiler.h"

static bool has_fan_in(const plx_op *op, size_t count) {
    for (size_t t = 0; t < op->to.count; t++)
        if (plx_op_fan_in(op, t) != count) return false;
    return true;
}

static bool is_scale(const plx_op *op, const plx_stage *source) {
    if (source->count != op->to.count || !has_fan_in(op, 1)) return false;
    for (size_t t = 0; t < op->to.count; t++)
        if (op->slots[t] != source->slot + t) return false;
    return true;
}

static bool is_broadcast(const plx_op *op) {
    if (op->to.count % PLX_PANEL || !has_fan_in(op, 1)) return false;
    for (size_t t = 0; t < op->to.count; t++)
        if (op->slots[t] != op->slots[t - t % PLX_PANEL]) return false;
    return true;
}

static bool is_pool(const plx_op *op, const plx_stage *source) {
    size_t n_panels = source->count / PLX_PANEL;
    if (source->count % PLX_PANEL || op->to.count % n_panels || !has_fan_in(op, PLX_PANEL))
        return false;
    for (size_t n = 0, share = op->to.count / n_panels; n < op->to.count * PLX_PANEL; n++)
        if (op->slots[n] != source->slot + n / PLX_PANEL / share * PLX_PANEL + n % PLX_PANEL)
            return false;
    return true;
}

void plx_match_pattern(const plx_plan *plan, plx_op *op) {
    if (op->kind != PLX_OP_SPARSE || !op->starts[op->to.count]) return;
    const plx_stage *source = plx_stage_at(plan, op->from.slot);
    if (is_scale(op, source))
        op->kind = PLX_OP_SCALE;
    else if (is_pool(op, source))
        op->kind = PLX_OP_POOL;
    else if (is_broadcast(op))
        op->kind = PLX_OP_BROADCAST;
    if (plx_op_rule(op) & PLX_COVERS) op->source = source;
}
