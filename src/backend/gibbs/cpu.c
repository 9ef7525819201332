/* The machine on the CPU. Where a layer is all 0 and 1, its products only add up tabulated sums.
 * Threads take strips of 32 units, so no sum depends on their number. */
#include <stdatomic.h>

#include "backend/gibbs/gibbs.h"
#include "kernels/cpu/gibbs.h"
#include "kernels/cpu/net.h"

enum { WIDTH = PLX_WORD_UNITS, BLOCK = 96, WORTH_SHARING = 1 << 20 };

typedef struct layer {
    size_t width, stride, n_strips;
    float *values;
    uint32_t *words;       /* [strip][row] */
    uint32_t *columns;     /* [row / 32][unit], for a visible layer that learns */
    atomic_bool is_binary; /* its values are its states */
} layer;

typedef struct scratch {
    _Alignas(64) float sums[BLOCK * WIDTH];
    float turned[WIDTH * WIDTH];
} scratch;

typedef struct cpu {
    plx_gibbs base;
    const plx_kernels *dense;
    const plx_gibbs_kernels *kernels;
    plx_pool *pool;
    layer layers[PLX_N_LAYERS];
    scratch *workers;
    float *gradient; /* only to be summed across processes */

    /* The call at hand. */
    const plx_half_step *step;
    const plx_contrast *contrast;
    const float *rows;
    size_t n_rows, n_runs;
    layer *target;
} cpu;

static void share_out(cpu *self, size_t count, size_t n_rows, plx_task_fn run) {
    bool is_worth_it = n_rows * plx_machine_weights(&self->base.machine) >= WORTH_SHARING;
    plx_parallel_for(is_worth_it ? self->pool : NULL, count, run, self);
}

/* The next block of rows: a multiple of 32 but for the last, and not much smaller than the others.
 */
static size_t next_block(size_t left) {
    return left <= BLOCK ? left : left < 2 * BLOCK ? 64 : BLOCK;
}

static plx_strip strip_of(const cpu *self, const layer *l, size_t strip, size_t first,
                          size_t n_rows) {
    size_t unit = strip * WIDTH;
    return (plx_strip){.n_rows = n_rows,
                       .first_unit = unit,
                       .n_units = plx_min(l->width - unit, WIDTH),
                       .values = l->values + first * l->stride + unit,
                       .stride = l->stride,
                       .words = l->words + strip * self->base.machine.most_rows + first,
                       .columns = l->columns ? l->columns + first / 32 * l->stride + unit : NULL,
                       .column_stride = l->stride};
}

static void pack_strip(void *context, size_t strip, size_t worker) {
    cpu *self = context;
    plx_strip to = strip_of(self, self->target, strip, 0, self->n_rows);
    (void)worker;
    if (!self->kernels->pack(self->rows + to.first_unit, self->target->width, &to))
        self->target->is_binary = false;
}

/* A machine that only answers takes no short cut here, so that a row's last bits do not depend on
 * whether its neighbours are binary. */
static void put(plx_gibbs *gibbs, plx_layer which, const float *rows, size_t n_rows) {
    cpu *self = (cpu *)gibbs;
    self->rows = rows, self->n_rows = n_rows, self->target = &self->layers[which];
    self->target->is_binary = gibbs->machine.learns;
    share_out(self, self->target->n_strips, n_rows, pack_strip);
}

static plx_status get(plx_gibbs *gibbs, plx_layer which, bool states, float *rows, size_t n_rows,
                      plx_error *err) {
    const layer *l = &((cpu *)gibbs)->layers[which];
    (void)err;
    for (size_t i = 0; i < n_rows; i++, rows += l->width) {
        if (!states) memcpy(rows, l->values + i * l->stride, l->width * sizeof *rows);
        for (size_t u = 0; states && u < l->width; u++)
            rows[u] = (float)(l->words[u / WIDTH * gibbs->machine.most_rows + i] >> u % WIDTH & 1);
    }
    return PLX_OK;
}

static size_t panels_in(size_t width, size_t strip) {
    return plx_ceil_div(plx_min(width - strip * WIDTH, WIDTH), PLX_PANEL);
}

/* The two runs of the weights between a strip of visible units and one of hidden units. Where there
 * is no such strip, the last stands in. */
static void find_corner(const cpu *self, size_t visible, size_t hidden, const float *runs[2]) {
    const plx_machine *m = &self->base.machine;
    visible = plx_min(visible, self->layers[PLX_DATA].n_strips - 1);
    hidden = plx_min(hidden, self->layers[PLX_DATA_HIDDEN].n_strips - 1);
    runs[0] = m->weights + plx_panel_index(m->n_visible, visible * WIDTH, hidden * WIDTH);
    runs[1] = runs[0] + (panels_in(m->n_hidden, hidden) - 1) * plx_padded(m->n_visible) * PLX_PANEL;
}

static void multiply(const cpu *self, const plx_selection *job, const float *a, size_t a_row,
                     size_t a_depth) {
    self->dense->multiply(&(plx_product){.n_rows = job->n_rows,
                                         .n_panels = 2,
                                         .depth = job->depth,
                                         .a = a,
                                         .a_row = a_row,
                                         .a_depth = a_depth,
                                         .b = job->b,
                                         .b_depth = job->b_depth,
                                         .b_panel = job->b_panel,
                                         .c = job->sums,
                                         .c_row = WIDTH,
                                         .c_panel = PLX_PANEL,
                                         .scale = job->scale,
                                         .adds = job->adds});
}

/* Going down, each square of weights is transposed as it comes, so that they are held only once. */
static void sum_block(const cpu *self, size_t strip, size_t first, size_t n_rows, scratch *room) {
    const plx_machine *m = &self->base.machine;
    const layer *from = &self->layers[self->step->from];
    bool is_up = plx_is_hidden(self->step->to),
         selects = self->step->reads_states || from->is_binary;
    for (size_t part = 0; part < from->n_strips; part++) {
        const float *runs[2];
        bool is_last = part + 1 == from->n_strips;
        size_t next_part = is_last ? 0 : part + 1, next_strip = strip + is_last;
        find_corner(self, is_up ? part : strip, is_up ? strip : part, runs);
        plx_selection job = {.n_rows = n_rows,
                             .depth = panels_in(from->width, part) * PLX_PANEL,
                             .words = from->words + part * m->most_rows + first,
                             .b = runs[0],
                             .b_depth = PLX_PANEL,
                             .b_panel = (size_t)(runs[1] - runs[0]),
                             .scale = 1,
                             .adds = part > 0,
                             .sums = room->sums};
        find_corner(self, is_up ? next_part : next_strip, is_up ? next_strip : next_part,
                    job.ahead);
        if (!is_up) {
            for (size_t p = 0; p < panels_in(m->n_visible, strip); p++)
                self->dense->to_columns(runs[0] + p * PLX_PANEL * PLX_PANEL, PLX_PANEL, job.b_panel,
                                        job.depth / PLX_PANEL,
                                        room->turned + p * WIDTH * PLX_PANEL);
            job.b = room->turned, job.b_panel = (size_t)WIDTH * PLX_PANEL;
        } else if (!selects) {
            job.depth = from->width;
        }
        if (selects)
            self->kernels->add_selected(&job);
        else
            multiply(self, &job, from->values + first * from->stride + part * WIDTH, from->stride,
                     1);
        if (is_up && !selects) return;
    }
}

/* With few strips for many workers, each strip's rows or weights go in several runs. */
static size_t count_runs(const cpu *self, size_t n_strips, size_t length) {
    return plx_min(plx_ceil_div(plx_pool_width(self->pool), n_strips), plx_ceil_div(length, WIDTH));
}

/* It is a multiple of 32, or the end. */
static size_t start_of_run(const cpu *self, size_t run, size_t length) {
    return plx_min(plx_ceil_div(length, WIDTH) * run / self->n_runs * WIDTH, length);
}

static void step_strip(void *context, size_t task, size_t worker) {
    const cpu *self = context;
    const plx_machine *m = &self->base.machine;
    const plx_half_step *step = self->step;
    const layer *data = &self->layers[PLX_DATA];
    bool is_up = plx_is_hidden(step->to);
    size_t strip = task / self->n_runs, run = task % self->n_runs;
    size_t end = start_of_run(self, run + 1, step->n_rows);
    for (size_t first = start_of_run(self, run, step->n_rows), count; first < end; first += count) {
        count = next_block(end - first);
        plx_strip to = strip_of(self, &self->layers[step->to], strip, first, count);
        plx_drawing job = {
            .step = step,
            .first_row = step->first_row + first,
            .seed = m->seed,
            .sigmoid = !is_up && m->is_gaussian ? PLX_NO_SIGMOID : m->sigmoid,
            .table = self->base.table,
            .biases = m->biases + (is_up ? plx_padded(m->n_visible) : 0),
            .base = is_up ? NULL : m->base,
            .clamps = step->clamps ? data->values + first * data->stride + to.first_unit : NULL};
        sum_block(self, strip, first, count, &self->workers[worker]);
        self->kernels->draw(&job, self->workers[worker].sums, &to);
    }
}

static void half_step(plx_gibbs *gibbs, const plx_half_step *step) {
    cpu *self = (cpu *)gibbs;
    self->step = step;
    size_t n_strips = self->layers[step->to].n_strips;
    self->n_runs = count_runs(self, n_strips, step->n_rows);
    share_out(self, n_strips * self->n_runs, step->n_rows, step_strip);
    self->layers[step->to].is_binary = step->kept == PLX_KEEP_STATES && !step->clamps &&
                                       (plx_is_hidden(step->to) || !gibbs->machine.is_gaussian);
}

/* n_rows x 16 weights or biases, from `place` on among all of them, with their gradient. */
static void spend(const cpu *self, size_t place, size_t n_rows, const float *gradient,
                  size_t stride) {
    const plx_machine *m = &self->base.machine;
    size_t n_weights = plx_machine_weights(m);
    if (self->gradient && gradient != self->gradient + place) {
        for (size_t i = 0; i < n_rows; i++)
            memcpy(self->gradient + place + i * PLX_PANEL, gradient + i * stride,
                   PLX_PANEL * sizeof(float));
        return;
    }
    self->kernels->step(n_rows, gradient, stride,
                        place < n_weights ? m->weights + place : m->biases + (place - n_weights),
                        m->velocity ? m->velocity + place : NULL,
                        place < n_weights ? self->contrast->weights : self->contrast->biases);
}

/* The data's or the chains' share of the gradient, for a block of visible units. */
static void add_phase(const cpu *self, bool is_chain, size_t strip, size_t first,
                      plx_selection *job, size_t *n_prefetched) {
    const plx_contrast *c = self->contrast;
    const layer *v = &self->layers[PLX_DATA + is_chain],
                *h = &self->layers[PLX_DATA_HIDDEN + is_chain];
    size_t n_rows = is_chain ? c->n_chains : c->n_data;
    job->scale = is_chain ? -c->chain_share : c->data_share;
    job->b_depth = h->stride, job->b_panel = PLX_PANEL;
    for (size_t row = 0; row < n_rows; row += job->depth, job->adds = true) {
        job->b = h->values + row * h->stride + strip * WIDTH;
        if (!v->is_binary) {
            job->depth = n_rows;
            multiply(self, job, v->values + first, 1, v->stride);
            continue;
        }
        job->depth = plx_round_up(plx_min(n_rows - row, WIDTH), 4);
        job->words = v->columns + row / 32 * v->stride + first;
        find_corner(self, first / WIDTH + plx_min((*n_prefetched)++, job->n_rows / WIDTH), strip,
                    job->ahead);
        self->kernels->add_selected(job);
    }
}

static void learn_biases(const cpu *self, plx_layer data, size_t strip, size_t first_place) {
    const plx_contrast *c = self->contrast;
    const layer *l = &self->layers[data];
    float sums[WIDTH] = {0};
    self->kernels->add_rows(c->n_data, l[0].values + strip * WIDTH, l->stride, c->data_share, sums);
    self->kernels->add_rows(c->n_chains, l[1].values + strip * WIDTH, l->stride, -c->chain_share,
                            sums);
    spend(self, first_place + strip * WIDTH, panels_in(l->width, strip), sums, PLX_PANEL);
}

static void learn_strip(void *context, size_t task, size_t worker) {
    const cpu *self = context;
    const plx_machine *m = &self->base.machine;
    size_t n_weights = plx_machine_weights(m), n_strips = self->layers[PLX_DATA_HIDDEN].n_strips;
    float *sums = self->workers[worker].sums;
    size_t strip = task / self->n_runs, run = task % self->n_runs;
    size_t end = start_of_run(self, run + 1, m->n_visible);
    for (size_t first = start_of_run(self, run, m->n_visible); first < end; first += BLOCK) {
        plx_selection job = {.n_rows = plx_min(end - first, BLOCK), .sums = sums};
        size_t n_prefetched = 0;
        add_phase(self, false, strip, first, &job, &n_prefetched);
        add_phase(self, true, strip, first, &job, &n_prefetched);
        if (!job.adds) memset(sums, 0, sizeof self->workers->sums);
        for (size_t p = 0; p < panels_in(m->n_hidden, strip); p++)
            spend(self, plx_panel_index(m->n_visible, first, strip * WIDTH + p * PLX_PANEL),
                  job.n_rows, sums + p * PLX_PANEL, WIDTH);
    }
    if (!run) learn_biases(self, PLX_DATA_HIDDEN, strip, n_weights + plx_padded(m->n_visible));
    for (size_t s = strip; run + 1 == self->n_runs && s < self->layers[PLX_DATA].n_strips;
         s += n_strips)
        learn_biases(self, PLX_DATA, s, n_weights);
}

static void learn(plx_gibbs *gibbs, const plx_contrast *contrast) {
    cpu *self = (cpu *)gibbs;
    size_t n_weights = plx_machine_weights(&gibbs->machine),
           n_biases = plx_machine_biases(&gibbs->machine);
    self->contrast = contrast;
    size_t n_strips = self->layers[PLX_DATA_HIDDEN].n_strips;
    self->n_runs = count_runs(self, n_strips, gibbs->machine.n_visible);
    share_out(self, n_strips * self->n_runs, contrast->n_data, learn_strip);
    if (!self->gradient) return;
    plx_sum_floats(gibbs->machine.peers, self->gradient, n_weights + n_biases);
    spend(self, 0, n_weights / PLX_PANEL, self->gradient, PLX_PANEL);
    spend(self, n_weights, n_biases / PLX_PANEL, self->gradient + n_weights, PLX_PANEL);
}

static const plx_gibbs_ops ops = {.put = put, .get = get, .half_step = half_step, .learn = learn};

plx_status plx_gibbs_on_cpu(plx_gibbs **out, const plx_gibbs *base, plx_pool *pool,
                            plx_error *err) {
    const plx_machine *m = &base->machine;
    const plx_kernels *dense;
    PLX_TRY(plx_kernels_pick(&dense, err));
    cpu *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = *base, self->base.ops = &ops, self->base.name = dense->device;
    self->dense = dense, self->kernels = PLX_ISA_PICK(plx_gibbs_kernels, dense->level);
    self->pool = pool;
    plx_arena *arena = &(*out = &self->base)->arena;
    size_t n_rows = plx_round_up(m->most_rows, 32);
    for (plx_layer which = 0; which < PLX_N_LAYERS; which++) {
        layer *l = &self->layers[which];
        l->width = plx_layer_width(m, which), l->n_strips = plx_ceil_div(l->width, WIDTH);
        l->stride = l->n_strips * WIDTH + PLX_PANEL; /* an odd number of cache lines */
        l->values = plx_arena_alloc(arena, n_rows, l->stride * sizeof(float));
        l->words = plx_arena_alloc(arena, n_rows, l->n_strips * sizeof(uint32_t));
        if (m->learns && !plx_is_hidden(which))
            l->columns = plx_arena_alloc(arena, n_rows / 32, l->stride * sizeof(uint32_t));
    }
    self->workers = plx_arena_alloc(arena, plx_pool_workers(pool), sizeof *self->workers);
    if (m->learns && m->peers)
        self->gradient =
            plx_arena_alloc(arena, plx_machine_weights(m) + plx_machine_biases(m), sizeof(float));
    return PLX_OK;
}
