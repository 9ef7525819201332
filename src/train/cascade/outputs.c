/* Training the outputs of a growing net, and pruning its newest unit. */
#include "train/cascade/cascade.h"

enum { SBC = 1, AIC, CMSEP };

static void find_deltas(const plx_cascade *self) {
    const plx_unit_bank *bank = &self->outputs;
    const double *p = self->parameters;
    plx_unit_bank_forward(self, bank, (int)p[CC_INNER] == CC_BACKPROP ? (float)p[CC_DECAY] : 0.1f);
    const float *weights = self->pattern_weights;
    for (size_t first = 0; first < bank->count * self->length; first += self->length) {
        float *restrict deltas = bank->deltas + first;
        const float *targets = self->targets + first, *values = bank->values + first;
        const float *derivatives = bank->derivatives + first;
        for (size_t i = 0; i < self->length; i++)
            deltas[i] = (targets[i] - values[i]) * derivatives[i] * weights[i];
    }
}

static double sum_errors(const plx_cascade *self, double *worst) {
    double sum = 0, largest = 0;
    for (size_t first = 0; first < self->outputs.count * self->length; first += self->length)
        for (size_t p = 0; p < self->n_patterns; p++) {
            double error = fabsf(self->targets[first + p] - self->outputs.values[first + p]);
            sum += self->pattern_weights[p] * error * error;
            if (!(error <= largest) && self->pattern_weights[p] > 0) largest = error;
        }
    if (worst) *worst = largest;
    return sum;
}

double plx_cascade_error(const plx_cascade *self, double *worst) {
    find_deltas(self);
    return sum_errors(self, worst);
}

void plx_cascade_train_outputs(plx_cascade *self) {
    const double *p = self->parameters;
    const plx_unit_bank *bank = &self->outputs;
    size_t patience = (size_t)p[CC_OUTPUT_PATIENCE];
    double last = 0;
    memset(bank->last_steps, 0, bank->count * self->width * sizeof(float));
    memset(bank->last_gradients, 0, bank->count * self->width * sizeof(float));
    for (size_t epoch = 0; epoch < (size_t)p[CC_OUTPUT_EPOCHS]; epoch++) {
        if (plx_cascade_stops(self, bank)) break;
        find_deltas(self);
        bool ends = epoch % patience == 0 &&
                    plx_has_stalled(sum_errors(self, NULL), p[CC_OUTPUT_CHANGE], epoch, &last);
        plx_unit_bank_learn(self, bank, true);
        if (ends) break;
    }
}

plx_status plx_cascade_store_outputs(const plx_cascade *self, plx_error *err) {
    plx_net *net = self->net;
    plx_fan_in links;
    PLX_TRY(plx_fan_in_build(&links, net, err));
    for (size_t k = 0; k < self->outputs.count; k++) {
        const float *weights = self->outputs.weights + k * self->width;
        if (self->outputs.live[k * self->width])
            *plx_param(&net->weights, net->units[self->output_units[k]].bias) = weights[0];
        for (size_t i = plx_fan_in_list(&links, self->output_units[k]); i--;)
            *plx_param(&net->weights, links.list[i].address) =
                weights[self->source_of[links.list[i].source]];
    }
    plx_fan_in_free(&links);
    net->weights_version++;
    return PLX_OK;
}

/* `unit` is a bank of one, whose values are the newest source's row. */
static double criterion(plx_cascade *self, const plx_unit_bank *unit, size_t n_links) {
    self->n_sources--;
    plx_unit_bank_forward(self, unit, 0);
    self->n_sources++;
    double sse = plx_cascade_error(self, NULL), count = (double)self->n_patterns;
    double links = (double)n_links, fit = count * log(sse / count);
    switch ((int)self->parameters[CC_PRUNE]) {
    case SBC: return fit + links * log(count);
    case AIC: return fit + 2 * links;
    default: return count > 2 * links ? sse / (count - 2 * links) : INFINITY;
    }
}

plx_status plx_cascade_trim(plx_cascade *self, const plx_unit_bank *candidates, size_t chosen,
                            plx_error *err) {
    plx_net *net = self->net;
    size_t newest = self->n_sources - 1;
    plx_unit_bank unit = *candidates;
    unit.count = 1, unit.acts += chosen, unit.weights += chosen * self->width;
    unit.values = self->by_source + newest * self->length;
    for (;;) {
        double best = criterion(self, &unit, net->n_links);
        float *weakest = NULL;
        plx_unit from = 0, to = 0;
        /* The links from the sources 1 to newest - 1, then those to the outputs. */
        for (size_t i = 1; i < newest + self->outputs.count; i++) {
            float *weight = i < newest
                                ? &unit.weights[i]
                                : &self->outputs.weights[(i - newest) * self->width + newest];
            float kept = *weight;
            if (kept == 0) continue;
            if (plx_cascade_stops(self, &self->outputs)) return PLX_OK;
            *weight = 0;
            double value = criterion(self, &unit, net->n_links - 1);
            *weight = kept;
            if (!(value < best)) continue;
            best = value, weakest = weight;
            from = self->sources[plx_min(i, newest)];
            to = i < newest ? self->sources[newest] : self->output_units[i - newest];
        }
        if (!weakest) break;
        *weakest = 0;
        PLX_TRY(plx_net_remove_link(net, plx_net_find_link(net, from, to), err));
    }
    criterion(self, &unit, net->n_links);
    return PLX_OK;
}
