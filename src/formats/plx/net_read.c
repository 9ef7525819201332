#include <string.h>

#include "formats/plx/net.h"
#include "graph/spread.h"

/* Copies an element of a tensor, or leaves `value` as it is if the file has no such tensor. */
static void get(plx_tensor tensor, size_t index, void *value, size_t size) {
    if (tensor.bytes) memcpy(value, tensor.bytes + index * size, size);
}

static bool is_name(const json_t *name) {
    return !name || json_is_null(name) || json_is_string(name);
}

/* Whether two units differ at most in their place. */
static bool are_alike(plx_tensor units, plx_tensor initial, size_t a, size_t b) {
    plx_stored_unit stored[2] = {0};
    uint32_t initial_bits[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        get(units, i ? b : a, &stored[i], sizeof *stored);
        get(initial, i ? b : a, &initial_bits[i], sizeof *initial_bits);
    }
    return initial_bits[0] == initial_bits[1] &&
           !memcmp(&stored[0], &stored[1], offsetof(plx_stored_unit, x));
}

static plx_status read_units(plx_net *net, plx_container *file, json_t *activations,
                             json_t *outputs, json_t *names) {
    plx_tensor units, initial;
    plx_shape shape = {PLX_DTYPE_I32, PLX_ANY_ROWS, sizeof(plx_stored_unit) / sizeof(int32_t)};
    PLX_TRY(plx_tensor_find(file, &units, shape, true, "units"));
    PLX_TRY(plx_tensor_find(file, &initial, (plx_shape){PLX_DTYPE_F32, units.rows, 0}, true,
                            "units.initial"));
    if (!json_is_array(names) || json_array_size(names) > units.rows)
        return plx_damaged(file, "the names do not match the units");
    for (size_t u = 0, end; u < units.rows; u = end) {
        plx_stored_unit stored = {0};
        get(units, u, &stored, sizeof stored);
        plx_unit_spec spec = {
            .struct_size = sizeof spec,
            .role = (plx_role)stored.role,
            .frozen = stored.frozen,
            .activation = json_string_value(json_array_get(activations, (size_t)stored.activation)),
            .output = json_string_value(json_array_get(outputs, (size_t)stored.output)),
            .name = json_string_value(json_array_get(names, u)),
            .group = (uint32_t)stored.group,
            .x = stored.x,
            .y = stored.y,
            .z = stored.z};
        get(initial, u, &spec.initial, sizeof spec.initial);
        if (!spec.activation || !spec.output || !is_name(json_array_get(names, u)))
            return plx_damaged(file, "unit %zu lacks a function or a proper name", u);
        /* A layer is added at once, so that its functions are looked up once. */
        for (end = u + 1; u >= json_array_size(names) && end < units.rows; end++)
            if (!are_alike(units, initial, u, end)) break;
        PLX_TRY(plx_net_add_units(net, end - u, &spec, NULL, file->err));
        while (++u < end) {
            get(units, u, &stored, sizeof stored);
            net->units[u].x = stored.x;
            net->units[u].y = stored.y;
            net->units[u].z = stored.z;
        }
    }
    return PLX_OK;
}

static plx_status read_notes(plx_net *net, const plx_container *file, json_t *notes) {
    if (notes && (!json_is_array(notes) || json_array_size(notes) > net->n_units))
        return plx_damaged(file, "the notes do not match the units");
    for (size_t u = 0; u < json_array_size(notes); u++) {
        const json_t *note = json_array_get(notes, u);
        if (!is_name(note)) return plx_damaged(file, "the note of unit %zu is not text", u);
        if (json_is_string(note) && !(net->units[u].note = strdup(json_string_value(note))))
            return plx_fail_memory(file->err);
    }
    return PLX_OK;
}

static plx_status read_sites(plx_net *net, const plx_container *file, json_t *sites) {
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_int_t unit;
        json_t *name;
        const char *function;
        if (json_unpack(json_array_get(sites, i), "{sI so ss}", "unit", &unit, "name", &name,
                        "function", &function) != 0 ||
            !is_name(name) || (uint64_t)unit >= net->n_units)
            return plx_damaged(file, "site %zu is not properly described", i + 1);
        PLX_TRY(plx_net_add_site(net, (plx_unit)unit, json_string_value(name), function, NULL,
                                 file->err));
    }
    return PLX_OK;
}

static plx_status read_attributes(plx_net *net, const plx_container *file, json_t *attributes) {
    const char *key;
    json_t *value;
    json_object_foreach(attributes, key, value) {
        if (!json_is_string(value)) return plx_damaged(file, "an attribute is not text");
        PLX_TRY(plx_net_set_attribute(net, key, json_string_value(value), file->err));
    }
    return PLX_OK;
}

static plx_status read_singles(plx_net *net, plx_container *file) {
    plx_tensor links, sites, flags, windows;
    PLX_TRY(
        plx_tensor_find(file, &links, (plx_shape){PLX_DTYPE_U32, PLX_ANY_ROWS, 2}, false, "links"));
    size_t count = links.rows;
    PLX_TRY(
        plx_tensor_find(file, &sites, (plx_shape){PLX_DTYPE_U32, count, 0}, false, "links.sites"));
    PLX_TRY(
        plx_tensor_find(file, &flags, (plx_shape){PLX_DTYPE_U8, count, 0}, false, "links.flags"));
    PLX_TRY(plx_tensor_find(file, &windows, (plx_shape){PLX_DTYPE_F32, count, 2}, false,
                            "links.windows"));
    for (size_t i = 0; i < count; i++) {
        uint32_t ends[2] = {0}, site = 0;
        uint8_t flag = 0;
        plx_window window = {0, 0};
        plx_link link;
        get(links, i, ends, sizeof ends);
        get(sites, i, &site, sizeof site);
        get(flags, i, &flag, sizeof flag);
        get(windows, i, &window, sizeof window);
        if (flag & ~PLX_STORED_FROZEN) return plx_damaged(file, "link %zu has unknown flags", i);
        PLX_TRY(plx_net_add_link(net, ends[0], ends[1], site, 0, &link, file->err));
        if (flag) PLX_TRY(plx_net_freeze_link(net, link, true, file->err));
        if (window.centre != 0 || window.radius != 0)
            PLX_TRY(plx_net_set_window(net, link, window, file->err));
    }
    return PLX_OK;
}

static plx_status read_side(const plx_net *net, plx_container *file, size_t bundle,
                            const char *side, plx_unit **units, size_t *count) {
    plx_tensor tensor;
    PLX_TRY(plx_tensor_find(file, &tensor, (plx_shape){PLX_DTYPE_I32, PLX_ANY_ROWS, 0}, true,
                            "bundle%zu.%s", bundle, side));
    if (!tensor.rows) return plx_damaged(file, "bundle %zu has no %s", bundle, side);
    if (!(*units = plx_calloc(tensor.rows, sizeof **units))) return plx_fail_memory(file->err);
    *count = tensor.rows;
    get(tensor, 0, *units, tensor.rows * sizeof **units);
    for (size_t i = 0, least = 0; i < tensor.rows; i++) {
        if ((*units)[i] == PLX_NO_UNIT) continue;
        if ((*units)[i] < least || (*units)[i] >= net->n_units)
            return plx_damaged(file, "the %s of bundle %zu are not rising units", side, bundle);
        least = (*units)[i] + 1;
    }
    return PLX_OK;
}

static bool mark(const plx_bundle *bundle, uint16_t **mask, size_t index) {
    if (!*mask && !(*mask = plx_calloc(plx_bundle_size(bundle) / PLX_PANEL, sizeof **mask)))
        return false;
    plx_mask_put(*mask, index, true);
    return true;
}

static plx_status read_flags(plx_net *net, plx_container *file, plx_bundle *bundle, size_t number) {
    plx_tensor flags;
    PLX_TRY(plx_tensor_find(file, &flags,
                            (plx_shape){PLX_DTYPE_U8, bundle->n_sources, bundle->n_targets}, false,
                            "bundle%zu.flags", number));
    for (size_t s = 0; s < bundle->n_sources; s++)
        for (size_t t = 0; t < bundle->n_targets; t++) {
            size_t index = plx_panel_index(bundle->n_sources, s, t);
            uint8_t flag = flags.bytes ? *flags.bytes++ : 0;
            if (flag & ~(PLX_STORED_FROZEN | PLX_STORED_ABSENT))
                return plx_damaged(file, "bundle %zu has unknown flags", number);
            if (((flag & PLX_STORED_FROZEN) && !mark(bundle, &bundle->frozen, index)) ||
                ((flag & PLX_STORED_ABSENT) && !mark(bundle, &bundle->absent, index)))
                return plx_fail_memory(file->err);
            net->n_links += plx_bundle_has(bundle, s, t);
        }
    return PLX_OK;
}

/* plx_net_connect takes only whole ranges, so the record is filled in here. `room` is how many
 * more bundled weights the file is large enough to hold. */
static plx_status read_bundle(plx_net *net, plx_container *file, size_t *room) {
    size_t number = net->n_bundles;
    plx_floats *weights = &net->weights.part[PLX_BUNDLES];
    if (!plx_reserve(&net->bundles, &net->capacity.bundles, number + 1))
        return plx_fail_memory(file->err);
    plx_bundle *bundle = &net->bundles[net->n_bundles++];
    *bundle = (plx_bundle){.first = PLX_FIRST_BUNDLED + (plx_address)weights->count};
    PLX_TRY(read_side(net, file, number, "sources", &bundle->sources, &bundle->n_sources));
    PLX_TRY(read_side(net, file, number, "targets", &bundle->targets, &bundle->n_targets));
    if (bundle->n_sources > *room / bundle->n_targets ||
        plx_bundle_size(bundle) > PLX_MAX_BUNDLED - weights->count)
        return plx_damaged(file, "bundle %zu claims more links than the file holds", number);
    *room -= bundle->n_sources * bundle->n_targets;
    if (!plx_floats_resize(weights, weights->count + plx_bundle_size(bundle)))
        return plx_fail_memory(file->err);
    return read_flags(net, file, bundle, number);
}

static plx_status read_net(plx_net *net, plx_container *file, json_t *description) {
    json_t *activations, *outputs, *names, *sites, *attributes;
    json_int_t n_bundles;
    if (json_unpack(description, "{so so so so so sI}", "activations", &activations, "outputs",
                    &outputs, "unit_names", &names, "sites", &sites, "attributes", &attributes,
                    "bundles", &n_bundles) != 0 ||
        !json_is_array(sites) || !json_is_object(attributes) || n_bundles < 0)
        return plx_damaged(file, "its net is not properly described");
    net->keeps_foreign = true;
    PLX_TRY(read_units(net, file, activations, outputs, names));
    PLX_TRY(read_notes(net, file, json_object_get(description, "unit_notes")));
    PLX_TRY(read_sites(net, file, sites));
    net->keeps_foreign = false;
    PLX_TRY(read_attributes(net, file, attributes));
    PLX_TRY(read_singles(net, file));
    size_t room = file->size / sizeof(float);
    while (n_bundles--) PLX_TRY(read_bundle(net, file, &room));
    plx_net_spread(net, file->cluster);
    return plx_read_params(file, net, "weights", &net->weights);
}

plx_status plx_read_net(plx_net **out, plx_container *file, json_t *description) {
    PLX_TRY(plx_net_create(out, file->err));
    plx_status status = plx_container_blame_file(file, read_net(*out, file, description));
    if (status != PLX_OK) {
        plx_net_destroy(*out);
        *out = NULL;
    }
    return status;
}
