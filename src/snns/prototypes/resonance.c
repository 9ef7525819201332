/* SNNS's functions for ART1, ARTMAP and ART2. Each model's one function learns or recalls. */
#include <string.h>

#include "snns/prototypes/session.h"

static plx_status check_vigilances(const plx_prototypes *self, size_t count, plx_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!(self->p[i] >= 0 && self->p[i] <= 1))
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "the vigilance of %s must be from 0 to 1, not %g", self->call.function,
                            self->p[i]);
    return PLX_OK;
}

static plx_status initialise(plx_prototypes *self, bool has_map, plx_error *err) {
    plx_artmap *art = &self->artmap;
    for (int i = 0; i < (has_map ? 4 : 2); i++)
        if (!(self->p[i] > 0))
            return plx_fail(err, PLX_ERR_ARGUMENT, "%s of %s must be above 0, not %g",
                            i % 2 ? "gamma" : "beta", self->call.function, self->p[i]);
    PLX_TRY(plx_artmap_read(art, self->net, has_map, false, err));
    plx_art1_initialise(&art->a, self->p[0], self->p[1]);
    plx_art1_initialise(&art->b, self->p[2], self->p[3]);
    for (size_t i = 0; i < art->map.count; i++) art->map.at[i] = 1;
    return plx_artmap_write(art, self->net, err);
}

plx_status plx_snns_art1_weights(plx_prototypes *self, plx_error *err) {
    return initialise(self, false, err);
}
plx_status plx_snns_artmap_weights(plx_prototypes *self, plx_error *err) {
    return initialise(self, true, err);
}

static plx_status pass(plx_prototypes *self, bool has_map, plx_error *err) {
    plx_artmap *art = &self->artmap;
    bool learns = self->call.job == PLX_PROTOTYPES_LEARN, changed = false;
    PLX_TRY(check_vigilances(self, has_map ? 3 : 1, err));
    PLX_TRY(plx_artmap_read(art, self->net, has_map, true, err));
    for (size_t p = 0, category, partner; p < self->call.count; p++) {
        const float *x = self->call.inputs + p * self->net->n_inputs;
        size_t taken = plx_art1_present(&art->a, x);
        if (taken == art->a.width) taken += plx_art1_present(&art->b, x + taken);
        if (taken < art->a.width + art->b.width)
            return plx_fail(err, PLX_ERR_DATA,
                            "input %zu of pattern %zu is %g, but %s takes only 0 and 1", taken + 1,
                            p + 1, x[taken], self->call.function);
        if (learns) {
            PLX_TRY(plx_artmap_learn(art, self->p, &category, &changed, err));
            continue;
        }
        category = plx_artmap_search(art, self->p, &partner);
        plx_artmap_show(art, category, partner, self->activations.at);
        plx_prototypes_answer(self, p, self->activations.at);
    }
    return learns ? plx_artmap_write(art, self->net, err) : PLX_OK;
}

plx_status plx_snns_art1(plx_prototypes *self, plx_error *err) { return pass(self, false, err); }
plx_status plx_snns_artmap(plx_prototypes *self, plx_error *err) { return pass(self, true, err); }

plx_status plx_snns_art2_weights(plx_prototypes *self, plx_error *err) {
    float d = self->p[0], gamma = self->p[1];
    if (!(d > 0 && d < 1 && gamma >= 1))
        return plx_fail(
            err, PLX_ERR_ARGUMENT,
            "ART2_Weights needs d between 0 and 1 and a gamma of 1 or more, not %g and %g", d,
            gamma);
    PLX_TRY(plx_art2_read(&self->art2, self->net, err));
    plx_art2_initialise(&self->art2, d, gamma);
    return plx_art2_write(&self->art2, self->net, false, err);
}

plx_status plx_snns_art2(plx_prototypes *self, plx_error *err) {
    plx_art2 *art = &self->art2;
    bool learns = self->call.job == PLX_PROTOTYPES_LEARN;
    PLX_TRY(check_vigilances(self, 1, err));
    PLX_TRY(plx_art2_read(art, self->net, err));
    art->with = (plx_art2_parameters){self->p[0], self->p[1], self->p[2], self->p[3], self->p[4]};
    PLX_TRY(plx_art2_check(art, err));
    for (size_t p = 0, category; p < self->call.count; p++) {
        const float *x = self->call.inputs + p * self->net->n_inputs;
        if (learns) {
            PLX_TRY(plx_art2_learn(art, x, &category, err));
            continue;
        }
        plx_art2_show(art, x, plx_art2_search(art, x), self->activations.at, self->outputs.at);
        plx_prototypes_answer(self, p, self->outputs.at);
    }
    return learns ? plx_art2_write(art, self->net, true, err) : PLX_OK;
}

static plx_status lay_out(plx_net *net, const char *family, const size_t *sizes, plx_error *err) {
    enum { MAX_SIZE = 1 << 20 };
    bool has_map = strcmp(family, "ARTMAP") == 0, is_art2 = strcmp(family, "ART2") == 0;
    if (!has_map && !is_art2 && strcmp(family, "ART1") != 0)
        return plx_fail(err, PLX_ERR_ARGUMENT, "\"%.60s\" is not ART1, ART2 or ARTMAP", family);
    for (int i = 0; i < (has_map ? 4 : 2); i++)
        if (!sizes[i] || sizes[i] > MAX_SIZE)
            return plx_fail(err, PLX_ERR_ARGUMENT, "a layer of %s has 1 to %d units, not %zu",
                            family, MAX_SIZE, sizes[i]);
    plx_artmap art = {0};
    plx_art2 art2 = {0};
    plx_status status = is_art2 ? plx_art2_start(&art2, sizes[0], sizes[1], 0.9f, err)
                                : plx_artmap_start(&art, sizes[0], sizes[1], has_map ? sizes[2] : 0,
                                                   has_map ? sizes[3] : 0, 1, err);
    if (status == PLX_OK)
        status =
            is_art2 ? plx_art2_write(&art2, net, false, err) : plx_artmap_write(&art, net, err);
    plx_artmap_free(&art);
    plx_art2_free(&art2);
    return status;
}

plx_status plx_net_create_art(plx_net **out, const char *family, const size_t *sizes,
                              plx_error *err) {
    PLX_TRY(plx_net_create(out, err));
    plx_status status = lay_out(*out, family, sizes, err);
    if (status == PLX_OK) return PLX_OK;
    plx_net_destroy(*out);
    *out = NULL;
    return status;
}
