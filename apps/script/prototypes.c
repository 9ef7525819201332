#include "script/prototypes.h"

#include <stdlib.h>
#include <string.h>

void drop_prototypes(machine *m) {
    plx_prototypes_destroy(m->prototypes);
    m->prototypes = NULL;
}

static bool run(machine *m, plx_prototypes_call call) {
    plx_error *err = &m->problem.err;
    plx_prototypes_options options = {sizeof options, m->options.threads};
    call.struct_size = sizeof call;
    return (m->prototypes ||
            plx_prototypes_create(&m->prototypes, m->net, &options, err) == PLX_OK) &&
           plx_prototypes_run(m->prototypes, &call, err) == PLX_OK;
}

static void give_patterns(plx_prototypes_call *call, const pattern_table *table) {
    call->count = table->count, call->inputs = table->inputs;
    call->targets = table->n_outputs ? table->targets : NULL;
}

bool initialise_prototypes(machine *m) {
    plx_prototypes_call call = {.job = PLX_PROTOTYPES_INITIALISE,
                                .function = m->initialiser,
                                .parameters = m->init_parameters,
                                .n_parameters = N_INIT_PARAMETERS,
                                .seed = draw_integer(m)};
    if (!need_net(m) || !sync_state(m)) return false;
    if (strstr(m->initialiser, "RBF") || strstr(m->initialiser, "_Pat")) {
        const pattern_table *table = table_for_net(m, false);
        if (!table) return false;
        give_patterns(&call, table);
    }
    return run(m, call);
}

bool train_prototypes(machine *m, pattern_table **table, double *error) {
    plx_prototypes_call call = {.job = PLX_PROTOTYPES_LEARN,
                                .function = m->rule,
                                .parameters = m->learn_parameters,
                                .n_parameters = N_LEARN_PARAMETERS,
                                .error = error};
    if (!(*table = table_for_net(m, false)) || !draw_order(m, *table, &call.order) ||
        !sync_state(m))
        return false;
    size_t n_units = plx_net_unit_count(m->net);
    give_patterns(&call, *table);
    bool ok = run(m, call);
    if (n_units != plx_net_unit_count(m->net)) reset_state(&m->state);
    return ok;
}

bool update_prototypes(machine *m, const float *inputs, size_t count, float *outputs) {
    size_t n_units = plx_net_unit_count(m->net);
    float *state = calloc(n_units, 2 * sizeof *state);
    if (!state) return fail_memory(&m->problem);
    if (!run(m, (plx_prototypes_call){.job = PLX_PROTOTYPES_UPDATE,
                                      .function = m->update,
                                      .parameters = m->update_parameters,
                                      .n_parameters = N_UPDATE_PARAMETERS,
                                      .count = count,
                                      .inputs = inputs,
                                      .outputs = outputs,
                                      .activations = state})) {
        free(state);
        return false;
    }
    reset_state(&m->state);
    m->state.n_units = n_units, m->state.activations = state;
    m->state.outputs = memcpy(state + n_units, state, n_units * sizeof *state);
    return true;
}
