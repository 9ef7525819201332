/* Sorts each stage's links into dense, thin, sparse and loose blocks. */
#include "plan/compiler.h"

/* A dense block is faster than a sparse one from about one link in five. Below a few links, no
 * block of their own pays. A thin block needs enough sources for each target to pay for summing
 * across a vector. */
enum { DENSE_FROM_ONE_IN = 5, FEWEST_LINKS = 8, THIN_SOURCES_A_TARGET = 32 };

/* What goes from one stage to the stage at hand. */
typedef struct feeder {
    size_t n_links;
    const plx_bundle *bundle; /* one that joins exactly these two stages */
    plx_block *block;         /* NULL where the links are loose */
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

static plx_block_kind kind_for(const sorter *self, uint32_t source) {
    const feeder *from = &self->feeders[source];
    size_t n_sources = self->compiler->plan->stages[source].count, n_targets = self->stage->count;
    if (self->stage->is_irregular || (from->n_links < FEWEST_LINKS && !from->bundle))
        return PLX_LOOSE;
    bool is_thin = self->compiler->plan->allows_thin && n_targets <= PLX_MOST_THIN_TARGETS &&
                   n_sources >= THIN_SOURCES_A_TARGET * n_targets;
    if (from->n_links * DENSE_FROM_ONE_IN >= n_sources * n_targets)
        return is_thin ? PLX_THIN : PLX_DENSE;
    return from->n_links >= plx_padded(n_sources) + plx_padded(n_targets) ? PLX_SPARSE : PLX_LOOSE;
}

static bool add_dense(sorter *self, uint32_t source) {
    plx_plan *plan = self->compiler->plan;
    feeder *from = &self->feeders[source];
    from->block = &self->stage->blocks[self->stage->n_blocks++];
    *from->block = (plx_block){.kind = PLX_DENSE, .source = &plan->stages[source]};
    size_t width = plx_padded(self->stage->count);
    plan->work += from->block->source->count * width;
    return plx_add_segment(plan, plx_padded(from->block->source->count) * width,
                           from->bundle ? from->bundle->first : PLX_NOWHERE, &from->block->segment);
}

static bool add_thin(sorter *self, uint32_t source) {
    plx_plan *plan = self->compiler->plan;
    plx_block *block = &self->stage->blocks[self->stage->n_blocks++];
    size_t height = plx_padded(plan->stages[source].count), size = height * self->stage->count;
    self->feeders[source].block = block, self->feeders[source].bundle = NULL;
    *block = (plx_block){.kind = PLX_THIN, .source = &plan->stages[source]};
    block->starts = plx_arena_alloc(&plan->arena, self->stage->count + 1, sizeof *block->starts);
    block->slots = plx_arena_alloc(&plan->arena, size, sizeof *block->slots);
    if (!plx_add_segment(plan, size, PLX_NOWHERE, &block->segment)) return false;
    for (size_t t = 0; t <= self->stage->count; t++) block->starts[t] = (uint32_t)(t * height);
    for (size_t i = 0; i < size; i++)
        block->slots[i] = (uint32_t)(block->source->slot + i % height);
    plan->work += size;
    return true;
}

static bool is_matrix(const plx_block *block) { return block && block->kind <= PLX_THIN; }

/* Whether a link to target t is the one at its place in a matrix, or could be. A second link
 * between the same two units is not. */
static bool takes_place(const sorter *self, const plx_in_link *link, size_t t, size_t *place) {
    const plx_compiler *compiler = self->compiler;
    const plx_block *block = self->feeders[compiler->stage_of[link->source]].block;
    if (!is_matrix(block)) return false;
    const plx_segment *segment = &compiler->plan->segments[block->segment];
    size_t s = compiler->slot_of[link->source] - block->source->slot;
    *place = block->kind == PLX_THIN ? block->starts[t] + s
                                     : plx_panel_index(block->source->count, s, t);
    if (!segment->origins) return link->address == segment->first + *place;
    return segment->origins[*place] == PLX_NOWHERE || segment->origins[*place] == link->address;
}

static bool is_live(const sorter *self, const plx_in_link *link, size_t t) {
    return !link->frozen && !self->compiler->plan->net->units[self->stage->units[t]].frozen;
}

/* The usual case, in which no link needs a look: each source has just one bundle, used in place. */
static bool take_bundles_whole(sorter *self) {
    const plx_plan *plan = self->compiler->plan;
    for (size_t i = 0; i < self->n_sources; i++) {
        const feeder *from = &self->feeders[self->sources[i]];
        if (!from->block || !from->bundle ||
            from->n_links != from->bundle->n_sources * from->bundle->n_targets)
            return false;
    }
    for (size_t i = 0; i < self->n_sources; i++) {
        feeder *from = &self->feeders[self->sources[i]];
        plan->segments[from->block->segment].live = NULL;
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
            plx_segment_put(&segments[from->block->segment], place, link->address,
                            is_live(self, link, t));
            from->n_links--;
        }
    for (size_t b = 0; b < self->stage->n_blocks; b++) {
        const plx_block *block = &self->stage->blocks[b];
        size_t count = self->stage->count;
        plx_segment_finish(&segments[block->segment], block->kind == PLX_THIN
                                                          ? block->starts[count]
                                                          : block->source->count * count);
    }
}

static plx_block *add_listed(sorter *self, const plx_stage *source, size_t n_links) {
    plx_plan *plan = self->compiler->plan;
    plx_block *block = &self->stage->blocks[self->stage->n_blocks++];
    *block = (plx_block){.kind = source ? PLX_SPARSE : PLX_LOOSE, .source = source};
    block->starts = plx_arena_alloc(&plan->arena, self->stage->count + 1, sizeof *block->starts);
    block->slots = plx_arena_alloc(&plan->arena, n_links, sizeof *block->slots);
    if (self->stage->is_irregular)
        block->sites = plx_arena_alloc(&plan->arena, n_links, sizeof *block->sites);
    plan->work += n_links * DENSE_FROM_ONE_IN;
    return plx_add_segment(plan, n_links, PLX_NOWHERE, &block->segment) ? block : NULL;
}

static void fill_listed(sorter *self, plx_block *first, plx_block *loose) {
    plx_compiler *compiler = self->compiler;
    plx_block *end = self->stage->blocks + self->stage->n_blocks;
    for (size_t t = 0, place; t < self->stage->count; t++) {
        for (plx_block *block = first; block < end; block++)
            block->starts[t + 1] = block->starts[t];
        for (size_t i = 0, n = plx_fan_in_list(&compiler->links, self->stage->units[t]); i < n;
             i++) {
            const plx_in_link *link = &compiler->links.list[i];
            if (takes_place(self, link, t, &place)) continue;
            plx_block *block = self->feeders[compiler->stage_of[link->source]].block;
            if (!block || is_matrix(block)) block = loose;
            place = block->starts[t + 1]++;
            block->slots[place] = compiler->slot_of[link->source];
            if (block->sites) block->sites[place] = link->site;
            plx_segment_put(&compiler->plan->segments[block->segment], place, link->address,
                            is_live(self, link, t));
        }
    }
    for (plx_block *block = first; block < end; block++)
        plx_segment_finish(&compiler->plan->segments[block->segment],
                           block->starts[self->stage->count]);
}

static bool add_sparse_and_loose(sorter *self) {
    plx_stage *stage = self->stage;
    plx_block *first = stage->blocks + stage->n_blocks, *loose = NULL;
    size_t n_loose = 0;
    for (size_t i = 0; i < self->n_sources; i++) {
        uint32_t source = self->sources[i];
        feeder *from = &self->feeders[source];
        if (from->block || kind_for(self, source) != PLX_SPARSE) {
            n_loose += from->n_links;
            continue;
        }
        from->block = add_listed(self, &self->compiler->plan->stages[source], from->n_links);
        if (!from->block) return false;
    }
    if ((n_loose || stage->is_irregular) && !(loose = add_listed(self, NULL, n_loose)))
        return false;
    if (first < stage->blocks + stage->n_blocks) fill_listed(self, first, loose);
    return true;
}

static bool sort_links(sorter *self) {
    plx_plan *plan = self->compiler->plan;
    self->is_uniform = is_uniform(self);
    count_links(self);
    match_bundles(self);
    size_t most_blocks = 1;
    for (size_t i = 0; i < self->n_sources; i++)
        most_blocks += kind_for(self, self->sources[i]) != PLX_LOOSE;
    self->stage->blocks = plx_arena_alloc(&plan->arena, most_blocks, sizeof(plx_block));
    if (!self->stage->blocks) return false;
    for (size_t i = 0; i < self->n_sources; i++)
        if (kind_for(self, self->sources[i]) == PLX_DENSE && !add_dense(self, self->sources[i]))
            return false;
    for (size_t i = 0; i < self->n_sources; i++)
        if (kind_for(self, self->sources[i]) == PLX_THIN && !add_thin(self, self->sources[i]))
            return false;
    if (!self->is_uniform || !take_bundles_whole(self)) fill_matrices(self);
    if (!add_sparse_and_loose(self)) return false;
    for (; self->n_sources; self->n_sources--) {
        uint32_t source = self->sources[self->n_sources - 1];
        plx_stage *read = &plan->stages[source];
        read->has_sole_reader = !read->is_read && !self->feeders[source].n_links;
        read->is_read = true;
        self->feeders[source] = (feeder){0};
    }
    return true;
}

bool plx_compile_blocks(plx_compiler *compiler) {
    plx_plan *plan = compiler->plan;
    sorter self = {.compiler = compiler,
                   .feeders = plx_arena_alloc(&compiler->scratch, plan->n_stages, sizeof(feeder)),
                   .sources =
                       plx_arena_alloc(&compiler->scratch, plan->n_stages, sizeof(uint32_t))};
    if (compiler->scratch.failed) return false;
    for (self.stage = plan->stages; self.stage < plan->stages + plan->n_stages; self.stage++)
        if (self.stage->is_computed && !sort_links(&self)) return false;
    return true;
}
