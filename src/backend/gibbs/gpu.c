/* The machine on a GPU, where the weights and the chains stay. */
#include "backend/gibbs/gibbs.h"
#include "backend/gpu/device.h"
#include "core/error.h"
#include "kernels/gpu/gibbs.h"

enum { WORD = sizeof(float), MAX_LATER = 1 << 20 };

typedef struct on_gpu {
    plx_gibbs base;
    plx_gpu *gpu;
    plx_gpu_kernel *up, *down, *contrast;
    plx_offset values[PLX_N_LAYERS], states[PLX_N_LAYERS];
    plx_offset weights, velocity, gradient, base_fields, table, clock;
    size_t count;   /* of weights and biases */
    uint64_t round; /* on the device's clock */
    bool has_clock; /* since the last put, which starts a new run of launches */
    float *room;
} on_gpu;

static void destroy(plx_gibbs *gibbs) { plx_gpu_close(((on_gpu *)gibbs)->gpu); }

static void put(plx_gibbs *gibbs, plx_layer layer, const float *rows, size_t n_rows) {
    on_gpu *self = (on_gpu *)gibbs;
    size_t width = plx_layer_width(&gibbs->machine, layer), stride = plx_padded(width);
    for (int copy = 0; n_rows && copy <= plx_is_hidden(layer); copy++) {
        float *to = plx_gpu_stage(self->gpu, n_rows * stride * WORD);
        for (size_t i = 0; to && i < n_rows; i++, to += stride)
            memset(mempcpy(to, rows + i * width, width * WORD), 0, (stride - width) * WORD);
        plx_gpu_send(self->gpu, (copy ? self->states : self->values)[layer],
                     n_rows * stride * WORD);
    }
    self->has_clock = false;
}

static plx_status get(plx_gibbs *gibbs, plx_layer layer, bool states, float *rows, size_t n_rows,
                      plx_error *err) {
    on_gpu *self = (on_gpu *)gibbs;
    size_t width = plx_layer_width(&gibbs->machine, layer), stride = plx_padded(width);
    PLX_TRY(plx_gpu_read(self->gpu, (states ? self->states : self->values)[layer], self->room,
                         n_rows * stride * WORD, err));
    for (size_t i = 0; i < n_rows; i++)
        memcpy(rows + i * width, self->room + i * stride, width * WORD);
    return PLX_OK;
}

static size_t count_tiles(size_t n_rows, size_t n_columns) {
    return plx_ceil_div(n_rows, PLX_GIBBS_TILE) * plx_ceil_div(n_columns, PLX_GIBBS_TILE);
}

static void half_step(plx_gibbs *gibbs, const plx_half_step *step) {
    on_gpu *self = (on_gpu *)gibbs;
    const plx_machine *m = &gibbs->machine;
    bool is_up = plx_is_hidden(step->to);
    if (step->draws && (!self->has_clock || step->round - self->round >= MAX_LATER)) {
        self->round = step->round, self->has_clock = true;
        plx_gpu_write(self->gpu, self->clock, &self->round, sizeof self->round);
    }
    plx_half_step_job job = {
        .from = (step->reads_states ? self->states : self->values)[step->from],
        .values = self->values[step->to],
        .states = step->draws ? self->states[step->to] : 0,
        .clamps = step->clamps ? self->values[PLX_DATA] : 0,
        .weights = self->weights,
        .biases = self->weights +
                  (plx_offset)(plx_machine_weights(m) + (is_up ? plx_padded(m->n_visible) : 0)),
        .base = self->base_fields,
        .table = self->table,
        .clock = self->clock,
        .n_rows = (uint32_t)step->n_rows,
        .first_row = (uint32_t)step->first_row,
        .depth = (uint32_t)plx_layer_width(m, step->from),
        .width = (uint32_t)plx_layer_width(m, step->to),
        .is_up = is_up,
        .sigmoid = !is_up && m->is_gaussian ? PLX_NO_SIGMOID : m->sigmoid,
        .kept = step->kept,
        .later = step->draws ? (uint32_t)(step->round - self->round) : 0,
        .seed_low = (uint32_t)m->seed,
        .seed_high = (uint32_t)(m->seed >> 32),
        .gain = step->gain};
    plx_gpu_launch(self->gpu, is_up ? self->up : self->down, count_tiles(job.n_rows, job.width),
                   &job, sizeof job);
}

static void learn(plx_gibbs *gibbs, const plx_contrast *c) {
    on_gpu *self = (on_gpu *)gibbs;
    const plx_machine *m = &gibbs->machine;
    size_t n_groups =
        count_tiles(m->n_visible, m->n_hidden) + plx_ceil_div(plx_machine_biases(m), PLX_GROUP);
    plx_contrast_job job = {
        .visible = {self->values[PLX_DATA], self->values[PLX_CHAIN]},
        .hidden = {self->values[PLX_DATA_HIDDEN], self->values[PLX_CHAIN_HIDDEN]},
        .weights = self->weights,
        .velocity = self->velocity,
        .gradient = self->gradient,
        .n_rows = {(uint32_t)c->n_data, (uint32_t)c->n_chains},
        .n_visible = (uint32_t)m->n_visible,
        .n_hidden = (uint32_t)m->n_hidden,
        .shares = {c->data_share, -c->chain_share},
        .weight_rates = c->weights,
        .bias_rates = c->biases};
    plx_gpu_launch(self->gpu, self->contrast, n_groups, &job, sizeof job);
    if (!m->peers) return;
    plx_gpu_read(self->gpu, self->gradient, self->room, self->count * WORD, NULL);
    plx_sum_floats(m->peers, self->room, self->count);
    plx_gpu_write(self->gpu, self->gradient, self->room, self->count * WORD);
    job.spends = true, job.n_rows[0] = job.n_rows[1] = 0;
    plx_gpu_launch(self->gpu, self->contrast, n_groups, &job, sizeof job);
}

static plx_status store(plx_gibbs *gibbs, plx_error *err) {
    on_gpu *self = (on_gpu *)gibbs;
    const plx_machine *m = &gibbs->machine;
    size_t n_weights = plx_machine_weights(m);
    PLX_TRY(plx_gpu_read(self->gpu, self->weights, self->room, self->count * WORD, err));
    if (m->velocity)
        PLX_TRY(plx_gpu_read(self->gpu, self->velocity, m->velocity, self->count * WORD, err));
    memcpy(m->weights, self->room, n_weights * WORD);
    memcpy(m->biases, self->room + n_weights, plx_machine_biases(m) * WORD);
    return PLX_OK;
}

static const plx_gibbs_ops ops = {destroy, put, get, half_step, learn, store};

plx_status plx_gibbs_on_gpu(plx_gibbs **out, const plx_gibbs *base, const char *device,
                            plx_error *err) {
    const plx_machine *m = &base->machine;
    on_gpu *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = *base, self->base.ops = &ops, *out = &self->base;
    PLX_TRY(plx_gpu_open(&self->gpu, device, PLX_BUMP, err));
    plx_gpu *gpu = self->gpu;
    size_t n_weights = plx_machine_weights(m), n_biases = plx_machine_biases(m);
    self->base.name = plx_gpu_describe(gpu)->name, self->count = n_weights + n_biases;
    self->room = plx_arena_alloc(
        &self->base.arena, plx_max(m->learns ? self->count : 0, m->most_rows * n_biases), WORD);
    self->weights = plx_gpu_alloc(gpu, self->count);
    plx_gpu_write(gpu, self->weights, m->weights, n_weights * WORD);
    plx_gpu_write(gpu, self->weights + (plx_offset)n_weights, m->biases, n_biases * WORD);
    if (m->velocity) self->velocity = plx_gpu_put(gpu, m->velocity, self->count * WORD);
    if (m->learns && m->peers) self->gradient = plx_gpu_alloc(gpu, self->count);
    self->base_fields = plx_gpu_put(gpu, m->base, plx_padded(m->n_visible) * WORD);
    self->table = plx_gpu_put(gpu, base->table, sizeof base->table);
    self->clock = plx_gpu_alloc(gpu, 2);
    for (plx_layer layer = 0; layer < PLX_N_LAYERS; layer++) {
        size_t words = m->most_rows * plx_padded(plx_layer_width(m, layer));
        self->values[layer] = plx_gpu_alloc(gpu, words),
        self->states[layer] = plx_gpu_alloc(gpu, words);
    }
    self->up = plx_gpu_find(gpu, "gibbs", "step_up"),
    self->down = plx_gpu_find(gpu, "gibbs", "step_down");
    self->contrast = plx_gpu_find(gpu, "gibbs", "contrast");
    return plx_gpu_finish(gpu, err);
}
