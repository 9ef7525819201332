/* Units, sites and links as the flat lists of stepping.h. */
#include "dynamics/simulation.h"

plx_csr_unit plx_describe_unit(const plx_net *net, plx_unit u) {
    const plx_unit_record *unit = &net->units[u];
    const plx_activation *function = plx_activation_at(unit->activation);
    bool is_fixed = unit->role == PLX_CONSTANT;
    return (plx_csr_unit){.unit = u,
                          .gather = (uint8_t)function->gather,
                          .act = function->act,
                          .memory = plx_memory_of(function->extra),
                          .output = (uint8_t)unit->output,
                          .drive = is_fixed                  ? PLX_FIXED
                                   : unit->role == PLX_INPUT ? PLX_FROM_INPUT
                                                             : PLX_COMPUTED,
                          .bias = is_fixed ? unit->initial : *plx_param(&net->weights, unit->bias)};
}

bool plx_site_is_ignored(const plx_net *net, plx_site site) {
    const plx_site_record *record = &net->sites[site - 1];
    plx_gather how = plx_activation_at(net->units[record->unit].activation)->gather;
    return how == PLX_GATHER_RADIAL ||
           (how == PLX_GATHER_UNINHIBITED && record->name && strcmp(record->name, "Inhibit") == 0);
}

static void list_unit(plx_simulation *sim, plx_unit u) {
    const plx_net *net = sim->net;
    plx_listing *list = &sim->compiled.listing;
    size_t count = plx_fan_in_list(&sim->compiled.fan_in, u);
    const plx_in_link *link = sim->compiled.fan_in.list, *end = link + count;
    list->units[list->n_units] = plx_describe_unit(net, u);
    list->units[list->n_units++].first_port = (uint32_t)list->n_ports;
    plx_site site = 0;
    do {
        list->ports[list->n_ports++] =
            (plx_csr_port){(uint32_t)list->n_links, site ? net->sites[site - 1].function : 0,
                           site && plx_site_is_ignored(net, site)};
        for (; link < end && link->site == site; link++) {
            if (list->addresses) list->addresses[list->n_links] = link->address;
            list->links[list->n_links++] = (plx_csr_link){
                link->source | plx_link_function_at(sim, link->address) << PLX_SOURCE_BITS,
                *plx_param(&net->weights, link->address)};
        }
    } while ((site = site ? net->sites[site - 1].next : net->units[u].first_site));
}

plx_status plx_listing_build(plx_simulation *sim, const plx_unit *units, size_t count,
                             plx_error *err) {
    plx_compiled *c = &sim->compiled;
    plx_listing *list = &c->listing;
    size_t n_links = 0;
    for (size_t i = 0; i < count; i++) n_links += plx_fan_in_list(&c->fan_in, units[i]);
    list->units = plx_arena_alloc(&c->arena, count + 1, sizeof *list->units);
    list->ports = plx_arena_alloc(&c->arena, count + sim->net->n_sites + 1, sizeof *list->ports);
    list->links = plx_arena_alloc(&c->arena, n_links + 1, sizeof *list->links);
    if (sim->links_have_extras) {
        list->data = plx_arena_alloc(&c->arena, n_links + 1, sizeof *list->data);
        list->addresses = plx_arena_alloc(&c->arena, n_links, sizeof *list->addresses);
    }
    if (c->arena.failed) return plx_fail_memory(err);
    for (size_t i = 0; i < count; i++) list_unit(sim, units[i]);
    list->units[count].first_port = (uint32_t)list->n_ports;
    list->ports[list->n_ports].first_link = (uint32_t)n_links;
    return PLX_OK;
}

void plx_listing_exchange_data(plx_simulation *sim, bool back) {
    const plx_listing *list = &sim->compiled.listing;
    for (size_t i = 0; list->data && i < list->n_links; i++) {
        float *own = plx_param(&sim->link_data, list->addresses[i]);
        *(back ? own : &list->data[i]) = back ? list->data[i] : *own;
    }
}
