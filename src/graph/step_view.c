#include "graph/step_view.h"

#include "core/error.h"
#include "graph/fan_in.h"

static void redirect_links(plx_step_view *view, const plx_net *net, const plx_unit *readings) {
    plx_single *singles = plx_arena_alloc(&view->arena, net->n_singles, sizeof *singles);
    plx_bundle *bundles = plx_arena_alloc(&view->arena, net->n_bundles, sizeof *bundles);
    for (size_t i = 0; singles && i < net->n_singles; i++) {
        singles[i] = net->singles[i];
        if (!singles[i].removed) singles[i].source = readings[singles[i].source];
    }
    for (size_t b = 0; bundles && b < net->n_bundles; b++) {
        const plx_unit *old = net->bundles[b].sources;
        bundles[b] = net->bundles[b];
        bundles[b].sources = plx_arena_alloc(&view->arena, bundles[b].n_sources, sizeof *old);
        for (size_t s = 0; bundles[b].sources && s < bundles[b].n_sources; s++)
            bundles[b].sources[s] = old[s] == PLX_NO_UNIT ? PLX_NO_UNIT : readings[old[s]];
    }
    view->net.singles = singles, view->net.bundles = bundles;
}

bool plx_step_view_build(plx_step_view *view, const plx_net *net, bool by_contexts,
                         bool takes_errors) {
    size_t count = net->n_units, sum = 0;
    *view = (plx_step_view){.net = *net};
    plx_unit_record *units = plx_arena_alloc(&view->arena, 2 * count, sizeof *units);
    plx_unit *readings = plx_arena_alloc(&view->arena, count, sizeof *readings);
    view->carried = plx_arena_alloc(&view->arena, count, sizeof *view->carried);
    if (view->arena.failed) return false;
    plx_entry_find(plx_activation_entry, "", "sum", &sum, NULL);
    for (plx_unit u = 0; u < count; u++) {
        units[u] = net->units[u];
        readings[u] = u;
        if (!(by_contexts ? plx_is_context : plx_is_computed)(&units[u])) continue;
        if (!by_contexts && units[u].role == PLX_HIDDEN)
            units[u].role = PLX_OUTPUT, view->net.n_outputs++;
        readings[u] = (plx_unit)(count + view->n_carriers);
        view->carried[view->n_carriers++] = u;
        units[readings[u]] = (plx_unit_record){.bias = PLX_NOWHERE,
                                               .activation = (plx_function)sum,
                                               .role = takes_errors ? PLX_HIDDEN : PLX_CONSTANT,
                                               .frozen = true};
    }
    view->net.units = units, view->net.n_units += view->n_carriers;
    redirect_links(view, net, readings);
    return !view->arena.failed;
}
