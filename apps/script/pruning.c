/* setPruningFunc, and the three calls that prune. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "script/functions.h"
#include "script/growing.h"
#include "script/names.h"
#include "script/sets.h"

void drop_pruner(machine *m) {
    plx_pruner_destroy(m->pruning.pruner);
    plx_trainer_destroy(m->pruning.trainer);
    m->pruning.pruner = NULL, m->pruning.trainer = NULL;
}

static bool choose(machine *m, const char *method, const char *rule) {
    const plx_entry *entry;
    for (size_t i = 0; (entry = plx_catalog_entry(PLX_PRUNING_METHODS, i)); i++)
        if (!strcmp(method, entry->name) || !strcmp(method, entry->snns_name)) break;
    if (!entry) return fail(&m->problem, "there is no pruning function \"%.80s\"", method);
    if (!find_entry(PLX_RULES, rule))
        return fail(&m->problem, "there is no learning function \"%.80s\" to prune with", rule);
    drop_pruner(m);
    m->pruning.method = entry->snns_name, m->pruning.rule = rule_name(rule);
    return true;
}

bool run_set_pruning(machine *m, const call *args) {
    pruning_setup *p = &m->pruning;
    p->increase = number_or(args, 2, 10), p->accepted = number_or(args, 3, 5);
    p->restores = number_or(args, 4, true) != 0;
    p->first_epochs = number_or(args, 5, 1000), p->later_epochs = number_or(args, 6, 100);
    p->goal = number_or(args, 7, p->goal);
    p->options.ridge = number_or(args, 8, p->options.ridge);
    p->options.keep_inputs = number_or(args, 9, !p->options.keep_inputs) == 0;
    p->options.keep_hidden = number_or(args, 10, !p->options.keep_hidden) == 0;
    if (!choose(m, args->at[0].text, args->at[1].text)) return false;
    announce(m, "The pruning function is %s, with %s", p->method, p->rule);
    return true;
}

/* A net's file may name both functions. */
static bool need_pruner(machine *m) {
    pruning_setup *p = &m->pruning;
    if (!need_net(m)) return false;
    if (!p->method) {
        value names[] = {{.text = (char *)plx_net_attribute(m->net, "pruning")},
                         {.text = (char *)plx_net_attribute(m->net, "subordinate_rule")}};
        if (!names[0].text || !names[1].text)
            return fail(&m->problem, "there is no pruning function; call setPruningFunc first");
        if (!run_set_pruning(m, &(call){.at = names, .count = 2})) return false;
    }
    p->options.struct_size = sizeof p->options, p->options.method = p->method;
    return p->pruner ||
           plx_pruner_create(&p->pruner, m->net, &p->options, &m->problem.err) == PLX_OK;
}

/* The learner stands in for the learning function, with that one's parameters. */
static bool train(machine *m, double epochs, double goal) {
    char rule[NAME_ROOM];
    plx_trainer *usual = m->trainer;
    memcpy(rule, m->rule, sizeof rule);
    snprintf(m->rule, sizeof m->rule, "%s", m->pruning.rule);
    m->trainer = m->pruning.trainer;
    bool ok = refresh_trainer(m);
    for (size_t done = 0;
         ok && (!done || ((double)done < epochs && m->variables[V_SSE].number > goal)); done++)
        ok = run_train(m, NULL);
    m->pruning.trainer = m->trainer, m->trainer = usual;
    memcpy(m->rule, rule, sizeof rule);
    return ok;
}

bool run_prune_train(machine *m, const call *args) {
    (void)args;
    return need_pruner(m) && train(m, 1, 0);
}

static void forget_the_old_net(machine *m) {
    if (m->trainer) plx_trainer_reset(m->trainer);
    if (m->pruning.trainer) plx_trainer_reset(m->pruning.trainer);
    drop_runners(&m->state);
    reset_state(&m->state);
}

/* One removal. As in SNNS, the errors that it sets are absolute ones. */
static bool prune_once(machine *m) {
    const pattern_table *table = table_for_net(m, true);
    if (!table ||
        plx_pruner_remove(m->pruning.pruner, table->patterns, 1, &m->problem.err) != PLX_OK)
        return false;
    forget_the_old_net(m);
    size_t count = table->count * table->n_outputs;
    float *outputs = calloc(count, sizeof *outputs);
    bool ok =
        outputs ? pass_forward(m, table->inputs, table->count, outputs) : fail_memory(&m->problem);
    double sum = 0;
    for (size_t i = 0; ok && i < count; i++) sum += fabsf(table->targets[i] - outputs[i]);
    free(outputs);
    m->variables[V_SSE] = real_value((float)sum);
    m->variables[V_MSE] = real_value((float)(sum / (double)table->count));
    m->variables[V_SSEPU] = real_value((float)(sum / (double)table->n_outputs));
    return ok;
}

bool run_prune_now(machine *m, const call *args) {
    (void)args;
    return need_pruner(m) && prune_once(m);
}

static bool prune_until_worse(machine *m) {
    const pruning_setup *p = &m->pruning;
    const double *error = &m->variables[V_SSE].number;
    if (!train(m, p->first_epochs, p->goal)) return false;
    double limit = fmax(*error * (1 + p->increase / 100), p->accepted);
    do {
        if (!prune_once(m)) {
            if (m->problem.err.status != PLX_ERR_LIMIT) return false;
            warn_of(m, "%s", m->problem.err.message);
            m->problem.err = (plx_error){0};
            return true;
        }
        if (*error > p->goal && !train(m, p->later_epochs, p->goal)) return false;
    } while (*error <= limit);
    if (!p->restores) return true;
    forget_the_old_net(m);
    return plx_pruner_undo(p->pruner, &m->problem.err) == PLX_OK;
}

bool run_prune(machine *m, const call *args) {
    (void)args;
    value before[N_SYSTEM_VARIABLES];
    memcpy(before, m->variables, sizeof before);
    if (!need_pruner(m) || !prune_until_worse(m)) return false;
    memcpy(m->variables, before, sizeof before);
    announce(m, "Pruned the net to %zu units and %zu links", plx_net_unit_count(m->net),
             plx_net_link_count(m->net));
    return true;
}
