/* From a plan to the device's operations, and the lists that they read. */
#include "backend/gpu/net/net.h"
#include "core/error.h"
#include "graph/gather.h"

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

/* The list's first n_starts words are places within it, and become offsets. */
static plx_offset send_list(compiler *self, size_t n_starts) {
    plx_offset list = plx_gpu_alloc(self->net->gpu, self->n_words);
    for (size_t i = 0; !self->has_failed && i < n_starts; i++) self->words[i] += list;
    plx_gpu_write(self->net->gpu, list, self->words, self->n_words * sizeof *self->words);
    self->n_words = 0;
    return list;
}

static void add(compiler *self, plx_gpu_ops *ops, plx_gpu_op op) {
    if (plx_reserve(&ops->at, &ops->capacity, ops->count + 1))
        ops->at[ops->count++] = op;
    else
        self->has_failed = true;
}

static plx_gpu_op op_into(const compiler *self, plx_gpu_op_kind kind, const plx_stage *stage) {
    return (plx_gpu_op){.kind = kind,
                        .to = (uint32_t)stage->slot,
                        .n_to = (uint32_t)stage->count,
                        .transfer = stage->transfer,
                        .is_output = stage->columns != NULL,
                        .biases = stage->is_computed ? self->net->segments[stage->biases] : 0};
}

static plx_gpu_op dense_op(const compiler *self, const plx_stage *from, const plx_stage *to,
                           const plx_block *block) {
    plx_gpu_op op = op_into(self, PLX_OP_DENSE, to);
    op.from = (uint32_t)from->slot, op.n_from = (uint32_t)from->count;
    op.weights = self->net->segments[block->segment];
    return op;
}

static void put_links(compiler *self, const plx_block *block, size_t first, size_t end) {
    for (size_t n = first; n < end; n++)
        put(self, block->slots[n]), put(self, self->net->segments[block->segment] + n);
}

static size_t put_port(compiler *self, const plx_block *block, size_t first, size_t end,
                       plx_site site, size_t function, bool counts) {
    size_t next = first;
    while (next < end && block->sites[next] == site) next++;
    if (counts) put(self, function), put(self, next - first), put_links(self, block, first, next);
    return next;
}

static void put_ports(compiler *self, const plx_stage *stage, size_t t) {
    const plx_net *net = self->plan->net;
    const plx_unit_record *unit = &net->units[stage->units[t]];
    const plx_block *block = stage->blocks;
    plx_gather how = plx_activation_at(unit->activation)->gather;
    size_t end = block->starts[t + 1], counter = self->n_words + 1;
    put(self, how), put(self, 1);
    size_t next = put_port(self, block, block->starts[t], end, 0, PLX_NO_SLOT, true);
    for (plx_site s = unit->first_site; s && how != PLX_GATHER_RADIAL; s = net->sites[s - 1].next) {
        const plx_site_record *site = &net->sites[s - 1];
        bool counts = !plx_site_is_inhibited(how, site);
        next = put_port(self, block, next, end, s, site->function, counts);
        if (!self->has_failed) self->words[counter] += counts;
    }
}

/* One operation for all of a stage's sparse and loose blocks. */
static plx_gpu_op listed_op(compiler *self, const plx_stage *stage, const plx_block *first) {
    plx_gpu_op op = op_into(self, stage->is_irregular ? PLX_OP_IRREGULAR : PLX_OP_LISTED, stage);
    for (size_t t = 0; t <= stage->count; t++) put(self, stage->count + 1);
    for (size_t t = 0; t < stage->count && !self->has_failed; t++) {
        if (stage->is_irregular)
            put_ports(self, stage, t);
        else
            for (const plx_block *block = first; block < stage->blocks + stage->n_blocks; block++)
                put_links(self, block, block->starts[t], block->starts[t + 1]);
        self->words[t + 1] = (uint32_t)self->n_words;
    }
    op.list = send_list(self, stage->count + 1);
    return op;
}

/* The operations from `first` on make one stage's sums. */
static void chain(plx_gpu_ops *ops, size_t first, bool finishes) {
    for (size_t i = first; i < ops->count; i++)
        ops->at[i].adds = i > first, ops->at[i].finishes = finishes && i + 1 == ops->count;
}

static void add_sums(compiler *self, const plx_stage *stage) {
    plx_gpu_ops *ops = &self->net->recall;
    const plx_block *block = stage->blocks, *end = block + stage->n_blocks;
    size_t first = ops->count;
    for (; block < end && block->kind == PLX_DENSE; block++)
        add(self, ops, dense_op(self, block->source, stage, block));
    if (block < end || !stage->n_blocks) add(self, ops, listed_op(self, stage, block));
    chain(ops, first, !stage->is_softmax);
    if (stage->is_softmax) add(self, ops, op_into(self, PLX_OP_SOFTMAX, stage));
}

static void add_forward(compiler *self, const plx_stage *stage) {
    const plx_unit_record *units = self->plan->net->units;
    plx_gpu_op op = op_into(self, PLX_OP_FETCH, stage);
    if (!stage->is_computed && !plx_is_input(&units[stage->units[0]])) {
        for (size_t t = 0; t < stage->count; t++) {
            uint32_t bits;
            memcpy(&bits, &units[stage->units[t]].initial, sizeof bits);
            put(self, bits);
        }
        op.kind = PLX_OP_CONSTANTS, op.list = send_list(self, 0);
    }
    if (stage->is_computed)
        add_sums(self, stage);
    else
        add(self, &self->net->recall, op);
    bool emits = false;
    for (size_t function = 0; function < PLX_N_OUTPUTS; function++)
        emits |= !!stage->emitters[function];
    if (!emits) return;
    for (size_t t = 0; t < stage->count; t++) put(self, units[stage->units[t]].output);
    op.kind = PLX_OP_EMIT, op.list = send_list(self, 0);
    add(self, &self->net->recall, op);
}

static const plx_stage *stage_at(const plx_plan *plan, size_t slot) {
    const plx_stage *stage = plan->stages;
    for (size_t left = plan->n_stages; left > 1; left -= left / 2)
        if (stage[left / 2].slot <= slot) stage += left / 2;
    return stage;
}

static void list_head(compiler *self) {
    const plx_plan *plan = self->plan;
    for (size_t k = 0; k < plan->head.count; k++) {
        const plx_stage *stage = stage_at(plan, plan->output_slots[k]);
        put(self, 4 * (size_t)plan->output_slots[k] +
                      (plan->head.outputs[k].is_logistic ? PLX_HEAD_LOGISTIC : 0) +
                      (stage->is_read && stage->is_computed ? PLX_HEAD_READ : 0));
    }
    self->head = send_list(self, 0);
}

/* One operation for each softmax group, and for each run of other outputs. */
static void add_judges(compiler *self) {
    const plx_head *head = &self->plan->head;
    for (uint32_t k = 0, count; k < head->count; k += count) {
        count = head->outputs[k].group_size;
        bool is_softmax = count > 0;
        while (!is_softmax && k + count < head->count && !head->outputs[k + count].group_size)
            count++;
        add(self, &self->net->pass,
            (plx_gpu_op){.kind = PLX_OP_JUDGE,
                         .n_from = (uint32_t)head->count,
                         .to = k,
                         .n_to = count,
                         .list = self->head,
                         .is_softmax = is_softmax});
    }
}

/* All listed links by their source's slot, as one list whose starts each stage has a run of. The
 * first pass counts them, and the second places them. `counts` then has where each slot's end. */
static plx_offset list_by_source(compiler *self, uint32_t *counts) {
    const plx_plan *plan = self->plan;
    for (int places = 0; places < 2 && !self->has_failed; places++) {
        for (const plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++)
            for (const plx_block *b = stage->blocks; b && b < stage->blocks + stage->n_blocks; b++)
                for (size_t t = 0; b->kind != PLX_DENSE && t < stage->count; t++)
                    for (uint32_t n = b->starts[t]; n < b->starts[t + 1]; n++) {
                        uint32_t at = (counts[b->slots[n]] += 2) - 2;
                        if (!places) continue;
                        self->words[at] = (uint32_t)(stage->slot + t);
                        self->words[at + 1] = self->net->segments[b->segment] + n;
                    }
        if (places) break;
        size_t end = plan->n_slots + 1;
        for (size_t slot = 0; slot <= plan->n_slots; slot++) {
            size_t start = end;
            end += counts[slot], counts[slot] = (uint32_t)start;
            put(self, start);
        }
        while (self->n_words < end && !self->has_failed) put(self, 0);
    }
    return send_list(self, plan->n_slots + 1);
}

typedef struct reader {
    const plx_stage *stage;
    const plx_block *block;
    struct reader *next;
} reader;

static void add_backward(compiler *self, plx_arena *scratch) {
    const plx_plan *plan = self->plan;
    plx_gpu_ops *ops = &self->net->pass;
    uint32_t *ends = plx_arena_alloc(scratch, plan->n_slots + 1, sizeof *ends);
    reader **readers = plx_arena_alloc(scratch, plan->n_stages, sizeof *readers);
    reader *spare = plx_arena_alloc(scratch, plan->n_segments, sizeof *spare);
    if ((self->has_failed |= scratch->failed)) return;
    plx_offset list = list_by_source(self, ends);
    for (const plx_stage *stage = plan->stages + plan->n_stages; --stage > plan->stages;) {
        for (size_t b = 0; b < stage->n_blocks && stage->blocks[b].kind == PLX_DENSE; b++) {
            reader **first = &readers[stage->blocks[b].source - plan->stages];
            *spare = (reader){stage, &stage->blocks[b], *first};
            *first = spare++;
        }
        if (!stage->is_computed || !stage->is_read) continue;
        size_t first = ops->count;
        for (const reader *it = readers[stage - plan->stages]; it; it = it->next)
            add(self, ops, dense_op(self, it->stage, stage, it->block));
        plx_gpu_op listed = op_into(self, PLX_OP_LISTED, stage);
        listed.list = list + listed.to;
        if (ends[stage->slot + stage->count - 1] > ends[stage->slot - 1]) add(self, ops, listed);
        for (size_t i = first; i < ops->count; i++) ops->at[i].is_backward = true;
        chain(ops, first, true);
    }
}

static void add_updates(compiler *self, const plx_stage *stage) {
    plx_gpu_ops *ops = &self->net->updates;
    plx_gpu_op op = op_into(self, PLX_OP_LISTED, stage);
    for (size_t t = 0; t < stage->count; t++) put(self, PLX_NO_SLOT), put(self, stage->slot + t);
    op.from = PLX_NO_SLOT, op.weights = op.biases, op.list = send_list(self, 0);
    add(self, ops, op);
    for (const plx_block *block = stage->blocks; block < stage->blocks + stage->n_blocks; block++) {
        if (block->kind == PLX_DENSE) {
            add(self, ops, dense_op(self, block->source, stage, block));
            continue;
        }
        for (size_t t = 0; t < stage->count; t++)
            for (size_t n = block->starts[t]; n < block->starts[t + 1]; n++)
                put(self, block->slots[n]), put(self, stage->slot + t);
        op.from = 0, op.n_to = block->starts[stage->count];
        op.weights = self->net->segments[block->segment], op.list = send_list(self, 0);
        if (op.n_to) add(self, ops, op);
    }
}

static int by_size(const void *a, const void *b) {
    const plx_gpu_op *x = a, *y = b;
    size_t first = (size_t)x->n_from * x->n_to, second = (size_t)y->n_from * y->n_to;
    return (first > second) - (first < second);
}

static void number_groups(plx_gpu_ops *updates) {
    if (updates->count) qsort(updates->at, updates->count, sizeof *updates->at, by_size);
    for (size_t i = 1; i < updates->count; i++)
        updates->at[i].first_group =
            updates->at[i - 1].first_group + (uint32_t)plx_gpu_update_groups(&updates->at[i - 1]);
}

static void add_learning(compiler *self) {
    plx_gpu_net *net = self->net;
    plx_arena scratch = {0};
    for (size_t i = 0; i < net->recall.count; i++) add(self, &net->pass, net->recall.at[i]);
    add_judges(self);
    net->n_tested = net->pass.count;
    add_backward(self, &scratch);
    plx_arena_free(&scratch);
    for (size_t n = 0; n < self->plan->n_stages; n++)
        if (self->plan->stages[n].is_computed) add_updates(self, &self->plan->stages[n]);
    number_groups(&net->updates);
}

plx_status plx_gpu_compile(plx_gpu_net *net, plx_error *err) {
    compiler self = {.net = net, .plan = &net->plan};
    list_head(&self);
    for (size_t n = 0; n < net->plan.n_stages; n++) add_forward(&self, &net->plan.stages[n]);
    if (net->setup.weights) add_learning(&self);
    add(&self, &net->recall,
        (plx_gpu_op){
            .kind = PLX_OP_DELIVER, .n_to = (uint32_t)net->plan.head.count, .list = self.head});
    free(self.words);
    if (self.has_failed) return plx_fail_memory(err);
    plx_gpu_ops *all[] = {&net->recall, &net->pass, &net->updates};
    for (size_t i = 0; i < PLX_COUNT_OF(all); i++)
        all[i]->offset = plx_gpu_put(net->gpu, all[i]->at, all[i]->count * sizeof *all[i]->at);
    return plx_gpu_status(net->gpu, err);
}
