#include "formats/plx/net.h"

enum { N_FUNCTIONS = UINT16_MAX + 1 };

static json_t *name_or_null(const char *name) { return name ? json_string(name) : json_null(); }

/* Files name their functions, so the tables may be reordered. `places` counts from 1 meanwhile. */
static bool list_function(const plx_net *net, plx_entry_fn table, plx_function function,
                          int32_t *places, json_t *names) {
    if (places[function]) return true;
    places[function] = (int32_t)json_array_size(names) + 1;
    return !json_array_append_new(names, json_string(plx_net_function_name(net, table, function)));
}

static bool describe_units(plx_net_image *image) {
    const plx_net *net = image->net;
    json_t *activations = json_object_get(image->description, "activations");
    json_t *outputs = json_object_get(image->description, "outputs");
    json_t *names = json_object_get(image->description, "unit_names");
    size_t n_named = net->n_units;
    while (n_named && !net->units[n_named - 1].name) n_named--;
    for (size_t u = 0; u < net->n_units; u++) {
        const plx_unit_record *unit = &net->units[u];
        if (!list_function(net, plx_activation_entry, unit->activation, image->activations,
                           activations) ||
            !list_function(net, plx_output_entry, unit->output, image->outputs, outputs) ||
            (u < n_named && json_array_append_new(names, name_or_null(unit->name))))
            return false;
    }
    return true;
}

/* The key is left out if no unit has a note. */
static bool describe_notes(plx_net_image *image) {
    const plx_net *net = image->net;
    size_t count = net->n_units;
    while (count && !net->units[count - 1].note) count--;
    if (count && json_object_set_new(image->description, "unit_notes", json_array())) return false;
    json_t *notes = json_object_get(image->description, "unit_notes");
    for (size_t u = 0; u < count; u++)
        if (json_array_append_new(notes, name_or_null(net->units[u].note))) return false;
    return true;
}

static bool describe_sites(plx_net_image *image) {
    const plx_net *net = image->net;
    json_t *sites = json_object_get(image->description, "sites");
    for (size_t i = 0; i < net->n_sites; i++) {
        const plx_site_record *site = &net->sites[i];
        if (site->unit == PLX_NO_UNIT) continue;
        if (json_array_append_new(
                sites, json_pack("{sI so ss}", "unit", (json_int_t)site->unit, "name",
                                 name_or_null(site->name), "function",
                                 plx_net_function_name(net, plx_site_entry, site->function))))
            return false;
        image->sites[i + 1] = (uint32_t)json_array_size(sites);
    }
    return true;
}

static bool describe_attributes(plx_net_image *image) {
    json_t *attributes = json_object_get(image->description, "attributes");
    for (size_t i = 0; i < image->net->n_attributes; i++) {
        plx_attribute attribute = image->net->attributes[i];
        if (json_object_set_new(attributes, attribute.key, json_string(attribute.value)))
            return false;
    }
    return true;
}

static void survey_singles(plx_net_image *image) {
    const plx_net *net = image->net;
    for (size_t i = 0; i < net->n_singles; i++) {
        if (net->singles[i].removed) continue;
        plx_window window = plx_net_window(net, (plx_address)i);
        image->n_singles++;
        image->has_sites |= net->singles[i].at_site;
        image->has_frozen |= net->singles[i].frozen;
        image->has_windows |= window.centre != 0 || window.radius != 0;
    }
}

plx_status plx_net_image_make(plx_net_image *image, const plx_net *net, plx_error *err) {
    *image = (plx_net_image){.net = net};
    image->activations = plx_arena_alloc(&image->arena, N_FUNCTIONS, sizeof(int32_t));
    image->outputs = plx_arena_alloc(&image->arena, N_FUNCTIONS, sizeof(int32_t));
    image->sites = plx_arena_alloc(&image->arena, net->n_sites + 1, sizeof(uint32_t));
    image->description =
        json_pack("{s[] s[] s[] s[] s{} sI}", "activations", "outputs", "unit_names", "sites",
                  "attributes", "bundles", (json_int_t)net->n_bundles);
    if (image->arena.failed || !image->description) return plx_fail_memory(err);
    if (!describe_units(image) || !describe_notes(image) || !describe_sites(image) ||
        !describe_attributes(image))
        return plx_fail(err, PLX_ERR_ARGUMENT, "a name or attribute of the net is not UTF-8");
    survey_singles(image);
    return PLX_OK;
}

void plx_net_image_free(plx_net_image *image) {
    json_decref(image->description);
    plx_arena_free(&image->arena);
}

static void write_units(plx_tensor_writer *writer, const plx_net_image *image) {
    const plx_net *net = image->net;
    const plx_unit_record *end = net->units ? net->units + net->n_units : NULL;
    plx_shape shape = {PLX_DTYPE_I32, net->n_units, sizeof(plx_stored_unit) / sizeof(int32_t)};
    if (plx_tensor_begin(writer, shape, "units"))
        for (const plx_unit_record *unit = net->units; unit != end; unit++) {
            plx_stored_unit stored = {.role = unit->role,
                                      .frozen = unit->frozen,
                                      .activation = image->activations[unit->activation] - 1,
                                      .output = image->outputs[unit->output] - 1,
                                      .group = (int32_t)unit->group,
                                      .x = unit->x,
                                      .y = unit->y,
                                      .z = unit->z};
            plx_tensor_put(writer, &stored, sizeof stored);
        }
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, net->n_units, 0}, "units.initial"))
        for (const plx_unit_record *unit = net->units; unit != end; unit++)
            plx_tensor_put(writer, &unit->initial, sizeof unit->initial);
}

static void write_singles(plx_tensor_writer *writer, const plx_net_image *image) {
    const plx_net *net = image->net;
    const plx_single *singles = net->singles;
    size_t count = image->n_singles;
    if (count && plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_U32, count, 2}, "links"))
        for (size_t i = 0; i < net->n_singles; i++) {
            if (singles[i].removed) continue;
            uint32_t ends[] = {singles[i].source, plx_single_target(net, singles[i])};
            plx_tensor_put(writer, ends, sizeof ends);
        }
    if (image->has_sites &&
        plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_U32, count, 0}, "links.sites"))
        for (size_t i = 0; i < net->n_singles; i++)
            if (!singles[i].removed)
                plx_tensor_put(writer, &image->sites[singles[i].at_site ? singles[i].port : 0],
                               sizeof(uint32_t));
    if (image->has_frozen &&
        plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_U8, count, 0}, "links.flags"))
        for (size_t i = 0; i < net->n_singles; i++)
            if (!singles[i].removed)
                plx_tensor_put(writer, &(uint8_t){singles[i].frozen ? PLX_STORED_FROZEN : 0}, 1);
    if (image->has_windows &&
        plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, count, 2}, "links.windows"))
        for (size_t i = 0; i < net->n_singles; i++) {
            plx_window window = plx_net_window(net, (plx_address)i);
            if (!singles[i].removed) plx_tensor_put(writer, &window, sizeof window);
        }
}

static void write_bundle(plx_tensor_writer *writer, const plx_bundle *bundle, size_t number) {
    size_t height = bundle->n_sources, width = bundle->n_targets;
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_I32, height, 0}, "bundle%zu.sources",
                         number))
        plx_tensor_put(writer, bundle->sources, height * sizeof(plx_unit));
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_I32, width, 0}, "bundle%zu.targets", number))
        plx_tensor_put(writer, bundle->targets, width * sizeof(plx_unit));
    if (!(bundle->absent || bundle->frozen) ||
        !plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_U8, height, width}, "bundle%zu.flags",
                          number))
        return;
    for (size_t s = 0; s < height; s++)
        for (size_t t = 0; t < width; t++) {
            size_t index = plx_panel_index(height, s, t);
            uint8_t flags = (plx_mask_has(bundle->frozen, index) ? PLX_STORED_FROZEN : 0) |
                            (plx_mask_has(bundle->absent, index) ? PLX_STORED_ABSENT : 0);
            plx_tensor_put(writer, &flags, 1);
        }
}

void plx_write_net(plx_tensor_writer *writer, const plx_net_image *image) {
    write_units(writer, image);
    write_singles(writer, image);
    for (size_t b = 0; b < image->net->n_bundles; b++)
        write_bundle(writer, &image->net->bundles[b], b);
    plx_write_params(writer, image, "weights", &image->net->weights);
}
