/* Lowers a time-delay net to convolutions. A layer's values lie step after step, so the windows
 * that the next layer reads are overlapping rows of one matrix. */
#include "plan/compiler.h"

/* Feature f of step t reads the `span` units of the layer below from t * stride on. An ordinary
 * layer has one step. */
typedef struct delay_layer {
    const plx_unit *units; /* steps x features; the first step's have the weights */
    size_t features, steps, span, stride;
} delay_layer;

/* Where a unit stands within the layer below `layer`. */
static size_t place_below(const plx_fan_in *links, const delay_layer *layer, plx_unit source) {
    return (size_t)links->loans[source].place - links->loans[layer[-1].units[0]].place;
}

static size_t size_of(const delay_layer *layer) { return layer->features * layer->steps; }

static bool has_plain_units(const plx_net *net, const delay_layer *layer, plx_role role) {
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

static bool has_plain_links(plx_fan_in *links, delay_layer *layer, bool reads_steps) {
    const plx_loan *loans = links->loans;
    size_t below = size_of(layer - 1);
    if (layer->steps > 1) layer->stride = (size_t)loans[layer->units[layer->features]].shift;
    if (layer->steps > 1 && reads_steps && layer->stride != layer[-1].features) return false;
    for (size_t i = 0; i < size_of(layer); i++)
        if (loans[layer->units[i]].lender != layer->units[i % layer->features] ||
            loans[layer->units[i]].shift < 0 ||
            (size_t)loans[layer->units[i]].shift != i / layer->features * layer->stride)
            return false;
    plx_unit *last_reader = plx_arena_alloc(&links->arena, below, sizeof *last_reader);
    for (plx_unit f = 0; last_reader && f < layer->features; f++)
        for (size_t i = plx_fan_in_list(links, layer->units[f]); i--;) {
            size_t source = place_below(links, layer, links->list[i].source);
            if (source >= below || last_reader[source] == f + 1) return false;
            last_reader[source] = f + 1;
            layer->span = plx_max(layer->span, source + 1);
        }
    return layer->span && (layer->steps - 1) * layer->stride + layer->span <= below;
}

/* Gives their number, or 0 if the net is not in such layers. */
static size_t find_layers(plx_fan_in *links, delay_layer *layers) {
    const plx_net *net = links->net;
    const plx_loan *loans = links->loans;
    const plx_unit *next = links->line, *end = next + net->n_units;
    delay_layer *layer = layers;
    for (; next < end; layer++) {
        for (layer->units = next; next < end && loans[*next].layer == loans[*layer->units].layer;
             next++)
            layer->features += loans[*next].lender == *next;
        size_t size = (size_t)(next - layer->units);
        if (!layer->features || size % layer->features) return 0;
        layer->steps = size / layer->features;
        plx_role role = layer == layers ? PLX_INPUT : next < end ? PLX_HIDDEN : PLX_OUTPUT;
        if (!has_plain_units(net, layer, role) ||
            (layer > layers && !has_plain_links(links, layer, layer > layers + 1)))
            return 0;
    }
    return layer > layers + 1 ? (size_t)(layer - layers) : 0;
}

/* Each step of a stage is padded to whole panels. */
static size_t slot_in(const plx_stage *stage, size_t unit) {
    return unit / stage->count * plx_padded(stage->count) + unit % stage->count;
}

static void add_convolution(plx_compiler *compiler, const delay_layer *layer, plx_stage *stage) {
    plx_plan *plan = compiler->plan;
    plx_fan_in *links = &compiler->links;
    plx_stage *source = stage - 1;
    plx_op op = {.kind = PLX_OP_CONVOLUTION,
                 .from = {source->slot, slot_in(source, layer->span - 1) + 1},
                 .to = {stage->slot, stage->count},
                 .source = source,
                 .target = stage,
                 .advance = slot_in(source, layer->stride)};
    stage->products = plx_arena_alloc(&plan->arena, 1, sizeof op);
    if (!plx_add_matrix(plan, op.from.count, stage->count, PLX_NOWHERE, &op.segment)) return;
    plx_segment *weights = &plan->segments[op.segment];
    for (size_t f = 0; f < stage->count; f++)
        for (size_t i = plx_fan_in_list(links, stage->units[f]); i--;) {
            const plx_in_link *link = &links->list[i];
            size_t slot = slot_in(source, place_below(links, layer, link->source));
            plx_segment_put(weights, plx_panel_index(op.from.count, slot, f), link->address,
                            !link->frozen && !links->net->units[stage->units[f]].frozen);
        }
    plx_segment_finish(weights, op.from.count * stage->count);
    stage->products[stage->n_products++] = op;
    source->is_read = true;
    plan->work += stage->steps * weights->size;
}

void plx_lower_delays(plx_compiler *compiler) {
    plx_plan *plan = compiler->plan;
    plx_fan_in *links = &compiler->links;
    size_t n_units = plan->net->n_units;
    delay_layer *layers = plx_arena_alloc(&links->arena, n_units, sizeof *layers);
    size_t n_layers = layers ? find_layers(links, layers) : 0;
    plx_unit *units = plx_arena_alloc(&plan->arena, n_units, sizeof *units);
    plan->stages = plx_arena_alloc(&plan->arena, n_layers, sizeof *plan->stages);
    plan->arena.failed |= links->arena.failed;
    if (units) memcpy(units, links->line, n_units * sizeof *units);
    for (size_t n = 0; n < n_layers && !plan->arena.failed; n++) {
        const delay_layer *layer = &layers[n];
        plx_stage *stage = plx_add_stage(compiler, units + (layer->units - links->line),
                                         layer->features, layer->steps);
        if (n) add_convolution(compiler, layer, stage);
    }
}
