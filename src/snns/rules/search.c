/* Rules without a gradient: Monte-Carlo, and simulated annealing (Kirkpatrick and others, 1983). An
 * epoch is one trial, and reports that trial's error whether it is kept or not. */
#include "core/error.h"
#include "math/philox.h"
#include "train/trainer.h"

enum { DRAW_TRIALS = 12, BLOCK = 64 };
enum { LEAST, MOST, TEMPERATURE, COOLING };
enum { HAS_STARTED, KEPT_ERROR, HEAT, LAST_LINK, NEXT_BIAS }; /* scalars */

// clang-format off
#define RANGE \
    {"least", -2, -PLX_HUGE, PLX_HUGE, "weights are drawn from this"}, \
    {"most", 2, -PLX_HUGE, PLX_HUGE, "up to this"}
static const plx_parameter drawing[] = {RANGE};
static const plx_parameter annealing[] = {
    RANGE,
    {"temperature", 0.001, 0, PLX_HUGE, "at the start; the higher, the more often a worse trial is kept"},
    {"cooling", 0.9995, 0, 1, "share of the temperature that each epoch keeps"}};
// clang-format on

static plx_random stream_of(const plx_trainer *trainer) {
    return plx_random_start(trainer->options.seed, (plx_purpose)DRAW_TRIALS, trainer->at.epoch);
}

static double uniform(plx_random *random) { return (plx_random_signed(random) + 1.0) / 2; }

static float draw(const plx_trainer *trainer, plx_random *random) {
    const double *p = trainer->settings.values;
    return (float)(p[LEAST] + uniform(random) * (p[MOST] - p[LEAST]));
}

/* The links that may learn, then the biases, then PLX_NOWHERE; and so on round. */
static plx_address next_parameter(const plx_net *net, double *scalars) {
    plx_link_info info = {.struct_size = sizeof info};
    for (plx_link link = (plx_link)fabs(fmod(scalars[LAST_LINK], 0x1p32));
         !scalars[NEXT_BIAS] && (link = plx_net_next_link(net, link));) {
        plx_net_get_link(net, link, &info, NULL);
        scalars[LAST_LINK] = (double)link;
        if (!info.frozen && !net->units[info.target].frozen) return (plx_address)(link - 1);
    }
    while (scalars[NEXT_BIAS] >= 0 && scalars[NEXT_BIAS] < (double)net->n_units) {
        const plx_unit_record *unit = &net->units[(size_t)scalars[NEXT_BIAS]++];
        if (plx_is_computed(unit) && !unit->frozen) return unit->bias;
    }
    scalars[LAST_LINK] = scalars[NEXT_BIAS] = 0;
    return PLX_NOWHERE;
}

/* 1 for a wrong winner. With `by_margin`, a right one counts as SNNS's Sim_Ann_WWTA counts it. */
static double miss(const float *outputs, const float *targets, size_t count, bool by_margin) {
    size_t winner = 0, wanted = 0;
    double sum = outputs[0];
    if (count == 1)
        return (outputs[0] > 0.5f) != (targets[0] > 0.5f) || isnan(sum)
                   ? 1
                   : by_margin * fabs(targets[0] - sum) / 2;
    for (size_t k = 1; k < count; k++) {
        if (outputs[k] > outputs[winner]) winner = k;
        if (targets[k] > targets[wanted]) wanted = k;
        sum += outputs[k];
    }
    if (winner != wanted || isnan(sum)) return 1;
    return by_margin * fabs(outputs[winner] - (sum - outputs[winner]) / (double)(count - 1));
}

static plx_status count_misses(plx_trainer *trainer, const plx_patterns *patterns, double *error,
                               plx_error *err) {
    size_t n_inputs = patterns->rows.n_inputs, n_outputs = patterns->rows.n_outputs;
    float *inputs = plx_calloc(n_inputs + 2 * n_outputs, BLOCK * sizeof(float)), weights[BLOCK];
    if (!inputs) return plx_fail_memory(err);
    float *targets = inputs + BLOCK * n_inputs, *outputs = targets + BLOCK * n_outputs;
    plx_status st = PLX_OK;
    *error = 0;
    for (size_t first = 0; st == PLX_OK && first < patterns->rows.count; first += BLOCK) {
        size_t count = plx_min(BLOCK, patterns->rows.count - first);
        for (size_t i = 0; st == PLX_OK && i < count; i++)
            st = plx_patterns_fetch(patterns, first + i, inputs + i * n_inputs,
                                    targets + i * n_outputs, &weights[i], err);
        if (st == PLX_OK)
            trainer->backend->ops->infer(trainer->backend, inputs, NULL, count, outputs);
        for (size_t i = 0; st == PLX_OK && i < count; i++)
            *error += weights[i] * miss(outputs + i * n_outputs, targets + i * n_outputs, n_outputs,
                                        trainer->rule == &plx_rule_anneal_margins);
    }
    free(inputs);
    return st;
}

/* Summed over the patterns, as if their mean weight were 1. */
static plx_status measure(plx_trainer *trainer, const plx_patterns *patterns, double *error,
                          plx_error *err) {
    plx_trainer_load(trainer);
    trainer->at.weight_sum = (double)patterns->rows.count;
    if (trainer->rule == &plx_rule_anneal_winners || trainer->rule == &plx_rule_anneal_margins)
        return count_misses(trainer, patterns, error, err);
    PLX_TRY(plx_trainer_measure(trainer, patterns, false, error, err));
    *error *= (double)patterns->rows.count;
    return PLX_OK;
}

static plx_status draw_all(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                           plx_error *err) {
    plx_params *weights = &trainer->net->weights, *kept = &trainer->scratch[1];
    double *scalars = trainer->at.scalars;
    plx_random random = stream_of(trainer);
    if (!plx_params_fit(kept, weights)) return plx_fail_memory(err);
    plx_params_copy(kept, weights);
    for (plx_address at; (at = next_parameter(trainer->net, scalars)) != PLX_NOWHERE;)
        *plx_param(weights, at) = draw(trainer, &random);
    plx_status st = measure(trainer, patterns, loss, err);
    if (st == PLX_OK && (!scalars[HAS_STARTED] || *loss < scalars[KEPT_ERROR])) {
        scalars[HAS_STARTED] = 1, scalars[KEPT_ERROR] = *loss;
    } else {
        plx_params_copy(weights, kept);
        plx_trainer_load(trainer);
    }
    return st;
}

static plx_status anneal(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                         plx_error *err) {
    double *scalars = trainer->at.scalars;
    plx_random random = stream_of(trainer);
    if (!scalars[HAS_STARTED]) {
        PLX_TRY(measure(trainer, patterns, &scalars[KEPT_ERROR], err));
        scalars[HAS_STARTED] = 1, scalars[HEAT] = trainer->settings.values[TEMPERATURE];
    }
    plx_address at = next_parameter(trainer->net, scalars);
    if (at == PLX_NOWHERE && (at = next_parameter(trainer->net, scalars)) == PLX_NOWHERE)
        return plx_fail(err, PLX_ERR_GRAPH, "every weight of the net is frozen");
    float *weight = plx_param(&trainer->net->weights, at), old = *weight;
    *weight = draw(trainer, &random);
    plx_status st = measure(trainer, patterns, loss, err);
    double rise = *loss - scalars[KEPT_ERROR];
    double heat = (double)(patterns->rows.count - 1) * scalars[HEAT];
    scalars[HEAT] *= trainer->settings.values[COOLING];
    if (st == PLX_OK && (rise <= 0 || (heat > 0 && uniform(&random) < exp(-rise / heat)))) {
        scalars[KEPT_ERROR] = *loss;
    } else {
        *weight = old;
        plx_trainer_load(trainer);
    }
    return st;
}

#define SEARCH(how)                                                                                \
    .batch = PLX_FULL_BATCH, .has_fixed_batch = true, .overshoots = true, .is_fragile = true,      \
    .is_special = true, .run_epoch = (how)

const plx_rule plx_rule_monte_carlo = {
    PLX_RULE_ENTRY("monte-carlo", "Monte-Carlo", "draws all weights anew, and keeps the best draw",
                   drawing),
    .entry.details = "An epoch's loss is its draw's, kept or not.", SEARCH(draw_all)};

const plx_rule plx_rule_anneal = {
    PLX_RULE_ENTRY("anneal", "Sim_Ann_SS", "simulated annealing of the loss, a weight an epoch",
                   annealing),
    .entry.details = "A rise r in the summed loss is kept with the chance exp(-r / ((rows - 1)\n"
                     "temperature)). An epoch's loss is its trial's, kept or not.",
    SEARCH(anneal)};

const plx_rule plx_rule_anneal_winners = {PLX_RULE_ENTRY("anneal-winners", "Sim_Ann_WTA",
                                                         "the same for the count of wrong winners",
                                                         annealing),
                                          SEARCH(anneal)};

const plx_rule plx_rule_anneal_margins = {
    PLX_RULE_ENTRY("anneal-margins", "Sim_Ann_WWTA", "the same, plus the right winners' margins",
                   annealing),
    SEARCH(anneal)};
