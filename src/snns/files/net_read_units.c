/* The rows of a .net file that describe units: sites, types, defaults, and what is said of each. */
#include <math.h>

#include "snns/files/net_reader.h"

/* Each of these leaves the value as it is if the cell is empty and `optional`. */
static plx_status read_real(plx_net_reader *reader, plx_span cell, bool optional, float *value) {
    plx_span rest = cell;
    char point = memchr(cell.at, ',', plx_span_length(cell)) ? ',' : '.';
    if (optional && plx_span_empty(cell)) return PLX_OK;
    if (plx_take_real(&rest, point, value) && plx_span_empty(rest)) return PLX_OK;
    return plx_expected(&reader->in, "a number", cell);
}

static plx_status read_kind(plx_net_reader *reader, plx_span cell, bool optional, int *kind) {
    if (optional && plx_span_empty(cell)) return PLX_OK;
    for (*kind = 1; *kind <= PLX_SNNS_N_KINDS; ++*kind)
        if (plx_is_phrase(cell, plx_snns_kinds[*kind - 1].letters)) return PLX_OK;
    return plx_expected(&reader->in, "a kind: i, o, h, d, s, si, so, sh or sd", cell);
}

static plx_status read_integers(plx_net_reader *reader, const plx_span *cells, size_t count,
                                int32_t *values) {
    for (size_t i = 0; i < count; i++) {
        plx_span rest = cells[i];
        int64_t value;
        if (!plx_take_integer(&rest, INT32_MIN, INT32_MAX, &value) || !plx_span_empty(rest))
            return plx_expected(&reader->in, "a whole number", cells[i]);
        values[i] = (int32_t)value;
    }
    return PLX_OK;
}

/* A name that goes into the tables. */
static plx_status read_word(plx_net_reader *reader, plx_span cell, const char *what,
                            plx_snns_name *name) {
    PLX_TRY(plx_read_name(reader, cell, what, name));
    return plx_is_utf8(name->text) ? PLX_OK : plx_scan_fail(&reader->in, "%s is not UTF-8", what);
}

static plx_status read_functions(plx_net_reader *reader, const plx_span *cells,
                                 plx_snns_name *activation, plx_snns_name *output) {
    PLX_TRY(read_word(reader, cells[0], "an activation function", activation));
    return read_word(reader, cells[1], "an output function", output);
}

/* It takes the value over. */
static plx_status define(plx_net_reader *reader, const char *table, const char *name,
                         json_t *value) {
    json_t *rows = json_object_get(reader->tables, table);
    if (json_object_get(rows, name)) {
        json_decref(value);
        return plx_scan_fail(&reader->in, "\"%.*s\" is defined twice", PLX_QUOTED(name));
    }
    return json_object_set_new(rows, name, value) ? plx_fail_memory(reader->in.err) : PLX_OK;
}

static const char *site_function(const plx_net_reader *reader, const char *name) {
    return json_string_value(json_object_get(json_object_get(reader->tables, "sites"), name));
}

static plx_status read_site_list(plx_net_reader *reader, plx_span list, json_t *names) {
    for (bool more = !plx_span_empty(list); more;) {
        plx_snns_name name;
        PLX_TRY(plx_read_name(reader, plx_take_until(&list, ","), "a site's name", &name));
        if (!site_function(reader, name.text))
            return plx_scan_fail(&reader->in, "no site \"%.*s\" is defined", PLX_QUOTED(name.text));
        if (json_array_size(names) == PLX_SNNS_MOST_SITES)
            return plx_scan_fail(&reader->in, "a unit may have %d sites", PLX_SNNS_MOST_SITES);
        for (size_t i = 0; i < json_array_size(names); i++)
            if (strcmp(json_string_value(json_array_get(names, i)), name.text) == 0)
                return plx_scan_fail(&reader->in, "the site \"%.*s\" is listed twice",
                                     PLX_QUOTED(name.text));
        if (json_array_append_new(names, json_string(name.text)))
            return plx_fail_memory(reader->in.err);
        PLX_TRY(plx_read_comma(reader, &list, &more));
    }
    return PLX_OK;
}

plx_status plx_read_site_row(plx_net_reader *reader) {
    plx_snns_name name, function;
    PLX_TRY(read_word(reader, reader->cells[0], "a site's name", &name));
    PLX_TRY(read_word(reader, reader->cells[1], "a site function", &function));
    return define(reader, "sites", name.text, json_string(function.text));
}

plx_status plx_read_type_row(plx_net_reader *reader) {
    plx_snns_name name, activation, output;
    PLX_TRY(read_word(reader, reader->cells[0], "a type's name", &name));
    PLX_TRY(read_functions(reader, reader->cells + 1, &activation, &output));
    json_t *type =
        json_pack("{ss ss s[]}", "activation", activation.text, "output", output.text, "sites");
    PLX_TRY(define(reader, "types", name.text, type));
    return read_site_list(reader, reader->cells[3], json_object_get(type, "sites"));
}

plx_status plx_read_default_row(plx_net_reader *reader) {
    const plx_span *cells = reader->cells;
    plx_snns_name activation, output;
    float act, bias;
    int kind;
    int32_t groups[PLX_SNNS_N_GROUPINGS];
    PLX_TRY(read_real(reader, cells[0], false, &act));
    PLX_TRY(read_real(reader, cells[1], false, &bias));
    if (!isfinite(act) || !isfinite(bias))
        return plx_scan_fail(&reader->in, "the default act and bias must be finite");
    PLX_TRY(read_kind(reader, cells[2], false, &kind));
    PLX_TRY(read_integers(reader, cells + 3, PLX_SNNS_N_GROUPINGS, groups));
    PLX_TRY(read_functions(reader, cells + 5, &activation, &output));
    if (json_object_set_new(reader->tables, "defaults",
                            json_pack("{sf sf si si si ss ss}", "act", act, "bias", bias, "kind",
                                      kind, "subnet", groups[PLX_SNNS_SUBNET], "layer",
                                      groups[PLX_SNNS_LAYER], "activation", activation.text,
                                      "output", output.text)))
        return plx_fail_memory(reader->in.err);
    reader->defaults = plx_snns_get_defaults(reader->tables);
    return PLX_OK;
}

static plx_status read_position(plx_net_reader *reader, plx_span cell, plx_unit_spec *spec) {
    plx_span rest = cell;
    int64_t place[3] = {0};
    size_t count = 0;
    while (count < 3 && !plx_span_empty(rest) && (!count || plx_take_phrase(&rest, ",")) &&
           plx_take_integer(&rest, INT32_MIN, INT32_MAX, &place[count]))
        count++;
    if (count < 2 || !plx_span_empty(rest))
        return plx_expected(&reader->in, "a position, x,y or x,y,z", cell);
    spec->x = (int32_t)place[0], spec->y = (int32_t)place[1], spec->z = (int32_t)place[2];
    return PLX_OK;
}

static plx_status read_state(plx_net_reader *reader, plx_unit_spec *spec) {
    int kind = reader->defaults.kind;
    spec->initial = (float)reader->defaults.act, spec->bias = (float)reader->defaults.bias;
    PLX_TRY(read_real(reader, reader->cells[3], true, &spec->initial));
    PLX_TRY(read_real(reader, reader->cells[4], true, &spec->bias));
    PLX_TRY(read_kind(reader, reader->cells[5], true, &kind));
    spec->role = plx_snns_kinds[kind - 1].role, spec->frozen = plx_snns_kinds[kind - 1].frozen;
    return read_position(reader, reader->cells[6], spec);
}

static plx_status add_unit(plx_net_reader *reader, const plx_unit_spec *spec, plx_span type,
                           const json_t *sites) {
    plx_net *net = reader->net;
    plx_unit unit;
    if (!plx_reserve(&reader->drafts, &reader->drafts_capacity, net->n_units + 1))
        return plx_fail_memory(reader->in.err);
    PLX_TRY(plx_net_add_units(net, 1, spec, &unit, reader->in.err));
    reader->drafts[unit] = (plx_unit_draft){.note.type = type};
    /* SNNS reverses a type's sites once more when it hands them to a unit. */
    for (size_t i = 0, count = json_array_size(sites); i < count; i++) {
        const char *name =
            json_string_value(json_array_get(sites, plx_span_empty(type) ? i : count - 1 - i));
        PLX_TRY(
            plx_net_add_site(net, unit, name, site_function(reader, name), NULL, reader->in.err));
    }
    return PLX_OK;
}

static plx_status add_typed_unit(plx_net_reader *reader, plx_unit_spec spec) {
    const plx_span *cells = reader->cells;
    plx_snns_name name;
    json_t *sites;
    PLX_TRY(plx_read_name(reader, cells[1], "a type's name", &name));
    json_t *type = json_object_get(json_object_get(reader->tables, "types"), name.text);
    if (json_unpack(type, "{ss ss so}", "activation", &spec.activation, "output", &spec.output,
                    "sites", &sites) != 0)
        return plx_scan_fail(&reader->in, "no type \"%.*s\" is defined", PLX_QUOTED(name.text));
    if (!plx_span_empty(cells[7]) || !plx_span_empty(cells[8]) || !plx_span_empty(cells[9]))
        return plx_scan_fail(&reader->in, "a unit with a type takes its functions and sites from "
                                          "that, and leaves their cells empty");
    return add_unit(reader, &spec, cells[1], sites);
}

static plx_status add_plain_unit(plx_net_reader *reader, plx_unit_spec spec) {
    const plx_span *cells = reader->cells;
    plx_snns_name activation, output;
    plx_span functions[] = {
        plx_span_empty(cells[7]) ? plx_span_of(reader->defaults.activation) : cells[7],
        plx_span_empty(cells[8]) ? plx_span_of(reader->defaults.output) : cells[8]};
    PLX_TRY(read_functions(reader, functions, &activation, &output));
    spec.activation = activation.text, spec.output = output.text;
    json_t *sites = json_array();
    plx_status status = read_site_list(reader, cells[9], sites);
    if (status == PLX_OK) status = add_unit(reader, &spec, cells[1], sites);
    json_decref(sites);
    return status;
}

plx_status plx_read_unit_row(plx_net_reader *reader) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_snns_name name;
    int32_t number;
    PLX_TRY(read_integers(reader, reader->cells, 1, &number));
    if ((size_t)number != reader->net->n_units + 1)
        return plx_scan_fail(&reader->in, "expected unit %zu, but found %d; numbers have no gaps",
                             reader->net->n_units + 1, number);
    if (!plx_span_empty(reader->cells[2])) {
        PLX_TRY(plx_read_name(reader, reader->cells[2], "a unit's name, in one word", &name));
        spec.name = name.text;
    }
    PLX_TRY(read_state(reader, &spec));
    return (plx_span_empty(reader->cells[1]) ? add_plain_unit : add_typed_unit)(reader, spec);
}

static plx_status read_group_row(plx_net_reader *reader, size_t grouping) {
    plx_span list = reader->cells[1];
    int32_t group;
    PLX_TRY(read_integers(reader, reader->cells, 1, &group));
    for (bool more = true; more;) {
        plx_unit unit;
        PLX_TRY(plx_read_unit_number(reader, &list, &unit));
        reader->drafts[unit].note.has_group[grouping] = true;
        reader->drafts[unit].note.groups[grouping] = group;
        PLX_TRY(plx_read_comma(reader, &list, &more));
    }
    return PLX_OK;
}

plx_status plx_read_subnet_row(plx_net_reader *reader) {
    return read_group_row(reader, PLX_SNNS_SUBNET);
}

plx_status plx_read_layer_row(plx_net_reader *reader) {
    return read_group_row(reader, PLX_SNNS_LAYER);
}

plx_status plx_read_delay_row(plx_net_reader *reader) {
    plx_unit unit;
    int32_t number;
    PLX_TRY(read_integers(reader, reader->cells, 1, &number));
    PLX_TRY(plx_read_unit_number(reader, &reader->cells[0], &unit));
    plx_snns_note *note = &reader->drafts[unit].note;
    note->has_delay = true;
    return read_integers(reader, reader->cells + 1, PLX_SNNS_DELAY_NUMBERS, note->delay);
}

plx_status plx_read_translation_row(plx_net_reader *reader) {
    int32_t row[3];
    PLX_TRY(read_integers(reader, reader->cells, 3, row));
    if (json_array_append_new(json_object_get(reader->tables, "translation"),
                              json_pack("[iii]", row[0], row[1], row[2])))
        return plx_fail_memory(reader->in.err);
    return PLX_OK;
}
