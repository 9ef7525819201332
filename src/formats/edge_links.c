/* An edge list as links of a net. */
#include <string.h>

#include "core/error.h"
#include "core/options.h"
#include "data/dictionary.h"
#include "graph/net.h"
#include "plexa/wiring.h"

#define MANY_UNITS (PLX_NO_UNIT - 1)

/* Leaves PLX_NO_UNIT for a node that the net lacks. */
static plx_status find_units(const plx_net *net, const plx_edges *edges, plx_unit *units,
                             plx_error *err) {
    plx_dictionary names = {0};
    plx_unit *owners = plx_calloc(net->n_units, sizeof *owners);
    bool ok = owners;
    for (plx_unit u = 0; ok && u < net->n_units; u++) {
        const char *name = net->units[u].name;
        size_t known = names.count,
               word = name ? plx_dictionary_add(&names, name, strlen(name)) : 0;
        if (name && (ok = word != PLX_NO_WORD)) owners[word] = word < known ? MANY_UNITS : u;
    }
    for (size_t i = 0; ok && i < edges->n_nodes; i++) {
        const char *name = edges->names ? edges->names[i] : "";
        uint32_t word = plx_dictionary_find(&names, name, strlen(name));
        bool is_number = !edges->names || (*name && !name[strspn(name, "0123456789")]);
        unsigned long long number = edges->names ? strtoull(name, NULL, 10) : i;
        units[i] = word != PLX_NO_WORD                  ? owners[word]
                   : is_number && number < net->n_units ? (plx_unit)number
                                                        : PLX_NO_UNIT;
    }
    plx_dictionary_free(&names);
    free(owners);
    return ok ? PLX_OK : plx_fail_memory(err);
}

static plx_status wire(plx_net *net, const plx_edges *edges, bool both_ways,
                       const plx_unit_spec *fresh, plx_unit *units, plx_error *err) {
    plx_unit_spec spec;
    PLX_TRY(plx_options_read(&spec, fresh, err));
    PLX_TRY(find_units(net, edges, units, err));
    for (size_t i = 0; i < edges->n_nodes; i++)
        if (units[i] == MANY_UNITS || (units[i] == PLX_NO_UNIT && !fresh))
            return plx_fail(err, PLX_ERR_DATA, "the node \"%.80s\" names %s",
                            edges->names ? edges->names[i] : "",
                            units[i] == MANY_UNITS ? "several units" : "no unit");
    for (size_t e = 0; e < edges->n_edges; e++)
        if (plx_max(edges->edges[e].source, edges->edges[e].target) >= edges->n_nodes)
            return plx_fail(err, PLX_ERR_DATA, "edge %zu has an end past the last node", e);
    for (size_t i = 0; i < edges->n_nodes; i++) {
        spec.name = edges->names ? edges->names[i] : NULL;
        if (units[i] == PLX_NO_UNIT) PLX_TRY(plx_net_add_units(net, 1, &spec, &units[i], err));
    }
    for (const plx_edge *e = edges->edges; e < edges->edges + edges->n_edges; e++) {
        plx_unit from = units[e->source], to = units[e->target];
        PLX_TRY(plx_net_add_link(net, from, to, 0, (float)e->weight, NULL, err));
        if (both_ways && from != to)
            PLX_TRY(plx_net_add_link(net, to, from, 0, (float)e->weight, NULL, err));
    }
    return PLX_OK;
}

plx_status plx_net_wire_edges(plx_net *net, const plx_edges *given, bool both_ways,
                              const plx_unit_spec *fresh, plx_error *err) {
    plx_edges edges;
    PLX_TRY(plx_options_read(&edges, given, err));
    plx_unit *units = plx_calloc(edges.n_nodes, sizeof *units);
    plx_status status =
        units ? wire(net, &edges, both_ways, fresh, units, err) : plx_fail_memory(err);
    free(units);
    return status;
}
