/* Sorts each stage's links into dense, thin and sparse products. */
#include "graph/gather.h"
#include "plan/compiler.h"

/* A dense product is faster than a sparse one from about one link in five. Below a few links, no
 * product of their own pays. A thin one needs enough sources for each target to pay for summing
 * across a vector. */
enum { DENSE_FROM_ONE_IN = 5, FEWEST_LINKS = 8, THIN_SOURCES_A_TARGET = 32 };
enum { MAX_THIN_TARGETS = 4 };

/* For links that go into the one CSR product that has no source of its own. */
#define NO_PRODUCT PLX_N_OP_KINDS

/* What goes from one stage to the stage at hand. */
typedef struct feeder {
    size_t n_links;
    const plx_bundle *bundle; /* one that joins exactly these two stages */
    plx_op *op;               /* NULL where the links have no product of their own */
} feeder;

typedef struct sorter {
    plx_compiler *compiler;
    plx_stage *stage;
    feeder *feeders;   /* by stage */
    uint32_t *sources; /* the stages that feed this one */
    size_t n_sources;
    bool is_uniform; /* all its units learn, and are fed by the same whole bundles */
} sorter;

static bool is_uniform(const sorter *self) {
    const plx_unit *units = self->stage->units;
    for (size_t t = 0; t < self->stage->count; t++)
        if (self->compiler->plan->net->units[units[t]].frozen ||
            !plx_fan_in_alike(&self->compiler->links, units[0], units[t]))
            return false;
    return true;
}

/* In a uniform stage, the first unit stands for all. */
static void count_links(sorter *self) {
    plx_compiler *compiler = self->compiler;
    size_t copies = self->is_uniform ? self->stage->count : 1;
    for (size_t t = 0; t < self->stage->count; t += copies)
        for (size_t i = 0, n = plx_fan_in_list(&compiler->links, self->stage->units[t]); i < n;
             i++) {
            uint32_t source = compiler->stage_of[compiler->links.list[i].source];
            if (!self->feeders[source].n_links) self->sources[self->n_sources++] = source;
            self->feeders[source].n_links += copies;
        }
}

static bool is_stage(const plx_unit *units, size_t count, const plx_stage *stage) {
    return count == stage->count && memcmp(units, stage->units, count * sizeof *units) == 0;
}

/* Such a bundle's place may be wanted for single links that have replaced it. */
static bool is_mostly_absent(const plx_bundle *bundle) {
    size_t n_absent = 0;
    for (size_t i = 0; bundle->absent && i < plx_bundle_size(bundle) / PLX_PANEL; i++)
        n_absent += (size_t)__builtin_popcount(bundle->absent[i]);
    return 2 * n_absent > bundle->n_sources * bundle->n_targets;
}

static void match_bundles(sorter *self) {
    const plx_fan_in *links = &self->compiler->links;
    plx_unit unit = self->stage->units[0];
    for (size_t c = links->column_starts[unit]; c < links->column_starts[unit + 1]; c++) {
        const plx_bundle *bundle = &links->net->bundles[links->columns[c].bundle];
        if (bundle->sources[0] == PLX_NO_UNIT || is_mostly_absent(bundle)) continue;
        uint32_t source = self->compiler->stage_of[bundle->sources[0]];
        if (self->feeders[source].n_links &&
            is_stage(bundle->targets, bundle->n_targets, self->stage) &&
            is_stage(bundle->sources, bundle->n_sources, &self->compiler->plan->stages[source]))
            self->feeders[source].bundle = bundle;
    }
}

static bool is_gathered(const sorter *self, uint32_t source) {
    return self->compiler->plan->stages[source].role == PLX_STAGE_SPARSE_INPUT;
}

static plx_op_kind kind_for(const sorter *self, uint32_t source) {
    const feeder *from = &self->feeders[source];
    size_t n_sources = self->compiler->plan->stages[source].count, n_targets = self->stage->count;
    if (self->stage->is_irregular || (from->n_links < FEWEST_LINKS && !from->bundle))
        return NO_PRODUCT;
    bool is_thin = self->compiler->plan->options.has_thin && !is_gathered(self, source) &&
                   n_targets <= MAX_THIN_TARGETS && n_sources >= THIN_SOURCES_A_TARGET * n_targets;
    if (from->n_links * DENSE_FROM_ONE_IN >= n_sources * n_targets)
        return is_thin ? PLX_OP_THIN : PLX_OP_DENSE;
    return from->n_links >= plx_padded(n_sources) + plx_padded(n_targets) ? PLX_OP_SPARSE
                                                                          : NO_PRODUCT;
}

static plx_op *add_product(sorter *self, plx_op_kind kind, const plx_stage *source) {
    plx_op *op = &self->stage->products[self->stage->n_products++];
    *op = plx_op_into(kind, self->stage);
    op->source = source;
    if (source) op->from = plx_stage_range(source);
    return op;
}

static bool add_dense(sorter *self, uint32_t source) {
    plx_plan *plan = self->compiler->plan;
    feeder *from = &self->feeders[source];
    plx_op *op = from->op = add_product(
        self, is_gathered(self, source) ? PLX_OP_GATHER : PLX_OP_DENSE, &plan->stages[source]);
    if (op->kind == PLX_OP_DENSE) plan->work += op->from.count * plx_padded(op->to.count);
    return plx_add_matrix(plan, op->from.count, op->to.count,
                          from->bundle ? from->bundle->first : PLX_NOWHERE, &op->segment);
}

static bool add_thin(sorter *self, uint32_t source) {
    plx_plan *plan = self->compiler->plan;
    plx_op *op = add_product(self, PLX_OP_THIN, &plan->stages[source]);
    size_t height = plx_padded(plan->stages[source].count), size = height * self->stage->count;
    self->feeders[source].op = op;
    self->feeders[source].bundle = NULL;
    op->starts = plx_arena_alloc(&plan->arena, self->stage->count + 1, sizeof *op->starts);
    op->slots = plx_arena_alloc(&plan->arena, size, sizeof *op->slots);
    if (!plx_add_segment(plan, size, PLX_NOWHERE, &op->segment)) return false;
    for (size_t t = 0; t <= self->stage->count; t++) op->starts[t] = (uint32_t)(t * height);
    for (size_t i = 0; i < size; i++) op->slots[i] = (uint32_t)(op->source->slot + i % height);
    plan->work += size;
    return true;
}

static bool is_matrix(const plx_op *op) {
    return op && (op->kind == PLX_OP_DENSE || op->kind == PLX_OP_GATHER || op->kind == PLX_OP_THIN);
}

/* Whether a link to target t is the one at its place in a matrix, or could be. A second link
 * between the same two units is not. */
static bool takes_place(const sorter *self, const plx_in_link *link, size_t t, size_t *place) {
    const plx_compiler *compiler = self->compiler;
    const plx_op *op = self->feeders[compiler->stage_of[link->source]].op;
    if (!is_matrix(op)) return false;
    const plx_segment *segment = &compiler->plan->segments[op->segment];
    size_t s = compiler->slot_of[link->source] - op->source->slot;
    *place = op->kind == PLX_OP_THIN ? op->starts[t] + s : plx_panel_index(op->source->count, s, t);
    if (!segment->origins) return link->address == segment->first + *place;
    return segment->origins[*place] == PLX_NOWHERE || segment->origins[*place] == link->address;
}

static bool is_trainable(const sorter *self, const plx_in_link *link, size_t t) {
    const plx_fan_in *links = &self->compiler->links;
    return !link->frozen && !links->net->units[plx_lender(links, self->stage->units[t])].frozen;
}

/* The usual case, in which no link needs a look: each source has just one bundle, used in place. */
static bool take_bundles_whole(sorter *self) {
    const plx_plan *plan = self->compiler->plan;
    for (size_t i = 0; i < self->n_sources; i++) {
        const feeder *from = &self->feeders[self->sources[i]];
        if (!from->op || !from->bundle ||
            from->n_links != from->bundle->n_sources * from->bundle->n_targets)
            return false;
    }
    for (size_t i = 0; i < self->n_sources; i++) {
        feeder *from = &self->feeders[self->sources[i]];
        plan->segments[from->op->segment].trainable = NULL;
        from->n_links = 0;
    }
    return true;
}

/* Afterwards each feeder counts only the links that found no place. */
static void fill_matrices(sorter *self) {
    plx_compiler *compiler = self->compiler;
    plx_segment *segments = compiler->plan->segments;
    for (size_t t = 0, place; t < self->stage->count; t++)
        for (size_t i = 0, n = plx_fan_in_list(&compiler->links, self->stage->units[t]); i < n;
             i++) {
            const plx_in_link *link = &compiler->links.list[i];
            if (!takes_place(self, link, t, &place)) continue;
            feeder *from = &self->feeders[compiler->stage_of[link->source]];
            plx_segment_put(&segments[from->op->segment], place, link->address,
                            is_trainable(self, link, t));
            from->n_links--;
        }
    for (size_t b = 0; b < self->stage->n_products; b++) {
        const plx_op *op = &self->stage->products[b];
        size_t count = self->stage->count;
        plx_segment_finish(&segments[op->segment],
                           op->kind == PLX_OP_THIN ? op->starts[count] : op->source->count * count);
    }
}

static plx_op *add_csr(sorter *self, const plx_stage *source, size_t n_links) {
    plx_plan *plan = self->compiler->plan;
    plx_op *op = add_product(self, self->stage->is_irregular ? PLX_OP_JOIN : PLX_OP_SPARSE, source);
    op->starts = plx_arena_alloc(&plan->arena, self->stage->count + 1, sizeof *op->starts);
    op->slots = plx_arena_alloc(&plan->arena, n_links, sizeof *op->slots);
    plan->work += n_links * DENSE_FROM_ONE_IN;
    return plx_add_segment(plan, n_links, PLX_NOWHERE, &op->segment) ? op : NULL;
}

static void fill_csr(sorter *self, plx_op *first, plx_op *rest) {
    plx_compiler *compiler = self->compiler;
    plx_op *end = self->stage->products + self->stage->n_products;
    for (size_t t = 0, place; t < self->stage->count; t++) {
        for (plx_op *op = first; op < end; op++) op->starts[t + 1] = op->starts[t];
        for (size_t i = 0, n = plx_fan_in_list(&compiler->links, self->stage->units[t]); i < n;
             i++) {
            const plx_in_link *link = &compiler->links.list[i];
            if (takes_place(self, link, t, &place)) continue;
            plx_op *op = self->feeders[compiler->stage_of[link->source]].op;
            if (!op || is_matrix(op)) op = rest;
            place = op->starts[t + 1]++;
            op->slots[place] = compiler->slot_of[link->source];
            plx_segment_put(&compiler->plan->segments[op->segment], place, link->address,
                            is_trainable(self, link, t));
        }
    }
    for (plx_op *op = first; op < end; op++)
        plx_segment_finish(&compiler->plan->segments[op->segment], op->starts[self->stage->count]);
}

/* From the first slot that it reads to the end of the last stage. */
static void find_sources(const plx_plan *plan, plx_op *op) {
    size_t first = op->to.slot, last = 0;
    for (size_t n = 0; n < op->starts[op->to.count]; n++) {
        first = plx_min(first, op->slots[n]);
        last = plx_max(last, op->slots[n]);
    }
    if (first > last) return;
    plx_range end = plx_stage_range(plx_stage_at(plan, last));
    op->from.slot = plx_stage_at(plan, first)->slot;
    op->from.count = end.slot + end.count - op->from.slot;
}

/* Writes a unit's ports, as plx_join_unit reads them, and gives the end. */
static uint32_t *put_ports(plx_fan_in *links, plx_unit u, uint32_t *word) {
    const plx_net *net = links->net;
    plx_gather how = plx_activation_at(net->units[u].activation)->gather;
    size_t n_links = plx_fan_in_list(links, u), done = 0;
    uint32_t *n_ports = word + 1;
    *word = how;
    word += 2;
    plx_site site = 0;
    do {
        const plx_site_record *record = site ? &net->sites[site - 1] : NULL;
        size_t first = done;
        while (done < n_links && links->list[done].site == site) done++;
        bool is_ignored =
            record && (how == PLX_GATHER_RADIAL || plx_site_is_inhibited(how, record));
        *word++ = !record ? PLX_PORT_DIRECT : is_ignored ? PLX_PORT_IGNORED : record->function;
        *word++ = (uint32_t)(done - first);
        ++*n_ports;
        site = record ? record->next : net->units[u].first_site;
    } while (site);
    return word;
}

static bool describe_join(const sorter *self, plx_op *op) {
    plx_plan *plan = self->compiler->plan;
    const plx_net *net = plan->net;
    const plx_stage *stage = self->stage;
    size_t n_words = 5 * stage->count, n_links = op->starts[stage->count];
    bool has_partials = false;
    for (size_t t = 0; t < stage->count; t++) {
        const plx_unit_record *unit = &net->units[stage->units[t]];
        for (plx_site s = unit->first_site; s; s = net->sites[s - 1].next) n_words += 2;
        has_partials |= plx_has_partials(plx_activation_at(unit->activation)->gather) &&
                        !plx_gathers_plainly(net, stage->units[t]);
    }
    if (!(op->ports = plx_arena_alloc(&plan->arena, n_words, sizeof *op->ports))) return false;
    uint32_t *word = op->ports + stage->count;
    for (size_t t = 0; t < stage->count; t++) {
        op->ports[t] = (uint32_t)(word - op->ports);
        word = put_ports(&self->compiler->links, stage->units[t], word);
    }
    if (!has_partials || !plan->options.learns || plan->options.learns_as_sums) return true;
    op->partials = plx_arena_alloc(&plan->arena, n_links + 1, sizeof *op->partials);
    for (size_t n = 0; op->partials && n <= n_links; n++)
        op->partials[n] = (uint32_t)(plan->n_slots + n);
    plan->n_slots += plx_padded(n_links);
    return op->partials;
}

static bool add_sparse(sorter *self) {
    plx_stage *stage = self->stage;
    plx_op *first = stage->products + stage->n_products, *rest = NULL;
    size_t n_rest = 0;
    for (size_t i = 0; i < self->n_sources; i++) {
        uint32_t source = self->sources[i];
        feeder *from = &self->feeders[source];
        if (from->op || kind_for(self, source) != PLX_OP_SPARSE) {
            n_rest += from->n_links;
            continue;
        }
        from->op = add_csr(self, &self->compiler->plan->stages[source], from->n_links);
        if (!from->op) return false;
    }
    if ((n_rest || !stage->n_products) && !(rest = add_csr(self, NULL, n_rest))) return false;
    if (first < stage->products + stage->n_products) fill_csr(self, first, rest);
    if (rest) find_sources(self->compiler->plan, rest);
    for (plx_op *op = first; op < stage->products + stage->n_products; op++)
        plx_match_pattern(self->compiler->plan, op);
    return !rest || !stage->is_irregular || describe_join(self, rest);
}

static bool sort_links(sorter *self) {
    plx_plan *plan = self->compiler->plan;
    self->is_uniform = is_uniform(self);
    count_links(self);
    match_bundles(self);
    size_t max_products = 1;
    for (size_t i = 0; i < self->n_sources; i++)
        max_products += kind_for(self, self->sources[i]) != NO_PRODUCT;
    self->stage->products = plx_arena_alloc(&plan->arena, max_products, sizeof(plx_op));
    if (!self->stage->products) return false;
    for (int gathers = 0; gathers < 2; gathers++)
        for (size_t i = 0; i < self->n_sources; i++)
            if (kind_for(self, self->sources[i]) == PLX_OP_DENSE &&
                is_gathered(self, self->sources[i]) == gathers &&
                !add_dense(self, self->sources[i]))
                return false;
    for (size_t i = 0; i < self->n_sources; i++)
        if (kind_for(self, self->sources[i]) == PLX_OP_THIN && !add_thin(self, self->sources[i]))
            return false;
    if (!self->is_uniform || !take_bundles_whole(self)) fill_matrices(self);
    for (size_t i = 0; i < self->n_sources; i++)
        self->compiler->reads_sparse_slots |=
            is_gathered(self, self->sources[i]) && self->feeders[self->sources[i]].n_links;
    if (!self->compiler->reads_sparse_slots && !add_sparse(self)) return false;
    for (; self->n_sources; self->n_sources--) {
        uint32_t source = self->sources[self->n_sources - 1];
        plan->stages[source].is_read = true;
        self->feeders[source] = (feeder){0};
    }
    return true;
}

bool plx_lower_products(plx_compiler *compiler) {
    plx_plan *plan = compiler->plan;
    sorter self = {.compiler = compiler,
                   .feeders = plx_arena_alloc(&compiler->scratch, plan->n_stages, sizeof(feeder)),
                   .sources =
                       plx_arena_alloc(&compiler->scratch, plan->n_stages, sizeof(uint32_t))};
    if (compiler->scratch.failed) return false;
    for (self.stage = plan->stages; self.stage < plan->stages + plan->n_stages; self.stage++)
        if (self.stage->role == PLX_STAGE_COMPUTED && !sort_links(&self)) return false;
    return true;
}
