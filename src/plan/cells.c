/* Lowers GRU and LSTM layers to one time step: dense products into the gates, and an operation for
 * all the rest. Every block of a layer is padded to whole panels. */
#include "graph/cells.h"

#include "plan/compiler.h"

typedef struct lowering {
    plx_compiler *compiler;
    const plx_cells *cells;
    plx_stage *state;
} lowering;

static size_t count_state_blocks(const plx_cells *cells) {
    return cells->kind == PLX_CELL_LSTM ? 2 : 1;
}

/* A bundle into blocks of `size` units from the slot `to` on. */
static void add_product(plx_plan *plan, plx_stage *stage, const plx_bundle *bundle,
                        const plx_stage *source, size_t from, size_t to, size_t size) {
    size_t width = (bundle->n_targets / size - 1) * plx_padded(size) + size;
    plx_op op = {.kind = PLX_OP_DENSE,
                 .from = {from, bundle->n_sources},
                 .to = {to, width},
                 .source = source,
                 .target = stage};
    if (!plx_add_matrix(plan, op.from.count, width, PLX_NOWHERE, &op.segment)) return;
    plx_segment *weights = &plan->segments[op.segment];
    for (size_t t = 0; t < bundle->n_targets; t++)
        for (size_t s = 0; s < bundle->n_sources; s++) {
            size_t own = plx_panel_index(bundle->n_sources, s, t);
            size_t column = t / size * plx_padded(size) + t % size;
            if (!plx_mask_has(bundle->absent, own))
                plx_segment_put(weights, plx_panel_index(op.from.count, s, column),
                                bundle->first + (plx_address)own,
                                !plx_mask_has(bundle->frozen, own));
        }
    plx_segment_finish(weights, op.from.count * width);
    stage->products[stage->n_products++] = op;
    plan->work += op.from.count * plx_padded(width);
}

static plx_stage *add_own_stage(plx_plan *plan, plx_stage_role role, size_t count, size_t blocks) {
    plx_stage *stage = &plan->stages[plan->n_stages++];
    *stage = (plx_stage){.slot = plan->n_slots,
                         .count = count,
                         .steps = blocks,
                         .role = role,
                         .is_read = true,
                         .takes_deltas = true};
    plan->n_slots += blocks * plx_padded(count);
    plan->widest_stage = plx_max(plan->widest_stage, blocks * plx_padded(count));
    return stage;
}

static size_t output_slot(const plx_stage *stage) {
    return stage->slot + (stage->cell_state.count ? PLX_CELL_OUTPUT * plx_padded(stage->count) : 0);
}

static void add_layer(const lowering *self, const plx_cell_layer *layer, size_t state_slot) {
    plx_plan *plan = self->compiler->plan;
    size_t size = layer->size, width = plx_padded(size);
    const plx_stage *below =
        layer == self->cells->layers ? plan->stages : &plan->stages[plan->n_stages - 1];
    plx_stage *stage = add_own_stage(plan, PLX_STAGE_COMPUTED, size, PLX_CELL_BLOCKS);
    stage->cell = self->cells->kind;
    stage->cell_state = (plx_range){state_slot, count_state_blocks(self->cells) * width};
    stage->products = plx_arena_alloc(&plan->arena, PLX_MAX_CELL_BUNDLES, sizeof(plx_op));
    if (!plx_add_segment(plan, PLX_GATES * width, PLX_NOWHERE, &stage->biases)) return;
    plx_segment *biases = &plan->segments[stage->biases];
    biases->is_bias = true;
    for (size_t t = 0; t < PLX_GATES * size; t++)
        plx_segment_put(biases, t / size * width + t % size,
                        plan->net->units[layer->gates + t].bias, true);
    plx_segment_finish(biases, biases->size);
    for (size_t b = 0; b < self->cells->n_bundles; b++) {
        size_t to = stage->slot + (layer->bundles[b].targets[0] - layer->gates) / size * width;
        add_product(plan, stage, &layer->bundles[b], b ? below : self->state,
                    b ? output_slot(below) : state_slot, to, size);
    }
}

void plx_lower_cells(plx_compiler *compiler, const plx_cells *cells) {
    plx_plan *plan = compiler->plan;
    const plx_bundle *head = cells->head;
    size_t n_inputs = plan->net->n_inputs, state_size = 0;
    plx_unit *units = plx_arena_alloc(&plan->arena, n_inputs + head->n_targets, sizeof *units);
    plx_op *last = plx_arena_alloc(&plan->arena, 1, sizeof *last);
    plan->stages = plx_arena_alloc(&plan->arena, cells->n_layers + 3, sizeof *plan->stages);
    if (plan->arena.failed) return;
    for (plx_unit u = 0; u < n_inputs; u++) units[u] = u;
    memcpy(units + n_inputs, head->targets, head->n_targets * sizeof *units);
    plx_add_stage(compiler, units, n_inputs, 1);
    for (size_t n = 0; n < cells->n_layers; n++)
        state_size += count_state_blocks(cells) * plx_padded(cells->layers[n].size);
    lowering self = {compiler, cells, add_own_stage(plan, PLX_STAGE_STATE, state_size, 1)};
    plan->carry = (plx_carry){.count = state_size, .slot = self.state->slot};
    for (size_t n = 0, slot = self.state->slot; n < cells->n_layers; n++) {
        add_layer(&self, &cells->layers[n], slot);
        slot += plan->stages[plan->n_stages - 1].cell_state.count;
    }
    plx_stage *outputs = plx_add_stage(compiler, units + n_inputs, head->n_targets, 1);
    outputs->products = last;
    add_product(plan, outputs, head, outputs - 1, output_slot(outputs - 1), outputs->slot,
                head->n_targets);
    plan->steps = plx_max(plan->options.steps, 1);
}
