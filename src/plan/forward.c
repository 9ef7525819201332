/* Lists the forward pass, stage by stage. */
#include "plan/compiler.h"

static plx_op_kind finishing_kind(const plx_stage *stage) {
    switch (stage->extra) {
    case PLX_EXTRA_NONE:
    case PLX_EXTRA_WINDOW: return PLX_OP_ACTIVATE;
    case PLX_EXTRA_SOFTMAX: return PLX_OP_SOFTMAX;
    default: return stage->extra >= PLX_EXTRA_LAYER ? PLX_OP_NORMALISE : PLX_OP_REMEMBER;
    }
}

static void add_computed(plx_plan *plan, const plx_stage *stage) {
    for (size_t i = 0; i < stage->n_products; i++) {
        stage->products[i].adds = i > 0 && stage->products[i].to.slot == stage->slot;
        plx_add_op(plan, &plan->forward, stage->products[i]);
    }
    plx_op finish = plx_op_into(finishing_kind(stage), stage);
    if (stage->cell_state.count) {
        finish.kind = PLX_OP_CELL;
        finish.from = stage->cell_state;
        finish.to.count = PLX_GATES * plx_padded(stage->count);
    }
    plx_add_op(plan, &plan->forward, finish);
    if (stage->extra != PLX_EXTRA_WINDOW) return;
    plx_op window = *stage->products;
    window.kind = PLX_OP_WINDOW;
    plx_add_op(plan, &plan->forward, window);
}

void plx_list_forward(plx_plan *plan) {
    static const plx_op_kind givers[] = {[PLX_STAGE_INPUT] = PLX_OP_INPUT,
                                         [PLX_STAGE_CONSTANT] = PLX_OP_CONSTANT,
                                         [PLX_STAGE_STATE] = PLX_OP_STATE};
    uint32_t n_dropped = 0;
    for (const plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++) {
        if (stage->role == PLX_STAGE_COMPUTED)
            add_computed(plan, stage);
        else if (stage->role != PLX_STAGE_SPARSE_INPUT)
            plx_add_op(plan, &plan->forward, plx_op_into(givers[stage->role], stage));
        bool emits = false;
        for (size_t function = 0; function < PLX_N_OUTPUTS; function++)
            emits |= stage->emitters[function] != NULL;
        if (emits) plx_add_op(plan, &plan->forward, plx_op_into(PLX_OP_EMIT, stage));
        if (!plan->options.drops || stage->role != PLX_STAGE_COMPUTED || stage->columns ||
            stage->extra >= PLX_EXTRA_LAYER ||
            (stage->group < 32 && plan->options.undropped >> stage->group & 1))
            continue;
        plx_op dropout = plx_op_into(PLX_OP_DROPOUT, stage);
        dropout.first_unit = n_dropped;
        n_dropped += (uint32_t)dropout.to.count;
        plx_add_op(plan, &plan->forward, dropout);
    }
}
