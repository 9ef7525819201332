/* What the passes of the plan compiler share. */
#ifndef PLX_PLAN_COMPILER_H
#define PLX_PLAN_COMPILER_H

#include "plan/plan.h"

typedef struct plx_compiler {
    plx_plan *plan;
    plx_fan_in links;
    uint32_t *stage_of, *slot_of; /* by unit */
    plx_arena scratch;
} plx_compiler;

plx_status plx_compile_stages(plx_compiler *compiler, plx_error *err);
bool plx_compile_blocks(plx_compiler *compiler);

/* Adds a segment in which nothing is live yet, with origins unless the net holds it at `first`. */
bool plx_add_segment(plx_plan *plan, size_t size, plx_address first, size_t *index);

/* Puts a weight at a place of a segment. */
void plx_segment_put(plx_segment *segment, size_t place, plx_address address, bool is_live);

/* Drops the mask if all of its `count` weights are live. */
void plx_segment_finish(plx_segment *segment, size_t count);

#endif
