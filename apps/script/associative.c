#include "script/associative.h"

#include <stdlib.h>
#include <string.h>

#include "script/functions.h"

enum { MOST_STEPS = 1000000 };

static bool has_state(const machine *m) {
    return m->state.activations && m->state.n_units == plx_net_unit_count(m->net);
}

static bool store(machine *m, const char *name, bool needs_targets) {
    const pattern_table *t = table_for_net(m, needs_targets);
    if (!t || !sync_state(m)) return false;
    plx_patterns_spec rows = rows_of(t);
    return plx_snns_store(m->net, name, m->init_parameters, &rows,
                          has_state(m) ? m->state.activations : NULL, &m->problem.err) == PLX_OK;
}

bool store_by_hebb(machine *m) { return store(m, "Hebb", true); }
bool store_by_clipped_hebb(machine *m) { return store(m, "ClippHebb", true); }
bool store_with_fixed_activity(machine *m) { return store(m, "Hebb_Fixed_Act", false); }
bool store_by_pseudo_inverse(machine *m) { return store(m, "PseudoInv", true); }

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

static bool make_initial_state(machine *m) {
    net_state *state = &m->state;
    size_t n_units = plx_net_unit_count(m->net);
    plx_runner_options options = {.struct_size = sizeof options, .update = "serial"};
    plx_runner *runner;
    if (plx_runner_create(&runner, m->net, &options, &m->problem.err) != PLX_OK) return false;
    reset_state(state);
    if ((state->activations = calloc(n_units + 1, 2 * sizeof(float)))) {
        state->n_units = n_units;
        state->outputs = state->activations + n_units;
        plx_runner_get_state(runner, state->activations, state->outputs, NULL);
    }
    plx_runner_destroy(runner);
    return state->activations || fail_memory(&m->problem);
}

bool train_associator(machine *m, pattern_table **table, double *error) {
    const uint32_t *order;
    if (!(*table = table_for_net(m, false)) || !draw_order(m, *table, &order) || !sync_state(m) ||
        (!has_state(m) && !make_initial_state(m)))
        return false;
    plx_patterns_spec rows = rows_of(*table);
    size_t n = rows.n_inputs;
    float *ordered = calloc(rows.count * n + 1, sizeof *ordered);
    if (!ordered) return fail_memory(&m->problem);
    for (size_t i = 0; i < rows.count; i++)
        memcpy(ordered + i * n, rows.inputs + (order ? order[i] : i) * n, n * sizeof *ordered);
    rows.inputs = ordered;
    *error = 0;
    plx_status status =
        plx_snns_associate(m->net, m->rule, m->learn_parameters, &rows, m->state.activations,
                           m->state.outputs, error, &m->problem.err);
    free(ordered);
    return status == PLX_OK;
}
