/* Writing a .net file. */
#include <math.h>

#include "core/c_locale.h"
#include "core/options.h"
#include "formats/output.h"
#include "graph/interpreter.h"
#include "snns/files/net_writer.h"
#include "snns/files/writing.h"
#include "train/rule.h"

enum { LINKS_A_LINE = 6, UNITS_A_LINE = 12, LONGEST_NAME = 200 };

static void write_rule(FILE *stream, const char *heading) {
    for (; *heading; heading++) putc(*heading == '|' ? '|' : '-', stream);
    putc('\n', stream);
}

static void open_section(FILE *stream, const char *title, const char *heading) {
    fprintf(stream, "\n\n%s section :\n\n%s\n", title, heading);
    write_rule(stream, heading);
}

static void write_real(const plx_net_writer *writer, double wide) {
    float value = (float)wide;
    if (writer->options->exact && (float)(rint(value * 1e5) / 1e5) != value)
        fprintf(writer->stream, "% .9g", value);
    else
        fprintf(writer->stream, "%8.5f", value);
}

static bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

/* SNNS's names start with a letter, and have no blank, comma or bar. True if it had to change. */
static bool write_name(FILE *stream, const char *name, int width) {
    size_t length = strnlen(name, LONGEST_NAME);
    bool changed = name[length] || (*name && !is_letter(*name));
    while (length && (name[length] & 0xc0) == 0x80) length--;
    if (*name && !is_letter(*name)) putc('u', stream);
    for (size_t i = 0; i < length; i++) {
        bool is_fine = name[i] == '#' || plx_is_snns_word((plx_span){name + i, name + i + 1});
        putc(is_fine ? name[i] : '_', stream);
        changed |= !is_fine;
    }
    fprintf(stream, "%*s", width > (int)length ? width - (int)length : 0, "");
    return changed;
}

/* Plexa's name for a rule or an update order becomes SNNS's; any other stays. */
static const char *header_name(const plx_net_writer *writer, plx_entry_fn table, const char *name,
                               const char *fallback) {
    const plx_entry *row;
    if (!name) return fallback;
    const char *theirs = plx_is_snns_word(plx_span_of(name)) ? name : NULL;
    for (size_t i = 0; (row = table(i)); i++)
        if (strcmp(row->name, name) == 0) theirs = row->snns_name;
    if (!theirs)
        plx_tell(&writer->options->listener, PLX_WARNING, "SNNS lacks %.80s, so the file names %s",
                 name, fallback);
    return theirs ? theirs : fallback;
}

static void write_header(const plx_net_writer *writer, const char *rule) {
    const plx_net *net = writer->net;
    const char *name =
        writer->overrides->name ? writer->overrides->name : plx_net_attribute(net, "name");
    FILE *stream = writer->stream;
    plx_snns_write_title(stream, "SNNS network definition file V1.4-3D");
    fputs("network name : ", stream);
    if (name && plx_is_snns_word(plx_span_of(name)) && strlen(name) <= LONGEST_NAME)
        fputs(name, stream);
    else
        write_name(stream, name && *name ? name : "untitled", 0);
    fprintf(stream,
            "\nsource files :\nno. of units : %zu\nno. of connections : %zu\n"
            "no. of unit types : %zu\nno. of site types : %zu\n\n\n"
            "learning function : %s\nupdate function   : %s\n",
            net->n_units, net->n_links, json_object_size(writer->types),
            json_object_size(writer->sites), rule,
            header_name(writer, plx_update_entry, plx_net_attribute(net, "update"),
                        "Topological_Order"));
    if (strcmp(rule, "PruningFeedForward") == 0)
        fprintf(
            stream, "pruning function   : %s\nsubordinate learning function   : %s\n",
            header_name(writer, plx_rule_entry, plx_net_attribute(net, "pruning"), "MagPruning"),
            header_name(writer, plx_rule_entry, plx_net_attribute(net, "subordinate_rule"),
                        "Std_Backpropagation"));
}

static void write_site_list(const plx_net_writer *writer, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(writer->stream, "%s %s", i ? ",\n       " : "",
                names[writer->options->exact ? i : count - 1 - i]);
    putc('\n', writer->stream);
}

static void write_sites_and_types(const plx_net_writer *writer) {
    static const char sites[] = " site name | site function   ",
                      types[] = "name       | act func     | out func     | sites";
    FILE *stream = writer->stream;
    const char *name, *names[PLX_SNNS_MOST_SITES];
    json_t *row;
    if (!json_object_size(writer->sites) && !json_object_size(writer->types)) return;
    if (json_object_size(writer->sites)) open_section(stream, "site definition", sites);
    json_object_foreach(writer->sites, name, row) {
        fprintf(stream, " %-9s | %s\n", name, json_string_value(row));
    }
    if (json_object_size(writer->sites)) write_rule(stream, sites);
    if (!json_object_size(writer->types)) return;
    open_section(stream, "type definition", types);
    json_object_foreach(writer->types, name, row) {
        const json_t *list = json_object_get(row, "sites");
        size_t count = plx_min(json_array_size(list), PLX_SNNS_MOST_SITES);
        for (size_t i = 0; i < count; i++) names[i] = json_string_value(json_array_get(list, i));
        fprintf(stream, "%-10s | %-12s | %-12s |", name,
                json_string_value(json_object_get(row, "activation")),
                json_string_value(json_object_get(row, "output")));
        write_site_list(writer, names, count);
    }
    write_rule(stream, types);
}

static void write_state(const plx_net_writer *writer, double act, double bias, int kind) {
    write_real(writer, act);
    fputs(" | ", writer->stream);
    write_real(writer, bias);
    fprintf(writer->stream, " | %-2s | ", plx_snns_kinds[kind - 1].letters);
}

static void write_defaults(const plx_net_writer *writer) {
    static const char heading[] =
        "act      | bias     | st | subnet | layer | act func     | out func    ";
    const plx_snns_defaults *defaults = &writer->defaults;
    open_section(writer->stream, "unit default", heading);
    write_state(writer, defaults->act, defaults->bias, defaults->kind);
    fprintf(writer->stream, "%6d | %5d | %-12s | %s \n", defaults->groups[PLX_SNNS_SUBNET],
            defaults->groups[PLX_SNNS_LAYER], defaults->activation, defaults->output);
    write_rule(writer->stream, heading);
}

static int to_16_bits(int32_t place) { return (int)fmax(INT16_MIN, fmin(INT16_MAX, place)); }

static void write_functions(const plx_net_writer *writer, const plx_unit_record *unit) {
    const plx_net *net = writer->net;
    const char *activation = plx_snns_function_name(net, plx_activation_entry, unit->activation);
    const char *output = plx_snns_function_name(net, plx_output_entry, unit->output);
    const char *names[PLX_SNNS_MOST_SITES];
    size_t count = 0;
    for (plx_site site = unit->first_site; site; site = net->sites[site - 1].next)
        names[count++] = writer->site_names[site];
    fprintf(writer->stream, "| %-8s | %-8s |",
            strcmp(activation, writer->defaults.activation) == 0 ? "" : activation,
            strcmp(output, writer->defaults.output) == 0 ? "" : output);
    write_site_list(writer, names, count);
}

static void write_units(const plx_net_writer *writer) {
    static const char heading[] = "no.   | typeName | unitName | act      | bias     | st | "
                                  "position   | act func | out func | sites";
    const plx_net *net = writer->net;
    const float *activations = writer->options->activations;
    const double *biases = writer->overrides->biases;
    FILE *stream = writer->stream;
    size_t n_renamed = 0;
    open_section(stream, "unit definition", heading);
    for (plx_unit u = 0; u < net->n_units; u++) {
        const plx_unit_record *unit = &net->units[u];
        plx_span type = plx_snns_fitting_type(writer, u);
        fprintf(stream, "%5u | %-8.*s | ", u + 1, (int)plx_span_length(type), type.at);
        n_renamed += write_name(stream, unit->name ? unit->name : "", 8);
        fputs(" | ", stream);
        write_state(writer, activations ? activations[u] : unit->initial,
                    biases ? biases[u] : *plx_param(&net->weights, unit->bias),
                    plx_snns_unit_kind(net, u));
        fprintf(stream, "%3d,%3d,%2d ", to_16_bits(unit->x), to_16_bits(unit->y),
                to_16_bits(unit->z));
        if (plx_span_empty(type))
            write_functions(writer, unit);
        else
            fputs("|||\n", stream);
    }
    write_rule(stream, heading);
    if (n_renamed)
        plx_tell(
            &writer->options->listener, PLX_WARNING,
            "%zu names of units were changed, as SNNS needs one word that starts with a letter",
            n_renamed);
}

static void write_link(const plx_net_writer *writer, plx_in_link link, plx_unit target) {
    const plx_net *net = writer->net;
    const plx_snns_overrides *overrides = writer->overrides;
    const plx_activation *function = plx_activation_at(net->units[target].activation);
    plx_window window = plx_net_window(net, link.address);
    double weight = *plx_param(&net->weights, link.address);
    if (overrides->source_factors)
        weight *= overrides->source_factors[link.source] * overrides->target_factors[target];
    fprintf(writer->stream, "%4u:", link.source + 1);
    write_real(writer, weight);
    if (!function || function->extra != PLX_EXTRA_WINDOW ||
        (window.centre == 0 && window.radius == 0))
        return;
    fputs(" (", writer->stream);
    write_real(writer, window.centre);
    putc(',', writer->stream);
    write_real(writer, window.radius);
    putc(')', writer->stream);
}

static void write_links(plx_net_writer *writer) {
    static const char heading[] = "target | site | source:weight";
    const plx_in_link *list = writer->index.list;
    FILE *stream = writer->stream;
    if (!writer->net->n_links) return;
    open_section(stream, "connection definition", heading);
    for (plx_unit u = 0; u < writer->net->n_units; u++) {
        size_t count = plx_snns_list_links(&writer->index, u, !writer->options->exact);
        for (size_t i = 0, first = 0; i < count; i++) {
            const char *site = list[i].site ? writer->site_names[list[i].site] : "";
            if (i == 0)
                fprintf(stream, "%6u | %-4s |", u + 1, site);
            else if (list[i].site != list[i - 1].site)
                first = i, fprintf(stream, "\n%9s%-4s |", "", site);
            else
                fputs((i - first) % LINKS_A_LINE ? "," : ",\n               ", stream);
            write_link(writer, list[i], u);
        }
        if (count) putc('\n', stream);
    }
    write_rule(stream, heading);
}

typedef struct member {
    int32_t group;
    plx_unit unit;
} member;

static int by_group(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    return (a->unit > b->unit) - (a->unit < b->unit);
}

static void write_groups(const plx_net_writer *writer, size_t grouping, member *members) {
    char title[32], heading[32];
    size_t count = 0;
    for (plx_unit u = 0; u < writer->net->n_units; u++) {
        plx_snns_note note = plx_snns_get_note(&writer->net->units[u]);
        if (note.has_group[grouping] && note.groups[grouping] != writer->defaults.groups[grouping])
            members[count++] = (member){note.groups[grouping], u};
    }
    if (!count) return;
    qsort(members, count, sizeof *members, by_group);
    snprintf(title, sizeof title, "%s definition", plx_snns_groupings[grouping]);
    snprintf(heading, sizeof heading, "%-6s | unitNo.", plx_snns_groupings[grouping]);
    open_section(writer->stream, title, heading);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i == 0 || members[i].group != members[i - 1].group)
            first = i, fprintf(writer->stream, "%s%6d |", i ? "\n" : "", members[i].group);
        else
            fputs((i - first) % UNITS_A_LINE ? "," : ",\n        ", writer->stream);
        fprintf(writer->stream, " %3u", members[i].unit + 1);
    }
    putc('\n', writer->stream);
    write_rule(writer->stream, heading);
}

static void write_delays(const plx_net_writer *writer, const char *rule) {
    static const char heading[] = " no. | LLN | LUN | Toff | Soff | Ctype";
    const plx_net *net = writer->net;
    bool is_wanted = strcmp(rule, "TimeDelayBackprop") == 0;
    for (size_t u = 0; u < net->n_units; u++)
        is_wanted = is_wanted || plx_snns_get_note(&net->units[u]).has_delay;
    if (!is_wanted) return;
    open_section(writer->stream, "time delay", heading);
    for (size_t u = 0; u < net->n_units; u++) {
        plx_snns_note note = plx_snns_get_note(&net->units[u]);
        fprintf(writer->stream, "%4zu |%4d |%4d |%5d |%5d |%6d\n", u + 1, note.delay[0],
                note.delay[1], note.delay[2], note.delay[3], note.delay[4]);
    }
    write_rule(writer->stream, heading);
}

static void write_translation(const plx_net_writer *writer) {
    static const char heading[] = " delta x | delta y |    z    ";
    const json_t *rows = json_object_get(writer->tables, "translation");
    if (!json_array_size(rows)) return;
    open_section(writer->stream, "3D translation", heading);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        int x, y, z;
        if (json_unpack(json_array_get(rows, i), "[iii]", &x, &y, &z) == 0)
            fprintf(writer->stream, "%8d |%8d |%8d \n", x, y, z);
    }
    write_rule(writer->stream, heading);
}

static plx_status write_file(plx_net_writer *writer, const char *path, plx_error *err) {
    const plx_net *net = writer->net;
    const char *rule = writer->overrides->rule;
    member *members = plx_arena_alloc(&writer->index.arena, net->n_units, sizeof *members);
    plx_output_file out;
    if (!members) return plx_fail_memory(err);
    PLX_TRY(plx_output_open(&out, path, err));
    writer->stream = out.stream;
    rule = header_name(writer, plx_rule_entry, rule ? rule : plx_net_attribute(net, "rule"),
                       "Std_Backpropagation");
    write_header(writer, rule);
    write_sites_and_types(writer);
    write_defaults(writer);
    write_units(writer);
    write_links(writer);
    write_groups(writer, PLX_SNNS_SUBNET, members);
    write_groups(writer, PLX_SNNS_LAYER, members);
    write_delays(writer, rule);
    write_translation(writer);
    return plx_output_finish(&out, PLX_OK, err);
}

plx_status plx_write_snns_net(const plx_net *net, const char *path,
                              const plx_snns_save_options *options,
                              const plx_snns_overrides *overrides, plx_error *err) {
    plx_net_writer writer = {.net = net, .options = options, .overrides = overrides};
    if (!net->n_units) return plx_fail(err, PLX_ERR_ARGUMENT, "the net has no units to save");
    plx_c_locale scope = plx_c_locale_enter();
    plx_status status = plx_net_writer_prepare(&writer, err);
    if (status == PLX_OK) status = write_file(&writer, path, err);
    plx_c_locale_leave(scope);
    plx_net_writer_free(&writer);
    return status;
}

plx_status plx_snns_save_net(const plx_net *net, const char *path,
                             const plx_snns_save_options *given, plx_error *err) {
    plx_snns_save_options options;
    PLX_TRY(plx_options_read(&options, given, err));
    return plx_write_snns_net(net, path, &options, &(plx_snns_overrides){0}, err);
}
