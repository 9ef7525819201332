/* A Hopfield net's life. */
#include <math.h>

#include "core/options.h"
#include "kernels/cpu/net.h"
#include "models/hopfield/hopfield.h"
#include "plexa/cluster.h"

/* A narrower band takes less time than the messages that start it. */
enum { LEAST_BAND_WEIGHTS = 1 << 17 };

static void make_recaller(plx_hopfield *net, plx_recaller *r) {
    plx_arena *arena = &net->arena;
    size_t n_voters = net->n_patterns + 1;
    r->band.fields = plx_arena_alloc(arena, net->width, sizeof(float));
    r->band.seen = plx_arena_alloc(arena, net->n_words, sizeof(uint64_t));
    r->band.rows = plx_arena_alloc(arena, net->n_units + PLX_ROWS_AT_ONCE, sizeof(float *));
    for (int i = 0; i < 3; i++)
        r->states[i] = plx_arena_alloc(arena, net->n_words, sizeof(uint64_t));
    if (!net->columns) return;
    r->vote = (plx_vote){.n_units = net->n_units,
                         .n_words = net->n_words,
                         .n_patterns = net->n_patterns,
                         .patterns = net->patterns,
                         .columns = net->columns,
                         .overlaps = plx_arena_alloc(arena, plx_padded(n_voters), sizeof(int32_t))};
    r->vote.ballots = plx_arena_alloc(arena, PLX_VOTE_LEVELS * n_voters, sizeof(plx_ballot));
    r->vote.carries = plx_arena_alloc(arena, PLX_VOTE_WORDS * (2 * n_voters + 2), sizeof(uint64_t));
}

static plx_status set_up(plx_hopfield *net, int64_t threads, plx_error *err) {
    const plx_kernels *base;
    PLX_TRY(plx_kernels_pick(&base, err));
    PLX_TRY(plx_pool_create(&net->pool, threads ? threads : 1, err));
    net->kernels = PLX_ISA_PICK(plx_hopfield_kernels, base->level);
    net->device = base->device;
    size_t n = net->n_units, n_workers = plx_pool_workers(net->pool);
    plx_arena *arena = &net->arena;
    net->width = plx_padded(n), net->n_words = plx_round_up(plx_ceil_div(n, 64), PLX_VOTE_WORDS);
    net->scale = 1;
    net->rows = plx_arena_alloc(arena, (n + 1) * net->width, sizeof(float));
    net->biases = plx_arena_alloc(arena, net->width, sizeof(float));
    net->resting = plx_arena_alloc(arena, net->width, sizeof(float));
    net->patterns = plx_arena_alloc(arena, net->n_patterns * net->n_words, sizeof(uint64_t));
    if (net->n_patterns <= n) /* or else the rows are faster */
        net->columns =
            plx_arena_alloc(arena, plx_padded(net->n_patterns) * net->n_words, sizeof(uint64_t));
    net->order = plx_arena_alloc(arena, n, sizeof *net->order);
    net->recallers = plx_arena_alloc(arena, n_workers, sizeof *net->recallers);
    for (size_t i = 0; net->recallers && i < n_workers; i++) make_recaller(net, &net->recallers[i]);
    if (arena->failed) return plx_fail_memory(err);
    net->n_bands = plx_min(plx_min(n_workers, n / 64), n * n / LEAST_BAND_WEIGHTS);
    return net->n_bands > 1 ? plx_hopfield_define_flow(net, err) : PLX_OK;
}

static plx_status share_among(plx_hopfield *net, const plx_cluster *cluster, plx_error *err) {
    plx_flow_destroy(net->flow);
    net->flow = NULL, net->cluster = cluster;
    net->n_bands = plx_min(plx_cluster_size(cluster), plx_ceil_div(net->n_units, 64));
    size_t count = plx_max(net->n_bands, plx_pool_workers(net->pool));
    net->recallers = plx_arena_alloc(&net->arena, count, sizeof *net->recallers);
    for (size_t i = 0; net->recallers && i < count; i++) make_recaller(net, &net->recallers[i]);
    return net->arena.failed ? plx_fail_memory(err) : plx_hopfield_define_flow(net, err);
}

plx_status plx_hopfield_begin(plx_hopfield **out, size_t n_units, size_t n_patterns,
                              int64_t threads, plx_error *err) {
    *out = NULL;
    if (!n_units) return plx_fail(err, PLX_ERR_ARGUMENT, "a Hopfield net needs units");
    if (n_units > PLX_MAX_HOPFIELD_UNITS || n_patterns > PLX_MAX_MEMORIES)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "a Hopfield net has at most %d units and %d patterns, not %zu and %zu",
                        PLX_MAX_HOPFIELD_UNITS, PLX_MAX_MEMORIES, n_units, n_patterns);
    plx_hopfield *net = plx_calloc(1, sizeof *net);
    if (!net) return plx_fail_memory(err);
    net->n_units = n_units, net->n_patterns = n_patterns;
    plx_status status = set_up(net, threads, err);
    if (status == PLX_OK)
        *out = net;
    else
        plx_hopfield_destroy(net);
    return status;
}

void plx_hopfield_finish(plx_hopfield *net) {
    for (size_t p = 0, n_halves = 2 * net->n_words; net->columns && p < net->n_patterns; p++)
        for (size_t h = 0; h < n_halves; h++)
            net->columns[(p / 16 * n_halves + h) * 16 + p % 16] =
                (uint32_t)(net->patterns[p * net->n_words + h / 2] >> h % 2 * 32);
    memcpy(net->resting, net->biases, net->width * sizeof(float));
    for (size_t s = 0; s < net->n_units; s++)
        net->kernels->add_row(net->rows + s * net->width, -1, net->width, net->resting);
}

void plx_hopfield_destroy(plx_hopfield *net) {
    if (!net) return;
    plx_flow_destroy(net->flow);
    plx_pool_destroy(net->pool);
    plx_arena_free(&net->arena);
    free(net);
}

static plx_status copy_finite(float *to, const float *from, size_t count, const char *what,
                              plx_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(to[i] = from[i]))
            return plx_fail(err, PLX_ERR_DATA, "a %s is %g; all must be finite", what, from[i]);
    return PLX_OK;
}

static plx_status fill(plx_hopfield *net, const plx_hopfield_spec *spec, plx_error *err) {
    size_t n = net->n_units;
    if (!spec->weights) {
        for (size_t p = 0; p < spec->n_patterns; p++)
            net->kernels->pack(spec->patterns + p * n, n, net->patterns + p * net->n_words);
        return plx_hopfield_store(net, spec->storage, err);
    }
    for (size_t s = 0; s < n; s++)
        PLX_TRY(copy_finite(net->rows + s * net->width, spec->weights + s * n, n, "weight", err));
    return spec->biases ? copy_finite(net->biases, spec->biases, n, "bias", err) : PLX_OK;
}

plx_status plx_hopfield_create(plx_hopfield **out, const plx_hopfield_spec *given, plx_error *err) {
    plx_hopfield_spec spec;
    plx_hopfield *net;
    *out = NULL;
    PLX_TRY(plx_options_read(&spec, given, err));
    if (spec.weights ? spec.patterns || spec.n_patterns : !spec.patterns || spec.biases)
        return plx_fail(err, PLX_ERR_ARGUMENT, "give either patterns, or weights and any biases");
    PLX_TRY(plx_hopfield_begin(&net, spec.n_units, spec.n_patterns, spec.threads, err));
    plx_status status = spec.cluster ? share_among(net, spec.cluster, err) : PLX_OK;
    if (status == PLX_OK) status = fill(net, &spec, err);
    if (status != PLX_OK) {
        plx_hopfield_destroy(net);
        return status;
    }
    plx_hopfield_finish(net);
    *out = net;
    return PLX_OK;
}

double plx_hopfield_energy(plx_hopfield *net, const float *state) {
    plx_recaller *r = net->recallers;
    double twice = 0;
    net->kernels->pack(state, net->n_units, r->states[0]);
    plx_band_start(net, &r->band, 0, 1);
    plx_band_follow(net, &r->band, r->states[0]);
    for (size_t t = 0; t < net->n_units; t++)
        twice -= (state[t] > 0 ? 1 : -1) * ((double)r->band.fields[t] + net->biases[t]);
    return 0.5 * twice * net->scale;
}

double plx_hopfield_weight(const plx_hopfield *net, size_t source, size_t target) {
    if (source >= net->n_units || target >= net->n_units) return NAN;
    return net->scale * net->rows[source * net->width + target];
}

const char *plx_hopfield_device(const plx_hopfield *net) { return net->device; }
