/* The plain definition of a unit's update. It reads the net as it goes, and runs the callbacks. */
#include "dynamics/simulation.h"

static const plx_callback *callback_of(const plx_simulation *sim, uint32_t function) {
    return &sim->callbacks[function - PLX_FIRST_CALLBACK].code;
}

static float run_link(plx_simulation *sim, const plx_in_link *link, plx_unit target) {
    const float *outputs = plx_unit_values(sim, PLX_UNIT_OUTPUT);
    uint32_t function = plx_link_function_at(sim, link->address);
    float output = outputs[link->source];
    if (!function) return output;
    float *data = plx_param(&sim->link_data, link->address), old = *data;
    if (function < PLX_FIRST_CALLBACK) {
        *data = plx_link_data(function, output, old);
        return plx_link_signal(function, output, old);
    }
    float *weight = plx_param(&sim->net->weights, link->address);
    plx_link_call call = {
        (plx_link)link->address + 1, link->source, target, outputs[target], old, *weight, output};
    callback_of(sim, function)->link(callback_of(sim, function)->context, &call);
    if (!link->frozen && call.weight != *weight) {
        *weight = call.weight;
        sim->net->weights_version++, sim->compiled.version++; /* no device has a copy of it */
    }
    *data = call.data;
    return call.signal;
}

static float run_site(plx_simulation *sim, plx_site site, size_t first, size_t count) {
    const plx_site_record *record = &sim->net->sites[site - 1];
    const float *signals = sim->compiled.signals + first, *weights = sim->compiled.weights + first;
    uint32_t function = (uint32_t)sim->site_functions.at[site];
    if (function) {
        plx_site_call call = {
            record->unit, site, signals, weights, count, sim->site_data.at[site], 0};
        callback_of(sim, function)->site(callback_of(sim, function)->context, &call);
        sim->site_data.at[site] = call.data;
        return call.value;
    }
    float value = 0;
    for (size_t i = 0; i < count; i++)
        value = plx_site_add(record->function, value, weights[i], signals[i], i == 0);
    return plx_site_finish(record->function, value);
}

static float gather(plx_simulation *sim, plx_unit u, size_t n_links, size_t *n_sites) {
    const plx_net *net = sim->net;
    const plx_compiled *c = &sim->compiled;
    const plx_in_link *links = c->fan_in.list;
    plx_gather how = plx_activation_at(net->units[u].activation)->gather;
    float s = how == PLX_GATHER_PRODUCT ? 1.0f : 0.0f;
    size_t i = 0, n_terms = 0;
    for (; i < n_links && !links[i].site; i++)
        s = plx_join(how, s, plx_link_term(how, c->weights[i], c->signals[i]), n_terms++ == 0);
    for (plx_site site = net->units[u].first_site; site; site = net->sites[site - 1].next) {
        size_t first = i;
        while (i < n_links && links[i].site == site) i++;
        float value = c->site_values[(*n_sites)++] = run_site(sim, site, first, i - first);
        if (!plx_site_is_ignored(net, site)) s = plx_join(how, s, value, n_terms++ == 0);
    }
    return how != PLX_GATHER_LAST_WEIGHT ? s : n_links ? c->weights[n_links - 1] : 0;
}

/* exp(-sum of ((signal - centre) / radius)^2) */
static float window(const plx_simulation *sim, size_t n_links) {
    float distance = 0;
    for (size_t i = 0; i < n_links; i++) {
        plx_window shape = plx_net_window(sim->net, sim->compiled.fan_in.list[i].address);
        if (shape.radius > 0)
            distance += powf((sim->compiled.signals[i] - shape.centre) / shape.radius, 2);
    }
    return expf(-distance);
}

static plx_renewal call_unit(plx_simulation *sim, plx_unit_call call) {
    const plx_callback *code = callback_of(sim, plx_unit_wholes(sim, PLX_UNIT_FUNCTION)[call.unit]);
    float *state = plx_unit_values(sim, PLX_UNIT_STATE) + call.unit;
    float *data = plx_unit_values(sim, PLX_UNIT_DATA) + call.unit;
    call.state = *state, call.data = *data;
    code->unit(code->context, &call);
    *state = call.state, *data = call.data;
    return (plx_renewal){call.potential, call.output};
}

plx_renewal plx_interpret_unit(plx_simulation *sim, plx_unit u) {
    plx_compiled *c = &sim->compiled;
    const plx_unit_record *unit = &sim->net->units[u];
    size_t n_links = plx_fan_in_list(&c->fan_in, u), n_sites = 0;
    for (size_t i = 0; i < n_links; i++) {
        c->signals[i] = run_link(sim, &c->fan_in.list[i], u);
        c->weights[i] = *plx_param(&sim->net->weights, c->fan_in.list[i].address);
    }
    float sum = gather(sim, u, n_links, &n_sites), input = plx_unit_values(sim, PLX_UNIT_INPUT)[u];
    plx_renewal old = {plx_unit_values(sim, PLX_UNIT_POTENTIAL)[u],
                       plx_unit_values(sim, PLX_UNIT_OUTPUT)[u]};
    if (plx_unit_values(sim, PLX_UNIT_CLAMPED)[u] != 0) return old;
    if (plx_unit_wholes(sim, PLX_UNIT_FUNCTION)[u])
        return call_unit(sim, (plx_unit_call){.unit = u,
                                              .time = sim->time,
                                              .sum = sum + input,
                                              .bias = *plx_param(&sim->net->weights, unit->bias),
                                              .sites = c->site_values,
                                              .n_sites = n_sites,
                                              .potential = old.potential,
                                              .output = old.output});
    plx_csr_unit described = plx_describe_unit(sim->net, u);
    float potential = plx_csr_potential(described, sum, input, old.potential, old.output);
    if (described.drive == PLX_COMPUTED &&
        plx_activation_at(unit->activation)->extra == PLX_EXTRA_WINDOW)
        potential *= window(sim, n_links);
    if (unit->role == PLX_OUTPUT && plx_is_softmax(unit)) {
        c->softmax_sums[u] = potential;
        return old;
    }
    return (plx_renewal){potential, plx_output_apply(unit->output, potential)};
}

void plx_normalise_softmax(plx_simulation *sim) {
    const plx_compiled *c = &sim->compiled;
    for (const plx_head_output *group = c->head.outputs;
         c->head.has_softmax && group < c->head.outputs + c->head.count; group++) {
        float most = -INFINITY, total = 0;
        for (size_t k = 0; k < group->group_size; k++)
            most = fmaxf(most, c->softmax_sums[group[k].unit]);
        for (size_t k = 0; k < group->group_size; k++)
            total += expf(c->softmax_sums[group[k].unit] - most);
        for (size_t k = 0; k < group->group_size; k++) {
            plx_unit u = group[k].unit;
            if (plx_unit_values(sim, PLX_UNIT_CLAMPED)[u] != 0 ||
                plx_unit_wholes(sim, PLX_UNIT_FUNCTION)[u] || sim->net->units[u].role != PLX_OUTPUT)
                continue;
            float share = plx_unit_values(sim, PLX_UNIT_POTENTIAL)[u] =
                expf(c->softmax_sums[u] - most) / total;
            plx_unit_values(sim, PLX_UNIT_OUTPUT)[u] =
                plx_output_apply(sim->net->units[u].output, share);
        }
    }
}
