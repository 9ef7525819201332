#include "backend/carry.h"

void plx_carry_allocate(plx_loaded_carry *self, const plx_carry *plan, plx_arena *arena) {
    size_t n_links = plan->count ? plan->carriers[plan->count - 1].end : 0;
    *self = (plx_loaded_carry){plan, plx_arena_alloc(arena, n_links, sizeof(float)),
                               plx_arena_alloc(arena, plan->count, sizeof(float))};
}

void plx_carry_load(const plx_loaded_carry *self, const plx_net *net) {
    const plx_carry *plan = self->plan;
    for (size_t c = 0, i = 0; c < plan->count; c++) {
        self->biases[c] = *plx_param(&net->weights, net->units[plan->carriers[c].unit].bias);
        for (; i < plan->carriers[c].end; i++)
            self->weights[i] = plan->addresses[i] == PLX_NOWHERE
                                   ? 1
                                   : *plx_param(&net->weights, plan->addresses[i]);
    }
}

void plx_carry_reset(const plx_loaded_carry *self, const plx_net *net, float *state) {
    for (size_t c = 0; c < self->plan->count; c++) {
        const plx_unit_record *unit = &net->units[self->plan->carriers[c].unit];
        state[c] = plx_output_apply(unit->output, unit->initial);
    }
}

void plx_carry_forward(const plx_loaded_carry *self, float *values, float *restrict state,
                       float *derivatives, bool in_turn) {
    const plx_carry plan = *self->plan;
    const float *weights = self->weights;
    for (size_t c = 0, i = 0; c < plan.count; c++) {
        float sum = 0;
        for (size_t end = plan.carriers[c].end; i < end; i++)
            sum += weights[i] * values[plan.slots[i]];
        if (!plan.is_plain) {
            float derivative;
            sum = plx_act_apply(plan.carriers[c].act, sum, self->biases[c], &derivative);
            sum = plx_output_apply(plan.carriers[c].output, sum);
            if (derivatives) derivatives[c] = derivative;
            if (in_turn) values[plan.slot + c] = sum;
        }
        state[c] = sum;
    }
}

void plx_carry_backward(const plx_loaded_carry *self, const float *derivatives, const float *later,
                        float *deltas) {
    const plx_carry plan = *self->plan;
    const float *weights = self->weights;
    for (size_t c = 0, i = 0; c < plan.count; c++) {
        float delta = later[plan.slot + c] * (plan.is_plain ? 1 : derivatives[c]);
        for (size_t end = plan.carriers[c].end; i < end; i++)
            deltas[plan.slots[i]] += weights[i] * delta;
    }
}
