/* One table describes a layer, for both building it and recognising it. */
#include "graph/cells.h"

#include "core/error.h"
#include "graph/fan_in.h"

enum { MAX_BLOCKS = 9, MAX_LINKS = 9, BELOW = MAX_BLOCKS };

/* A block has one unit for each cell. Its sites multiply their inputs. */
typedef struct block {
    const char *activation;
    uint32_t n_sites;
} block;

/* Between the same cell's units in two blocks. Site 0 is the unit itself. */
typedef struct fixed_link {
    uint32_t target, site, source;
    float weight;
} fixed_link;

typedef struct gate_bundle {
    uint32_t source, first_gate, n_gates;
} gate_bundle;

/* The gates come first, then the fixed units up to the output H, then the context units. */
typedef struct design {
    uint32_t n_blocks, n_links, n_bundles;
    block blocks[MAX_BLOCKS];
    fixed_link links[MAX_LINKS];
    gate_bundle bundles[PLX_MAX_CELL_BUNDLES];
} design;

enum { IN, FORGET, CANDIDATE, OUT, CELL, SQUASHED, H, LAST_H, LAST_CELL };
enum { RESET, UPDATE, FROM_H, FROM_X, NEW, CHANGE };

// clang-format off
static const design designs[] = {
    [PLX_CELL_LSTM] = {
        .n_blocks = 9, .n_links = 9, .n_bundles = 2,
        .blocks = {{"logistic", 0}, {"logistic", 0}, {"tanh", 0}, {"logistic", 0},
                   {"sum", 2}, {"tanh", 0}, {"sum", 1}, {"sum", 0}, {"sum", 0}},
        .links = {{CELL, 1, FORGET, 1}, {CELL, 1, LAST_CELL, 1},
                  {CELL, 2, IN, 1}, {CELL, 2, CANDIDATE, 1},
                  {SQUASHED, 0, CELL, 1},
                  {H, 1, OUT, 1}, {H, 1, SQUASHED, 1},
                  {LAST_H, 0, H, 1}, {LAST_CELL, 0, CELL, 1}},
        .bundles = {{LAST_H, IN, 4}, {BELOW, IN, 4}}},
    [PLX_CELL_GRU] = {
        .n_blocks = 8, .n_links = 9, .n_bundles = 3,
        .blocks = {{"logistic", 0}, {"logistic", 0}, {"identity", 0}, {"identity", 0},
                   {"tanh", 1}, {"sum", 0}, {"sum", 1}, {"sum", 0}},
        .links = {{NEW, 0, FROM_X, 1}, {NEW, 1, RESET, 1}, {NEW, 1, FROM_H, 1},
                  {CHANGE, 0, LAST_H, 1}, {CHANGE, 0, NEW, -1},
                  {H, 0, NEW, 1}, {H, 1, UPDATE, 1}, {H, 1, CHANGE, 1},
                  {LAST_H, 0, H, 1}},
        .bundles = {{LAST_H, RESET, 3}, {BELOW, RESET, 2}, {BELOW, FROM_X, 1}}}};
// clang-format on

typedef struct span {
    plx_unit first;
    size_t count;
} span;

static span block_of(span layer, uint32_t index) {
    return (span){layer.first + (plx_unit)(index * layer.count), layer.count};
}

static uint32_t group_of(uint32_t index) {
    return index >= PLX_GATES && index <= H ? PLX_CELL_GROUP : 0;
}

static plx_site site_of(const plx_net *net, plx_unit unit, uint32_t number) {
    plx_site site = number ? net->units[unit].first_site : 0;
    return site && number > 1 ? net->sites[site - 1].next : site;
}

static plx_status add_units(plx_net *net, size_t count, plx_unit_spec spec, plx_error *err) {
    plx_unit first;
    spec.struct_size = sizeof spec;
    spec.x = net->n_units ? net->units[net->n_units - 1].x + 1 : 0;
    PLX_TRY(plx_net_add_units(net, count, &spec, &first, err));
    for (size_t i = 0; i < count; i++) net->units[first + i].y = (int32_t)i;
    return PLX_OK;
}

static plx_status add_layer(plx_net *net, const design *how, span below, span layer,
                            plx_error *err) {
    static const char *const site_names[] = {"gated", "added"};
    for (uint32_t b = 0; b < how->n_blocks; b++) {
        plx_unit_spec spec = {.activation = how->blocks[b].activation,
                              .frozen = b >= PLX_GATES,
                              .group = group_of(b)};
        PLX_TRY(add_units(net, layer.count, spec, err));
        for (plx_unit u = block_of(layer, b).first; u < net->n_units; u++)
            for (uint32_t s = 0; s < plx_min(how->blocks[b].n_sites, PLX_COUNT_OF(site_names)); s++)
                PLX_TRY(plx_net_add_site(net, u, site_names[s], "pi", NULL, err));
    }
    for (const fixed_link *link = how->links; link < how->links + how->n_links; link++)
        for (plx_unit i = 0; i < layer.count; i++) {
            plx_unit target = block_of(layer, link->target).first + i;
            PLX_TRY(plx_net_add_link(net, block_of(layer, link->source).first + i, target,
                                     site_of(net, target, link->site), link->weight, NULL, err));
        }
    for (const gate_bundle *b = how->bundles; b < how->bundles + how->n_bundles; b++) {
        span from = b->source == BELOW ? below : block_of(layer, b->source);
        PLX_TRY(plx_net_connect(net, from.first, from.count, block_of(layer, b->first_gate).first,
                                b->n_gates * layer.count, NULL, err));
    }
    return PLX_OK;
}

plx_status plx_cells_add(plx_net *net, plx_cell_kind kind, const size_t *sizes, size_t n_sizes,
                         const char *output_activation, plx_error *err) {
    if (n_sizes < 3 || n_sizes - 2 > PLX_MAX_CELL_LAYERS)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a GRU or an LSTM has 1 to %d hidden layers",
                        PLX_MAX_CELL_LAYERS);
    PLX_TRY(plx_net_check_layers(sizes, n_sizes, err));
    for (size_t n = 1; n + 1 < n_sizes; n++)
        PLX_TRY(plx_net_check_layers((size_t[]){sizes[n], PLX_GATES * sizes[n]}, 2, err));
    span below = {0, sizes[0]};
    PLX_TRY(add_units(net, below.count, (plx_unit_spec){.role = PLX_INPUT}, err));
    for (size_t n = 1; n + 1 < n_sizes; n++) {
        span layer = {(plx_unit)net->n_units, sizes[n]};
        PLX_TRY(add_layer(net, &designs[kind], below, layer, err));
        below = block_of(layer, H);
    }
    span head = {(plx_unit)net->n_units, sizes[n_sizes - 1]};
    plx_unit_spec outputs = {.role = PLX_OUTPUT, .activation = output_activation};
    PLX_TRY(add_units(net, head.count, outputs, err));
    return plx_net_connect(net, below.first, below.count, head.first, head.count, NULL, err);
}

static bool is_run(const plx_unit *units, size_t count, span wanted) {
    for (size_t i = 0; i < count; i++)
        if (units[i] != wanted.first + i) return false;
    return count == wanted.count;
}

static bool joins(const plx_bundle *bundle, span from, span to) {
    return is_run(bundle->sources, bundle->n_sources, from) &&
           is_run(bundle->targets, bundle->n_targets, to);
}

static bool is_unit_of(const plx_net *net, const plx_unit_record *unit, const design *how,
                       uint32_t b) {
    const plx_entry *function = plx_activation_entry(unit->activation);
    uint32_t n_sites = 0;
    for (plx_site s = unit->first_site; s; s = net->sites[s - 1].next, n_sites++)
        if (net->sites[s - 1].function != PLX_SITE_PI) return false;
    bool is_fixed = unit->frozen && unit->group == group_of(b) && unit->initial == 0 &&
                    *plx_param(&net->weights, unit->bias) == 0;
    return unit->role == PLX_HIDDEN && !unit->output && n_sites == how->blocks[b].n_sites &&
           function && !strcmp(function->name, how->blocks[b].activation) &&
           (b < PLX_GATES ? !unit->frozen : is_fixed);
}

/* `next` counts the single links so far. */
static bool is_layer(const plx_net *net, const design *how, span below, span layer,
                     const plx_bundle *bundles, plx_address *next) {
    if (layer.first + how->n_blocks * layer.count > net->n_units ||
        *next + how->n_links * layer.count > net->n_singles)
        return false;
    for (size_t i = 0; i < how->n_blocks * layer.count; i++)
        if (!is_unit_of(net, &net->units[layer.first + i], how, (uint32_t)(i / layer.count)))
            return false;
    for (const fixed_link *link = how->links; link < how->links + how->n_links; link++)
        for (plx_unit i = 0; i < layer.count; i++, ++*next) {
            plx_single single = net->singles[*next];
            plx_unit target = block_of(layer, link->target).first + i;
            if (single.removed || single.source != block_of(layer, link->source).first + i ||
                single.at_site != (link->site > 0) ||
                single.port != (link->site ? site_of(net, target, link->site) : target) ||
                *plx_param(&net->weights, *next) != link->weight)
                return false;
        }
    for (const gate_bundle *b = how->bundles; b < how->bundles + how->n_bundles; b++, bundles++)
        if (!joins(bundles, b->source == BELOW ? below : block_of(layer, b->source),
                   (span){block_of(layer, b->first_gate).first, b->n_gates * layer.count}))
            return false;
    return true;
}

static bool has_plain_ends(const plx_net *net, span head) {
    if (head.first + head.count != net->n_units || !head.count || !net->n_inputs) return false;
    const plx_unit_record *first = &net->units[head.first];
    const plx_activation *function = plx_activation_at(first->activation);
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_inputs; unit++)
        if (unit->role != PLX_INPUT || unit->output) return false;
    for (const plx_unit_record *unit = first; unit < first + head.count; unit++)
        if (unit->role != PLX_OUTPUT || unit->output || unit->first_site || unit->frozen ||
            unit->activation != first->activation || unit->group != first->group)
            return false;
    return function && function->gather == PLX_GATHER_SUM && function->extra <= PLX_EXTRA_SOFTMAX;
}

static bool matches(const plx_net *net, plx_cell_kind kind, plx_cells *cells) {
    const design *how = &designs[kind];
    size_t n_layers = net->n_bundles / how->n_bundles;
    if (!n_layers || n_layers > PLX_MAX_CELL_LAYERS || net->n_bundles % how->n_bundles != 1 ||
        net->grid)
        return false;
    *cells = (plx_cells){.kind = kind,
                         .n_layers = n_layers,
                         .n_bundles = how->n_bundles,
                         .head = &net->bundles[net->n_bundles - 1]};
    span below = {0, net->n_inputs}, layer = {(plx_unit)net->n_inputs, 0};
    plx_address n_singles = 0;
    for (size_t n = 0; n < n_layers; n++) {
        const plx_bundle *bundles = &net->bundles[n * how->n_bundles];
        layer.count = bundles->n_sources;
        if (!is_layer(net, how, below, layer, bundles, &n_singles)) return false;
        cells->layers[n] =
            (plx_cell_layer){layer.count, layer.first, block_of(layer, LAST_H).first, bundles};
        below = block_of(layer, H);
        layer = block_of(layer, how->n_blocks);
    }
    layer.count = net->n_outputs;
    return n_singles == net->n_singles && has_plain_ends(net, layer) &&
           joins(cells->head, below, layer);
}

bool plx_cells_match(const plx_net *net, plx_cells *cells) {
    plx_cells own;
    return matches(net, PLX_CELL_LSTM, cells ? cells : &own) ||
           matches(net, PLX_CELL_GRU, cells ? cells : &own);
}
