/* Commands that change the net. */
#include <stdlib.h>
#include <string.h>

#include "shell/shell.h"

enum { MOST_UNITS = 100000000 };

static const char *const answers[] = {"no", "yes", NULL};

static bool describe_unit(shell *sh, const line *l, plx_unit_spec *spec) {
    int role = (int)spec->role;
    if (option_of(l, "activation")) spec->activation = option_of(l, "activation");
    if (option_of(l, "output")) spec->output = option_of(l, "output");
    if (!take_word(sh, option_of(l, "role"), roles, &role)) return false;
    spec->role = (plx_role)role;
    return take_float(sh, option_of(l, "bias"), &spec->bias) &&
           take_float(sh, option_of(l, "initial"), &spec->initial);
}

static bool check_name(shell *sh, const char *name) {
    const plx_unit *units;
    size_t count;
    if (!*name || name[strcspn(name, ",&![] \t")] || strspn(name, "0123456789"))
        return refuse(
            sh, "\"%.80s\" is no name: one has no blank and none of ,&![] and starts with no digit",
            name);
    plx_status found = plx_simulation_select(sh->sim, name, &units, &count, &sh->err);
    return found == PLX_OK ? refuse(sh, "the name %.80s is taken", name) : found != PLX_ERR_MEMORY;
}

bool do_units(shell *sh, const line *l) {
    plx_unit_spec spec = {
        .struct_size = sizeof spec, .name = l->words[1], .activation = "identity"};
    uint64_t rows = 1, columns = 1;
    plx_unit first;
    char *times = l->n_words > 2 ? strchr(l->words[2], 'x') : NULL;
    if (times) *times = '\0';
    if (!check_name(sh, spec.name) || !describe_unit(sh, l, &spec) ||
        !take_whole(sh, times ? l->words[2] : NULL, MOST_UNITS, &rows) ||
        !take_whole(sh, times ? times + 1 : word_at(l, 2), MOST_UNITS, &columns) ||
        plx_net_add_units(net_of(sh), rows * columns, &spec, &first, &sh->err) != PLX_OK)
        return false;
    /* Below the unit before them, so that pictures show the groups apart. */
    int64_t top = first ? (int64_t)unit_spec(sh, first - 1).y + 1 : 0;
    if (top + (int64_t)rows > INT32_MAX) top = 0;
    for (size_t i = 0; i < rows * columns; i++) {
        spec.x = (int32_t)(i % columns), spec.y = (int32_t)(top + (int64_t)(i / columns));
        if (plx_net_set_unit(net_of(sh), first + (plx_unit)i, &spec, &sh->err) != PLX_OK)
            return false;
    }
    return true;
}

bool do_edit(shell *sh, const line *l) {
    const char *name = option_of(l, "name");
    if (!pick(sh, l->words[1], 0) || (name && !check_name(sh, name))) return false;
    for (size_t i = 0; i < sh->picked->count; i++) {
        plx_unit_spec spec = unit_spec(sh, sh->picked->units[i]);
        if (name) spec.name = name;
        if (!describe_unit(sh, l, &spec) ||
            plx_net_set_unit(net_of(sh), sh->picked->units[i], &spec, &sh->err) != PLX_OK)
            return false;
    }
    return true;
}

bool do_remove(shell *sh, const line *l) {
    if (sh->recording)
        return refuse(sh, "units cannot be removed while recording; `record off` ends that");
    bool ok = pick(sh, l->words[1], 0);
    for (size_t i = sh->picked->count; ok && i--;)
        ok = plx_net_remove_unit(net_of(sh), sh->picked->units[i], &sh->err) == PLX_OK;
    return ok;
}

bool do_site(shell *sh, const line *l) {
    bool ok = pick(sh, l->words[1], 0);
    for (size_t i = 0; ok && i < sh->picked->count; i++)
        ok = plx_net_add_site(net_of(sh), sh->picked->units[i], l->words[2], word_at(l, 3), NULL,
                              &sh->err) == PLX_OK;
    return ok;
}

static plx_unit_span span_of(shell *sh, selection s) {
    return (plx_unit_span){.count = s.count, .width = width_of(sh, s), .list = s.units};
}

static bool wire(shell *sh, const line *l, plx_wiring *wiring, const char *from, const char *to) {
    if (!pick(sh, from, 0) || !pick(sh, to, 1)) return false;
    wiring->struct_size = sizeof *wiring;
    wiring->sources = span_of(sh, sh->picked[0]), wiring->targets = span_of(sh, sh->picked[1]);
    wiring->site = option_of(l, "site");
    wiring->seed = plx_simulation_get_schedule(sh->sim)->seed;
    return plx_net_wire(net_of(sh), wiring, &sh->err) == PLX_OK;
}

bool do_wire(shell *sh, const line *l) {
    static const char *const patterns[] = {"full",  "one-to-one", "random",
                                           "field", "lateral",    NULL};
    int pattern = 0, self_links = 0;
    uint64_t fan_in = 0, size = 0, stride = 0;
    if (!take_word(sh, l->words[1], patterns, &pattern)) return false;
    plx_wiring wiring = {.pattern = (plx_wiring_pattern)pattern,
                         .weight = option_of(l, "spread")        ? 0
                                   : pattern == PLX_WIRE_LATERAL ? -1
                                                                 : 1};
    if (pattern == PLX_WIRE_LATERAL && l->n_words > 3)
        return refuse(sh, "lateral links lie within one selection");
    if (!take_number(sh, option_of(l, "weight"), &wiring.weight) ||
        !take_number(sh, option_of(l, "spread"), &wiring.spread) ||
        !take_number(sh, option_of(l, "density"), &wiring.density) ||
        !take_whole(sh, option_of(l, "fan-in"), MOST_UNITS, &fan_in) ||
        !take_whole(sh, option_of(l, "size"), MOST_UNITS, &size) ||
        !take_whole(sh, option_of(l, "stride"), MOST_UNITS, &stride) ||
        !take_word(sh, option_of(l, "self-links"), answers, &self_links))
        return false;
    wiring.fan_in = fan_in, wiring.size = size, wiring.stride = stride,
    wiring.self_links = self_links;
    return wire(sh, l, &wiring, l->words[2], l->words[l->n_words - 1]);
}

static plx_site find_site(shell *sh, plx_unit unit, const char *name) {
    plx_site site = plx_net_find_site(net_of(sh), unit, name);
    if (!site) refuse(sh, "unit %u has no site \"%.80s\"", unit, name);
    return site;
}

/* The link goes again if it cannot have its function. */
static bool add_link(shell *sh, const line *l, plx_unit source, plx_unit target, float weight,
                     float data) {
    const char *site_name = option_of(l, "site");
    plx_site site = site_name ? find_site(sh, target, site_name) : 0;
    plx_link link;
    if ((site_name && !site) ||
        plx_net_add_link(net_of(sh), source, target, site, weight, &link, &sh->err) != PLX_OK)
        return false;
    if (plx_simulation_attach(sh->sim, PLX_ON_LINK, link, option_of(l, "function"), &sh->err) ==
            PLX_OK &&
        (data == 0 ||
         plx_simulation_write(sh->sim, PLX_LINK_DATA, link, 1, &data, &sh->err) == PLX_OK))
        return true;
    plx_net_remove_link(net_of(sh), link, NULL);
    return false;
}

bool do_link(shell *sh, const line *l) {
    float weight = 1, data = 0;
    int both = 0;
    bool ok = pick(sh, l->words[1], 0) && pick(sh, l->words[2], 1) &&
              take_float(sh, word_at(l, 3), &weight) &&
              take_float(sh, option_of(l, "data"), &data) &&
              take_word(sh, option_of(l, "both-ways"), answers, &both);
    selection from = sh->picked[0], to = sh->picked[1];
    for (size_t t = 0; ok && option_of(l, "site") && t < to.count; t++)
        ok = find_site(sh, to.units[t], option_of(l, "site"));
    for (size_t t = 0; ok && t < to.count; t++)
        for (size_t s = 0; ok && s < from.count; s++)
            ok = add_link(sh, l, from.units[s], to.units[t], weight, data) &&
                 (!both || add_link(sh, l, to.units[t], from.units[s], weight, data));
    return ok;
}

/* Gives the links from one selection to another a weight, or without one removes them. */
static bool change_links(shell *sh, const line *l, const float *weight) {
    size_t n_found = 0;
    bool ok = pick(sh, l->words[1], 0) && pick(sh, l->words[2], 1);
    for (plx_link link = 0; ok && (link = plx_net_next_link(net_of(sh), link));) {
        plx_link_info info = link_info(sh, link);
        if (!holds(sh->picked[0], info.source) || !holds(sh->picked[1], info.target)) continue;
        ok = (weight ? plx_net_set_weight(net_of(sh), link, *weight, &sh->err)
                     : plx_net_remove_link(net_of(sh), link, &sh->err)) == PLX_OK;
        n_found++;
    }
    return ok && (n_found ||
                  refuse(sh, "there is no link from %.80s to %.80s", l->words[1], l->words[2]));
}

bool do_weight(shell *sh, const line *l) {
    float weight = 0;
    return take_float(sh, l->words[3], &weight) && change_links(sh, l, &weight);
}

bool do_unlink(shell *sh, const line *l) { return change_links(sh, l, NULL); }

bool do_edges(shell *sh, const line *l) {
    plx_unit_spec fresh = {.struct_size = sizeof fresh, .activation = "identity"};
    plx_data_options reading = {.struct_size = sizeof reading, .listener = console};
    plx_edges *edges;
    int both = 0, header = -1;
    size_t n_before = plx_net_unit_count(net_of(sh));
    if (!describe_unit(sh, l, &fresh) ||
        !take_word(sh, option_of(l, "both-ways"), answers, &both) ||
        !take_word(sh, option_of(l, "header"), answers, &header))
        return false;
    reading.header = header < 0 ? PLX_HEADER_DETECT
                     : header   ? PLX_HEADER_PRESENT
                                : PLX_HEADER_ABSENT;
    bool ok = plx_edges_open(&edges, l->words[1], &reading, &sh->err) == PLX_OK &&
              plx_net_wire_edges(net_of(sh), edges, both, &fresh, &sh->err) == PLX_OK;
    if (ok)
        note("edges: %zu; new units: %zu", edges->n_edges,
             plx_net_unit_count(net_of(sh)) - n_before);
    plx_edges_destroy(edges);
    return ok;
}

bool do_randomize(shell *sh, const line *l) {
    float range = 0;
    return take_float(sh, word_at(l, 1), &range) &&
           plx_net_randomize(net_of(sh), plx_simulation_get_schedule(sh->sim)->seed, range,
                             &sh->err) == PLX_OK;
}

bool do_set(shell *sh, const line *l) {
    return plx_simulation_name_set(sh->sim, l->words[1], l->words[2], &sh->err) == PLX_OK;
}

bool do_states(shell *sh, const line *l) {
    for (uint32_t i = 1; i < l->n_words; i++)
        if (plx_simulation_name_state(sh->sim, i - 1, l->words[i], &sh->err) != PLX_OK)
            return false;
    return true;
}
