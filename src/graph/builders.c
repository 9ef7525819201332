/* Recurrent, time-delay and growing nets, in the layouts that SNNS's files have. */
#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "core/options.h"
#include "graph/cells.h"
#include "plexa/growing.h"
#include "plexa/sequences.h"

static plx_status name_functions(plx_net *net, const char *rule, const char *update,
                                 plx_error *err) {
    PLX_TRY(plx_net_set_attribute(net, "rule", rule, err));
    return plx_net_set_attribute(net, "update", update, err);
}

static plx_status finish(plx_net **out, plx_status status) {
    if (status == PLX_OK) return PLX_OK;
    plx_net_destroy(*out);
    *out = NULL;
    return status;
}

plx_status plx_net_create_cascade(plx_net **out, size_t n_inputs, size_t n_outputs,
                                  const char *output_activation, plx_error *err) {
    PLX_TRY(plx_net_create_layered(out, (size_t[]){n_inputs, n_outputs}, 2, NULL, output_activation,
                                   err));
    return finish(out, name_functions(*out, "cascade", "cascade", err));
}

/* Context units for `count` units from `source` on, which feed the layer from `reader` on. */
static plx_status add_contexts(plx_net *net, const plx_sequence_spec *spec, plx_unit source,
                               size_t count, plx_unit reader, size_t n_readers, plx_error *err) {
    plx_unit first;
    plx_unit_spec context = {.struct_size = sizeof context,
                             .frozen = true,
                             .activation = "sum",
                             .x = net->units[net->n_units - 1].x + 1};
    PLX_TRY(plx_net_add_units(net, count, &context, &first, err));
    for (plx_unit i = 0; i < count; i++) {
        net->units[first + i].y = (int32_t)i;
        PLX_TRY(plx_net_add_link(net, source + i, first + i, 0, 1, NULL, err));
        PLX_TRY(plx_net_add_link(net, first + i, first + i, 0, (float)spec->memory, NULL, err));
    }
    return plx_net_connect(net, first, count, reader, n_readers, NULL, err);
}

static plx_status add_recurrence(plx_net *net, const plx_sequence_spec *spec, plx_error *err) {
    const size_t *sizes = spec->sizes;
    size_t n_outputs = net->n_outputs;
    plx_unit hidden = (plx_unit)sizes[0], outputs = (plx_unit)(net->n_units - n_outputs);
    if (spec->n_layers < 3 || (spec->shape == PLX_RNN && spec->n_layers > 3))
        return plx_fail(err, PLX_ERR_ARGUMENT, "such a recurrent net needs %s hidden layer",
                        spec->shape == PLX_RNN ? "just one" : "a");
    if (spec->shape == PLX_RNN) {
        PLX_TRY(plx_net_connect(net, hidden, sizes[1], hidden, sizes[1], NULL, err));
        PLX_TRY(plx_net_connect(net, 0, sizes[0], outputs, n_outputs, NULL, err));
        return name_functions(net, "bptt", "bptt", err);
    }
    if (spec->shape == PLX_JORDAN)
        PLX_TRY(add_contexts(net, spec, outputs, n_outputs, hidden, sizes[1], err));
    for (size_t n = 1; spec->shape == PLX_ELMAN && n + 1 < spec->n_layers; hidden += sizes[n++])
        PLX_TRY(add_contexts(net, spec, hidden, sizes[n], hidden, sizes[n], err));
    return name_functions(net, "context-sgd", "context", err);
}

static plx_status check_delays(const plx_sequence_spec *spec, plx_error *err) {
    size_t steps = spec->window;
    if (spec->n_layers < 3 || !spec->delays || !steps)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a time-delay net needs a window, a hidden layer and its delay");
    double units = 0;
    for (size_t n = 0; n < spec->n_layers; n++) {
        size_t delay = n == 0 ? 1 : n + 1 < spec->n_layers ? spec->delays[n - 1] : steps;
        if (!spec->sizes[n])
            return plx_fail(err, PLX_ERR_ARGUMENT, "layer %zu has no units", n + 1);
        if (!delay || delay > steps)
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "hidden layer %zu has a delay of %zu, but a window of %zu leaves it "
                            "from 1 to %zu steps to read",
                            n, delay, spec->window, steps);
        steps -= delay - 1;
        units += (double)steps * (double)spec->sizes[n];
    }
    if (units <= PLX_MAX_UNITS) return PLX_OK;
    return plx_fail(err, PLX_ERR_LIMIT, "a net holds at most %u units", PLX_MAX_UNITS);
}

static plx_status add_delay_layer(plx_net *net, const plx_sequence_spec *spec, size_t n,
                                  size_t steps, const char *sharing, plx_error *err) {
    size_t features = spec->sizes[n], below = n ? spec->sizes[n - 1] : 0;
    bool is_last = n + 1 == spec->n_layers;
    plx_unit first;
    plx_unit_spec unit = {.struct_size = sizeof unit,
                          .role = !n        ? PLX_INPUT
                                  : is_last ? PLX_OUTPUT
                                            : PLX_HIDDEN,
                          .activation = !n        ? "sum"
                                        : is_last ? spec->output_activation
                                                  : sharing,
                          .x = n ? net->units[net->n_units - 1].x + 2 : 0};
    PLX_TRY(plx_net_add_units(net, steps * features, &unit, &first, err));
    for (size_t i = 0; i < steps * features; i++) {
        plx_unit_record *record = &net->units[first + i];
        size_t step = n ? i / features : 0;
        record->x += (int32_t)(i % features), record->y = (int32_t)(i / features);
        if (asprintf(&record->note, "delay=%zu,%zu,%lld,%zu,%d", n + 1, i + 1,
                     -(long long)(step * features), step * below, n && !is_last) < 0) {
            record->note = NULL;
            return plx_fail_memory(err);
        }
    }
    return PLX_OK;
}

static plx_status add_delay_layers(plx_net *net, const plx_sequence_spec *spec, plx_error *err) {
    char sharing[64];
    size_t row, steps = spec->window;
    PLX_TRY(check_delays(spec, err));
    PLX_TRY(plx_entry_find(plx_activation_entry, "activation",
                           spec->hidden_activation ? spec->hidden_activation : "logistic", &row,
                           err));
    snprintf(sharing, sizeof sharing, "delay-%s", plx_activation_entry(row)->name);
    if (plx_entry_find(plx_activation_entry, "", sharing, &row, NULL) != PLX_OK)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a time-delay net's hidden units are logistic, tanh, relu or elliott");
    PLX_TRY(add_delay_layer(net, spec, 0, steps, sharing, err));
    for (size_t n = 1, below = 0; n < spec->n_layers; n++) {
        size_t delay = n + 1 < spec->n_layers ? spec->delays[n - 1] : steps, first = net->n_units;
        PLX_TRY(add_delay_layer(net, spec, n, steps -= delay - 1, sharing, err));
        PLX_TRY(plx_net_connect(net, (plx_unit)below, delay * spec->sizes[n - 1], (plx_unit)first,
                                spec->sizes[n], NULL, err));
        below = first;
    }
    return name_functions(net, "time-delay", "time-delay", err);
}

plx_status plx_net_create_for_sequences(plx_net **out, const plx_sequence_spec *given,
                                        plx_error *err) {
    plx_sequence_spec spec;
    *out = NULL;
    PLX_TRY(plx_options_read(&spec, given, err));
    if ((unsigned)spec.shape > PLX_LSTM || !spec.sizes || !isfinite((float)spec.memory))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a net needs a known shape, sizes and a finite memory");
    if (spec.shape == PLX_TDNN) {
        PLX_TRY(plx_net_create(out, err));
        return finish(out, add_delay_layers(*out, &spec, err));
    }
    if (spec.shape >= PLX_GRU) {
        PLX_TRY(plx_net_create(out, err));
        PLX_TRY(
            finish(out, plx_cells_add(*out, spec.shape == PLX_GRU ? PLX_CELL_GRU : PLX_CELL_LSTM,
                                      spec.sizes, spec.n_layers, spec.output_activation, err)));
        return finish(out, name_functions(*out, "bptt-adam", "context", err));
    }
    PLX_TRY(plx_net_create_layered(out, spec.sizes, spec.n_layers, spec.hidden_activation,
                                   spec.output_activation, err));
    return finish(out, add_recurrence(*out, &spec, err));
}
