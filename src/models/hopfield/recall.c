/* Recall. Many cues are shared out among the threads; a lone one is shared by bands of units. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/options.h"
#include "math/philox.h"
#include "models/hopfield/hopfield.h"
#include "runtime/float_mode.h"

enum { DEFAULT_STEPS = 100 };

typedef struct recall_job {
    plx_hopfield *net;
    plx_recall_options options;
    float *states;
    plx_recall_result *results;
} recall_job;

static void take_cue(const plx_hopfield *net, plx_recaller *r, const float *cue) {
    if (net->kernels->pack(cue, net->n_units, r->states[0])) return;
    float *fields = r->band.fields;
    memcpy(fields, net->biases, net->width * sizeof *fields);
    for (size_t s = 0; s < net->n_units; s++)
        if (fabsf(cue[s]) > 0)
            net->kernels->add_row(net->rows + s * net->width, cue[s] > 0 ? 1 : -1, net->width,
                                  fields);
    for (size_t t = 0; t < net->n_units; t++)
        if (!(fabsf(cue[t]) > 0) && fields[t] > 0) r->states[0][t / 64] |= (uint64_t)1 << t % 64;
}

static bool votes(const plx_hopfield *net) { return net->is_hebbian && net->columns; }

static void step_band(void *context, size_t number, size_t worker) {
    (void)worker;
    plx_hopfield *net = context;
    plx_band *band = &net->recallers[number].band;
    uint64_t **states = net->recallers->states;
    plx_band_step(net, band, states[0], states[1] + band->first / 64);
}

/* With more than one band, `r` is the first recaller. */
static plx_recall_result recall_synchronously(const recall_job *job, plx_recaller *r,
                                              size_t n_bands) {
    plx_hopfield *net = job->net;
    size_t used = plx_ceil_div(net->n_units, 64);
    plx_recall_result result = {0};
    for (size_t b = 0; b < n_bands; b++) plx_band_start(net, &r[b].band, b, n_bands);
    for (bool ends = false; !ends;) {
        uint64_t *now = r->states[0], *next = r->states[1], *before = r->states[2];
        if (votes(net))
            net->kernels->vote(&r->vote, now, next);
        else if (n_bands > 1)
            plx_parallel_for(net->pool, n_bands, step_band, net);
        else
            plx_band_step(net, &r->band, now, next);
        ends = plx_recall_ends(&job->options, plx_count_differences(now, next, used),
                               memcmp(next, before, used * sizeof *next) == 0, &result);
        r->states[0] = next, r->states[1] = before, r->states[2] = now;
    }
    return result;
}

static plx_recall_result recall_asynchronously(const recall_job *job, plx_recaller *r) {
    const plx_hopfield *net = job->net;
    uint64_t *state = r->states[0];
    float *fields = r->band.fields;
    plx_recall_result result = {0};
    for (bool ends = false; !ends;) {
        size_t n_flips = 0;
        if (result.steps % 16 == 0) { /* before rounding errors add up */
            plx_band_start(net, &r->band, 0, 1);
            plx_band_follow(net, &r->band, state);
        }
        for (size_t i = 0; i < net->n_units; i++) {
            size_t u = net->order[i];
            float sign = (float)(2 * (int)plx_bit(state, u) - 1);
            if (!(fields[u] * sign < 0)) continue;
            state[u / 64] ^= (uint64_t)1 << u % 64;
            net->kernels->add_row(net->rows + u * net->width, -2 * sign, net->width, fields);
            n_flips++;
        }
        ends = plx_recall_ends(&job->options, n_flips, false, &result);
    }
    return result;
}

static void deliver(const recall_job *job, const plx_recaller *r, size_t cue,
                    plx_recall_result result) {
    size_t n = job->net->n_units;
    job->net->kernels->unpack(r->states[0], n, job->states + cue * n);
    if (job->results) job->results[cue] = result;
}

static void recall_cue(void *context, size_t cue, size_t worker) {
    const recall_job *job = context;
    plx_recaller *r = &job->net->recallers[worker];
    take_cue(job->net, r, job->states + cue * job->net->n_units);
    deliver(job, r, cue,
            job->options.asynchronous ? recall_asynchronously(job, r)
                                      : recall_synchronously(job, r, 1));
}

static plx_status infer_in_bands(const recall_job *job, size_t cue, plx_error *err) {
    plx_hopfield *net = job->net;
    plx_recall_result result = {0};
    take_cue(net, net->recallers, job->states + cue * net->n_units);
    if (job->options.barriers && !net->cluster)
        result = recall_synchronously(job, net->recallers, net->n_bands);
    else
        PLX_TRY(plx_recall_by_flow(net, &job->options, &result, err));
    deliver(job, net->recallers, cue, result);
    return PLX_OK;
}

void plx_hopfield_draw_order(uint32_t *order, size_t count, uint64_t seed) {
    plx_random random = plx_random_start(seed, PLX_DRAW_RECALL, 0);
    for (uint32_t u = 0; u < count; u++) order[u] = u;
    plx_random_shuffle(&random, order, count);
}

plx_status plx_hopfield_recall(plx_hopfield *net, float *states, size_t count,
                               const plx_recall_options *given, plx_recall_result *results,
                               plx_error *err) {
    recall_job job = {.net = net, .states = states, .results = results};
    PLX_TRY(plx_options_read(&job.options, given, err));
    if (!(job.options.change >= 0))
        return plx_fail(err, PLX_ERR_ARGUMENT, "change must be 0 or more");
    if (!job.options.steps) job.options.steps = DEFAULT_STEPS;
    if (job.options.asynchronous)
        plx_hopfield_draw_order(net->order, net->n_units, job.options.seed);
    plx_status status = PLX_OK;
    plx_float_mode callers = plx_flush_denormals();
    if (net->flow && !job.options.asynchronous &&
        (net->cluster || (count < net->n_bands && !votes(net))))
        for (size_t cue = 0; status == PLX_OK && cue < count; cue++)
            status = infer_in_bands(&job, cue, err);
    else
        plx_parallel_for(net->pool, count, recall_cue, &job);
    plx_float_mode_set(callers);
    return status;
}
