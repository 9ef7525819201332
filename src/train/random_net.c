#include "train/random_net.h"

#include "core/error.h"
#include "graph/head.h"
#include "math/activations.h"
#include "math/philox.h"

enum { MAX_LAYERS = 5, PROBE_INPUTS = 5 };

typedef struct builder {
    plx_net *net;
    plx_random random;
    plx_unit first[MAX_LAYERS + 1]; /* of each layer, then the end */
} builder;

static uint32_t below(builder *self, uint32_t limit) {
    return plx_random_below(&self->random, limit);
}

static bool one_in(builder *self, uint32_t odds) { return below(self, odds) == 0; }

static plx_status add_layer(builder *self, plx_role role, plx_error *err) {
    static const char *const smooth[] = {"logistic", "tanh", "sine", "identity", "elliott"};
    size_t count = 1 + below(self, one_in(self, 3) ? 8 : 90);
    bool is_mixed = one_in(self, 4), is_softmax = role == PLX_OUTPUT && one_in(self, 3);
    plx_unit_spec spec = {.struct_size = sizeof spec};
    for (size_t i = 0; i < count; i++) {
        if (!i || is_mixed) spec.activation = smooth[below(self, PLX_COUNT_OF(smooth))];
        if (is_softmax) spec.activation = "softmax", spec.group += is_mixed && one_in(self, 8);
        spec.role = is_mixed && role == PLX_HIDDEN && one_in(self, 10) ? PLX_CONSTANT : role;
        spec.frozen = is_mixed && one_in(self, 10);
        spec.initial = plx_random_signed(&self->random);
        PLX_TRY(plx_net_add_units(self->net, 1, &spec, NULL, err));
    }
    return PLX_OK;
}

static plx_status link_singly(builder *self, size_t from, size_t to, plx_error *err) {
    uint32_t odds = 1 + below(self, 12);
    for (plx_unit target = self->first[to]; target < self->first[to + 1]; target++) {
        plx_site site = 0;
        if (one_in(self, 10)) PLX_TRY(plx_net_add_site(self->net, target, NULL, NULL, &site, err));
        for (plx_unit source = self->first[from]; source < self->first[from + 1]; source++)
            for (int copies = one_in(self, odds) ? 1 + one_in(self, 100) : 0; copies--;)
                PLX_TRY(plx_net_add_link(self->net, source, target, site, 0, NULL, err));
    }
    return PLX_OK;
}

static plx_status link_layers(builder *self, size_t from, size_t to, plx_error *err) {
    if (one_in(self, 3)) return link_singly(self, from, to, err);
    const plx_unit *first = self->first;
    return plx_net_connect(self->net, first[from], first[from + 1] - first[from], first[to],
                           first[to + 1] - first[to], NULL, err);
}

static plx_status build(builder *self, uint64_t seed, plx_error *err) {
    plx_net *net = self->net;
    size_t n_layers = 2 + below(self, MAX_LAYERS - 1);
    for (size_t layer = 0; layer < n_layers; layer++) {
        PLX_TRY(add_layer(self,
                          !layer                 ? PLX_INPUT
                          : layer + 1 < n_layers ? PLX_HIDDEN
                                                 : PLX_OUTPUT,
                          err));
        self->first[layer + 1] = (plx_unit)net->n_units;
        for (size_t from = 0; from < layer; from++)
            if (from + 1 == layer || one_in(self, 4)) PLX_TRY(link_layers(self, from, layer, err));
    }
    PLX_TRY(plx_net_randomize(net, seed, 0, err));
    if (!one_in(self, 3)) return PLX_OK;
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        if (one_in(self, 20))
            PLX_TRY(plx_net_freeze_link(net, link, true, err));
        else if (one_in(self, 20))
            PLX_TRY(plx_net_remove_link(net, link, err));
    }
    return PLX_OK;
}

static plx_status add_probe(builder *self, size_t activation, size_t index, plx_error *err) {
    plx_net *net = self->net;
    plx_unit unit, reader = 1 + PROBE_INPUTS;
    plx_site site = 0;
    plx_unit_spec spec = {.struct_size = sizeof spec,
                          .role = PLX_OUTPUT,
                          .activation = plx_activation_entry(activation)->name,
                          .output = plx_output_entry(index % PLX_N_OUTPUTS)->name,
                          .bias = 0.25f + fabsf(plx_random_signed(&self->random))};
    PLX_TRY(plx_net_add_units(net, 1, &spec, &unit, err));
    if (index)
        PLX_TRY(plx_net_add_site(net, unit, index % 2 ? "Inhibit" : NULL,
                                 plx_site_entry(index - 1)->name, &site, err));
    for (plx_unit source = 0; source <= PROBE_INPUTS; source++)
        PLX_TRY(plx_net_add_link(net, source, unit, source % 2 ? site : 0,
                                 0.1f + fabsf(plx_random_signed(&self->random)), NULL, err));
    if (plx_is_softmax(&net->units[unit])) return PLX_OK;
    return plx_net_add_link(net, unit, reader, 0, 0.1f, NULL, err);
}

static plx_status build_probes(builder *self, size_t activation, plx_error *err) {
    plx_unit_spec spec = {.struct_size = sizeof spec, .role = PLX_INPUT, .output = "clip-01"};
    PLX_TRY(plx_net_add_units(self->net, PROBE_INPUTS, &spec, NULL, err));
    spec.role = PLX_CONSTANT, spec.initial = 0.75f;
    PLX_TRY(plx_net_add_units(self->net, 1, &spec, NULL, err));
    spec.role = PLX_OUTPUT, spec.output = NULL;
    PLX_TRY(plx_net_add_units(self->net, 1, &spec, NULL, err));
    for (size_t i = 0; i <= PLX_SITE_RECIPROCAL + 1; i++)
        PLX_TRY(add_probe(self, activation, i, err));
    return PLX_OK;
}

static plx_status make(plx_net **out, uint64_t seed, bool probes, plx_error *err) {
    builder self = {.random = plx_random_start(seed, PLX_DRAW_CHECKS, 0)};
    *out = NULL;
    PLX_TRY(plx_net_create(&self.net, err));
    plx_status st = probes ? build_probes(&self, seed, err) : build(&self, seed, err);
    if (st == PLX_OK)
        *out = self.net;
    else
        plx_net_destroy(self.net);
    return st;
}

plx_status plx_random_net(plx_net **out, uint64_t seed, plx_error *err) {
    return make(out, seed, false, err);
}

plx_status plx_probe_net(plx_net **out, uint64_t activation, plx_error *err) {
    return make(out, activation, true, err);
}
