#include "graph/fan_in.h"

#include "core/error.h"

static size_t port_of(const plx_net *net, plx_single single) {
    return single.at_site ? net->n_units + single.port - 1 : single.port;
}

/* Both indexes are counting sorts: count, sum up to the ends, then fill backwards to the starts. */
static uint32_t sum_up(uint32_t *counts, size_t n) {
    for (size_t i = 1; i <= n; i++) counts[i] += counts[i - 1];
    return counts[n];
}

static bool index_singles(plx_fan_in *index) {
    const plx_net *net = index->net;
    size_t n_ports = net->n_units + net->n_sites;
    uint32_t *starts = plx_arena_alloc(&index->arena, n_ports + 1, sizeof *starts);
    if (!(index->single_starts = starts)) return false;
    for (size_t i = 0; i < net->n_singles; i++)
        if (!net->singles[i].removed) starts[port_of(net, net->singles[i])]++;
    index->singles = plx_arena_alloc(&index->arena, sum_up(starts, n_ports), sizeof(uint32_t));
    if (!index->singles) return false;
    for (size_t i = net->n_singles; i--;)
        if (!net->singles[i].removed)
            index->singles[--starts[port_of(net, net->singles[i])]] = (uint32_t)i;
    return true;
}

static bool index_columns(plx_fan_in *index) {
    const plx_net *net = index->net;
    uint32_t *starts = plx_arena_alloc(&index->arena, net->n_units + 1, sizeof *starts);
    if (!(index->column_starts = starts)) return false;
    for (size_t b = 0; b < net->n_bundles; b++)
        for (size_t t = 0; t < net->bundles[b].n_targets; t++)
            if (net->bundles[b].targets[t] != PLX_NO_UNIT) starts[net->bundles[b].targets[t]]++;
    index->columns =
        plx_arena_alloc(&index->arena, sum_up(starts, net->n_units), sizeof *index->columns);
    if (!index->columns) return false;
    for (size_t b = net->n_bundles; b--;)
        for (size_t t = 0; t < net->bundles[b].n_targets; t++)
            if (net->bundles[b].targets[t] != PLX_NO_UNIT)
                index->columns[--starts[net->bundles[b].targets[t]]] =
                    (plx_bundle_column){(uint32_t)b, (uint32_t)t};
    return true;
}

static size_t most_links(const plx_fan_in *index, size_t unit) {
    const plx_net *net = index->net;
    const uint32_t *starts = index->single_starts;
    size_t count = starts[unit + 1] - starts[unit];
    for (size_t c = index->column_starts[unit]; c < index->column_starts[unit + 1]; c++)
        count += net->bundles[index->columns[c].bundle].n_sources;
    for (plx_site s = net->units[unit].first_site; s; s = net->sites[s - 1].next)
        count += starts[net->n_units + s] - starts[net->n_units + s - 1];
    return count;
}

plx_status plx_fan_in_build(plx_fan_in *index, const plx_net *net, plx_error *err) {
    *index = (plx_fan_in){.net = net};
    if (index_singles(index) && index_columns(index)) {
        for (size_t unit = 0; unit < net->n_units; unit++)
            index->widest = plx_max(index->widest, most_links(index, unit));
        index->list = plx_arena_alloc(&index->arena, index->widest, sizeof *index->list);
    }
    if (index->list) return PLX_OK;
    plx_fan_in_free(index);
    return plx_fail_memory(err);
}

void plx_fan_in_free(plx_fan_in *index) {
    plx_arena_free(&index->arena);
    *index = (plx_fan_in){0};
}

static size_t list_port(plx_fan_in *index, size_t port, plx_site site, size_t count) {
    for (size_t i = index->single_starts[port]; i < index->single_starts[port + 1]; i++) {
        plx_single single = index->net->singles[index->singles[i]];
        index->list[count++] = (plx_in_link){single.source, site, index->singles[i], single.frozen};
    }
    return count;
}

static size_t list_own(plx_fan_in *index, plx_unit unit) {
    const plx_net *net = index->net;
    size_t count = 0;
    for (size_t c = index->column_starts[unit]; c < index->column_starts[unit + 1]; c++) {
        const plx_bundle bundle = net->bundles[index->columns[c].bundle];
        size_t place = plx_panel_index(bundle.n_sources, 0, index->columns[c].column);
        for (size_t s = 0; s < bundle.n_sources; s++, place += PLX_PANEL)
            if (bundle.sources[s] != PLX_NO_UNIT && !plx_mask_has(bundle.absent, place))
                index->list[count++] =
                    (plx_in_link){bundle.sources[s], 0, bundle.first + (plx_address)place,
                                  plx_mask_has(bundle.frozen, place)};
    }
    count = list_port(index, unit, 0, count);
    for (plx_site s = net->units[unit].first_site; s; s = net->sites[s - 1].next)
        count = list_port(index, net->n_units + s - 1, s, count);
    return count;
}

size_t plx_fan_in_list(plx_fan_in *index, plx_unit unit) {
    if (index->hides_contexts && plx_is_context(&index->net->units[unit])) return 0;
    size_t count = list_own(index, plx_lender(index, unit));
    for (size_t i = 0; index->loans && i < count; i++) {
        plx_unit *source = &index->list[i].source;
        *source = index->line[(int64_t)index->loans[*source].place + index->loans[unit].shift];
    }
    return count;
}

bool plx_fan_in_alike(const plx_fan_in *index, plx_unit a, plx_unit b) {
    const uint32_t *singles = index->single_starts, *starts = index->column_starts;
    size_t count = starts[a + 1] - starts[a];
    if (index->loans || singles[a] != singles[a + 1] || singles[b] != singles[b + 1] ||
        index->net->units[a].first_site || index->net->units[b].first_site ||
        count != starts[b + 1] - starts[b])
        return false;
    for (size_t c = 0; c < count; c++) {
        uint32_t bundle = index->columns[starts[a] + c].bundle;
        if (bundle != index->columns[starts[b] + c].bundle || index->net->bundles[bundle].absent ||
            index->net->bundles[bundle].frozen)
            return false;
    }
    return true;
}
