/* Deltas go back step by step, and then the gradient of a whole window is one product for each
 * matrix. Only that window's steps are kept. */
#include "backend/time.h"

#include "backend/carry.h"
#include "backend/tracks.h"
#include "core/error.h"

typedef struct unrolled {
    plx_backend base;
    plx_backend *device;
    const plx_net *net;
    const plx_plan *plan;
    plx_recurrence recurrence;
    plx_loaded_carry carry;

    /* The steps that deltas go back through, a row of slots each; then one for tests and inference.
     */
    size_t depth, scratch_row, newest;
    float *values, *derivatives, *deltas;
    float *carry_gradients, *head_deltas; /* for each of those, by carrier and by output */
    bool *is_start;
    float *blank_derivatives, *forced_row; /* one row each */

    float *learning_state, *running_state;
    const float *last_state, *last_row; /* that were used */
    float *targets;
    float mix;
    bool at_start;
    plx_arena arena;
} unrolled;

static void run(const unrolled *self, const plx_op *ops, size_t count, const plx_frame *frame) {
    self->device->ops->run(self->device, ops, count, frame);
}

static plx_frame frame_at(const unrolled *self, size_t place, const plx_rows *one,
                          const plx_objective *objective) {
    size_t first = place * self->plan->stride;
    return (plx_frame){.n_rows = 1,
                       .rows = one,
                       .values = self->values + first,
                       .derivatives = objective ? self->derivatives + first : NULL,
                       .deltas = objective ? self->deltas + first : NULL,
                       .head_deltas = self->head_deltas + place * self->plan->head.count,
                       .objective = objective};
}

/* Makes the stored past all zeros, as SNNS does. */
static void forget(unrolled *self) {
    size_t stride = self->plan->stride;
    for (size_t row = 0; row < self->depth; row++) {
        self->is_start[row] = false;
        if (row == self->newest) continue;
        memset(self->values + row * stride, 0, stride * sizeof(float));
        memcpy(self->derivatives + row * stride, self->blank_derivatives, stride * sizeof(float));
    }
}

/* Inputs of all 0 are how SNNS marks the start of a sequence. */
static bool is_blank(const plx_rows *one, float limit) {
    for (size_t c = 0; c < one->n_inputs; c++)
        if (!(fabsf(plx_row_input(one, plx_row_at(one, 0), c)) <= limit)) return false;
    return true;
}

/* The values that the carry reads. With teacher forcing, those of the outputs are mixed with their
 * targets. */
static float *carried_values(const unrolled *self, const plx_frame *frame) {
    const plx_plan *plan = self->plan;
    size_t row = plx_row_at(frame->rows, 0);
    bool forces =
        self->mix < 1 && plan->carry.reads_outputs && plx_row_weight(frame->rows, row) > 0;
    if (!forces && plan->carry.is_plain) return frame->values;
    float *values = memcpy(self->forced_row, frame->values, plan->stride * sizeof *values);
    const float *targets = forces ? plx_row_targets(frame->rows, row, self->targets) : NULL;
    for (size_t k = 0; targets && k < plan->head.count; k++) {
        float *output = &values[plan->output_slots[k]];
        if (!isnan(targets[k])) *output = (1 - self->mix) * targets[k] + self->mix * *output;
    }
    return values;
}

/* One step: the forward pass from `state`, which then becomes the next. */
static void advance(unrolled *self, plx_frame *frame, size_t place, float *state) {
    const plx_plan *plan = self->plan;
    if (self->recurrence == PLX_SLIDING && !frame->rows->starts &&
        is_blank(frame->rows, plan->options.learns ? 1e-6f : 1e-4f)) {
        memset(state, 0, plan->carry.count * sizeof *state);
        if (state == self->learning_state) forget(self);
    }
    frame->state = state;
    run(self, plan->forward.at, plan->forward.count, frame);
    bool is_classic = frame->objective && self->recurrence == PLX_BY_CONTEXTS;
    plx_carry_forward(&self->carry, is_classic ? carried_values(self, frame) : frame->values, state,
                      self->carry_gradients + place * plan->carry.count, is_classic);
    self->last_row = frame->values;
    self->last_state = state;
}

static void infer(plx_backend *backend, const float *inputs, const plx_sparse_rows *sparse,
                  size_t count, float *outputs) {
    unrolled *self = (unrolled *)backend;
    size_t width = self->net->n_inputs;
    plx_rows one = plx_input_rows(inputs, sparse, 1, width);
    plx_frame frame = frame_at(self, self->scratch_row, &one, NULL);
    for (; one.first < count; one.first++) {
        advance(self, &frame, self->scratch_row, self->running_state);
        for (size_t k = 0; k < self->plan->head.count; k++)
            *outputs++ = frame.values[self->plan->output_slots[k]];
    }
}

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    unrolled *self = (unrolled *)backend;
    /* SNNS tests with the teacher's help; marked sequences are tested as they will be run. */
    if (rows->starts) self->mix = 1;
    for (size_t i = 0; i < rows->count; i++) {
        plx_rows one = plx_rows_slice(rows, i, 1);
        plx_frame frame = frame_at(self, self->scratch_row, &one, objective);
        if (rows->starts && rows->starts[plx_row_at(rows, i)]) plx_time_reset(backend);
        advance(self, &frame, self->scratch_row, self->running_state);
        run(self, self->plan->backward.at, 1, &frame);
    }
}

/* With a step, the row also learns at once. */
static void learn_forward(unrolled *self, size_t place, const plx_rows *rows, size_t i,
                          const plx_objective *objective, const plx_step *step) {
    plx_rows one = plx_rows_slice(rows, i, 1);
    plx_frame frame = frame_at(self, place, &one, objective);
    self->newest = place;
    self->is_start[place] = rows->starts && (self->at_start || rows->starts[plx_row_at(rows, i)]);
    self->at_start = false;
    if (self->is_start[place]) plx_carry_reset(&self->carry, self->net, self->learning_state);
    advance(self, &frame, place, self->learning_state);
    frame.step = step;
    run(self, self->plan->backward.at, step ? self->plan->backward.count : 1, &frame);
}

/* `later` is the next step's row of deltas, or NULL. */
static void learn_backward(const unrolled *self, size_t place, const float *later,
                           const plx_objective *objective) {
    const plx_plan *plan = self->plan;
    plx_frame frame = frame_at(self, place, NULL, objective);
    if (plan->carry.takes_deltas)
        memset(self->deltas + place * plan->stride, 0, plan->stride * sizeof(float));
    if (later)
        plx_carry_backward(&self->carry, self->carry_gradients + place * plan->carry.count, later,
                           frame.deltas);
    run(self, plan->deltas.at, plan->deltas.count, &frame);
}

static void add_gradient(const unrolled *self, size_t n_rows, const plx_objective *objective) {
    plx_frame frame = frame_at(self, 0, NULL, objective);
    frame.n_rows = n_rows;
    run(self, self->plan->gradients.at, self->plan->gradients.count, &frame);
}

/* The rows are a ring, and only the newest has a loss. SNNS descends the whole squared error here,
 * hence the 2. */
static void slide(unrolled *self, const plx_rows *rows, size_t i, const plx_objective *objective) {
    size_t place = (self->newest + 1) % self->depth, n_outputs = self->plan->head.count;
    learn_forward(self, place, rows, i, objective, NULL);
    float *own = self->head_deltas + place * n_outputs;
    for (size_t k = 0; k < n_outputs; k++) own[k] *= 2;
    const float *later = NULL;
    for (size_t back = 0; back < self->depth; back++) {
        learn_backward(self, place, later, objective);
        later = self->is_start[place] || (back && !later)
                    ? NULL
                    : self->deltas + place * self->plan->stride;
        place = (place + self->depth - 1) % self->depth;
    }
    memset(own, 0, n_outputs * sizeof *own);
    add_gradient(self, self->depth, objective);
}

static void unfold(unrolled *self, const plx_rows *rows, const plx_objective *objective) {
    for (size_t i = 0; i < rows->count; i++) learn_forward(self, i, rows, i, objective, NULL);
    for (size_t i = rows->count; i--;) {
        bool goes_on =
            self->plan->carry.takes_deltas && i + 1 < rows->count && !self->is_start[i + 1];
        learn_backward(self, i, goes_on ? self->deltas + (i + 1) * self->plan->stride : NULL,
                       objective);
    }
    add_gradient(self, rows->count, objective);
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    unrolled *self = (unrolled *)backend;
    if (self->recurrence == PLX_SLIDING) {
        for (size_t i = 0; i < rows->count; i++) slide(self, rows, i, objective);
        return true;
    }
    for (size_t first = 0; first < rows->count; first += self->depth) {
        plx_rows window = plx_rows_slice(rows, first, plx_min(self->depth, rows->count - first));
        unfold(self, &window, objective);
    }
    return true;
}

#define DEVICE (((unrolled *)backend)->device)

static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    plx_rows none = plx_rows_slice(rows, 0, 0);
    accumulate(backend, rows, objective);
    return DEVICE->ops->learn(DEVICE, &none, objective, step);
}

static void learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                       const plx_step *step) {
    unrolled *self = (unrolled *)backend;
    for (size_t i = 0; i < rows->count; i++) {
        plx_rows one = plx_rows_slice(rows, i, 1);
        if (self->plan->carry.takes_deltas)
            learn(backend, &one, objective, step);
        else
            learn_forward(self, 0, rows, i, objective, step);
    }
}

static void destroy(plx_backend *backend) {
    plx_backend_destroy(DEVICE);
    plx_arena_free(&((unrolled *)backend)->arena);
    free(backend);
}

static void load(plx_backend *backend) {
    DEVICE->ops->load(DEVICE);
    plx_carry_load(&((unrolled *)backend)->carry, ((unrolled *)backend)->net);
}

static void store(plx_backend *backend) { DEVICE->ops->store(DEVICE); }
static plx_loss_sum take_loss_sum(plx_backend *backend) {
    return DEVICE->ops->take_loss_sum(DEVICE);
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    DEVICE->ops->take_gradient(DEVICE, gradient);
}

/* As a device for tracks, it takes one at a time. */
static void exchange_states(plx_backend *backend, float *states, size_t n_tracks, bool is_inward) {
    unrolled *self = (unrolled *)backend;
    size_t bytes = n_tracks * self->plan->carry.count * sizeof *states;
    if (is_inward)
        memcpy(self->learning_state, memcpy(self->running_state, states, bytes), bytes);
    else
        memcpy(states, self->last_state, bytes);
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .load = load,
                                    .store = store,
                                    .infer = infer,
                                    .test = test,
                                    .learn_each = learn_each,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_loss_sum = take_loss_sum,
                                    .take_gradient = take_gradient,
                                    .exchange_states = exchange_states};

float *plx_time_state(plx_backend *backend) {
    return plx_has_tracks(backend) ? plx_tracks_state(backend)
                                   : ((unrolled *)backend)->running_state;
}

void plx_time_reset(plx_backend *backend) {
    unrolled *self = (unrolled *)backend;
    if (plx_has_tracks(backend))
        memset(plx_tracks_state(backend), 0, backend->plan->carry.count * sizeof(float));
    else
        plx_carry_reset(&self->carry, self->net, self->running_state);
}

void plx_time_rewind(plx_backend *backend, bool learns, float mix) {
    unrolled *self = (unrolled *)backend;
    if (plx_has_tracks(backend)) {
        plx_time_reset(backend);
        return;
    }
    self->mix = mix;
    self->at_start = true;
    if (self->recurrence != PLX_SLIDING)
        plx_carry_reset(&self->carry, self->net,
                        learns ? self->learning_state : self->running_state);
    else if (!learns)
        memcpy(self->running_state, self->learning_state, self->plan->carry.count * sizeof(float));
}

void plx_time_outputs(const plx_backend *backend, float *outputs) {
    const unrolled *self = (const unrolled *)backend;
    const plx_carry *carry = &self->plan->carry;
    for (size_t u = 0; u < self->net->n_units; u++)
        outputs[u] = self->last_row && carry->unit_slots[u] != PLX_NO_SLOT
                         ? self->last_row[carry->unit_slots[u]]
                         : self->net->units[u].initial;
    for (size_t c = 0; self->last_state && c < carry->count; c++)
        outputs[carry->carriers[c].unit] = self->last_state[c];
}

void plx_time_copy_past(plx_backend *to, const plx_backend *from) {
    unrolled *self = (unrolled *)to;
    const unrolled *old = (const unrolled *)from;
    size_t stride = self->plan->stride, n_carriers = self->plan->carry.count;
    if (old->newest == old->depth || old->plan->stride != stride) return;
    memcpy(self->learning_state, old->learning_state, n_carriers * sizeof(float));
    self->newest = self->depth - 1;
    for (size_t back = 0; back < plx_min(self->depth, old->depth); back++) {
        size_t row = self->newest - back, source = (old->newest + old->depth - back) % old->depth;
        memcpy(self->values + row * stride, old->values + source * stride, stride * sizeof(float));
        memcpy(self->derivatives + row * stride, old->derivatives + source * stride,
               stride * sizeof(float));
        self->is_start[row] = old->is_start[source];
    }
}

static float *floats(unrolled *self, size_t n_rows, size_t width) {
    return plx_arena_alloc(&self->arena, n_rows, width * sizeof(float));
}

static bool allocate(unrolled *self) {
    const plx_plan *plan = self->plan;
    size_t n_rows = self->scratch_row + 1;
    plx_carry_allocate(&self->carry, &plan->carry, &self->arena);
    self->values = floats(self, n_rows, plan->stride);
    self->derivatives = floats(self, n_rows, plan->stride);
    self->deltas = floats(self, n_rows, plan->stride);
    self->blank_derivatives = floats(self, 1, plan->stride);
    self->forced_row = floats(self, 1, plan->stride);
    self->carry_gradients = floats(self, n_rows, plan->carry.count);
    self->head_deltas = floats(self, n_rows, plan->head.count);
    self->is_start = plx_arena_alloc(&self->arena, n_rows, sizeof(bool));
    self->learning_state = floats(self, 1, plan->carry.count);
    self->running_state = floats(self, 1, plan->carry.count);
    self->targets = floats(self, 1, plan->head.count);
    return !self->arena.failed;
}

plx_status plx_time_wrap(plx_backend **backend, const plx_backend_setup *setup, plx_error *err) {
    plx_backend *device = *backend;
    const plx_plan *plan = device->plan;
    size_t depth = plx_max(setup->timing.depth, 1);
    unrolled *self = plx_calloc(1, sizeof *self);
    if (self)
        *self = (unrolled){.base = {.ops = &ops, .plan = plan, .name = device->name},
                           .device = device,
                           .net = setup->net,
                           .plan = plan,
                           .recurrence = setup->timing.recurrence,
                           .depth = depth,
                           .scratch_row = plx_padded(depth),
                           .newest = depth,
                           .mix = 1};
    *backend = self ? &self->base : device;
    if (!self || !allocate(self)) {
        plx_backend_destroy(*backend);
        *backend = NULL;
        return plx_fail_memory(err);
    }
    for (const plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++) {
        float derivative;
        if (stage->role == PLX_STAGE_COMPUTED && !plx_act_apply(stage->act, 0, 0, &derivative))
            for (size_t i = 0; i < stage->count; i++)
                self->blank_derivatives[stage->slot + i] = derivative;
    }
    plx_time_reset(*backend);
    if (self->recurrence == PLX_SLIDING) forget(self);
    return PLX_OK;
}
