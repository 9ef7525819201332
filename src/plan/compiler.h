/* What the passes of the plan compiler share. Those that give no status note a lack of memory in
 * the plan's arena. */
#ifndef PLX_PLAN_COMPILER_H
#define PLX_PLAN_COMPILER_H

#include "plan/plan.h"

typedef struct plx_compiler {
    plx_plan *plan;
    const plx_net *given; /* plan->net may be a view of it, with the state as further units */
    plx_fan_in links;
    uint32_t *stage_of, *slot_of; /* by unit */
    plx_unit first_sparse;
    bool reads_sparse_slots; /* so the sparse inputs cannot be gathered */
    plx_arena scratch;
} plx_compiler;

/* unroll.c: the first makes plan->net, and the second plan->carry, once the units have slots. */
plx_status plx_unroll_step(plx_compiler *compiler, plx_error *err);
plx_status plx_unroll_carry(plx_compiler *compiler, plx_error *err);

plx_status plx_lower_stages(plx_compiler *compiler, plx_error *err);
bool plx_lower_products(plx_compiler *compiler);
/* In place of those two. It leaves the plan without stages unless the net is in plain layers. */
void plx_lower_delays(plx_compiler *compiler);

/* In place of those two and of unroll.c. */
struct plx_cells;
void plx_lower_cells(plx_compiler *compiler, const struct plx_cells *cells);

void plx_list_forward(plx_plan *plan);
void plx_derive_backward(plx_plan *plan);
/* Fills in plan->deltas and plan->gradients. */
void plx_defer_gradients(plx_plan *plan);
plx_status plx_split_ranks(plx_plan *plan, plx_error *err);
void plx_fuse(plx_ops *ops);

/* Appends a stage, and gives its units their slots. */
plx_stage *plx_add_stage(plx_compiler *compiler, const plx_unit *units, size_t count, size_t steps);

void plx_add_op(plx_plan *plan, plx_ops *ops, plx_op op);

static inline plx_op plx_op_into(plx_op_kind kind, const plx_stage *stage) {
    return (plx_op){
        .kind = kind, .to = plx_stage_range(stage), .target = stage, .segment = stage->biases};
}

/* These add a segment in which nothing is trainable yet, with origins unless the net holds it at
 * `first`. */
bool plx_add_segment(plx_plan *plan, size_t size, plx_address first, size_t *index);
bool plx_add_matrix(plx_plan *plan, size_t n_sources, size_t n_targets, plx_address first,
                    size_t *index);

void plx_segment_put(plx_segment *segment, size_t place, plx_address address, bool is_trainable);

/* Drops the mask if all of its `count` weights are trainable. */
void plx_segment_finish(plx_segment *segment, size_t count);
/* patterns.c: may turn a sparse product into a scale, a pool or a broadcast. */
void plx_match_pattern(const plx_plan *plan, plx_op *op);

#endif
