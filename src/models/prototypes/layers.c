#include "models/prototypes/layers.h"

#include "core/error.h"
#include "graph/fan_in.h"
#include "math/activations.h"

static bool push(plx_units *units, plx_unit unit) {
    if (!plx_reserve(&units->at, &units->capacity, units->count + 1)) return false;
    units->at[units->count++] = unit;
    return true;
}

static bool are_neighbours(plx_units units) {
    return !units.count || units.at[units.count - 1] - units.at[0] == units.count - 1;
}

/* Its place among the units, or their count. */
static size_t place_of(plx_units units, plx_unit unit) {
    if (are_neighbours(units)) return units.count ? plx_min(unit - units.at[0], units.count) : 0;
    size_t low = 0, high = units.count;
    while (high - low > 1) *(units.at[(low + high) / 2] <= unit ? &low : &high) = (low + high) / 2;
    return units.at[low] == unit ? low : units.count;
}

static bool are(const plx_unit *list, size_t count, plx_units units) {
    return count == units.count && memcmp(list, units.at, count * sizeof *list) == 0;
}

/* The weights of a bundle that is all of these links, which lie just as a book's do; or NULL. */
static float *whole_bundle(const plx_fan_in *index, plx_units sources, plx_units targets) {
    const plx_net *net = index->net;
    for (size_t j = 0; j < targets.count; j++)
        if (!plx_fan_in_alike(index, targets.at[0], targets.at[j])) return NULL;
    for (const plx_bundle *b = net->bundles; b < net->bundles + net->n_bundles; b++)
        if (!b->absent && are(b->sources, b->n_sources, sources) &&
            are(b->targets, b->n_targets, targets) &&
            plx_fan_in_list((plx_fan_in *)index, targets.at[0]) == sources.count)
            return plx_param(&net->weights, b->first);
    return NULL;
}

static void exchange(float *ours, float *nets, bool writes) {
    *(writes ? nets : ours) = *(writes ? ours : nets);
}

static plx_status move_links(plx_codebook *book, plx_fan_in *index, plx_units sources,
                             plx_units targets, bool writes, const char *what, plx_error *err) {
    float *bundle = targets.count ? whole_bundle(index, sources, targets) : NULL;
    if (bundle) {
        memcpy(writes ? bundle : book->panels.at, writes ? book->panels.at : bundle,
               book->panels.count * sizeof(float));
        return PLX_OK;
    }
    for (size_t j = 0; j < targets.count; j++) {
        size_t count = plx_fan_in_list(index, targets.at[j]), i = 0;
        for (size_t at;
             i < count && (at = place_of(sources, index->list[i].source)) < sources.count; i++)
            exchange(plx_codebook_cell(book, j, at),
                     plx_param(&index->net->weights, index->list[i].address), writes);
        if (i < count || count != sources.count)
            return plx_fail(err, PLX_ERR_GRAPH,
                            "%s needs a link from each input to each hidden unit, and no others; "
                            "unit %u differs",
                            what, targets.at[j] + 1);
    }
    return PLX_OK;
}

static plx_status move_outputs(plx_layers *l, plx_fan_in *index, bool writes, const char *what,
                               plx_error *err) {
    const plx_net *net = index->net;
    size_t n = l->outputs.count;
    for (size_t k = 0; k < n; k++) {
        plx_unit unit = l->outputs.at[k];
        exchange(&l->output_biases.at[k], plx_param(&net->weights, net->units[unit].bias), writes);
        for (size_t i = 0, count = plx_fan_in_list(index, unit); i < count; i++) {
            size_t j = place_of(l->hidden, index->list[i].source);
            size_t input = place_of(l->inputs, index->list[i].source);
            bool is_direct = input < l->inputs.count;
            if (!is_direct && j == l->hidden.count)
                return plx_fail(err, PLX_ERR_GRAPH, "%s allows no link from unit %u to unit %u",
                                what, index->list[i].source + 1, unit + 1);
            if (is_direct && !plx_floats_resize(&l->shortcuts, l->inputs.count * n))
                return plx_fail_memory(err);
            exchange(is_direct ? &l->shortcuts.at[input * n + k] : &l->weights.at[j * n + k],
                     plx_param(&net->weights, index->list[i].address), writes);
        }
    }
    return PLX_OK;
}

static plx_status move_all(plx_layers *l, const plx_net *net, bool writes, const char *what,
                           plx_error *err) {
    plx_fan_in index;
    PLX_TRY(plx_fan_in_build(&index, net, err));
    for (size_t j = 0; j < l->hidden.count; j++)
        exchange(&l->biases.at[j], plx_param(&net->weights, net->units[l->hidden.at[j]].bias),
                 writes);
    plx_status status = move_links(&l->book, &index, l->inputs, l->hidden, writes, what, err);
    if (status == PLX_OK) status = move_outputs(l, &index, writes, what, err);
    plx_fan_in_free(&index);
    return status;
}

static bool fit_arrays(plx_layers *l) {
    return plx_floats_resize(&l->biases, plx_padded(l->book.count)) &&
           plx_floats_resize(&l->output_biases, l->outputs.count) &&
           plx_floats_resize(&l->weights, l->book.count * l->outputs.count);
}

plx_status plx_layers_read(plx_layers *l, const plx_net *net, const char *what, plx_error *err) {
    l->inputs.count = l->hidden.count = l->outputs.count = 0;
    l->biases.count = l->weights.count = l->shortcuts.count = 0;
    for (plx_unit u = 0; u < net->n_units; u++) {
        plx_role role = net->units[u].role;
        if (role > PLX_OUTPUT)
            return plx_fail(err, PLX_ERR_GRAPH,
                            "%s needs input, hidden and output units; unit %u is none", what,
                            u + 1);
        if (role == PLX_OUTPUT) PLX_TRY(plx_check_functions(net, u, true, err));
        if (!push(role == PLX_INPUT    ? &l->inputs
                  : role == PLX_HIDDEN ? &l->hidden
                                       : &l->outputs,
                  u))
            return plx_fail_memory(err);
    }
    if (!l->inputs.count) return plx_fail(err, PLX_ERR_GRAPH, "%s needs input units", what);
    PLX_TRY(plx_codebook_start(&l->book, l->hidden.count, l->inputs.count, err));
    return fit_arrays(l) ? move_all(l, net, false, what, err) : plx_fail_memory(err);
}

plx_status plx_layers_append(plx_layers *l, const float *prototype, float bias, plx_error *err) {
    PLX_TRY(plx_codebook_append(&l->book, prototype, err));
    if (!fit_arrays(l)) return plx_fail_memory(err);
    l->biases.at[l->book.count - 1] = bias;
    return PLX_OK;
}

/* New units are drawn in columns of 20, to the right of the first input. */
static plx_status add_units(plx_layers *l, plx_net *net, const char *activation, plx_error *err) {
    enum { ROWS = 20 };
    size_t first = l->hidden.count, n_outputs = l->outputs.count;
    bool is_bundled = are_neighbours(l->inputs);
    for (size_t j = first; j < l->book.count; j++) {
        plx_unit unit;
        plx_unit_spec spec = {.struct_size = sizeof spec,
                              .activation = activation,
                              .x = net->units[l->inputs.at[0]].x + 4 + (int32_t)(j / ROWS),
                              .y = 1 + (int32_t)(j % ROWS)};
        PLX_TRY(plx_net_add_units(net, 1, &spec, &unit, err));
        if (!push(&l->hidden, unit)) return plx_fail_memory(err);
        for (size_t i = 0; !is_bundled && i < l->inputs.count; i++)
            PLX_TRY(plx_net_add_link(net, l->inputs.at[i], unit, 0, 0, NULL, err));
        for (size_t k = 0; k < n_outputs; k++)
            if (l->weights.at[j * n_outputs + k] != 0)
                PLX_TRY(plx_net_add_link(net, unit, l->outputs.at[k], 0, 0, NULL, err));
    }
    if (!is_bundled) return PLX_OK;
    return plx_net_connect(net, l->inputs.at[0], l->inputs.count, l->hidden.at[first],
                           l->book.count - first, NULL, err);
}

plx_status plx_layers_write(plx_layers *l, plx_net *net, const char *activation, plx_error *err) {
    if (l->book.count > l->hidden.count) PLX_TRY(add_units(l, net, activation, err));
    net->weights_version++;
    return move_all(l, net, true, "learning", err);
}

void plx_layers_free(plx_layers *l) {
    free(l->inputs.at);
    free(l->hidden.at);
    free(l->outputs.at);
    plx_codebook_free(&l->book);
    plx_floats_free(&l->biases);
    plx_floats_free(&l->output_biases);
    plx_floats_free(&l->weights);
    plx_floats_free(&l->shortcuts);
    *l = (plx_layers){0};
}

static plx_status add_layer(plx_net *net, size_t count, plx_role role, const char *activation,
                            int32_t x, size_t width, plx_error *err) {
    plx_unit_spec spec = {.struct_size = sizeof spec, .role = role, .activation = activation};
    plx_unit first;
    PLX_TRY(plx_net_add_units(net, count, &spec, &first, err));
    for (size_t i = 0; i < count; i++)
        net->units[first + i].x = x + (int32_t)(i % width),
                           net->units[first + i].y = 1 + (int32_t)(i / width);
    return PLX_OK;
}

plx_status plx_layout_build(plx_net **out, const plx_layout *a, plx_error *err) {
    size_t width = plx_max(a->width, 1);
    plx_unit hidden = (plx_unit)a->n_inputs, outputs = (plx_unit)(a->n_inputs + a->n_hidden);
    PLX_TRY(plx_net_create(out, err));
    plx_net *net = *out;
    PLX_TRY(add_layer(net, a->n_inputs, PLX_INPUT, "sum", 1, 1, err));
    PLX_TRY(add_layer(net, a->n_hidden, PLX_HIDDEN, a->hidden, 4, width, err));
    PLX_TRY(add_layer(net, a->n_outputs, PLX_OUTPUT, a->output,
                      a->n_hidden ? 6 + (int32_t)width : 3, 1, err));
    PLX_TRY(plx_net_connect(net, 0, a->n_inputs, hidden, a->n_hidden, NULL, err));
    PLX_TRY(plx_net_connect(net, hidden, a->n_hidden, outputs, a->n_outputs, NULL, err));
    PLX_TRY(plx_net_set_attribute(net, "rule", a->rule, err));
    return plx_net_set_attribute(net, "update", a->update, err);
}

plx_status plx_net_become(plx_net *net, plx_net *fresh, plx_status built) {
    if (built == PLX_OK) {
        plx_net old = *net;
        *net = *fresh, *fresh = old;
        net->structure_version = old.structure_version + 1;
        net->naming_version = old.naming_version + 1;
        net->weights_version = old.weights_version + 1;
    }
    plx_net_destroy(fresh);
    return built;
}

float plx_unit_activate(const plx_net *net, plx_unit unit, float sum, float bias, float *slope) {
    float unused;
    return plx_act_apply(plx_activation_at(net->units[unit].activation)->act, sum, bias,
                         slope ? slope : &unused);
}
