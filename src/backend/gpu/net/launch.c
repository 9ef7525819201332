/* Which kernels a batch takes. A small net needs two launches a step: `pass` and `update`. A dense
 * block that is large enough to fill the device gets launches of its own, with large tiles. The
 * choice depends on the shapes alone. */
#include "backend/gpu/net/net.h"

#define LEAST_WIDE_WORK ((size_t)1 << 26)
enum { LEAST_WIDE_TILES = 32, LEAST_TALL_TILES = 256, LEAST_WIDE_UPDATE = 1 << 20 };
enum { LOW = 64, TALL = 128 }; /* rows of a wide tile; forced by the variants 1 and 2 */

static size_t count_tiles(size_t n_rows, size_t n_columns, size_t tile_rows) {
    return plx_ceil_div(n_rows, tile_rows) * plx_ceil_div(n_columns, PLX_WIDE_COLUMNS);
}

size_t plx_gpu_update_groups(const plx_gpu_op *op) {
    if (op->kind == PLX_OP_SPARSE) return plx_ceil_div(op->n_to, PLX_CSR_TILE);
    return plx_ceil_div(op->n_from, PLX_SMALL_TILE) * plx_ceil_div(op->n_to, PLX_SMALL_TILE);
}

static void launch(const plx_gpu_net *self, plx_gpu_job job, const plx_gpu_ops *ops, size_t first,
                   size_t end, const char *module, const char *name, size_t n_groups) {
    if (first == end) return;
    job.ops = ops->offset + (plx_offset)(first * sizeof *ops->at / sizeof(float));
    job.n_ops = (uint32_t)(end - first);
    plx_gpu_launch(self->gpu, plx_gpu_find(self->gpu, module, name), n_groups, &job, sizeof job);
}

static void launch_wide(const plx_gpu_net *self, plx_gpu_job job, const plx_gpu_ops *ops,
                        size_t index, size_t n_rows) {
    static const char *const names[][2] = {{"forward_64", "forward_128"},
                                           {"backward_64", "backward_128"},
                                           {"update_64", "update_128"}};
    const plx_gpu_op *op = &ops->at[index];
    bool is_tall = self->base.variant ? self->base.variant == 2
                                      : count_tiles(n_rows, op->n_to, TALL) >= LEAST_TALL_TILES;
    launch(self, job, ops, index, index + 1, "wide",
           names[ops == &self->updates ? 2 : op->is_backward][is_tall],
           count_tiles(n_rows, op->n_to, is_tall ? TALL : LOW));
}

static bool is_wide(const plx_gpu_net *self, const plx_gpu_op *op, size_t n_rows) {
    return op->kind == PLX_OP_DENSE && !self->plan.steps &&
           (self->base.variant || (n_rows * op->n_from * op->n_to >= LEAST_WIDE_WORK &&
                                   count_tiles(n_rows, op->n_to, LOW) >= LEAST_WIDE_TILES));
}

static void launch_pass(const plx_gpu_net *self, plx_gpu_job job, const plx_gpu_ops *ops,
                        size_t count, size_t n_rows) {
    for (size_t first = 0, i = 0; n_rows && i <= count; i++) {
        if (i < count && !is_wide(self, &ops->at[i], n_rows)) continue;
        job.n_forward =
            (uint32_t)(self->plan.steps && ops == &self->pass ? self->n_tested : i - first);
        launch(self, job, ops, first, i, "rows", "pass",
               plx_ceil_div(n_rows, (size_t)PLX_GROUP_ROWS * job.steps));
        if (i < count) launch_wide(self, job, ops, i, n_rows);
        first = i + 1;
    }
}

static void launch_updates(const plx_gpu_net *self, plx_gpu_job job) {
    const plx_gpu_ops *ops = &self->updates;
    size_t count = ops->count, least = self->base.variant ? 1 : LEAST_WIDE_UPDATE;
    for (; count && ops->at[count - 1].kind == PLX_OP_DENSE &&
           (size_t)ops->at[count - 1].n_from * ops->at[count - 1].n_to >= least;
         count--)
        launch_wide(self, job, ops, count - 1, ops->at[count - 1].n_from);
    if (count)
        launch(self, job, ops, 0, count, "update", "update",
               ops->at[count - 1].first_group + plx_gpu_update_groups(&ops->at[count - 1]));
}

void plx_gpu_launch_batch(plx_gpu_net *self, plx_offset batch, plx_gpu_task task, size_t n_rows) {
    plx_gpu_job job = self->job;
    const plx_gpu_ops *ops = task == PLX_INFER ? &self->infer : &self->pass;
    job.batch = batch;
    launch_pass(self, job, ops, task == PLX_TEST ? self->n_tested : ops->count, n_rows);
    if (task == PLX_CLIP) launch(self, job, ops, 0, 1, "update", "clip", 1);
    if (task >= PLX_LEARN) launch_updates(self, job);
}
