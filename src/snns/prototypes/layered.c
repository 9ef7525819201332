/* SNNS's functions for the models of inputs, prototypes and outputs. */
#include <math.h>
#include <string.h>

#include "graph/fan_in.h"
#include "math/activations.h"
#include "math/philox.h"
#include "models/prototypes/wiring.h"
#include "snns/prototypes/session.h"

static void fill(plx_floats *array, float value) {
    for (size_t i = 0; i < array->count; i++) array->at[i] = value;
}

static void clear_biases(plx_prototypes *self) {
    plx_set_biases(self->net, 0, self->net->n_units, 0);
    fill(&self->contest.layers.biases, 0);
    fill(&self->contest.layers.output_biases, 0);
}

static float draw_between(const plx_prototypes *self, plx_random *random) {
    return self->p[0] + (plx_random_signed(random) + 1) / 2 * (self->p[1] - self->p[0]);
}

/* A coordinate of a uniform direction is Gaussian (Box and Muller), with the bounds' common sign.
 */
static float draw_direction(const plx_prototypes *self, plx_random *random) {
    float radius = sqrtf(-2 * logf((1 - plx_random_signed(random)) / 2));
    float z = radius * cosf((float)M_PI * plx_random_signed(random));
    bool has_negative = self->p[0] < 0 || self->p[1] < 0,
         has_positive = self->p[0] >= 0 || self->p[1] >= 0;
    return has_negative && has_positive ? z : has_negative ? -fabsf(z) : fabsf(z);
}

static plx_status draw_units(plx_prototypes *self,
                             float (*draw)(const plx_prototypes *, plx_random *),
                             bool draws_outputs) {
    plx_layers *l = &self->contest.layers;
    plx_random random = plx_random_start(self->call.seed, PLX_DRAW_PROTOTYPES, 1);
    float *x = self->contest.x;
    for (size_t j = 0; j < l->book.count; j++) {
        for (size_t i = 0; i < l->book.width; i++) x[i] = draw(self, &random);
        plx_normalise(x, l->book.width);
        plx_codebook_set(&l->book, j, x);
    }
    for (size_t i = 0; draws_outputs && i < l->weights.count; i++)
        l->weights.at[i] = draw_between(self, &random);
    fill(&l->biases, 0);
    return PLX_OK;
}

static float draw_one(const plx_prototypes *self, plx_random *random) {
    (void)self, (void)random;
    return 1;
}

plx_status plx_snns_kohonen_const(plx_prototypes *self, plx_error *err) {
    (void)err;
    return draw_units(self, draw_one, false);
}

plx_status plx_snns_kohonen_weights(plx_prototypes *self, plx_error *err) {
    (void)err;
    return draw_units(self, draw_between, false);
}

plx_status plx_snns_cpn_cube(plx_prototypes *self, plx_error *err) {
    (void)err;
    return draw_units(self, draw_between, true);
}

plx_status plx_snns_cpn_sphere(plx_prototypes *self, plx_error *err) {
    (void)err;
    return draw_units(self, draw_direction, true);
}

plx_status plx_snns_kohonen_patterns(plx_prototypes *self, plx_error *err) {
    return plx_samples_pick(&self->samples, &self->contest.layers.book, &self->call.seed, err);
}

plx_status plx_snns_cpn_patterns(plx_prototypes *self, plx_error *err) {
    fill(&self->contest.layers.weights, 1);
    return plx_snns_kohonen_patterns(self, err);
}

plx_status plx_snns_rbf_redo(plx_prototypes *self, plx_error *err) {
    plx_radial_system system = {self->p[2], self->p[0], self->p[1], true};
    PLX_TRY(plx_radial_check(&self->contest, err));
    plx_status status = plx_radial_solve(&self->contest, &self->samples, system, self->pool, err);
    return status == PLX_ERR_DATA ? PLX_OK : status; /* SNNS passes over a singular system */
}

plx_status plx_snns_rbf_weights(plx_prototypes *self, plx_error *err) {
    const float limit = 0.45f * (float)M_PI;
    plx_layers *l = &self->contest.layers;
    plx_random random = plx_random_start(self->call.seed, PLX_DRAW_PROTOTYPES, 1);
    PLX_TRY(plx_samples_pick(&self->samples, &l->book, NULL, err));
    for (size_t j = 0; j < l->book.count; j++) {
        l->biases.at[j] = self->p[3];
        for (size_t i = 0; i < l->book.width; i++)
            *plx_codebook_cell(&l->book, j, i) *=
                1 + self->p[4] * tanf(limit * plx_random_signed(&random)) / tanf(limit);
    }
    return plx_snns_rbf_redo(self, err);
}

plx_status plx_snns_rbf_kohonen(plx_prototypes *self, plx_error *err) {
    plx_contest *c = &self->contest;
    plx_codebook *book = &c->layers.book;
    PLX_TRY(plx_samples_pick(&self->samples, book, self->p[2] != 0 ? &self->call.seed : NULL, err));
    for (size_t epoch = 1; (double)epoch <= self->p[0]; epoch++)
        for (size_t p = 0; p < self->samples.count; p++) {
            plx_samples_fetch(&self->samples, p, 1, c->x, NULL);
            plx_codebook_pull(book, plx_codebook_rank(book, PLX_PRODUCT, c->x, c->table), c->x,
                              self->p[1], false);
        }
    return PLX_OK;
}

plx_status plx_snns_kohonen(plx_prototypes *self, plx_error *err) {
    float *p = self->p;
    if (!(p[4] >= 1 && p[4] <= PLX_MAX_UNITS))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "Kohonen needs the map's width as its fifth parameter, not %g", p[4]);
    if (!(p[2] >= 0 && p[2] <= 1 && p[3] >= 0 && p[3] <= 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "Kohonen's factors of decay must be from 0 to 1, not %g and %g", p[2],
                        p[3]);
    if (self->is_fresh) clear_biases(self);
    for (size_t i = 0; i < self->samples.count; i++) {
        plx_samples_fetch(&self->samples, i, 1, self->contest.x, NULL);
        plx_kohonen_step(&self->contest, p[0], p[1], (size_t)p[4]);
        p[0] *= p[2], p[1] *= p[3];
    }
    self->call.parameters[0] = p[0], self->call.parameters[1] = p[1];
    return PLX_OK;
}

plx_status plx_snns_cpn(plx_prototypes *self, plx_error *err) {
    if (self->contest.layers.shortcuts.count)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "Counterpropagation allows no links from inputs to outputs");
    if (self->is_fresh) clear_biases(self);
    self->error = plx_cpn_epoch(&self->contest, &self->samples, self->p[0], self->p[1], self->p[2]);
    return PLX_OK;
}

/* The unit that a parameter belongs to; PLX_NO_UNIT for padding. */
static plx_unit owner_of(const plx_layers *l, const plx_radial_places *places, size_t at) {
    if (at >= places->weights) return l->outputs.at[(at - places->weights) % l->outputs.count];
    size_t j = at >= places->widths
                   ? at - places->widths
                   : at / (PLX_PANEL * plx_padded(l->book.width)) * PLX_PANEL + at % PLX_PANEL;
    return j < l->hidden.count ? l->hidden.at[j] : PLX_NO_UNIT;
}

/* SNNS takes half the centres' gradient, and gives the widths and biases no momentum. */
plx_status plx_snns_rbf(plx_prototypes *self, plx_error *err) {
    plx_layers *l = &self->contest.layers;
    const float *p = self->p;
    plx_radial_places places = plx_radial_places_of(l);
    PLX_TRY(plx_radial_check(&self->contest, err));
    if (self->is_fresh || self->changes.count != places.end) self->changes.count = 0;
    if (!plx_floats_resize(&self->changes, places.end)) return plx_fail_memory(err);
    PLX_TRY(plx_radial_descent(&self->contest, &self->samples, p[3], self->pool, &self->descent,
                               &self->error, err));
    for (size_t at = 0; at < places.end; at++) {
        plx_unit owner = owner_of(l, &places, at);
        if (owner == PLX_NO_UNIT || self->net->units[owner].frozen) continue;
        bool is_width = at >= places.widths && at < places.weights;
        float rate = at < places.widths ? p[0] / 2 : is_width ? p[1] : p[2];
        float momentum = is_width || at >= places.biases ? 0 : p[4];
        self->changes.at[at] = rate * self->descent.at[at] + momentum * self->changes.at[at];
        *plx_radial_parameter(l, &places, at) += self->changes.at[at];
    }
    return PLX_OK;
}

plx_status plx_snns_dda(plx_prototypes *self, plx_error *err) {
    plx_layers *l = &self->contest.layers;
    float upper = self->p[0] != 0 ? self->p[0] : 0.4f, lower = self->p[1] != 0 ? self->p[1] : 0.2f;
    bool changed;
    if (!(upper > 0 && upper <= 1 && lower > 0 && lower <= 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "RBF-DDA's thresholds must be above 0 and at most 1, not %g and %g", upper,
                        lower);
    PLX_TRY(plx_radial_check(&self->contest, err));
    PLX_TRY(plx_dda_epoch(&self->contest, &self->samples, upper, lower, &changed, err));
    fill(&l->output_biases, 0);
    for (size_t i = 0; i < l->inputs.count; i++) plx_set_biases(self->net, l->inputs.at[i], 1, 0);
    for (size_t k = 0; k < l->outputs.count; k++) {
        plx_unit_spec spec = {.struct_size = sizeof spec};
        PLX_TRY(plx_net_get_unit(self->net, l->outputs.at[k], &spec, err));
        spec.activation = "sum";
        PLX_TRY(plx_net_set_unit(self->net, l->outputs.at[k], &spec, err));
    }
    return plx_radial_descent(&self->contest, &self->samples, 0, self->pool, &self->descent,
                              &self->error, err);
}

plx_status plx_snns_dlvq(plx_prototypes *self, plx_error *err) {
    plx_lvq_rates rates = {self->p[0], self->p[1]};
    size_t n_classes = 0, n_wrong = 1;
    self->samples.order = NULL;
    if (self->is_fresh) self->n_growths = 0, self->is_done = false;
    if (self->is_done) return PLX_OK;
    PLX_TRY(plx_lvq_start(&self->contest, &self->samples, &n_classes, err));
    for (size_t pass = 2; n_wrong && (double)pass <= self->p[2]; pass++)
        n_wrong = plx_lvq_pass(&self->contest, &self->samples, &rates);
    if (n_wrong) n_wrong = plx_lvq_pass(&self->contest, &self->samples, NULL);
    self->error = (double)n_wrong, self->is_done = !n_wrong;
    if (!n_wrong || (double)self->n_growths + 2 > self->p[3]) return PLX_OK;
    self->n_growths++;
    return plx_lvq_grow(&self->contest, &self->samples, n_classes, err);
}

/* `set` gives the hidden and output units their activations for contest.x. */
static plx_status update(plx_prototypes *self, void (*set)(plx_contest *c, float *activations)) {
    plx_contest *c = &self->contest;
    float *activations = self->activations.at;
    for (size_t u = 0; u < self->net->n_units; u++) activations[u] = self->net->units[u].initial;
    for (size_t p = 0; p < self->samples.count; p++) {
        plx_samples_fetch(&self->samples, p, 1, c->x, NULL);
        for (size_t i = 0; i < c->layers.inputs.count; i++)
            activations[c->layers.inputs.at[i]] = c->x[i];
        set(c, activations);
        for (size_t u = 0; u < self->net->n_units; u++)
            self->outputs.at[u] = plx_output_apply(self->net->units[u].output, activations[u]);
        plx_prototypes_answer(self, p, self->outputs.at);
    }
    return PLX_OK;
}

static void set_map(plx_contest *c, float *activations) {
    const plx_layers *l = &c->layers;
    plx_codebook_compare(&l->book, PLX_DISTANCE, c->x, 1, c->table, NULL);
    plx_codebook_compare(&l->book, PLX_PRODUCT, c->x, 1, c->more, NULL);
    for (size_t j = 0; j < l->book.count; j++) {
        plx_unit unit = l->hidden.at[j];
        plx_gather gather = plx_activation_at(c->net->units[unit].activation)->gather;
        float s = gather == PLX_GATHER_DISTANCE || gather == PLX_GATHER_RADIAL ? c->table[j]
                  : gather == PLX_GATHER_LAST_WEIGHT
                      ? *plx_codebook_cell(&l->book, j, l->book.width - 1)
                      : c->more[j];
        activations[unit] = plx_unit_activate(c->net, unit, s, l->biases.at[j], NULL);
    }
}

static size_t set_winner(plx_contest *c, float *activations) {
    size_t winner = plx_codebook_rank(&c->layers.book, PLX_PRODUCT, c->x, c->table);
    for (size_t j = 0; j < c->layers.book.count; j++)
        activations[c->layers.hidden.at[j]] = j == winner;
    return winner;
}

static void set_cpn(plx_contest *c, float *activations) {
    plx_normalise(c->x, c->layers.book.width);
    plx_cpn_outputs(c, set_winner(c, activations), c->outputs);
    for (size_t k = 0; k < c->layers.outputs.count; k++)
        activations[c->layers.outputs.at[k]] = c->outputs[k];
}

static void set_class(plx_contest *c, float *activations) {
    float class = c->layers.biases.at[set_winner(c, activations)];
    for (size_t k = 0; k < c->layers.outputs.count; k++)
        activations[c->layers.outputs.at[k]] = class;
}

plx_status plx_snns_kohonen_order(plx_prototypes *self, plx_error *err) {
    for (size_t j = 0; j < self->contest.layers.hidden.count; j++)
        PLX_TRY(plx_check_functions(self->net, self->contest.layers.hidden.at[j], true, err));
    return update(self, set_map);
}

plx_status plx_snns_cpn_order(plx_prototypes *self, plx_error *err) {
    (void)err;
    return update(self, set_cpn);
}

plx_status plx_snns_dlvq_order(plx_prototypes *self, plx_error *err) {
    (void)err;
    return update(self, set_class);
}
