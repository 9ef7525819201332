/* The order of a feed-forward pass, and the checks that one is defined. */
#include "core/error.h"
#include "graph/fan_in.h"
#include "graph/head.h"

plx_status plx_check_functions(const plx_net *net, plx_unit number, bool is_computed,
                               plx_error *err) {
    const plx_unit_record *unit = &net->units[number];
    plx_function function = unit->output;
    if (is_computed) {
        if (unit->activation > function) function = unit->activation;
        for (plx_site s = unit->first_site; s; s = net->sites[s - 1].next)
            if (net->sites[s - 1].function > function) function = net->sites[s - 1].function;
    }
    if (function >= PLX_FOREIGN)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the net uses the function %.80s, which this version can load and save "
                        "but not run",
                        net->foreign[function - PLX_FOREIGN]);
    if (is_computed && plx_is_normalised(unit) && (unit->role != PLX_HIDDEN || unit->output))
        return plx_fail(err, PLX_ERR_GRAPH,
                        "unit %u is normalised, so it must be a hidden unit without an output "
                        "function, in a net that is updated layer by layer",
                        number);
    return PLX_OK;
}

static plx_status check_source(const plx_net *net, plx_unit source, plx_error *err) {
    if (!plx_is_softmax(&net->units[source])) return PLX_OK;
    return plx_fail(err, PLX_ERR_GRAPH,
                    "unit %u feeds other units, but softmax is only for outputs that feed none",
                    source);
}

/* A normalised layer is sorted as one unit, its first. */
static void find_leaders(const plx_net *net, plx_unit *leaders) {
    for (plx_unit u = 0; u < net->n_units; u++)
        leaders[u] = u && plx_layer_goes_on(net, u - 1) ? leaders[u - 1] : u;
}

static plx_unit end_of_layer(const plx_net *net, const plx_unit *leaders, plx_unit first) {
    plx_unit end = first + 1;
    while (end < net->n_units && leaders[end] == first) end++;
    return end;
}

/* Finds the units that reach an output, and for each how many links it sends to such units. */
static plx_status count_readers(plx_fan_in *index, const plx_unit *leaders, uint32_t *readers,
                                plx_unit *found, size_t *count, plx_error *err) {
    const plx_net *net = index->net;
    for (plx_unit u = 0; u < net->n_units; u++) {
        if (!plx_is_computed(&net->units[u])) PLX_TRY(plx_check_functions(net, u, false, err));
        if (net->units[u].role == PLX_OUTPUT) found[(*count)++] = u;
    }
    for (size_t next = 0; next < *count; next++) {
        PLX_TRY(plx_check_functions(net, found[next], true, err));
        for (size_t i = 0, n = plx_fan_in_list(index, found[next]); i < n; i++) {
            plx_unit source = leaders[index->list[i].source];
            if (readers[source]++) continue;
            PLX_TRY(check_source(net, source, err));
            if (net->units[source].role != PLX_HIDDEN) continue;
            for (plx_unit end = end_of_layer(net, leaders, source); source < end; source++)
                found[(*count)++] = source;
        }
    }
    return PLX_OK;
}

/* Kahn's algorithm from the outputs backwards: a unit is placed once all its readers are. */
static plx_status place_units(plx_fan_in *index, const plx_unit *leaders, uint32_t *readers,
                              plx_unit *order, size_t count, plx_error *err) {
    const plx_net *net = index->net;
    size_t placed = count;
    for (plx_unit u = (plx_unit)net->n_units; u--;)
        if (net->units[u].role == PLX_OUTPUT && !readers[u]) order[--placed] = u;
    for (size_t next = count; next > placed;)
        for (size_t i = plx_fan_in_list(index, order[--next]); i--;) {
            plx_unit source = leaders[index->list[i].source];
            if (!plx_is_computed(&net->units[source]) || --readers[source]) continue;
            for (plx_unit u = end_of_layer(net, leaders, source); u > source;)
                order[--placed] = --u;
        }
    if (placed == 0) return PLX_OK;
    return plx_fail(
        err, PLX_ERR_GRAPH,
        "the net has a cycle, so no feed-forward pass can reach its outputs; a recurrent "
        "net needs an optimizer and an update order such as bptt");
}

plx_status plx_sort_units(plx_fan_in *index, plx_unit *order, size_t *count, plx_error *err) {
    const plx_net *net = index->net;
    *count = 0;
    if (!net->n_inputs || !net->n_outputs)
        return plx_fail(err, PLX_ERR_GRAPH, "the net has no %s units",
                        net->n_inputs ? "output" : "input");
    for (plx_unit u = 0; u < net->n_units; u++)
        if (net->units[u].role == PLX_INPUT && plx_fan_in_list(index, u))
            return plx_fail(err, PLX_ERR_GRAPH, "an input unit has incoming links");
    uint32_t *readers = plx_calloc(2 * net->n_units, sizeof *readers);
    if (!readers) return plx_fail_memory(err);
    plx_unit *leaders = readers + net->n_units;
    find_leaders(net, leaders);
    plx_status st = count_readers(index, leaders, readers, order, count, err);
    if (st == PLX_OK) st = place_units(index, leaders, readers, order, *count, err);
    free(readers);
    return st;
}

static plx_status check_contexts(plx_fan_in *index, const bool *is_sorted, plx_error *err) {
    const plx_unit_record *units = index->net->units;
    for (plx_unit u = 0; u < index->net->n_units; u++) {
        if (!plx_is_context(&units[u])) continue;
        PLX_TRY(plx_check_functions(index->net, u, true, err));
        for (size_t i = plx_fan_in_list(index, u); i--;) {
            plx_unit source = index->list[i].source;
            PLX_TRY(check_source(index->net, source, err));
            if (units[source].role == PLX_HIDDEN && !plx_is_context(&units[source]) &&
                !is_sorted[source])
                return plx_fail(err, PLX_ERR_GRAPH,
                                "unit %u feeds a context unit, but leads to no output", source);
        }
    }
    return PLX_OK;
}

plx_status plx_sort_around_contexts(plx_fan_in *index, plx_unit *order, size_t *count,
                                    plx_error *err) {
    size_t n_sorted;
    bool *is_sorted = plx_arena_alloc(&index->arena, index->net->n_units, sizeof *is_sorted);
    if (!is_sorted) return plx_fail_memory(err);
    index->hides_contexts = true;
    plx_status st = plx_sort_units(index, order, &n_sorted, err);
    index->hides_contexts = false;
    *count = 0;
    for (size_t n = 0; st == PLX_OK && n < n_sorted; n++)
        if (!plx_is_context(&index->net->units[order[n]]))
            is_sorted[order[(*count)++] = order[n]] = true;
    return st == PLX_OK ? check_contexts(index, is_sorted, err) : st;
}
