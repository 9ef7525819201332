/* The GPU back end's memory and operations. */
#include "backend/gpu/net/net.h"
#include "core/error.h"

enum { WORD = sizeof(float), MOST_ROWS = 4096, PACKET_WORDS = 1 << 21, MAX_ROW_WORDS = 1 << 28 };
enum { WEIGHTS, GRADIENT, STATES }; /* the planes */

static void destroy(plx_backend *backend) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    plx_gpu_close(self->gpu);
    plx_plan_free(&self->plan);
    plx_arena_free(&self->arena);
    free(self->infer.at), free(self->pass.at), free(self->updates.at);
    free(self);
}

static plx_status status_of(plx_backend *backend, plx_error *err) {
    return plx_gpu_status(((plx_gpu_net *)backend)->gpu, err);
}

static float *room_of(const plx_gpu_net *self, size_t plane, size_t segment) {
    return self->room + plane * self->job.plane + (self->segments[segment] - self->job.weights);
}

static void write_plane(plx_gpu_net *self, size_t plane, const plx_params *from) {
    for (size_t i = 0; from && i < self->plan.n_segments; i++)
        plx_segment_read(&self->plan.segments[i], from, room_of(self, plane, i));
    size_t first = plane * self->job.plane;
    plx_gpu_write(self->gpu, self->job.weights + (plx_offset)first, self->room + first,
                  (size_t)self->job.plane * WORD);
}

static bool read_planes(plx_gpu_net *self, size_t plane, size_t count) {
    size_t first = plane * self->job.plane;
    plx_gpu_start_packet(self);
    return plx_gpu_read(self->gpu, self->job.weights + (plx_offset)first, self->room + first,
                        count * self->job.plane * WORD, NULL) == PLX_OK;
}

static void hand_over(const plx_gpu_net *self, size_t plane, plx_params *to) {
    for (size_t i = 0; i < self->plan.n_segments; i++)
        plx_segment_write(&self->plan.segments[i], room_of(self, plane, i), to);
}

static void load(plx_backend *backend) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    plx_gpu_start_packet(self);
    write_plane(self, WEIGHTS, &self->setup.net->weights);
    for (size_t s = 0; s < self->setup.n_states; s++)
        write_plane(self, STATES + s, &self->setup.states[s]);
}

/* The net changes only once everything has arrived. */
static void store(plx_backend *backend) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    if (!read_planes(self, WEIGHTS, 1) || !read_planes(self, STATES, self->setup.n_states)) return;
    hand_over(self, WEIGHTS, self->setup.weights);
    for (size_t s = 0; s < self->setup.n_states; s++)
        hand_over(self, STATES + s, &self->setup.states[s]);
}

/* A block is sent while the one before it runs. */
static void infer(plx_backend *backend, const float *inputs, const plx_sparse_rows *sparse,
                  size_t count, float *outputs) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    size_t n_inputs = self->plan.net->n_inputs, n_outputs = self->plan.net->n_outputs;
    plx_rows all = plx_input_rows(inputs, sparse, count, n_inputs);
    plx_gpu_start_packet(self);
    for (size_t done = 0, running = 0; done < count;) {
        size_t next = done + running;
        plx_rows rows = plx_rows_slice(&all, next, plx_gpu_batch_rows(self, &all, next));
        if (rows.count) plx_gpu_add_batch(self, PLX_INFER, &rows, (plx_gpu_batch){0});
        plx_gpu_send_packet(self);
        if (running)
            plx_gpu_read(self->gpu, self->job.outputs, outputs + done * n_outputs,
                         running * n_outputs * WORD, NULL);
        plx_gpu_start_packet(self);
        done = next, running = rows.count;
    }
}

/* Without a step, learning only accumulates. */
static void add_rows(plx_gpu_net *self, plx_gpu_task task, const plx_rows *rows,
                     const plx_objective *objective, const plx_step *step) {
    plx_gpu_batch batch = {.measure = objective->measure,
                           .parameter = objective->parameter,
                           .dropout = objective->dropout,
                           .dropout_key = objective->dropout_key,
                           .flat_spot = objective->flat_spot,
                           .tolerance = objective->tolerance};
    if (step) {
        batch.step = step->kind, batch.n_states = (uint32_t)plx_step_states(step->kind);
        batch.clip = step->clip;
        memcpy(batch.links, step->links, sizeof batch.links);
        memcpy(batch.biases, step->biases, sizeof batch.biases);
    }
    size_t done = 0;
    do {
        plx_rows some = plx_rows_slice(rows, done, plx_gpu_batch_rows(self, rows, done));
        done += some.count;
        batch.adds = self->has_gradient, batch.steps = step && done == rows->count;
        plx_gpu_add_batch(self, task, &some, batch);
        if (task >= PLX_LEARN) self->has_gradient = !batch.steps;
    } while (done < rows->count);
}

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    add_rows((plx_gpu_net *)backend, PLX_TEST, rows, objective, NULL);
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    add_rows((plx_gpu_net *)backend, PLX_LEARN, rows, objective, NULL);
    return true;
}

static void fetch_gradient(plx_gpu_net *self) {
    float *gradient = self->room + self->job.plane;
    if (!self->has_gradient || !read_planes(self, GRADIENT, 1))
        memset(gradient, 0, (size_t)self->job.plane * WORD);
    plx_sum_floats(self->setup.peers, gradient, self->job.plane);
}

static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    plx_rows left = *rows;
    if (self->setup.peers || step->clip) {
        if (rows->count) accumulate(backend, rows, objective);
        left.count = 0;
    }
    if (self->setup.peers) {
        fetch_gradient(self);
        write_plane(self, GRADIENT, NULL);
    }
    add_rows(self, step->clip ? PLX_CLIP : PLX_LEARN, &left, objective, step);
    return true;
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    if (gradient) {
        fetch_gradient(self);
        plx_params_clear(gradient);
        hand_over(self, GRADIENT, gradient);
    }
    self->has_gradient = false;
}

static plx_loss_sum take_loss_sum(plx_backend *backend) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    float losses[MOST_ROWS / PLX_GROUP_ROWS][2] = {{0}};
    size_t count = plx_ceil_div(self->max_scored_rows, PLX_GROUP_ROWS);
    plx_loss_sum loss_sum = {0};
    plx_gpu_start_packet(self);
    plx_gpu_read(self->gpu, self->job.losses, losses, count * sizeof *losses, NULL);
    for (size_t i = 0; i < count; i++)
        loss_sum.loss += (double)losses[i][0] + (isfinite(losses[i][0]) ? losses[i][1] : 0);
    memset(losses, 0, count * sizeof *losses);
    plx_gpu_write(self->gpu, self->job.losses, losses, count * sizeof *losses);
    self->max_scored_rows = 0;
    return loss_sum;
}

static void exchange_states(plx_backend *backend, float *states, size_t n_tracks, bool is_inward) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    size_t bytes = n_tracks * self->job.state_size * WORD;
    plx_gpu_start_packet(self);
    if (is_inward)
        plx_gpu_write(self->gpu, self->states, states, bytes);
    else
        plx_gpu_read(self->gpu, self->states, states, bytes, NULL);
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .status = status_of,
                                    .hold = plx_gpu_hold,
                                    .load = load,
                                    .store = store,
                                    .infer = infer,
                                    .test = test,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_loss_sum = take_loss_sum,
                                    .take_gradient = take_gradient,
                                    .exchange_states = exchange_states};

static plx_status place_weights(plx_gpu_net *self, plx_error *err) {
    const plx_plan *plan = &self->plan;
    size_t size = 0, n_planes = self->setup.weights ? STATES + self->setup.n_states : 1;
    for (size_t i = 0; i < plan->n_segments; i++) size += plan->segments[i].size;
    self->job.weights = plx_gpu_alloc(self->gpu, n_planes * size);
    PLX_TRY(plx_gpu_status(self->gpu, err));
    self->job.plane = (uint32_t)size;
    self->segments = plx_arena_alloc(&self->arena, plan->n_segments, sizeof *self->segments);
    self->room = plx_arena_alloc(&self->arena, n_planes * size, WORD);
    if (self->arena.failed) return plx_fail_memory(err);
    uint16_t *trainable = (uint16_t *)(void *)self->room;
    for (size_t i = 0, first = 0; i < plan->n_segments; first += plan->segments[i++].size) {
        const plx_segment *segment = &plan->segments[i];
        self->segments[i] = self->job.weights + (plx_offset)first;
        for (size_t row = 0; row < segment->size / PLX_PANEL; row++)
            trainable[first / PLX_PANEL + row] =
                segment->trainable ? segment->trainable[row] : UINT16_MAX;
    }
    if (self->setup.weights) self->job.trainable = plx_gpu_put(self->gpu, trainable, size / 8);
    return PLX_OK;
}

/* The rows of slots and the packet take at most a quarter of what is left; the rest is for sets. */
static void place_rows(plx_gpu_net *self) {
    const plx_plan *plan = &self->plan;
    plx_gpu_job *job = &self->job;
    plx_gpu *gpu = self->gpu;
    size_t free_words = (plx_gpu_describe(gpu)->words - plx_gpu_gross(gpu)) / 4;
    size_t n_rows = plx_min(free_words, MAX_ROW_WORDS) / (6 * plan->n_slots + 1) / PLX_GROUP_ROWS;
    job->steps = (uint32_t)plx_max(plan->steps, 1);
    job->state_slot = (uint32_t)plan->carry.slot;
    job->state_size = (uint32_t)plan->carry.count;
    if (plan->steps) self->states = plx_gpu_alloc(gpu, PLX_MAX_TRACKS * plan->carry.count);
    n_rows = plx_max(n_rows / job->steps, 1) * PLX_GROUP_ROWS;
    n_rows = self->most_rows =
        plx_min(n_rows, plan->steps ? PLX_MAX_TRACKS : MOST_ROWS) * job->steps;
    job->stride = (uint32_t)plan->n_slots;
    job->values = plx_gpu_alloc(gpu, n_rows * job->stride);
    job->outputs = plx_gpu_alloc(gpu, n_rows * plan->head.count);
    self->packet_words =
        plx_max(plx_gpu_packet_words(self, n_rows), plx_min(PACKET_WORDS, free_words / 4));
    self->packet = plx_gpu_alloc(gpu, self->packet_words);
    if (!self->setup.weights) return;
    job->derivatives = plx_gpu_alloc(gpu, n_rows * job->stride);
    job->deltas = plx_gpu_alloc(gpu, n_rows * job->stride);
    job->losses = plx_gpu_alloc(gpu, 2 * n_rows / PLX_GROUP_ROWS);
    for (size_t n = 0; n < plan->n_stages && !job->own_deltas; n++)
        if (plan->stages[n].columns && plan->stages[n].is_read)
            job->own_deltas = plx_gpu_alloc(gpu, n_rows * job->stride);
}

static plx_status set_up(plx_gpu_net *self, const char *device, plx_error *err) {
    plx_plan_options has = {.tracks = PLX_GROUP_ROWS, .fills_groups = true};
    PLX_TRY(plx_backend_plan(&self->plan, &self->setup, has, err));
    PLX_TRY(plx_plan_check_compiled(&self->plan, err));
    PLX_TRY(plx_gpu_open(&self->gpu, device, PLX_BUMP, err));
    const plx_gpu_info *info = plx_gpu_describe(self->gpu);
    self->base.name = info->name;
    self->base.pace = info->is_hardware ? 256 : 1;
    PLX_TRY(place_weights(self, err));
    PLX_TRY(plx_gpu_compile(self, err));
    place_rows(self);
    /* So that a build that fails does so before any work. */
    plx_gpu_find(self->gpu, "rows", "pass");
    if (self->setup.weights) plx_gpu_find(self->gpu, "update", "update");
    return plx_gpu_finish(self->gpu, err);
}

plx_status plx_gpu_backend_create(plx_backend **out, const char *device,
                                  const plx_backend_setup *setup, plx_error *err) {
    plx_gpu_net *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = (plx_backend){.ops = &ops, .plan = &self->plan, .n_variants = 2};
    self->setup = *setup;
    plx_status status = set_up(self, device, err);
    if (status == PLX_OK)
        *out = &self->base;
    else
        destroy(&self->base);
    return status;
}
