/* The machine in plain loops, which define the results. */
#include "backend/gibbs/gibbs.h"
#include "core/error.h"

typedef struct plain {
    plx_gibbs base;
    float *values[PLX_N_LAYERS], *states[PLX_N_LAYERS];
    float *gradient;
} plain;

static void put(plx_gibbs *gibbs, plx_layer layer, const float *rows, size_t n_rows) {
    plain *self = (plain *)gibbs;
    size_t size = n_rows * plx_layer_width(&gibbs->machine, layer) * sizeof *rows;
    memcpy(self->values[layer], rows, size), memcpy(self->states[layer], rows, size);
}

static plx_status get(plx_gibbs *gibbs, plx_layer layer, bool states, float *rows, size_t n_rows,
                      plx_error *err) {
    plain *self = (plain *)gibbs;
    (void)err;
    memcpy(rows, (states ? self->states : self->values)[layer],
           n_rows * plx_layer_width(&gibbs->machine, layer) * sizeof *rows);
    return PLX_OK;
}

static void half_step(plx_gibbs *gibbs, const plx_half_step *step) {
    plain *self = (plain *)gibbs;
    const plx_machine *m = &gibbs->machine;
    bool is_up = plx_is_hidden(step->to), is_gaussian = !is_up && m->is_gaussian;
    size_t depth = plx_layer_width(m, step->from), width = plx_layer_width(m, step->to);
    const float *from = (step->reads_states ? self->states : self->values)[step->from];
    for (size_t i = 0, at = 0; i < step->n_rows; i++)
        for (size_t u = 0; u < width; u++, at++) {
            float field = m->biases[is_up ? plx_padded(m->n_visible) + u : u];
            for (size_t d = 0; d < depth; d++)
                field += from[i * depth + d] *
                         m->weights[plx_panel_index(m->n_visible, is_up ? d : u, is_up ? u : d)];
            float x = step->gain * field + (is_up ? 0 : (1 - step->gain) * m->base[u]);
            float mean = plx_unit_mean(is_gaussian ? PLX_NO_SIGMOID : m->sigmoid, x, gibbs->table);
            float state = plx_gibbs_draw(is_gaussian, mean, m->seed, step->round,
                                         (uint32_t)(step->first_row + i), (uint32_t)u);
            if (step->clamps && !isnan(self->values[PLX_DATA][at]))
                mean = state = self->values[PLX_DATA][at];
            if (step->draws) self->states[step->to][at] = state;
            self->values[step->to][at] = (float[]){mean, state, field}[step->kept];
        }
}

static void add_phase(const plain *self, const float *v, const float *h, size_t n_rows,
                      float share) {
    const plx_machine *m = &self->base.machine;
    float *visible = self->gradient + plx_machine_weights(m),
          *hidden = visible + plx_padded(m->n_visible);
    for (size_t row = 0; row < n_rows; row++, v += m->n_visible, h += m->n_hidden) {
        for (size_t j = 0; j < m->n_hidden; j++) hidden[j] += share * h[j];
        for (size_t i = 0; i < m->n_visible; i++) {
            visible[i] += share * v[i];
            for (size_t j = 0; j < m->n_hidden; j++)
                self->gradient[plx_panel_index(m->n_visible, i, j)] += share * v[i] * h[j];
        }
    }
}

static void learn(plx_gibbs *gibbs, const plx_contrast *c) {
    plain *self = (plain *)gibbs;
    const plx_machine *m = &gibbs->machine;
    size_t n_weights = plx_machine_weights(m), count = n_weights + plx_machine_biases(m);
    memset(self->gradient, 0, count * sizeof *self->gradient);
    add_phase(self, self->values[PLX_DATA], self->values[PLX_DATA_HIDDEN], c->n_data,
              c->data_share);
    add_phase(self, self->values[PLX_CHAIN], self->values[PLX_CHAIN_HIDDEN], c->n_chains,
              -c->chain_share);
    plx_sum_floats(m->peers, self->gradient, count);
    for (size_t i = 0; i < count; i++) {
        float none = 0, *w = i < n_weights ? &m->weights[i] : &m->biases[i - n_weights];
        *w = plx_gibbs_step(*w, self->gradient[i], m->velocity ? &m->velocity[i] : &none,
                            i < n_weights ? c->weights : c->biases);
    }
}

static const plx_gibbs_ops ops = {.put = put, .get = get, .half_step = half_step, .learn = learn};

plx_status plx_gibbs_plainly(plx_gibbs **out, const plx_gibbs *base, plx_error *err) {
    const plx_machine *m = &base->machine;
    plain *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = *base, self->base.ops = &ops, self->base.name = "reference";
    plx_arena *arena = &(*out = &self->base)->arena;
    for (plx_layer layer = 0; layer < PLX_N_LAYERS; layer++) {
        size_t size = plx_layer_width(m, layer) * sizeof(float);
        self->values[layer] = plx_arena_alloc(arena, m->most_rows, size);
        self->states[layer] = plx_arena_alloc(arena, m->most_rows, size);
    }
    if (m->learns)
        self->gradient =
            plx_arena_alloc(arena, plx_machine_weights(m) + plx_machine_biases(m), sizeof(float));
    return PLX_OK;
}
