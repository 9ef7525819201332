/* A plan is a net as a list of typed operations. It holds no weights, only where they come from,
 * and lasts until the net's structure changes.
 *
 * Units of one depth, function and group form a stage. For each row of data a back end keeps three
 * rows of slots: values, derivatives and deltas. A stage is a run in them that starts on a multiple
 * of 16.
 *
 * The passes, in order: unroll.c makes one time step of a recurrent net; stages.c and products.c,
 * or delays.c or cells.c, lower the graph; forward.c lists the operations; backward.c derives the
 * backward pass; split.c divides the list among ranks; fuse.c joins neighbours. */
#ifndef PLX_PLAN_PLAN_H
#define PLX_PLAN_PLAN_H

#include "graph/fan_in.h"
#include "graph/head.h"
#include "math/activations.h"
#include "math/cells.h"
#include "plan/operations.h"
#include "runtime/collectives.h"

/* A run of weights in the order in which a kernel reads them. */
typedef struct plx_segment {
    size_t size;          /* a multiple of 16 */
    plx_address first;    /* where the net holds this very run; else PLX_NOWHERE, and then: */
    plx_address *origins; /* the address of each weight, or PLX_NOWHERE for one that is always 0 */
    uint16_t *trainable;  /* a bit for each weight; NULL for all */
    bool is_bias;
    /* For a matrix: its padded sources, and the floats from one panel to the next. The panels have
     * gaps only where the segment is one rank's part of a bundle. */
    size_t height, pitch;
} plx_segment;

typedef enum plx_stage_role {
    PLX_STAGE_INPUT,
    PLX_STAGE_SPARSE_INPUT, /* it takes no slots */
    PLX_STAGE_CONSTANT,
    PLX_STAGE_STATE,
    PLX_STAGE_COMPUTED
} plx_stage_role;

typedef struct plx_op plx_op;

typedef struct plx_range {
    size_t slot, count;
} plx_range;

typedef struct plx_stage {
    size_t slot, count;
    size_t steps; /* in a time-delay net: N times `count` units, each step padded; else 1 */
    const plx_unit *units;
    uint32_t group; /* of its first unit */
    plx_stage_role role;
    plx_act act;
    plx_extra extra;
    bool is_irregular;                 /* its units are more than weighted sums */
    bool is_read;                      /* some link leaves it */
    bool takes_deltas;                 /* in the backward pass */
    uint16_t *emitters[PLX_N_OUTPUTS]; /* who has each output function but identity; NULL: none */
    uint32_t *columns; /* with outputs: each unit's place among the net's, or PLX_NO_SLOT */
    size_t biases;     /* a segment */
    plx_op *products;  /* into it, the dense ones first */
    size_t n_products;
    plx_range cell_state; /* empty but for a layer of gated cells, whose `steps` are its blocks */
    plx_cell_kind cell;
} plx_stage;

/* Its fields are those of the forward pass, whatever its own is. */
struct plx_op {
    plx_op_kind kind;
    plx_pass pass;
    bool adds;  /* to what is there, in place of overwriting it */
    bool fuses; /* the next one finishes the same slots, and may run in the same sweep */
    plx_range from, to;
    const plx_stage *source, *target; /* no source: the links come from several stages */
    size_t segment;
    /* CSR: target t has the links from starts[t] up to starts[t + 1], each from a slot. */
    uint32_t *starts, *slots;
    /* A join's target t is described from ports[ports[t]] on, as plx_join_unit reads it. For true
     * gradients, link n has the slot partials[n] for its derivatives. */
    uint32_t *ports, *partials;
    uint32_t first_unit;          /* for dropout: a number for the first of `to` */
    size_t advance;               /* of a convolution's window, from step to step */
    const plx_collectives *peers; /* to sum the result with */
};

typedef struct plx_ops {
    plx_op *at;
    size_t count, capacity;
} plx_ops;

/* Where a gradient comes from. */
typedef enum plx_recurrence {
    PLX_FEED_FORWARD,
    PLX_BY_CONTEXTS, /* context units are further inputs, and no error goes through them */
    PLX_SLIDING,     /* all units step together, and each row's error goes `depth` steps back */
    PLX_UNFOLDED     /* in the net's own order, with one backward pass for `depth` steps */
} plx_recurrence;

/* The next state[c] = output(activation(the sum of its links, bias)). Where all units step
 * together, that is a plain copy. */
typedef struct plx_carrier {
    plx_unit unit;
    uint32_t end; /* of its links, which start at the last carrier's end */
    plx_act act;
    plx_output output;
} plx_carrier;

/* What one time step hands to the next. */
typedef struct plx_carry {
    size_t count, slot; /* of the state */
    plx_carrier *carriers;
    uint32_t *slots;
    plx_address *addresses; /* PLX_NOWHERE for a weight of 1 */
    uint32_t *unit_slots;   /* by unit of the net; a context unit has its state's */
    bool by_contexts, takes_deltas;
    bool is_plain; /* all are sums, and none reads another */
    bool reads_outputs;
} plx_carry;

typedef struct plx_plan_options {
    plx_recurrence recurrence;
    size_t n_sparse; /* of the last inputs; the plan has 0 unless it gathers them all */
    bool learns;
    bool drops;         /* the hidden units, */
    uint32_t undropped; /* but for the groups that have a bit here */
    bool percolates;
    bool learns_as_sums; /* as SNNS does, in place of the true gradient of products and sites */
    /* What the device has: */
    bool has_thin;
    bool has_convolutions; /* without them, shared weights are listed for each use */
    /* Without tracks, gated cells are listed link by link. With them, the device takes rows in
     * groups of up to this many tracks times `steps`, step by step; or only in full groups. */
    size_t tracks, steps;
    bool fills_groups;
} plx_plan_options;

typedef struct plx_plan {
    const plx_net *net; /* for its structure alone; of a recurrent net, one time step */
    plx_plan_options options;
    plx_ops forward;
    /* For learning: the loss and all that follows it, with each gradient where it is first known.
     * Then the same in two lists, for a device that takes gradients after all deltas. */
    plx_ops backward, deltas, gradients;
    plx_carry carry; /* of gated cells, only the state's count and slot */
    /* 0, or for gated cells: `forward` runs for each of this many steps, then `deltas` for each in
     * reverse, and then `gradients` once, on the rows of all steps. */
    size_t steps;

    plx_stage *stages; /* each after its sources */
    plx_segment *segments;
    size_t n_stages, n_segments, segment_capacity;
    size_t n_slots, stride; /* of a row */
    size_t widest_stage;
    size_t work; /* multiply-adds for one row */
    plx_head head;
    uint32_t *output_slots;
    bool has_plain_head; /* the last stage is all the outputs, and takes no other deltas */
    bool has_tied_weights;
    bool is_borrowed;               /* a copy of a plan that someone else frees */
    const plx_collectives *sharers; /* of a split net: the ranks that have its other parts */
    plx_arena arena;
} plx_plan;

plx_status plx_plan_build(plx_plan *plan, const plx_net *net, const plx_plan_options *options,
                          plx_error *err);
void plx_plan_free(plx_plan *plan);

/* Fails if the plan needs what only the reference device has. */
plx_status plx_plan_check_compiled(const plx_plan *plan, plx_error *err);

const plx_stage *plx_stage_at(const plx_plan *plan, size_t slot);

/* Copies a segment's weights out of a set, and back into one. */
void plx_segment_read(const plx_segment *segment, const plx_params *from, float *to);
void plx_segment_write(const plx_segment *segment, const float *from, plx_params *to);

static inline plx_address plx_segment_address(const plx_segment *segment, size_t place) {
    return segment->origins ? segment->origins[place] : segment->first + (plx_address)place;
}

static inline bool plx_segment_trains(const plx_segment *segment, size_t place) {
    return !segment->trainable || plx_mask_has(segment->trainable, place);
}

static inline unsigned plx_op_rule(const plx_op *op) {
#define O(kind, rule) rule,
    static const uint8_t rules[] = {PLX_OPERATIONS(O)};
#undef O
    return rules[op->kind];
}

/* Link i of a product's target t, of plx_op_fan_in: its source, and its place in the segment. */
typedef struct plx_op_link {
    size_t slot, place;
} plx_op_link;

static inline size_t plx_op_fan_in(const plx_op *op, size_t t) {
    return op->starts ? op->starts[t + 1] - op->starts[t] : op->from.count;
}

static inline plx_op_link plx_op_link_at(const plx_op *op, size_t t, size_t i) {
    if (op->starts) return (plx_op_link){op->slots[op->starts[t] + i], op->starts[t] + i};
    return (plx_op_link){op->from.slot + i, plx_panel_index(op->from.count, i, t)};
}

static inline size_t plx_port_words(const plx_op *op) {
    size_t last = op->ports[op->to.count - 1];
    return last + 2 + 2 * (size_t)op->ports[last + 1];
}

/* PLX_OP_JOIN for one target in one row. `derivatives` is NULL unless it learns. */
static inline void plx_join_target(const plx_op *op, size_t t, const float *weights, float *values,
                                   float *derivatives) {
    plx_join_links links = {op->ports + op->ports[t], op->slots + op->starts[t], weights, values};
    plx_joined unit = plx_join_unit(links);
    values[op->to.slot + t] = unit.value;
    if (!derivatives || !op->partials) return;
    size_t first = op->partials[op->starts[t]];
    plx_join_partials(links, unit, values + first, derivatives + first);
}

static inline size_t plx_panels(plx_range range) { return plx_ceil_div(range.count, PLX_PANEL); }

static inline plx_range plx_stage_range(const plx_stage *stage) {
    return (plx_range){stage->slot, (stage->steps - 1) * plx_padded(stage->count) + stage->count};
}

#endif
