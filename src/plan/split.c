/* Divides a layered net's operations over a grid of ranks, as graph/spread.h lays it out. A rank
 * multiplies its slice of a layer by its block of weights, and the ranks that share the targets add
 * up their partial sums. Deltas go back the other way. The outputs are summed over the whole grid,
 * so every rank has the loss. */
#include "core/error.h"
#include "graph/spread.h"
#include "plan/compiler.h"

static bool is_layered(const plx_plan *plan) {
    if (!plan->has_plain_head || plan->n_stages != plan->net->n_bundles + 1) return false;
    for (size_t i = 0; i < plan->forward.count; i++)
        if (plan->forward.at[i].kind == PLX_OP_EMIT) return false;
    for (size_t n = 1; n < plan->n_stages; n++) {
        const plx_stage *stage = &plan->stages[n];
        const plx_segment *weights = &plan->segments[stage->products->segment];
        if (stage->n_products != 1 || stage->products->source != stage - 1 ||
            stage->extra > PLX_EXTRA_SOFTMAX || weights->first != plan->net->bundles[n - 1].first ||
            weights->trainable || plan->segments[stage->biases].trainable)
            return false;
    }
    return true;
}

static plx_range own_range(const plx_plan *plan, size_t bundle, bool of_targets) {
    plx_share share = plx_own_units(plan->net, bundle, of_targets);
    return (plx_range){plan->stages[bundle + of_targets].slot + share.first, share.count};
}

static void add_sum(plx_plan *plan, plx_ops *ops, const plx_op *op, plx_range range,
                    const plx_group *ranks) {
    plx_op sum = {.kind = PLX_OP_CLEAR, .pass = op->pass, .to = range, .target = op->target};
    plx_add_op(plan, ops, sum);
    if (op->from.count && op->to.count) plx_add_op(plan, ops, *op);
    sum.kind = PLX_OP_ALL_REDUCE;
    if ((sum.peers = plx_group_sums(ranks))) plx_add_op(plan, ops, sum);
}

static void split_op(plx_plan *plan, plx_ops *ops, plx_op op) {
    const plx_net *net = plan->net;
    size_t bundle = (size_t)(op.target - plan->stages) - 1;
    bool is_last = bundle + 1 == net->n_bundles;
    if (op.kind == PLX_OP_DENSE) {
        op.from = own_range(plan, bundle, false);
        op.to = own_range(plan, bundle, true);
        if (op.pass == PLX_FORWARD && is_last)
            add_sum(plan, ops, &op, plx_stage_range(op.target), &net->grid->block);
        else if (op.pass == PLX_FORWARD)
            add_sum(plan, ops, &op, op.to, plx_splitters(net, bundle, false));
        else if (op.pass == PLX_BACKWARD)
            add_sum(plan, ops, &op, op.from, plx_splitters(net, bundle, true));
        else if (op.from.count && op.to.count)
            plx_add_op(plan, ops, op);
        return;
    }
    if (op.kind != PLX_OP_INPUT && !is_last) op.to = own_range(plan, bundle, true);
    /* Every rank keeps all biases, and one of those that have a delta counts it. */
    if (op.pass == PLX_GRADIENT && !is_last) {
        op.peers = plan->sharers;
        if (plx_splitters(net, bundle, false)->rank) op.to.count = 0;
    }
    plx_add_op(plan, ops, op);
}

static void split_list(plx_plan *plan, plx_ops *ops) {
    plx_ops whole = *ops;
    *ops = (plx_ops){0};
    for (size_t i = 0; i < whole.count; i++) split_op(plan, ops, whole.at[i]);
    free(whole.at);
}

plx_status plx_split_ranks(plx_plan *plan, plx_error *err) {
    const plx_net *net = plan->net;
    if (!is_layered(plan))
        return plx_fail(err, PLX_ERR_GRAPH,
                        "only fully linked layers can be split over ranks; give a grid of copies");
    plan->sharers = plx_group_sums(&net->grid->block);
    for (size_t b = 0; b < net->n_bundles; b++) {
        plx_share sources = plx_own_units(net, b, false), targets = plx_own_units(net, b, true);
        plx_segment *part = &plan->segments[plan->stages[b + 1].products->segment];
        part->first = plx_bundle_address(&net->bundles[b], sources.first, targets.first);
        part->height = plx_padded(sources.count);
        part->size = part->height * plx_padded(targets.count);
    }
    split_list(plan, &plan->forward);
    split_list(plan, &plan->backward);
    return PLX_OK;
}
