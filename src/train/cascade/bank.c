/* Units side by side: their forward pass, and the inner rules that train them. */
#include "train/cascade/cascade.h"

bool plx_unit_bank_create(plx_cascade *self, plx_unit_bank *bank, size_t count) {
    *bank = (plx_unit_bank){.count = count,
                            .acts = plx_arena_alloc(&self->arena, count, sizeof(plx_act)),
                            .weights = plx_cascade_rows(self, count, self->width),
                            .gradient = plx_cascade_rows(self, count, self->width),
                            .last_steps = plx_cascade_rows(self, count, self->width),
                            .last_gradients = plx_cascade_rows(self, count, self->width),
                            .live = plx_arena_alloc(&self->arena, count, self->width),
                            .values = plx_cascade_rows(self, count, self->length),
                            .derivatives = plx_cascade_rows(self, count, self->length),
                            .deltas = plx_cascade_rows(self, count, self->length)};
    return !self->arena.failed;
}

void plx_unit_bank_forward(const plx_cascade *self, const plx_unit_bank *bank, float flat_spot) {
    plx_area row = {1, self->length / PLX_PANEL, self->length};
    self->kernels->multiply(&(plx_product){.n_rows = bank->count,
                                           .n_panels = row.n_panels,
                                           .depth = self->n_sources,
                                           .a = bank->weights,
                                           .a_row = self->width,
                                           .a_depth = 1,
                                           .b = self->by_source,
                                           .b_depth = self->length,
                                           .b_panel = PLX_PANEL,
                                           .c = bank->values,
                                           .c_row = self->length,
                                           .c_panel = PLX_PANEL,
                                           .scale = 1});
    for (size_t c = 0; c < bank->count; c++)
        self->kernels->activate[bank->acts[c]](row, bank->values + c * self->length, self->zeros,
                                               bank->derivatives + c * self->length, flat_spot);
}

typedef struct inner_rule {
    int kind;
    float rate, growth, decay;
} inner_rule;

/* A parameter of 0 takes the value that suits the inner rule. */
static inner_rule inner_rule_for(const plx_cascade *self, bool of_outputs) {
    const double *p = self->parameters;
    inner_rule rule = {(int)p[CC_INNER], (float)p[of_outputs ? CC_RATE : CC_CANDIDATE_RATE],
                       (float)p[of_outputs ? CC_GROWTH : CC_CANDIDATE_GROWTH],
                       of_outputs ? (float)p[CC_DECAY] : 1e-4f};
    const float rates[][2] = {[CC_QUICKPROP] = {0.001f, 0.06f / (float)self->weight_sum},
                              [CC_RPROP] = {0.5f, 0.5f},
                              [CC_BACKPROP] = {1, 0.35f / (float)self->weight_sum}};
    if (rule.rate == 0) rule.rate = rates[rule.kind][of_outputs];
    if (rule.growth == 0 && rule.kind != CC_BACKPROP)
        rule.growth = rule.kind == CC_RPROP ? 1.2f : 2;
    return rule;
}

static float quickprop(const inner_rule *rule, float derivative, float last_gradient,
                       float last_step) {
    if (last_gradient == 0) return -rule->rate * derivative;
    float along = last_gradient > 0 ? derivative : -derivative;
    float step = along >= fabsf(last_gradient) * rule->growth / (1 + rule->growth)
                     ? rule->growth * last_step
                     : last_step * derivative / (last_gradient - derivative);
    return along > 0 ? step - rule->rate * derivative : step;
}

/* The state is the step's size, where 0 stands for the first, which is 1. */
static float rprop(const inner_rule *rule, float derivative, float last_gradient, float *size) {
    float agreement = vf_sign(derivative) * last_gradient;
    float factor = agreement > 0 ? rule->growth : agreement < 0 ? rule->rate : 1;
    *size = vf_clip((*size == 0 ? 1 : *size) * factor, 1e-5f, 10);
    return -vf_sign(derivative) * *size;
}

void plx_unit_bank_learn(const plx_cascade *self, const plx_unit_bank *bank, bool of_outputs) {
    inner_rule rule = inner_rule_for(self, of_outputs);
    plx_product product = {.n_rows = bank->count,
                           .n_panels = plx_ceil_div(self->n_sources, PLX_PANEL),
                           .depth = self->n_patterns,
                           .a = bank->deltas,
                           .a_row = self->length,
                           .a_depth = 1,
                           .b = self->by_pattern,
                           .b_depth = self->width,
                           .b_panel = PLX_PANEL,
                           .c = bank->gradient,
                           .c_row = self->width,
                           .c_panel = PLX_PANEL,
                           .scale = 1};
    (bank->count == 1 ? self->kernels->multiply_row : self->kernels->multiply)(&product);
    for (size_t c = 0; c < bank->count; c++)
        for (size_t i = c * self->width; i < c * self->width + self->n_sources; i++) {
            if (!bank->live[i]) continue;
            float derivative = -bank->gradient[i], *last = &bank->last_steps[i];
            if (rule.kind == CC_QUICKPROP) derivative += rule.decay * bank->weights[i];
            if (rule.kind == CC_RPROP)
                bank->weights[i] += rprop(&rule, derivative, bank->last_gradients[i], last);
            else if (rule.kind == CC_QUICKPROP)
                bank->weights[i] += *last =
                    quickprop(&rule, derivative, bank->last_gradients[i], *last);
            else
                bank->weights[i] += *last = rule.growth * *last - rule.rate * derivative;
            bank->last_gradients[i] = derivative;
        }
}

bool plx_has_stalled(double measure, double least_change, size_t epoch, double *last) {
    bool has_stalled = epoch && fabs(measure - *last) < least_change * *last;
    *last = measure;
    return has_stalled;
}
