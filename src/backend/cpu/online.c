/* Exact per-pattern learning at the speed of matrix products.
 *
 * Most of a net's links usually leave the inputs, and no error goes back through them. Under a
 * linear step, (w, v) <- M (w, v) + u g, their weights after t patterns of a run are
 *
 *     W_t = M^t[0][0] W + M^t[0][1] V + sum over s < t of (M^(t-1-s) u)[0] x_s^T d_s.
 *
 * So x_t W_t needs only X W and X V, which are products over the whole run, and a correction by the
 * overlaps x_t . x_s. The steps themselves are deferred, and made as one product X^T D at the end
 * of the run. All other links change after each pattern.
 *
 * Plain descent on inputs that are mostly 0 needs none of this: it touches only the other rows. */
#include "backend/cpu/cpu.h"

enum { FEWEST_DEFERRED_LINKS = 512, SPARSE_FROM_ONE_IN = 8 };

typedef struct online {
    plx_cpu *cpu;
    const plx_objective *objective;
    const plx_step *step;
    bool masks_outputs; /* for plain descent, a skipped output's delta of 0 is enough */
    bool skips_zeros;   /* in the run under way */
    size_t n_nonzero;   /* in the pattern under way */
    size_t run;         /* patterns whose steps are deferred together; 0 for no deferring */
    float powers[PLX_MOST_DEFERRED + 1][4]; /* M^t */
    float keeps[2][PLX_MOST_DEFERRED];      /* by t: M^t[0][0] and M^t[0][1] */
    float traces[2][PLX_MOST_DEFERRED];     /* M^j u, counted back from the end */
} online;

static bool is_masked(const online *self, const plx_stage *stage) {
    return self->masks_outputs && stage->columns && !stage->is_read;
}

static const plx_block *find_deferrable(const online *self, const plx_stage *stage) {
    const plx_plan *plan = &self->cpu->plan;
    if (!plx_step_is_linear(self->step->kind) || is_masked(self, stage) ||
        stage->count * plan->stages[0].count < FEWEST_DEFERRED_LINKS)
        return NULL;
    for (size_t b = 0; b < stage->n_blocks && stage->blocks[b].kind == PLX_DENSE; b++)
        if (stage->blocks[b].source == plan->stages &&
            !plan->segments[stage->blocks[b].segment].live)
            return &stage->blocks[b];
    return NULL;
}

static const plx_block *deferred_block(const online *self, const plx_stage *stage) {
    return self->cpu->input_blocks[stage - self->cpu->plan.stages];
}

/* M and u are read off the step itself, by giving it each unit vector. */
static void take_powers(online *self) {
    double columns[3][2], power[4] = {1, 0, 0, 1};
    for (int i = 0; i < 3; i++) {
        float state[PLX_MOST_STATES] = {i == 1};
        columns[i][0] = plx_step_apply(self->step->kind, i == 0, i == 2, state, self->step->links);
        columns[i][1] = state[0];
    }
    for (size_t t = 0; t <= self->run; t++) {
        double next[4];
        for (int i = 0; i < 4; i++) {
            self->powers[t][i] = (float)power[i];
            next[i] = columns[0][i / 2] * power[i % 2] + columns[1][i / 2] * power[2 + i % 2];
        }
        for (size_t i = 0; i < 2 && t < self->run; i++) {
            self->keeps[i][t] = (float)power[i];
            self->traces[i][self->run - 1 - t] =
                (float)(power[2 * i] * columns[2][0] + power[2 * i + 1] * columns[2][1]);
        }
        memcpy(power, next, sizeof power);
    }
}

/* Longer runs pass over the weights less often, but their overlaps cost more. */
static void choose_run(online *self) {
    const plx_plan *plan = &self->cpu->plan;
    size_t width = 0;

    for (size_t n = 1; n < plan->n_stages; n++)
        if ((self->cpu->input_blocks[n] = find_deferrable(self, &plan->stages[n])))
            width += plan->stages[n].count;
    self->run = !width ? 0 : width < 256 ? PLX_PANEL : PLX_MOST_DEFERRED;
    self->run = plx_min(self->run, self->cpu->tile_rows / PLX_PANEL * PLX_PANEL);
    if (self->run) take_powers(self);
}

typedef struct shared_product {
    const plx_kernels *kernels;
    plx_product product;
} shared_product;

static void multiply_strip(const void *context, size_t first, size_t n_panels,
                           plx_workspace *space) {
    const shared_product *job = context;
    plx_product strip = job->product;
    strip.n_panels = n_panels, strip.wishes = &space->wishes;
    strip.b += first * strip.b_panel, strip.c += first * strip.c_panel;
    job->kernels->multiply(&strip);
}

static void multiply(const plx_tile *tile, plx_product product) {
    plx_for_strips(tile, product.n_panels,
                   product.n_rows * product.depth * product.n_panels * PLX_PANEL, multiply_strip,
                   &(shared_product){tile->cpu->kernels, product});
}

static void find_overlaps(const plx_tile *tile) {
    const plx_cpu *cpu = tile->cpu;
    const plx_stage *inputs = cpu->plan.stages;
    for (size_t s = 0; s + 1 < tile->n_rows; s += PLX_PANEL) {
        cpu->kernels->to_columns(tile->values + s * cpu->stride, cpu->stride, PLX_PANEL,
                                 plx_stage_panels(inputs), tile->space->scratch);
        cpu->kernels->multiply(&(plx_product){.n_rows = tile->n_rows - s,
                                              .n_panels = 1,
                                              .depth = inputs->count,
                                              .a = tile->values + s * cpu->stride,
                                              .a_row = cpu->stride,
                                              .a_depth = 1,
                                              .b = tile->space->scratch,
                                              .b_depth = PLX_PANEL,
                                              .c = cpu->overlaps + s * PLX_MOST_DEFERRED + s,
                                              .c_row = PLX_MOST_DEFERRED,
                                              .scale = 1});
    }
}

static float *plane_of(const online *self, const plx_block *block, size_t index) {
    const plx_planes *planes = &self->cpu->planes[block->segment];
    return index ? planes->states[0] : planes->weights;
}

static void open_run(const online *self, const plx_tile *tile, const plx_stage *stage,
                     const plx_block *block) {
    plx_product product = plx_forward_product(tile, stage, block);
    for (size_t i = 0; i <= plx_step_states(self->step->kind); i++, product.adds = true) {
        if (self->step->kind != PLX_STEP_sgd) {
            self->cpu->kernels->scale_rows(plx_tile_area(tile, plx_stage_panels(block->source)),
                                           self->keeps[i], tile->values, tile->space->scratch);
            product.a = tile->space->scratch, product.a_row = plx_padded(block->source->count);
        }
        product.b = plane_of(self, block, i);
        multiply(tile, product);
    }
}

static void close_run(const online *self, const plx_tile *tile, const plx_stage *stage,
                      const plx_block *block) {
    const plx_cpu *cpu = self->cpu;
    size_t n_states = plx_step_states(self->step->kind);
    if (self->step->kind != PLX_STEP_sgd)
        cpu->kernels->mix(cpu->plan.segments[block->segment].size / PLX_PANEL,
                          self->powers[tile->n_rows], plane_of(self, block, 0),
                          n_states ? plane_of(self, block, 1) : NULL);
    for (size_t i = 0; i <= n_states; i++) {
        plx_product product = plx_gradient_product(tile, stage, block, plane_of(self, block, i));
        cpu->kernels->scale_rows(plx_tile_area(tile, product.n_panels),
                                 self->traces[i] + self->run - tile->n_rows, product.b,
                                 tile->space->scratch);
        product.b = tile->space->scratch, product.b_depth = plx_padded(stage->count);
        product.adds = true;
        multiply(tile, product);
    }
}

/* Adds what the run's earlier patterns would have changed to the sums of pattern t. */
static void correct(const online *self, const plx_tile *row, const plx_stage *stage, size_t t) {
    const plx_cpu *cpu = self->cpu;
    cpu->kernels->multiply_row(&(plx_product){.n_rows = 1,
                                              .n_panels = plx_stage_panels(stage),
                                              .depth = t,
                                              .a = cpu->overlaps + t * PLX_MOST_DEFERRED,
                                              .a_depth = 1,
                                              .b = row->space->deltas + stage->slot,
                                              .b_depth = cpu->stride,
                                              .b_panel = PLX_PANEL,
                                              .c = row->values + stage->slot,
                                              .c_panel = PLX_PANEL,
                                              .scale = 1,
                                              .adds = true});
}

static void weigh_overlaps(const online *self, size_t n_rows) {
    for (size_t t = 1; t < n_rows; t++) {
        float *overlaps = self->cpu->overlaps + t * PLX_MOST_DEFERRED;
        const float *traces = self->traces[0] + self->run - t;
        for (size_t s = 0; s < t; s++) overlaps[s] *= traces[s];
    }
}

/* `learning` is NULL, or has a bit for each unit of the stage that is not skipped. */
static void step_dense(const online *self, const plx_tile *row, const plx_stage *stage,
                       const plx_block *block, const uint16_t *learning) {
    const plx_stage *source = block->source;
    for (size_t j = 0; j < plx_stage_panels(stage); j++) {
        plx_step_job job = plx_segment_step(
            self->cpu, block->segment, j * plx_padded(source->count), source->count,
            row->deltas + stage->slot + j * PLX_PANEL, self->step->links);
        job.factors = row->values + source->slot;
        if (learning) job.columns = learning[j];
        self->cpu->kernels->step[self->step->kind](&job);
    }
}

/* A mask that the caller may narrow: what is live in the job so far. */
static uint16_t *own_mask(const plx_cpu *cpu, plx_step_job *job) {
    for (size_t i = 0; i < job->n_rows; i++)
        cpu->small_live[i] = job->live ? job->live[i] : PLX_ALL_COLUMNS;
    job->live = cpu->small_live;
    return cpu->small_live;
}

static void step_listed(const online *self, const plx_tile *row, const plx_stage *stage,
                        const plx_block *block, const uint16_t *learning) {
    const plx_cpu *cpu = self->cpu;
    size_t size = cpu->plan.segments[block->segment].size;
    memset(cpu->small_gradient, 0, size * sizeof(float));
    plx_listed_gradient(row, stage, block, cpu->small_gradient);
    plx_step_job job = plx_segment_step(cpu, block->segment, 0, size / PLX_PANEL,
                                        cpu->small_gradient, self->step->links);
    uint16_t *live = learning ? own_mask(cpu, &job) : NULL;
    for (size_t t = 0; live && t < stage->count; t++)
        for (size_t i = block->starts[t]; i < block->starts[t + 1] && !plx_mask_has(learning, t);
             i++)
            plx_mask_put(live, i, false);
    cpu->kernels->step[self->step->kind](&job);
}

static void step_biases(const online *self, const plx_tile *row, const plx_stage *stage,
                        const uint16_t *learning) {
    plx_step_job job = plx_segment_step(self->cpu, stage->biases, 0, plx_stage_panels(stage),
                                        row->deltas + stage->slot, self->step->biases);
    uint16_t *live = learning ? own_mask(self->cpu, &job) : NULL;
    for (size_t j = 0; live && j < job.n_rows; j++) live[j] &= learning[j];
    self->cpu->kernels->step[self->step->kind](&job);
}

static plx_pattern_job pattern_job(const online *self, const plx_tile *row, const plx_stage *stage,
                                   const plx_block *block) {
    return (plx_pattern_job){.weights = self->cpu->planes[block->segment].weights,
                             .source_panels = plx_stage_panels(block->source),
                             .target_panels = plx_stage_panels(stage),
                             .values = row->values + block->source->slot,
                             .deltas = row->deltas + stage->slot,
                             .rate = self->step->links[SGD_RATE],
                             .nonzero = self->cpu->nonzero,
                             .n_nonzero = self->n_nonzero};
}

/* Whether one pass over the block can both send the errors back and make the step. */
static bool is_fused(const online *self, const plx_block *block) {
    return self->step->kind == PLX_STEP_sgd && !self->objective->percolates &&
           block->kind == PLX_DENSE && block->source->is_computed &&
           !self->cpu->plan.segments[block->segment].live;
}

static void step_stage(const online *self, const plx_tile *row, const plx_stage *stage) {
    const plx_kernels *kernels = self->cpu->kernels;
    const plx_block *deferred = deferred_block(self, stage);
    const uint16_t *learning = is_masked(self, stage) ? row->space->learning : NULL;
    for (const plx_block *block = stage->blocks; block < stage->blocks + stage->n_blocks; block++) {
        if (block == deferred ? self->skips_zeros : is_fused(self, block)) {
            plx_pattern_job job = pattern_job(self, row, stage, block);
            if (block == deferred)
                kernels->descend_nonzero(&job);
            else
                kernels->back_and_descend(&job, block->source->count,
                                          row->deltas + block->source->slot,
                                          !block->source->has_sole_reader);
        } else if (block != deferred) {
            (block->kind == PLX_DENSE ? step_dense : step_listed)(self, row, stage, block,
                                                                  learning);
        }
    }
    step_biases(self, row, stage, learning);
}

static size_t list_nonzero(const plx_cpu *cpu, const float *values) {
    return cpu->kernels->list_nonzero(plx_stage_panels(cpu->plan.stages), values, cpu->nonzero);
}

static void go_forward(online *self, const plx_tile *row, size_t t) {
    const plx_plan *plan = &self->cpu->plan;
    if (self->skips_zeros) self->n_nonzero = list_nonzero(self->cpu, row->values);
    for (const plx_stage *stage = plan->stages + 1; stage < plan->stages + plan->n_stages;
         stage++) {
        if (!stage->is_computed) continue;
        const plx_block *deferred = deferred_block(self, stage);
        if (deferred && self->skips_zeros) {
            plx_pattern_job job = pattern_job(self, row, stage, deferred);
            self->cpu->kernels->sum_nonzero(&job, row->values + stage->slot);
        } else if (deferred && t) {
            correct(self, row, stage, t);
        }
        plx_stage_forward(row, stage, deferred);
    }
}

static void go_backward(const online *self, const plx_tile *row, const plx_rows *pattern) {
    const plx_plan *plan = &self->cpu->plan;
    self->cpu->base.tally.loss += plx_tile_judge(row, pattern, self->objective);
    bool percolates = self->objective->percolates;
    if (percolates) plx_percolation_start(row, pattern, self->objective->tolerance);
    for (const plx_stage *stage = plan->stages + plan->n_stages - 1; stage->is_computed; stage--) {
        plx_stage_deltas(row, stage);
        for (const plx_block *block = stage->blocks; block < stage->blocks + stage->n_blocks;
             block++)
            if (block->source != plan->stages && !is_fused(self, block))
                plx_block_backward(row, stage, block);
        if (percolates) plx_stage_percolate(row, stage);
        step_stage(self, row, stage);
    }
}

/* Either way gives the same steps, so the run's first pattern may decide for all. */
static bool is_mostly_zeros(const online *self, const plx_tile *tile) {
    return self->run && self->step->kind == PLX_STEP_sgd &&
           list_nonzero(self->cpu, tile->values) * SPARSE_FROM_ONE_IN <=
               self->cpu->plan.stages->count;
}

typedef void (*run_edge_fn)(const online *, const plx_tile *, const plx_stage *, const plx_block *);

static void for_deferred(const online *self, const plx_tile *tile, run_edge_fn edge) {
    for (size_t n = 1; n < self->cpu->plan.n_stages; n++) {
        const plx_stage *stage = &self->cpu->plan.stages[n];
        const plx_block *block = deferred_block(self, stage);
        if (block) edge(self, tile, stage, block);
    }
}

static void learn_run(online *self, const plx_rows *rows) {
    plx_cpu *cpu = self->cpu;
    plx_tile tile = plx_tile_start(cpu, 0, cpu->setup.pool, rows->count, self->objective);
    plx_tile_look_ahead(&tile, rows, NULL);
    plx_tile_fetch(&tile, rows);
    self->skips_zeros = is_mostly_zeros(self, &tile);
    if (self->run && !self->skips_zeros) {
        find_overlaps(&tile);
        weigh_overlaps(self, rows->count);
        for_deferred(self, &tile, open_run);
    }
    plx_tile row = tile;
    row.n_rows = 1, row.is_online = true, row.pool = NULL;
    plx_rows pattern = plx_rows_slice(rows, 0, 1);
    for (size_t t = 0; t < rows->count; t++) {
        pattern.order = NULL, pattern.first = plx_row_at(rows, t);
        go_forward(self, &row, t);
        go_backward(self, &row, &pattern);
        row.values += cpu->stride, row.slopes += cpu->stride, row.deltas += cpu->stride;
    }
    if (!self->skips_zeros) for_deferred(self, &tile, close_run);
}

void plx_cpu_learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                        const plx_step *step) {
    if (plx_tiny_learn_each((plx_cpu *)backend, rows, objective, step)) return;
    online self;
    self.cpu = (plx_cpu *)backend, self.objective = objective, self.step = step;
    self.n_nonzero = 0;
    self.masks_outputs = objective->tolerance >= 0 && step->kind != PLX_STEP_sgd;
    choose_run(&self);
    size_t length = self.run ? self.run : PLX_PANEL;
    for (size_t first = 0; first < rows->count; first += length) {
        plx_rows run = plx_rows_slice(rows, first, plx_min(length, rows->count - first));
        learn_run(&self, &run);
    }
}

void plx_row_learn(const plx_tile *row, const plx_rows *pattern, const plx_objective *objective,
                   const plx_step *step) {
    online self;
    self.cpu = row->cpu, self.objective = objective, self.step = step;
    self.masks_outputs = objective->tolerance >= 0 && step->kind != PLX_STEP_sgd;
    self.skips_zeros = false, self.n_nonzero = self.run = 0;
    go_backward(&self, row, pattern);
}
