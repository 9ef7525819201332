/* Sorts units into stages by depth and function, and gives each its slot. */
#include "core/error.h"
#include "graph/gather.h"
#include "plan/compiler.h"

/* Depths of what is not computed from other units' places. A sink is an output that feeds nothing;
 * they all wait to the end, so that a net with shortcuts still has one stage of outputs. */
enum { INPUT_DEPTH, CONSTANT_DEPTH };
#define SINK_DEPTH UINT64_MAX

/* Units of equal depth, kind and group share a stage. */
typedef struct sorted_unit {
    uint64_t depth, kind;
    plx_unit unit;
    uint32_t group; /* of a hidden unit */
} sorted_unit;

enum {
    KIND_OUTPUT = 1 << 8,
    KIND_IRREGULAR = 1 << 9,
    KIND_EXTRA = 1 << 10,
    KIND_FIRST_GROUP = 1 << 16
};

static bool is_irregular(const plx_net *net, plx_unit unit) {
    return !plx_gathers_plainly(net, unit) ||
           plx_activation_at(net->units[unit].activation)->extra == PLX_EXTRA_WINDOW;
}

/* The units past the given net's are a recurrent net's state. */
static plx_stage_role role_of(const plx_compiler *compiler, plx_unit u) {
    const plx_unit_record *unit = &compiler->plan->net->units[u];
    if (u >= compiler->given->n_units) return PLX_STAGE_STATE;
    if (plx_is_computed(unit)) return PLX_STAGE_COMPUTED;
    if (!plx_is_input(unit)) return PLX_STAGE_CONSTANT;
    return u < compiler->first_sparse ? PLX_STAGE_INPUT : PLX_STAGE_SPARSE_INPUT;
}

static int by_stage(const void *left, const void *right) {
    const sorted_unit *a = left, *b = right;
    if (a->depth != b->depth) return a->depth < b->depth ? -1 : 1;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return (a->unit > b->unit) - (a->unit < b->unit);
}

static uint32_t group_of(const plx_net *net, plx_unit unit) {
    return net->units[unit].role == PLX_HIDDEN ? net->units[unit].group : 0;
}

/* A group lies deeper than all lower ones that do not read it. So the members of an ensemble come
 * one after another, and each finds its own values still in cache. */
static void find_depths(plx_compiler *compiler, const plx_unit *order, size_t count,
                        uint64_t *depths, bool *is_read) {
    const plx_net *net = compiler->plan->net;
    for (size_t n = 0; n < count; n++) {
        uint32_t group = group_of(net, order[n]);
        bool is_alike = n && group == group_of(net, order[n - 1]) &&
                        plx_fan_in_alike(&compiler->links, order[n - 1], order[n]);
        uint64_t deepest =
            is_alike ? depths[order[n - 1]] - 1 : ((uint64_t)group << 31) + CONSTANT_DEPTH;
        for (size_t i = is_alike ? 0 : plx_fan_in_list(&compiler->links, order[n]); i--;) {
            plx_unit source = compiler->links.list[i].source;
            is_read[source] = true;
            if (depths[source] > deepest) deepest = depths[source];
        }
        depths[order[n]] = deepest + 1;
        if (!plx_ends_layer(net, order[n])) continue;
        plx_unit first = plx_layer_start(net, order[n]);
        for (plx_unit u = first; u < order[n]; u++)
            if (depths[u] > deepest + 1) deepest = depths[u] - 1;
        for (plx_unit u = first; u <= order[n]; u++) {
            depths[u] = deepest + 1;
            is_read[u] = true;
        }
    }
}

/* A softmax group, or a normalised layer, is one stage, whatever else its units do. */
static void find_kinds(const plx_plan *plan, const plx_unit *order, size_t count, uint64_t *kinds) {
    const plx_net *net = plan->net;
    for (size_t n = 0; n < count; n++) {
        const plx_unit_record *unit = &net->units[order[n]];
        const plx_activation *function = plx_activation_at(unit->activation);
        kinds[order[n]] = function->act | (plx_is_output(unit) ? KIND_OUTPUT : 0) |
                          (is_irregular(net, order[n]) ? KIND_IRREGULAR : 0) |
                          function->extra * KIND_EXTRA;
        if (function->extra < PLX_EXTRA_LAYER) continue;
        bool goes_on = order[n] && plx_layer_goes_on(net, order[n] - 1);
        kinds[order[n]] = goes_on ? kinds[order[n] - 1] : (uint64_t)(order[n] + 1) << 32;
    }
    for (uint32_t k = 0; k < plan->head.count; k++) {
        const plx_head_output *group = &plan->head.outputs[k];
        for (size_t i = 0; i < group->group_size; i++) kinds[group[i].unit] = KIND_FIRST_GROUP + k;
    }
}

static plx_status sort_units(plx_compiler *compiler, sorted_unit *sorted, size_t *n_sorted,
                             plx_error *err) {
    const plx_net *net = compiler->plan->net;
    plx_unit *order = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *order);
    uint64_t *depths = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *depths);
    uint64_t *kinds = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *kinds);
    bool *is_read = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *is_read);
    if (compiler->scratch.failed) return plx_fail_memory(err);
    size_t count;
    PLX_TRY(plx_sort_units(&compiler->links, order, &count, err));
    find_depths(compiler, order, count, depths, is_read);
    find_kinds(compiler->plan, order, count, kinds);
    for (size_t n = 0; n < count; n++) {
        plx_unit u = order[n];
        sorted[n] =
            (sorted_unit){is_read[u] ? depths[u] : SINK_DEPTH, kinds[u], u, group_of(net, u)};
    }
    for (plx_unit u = 0; u < net->n_units; u++)
        if (!plx_is_computed(&net->units[u]))
            sorted[count++] =
                (sorted_unit){plx_is_input(&net->units[u]) ? INPUT_DEPTH : CONSTANT_DEPTH,
                              role_of(compiler, u), u, 0};
    qsort(sorted, count, sizeof *sorted, by_stage);
    *n_sorted = count;
    return PLX_OK;
}

static void describe_outputs(plx_plan *plan, plx_stage *stage) {
    for (size_t i = 0; i < stage->count; i++) {
        plx_function output = plan->net->units[stage->units[i]].output;
        if (output == PLX_OUT_identity) continue;
        uint16_t **mask = &stage->emitters[output];
        if (!*mask)
            *mask =
                plx_arena_alloc(&plan->arena, plx_panels(plx_stage_range(stage)), sizeof **mask);
        if (*mask) plx_mask_put(*mask, i, true);
    }
}

static void describe_computed(plx_compiler *compiler, plx_stage *stage) {
    plx_plan *plan = compiler->plan;
    const plx_net *net = plan->net;
    const plx_activation *function = plx_activation_at(net->units[*stage->units].activation);
    stage->act = function->act;
    stage->extra = function->extra;
    if (!plx_add_segment(plan, stage->count, PLX_NOWHERE, &stage->biases)) return;
    plx_segment *biases = &plan->segments[stage->biases];
    for (size_t i = 0; i < stage->count; i++) {
        const plx_unit_record *unit = &net->units[plx_lender(&compiler->links, stage->units[i])];
        plx_segment_put(biases, i, unit->bias, !unit->frozen);
        stage->is_irregular |= is_irregular(net, stage->units[i]);
    }
    biases->is_bias = true;
    plx_segment_finish(biases, stage->count);
}

plx_stage *plx_add_stage(plx_compiler *compiler, const plx_unit *units, size_t count,
                         size_t steps) {
    plx_plan *plan = compiler->plan;
    plx_stage *stage = &plan->stages[plan->n_stages];
    *stage = (plx_stage){.slot = plan->n_slots,
                         .count = count,
                         .steps = steps,
                         .units = units,
                         .group = plan->net->units[*units].group,
                         .role = role_of(compiler, *units)};
    stage->takes_deltas = stage->role == PLX_STAGE_COMPUTED ||
                          (stage->role == PLX_STAGE_STATE && plan->carry.takes_deltas);
    for (size_t step = 0; step < steps; step++, plan->n_slots += plx_padded(count))
        for (size_t i = 0; i < count; i++, units++) {
            compiler->stage_of[*units] = (uint32_t)plan->n_stages;
            compiler->slot_of[*units] = (uint32_t)(plan->n_slots + i);
        }
    plan->n_stages++;
    if (stage->role == PLX_STAGE_SPARSE_INPUT) {
        plan->n_slots = stage->slot;
        for (size_t i = 0; i < count; i++) {
            const plx_unit_record *unit = &plan->net->units[stage->units[i]];
            compiler->reads_sparse_slots |= unit->output || unit->role == PLX_DUAL;
        }
        return stage;
    }
    plan->widest_stage = plx_max(plan->widest_stage, plx_padded(count));
    describe_outputs(plan, stage);
    if (stage->role == PLX_STAGE_COMPUTED) describe_computed(compiler, stage);
    return stage;
}

static bool starts_stage(const sorted_unit *sorted, size_t i) {
    return !i || sorted[i].depth != sorted[i - 1].depth || sorted[i].kind != sorted[i - 1].kind ||
           sorted[i].group != sorted[i - 1].group;
}

plx_status plx_lower_stages(plx_compiler *compiler, plx_error *err) {
    plx_plan *plan = compiler->plan;
    sorted_unit *sorted = plx_arena_alloc(&compiler->scratch, plan->net->n_units, sizeof *sorted);
    if (!sorted) return plx_fail_memory(err);
    compiler->first_sparse = (plx_unit)plan->net->n_units;
    for (size_t left = plan->options.n_sparse; left;)
        left -= plx_is_input(&plan->net->units[--compiler->first_sparse]);
    size_t count, n_stages = 0;
    PLX_TRY(sort_units(compiler, sorted, &count, err));
    for (size_t i = 0; i < count; i++) n_stages += starts_stage(sorted, i);
    plx_unit *units = plx_arena_alloc(&plan->arena, count, sizeof *units);
    plan->stages = plx_arena_alloc(&plan->arena, n_stages, sizeof *plan->stages);
    for (size_t i = 0, first = 0; i < count && !plan->arena.failed; i++) {
        units[i] = sorted[i].unit;
        if (i + 1 < count && !starts_stage(sorted, i + 1)) continue;
        plx_add_stage(compiler, units + first, i + 1 - first, 1);
        first = i + 1;
    }
    return plan->arena.failed ? plx_fail_memory(err) : PLX_OK;
}
