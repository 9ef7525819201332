/* The CPU back end's memory: workspaces, and the weights in the order that the kernels read. */
#include "backend/cpu/cpu.h"

#include "core/error.h"

enum { MOST_TILE_ROWS = 256, MOST_TILE_FLOATS = 1 << 22, CACHED_TILE_FLOATS = 160 << 10 };

static void destroy(plx_backend *backend) {
    plx_cpu *cpu = (plx_cpu *)backend;
    plx_plan_free(&cpu->plan);
    plx_arena_free(&cpu->arena);
    free(cpu);
}

/* A segment that the net holds as it is needs no copy, only its address. */
static void load_plane(const plx_segment *segment, const plx_params *from, float **plane) {
    if (segment->origins)
        plx_segment_read(segment, from, *plane);
    else
        *plane = plx_param(from, segment->first);
}

static void store_plane(const plx_segment *segment, const float *plane, plx_params *to) {
    if (segment->origins) plx_segment_write(segment, plane, to);
}

static void load(plx_backend *backend) {
    plx_cpu *cpu = (plx_cpu *)backend;
    for (size_t i = 0; i < cpu->plan.n_segments; i++) {
        load_plane(&cpu->plan.segments[i], &cpu->setup.net->weights, &cpu->planes[i].weights);
        for (size_t s = 0; s < cpu->setup.n_states; s++)
            load_plane(&cpu->plan.segments[i], &cpu->setup.states[s], &cpu->planes[i].states[s]);
    }
    if (cpu->turned_biases) plx_chain_spread_biases(cpu);
    plx_tiny_describe(cpu);
}

static void store(plx_backend *backend) {
    plx_cpu *cpu = (plx_cpu *)backend;
    for (size_t i = 0; i < cpu->plan.n_segments; i++) {
        store_plane(&cpu->plan.segments[i], cpu->planes[i].weights, cpu->setup.weights);
        for (size_t s = 0; s < cpu->setup.n_states; s++)
            store_plane(&cpu->plan.segments[i], cpu->planes[i].states[s], &cpu->setup.states[s]);
    }
}

static const plx_backend_ops ops = {.destroy = destroy,
                                    .load = load,
                                    .store = store,
                                    .recall = plx_cpu_recall,
                                    .test = plx_cpu_test,
                                    .learn_each = plx_cpu_learn_each,
                                    .learn = plx_cpu_learn,
                                    .accumulate = plx_cpu_accumulate,
                                    .take_tally = plx_take_own_tally,
                                    .take_gradient = plx_cpu_take_gradient};

static float *floats(plx_cpu *cpu, size_t n_rows, size_t width) {
    return plx_arena_alloc(&cpu->arena, n_rows, width * sizeof(float));
}

static void place_gradient(plx_cpu *cpu, size_t segment) {
    cpu->planes[segment].gradient = cpu->gradient_size;
    cpu->gradient_size += cpu->plan.segments[segment].size;
}

static void place_gradients(plx_cpu *cpu, bool dense) {
    for (size_t n = 0; n < cpu->plan.n_stages; n++) {
        const plx_stage *stage = &cpu->plan.stages[n];
        if (stage->is_computed && !dense) place_gradient(cpu, stage->biases);
        for (size_t b = 0; b < stage->n_blocks; b++)
            if ((stage->blocks[b].kind == PLX_DENSE) == dense)
                place_gradient(cpu, stage->blocks[b].segment);
    }
}

static bool allocate_planes(plx_cpu *cpu) {
    cpu->planes = plx_arena_alloc(&cpu->arena, cpu->plan.n_segments, sizeof *cpu->planes);
    if (!cpu->planes) return false;
    for (size_t i = 0; i < cpu->plan.n_segments; i++) {
        if (!cpu->plan.segments[i].origins) continue;
        cpu->planes[i].weights = floats(cpu, 1, cpu->plan.segments[i].size);
        for (size_t s = 0; s < cpu->setup.n_states; s++)
            cpu->planes[i].states[s] = floats(cpu, 1, cpu->plan.segments[i].size);
    }
    for (size_t n = 0; cpu->setup.weights && !cpu->is_large && n < cpu->plan.n_stages; n++)
        for (size_t b = 0; b < cpu->plan.stages[n].n_blocks; b++) {
            const plx_block *block = &cpu->plan.stages[n].blocks[b];
            if (block->kind == PLX_DENSE && block->source->is_computed)
                cpu->planes[block->segment].turned =
                    floats(cpu, 1, cpu->plan.segments[block->segment].size);
        }
    place_gradients(cpu, false);
    cpu->small_size = cpu->gradient_size;
    place_gradients(cpu, true);
    return true;
}

static void allocate_workspace(plx_cpu *cpu, plx_workspace *space) {
    const plx_plan *plan = &cpu->plan;
    size_t n_rows = plx_padded(cpu->tile_rows), n_outputs = plan->head.count;
    size_t strip =
        (size_t)PLX_STRIP * PLX_PANEL * plx_max(plan->widest_stage, PLX_STEP_ROWS + n_rows);
    space->values = floats(cpu, n_rows, cpu->stride);
    space->wish_list = plx_arena_alloc(&cpu->arena, PLX_MOST_WISHES, sizeof *space->wish_list);
    space->scratch = floats(cpu, 1, plx_max(strip, plan->widest_fan_in));
    if (cpu->turned_biases) space->columns = floats(cpu, n_rows, cpu->stride);
    if (!cpu->setup.weights) return;
    if (cpu->is_large)
        space->packed = floats(cpu, n_rows, plx_round_up(plan->widest_stage, PLX_STEP_ROWS));
    space->slopes = floats(cpu, n_rows, cpu->stride);
    space->deltas = floats(cpu, n_rows, cpu->stride);
    space->head = floats(cpu, 4, n_outputs);
    space->head_deltas = floats(cpu, plan->has_plain_head ? 0 : n_rows, n_outputs);
    space->skipped = plx_arena_alloc(&cpu->arena, n_outputs, sizeof *space->skipped);
    space->learning =
        plx_arena_alloc(&cpu->arena, plan->widest_stage / PLX_PANEL, sizeof(uint16_t));
}

static void find_shortcuts(plx_cpu *cpu) {
    const plx_plan *plan = &cpu->plan;
    const plx_stage *last = &plan->stages[plan->n_stages - 1];
    cpu->reads_in_place =
        plan->has_plain_head && plan->stages->has_sole_reader && !plx_stage_emits(plan->stages);
    for (const plx_stage *stage = plan->stages; cpu->reads_in_place && stage <= last; stage++)
        for (size_t b = 0; b < stage->n_blocks; b++)
            if (stage->blocks[b].source == plan->stages)
                cpu->learns_in_place = stage->blocks[b].kind == PLX_THIN && stage->count == 1;
    cpu->writes_in_place = plan->has_plain_head && !plx_stage_emits(last) && last->n_blocks &&
                           last->blocks[last->n_blocks - 1].kind == PLX_DENSE &&
                           !last->is_softmax && last->count % PLX_PANEL == 0;
    cpu->is_chain = plx_is_chain(plan);
    /* A learner's biases change without a load. */
    if (cpu->is_chain && !cpu->setup.weights && plx_chain_gains_by_turning(plan))
        cpu->turned_biases = floats(cpu, plan->n_slots, PLX_PANEL);
}

/* Enough rows to use each weight many times. Where the weights stay in the cache anyway, the rows
 * had better stay there too: the inputs, and a value, a slope and a delta for each other unit. */
static size_t count_tile_rows(const plx_cpu *cpu) {
    size_t touched = 3 * cpu->stride - 2 * plx_padded(cpu->plan.stages->count);
    size_t most = cpu->plan.work <= PLX_CACHED_WORK
                      ? CACHED_TILE_FLOATS / touched / PLX_PANEL * PLX_PANEL
                      : MOST_TILE_FLOATS / cpu->stride;
    return plx_max(plx_min(most, MOST_TILE_ROWS), PLX_PANEL);
}

static bool allocate(plx_cpu *cpu) {
    find_shortcuts(cpu);
    cpu->is_large = cpu->plan.work > 2 * PLX_CACHED_WORK;
    /* An odd number of cache lines, so that rows do not compete for the same sets. */
    cpu->stride = cpu->plan.n_slots | PLX_PANEL;
    cpu->tile_rows = count_tile_rows(cpu);
    size_t n_lanes = plx_pool_lanes(cpu->setup.pool);
    cpu->lanes = plx_arena_alloc(&cpu->arena, n_lanes, sizeof *cpu->lanes);
    if (!cpu->lanes || !allocate_planes(cpu)) return false;
    for (size_t lane = 0; lane < n_lanes; lane++) allocate_workspace(cpu, &cpu->lanes[lane]);
    if (cpu->setup.weights) {
        cpu->small_gradient = floats(cpu, 1, cpu->small_size);
        cpu->small_live =
            plx_arena_alloc(&cpu->arena, cpu->small_size / PLX_PANEL, sizeof(uint16_t));
        cpu->percolation = floats(cpu, 3, cpu->stride);
        cpu->nonzero = plx_arena_alloc(&cpu->arena, cpu->plan.widest_stage, sizeof *cpu->nonzero);
        cpu->input_blocks = plx_arena_alloc(&cpu->arena, cpu->plan.n_stages, sizeof(plx_block *));
        cpu->overlaps = floats(cpu, PLX_MOST_DEFERRED, PLX_MOST_DEFERRED);
    }
    return !cpu->arena.failed;
}

plx_status plx_cpu_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err) {
    const plx_kernels *kernels;
    PLX_TRY(plx_kernels_pick(&kernels, err));
    plx_cpu *cpu = plx_calloc(1, sizeof *cpu);
    if (!cpu) return plx_fail_memory(err);
    *cpu = (plx_cpu){
        .base = {.ops = &ops, .name = kernels->device}, .setup = *setup, .kernels = kernels};
    plx_status st = plx_plan_build(&cpu->plan, setup->net, true, err);
    if (st == PLX_OK && !allocate(cpu)) st = plx_fail_memory(err);
    if (st == PLX_OK)
        *out = &cpu->base;
    else
        destroy(&cpu->base);
    return st;
}
