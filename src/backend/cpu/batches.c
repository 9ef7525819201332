/* Inference, testing and learning over many rows: cutting them into parts and tiles. */
#include "backend/cpu/cpu.h"

enum {
    PART_ROWS = 128,           /* the fewest that pay for a gradient of their own */
    MAX_PART_FLOATS = 1 << 22, /* in all the parts' gradients together */
    STEP_CHUNK = 256,          /* rows of 16 weights that are summed and stepped together */
    SHARED_WEIGHTS = 1 << 13   /* the fewest whose step is worth sharing */
};

/* Low tiles leave the cache to the weights. Weights that cannot stay there are worth using more
 * often each time that they come in. */
size_t plx_usual_height(const plx_cpu *cpu) {
    return plx_min(cpu->plan.work <= PLX_CACHED_WORK ? 66 : 132, cpu->tile_rows);
}

/* A multiple of 6 and of 16, which suits dense and sparse blocks alike. */
static size_t inference_height(const plx_cpu *cpu) {
    if (cpu->plan.steps) return cpu->tile_rows;
    return plx_min(cpu->plan.work <= PLX_CACHED_WORK ? 96 : 192, cpu->tile_rows);
}

/* A plan with steps has its shares in whole tiles. */
static plx_rows tiles_of(const plx_cpu *cpu, const plx_rows *rows, size_t index, size_t count) {
    if (!cpu->plan.steps) return plx_share_of(rows, index, count);
    size_t n_tiles = plx_ceil_div(rows->count, cpu->tile_rows);
    size_t first = n_tiles * index / count * cpu->tile_rows;
    size_t end = plx_min(n_tiles * (index + 1) / count * cpu->tile_rows, rows->count);
    return plx_rows_slice(rows, first, end - first);
}

static void run_parts(plx_batch *all, plx_task_fn run) {
    plx_cpu *cpu = all->cpu;
    bool by_parts = all->n_parts > 1 && all->rows->count * cpu->plan.work >= PLX_WORTH_SHARING &&
                    (!cpu->is_large || cpu->plan.steps ||
                     plx_fills(all->n_parts, plx_pool_width(cpu->setup.pool)));
    all->pool = by_parts ? NULL : cpu->setup.pool;
    plx_parallel_for(by_parts ? cpu->setup.pool : NULL, all->n_parts, run, all);
}

static void deliver(const plx_tile *tile, float *outputs) {
    const plx_cpu *cpu = tile->cpu;
    size_t count = cpu->plan.head.count;
    if (cpu->plan.has_plain_head) {
        cpu->kernels->deliver(plx_tile_area(tile, 0), count,
                              tile->at.values + cpu->plan.output_slots[0], outputs);
        return;
    }
    for (size_t i = 0; i < tile->at.n_rows; i++)
        for (size_t k = 0; k < count; k++)
            *outputs++ = tile->at.values[i * cpu->plan.stride + cpu->plan.output_slots[k]];
}

static void infer_part(void *context, size_t part, size_t worker) {
    const plx_batch *all = context;
    plx_cpu *cpu = all->cpu;
    size_t height = inference_height(cpu), first = part * height;
    plx_rows rows = plx_rows_slice(all->rows, first, plx_min(height, all->rows->count - first));
    plx_tile tile = plx_tile_start(cpu, worker, all->pool, &rows, NULL, false);
    float *outputs = all->outputs + first * cpu->plan.head.count;
    plx_tile_look_ahead(&tile, outputs);
    if (cpu->plan.steps) {
        plx_cpu_run_steps(&tile);
    } else if (cpu->column_biases && rows.count >= 2 * PLX_PANEL) {
        plx_chain_forward_columns(&tile);
    } else {
        if (cpu->reads_in_place && !rows.sparse) tile.inputs = rows.floats + first * rows.n_inputs;
        if (cpu->writes_in_place) tile.outputs = outputs;
        plx_tile_run(&tile, cpu->plan.forward.at, cpu->plan.forward.count);
    }
    if (tile.outputs != outputs) deliver(&tile, outputs);
}

void plx_cpu_infer(plx_backend *backend, const float *inputs, const plx_sparse_rows *sparse,
                   size_t count, float *outputs) {
    plx_cpu *cpu = (plx_cpu *)backend;
    if (count == 1 && !sparse && cpu->tiny.n_layers) {
        cpu->kernels->infer_tiny(&cpu->tiny, inputs, outputs);
        return;
    }
    if (count == 1 && !sparse && cpu->is_chain && cpu->plan.work < PLX_WORTH_SHARING) {
        plx_chain_infer_row(cpu, inputs, outputs);
        return;
    }
    size_t width = cpu->plan.net->n_inputs;
    plx_rows rows = plx_input_rows(inputs, sparse, count, width);
    plx_batch all = {.cpu = cpu, .rows = &rows, .outputs = outputs};
    all.n_parts = count == 1 ? 1 : plx_ceil_div(count, inference_height(cpu));
    run_parts(&all, infer_part);
}

/* Where the inputs feed one unit, a copy would cost as much as the work. The thin gradient
 * reads whole panels, which may reach into the next row; so the batch must have one. */
static const float *inputs_in_place(const plx_cpu *cpu, const plx_rows *rows, const plx_rows *all) {
    bool is_plain = rows->floats && !rows->sparse && !rows->order && !rows->scale &&
                    rows->input_stride == rows->n_inputs;
    bool stays_within =
        rows->n_inputs % PLX_PANEL == 0 || rows->first + rows->count < all->first + all->count;
    return cpu->learns_in_place && is_plain && stays_within
               ? rows->floats + rows->first * rows->n_inputs
               : NULL;
}

static void run_tile(const plx_tile *tile) {
    const plx_plan *plan = &tile->cpu->plan;
    plx_tile_look_ahead(tile, NULL);
    if (plan->steps) {
        plx_cpu_run_steps(tile);
        return;
    }
    plx_tile_run(tile, plan->forward.at, plan->forward.count);
    plx_tile_run(tile, plan->backward.at, tile->at.deltas ? plan->backward.count : 1);
}

size_t plx_count_tiles(const plx_batch *batch, const plx_rows *part) {
    const plx_cpu *cpu = batch->cpu;
    bool is_low = batch->n_parts > 1 && !cpu->plan.steps;
    return plx_ceil_div(part->count, is_low ? plx_usual_height(cpu) : cpu->tile_rows);
}

void plx_direct_gradient(plx_tile *tile, const plx_batch *batch, size_t part, size_t n) {
    if (batch->is_fused) {
        tile->at.step = batch->step;
    } else {
        tile->gradient = batch->cpu->parts[part];
        tile->adds = n || part < batch->cpu->n_parts_used;
    }
}

static void score_part(void *context, size_t part, size_t worker) {
    const plx_batch *all = context;
    plx_cpu *cpu = all->cpu;
    plx_rows share = tiles_of(cpu, all->rows, part, all->n_parts);
    size_t n_tiles = plx_count_tiles(all, &share);
    double loss = 0;
    for (size_t i = 0; i < n_tiles; i++) {
        plx_rows rows = tiles_of(cpu, &share, i, n_tiles);
        plx_tile tile = plx_tile_start(cpu, worker, all->pool, &rows, all->objective, all->learns);
        tile.has_transposed = all->has_transposed;
        tile.inputs = inputs_in_place(cpu, &rows, all->rows);
        tile.loss = &loss;
        plx_direct_gradient(&tile, all, part, i);
        run_tile(&tile);
    }
    all->losses[part] = loss;
}

static void score_parts(plx_batch all) {
    double losses[PLX_MAX_PARTS];
    all.losses = losses;
    run_parts(&all, score_part);
    for (size_t part = 0; part < all.n_parts; part++) all.cpu->base.loss_sum.loss += losses[part];
}

/* The ranks of a split net meet within each tile, so their tiles go in one order. */
static size_t count_parts(const plx_cpu *cpu, size_t n_rows, size_t most) {
    if (cpu->plan.sharers) return 1;
    if (cpu->plan.steps) most = plx_min(most, plx_ceil_div(n_rows, cpu->tile_rows));
    return plx_max(plx_min(n_rows / PART_ROWS, plx_min(most, PLX_MAX_PARTS)), 1);
}

/* A large net's gradient comes from memory and goes back there, so its parts are twice as long.
 * Where rows gather from many weights, a part must also outweigh the clearing of its gradient. */
static size_t learning_parts(const plx_cpu *cpu, size_t n_rows) {
    size_t floats = MAX_PART_FLOATS;
    if (cpu->plan.options.n_sparse) floats = plx_min(floats, n_rows * cpu->plan.work / 32);
    return count_parts(cpu, cpu->is_large && !cpu->plan.steps ? (n_rows + PART_ROWS) / 2 : n_rows,
                       floats / plx_max(cpu->gradient_size, 1));
}

void plx_cpu_test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    score_parts(
        (plx_batch){.cpu = (plx_cpu *)backend,
                    .rows = rows,
                    .objective = objective,
                    .n_parts = count_parts((plx_cpu *)backend, rows->count, PLX_MAX_PARTS)});
}

static plx_batch learning_batch(plx_cpu *cpu, const plx_rows *rows,
                                const plx_objective *objective) {
    return (plx_batch){.cpu = cpu,
                       .rows = rows,
                       .objective = objective,
                       .n_parts = learning_parts(cpu, rows->count),
                       .learns = true};
}

static bool allocate_parts(plx_cpu *cpu, size_t n_parts) {
    for (float **gradient = cpu->parts; gradient < cpu->parts + n_parts; gradient++) {
        if (!*gradient) *gradient = plx_arena_alloc(&cpu->arena, cpu->gradient_size, sizeof(float));
        if (!*gradient) return false;
    }
    return true;
}

/* It gives whether the batch's step has been made too. */
static bool add_gradient(plx_batch all) {
    plx_cpu *cpu = all.cpu;
    bool is_phased = plx_learn_in_phases(&all);
    if (!is_phased) {
        all.has_transposed = !cpu->is_large; /* once for all the tiles */
        if (cpu->n_blocks && cpu->plan.work >= SHARED_WEIGHTS)
            plx_transpose_blocks(cpu);
        else if (all.has_transposed)
            plx_transpose_weights(cpu);
        score_parts(all);
    }
    cpu->n_parts_used = plx_max(cpu->n_parts_used, all.n_parts);
    return is_phased && all.step;
}

bool plx_cpu_accumulate(plx_backend *backend, const plx_rows *rows,
                        const plx_objective *objective) {
    plx_batch all = learning_batch((plx_cpu *)backend, rows, objective);
    if (!allocate_parts(all.cpu, all.n_parts)) return false;
    add_gradient(all);
    return true;
}

/* Sums some rows of 16 of the parts' gradients into the first part's. */
static void sum_parts(const plx_cpu *cpu, size_t offset, size_t n_rows, size_t n_parts) {
    for (size_t part = 1; part < n_parts; part++)
        cpu->kernels->add(n_rows, cpu->parts[part] + offset, cpu->parts[0] + offset);
}

static void sum_everything(plx_cpu *cpu) {
    sum_parts(cpu, 0, cpu->gradient_size / PLX_PANEL, cpu->n_parts_used);
    cpu->n_parts_used = 1;
    plx_sum_floats(cpu->setup.peers, cpu->parts[0], cpu->gradient_size);
}

/* Each rank of a split net has all biases, but only its own weights. */
static void clip_gradient(const plx_cpu *cpu, float clip) {
    double squares[2] = {0};
    for (size_t i = 0; i < cpu->plan.n_segments; i++) {
        const plx_segment *segment = &cpu->plan.segments[i];
        for (size_t row = 0; row < segment->size / PLX_PANEL; row += STEP_CHUNK)
            squares[segment->is_bias] +=
                cpu->kernels->sum_squares(plx_min(segment->size / PLX_PANEL - row, STEP_CHUNK),
                                          cpu->parts[0] + cpu->planes[i].gradient + row * PLX_PANEL,
                                          segment->trainable ? segment->trainable + row : NULL);
    }
    plx_sum_doubles(cpu->plan.sharers, squares, 1);
    float factor[4] = {plx_clip_factor(clip, (float)(squares[0] + squares[1]))};
    if (*factor != 1)
        cpu->kernels->mix(cpu->gradient_size / PLX_PANEL, factor, cpu->parts[0], NULL);
}

void plx_step_rows(const plx_cpu *cpu, size_t segment, size_t first, size_t n_rows, size_t n_parts,
                   const plx_step *step) {
    size_t offset = cpu->planes[segment].gradient, end = first + n_rows;
    size_t height = cpu->plan.segments[segment].height, pitch = cpu->plan.segments[segment].pitch;
    bool is_split = pitch != height * PLX_PANEL;
    sum_parts(cpu, offset + first * PLX_PANEL, n_rows, n_parts);
    for (; first < end; first += n_rows) {
        n_rows = is_split ? plx_min(end - first, height - first % height) : end - first;
        size_t row = is_split ? first / height * pitch / PLX_PANEL + first % height : first;
        plx_step_job rows = plx_segment_step(cpu, segment, row, n_rows,
                                             cpu->parts[0] + offset + first * PLX_PANEL, step);
        cpu->kernels->step[step->kind](&rows);
    }
}

/* The chunks run through all segments, one after another. */
static void step_chunk(void *context, size_t chunk, size_t worker) {
    const plx_batch *all = context;
    const plx_plan *plan = &all->cpu->plan;
    size_t first = chunk * STEP_CHUNK, left = STEP_CHUNK;
    (void)worker;
    for (size_t i = 0; left && i < plan->n_segments; i++) {
        size_t n_rows = plan->segments[i].size / PLX_PANEL, skipped = plx_min(first, n_rows);
        size_t count = plx_min(n_rows - skipped, left);
        if (count) plx_step_rows(all->cpu, i, skipped, count, all->cpu->n_parts_used, all->step);
        first -= skipped;
        left -= count;
    }
}

bool plx_cpu_learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                   const plx_step *step) {
    plx_cpu *cpu = (plx_cpu *)backend;
    plx_batch all = learning_batch(cpu, rows, objective);
    bool needs_whole = cpu->setup.peers || step->clip;
    all.step = needs_whole ? NULL : step;
    all.is_fused =
        all.step && !cpu->n_parts_used && rows->count <= cpu->tile_rows && all.n_parts == 1;
    if (all.is_fused) {
        if (plx_learn_in_phases(&all)) return true;
        plx_tile tile = plx_tile_start(cpu, 0, cpu->setup.pool, rows, objective, true);
        tile.inputs = inputs_in_place(cpu, rows, rows);
        tile.at.step = step;
        run_tile(&tile);
        return true;
    }
    if (rows->count && !allocate_parts(cpu, all.n_parts)) return false;
    if (!rows->count || !add_gradient(all)) {
        if (needs_whole) sum_everything(cpu);
        if (step->clip) clip_gradient(cpu, step->clip);
        size_t size = 0;
        for (size_t i = 0; i < cpu->plan.n_segments; i++) size += cpu->plan.segments[i].size;
        all.step = step;
        plx_parallel_for(size >= SHARED_WEIGHTS ? cpu->setup.pool : NULL,
                         plx_ceil_div(size / PLX_PANEL, STEP_CHUNK), step_chunk, &all);
    }
    cpu->n_parts_used = 0;
    return true;
}

void plx_cpu_run(plx_backend *backend, const plx_op *ops, size_t count, const plx_frame *frame) {
    plx_cpu *cpu = (plx_cpu *)backend;
    plx_tile tile = {.at = *frame,
                     .cpu = cpu,
                     .space = cpu->workers,
                     .loss = &cpu->base.loss_sum.loss,
                     .gradient = frame->step ? cpu->small_gradient : cpu->parts[0],
                     .adds = cpu->n_parts_used,
                     .is_alone = frame->n_rows == 1};
    if (frame->step)
        plx_online_run(&tile, ops, count);
    else
        plx_tile_run(&tile, ops, count);
    if (count && ops->pass == PLX_GRADIENT) cpu->n_parts_used = 1;
}

void plx_cpu_take_gradient(plx_backend *backend, plx_params *gradient) {
    plx_cpu *cpu = (plx_cpu *)backend;
    if (gradient) plx_params_clear(gradient);
    if (gradient && cpu->n_parts_used) {
        sum_everything(cpu);
        for (size_t n = 0; n < cpu->plan.n_segments; n++) {
            const plx_segment *segment = &cpu->plan.segments[n];
            const float *from = cpu->parts[0] + cpu->planes[n].gradient;
            for (size_t i = 0; i < segment->size; i++) {
                plx_address to = plx_segment_address(segment, i);
                if (to != PLX_NOWHERE && plx_segment_trains(segment, i))
                    *plx_param(gradient, to) = from[i];
            }
        }
    }
    cpu->n_parts_used = 0;
}
