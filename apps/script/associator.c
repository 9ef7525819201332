/* The auto-associator: n inputs, then n memory units, whose state runs on from row to row. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "script/associative.h"
#include "script/functions.h"

enum { MOST_STEPS = 1000000 };

typedef struct associator {
    machine *m;
    size_t n, steps;
    plx_runner *serial, *synchronous;
    float *activations, *outputs, *errors, *answers;
} associator;

bool is_associator_rule(const char *name) {
    return !strcmp(name, "Hebbian") || !strcmp(name, "RM_delta");
}

static bool give_parameter(machine *m, size_t count) {
    char text[32];
    snprintf(text, sizeof text, "%zu", count);
    return plx_net_set_attribute(m->net, "update-parameter", text, &m->problem.err) == PLX_OK;
}

bool pass_update_parameter(machine *m) {
    bool counts_steps = !strcmp(m->update, "Auto_Synchronous");
    size_t count;
    if (!counts_steps && strcmp(m->update, "Hopfield_Fixed_Act") != 0) return true;
    if (m->update_parameters[0] == 0)
        return plx_net_set_attribute(m->net, "update-parameter", NULL, &m->problem.err) == PLX_OK;
    return whole_argument(m, m->update_parameters[0],
                          counts_steps ? "the number of steps" : "the number of active units", 1,
                          counts_steps ? MOST_STEPS : plx_net_unit_count(m->net), &count) &&
           give_parameter(m, count);
}

static bool run(const associator *a, plx_runner *runner, const float *x, size_t times) {
    plx_error *err = &a->m->problem.err;
    bool ok = plx_runner_set_state(runner, a->activations, a->outputs, err) == PLX_OK;
    for (; ok && times; times--) ok = plx_runner_run(runner, x, 1, a->answers, err) == PLX_OK;
    return ok && plx_runner_get_state(runner, a->activations, a->outputs, err) == PLX_OK;
}

/* w += rate factors[target] activations[source], among the memory units. */
static void change_weights(const associator *a, const float *factors, float limit) {
    plx_net *net = a->m->net;
    float rate = (float)a->m->learn_parameters[0];
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        plx_link_info l = link_of(net, link);
        if (l.source < a->n || l.target < a->n || spec_of(net, l.target).frozen) continue;
        float weight = (float)l.weight + rate * factors[l.target - a->n] * a->activations[l.source];
        plx_net_set_weight(net, link,
                           weight > limit    ? limit
                           : weight < -limit ? -limit
                                             : weight,
                           NULL);
    }
}

static bool learn_delta(const associator *a, const float *x) {
    plx_net *net = a->m->net;
    if (!run(a, a->serial, x, a->steps)) return false;
    memset(a->errors, 0, a->n * sizeof *a->errors);
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        plx_link_info l = link_of(net, link);
        float term = (float)l.weight * a->activations[l.source];
        if (l.target >= a->n) a->errors[l.target - a->n] += l.source < a->n ? term : -term;
    }
    change_weights(a, a->errors, INFINITY);
    return true;
}

static bool learn_row(const associator *a, const float *x, double *error) {
    size_t bytes = a->n * sizeof *x;
    memcpy(a->activations, x, bytes), memcpy(a->outputs, x, bytes);
    if (!strcmp(a->m->rule, "Hebbian")) {
        memcpy(a->activations + a->n, x, bytes);
        change_weights(a, x, (float)a->m->learn_parameters[1]);
    } else if (!learn_delta(a, x)) {
        return false;
    }
    if (!run(a, a->synchronous, x, 1)) return false;
    for (size_t j = 0; j < a->n; j++) *error += pow(x[j] - a->activations[a->n + j], 2);
    return true;
}

static bool start(associator *a) {
    machine *m = a->m;
    plx_error *err = &m->problem.err;
    net_state *state = &m->state;
    size_t n_units = plx_net_unit_count(m->net);
    bool fits = n_units == 2 * a->n;
    for (plx_unit u = 0; fits && u < a->n; u++) fits = takes_input(spec_of(m->net, u).role);
    if (!fits)
        return fail(&m->problem, "%s needs a net of n input units, and then n memory units",
                    m->rule);
    plx_runner_options serial = {.struct_size = sizeof serial, .update = "serial"},
                       at_once = serial;
    at_once.update = "auto-associator";
    if (!whole_argument(m, m->learn_parameters[strcmp(m->rule, "Hebbian") ? 1 : 2],
                        "the number of steps", 1, MOST_STEPS, &a->steps) ||
        !give_parameter(m, a->steps) ||
        plx_runner_create(&a->serial, m->net, &serial, err) != PLX_OK ||
        plx_runner_create(&a->synchronous, m->net, &at_once, err) != PLX_OK)
        return false;
    if (!state->activations || state->n_units != n_units) {
        reset_state(state);
        if (!(state->activations = calloc(n_units + 1, 2 * sizeof(float))))
            return fail_memory(&m->problem);
        state->n_units = n_units, state->outputs = state->activations + n_units;
        plx_runner_get_state(a->serial, state->activations, state->outputs, NULL);
    }
    a->activations = state->activations, a->outputs = state->outputs;
    if (!(a->errors = calloc(a->n + 1, 3 * sizeof(float)))) return fail_memory(&m->problem);
    a->answers = a->errors + a->n;
    return true;
}

bool train_associator(machine *m, pattern_table **table, double *error) {
    const uint32_t *order;
    if (!(*table = table_for_net(m, false)) || !draw_order(m, *table, &order) || !settle_state(m))
        return false;
    associator a = {.m = m, .n = (*table)->n_inputs};
    bool ok = start(&a);
    *error = 0;
    for (size_t i = 0; ok && i < (*table)->count; i++)
        ok = learn_row(&a, (*table)->inputs + (order ? order[i] : i) * a.n, error);
    plx_runner_destroy(a.serial);
    plx_runner_destroy(a.synchronous);
    free(a.errors);
    return ok;
}
