/* Sorts units into stages by depth and function, and gives each its slot. */
#include "core/error.h"
#include "graph/gather.h"
#include "plan/compiler.h"

/* Depths of what is not computed from other units' places. A sink is an output that feeds nothing;
 * they all wait to the end, so that a net with shortcuts still has one stage of outputs. */
enum { INPUT_DEPTH, CONSTANT_DEPTH };
#define SINK_DEPTH UINT32_MAX

/* Units of equal depth and kind share a stage. */
typedef struct member {
    uint32_t depth, kind;
    plx_unit unit;
} member;

enum { KIND_OUTPUT = 1 << 8, KIND_IRREGULAR = 1 << 9, KIND_FIRST_GROUP = 1 << 10 };

static int compare_members(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (a->depth != b->depth) return a->depth < b->depth ? -1 : 1;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return (a->unit > b->unit) - (a->unit < b->unit);
}

static void find_depths(plx_compiler *compiler, const plx_unit *order, size_t count,
                        uint32_t *depths, bool *is_read) {
    for (size_t n = 0; n < count; n++) {
        if (n && plx_fan_in_alike(&compiler->links, order[n - 1], order[n])) {
            depths[order[n]] = depths[order[n - 1]];
            continue;
        }
        uint32_t deepest = CONSTANT_DEPTH;
        for (size_t i = plx_fan_in_list(&compiler->links, order[n]); i--;) {
            plx_unit source = compiler->links.list[i].source;
            is_read[source] = true;
            if (depths[source] > deepest) deepest = depths[source];
        }
        depths[order[n]] = deepest + 1;
    }
}

/* A softmax group is one stage, whatever else its units do. */
static void find_kinds(const plx_plan *plan, const plx_unit *order, size_t count, uint32_t *kinds) {
    const plx_net *net = plan->net;
    for (size_t n = 0; n < count; n++) {
        const plx_unit_record *unit = &net->units[order[n]];
        kinds[order[n]] = plx_activation_at(unit->activation)->transfer |
                          (plx_is_output(unit) ? KIND_OUTPUT : 0) |
                          (plx_gathers_plainly(net, order[n]) ? 0 : KIND_IRREGULAR);
    }
    for (uint32_t k = 0; k < plan->head.count; k++) {
        const plx_head_output *group = &plan->head.outputs[k];
        for (size_t i = 0; i < group->group_size; i++) kinds[group[i].unit] = KIND_FIRST_GROUP + k;
    }
}

static plx_status list_members(plx_compiler *compiler, member *members, size_t *n_members,
                               plx_error *err) {
    const plx_net *net = compiler->plan->net;
    plx_unit *order = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *order);
    uint32_t *depths = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *depths);
    uint32_t *kinds = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *kinds);
    bool *is_read = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *is_read);
    if (compiler->scratch.failed) return plx_fail_memory(err);
    size_t count;
    PLX_TRY(plx_sort_units(&compiler->links, order, &count, err));
    find_depths(compiler, order, count, depths, is_read);
    find_kinds(compiler->plan, order, count, kinds);
    for (size_t n = 0; n < count; n++) {
        plx_unit u = order[n];
        members[n] = (member){is_read[u] ? depths[u] : SINK_DEPTH, kinds[u], u};
    }
    for (plx_unit u = 0; u < net->n_units; u++)
        if (!plx_is_computed(&net->units[u]))
            members[count++] =
                (member){plx_is_input(&net->units[u]) ? INPUT_DEPTH : CONSTANT_DEPTH, 0, u};
    qsort(members, count, sizeof *members, compare_members);
    *n_members = count;
    return PLX_OK;
}

static bool describe_outputs(plx_plan *plan, plx_stage *stage) {
    for (size_t i = 0; i < stage->count; i++) {
        plx_function output = plan->net->units[stage->units[i]].output;
        if (output == PLX_OUT_identity) continue;
        uint16_t **mask = &stage->emitters[output];
        if (!*mask) *mask = plx_arena_alloc(&plan->arena, plx_stage_panels(stage), sizeof **mask);
        if (!*mask) return false;
        plx_mask_put(*mask, i, true);
    }
    return true;
}

static bool describe_computed(plx_plan *plan, plx_stage *stage) {
    const plx_net *net = plan->net;
    const plx_unit_record *first = &net->units[stage->units[0]];
    stage->is_computed = true;
    stage->transfer = plx_activation_at(first->activation)->transfer;
    stage->is_softmax = plx_is_softmax(first);
    if (plx_is_output(first))
        stage->columns = plx_arena_alloc(&plan->arena, stage->count, sizeof *stage->columns);
    if (!plx_add_segment(plan, stage->count, PLX_NOWHERE, &stage->biases)) return false;
    for (size_t i = 0; i < stage->count; i++) {
        const plx_unit_record *unit = &net->units[stage->units[i]];
        plx_segment_put(&plan->segments[stage->biases], i, unit->bias, !unit->frozen);
        stage->is_irregular |= !plx_gathers_plainly(net, stage->units[i]);
    }
    plx_segment_finish(&plan->segments[stage->biases], stage->count);
    return true;
}

static bool starts_stage(const member *members, size_t i) {
    return !i || members[i].depth != members[i - 1].depth || members[i].kind != members[i - 1].kind;
}

static bool make_stages(plx_compiler *compiler, const member *members, size_t count) {
    plx_plan *plan = compiler->plan;
    size_t n_stages = 0;
    for (size_t i = 0; i < count; i++) n_stages += starts_stage(members, i);
    plx_unit *units = plx_arena_alloc(&plan->arena, count, sizeof *units);
    plan->stages = plx_arena_alloc(&plan->arena, n_stages, sizeof *plan->stages);
    if (plan->arena.failed) return false;
    for (size_t i = 0; i < count; i++) {
        if (starts_stage(members, i)) {
            plan->n_slots = plx_padded(plan->n_slots);
            plan->stages[plan->n_stages++] = (plx_stage){.slot = plan->n_slots, .units = units + i};
        }
        units[i] = members[i].unit;
        compiler->stage_of[units[i]] = (uint32_t)plan->n_stages - 1;
        compiler->slot_of[units[i]] = (uint32_t)plan->n_slots++;
        plan->stages[plan->n_stages - 1].count++;
    }
    plan->n_slots = plx_padded(plan->n_slots);
    for (plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++) {
        plan->widest_stage = plx_max(plan->widest_stage, plx_padded(stage->count));
        if (!describe_outputs(plan, stage)) return false;
        if (plx_is_computed(&plan->net->units[stage->units[0]]) && !describe_computed(plan, stage))
            return false;
    }
    return true;
}

static void place_outputs(plx_compiler *compiler) {
    plx_plan *plan = compiler->plan;
    for (uint32_t k = 0; k < plan->head.count; k++) {
        plx_unit unit = plan->head.outputs[k].unit;
        plx_stage *stage = &plan->stages[compiler->stage_of[unit]];
        plan->output_slots[k] = compiler->slot_of[unit];
        if (stage->columns) stage->columns[compiler->slot_of[unit] - stage->slot] = k;
    }
    const plx_stage *last = &plan->stages[plan->n_stages - 1];
    plan->has_plain_head = last->columns && last->count == plan->head.count;
}

plx_status plx_compile_stages(plx_compiler *compiler, plx_error *err) {
    plx_plan *plan = compiler->plan;
    const plx_net *net = plan->net;
    member *members = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof *members);
    compiler->stage_of = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof(uint32_t));
    compiler->slot_of = plx_arena_alloc(&compiler->scratch, net->n_units, sizeof(uint32_t));
    plan->output_slots = plx_arena_alloc(&plan->arena, net->n_outputs, sizeof(uint32_t));
    if (!plx_head_build(&plan->head, net, &plan->arena) || plan->arena.failed ||
        compiler->scratch.failed)
        return plx_fail_memory(err);
    size_t count;
    PLX_TRY(list_members(compiler, members, &count, err));
    if (!make_stages(compiler, members, count)) return plx_fail_memory(err);
    place_outputs(compiler);
    return PLX_OK;
}
