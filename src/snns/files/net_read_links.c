/* The connection section of a .net file. Neighbouring rows with the same sources, in rising or
 * falling order, become a bundle. All other links are added singly, so that their order is kept. */
#include "data/decimal.h"
#include "snns/files/net_reader.h"

typedef struct plx_csr_link csr_link;

void plx_link_rows_free(plx_link_rows *links) {
    free(links->row);
    free(links->sources);
    free(links->targets);
    free(links->weights);
}

/* In `2:-0,25, 1: 0,5` and `2:1,1:0`, a comma is a decimal mark unless a source follows it. */
static bool take_weight(plx_span *list, float *weight) {
    plx_span rest = *list;
    if (!plx_take_real(&rest, '.', weight)) return false;
    if (plx_span_length(rest) >= 2 && *rest.at == ',' && plx_is_digit(rest.at[1])) {
        plx_span after = {rest.at + 1, rest.end};
        while (after.at < after.end && plx_is_digit(*after.at)) after.at++;
        if (!plx_take_phrase(&after, ":")) return plx_take_real(list, ',', weight);
    }
    *list = rest;
    return true;
}

/* What follows the opening bracket. With decimal commas there are three commas in all. */
static bool take_window(plx_span *list, plx_window *window) {
    size_t n_commas = 0;
    for (const char *c = list->at; c < list->end && *c != ')'; c++) n_commas += *c == ',';
    char point = n_commas == 3 ? ',' : '.';
    return plx_take_real(list, point, &window->centre) && plx_take_phrase(list, ",") &&
           plx_take_real(list, point, &window->radius) && plx_take_phrase(list, ")");
}

static plx_status read_list(plx_net_reader *reader, plx_span list, bool *has_windows) {
    plx_link_rows *links = &reader->links;
    plx_scanner *in = &reader->in;
    size_t first_line = in->line_number;
    links->length = 0;
    for (bool more = !plx_span_empty(list); more;) {
        csr_link link = {0};
        PLX_TRY(plx_read_unit_number(reader, &list, &link.source));
        if (!plx_take_phrase(&list, ":")) return plx_expected(in, "a colon and a weight", list);
        if (!take_weight(&list, &link.weight)) return plx_expected(in, "a weight", list);
        if (plx_take_phrase(&list, "(")) {
            if (!take_window(&list, &link.window))
                return plx_expected(in, "a window, (centre,radius)", list);
            *has_windows = true;
        }
        if (reader->drafts[link.source].last_listed == first_line)
            return plx_scan_fail(in, "the source %u is listed twice", link.source + 1);
        reader->drafts[link.source].last_listed = first_line;
        if (!plx_reserve(&links->row, &links->capacity.row, links->length + 1))
            return plx_fail_memory(in->err);
        links->row[links->length++] = link;
        PLX_TRY(plx_read_comma(reader, &list, &more));
    }
    return PLX_OK;
}

/* Padding may cost little more than single links would, but for an allowance that small nets
 * share. One row alone is a layer only if it is the net's one output. */
static bool is_worth_a_bundle(const plx_net *net, const plx_link_rows *links) {
    enum { ALLOWANCE = 1 << 20 };
    size_t count = links->n_sources * links->n_targets;
    size_t padded = plx_padded(links->n_sources) * plx_padded(links->n_targets);
    bool is_layer = links->n_targets > 1 ||
                    (net->n_outputs == 1 && plx_is_output(&net->units[links->targets[0]]));
    return is_layer && (padded <= 4 * count || links->padding + padded <= ALLOWANCE);
}

static plx_status add_bundle(plx_net_reader *reader) {
    plx_link_rows *links = &reader->links;
    plx_net *net = reader->net;
    size_t n_sources = links->n_sources, n_targets = links->n_targets;
    bool falling = links->sources[0] > links->sources[n_sources - 1];
    /* plx_net_connect takes ranges, so the ends are put right afterwards. */
    PLX_TRY(plx_net_connect(net, 0, n_sources, 0, n_targets, NULL, reader->in.err));
    plx_bundle *bundle = &net->bundles[net->n_bundles - 1];
    for (size_t s = 0; s < n_sources; s++)
        bundle->sources[falling ? n_sources - 1 - s : s] = links->sources[s];
    const float *weight = links->weights;
    for (size_t t = 0; t < n_targets; t++) {
        bundle->targets[t] = links->targets[t];
        reader->drafts[links->targets[t]].note.falling = falling;
        for (size_t s = 0; s < n_sources; s++)
            *plx_param(&net->weights,
                       plx_bundle_address(bundle, falling ? n_sources - 1 - s : s, t)) = *weight++;
    }
    if (plx_bundle_size(bundle) > 4 * n_sources * n_targets)
        links->padding += plx_bundle_size(bundle);
    return PLX_OK;
}

static plx_status add_waiting(plx_net_reader *reader) {
    plx_link_rows *links = &reader->links;
    if (links->n_targets && is_worth_a_bundle(reader->net, links))
        PLX_TRY(add_bundle(reader));
    else
        for (size_t t = 0; t < links->n_targets; t++)
            for (size_t s = 0; s < links->n_sources; s++)
                PLX_TRY(plx_net_add_link(reader->net, links->sources[s], links->targets[t], 0,
                                         links->weights[t * links->n_sources + s], NULL,
                                         reader->in.err));
    links->n_targets = 0;
    return PLX_OK;
}

static bool is_monotonic(const plx_link_rows *links) {
    const csr_link *row = links->row;
    for (size_t i = 2; i < links->length; i++)
        if ((row[i].source > row[i - 1].source) != (row[1].source > row[0].source)) return false;
    return links->length > 0;
}

static bool joins_waiting(const plx_link_rows *links, plx_unit target) {
    if (!links->n_targets || links->length != links->n_sources ||
        target < links->targets[links->n_targets - 1])
        return false;
    for (size_t s = 0; s < links->length; s++)
        if (links->row[s].source != links->sources[s]) return false;
    return true;
}

static plx_status let_wait(plx_net_reader *reader, plx_unit target) {
    plx_link_rows *links = &reader->links;
    if (!joins_waiting(links, target)) PLX_TRY(add_waiting(reader));
    size_t length = links->n_sources = links->length, place = links->n_targets;
    if (!plx_reserve(&links->sources, &links->capacity.sources, length) ||
        !plx_reserve(&links->targets, &links->capacity.targets, place + 1) ||
        !plx_reserve(&links->weights, &links->capacity.weights, (place + 1) * length))
        return plx_fail_memory(reader->in.err);
    for (size_t s = 0; s < length; s++) {
        links->sources[s] = links->row[s].source;
        links->weights[place * length + s] = links->row[s].weight;
    }
    links->targets[links->n_targets++] = target;
    return PLX_OK;
}

static plx_status add_singly(plx_net_reader *reader, plx_unit target, plx_site site) {
    PLX_TRY(add_waiting(reader));
    for (size_t i = 0; i < reader->links.length; i++) {
        csr_link listed = reader->links.row[i];
        plx_link link;
        PLX_TRY(plx_net_add_link(reader->net, listed.source, target, site, listed.weight, &link,
                                 reader->in.err));
        if (listed.window.centre != 0 || listed.window.radius != 0)
            PLX_TRY(plx_net_set_window(reader->net, link, listed.window, reader->in.err));
    }
    return PLX_OK;
}

static plx_status find_site(plx_net_reader *reader, plx_unit target, plx_span cell,
                            plx_site *site) {
    const plx_net *net = reader->net;
    *site = net->units[target].first_site;
    if (plx_span_empty(cell))
        return *site ? plx_scan_fail(&reader->in, "unit %u has sites, so its links must name one",
                                     target + 1)
                     : PLX_OK;
    for (; *site; *site = net->sites[*site - 1].next)
        if (plx_is_phrase(cell, net->sites[*site - 1].name)) return PLX_OK;
    return plx_scan_fail(&reader->in, "unit %u has no site \"%.*s\"", target + 1, PLX_SHOWN(cell));
}

/* A further site of the last target leaves the first cell out, or empty. */
static plx_status read_target(plx_net_reader *reader, plx_unit *target, bool *is_repeated) {
    plx_link_rows *links = &reader->links;
    plx_span cell = reader->cells[0];
    if (reader->n_cells == 2 || plx_span_empty(cell)) {
        if (!links->target || plx_span_empty(reader->cells[reader->n_cells - 2]))
            return plx_expected(&reader->in, "a row with a target", reader->in.line);
        *target = links->target - 1;
    } else {
        PLX_TRY(plx_read_unit_number(reader, &cell, target));
        if (!plx_span_empty(cell)) return plx_expected(&reader->in, "a target", reader->cells[0]);
    }
    *is_repeated = reader->drafts[*target].has_row;
    links->has_repeats |= *is_repeated;
    reader->drafts[*target].has_row = true;
    links->target = *target + 1;
    return PLX_OK;
}

plx_status plx_read_link_row(plx_net_reader *reader) {
    plx_unit target;
    plx_site site;
    bool is_repeated, has_windows = false;
    PLX_TRY(read_target(reader, &target, &is_repeated));
    PLX_TRY(find_site(reader, target, reader->cells[reader->n_cells - 2], &site));
    PLX_TRY(read_list(reader, reader->cells[reader->n_cells - 1], &has_windows));
    const plx_activation *function = plx_activation_at(reader->net->units[target].activation);
    bool needs_singles = function && (function->gather == PLX_GATHER_LAST_WEIGHT ||
                                      function->extra == PLX_EXTRA_WINDOW);
    if (site || is_repeated || has_windows || needs_singles || !is_monotonic(&reader->links))
        return add_singly(reader, target, site);
    return let_wait(reader, target);
}

plx_status plx_finish_links(plx_net_reader *reader) { return add_waiting(reader); }
