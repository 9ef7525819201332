#include "script/recurrence.h"

#include <stdlib.h>
#include <string.h>

#include "plexa/sequences.h"
#include "script/names.h"

static bool rule_starts_with(const machine *m, const char *prefix) {
    const plx_entry *rule = find_entry(PLX_RULES, m->rule);
    return rule && strncmp(rule->name, prefix, strlen(prefix)) == 0;
}

bool keeps_past(const machine *m) { return rule_starts_with(m, "bptt"); }

bool learns_in_time(const machine *m) { return rule_starts_with(m, "context") || keeps_past(m); }

bool take_recurrent_state(machine *m) {
    net_state *state = &m->state;
    size_t count = plx_net_unit_count(m->net);
    if (keeps_past(m)) return true;
    reset_state(state);
    if (!(state->activations = calloc(count, 2 * sizeof(float)))) return fail_memory(&m->problem);
    state->n_units = count, state->outputs = state->activations + count;
    if (plx_trainer_get_state(m->trainer, state->outputs, &m->problem.err) != PLX_OK) return false;
    memcpy(state->activations, state->outputs, count * sizeof(float));
    return true;
}

void remember_as_initial(machine *m) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    for (plx_unit u = 0; plx_net_get_unit(m->net, u, &spec, NULL) == PLX_OK; u++) {
        spec.initial = m->state.activations[u];
        plx_net_set_unit(m->net, u, &spec, NULL);
    }
}
