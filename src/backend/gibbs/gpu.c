/* The machine on a GPU, where the weights and the chains stay. Rows and the numbers of rounds
 * gather in a packet, which goes ahead of the launches that read it. So many steps are one run to
 * replay. */
#include "backend/gibbs/gibbs.h"
#include "backend/gpu/device.h"
#include "core/error.h"
#include "kernels/gpu/gibbs.h"

enum { WORD = sizeof(float), PACKET_WORDS = 1 << 19, PACKET_LAUNCHES = 320, ROUND_WORDS = 4 };

typedef struct on_gpu {
    plx_gibbs base;
    plx_gpu *gpu;
    plx_gpu_kernel *up, *down, *contrast, *put;
    plx_offset values[PLX_N_LAYERS], states[PLX_N_LAYERS];
    plx_offset weights, velocity, gradient, base_fields, table, packet;
    size_t count; /* of weights and biases */
    size_t packet_words, n_staged, n_launches;
    float *staged, *room;
} on_gpu;

static void destroy(plx_gibbs *gibbs) { plx_gpu_close(((on_gpu *)gibbs)->gpu); }

static void flush(on_gpu *self) {
    if (self->staged) plx_gpu_send(self->gpu, self->packet, self->n_staged * WORD);
    plx_gpu_submit(self->gpu);
    self->staged = NULL;
    self->n_staged = self->n_launches = 0;
}

/* Room in the packet, or NULL after a failure, and where it will lie. */
static float *extend(on_gpu *self, size_t n_words, plx_offset *place) {
    if (self->n_staged + n_words > self->packet_words) flush(self);
    if (!self->staged) self->staged = plx_gpu_stage(self->gpu, self->packet_words * WORD);
    *place = self->packet + self->n_staged;
    if (!self->staged) return NULL;
    self->n_staged += n_words;
    return self->staged + (*place - self->packet);
}

static void launch(on_gpu *self, plx_gpu_kernel *kernel, size_t n_groups, const void *job,
                   size_t bytes) {
    plx_gpu_launch(self->gpu, kernel, n_groups, job, bytes);
    if (++self->n_launches == PACKET_LAUNCHES) flush(self);
}

static void put(plx_gibbs *gibbs, plx_layer layer, const float *rows, size_t n_rows) {
    on_gpu *self = (on_gpu *)gibbs;
    size_t width = plx_layer_width(&gibbs->machine, layer), stride = plx_padded(width);
    plx_put_job job = {.values = self->values[layer],
                       .states = plx_is_hidden(layer) ? self->states[layer] : 0,
                       .count = n_rows * stride};
    float *to = extend(self, job.count, &job.from);
    for (size_t i = 0; to && i < n_rows; i++, to += stride)
        memset(mempcpy(to, rows + i * width, width * WORD), 0, (stride - width) * WORD);
    launch(self, self->put, plx_ceil_div(job.count, (size_t)4 * PLX_GROUP), &job, sizeof job);
}

static plx_status get(plx_gibbs *gibbs, plx_layer layer, bool states, float *rows, size_t n_rows,
                      plx_error *err) {
    on_gpu *self = (on_gpu *)gibbs;
    size_t width = plx_layer_width(&gibbs->machine, layer), stride = plx_padded(width);
    flush(self);
    PLX_TRY(plx_gpu_read(self->gpu, (states ? self->states : self->values)[layer], self->room,
                         n_rows * stride * WORD, err));
    for (size_t i = 0; i < n_rows; i++)
        memcpy(rows + i * width, self->room + i * stride, width * WORD);
    return PLX_OK;
}

static size_t count_tiles(size_t n_rows, size_t n_columns, size_t side) {
    return plx_ceil_div(n_rows, side) * plx_ceil_div(n_columns, side);
}

static void half_step(plx_gibbs *gibbs, const plx_half_step *step) {
    on_gpu *self = (on_gpu *)gibbs;
    const plx_machine *m = &gibbs->machine;
    bool is_up = plx_is_hidden(step->to);
    plx_offset round = 0;
    float *room = step->draws ? extend(self, ROUND_WORDS, &round) : NULL;
    if (room) memcpy(room, (uint64_t[ROUND_WORDS / 2]){step->round}, ROUND_WORDS * WORD);
    plx_half_step_job job = {
        .from = (step->reads_states ? self->states : self->values)[step->from],
        .values = self->values[step->to],
        .states = step->draws ? self->states[step->to] : 0,
        .clamps = step->clamps ? self->values[PLX_DATA] : 0,
        .weights = self->weights,
        .biases = self->weights + (plx_machine_weights(m) + (is_up ? plx_padded(m->n_visible) : 0)),
        .base = self->base_fields,
        .table = self->table,
        .round = round,
        .n_rows = (uint32_t)step->n_rows,
        .first_row = (uint32_t)step->first_row,
        .depth = (uint32_t)plx_layer_width(m, step->from),
        .width = (uint32_t)plx_layer_width(m, step->to),
        .is_up = is_up,
        .sigmoid = !is_up && m->is_gaussian ? PLX_NO_SIGMOID : m->sigmoid,
        .kept = step->kept,
        .seed_low = (uint32_t)m->seed,
        .seed_high = (uint32_t)(m->seed >> 32),
        .gain = step->gain};
    launch(self, is_up ? self->up : self->down,
           count_tiles(job.n_rows, job.width, PLX_HALF_STEP_TILE), &job, sizeof job);
}

static void learn(plx_gibbs *gibbs, const plx_contrast *c) {
    on_gpu *self = (on_gpu *)gibbs;
    const plx_machine *m = &gibbs->machine;
    size_t n_groups = count_tiles(m->n_visible, m->n_hidden, PLX_CONTRAST_TILE) +
                      plx_ceil_div(plx_machine_biases(m), (size_t)4 * PLX_GROUP);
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
    launch(self, self->contrast, n_groups, &job, sizeof job);
    if (!m->peers) return;
    flush(self);
    plx_gpu_read(self->gpu, self->gradient, self->room, self->count * WORD, NULL);
    plx_sum_floats(m->peers, self->room, self->count);
    plx_gpu_write(self->gpu, self->gradient, self->room, self->count * WORD);
    job.spends = true, job.n_rows[0] = job.n_rows[1] = 0;
    launch(self, self->contrast, n_groups, &job, sizeof job);
}

static plx_status store(plx_gibbs *gibbs, plx_error *err) {
    on_gpu *self = (on_gpu *)gibbs;
    const plx_machine *m = &gibbs->machine;
    size_t n_weights = plx_machine_weights(m);
    flush(self);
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
    plx_gpu_write(gpu, self->weights + n_weights, m->biases, n_biases * WORD);
    if (m->velocity) self->velocity = plx_gpu_put(gpu, m->velocity, self->count * WORD);
    if (m->learns && m->peers) self->gradient = plx_gpu_alloc(gpu, self->count);
    self->base_fields = plx_gpu_put(gpu, m->base, plx_padded(m->n_visible) * WORD);
    self->table = plx_gpu_put(gpu, base->table, sizeof base->table);
    size_t max_words = m->most_rows * n_biases;
    self->packet_words = plx_max(max_words, plx_min(64 * max_words, PACKET_WORDS));
    self->packet = plx_gpu_alloc(gpu, self->packet_words);
    for (plx_layer layer = 0; layer < PLX_N_LAYERS; layer++) {
        size_t words = m->most_rows * plx_padded(plx_layer_width(m, layer));
        self->values[layer] = plx_gpu_alloc(gpu, words),
        self->states[layer] = plx_gpu_alloc(gpu, words);
    }
    self->up = plx_gpu_find(gpu, "gibbs", "step_up"),
    self->down = plx_gpu_find(gpu, "gibbs", "step_down");
    self->put = plx_gpu_find(gpu, "gibbs", "put_rows");
    self->contrast = plx_gpu_find(gpu, "gibbs", "contrast");
    return plx_gpu_finish(gpu, err);
}
