/* Inside the CPU back end. It takes a tile of patterns through all stages while they are in cache.
 *
 * Threads share the work in one of two ways. A batch of many rows is cut into parts, whose number
 * depends on the shapes alone, and the parts' gradients are summed in order. Otherwise each large
 * product is cut by units, which changes no sum at all. */
#ifndef PLX_BACKEND_CPU_CPU_H
#define PLX_BACKEND_CPU_CPU_H

#include "backend/backend.h"
#include "backend/cpu/kernels.h"
#include "plan/plan.h"

enum {
    PLX_MOST_PARTS = 32,
    PLX_MOST_WISHES = 4096,
    PLX_CACHED_WORK = 1 << 17, /* so many weights stay in the second-level cache beside a tile */
    PLX_STRIP = 4,             /* panels that are finished together, while they are in cache */
    PLX_STEP_ROWS = 48,        /* sources whose gradient is made and spent together */
    PLX_MOST_DEFERRED = 48     /* patterns whose steps may wait in per-pattern learning */
};

/* Multiply-adds below which handing work to another core costs more than it saves. */
#define PLX_WORTH_SHARING ((size_t)1 << 21)

/* A plan's segment in memory. */
typedef struct plx_planes {
    float *weights, *states[PLX_MOST_STATES];
    size_t gradient; /* its offset in a gradient */
    float *turned;   /* in a small net: room for W^T, where errors go back through the block */
} plx_planes;

/* One thread's memory. */
typedef struct plx_workspace {
    float *values, *slopes, *deltas; /* rows of slots */
    float *columns;                  /* the values again, where recall turns them */
    float *packed;      /* in a large net, one stage's values in runs of PLX_STEP_ROWS sources */
    float *scratch;     /* for one kernel call or two */
    float *head;        /* outputs, slopes and targets of a row */
    float *head_deltas; /* for each row, where the head is not plain */
    const void **wish_list;
    plx_wishes wishes;
    bool *skipped;      /* by output, for the last row judged */
    uint16_t *learning; /* the same by panel, for one stage */
} plx_workspace;

typedef struct plx_cpu {
    plx_backend base;
    plx_backend_setup setup;
    const plx_kernels *kernels;
    plx_plan plan;
    plx_planes *planes;   /* by segment */
    plx_workspace *lanes; /* by lane of the pool */
    size_t stride, tile_rows;
    bool reads_in_place, writes_in_place; /* whether recall may do that */
    bool learns_in_place;                 /* whether learning may read the caller's rows too */
    bool is_chain;
    plx_tiny_net tiny;    /* without layers, unless the chain is tiny */
    bool is_large;        /* its weights do not stay in the second-level cache */
    float *turned_biases; /* by slot, 16 times each; NULL unless recall turns rows into columns */
    size_t gradient_size, small_size; /* biases and listed links come first, and are `small` */
    float *small_gradient;
    uint16_t *small_live;
    float *overlaps;                /* the products of deferred patterns with each other */
    uint32_t *nonzero;              /* the inputs of one pattern that are not 0 */
    const plx_block **input_blocks; /* by stage: the one that per-pattern learning treats apart */
    float *percolation;             /* three rows of slots */
    float *parts[PLX_MOST_PARTS];   /* gradients, allocated when first needed */
    size_t n_parts_used;
    plx_arena arena;
} plx_cpu;

/* Some rows of a workspace, on their way through the plan. */
typedef struct plx_tile {
    plx_cpu *cpu;
    plx_workspace *space;
    plx_pool *pool; /* to share large products with; NULL within a task */
    size_t n_rows;
    float *values, *slopes, *deltas; /* the first row's; the last two are NULL in recall */
    /* The caller's rows, where dense and thin blocks use them in place of slots; else NULL. */
    const float *inputs;
    float *outputs;
    float flat_spot;
    bool has_turned; /* the planes' turned weights are up to date */
    bool is_online;  /* one row, whose sums may run in any fixed order */
} plx_tile;

plx_tile plx_tile_start(plx_cpu *cpu, size_t lane, plx_pool *pool, size_t n_rows,
                        const plx_objective *learning);

static inline plx_area plx_tile_area(const plx_tile *tile, size_t n_panels) {
    return (plx_area){tile->n_rows, n_panels, tile->cpu->stride};
}

/* Zeroes a stage's slots in the rows from `first` up to `end`. */
void plx_clear_stage(const plx_cpu *cpu, const plx_stage *stage, float *rows, size_t first,
                     size_t end);

/* Has the tile's products fetch the rows' targets or the room for their `outputs`, and then the
 * inputs of as many rows as follow. */
void plx_tile_look_ahead(const plx_tile *tile, const plx_rows *rows, const float *outputs);

/* Runs `run` on strips of panels that cover n_panels, on the pool if the work is worth it. */
typedef void (*plx_strip_fn)(const void *job, size_t first, size_t n_panels, plx_workspace *space);
void plx_for_strips(const plx_tile *tile, size_t n_panels, size_t work, plx_strip_fn run,
                    const void *job);

/* Where a stage's values are read, and where they are written. */
typedef struct plx_stage_rows {
    float *first;
    size_t stride;
} plx_stage_rows;

static inline plx_stage_rows plx_source_rows(const plx_tile *tile, const plx_stage *stage) {
    if (tile->inputs && stage == tile->cpu->plan.stages)
        return (plx_stage_rows){(float *)tile->inputs, stage->count};
    return (plx_stage_rows){tile->values + stage->slot, tile->cpu->stride};
}

static inline plx_stage_rows plx_target_rows(const plx_tile *tile, const plx_stage *stage) {
    if (tile->outputs && stage->columns) return (plx_stage_rows){tile->outputs, stage->count};
    return (plx_stage_rows){tile->values + stage->slot, tile->cpu->stride};
}

/* A dense block's share of its stage's sums, for all the tile's rows. */
static inline plx_product plx_forward_product(const plx_tile *tile, const plx_stage *stage,
                                              const plx_block *block) {
    plx_stage_rows from = plx_source_rows(tile, block->source), to = plx_target_rows(tile, stage);
    return (plx_product){.n_rows = tile->n_rows,
                         .n_panels = plx_stage_panels(stage),
                         .depth = block->source->count,
                         .a = from.first,
                         .a_row = from.stride,
                         .a_depth = 1,
                         .b = tile->cpu->planes[block->segment].weights,
                         .b_depth = PLX_PANEL,
                         .b_panel = plx_padded(block->source->count) * PLX_PANEL,
                         .c = to.first,
                         .c_row = to.stride,
                         .c_panel = PLX_PANEL,
                         .scale = 1,
                         .cold = tile->cpu->is_large ? PLX_COLD_B : PLX_ALL_WARM};
}

/* forward.c */
void plx_tile_fetch(const plx_tile *tile, const plx_rows *rows);
/* `done` is NULL, or a block whose share is in the slots already. */
void plx_stage_forward(const plx_tile *tile, const plx_stage *stage, const plx_block *done);
void plx_tile_forward(const plx_tile *tile, const plx_rows *rows);

/* chain.c */
bool plx_is_chain(const plx_plan *plan);
bool plx_chain_gains_by_turning(const plx_plan *plan);
void plx_chain_spread_biases(const plx_cpu *cpu);
void plx_chain_recall_row(plx_cpu *cpu, const float *inputs, float *outputs);
void plx_chain_forward_turned(const plx_tile *tile, const plx_rows *rows);

/* tiny.c. The second gives false, and does nothing, for a net or a step that it does not suit. */
void plx_tiny_describe(plx_cpu *cpu);
bool plx_tiny_learn_each(plx_cpu *cpu, const plx_rows *rows, const plx_objective *objective,
                         const plx_step *step);

/* thin.c */
void plx_thin_forward(const plx_tile *tile, const plx_stage *stage, const plx_block *block);
void plx_thin_backward(const plx_tile *tile, const plx_stage *stage, const plx_block *block);
void plx_thin_gradient(const plx_tile *tile, const plx_stage *stage, const plx_block *block,
                       float *gradient);

/* listed.c: any block but a dense one. */
void plx_listed_forward(const plx_tile *tile, const plx_stage *stage, const plx_block *block);
void plx_listed_backward(const plx_tile *tile, const plx_stage *stage, const plx_block *block);
void plx_listed_gradient(const plx_tile *tile, const plx_stage *stage, const plx_block *block,
                         float *gradient);

/* judge.c: gives the loss. When learning, it also starts the deltas. */
double plx_tile_judge(const plx_tile *tile, const plx_rows *rows, const plx_objective *objective);
/* Completes a stage's deltas, once all its readers have sent their errors back. */
void plx_stage_deltas(const plx_tile *tile, const plx_stage *stage);

/* backward.c */
void plx_cpu_turn_weights(const plx_cpu *cpu);
void plx_block_backward(const plx_tile *tile, const plx_stage *stage, const plx_block *block);
/* A dense block's gradient, values^T deltas, over the tile's rows, into `to`. */
plx_product plx_gradient_product(const plx_tile *tile, const plx_stage *stage,
                                 const plx_block *block, float *to);
/* The backward pass, which either makes the step as it goes or writes or adds to a gradient. */
void plx_tile_step(const plx_tile *tile, const plx_step *step);
void plx_tile_gradient(const plx_tile *tile, float *gradient, bool adds);

/* A step for n_rows rows of 16 weights of a segment, from row `first` on. */
static inline plx_step_job plx_segment_step(const plx_cpu *cpu, size_t segment, size_t first,
                                            size_t n_rows, const float *gradient, const float *k) {
    const plx_planes *planes = &cpu->planes[segment];
    const uint16_t *live = cpu->plan.segments[segment].live;
    plx_step_job job = {.n_rows = n_rows,
                        .weights = planes->weights + first * PLX_PANEL,
                        .gradient = gradient,
                        .live = live ? live + first : NULL,
                        .columns = PLX_ALL_COLUMNS,
                        .coefficients = k};
    for (size_t s = 0; s < cpu->setup.n_states; s++)
        job.states[s] = planes->states[s] + first * PLX_PANEL;
    return job;
}

/* percolate.c: turns a stage's deltas into what it learns from, once they have been sent back. */
void plx_percolation_start(const plx_tile *row, const plx_rows *pattern, float tolerance);
void plx_stage_percolate(const plx_tile *row, const plx_stage *stage);

/* batches.c */
void plx_cpu_recall(plx_backend *backend, const float *inputs, size_t count, float *outputs);
void plx_cpu_test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective);
bool plx_cpu_accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective);
bool plx_cpu_learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                   const plx_step *step);
void plx_cpu_take_gradient(plx_backend *backend, plx_params *gradient);

/* online.c */
void plx_cpu_learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                        const plx_step *step);
/* The backward pass and the step for one row that has been through the forward pass. */
void plx_row_learn(const plx_tile *row, const plx_rows *pattern, const plx_objective *objective,
                   const plx_step *step);

#endif
