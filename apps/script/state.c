#include "script/state.h"

#include <stdlib.h>
#include <string.h>

#include "script/associative.h"
#include "script/machine.h"
#include "script/names.h"
#include "script/prototypes.h"
#include "script/recurrence.h"

void reset_state(net_state *state) {
    free(state->activations);
    free(state->last_input);
    state->activations = state->outputs = state->last_input = NULL;
}

void drop_runners(net_state *state) {
    plx_runner_destroy(state->fast);
    plx_runner_destroy(state->topological);
    plx_runner_destroy(state->ordered);
    state->fast = state->topological = state->ordered = NULL;
}

bool has_memory(const plx_net *net) {
    plx_unit_spec unit = {.struct_size = sizeof unit};
    for (plx_unit u = 0; plx_net_get_unit(net, u, &unit, NULL) == PLX_OK; u++)
        if (!strcmp(unit.activation, "hysteresis") || !strcmp(unit.activation, "bam") ||
            !strcmp(unit.activation, "rm"))
            return true;
    return false;
}

bool note_last_input(machine *m, const float *input) {
    size_t bytes = plx_net_input_count(m->net) * sizeof *input;
    if (!m->state.last_input && !(m->state.last_input = malloc(bytes)))
        return fail_memory(&m->problem);
    memcpy(m->state.last_input, input, bytes);
    return true;
}

static bool need_runner(machine *m, plx_runner **runner, plx_runner_options options) {
    options.struct_size = sizeof options;
    return *runner || plx_runner_create(runner, m->net, &options, &m->problem.err) == PLX_OK;
}

static bool run_with_state(machine *m, plx_runner *runner, const float *inputs, size_t count,
                           float *outputs) {
    net_state *state = &m->state;
    plx_error *err = &m->problem.err;
    size_t n_units = plx_net_unit_count(m->net);
    if (state->n_units != n_units) { /* learning may remove units */
        free(state->activations);
        state->activations = state->outputs = NULL;
    }
    if (plx_runner_set_state(runner, state->activations, state->outputs, err) != PLX_OK ||
        plx_runner_run(runner, inputs, count, outputs, err) != PLX_OK)
        return false;
    if (!state->activations && !(state->activations = calloc(n_units, 2 * sizeof(float))))
        return fail_memory(&m->problem);
    state->n_units = n_units, state->outputs = state->activations + n_units;
    return plx_runner_get_state(runner, state->activations, state->outputs, err) == PLX_OK;
}

static bool step_topologically(machine *m, const float *inputs, size_t count, float *outputs) {
    plx_runner_options options = {.update = "topological", .keep_state = true};
    return need_runner(m, &m->state.topological, options) &&
           run_with_state(m, m->state.topological, inputs, count, outputs);
}

bool sync_state(machine *m) {
    if (!m->state.last_input) return true;
    float *outputs = calloc(plx_net_output_count(m->net), sizeof *outputs);
    bool ok =
        outputs ? step_topologically(m, m->state.last_input, 1, outputs) : fail_memory(&m->problem);
    free(outputs);
    free(m->state.last_input);
    m->state.last_input = NULL;
    return ok;
}

bool step_forward(machine *m, const float *inputs, size_t count, float *outputs) {
    return sync_state(m) && step_topologically(m, inputs, count, outputs);
}

bool pass_forward(machine *m, const float *inputs, size_t count, float *outputs) {
    plx_runner_options options = {
        .update = "topological", .device = m->options.device, .threads = m->options.threads};
    if (!need_runner(m, &m->state.fast, options)) return false;
    if (has_memory(m->net)) return step_forward(m, inputs, count, outputs);
    return plx_runner_run(m->state.fast, inputs, count, outputs, &m->problem.err) == PLX_OK &&
           note_last_input(m, inputs + (count - 1) * plx_net_input_count(m->net));
}

bool update_net(machine *m, const float *inputs, size_t count, float *outputs) {
    if (plx_prototypes_has(PLX_PROTOTYPES_UPDATE, m->update))
        return update_prototypes(m, inputs, count, outputs);
    const plx_entry *order = find_entry(PLX_UPDATES, m->update);
    if (!order)
        return fail(&m->problem, "this version cannot run the update function %s", m->update);
    if (!strcmp(order->name, "topological") || !strcmp(order->name, "time-delay") ||
        !strcmp(order->name, "cascade"))
        return pass_forward(m, inputs, count, outputs);
    plx_runner_options options = {
        .update = order->name, .device = m->options.device, .keep_state = true};
    /* Only an order that draws may move the stream on. */
    if (!m->state.ordered && strncmp(m->update, "Random", 6) == 0) options.seed = draw_integer(m);
    if (!pass_update_parameter(m)) return false;
    bool is_through_time = strcmp(order->name, "bptt") == 0;
    if (is_through_time) reset_state(&m->state);
    if (!sync_state(m) || !need_runner(m, &m->state.ordered, options) ||
        !run_with_state(m, m->state.ordered, inputs, count, outputs))
        return false;
    if (is_through_time) remember_as_initial(m);
    return true;
}
