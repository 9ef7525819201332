/* Adding, finding, changing and removing links, single or in bundles. */
#include <string.h>

#include "core/error.h"
#include "core/options.h"
#include "graph/net.h"

static plx_unit *unit_range(plx_unit first, size_t count) {
    plx_unit *units = plx_calloc(count, sizeof *units);
    for (size_t i = 0; units && i < count; i++) units[i] = first + (plx_unit)i;
    return units;
}

static plx_status check_range(const plx_net *net, plx_unit first, size_t count, plx_error *err) {
    if (first <= net->n_units && count <= net->n_units - first) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "%zu units from %u on, but the net has only %zu", count,
                    first, net->n_units);
}

plx_status plx_net_connect(plx_net *net, plx_unit first_source, size_t n_sources,
                           plx_unit first_target, size_t n_targets, const float *weights,
                           plx_error *err) {
    PLX_TRY(check_range(net, first_source, n_sources, err));
    PLX_TRY(check_range(net, first_target, n_targets, err));
    if (!n_sources || !n_targets) return PLX_OK;
    plx_floats *part = &net->weights.part[PLX_BUNDLES];
    if (plx_padded(n_sources) > (PLX_MAX_BUNDLED - part->count) / plx_padded(n_targets))
        return plx_fail(err, PLX_ERR_LIMIT, "a net holds at most %u links in bundles",
                        PLX_MAX_BUNDLED);
    plx_bundle bundle = {.n_sources = n_sources,
                         .n_targets = n_targets,
                         .sources = unit_range(first_source, n_sources),
                         .targets = unit_range(first_target, n_targets),
                         .first = PLX_FIRST_BUNDLED + (plx_address)part->count};
    if (!bundle.sources || !bundle.targets ||
        !plx_reserve(&net->bundles, &net->capacity.bundles, net->n_bundles + 1) ||
        !plx_floats_resize(part, part->count + plx_bundle_size(&bundle))) {
        free(bundle.sources);
        free(bundle.targets);
        return plx_fail_memory(err);
    }
    for (size_t s = 0; weights && s < n_sources; s++)
        for (size_t t = 0; t < n_targets; t++)
            *plx_param(&net->weights, plx_bundle_address(&bundle, s, t)) = *weights++;
    net->bundles[net->n_bundles++] = bundle;
    net->n_links += n_sources * n_targets;
    net->structure_version++;
    return PLX_OK;
}

plx_status plx_net_add_link(plx_net *net, plx_unit source, plx_unit target, plx_site site,
                            float weight, plx_link *link, plx_error *err) {
    PLX_TRY(plx_net_check_unit(net, source, err));
    PLX_TRY(plx_net_check_unit(net, target, err));
    if (site && (site > net->n_sites || net->sites[site - 1].unit != target))
        return plx_fail(err, PLX_ERR_ARGUMENT, "unit %u has no site %u", target, site);
    size_t index = net->n_singles;
    if (index == PLX_MAX_SINGLES)
        return plx_fail(err, PLX_ERR_LIMIT, "a net holds at most %u single links", PLX_MAX_SINGLES);
    if (!plx_reserve(&net->singles, &net->capacity.singles, index + 1) ||
        !plx_floats_resize(&net->weights.part[PLX_SINGLES], index + 1))
        return plx_fail_memory(err);
    net->singles[index] =
        (plx_single){.source = source, .port = site ? site : target, .at_site = site != 0};
    net->weights.part[PLX_SINGLES].at[index] = weight;
    net->n_singles++;
    net->n_links++;
    net->structure_version++;
    if (link) *link = index + 1;
    return PLX_OK;
}

/* The bundle that holds an address within the bundled part. */
static plx_bundle *bundle_of(const plx_net *net, plx_address address) {
    size_t low = 0, high = net->n_bundles;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(net->bundles[middle].first <= address ? &low : &high) = middle;
    }
    return &net->bundles[low];
}

static uint64_t end_of_bundles(const plx_net *net) {
    return PLX_FIRST_BUNDLED + (uint64_t)net->weights.part[PLX_BUNDLES].count;
}

/* All but the weight; false where there is no link. */
static bool look_up(const plx_net *net, plx_link link, plx_link_info *info) {
    uint64_t address = link - 1;
    if (address < net->n_singles) {
        plx_single single = net->singles[address];
        if (single.removed) return false;
        info->source = single.source, info->target = plx_single_target(net, single);
        info->site = single.at_site ? single.port : 0, info->frozen = single.frozen;
        return true;
    }
    if (address < PLX_FIRST_BUNDLED || address >= end_of_bundles(net)) return false;
    const plx_bundle *bundle = bundle_of(net, (plx_address)address);
    size_t index = address - bundle->first, height = plx_padded(bundle->n_sources);
    size_t source = index / PLX_PANEL % height;
    size_t target = index / PLX_PANEL / height * PLX_PANEL + index % PLX_PANEL;
    if (source >= bundle->n_sources || target >= bundle->n_targets ||
        plx_mask_has(bundle->absent, index))
        return false;
    info->source = bundle->sources[source], info->target = bundle->targets[target];
    info->site = 0, info->frozen = plx_mask_has(bundle->frozen, index);
    return info->source != PLX_NO_UNIT && info->target != PLX_NO_UNIT;
}

static plx_status check_link(const plx_net *net, plx_link link, plx_error *err) {
    plx_link_info info;
    if (look_up(net, link, &info)) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the link does not exist, or has been removed");
}

plx_link plx_net_next_link(const plx_net *net, plx_link link) {
    plx_link_info info;
    for (uint64_t address = link;; address++) {
        if (address >= net->n_singles && address < PLX_FIRST_BUNDLED) address = PLX_FIRST_BUNDLED;
        if (address >= end_of_bundles(net)) return 0;
        if (look_up(net, address + 1, &info)) return address + 1;
    }
}

static size_t place_of(const plx_unit *units, size_t count, plx_unit unit) {
    size_t place = 0;
    while (place < count && units[place] != unit) place++;
    return place;
}

plx_link plx_net_find_link(const plx_net *net, plx_unit source, plx_unit target) {
    if (source >= net->n_units || target >= net->n_units) return 0;
    for (size_t i = 0; i < net->n_singles; i++) {
        plx_single single = net->singles[i];
        if (!single.removed && single.source == source && plx_single_target(net, single) == target)
            return i + 1;
    }
    for (size_t i = 0; i < net->n_bundles; i++) {
        const plx_bundle *bundle = &net->bundles[i];
        size_t s = place_of(bundle->sources, bundle->n_sources, source);
        size_t t = place_of(bundle->targets, bundle->n_targets, target);
        if (s == bundle->n_sources || t == bundle->n_targets) continue;
        plx_address address = plx_bundle_address(bundle, s, t);
        if (!plx_mask_has(bundle->absent, address - bundle->first)) return (plx_link)address + 1;
    }
    return 0;
}

plx_status plx_net_get_link(const plx_net *net, plx_link link, plx_link_info *info,
                            plx_error *err) {
    plx_link_info ours;
    memset(&ours, 0, sizeof ours);
    if (!look_up(net, link, &ours)) return check_link(net, link, err);
    ours.weight = *plx_param(&net->weights, (plx_address)(link - 1));
    return plx_options_write(info, &ours, err);
}

plx_status plx_net_set_weight(plx_net *net, plx_link link, float weight, plx_error *err) {
    PLX_TRY(check_link(net, link, err));
    *plx_param(&net->weights, (plx_address)(link - 1)) = weight;
    net->weights_version++;
    return PLX_OK;
}

static bool mark(const plx_bundle *bundle, uint16_t **mask, plx_address address, bool value) {
    if (!*mask && !(*mask = plx_calloc(plx_bundle_size(bundle) / PLX_PANEL, sizeof **mask)))
        return false;
    plx_mask_put(*mask, address - bundle->first, value);
    return true;
}

plx_status plx_net_freeze_link(plx_net *net, plx_link link, bool frozen, plx_error *err) {
    PLX_TRY(check_link(net, link, err));
    plx_address address = (plx_address)(link - 1);
    if (address < PLX_FIRST_BUNDLED) {
        net->singles[address].frozen = frozen;
    } else {
        plx_bundle *bundle = bundle_of(net, address);
        if (!mark(bundle, &bundle->frozen, address, frozen)) return plx_fail_memory(err);
    }
    net->structure_version++;
    return PLX_OK;
}

static void forget(plx_net *net, plx_address address) {
    *plx_param(&net->weights, address) = 0;
    net->n_links--;
}

plx_status plx_net_remove_link(plx_net *net, plx_link link, plx_error *err) {
    PLX_TRY(check_link(net, link, err));
    plx_address address = (plx_address)(link - 1);
    if (address < PLX_FIRST_BUNDLED) {
        net->singles[address].removed = true;
    } else {
        plx_bundle *bundle = bundle_of(net, address);
        if (!mark(bundle, &bundle->absent, address, true)) return plx_fail_memory(err);
    }
    forget(net, address);
    net->structure_version++;
    return PLX_OK;
}

plx_status plx_net_set_window(plx_net *net, plx_link link, plx_window window, plx_error *err) {
    PLX_TRY(check_link(net, link, err));
    if (link > net->n_singles)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a link in a bundle cannot have a window");
    if (!plx_reserve(&net->windows, &net->capacity.windows, link)) return plx_fail_memory(err);
    while (net->n_windows < link) net->windows[net->n_windows++] = (plx_window){0, 0};
    net->windows[link - 1] = window;
    return PLX_OK;
}

static void forget_bundled(plx_net *net, const plx_bundle *bundle, size_t s, size_t t) {
    plx_address address = plx_bundle_address(bundle, s, t);
    if (bundle->sources[s] != PLX_NO_UNIT && bundle->targets[t] != PLX_NO_UNIT &&
        !plx_mask_has(bundle->absent, address - bundle->first))
        forget(net, address);
}

static void renumber(plx_unit *units, size_t count, plx_unit gone) {
    for (size_t i = 0; i < count; i++)
        if (units[i] != PLX_NO_UNIT && units[i] >= gone)
            units[i] = units[i] == gone ? PLX_NO_UNIT : units[i] - 1;
}

void plx_net_unlink_unit(plx_net *net, plx_unit unit) {
    for (size_t i = 0; i < net->n_singles; i++) {
        plx_single *single = &net->singles[i];
        if (single->removed) continue;
        if (single->source == unit || plx_single_target(net, *single) == unit) {
            single->removed = true;
            forget(net, (plx_address)i);
        }
        if (single->source > unit) single->source--;
        if (!single->at_site && single->port > unit) single->port--;
    }
    for (size_t i = 0; i < net->n_bundles; i++) {
        plx_bundle *bundle = &net->bundles[i];
        size_t row = place_of(bundle->sources, bundle->n_sources, unit);
        for (size_t t = 0; row < bundle->n_sources && t < bundle->n_targets; t++)
            forget_bundled(net, bundle, row, t);
        renumber(bundle->sources, bundle->n_sources, unit);
        size_t column = place_of(bundle->targets, bundle->n_targets, unit);
        for (size_t s = 0; column < bundle->n_targets && s < bundle->n_sources; s++)
            forget_bundled(net, bundle, s, column);
        renumber(bundle->targets, bundle->n_targets, unit);
    }
}
