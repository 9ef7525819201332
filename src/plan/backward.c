/* Derives the backward pass from the forward one, by each operation's rule. All of a stage's
 * products send their deltas back before any of its weights change. */
#include "plan/compiler.h"

typedef struct deriver {
    plx_plan *plan;
    bool *has_deltas; /* by stage: whether they have been written in this pass */
} deriver;

static void add(const deriver *self, plx_op op, plx_pass pass) {
    op.pass = pass;
    plx_add_op(self->plan, &self->plan->backward, op);
}

/* Before an operation that can only add. */
static void start_deltas(const deriver *self, const plx_stage *stage) {
    bool *has_deltas = &self->has_deltas[stage - self->plan->stages];
    if (!*has_deltas) add(self, plx_op_into(PLX_OP_CLEAR, stage), PLX_BACKWARD);
    *has_deltas = true;
}

static void send_back(const deriver *self, plx_op op) {
    const plx_plan *plan = self->plan;
    bool is_needed = op.source && op.source->takes_deltas;
    for (size_t n = 0; !op.source && n < op.starts[op.to.count]; n++) {
        const plx_stage *source = plx_stage_at(plan, op.slots[n]);
        if (source->takes_deltas) start_deltas(self, source);
        is_needed |= source->takes_deltas;
    }
    if (!is_needed) return;
    if (op.source && !(plx_op_rule(&op) & PLX_COVERS)) start_deltas(self, op.source);
    op.adds = !op.source || self->has_deltas[op.source - plan->stages];
    if (op.source) self->has_deltas[op.source - plan->stages] = true;
    if (op.kind == PLX_OP_JOIN && !op.partials) op.kind = PLX_OP_SPARSE;
    add(self, op, PLX_BACKWARD);
}

/* A join's gradient is that of a sum whose sources are the links' derivatives by their weights. */
static void add_gradient(const deriver *self, plx_op op) {
    const plx_stage *stage = op.target;
    if (op.kind == PLX_OP_JOIN) {
        op.kind = PLX_OP_SPARSE;
        if (op.partials) op.slots = op.partials;
    }
    bool is_idle_bias = stage->products->partials && stage->act == PLX_ACT_sum;
    if (op.segment == stage->biases && stage->products->kind == PLX_OP_CONVOLUTION) return;
    if (op.segment == stage->biases && op.kind != PLX_OP_CELL) {
        op.kind = PLX_OP_ACTIVATE;
        if (is_idle_bias) op.to.count = 0;
    }
    add(self, op, PLX_GRADIENT);
}

/* The forward operations from `first` up to `end` compute one stage. */
static void derive_stage(const deriver *self, const plx_op *first, const plx_op *end) {
    const plx_plan *plan = self->plan;
    const plx_stage *stage = first->target;
    bool has_deltas = self->has_deltas[stage - plan->stages];
    for (const plx_op *op = end; has_deltas && op-- > first;)
        if (plx_op_rule(op) & PLX_IN_PLACE) add(self, *op, PLX_BACKWARD);
    if (stage->columns && !plan->has_plain_head) {
        plx_op loss = plx_op_into(PLX_OP_LOSS, stage);
        loss.adds = has_deltas;
        add(self, loss, PLX_BACKWARD);
    }
    for (const plx_op *op = first; op < end; op++)
        if (plx_op_rule(op) & PLX_IS_PRODUCT) send_back(self, *op);
    if (plan->options.percolates) add(self, plx_op_into(PLX_OP_PERCOLATE, stage), PLX_BACKWARD);
    for (const plx_op *op = first; op < end; op++)
        if (plx_op_rule(op) & PLX_LEARNS) add_gradient(self, *op);
}

void plx_derive_backward(plx_plan *plan) {
    deriver self = {plan, plx_arena_alloc(&plan->arena, plan->n_stages, sizeof(bool))};
    if (plan->arena.failed) return;
    /* Through time, a step starts with the deltas that the next one has sent back. */
    for (size_t n = 0; n < plan->n_stages; n++)
        self.has_deltas[n] = plan->carry.takes_deltas || plan->stages[n].role == PLX_STAGE_STATE;
    add(&self, plx_op_into(PLX_OP_LOSS, &plan->stages[plan->n_stages - 1]), PLX_FORWARD);
    for (const plx_op *end = plan->forward.at + plan->forward.count, *first;
         end > plan->forward.at && end[-1].target->role == PLX_STAGE_COMPUTED; end = first) {
        for (first = end - 1; first > plan->forward.at && first[-1].target == first->target;)
            first--;
        derive_stage(&self, first, end);
    }
}

void plx_defer_gradients(plx_plan *plan) {
    for (size_t i = 1; i < plan->backward.count; i++) {
        plx_op op = plan->backward.at[i];
        plx_add_op(plan, op.pass == PLX_GRADIENT ? &plan->gradients : &plan->deltas, op);
    }
}
