/* The compiler for synchronous steps on the CPU. */
#include "dynamics/plan.h"

#include "graph/gather.h"

/* Work is counted in single links; this many in a bundle cost as much as one. */
enum { TASK_WORK = 1 << 14, LEAST_SHARED_WORK = 1 << 15, BUNDLED_PER_SINGLE = 8, CSR_WORK = 4 };

typedef struct planning {
    plx_simulation *sim;
    plx_step_plan *plan;
    const plx_unit *units;
    size_t count;
    bool *is_plain;
    plx_csr_link *singles; /* of one unit */
    /* Pieces are ranked by falling length. This has their counts, and then each length's next rank.
     */
    size_t by_length[PLX_LONGEST_PIECE + 1];
    size_t n_pieces, n_parts, work;
    size_t *first_columns, first_piece, first_listed; /* among the sums */
} planning;

static bool is_plain(plx_simulation *sim, plx_unit u) {
    plx_fan_in *fan_in = &sim->compiled.fan_in;
    for (size_t i = sim->links_have_extras ? plx_fan_in_list(fan_in, u) : 0; i--;)
        if (plx_link_function_at(sim, fan_in->list[i].address)) return false;
    return plx_gathers_plainly(sim->net, u);
}

static int by_source(const void *a, const void *b) {
    const plx_csr_link *x = a, *y = b;
    if (x->source != y->source) return x->source > y->source ? 1 : -1;
    return (x->weight > y->weight) - (x->weight < y->weight);
}

static size_t list_singles(const planning *p, plx_unit u) {
    const plx_net *net = p->sim->net;
    const plx_fan_in *fan_in = &p->sim->compiled.fan_in;
    size_t count = 0;
    bool rises = true;
    plx_site site = 0;
    do {
        size_t port = site ? net->n_units + site - 1 : u;
        for (size_t i = fan_in->single_starts[port]; i < fan_in->single_starts[port + 1]; i++) {
            uint32_t index = fan_in->singles[i], source = net->singles[index].source;
            rises &= !count || source >= p->singles[count - 1].source;
            p->singles[count++] = (plx_csr_link){source, *plx_param(&net->weights, index)};
        }
    } while ((site = site ? net->sites[site - 1].next : net->units[u].first_site));
    if (!rises) qsort(p->singles, count, sizeof *p->singles, by_source);
    return count;
}

static size_t piece_length(const plx_csr_link *links, size_t left) {
    size_t length = 1;
    while (length < plx_min(left, PLX_LONGEST_PIECE) &&
           links[length].source - links[length - 1].source <= UINT16_MAX)
        length++;
    return length;
}

static void count_parts(planning *p) {
    const uint32_t *columns = p->sim->compiled.fan_in.column_starts;
    for (size_t i = 0; i < p->count; i++) {
        plx_unit u = p->units[i];
        p->n_parts += p->is_plain[i] ? columns[u + 1] - columns[u] : 1;
        size_t count = p->is_plain[i] ? list_singles(p, u) : 0;
        for (size_t k = 0, length; k < count; k += length, p->n_pieces++, p->n_parts++)
            p->by_length[length = piece_length(p->singles + k, count - k)]++;
    }
}

static bool lay_out_slices(planning *p, plx_arena *arena) {
    size_t n_slices = plx_ceil_div(p->n_pieces, PLX_SLICE_WIDTH), rank = 0, n_rows = 0;
    plx_slice *slices = p->plan->slices = plx_arena_alloc(arena, n_slices, sizeof *slices);
    if (!slices) return false;
    for (size_t length = PLX_LONGEST_PIECE; length; length--) {
        size_t end = rank + p->by_length[length];
        for (p->by_length[length] = rank; rank < end; rank++)
            slices[rank / PLX_SLICE_WIDTH].lengths[rank % PLX_SLICE_WIDTH] = (uint16_t)length;
    }
    for (size_t s = 0; s < n_slices; s++) n_rows += slices[s].lengths[0];
    plx_slice_row *rows = plx_arena_alloc(arena, n_rows, sizeof *rows);
    for (size_t s = 0; rows && s < n_slices; rows += slices[s++].lengths[0]) slices[s].rows = rows;
    return !arena->failed;
}

/* Gives the piece's place among the sums. */
static size_t place_piece(planning *p, const plx_csr_link *links, size_t length) {
    size_t rank = p->by_length[length]++, lane = rank % PLX_SLICE_WIDTH;
    plx_slice *slice = &p->plan->slices[rank / PLX_SLICE_WIDTH];
    slice->first_sources[lane] = links->source;
    for (size_t k = 0; k < length; k++) {
        slice->rows[k].weights[lane] = links[k].weight;
        slice->rows[k].gaps[lane] = (uint16_t)(k ? links[k].source - links[k - 1].source : 0);
    }
    return p->first_piece + rank;
}

static void place_parts(planning *p) {
    const plx_fan_in *fan_in = &p->sim->compiled.fan_in;
    uint32_t *parts = p->plan->parts;
    for (size_t i = 0, listed = p->first_listed; i < p->count; i++) {
        plx_unit u = p->units[i];
        if (p->is_plain[i]) {
            for (size_t c = fan_in->column_starts[u]; c < fan_in->column_starts[u + 1]; c++)
                *parts++ = (uint32_t)p->first_columns[fan_in->columns[c].bundle] +
                           fan_in->columns[c].column;
            for (size_t k = 0, count = list_singles(p, u), length; k < count; k += length) {
                length = piece_length(p->singles + k, count - k);
                *parts++ = (uint32_t)place_piece(p, p->singles + k, length);
            }
        } else {
            *parts++ = (uint32_t)listed++;
        }
        p->plan->part_starts[i + 1] = (uint32_t)(parts - p->plan->parts);
    }
}

static void make_groups(const planning *p) {
    plx_step_plan *plan = p->plan;
    for (size_t i = 0; i < p->count; i++) {
        plx_csr_unit unit = plan->units[i] = plx_describe_unit(p->sim->net, p->units[i]);
        plx_unit_group *last = i ? &plan->groups[plan->n_groups - 1] : NULL;
        plan->biases[i] = unit.bias;
        if (last && last->count < PLX_GROUP_UNITS && unit.act == plan->units[i - 1].act &&
            unit.memory == plan->units[i - 1].memory && unit.drive == plan->units[i - 1].drive)
            last->count++;
        else
            plan->groups[plan->n_groups++] = (plx_unit_group){i, 1};
    }
}

static size_t work_of(const planning *p, const plx_sum_task *task, size_t item) {
    const plx_listing *list = &p->sim->compiled.listing;
    if (task->kind == PLX_SUM_PANELS)
        return p->sim->net->bundles[task->bundle].n_sources * PLX_PANEL / BUNDLED_PER_SINGLE;
    if (task->kind == PLX_SUM_SLICES)
        return (size_t)p->plan->slices[item].lengths[0] * PLX_SLICE_WIDTH;
    return CSR_WORK * (size_t)(1 + list->ports[list->units[item + 1].first_port].first_link -
                               list->ports[list->units[item].first_port].first_link);
}

/* Cuts `whole` into tasks of about equal work. Products keep whole tiles of panels. */
static void cut(planning *p, plx_sum_task whole, size_t sums_each) {
    size_t grain = whole.kind == PLX_SUM_PANELS ? 8 : 1;
    for (size_t item = 0; item < whole.count;) {
        plx_sum_task task = whole;
        size_t work = 0;
        for (task.first = item; item < whole.count && (work < TASK_WORK || item % grain); item++)
            work += work_of(p, &whole, item);
        task.count = item - task.first, task.sums += task.first * sums_each;
        p->plan->tasks[p->plan->n_tasks++] = task;
        p->work += work;
    }
}

static void make_tasks(planning *p) {
    const plx_net *net = p->sim->net;
    float *sums = p->plan->sums;
    for (size_t b = 0; b < net->n_bundles; b++)
        cut(p,
            (plx_sum_task){PLX_SUM_PANELS, 0, plx_ceil_div(net->bundles[b].n_targets, PLX_PANEL), b,
                           sums + p->first_columns[b]},
            PLX_PANEL);
    cut(p,
        (plx_sum_task){PLX_SUM_SLICES, 0, plx_ceil_div(p->n_pieces, PLX_SLICE_WIDTH), 0,
                       sums + p->first_piece},
        PLX_SLICE_WIDTH);
    cut(p,
        (plx_sum_task){PLX_SUM_CSR, 0, p->sim->compiled.listing.n_units, 0, sums + p->first_listed},
        1);
    p->plan->is_large = p->work + p->count >= LEAST_SHARED_WORK;
}

static bool allocate(planning *p, plx_arena *arena) {
    const plx_net *net = p->sim->net;
    plx_step_plan *plan = p->plan;
    size_t n_listed = p->sim->compiled.listing.n_units;
    if (!(plan->bundle_inputs = plx_arena_alloc(arena, net->n_bundles, sizeof(float *))))
        return false;
    for (size_t b = 0; b < net->n_bundles; b++) {
        p->first_columns[b] = p->first_piece;
        p->first_piece += plx_padded(net->bundles[b].n_targets);
        plan->bundle_inputs[b] =
            plx_arena_alloc(arena, plx_padded(net->bundles[b].n_sources), sizeof(float));
    }
    p->first_listed = p->first_piece + plx_round_up(p->n_pieces, PLX_SLICE_WIDTH);
    plan->sums = plx_arena_alloc(arena, p->first_listed + n_listed, sizeof(float));
    plan->tasks =
        plx_arena_alloc(arena, p->first_listed / PLX_PANEL + n_listed, sizeof *plan->tasks);
    plan->groups = plx_arena_alloc(arena, p->count, sizeof *plan->groups);
    plan->units = plx_arena_alloc(arena, p->count, sizeof *plan->units);
    plan->biases = plx_arena_alloc(arena, p->count + PLX_PANEL, sizeof(float));
    plan->part_starts = plx_arena_alloc(arena, p->count + 1, sizeof *plan->part_starts);
    plan->parts = plx_arena_alloc(arena, p->n_parts, sizeof *plan->parts);
    return lay_out_slices(p, arena);
}

static plx_status build(planning *p, plx_arena *scratch, plx_error *err) {
    plx_compiled *c = &p->sim->compiled;
    plx_unit *others = plx_arena_alloc(scratch, p->count, sizeof *others);
    size_t n_others = 0;
    p->is_plain = plx_arena_alloc(scratch, p->count, sizeof *p->is_plain);
    p->singles = plx_arena_alloc(scratch, c->fan_in.widest, sizeof *p->singles);
    p->first_columns = plx_arena_alloc(scratch, p->sim->net->n_bundles, sizeof *p->first_columns);
    p->plan = c->plan = plx_arena_alloc(&c->arena, 1, sizeof *c->plan);
    if (scratch->failed || !p->plan) return plx_fail_memory(err);
    for (size_t i = 0; i < p->count; i++)
        if (!(p->is_plain[i] = is_plain(p->sim, p->units[i]))) others[n_others++] = p->units[i];
    PLX_TRY(plx_listing_build(p->sim, others, n_others, err));
    count_parts(p);
    if (!allocate(p, &c->arena)) return plx_fail_memory(err);
    place_parts(p);
    make_groups(p);
    make_tasks(p);
    return PLX_OK;
}

plx_status plx_step_plan_build(plx_simulation *sim, const plx_unit *units, size_t count,
                               plx_error *err) {
    planning p = {.sim = sim, .units = units, .count = count};
    plx_arena scratch = {0};
    plx_status status = build(&p, &scratch, err);
    plx_arena_free(&scratch);
    return status;
}
