/* Recall, testing and learning over many rows: cutting them into parts and tiles. */
#include "backend/cpu/cpu.h"

enum {
    PART_ROWS = 128,            /* the fewest that pay for a gradient of their own */
    MOST_PART_FLOATS = 1 << 22, /* in all the parts' gradients together */
    STEP_CHUNK = 256            /* rows of 16 weights that are summed and stepped together */
};

typedef struct batch {
    plx_cpu *cpu;
    const plx_rows *rows;
    const plx_objective *objective;
    float *outputs;
    size_t n_parts;
    plx_pool *pool; /* for the tiles, where the parts do not use it */
    bool learns, has_turned;
    double *losses; /* by part */
} batch;

/* Low tiles leave the cache to the weights. Weights that cannot stay there are worth using more
 * often each time that they come in. */
static size_t usual_height(const plx_cpu *cpu) {
    return plx_min(cpu->plan.work <= PLX_CACHED_WORK ? 66 : 132, cpu->tile_rows);
}

/* A multiple of 6 and of 16, which suits dense and sparse blocks alike. */
static size_t recall_height(const plx_cpu *cpu) {
    return plx_min(cpu->plan.work <= PLX_CACHED_WORK ? 96 : 192, cpu->tile_rows);
}

static plx_rows share_of(const plx_rows *rows, size_t index, size_t count) {
    size_t first = rows->count * index / count;
    return plx_rows_slice(rows, first, rows->count * (index + 1) / count - first);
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
                              tile->values + cpu->plan.output_slots[0], outputs);
        return;
    }
    for (size_t i = 0; i < tile->n_rows; i++)
        for (size_t k = 0; k < count; k++)
            *outputs++ = tile->values[i * cpu->stride + cpu->plan.output_slots[k]];
}

static void recall_part(void *context, size_t part, size_t lane) {
    const batch *all = context;
    size_t height = recall_height(all->cpu), first = part * height;
    plx_rows rows = plx_rows_slice(all->rows, first, plx_min(height, all->rows->count - first));
    plx_tile tile = plx_tile_start(all->cpu, lane, all->pool, rows.count, NULL);
    float *outputs = all->outputs + first * all->cpu->plan.head.count;
    plx_tile_look_ahead(&tile, &rows, outputs);
    bool is_turned = all->cpu->turned_biases && rows.count >= 2 * PLX_PANEL;
    if (is_turned) {
        plx_chain_forward_turned(&tile, &rows);
    } else {
        if (all->cpu->reads_in_place) tile.inputs = rows.floats + first * rows.n_inputs;
        if (all->cpu->writes_in_place) tile.outputs = outputs;
        plx_tile_forward(&tile, &rows);
    }
    if (is_turned || !all->cpu->writes_in_place) deliver(&tile, outputs);
}

void plx_cpu_recall(plx_backend *backend, const float *inputs, size_t count, float *outputs) {
    plx_cpu *cpu = (plx_cpu *)backend;
    if (count == 1 && cpu->tiny.n_layers) {
        cpu->kernels->recall_tiny(&cpu->tiny, inputs, outputs);
        return;
    }
    if (count == 1 && cpu->is_chain && cpu->plan.work < PLX_WORTH_SHARING) {
        plx_chain_recall_row(cpu, inputs, outputs);
        return;
    }
    size_t width = cpu->plan.stages[0].count;
    plx_rows rows = {.count = count, .n_inputs = width, .floats = inputs, .input_stride = width};
    batch all = {.cpu = cpu, .rows = &rows, .outputs = outputs};
    all.n_parts = count == 1 ? 1 : plx_ceil_div(count, recall_height(cpu));
    run_parts(&all, recall_part);
}

/* Where the inputs feed one unit, a copy would cost as much as the work. The thin gradient
 * reads whole panels, which may reach into the next row; so the batch must have one. */
static const float *inputs_in_place(const plx_cpu *cpu, const plx_rows *rows, const plx_rows *all) {
    bool is_plain =
        rows->floats && !rows->order && !rows->scale && rows->input_stride == rows->n_inputs;
    bool stays_within =
        rows->n_inputs % PLX_PANEL == 0 || rows->first + rows->count < all->first + all->count;
    return cpu->learns_in_place && is_plain && stays_within
               ? rows->floats + rows->first * rows->n_inputs
               : NULL;
}

static void judge_part(void *context, size_t part, size_t lane) {
    batch *all = context;
    plx_cpu *cpu = all->cpu;
    plx_rows share = share_of(all->rows, part, all->n_parts);
    size_t height = all->n_parts > 1 ? usual_height(cpu) : cpu->tile_rows;
    size_t n_tiles = plx_ceil_div(share.count, height);
    double loss = 0;
    for (size_t i = 0; i < n_tiles; i++) {
        plx_rows rows = share_of(&share, i, n_tiles);
        plx_tile tile =
            plx_tile_start(cpu, lane, all->pool, rows.count, all->learns ? all->objective : NULL);
        tile.has_turned = all->has_turned;
        tile.inputs = inputs_in_place(cpu, &rows, all->rows);
        plx_tile_look_ahead(&tile, &rows, NULL);
        plx_tile_forward(&tile, &rows);
        loss += plx_tile_judge(&tile, &rows, all->objective);
        if (all->learns) plx_tile_gradient(&tile, cpu->parts[part], i || part < cpu->n_parts_used);
    }
    all->losses[part] = loss;
}

static void judge_parts(batch *all) {
    double losses[PLX_MOST_PARTS];
    all->losses = losses;
    run_parts(all, judge_part);
    for (size_t part = 0; part < all->n_parts; part++) all->cpu->base.tally.loss += losses[part];
    all->losses = NULL;
}

static size_t count_parts(size_t n_rows, size_t most) {
    return plx_max(plx_min(n_rows / PART_ROWS, plx_min(most, PLX_MOST_PARTS)), 1);
}

/* A large net's gradient comes from memory and goes back there, so its parts are twice as long. */
static size_t learning_parts(const plx_cpu *cpu, size_t n_rows) {
    return count_parts(cpu->is_large ? (n_rows + PART_ROWS) / 2 : n_rows,
                       MOST_PART_FLOATS / plx_max(cpu->gradient_size, 1));
}

void plx_cpu_test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    judge_parts(&(batch){.cpu = (plx_cpu *)backend,
                         .rows = rows,
                         .objective = objective,
                         .n_parts = count_parts(rows->count, PLX_MOST_PARTS)});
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
    if (!cpu->is_large) plx_cpu_turn_weights(cpu); /* once for all the tiles */
    judge_parts(&(batch){.cpu = cpu,
                         .rows = rows,
                         .objective = objective,
                         .n_parts = n_parts,
                         .learns = true,
                         .has_turned = !cpu->is_large});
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

typedef struct stepping {
    const plx_cpu *cpu;
    plx_step_kind kind;
    size_t segment;
    const float *k;
} stepping;

static void step_chunk(void *context, size_t chunk, size_t lane) {
    const stepping *job = context;
    const plx_cpu *cpu = job->cpu;
    size_t first = chunk * STEP_CHUNK;
    size_t n_rows = plx_min(cpu->plan.segments[job->segment].size / PLX_PANEL - first, STEP_CHUNK);
    size_t offset = cpu->planes[job->segment].gradient + first * PLX_PANEL;
    (void)lane;
    sum_parts(cpu, offset, n_rows);
    plx_step_job rows =
        plx_segment_step(cpu, job->segment, first, n_rows, cpu->parts[0] + offset, job->k);
    cpu->kernels->step[job->kind](&rows);
}

static void step_segment(const plx_cpu *cpu, plx_step_kind kind, size_t segment, const float *k) {
    size_t n_chunks = plx_ceil_div(cpu->plan.segments[segment].size / PLX_PANEL, STEP_CHUNK);
    plx_parallel_for(n_chunks > 2 ? cpu->setup.pool : NULL, n_chunks, step_chunk,
                     &(stepping){cpu, kind, segment, k});
}

bool plx_cpu_learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                   const plx_step *step) {
    plx_cpu *cpu = (plx_cpu *)backend;
    if (!cpu->n_parts_used && !cpu->setup.peers && rows->count <= cpu->tile_rows &&
        learning_parts(cpu, rows->count) == 1) {
        plx_tile tile = plx_tile_start(cpu, 0, cpu->setup.pool, rows->count, objective);
        tile.inputs = inputs_in_place(cpu, rows, rows);
        plx_tile_look_ahead(&tile, rows, NULL);
        plx_tile_forward(&tile, rows);
        cpu->base.tally.loss += plx_tile_judge(&tile, rows, objective);
        plx_tile_step(&tile, step);
        return true;
    }
    if (!plx_cpu_accumulate(backend, rows, objective)) return false;
    if (cpu->setup.peers) sum_everything(cpu);
    for (size_t n = 0; n < cpu->plan.n_stages; n++) {
        const plx_stage *stage = &cpu->plan.stages[n];
        if (stage->is_computed) step_segment(cpu, step->kind, stage->biases, step->biases);
        for (size_t b = 0; b < stage->n_blocks; b++)
            step_segment(cpu, step->kind, stage->blocks[b].segment, step->links);
    }
    cpu->n_parts_used = 0;
    return true;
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
                plx_address to = segment->origins ? segment->origins[i] : segment->first + i;
                if (to != PLX_NOWHERE && (!segment->live || plx_mask_has(segment->live, i)))
                    *plx_param(gradient, to) = from[i];
            }
        }
    }
    cpu->n_parts_used = 0;
}
