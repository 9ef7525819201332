#include "graph/spread.h"

#include "core/error.h"

/* From here on, summing a whole gradient at each step costs more than passing the units' sums. */
enum { LEAST_SPREAD_LINKS = 1 << 22 };

static bool is_chain(const plx_net *net) {
    for (size_t b = 1; b < net->n_bundles; b++)
        if (net->bundles[b].sources[0] != net->bundles[b - 1].targets[0]) return false;
    return !net->n_singles;
}

void plx_net_spread(plx_net *net, const plx_cluster *cluster) {
    if (cluster && cluster->grid.block.size > 1 &&
        (cluster->is_grid_given || (net->n_links >= LEAST_SPREAD_LINKS && is_chain(net))))
        net->grid = &cluster->grid;
}

plx_status plx_net_check_whole(const plx_net *net, plx_error *err) {
    if (!net->grid) return PLX_OK;
    return plx_fail(
        err, PLX_ERR_UNSUPPORTED,
        "this rank has only a part of the net's weights; save the model, and load that");
}

plx_share plx_own_units(const plx_net *net, size_t bundle, bool of_targets) {
    size_t count = of_targets ? net->bundles[bundle].n_targets : net->bundles[bundle].n_sources;
    if (!net->grid) return (plx_share){0, count};
    const plx_group *group = plx_splitters(net, bundle, of_targets);
    size_t n_panels = plx_ceil_div(count, PLX_PANEL),
           first = n_panels * group->rank / group->size * PLX_PANEL;
    return (plx_share){
        first, plx_min(n_panels * (group->rank + 1) / group->size * PLX_PANEL, count) - first};
}

bool plx_net_holds(const plx_net *net, plx_address address) {
    if (!net->grid || address < PLX_FIRST_BUNDLED) return true;
    size_t b = net->n_bundles - 1;
    while (net->bundles[b].first > address) b--;
    size_t row = (address - net->bundles[b].first) / PLX_PANEL,
           height = plx_padded(net->bundles[b].n_sources);
    plx_share sources = plx_own_units(net, b, false), targets = plx_own_units(net, b, true);
    return row % height - sources.first < sources.count &&
           row / height * PLX_PANEL - targets.first < targets.count;
}
