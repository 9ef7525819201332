/* Annealing: every problem becomes an Ising problem, and restarts run in groups of 16. */
#include "plexa/anneal.h"

#include "core/options.h"
#include "kernels/cpu/anneal.h"
#include "kernels/cpu/net.h"
#include "math/philox.h"
#include "runtime/float_mode.h"
#include "runtime/pool.h"

enum { DEFAULT_RESTARTS = 64, DEFAULT_SWEEPS = 1000, MAX_RESTARTS = 100000000 };
enum { SWEEPS_BETWEEN_SUMS = 64, MAX_QUENCHES = 1000 };

typedef struct workspace {
    float *spins, *fields, *noise;
    int8_t *best; /* of the restarts that this lane ran */
    size_t best_restart;
} workspace;

typedef struct annealing {
    const plx_edges *given;
    plx_anneal_options options;
    plx_ising ising;
    double unit; /* the Ising problem's energies are in multiples of this, which floats can hold */
    const plx_anneal_kernels *kernels;
    plx_pool *pool;
    workspace *lanes;
    double *costs; /* of each restart: the sum, negated for a cut */
    plx_arena arena;
} annealing;

static plx_status check(annealing *job, plx_error *err) {
    const plx_edges *given = job->given;
    const plx_anneal_options *options = &job->options;
    double largest = 0;
    if ((unsigned)options->problem > PLX_ISING)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a kind of problem",
                        (int)options->problem);
    if (options->restarts > MAX_RESTARTS)
        return plx_fail(err, PLX_ERR_LIMIT, "there are at most %d restarts", MAX_RESTARTS);
    if (!(options->hot >= 0 && options->cold >= 0 && isfinite(options->hot + options->cold)) ||
        (options->hot > 0 && options->cold > options->hot))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "temperatures are positive, and fall from hot to cold");
    for (size_t e = 0; e < given->n_edges; e++) {
        plx_edge edge = given->edges[e];
        if (edge.source >= given->n_nodes || edge.target >= given->n_nodes ||
            !isfinite(edge.weight))
            return plx_fail(err, PLX_ERR_DATA,
                            "edge %zu joins %u and %u by %g, but there are %zu nodes, and weights "
                            "are finite",
                            e, edge.source, edge.target, edge.weight, given->n_nodes);
        largest = fmax(largest, fabs(edge.weight));
    }
    job->unit = largest > 0 ? ldexp(1, ilogb(largest)) : 1;
    return PLX_OK;
}

/* With x = (1 + s) / 2, a QUBO's w x y is w (s t + s + t + 1) / 4. A cut edge is w (1 - s t) / 2.
 */
static bool make_ising(annealing *job) {
    const plx_edges *given = job->given;
    plx_problem kind = job->options.problem;
    size_t n = given->n_nodes, *starts = plx_arena_alloc(&job->arena, n + 1, sizeof *starts);
    plx_coupling *couplings = plx_arena_alloc(&job->arena, given->n_edges, 2 * sizeof *couplings);
    float *biases = plx_arena_alloc(&job->arena, n, sizeof *biases);
    if (!starts || !couplings || !biases) return false;
    for (const plx_edge *e = given->edges; e < given->edges + given->n_edges; e++)
        if (e->source != e->target) starts[e->source]++, starts[e->target]++;
    for (size_t i = 1; i <= n; i++) starts[i] += starts[i - 1];
    for (size_t k = given->n_edges; k--;) {
        plx_edge e = given->edges[k];
        float w = (float)(e.weight / job->unit) / (kind == PLX_ISING  ? 1
                                                   : kind == PLX_QUBO ? 4
                                                                      : 2);
        if (kind == PLX_QUBO) biases[e.source] += w, biases[e.target] += w;
        if (e.source != e.target) {
            couplings[--starts[e.source]] = (plx_coupling){e.target, w};
            couplings[--starts[e.target]] = (plx_coupling){e.source, w};
        } else if (kind == PLX_ISING) {
            biases[e.source] += w;
        }
    }
    job->ising = (plx_ising){n, starts, couplings, biases};
    return true;
}

/* Hot is the largest field that random spins give, about where order sets in. At cold, a sweep
 * breaks the weakest term once in a hundred times. */
static void pick_temperatures(annealing *job) {
    const plx_ising *ising = &job->ising;
    double most = 0, weakest = INFINITY;
    for (size_t i = 0; i < ising->n_nodes; i++) {
        double bias = fabs((double)ising->biases[i]), squares = bias * bias;
        if (bias > 0) weakest = fmin(weakest, bias);
        for (size_t k = ising->starts[i]; k < ising->starts[i + 1]; k++) {
            double size = fabs((double)ising->couplings[k].weight);
            squares += size * size;
            if (size > 0) weakest = fmin(weakest, size);
        }
        most = fmax(most, sqrt(squares));
    }
    if (most == 0) most = weakest = 1;
    double cold = 2 * fmax(weakest, 1e-3 * most) / log(100 * (double)(ising->n_nodes + 1));
    plx_anneal_options *options = &job->options;
    if (options->hot == 0) options->hot = fmax(most * job->unit, options->cold);
    if (options->cold == 0) options->cold = fmin(cold * job->unit, options->hot);
}

static int8_t value_of(plx_problem kind, float spin) {
    return (int8_t)(spin > 0 ? 1 : kind == PLX_ISING ? -1 : 0);
}

static void sum_costs(const annealing *job, const float *spins, double costs[PLX_COPIES]) {
    plx_problem kind = job->options.problem;
    for (const plx_edge *e = job->given->edges; e < job->given->edges + job->given->n_edges; e++)
        for (size_t c = 0; c < PLX_COPIES; c++) {
            int x = (int)value_of(kind, spins[(size_t)e->source * PLX_COPIES + c]);
            int y = (int)value_of(kind, spins[(size_t)e->target * PLX_COPIES + c]);
            costs[c] += e->weight * (kind == PLX_MAX_CUT      ? -(x != y)
                                     : e->source == e->target ? x
                                                              : x * y);
        }
}

static bool is_better(const annealing *job, size_t restart, size_t than) {
    return than == SIZE_MAX || job->costs[restart] < job->costs[than] ||
           (job->costs[restart] == job->costs[than] && restart < than);
}

/* A rise dE is taken with the chance exp(-dE / T), that is, where dE < -T ln u. The copies share a
 * sweep's draws, but each meets them at other nodes, so each alone is an exact Metropolis chain. */
static void anneal_group(void *context, size_t group, size_t lane) {
    annealing *job = context;
    workspace *w = &job->lanes[lane];
    const plx_ising *ising = &job->ising;
    const plx_anneal_options *options = &job->options;
    size_t n = ising->n_nodes;
    plx_random random = plx_random_start(options->seed, PLX_DRAW_ANNEALING, group);
    for (size_t i = 0; i < n * PLX_COPIES; i++) w->spins[i] = plx_random_bits(&random) & 1 ? 1 : -1;
    for (uint64_t sweep = 0; sweep < options->sweeps; sweep++) {
        double progress = (double)(sweep + 1) / (double)options->sweeps;
        double temperature = options->hot / job->unit * pow(options->cold / options->hot, progress);
        if (sweep % SWEEPS_BETWEEN_SUMS == 0) job->kernels->sum_fields(ising, w->spins, w->fields);
        for (size_t i = 0; i < n + PLX_COPIES; i++)
            w->noise[i] = -logf((float)((plx_random_bits(&random) >> 8) + 1) * 0x1p-24f);
        job->kernels->sweep(ising, (float)temperature, w->noise, w->spins, w->fields);
    }
    job->kernels->sum_fields(ising, w->spins, w->fields);
    for (int i = 0; i < MAX_QUENCHES; i++)
        if (!job->kernels->sweep(ising, 0, w->noise, w->spins, w->fields)) break;

    size_t first = group * PLX_COPIES;
    sum_costs(job, w->spins, job->costs + first);
    for (size_t c = 0; c < PLX_COPIES && first + c < options->restarts; c++) {
        if (!is_better(job, first + c, w->best_restart)) continue;
        w->best_restart = first + c;
        for (size_t i = 0; i < n; i++)
            w->best[i] = value_of(options->problem, w->spins[i * PLX_COPIES + c]);
    }
}

static bool make_workers(annealing *job, size_t n_groups) {
    plx_arena *arena = &job->arena;
    size_t n = job->ising.n_nodes, n_workers = plx_pool_workers(job->pool);
    job->costs = plx_arena_alloc(arena, n_groups * PLX_COPIES, sizeof *job->costs);
    job->lanes = plx_arena_alloc(arena, n_workers, sizeof *job->lanes);
    for (size_t i = 0; job->lanes && i < n_workers; i++)
        job->lanes[i] = (workspace){plx_arena_alloc(arena, n, PLX_COPIES * sizeof(float)),
                                    plx_arena_alloc(arena, n, PLX_COPIES * sizeof(float)),
                                    plx_arena_alloc(arena, n + PLX_COPIES, sizeof(float)),
                                    plx_arena_alloc(arena, n, 1), SIZE_MAX};
    return job->lanes && job->costs && !arena->failed;
}

static void summarise(const annealing *job, int8_t *solution, plx_anneal_result *result) {
    const workspace *winner = job->lanes;
    for (const workspace *w = job->lanes; w < job->lanes + plx_pool_workers(job->pool); w++)
        if (w->best_restart != SIZE_MAX && is_better(job, w->best_restart, winner->best_restart))
            winner = w;
    if (job->ising.n_nodes) memcpy(solution, winner->best, job->ising.n_nodes);
    double least = job->costs[winner->best_restart], sum = 0;
    double sign = job->options.problem == PLX_MAX_CUT ? -1 : 1;
    for (size_t r = 0; r < job->options.restarts; r++) {
        sum += job->costs[r];
        result->n_best += job->costs[r] <= least + 1e-9 * job->unit;
    }
    result->restarts = job->options.restarts;
    result->best = sign * least + 0, result->mean = sign * sum / (double)result->restarts + 0;
    result->hot = job->options.hot, result->cold = job->options.cold;
}

static plx_status run(annealing *job, int8_t *solution, plx_anneal_result *result, plx_error *err) {
    plx_anneal_options *options = &job->options;
    const plx_kernels *base;
    if (!options->restarts) options->restarts = DEFAULT_RESTARTS;
    if (!options->sweeps) options->sweeps = DEFAULT_SWEEPS;
    PLX_TRY(check(job, err));
    PLX_TRY(plx_kernels_pick(&base, err));
    PLX_TRY(plx_pool_create(&job->pool, options->threads ? options->threads : PLX_ALL_CORES, err));
    job->kernels = PLX_ISA_PICK(plx_anneal_kernels, base->level);
    size_t n_groups = plx_ceil_div(options->restarts, PLX_COPIES);
    if (!make_ising(job) || !make_workers(job, n_groups)) return plx_fail_memory(err);
    pick_temperatures(job);
    plx_parallel_for(job->pool, n_groups, anneal_group, job);
    plx_anneal_result ours = {.device = base->device};
    summarise(job, solution, &ours);
    return result ? plx_options_write(result, &ours, err) : PLX_OK;
}

plx_status plx_anneal(const plx_edges *problem, const plx_anneal_options *options, int8_t *solution,
                      plx_anneal_result *result, plx_error *err) {
    plx_edges edges;
    annealing job = {.given = &edges};
    PLX_TRY(plx_options_read(&edges, problem, err));
    PLX_TRY(plx_options_read(&job.options, options, err));
    plx_float_mode callers = plx_flush_denormals();
    plx_status status = run(&job, solution, result, err);
    plx_float_mode_set(callers);
    plx_pool_destroy(job.pool);
    plx_arena_free(&job.arena);
    return status;
}
