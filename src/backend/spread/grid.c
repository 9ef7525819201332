/* A layered net over a grid of ranks, as graph/spread.h lays it out. A rank multiplies its slice of
 * a layer by its block of weights, and the ranks that share the targets add up their partial sums.
 * Errors go back the other way. The outputs are summed over the whole grid, so every rank can
 * judge. */
#include "backend/backend.h"
#include "backend/cpu/kernels.h"
#include "graph/spread.h"
#include "plan/plan.h"

enum { MOST_ROWS = 256, MOST_FLOATS = 1 << 20, STRIP = 4, STEP_ROWS = 96, WORTH_SHARING = 1 << 21 };

typedef struct layer {
    const plx_stage *stage;
    plx_share units; /* those that this rank computes */
    size_t width;    /* of its rows */
    float *values, *slopes, *deltas;
    /* The block of weights into it, and its biases' place among all. */
    plx_share sources, targets;
    size_t n_panels, panel, first_weight, gradient, biases;
    const plx_group *source_ranks, *target_ranks;
} layer;

typedef struct grid {
    plx_backend base;
    plx_backend_setup setup;
    const plx_kernels *kernels;
    plx_plan plan;
    layer *layers, *last;
    size_t most_rows, n_biases, n_weights, scratch_floats;
    float *biases[1 + PLX_MOST_STATES], *bias_gradient;
    float *gradient; /* of this rank's blocks; only where a step cannot follow at once */
    bool has_gradient;
    float *scratch, *targets;
    bool *skipped;

    const layer *at; /* the work at hand */
    size_t n_rows;
    const plx_step *step;
    bool multiplies;
} grid;

static void destroy(plx_backend *backend) {
    plx_plan_free(&((grid *)backend)->plan);
    free(backend);
}

static plx_params *plane_of(const grid *self, size_t plane) {
    return plane ? &self->setup.states[plane - 1] : self->setup.weights;
}

static void load(plx_backend *backend) {
    grid *self = (grid *)backend;
    for (size_t p = 0; p <= self->setup.n_states; p++)
        for (const layer *l = self->layers + 1; l <= self->last; l++)
            plx_segment_read(&self->plan.segments[l->stage->biases], plane_of(self, p),
                             self->biases[p] + l->biases);
}

static void store(plx_backend *backend) {
    grid *self = (grid *)backend;
    for (size_t p = 0; p <= self->setup.n_states; p++)
        for (const layer *l = self->layers + 1; l <= self->last; l++)
            plx_segment_write(&self->plan.segments[l->stage->biases], self->biases[p] + l->biases,
                              plane_of(self, p));
}

static float *block_of(const grid *self, size_t plane, size_t panel, size_t source) {
    const layer *l = self->at;
    return plane_of(self, plane)->part[PLX_BUNDLES].at + l->first_weight + panel * l->panel +
           source * PLX_PANEL;
}

/* Where the block's sources lie in the rows below, and its targets in its own. */
static size_t source_place(const layer *l) { return l->sources.first - l[-1].units.first; }
static size_t target_place(const layer *l) { return l->targets.first - l->units.first; }

static void for_strips(grid *self, const layer *l, size_t n_panels, plx_task_fn run) {
    self->at = l;
    bool is_large = self->n_rows * l->sources.count * l->targets.count >= WORTH_SHARING;
    if (l->sources.count && l->targets.count)
        plx_parallel_for(is_large ? self->setup.pool : NULL, plx_ceil_div(n_panels, STRIP), run,
                         self);
}

static void sum_strip(void *context, size_t strip, size_t lane) {
    const grid *self = context;
    const layer *l = self->at;
    size_t first = strip * STRIP;
    (void)lane;
    self->kernels->multiply(
        &(plx_product){self->n_rows, plx_min(l->n_panels - first, STRIP), l->sources.count,
                       .a = l[-1].values + source_place(l), .a_row = l[-1].width, .a_depth = 1,
                       .b = block_of(self, 0, first, 0), .b_depth = PLX_PANEL, .b_panel = l->panel,
                       .c = l->values + target_place(l) + first * PLX_PANEL, .c_row = l->width,
                       .c_panel = PLX_PANEL, .scale = 1});
}

static plx_area area_of(const grid *self, const layer *l) {
    return (plx_area){self->n_rows, l->width / PLX_PANEL, l->width};
}

static void go_forward(grid *self, const plx_rows *rows, float flat_spot) {
    self->n_rows = rows->count;
    self->kernels->fetch(rows, self->layers->values, self->layers->width);
    for (layer *l = self->layers + 1; l <= self->last; l++) {
        const float *biases = self->biases[0] + l->biases + l->units.first;
        memset(l->values, 0, rows->count * l->width * sizeof(float));
        for_strips(self, l, l->n_panels, sum_strip);
        plx_sum_floats(
            plx_group_sums(l == self->last ? &self->plan.net->grid->block : l->source_ranks),
            l->values, rows->count * l->width);
        if (l->stage->is_softmax)
            self->kernels->softmax(area_of(self, l), l->stage->count, l->values, biases);
        else
            self->kernels->activate[l->stage->transfer](area_of(self, l), l->values, biases,
                                                        l->slopes, flat_spot);
    }
}

static void judge(grid *self, const plx_rows *rows, const plx_objective *objective) {
    const layer *l = self->last;
    go_forward(self, rows, objective->flat_spot);
    for (size_t i = 0, at = 0; i < rows->count; i++, at += l->width) {
        size_t row = plx_row_at(rows, i);
        plx_verdict verdict = {l->values + at,
                               l->slopes + at,
                               plx_row_targets(rows, row, self->targets),
                               plx_row_weight(rows, row),
                               l->deltas + at,
                               self->skipped};
        self->base.tally.loss += plx_head_judge(&self->plan.head, objective, &verdict);
    }
}

static void send_strip_back(void *context, size_t strip, size_t lane) {
    const grid *self = context;
    const layer *l = self->at;
    size_t first = strip * STRIP, n_panels = plx_min(l[-1].width / PLX_PANEL - first, STRIP);
    size_t turned_panel = l->n_panels * PLX_PANEL * PLX_PANEL;
    float *turned = self->scratch + lane * self->scratch_floats;
    for (size_t p = 0; p < n_panels; p++)
        self->kernels->to_columns(block_of(self, 0, 0, (first + p) * PLX_PANEL), PLX_PANEL,
                                  l->panel, l->n_panels, turned + p * turned_panel);
    self->kernels->multiply(
        &(plx_product){self->n_rows, n_panels, l->targets.count, .a = l->deltas + target_place(l),
                       .a_row = l->width, .a_depth = 1, .b = turned, .b_depth = PLX_PANEL,
                       .b_panel = turned_panel, .c = l[-1].deltas + first * PLX_PANEL,
                       .c_row = l[-1].width, .c_panel = PLX_PANEL, .scale = 1});
}

static void step_weights(const grid *self, size_t panel, size_t source, size_t n_sources,
                         const float *gradient) {
    plx_step_job job = {n_sources, block_of(self, 0, panel, source), .gradient = gradient,
                        .columns = PLX_ALL_COLUMNS, .coefficients = self->step->links};
    for (size_t s = 0; s < self->setup.n_states; s++)
        job.states[s] = block_of(self, 1 + s, panel, source);
    self->kernels->step[self->step->kind](&job);
}

/* Makes a strip's gradient, or spends it, or both while it is in cache. */
static void learn_strip(void *context, size_t strip, size_t lane) {
    const grid *self = context;
    const layer *l = self->at;
    size_t first = strip * STRIP, n_panels = plx_min(l->n_panels - first, STRIP);
    bool is_kept = !self->multiplies || !self->step;
    size_t panel = (is_kept ? l->sources.count : STEP_ROWS) * PLX_PANEL;
    for (size_t s = 0; s < l->sources.count; s += STEP_ROWS) {
        size_t count = plx_min(l->sources.count - s, STEP_ROWS);
        float *g = is_kept ? self->gradient + l->gradient + first * panel + s * PLX_PANEL
                           : self->scratch + lane * self->scratch_floats;
        if (self->multiplies)
            self->kernels->multiply(&(plx_product){
                count, n_panels, self->n_rows, .a = l[-1].values + source_place(l) + s, .a_row = 1,
                .a_depth = l[-1].width, .b = l->deltas + target_place(l) + first * PLX_PANEL,
                .b_depth = l->width, .b_panel = PLX_PANEL, .c = g, .c_row = PLX_PANEL,
                .c_panel = panel, .scale = 1, .adds = self->has_gradient});
        for (size_t p = 0; self->step && p < n_panels; p++)
            step_weights(self, first + p, s, count, g + p * panel);
    }
}

/* Without a step the weights' gradient is kept. One rank of those that have a delta counts it. */
static void go_backward(grid *self, const plx_step *step) {
    self->step = step, self->multiplies = true;
    for (layer *l = self->last; l > self->layers; l--) {
        if (l > self->layers + 1) {
            memset(l[-1].deltas, 0, self->n_rows * l[-1].width * sizeof(float));
            for_strips(self, l, l[-1].width / PLX_PANEL, send_strip_back);
            plx_sum_floats(plx_group_sums(l->target_ranks), l[-1].deltas,
                           self->n_rows * l[-1].width);
            self->kernels->apply_slopes(area_of(self, l - 1), l[-1].deltas, l[-1].slopes);
        }
        for_strips(self, l, l->n_panels, learn_strip);
        for (size_t i = 0; !l->source_ranks->rank && i < self->n_rows; i++)
            self->kernels->add(l->n_panels, l->deltas + i * l->width + target_place(l),
                               self->bias_gradient + l->biases + l->targets.first);
    }
}

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    grid *self = (grid *)backend;
    for (size_t done = 0; done < rows->count; done += self->most_rows) {
        plx_rows some = plx_rows_slice(rows, done, plx_min(rows->count - done, self->most_rows));
        judge(self, &some, objective);
    }
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    grid *self = (grid *)backend;
    if (!self->gradient)
        self->gradient = plx_arena_alloc(&self->plan.arena, self->n_weights, sizeof(float));
    for (size_t done = 0; self->gradient && done < rows->count; done += self->most_rows) {
        plx_rows some = plx_rows_slice(rows, done, plx_min(rows->count - done, self->most_rows));
        judge(self, &some, objective);
        go_backward(self, NULL);
        self->has_gradient = true;
    }
    return self->gradient;
}

/* The trainer refuses the rules that would ask for the gradient itself. */
static void drop_gradient(plx_backend *backend, plx_params *unused) {
    grid *self = (grid *)backend;
    (void)unused;
    memset(self->bias_gradient, 0, self->n_biases * sizeof(float));
    self->has_gradient = false;
}

/* Every rank of a copy has the same rows, and so takes the same way through this. */
static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    grid *self = (grid *)backend;
    if (!self->has_gradient && !self->setup.peers && rows->count <= self->most_rows) {
        judge(self, rows, objective);
        go_backward(self, step);
    } else {
        if (!accumulate(backend, rows, objective)) return false;
        plx_sum_floats(self->setup.peers, self->gradient, self->n_weights);
        self->step = step, self->multiplies = false;
        for (layer *l = self->layers + 1; l <= self->last; l++)
            for_strips(self, l, l->n_panels, learn_strip);
    }
    plx_sum_floats(plx_group_sums(&self->plan.net->grid->block), self->bias_gradient,
                   self->n_biases);
    plx_sum_floats(self->setup.peers, self->bias_gradient, self->n_biases);
    self->kernels->step[step->kind](&(plx_step_job){self->n_biases / PLX_PANEL,
                                                    self->biases[0],
                                                    {self->biases[1], self->biases[2]},
                                                    self->bias_gradient,
                                                    .columns = PLX_ALL_COLUMNS,
                                                    .coefficients = step->biases});
    drop_gradient(backend, NULL);
    return true;
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .load = load,
                                    .store = store,
                                    .test = test,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_tally = plx_take_own_tally,
                                    .take_gradient = drop_gradient};

static bool is_layered(const plx_plan *plan) {
    if (!plan->has_plain_head || plan->n_stages != plan->net->n_bundles + 1) return false;
    for (size_t n = 0; n < plan->n_stages; n++) {
        const plx_stage *stage = &plan->stages[n];
        for (size_t function = 0; function < PLX_N_OUTPUTS; function++)
            if (stage->emitters[function]) return false;
        if (!n) continue;
        if (stage->n_blocks != 1 || stage->blocks->source != stage - 1) return false;
        const plx_segment *weights = &plan->segments[stage->blocks->segment];
        if (weights->first != plan->net->bundles[n - 1].first || weights->live ||
            plan->segments[stage->biases].live)
            return false;
    }
    return true;
}

static float *floats(grid *self, size_t count) {
    return plx_arena_alloc(&self->plan.arena, count, sizeof(float));
}

static void place_layer(grid *self, layer *l, size_t n) {
    const plx_net *net = self->plan.net;
    *l = (layer){&self->plan.stages[n], .units = {0, self->plan.stages[n].count}};
    if (n) {
        l->sources = plx_own_units(net, n - 1, false), l->targets = plx_own_units(net, n - 1, true);
        l->source_ranks = plx_splitters(net, n - 1, false),
        l->target_ranks = plx_splitters(net, n - 1, true);
        l->n_panels = plx_ceil_div(l->targets.count, PLX_PANEL),
        l->panel = plx_padded(l[-1].stage->count) * PLX_PANEL;
        l->first_weight =
            plx_bundle_address(&net->bundles[n - 1], l->sources.first, l->targets.first) -
            PLX_FIRST_BUNDLED;
        l->gradient = self->n_weights,
        self->n_weights += l->sources.count * l->n_panels * PLX_PANEL;
        l->biases = self->n_biases, self->n_biases += plx_padded(l->stage->count);
        if (l < self->last) l->units = l->targets;
    }
    l->width = plx_padded(l->units.count);
    l->values = floats(self, self->most_rows * l->width);
    if (n)
        l->slopes = floats(self, self->most_rows * l->width),
        l->deltas = floats(self, self->most_rows * l->width);
}

static plx_status set_up(grid *self, const char *device, plx_error *err) {
    plx_plan *plan = &self->plan;
    PLX_TRY(plx_kernels_pick(&self->kernels, err));
    self->base = (plx_backend){.ops = &ops, .name = self->kernels->device};
    if (strcmp(device, "auto") != 0 && strcmp(device, "cpu") != 0)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "a net is split over ranks on the cpu only; for %s, give a grid of copies",
                        device);
    PLX_TRY(plx_plan_build(plan, self->setup.net, false, err));
    if (!is_layered(plan))
        return plx_fail(err, PLX_ERR_GRAPH,
                        "only fully linked layers can be split over ranks; give a grid of copies");
    self->most_rows = plx_min(plx_max(MOST_FLOATS / plan->widest_stage, 32), MOST_ROWS);
    if (!(self->layers = plx_arena_alloc(&plan->arena, plan->n_stages, sizeof(layer))))
        return plx_fail_memory(err);
    self->last = self->layers + plan->n_stages - 1;
    for (size_t n = 0; n < plan->n_stages; n++) place_layer(self, &self->layers[n], n);
    for (size_t p = 0; p <= self->setup.n_states; p++)
        self->biases[p] = floats(self, self->n_biases);
    self->bias_gradient = floats(self, self->n_biases),
    self->targets = floats(self, plan->head.count);
    self->skipped = plx_arena_alloc(&plan->arena, plan->head.count, sizeof(bool));
    self->scratch_floats = (size_t)STRIP * PLX_PANEL * plx_max(plan->widest_stage, STEP_ROWS);
    self->scratch = floats(self, plx_pool_lanes(self->setup.pool) * self->scratch_floats);
    if (plan->arena.failed) return plx_fail_memory(err);
    load(&self->base);
    return PLX_OK;
}

plx_status plx_grid_backend_create(plx_backend **out, const char *device,
                                   const plx_backend_setup *setup, plx_error *err) {
    grid *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->setup = *setup;
    plx_status status = set_up(self, device, err);
    if (status == PLX_OK)
        *out = &self->base;
    else
        destroy(&self->base);
    return status;
}
