#include "plan/delays.h"

#include "core/error.h"

static size_t size_of(const plx_delay_layer *layer) { return layer->features * layer->steps; }

static bool has_plain_units(const plx_net *net, const plx_delay_layer *layer, plx_role role) {
    const plx_unit_record *first = &net->units[layer->units[0]];
    for (size_t i = 0; i < size_of(layer); i++) {
        const plx_unit_record *unit = &net->units[layer->units[i]];
        if (unit->role != role || unit->output || (i && layer->units[i] < layer->units[i - 1]))
            return false;
        const plx_activation *function = plx_activation_at(unit->activation);
        if (role != PLX_INPUT &&
            (!function || unit->activation != first->activation || unit->first_site ||
             unit->group != first->group || function->gather != PLX_GATHER_SUM ||
             function->extra > (role == PLX_OUTPUT && layer->steps == 1)))
            return false;
    }
    return true;
}

static bool has_plain_links(plx_delay_plan *plan, plx_delay_layer *layer) {
    const plx_loan *loans = plan->links.loans;
    size_t below = size_of(layer - 1);
    if (layer->steps > 1) layer->stride = (size_t)loans[layer->units[layer->features]].shift;
    if (layer->steps > 1 && layer > plan->layers + 1 && layer->stride != layer[-1].features)
        return false;
    for (size_t i = 0; i < size_of(layer); i++)
        if (loans[layer->units[i]].lender != layer->units[i % layer->features] ||
            loans[layer->units[i]].shift < 0 ||
            (size_t)loans[layer->units[i]].shift != i / layer->features * layer->stride)
            return false;
    plx_unit *last_reader = plx_arena_alloc(&plan->links.arena, below, sizeof *last_reader);
    for (plx_unit f = 0; last_reader && f < layer->features; f++)
        for (size_t i = plx_fan_in_list(&plan->links, layer->units[f]); i--;) {
            size_t source = plx_delay_source(plan, layer, plan->links.list[i].source);
            if (source >= below || last_reader[source] == f + 1) return false;
            last_reader[source] = f + 1;
            layer->span = plx_max(layer->span, source + 1);
        }
    return layer->span && (layer->steps - 1) * layer->stride + layer->span <= below;
}

static bool find_layers(plx_delay_plan *plan) {
    const plx_net *net = plan->links.net;
    const plx_loan *loans = plan->links.loans;
    const plx_unit *next = plan->links.line, *end = next + net->n_units;
    while (next < end) {
        plx_delay_layer *layer = &plan->layers[plan->n_layers++];
        for (layer->units = next; next < end && loans[*next].layer == loans[*layer->units].layer;
             next++)
            layer->features += loans[*next].lender == *next;
        size_t size = (size_t)(next - layer->units);
        if (!layer->features || size % layer->features) return false;
        layer->steps = size / layer->features;
        bool is_first = layer == plan->layers;
        if (!has_plain_units(net, layer,
                             is_first     ? PLX_INPUT
                             : next < end ? PLX_HIDDEN
                                          : PLX_OUTPUT))
            return false;
        if (is_first) continue;
        if (!has_plain_links(plan, layer)) return false;
        layer->transfer = plx_activation_at(net->units[*layer->units].activation)->transfer;
        layer->is_softmax = plx_is_softmax(&net->units[*layer->units]);
    }
    return plan->n_layers > 1;
}

plx_status plx_delay_plan_build(plx_delay_plan *plan, const plx_net *net, plx_error *err) {
    *plan = (plx_delay_plan){0};
    PLX_TRY(plx_fan_in_build(&plan->links, net, err));
    PLX_TRY(plx_fan_in_share(&plan->links, err));
    plx_arena *arena = &plan->links.arena;
    plan->layers = plx_arena_alloc(arena, net->n_units, sizeof *plan->layers);
    bool is_layered = plx_head_build(&plan->head, net, arena) && plan->layers &&
                      plan->links.loans && find_layers(plan);
    if (arena->failed) return plx_fail_memory(err);
    if (is_layered) return PLX_OK;
    return plx_fail(
        err, PLX_ERR_UNSUPPORTED,
        "the time-delay net is not in plain layers, each of one function and fed by the "
        "one below, so only the reference device can run it");
}

void plx_delay_plan_free(plx_delay_plan *plan) { plx_fan_in_free(&plan->links); }
