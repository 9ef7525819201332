/* The reference device: the interpreter, and back-propagation link by link. It works in place. */
#include "backend/backend.h"
#include "core/error.h"
#include "graph/interpreter.h"
#include "math/percolation.h"

typedef struct reference {
    plx_backend base;
    plx_backend_setup setup;
    plx_interpreter it;
    plx_params gradient;
    float *inputs, *outputs, *slopes, *targets, *head_deltas; /* of one pattern */
    bool *head_skipped;
    float *errors, *own_deltas; /* by unit: what its readers send back, and what the head does */
    float *changes, *wanted, *mass; /* by unit, for percolation */
    bool *skipped;
} reference;

static void destroy(plx_backend *backend) {
    reference *self = (reference *)backend;
    plx_interpreter_free(&self->it);
    plx_params_free(&self->gradient);
    free(self);
}

static void keep_in_place(plx_backend *backend) { (void)backend; }

static void recall(plx_backend *backend, const float *inputs, size_t count, float *outputs) {
    reference *self = (reference *)backend;
    const plx_net *net = self->setup.net;
    for (size_t i = 0; i < count; i++)
        plx_interpreter_step(&self->it, inputs + i * net->n_inputs, outputs + i * net->n_outputs);
}

static void judge(reference *self, const plx_rows *rows, size_t i, const plx_objective *objective) {
    const plx_head *head = &self->it.head;
    size_t row = plx_row_at(rows, i);
    for (size_t c = 0; c < rows->n_inputs; c++) self->inputs[c] = plx_row_input(rows, row, c);
    plx_interpreter_step(&self->it, self->inputs, self->outputs);
    for (size_t k = 0; k < head->count; k++)
        self->slopes[k] = self->it.slopes[head->outputs[k].unit] + objective->flat_spot;
    plx_verdict verdict = {self->outputs,
                           self->slopes,
                           plx_row_targets(rows, row, self->targets),
                           plx_row_weight(rows, row),
                           self->head_deltas,
                           self->head_skipped};
    self->base.tally.loss += plx_head_judge(head, objective, &verdict);
    for (size_t k = 0; objective->percolates && k < head->count; k++) {
        float error = verdict.targets[k] - verdict.outputs[k];
        float *change = &self->changes[head->outputs[k].unit];
        *change = fabsf(error) <= objective->tolerance ? 0 : verdict.weight * error;
    }
}

/* Gives the signal that a unit learns from, in place of its delta. */
static float percolate(reference *self, plx_unit u, float delta) {
    plx_interpreter *it = &self->it;
    const plx_net *net = it->net;
    size_t n_links = plx_fan_in_list(&it->links, u);
    float squares = 0, sizes = 0;
    for (size_t i = 0; i < n_links; i++) {
        const plx_in_link *link = &it->links.list[i];
        if (!link->frozen) squares += it->outputs[link->source] * it->outputs[link->source];
        if (plx_is_computed(&net->units[link->source]))
            sizes += fabsf(*plx_param(&net->weights, link->address));
    }
    float change =
        self->changes[u] + plx_wanted_change(it->slopes[u], self->wanted[u], self->mass[u]);
    plx_percolated unit = plx_percolate(delta, change, squares, sizes);
    for (size_t i = 0; i < n_links; i++) {
        const plx_in_link *link = &it->links.list[i];
        float w = *plx_param(&net->weights, link->address);
        self->mass[link->source] += w * w * unit.by_square;
        self->wanted[link->source] += w * w * w * unit.by_cube;
    }
    return unit.signal;
}

static void add_gradient(reference *self, const plx_objective *objective) {
    plx_interpreter *it = &self->it;
    const plx_net *net = it->net;
    for (size_t u = 0; u < net->n_units; u++) {
        self->errors[u] = self->wanted[u] = self->mass[u] = 0;
        self->base.tally.deviation += fabsf(self->changes[u]);
    }
    for (size_t k = 0; k < it->head.count; k++) {
        self->own_deltas[it->head.outputs[k].unit] = self->head_deltas[k];
        self->skipped[it->head.outputs[k].unit] = self->head_skipped[k];
    }
    for (size_t n = it->n_ordered; n--;) {
        plx_unit u = it->order[n];
        const plx_unit_record *unit = &net->units[u];
        float delta = self->own_deltas[u];
        if (self->errors[u] != 0) delta += self->errors[u] * (it->slopes[u] + objective->flat_spot);
        float signal = objective->percolates && !unit->frozen ? percolate(self, u, delta) : delta;
        plx_unit lender = plx_lender(&it->links, u);
        if (it->links.loans && self->setup.timing.averages_shared)
            signal /= (float)it->links.loans[lender].n_sharers;
        unit = &net->units[lender];
        if (!unit->frozen) *plx_param(&self->gradient, unit->bias) += signal;
        for (size_t i = plx_fan_in_list(&it->links, u); i--;) {
            const plx_in_link *link = &it->links.list[i];
            self->skipped[link->source] = false; /* an output that feeds others always learns */
            self->errors[link->source] += *plx_param(&net->weights, link->address) * delta;
            if (!unit->frozen && !link->frozen)
                *plx_param(&self->gradient, link->address) += signal * it->outputs[link->source];
        }
    }
}

static void step_one(reference *self, plx_step_kind kind, const float *k, plx_address address) {
    float state[PLX_MOST_STATES] = {0}, *weight = plx_param(self->setup.weights, address);
    size_t n_states = plx_step_states(kind);
    for (size_t s = 0; s < n_states; s++) state[s] = *plx_param(&self->setup.states[s], address);
    *weight = plx_step_apply(kind, *weight, *plx_param(&self->gradient, address), state, k);
    for (size_t s = 0; s < n_states; s++) *plx_param(&self->setup.states[s], address) = state[s];
}

static void step_all(reference *self, const plx_step *step, bool leave_skipped) {
    plx_interpreter *it = &self->it;
    for (size_t n = 0; n < it->n_ordered; n++) {
        plx_unit u = it->order[n];
        if (it->net->units[u].frozen || (leave_skipped && self->skipped[u]) ||
            plx_lender(&it->links, u) != u)
            continue;
        step_one(self, step->kind, step->biases, it->net->units[u].bias);
        for (size_t i = plx_fan_in_list(&it->links, u); i--;)
            if (!it->links.list[i].frozen)
                step_one(self, step->kind, step->links, it->links.list[i].address);
    }
    plx_params_clear(&self->gradient);
}

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    for (size_t i = 0; i < rows->count; i++) judge((reference *)backend, rows, i, objective);
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    for (size_t i = 0; i < rows->count; i++) {
        judge((reference *)backend, rows, i, objective);
        add_gradient((reference *)backend, objective);
    }
    return true;
}

static void learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                       const plx_step *step) {
    for (size_t i = 0; i < rows->count; i++) {
        plx_rows one = plx_rows_slice(rows, i, 1);
        accumulate(backend, &one, objective);
        step_all((reference *)backend, step, true);
    }
}

static void sum_across_peers(reference *self) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        plx_sum_floats(self->setup.peers, self->gradient.part[p].at, self->gradient.part[p].count);
}

static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    accumulate(backend, rows, objective);
    sum_across_peers((reference *)backend);
    step_all((reference *)backend, step, false);
    return true;
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    reference *self = (reference *)backend;
    if (gradient) {
        sum_across_peers(self);
        plx_params_copy(gradient, &self->gradient);
    }
    plx_params_clear(&self->gradient);
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .load = keep_in_place,
                                    .store = keep_in_place,
                                    .recall = recall,
                                    .test = test,
                                    .learn_each = learn_each,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_tally = plx_take_own_tally,
                                    .take_gradient = take_gradient};

static bool prepare_to_learn(reference *self) {
    const plx_net *net = self->setup.net;
    plx_arena *arena = &self->it.arena;
    self->inputs = plx_arena_alloc(arena, net->n_inputs, sizeof(float));
    self->outputs = plx_arena_alloc(arena, net->n_outputs, sizeof(float));
    self->slopes = plx_arena_alloc(arena, net->n_outputs, sizeof(float));
    self->targets = plx_arena_alloc(arena, net->n_outputs, sizeof(float));
    self->head_deltas = plx_arena_alloc(arena, net->n_outputs, sizeof(float));
    self->head_skipped = plx_arena_alloc(arena, net->n_outputs, sizeof(bool));
    self->errors = plx_arena_alloc(arena, net->n_units, sizeof(float));
    self->own_deltas = plx_arena_alloc(arena, net->n_units, sizeof(float));
    self->changes = plx_arena_alloc(arena, net->n_units, sizeof(float));
    self->wanted = plx_arena_alloc(arena, net->n_units, sizeof(float));
    self->mass = plx_arena_alloc(arena, net->n_units, sizeof(float));
    self->skipped = plx_arena_alloc(arena, net->n_units, sizeof(bool));
    return !arena->failed && plx_params_fit(&self->gradient, &net->weights);
}

plx_status plx_reference_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err) {
    reference *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = (plx_backend){.ops = &ops, .name = "reference"};
    self->setup = *setup;
    plx_status st = plx_interpreter_init(&self->it, setup->net, PLX_UPDATE_TOPOLOGICAL, 0, err);
    if (st == PLX_OK && setup->weights && !prepare_to_learn(self)) st = plx_fail_memory(err);
    if (st == PLX_OK)
        *out = &self->base;
    else
        destroy(&self->base);
    return st;
}
