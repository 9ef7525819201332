/* The CPU back end's memory: workspaces, and the weights in the order that the kernels read. */
#include "backend/cpu/cpu.h"

#include "core/error.h"

enum { TILE_TRACKS = 8 };
enum { MAX_TILE_ROWS = 256, MAX_TILE_FLOATS = 1 << 22, CACHED_TILE_FLOATS = 160 << 10 };

static void destroy(plx_backend *backend) {
    plx_cpu *cpu = (plx_cpu *)backend;
    plx_plan_free(&cpu->plan);
    plx_floats_free(&cpu->frame);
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
    if (cpu->column_biases) plx_chain_spread_biases(cpu);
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
                                    .infer = plx_cpu_infer,
                                    .test = plx_cpu_test,
                                    .learn_each = plx_cpu_learn_each,
                                    .learn = plx_cpu_learn,
                                    .accumulate = plx_cpu_accumulate,
                                    .take_loss_sum = plx_take_own_loss_sum,
                                    .take_gradient = plx_cpu_take_gradient,
                                    .run = plx_cpu_run,
                                    .exchange_states = plx_cpu_exchange_states};

static float *floats(plx_cpu *cpu, size_t n_rows, size_t width) {
    return plx_arena_alloc(&cpu->arena, n_rows, width * sizeof(float));
}

static bool is_convolved(const plx_cpu *cpu) {
    return cpu->plan.forward.count > 1 && cpu->plan.forward.at[1].kind == PLX_OP_CONVOLUTION;
}

static void place_gradients(plx_cpu *cpu, bool dense) {
    for (const plx_stage *stage = cpu->plan.stages; stage < cpu->plan.stages + cpu->plan.n_stages;
         stage++)
        for (size_t i = 0; stage->role == PLX_STAGE_COMPUTED && i <= stage->n_products; i++) {
            const plx_op *op = i < stage->n_products ? &stage->products[i] : NULL;
            size_t segment = op ? op->segment : stage->biases;
            if ((op && op->kind == PLX_OP_DENSE) != dense) continue;
            cpu->planes[segment].gradient = cpu->gradient_size;
            cpu->gradient_size += cpu->plan.segments[segment].size;
        }
}

static bool allocate_planes(plx_cpu *cpu) {
    const plx_plan *plan = &cpu->plan;
    cpu->planes = plx_arena_alloc(&cpu->arena, plan->n_segments, sizeof *cpu->planes);
    if (!cpu->planes) return false;
    for (size_t i = 0; i < plan->n_segments; i++) {
        if (!plan->segments[i].origins) continue;
        cpu->planes[i].weights = floats(cpu, 1, plan->segments[i].size);
        for (size_t s = 0; s < cpu->setup.n_states; s++)
            cpu->planes[i].states[s] = floats(cpu, 1, plan->segments[i].size);
    }
    for (const plx_op *op = plan->deltas.at; op < plan->deltas.at + plan->deltas.count; op++)
        if (op->kind == PLX_OP_CONVOLUTION || (op->kind == PLX_OP_DENSE && !cpu->is_large))
            cpu->planes[op->segment].transposed = floats(cpu, 1, plan->segments[op->segment].size);
    for (size_t i = 0; i < plan->gradients.count; i++)
        cpu->planes[plan->gradients.at[i].segment].tuning =
            plx_tuning_of(&cpu->setup, &plan->gradients.at[i]);
    place_gradients(cpu, false);
    cpu->small_size = cpu->gradient_size;
    place_gradients(cpu, true);
    return true;
}

static void allocate_workspace(plx_cpu *cpu, plx_workspace *space) {
    const plx_plan *plan = &cpu->plan;
    size_t n_rows = is_convolved(cpu) ? 1 : plx_padded(cpu->tile_rows),
           n_outputs = plan->head.count;
    size_t strip =
        (size_t)PLX_STRIP * PLX_PANEL * plx_max(plan->widest_stage, PLX_STEP_ROWS + n_rows);
    space->values = floats(cpu, n_rows, cpu->plan.stride);
    space->prefetch_list =
        plx_arena_alloc(&cpu->arena, PLX_MAX_PREFETCHES, sizeof *space->prefetch_list);
    space->scratch = floats(cpu, 1, strip);
    if (cpu->column_biases) space->columns = floats(cpu, n_rows, cpu->plan.stride);
    if (!cpu->setup.weights) return;
    if (cpu->is_large || plan->sharers)
        space->packed = floats(cpu, n_rows, plx_round_up(plan->widest_stage, PLX_STEP_ROWS));
    space->derivatives = floats(cpu, n_rows, cpu->plan.stride);
    space->deltas = floats(cpu, n_rows, cpu->plan.stride);
    space->head = floats(cpu, 4, n_outputs);
    space->head_deltas = floats(cpu, plan->has_plain_head ? 0 : n_rows, n_outputs);
    space->skipped = plx_arena_alloc(&cpu->arena, n_outputs, sizeof *space->skipped);
    space->learning =
        plx_arena_alloc(&cpu->arena, plan->widest_stage / PLX_PANEL, sizeof(uint16_t));
}

/* The one product that reads the inputs' slots, or NULL. */
static const plx_op *sole_reader_of_inputs(const plx_plan *plan) {
    const plx_op *reader = NULL;
    for (const plx_op *op = plan->forward.at + 1; op < plan->forward.at + plan->forward.count;
         op++) {
        bool reads = op->from.count && op->from.slot < plan->stages->count;
        if (op->target == plan->stages ||
            (reads && (reader || (op->kind != PLX_OP_DENSE && op->kind != PLX_OP_THIN))))
            return NULL;
        if (reads) reader = op;
    }
    return reader;
}

static void find_shortcuts(plx_cpu *cpu) {
    const plx_plan *plan = &cpu->plan;
    const plx_op *reader = sole_reader_of_inputs(plan);
    const plx_op *last = &plan->forward.at[plan->forward.count - 1];
    if (!plan->has_plain_head || plan->options.recurrence || plan->options.n_sparse) return;
    cpu->reads_in_place = reader;
    cpu->learns_in_place = reader && reader->kind == PLX_OP_THIN && reader->to.count == 1;
    cpu->writes_in_place = last->kind == PLX_OP_ACTIVATE && last[-1].kind == PLX_OP_DENSE &&
                           last->to.count % PLX_PANEL == 0;
    cpu->is_chain = plx_is_chain(plan);
    /* A learner's biases change without a load. */
    if (cpu->is_chain && !cpu->setup.weights && plx_chain_gains_by_columns(plan))
        cpu->column_biases = floats(cpu, plan->n_slots, PLX_PANEL);
}

/* Enough rows to use each weight many times. Where the weights stay in the cache anyway, the rows
 * had better stay there too: the inputs, and a value, a slope and a delta for each other unit. */
static size_t count_tile_rows(const plx_cpu *cpu) {
    if (is_convolved(cpu)) return 1; /* its steps are rows enough */
    if (cpu->plan.steps) return cpu->plan.steps * cpu->plan.options.tracks;
    size_t touched =
        3 * cpu->plan.stride -
        (cpu->plan.stages->role == PLX_STAGE_INPUT ? 2 * plx_padded(cpu->plan.stages->count) : 0);
    /* Inference is soon done with a stage, so a long row need not stay whole. */
    if (!cpu->setup.weights) touched = plx_min(touched, 8 * cpu->plan.widest_stage);
    size_t most = cpu->plan.work <= PLX_CACHED_WORK
                      ? CACHED_TILE_FLOATS / touched / PLX_PANEL * PLX_PANEL
                      : MAX_TILE_FLOATS / cpu->plan.stride;
    return plx_max(plx_min(most, MAX_TILE_ROWS), PLX_PANEL);
}

static bool allocate(plx_cpu *cpu) {
    find_shortcuts(cpu);
    cpu->is_large = cpu->plan.work > 2 * PLX_CACHED_WORK && !is_convolved(cpu);
    if (cpu->plan.steps) cpu->states = floats(cpu, PLX_MAX_TRACKS, cpu->plan.carry.count);
    if (cpu->plan.options.recurrence && !cpu->plan.steps) cpu->setup.pool = NULL;
    cpu->tile_rows = count_tile_rows(cpu);
    size_t n_workers = plx_pool_workers(cpu->setup.pool);
    cpu->workers = plx_arena_alloc(&cpu->arena, n_workers, sizeof *cpu->workers);
    if (!cpu->workers || !allocate_planes(cpu)) return false;
    for (size_t i = 0; i < n_workers; i++) allocate_workspace(cpu, &cpu->workers[i]);
    if (cpu->setup.weights) {
        plx_phases_set_up(cpu);
        cpu->small_gradient = floats(cpu, 1, cpu->small_size);
        cpu->link_values = floats(cpu, 1, cpu->small_size);
        cpu->small_mask =
            plx_arena_alloc(&cpu->arena, cpu->small_size / PLX_PANEL, sizeof(uint16_t));
        cpu->percolation = floats(cpu, 3, cpu->plan.stride);
        cpu->nonzero = plx_arena_alloc(&cpu->arena, cpu->plan.widest_stage, sizeof *cpu->nonzero);
        cpu->overlaps = floats(cpu, PLX_MAX_DEFERRED, PLX_MAX_DEFERRED);
        if (cpu->plan.options.recurrence) cpu->parts[0] = floats(cpu, 1, cpu->gradient_size);
    }
    return !cpu->arena.failed;
}

plx_status plx_cpu_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err) {
    const plx_kernels *kernels;
    PLX_TRY(plx_kernels_pick(&kernels, err));
    plx_cpu *cpu = plx_calloc(1, sizeof *cpu);
    if (!cpu) return plx_fail_memory(err);
    *cpu = (plx_cpu){.base = {.ops = &ops, .plan = &cpu->plan, .name = kernels->device},
                     .setup = *setup,
                     .kernels = kernels};
    plx_plan_options has = {
        .has_thin = !setup->net->grid, .has_convolutions = true, .tracks = TILE_TRACKS};
    plx_status st = plx_backend_plan(&cpu->plan, setup, has, err);
    if (st == PLX_OK) st = plx_plan_check_compiled(&cpu->plan, err);
    if (st == PLX_OK && !allocate(cpu)) st = plx_fail_memory(err);
    if (st == PLX_OK)
        *out = &cpu->base;
    else
        destroy(&cpu->base);
    return st;
}
