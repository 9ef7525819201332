/* Inside the CPU back end. It takes a tile of rows through a plan's operations while they are in
 * cache.
 *
 * A batch of many rows is cut into parts, whose number depends on the shapes alone, and the parts'
 * gradients are summed in order. Workers take whole parts if there are enough. If not, they share
 * each product of a large net by units, and any other net as phases.c does. Neither changes a sum.
 */
#ifndef PLX_BACKEND_CPU_CPU_H
#define PLX_BACKEND_CPU_CPU_H

#include "backend/backend.h"
#include "kernels/cpu/net.h"

enum {
    PLX_MAX_PARTS = 32,
    PLX_MAX_PREFETCHES = 4096,
    PLX_CACHED_WORK = 1 << 17, /* this many weights stay in the second-level cache beside a tile */
    PLX_STRIP = 4,             /* panels that are finished together, while they are in cache */
    PLX_STEP_ROWS = 48,        /* sources whose gradient is made and spent together */
    PLX_MAX_DEFERRED = 48      /* patterns whose steps may wait in per-pattern learning */
};

/* Multiply-adds below which handing work to another core costs more than it saves. */
#define PLX_WORTH_SHARING ((size_t)1 << 21)

/* A plan's segment in memory. */
typedef struct plx_planes {
    float *weights, *states[PLX_MAX_STATES];
    size_t gradient;   /* its offset in a gradient */
    float *transposed; /* in a small net: room for W^T, where deltas go back through it */
    plx_tuning tuning;
    bool is_deferred; /* by online.c, in the call under way */
} plx_planes;

/* One thread's memory. */
typedef struct plx_workspace {
    float *values, *derivatives, *deltas, *head_deltas; /* a frame's */
    float *columns; /* the values again, where inference transposes them */
    float *packed;  /* in a large or split net, one stage's rows without gaps */
    float *scratch; /* for one kernel call or two */
    float *head;    /* room for the loss of a row */
    const void **prefetch_list;
    plx_prefetches prefetches;
    bool *skipped;      /* by output, for the last row */
    uint16_t *learning; /* the same by panel, for one stage */
} plx_workspace;

/* Some panels of a dense or gathered product's targets, by some of its sources; or all the weights
 * of another operation. */
typedef struct plx_weight_block {
    const plx_op *op;
    size_t panel, n_panels, source, n_sources;
} plx_weight_block;

typedef struct plx_cpu {
    plx_backend base;
    plx_backend_setup setup;
    const plx_kernels *kernels;
    plx_plan plan;
    plx_planes *planes;     /* by segment */
    plx_workspace *workers; /* by worker of the pool */
    size_t tile_rows;
    bool reads_in_place, writes_in_place; /* whether inference may use the caller's rows */
    bool learns_in_place;                 /* whether learning may read them too */
    bool is_chain;
    plx_tiny_net tiny;    /* without layers, unless the chain is tiny */
    bool is_large;        /* its weights do not stay in the second-level cache */
    float *column_biases; /* by slot, 16 times each; NULL unless inference takes rows as columns */
    size_t gradient_size, small_size; /* all but dense products come first, and are `small` */
    float *small_gradient;
    float *link_values; /* laid out like it: in learning by rows, what each sparse link carried */
    uint16_t *small_mask;
    float *overlaps;             /* the products of deferred rows with each other */
    uint32_t *nonzero;           /* the inputs of one row that are not 0 */
    float *percolation;          /* three rows of slots */
    float *parts[PLX_MAX_PARTS]; /* gradients, allocated when first needed */
    size_t n_parts_used;
    float *states;            /* of the tracks, for a plan with steps */
    plx_weight_block *blocks; /* for phases.c, if it suits the plan */
    size_t n_blocks;
    plx_floats frame;
    plx_arena arena;
} plx_cpu;

/* A frame that stays in cache on its way through the plan. */
typedef struct plx_tile {
    plx_frame at;
    plx_cpu *cpu;
    plx_workspace *space;
    plx_pool *pool; /* to share large products with; NULL within a task */
    /* The caller's rows, where dense and thin products use them in place of slots; else NULL. */
    const float *inputs;
    float *outputs;
    double *loss;
    float *gradient;
    bool adds;                 /* to the gradient */
    bool has_transposed;       /* the planes' transposed weights are up to date */
    bool is_alone;             /* one row, whose sums may run in any fixed order */
    bool keeps_links;          /* one row, whose step follows before any other row goes forward */
    bool has_later_step;       /* in a plan with steps */
    struct plx_online *online; /* see online.c */
} plx_tile;

/* Runs an operation, with any that it fuses, and gives the next. */
typedef const plx_op *(*plx_op_fn)(const plx_tile *tile, const plx_op *op);
#define PLX_CPU_OP(name) const plx_op *plx_cpu_##name(const plx_tile *tile, const plx_op *op)

/* tiles.c */
extern const plx_op_fn plx_cpu_ops[PLX_N_OP_KINDS][PLX_N_PASSES];

static inline void plx_tile_run(const plx_tile *tile, const plx_op *op, size_t count) {
    for (const plx_op *end = op + count; op < end;) op = plx_cpu_ops[op->kind][op->pass](tile, op);
}

plx_tile plx_tile_start(plx_cpu *cpu, size_t worker, plx_pool *pool, const plx_rows *rows,
                        const plx_objective *objective, bool learns);

static inline plx_area plx_tile_area(const plx_tile *tile, size_t n_panels) {
    return (plx_area){tile->at.n_rows, n_panels, tile->cpu->plan.stride};
}

/* Zeroes some slots in the rows from `first` up to `end`. */
void plx_clear_range(const plx_cpu *cpu, plx_range range, float *rows, size_t first, size_t end);

/* Has the tile's products prefetch the rows' targets or the room for their `outputs`, and then the
 * inputs of as many rows as follow. */
void plx_tile_look_ahead(const plx_tile *tile, const float *outputs);

/* Runs `run` on strips of panels that cover n_panels, on the pool if the work is worth it. */
typedef void (*plx_strip_fn)(const void *job, size_t first, size_t n_panels, plx_workspace *space);
void plx_for_strips(const plx_tile *tile, size_t n_panels, size_t work, plx_strip_fn run,
                    const void *job);

/* Where an operation reads its values, and where it writes them. */
typedef struct plx_slot_rows {
    float *first;
    size_t stride;
} plx_slot_rows;

static inline plx_slot_rows plx_source_rows(const plx_tile *tile, const plx_op *op) {
    if (tile->inputs && op->source->role == PLX_STAGE_INPUT)
        return (plx_slot_rows){(float *)tile->inputs + op->from.slot, op->source->count};
    return (plx_slot_rows){tile->at.values + op->from.slot, tile->cpu->plan.stride};
}

static inline plx_slot_rows plx_target_rows(const plx_tile *tile, const plx_op *op) {
    if (tile->outputs && op->target->columns) return (plx_slot_rows){tile->outputs, op->to.count};
    return (plx_slot_rows){tile->at.values + op->to.slot, tile->cpu->plan.stride};
}

static inline float *plx_weights_of(const plx_tile *tile, const plx_op *op) {
    return tile->cpu->planes[op->segment].weights;
}

static inline float *plx_gradient_of(const plx_tile *tile, const plx_op *op) {
    return tile->gradient + tile->cpu->planes[op->segment].gradient;
}

/* A dense product's share of its targets' sums, for all the tile's rows. */
static inline plx_product plx_forward_product(const plx_tile *tile, const plx_op *op) {
    plx_slot_rows from = plx_source_rows(tile, op), to = plx_target_rows(tile, op);
    return (plx_product){.n_rows = tile->at.n_rows,
                         .n_panels = plx_panels(op->to),
                         .depth = op->from.count,
                         .a = from.first,
                         .a_row = from.stride,
                         .a_depth = 1,
                         .b = plx_weights_of(tile, op),
                         .b_depth = PLX_PANEL,
                         .b_panel = tile->cpu->plan.segments[op->segment].pitch,
                         .c = to.first,
                         .c_row = to.stride,
                         .c_panel = PLX_PANEL,
                         .scale = 1,
                         .cold = tile->cpu->is_large ? PLX_COLD_B : PLX_ALL_WARM};
}

/* Its gradient, values^T deltas, into `to`. */
static inline plx_product plx_gradient_product(const plx_tile *tile, const plx_op *op, float *to) {
    return (plx_product){.n_rows = op->from.count,
                         .n_panels = plx_panels(op->to),
                         .depth = tile->at.n_rows,
                         .a = tile->at.values + op->from.slot,
                         .a_row = 1,
                         .a_depth = tile->cpu->plan.stride,
                         .b = tile->at.deltas + op->to.slot,
                         .b_depth = tile->cpu->plan.stride,
                         .b_panel = PLX_PANEL,
                         .c = to,
                         .c_row = PLX_PANEL,
                         .c_panel = plx_padded(op->from.count) * PLX_PANEL,
                         .scale = 1};
}

/* A step for n_rows rows of 16 weights of a segment, from row `first` of its memory on. */
static inline plx_step_job plx_segment_step(const plx_cpu *cpu, size_t index, size_t first,
                                            size_t n_rows, const float *gradient,
                                            const plx_step *step) {
    const plx_planes *planes = &cpu->planes[index];
    const plx_segment *segment = &cpu->plan.segments[index];
    size_t n_states = cpu->setup.n_states, at = first * PLX_PANEL;
    _Static_assert(PLX_MAX_STATES == 2, "a loop over the states would keep the job in memory");
    return (plx_step_job){.n_rows = n_rows,
                          .weights = planes->weights + at,
                          .states = {n_states > 0 ? planes->states[0] + at : NULL,
                                     n_states > 1 ? planes->states[1] + at : NULL},
                          .gradient = gradient,
                          .trainable = segment->trainable ? segment->trainable + first : NULL,
                          .columns = PLX_ALL_COLUMNS,
                          .coefficients = segment->is_bias ? step->biases : step->links,
                          .tuning = planes->tuning};
}

/* Where a gradient that can only be added to starts, and where any small one ends: it makes the
 * tile's step, if there is one. */
float *plx_gradient_begin(const plx_tile *tile, const plx_op *op);
const plx_op *plx_gradient_end(const plx_tile *tile, const plx_op *op);

/* The step of a stage's biases. */
void plx_step_biases(const plx_tile *tile, const plx_op *op, const float *gradient);

/* units.c */
PLX_CPU_OP(input);
PLX_CPU_OP(constant);
PLX_CPU_OP(state);
PLX_CPU_OP(activate);
PLX_CPU_OP(activate_backward);
PLX_CPU_OP(bias_gradient);
PLX_CPU_OP(normalise);
PLX_CPU_OP(normalise_backward);
PLX_CPU_OP(dropout);
PLX_CPU_OP(softmax);
PLX_CPU_OP(emit);
PLX_CPU_OP(clear);
PLX_CPU_OP(all_reduce);
void plx_activate_strip(const plx_tile *tile, const plx_op *op, size_t first, size_t n_panels);
void plx_dropout_strip(const plx_tile *tile, const plx_op *op, size_t first, size_t n_panels);
/* to = or += factor times the column sums of some rows of deltas. */
void plx_sum_deltas(const plx_kernels *kernels, plx_area area, const float *deltas, float *to,
                    float factor, bool adds);

/* dense.c */
PLX_CPU_OP(dense);
PLX_CPU_OP(dense_backward);
PLX_CPU_OP(dense_gradient);
/* The same as plx_cpu_dense, but `done` may be one of those that fuse, whose share is in place. */
const plx_op *plx_dense_forward(const plx_tile *tile, const plx_op *op, const plx_op *done);
void plx_transpose_panels(const plx_cpu *cpu, const plx_op *op, size_t first, size_t n_panels,
                          float *to);
void plx_transpose_weights(const plx_cpu *cpu);
void plx_dense_gradient_block(const plx_tile *tile, const plx_weight_block *block,
                              plx_workspace *space);

/* thin.c, sparse.c, blocks.c, gather.c, convolution.c */
PLX_CPU_OP(thin);
PLX_CPU_OP(thin_backward);
PLX_CPU_OP(thin_gradient);
PLX_CPU_OP(sparse);
PLX_CPU_OP(sparse_backward);
PLX_CPU_OP(sparse_gradient);
PLX_CPU_OP(join);
PLX_CPU_OP(join_backward);
PLX_CPU_OP(scale);
PLX_CPU_OP(scale_backward);
PLX_CPU_OP(scale_gradient);
PLX_CPU_OP(broadcast);
PLX_CPU_OP(broadcast_gradient);
PLX_CPU_OP(pool);
PLX_CPU_OP(pool_backward);
PLX_CPU_OP(pool_gradient);
PLX_CPU_OP(gather);
PLX_CPU_OP(gather_gradient);
void plx_gather_gradient_block(const plx_tile *tile, const plx_weight_block *block);
PLX_CPU_OP(convolution);
PLX_CPU_OP(convolution_backward);
PLX_CPU_OP(convolution_gradient);

/* cells.c */
PLX_CPU_OP(cell);
PLX_CPU_OP(cell_backward);
PLX_CPU_OP(cell_gradient);
/* All passes that the tile asks for. */
void plx_cpu_run_steps(const plx_tile *tile);
void plx_cpu_exchange_states(plx_backend *backend, float *states, size_t n_tracks, bool is_inward);

/* loss.c */
PLX_CPU_OP(loss);
PLX_CPU_OP(loss_backward);

/* percolate.c */
void plx_percolation_start(const plx_tile *row);
PLX_CPU_OP(percolate);

/* chain.c */
bool plx_is_chain(const plx_plan *plan);
bool plx_chain_gains_by_columns(const plx_plan *plan);
void plx_chain_spread_biases(const plx_cpu *cpu);
void plx_chain_infer_row(plx_cpu *cpu, const float *inputs, float *outputs);
void plx_chain_forward_columns(const plx_tile *tile);

/* tiny.c. The second gives false, and does nothing, for a net or a step that it does not suit. */
void plx_tiny_describe(plx_cpu *cpu);
bool plx_tiny_learn_each(plx_cpu *cpu, const plx_rows *rows, const plx_objective *objective,
                         const plx_step *step);

/* batches.c */
typedef struct plx_batch {
    plx_cpu *cpu;
    const plx_rows *rows;
    const plx_objective *objective;
    const plx_step *step; /* to make once the gradient is whole; or NULL */
    bool is_fused;        /* it is one tile, which spends each gradient as it makes it */
    bool learns, has_transposed;
    size_t n_parts;
    plx_pool *pool; /* for the tiles, where the parts do not use it */
    float *outputs;
    double *losses; /* by part */
} plx_batch;

static inline plx_rows plx_share_of(const plx_rows *rows, size_t index, size_t count) {
    size_t first = rows->count * index / count;
    return plx_rows_slice(rows, first, rows->count * (index + 1) / count - first);
}

/* Whether equal tasks keep that many workers four fifths busy. */
static inline bool plx_fills(size_t n_tasks, size_t n_workers) {
    return 5 * n_tasks >= 4 * plx_round_up(n_tasks, n_workers);
}

size_t plx_usual_height(const plx_cpu *cpu);
size_t plx_count_tiles(const plx_batch *batch, const plx_rows *part);
/* Says where the gradient of a part's nth tile goes. */
void plx_direct_gradient(plx_tile *tile, const plx_batch *batch, size_t part, size_t n);
/* Sums n_rows rows of 16 of a segment's gradient over the parts, and steps them. */
void plx_step_rows(const plx_cpu *cpu, size_t segment, size_t first, size_t n_rows, size_t n_parts,
                   const plx_step *step);
void plx_cpu_infer(plx_backend *backend, const float *inputs, const plx_sparse_rows *sparse,
                   size_t count, float *outputs);
void plx_cpu_test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective);
bool plx_cpu_accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective);
bool plx_cpu_learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                   const plx_step *step);
void plx_cpu_take_gradient(plx_backend *backend, plx_params *gradient);
void plx_cpu_run(plx_backend *backend, const plx_op *ops, size_t count, const plx_frame *frame);

/* phases.c. The last gives false, and does nothing, for a batch that it does not suit. */
void plx_phases_set_up(plx_cpu *cpu);
void plx_transpose_blocks(plx_cpu *cpu);
bool plx_learn_in_phases(const plx_batch *batch);

/* online.c */
void plx_cpu_learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                        const plx_step *step);
/* As plx_tile_run, for one row with a step. */
void plx_online_run(plx_tile *row, const plx_op *ops, size_t count);

/* Which outputs learn from the row, if the operation's step must leave the others alone; or NULL.
 * For plain descent, a skipped output's delta of 0 is enough. */
static inline const uint16_t *plx_online_mask(const plx_tile *row, const plx_op *op) {
    const plx_stage *stage = op->target;
    return row->online && stage->columns && !stage->is_read && stage->steps == 1 &&
                   row->at.objective->tolerance >= 0 && row->at.step->kind != PLX_STEP_sgd
               ? row->space->learning
               : NULL;
}

#endif
