/* Copying a net, and numbering its links. */
#include <string.h>

#include "workbench/session.h"

plx_status copy_link(plx_net *to, const plx_net *from, const plx_link_info *link, plx_error *err) {
    plx_site site = 0;
    plx_link made;
    if (link->site) {
        plx_site_info info = {.struct_size = sizeof info};
        TRY(plx_net_get_site(from, link->site, &info, err));
        if (!(site = plx_net_find_site(to, link->target, info.name)))
            TRY(plx_net_add_site(to, link->target, info.name, info.function, &site, err));
    }
    TRY(plx_net_add_link(to, link->source, link->target, site, (float)link->weight, &made, err));
    return link->frozen ? plx_net_freeze_link(to, made, true, err) : PLX_OK;
}

static plx_status fill(plx_net *copy, const plx_net *net, plx_error *err) {
    static const char *const keys[] = {"name", "rule", "update", "update-parameter"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        TRY(plx_net_set_attribute(copy, keys[i], plx_net_attribute(net, keys[i]), err));
    for (plx_unit u = 0; u < plx_net_unit_count(net); u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        TRY(plx_net_get_unit(net, u, &unit, err));
        TRY(plx_net_add_units(copy, 1, &unit, NULL, err));
    }
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        plx_link_info info = {.struct_size = sizeof info};
        TRY(plx_net_get_link(net, link, &info, err));
        TRY(copy_link(copy, net, &info, err));
    }
    return PLX_OK;
}

plx_status copy_net(plx_net **out, const plx_net *net, plx_error *err) {
    TRY(plx_net_create(out, err));
    plx_status status = fill(*out, net, err);
    if (status != PLX_OK) plx_net_destroy(*out), *out = NULL;
    return status;
}

/* Some rules add and remove units and links as they learn. */
void describe_shape(const session *s, char shape[64]) {
    const plx_net *net = s->model && !is_bag(s->model) ? plx_model_net(s->model) : NULL;
    snprintf(shape, 64, "%u.%zu.%zu", s->revision, net ? plx_net_unit_count(net) : 0,
             net ? plx_net_link_count(net) : 0);
}

void forget_links(session *s) {
    free(s->links);
    s->links = NULL;
}

plx_status list_links(session *s, plx_error *err) {
    const plx_net *net = plx_model_net(s->model);
    size_t count = plx_net_link_count(net);
    char shape[sizeof s->links_shape];
    if (is_bag(s->model))
        return refuse(err, "this model is many nets, which are not drawn; the kind mlp is one");
    if (count > MAX_DRAWN_LINKS || plx_net_unit_count(net) > MAX_DRAWN_UNITS)
        return refuse(err, "a net of over %d units or %d links trains, but is not drawn or edited",
                      MAX_DRAWN_UNITS, MAX_DRAWN_LINKS);
    describe_shape(s, shape);
    if (s->links && strcmp(shape, s->links_shape) == 0) return PLX_OK;
    forget_links(s);
    if (!(s->links = calloc(count + 1, sizeof *s->links))) return out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        s->links[i] = plx_net_next_link(net, i ? s->links[i - 1] : 0);
    memcpy(s->links_shape, shape, sizeof shape);
    return PLX_OK;
}
