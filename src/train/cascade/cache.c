/* The sources' outputs for all patterns, and new units in the net. */
#include "graph/gather.h"
#include "train/cascade/cascade.h"

static plx_area one_row(const plx_cascade *self) {
    return (plx_area){1, self->length / PLX_PANEL, self->length};
}

void plx_cascade_window(const plx_cascade *self, const plx_window *windows, float *restrict room,
                        float *restrict row) {
    memset(room, 0, self->length * sizeof *room);
    for (size_t i = 0; i < self->net->n_inputs; i++) {
        const float *x = self->by_source + (1 + i) * self->length;
        float centre = windows[i].centre, scale = windows[i].radius > 0 ? 1 / windows[i].radius : 0;
        for (size_t p = 0; p < self->length; p++)
            room[p] += (x[p] - centre) * scale * ((x[p] - centre) * scale);
    }
    self->kernels->activate[PLX_ACT_negative_exp](one_row(self), room, self->zeros, NULL, 0);
    for (size_t p = 0; p < self->length; p++) row[p] *= room[p];
}

static void note_source(plx_cascade *self, size_t source) {
    for (size_t p = 0; p < self->n_patterns; p++)
        self->by_pattern[p * self->width + source] = self->by_source[source * self->length + p];
}

static plx_status read_patterns(plx_cascade *self, const plx_patterns *patterns, plx_error *err) {
    size_t n_inputs = self->net->n_inputs, n_outputs = self->net->n_outputs;
    float *targets = plx_cascade_rows(self, 1, n_outputs);
    if (!targets) return plx_fail_memory(err);
    for (size_t p = 0; p < self->n_patterns; p++) {
        float *row = self->by_pattern + p * self->width;
        row[0] = 1;
        PLX_TRY(plx_patterns_fetch(patterns, p, row + 1, targets, &self->pattern_weights[p], err));
        self->weight_sum += self->pattern_weights[p];
        for (size_t s = 0; s <= n_inputs; s++) self->by_source[s * self->length + p] = row[s];
        for (size_t k = 0; k < n_outputs; k++) self->targets[k * self->length + p] = targets[k];
    }
    return PLX_OK;
}

static void add_source(plx_cascade *self, plx_unit unit) {
    self->source_of[unit] = (uint32_t)self->n_sources;
    self->sources[self->n_sources++] = unit;
}

/* Whether the unit is a function of its weighted sum plus its bias, or of the sum alone. */
static bool is_plain(const plx_net *net, plx_unit u) {
    const plx_activation *function = plx_activation_at(net->units[u].activation);
    plx_act f = function->act;
    bool has_window = function->extra == PLX_EXTRA_WINDOW && !plx_is_output(&net->units[u]);
    return plx_gathers_plainly(net, u) && (!function->extra || has_window) && f != PLX_ACT_gain &&
           f != PLX_ACT_perceptron && (f < PLX_ACT_step || f > PLX_ACT_exactly_1);
}

/* Reads a unit into row `place` of a bank. */
static plx_status take_unit(plx_cascade *self, plx_fan_in *links, plx_unit u,
                            const plx_unit_bank *bank, size_t place, plx_window *windows,
                            plx_error *err) {
    const plx_net *net = self->net;
    const plx_unit_record *unit = &net->units[u];
    float *weights = bank->weights + place * self->width;
    bool *live = bank->live + place * self->width;
    if (!is_plain(net, u))
        return plx_fail(err, PLX_ERR_GRAPH,
                        "a net that grows needs units of a plain weighted sum and a bias, not %s",
                        plx_activation_entry(unit->activation)->name);
    bank->acts[place] = plx_activation_at(unit->activation)->act;
    memset(weights, 0, self->width * sizeof *weights);
    memset(windows, 0, net->n_inputs * sizeof *windows);
    if (bank->acts[place] != PLX_ACT_sum)
        weights[0] = *plx_param(&net->weights, unit->bias), live[0] = !unit->frozen;
    for (size_t i = plx_fan_in_list(links, u); i--;) {
        const plx_in_link *link = &links->list[i];
        size_t source = self->source_of[link->source];
        plx_window window = plx_net_window(net, link->address);
        if (!source || weights[source] != 0 || (window.radius > 0 && source > net->n_inputs))
            return plx_fail(err, PLX_ERR_GRAPH,
                            "a net that grows cannot have links from outputs, two links between "
                            "the same units, or windows on links from hidden units");
        weights[source] = *plx_param(&net->weights, link->address);
        live[source] = !unit->frozen && !link->frozen;
        if (source <= net->n_inputs) windows[source - 1] = window;
    }
    return PLX_OK;
}

static plx_status read_units(plx_cascade *self, plx_fan_in *links, plx_error *err) {
    const plx_net *net = self->net;
    plx_unit *order = plx_arena_alloc(&self->arena, net->n_units, sizeof *order);
    plx_window *windows = plx_arena_alloc(&self->arena, net->n_inputs, sizeof *windows);
    plx_unit_bank one;
    size_t count, k = 0;
    if (!plx_unit_bank_create(self, &one, 1)) return plx_fail_memory(err);
    PLX_TRY(plx_sort_units(links, order, &count, err));
    for (plx_unit u = 0; u < net->n_units; u++) {
        if (net->units[u].output || net->units[u].role > PLX_OUTPUT)
            return plx_fail(err, PLX_ERR_GRAPH,
                            "a net that grows has only input, hidden and output units, without "
                            "output functions");
        if (net->units[u].role == PLX_INPUT) add_source(self, u);
    }
    for (size_t n = 0; n < count; n++) {
        if (net->units[order[n]].role != PLX_HIDDEN) continue;
        PLX_TRY(take_unit(self, links, order[n], &one, 0, windows, err));
        one.values = self->by_source + self->n_sources * self->length;
        plx_unit_bank_forward(self, &one, 0);
        if (plx_activation_at(net->units[order[n]].activation)->extra)
            plx_cascade_window(self, windows, one.deltas, one.values);
        note_source(self, self->n_sources);
        add_source(self, order[n]);
        self->n_hidden++;
    }
    for (plx_unit u = 0; u < net->n_units; u++)
        if (net->units[u].role == PLX_OUTPUT) {
            PLX_TRY(take_unit(self, links, u, &self->outputs, k, windows, err));
            self->output_units[k++] = u;
        }
    return PLX_OK;
}

plx_status plx_cascade_open(plx_cascade *self, const plx_patterns *patterns, plx_error *err) {
    const plx_net *net = self->net;
    if (plx_has_shared_weights(net))
        return plx_fail(err, PLX_ERR_GRAPH, "a time-delay net cannot grow");
    PLX_TRY(plx_kernels_pick(&self->kernels, err));
    size_t n_new = (size_t)self->parameters[CC_CANDIDATES];
    size_t most = 1 + net->n_units - net->n_outputs + n_new;
    self->n_patterns = patterns->rows.count, self->length = plx_padded(self->n_patterns);
    self->n_sources = 1, self->width = plx_padded(most);
    self->sources = plx_arena_alloc(&self->arena, most, sizeof *self->sources);
    self->source_of = plx_arena_alloc(&self->arena, net->n_units + n_new, sizeof(uint32_t));
    self->output_units = plx_arena_alloc(&self->arena, net->n_outputs, sizeof(plx_unit));
    self->by_source = plx_cascade_rows(self, most, self->length);
    self->by_pattern = plx_cascade_rows(self, self->n_patterns, self->width);
    self->targets = plx_cascade_rows(self, net->n_outputs, self->length);
    self->zeros = plx_cascade_rows(self, 1, self->length);
    self->pattern_weights = plx_cascade_rows(self, 1, self->length);
    if (!plx_unit_bank_create(self, &self->outputs, net->n_outputs)) return plx_fail_memory(err);
    PLX_TRY(read_patterns(self, patterns, err));
    plx_fan_in links;
    PLX_TRY(plx_fan_in_build(&links, net, err));
    plx_status st = read_units(self, &links, err);
    plx_fan_in_free(&links);
    return st;
}

static plx_status link_unit(plx_cascade *self, plx_unit unit, size_t n_sources,
                            const float *weights, const bool *live, const plx_window *windows,
                            plx_error *err) {
    for (size_t s = 1; s < n_sources; s++) {
        plx_link link;
        if (!live[s]) continue;
        PLX_TRY(plx_net_add_link(self->net, self->sources[s], unit, 0, weights[s], &link, err));
        if (windows && s <= self->net->n_inputs)
            PLX_TRY(plx_net_set_window(self->net, link, windows[s - 1], err));
    }
    for (size_t k = 0; k < self->outputs.count; k++) {
        plx_unit output = self->output_units[k];
        PLX_TRY(plx_net_add_link(self->net, unit, output, 0, 0, NULL, err));
        self->outputs.live[k * self->width + self->n_sources] = !self->net->units[output].frozen;
    }
    return PLX_OK;
}

/* New units are drawn in a column before the outputs, which move aside. */
plx_status plx_cascade_install(plx_cascade *self, const plx_unit_bank *bank, size_t first,
                               size_t end, const char *activation, const plx_window *windows,
                               plx_error *err) {
    plx_net *net = self->net;
    size_t n_sources = self->n_sources;
    int32_t column = net->units[self->output_units[0]].x;
    for (size_t k = 0; k < self->outputs.count; k++)
        net->units[self->output_units[k]].x += net->units[self->output_units[k]].x < INT16_MAX;
    for (size_t c = first; c < end; c++) {
        plx_unit unit;
        plx_unit_spec spec = {.struct_size = sizeof spec,
                              .activation = activation,
                              .bias = bank->weights[c * self->width],
                              .x = column,
                              .y = (int32_t)(windows ? c : self->n_hidden)};
        PLX_TRY(plx_net_add_units(net, 1, &spec, &unit, err));
        PLX_TRY(link_unit(self, unit, n_sources, bank->weights + c * self->width,
                          bank->live + c * self->width,
                          windows ? windows + c * net->n_inputs : NULL, err));
        memcpy(self->by_source + self->n_sources * self->length, bank->values + c * self->length,
               self->length * sizeof(float));
        note_source(self, self->n_sources);
        add_source(self, unit);
        self->n_hidden++;
    }
    return PLX_OK;
}
