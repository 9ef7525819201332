/* A plan's life: the passes in their order. */
#include "core/error.h"
#include "graph/cells.h"
#include "plan/compiler.h"

void plx_add_op(plx_plan *plan, plx_ops *ops, plx_op op) {
    if (plx_reserve(&ops->at, &ops->capacity, ops->count + 1))
        ops->at[ops->count++] = op;
    else
        plan->arena.failed = true;
}

const plx_stage *plx_stage_at(const plx_plan *plan, size_t slot) {
    const plx_stage *stage = plan->stages;
    for (size_t left = plan->n_stages; left > 1; left -= left / 2)
        if (stage[left / 2].slot <= slot) stage += left / 2;
    return stage;
}

static bool place_outputs(plx_compiler *compiler) {
    plx_plan *plan = compiler->plan;
    plan->output_slots = plx_arena_alloc(&plan->arena, plan->head.count, sizeof(uint32_t));
    for (uint32_t k = 0; !plan->arena.failed && k < plan->head.count; k++) {
        plx_unit unit = plan->head.outputs[k].unit;
        plx_stage *stage = &plan->stages[compiler->stage_of[unit]];
        size_t width = plx_stage_range(stage).count;
        plan->output_slots[k] = compiler->slot_of[unit];
        if (stage->role == PLX_STAGE_COMPUTED && !stage->columns &&
            (stage->columns = plx_arena_alloc(&plan->arena, width, sizeof *stage->columns)))
            memset(stage->columns, 0xff, width * sizeof *stage->columns);
        if (stage->columns) stage->columns[compiler->slot_of[unit] - stage->slot] = k;
    }
    const plx_stage *last = &plan->stages[plan->n_stages - 1];
    plan->has_plain_head =
        last->columns && plx_stage_range(last).count == plan->head.count &&
        plan->output_slots[0] == last->slot && !plan->carry.takes_deltas &&
        plan->output_slots[plan->head.count - 1] == last->slot + plan->head.count - 1;
    return !plan->arena.failed;
}

static plx_status lower(plx_compiler *compiler, plx_error *err) {
    plx_plan *plan = compiler->plan;
    plx_cells cells;
    bool has_cells = plan->options.recurrence == PLX_UNFOLDED && plan->options.tracks &&
                     plx_cells_match(plan->net, &cells);
    if (plan->options.recurrence && !has_cells) PLX_TRY(plx_unroll_step(compiler, err));
    PLX_TRY(plx_fan_in_build(&compiler->links, plan->net, err));
    if (!plan->options.recurrence) PLX_TRY(plx_fan_in_share(&compiler->links, err));
    compiler->stage_of = plx_arena_alloc(&compiler->scratch, plan->net->n_units, sizeof(uint32_t));
    compiler->slot_of = plx_arena_alloc(&compiler->scratch, plan->net->n_units, sizeof(uint32_t));
    if (!plx_head_build(&plan->head, compiler->given, &plan->arena) || compiler->scratch.failed)
        return plx_fail_memory(err);
    memset(compiler->slot_of, 0xff, plan->net->n_units * sizeof(uint32_t));
    if (has_cells) plx_lower_cells(compiler, &cells);
    if (compiler->links.loans && plan->options.has_convolutions) plx_lower_delays(compiler);
    if (plan->arena.failed) return plx_fail_memory(err);
    if (!plan->n_stages) {
        plan->has_tied_weights = compiler->links.loans;
        PLX_TRY(plx_lower_stages(compiler, err));
        if (!plx_lower_products(compiler)) return plx_fail_memory(err);
    }
    if (compiler->reads_sparse_slots) return PLX_OK;
    if (!place_outputs(compiler)) return plx_fail_memory(err);
    /* An odd number of cache lines, so that rows do not compete for the same sets. */
    plan->stride = plan->n_slots | PLX_PANEL;
    return plan->options.recurrence && !has_cells ? plx_unroll_carry(compiler, err) : PLX_OK;
}

static plx_status compile(plx_compiler *compiler, plx_error *err) {
    plx_plan *plan = compiler->plan;
    PLX_TRY(lower(compiler, err));
    if (compiler->reads_sparse_slots) return PLX_OK;
    /* Even an empty list has an array, so that its end is a valid pointer. */
    plx_ops *lists[] = {&plan->forward, &plan->backward, &plan->deltas, &plan->gradients};
    for (size_t i = 0; i < PLX_COUNT_OF(lists); i++)
        if (!plx_reserve(&lists[i]->at, &lists[i]->capacity, 1)) return plx_fail_memory(err);
    plx_list_forward(plan);
    if (plan->options.learns) plx_derive_backward(plan);
    if (plan->net->grid && !plan->arena.failed) PLX_TRY(plx_split_ranks(plan, err));
    plx_defer_gradients(plan);
    plx_fuse(&plan->forward);
    plx_fuse(&plan->deltas);
    return plan->arena.failed ? plx_fail_memory(err) : PLX_OK;
}

plx_status plx_plan_build(plx_plan *plan, const plx_net *net, const plx_plan_options *options,
                          plx_error *err) {
    plx_plan_options wanted = *options;
    if (options->recurrence || options->percolates || net->grid || plx_has_shared_weights(net))
        wanted.n_sparse = 0;
    for (;; wanted.n_sparse = 0) {
        *plan = (plx_plan){.net = net, .options = wanted};
        plx_compiler compiler = {.plan = plan, .given = net, .first_sparse = PLX_NO_UNIT};
        plx_status status = compile(&compiler, err);
        plx_fan_in_free(&compiler.links);
        plx_arena_free(&compiler.scratch);
        if (status != PLX_OK || compiler.reads_sparse_slots) plx_plan_free(plan);
        if (status != PLX_OK || !compiler.reads_sparse_slots) return status;
    }
}

void plx_plan_free(plx_plan *plan) {
    if (plan->is_borrowed) *plan = (plx_plan){0};
    free(plan->forward.at);
    free(plan->backward.at);
    free(plan->deltas.at);
    free(plan->gradients.at);
    free(plan->segments);
    plx_arena_free(&plan->arena);
    *plan = (plx_plan){0};
}

plx_status plx_plan_check_compiled(const plx_plan *plan, plx_error *err) {
    if (plan->has_tied_weights)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        plan->options.has_convolutions
                            ? "the time-delay net is not in plain layers, each of one function and "
                              "fed by the one below, so only the reference device can run it"
                            : "time-delay nets run only on the cpu and reference devices");
    for (const plx_op *op = plan->forward.at; op < plan->forward.at + plan->forward.count; op++)
        if (op->kind == PLX_OP_REMEMBER || op->kind == PLX_OP_WINDOW)
            return plx_fail(
                err, PLX_ERR_UNSUPPORTED,
                "units with the activation %s run only on the reference device",
                plx_activation_entry(plan->net->units[*op->target->units].activation)->name);
    return PLX_OK;
}
