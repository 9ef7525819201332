/* Reading a .net file: its header, and the frame of each section. */
#include "core/causes.h"
#include "core/json.h"
#include "snns/files/net_file.h"
#include "snns/files/net_reader.h"

#define FIRST_LINE "SNNS network definition file"

bool plx_is_snns_net(const plx_input *input) { return plx_file_starts(input, FIRST_LINE); }

typedef struct section {
    const char *title, *heading;
    size_t least_cells, most_cells;
    plx_row_reader *read_row;
} section;

static const section sections[] = {
    {"site definition", "site name | site function", 2, 2, plx_read_site_row},
    {"type definition", "name | act func | out func | sites", 4, 4, plx_read_type_row},
    {"unit default", "act | bias | st | subnet | layer | act func | out func", 7, 7,
     plx_read_default_row},
    {"unit definition",
     "no. | typeName | unitName | act | bias | st | position | act func | out func | sites", 10, 10,
     plx_read_unit_row},
    {"connection definition", "target | site | source:weight", 2, 3, plx_read_link_row},
    {"subnet definition", "subnet | unitNo.", 2, 2, plx_read_subnet_row},
    {"layer definition", "layer | unitNo.", 2, 2, plx_read_layer_row},
    {"time delay", "no. | LLN | LUN | Toff | Soff | Ctype", 6, 6, plx_read_delay_row},
    {"3D translation", "delta x | delta y | z", 3, 3, plx_read_translation_row},
};

static bool is_rule(plx_span line) {
    return plx_span_length(line) >= 2 && line.at[0] == '-' && line.at[1] == '-';
}

plx_status plx_read_name(plx_net_reader *reader, plx_span span, const char *what,
                         plx_snns_name *name) {
    size_t length = plx_span_length(span);
    if (!plx_is_snns_word(span)) return plx_expected(&reader->in, what, span);
    if (length > PLX_SNNS_LONGEST_NAME)
        return plx_scan_fail(&reader->in, "a name has %zu bytes, but the limit is %d", length,
                             PLX_SNNS_LONGEST_NAME);
    memcpy(name->text, span.at, length);
    name->text[length] = '\0';
    return PLX_OK;
}

plx_status plx_read_unit_number(plx_net_reader *reader, plx_span *span, plx_unit *unit) {
    int64_t number;
    if (!plx_take_integer(span, 0, INT64_MAX, &number))
        return plx_expected(&reader->in, "the number of a unit", *span);
    if (number < 1 || (uint64_t)number > reader->net->n_units)
        return plx_scan_fail(&reader->in, "there is no unit %lld; %zu are defined, from 1 on",
                             (long long)number, reader->net->n_units);
    *unit = (plx_unit)(number - 1);
    return PLX_OK;
}

plx_status plx_read_comma(plx_net_reader *reader, plx_span *list, bool *more) {
    plx_scanner *in = &reader->in;
    plx_span_skip_blanks(list);
    if (!(*more = !plx_span_empty(*list))) return PLX_OK;
    if (*list->at != ',') return plx_expected(in, "a comma or the end of the row", *list);
    list->at++;
    if (!plx_span_empty(*list)) return PLX_OK;
    if (!plx_next_line(in) || is_rule(in->line) ||
        memchr(in->line.at, '|', plx_span_length(in->line)))
        return plx_expected(in, "the rest of the list, after its comma", in->line);
    *list = in->line;
    return PLX_OK;
}

static plx_status split_row(plx_net_reader *reader, const section *kind) {
    plx_span rest = reader->in.line;
    size_t count = 0;
    for (const char *bar = rest.at; bar; count++) {
        bar = memchr(rest.at, '|', plx_span_length(rest));
        if (count < PLX_SNNS_MOST_CELLS)
            reader->cells[count] = plx_span_trim((plx_span){rest.at, bar ? bar : rest.end});
        if (bar) rest.at = bar + 1;
    }
    reader->n_cells = count;
    if (count >= kind->least_cells && count <= kind->most_cells) return PLX_OK;
    return plx_scan_fail(&reader->in,
                         "expected a row of %zu cells (%s) or the closing rule, but found %zu: "
                         "\"%.*s\"",
                         kind->most_cells, kind->heading, count, PLX_SHOWN(reader->in.line));
}

static plx_status read_section(plx_net_reader *reader, const section *kind) {
    plx_scanner *in = &reader->in;
    if (!plx_next_line(in) || !plx_is_phrase(in->line, kind->heading))
        return plx_expected(in, kind->heading, in->line);
    if (!plx_next_line(in) || !is_rule(in->line))
        return plx_expected(in, "a rule of dashes", in->line);
    while (plx_next_line(in)) {
        if (is_rule(in->line)) return plx_finish_links(reader);
        PLX_TRY(split_row(reader, kind));
        PLX_TRY(kind->read_row(reader));
    }
    return plx_scan_fail(in, "the file ends within the %s section; it may be cut short",
                         kind->title);
}

static const section *section_of(plx_span line) {
    for (size_t i = 0; i < PLX_COUNT_OF(sections); i++) {
        plx_span rest = line;
        if (plx_take_phrase(&rest, sections[i].title) && plx_is_phrase(rest, "section :"))
            return &sections[i];
    }
    return NULL;
}

/* The header's counts; 0 promises nothing. */
typedef struct promise {
    int64_t units, links;
} promise;

static plx_status read_header_line(plx_net_reader *reader, promise *promised) {
    static const char *const ignored[] = {
        "generated at", "source files :", "no. of unit types :", "no. of site types :"};
    static const char *const kept[][2] = {{"network name :", "name"},
                                          {"learning function :", "rule"},
                                          {"update function :", "update"},
                                          {"pruning function :", "pruning"},
                                          {"subordinate learning function :", "subordinate_rule"}};
    plx_scanner *in = &reader->in;
    plx_span line = in->line;
    for (size_t i = 0; i < PLX_COUNT_OF(ignored); i++)
        if (plx_take_phrase(&line, ignored[i])) return PLX_OK;
    for (size_t i = 0; i < PLX_COUNT_OF(kept); i++) {
        if (!plx_take_phrase(&line, kept[i][0])) continue;
        plx_span word = plx_take_until(&line, ",|");
        plx_snns_name name;
        if (plx_span_empty(word)) return PLX_OK;
        PLX_TRY(plx_read_name(reader, word, "a name", &name));
        return plx_net_set_attribute(reader->net, kept[i][1], name.text, in->err);
    }
    int64_t *count = plx_take_phrase(&line, "no. of units :")         ? &promised->units
                     : plx_take_phrase(&line, "no. of connections :") ? &promised->links
                                                                      : NULL;
    if (!count) return plx_expected(in, "a line of the header or a section's title", line);
    return plx_take_integer(&line, 0, INT64_MAX, count) ? PLX_OK
                                                        : plx_expected(in, "a count", line);
}

/* A file that was cut between two sections, or that lost a row, shows in nothing else. */
static plx_status check_whole(const plx_net_reader *reader, promise promised) {
    const plx_net *net = reader->net;
    bool lacks_units = net->n_units < (uint64_t)promised.units;
    if (lacks_units || net->n_links < (uint64_t)promised.links)
        return plx_scan_fail(&reader->in,
                             "the header counts %lld %s, but the file ends with %zu; it is cut "
                             "short or damaged (if you removed some, put the count right)",
                             (long long)(lacks_units ? promised.units : promised.links),
                             lacks_units ? "units" : "connections",
                             lacks_units ? net->n_units : net->n_links);
    if (!net->n_units) return plx_scan_fail(&reader->in, "the file ends without defining a unit");
    const char *rule = plx_net_attribute(net, "rule");
    if (rule && strcmp(rule, "TimeDelayBackprop") == 0 && !reader->drafts[0].note.has_delay)
        return plx_scan_fail(&reader->in, "the file ends without the time delay section that "
                                          "TimeDelayBackprop needs; it may be cut short");
    return PLX_OK;
}

static plx_status keep_extras(const plx_net_reader *reader) {
    plx_net *net = reader->net;
    plx_error *err = reader->in.err;
    for (size_t u = 0; u < net->n_units; u++)
        PLX_TRY(plx_snns_set_note(&net->units[u], &reader->drafts[u].note, err));
    char *text = plx_json_text(reader->tables);
    plx_status status =
        text ? plx_net_set_attribute(net, PLX_SNNS_TABLES, text, err) : plx_fail_memory(err);
    free(text);
    return status;
}

static plx_status read_net(plx_net_reader *reader) {
    plx_scanner *in = &reader->in;
    promise promised = {0};
    if (!plx_next_line(in) || !plx_take_phrase(&in->line, FIRST_LINE))
        return plx_expected(in, "\"" FIRST_LINE "\"", in->line);
    while (plx_next_line(in) && !section_of(in->line)) PLX_TRY(read_header_line(reader, &promised));
    reader->net->keeps_foreign = true;
    for (; !plx_span_empty(in->line); plx_next_line(in)) {
        const section *kind = section_of(in->line);
        if (!kind) return plx_expected(in, "the title of a section", in->line);
        PLX_TRY(read_section(reader, kind));
    }
    reader->net->keeps_foreign = false;
    PLX_TRY(check_whole(reader, promised));
    plx_unit source = 0, target = PLX_NO_UNIT;
    if (reader->links.has_repeats)
        PLX_TRY(plx_snns_find_twins(reader->net, &source, &target, in->err));
    if (target != PLX_NO_UNIT)
        return plx_scan_fail(in, "two rows of the target %u list the source %u", target + 1,
                             source + 1);
    return keep_extras(reader);
}

plx_status plx_read_snns_net(plx_net **out, const plx_input *input, plx_error *err) {
    plx_net_reader reader = {.in = plx_scanner_start(input, err),
                             .tables = json_pack("{s{} s{} s[]}", "sites", "types", "translation"),
                             .defaults = plx_snns_get_defaults(NULL)};
    plx_status status = reader.tables ? plx_net_create(&reader.net, err) : plx_fail_memory(err);
    errno = 0;
    if (status == PLX_OK) status = plx_blame_memory(read_net(&reader), err);
    *out = status == PLX_OK ? reader.net : NULL;
    if (status != PLX_OK) plx_net_destroy(reader.net);
    plx_link_rows_free(&reader.links);
    json_decref(reader.tables);
    free(reader.drafts);
    return status;
}

plx_status plx_snns_load_net(plx_net **out, const char *path, plx_error *err) {
    plx_input *input;
    *out = NULL;
    PLX_TRY(plx_input_open(&input, path, err));
    plx_status status = plx_read_snns_net(out, input, err);
    plx_input_close(input);
    return status;
}
