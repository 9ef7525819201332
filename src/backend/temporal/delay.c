/* Time-delay nets on the CPU's kernels. A layer's values lie step after step, so the windows that
 * the next layer reads are overlapping rows of one matrix, and a convolution is one product. */
#include "backend/backend.h"
#include "backend/cpu/kernels.h"
#include "plan/delays.h"

typedef struct layer {
    const plx_delay_layer *shape;
    size_t width;           /* floats a step */
    size_t depth, advance;  /* floats of the layer below: in a window, and from one to the next */
    size_t weights, biases; /* places in the planes */
    float *values, *slopes, *deltas;
    float *turned; /* the weights' transpose */
    bool is_whole; /* every weight learns, and there are none in the padding of a window */
} layer;

typedef struct delay {
    plx_backend base;
    plx_backend_setup setup;
    const plx_kernels *kernels;
    plx_delay_plan plan;
    layer *layers, *last;
    size_t size; /* of each plane */
    float *weights, *states[PLX_MOST_STATES], *gradient;
    plx_address *origins;
    uint16_t *live;
    float *outputs, *slopes, *targets, *deltas; /* the head's */
    bool *skipped;
    bool has_gradient, is_turned;
} delay;

static void destroy(plx_backend *backend) {
    plx_delay_plan_free(&((delay *)backend)->plan);
    free(backend);
}

static void load(plx_backend *backend) {
    delay *self = (delay *)backend;
    for (size_t i = 0; i < self->size; i++) {
        if (self->origins[i] == PLX_NOWHERE) continue;
        self->weights[i] = *plx_param(&self->setup.net->weights, self->origins[i]);
        for (size_t s = 0; s < self->setup.n_states; s++)
            self->states[s][i] = *plx_param(&self->setup.states[s], self->origins[i]);
    }
    self->is_turned = false;
}

static void store(plx_backend *backend) {
    delay *self = (delay *)backend;
    for (size_t i = 0; i < self->size; i++) {
        if (self->origins[i] == PLX_NOWHERE) continue;
        *plx_param(self->setup.weights, self->origins[i]) = self->weights[i];
        for (size_t s = 0; s < self->setup.n_states; s++)
            *plx_param(&self->setup.states[s], self->origins[i]) = self->states[s][i];
    }
}

static plx_area area_of(const layer *l) {
    return (plx_area){l->shape->steps, l->width / PLX_PANEL, l->width};
}

static void go_forward(delay *self, const plx_rows *rows, size_t i, float flat_spot) {
    plx_rows one = plx_rows_slice(rows, i, 1);
    self->kernels->fetch(&one, self->layers->values, self->layers->width);
    for (layer *l = self->layers + 1; l <= self->last; l++) {
        plx_product product = {.n_rows = l->shape->steps,
                               .n_panels = l->width / PLX_PANEL,
                               .depth = l->depth,
                               .a = l[-1].values,
                               .a_row = l->advance,
                               .a_depth = 1,
                               .b = self->weights + l->weights,
                               .b_depth = PLX_PANEL,
                               .b_panel = plx_padded(l->depth) * PLX_PANEL,
                               .c = l->values,
                               .c_row = l->width,
                               .c_panel = PLX_PANEL,
                               .scale = 1};
        (product.n_rows == 1 ? self->kernels->multiply_row : self->kernels->multiply)(&product);
        if (l->shape->is_softmax)
            self->kernels->softmax(area_of(l), l->shape->features, l->values,
                                   self->weights + l->biases);
        else
            self->kernels->activate[l->shape->transfer](
                area_of(l), l->values, self->weights + l->biases, l->slopes, flat_spot);
    }
}

static void recall(plx_backend *backend, const float *inputs, size_t count, float *outputs) {
    delay *self = (delay *)backend;
    size_t width = self->setup.net->n_inputs;
    plx_rows rows = {.count = count, .n_inputs = width, .floats = inputs, .input_stride = width};
    for (size_t i = 0; i < count; i++, outputs += self->plan.head.count) {
        go_forward(self, &rows, i, 0);
        self->kernels->deliver(area_of(self->last), self->last->shape->features, self->last->values,
                               outputs);
    }
}

static void judge(delay *self, const plx_rows *rows, size_t i, const plx_objective *objective) {
    const layer *last = self->last;
    size_t row = plx_row_at(rows, i), features = last->shape->features;
    go_forward(self, rows, i, objective->flat_spot);
    self->kernels->deliver(area_of(last), features, last->values, self->outputs);
    self->kernels->deliver(area_of(last), features, last->slopes, self->slopes);
    plx_verdict verdict = {self->outputs,
                           self->slopes,
                           plx_row_targets(rows, row, self->targets),
                           plx_row_weight(rows, row),
                           self->deltas,
                           self->skipped};
    self->base.tally.loss += plx_head_judge(&self->plan.head, objective, &verdict);
    for (size_t t = 0; t < last->shape->steps; t++)
        memcpy(last->deltas + t * last->width, self->deltas + t * features,
               features * sizeof(float));
}

/* The rows of the result overlap, and the kernel adds them one after another. */
static void send_back(const delay *self, const layer *l) {
    size_t n_panels = plx_ceil_div(l->depth, PLX_PANEL), panel = l->width * PLX_PANEL;
    const float *weights = self->weights + l->weights;
    memset(l[-1].deltas, 0, l[-1].shape->steps * l[-1].width * sizeof(float));
    for (size_t j = 0; !self->is_turned && j < n_panels; j++)
        self->kernels->to_columns(weights + j * PLX_PANEL * PLX_PANEL, PLX_PANEL,
                                  plx_padded(l->depth) * PLX_PANEL, l->width / PLX_PANEL,
                                  l->turned + j * panel);
    self->kernels->multiply(&(plx_product){.n_rows = l->shape->steps,
                                           .n_panels = n_panels,
                                           .depth = l->shape->features,
                                           .a = l->deltas,
                                           .a_row = l->width,
                                           .a_depth = 1,
                                           .b = l->turned,
                                           .b_depth = PLX_PANEL,
                                           .b_panel = panel,
                                           .c = l[-1].deltas,
                                           .c_row = l->advance,
                                           .c_panel = PLX_PANEL,
                                           .scale = 1,
                                           .adds = true});
    self->kernels->apply_slopes(area_of(l - 1), l[-1].deltas, l[-1].slopes);
}

/* plane = or += factor times the layer's gradient */
static void add_gradient(const delay *self, const layer *l, float *plane, float factor, bool adds) {
    static const float one = 1;
    if (self->setup.timing.averages_shared) factor /= (float)l->shape->steps;
    plx_product product = {.n_rows = l->depth,
                           .n_panels = l->width / PLX_PANEL,
                           .depth = l->shape->steps,
                           .a = l[-1].values,
                           .a_row = 1,
                           .a_depth = l->advance,
                           .b = l->deltas,
                           .b_depth = l->width,
                           .b_panel = PLX_PANEL,
                           .c = plane + l->weights,
                           .c_row = PLX_PANEL,
                           .c_panel = plx_padded(l->depth) * PLX_PANEL,
                           .scale = factor,
                           .adds = adds};
    self->kernels->multiply(&product);
    product.n_rows = 1, product.a = &one, product.a_depth = 0;
    product.c = plane + l->biases, product.c_panel = PLX_PANEL;
    self->kernels->multiply_row(&product);
}

static void step_run(const delay *self, size_t first, size_t size, plx_step_kind kind,
                     const float *k, unsigned columns) {
    plx_step_job job = {.n_rows = size / PLX_PANEL,
                        .weights = self->weights + first,
                        .gradient = self->gradient + first,
                        .live = self->live + first / PLX_PANEL,
                        .columns = columns,
                        .coefficients = k};
    for (size_t s = 0; s < self->setup.n_states; s++) job.states[s] = self->states[s] + first;
    self->kernels->step[kind](&job);
}

static void step_layer(const delay *self, const layer *l, const plx_step *step, bool skips) {
    size_t panel = plx_padded(l->depth) * PLX_PANEL;
    skips &= l == self->last && l->shape->steps == 1;
    for (size_t j = 0; j < l->width; j += PLX_PANEL) {
        unsigned columns = PLX_ALL_COLUMNS;
        for (size_t f = j; skips && f < plx_min(j + PLX_PANEL, l->shape->features); f++)
            columns &= ~((unsigned)self->skipped[f] << (f - j));
        step_run(self, l->weights + j / PLX_PANEL * panel, panel, step->kind, step->links, columns);
        step_run(self, l->biases + j, PLX_PANEL, step->kind, step->biases, columns);
    }
}

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    for (size_t i = 0; i < rows->count; i++) judge((delay *)backend, rows, i, objective);
}

static void learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                       const plx_step *step) {
    delay *self = (delay *)backend;
    self->is_turned = false;
    for (size_t i = 0; i < rows->count; i++) {
        judge(self, rows, i, objective);
        for (const layer *l = self->last; l > self->layers; l--) {
            if (l > self->layers + 1) send_back(self, l);
            if (step->kind == PLX_STEP_sgd && l->is_whole) {
                add_gradient(self, l, self->weights, step->links[SGD_RATE], true);
            } else {
                add_gradient(self, l, self->gradient, 1, false);
                step_layer(self, l, step, true);
            }
        }
    }
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    delay *self = (delay *)backend;
    for (size_t i = 0; i < rows->count; i++) {
        judge(self, rows, i, objective);
        for (const layer *l = self->last; l > self->layers; l--) {
            if (l > self->layers + 1) send_back(self, l);
            add_gradient(self, l, self->gradient, 1, self->has_gradient);
        }
        self->has_gradient = self->is_turned = true;
    }
    return true;
}

static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    delay *self = (delay *)backend;
    accumulate(backend, rows, objective);
    plx_sum_floats(self->setup.peers, self->gradient, self->size);
    for (const layer *l = self->last; l > self->layers; l--) step_layer(self, l, step, false);
    self->has_gradient = self->is_turned = false;
    return true;
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    delay *self = (delay *)backend;
    if (gradient) plx_params_clear(gradient);
    if (gradient && self->has_gradient) {
        plx_sum_floats(self->setup.peers, self->gradient, self->size);
        for (size_t i = 0; i < self->size; i++)
            if (plx_mask_has(self->live, i))
                *plx_param(gradient, self->origins[i]) = self->gradient[i];
    }
    self->has_gradient = false;
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .load = load,
                                    .store = store,
                                    .recall = recall,
                                    .test = test,
                                    .learn_each = learn_each,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_tally = plx_take_own_tally,
                                    .take_gradient = take_gradient};

static float *floats(delay *self, size_t n_rows, size_t width) {
    return plx_arena_alloc(&self->plan.links.arena, n_rows, width * sizeof(float));
}

/* Each step of a layer is padded to whole panels. */
static size_t float_of(const layer *l, size_t unit) {
    return unit / l->shape->features * l->width + unit % l->shape->features;
}

static void lay_out(delay *self, layer *l, const plx_delay_layer *shape) {
    *l = (layer){.shape = shape, .width = plx_padded(shape->features)};
    l->values = floats(self, shape->steps, l->width);
    l->slopes = floats(self, shape->steps, l->width);
    l->deltas = floats(self, shape->steps, l->width);
    if (l == self->layers) return;
    l->depth = float_of(l - 1, shape->span - 1) + 1;
    l->advance = float_of(l - 1, shape->stride);
    l->weights = self->size;
    l->biases = l->weights + plx_padded(l->depth) * l->width;
    l->turned = floats(self, plx_padded(l->depth), l->width);
    self->size = l->biases + l->width;
}

static void place_weights(delay *self, layer *l) {
    plx_fan_in *links = &self->plan.links;
    size_t n_live = 0;
    for (size_t f = 0; f < l->shape->features; f++) {
        const plx_unit_record *unit = &links->net->units[l->shape->units[f]];
        self->origins[l->biases + f] = unit->bias;
        plx_mask_put(self->live, l->biases + f, !unit->frozen);
        for (size_t i = plx_fan_in_list(links, l->shape->units[f]); i--;) {
            size_t source = plx_delay_source(&self->plan, l->shape, links->list[i].source);
            size_t place = l->weights + plx_panel_index(l->depth, float_of(l - 1, source), f);
            bool learns = !unit->frozen && !links->list[i].frozen;
            self->origins[place] = links->list[i].address;
            plx_mask_put(self->live, place, learns);
            n_live += learns;
        }
    }
    l->is_whole = n_live == l->depth * l->shape->features;
}

static bool allocate(delay *self) {
    plx_arena *arena = &self->plan.links.arena;
    size_t n_outputs = self->plan.head.count;
    if (!(self->layers = plx_arena_alloc(arena, self->plan.n_layers, sizeof(layer)))) return false;
    self->last = self->layers + self->plan.n_layers - 1;
    for (size_t n = 0; n < self->plan.n_layers; n++)
        lay_out(self, &self->layers[n], &self->plan.layers[n]);
    self->weights = floats(self, 1, self->size);
    self->gradient = floats(self, self->setup.weights != NULL, self->size);
    for (size_t s = 0; s < self->setup.n_states; s++) self->states[s] = floats(self, 1, self->size);
    self->origins = plx_arena_alloc(arena, self->size, sizeof *self->origins);
    self->live = plx_arena_alloc(arena, self->size / PLX_PANEL, sizeof *self->live);
    self->outputs = floats(self, 1, n_outputs), self->slopes = floats(self, 1, n_outputs);
    self->targets = floats(self, 1, n_outputs), self->deltas = floats(self, 1, n_outputs);
    self->skipped = plx_arena_alloc(arena, n_outputs, sizeof *self->skipped);
    if (arena->failed) return false;
    for (size_t i = 0; i < self->size; i++) self->origins[i] = PLX_NOWHERE;
    for (layer *l = self->layers + 1; l <= self->last; l++) place_weights(self, l);
    return true;
}

plx_status plx_delay_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err) {
    const plx_kernels *kernels;
    PLX_TRY(plx_kernels_pick(&kernels, err));
    delay *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    *self = (delay){
        .base = {.ops = &ops, .name = kernels->device}, .setup = *setup, .kernels = kernels};
    plx_status st = plx_delay_plan_build(&self->plan, setup->net, err);
    if (st == PLX_OK && !allocate(self)) st = plx_fail_memory(err);
    if (st == PLX_OK)
        *out = &self->base;
    else
        destroy(&self->base);
    return st;
}
