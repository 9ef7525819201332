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
    float value = 0;
    for (size_t i = 0; i < port.count; i++)
        value = plx_site_add(function, value, port.weights[i], port.outputs[i], i == 0);
    return plx_site_finish(function, value);
}

bool plx_site_is_inhibited(plx_gather how, const plx_site_record *site) {
    return how == PLX_GATHER_UNINHIBITED && site->name && strcmp(site->name, "Inhibit") == 0;
}

float plx_gather_links(const plx_net *net, plx_unit unit, plx_inflow links) {
    plx_gather how = plx_activation_at(net->units[unit].activation)->gather;
    if (how == PLX_GATHER_LAST_WEIGHT) return links.count ? links.weights[links.count - 1] : 0;
    float s = how == PLX_GATHER_PRODUCT ? 1.0f : 0.0f;
    plx_inflow direct = take_port(&links, 0);
    size_t n_terms = 0;
    for (size_t i = 0; i < direct.count; i++)
        s = plx_join(how, s, plx_link_term(how, direct.weights[i], direct.outputs[i]),
                     n_terms++ == 0);
    if (how == PLX_GATHER_RADIAL) return s;
    for (plx_site site = net->units[unit].first_site; site; site = net->sites[site - 1].next) {
        const plx_site_record *record = &net->sites[site - 1];
        float value = site_value(record->function, take_port(&links, site));
        if (!plx_site_is_inhibited(how, record)) s = plx_join(how, s, value, n_terms++ == 0);
    }
    return s;
}

bool plx_gathers_plainly(const plx_net *net, plx_unit unit) {
    for (plx_site site = net->units[unit].first_site; site; site = net->sites[site - 1].next)
        if (net->sites[site - 1].function != PLX_SITE_SUM) return false;
    return plx_activation_at(net->units[unit].activation)->gather == PLX_GATHER_SUM;
}
