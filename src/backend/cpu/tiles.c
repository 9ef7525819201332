/* The CPU's table of operations, and what they share: tiles, prefetching and strips. */
#include "backend/cpu/cpu.h"

enum { CACHE_LINE = 64, FEWEST_ROWS_AHEAD = 4, LEAST_WORK_AHEAD = 2048 };

#define PRODUCT(name)                                                                              \
    { plx_cpu_##name, plx_cpu_##name##_backward, plx_cpu_##name##_gradient }

const plx_op_fn plx_cpu_ops[PLX_N_OP_KINDS][PLX_N_PASSES] = {
    [PLX_OP_INPUT] = {plx_cpu_input},
    [PLX_OP_CONSTANT] = {plx_cpu_constant},
    [PLX_OP_STATE] = {plx_cpu_state},
    [PLX_OP_DENSE] = PRODUCT(dense),
    [PLX_OP_THIN] = PRODUCT(thin),
    [PLX_OP_SPARSE] = PRODUCT(sparse),
    [PLX_OP_SCALE] = PRODUCT(scale),
    [PLX_OP_BROADCAST] = {plx_cpu_broadcast, plx_cpu_sparse_backward, plx_cpu_broadcast_gradient},
    [PLX_OP_POOL] = PRODUCT(pool),
    [PLX_OP_GATHER] = {plx_cpu_gather, NULL, plx_cpu_gather_gradient},
    [PLX_OP_JOIN] = {plx_cpu_join, plx_cpu_join_backward},
    [PLX_OP_CONVOLUTION] = PRODUCT(convolution),
    [PLX_OP_ACTIVATE] = {plx_cpu_activate, plx_cpu_activate_backward, plx_cpu_bias_gradient},
    [PLX_OP_NORMALISE] = {plx_cpu_normalise, plx_cpu_normalise_backward},
    [PLX_OP_CELL] = PRODUCT(cell),
    [PLX_OP_DROPOUT] = {plx_cpu_dropout},
    [PLX_OP_SOFTMAX] = {plx_cpu_softmax},
    [PLX_OP_EMIT] = {plx_cpu_emit},
    [PLX_OP_LOSS] = {plx_cpu_loss, plx_cpu_loss_backward},
    [PLX_OP_CLEAR] = {plx_cpu_clear, plx_cpu_clear},
    [PLX_OP_ALL_REDUCE] = {plx_cpu_all_reduce, plx_cpu_all_reduce},
    [PLX_OP_PERCOLATE] = {[PLX_BACKWARD] = plx_cpu_percolate}};

plx_tile plx_tile_start(plx_cpu *cpu, size_t worker, plx_pool *pool, const plx_rows *rows,
                        const plx_objective *objective, bool learns) {
    plx_workspace *space = &cpu->workers[worker];
    return (plx_tile){.at = {.n_rows = rows->count,
                             .rows = rows,
                             .values = space->values,
                             .derivatives = learns ? space->derivatives : NULL,
                             .deltas = learns ? space->deltas : NULL,
                             .head_deltas = space->head_deltas,
                             .objective = objective},
                      .cpu = cpu,
                      .space = space,
                      .pool = pool,
                      .loss = &cpu->base.loss_sum.loss,
                      .gradient = cpu->small_gradient};
}

void plx_clear_range(const plx_cpu *cpu, plx_range range, float *rows, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        memset(rows + i * cpu->plan.stride + range.slot, 0, plx_padded(range.count) * sizeof *rows);
}

float *plx_gradient_begin(const plx_tile *tile, const plx_op *op) {
    float *gradient = plx_gradient_of(tile, op);
    size_t size = tile->cpu->plan.segments[op->segment].size;
    if (!tile->adds) memset(gradient, 0, size * sizeof *gradient);
    return gradient;
}

/* A mask that the caller may narrow: what the job trains so far. */
static uint16_t *own_mask(const plx_cpu *cpu, plx_step_job *job) {
    for (size_t i = 0; i < job->n_rows; i++)
        cpu->small_mask[i] = job->trainable ? job->trainable[i] : PLX_ALL_COLUMNS;
    job->trainable = cpu->small_mask;
    return cpu->small_mask;
}

void plx_step_biases(const plx_tile *tile, const plx_op *op, const float *gradient) {
    size_t n_panels = plx_ceil_div(op->target->count, PLX_PANEL);
    plx_step_job job =
        plx_segment_step(tile->cpu, op->segment, 0, n_panels, gradient, tile->at.step);
    const uint16_t *learning = plx_online_mask(tile, op);
    uint16_t *mask = learning ? own_mask(tile->cpu, &job) : NULL;
    for (size_t j = 0; mask && j < n_panels; j++) mask[j] &= learning[j];
    tile->cpu->kernels->step[tile->at.step->kind](&job);
}

const plx_op *plx_gradient_end(const plx_tile *tile, const plx_op *op) {
    const plx_cpu *cpu = tile->cpu;
    if (!tile->at.step) return op + 1;
    size_t n_rows = cpu->plan.segments[op->segment].size / PLX_PANEL;
    plx_step_job job =
        plx_segment_step(cpu, op->segment, 0, n_rows, plx_gradient_of(tile, op), tile->at.step);
    const uint16_t *learning = plx_online_mask(tile, op);
    uint16_t *mask = learning ? own_mask(cpu, &job) : NULL;
    for (size_t t = 0; mask && t < op->to.count; t++)
        for (size_t i = plx_mask_has(learning, t) ? 0 : plx_op_fan_in(op, t); i--;)
            plx_mask_put(mask, plx_op_link_at(op, t, i).place, false);
    cpu->kernels->step[tile->at.step->kind](&job);
    return op + 1;
}

static void queue_prefetch(plx_workspace *space, const void *start, size_t bytes) {
    const void **end = space->prefetches.end;
    size_t room = (size_t)(space->prefetch_list + PLX_MAX_PREFETCHES - end);
    size_t count = plx_min(plx_ceil_div(bytes, CACHE_LINE), room);
    for (size_t i = 0; i < count; i++) end[i] = (const char *)start + i * CACHE_LINE;
    space->prefetches.end += count;
}

/* A row that is not next to the last may end in one more line than its size suggests. */
static void queue_row(plx_workspace *space, const void *row, size_t bytes) {
    size_t before = (uintptr_t)row % CACHE_LINE;
    queue_prefetch(space, (const void *)((uintptr_t)row - before), before + bytes);
}

static void queue_rows(plx_workspace *space, const plx_rows *rows, size_t first, size_t count,
                       const void *array, size_t stride, size_t width) {
    const char *bytes = array;
    if (!rows->order && stride == width) {
        queue_prefetch(space, bytes + (rows->first + first) * stride, count * stride);
        return;
    }
    for (size_t i = first; i < first + count; i++)
        queue_row(space, bytes + plx_row_at(rows, i) * stride, width);
}

/* The next tile's entries, and the starts that will find those of the tile after it. */
static void queue_sparse_rows(plx_workspace *space, const plx_rows *rows, size_t end) {
    const plx_sparse_rows *sparse = rows->sparse;
    for (size_t i = end; i < plx_min(end + rows->count, rows->count + rows->beyond); i++)
        queue_row(space, sparse->starts + plx_row_at(rows, i), 2 * sizeof *sparse->starts);
    for (size_t i = rows->count; i < end; i++) {
        size_t row = plx_row_at(rows, i), first = sparse->starts[row];
        size_t bytes = (sparse->starts[row + 1] - first) * sizeof(float);
        queue_row(space, sparse->columns + first, bytes);
        if (sparse->values) queue_row(space, sparse->values + first, bytes);
    }
}

void plx_tile_look_ahead(const plx_tile *tile, const float *outputs) {
    const plx_rows *rows = tile->at.rows;
    plx_workspace *space = tile->space;
    size_t answer = tile->cpu->plan.head.count * sizeof(float),
           cell = rows->floats ? sizeof(float) : 1;
    space->prefetches = (plx_prefetches){space->prefetch_list, space->prefetch_list};
    if (rows->count < FEWEST_ROWS_AHEAD || tile->cpu->plan.work < LEAST_WORK_AHEAD) return;
    if (tile->cpu->plan.work <= 4 * plx_dense_width(rows)) return; /* no product could fetch them */
    if (outputs) queue_prefetch(space, outputs, rows->count * answer);
    if (rows->targets) queue_rows(space, rows, 0, rows->count, rows->targets, answer, answer);
    for (size_t i = 0; rows->order && rows->classes && i < rows->count; i++)
        queue_prefetch(space, rows->classes + rows->order[i], 1);
    if (rows->order && rows->sparse)
        queue_sparse_rows(space, rows, rows->count + plx_min(rows->count, rows->beyond));
    if (plx_dense_width(rows))
        queue_rows(space, rows, rows->count, plx_min(rows->count, rows->beyond),
                   rows->floats ? (const void *)rows->floats : rows->bytes,
                   rows->input_stride * cell, plx_dense_width(rows) * cell);
}

typedef struct strips {
    plx_cpu *cpu;
    size_t n_panels, count;
    plx_strip_fn run;
    const void *job;
} strips;

static void run_strip(void *context, size_t task, size_t worker) {
    const strips *all = context;
    size_t first = all->n_panels * task / all->count, end = all->n_panels * (task + 1) / all->count;
    all->run(all->job, first, end - first, &all->cpu->workers[worker]);
}

void plx_for_strips(const plx_tile *tile, size_t n_panels, size_t work, plx_strip_fn run,
                    const void *job) {
    if (work >= PLX_WORTH_SHARING && plx_pool_width(tile->pool) > 1) {
        size_t count = plx_round_up(plx_ceil_div(n_panels, PLX_STRIP), plx_pool_width(tile->pool));
        strips all = {tile->cpu, n_panels, plx_min(count, n_panels), run, job};
        plx_parallel_for(tile->pool, all.count, run_strip, &all);
        return;
    }
    for (size_t first = 0, width; first < n_panels; first += width) {
        size_t left = n_panels - first;
        width = left == PLX_STRIP + 1 ? PLX_STRIP - 1 : plx_min(left, PLX_STRIP);
        run(job, first, width, tile->space);
    }
}
