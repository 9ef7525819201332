/* Before a .net file is written: whether SNNS can hold the net, and what it is to call things. */
#include "core/json.h"
#include "snns/files/net_writer.h"

static bool is_name(const char *text) {
    return text && plx_is_snns_word(plx_span_of(text)) && plx_is_utf8(text);
}

static bool is_softmax(plx_function function) {
    const plx_activation *activation = plx_activation_at(function);
    return activation && activation->extra == PLX_EXTRA_SOFTMAX;
}

const char *plx_snns_function_name(const plx_net *net, plx_entry_fn table, plx_function function) {
    if (table == plx_activation_entry && is_softmax(function)) return "Act_IdentityPlusBias";
    if (function < PLX_FOREIGN) return table(function)->snns_name;
    const char *name = plx_net_function_name(net, table, function);
    return is_name(name) ? name : NULL;
}

static plx_status check_function(const plx_net *net, plx_unit unit, plx_entry_fn table,
                                 plx_function function, plx_error *err) {
    if (plx_snns_function_name(net, table, function)) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "SNNS has no function like %.80s, which unit %u uses; train with one that it "
                    "has, such as --activation logistic",
                    plx_net_function_name(net, table, function), unit + 1);
}

static plx_status check_units(plx_net_writer *writer, plx_error *err) {
    const plx_net *net = writer->net;
    const plx_listener *listener = &writer->options->listener;
    size_t n_softmax = 0, n_frozen = 0;
    for (plx_unit u = 0; u < net->n_units; u++) {
        const plx_unit_record *unit = &net->units[u];
        size_t count = plx_fan_in_list(&writer->index, u), n_sites = 0;
        PLX_TRY(check_function(net, u, plx_activation_entry, unit->activation, err));
        PLX_TRY(check_function(net, u, plx_output_entry, unit->output, err));
        for (plx_site site = unit->first_site; site; site = net->sites[site - 1].next, n_sites++)
            PLX_TRY(check_function(net, u, plx_site_entry, net->sites[site - 1].function, err));
        if (n_sites > PLX_SNNS_MOST_SITES || (n_sites && count && !writer->index.list[0].site))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "in a .net file a unit has either direct links or up to %d sites, but "
                            "unit %u has more",
                            PLX_SNNS_MOST_SITES, u + 1);
        for (size_t i = 0; i < count; i++) n_frozen += writer->index.list[i].frozen;
        n_softmax += is_softmax(unit->activation);
    }
    if (n_softmax)
        plx_tell(listener, PLX_WARNING,
                 "SNNS has no softmax, so %zu outputs give the scores before it: the greatest is "
                 "still the answer, but they are not probabilities",
                 n_softmax);
    if (n_frozen)
        plx_tell(listener, PLX_WARNING, "SNNS cannot freeze single links, so %zu will learn there",
                 n_frozen);
    return PLX_OK;
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool is_good_type(const plx_net_writer *writer, json_t *type) {
    const json_t *sites = json_object_get(type, "sites");
    for (size_t i = 0; i < json_array_size(sites); i++)
        if (!json_object_get(writer->sites, json_string_value(json_array_get(sites, i))))
            return false;
    return sites && is_name(json_string_value(json_object_get(type, "activation"))) &&
           is_name(json_string_value(json_object_get(type, "output")));
}

/* Anyone may have set the attribute, so only its sound rows are taken. */
static bool copy_tables(plx_net_writer *writer) {
    const char *name;
    json_t *row;
    json_object_foreach(json_object_get(writer->tables, "sites"), name, row) {
        if (is_name(name) && is_name(json_string_value(row)) &&
            json_object_set(writer->sites, name, row))
            return false;
    }
    json_object_foreach(json_object_get(writer->tables, "types"), name, row) {
        if (is_name(name) && is_good_type(writer, row) && json_object_set(writer->types, name, row))
            return false;
    }
    return true;
}

/* In SNNS a site's name stands for its function, and a unit has each name once. `owners` has the
 * last unit to take each name. A site whose name will not do is called after its handle. */
static bool name_site(plx_net_writer *writer, plx_site handle, json_t *owners) {
    const plx_site_record *site = &writer->net->sites[handle - 1];
    const char *function = plx_snns_function_name(writer->net, plx_site_entry, site->function);
    const char *name = site->name;
    char made_up[40];
    for (unsigned attempt = 0;; attempt++, name = made_up) {
        const json_t *known = json_object_get(writer->sites, name);
        if (is_name(name) && (!known || is_text(known, function)) &&
            json_integer_value(json_object_get(owners, name)) != site->unit + 1)
            break;
        snprintf(made_up, sizeof made_up, "site%u_%u", handle, attempt);
    }
    if (json_object_set_new(writer->sites, name, json_string(function)) ||
        json_object_set_new(owners, name, json_integer(site->unit + 1)))
        return false;
    writer->site_names[handle] = json_object_iter_key(json_object_iter_at(writer->sites, name));
    return true;
}

static bool name_sites(plx_net_writer *writer) {
    const plx_net *net = writer->net;
    json_t *owners = json_object();
    bool fine = owners != NULL;
    for (size_t u = 0; u < net->n_units; u++)
        for (plx_site site = net->units[u].first_site; site; site = net->sites[site - 1].next)
            fine = fine && name_site(writer, site, owners);
    json_decref(owners);
    return fine;
}

plx_span plx_snns_fitting_type(const plx_net_writer *writer, plx_unit number) {
    const plx_net *net = writer->net;
    const plx_unit_record *unit = &net->units[number];
    plx_span name = plx_snns_get_note(unit).type, none = plx_span_of("");
    if (plx_span_empty(name)) return none;
    const json_t *type = json_object_getn(writer->types, name.at, plx_span_length(name));
    const json_t *sites = json_object_get(type, "sites");
    size_t n_left = json_array_size(sites);
    for (plx_site site = unit->first_site; site; site = net->sites[site - 1].next)
        if (!n_left || !is_text(json_array_get(sites, --n_left), writer->site_names[site]))
            return none;
    bool fits = !n_left &&
                is_text(json_object_get(type, "activation"),
                        plx_snns_function_name(net, plx_activation_entry, unit->activation)) &&
                is_text(json_object_get(type, "output"),
                        plx_snns_function_name(net, plx_output_entry, unit->output));
    return fits ? name : none;
}

plx_status plx_net_writer_prepare(plx_net_writer *writer, plx_error *err) {
    const plx_net *net = writer->net;
    plx_unit source, target;
    PLX_TRY(plx_snns_find_twins(net, &source, &target, err));
    if (target != PLX_NO_UNIT)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "SNNS allows one link between two units, but %u and %u have more",
                        source + 1, target + 1);
    PLX_TRY(plx_fan_in_build(&writer->index, net, err));
    PLX_TRY(check_units(writer, err));
    const char *tables = plx_net_attribute(net, PLX_SNNS_TABLES);
    PLX_TRY(plx_json_parse(&writer->tables, tables, tables ? strlen(tables) : 0, err));
    writer->defaults = plx_snns_get_defaults(writer->tables);
    writer->sites = json_object(), writer->types = json_object();
    writer->site_names = plx_calloc(net->n_sites + 1, sizeof *writer->site_names);
    if (!writer->sites || !writer->types || !writer->site_names || !copy_tables(writer) ||
        !name_sites(writer))
        return plx_fail_memory(err);
    return PLX_OK;
}

void plx_net_writer_free(plx_net_writer *writer) {
    plx_fan_in_free(&writer->index);
    json_decref(writer->tables);
    json_decref(writer->sites);
    json_decref(writer->types);
    free(writer->site_names);
}
