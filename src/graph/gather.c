#include "graph/gather.h"

#include <math.h>
#include <string.h>

/* Takes the leading links that go to `site` off the front. */
static plx_inflow take_port(plx_inflow *links, plx_site site) {
    plx_inflow port = *links;
    for (port.count = 0; port.count < links->count && port.sites[port.count] == site;) port.count++;
    links->count -= port.count, links->sites += port.count;
    links->weights += port.count, links->outputs += port.count;
    return port;
}

static float site_value(plx_site_function function, plx_inflow port) {
    if (!port.count) return function == PLX_SITE_AT_MOST_0 ? 1.0f : 0.0f;
    float sum = 0, pi = 1, product = 1, most = -INFINITY, least = INFINITY;
    for (size_t i = 0; i < port.count; i++) {
        float term = port.weights[i] * port.outputs[i];
        sum += term, pi *= port.outputs[i], product *= term;
        if (term > most || isnan(term)) most = term;
        if (term < least || isnan(term)) least = term;
    }
    switch (function) {
    case PLX_SITE_PI: return pi;
    case PLX_SITE_PRODUCT: return product;
    case PLX_SITE_MAX: return most;
    case PLX_SITE_MIN: return least;
    case PLX_SITE_AT_LEAST_1: return sum >= 1 ? 1.0f : 0.0f;
    case PLX_SITE_AT_LEAST_2: return sum >= 2 ? 1.0f : 0.0f;
    case PLX_SITE_AT_MOST_0: return sum <= 0 ? 1.0f : 0.0f;
    case PLX_SITE_RECIPROCAL: return sum == 0 ? 0 : 1 / sum;
    default: return sum;
    }
}

static float link_term(plx_gather how, float weight, float output) {
    switch (how) {
    case PLX_GATHER_LEAST: return output + weight;
    case PLX_GATHER_DISTANCE:
    case PLX_GATHER_RADIAL: return (output - weight) * (output - weight);
    default: return weight * output;
    }
}

static float join(plx_gather how, float so_far, float term, bool is_first) {
    if (how == PLX_GATHER_PRODUCT) return so_far * term;
    if (how == PLX_GATHER_LEAST) return is_first || term < so_far || isnan(term) ? term : so_far;
    return so_far + term;
}

float plx_gather_links(const plx_net *net, plx_unit unit, plx_inflow links) {
    plx_gather how = plx_activation_at(net->units[unit].activation)->gather;
    if (how == PLX_GATHER_LAST_WEIGHT) return links.count ? links.weights[links.count - 1] : 0;
    float s = how == PLX_GATHER_PRODUCT ? 1.0f : 0.0f;
    plx_inflow direct = take_port(&links, 0);
    size_t n_terms = 0;
    for (size_t i = 0; i < direct.count; i++)
        s = join(how, s, link_term(how, direct.weights[i], direct.outputs[i]), n_terms++ == 0);
    if (how == PLX_GATHER_RADIAL) return s;
    for (plx_site site = net->units[unit].first_site; site; site = net->sites[site - 1].next) {
        const plx_site_record *record = &net->sites[site - 1];
        float value = site_value(record->function, take_port(&links, site));
        if (how != PLX_GATHER_UNINHIBITED || !record->name || strcmp(record->name, "Inhibit") != 0)
            s = join(how, s, value, n_terms++ == 0);
    }
    return s;
}

bool plx_gathers_plainly(const plx_net *net, plx_unit unit) {
    for (plx_site site = net->units[unit].first_site; site; site = net->sites[site - 1].next)
        if (net->sites[site - 1].function != PLX_SITE_SUM) return false;
    return plx_activation_at(net->units[unit].activation)->gather == PLX_GATHER_SUM;
}
