/* Training and testing, through the library's trainer. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plexa/sequences.h"
#include "script/associative.h"
#include "script/functions.h"
#include "script/growing.h"
#include "script/names.h"
#include "script/prototypes.h"
#include "script/recurrence.h"
#include "script/sets.h"

/* An SNNS rule takes all its parameters from the program; one of Plexa's own keeps its defaults. */
static size_t list_settings(const machine *m, const plx_entry *rule,
                            plx_setting settings[N_LEARN_PARAMETERS]) {
    size_t n_mapped = list_cascade_settings(m, rule, settings);
    if (n_mapped) return n_mapped;
    size_t n_given = rule->snns_name ? N_LEARN_PARAMETERS : m->n_learn_parameters, i = 0;
    for (; i < rule->n_parameters && i < N_LEARN_PARAMETERS; i++)
        settings[i] = (plx_setting){.value = i < n_given ? m->learn_parameters[i]
                                                         : rule->parameters[i].fallback};
    return i;
}

static bool need_trainer(machine *m);

bool run_set_rule(machine *m, const call *args) {
    const char *name = rule_name(args->at[0].text);
    if (!name)
        return fail(&m->problem, "there is no learning function \"%.80s\"", args->at[0].text);
    for (size_t i = 0; i < N_LEARN_PARAMETERS; i++)
        m->learn_parameters[i] = number_or(args, i + 1, i == 0 ? 0.2 : 0);
    m->n_learn_parameters = args->count - 1;
    if (strcmp(name, m->rule) != 0) {
        plx_trainer *before = m->trainer;
        bool had_past = before && keeps_past(m);
        m->trainer = NULL;
        drop_prototypes(m);
        snprintf(m->rule, sizeof m->rule, "%s", name);
        bool ok = !had_past || !keeps_past(m) || need_trainer(m);
        if (m->trainer) plx_trainer_copy_past(m->trainer, before);
        plx_trainer_destroy(before);
        if (!ok) return false;
    }
    announce(m, "The learning function is %s", name);
    return refresh_trainer(m);
}

bool refresh_trainer(machine *m) {
    if (!m->trainer) return true;
    plx_setting settings[N_LEARN_PARAMETERS];
    size_t count = list_settings(m, find_entry(PLX_RULES, m->rule), settings);
    return plx_trainer_set(m->trainer, settings, count, &m->problem.err) == PLX_OK;
}

static bool need_trainer(machine *m) {
    if (m->trainer) return true;
    if (!need_net(m)) return false;
    const plx_entry *rule = find_entry(PLX_RULES, m->rule);
    if (!rule)
        return fail(&m->problem,
                    "this version cannot run the learning function %s; setLearnFunc picks another",
                    m->rule);
    plx_setting settings[N_LEARN_PARAMETERS];
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = rule->name,
                                   .settings = settings,
                                   .n_settings = list_settings(m, rule, settings),
                                   .loss = PLX_LOSS_SQUARED,
                                   .in_order = true,
                                   .unguarded = true,
                                   .seed = (uint64_t)m->random[2] << 32 |
                                           (uint64_t)m->random[1] << 16 | m->random[0],
                                   .device = m->options.device,
                                   .threads = m->options.threads};
    return plx_trainer_create(&m->trainer, m->net, &options, &m->problem.err) == PLX_OK;
}

/* SNNS holds these in 32 bits. */
static void set_errors(machine *m, double sum, const pattern_table *table) {
    m->variables[V_SSE] = real_value((float)sum);
    m->variables[V_MSE] = real_value((float)(sum / (double)table->count));
    m->variables[V_SSEPU] =
        table->n_outputs ? real_value((float)(sum / (double)table->n_outputs)) : (value){0};
}

static bool note_last_row(machine *m, const pattern_table *table, const uint32_t *order) {
    if (learns_in_time(m)) return take_recurrent_state(m);
    size_t row = order ? order[table->count - 1] : table->count - 1;
    return note_last_input(m, table->inputs + row * table->n_inputs);
}

static bool train_without_trainer(machine *m,
                                  bool (*train)(machine *, pattern_table **, double *)) {
    pattern_table *table;
    double error;
    if (!train(m, &table, &error)) return false;
    set_errors(m, error, table);
    m->variables[V_CYCLES] = integer_value((int64_t)m->variables[V_CYCLES].number + 1);
    return true;
}

bool run_train(machine *m, const call *args) {
    (void)args;
    if (plx_prototypes_has(PLX_PROTOTYPES_LEARN, m->rule))
        return train_without_trainer(m, train_prototypes);
    if (is_associator_rule(m->rule)) return train_without_trainer(m, train_associator);
    if (strcmp(m->rule, "PruningFeedForward") == 0) return run_prune(m, args);
    plx_run_options run = {.struct_size = sizeof run};
    pattern_table *table = need_trainer(m) ? table_for_net(m, true) : NULL;
    if (!table || !draw_order(m, table, &run.order) ||
        plx_trainer_run(m->trainer, table->patterns, &run, &m->problem.err) != PLX_OK)
        return false;
    bool was_finite = isfinite(m->variables[V_SSE].number);
    set_errors(m, plx_trainer_progress(m->trainer)->loss * (double)table->count, table);
    if (was_finite && !isfinite(m->variables[V_SSE].number))
        warn_of(m, "training has diverged; try a lower learning rate");
    m->variables[V_CYCLES] = integer_value((int64_t)m->variables[V_CYCLES].number + 1);
    return note_last_row(m, table, run.order);
}

static double tolerance_of(const plx_trainer *trainer) {
    const plx_trainer_options *options = plx_trainer_get_options(trainer);
    for (size_t i = 0; i < options->n_settings; i++)
        if (strcmp(options->settings[i].name, "tolerance") == 0) return options->settings[i].value;
    return 0;
}

/* A trainer's own test knows no order, and not the state in which other commands left the units. */
static bool test_in_turn(machine *m, const pattern_table *table, const uint32_t *order,
                         double *sum) {
    float *outputs = calloc(table->n_outputs, sizeof *outputs);
    float tolerance = (float)tolerance_of(m->trainer);
    bool ok = outputs || fail_memory(&m->problem);
    for (size_t i = 0; ok && i < table->count; i++) {
        size_t row = order ? order[i] : i;
        ok = step_forward(m, table->inputs + row * table->n_inputs, 1, outputs);
        for (size_t k = 0; k < table->n_outputs; k++) {
            float error = table->targets[row * table->n_outputs + k] - outputs[k];
            if (!(fabsf(error) <= tolerance)) *sum += (double)error * error;
        }
    }
    free(outputs);
    return ok;
}

bool run_test(machine *m, const call *args) {
    (void)args;
    if (plx_prototypes_has(PLX_PROTOTYPES_LEARN, m->rule) || is_associator_rule(m->rule))
        return fail(&m->problem, "%s has no test pass; saveResult gives the net's answers",
                    m->rule);
    const uint32_t *order;
    double sum = 0, mean;
    pattern_table *table = need_trainer(m) ? table_for_net(m, true) : NULL;
    if (!table || !draw_order(m, table, &order)) return false;
    if (has_memory(m->net)) {
        if (!test_in_turn(m, table, order, &sum)) return false;
    } else {
        if (plx_trainer_test(m->trainer, table->patterns, &mean, &m->problem.err) != PLX_OK ||
            !note_last_row(m, table, order))
            return false;
        sum = mean * (double)table->count;
    }
    set_errors(m, sum, table);
    return true;
}
