/* A plan's life, and its segments. */
#include "core/error.h"
#include "plan/compiler.h"

bool plx_add_segment(plx_plan *plan, size_t size, plx_address first, size_t *index) {
    plx_segment segment = {.size = plx_padded(size), .first = first};
    segment.live = plx_arena_alloc(&plan->arena, segment.size / PLX_PANEL, sizeof *segment.live);
    if (first == PLX_NOWHERE)
        segment.origins = plx_arena_alloc(&plan->arena, segment.size, sizeof *segment.origins);
    if (plan->arena.failed ||
        !plx_reserve(&plan->segments, &plan->segment_capacity, plan->n_segments + 1))
        return false;
    for (size_t i = 0; segment.origins && i < segment.size; i++) segment.origins[i] = PLX_NOWHERE;
    plan->segments[ *index = plan->n_segments++] = segment;
    return true;
}

void plx_segment_put(plx_segment *segment, size_t place, plx_address address, bool is_live) {
    if (segment->origins) segment->origins[place] = address;
    plx_mask_put(segment->live, place, is_live);
}

void plx_segment_finish(plx_segment *segment, size_t count) {
    for (size_t i = 0; i < segment->size / PLX_PANEL; i++)
        count -= (size_t)__builtin_popcount(segment->live[i]);
    if (!count) segment->live = NULL;
}

void plx_segment_read(const plx_segment *segment, const plx_params *from, float *to) {
    if (!segment->origins) memcpy(to, plx_param(from, segment->first), segment->size * sizeof *to);
    for (size_t i = 0; segment->origins && i < segment->size; i++)
        to[i] = segment->origins[i] == PLX_NOWHERE ? 0 : *plx_param(from, segment->origins[i]);
}

void plx_segment_write(const plx_segment *segment, const float *from, plx_params *to) {
    if (!segment->origins)
        memcpy(plx_param(to, segment->first), from, segment->size * sizeof *from);
    for (size_t i = 0; segment->origins && i < segment->size; i++)
        if (segment->origins[i] != PLX_NOWHERE) *plx_param(to, segment->origins[i]) = from[i];
}

plx_status plx_plan_check(const plx_net *net, plx_error *err) {
    if (plx_has_shared_weights(net))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "time-delay nets run only on the cpu and reference devices");
    for (size_t u = 0; u < net->n_units; u++) {
        const plx_activation *function = plx_activation_at(net->units[u].activation);
        if (plx_is_computed(&net->units[u]) && function && function->extra > PLX_EXTRA_SOFTMAX)
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "units with the activation %s run only on the reference device",
                            function->entry.name);
    }
    return PLX_OK;
}

plx_status plx_plan_build(plx_plan *plan, const plx_net *net, bool allows_thin, plx_error *err) {
    *plan = (plx_plan){.net = net, .allows_thin = allows_thin};
    plx_compiler compiler = {.plan = plan};
    PLX_TRY(plx_plan_check(net, err));
    PLX_TRY(plx_fan_in_build(&compiler.links, net, err));
    plan->widest_fan_in = compiler.links.widest;
    plx_status st = plx_compile_stages(&compiler, err);
    if (st == PLX_OK && !plx_compile_blocks(&compiler)) st = plx_fail_memory(err);
    plx_fan_in_free(&compiler.links);
    plx_arena_free(&compiler.scratch);
    if (st != PLX_OK) plx_plan_free(plan);
    return st;
}

void plx_plan_free(plx_plan *plan) {
    free(plan->segments);
    plx_arena_free(&plan->arena);
    *plan = (plx_plan){0};
}
