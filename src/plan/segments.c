/* Where a plan's weights come from. */
#include "plan/compiler.h"

bool plx_add_segment(plx_plan *plan, size_t size, plx_address first, size_t *index) {
    plx_segment segment = {.size = plx_padded(size), .first = first};
    segment.trainable = plx_arena_alloc(&plan->arena, segment.size / PLX_PANEL, sizeof(uint16_t));
    if (first == PLX_NOWHERE)
        segment.origins = plx_arena_alloc(&plan->arena, segment.size, sizeof *segment.origins);
    plan->arena.failed |=
        !plx_reserve(&plan->segments, &plan->segment_capacity, plan->n_segments + 1);
    if (plan->arena.failed) return false;
    for (size_t i = 0; segment.origins && i < segment.size; i++) segment.origins[i] = PLX_NOWHERE;
    *index = plan->n_segments++;
    plan->segments[*index] = segment;
    return true;
}

bool plx_add_matrix(plx_plan *plan, size_t n_sources, size_t n_targets, plx_address first,
                    size_t *index) {
    size_t height = plx_padded(n_sources);
    if (!plx_add_segment(plan, height * plx_padded(n_targets), first, index)) return false;
    plan->segments[*index].height = height;
    plan->segments[*index].pitch = height * PLX_PANEL;
    return true;
}

void plx_segment_put(plx_segment *segment, size_t place, plx_address address, bool is_trainable) {
    if (segment->origins) segment->origins[place] = address;
    plx_mask_put(segment->trainable, place, is_trainable);
}

void plx_segment_finish(plx_segment *segment, size_t count) {
    for (size_t i = 0; i < segment->size / PLX_PANEL; i++)
        count -= (size_t)__builtin_popcount(segment->trainable[i]);
    if (!count) segment->trainable = NULL;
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
