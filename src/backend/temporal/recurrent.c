/* A recurrent back end's life. */
#include "backend/temporal/recurrent.h"

#include "graph/gather.h"
#include "graph/interpreter.h"

static void destroy(plx_backend *backend) {
    plx_recurrent *self = (plx_recurrent *)backend;
    plx_backend_destroy((plx_backend *)self->cpu);
    plx_arena_free(&self->view.arena);
    free(self);
}

static void load(plx_backend *backend) {
    plx_recurrent *self = (plx_recurrent *)backend;
    const plx_net *net = self->setup.net;
    self->view.net.weights = net->weights;
    self->cpu->base.ops->load(&self->cpu->base);
    for (size_t c = 0, i = 0; c < self->view.n_carriers; c++) {
        self->carriers[c].bias = *plx_param(&net->weights, net->units[self->view.carried[c]].bias);
        for (; i < self->carriers[c].end; i++)
            self->link_weights[i] = self->link_addresses[i] == PLX_NOWHERE
                                        ? 1
                                        : *plx_param(&net->weights, self->link_addresses[i]);
    }
}

static plx_backend *inner(plx_backend *backend) { return &((plx_recurrent *)backend)->cpu->base; }

static void store(plx_backend *backend) { inner(backend)->ops->store(inner(backend)); }

static plx_tally take_tally(plx_backend *backend) {
    return inner(backend)->ops->take_tally(inner(backend));
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    plx_cpu_take_gradient(inner(backend), gradient);
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .load = load,
                                    .store = store,
                                    .recall = plx_recurrent_recall,
                                    .test = plx_recurrent_test,
                                    .learn_each = plx_recurrent_learn_each,
                                    .learn = plx_recurrent_learn,
                                    .accumulate = plx_recurrent_accumulate,
                                    .take_tally = take_tally,
                                    .take_gradient = take_gradient};

void plx_recurrent_rewind(plx_backend *backend, bool learns, float mix) {
    plx_recurrent *self = (plx_recurrent *)backend;
    self->mix = mix, self->at_start = true;
    if (self->setup.timing.recurrence != PLX_SLIDING)
        plx_recurrent_reset(self, learns ? self->learning_state : self->running_state);
    else if (!learns)
        memcpy(self->running_state, self->learning_state, self->view.n_carriers * sizeof(float));
}

void plx_recurrent_outputs(const plx_backend *backend, float *outputs) {
    const plx_recurrent *self = (const plx_recurrent *)backend;
    for (size_t u = 0; u < self->setup.net->n_units; u++)
        outputs[u] = self->last_row && self->slots[u] != self->cpu->plan.n_slots
                         ? self->last_row[self->slots[u]]
                         : self->setup.net->units[u].initial;
    for (size_t c = 0; self->last_state && c < self->view.n_carriers; c++)
        outputs[self->view.carried[c]] = self->last_state[c];
}

static void *room(plx_recurrent *self, size_t n_rows, size_t width, size_t size) {
    return plx_arena_alloc(&self->view.arena, n_rows, width * size);
}

/* What no stage holds gets the spare slot at the end of each row. */
static void find_slots(plx_recurrent *self) {
    plx_plan *plan = &self->cpu->plan;
    size_t n_units = self->setup.net->n_units;
    for (size_t u = 0; u < self->view.net.n_units; u++) self->slots[u] = (uint32_t)plan->n_slots;
    for (plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++) {
        for (size_t i = 0; i < stage->count; i++)
            self->slots[stage->units[i]] = (uint32_t)(stage->slot + i);
        if (stage->units[stage->count - 1] >= n_units) self->carrier_stage = stage;
        /* Errors from the next step are there before any reader's. */
        if (self->takes_errors) stage->has_sole_reader = false;
        float slope;
        if (stage->is_computed && plx_transfer_apply(stage->transfer, 0, 0, &slope) == 0)
            for (size_t i = 0; i < stage->count; i++) self->blank_slopes[stage->slot + i] = slope;
    }
    for (size_t c = 0; c < self->view.n_carriers; c++) {
        self->carriers[c].slot = self->slots[n_units + c];
        if (self->by_contexts) self->slots[self->view.carried[c]] = self->carriers[c].slot;
    }
}

static plx_status list_carrier(plx_recurrent *self, plx_fan_in *links, size_t c, plx_error *err) {
    plx_carrier *carrier = &self->carriers[c];
    plx_unit u = self->view.carried[c];
    const plx_unit_record *unit = &links->net->units[u];
    carrier->end = c ? carrier[-1].end : 0;
    carrier->transfer = PLX_TRANSFER_sum;
    if (!self->by_contexts) {
        self->link_addresses[carrier->end] = PLX_NOWHERE;
        self->link_slots[carrier->end++] = self->slots[u];
        return PLX_OK;
    }
    const plx_activation *function = plx_activation_at(unit->activation);
    if (!plx_gathers_plainly(links->net, u) || function->extra)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "a context unit must take a plain weighted sum");
    carrier->transfer = function->transfer, carrier->output = unit->output;
    if (carrier->transfer != PLX_TRANSFER_sum || carrier->output) self->has_plain_carriers = false;
    for (size_t i = 0, count = plx_fan_in_list(links, u); i < count; i++) {
        plx_unit source = links->list[i].source;
        self->reads_outputs |= plx_is_output(&links->net->units[source]);
        if (source != u && plx_is_context(&links->net->units[source]))
            self->has_plain_carriers = false;
        self->link_addresses[carrier->end] = links->list[i].address;
        self->link_slots[carrier->end++] = self->slots[source];
    }
    return PLX_OK;
}

static plx_status allocate(plx_recurrent *self, plx_fan_in *links, plx_error *err) {
    const plx_net *net = self->setup.net;
    plx_cpu *cpu = self->cpu;
    size_t n_carriers = self->view.n_carriers, n_links = n_carriers, n_outputs = net->n_outputs;
    for (size_t c = 0; self->by_contexts && c < n_carriers; c++)
        n_links += plx_fan_in_list(links, self->view.carried[c]);
    cpu->stride = (cpu->plan.n_slots + PLX_PANEL) | PLX_PANEL;
    self->depth = plx_max(self->setup.timing.depth, 1);
    self->n_rows = plx_padded(self->depth) + 1;
    self->slots = room(self, 1, self->view.net.n_units, sizeof *self->slots);
    self->carriers = room(self, 1, n_carriers, sizeof *self->carriers);
    self->link_slots = room(self, 1, n_links, sizeof *self->link_slots);
    self->link_addresses = room(self, 1, n_links, sizeof *self->link_addresses);
    self->link_weights = room(self, 1, n_links, sizeof(float));
    self->values = room(self, self->n_rows, cpu->stride, sizeof(float));
    self->slopes = room(self, self->n_rows, cpu->stride, sizeof(float));
    self->deltas = room(self, self->n_rows, cpu->stride, sizeof(float));
    self->blank_slopes = room(self, 1, cpu->stride, sizeof(float));
    self->forced_row = room(self, 1, cpu->stride, sizeof(float));
    self->carry_slopes = room(self, self->n_rows, n_carriers, sizeof(float));
    self->head_deltas = room(self, self->n_rows, n_outputs, sizeof(float));
    self->is_start = room(self, self->n_rows, 1, sizeof(bool));
    self->learning_state = room(self, 1, n_carriers, sizeof(float));
    self->running_state = room(self, 1, n_carriers, sizeof(float));
    self->outputs = room(self, 1, n_outputs, sizeof(float));
    self->output_slopes = room(self, 1, n_outputs, sizeof(float));
    self->targets = room(self, 1, n_outputs, sizeof(float));
    self->skipped = room(self, 1, n_outputs, sizeof(bool));
    if (self->setup.weights) cpu->parts[0] = room(self, 1, cpu->gradient_size, sizeof(float));
    if (!plx_head_build(&self->head, net, &self->view.arena) || self->view.arena.failed)
        return plx_fail_memory(err);
    find_slots(self);
    self->has_plain_carriers = true;
    for (size_t c = 0; c < n_carriers; c++) PLX_TRY(list_carrier(self, links, c, err));
    plx_recurrent_reset(self, self->running_state);
    self->newest = self->depth;
    if (self->setup.timing.recurrence == PLX_SLIDING) plx_recurrent_forget(self);
    return PLX_OK;
}

static plx_status check_graph(const plx_recurrent *self, plx_fan_in *links, plx_error *err) {
    const plx_net *net = links->net;
    size_t count;
    plx_unit *order = plx_arena_alloc(&links->arena, net->n_units, sizeof *order);
    if (!order) return plx_fail_memory(err);
    if (!net->n_outputs) return plx_fail(err, PLX_ERR_GRAPH, "the net has no output units");
    if (self->by_contexts) return plx_sort_around_contexts(links, order, &count, err);
    for (plx_unit u = 0; u < net->n_units; u++)
        for (size_t i = plx_fan_in_list(links, u); i--;)
            if (plx_is_softmax(&net->units[links->list[i].source]))
                return plx_fail(err, PLX_ERR_GRAPH,
                                "softmax is only for outputs that feed no unit");
    return PLX_OK;
}

static plx_status build(plx_recurrent *self, plx_fan_in *links, plx_error *err) {
    plx_backend_setup step = self->setup;
    plx_backend *cpu;
    PLX_TRY(check_graph(self, links, err));
    if (!plx_step_view_build(&self->view, step.net, self->by_contexts, self->takes_errors))
        return plx_fail_memory(err);
    step.net = &self->view.net, step.pool = NULL;
    PLX_TRY(plx_cpu_create(&cpu, &step, err));
    self->cpu = (plx_cpu *)cpu;
    self->base.name = cpu->name;
    return allocate(self, links, err);
}

plx_status plx_recurrent_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err) {
    plx_recurrence how = setup->timing.recurrence;
    plx_update order = plx_update_of(setup->net);
    plx_recurrent *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    *self = (plx_recurrent){.base.ops = &ops, .setup = *setup, .mix = 1};
    self->takes_errors = how != PLX_BY_CONTEXTS && setup->weights;
    self->by_contexts =
        how == PLX_BY_CONTEXTS ||
        (how == PLX_UNFOLDED && (order == PLX_UPDATE_CONTEXT || order == PLX_UPDATE_FREE_RUNNING));
    plx_fan_in links;
    plx_status st = plx_fan_in_build(&links, setup->net, err);
    if (st == PLX_OK && how == PLX_UNFOLDED && !self->by_contexts && order != PLX_UPDATE_BPTT)
        st = plx_fail(err, PLX_ERR_GRAPH,
                      "the rule learns through time, so the net's update order must be context or "
                      "bptt");
    if (st == PLX_OK) st = build(self, &links, err);
    plx_fan_in_free(&links);
    if (st == PLX_OK)
        *out = &self->base;
    else
        destroy(&self->base);
    return st;
}
