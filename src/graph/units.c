/* Adding, changing and removing units and their sites. */
#include <string.h>

#include "core/error.h"
#include "core/options.h"
#include "graph/net.h"

enum { MAX_FOREIGN = 1000 };

const char *plx_net_function_name(const plx_net *net, plx_entry_fn table, plx_function function) {
    return function >= PLX_FOREIGN ? net->foreign[function - PLX_FOREIGN] : table(function)->name;
}

/* A foreign name that the net already holds is good too, so that get and set make a round trip. */
static plx_status find_function(plx_net *net, plx_entry_fn table, const char *what,
                                const char *name, plx_function *function, plx_error *err) {
    size_t index = 0;
    if (name && plx_entry_find(table, what, name, &index, NULL) != PLX_OK) {
        for (index = 0; index < net->n_foreign && strcmp(net->foreign[index], name) != 0;) index++;
        if (index == net->n_foreign) {
            if (!net->keeps_foreign) return plx_entry_find(table, what, name, &index, err);
            if (index == MAX_FOREIGN)
                return plx_fail(err, PLX_ERR_LIMIT, "more than %d unknown functions", MAX_FOREIGN);
            if (!plx_reserve(&net->foreign, &net->capacity.foreign, index + 1) ||
                !(net->foreign[index] = strdup(name)))
                return plx_fail_memory(err);
            net->n_foreign++;
        }
        index += PLX_FOREIGN;
    }
    *function = (plx_function)index;
    return PLX_OK;
}

plx_status plx_net_check_unit(const plx_net *net, plx_unit unit, plx_error *err) {
    if (unit < net->n_units) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "there is no unit %u; the net has %zu, numbered from 0",
                    unit, net->n_units);
}

/* All but the name, the bias and the sites. */
static plx_status describe(plx_net *net, const plx_unit_spec *spec, plx_unit_record *unit,
                           plx_error *err) {
    if ((unsigned)spec->role > PLX_CONSTANT)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a unit's role", (int)spec->role);
    *unit = (plx_unit_record){.role = (uint8_t)spec->role,
                              .frozen = spec->frozen,
                              .initial = spec->initial,
                              .group = spec->group,
                              .x = spec->x,
                              .y = spec->y,
                              .z = spec->z};
    PLX_TRY(find_function(net, plx_activation_entry, "activation", spec->activation,
                          &unit->activation, err));
    return find_function(net, plx_output_entry, "output function", spec->output, &unit->output,
                         err);
}

static bool copy_name(char **copy, const char *name) {
    *copy = name && *name ? strdup(name) : NULL;
    return *copy || !name || !*name;
}

plx_status plx_net_add_units(plx_net *net, size_t count, const plx_unit_spec *given,
                             plx_unit *first, plx_error *err) {
    plx_unit_spec spec;
    plx_unit_record unit;
    PLX_TRY(plx_options_read(&spec, given, err));
    PLX_TRY(describe(net, &spec, &unit, err));
    plx_floats *biases = &net->weights.part[PLX_BIASES];
    size_t used = biases->count;
    if (count > PLX_MAX_UNITS - used)
        return plx_fail(err, PLX_ERR_LIMIT, "a net holds at most %u units", PLX_MAX_UNITS);
    if (!plx_reserve(&net->units, &net->capacity.units, net->n_units + count) ||
        !plx_floats_resize(biases, used + count))
        return plx_fail_memory(err);
    net->structure_version++;
    for (size_t i = 0; i < count; i++) {
        if (!copy_name(&unit.name, spec.name)) {
            while (i--) free(net->units[net->n_units + i].name);
            biases->count = used;
            return plx_fail_memory(err);
        }
        unit.bias = PLX_FIRST_BIAS + (plx_address)(used + i);
        biases->at[used + i] = spec.bias;
        net->units[net->n_units + i] = unit;
    }
    if (first) *first = (plx_unit)net->n_units;
    net->n_units += count;
    net->n_inputs += plx_is_input(&unit) * count;
    net->n_outputs += plx_is_output(&unit) * count;
    return PLX_OK;
}

plx_status plx_net_get_unit(const plx_net *net, plx_unit number, plx_unit_spec *spec,
                            plx_error *err) {
    PLX_TRY(plx_net_check_unit(net, number, err));
    const plx_unit_record *unit = &net->units[number];
    plx_unit_spec ours;
    memset(&ours, 0, sizeof ours);
    ours.role = unit->role;
    ours.frozen = unit->frozen;
    ours.activation = plx_net_function_name(net, plx_activation_entry, unit->activation);
    ours.output = plx_net_function_name(net, plx_output_entry, unit->output);
    ours.name = unit->name;
    ours.bias = *plx_param(&net->weights, unit->bias);
    ours.initial = unit->initial;
    ours.group = unit->group;
    ours.x = unit->x, ours.y = unit->y, ours.z = unit->z;
    return plx_options_write(spec, &ours, err);
}

static bool same_plan(const plx_unit_record *a, const plx_unit_record *b) {
    return a->role == b->role && a->frozen == b->frozen && a->activation == b->activation &&
           a->output == b->output && a->group == b->group &&
           (a->role != PLX_CONSTANT || a->initial == b->initial);
}

plx_status plx_net_set_unit(plx_net *net, plx_unit number, const plx_unit_spec *given,
                            plx_error *err) {
    plx_unit_spec spec;
    plx_unit_record unit;
    PLX_TRY(plx_net_check_unit(net, number, err));
    PLX_TRY(plx_options_read(&spec, given, err));
    PLX_TRY(describe(net, &spec, &unit, err));
    if (!copy_name(&unit.name, spec.name)) return plx_fail_memory(err);
    plx_unit_record *old = &net->units[number];
    unit.bias = old->bias, unit.first_site = old->first_site, unit.last_site = old->last_site;
    unit.note = old->note;
    net->n_inputs = net->n_inputs - plx_is_input(old) + plx_is_input(&unit);
    net->n_outputs = net->n_outputs - plx_is_output(old) + plx_is_output(&unit);
    net->structure_version += !same_plan(old, &unit);
    net->weights_version += !(*plx_param(&net->weights, unit.bias) == spec.bias);
    net->naming_version += strcmp(old->name ? old->name : "", unit.name ? unit.name : "") != 0;
    free(old->name);
    *old = unit;
    *plx_param(&net->weights, unit.bias) = spec.bias;
    return PLX_OK;
}

plx_status plx_net_remove_unit(plx_net *net, plx_unit number, plx_error *err) {
    PLX_TRY(plx_net_check_unit(net, number, err));
    plx_net_unlink_unit(net, number);
    for (size_t i = 0; i < net->n_sites; i++) {
        plx_unit *owner = &net->sites[i].unit;
        if (*owner != PLX_NO_UNIT && *owner >= number)
            *owner = *owner == number ? PLX_NO_UNIT : *owner - 1;
    }
    plx_unit_record *unit = &net->units[number];
    net->n_inputs -= plx_is_input(unit);
    net->n_outputs -= plx_is_output(unit);
    *plx_param(&net->weights, unit->bias) = 0;
    free(unit->name);
    free(unit->note);
    memmove(unit, unit + 1, (--net->n_units - number) * sizeof *unit);
    net->structure_version++, net->naming_version++;
    return PLX_OK;
}

plx_status plx_net_add_site(plx_net *net, plx_unit number, const char *name, const char *function,
                            plx_site *out, plx_error *err) {
    plx_site_record site = {.unit = number};
    PLX_TRY(plx_net_check_unit(net, number, err));
    PLX_TRY(find_function(net, plx_site_entry, "site function", function, &site.function, err));
    if (net->n_sites == PLX_MAX_UNITS)
        return plx_fail(err, PLX_ERR_LIMIT, "a net holds at most %u sites", PLX_MAX_UNITS);
    if (!plx_reserve(&net->sites, &net->capacity.sites, net->n_sites + 1) ||
        !copy_name(&site.name, name))
        return plx_fail_memory(err);
    net->sites[net->n_sites++] = site;
    plx_unit_record *unit = &net->units[number];
    plx_site *end = unit->last_site ? &net->sites[unit->last_site - 1].next : &unit->first_site;
    unit->last_site = *end = (plx_site)net->n_sites;
    if (out) *out = unit->last_site;
    net->structure_version++;
    return PLX_OK;
}

plx_site plx_net_find_site(const plx_net *net, plx_unit unit, const char *name) {
    plx_site site = name && unit < net->n_units ? net->units[unit].first_site : 0;
    while (site && !(net->sites[site - 1].name && strcmp(net->sites[site - 1].name, name) == 0))
        site = net->sites[site - 1].next;
    return site;
}

plx_status plx_net_get_site(const plx_net *net, plx_site handle, plx_site_info *info,
                            plx_error *err) {
    if (handle == 0 || handle > net->n_sites || net->sites[handle - 1].unit == PLX_NO_UNIT)
        return plx_fail(err, PLX_ERR_ARGUMENT, "there is no site %u", handle);
    const plx_site_record *site = &net->sites[handle - 1];
    plx_site_info ours = {.name = site->name,
                          .function = plx_net_function_name(net, plx_site_entry, site->function),
                          .unit = site->unit};
    return plx_options_write(info, &ours, err);
}
