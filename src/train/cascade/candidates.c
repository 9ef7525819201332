/* Candidates learn to covary with the outputs' errors, and the best becomes a hidden unit. */
#include "train/cascade/cascade.h"

/* The values of the parameter "activation"; one more stands for all of these in turn. */
static const char *const functions[] = {"centred-logistic", "logistic",  "tanh",
                                        "threshold",        "slow-sine", "gaussian"};
enum { MIXED = 3 };

static const char *function_of(const plx_cascade *self, size_t candidate) {
    size_t chosen = (size_t)self->parameters[CC_FUNCTION];
    return functions[chosen < MIXED ? chosen : candidate % PLX_COUNT_OF(functions)];
}

/* (delta - its mean) / the sum of all squared deltas */
static void find_residuals(const plx_cascade *self) {
    const plx_unit_bank *outputs = &self->outputs;
    size_t width = plx_padded(outputs->count);
    double squares = DBL_MIN;
    for (size_t k = 0; k < outputs->count; k++)
        for (size_t p = 0; p < self->n_patterns; p++)
            squares += pow(outputs->deltas[k * self->length + p], 2);
    for (size_t k = 0; k < outputs->count; k++) {
        const float *deltas = outputs->deltas + k * self->length;
        double mean = 0;
        for (size_t p = 0; p < self->n_patterns; p++) mean += deltas[p];
        mean /= self->weight_sum;
        for (size_t p = 0; p < self->n_patterns; p++)
            self->residuals_by_pattern[p * width + k] = self->residuals[k * self->length + p] =
                (float)((deltas[p] - mean * self->pattern_weights[p]) / squares);
    }
}

bool plx_candidates_create(plx_cascade *self, plx_unit_bank *bank, size_t count) {
    size_t n_outputs = self->outputs.count;
    self->residuals = plx_cascade_rows(self, n_outputs, self->length);
    self->residuals_by_pattern = plx_cascade_rows(self, self->n_patterns, plx_padded(n_outputs));
    self->covariances = plx_cascade_rows(self, count, plx_padded(n_outputs));
    self->scores = plx_arena_alloc(&self->arena, count, sizeof *self->scores);
    if (!plx_unit_bank_create(self, bank, count)) return false;
    find_residuals(self);
    for (size_t c = 0; c < count; c++)
        for (size_t s = 0; s < self->n_sources; s++) {
            bank->weights[c * self->width + s] = s ? 0.1f * plx_random_signed(&self->random) : 0;
            bank->live[c * self->width + s] = true;
        }
    return true;
}

void plx_candidates_score(const plx_cascade *self, const plx_unit_bank *bank) {
    size_t n_outputs = self->outputs.count, width = plx_padded(n_outputs);
    self->kernels->multiply(&(plx_product){.n_rows = bank->count,
                                           .n_panels = width / PLX_PANEL,
                                           .depth = self->n_patterns,
                                           .a = bank->values,
                                           .a_row = self->length,
                                           .a_depth = 1,
                                           .b = self->residuals_by_pattern,
                                           .b_depth = width,
                                           .b_panel = PLX_PANEL,
                                           .c = self->covariances,
                                           .c_row = width,
                                           .c_panel = PLX_PANEL,
                                           .scale = 1});
    for (size_t c = 0; c < bank->count; c++) {
        float *covariances = self->covariances + c * width;
        self->scores[c] = 0;
        for (size_t k = 0; k < n_outputs; k++) {
            self->scores[c] += fabsf(covariances[k]);
            covariances[k] = vf_sign(covariances[k]);
        }
    }
    self->kernels->multiply(&(plx_product){.n_rows = bank->count,
                                           .n_panels = self->length / PLX_PANEL,
                                           .depth = n_outputs,
                                           .a = self->covariances,
                                           .a_row = width,
                                           .a_depth = 1,
                                           .b = self->residuals,
                                           .b_depth = self->length,
                                           .b_panel = PLX_PANEL,
                                           .c = bank->deltas,
                                           .c_row = self->length,
                                           .c_panel = PLX_PANEL,
                                           .scale = 1});
}

static size_t find_best(const plx_cascade *self, const plx_unit_bank *bank) {
    size_t best = 0;
    plx_unit_bank_forward(self, bank, 0);
    plx_candidates_score(self, bank);
    for (size_t c = 1; c < bank->count; c++)
        if (self->scores[c] > self->scores[best] || isnan(self->scores[best])) best = c;
    return best;
}

plx_status plx_cascade_add_unit(plx_cascade *self, plx_error *err) {
    const double *p = self->parameters;
    plx_unit_bank bank;
    if (!plx_candidates_create(self, &bank, (size_t)p[CC_CANDIDATES])) return plx_fail_memory(err);
    for (size_t c = 0, row; c < bank.count; c++) {
        PLX_TRY(plx_entry_find(plx_activation_entry, "", function_of(self, c), &row, err));
        bank.acts[c] = plx_activation_at(row)->act;
    }
    size_t patience = (size_t)p[CC_CANDIDATE_PATIENCE], best = find_best(self, &bank);
    double last = 0;
    for (size_t epoch = 0; epoch < (size_t)p[CC_CANDIDATE_EPOCHS]; epoch++) {
        if (plx_cascade_stops(self, &bank)) return PLX_OK;
        if (epoch % patience == 0 &&
            plx_has_stalled(self->scores[best], p[CC_CANDIDATE_CHANGE], epoch, &last))
            break;
        self->kernels->apply_derivatives(
            (plx_area){bank.count, self->length / PLX_PANEL, self->length}, bank.deltas,
            bank.derivatives);
        plx_unit_bank_learn(self, &bank, false);
        best = find_best(self, &bank);
    }
    PLX_TRY(plx_cascade_install(self, &bank, best, best + 1, function_of(self, best), NULL, err));
    plx_cascade_train_outputs(self);
    return p[CC_PRUNE] >= 1 ? plx_cascade_trim(self, &bank, best, err) : PLX_OK;
}
