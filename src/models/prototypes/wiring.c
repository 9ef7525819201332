#include "models/prototypes/wiring.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "graph/fan_in.h"
#include "models/prototypes/layers.h"

void plx_wiring_add(plx_wiring *w, plx_group group) {
    group.first = w->n_units;
    w->n_units += group.count;
    w->groups[w->n_groups++] = group;
}

static plx_status add_group(plx_net *net, const plx_group *group, int32_t x, plx_error *err) {
    for (size_t i = 0; i < group->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%.0zu", group->name, group->is_layer ? i + 1 : 0);
        plx_unit_spec spec = {.struct_size = sizeof spec,
                              .role = group->role,
                              .frozen = group->role == PLX_CONSTANT,
                              .activation = group->activation,
                              .output = group->output,
                              .name = name,
                              .x = x,
                              .y = (int32_t)i + 1};
        PLX_TRY(plx_net_add_units(net, 1, &spec, NULL, err));
    }
    return PLX_OK;
}

static plx_status add_wire(plx_net *net, const plx_wiring *w, const plx_wire *wire,
                           plx_error *err) {
    const plx_group *from = &w->groups[wire->source], *to = &w->groups[wire->target];
    if (wire->trained)
        return plx_net_connect(net, (plx_unit)from->first, from->count, (plx_unit)to->first,
                               to->count, NULL, err);
    for (size_t t = 0; t < to->count; t++) {
        plx_unit target = (plx_unit)(to->first + t);
        plx_site site = *wire->site ? net->units[target].last_site : 0;
        if (*wire->site && (!site || strcmp(net->sites[site - 1].name, wire->site) != 0))
            PLX_TRY(plx_net_add_site(net, target, wire->site, wire->site_function, &site, err));
        for (size_t s = wire->is_full ? 0 : t; s < (wire->is_full ? from->count : t + 1); s++)
            PLX_TRY(plx_net_add_link(net, (plx_unit)(from->first + s), target, site, 0, NULL, err));
    }
    return PLX_OK;
}

static plx_status build(plx_net **out, const plx_wiring *w, plx_error *err) {
    PLX_TRY(plx_net_create(out, err));
    plx_net *net = *out;
    net->keeps_foreign = true;
    for (size_t g = 0; g < w->n_groups; g++)
        PLX_TRY(add_group(net, &w->groups[g], 2 * (int32_t)g + 2, err));
    net->keeps_foreign = false;
    for (size_t i = 0; i < w->n_wires; i++) PLX_TRY(add_wire(net, w, &w->wires[i], err));
    PLX_TRY(plx_net_set_attribute(net, "rule", w->title, err));
    return plx_net_set_attribute(net, "update", w->update, err);
}

static bool is_in(const plx_group *group, size_t unit) {
    return unit - group->first < group->count;
}

static const plx_wire *find_wire(const plx_wiring *w, size_t target_group, plx_unit source) {
    for (const plx_wire *wire = w->wires; wire < w->wires + w->n_wires; wire++)
        if ((size_t)wire->target == target_group && is_in(&w->groups[wire->source], source))
            return wire;
    return NULL;
}

static bool activate_unit(const plx_wiring *w, plx_fan_in *index, size_t group, size_t t,
                          plx_act_mode way) {
    size_t count = plx_fan_in_list(index, (plx_unit)(w->groups[group].first + t)), expected = 0;
    for (const plx_wire *wire = w->wires; wire < w->wires + w->n_wires; wire++)
        if ((size_t)wire->target == group)
            expected += wire->is_full ? w->groups[wire->source].count : 1;
    const plx_wire *wire = NULL;
    for (const plx_in_link *link = index->list; link < index->list + count; link++) {
        if (!wire || !is_in(&w->groups[wire->source], link->source))
            wire = find_wire(w, group, link->source);
        if (!wire) return false;
        size_t s = link->source - w->groups[wire->source].first;
        float *weight = plx_param(&index->net->weights, link->address);
        float *ours =
            wire->trained ? wire->trained + s * wire->by_source + t * wire->by_target : NULL;
        if (!wire->is_full && s != t) return false;
        if (ours && way == PLX_READ_TRAINED)
            *ours = *weight;
        else if (ours || way == PLX_WRITE_ALL)
            *weight = ours ? *ours : wire->weight;
    }
    return count == expected;
}

plx_status plx_wiring_activation(const plx_wiring *w, plx_net *net, plx_act_mode way,
                                 plx_error *err) {
    plx_fan_in index;
    if (net->n_units != w->n_units)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "the net is not laid out for %s: it has %zu units, but its inputs and "
                        "special units call for %zu",
                        w->title, net->n_units, w->n_units);
    PLX_TRY(plx_fan_in_build(&index, net, err));
    plx_status status = PLX_OK;
    if (way != PLX_READ_TRAINED) net->weights_version++;
    for (size_t g = 0; g < w->n_groups; g++)
        for (size_t t = 0; status == PLX_OK && t < w->groups[g].count; t++)
            if (!activate_unit(w, &index, g, t, way))
                status = plx_fail(err, PLX_ERR_GRAPH,
                                  "the net is not laid out for %s: unit %zu lacks the links of a "
                                  "\"%s\" unit",
                                  w->title, w->groups[g].first + t + 1, w->groups[g].name);
    plx_fan_in_free(&index);
    return status;
}

plx_status plx_wiring_write(const plx_wiring *w, plx_net *net, plx_act_mode way, plx_error *err) {
    if (net->n_units != w->n_units) {
        plx_net *fresh;
        plx_status built = build(&fresh, w, err);
        PLX_TRY(plx_net_become(net, fresh, built));
    }
    return plx_wiring_activation(w, net, way, err);
}

size_t plx_next_run(const plx_net *net, plx_role role, size_t *next) {
    while (*next < net->n_units && net->units[*next].role != role) ++*next;
    size_t first = *next;
    while (*next < net->n_units && net->units[*next].role == role) ++*next;
    return *next - first;
}

void plx_set_biases(plx_net *net, size_t first, size_t count, float bias) {
    for (size_t u = first; u < first + count; u++)
        *plx_param(&net->weights, net->units[u].bias) = bias;
}
