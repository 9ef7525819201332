/* Hands the batch language's associative functions to plexa/snns.h. */
#ifndef SCRIPT_ASSOCIATIVE_H
#define SCRIPT_ASSOCIATIVE_H

#include "script/sets.h"

/* Initialisers that store the current patterns. */
bool store_by_hebb(machine *m);
bool store_by_clipped_hebb(machine *m);
bool store_with_fixed_activity(machine *m);
bool store_by_pseudo_inverse(machine *m);

bool is_associator_rule(const char *name);
/* One epoch on *table, which it finds. */
bool train_associator(machine *m, pattern_table **table, double *error);
/* Hands the update function's parameter to the net, if it takes one. */
bool pass_update_parameter(machine *m);

static inline plx_unit_spec spec_of(const plx_net *net, plx_unit unit) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_net_get_unit(net, unit, &spec, NULL);
    return spec;
}

static inline plx_link_info link_of(const plx_net *net, plx_link link) {
    plx_link_info info = {.struct_size = sizeof info};
    plx_net_get_link(net, link, &info, NULL);
    return info;
}

static inline bool takes_input(plx_role role) { return role == PLX_INPUT || role == PLX_DUAL; }

#endif
