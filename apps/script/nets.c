/* Loading and saving the net, and choosing its functions. */
#include <string.h>

#include "cli/guard.h"
#include "script/functions.h"
#include "script/names.h"
#include "script/prototypes.h"

static void take_attribute(const plx_net *net, const char *key, char name[NAME_ROOM]) {
    const char *text = plx_net_attribute(net, key);
    if (text) snprintf(name, NAME_ROOM, "%s", text);
}

bool run_load_net(machine *m, const call *args) {
    plx_net *net;
    if (plx_snns_load_net(&net, args->at[0].text, &m->problem.err) != PLX_OK) return false;
    drop_engines(m);
    reset_state(&m->state);
    plx_net_destroy(m->net);
    m->net = net;
    take_attribute(net, "rule", m->rule);
    take_attribute(net, "update", m->update);
    memcpy(m->init_parameters, (double[N_INIT_PARAMETERS]){1, -1}, sizeof m->init_parameters);
    m->variables[V_CYCLES] = integer_value(0);
    announce(m, "Loaded the net %s: %zu units, %zu links", args->at[0].text,
             plx_net_unit_count(net), plx_net_link_count(net));
    return true;
}

static void on_warning(void *context, plx_severity severity, const char *message) {
    if (severity == PLX_WARNING) warn_of(context, "%s", message);
}

bool run_save_net(machine *m, const call *args) {
    plx_error *err = &m->problem.err;
    if (!need_net(m) || !sync_state(m)) return false;
    plx_snns_save_options options = {.struct_size = sizeof options,
                                     .activations = m->state.activations,
                                     .listener = {on_warning, m}};
    if (plx_net_set_attribute(m->net, "rule", m->rule, err) != PLX_OK ||
        plx_net_set_attribute(m->net, "update", m->update, err) != PLX_OK ||
        guard_output(args->at[0].text, NULL, err) != PLX_OK ||
        plx_snns_save_net(m->net, args->at[0].text, &options, err) != PLX_OK)
        return false;
    announce(m, "Saved the net as %s", args->at[0].text);
    return true;
}

bool run_reset_net(machine *m, const call *args) {
    (void)args;
    if (!need_net(m)) return false;
    reset_state(&m->state);
    m->variables[V_CYCLES] = integer_value(0);
    return true;
}

bool run_set_activation(machine *m, const call *args) {
    size_t kind;
    const char *name = args->at[1].text;
    if (!need_net(m) || !whole_argument(m, args->at[0].number, "the kind of unit", 0, 9, &kind) ||
        !sync_state(m) ||
        plx_snns_set_activation(m->net, (int)kind, name, &m->problem.err) != PLX_OK)
        return false;
    announce(m, "Units of kind %zu now have the activation function %s", kind, name);
    return true;
}

bool run_set_update(machine *m, const call *args) {
    const char *name = update_name(args->at[0].text);
    if (!name) return fail(&m->problem, "there is no update function \"%.80s\"", args->at[0].text);
    for (size_t i = 0; i < N_UPDATE_PARAMETERS; i++)
        m->update_parameters[i] = number_or(args, i + 1, 0);
    if (strcmp(name, m->update) != 0) {
        if (m->trainer) plx_trainer_reset(m->trainer);
        drop_prototypes(m);
        drop_runners(&m->state);
        snprintf(m->update, sizeof m->update, "%s", name);
    }
    announce(m, "The update function is %s", name);
    return true;
}
