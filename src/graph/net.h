/* Inside a net. The rest of the library may read these records; it edits through the functions. */
#ifndef PLX_GRAPH_NET_H
#define PLX_GRAPH_NET_H

#include "core/names.h"
#include "graph/functions.h"
#include "graph/params.h"
#include "plexa/net.h"

#define PLX_NO_UNIT UINT32_MAX
#define PLX_MAX_UNITS 100000000u /* ever added; the same goes for sites */
#define PLX_MAX_SINGLES 1000000000u
#define PLX_MAX_BUNDLED 2000000000u /* with padding */

typedef struct plx_unit_record {
    char *name; /* may be NULL */
    char *note; /* what its file said that has no field here; from malloc, or NULL */
    plx_address bias;
    plx_site first_site, last_site;
    plx_function activation, output;
    uint8_t role; /* a plx_role */
    bool frozen;
    float initial;
    uint32_t group;
    int32_t x, y, z;
} plx_unit_record;

/* Site n is sites[n - 1]. */
typedef struct plx_site_record {
    char *name;
    plx_unit unit; /* PLX_NO_UNIT once removed */
    plx_site next; /* of the same unit */
    plx_function function;
} plx_site_record;

/* A link of its own. Its index is its weight's address. */
typedef struct plx_single {
    uint32_t source : 30, frozen : 1, removed : 1;
    uint32_t port : 31, at_site : 1; /* the target unit, or a site */
} plx_single;

/* A link's Gaussian window, for "tacoma" units. */
typedef struct plx_window {
    float centre, radius;
} plx_window;

/* All links from some units to some others, in panels from the address `first` on. */
typedef struct plx_bundle {
    size_t n_sources, n_targets;
    plx_unit *sources, *targets; /* rising, but for PLX_NO_UNIT in the place of a removed one */
    plx_address first;
    uint16_t *absent, *frozen; /* masks, or NULL for none */
} plx_bundle;

typedef struct plx_attribute {
    char *key, *value;
} plx_attribute;

/* A link's handle is its weight's address plus 1. */
struct plx_net {
    plx_unit_record *units;
    plx_site_record *sites;
    plx_single *singles;
    plx_window *windows; /* for the first n_windows singles */
    plx_bundle *bundles;
    char **foreign; /* names of the functions from PLX_FOREIGN on */
    plx_attribute *attributes;
    size_t n_units, n_sites, n_singles, n_windows, n_bundles, n_foreign, n_attributes;
    struct {
        size_t units, sites, singles, windows, bundles, foreign, attributes;
    } capacity;
    size_t n_inputs, n_outputs, n_links;
    plx_params weights;
    const struct plx_process_grid *grid; /* NULL unless this rank has only a part: see spread.h */
    /* Each edit raises one of these, which is how runners and trainers learn of it. */
    uint64_t structure_version, weights_version;
    uint64_t naming_version; /* raised when a unit is renamed or removed */
    bool keeps_foreign; /* a reader sets this for a while, to have unknown function names kept */
};

static inline bool plx_is_input(const plx_unit_record *unit) {
    return unit->role == PLX_INPUT || unit->role == PLX_DUAL;
}

static inline bool plx_is_output(const plx_unit_record *unit) {
    return unit->role == PLX_OUTPUT || unit->role == PLX_DUAL;
}

/* Whether a feed-forward pass computes it. */
static inline bool plx_is_computed(const plx_unit_record *unit) {
    return unit->role == PLX_HIDDEN || unit->role == PLX_OUTPUT;
}

static inline bool plx_is_normalised(const plx_unit_record *unit) {
    const plx_activation *function = plx_activation_at(unit->activation);
    return plx_is_computed(unit) && function && function->extra >= PLX_EXTRA_LAYER;
}

/* Whether a normalised unit and the next by number are in one layer. */
static inline bool plx_layer_goes_on(const plx_net *net, plx_unit u) {
    const plx_unit_record *unit = &net->units[u];
    return u + 1 < net->n_units && plx_is_normalised(unit) && unit[1].role == unit->role &&
           unit[1].activation == unit->activation && unit[1].group == unit->group;
}

static inline bool plx_ends_layer(const plx_net *net, plx_unit u) {
    return plx_is_normalised(&net->units[u]) && !plx_layer_goes_on(net, u);
}

static inline plx_unit plx_layer_start(const plx_net *net, plx_unit u) {
    while (u && plx_layer_goes_on(net, u - 1)) u--;
    return u;
}

static inline plx_unit plx_single_target(const plx_net *net, plx_single single) {
    return single.at_site ? net->sites[single.port - 1].unit : (plx_unit)single.port;
}

static inline plx_address plx_bundle_address(const plx_bundle *bundle, size_t source,
                                             size_t target) {
    return bundle->first + (plx_address)plx_panel_index(bundle->n_sources, source, target);
}

static inline size_t plx_bundle_size(const plx_bundle *bundle) {
    return plx_padded(bundle->n_sources) * plx_padded(bundle->n_targets);
}

/* A function's name, from plx_activation_entry, plx_output_entry or plx_site_entry. */
const char *plx_net_function_name(const plx_net *net, plx_entry_fn table, plx_function function);

plx_status plx_net_check_unit(const plx_net *net, plx_unit unit, plx_error *err);

/* For a link that plx_net_add_link made. */
plx_status plx_net_set_window(plx_net *net, plx_link link, plx_window window, plx_error *err);

static inline plx_window plx_net_window(const plx_net *net, plx_address address) {
    return address < net->n_windows ? net->windows[address] : (plx_window){0, 0};
}

/* Removes a unit's links, and renumbers the ends of the others as if the unit were gone. */
void plx_net_unlink_unit(plx_net *net, plx_unit unit);

/* Whether fully connected layers of these sizes are within the limits. */
plx_status plx_net_check_layers(const size_t *sizes, size_t n_layers, plx_error *err);

#endif
