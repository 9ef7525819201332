/* The device gets the windows in groups of tracks, each group step by step. Rows past a sequence's
 * end are padding, of weight 0. */
#include "backend/tracks.h"

#include "core/error.h"
#include "graph/cells.h"

enum { PACKED_ROWS = 1 << 15 };

/* The rows from `next` up to `end` are still to come. */
typedef struct track {
    size_t next, end;
    size_t count; /* in the window under way */
} track;

typedef struct tracks {
    plx_backend base;
    plx_backend *device;
    const plx_net *net;
    size_t steps, state_size;
    size_t group, at_once; /* tracks that the device takes side by side, and in one call */
    bool is_miswired;

    plx_rows rows;
    track *at;
    plx_floats states;
    size_t count, capacity;

    float *inputs, *targets, *weights, *outputs, *running_state;
    plx_arena arena;
} tracks;

static bool starts_at(const plx_rows *rows, size_t i) {
    return rows->starts && rows->starts[plx_row_at(rows, i)];
}

/* Up to the next sequence, or `end`. */
static size_t find_end(const plx_rows *rows, size_t first, size_t end) {
    size_t i = rows->starts ? first + 1 : end;
    while (i < end && !starts_at(rows, i)) i++;
    return i;
}

static size_t window_end(const tracks *self, size_t first, size_t end) {
    return find_end(&self->rows, first, plx_min(end, first + self->steps));
}

static float *state_of(const tracks *self, size_t k) {
    return self->states.at + k * self->state_size;
}

static void forget(const tracks *self, float *state) {
    memset(state, 0, self->state_size * sizeof *state);
}

/* Of track k's first row, among `count` packed tracks; *stride leads to its next. */
static size_t place_of(const tracks *self, size_t k, size_t count, size_t *stride) {
    size_t first = k - k % self->group;
    *stride = plx_min(count - first, self->group);
    return first * self->steps + k - first;
}

static void pack_row(const tracks *self, size_t i, size_t place, bool has_targets) {
    const plx_rows *rows = &self->rows;
    size_t row = plx_row_at(rows, i), n_inputs = rows->n_inputs, n_outputs = self->net->n_outputs;
    float *inputs = self->inputs + place * n_inputs, *targets = self->targets + place * n_outputs;
    if (rows->floats && !rows->scale && !rows->sparse)
        memcpy(inputs, rows->floats + row * rows->input_stride, n_inputs * sizeof *inputs);
    else
        for (size_t c = 0; c < n_inputs; c++) inputs[c] = plx_row_input(rows, row, c);
    if (!has_targets) return;
    memmove(targets, plx_row_targets(rows, row, targets), n_outputs * sizeof *targets);
    self->weights[place] = plx_row_weight(rows, row);
}

/* `n_real` tracks from `first` on, and empty ones up to `count`. */
static plx_rows pack(tracks *self, size_t first, size_t n_real, size_t count, bool has_targets) {
    size_t n_inputs = self->net->n_inputs, n_outputs = self->net->n_outputs, stride;
    for (size_t k = 0; k < count; k++) {
        track empty = {0}, *own = k < n_real ? &self->at[first + k] : &empty;
        own->count = k < n_real ? window_end(self, own->next, own->end) - own->next : 0;
        if (own->count && starts_at(&self->rows, own->next))
            forget(self, state_of(self, first + k));
        size_t place = place_of(self, k, count, &stride), step = 0;
        for (; step < own->count; step++, place += stride)
            pack_row(self, own->next + step, place, has_targets);
        for (; step < self->steps; step++, place += stride) {
            memset(self->inputs + place * n_inputs, 0, n_inputs * sizeof(float));
            memset(self->targets + place * n_outputs, 0, n_outputs * sizeof(float));
            self->weights[place] = 0;
        }
    }
    plx_rows packed = plx_input_rows(self->inputs, NULL, count * self->steps, n_inputs);
    packed.n_outputs = n_outputs;
    packed.targets = has_targets ? self->targets : NULL;
    packed.weights = has_targets ? self->weights : NULL;
    return packed;
}

static void deliver(const tracks *self, size_t first, size_t n_real, size_t count, float *outputs) {
    size_t width = self->net->n_outputs, stride;
    for (size_t k = 0; k < n_real; k++) {
        const track *own = &self->at[first + k];
        size_t place = place_of(self, k, count, &stride);
        for (size_t i = own->next; i < own->next + own->count; i++, place += stride)
            memcpy(outputs + i * width, self->outputs + place * width, width * sizeof *outputs);
    }
}

/* With outputs it infers; else it tests, or accumulates a gradient. */
typedef struct task {
    const plx_objective *objective;
    bool learns;
    float *outputs;
} task;

/* One window of each track. It drops those that have ended. */
static bool run_round(tracks *self, task job, size_t *n_rows) {
    plx_backend *device = self->device;
    for (size_t first = 0; first < self->count; first += self->at_once) {
        size_t n_real = plx_min(self->at_once, self->count - first);
        size_t count =
            device->plan->options.fills_groups ? plx_round_up(n_real, self->group) : n_real;
        plx_rows rows = pack(self, first, n_real, count, !job.outputs);
        device->ops->exchange_states(device, state_of(self, first), n_real, true);
        if (job.outputs)
            device->ops->infer(device, rows.floats, NULL, rows.count, self->outputs);
        else if (!job.learns)
            device->ops->test(device, &rows, job.objective);
        else if (!device->ops->accumulate(device, &rows, job.objective))
            return false;
        if (job.outputs) deliver(self, first, n_real, count, job.outputs);
        device->ops->exchange_states(device, state_of(self, first), n_real, false);
    }
    size_t kept = 0, bytes = self->state_size * sizeof(float);
    for (size_t k = 0; k < self->count; k++) {
        track *own = &self->at[k];
        *n_rows += own->count;
        own->next += own->count;
        if (own->next == self->rows.count) memcpy(self->running_state, state_of(self, k), bytes);
        if (own->next == own->end) continue;
        if (kept < k) memcpy(state_of(self, kept), state_of(self, k), bytes);
        self->at[kept++] = *own;
    }
    self->count = kept;
    return true;
}

/* Each sequence has a track to itself, so that its results are those of a run alone. */
static bool run_whole(tracks *self, const plx_rows *rows, task job) {
    size_t next = 0, n_rows = 0;
    self->rows = *rows;
    self->count = 0;
    memcpy(self->states.at, self->running_state, self->state_size * sizeof(float));
    while (next < rows->count || self->count) {
        for (; next < rows->count && self->count < self->at_once; self->count++) {
            self->at[self->count] = (track){next, find_end(rows, next, rows->count), 0};
            next = self->at[self->count].end;
        }
        if (!run_round(self, job, &n_rows)) return false;
    }
    return true;
}

static bool make_room(tracks *self, size_t count) {
    return plx_reserve(&self->at, &self->capacity, count) &&
           plx_floats_resize(&self->states, plx_max(count, self->at_once) * self->state_size);
}

bool plx_tracks_deal(plx_backend *backend, const plx_rows *rows, size_t n_batches) {
    tracks *self = (tracks *)backend;
    size_t n_windows = 0;
    self->rows = *rows;
    for (size_t i = 0; i < rows->count; i = window_end(self, i, rows->count)) n_windows++;
    size_t count = plx_ceil_div(n_windows, plx_max(n_batches, 1));
    if (!make_room(self, count)) return false;
    for (size_t k = 0, i = 0; k < count; k++) {
        self->at[k].next = i;
        for (size_t left = n_windows / count + (k < n_windows % count); left--;)
            i = window_end(self, i, rows->count);
        self->at[k].end = i;
        forget(self, state_of(self, k));
    }
    self->count = count;
    return true;
}

bool plx_tracks_accumulate(plx_backend *backend, const plx_objective *objective, size_t *n_rows) {
    *n_rows = 0;
    return run_round((tracks *)backend, (task){objective, true, NULL}, n_rows);
}

void plx_tracks_infer(plx_backend *backend, const plx_rows *rows, float *outputs) {
    run_whole((tracks *)backend, rows, (task){.outputs = outputs});
}

#define SELF ((tracks *)backend)
#define DEVICE (SELF->device)

static void infer(plx_backend *backend, const float *inputs, const plx_sparse_rows *sparse,
                  size_t count, float *outputs) {
    if (count == 1 && SELF->steps == 1 && !DEVICE->plan->options.fills_groups) {
        DEVICE->ops->exchange_states(DEVICE, SELF->running_state, 1, true);
        DEVICE->ops->infer(DEVICE, inputs, sparse, 1, outputs);
        DEVICE->ops->exchange_states(DEVICE, SELF->running_state, 1, false);
        return;
    }
    plx_rows rows = plx_input_rows(inputs, sparse, count, SELF->net->n_inputs);
    plx_tracks_infer(backend, &rows, outputs);
}

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    run_whole(SELF, rows, (task){.objective = objective});
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    return run_whole(SELF, rows, (task){objective, true, NULL});
}

static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    plx_rows none = plx_input_rows(SELF->inputs, NULL, 0, rows->n_inputs);
    return (!rows->count || accumulate(backend, rows, objective)) &&
           DEVICE->ops->learn(DEVICE, &none, objective, step);
}

static void destroy(plx_backend *backend) {
    plx_backend_destroy(DEVICE);
    plx_floats_free(&SELF->states);
    plx_arena_free(&SELF->arena);
    free(SELF->at);
    free(backend);
}

static plx_status status(plx_backend *backend, plx_error *err) {
    if (!SELF->is_miswired) return plx_backend_status(DEVICE, err);
    return plx_fail(err, PLX_ERR_GRAPH, "a fixed weight within a gated cell was changed");
}

static void load(plx_backend *backend) {
    SELF->is_miswired = !plx_cells_match(SELF->net, NULL);
    DEVICE->ops->load(DEVICE);
}

static void store(plx_backend *backend) { DEVICE->ops->store(DEVICE); }

static plx_loss_sum take_loss_sum(plx_backend *backend) {
    return DEVICE->ops->take_loss_sum(DEVICE);
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    DEVICE->ops->take_gradient(DEVICE, gradient);
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .status = status,
                                    .load = load,
                                    .store = store,
                                    .infer = infer,
                                    .test = test,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_loss_sum = take_loss_sum,
                                    .take_gradient = take_gradient};

bool plx_has_tracks(const plx_backend *backend) { return backend->ops == &ops; }
float *plx_tracks_state(plx_backend *backend) { return SELF->running_state; }

static bool allocate(tracks *self) {
    size_t n_rows = self->at_once * self->steps, n_outputs = self->net->n_outputs;
    self->inputs = plx_arena_alloc(&self->arena, n_rows, self->net->n_inputs * sizeof(float));
    self->targets = plx_arena_alloc(&self->arena, n_rows, n_outputs * sizeof(float));
    self->outputs = self->targets;
    self->weights = plx_arena_alloc(&self->arena, n_rows, sizeof(float));
    self->running_state = plx_arena_alloc(&self->arena, self->state_size, sizeof(float));
    return !self->arena.failed && make_room(self, self->at_once);
}

plx_status plx_tracks_wrap(plx_backend **backend, const plx_backend_setup *setup, plx_error *err) {
    plx_backend *device = *backend;
    const plx_plan *plan = device->plan;
    size_t steps = plx_max(setup->timing.depth, 1), group = plan->steps ? plan->options.tracks : 1;
    size_t at_once = plx_min(plx_round_up(plx_ceil_div(PACKED_ROWS, steps), group), PLX_MAX_TRACKS);
    tracks *self = plx_calloc(1, sizeof *self);
    if (self)
        *self = (tracks){.base = {.ops = &ops, .plan = plan, .name = device->name},
                         .device = device,
                         .net = setup->net,
                         .steps = steps,
                         .state_size = plan->carry.count,
                         .group = group,
                         .at_once = plan->steps ? at_once : 1};
    *backend = self ? &self->base : device;
    if (self && allocate(self)) return PLX_OK;
    plx_backend_destroy(*backend);
    *backend = NULL;
    return plx_fail_memory(err);
}
