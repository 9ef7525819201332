/* A recurrent net's steps forward in time. */
#include "backend/temporal/recurrent.h"
#include "graph/interpreter.h"

plx_tile plx_recurrent_row(const plx_recurrent *self, size_t row, const plx_objective *objective) {
    plx_tile tile = plx_tile_start(self->cpu, 0, NULL, 1, objective);
    size_t first = row * self->cpu->stride;
    tile.values = self->values + first, tile.is_online = true;
    if (objective) tile.slopes = self->slopes + first, tile.deltas = self->deltas + first;
    return tile;
}

void plx_recurrent_reset(const plx_recurrent *self, float *state) {
    for (size_t c = 0; c < self->view.n_carriers; c++) {
        const plx_unit_record *unit = &self->setup.net->units[self->view.carried[c]];
        state[c] = plx_output_apply(unit->output, unit->initial);
    }
}

/* A stage that holds nothing else, in their order. */
static bool is_all_carriers(const plx_recurrent *self, const plx_stage *stage) {
    return stage && stage->count == self->view.n_carriers &&
           stage->units[0] == self->setup.net->n_units;
}

static bool has_output_functions(const plx_stage *stage) {
    for (size_t function = 0; function < PLX_N_OUTPUTS; function++)
        if (stage->emitters[function]) return true;
    return false;
}

static void place_state(const plx_recurrent *self, const plx_tile *row, const float *state) {
    if (is_all_carriers(self, self->carrier_stage))
        memcpy(row->values + self->carrier_stage->slot, state,
               self->view.n_carriers * sizeof *state);
    else
        for (size_t c = 0; c < self->view.n_carriers; c++)
            row->values[self->carriers[c].slot] = state[c];
}

void plx_recurrent_forward(plx_recurrent *self, const plx_tile *row, const plx_rows *rows, size_t i,
                           float *state) {
    const plx_plan *plan = &self->cpu->plan;
    plx_rows one = plx_rows_slice(rows, i, 1);
    if (is_all_carriers(self, plan->stages + 1) && !has_output_functions(plan->stages))
        self->cpu->kernels->fetch(&one, row->values, self->cpu->stride);
    else
        plx_tile_fetch(row, &one);
    if (self->setup.timing.recurrence == PLX_SLIDING && !rows->starts &&
        plx_is_blank(row->values, rows->n_inputs, self->setup.weights ? 1e-6f : 1e-4f)) {
        memset(state, 0, self->view.n_carriers * sizeof *state);
        if (state == self->learning_state) plx_recurrent_forget(self);
    }
    place_state(self, row, state);
    for (const plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++) {
        if (!stage->is_computed || is_all_carriers(self, stage)) continue;
        plx_stage_forward(row, stage, NULL);
        if (stage == self->carrier_stage) place_state(self, row, state);
    }
    self->last_row = row->values, self->last_state = state;
}

void plx_recurrent_judge(plx_recurrent *self, const plx_tile *row, const plx_rows *rows, size_t i,
                         const plx_objective *objective, float *deltas) {
    size_t at = plx_row_at(rows, i);
    for (size_t k = 0; k < self->head.count; k++) {
        size_t slot = self->slots[self->head.outputs[k].unit];
        self->outputs[k] = row->values[slot], self->output_slopes[k] = row->slopes[slot];
    }
    plx_verdict verdict = {self->outputs,
                           self->output_slopes,
                           plx_row_targets(rows, at, self->targets),
                           plx_row_weight(rows, at),
                           deltas,
                           self->skipped};
    self->cpu->base.tally.loss += plx_head_judge(&self->head, objective, &verdict);
}

static void carry_plainly(const plx_recurrent *self, const float *values, float *restrict state) {
    const uint32_t *slots = self->link_slots;
    const float *weights = self->link_weights;
    for (size_t c = 0, i = 0; c < self->view.n_carriers; c++) {
        float sum = 0;
        for (size_t end = self->carriers[c].end; i < end; i++) sum += weights[i] * values[slots[i]];
        state[c] = sum;
    }
}

/* As in SNNS's JE rules, `in_turn` lets each context unit see the new values of the earlier ones.
 */
static void carry_any(const plx_recurrent *self, float *values, float *state, float *slopes,
                      bool in_turn) {
    for (size_t c = 0, i = 0; c < self->view.n_carriers; c++) {
        const plx_carrier *carrier = &self->carriers[c];
        float sum = 0, slope;
        for (; i < carrier->end; i++) sum += self->link_weights[i] * values[self->link_slots[i]];
        state[c] = plx_output_apply(
            carrier->output, plx_transfer_apply(carrier->transfer, sum, carrier->bias, &slope));
        if (slopes) slopes[c] = slope;
        if (in_turn) values[carrier->slot] = state[c];
    }
}

void plx_recurrent_carry(const plx_recurrent *self, const plx_tile *row, const plx_rows *rows,
                         size_t i, float *state, float *slopes) {
    float *values = row->values;
    bool is_classic = rows && self->setup.timing.recurrence == PLX_BY_CONTEXTS;
    bool forces = is_classic && self->mix < 1 && self->reads_outputs &&
                  plx_row_weight(rows, plx_row_at(rows, i)) > 0;
    if (forces || (is_classic && !self->has_plain_carriers))
        values = memcpy(self->forced_row, values, self->cpu->stride * sizeof *values);
    if (forces) {
        const float *targets = plx_row_targets(rows, plx_row_at(rows, i), self->targets);
        for (size_t k = 0; k < self->head.count; k++) {
            float *output = &values[self->slots[self->head.outputs[k].unit]];
            *output = (1 - self->mix) * targets[k] + self->mix * *output;
        }
    }
    if (self->has_plain_carriers)
        carry_plainly(self, values, state);
    else
        carry_any(self, values, state, slopes, is_classic);
}

void plx_recurrent_recall(plx_backend *backend, const float *inputs, size_t count, float *outputs) {
    plx_recurrent *self = (plx_recurrent *)backend;
    size_t width = self->setup.net->n_inputs;
    plx_rows rows = {.count = count, .n_inputs = width, .floats = inputs, .input_stride = width};
    plx_tile row = plx_recurrent_row(self, self->n_rows - 1, NULL);
    for (size_t i = 0; i < count; i++) {
        plx_recurrent_forward(self, &row, &rows, i, self->running_state);
        for (size_t k = 0; k < self->head.count; k++)
            *outputs++ = row.values[self->slots[self->head.outputs[k].unit]];
        plx_recurrent_carry(self, &row, NULL, i, self->running_state, NULL);
    }
}

void plx_recurrent_test(plx_backend *backend, const plx_rows *rows,
                        const plx_objective *objective) {
    plx_recurrent *self = (plx_recurrent *)backend;
    plx_tile row = plx_recurrent_row(self, self->n_rows - 1, objective);
    float *deltas = self->head_deltas + (self->n_rows - 1) * self->head.count;
    /* SNNS tests with the teacher's help; marked sequences are tested as they will be run. */
    if (rows->starts) self->mix = 1;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->starts && rows->starts[plx_row_at(rows, i)])
            plx_recurrent_reset(self, self->running_state);
        plx_recurrent_forward(self, &row, rows, i, self->running_state);
        plx_recurrent_judge(self, &row, rows, i, objective, deltas);
        plx_recurrent_carry(self, &row, rows, i, self->running_state, NULL);
    }
}
