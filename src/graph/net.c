/* A net's life, its attributes, and the layered builder. */
#include "graph/net.h"

#include <string.h>

#include "core/error.h"

plx_status plx_net_create(plx_net **out, plx_error *err) {
    *out = plx_calloc(1, sizeof **out);
    return *out ? PLX_OK : plx_fail_memory(err);
}

void plx_net_destroy(plx_net *net) {
    if (!net) return;
    for (size_t i = 0; i < net->n_units; i++) {
        free(net->units[i].name);
        free(net->units[i].note);
    }
    for (size_t i = 0; i < net->n_sites; i++) free(net->sites[i].name);
    for (size_t i = 0; i < net->n_foreign; i++) free(net->foreign[i]);
    for (size_t i = 0; i < net->n_attributes; i++) {
        free(net->attributes[i].key);
        free(net->attributes[i].value);
    }
    for (size_t i = 0; i < net->n_bundles; i++) {
        free(net->bundles[i].sources);
        free(net->bundles[i].targets);
        free(net->bundles[i].absent);
        free(net->bundles[i].frozen);
    }
    free(net->units);
    free(net->sites);
    free(net->singles);
    free(net->windows);
    free(net->bundles);
    free(net->foreign);
    free(net->attributes);
    plx_params_free(&net->weights);
    free(net);
}

size_t plx_net_unit_count(const plx_net *net) { return net->n_units; }
size_t plx_net_input_count(const plx_net *net) { return net->n_inputs; }
size_t plx_net_output_count(const plx_net *net) { return net->n_outputs; }
size_t plx_net_link_count(const plx_net *net) { return net->n_links; }

static plx_attribute *find_attribute(const plx_net *net, const char *key) {
    for (size_t i = 0; i < net->n_attributes; i++)
        if (strcmp(net->attributes[i].key, key) == 0) return &net->attributes[i];
    return NULL;
}

const char *plx_net_attribute(const plx_net *net, const char *key) {
    const plx_attribute *attribute = find_attribute(net, key);
    return attribute ? attribute->value : NULL;
}

plx_status plx_net_set_attribute(plx_net *net, const char *key, const char *value, plx_error *err) {
    enum { MAX_ATTRIBUTES = 1000 };
    plx_attribute *old = find_attribute(net, key), made = {0};
    if (value) {
        if (!old && net->n_attributes == MAX_ATTRIBUTES)
            return plx_fail(err, PLX_ERR_LIMIT, "a net holds at most %d attributes",
                            MAX_ATTRIBUTES);
        made = (plx_attribute){strdup(key), strdup(value)};
        if (!made.key || !made.value ||
            (!old &&
             !plx_reserve(&net->attributes, &net->capacity.attributes, net->n_attributes + 1))) {
            free(made.key);
            free(made.value);
            return plx_fail_memory(err);
        }
    }
    if (old) {
        free(old->key);
        free(old->value);
        *old = value ? made : net->attributes[--net->n_attributes];
    } else if (value) {
        net->attributes[net->n_attributes++] = made;
    }
    return PLX_OK;
}

static plx_status add_layers(plx_net *net, const size_t *sizes, size_t n_layers,
                             const char *hidden_activation, const char *output_activation,
                             plx_error *err) {
    plx_unit below = 0, first;
    for (size_t layer = 0; layer < n_layers; layer++, below = first) {
        bool last = layer + 1 == n_layers;
        plx_unit_spec spec = {.struct_size = sizeof spec,
                              .role = last ? PLX_OUTPUT : PLX_HIDDEN,
                              .activation = last ? output_activation : hidden_activation,
                              .x = (int32_t)layer};
        if (layer == 0) spec.role = PLX_INPUT, spec.activation = "sum";
        if (sizes[layer] == 0)
            return plx_fail(err, PLX_ERR_ARGUMENT, "layer %zu has no units", layer + 1);
        PLX_TRY(plx_net_add_units(net, sizes[layer], &spec, &first, err));
        for (size_t i = 0; i < sizes[layer]; i++) {
            plx_unit_record *unit = &net->units[first + i];
            unit->y = (int32_t)i;
            if (plx_is_normalised(unit)) unit->group = (uint32_t)layer;
        }
        if (layer)
            PLX_TRY(plx_net_connect(net, below, sizes[layer - 1], first, sizes[layer], NULL, err));
    }
    return PLX_OK;
}

/* Before any unit is made, so that an absurd size is refused at once. */
plx_status plx_net_check_layers(const size_t *sizes, size_t n_layers, plx_error *err) {
    if (n_layers < 2)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a layered net needs inputs and outputs");
    double units = (double)sizes[0], links = 0;
    for (size_t layer = 1; layer < n_layers; layer++) {
        units += (double)sizes[layer];
        links += (double)sizes[layer - 1] * (double)sizes[layer];
    }
    if (units > PLX_MAX_UNITS || links > PLX_MAX_BUNDLED)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "a net of %.0f units and %.0f links is past the limits of %u and %u", units,
                        links, PLX_MAX_UNITS, PLX_MAX_BUNDLED);
    return PLX_OK;
}

plx_status plx_net_create_layered(plx_net **out, const size_t *sizes, size_t n_layers,
                                  const char *hidden_activation, const char *output_activation,
                                  plx_error *err) {
    *out = NULL;
    PLX_TRY(plx_net_check_layers(sizes, n_layers, err));
    plx_net *net;
    PLX_TRY(plx_net_create(&net, err));
    plx_status st = add_layers(net, sizes, n_layers, hidden_activation, output_activation, err);
    if (st == PLX_OK)
        *out = net;
    else
        plx_net_destroy(net);
    return st;
}
