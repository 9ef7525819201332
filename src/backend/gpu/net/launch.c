/* Which kernels a batch takes. A small net needs two launches a step: `pass` and `update`. A dense
 * block that is large enough to fill the device gets launches of its own, with large tiles. The
 * choice depends on the shapes alone. */
#include <assert.h>

#include "backend/gpu/net/net.h"

#define MIN_WIDE_WORK ((size_t)1 << 26)
enum { MIN_WIDE_TILES = 32, MIN_TALL_TILES = 256, MIN_WIDE_UPDATE = 1 << 20 };
enum { LOW = 64, TALL = 128 }; /* rows of a wide tile */
/* Groups that fill a large card, and the local memory of the largest tiling. */
enum { MANY_GROUPS = 128, LARGE_LOCAL_BYTES = 48 << 10 };
/* The variants, for checks. */
enum { ALL_LOW = 1, ALL_TALL, MEDIUM_GROUPS, LARGE_GROUPS };

#define TILING(module, rows, side, is_tf32)                                                        \
    { {module, "pass", false}, {module, "update", false}, rows, side, is_tf32 }
static const plx_gpu_tiling small = TILING("float_8", 8, 32, false);
static const plx_gpu_tiling medium[] = {TILING("float_16", 16, 32, false),
                                        TILING("tensor_16", 16, 32, true)};
static const plx_gpu_tiling large[] = {TILING("float_32", 32, 64, false),
                                       TILING("tensor_32", 32, 64, true)};

size_t plx_gpu_update_groups(const plx_gpu_op *op, size_t side) {
    return plx_max(plx_ceil_div(op->n_from, side), 1) * plx_ceil_div(op->n_to, side);
}

static size_t count_update_groups(const plx_gpu_ops *ops, size_t count, size_t side) {
    if (!count) return 0;
    const plx_gpu_op *last = &ops->at[count - 1];
    return last->first_group[side > PLX_SMALL_TILE] + plx_gpu_update_groups(last, side);
}

static bool has_large_local_memory(const plx_gpu_net *self) {
    return plx_gpu_describe(self->gpu)->local_bytes >= LARGE_LOCAL_BYTES;
}

/* A group takes as many rows as still leave the card enough groups. */
const plx_gpu_tiling *plx_gpu_choose_tiling(const plx_gpu_net *self, bool is_tf32) {
    if (self->plan.steps) return &small;
    size_t n_nets = plx_max(self->setup.n_nets, 1), batch = self->setup.gpu_batch;
    size_t n_rows = n_nets * plx_min(batch ? batch : SIZE_MAX, self->max_rows);
    size_t n_tiles = n_nets * count_update_groups(&self->updates, self->updates.count, large->side);
    if (n_rows >= (size_t)MANY_GROUPS * large->group_rows && n_tiles >= MANY_GROUPS &&
        has_large_local_memory(self))
        return &large[is_tf32];
    return is_tf32 || n_rows > (size_t)MANY_GROUPS * small.group_rows ? &medium[is_tf32] : &small;
}

static const plx_gpu_tiling *tiling_of(const plx_gpu_net *self) {
    unsigned variant = self->base.variant;
    if (self->plan.steps || variant < MEDIUM_GROUPS) return self->tiling;
    return &(variant == LARGE_GROUPS && has_large_local_memory(self)
                 ? large
                 : medium)[self->tiling->is_tf32];
}

static void launch(plx_gpu_net *self, const plx_gpu_routine *routine, plx_gpu_job job,
                   size_t n_groups) {
    assert(self->queue.count < self->queue.capacity);
    job.n_groups = (uint32_t)n_groups;
    self->queue.requests[self->queue.count++] = (plx_gpu_request){routine, job};
}

static plx_gpu_job with_ops(plx_gpu_job job, const plx_gpu_ops *ops, size_t first, size_t end) {
    job.ops = ops->offset + first * sizeof *ops->at / sizeof(float);
    job.n_ops = job.n_forward = (uint32_t)(end - first);
    return job;
}

static size_t count_tiles(size_t n_rows, size_t n_columns, size_t tile_rows) {
    return plx_ceil_div(n_rows, tile_rows) * plx_ceil_div(n_columns, PLX_WIDE_COLUMNS);
}

static bool is_all_wide(const plx_gpu_net *self) {
    return self->base.variant == ALL_LOW || self->base.variant == ALL_TALL;
}

static void launch_wide(plx_gpu_net *self, plx_gpu_job job, const plx_gpu_ops *ops, size_t index,
                        size_t n_rows) {
    static const plx_gpu_routine routines[][2] = {
        {{"wide", "forward_64", true}, {"wide", "forward_128", true}},
        {{"wide", "backward_64", true}, {"wide", "backward_128", true}},
        {{"wide", "update_64", true}, {"wide", "update_128", true}}};
    const plx_gpu_op *op = &ops->at[index];
    bool is_tall = is_all_wide(self) ? self->base.variant == ALL_TALL
                                     : count_tiles(n_rows, op->n_to, TALL) >= MIN_TALL_TILES;
    launch(self, &routines[ops == &self->updates ? 2 : op->is_backward][is_tall],
           with_ops(job, ops, index, index + 1),
           count_tiles(n_rows, op->n_to, is_tall ? TALL : LOW));
}

static bool is_wide(const plx_gpu_net *self, const plx_gpu_op *op, size_t n_rows) {
    return op->kind == PLX_OP_DENSE && !self->plan.steps &&
           (is_all_wide(self) || (n_rows * op->n_from * op->n_to >= MIN_WIDE_WORK &&
                                  count_tiles(n_rows, op->n_to, LOW) >= MIN_WIDE_TILES));
}

static void launch_pass(plx_gpu_net *self, plx_gpu_job job, const plx_gpu_ops *ops, size_t count,
                        size_t n_rows) {
    const plx_gpu_tiling *tiling = tiling_of(self);
    for (size_t first = 0, i = 0; n_rows && i <= count; i++) {
        if (i < count && !is_wide(self, &ops->at[i], n_rows)) continue;
        plx_gpu_job run = with_ops(job, ops, first, i);
        if (self->plan.steps && ops == &self->pass) run.n_forward = (uint32_t)self->n_tested;
        if (i > first)
            launch(self, &tiling->pass, run,
                   plx_ceil_div(n_rows, (size_t)tiling->group_rows * job.steps));
        if (i < count) launch_wide(self, job, ops, i, n_rows);
        first = i + 1;
    }
}

bool plx_gpu_updates_alone(const plx_gpu_op *op) {
    return op->kind == PLX_OP_DENSE && (size_t)op->n_from * op->n_to >= MIN_WIDE_UPDATE;
}

/* The wide kernels step no biases. */
static void launch_updates(plx_gpu_net *self, plx_gpu_job job) {
    const plx_gpu_tiling *tiling = tiling_of(self);
    const plx_gpu_ops *ops = &self->updates;
    size_t count = ops->count;
    for (; count; count--) {
        const plx_gpu_op *op = &ops->at[count - 1];
        if (!plx_gpu_updates_alone(op) &&
            !(is_all_wide(self) && op->kind == PLX_OP_DENSE && !op->biases))
            break;
        launch_wide(self, job, ops, count - 1, op->n_from);
    }
    if (count)
        launch(self, &tiling->update, with_ops(job, ops, 0, count),
               count_update_groups(ops, count, tiling->side));
}

size_t plx_gpu_max_launches(const plx_gpu_net *self) {
    size_t count = 4; /* pass, clip, update, and the sum of losses */
    for (size_t i = 0; i < self->infer.count; i++)
        count += self->infer.at[i].kind == PLX_OP_DENSE ? 5 : 0;
    return count;
}

void plx_gpu_launch_batch(plx_gpu_net *self, size_t batch, plx_gpu_task task, size_t n_rows) {
    static const plx_gpu_routine clip = {"totals", "clip", false};
    plx_gpu_job job = self->job;
    const plx_gpu_ops *ops = task == PLX_INFER ? &self->infer : &self->pass;
    job.batch = batch;
    launch_pass(self, job, ops, task == PLX_TEST ? self->n_tested : ops->count, n_rows);
    if (task == PLX_CLIP) launch(self, &clip, job, 1);
    if (task >= PLX_LEARN) launch_updates(self, job);
}

void plx_gpu_launch_keep(plx_gpu_net *self) {
    static const plx_gpu_routine keep = {"totals", "keep", false};
    if (self->queue.count >= PLX_QUEUED_LAUNCHES) plx_gpu_flush(self);
    launch(self, &keep, self->job, plx_ceil_div(self->job.plane, (size_t)4 * PLX_GROUP));
}

double plx_gpu_take_loss(plx_gpu_net *self) {
    static const plx_gpu_routine sum_losses = {"totals", "sum_losses", false};
    plx_gpu_sum loss = {0};
    launch(self, &sum_losses, self->job, 1);
    self->queue.sum = &loss;
    plx_gpu_flush(self);
    return (double)loss.sum + (isfinite(loss.sum) ? loss.error : 0);
}
