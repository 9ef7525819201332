/* Inference, testing and learning over many rows: cutting them into parts and tiles. */
#include "backend/cpu/cpu.h"

enum {
    PART_ROWS = 128,           /* the fewest that pay for a gradient of their own */
    MAX_PART_FLOATS = 1 << 22, /* in all the parts' gradients together */
    STEP_CHUNK = 256           /* rows of 16 weights that are summed and stepped together */
};

typedef struct batch {
    plx_cpu *cpu;
    const plx_rows *rows;
    const plx_objective *objective;
    float *outputs;
    size_t n_parts;
    plx_pool *pool; /* for the tiles, where the parts do not use it */
    bool learns, has_transposed;
    double *losses; /* by part */
} batch;

/* Low tiles leave the cache to the weights. Weights that cannot stay there are worth using more
 * often each time that they come in. */
static size_t usual_height(const plx_cpu *cpu) {
    return plx_min(cpu->plan.work <= PLX_CACHED_WORK ? 66 : 132, cpu->tile_rows);
}

/* A multiple of 6 and of 16, which suits dense and sparse blocks alike. */
static size_t inference_height(const plx_cpu *cpu) {
    if (cpu->plan.steps) return cpu->tile_rows;
    return plx_min(cpu->plan.work <= PLX_CACHED_WORK ? 96 : 192, cpu->tile_rows);
}

static plx_rows share_of(const plx_rows *rows, size_t index, size_t count) {
    size_t first = rows->count * index / count;
    return plx_rows_slice(rows, first, rows->count * (index + 1) / count - first);
}

/* The same in whole tiles, for a plan with steps. */
static plx_rows tiles_of(const plx_cpu *cpu, const plx_rows *rows, size_t index, size_t count) {
    if (!cpu->plan.steps) return share_of(rows, index, count);
    size_t n_tiles = plx_ceil_div(rows->count, cpu->tile_rows);
    size_t first = n_tiles * index / count * cpu->tile_rows;
    size_t end = plx_min(n_tiles * (index + 1) / count * cpu->tile_rows, rows->count);
    return plx_rows_slice(rows, first, end - first);
}

static void run_parts(batch *all, plx_task_fn run) {
    plx_cpu *cpu = all->cpu;
    bool by_parts = all->n_parts > 1 && all->rows->count * cpu->plan.work >= PLX_WORTH_SHARING;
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
    const batch *all = context;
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
    batch all = {.cpu = cpu, .rows = &rows, .outputs = outputs};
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

static void score_part(void *context, size_t part, size_t worker) {
    batch *all = context;
    plx_cpu *cpu = all->cpu;
    plx_rows share = tiles_of(cpu, all->rows, part, all->n_parts);
    size_t height = all->n_parts > 1 && !cpu->plan.steps ? usual_height(cpu) : cpu->tile_rows;
    size_t n_tiles = plx_ceil_div(share.count, height);
    double loss = 0;
    for (size_t i = 0; i < n_tiles; i++) {
        plx_rows rows = tiles_of(cpu, &share, i, n_tiles);
        plx_tile tile = plx_tile_start(cpu, worker, all->pool, &rows, all->objective, all->learns);
        tile.has_transposed = all->has_transposed;
        tile.inputs = inputs_in_place(cpu, &rows, all->rows);
        tile.loss = &loss;
        tile.gradient = cpu->parts[part];
        tile.adds = i || part < cpu->n_parts_used;
        run_tile(&tile);
    }
    all->losses[part] = loss;
}

static void score_parts(batch *all) {
    double losses[PLX_MAX_PARTS];
    all->losses = losses;
    run_parts(all, score_part);
    for (size_t part = 0; part < all->n_parts; part++) all->cpu->base.loss_sum.loss += losses[part];
    all->losses = NULL;
}

/* The ranks of a split net meet within each tile, so their tiles go in one order. */
static size_t count_parts(const plx_cpu *cpu, size_t n_rows, size_t most) {
    if (cpu->plan.sharers) return 1;
    if (cpu->plan.steps) most = plx_min(most, plx_ceil_div(n_rows, cpu->tile_rows));
    return plx_max(plx_min(n_rows / PART_ROWS, plx_min(most, PLX_MAX_PARTS)), 1);
}

/* A large net's gradient comes from memory and goes back there, so its parts are twice as long. */
static size_t learning_parts(const plx_cpu *cpu, size_t n_rows) {
    return count_parts(cpu, cpu->is_large && !cpu->plan.steps ? (n_rows + PART_ROWS) / 2 : n_rows,
                       MAX_PART_FLOATS / plx_max(cpu->gradient_size, 1));
}

void plx_cpu_test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    score_parts(&(batch){.cpu = (plx_cpu *)backend,
                         .rows = rows,
                         .objective = objective,
                         .n_parts = count_parts((plx_cpu *)backend, rows->count, PLX_MAX_PARTS)});
}

bool plx_cpu_accumulate(plx_backend *backend, const plx_rows *rows,
                        const plx_objective *objective) {
    plx_cpu *cpu = (plx_cpu *)backend;
    size_t n_parts = learning_parts(cpu, rows->count);
    for (size_t part = 0; part < n_parts; part++) {
        float **gradient = &cpu->parts[part];
        if (!*gradient) *gradient = plx_arena_alloc(&cpu->arena, cpu->gradient_size, sizeof(float));
        if (!*gradient) return false;
    }
    if (!cpu->is_large) plx_transpose_weights(cpu); /* once for all the tiles */
    score_parts(&(batch){.cpu = cpu,
                         .rows = rows,
                         .objective = objective,
                         .n_parts = n_parts,
                         .learns = true,
                         .has_transposed = !cpu->is_large});
    cpu->n_parts_used = plx_max(cpu->n_parts_used, n_parts);
    return true;
}

/* Sums some rows of 16 of the parts' gradients into the first part's. */
static void sum_parts(const plx_cpu *cpu, size_t offset, size_t n_rows) {
    for (size_t part = 1; part < cpu->n_parts_used; part++)
        cpu->kernels->add(n_rows, cpu->parts[part] + offset, cpu->parts[0] + offset);
}

static void sum_everything(plx_cpu *cpu) {
    sum_parts(cpu, 0, cpu->gradient_size / PLX_PANEL);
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

typedef struct stepping {
    const plx_cpu *cpu;
    const plx_step *step;
    size_t segment;
} stepping;

static void step_chunk(void *context, size_t chunk, size_t worker) {
    const stepping *job = context;
    const plx_cpu *cpu = job->cpu;
    const plx_segment *segment = &cpu->plan.segments[job->segment];
    size_t first = chunk * STEP_CHUNK, end = plx_min(segment->size / PLX_PANEL, first + STEP_CHUNK);
    size_t offset = cpu->planes[job->segment].gradient, height = segment->height;
    bool has_missing = segment->pitch != height * PLX_PANEL;
    (void)worker;
    sum_parts(cpu, offset + first * PLX_PANEL, end - first);
    for (size_t n_rows; first < end; first += n_rows) {
        n_rows = has_missing ? plx_min(end - first, height - first % height) : end - first;
        size_t row =
            has_missing ? first / height * segment->pitch / PLX_PANEL + first % height : first;
        plx_step_job rows = plx_segment_step(cpu, job->segment, row, n_rows,
                                             cpu->parts[0] + offset + first * PLX_PANEL, job->step);
        cpu->kernels->step[job->step->kind](&rows);
    }
}

bool plx_cpu_learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                   const plx_step *step) {
    plx_cpu *cpu = (plx_cpu *)backend;
    if (!cpu->n_parts_used && !cpu->setup.peers && !step->clip && rows->count <= cpu->tile_rows &&
        learning_parts(cpu, rows->count) == 1) {
        plx_tile tile = plx_tile_start(cpu, 0, cpu->setup.pool, rows, objective, true);
        tile.inputs = inputs_in_place(cpu, rows, rows);
        tile.at.step = step;
        run_tile(&tile);
        return true;
    }
    if (rows->count && !plx_cpu_accumulate(backend, rows, objective)) return false;
    if (cpu->setup.peers || step->clip) sum_everything(cpu);
    if (step->clip) clip_gradient(cpu, step->clip);
    for (size_t i = 0; i < cpu->plan.n_segments; i++) {
        size_t n_chunks = plx_ceil_div(cpu->plan.segments[i].size / PLX_PANEL, STEP_CHUNK);
        plx_parallel_for(n_chunks > 2 ? cpu->setup.pool : NULL, n_chunks, step_chunk,
                         &(stepping){cpu, step, i});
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
