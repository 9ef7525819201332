/* A plan's forward list for exporters: without padding, and with the weights in plain order. */
#include "core/error.h"
#include "graph/interpreter.h"
#include "graph/spread.h"
#include "plan/plan.h"
#include "plexa/operations.h"

struct plx_operations {
    plx_operation *at;
    size_t count, capacity;
    plx_arena arena;
};

typedef struct lister {
    plx_operations *list;
    const plx_net *net;
    plx_plan plan;
    uint32_t *places; /* by slot; a slot of padding has that of the next value */
    size_t n_values;
} lister;

#define T(name, activation, derivative) #name,
static const char *const formulas[] = {PLX_ACT_TABLE(T)};
#undef T
#define O(name, output) #name,
static const char *const output_functions[] = {PLX_OUTPUTS(O)};
#undef O
#define L(name, centre, factor, delta) #name,
static const char *const layer_operations[] = {PLX_LAYER_OPERATIONS(L)};
#undef L

static void *room(const lister *self, size_t count, size_t size) {
    return plx_arena_alloc(&self->list->arena, count, size);
}

static void add(const lister *self, plx_operation op) {
    plx_operations *list = self->list;
    list->arena.failed |= !plx_reserve(&list->at, &list->capacity, list->count + 1);
    op.steps = plx_max(op.steps, 1);
    if (!list->arena.failed) list->at[list->count++] = op;
}

static float weight_at(const lister *self, plx_address address) {
    return address == PLX_NOWHERE ? 0 : *plx_param(&self->net->weights, address);
}

static float weight_of(const lister *self, const plx_op *op, size_t place) {
    return weight_at(self, plx_segment_address(&self->plan.segments[op->segment], place));
}

static void add_dense(const lister *self, const plx_op *op, plx_operation out) {
    out.kind = "dense";
    out.from = self->places[op->from.slot];
    out.n_from = self->places[op->from.slot + op->from.count - 1] + 1 - out.from;
    out.to = self->places[op->to.slot];
    out.n_to = self->places[op->to.slot + op->to.count - 1] + 1 - out.to;
    if (op->kind == PLX_OP_DENSE) out.steps = 1;
    out.advance = self->places[op->from.slot + op->advance] - out.from;
    float *weights = room(self, out.n_weights = out.n_from * out.n_to, sizeof *weights);
    for (size_t s = 0; weights && s < op->from.count; s++)
        for (size_t t = 0; t < op->to.count; t++)
            weights[(self->places[op->from.slot + s] - out.from) * out.n_to +
                    self->places[op->to.slot + t] - out.to] +=
                weight_of(self, op, plx_op_link_at(op, t, s).place);
    out.weights = weights;
    add(self, out);
}

/* A weight of 0 adds nothing to a sum, and a window without a radius is flat. */
static bool is_listed(const lister *self, const plx_op *op, size_t place) {
    plx_address address = plx_segment_address(&self->plan.segments[op->segment], place);
    if (op->kind == PLX_OP_WINDOW) return plx_net_window(self->net, address).radius > 0;
    return op->kind == PLX_OP_JOIN || weight_at(self, address) != 0;
}

static size_t count_links(const lister *self, const plx_op *op) {
    size_t count = 0;
    for (size_t t = 0; t < op->to.count; t++)
        for (size_t i = plx_op_fan_in(op, t); i--;)
            count += is_listed(self, op, plx_op_link_at(op, t, i).place);
    return count;
}

static void add_links(const lister *self, const plx_op *op, plx_operation out, size_t n_links) {
    bool is_window = op->kind == PLX_OP_WINDOW;
    uint32_t *starts = room(self, out.n_to + 1, sizeof *starts);
    uint32_t *sources = room(self, n_links, sizeof *sources), n = 0;
    float *weights = room(self, out.n_weights = n_links << is_window, sizeof *weights);
    if (self->list->arena.failed) return;
    for (size_t t = 0; t < out.n_to; starts[++t] = n)
        for (size_t i = 0; i < plx_op_fan_in(op, t); i++) {
            plx_op_link link = plx_op_link_at(op, t, i);
            if (!is_listed(self, op, link.place)) continue;
            plx_address address =
                plx_segment_address(&self->plan.segments[op->segment], link.place);
            plx_window window = plx_net_window(self->net, address);
            weights[n << is_window] = is_window ? window.centre : weight_at(self, address);
            if (is_window) weights[2 * n + 1] = window.radius;
            sources[n++] = self->places[link.slot];
        }
    out.kind = is_window ? "window" : op->kind == PLX_OP_JOIN ? "join" : "sparse";
    out.starts = starts;
    out.sources = sources;
    out.weights = weights;
    if (op->kind == PLX_OP_JOIN) {
        uint32_t *ports = room(self, plx_port_words(op), sizeof *ports);
        if (ports) out.ports = memcpy(ports, op->ports, plx_port_words(op) * sizeof *ports);
    }
    add(self, out);
}

static void add_by_unit(const lister *self, const plx_op *op, plx_operation out, const char *kind) {
    float *weights = room(self, out.n_weights = out.n_to, sizeof *weights);
    for (size_t t = 0; weights && t < out.n_to; t++) {
        plx_unit u =
            op->kind == PLX_OP_STATE ? self->plan.carry.carriers[t].unit : op->target->units[t];
        const plx_unit_record *unit = &self->net->units[u];
        weights[t] = op->kind == PLX_OP_CONSTANT ? unit->initial
                     : op->kind == PLX_OP_STATE  ? plx_output_apply(unit->output, unit->initial)
                                                 : weight_of(self, op, t);
    }
    out.kind = kind;
    out.weights = weights;
    add(self, out);
}

/* The cells keep their state where they found it. */
static void add_cells(const lister *self, const plx_op *op, plx_operation out) {
    size_t width = plx_padded(out.n_to);
    float *biases = room(self, out.n_weights = PLX_GATES * out.n_to, sizeof *biases);
    for (size_t t = 0; biases && t < out.n_weights; t++)
        biases[t] = weight_of(self, op, t / out.n_to * width + t % out.n_to);
    out.kind = op->target->cell == PLX_CELL_GRU ? "gru" : "lstm";
    out.from = self->places[op->from.slot];
    out.n_from = op->from.count / width * out.n_to;
    out.weights = biases;
    out.steps = 1;
    add(self, out);
}

static void add_cell_state(const lister *self, const char *kind) {
    size_t first = self->places[self->plan.carry.slot];
    size_t count = self->places[self->plan.carry.slot + self->plan.carry.count] - first;
    plx_operation out = {kind, .to = first, .n_to = count};
    if (!strcmp(kind, "state")) out.weights = room(self, out.n_weights = count, sizeof(float));
    add(self, out);
}

/* Neighbours with one function share an operation. */
static void add_emit(const lister *self, size_t place, plx_output function) {
    if (function == PLX_OUT_identity || self->list->arena.failed) return;
    plx_operation *last = &self->list->at[self->list->count - 1];
    if (!strcmp(last->kind, "emit") && last->function == output_functions[function] &&
        last->to + last->n_to == place)
        last->n_to++;
    else
        add(self, (plx_operation){"emit", output_functions[function], .to = place, .n_to = 1});
}

static void add_op(const lister *self, const plx_op *op) {
    const plx_stage *stage = op->target;
    plx_operation out = {
        .to = self->places[stage->slot], .n_to = stage->count, .steps = stage->steps};
    out.adds = op->adds && op->kind != PLX_OP_WINDOW;
    switch (op->kind) {
    case PLX_OP_INPUT:
        out.kind = "input";
        add(self, out);
        break;
    case PLX_OP_CONSTANT: add_by_unit(self, op, out, "constant"); break;
    case PLX_OP_STATE:
        if (self->plan.steps)
            add_cell_state(self, "state");
        else
            add_by_unit(self, op, out, "state");
        break;
    case PLX_OP_CELL: add_cells(self, op, out); break;
    case PLX_OP_SOFTMAX: add_by_unit(self, op, out, "softmax"); break;
    case PLX_OP_SCALE:
        out.from = self->places[op->from.slot];
        out.n_from = out.n_to;
        add_by_unit(self, op, out, "scale");
        break;
    case PLX_OP_NORMALISE:
        out.function = layer_operations[plx_layer_of(stage->extra)];
        add_by_unit(self, op, out, "normalise");
        break;
    case PLX_OP_ACTIVATE:
        out.function = formulas[stage->act];
        add_by_unit(self, op, out, "activate");
        break;
    case PLX_OP_EMIT:
        for (size_t t = 0; t < stage->count; t++)
            add_emit(self, out.to + t, self->plan.net->units[stage->units[t]].output);
        break;
    case PLX_OP_CONVOLUTION: add_dense(self, op, out); break;
    default: {
        /* A listed link takes 6 bytes, and a place in a matrix 4. */
        size_t n_links = count_links(self, op);
        if (op->kind == PLX_OP_DENSE &&
            (self->plan.steps || 3 * n_links > 2 * op->from.count * op->to.count))
            add_dense(self, op, out);
        else
            add_links(self, op, out, n_links);
    }
    }
}

/* The next state is made in values of its own, after all others. */
static void add_carry(const lister *self) {
    const plx_carry *carry = &self->plan.carry;
    size_t n_links = carry->carriers[carry->count - 1].end, to = self->n_values;
    uint32_t *starts = room(self, carry->count + 1, sizeof *starts);
    uint32_t *sources = room(self, n_links, sizeof *sources);
    float *weights = room(self, n_links + carry->count, sizeof *weights);
    if (self->list->arena.failed) return;
    for (size_t n = 0; n < n_links; n++) {
        sources[n] = self->places[carry->slots[n]];
        weights[n] = carry->addresses[n] == PLX_NOWHERE ? 1 : weight_at(self, carry->addresses[n]);
    }
    add(self, (plx_operation){"sparse", .to = to, .n_to = carry->count, .n_weights = n_links,
                              .weights = weights, .starts = starts, .sources = sources});
    for (size_t c = 0; c < carry->count; c++) {
        const plx_carrier *carrier = &carry->carriers[c];
        float *bias = &weights[n_links + c];
        starts[c + 1] = carrier->end;
        *bias = weight_at(self, self->net->units[carrier->unit].bias);
        if (carrier->act != PLX_ACT_sum)
            add(self, (plx_operation){"activate", formulas[carrier->act], .to = to + c, .n_to = 1,
                                      .n_weights = 1, .weights = bias});
        add_emit(self, to + c, carrier->output);
    }
    add(self, (plx_operation){"carry", .to = to, .n_to = carry->count});
}

/* The state of gated cells is padded as their own blocks are. */
static bool is_padding(const plx_plan *plan, const plx_stage *stage, size_t slot) {
    if (plan->steps && stage->role == PLX_STAGE_STATE) do
            stage++;
        while (slot >= stage->cell_state.slot + stage->cell_state.count);
    size_t first = slot < stage->slot ? stage->cell_state.slot : stage->slot;
    return (slot - first) % plx_padded(stage->count) >= stage->count;
}

static plx_status list_all(lister *self, plx_error *err) {
    const plx_plan *plan = &self->plan;
    uint32_t *outputs = room(self, plan->head.count, sizeof *outputs);
    self->places = plx_arena_alloc(&self->plan.arena, plan->n_slots + 1, sizeof *self->places);
    if (!outputs || !self->places) return plx_fail_memory(err);
    for (const plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++)
        for (size_t i = 0; i < stage->steps * plx_padded(stage->count); i++) {
            self->places[stage->slot + i] = (uint32_t)self->n_values;
            self->n_values += !is_padding(plan, stage, stage->slot + i);
        }
    for (const plx_op *op = plan->forward.at; op < plan->forward.at + plan->forward.count; op++) {
        if (op->kind == PLX_OP_REMEMBER)
            return plx_fail(
                err, PLX_ERR_UNSUPPORTED,
                "units with the activation %s remember their last state, and an export "
                "keeps none",
                plx_activation_entry(plan->net->units[*op->target->units].activation)->name);
        add_op(self, op);
    }
    size_t n_carried = plan->steps ? 0 : plan->carry.count;
    if (plan->steps) add_cell_state(self, "carry");
    if (n_carried) add_carry(self);
    for (size_t k = 0; k < plan->head.count; k++) outputs[k] = self->places[plan->output_slots[k]];
    add(self, (plx_operation){"output", .n_from = self->n_values + n_carried,
                              .n_to = plan->head.count, .sources = outputs});
    return self->list->arena.failed ? plx_fail_memory(err) : PLX_OK;
}

plx_status plx_operations_create(plx_operations **out, const plx_net *net, plx_error *err) {
    plx_update order = plx_update_of(net);
    plx_plan_options options = {.has_convolutions = true, .tracks = 1};
    *out = NULL;
    PLX_TRY(plx_net_check_whole(net, err));
    if (order == PLX_UPDATE_CONTEXT || order == PLX_UPDATE_BPTT)
        options.recurrence = PLX_UNFOLDED;
    else
        PLX_TRY(plx_check_feed_forward(net, "an export", err));
    lister self = {.list = plx_calloc(1, sizeof *self.list), .net = net};
    if (!self.list) return plx_fail_memory(err);
    plx_status status = plx_plan_build(&self.plan, net, &options, err);
    if (status == PLX_OK) status = list_all(&self, err);
    plx_plan_free(&self.plan);
    if (status == PLX_OK)
        *out = self.list;
    else
        plx_operations_destroy(self.list);
    return status;
}

void plx_operations_destroy(plx_operations *list) {
    if (!list) return;
    plx_arena_free(&list->arena);
    free(list->at);
    free(list);
}

const plx_operation *plx_operations_at(const plx_operations *list, size_t index) {
    return index < list->count ? &list->at[index] : NULL;
}
