#include "train/tidy.h"

#include "core/error.h"
#include "graph/fan_in.h"
#include "math/activations.h"

enum { IS_FED = 1, IS_READ = 2 };

static bool is_removable(const plx_net *net, plx_unit u) {
    return net->units[u].role == PLX_HIDDEN && !net->units[u].frozen;
}

static float unfed_output(const plx_net *net, const plx_unit_record *unit) {
    float slope, bias = *plx_param(&net->weights, unit->bias);
    float a = plx_act_apply(plx_activation_at(unit->activation)->act, 0, bias, &slope);
    return plx_output_apply(unit->output, a);
}

static void mark_units(plx_net *net, plx_fan_in *links, uint8_t *marks, bool folds) {
    for (plx_unit u = 0; u < net->n_units; u++)
        for (size_t i = plx_fan_in_list(links, u); i--;)
            marks[u] |= IS_FED, marks[links->list[i].source] |= IS_READ;
    for (plx_unit u = 0; folds && u < net->n_units; u++)
        for (size_t i = plx_fan_in_list(links, u); i--;) {
            const plx_in_link *link = &links->list[i];
            const plx_unit_record *source = &net->units[link->source];
            if (is_removable(net, link->source) && !(marks[link->source] & IS_FED) &&
                source->activation < PLX_FOREIGN)
                *plx_param(&net->weights, net->units[u].bias) +=
                    *plx_param(&net->weights, link->address) * unfed_output(net, source);
        }
}

static plx_status tidy_once(plx_net *net, bool inputs, bool hidden, plx_error *err) {
    plx_fan_in links;
    PLX_TRY(plx_fan_in_build(&links, net, err));
    uint8_t *marks = plx_arena_alloc(&links.arena, net->n_units, sizeof *marks);
    plx_status st = marks ? PLX_OK : plx_fail_memory(err);
    if (marks) mark_units(net, &links, marks, hidden);
    for (plx_unit u = (plx_unit)net->n_units; st == PLX_OK && u--;) {
        if (inputs && net->units[u].role == PLX_INPUT && !(marks[u] & IS_READ))
            net->units[u].frozen = true;
        if (hidden && is_removable(net, u) && marks[u] != (IS_FED | IS_READ))
            st = plx_net_remove_unit(net, u, err);
    }
    plx_fan_in_free(&links);
    return st;
}

plx_status plx_tidy_units(plx_net *net, plx_error *err) {
    return plx_tidy_some(net, true, true, err);
}

plx_status plx_tidy_some(plx_net *net, bool inputs, bool hidden, plx_error *err) {
    for (size_t before = 0; before != net->n_units;) {
        before = net->n_units;
        PLX_TRY(tidy_once(net, inputs, hidden, err));
    }
    return PLX_OK;
}
