/* Encodes a plan's operations for the device, with the lists that they read. */
#include "backend/gpu/net/net.h"
#include "core/error.h"

typedef struct compiler {
    plx_gpu_net *net;
    const plx_plan *plan;
    uint32_t *words; /* the list under way */
    size_t n_words, capacity;
    plx_offset head;
    bool has_failed;
} compiler;

static void put(compiler *self, size_t word) {
    if (plx_reserve(&self->words, &self->capacity, self->n_words + 1))
        self->words[self->n_words++] = (uint32_t)word;
    else
        self->has_failed = true;
}

static plx_offset send_list(compiler *self) {
    plx_offset list =
        self->has_failed ? 0 : plx_gpu_net_alloc(self->net, self->words, self->n_words);
    self->n_words = 0;
    return list;
}

static uint32_t place_of(const compiler *self, const plx_op *op) {
    return (uint32_t)(self->net->segments[op->segment] - self->net->job.weights);
}

static void add(compiler *self, plx_gpu_ops *ops, plx_gpu_op op) {
    if (plx_reserve(&ops->at, &ops->capacity, ops->count + 1))
        ops->at[ops->count++] = op;
    else
        self->has_failed = true;
}

static plx_gpu_op encode(const compiler *self, const plx_op *op) {
    bool is_product = plx_op_rule(op) & PLX_IS_PRODUCT;
    bool is_reversed = is_product && op->pass == PLX_BACKWARD;
    plx_range from = is_reversed ? op->to : op->from, to = is_reversed ? op->from : op->to;
    bool is_listed = op->starts && op->kind != PLX_OP_JOIN;
    return (plx_gpu_op){.kind = is_listed ? PLX_OP_SPARSE : op->kind,
                        .is_backward = op->pass == PLX_BACKWARD,
                        .from = (uint32_t)from.slot,
                        .n_from = (uint32_t)from.count,
                        .to = (uint32_t)to.slot,
                        .n_to = (uint32_t)to.count,
                        .weights = is_product ? self->net->segments[op->segment] : 0,
                        .by_strips =
                            is_product || op->kind == PLX_OP_CLEAR || op->kind == PLX_OP_INPUT,
                        .adds = op->adds};
}

static plx_offset list_by_target(compiler *self, const plx_op *op) {
    size_t n_starts = op->to.count + 1;
    for (size_t t = 0; t < n_starts; t++) put(self, n_starts + 2 * (size_t)op->starts[t]);
    for (size_t n = 0; n < op->starts[op->to.count]; n++) {
        put(self, op->slots[n]);
        put(self, place_of(self, op) + n);
    }
    return send_list(self);
}

/* A counting sort of the links whose sources take deltas. */
static plx_offset list_by_source(compiler *self, const plx_op *op) {
    size_t n_starts = op->from.count + 1, n_links = op->starts[op->to.count];
    for (size_t i = 0; i < n_starts + 2 * n_links; i++) put(self, 0);
    uint32_t *ends = self->words;
    if (self->has_failed || !ends) return 0;
    for (size_t n = 0; n < n_links; n++)
        if (plx_stage_at(self->plan, op->slots[n])->takes_deltas)
            ends[op->slots[n] - op->from.slot] += 2;
    ends[0] += (uint32_t)n_starts;
    for (size_t s = 1; s < n_starts; s++) ends[s] += ends[s - 1];
    for (size_t t = op->to.count; t--;)
        for (size_t n = op->starts[t + 1]; n-- > op->starts[t];) {
            if (!plx_stage_at(self->plan, op->slots[n])->takes_deltas) continue;
            uint32_t *link = self->words + (ends[op->slots[n] - op->from.slot] -= 2);
            link[0] = (uint32_t)(op->to.slot + t);
            link[1] = op->kind == PLX_OP_JOIN ? op->partials[n] : place_of(self, op) + (uint32_t)n;
        }
    return send_list(self);
}

static void list_join(compiler *self, const plx_op *op, plx_gpu_op *out) {
    for (size_t i = 0; i < plx_port_words(op); i++) put(self, op->ports[i]);
    out->list = send_list(self);
    for (size_t t = 0; t <= op->to.count; t++) put(self, op->starts[t]);
    for (size_t n = 0; n < op->starts[op->to.count]; n++) put(self, op->slots[n]);
    out->links = send_list(self);
    out->partials = op->partials ? *op->partials : 0;
}

static plx_offset list_units(compiler *self, const plx_op *op) {
    for (size_t t = 0; t < op->to.count; t++) {
        const plx_unit_record *unit = &self->plan->net->units[op->target->units[t]];
        uint32_t word = unit->output;
        if (op->kind == PLX_OP_CONSTANT) memcpy(&word, &unit->initial, sizeof word);
        put(self, word);
    }
    return send_list(self);
}

static void list_head(compiler *self) {
    const plx_plan *plan = self->plan;
    for (size_t k = 0; k < plan->head.count; k++) {
        const plx_stage *stage = plx_stage_at(plan, plan->output_slots[k]);
        put(self, 4 * (size_t)plan->output_slots[k] +
                      (plan->head.outputs[k].is_logistic ? PLX_HEAD_LOGISTIC : 0) +
                      (stage->is_read && stage->takes_deltas ? PLX_HEAD_READ : 0));
    }
    self->head = send_list(self);
}

/* One operation for each softmax group, and for each run of other outputs. */
static void add_loss(compiler *self) {
    const plx_head *head = &self->plan->head;
    for (uint32_t k = 0, count; k < head->count; k += count) {
        count = head->outputs[k].group_size;
        bool is_softmax = count > 0;
        while (!is_softmax && k + count < head->count && !head->outputs[k + count].group_size)
            count++;
        add(self, &self->net->pass,
            (plx_gpu_op){.kind = PLX_OP_LOSS,
                         .n_from = (uint32_t)head->count,
                         .to = k,
                         .n_to = count,
                         .list = self->head,
                         .is_softmax = is_softmax});
    }
}

/* An activation, or its derivative, is the end of a sum: of the last one, or of an empty one. */
static void add_finish(compiler *self, plx_gpu_ops *ops, const plx_op *op, bool is_fused) {
    plx_gpu_op empty = encode(self, op);
    empty.by_strips = empty.adds = true;
    if (!is_fused) add(self, ops, empty);
    if (self->has_failed) return;
    plx_gpu_op *sum = &ops->at[ops->count - 1];
    sum->finishes = true;
    sum->act = op->target->act;
    sum->biases = self->net->segments[op->segment];
    sum->is_output = op->target->columns != NULL;
}

static void add_list(compiler *self, plx_gpu_ops *ops, const plx_ops *list) {
    for (const plx_op *op = list->at; op < list->at + list->count; op++) {
        plx_gpu_op out = encode(self, op);
        switch (out.kind) {
        case PLX_OP_ACTIVATE: add_finish(self, ops, op, op > list->at && op[-1].fuses); continue;
        case PLX_OP_DROPOUT:
            out.by_strips = out.adds = true;
            if (!op[-1].fuses) add(self, ops, out);
            if (!self->has_failed) ops->at[ops->count - 1].drops = 1 + op->first_unit;
            continue;
        case PLX_OP_NORMALISE:
            out.act = plx_layer_of(op->target->extra);
            out.biases = self->net->segments[op->segment];
            break;
        case PLX_OP_CELL:
            out.act = op->target->cell;
            out.n_to = (uint32_t)op->target->count;
            out.biases = self->net->segments[op->segment];
            break;
        case PLX_OP_LOSS: continue; /* the loss puts each output's delta in place */
        case PLX_OP_SOFTMAX: out.biases = self->net->segments[op->segment]; break;
        case PLX_OP_CONSTANT:
        case PLX_OP_EMIT: out.list = list_units(self, op); break;
        case PLX_OP_SPARSE:
        case PLX_OP_JOIN:
            if (op->pass == PLX_BACKWARD)
                out.list = list_by_source(self, op);
            else if (op->kind == PLX_OP_JOIN)
                list_join(self, op, &out);
            else
                out.list = list_by_target(self, op);
            break;
        default: break;
        }
        add(self, ops, out);
    }
}

/* Biases go with the tiles of a dense block that has the same targets, if there is one. */
static bool joins_tiles(compiler *self, const plx_gpu_op *biases) {
    plx_gpu_ops *updates = &self->net->updates;
    for (plx_gpu_op *it = updates->at; it < updates->at + updates->count; it++) {
        if (it->kind != PLX_OP_DENSE || it->to != biases->to || it->n_to != biases->n_to ||
            it->biases || plx_gpu_updates_alone(it))
            continue;
        it->biases = biases->weights;
        it->bias_tuning = biases->tuning;
        return true;
    }
    return false;
}

static void add_gradient(compiler *self, const plx_op *op) {
    plx_gpu_op out = encode(self, op);
    out.weights = self->net->segments[op->segment];
    out.tuning = out.bias_tuning = plx_tuning_of(&self->net->setup, op);
    if (op->kind != PLX_OP_DENSE && op->kind != PLX_OP_GATHER) {
        if (!op->starts && joins_tiles(self, &out)) return;
        for (size_t t = 0; t < op->to.count; t++)
            for (size_t i = 0; i < (op->starts ? plx_op_fan_in(op, t) : 1); i++) {
                put(self, op->starts ? plx_op_link_at(op, t, i).slot : PLX_NO_SLOT);
                put(self, op->to.slot + t);
            }
        out.kind = PLX_OP_SPARSE;
        out.from = op->starts ? 0 : PLX_NO_SLOT;
        out.n_from = 0;
        out.n_to = (uint32_t)self->n_words / 2;
        if (out.n_to) out.list = send_list(self);
    }
    if (out.n_to) add(self, &self->net->updates, out);
}

static int by_size(const void *a, const void *b) {
    const plx_gpu_op *x = a, *y = b;
    size_t first = x->kind == PLX_OP_DENSE ? (size_t)x->n_from * x->n_to : 0;
    size_t second = y->kind == PLX_OP_DENSE ? (size_t)y->n_from * y->n_to : 0;
    return (first > second) - (first < second);
}

static void number_groups(plx_gpu_ops *updates) {
    if (updates->count) qsort(updates->at, updates->count, sizeof *updates->at, by_size);
    for (size_t i = 1; i < updates->count; i++) {
        const plx_gpu_op *before = &updates->at[i - 1];
        for (size_t is_large = 0; is_large < 2; is_large++)
            updates->at[i].first_group[is_large] =
                before->first_group[is_large] +
                (uint32_t)plx_gpu_update_groups(before, (size_t)PLX_SMALL_TILE << is_large);
    }
}

static void link_dense(plx_gpu_ops *ops) {
    for (size_t i = ops->count; i-- > 1;) {
        const plx_gpu_op *next = &ops->at[i];
        ops->at[i - 1].next_dense = next->kind == PLX_OP_DENSE ? 1
                                    : next->next_dense         ? next->next_dense + 1
                                                               : 0;
    }
}

static void add_learning(compiler *self) {
    plx_gpu_net *net = self->net;
    for (size_t i = 0; i < net->infer.count; i++) add(self, &net->pass, net->infer.at[i]);
    add_loss(self);
    net->n_tested = net->pass.count;
    add_list(self, &net->pass, &self->plan->deltas);
    const plx_ops *gradients = &self->plan->gradients;
    for (int is_dense = 2; is_dense--;)
        for (const plx_op *op = gradients->at; op < gradients->at + gradients->count; op++)
            if ((op->kind == PLX_OP_DENSE) == is_dense) add_gradient(self, op);
    number_groups(&net->updates);
}

plx_status plx_gpu_compile(plx_gpu_net *net, plx_error *err) {
    compiler self = {.net = net, .plan = &net->plan};
    list_head(&self);
    add_list(&self, &net->infer, &net->plan.forward);
    if (net->setup.weights) add_learning(&self);
    add(&self, &net->infer,
        (plx_gpu_op){
            .kind = PLX_OP_DELIVER, .n_to = (uint32_t)net->plan.head.count, .list = self.head});
    free(self.words);
    if (self.has_failed) return plx_fail_memory(err);
    link_dense(&net->infer);
    link_dense(&net->pass);
    plx_gpu_ops *all[] = {&net->infer, &net->pass, &net->updates};
    for (size_t i = 0; i < PLX_COUNT_OF(all); i++)
        all[i]->offset =
            plx_gpu_net_alloc(net, all[i]->at, all[i]->count * sizeof *all[i]->at / sizeof(float));
    return net->arena.failed ? plx_fail_memory(err) : plx_gpu_status(net->gpu, err);
}
