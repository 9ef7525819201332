#include "graph/snapshot.h"

#include <string.h>

#include "core/error.h"

static void *copy_bytes(const void *from, size_t count, size_t size, bool *ok) {
    void *to = from ? plx_calloc(count, size) : NULL;
    if (from && !to) *ok = false;
    return to ? memcpy(to, from, count * size) : NULL;
}

static char *copy_text(const char *text, bool *ok) {
    return text ? copy_bytes(text, strlen(text) + 1, 1, ok) : NULL;
}

#define COPY_LIST(name)                                                                            \
    copy->name = copy_bytes((const void *)net->name, net->n_##name, sizeof *net->name, &ok);       \
    copy->n_##name = copy->capacity.name = copy->name ? net->n_##name : 0

static bool copy_net(plx_net *copy, const plx_net *net) {
    bool ok = true;
    *copy =
        (plx_net){.n_inputs = net->n_inputs, .n_outputs = net->n_outputs, .n_links = net->n_links};
    COPY_LIST(units);
    COPY_LIST(sites);
    COPY_LIST(singles);
    COPY_LIST(windows);
    COPY_LIST(bundles);
    COPY_LIST(foreign);
    COPY_LIST(attributes);
    for (plx_unit_record *u = copy->units; u && u < copy->units + copy->n_units; u++)
        u->name = copy_text(u->name, &ok), u->note = copy_text(u->note, &ok);
    for (size_t i = 0; i < copy->n_sites; i++)
        copy->sites[i].name = copy_text(net->sites[i].name, &ok);
    for (size_t i = 0; i < copy->n_foreign; i++) copy->foreign[i] = copy_text(net->foreign[i], &ok);
    for (size_t i = 0; i < copy->n_attributes; i++)
        copy->attributes[i] = (plx_attribute){copy_text(net->attributes[i].key, &ok),
                                              copy_text(net->attributes[i].value, &ok)};
    for (plx_bundle *b = copy->bundles; b && b < copy->bundles + copy->n_bundles; b++) {
        size_t words = plx_bundle_size(b) / PLX_PANEL;
        b->sources = copy_bytes(b->sources, b->n_sources, sizeof *b->sources, &ok);
        b->targets = copy_bytes(b->targets, b->n_targets, sizeof *b->targets, &ok);
        b->absent = copy_bytes(b->absent, words, sizeof *b->absent, &ok);
        b->frozen = copy_bytes(b->frozen, words, sizeof *b->frozen, &ok);
    }
    if (!ok || !plx_params_fit(&copy->weights, &net->weights)) return false;
    plx_params_copy(&copy->weights, &net->weights);
    return true;
}

plx_status plx_snapshot_take(plx_net **snapshot, const plx_net *net, plx_error *err) {
    plx_net *copy;
    PLX_TRY(plx_net_create(&copy, err));
    if (!copy_net(copy, net)) {
        plx_net_destroy(copy);
        return plx_fail_memory(err);
    }
    plx_net_destroy(*snapshot);
    *snapshot = copy;
    return PLX_OK;
}

void plx_snapshot_swap(plx_net *snapshot, plx_net *net) {
    plx_net later = *net;
    *net = *snapshot, *snapshot = later;
    net->structure_version = later.structure_version + 1;
    net->naming_version = later.naming_version + 1;
    net->weights_version = later.weights_version + 1;
}

void plx_snapshot_restore(plx_net **snapshot, plx_net *net) {
    plx_snapshot_swap(*snapshot, net);
    plx_net_destroy(*snapshot);
    *snapshot = NULL;
}
