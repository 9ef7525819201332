/* Exact per-row learning at the speed of matrix products.
 *
 * Most of a net's links usually leave the inputs, and no error goes back through them. Under a
 * linear step, (w, v) <- M (w, v) + u g, their weights after t rows of a run are
 *
 *     W_t = M^t[0][0] W + M^t[0][1] V + sum over s < t of (M^(t-1-s) u)[0] x_s^T d_s.
 *
 * So x_t W_t needs only X W and X V, which are products over the whole run, and a correction by the
 * overlaps x_t . x_s. The steps themselves are deferred, and made as one product X^T D at the end
 * of the run. All other links change after each row.
 *
 * Plain descent on inputs that are mostly 0 needs none of this: it touches only the other rows. */
#include "backend/cpu/cpu.h"

enum { MIN_DEFERRED_LINKS = 512, SPARSE_FROM_ONE_IN = 8 };

typedef struct plx_online {
    plx_cpu *cpu;
    const plx_step *step;
    bool skips_zeros; /* in the run under way */
    size_t t;         /* the row under way, within the run */
    size_t n_nonzero; /* in that row */
    size_t run;       /* rows whose steps are deferred together; 0 for no deferring */
    float powers[PLX_MAX_DEFERRED + 1][4]; /* M^t */
    float keeps[2][PLX_MAX_DEFERRED];      /* by t: M^t[0][0] and M^t[0][1] */
    float traces[2][PLX_MAX_DEFERRED];     /* M^j u, counted back from the end */
} online;

static bool is_deferrable(const plx_tile *tile, const plx_op *op) {
    return op->kind == PLX_OP_DENSE && op->source->role == PLX_STAGE_INPUT &&
           op->from.count * op->to.count >= MIN_DEFERRED_LINKS &&
           plx_step_is_linear(tile->at.step->kind) && !plx_online_mask(tile, op) &&
           !tile->cpu->plan.segments[op->segment].trainable;
}

static bool is_deferred(const online *self, const plx_op *op) {
    return self->run && self->cpu->planes[op->segment].is_deferred;
}

/* M and u are read off the step itself, by giving it each unit vector. */
static void take_powers(online *self) {
    double columns[3][2], power[4] = {1, 0, 0, 1};
    for (int i = 0; i < 3; i++) {
        float state[PLX_MAX_STATES] = {i == 1};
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
static void choose_run(online *self, const plx_tile *tile) {
    const plx_ops *ops = &self->cpu->plan.forward;
    size_t width = 0;
    for (const plx_op *op = ops->at; op < ops->at + ops->count; op++)
        if (op->kind == PLX_OP_DENSE &&
            (self->cpu->planes[op->segment].is_deferred = is_deferrable(tile, op)))
            width += op->to.count;
    self->run = !width ? 0 : width < 256 ? PLX_PANEL : PLX_MAX_DEFERRED;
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
    strip.n_panels = n_panels, strip.prefetches = &space->prefetches;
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
    plx_range inputs = cpu->plan.forward.at->to;
    for (size_t s = 0; s + 1 < tile->at.n_rows; s += PLX_PANEL) {
        cpu->kernels->to_columns(tile->at.values + s * cpu->plan.stride, cpu->plan.stride,
                                 PLX_PANEL, plx_panels(inputs), tile->space->scratch);
        cpu->kernels->multiply(&(plx_product){.n_rows = tile->at.n_rows - s,
                                              .n_panels = 1,
                                              .depth = inputs.count,
                                              .a = tile->at.values + s * cpu->plan.stride,
                                              .a_row = cpu->plan.stride,
                                              .a_depth = 1,
                                              .b = tile->space->scratch,
                                              .b_depth = PLX_PANEL,
                                              .c = cpu->overlaps + s * PLX_MAX_DEFERRED + s,
                                              .c_row = PLX_MAX_DEFERRED,
                                              .scale = 1});
    }
}

static float *plane_of(const online *self, const plx_op *op, size_t index) {
    const plx_planes *planes = &self->cpu->planes[op->segment];
    return index ? planes->states[0] : planes->weights;
}

static void open_run(const online *self, const plx_tile *tile, const plx_op *op) {
    plx_product product = plx_forward_product(tile, op);
    for (size_t i = 0; i <= plx_step_states(self->step->kind); i++, product.adds = true) {
        if (self->step->kind != PLX_STEP_sgd) {
            self->cpu->kernels->scale_rows(plx_tile_area(tile, plx_panels(op->from)),
                                           self->keeps[i], tile->at.values, tile->space->scratch);
            product.a = tile->space->scratch, product.a_row = plx_padded(op->from.count);
        }
        product.b = plane_of(self, op, i);
        multiply(tile, product);
    }
}

static void close_run(const online *self, const plx_tile *tile, const plx_op *op) {
    const plx_cpu *cpu = self->cpu;
    size_t n_states = plx_step_states(self->step->kind);
    if (self->step->kind != PLX_STEP_sgd)
        cpu->kernels->mix(cpu->plan.segments[op->segment].size / PLX_PANEL,
                          self->powers[tile->at.n_rows], plane_of(self, op, 0),
                          n_states ? plane_of(self, op, 1) : NULL);
    for (size_t i = 0; i <= n_states; i++) {
        plx_product product = plx_gradient_product(tile, op, plane_of(self, op, i));
        cpu->kernels->scale_rows(plx_tile_area(tile, product.n_panels),
                                 self->traces[i] + self->run - tile->at.n_rows, product.b,
                                 tile->space->scratch);
        product.b = tile->space->scratch, product.b_depth = plx_padded(op->to.count);
        product.adds = true;
        multiply(tile, product);
    }
}

/* Adds what the run's earlier rows would have changed to the sums of row t. */
static void correct(const online *self, const plx_tile *row, const plx_op *op) {
    size_t t = self->t;
    const plx_cpu *cpu = self->cpu;
    cpu->kernels->multiply_row(&(plx_product){.n_rows = 1,
                                              .n_panels = plx_panels(op->to),
                                              .depth = t,
                                              .a = cpu->overlaps + t * PLX_MAX_DEFERRED,
                                              .a_depth = 1,
                                              .b = row->space->deltas + op->to.slot,
                                              .b_depth = cpu->plan.stride,
                                              .b_panel = PLX_PANEL,
                                              .c = row->at.values + op->to.slot,
                                              .c_panel = PLX_PANEL,
                                              .scale = 1,
                                              .adds = true});
}

static void weigh_overlaps(const online *self, size_t n_rows) {
    for (size_t t = 1; t < n_rows; t++) {
        float *overlaps = self->cpu->overlaps + t * PLX_MAX_DEFERRED;
        const float *traces = self->traces[0] + self->run - t;
        for (size_t s = 0; s < t; s++) overlaps[s] *= traces[s];
    }
}

static plx_pattern_job pattern_job(const plx_tile *row, const plx_op *op) {
    return (plx_pattern_job){.weights = plx_weights_of(row, op),
                             .source_panels = plx_panels(op->from),
                             .target_panels = plx_panels(op->to),
                             .values = row->at.values + op->from.slot,
                             .deltas = row->at.deltas + op->to.slot,
                             .rate = row->at.step->links[SGD_RATE],
                             .nonzero = row->cpu->nonzero,
                             .n_nonzero = row->online->n_nonzero};
}

static const plx_op *dense_forward(const plx_tile *row, const plx_op *first) {
    const online *self = row->online;
    const plx_op *op = first;
    while (op->kind == PLX_OP_DENSE && !is_deferred(self, op)) op++;
    if (op->kind != PLX_OP_DENSE) return plx_dense_forward(row, first, NULL);
    if (self->skips_zeros) {
        plx_pattern_job job = pattern_job(row, op);
        self->cpu->kernels->sum_nonzero(&job, row->at.values + op->to.slot);
    } else if (self->t) {
        correct(self, row, op);
    }
    return plx_dense_forward(row, first, op);
}

/* Whether one sweep over the weights can both send the deltas back and make the step. */
static bool descends_backward(const plx_tile *row, const plx_op *op) {
    return row->at.step->kind == PLX_STEP_sgd && !row->cpu->plan.options.percolates &&
           op->source->takes_deltas && !row->cpu->plan.segments[op->segment].trainable;
}

static const plx_op *dense_backward(const plx_tile *row, const plx_op *op) {
    if (!descends_backward(row, op)) return plx_cpu_dense_backward(row, op);
    plx_pattern_job job = pattern_job(row, op);
    row->cpu->kernels->back_and_descend(&job, op->from.count, row->at.deltas + op->from.slot,
                                        op->adds);
    return op + 1;
}

/* One row's gradient is an outer product, which the step makes as it goes. */
static const plx_op *dense_step(const plx_tile *row, const plx_op *op) {
    const plx_cpu *cpu = row->cpu;
    if (is_deferred(row->online, op)) {
        plx_pattern_job job = pattern_job(row, op);
        if (row->online->skips_zeros) cpu->kernels->descend_nonzero(&job);
    } else if (!descends_backward(row, op)) {
        const uint16_t *learning = plx_online_mask(row, op);
        for (size_t j = 0; j < plx_panels(op->to); j++) {
            plx_step_job job =
                plx_segment_step(cpu, op->segment, j * plx_padded(op->from.count), op->from.count,
                                 row->at.deltas + op->to.slot + j * PLX_PANEL, row->at.step);
            job.factors = row->at.values + op->from.slot;
            if (learning) job.columns = learning[j];
            cpu->kernels->step[row->at.step->kind](&job);
        }
    }
    return op + 1;
}

static inline void run_row(const plx_tile *row, const plx_op *op, const plx_op *end) {
    while (op < end)
        if (op->kind == PLX_OP_DENSE)
            op = op->pass == PLX_FORWARD    ? dense_forward(row, op)
                 : op->pass == PLX_BACKWARD ? dense_backward(row, op)
                                            : dense_step(row, op);
        else if (op->kind == PLX_OP_ACTIVATE && op->pass == PLX_GRADIENT && op->to.count)
            plx_step_biases(row, op, row->at.deltas + op->to.slot), op++;
        else
            op = plx_cpu_ops[op->kind][op->pass](row, op);
}

static size_t list_nonzero(const plx_cpu *cpu, const float *values) {
    return cpu->kernels->list_nonzero(plx_panels(cpu->plan.forward.at->to), values, cpu->nonzero);
}

/* Either way gives the same steps, so the run's first row may decide for all. */
static bool is_mostly_zeros(const online *self, const plx_tile *tile) {
    return self->run && self->step->kind == PLX_STEP_sgd &&
           list_nonzero(self->cpu, tile->at.values) * SPARSE_FROM_ONE_IN <=
               self->cpu->plan.stages->count;
}

static void for_deferred(const online *self, const plx_tile *tile,
                         void (*edge)(const online *, const plx_tile *, const plx_op *)) {
    const plx_ops *ops = &self->cpu->plan.forward;
    for (const plx_op *op = ops->at; op < ops->at + ops->count; op++)
        if (op->kind == PLX_OP_DENSE && is_deferred(self, op)) edge(self, tile, op);
}

/* The inputs come in for the whole run, and the rest goes row by row. */
static void learn_run(online *self, const plx_tile *tile) {
    const plx_plan *plan = &self->cpu->plan;
    const plx_op *computing = plan->forward.at;
    const plx_op *end = computing + plan->forward.count;
    while (computing < end && !computing->target->takes_deltas) computing++;
    plx_tile_look_ahead(tile, NULL);
    plx_tile_run(tile, plan->forward.at, (size_t)(computing - plan->forward.at));
    self->skips_zeros = is_mostly_zeros(self, tile);
    if (self->run && !self->skips_zeros) {
        find_overlaps(tile);
        weigh_overlaps(self, tile->at.n_rows);
        for_deferred(self, tile, open_run);
    }
    plx_rows one = plx_rows_slice(tile->at.rows, 0, 1);
    plx_tile row = *tile;
    row.at.n_rows = 1;
    row.at.rows = &one;
    row.is_alone = true;
    row.keeps_links = !plan->options.percolates;
    row.pool = NULL;
    one.order = NULL;
    for (self->t = 0; self->t < tile->at.n_rows; self->t++) {
        one.first = plx_row_at(tile->at.rows, self->t);
        if (self->skips_zeros) self->n_nonzero = list_nonzero(self->cpu, row.at.values);
        run_row(&row, computing, end);
        run_row(&row, plan->backward.at, plan->backward.at + plan->backward.count);
        row.at.values += plan->stride;
        row.at.derivatives += plan->stride;
        row.at.deltas += plan->stride;
    }
    if (!self->skips_zeros) for_deferred(self, tile, close_run);
}

void plx_cpu_learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                        const plx_step *step) {
    plx_cpu *cpu = (plx_cpu *)backend;
    if (plx_tiny_learn_each(cpu, rows, objective, step)) return;
    online self;
    self.cpu = cpu;
    self.step = step;
    self.n_nonzero = 0;
    plx_rows run = *rows;
    plx_tile tile = plx_tile_start(cpu, 0, cpu->setup.pool, &run, objective, true);
    tile.at.step = step;
    tile.online = &self;
    choose_run(&self, &tile);
    size_t length = self.run ? self.run : plx_min(PLX_PANEL, cpu->tile_rows);
    for (size_t first = 0; first < rows->count; first += length) {
        run = plx_rows_slice(rows, first, plx_min(length, rows->count - first));
        tile.at.n_rows = run.count;
        learn_run(&self, &tile);
    }
}

void plx_online_run(plx_tile *row, const plx_op *ops, size_t count) {
    online self;
    self.cpu = row->cpu;
    self.n_nonzero = self.run = 0;
    row->online = &self;
    run_row(row, ops, ops + count);
    row->online = NULL;
}
