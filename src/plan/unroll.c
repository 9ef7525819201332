/* A recurrent net as one time step and a carry, which backend/time.c repeats.
 *
 * Each unit whose output is read a step later gets a further unit, which holds that value as state
 * and takes over the unit's outgoing links. What is left is a feed-forward net on the same
 * weights. */
#include "core/error.h"
#include "graph/gather.h"
#include "graph/interpreter.h"
#include "plan/compiler.h"

/* Without context units all computed units are carried; in learning, only those that are read. */
static plx_status find_carried(const plx_carry *carry, plx_fan_in *links, bool *is_carried,
                               plx_error *err) {
    const plx_net *net = links->net;
    size_t count;
    plx_unit *order = plx_arena_alloc(&links->arena, net->n_units, sizeof *order);
    if (!order || !is_carried) return plx_fail_memory(err);
    if (!net->n_outputs) return plx_fail(err, PLX_ERR_GRAPH, "the net has no output units");
    for (plx_unit u = 0; u < net->n_units; u++)
        is_carried[u] = carry->by_contexts
                            ? plx_is_context(&net->units[u])
                            : plx_is_computed(&net->units[u]) && !carry->takes_deltas;
    if (carry->by_contexts) return plx_sort_around_contexts(links, order, &count, err);
    for (plx_unit u = 0; u < net->n_units; u++)
        for (size_t i = plx_fan_in_list(links, u); i--;) {
            const plx_unit_record *source = &net->units[links->list[i].source];
            if (plx_is_softmax(source))
                return plx_fail(err, PLX_ERR_GRAPH,
                                "softmax is only for outputs that feed no unit");
            is_carried[links->list[i].source] = plx_is_computed(source);
        }
    return PLX_OK;
}

static void redirect_links(plx_net *step, const plx_unit *readings, plx_arena *arena) {
    plx_single *singles = plx_arena_alloc(arena, step->n_singles, sizeof *singles);
    plx_bundle *bundles = plx_arena_alloc(arena, step->n_bundles, sizeof *bundles);
    for (size_t i = 0; singles && i < step->n_singles; i++) {
        singles[i] = step->singles[i];
        if (!singles[i].removed) singles[i].source = readings[singles[i].source];
    }
    for (size_t b = 0; bundles && b < step->n_bundles; b++) {
        const plx_unit *old = step->bundles[b].sources;
        bundles[b] = step->bundles[b];
        bundles[b].sources = plx_arena_alloc(arena, bundles[b].n_sources, sizeof *old);
        for (size_t s = 0; bundles[b].sources && s < bundles[b].n_sources; s++)
            bundles[b].sources[s] = old[s] == PLX_NO_UNIT ? PLX_NO_UNIT : readings[old[s]];
    }
    step->singles = singles;
    step->bundles = bundles;
}

/* Where all units step together, they are made outputs so that the step computes them. */
static bool make_step(plx_plan *plan, const plx_net *net, const bool *is_carried) {
    plx_carry *carry = &plan->carry;
    plx_net *step = plx_arena_alloc(&plan->arena, 1, sizeof *step);
    plx_unit_record *units = plx_arena_alloc(&plan->arena, 2 * net->n_units, sizeof *units);
    plx_unit *readings = plx_arena_alloc(&plan->arena, net->n_units, sizeof *readings);
    carry->carriers = plx_arena_alloc(&plan->arena, net->n_units, sizeof *carry->carriers);
    if (plan->arena.failed) return false;
    *step = *net;
    step->units = units;
    for (plx_unit u = 0; u < net->n_units; u++) {
        units[u] = net->units[u];
        readings[u] = u;
        if (!carry->by_contexts && plx_is_computed(&units[u])) units[u].role = PLX_OUTPUT;
        if (!is_carried[u]) continue;
        readings[u] = (plx_unit)step->n_units++;
        units[readings[u]] = (plx_unit_record){.role = PLX_CONSTANT};
        carry->carriers[carry->count++] = (plx_carrier){.unit = u, .act = PLX_ACT_sum};
    }
    redirect_links(step, readings, &plan->arena);
    plan->net = step;
    return !plan->arena.failed;
}

plx_status plx_unroll_step(plx_compiler *compiler, plx_error *err) {
    plx_plan *plan = compiler->plan;
    plx_recurrence how = plan->options.recurrence;
    plx_update order = plx_update_of(compiler->given);
    plan->carry.takes_deltas = how != PLX_BY_CONTEXTS && plan->options.learns;
    plan->carry.by_contexts =
        how == PLX_BY_CONTEXTS ||
        (how == PLX_UNFOLDED && (order == PLX_UPDATE_CONTEXT || order == PLX_UPDATE_FREE_RUNNING));
    if (how == PLX_UNFOLDED && !plan->carry.by_contexts && order != PLX_UPDATE_BPTT)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "learning through time needs a net whose update order is context or bptt");
    plx_fan_in links;
    PLX_TRY(plx_fan_in_build(&links, compiler->given, err));
    bool *is_carried = plx_arena_alloc(&compiler->scratch, links.net->n_units, sizeof(bool));
    plx_status status = find_carried(&plan->carry, &links, is_carried, err);
    plx_fan_in_free(&links);
    PLX_TRY(status);
    return make_step(plan, compiler->given, is_carried) ? PLX_OK : plx_fail_memory(err);
}

/* In the step a context unit keeps its own links, whose sources are already those to read. */
static plx_status list_context(plx_compiler *compiler, plx_carrier *carrier, plx_error *err) {
    plx_carry *carry = &compiler->plan->carry;
    const plx_net *net = compiler->given;
    const plx_unit_record *unit = &net->units[carrier->unit];
    const plx_activation *function = plx_activation_at(unit->activation);
    if (!plx_gathers_plainly(net, carrier->unit) || function->extra)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "a context unit must take a plain weighted sum");
    carrier->act = function->act;
    carrier->output = unit->output;
    if (carrier->act != PLX_ACT_sum || carrier->output) carry->is_plain = false;
    for (size_t i = 0, count = plx_fan_in_list(&compiler->links, carrier->unit); i < count; i++) {
        plx_unit source = compiler->links.list[i].source;
        if (source < net->n_units)
            carry->reads_outputs |= plx_is_output(&net->units[source]);
        else if (&carry->carriers[source - net->n_units] != carrier)
            carry->is_plain = false;
        carry->addresses[carrier->end] = compiler->links.list[i].address;
        carry->slots[carrier->end++] = compiler->slot_of[source];
    }
    return PLX_OK;
}

plx_status plx_unroll_carry(plx_compiler *compiler, plx_error *err) {
    plx_plan *plan = compiler->plan;
    plx_carry *carry = &plan->carry;
    size_t n_units = compiler->given->n_units, n_links = carry->count;
    for (size_t c = 0; carry->by_contexts && c < carry->count; c++)
        n_links += plx_fan_in_list(&compiler->links, carry->carriers[c].unit);
    carry->slots = plx_arena_alloc(&plan->arena, n_links, sizeof *carry->slots);
    carry->addresses = plx_arena_alloc(&plan->arena, n_links, sizeof *carry->addresses);
    carry->unit_slots = plx_arena_alloc(&plan->arena, n_units, sizeof *carry->unit_slots);
    if (plan->arena.failed) return plx_fail_memory(err);
    memcpy(carry->unit_slots, compiler->slot_of, n_units * sizeof *carry->unit_slots);
    carry->slot = carry->count ? compiler->slot_of[n_units] : 0;
    carry->is_plain = true;
    for (size_t c = 0; c < carry->count; c++) {
        plx_carrier *carrier = &carry->carriers[c];
        carrier->end = c ? carrier[-1].end : 0;
        if (carry->by_contexts) {
            carry->unit_slots[carrier->unit] = (uint32_t)(carry->slot + c);
            PLX_TRY(list_context(compiler, carrier, err));
        } else {
            carry->addresses[carrier->end] = PLX_NOWHERE;
            carry->slots[carrier->end++] = compiler->slot_of[carrier->unit];
        }
    }
    return PLX_OK;
}
