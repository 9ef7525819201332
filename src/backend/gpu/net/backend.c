/* The GPU back end's memory and operations. */
#include "backend/gpu/net/net.h"
#include "core/error.h"

enum {
    WORD = sizeof(float),
    MIN_FRAME_ROWS = 64,
    QUEUE_WORDS = 1 << 21,
    MAX_FRAME_WORDS = 1 << 28
};

static void destroy(plx_backend *backend) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    if (self->setup.gpu) {
        plx_gpu *gpu = plx_gpu_group_lock(self->group);
        plx_gpu_drop_sets(self);
        while (self->n_blocks) plx_gpu_release(gpu, self->blocks[--self->n_blocks]);
        plx_gpu_group_unlock(self->group);
    } else {
        plx_gpu_group_close(self->group);
    }
    plx_gpu_queue_free(&self->queue);
    plx_plan_free(&self->plan);
    plx_arena_free(&self->arena);
    free(self->infer.at);
    free(self->pass.at);
    free(self->updates.at);
    free(self->blocks);
    free(self);
}

static plx_status status_of(plx_backend *backend, plx_error *err) {
    plx_gpu_group *group = ((plx_gpu_net *)backend)->group;
    plx_status status = plx_gpu_status(plx_gpu_group_lock(group), err);
    plx_gpu_group_unlock(group);
    return status;
}

/* It comes after all the work that the net has gathered. */
static void write_words(plx_gpu_net *self, plx_offset to, const float *words, size_t count) {
    plx_gpu_flush(self);
    plx_gpu_write(plx_gpu_group_lock(self->group), to, words, count * WORD);
    plx_gpu_group_unlock(self->group);
}

/* It comes after the work that has been started. */
static bool read_words(plx_gpu_net *self, plx_offset from, float *words, size_t count) {
    plx_status status =
        plx_gpu_read(plx_gpu_group_lock(self->group), from, words, count * WORD, NULL);
    plx_gpu_group_unlock(self->group);
    return status == PLX_OK;
}

static float *room_of(const plx_gpu_net *self, size_t plane, size_t segment) {
    return self->room + plane * self->job.plane + (self->segments[segment] - self->job.weights);
}

static void write_plane(plx_gpu_net *self, size_t plane, const plx_params *from) {
    for (size_t i = 0; from && i < self->plan.n_segments; i++)
        plx_segment_read(&self->plan.segments[i], from, room_of(self, plane, i));
    size_t first = plane * self->job.plane;
    write_words(self, self->job.weights + first, self->room + first, self->job.plane);
}

static bool read_planes(plx_gpu_net *self, size_t plane, size_t count) {
    size_t first = plane * self->job.plane;
    plx_gpu_flush(self);
    return read_words(self, self->job.weights + first, self->room + first, count * self->job.plane);
}

static void hand_over(const plx_gpu_net *self, size_t plane, plx_params *to) {
    for (size_t i = 0; i < self->plan.n_segments; i++)
        plx_segment_write(&self->plan.segments[i], room_of(self, plane, i), to);
}

static void load(plx_backend *backend) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    write_plane(self, PLX_WEIGHTS_PLANE, &self->setup.net->weights);
    for (size_t s = 0; s < self->setup.n_states; s++)
        write_plane(self, PLX_STATE_PLANES + s, &self->setup.states[s]);
}

/* The net changes only once everything has arrived. */
static void store(plx_backend *backend) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    if (!read_planes(self, PLX_WEIGHTS_PLANE, 1) ||
        !read_planes(self, PLX_STATE_PLANES, self->setup.n_states))
        return;
    hand_over(self, PLX_WEIGHTS_PLANE, self->setup.weights);
    for (size_t s = 0; s < self->setup.n_states; s++)
        hand_over(self, PLX_STATE_PLANES + s, &self->setup.states[s]);
}

static void keep(plx_backend *backend) { plx_gpu_launch_keep((plx_gpu_net *)backend); }

/* A plan leaves out weights that have no effect, and those never change. */
static void fetch_kept(plx_backend *backend, plx_params *to) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    if (!read_planes(self, PLX_KEPT_PLANE, 1)) return;
    plx_params_copy(to, self->setup.weights);
    hand_over(self, PLX_KEPT_PLANE, to);
}

/* A block is packed while the one before it runs. */
static void infer(plx_backend *backend, const float *inputs, const plx_sparse_rows *sparse,
                  size_t count, float *outputs) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    size_t n_inputs = self->plan.net->n_inputs, n_outputs = self->plan.net->n_outputs;
    plx_rows all = plx_input_rows(inputs, sparse, count, n_inputs);
    plx_gpu_flush(self);
    for (size_t done = 0, running = 0; done < count;) {
        size_t next = done + running;
        plx_rows rows = plx_rows_slice(&all, next, plx_gpu_batch_rows(self, &all, next));
        if (rows.count) plx_gpu_add_batch(self, PLX_INFER, &rows, (plx_gpu_batch){0});
        if (running)
            read_words(self, self->job.outputs, outputs + done * n_outputs, running * n_outputs);
        plx_gpu_flush(self);
        done = next;
        running = rows.count;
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
    if (!self->has_gradient || !read_planes(self, PLX_GRADIENT_PLANE, 1))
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
        write_plane(self, PLX_GRADIENT_PLANE, NULL);
    }
    add_rows(self, step->clip ? PLX_CLIP : PLX_LEARN, &left, objective, step);
    return true;
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    if (gradient) {
        fetch_gradient(self);
        plx_params_clear(gradient);
        hand_over(self, PLX_GRADIENT_PLANE, gradient);
    }
    self->has_gradient = false;
}

static plx_loss_sum take_loss_sum(plx_backend *backend) {
    return (plx_loss_sum){.loss = plx_gpu_take_loss((plx_gpu_net *)backend)};
}

static void exchange_states(plx_backend *backend, float *states, size_t n_tracks, bool is_inward) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    plx_gpu_flush(self);
    if (is_inward)
        write_words(self, self->states, states, n_tracks * self->job.state_size);
    else
        read_words(self, self->states, states, n_tracks * self->job.state_size);
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .status = status_of,
                                    .hold = plx_gpu_hold,
                                    .load = load,
                                    .store = store,
                                    .keep = keep,
                                    .fetch_kept = fetch_kept,
                                    .infer = infer,
                                    .test = test,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_loss_sum = take_loss_sum,
                                    .take_gradient = take_gradient,
                                    .exchange_states = exchange_states};

plx_offset plx_gpu_net_alloc(plx_gpu_net *self, const void *data, size_t words) {
    if (!plx_reserve(&self->blocks, &self->block_capacity, self->n_blocks + 1)) {
        self->arena.failed = true;
        return 0;
    }
    return self->blocks[self->n_blocks++] =
               data ? plx_gpu_put(self->gpu, data, words * WORD) : plx_gpu_alloc(self->gpu, words);
}

static plx_status place_weights(plx_gpu_net *self, plx_error *err) {
    const plx_plan *plan = &self->plan;
    size_t size = 0, n_planes = self->setup.weights ? PLX_STATE_PLANES + self->setup.n_states : 1;
    for (size_t i = 0; i < plan->n_segments; i++) size += plan->segments[i].size;
    self->job.weights = plx_gpu_net_alloc(self, NULL, n_planes * size);
    PLX_TRY(plx_gpu_status(self->gpu, err));
    self->job.plane = (uint32_t)size;
    self->segments = plx_arena_alloc(&self->arena, plan->n_segments, sizeof *self->segments);
    self->room = plx_arena_alloc(&self->arena, n_planes * size, WORD);
    if (self->arena.failed) return plx_fail_memory(err);
    uint16_t *trainable = (uint16_t *)(void *)self->room;
    for (size_t i = 0, first = 0; i < plan->n_segments; first += plan->segments[i++].size) {
        const plx_segment *segment = &plan->segments[i];
        self->segments[i] = self->job.weights + first;
        for (size_t row = 0; row < segment->size / PLX_PANEL; row++)
            trainable[first / PLX_PANEL + row] =
                segment->trainable ? segment->trainable[row] : UINT16_MAX;
    }
    if (self->setup.weights)
        self->job.trainable = plx_gpu_net_alloc(self, trainable, plx_ceil_div(size, 32));
    return PLX_OK;
}

/* A batch with more rows than this goes in pieces, which changes the rounding of its gradient. So
 * for learning it does not depend on the memory that is free. */
static size_t count_frame_rows(const plx_gpu_net *self, size_t free_words) {
    size_t steps = self->job.steps, batch = self->setup.gpu_batch;
    size_t words = self->setup.weights ? MAX_FRAME_WORDS : plx_min(free_words, MAX_FRAME_WORDS);
    size_t wanted = self->plan.steps ? PLX_MAX_TRACKS
                    : batch          ? plx_max(plx_min(batch, PLX_MAX_FRAME_ROWS), MIN_FRAME_ROWS)
                                     : PLX_MAX_FRAME_ROWS;
    size_t n_groups = plx_min(words / (6 * self->plan.n_slots + 1) / steps / PLX_MAX_GROUP_ROWS,
                              plx_ceil_div(wanted, PLX_MAX_GROUP_ROWS));
    return plx_max(n_groups, 1) * PLX_MAX_GROUP_ROWS * steps;
}

/* The queue takes little of what is left; the rest is for sets. */
static plx_status place_rows(plx_gpu_net *self, plx_error *err) {
    const plx_plan *plan = &self->plan;
    plx_gpu_job *job = &self->job;
    size_t free_words = (plx_gpu_describe(self->gpu)->words - plx_gpu_gross(self->gpu)) / 4;
    job->steps = (uint32_t)plx_max(plan->steps, 1);
    job->state_slot = (uint32_t)plan->carry.slot;
    job->state_size = (uint32_t)plan->carry.count;
    job->stride = (uint32_t)plan->n_slots;
    size_t n_rows = self->max_rows = count_frame_rows(self, free_words),
           frame = n_rows * job->stride;
    if (frame > UINT32_MAX)
        return plx_fail(err, PLX_ERR_LIMIT, "the net has too many units for a GPU");
    if (plan->steps)
        self->states = plx_gpu_net_alloc(self, NULL, PLX_MAX_TRACKS * plan->carry.count);
    job->values = plx_gpu_net_alloc(self, NULL, frame);
    job->outputs = plx_gpu_net_alloc(self, NULL, n_rows * plan->head.count);
    job->n_losses = (uint32_t)(n_rows / job->steps / PLX_MIN_GROUP_ROWS);
    job->losses = plx_gpu_net_alloc(self, NULL, job->n_losses * sizeof(plx_gpu_sum) / WORD);
    if (self->setup.weights) {
        job->derivatives = plx_gpu_net_alloc(self, NULL, frame);
        job->deltas = plx_gpu_net_alloc(self, NULL, frame);
        for (size_t n = 0; n < plan->n_stages && !job->own_deltas; n++)
            if (plan->stages[n].columns && plan->stages[n].is_read)
                job->own_deltas = plx_gpu_net_alloc(self, NULL, frame);
    }
    if (self->arena.failed) return plx_fail_memory(err);
    size_t n_words = plx_min(self->setup.gpu ? QUEUE_WORDS / 4 : QUEUE_WORDS, free_words / 4);
    return plx_gpu_queue_open(&self->queue, self->group,
                              PLX_QUEUED_LAUNCHES + plx_gpu_max_launches(self),
                              plx_max(n_words, plx_gpu_batch_words(self, n_rows)), err);
}

static plx_status place_all(plx_gpu_net *self, plx_error *err) {
    const plx_gpu_info *info = plx_gpu_describe(self->gpu);
    plx_precision precision = self->setup.precision;
    if (precision == PLX_TF32 && !info->runs_tf32)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "%s has no tf32, which needs the device cuda and compute capability 8.0",
                        info->name);
    self->base.name = info->name;
    self->base.pace = info->is_hardware ? 256 : 1;
    PLX_TRY(place_weights(self, err));
    PLX_TRY(plx_gpu_compile(self, err));
    PLX_TRY(place_rows(self, err));
    bool is_tf32 = precision == PLX_TF32 ||
                   (precision == PLX_TF32_IF_FASTER && info->runs_tf32 && info->is_hardware);
    if (!self->tiling) self->tiling = plx_gpu_choose_tiling(self, is_tf32);
    /* So that a build that fails does so before any work. */
    plx_gpu_find(self->gpu, self->tiling->pass.module, self->tiling->pass.name);
    if (self->setup.weights)
        plx_gpu_find(self->gpu, self->tiling->update.module, self->tiling->update.name);
    return plx_gpu_finish(self->gpu, err);
}

static plx_status set_up(plx_gpu_net *self, const char *device, plx_error *err) {
    plx_plan_options has = {.tracks = PLX_MIN_GROUP_ROWS, .fills_groups = true};
    bool is_forced = self->tiling;
    PLX_TRY(plx_backend_plan(&self->plan, &self->setup, has, err));
    PLX_TRY(plx_plan_check_compiled(&self->plan, err));
    if (!self->group) PLX_TRY(plx_gpu_group_open(&self->group, device, false, err));
    self->gpu = plx_gpu_group_lock(self->group);
    plx_status status = place_all(self, err);
    plx_gpu_group_unlock(self->group);
    const plx_gpu_info *info = plx_gpu_describe(self->gpu);
    if (status != PLX_OK || is_forced || !self->setup.weights ||
        !(info->is_hardware || self->tiling->is_tf32))
        return status;
    return plx_gpu_verify(device, info, self->tiling, err);
}

plx_status plx_gpu_net_create(plx_backend **out, const char *device, const plx_backend_setup *setup,
                              const plx_gpu_tiling *tiling, plx_error *err) {
    plx_gpu_net *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = (plx_backend){.ops = &ops, .plan = &self->plan, .n_variants = PLX_GPU_VARIANTS};
    self->setup = *setup;
    self->group = setup->gpu;
    self->tiling = tiling;
    plx_status status = set_up(self, device, err);
    if (status == PLX_OK)
        *out = &self->base;
    else
        destroy(&self->base);
    return status;
}

plx_status plx_gpu_backend_create(plx_backend **out, const char *device,
                                  const plx_backend_setup *setup, plx_error *err) {
    return plx_gpu_net_create(out, device, setup, NULL, err);
}
