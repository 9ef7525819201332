/* A batch that has too few parts for the workers at hand. They first take its rows forward and
 * back, and then each makes the gradient of its own blocks of weights, steps them, and later
 * transposes them. A block meets the rows in the tiles and parts that one thread would use, so the
 * sums are the same. */
#include "backend/cpu/cpu.h"

enum { MIN_BLOCK_ROWS = 6, MIN_BLOCK_WORK = 1 << 17, MAX_FRAME_FLOATS = 1 << 22 };

/* A sparse product takes rows in sixteens, and so would reach into its neighbour's. */
static bool is_divisible(const plx_cpu *cpu) {
    const plx_plan *plan = &cpu->plan;
    for (const plx_op *op = plan->backward.at; op < plan->backward.at + plan->backward.count; op++)
        if (op->kind == PLX_OP_SPARSE || op->kind == PLX_OP_CONVOLUTION) return false;
    return !cpu->is_large && !plan->sharers && !plan->options.recurrence &&
           !plan->options.percolates && !plan->has_tied_weights;
}

/* Counts the blocks, and lists them unless `blocks` is NULL. */
static size_t list_blocks(const plx_plan *plan, plx_weight_block *blocks) {
    size_t count = 0;
    for (const plx_op *op = plan->gradients.at; op < plan->gradients.at + plan->gradients.count;
         op++) {
        bool is_dense = op->kind == PLX_OP_DENSE;
        size_t n_panels = plx_panels(op->to), height = is_dense ? PLX_STEP_ROWS : SIZE_MAX / 2;
        size_t n_strips = is_dense                    ? plx_ceil_div(n_panels, PLX_STRIP)
                          : op->kind == PLX_OP_GATHER ? n_panels
                                                      : 1;
        for (size_t strip = 0; strip < n_strips; strip++)
            for (size_t source = 0; !source || source < op->from.count; source += height, count++) {
                size_t first = n_panels * strip / n_strips, end = n_panels * (strip + 1) / n_strips;
                if (blocks)
                    blocks[count] = (plx_weight_block){op, first, end - first, source,
                                                       plx_min(op->from.count - source, height)};
            }
    }
    return count;
}

void plx_phases_set_up(plx_cpu *cpu) {
    if (plx_pool_workers(cpu->setup.pool) == 1 || !is_divisible(cpu)) return;
    cpu->blocks = plx_arena_alloc(&cpu->arena, list_blocks(&cpu->plan, NULL), sizeof *cpu->blocks);
    if (cpu->blocks) cpu->n_blocks = list_blocks(&cpu->plan, cpu->blocks);
}

static void transpose_block(void *context, size_t task, size_t worker) {
    const plx_cpu *cpu = context;
    const plx_weight_block *block = &cpu->blocks[task];
    const plx_planes *planes = &cpu->planes[block->op->segment];
    size_t pitch = cpu->plan.segments[block->op->segment].pitch;
    size_t width = plx_padded(block->op->to.count);
    (void)worker;
    for (size_t s = block->source; planes->transposed && s < block->source + block->n_sources;
         s += PLX_PANEL)
        cpu->kernels->to_columns(
            planes->weights + block->panel * pitch + s * PLX_PANEL, PLX_PANEL, pitch,
            block->n_panels, planes->transposed + s * width + block->panel * PLX_PANEL * PLX_PANEL);
}

void plx_transpose_blocks(plx_cpu *cpu) {
    plx_parallel_for(cpu->setup.pool, cpu->n_blocks, transpose_block, cpu);
}

typedef struct phases {
    const plx_batch *batch;
    size_t n_row_blocks;
    float *frame;       /* all rows' values, derivatives, deltas and head deltas */
    double *row_losses; /* after those */
} phases;

static size_t place_in(const plx_rows *all, const plx_rows *slice) {
    return all->order ? (size_t)(slice->order - all->order) : slice->first - all->first;
}

static plx_tile tile_of(const phases *self, size_t worker, const plx_rows *rows, size_t first) {
    const plx_batch *batch = self->batch;
    const plx_plan *plan = &batch->cpu->plan;
    size_t size = batch->rows->count * plan->stride;
    plx_tile tile = plx_tile_start(batch->cpu, worker, NULL, rows, batch->objective, true);
    tile.at.values = self->frame + first * plan->stride;
    tile.at.derivatives = tile.at.values + size;
    tile.at.deltas = tile.at.derivatives + size;
    tile.at.head_deltas = self->frame + 3 * size + first * plan->head.count;
    tile.loss = &self->row_losses[first];
    tile.has_transposed = true;
    return tile;
}

static void pass_rows(void *context, size_t task, size_t worker) {
    const phases *self = context;
    const plx_rows *all = self->batch->rows;
    const plx_plan *plan = &self->batch->cpu->plan;
    plx_rows rows = plx_share_of(all, task, self->n_row_blocks);
    size_t first = place_in(all, &rows);
    plx_tile tile = tile_of(self, worker, &rows, first);
    plx_tile_look_ahead(&tile, NULL);
    plx_tile_run(&tile, plan->forward.at, plan->forward.count);
    for (size_t i = 0; i < rows.count; i++) {
        plx_rows one = plx_rows_slice(&rows, i, 1);
        plx_tile row = tile_of(self, worker, &one, first + i);
        *row.loss = 0;
        plx_tile_run(&row, plan->backward.at, 1);
    }
    plx_tile_run(&tile, plan->deltas.at, plan->deltas.count);
}

static void step_block(const plx_batch *batch, const plx_weight_block *block) {
    const plx_op *op = block->op;
    const plx_segment *segment = &batch->cpu->plan.segments[op->segment];
    size_t n_parts = plx_max(batch->n_parts, batch->cpu->n_parts_used);
    if (op->kind != PLX_OP_DENSE && op->kind != PLX_OP_GATHER) {
        plx_step_rows(batch->cpu, op->segment, 0, segment->size / PLX_PANEL, n_parts, batch->step);
        return;
    }
    for (size_t panel = block->panel; panel < block->panel + block->n_panels; panel++)
        plx_step_rows(batch->cpu, op->segment, panel * segment->height + block->source,
                      block->n_sources, n_parts, batch->step);
}

static void learn_block(void *context, size_t task, size_t worker) {
    const phases *self = context;
    const plx_batch *batch = self->batch;
    const plx_weight_block *block = &batch->cpu->blocks[task];
    for (size_t part = 0; part < batch->n_parts; part++) {
        plx_rows share = plx_share_of(batch->rows, part, batch->n_parts);
        for (size_t i = 0, n_tiles = plx_count_tiles(batch, &share); i < n_tiles; i++) {
            plx_rows rows = plx_share_of(&share, i, n_tiles);
            plx_tile tile = tile_of(self, worker, &rows, place_in(batch->rows, &rows));
            plx_direct_gradient(&tile, batch, part, i);
            if (block->op->kind == PLX_OP_DENSE)
                plx_dense_gradient_block(&tile, block, tile.space);
            else if (block->op->kind == PLX_OP_GATHER)
                plx_gather_gradient_block(&tile, block);
            else
                plx_tile_run(&tile, block->op, 1);
        }
    }
    if (batch->step && !batch->is_fused) step_block(batch, block);
}

static void add_losses(const phases *self) {
    const plx_batch *batch = self->batch;
    const double *row_loss = self->row_losses;
    for (size_t part = 0; part < batch->n_parts; part++) {
        plx_rows share = plx_share_of(batch->rows, part, batch->n_parts);
        double of_part = 0;
        for (size_t i = 0, n_tiles = plx_count_tiles(batch, &share); i < n_tiles; i++) {
            double of_tile = 0;
            for (size_t left = plx_share_of(&share, i, n_tiles).count; left--;)
                of_tile += *row_loss++;
            of_part += of_tile;
        }
        batch->cpu->base.loss_sum.loss += of_part;
    }
}

bool plx_learn_in_phases(const plx_batch *batch) {
    plx_cpu *cpu = batch->cpu;
    size_t n_rows = batch->rows->count, work = n_rows * cpu->plan.work;
    /* Each multiply-add of the forward pass has another in the gradient. */
    if (!cpu->n_blocks || 2 * work < PLX_WORTH_SHARING || n_rows < 2 * (size_t)MIN_BLOCK_ROWS ||
        n_rows * cpu->plan.stride > MAX_FRAME_FLOATS)
        return false;
    size_t width = plx_pool_width(cpu->setup.pool);
    size_t size = plx_padded(n_rows * (3 * cpu->plan.stride + cpu->plan.head.count));
    if (plx_fills(batch->n_parts, width)) return false;
    /* Slots past a stage's last unit must be 0, so another layout starts from zeros. */
    if (cpu->frame.count != size + 2 * n_rows) cpu->frame.count = 0;
    if (!plx_floats_resize(&cpu->frame, size + 2 * n_rows)) return false;
    size_t wanted = plx_round_up(plx_ceil_div(n_rows, plx_usual_height(cpu)), width);
    phases self = {batch, plx_min(wanted, plx_min(n_rows / MIN_BLOCK_ROWS, work / MIN_BLOCK_WORK)),
                   cpu->frame.at, (double *)(void *)(cpu->frame.at + size)};
    plx_transpose_blocks(cpu);
    plx_parallel_for(cpu->setup.pool, self.n_row_blocks, pass_rows, &self);
    plx_parallel_for(cpu->setup.pool, cpu->n_blocks, learn_block, &self);
    add_losses(&self);
    return true;
}
