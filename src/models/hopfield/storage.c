/* The three ways from patterns to weights. Each gives symmetric weights and a diagonal of 0. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "models/hopfield/hopfield.h"
#include "runtime/float_mode.h"

typedef struct storing {
    plx_hopfield *net;
    float *vectors; /* rows of the net's width */
    size_t n_vectors;
} storing;

/* Row s of the sum of v v^T over the vectors. */
static void add_outer_products(void *context, size_t s, size_t worker) {
    (void)worker;
    const storing *job = context;
    size_t width = job->net->width;
    float *row = job->net->rows + s * width;
    for (const float *v = job->vectors; v < job->vectors + job->n_vectors * width; v += width)
        job->net->kernels->add_row(v, v[s], width, row);
    row[s] = 0;
}

static void unpack_pattern(const plx_hopfield *net, size_t p, float *x) {
    net->kernels->unpack(net->patterns + p * net->n_words, net->n_units, x);
}

/* w = 1/N the sum of x x^T. It goes by blocks of patterns that stay in cache. */
static bool store_hebb(plx_hopfield *net) {
    size_t block = plx_ceil_div(1 << 17, net->width);
    storing job = {net, plx_calloc(block, net->width * sizeof(float)), 0};
    if (!job.vectors) return false;
    for (size_t first = 0; first < net->n_patterns; first += block) {
        job.n_vectors = plx_min(block, net->n_patterns - first);
        for (size_t i = 0; i < job.n_vectors; i++)
            unpack_pattern(net, first + i, job.vectors + i * net->width);
        plx_parallel_for(net->pool, net->n_units, add_outer_products, &job);
    }
    net->scale = 1 / (double)net->n_units;
    free(job.vectors);
    return true;
}

/* Storkey (1997): N dw_st = x_s x_t - x_s h_ts - h_st x_t, where h_st is the field at s from all
 * units but s and t. In terms of the whole fields h, that is x_s x_t - x_s h_t - h_s x_t + 2 w_st.
 */
static void add_storkey_row(void *context, size_t s, size_t worker) {
    (void)worker;
    const storing *job = context;
    size_t n = job->net->n_units, width = job->net->width;
    const float *restrict x = job->vectors, *restrict h = x + width;
    float *restrict row = job->net->rows + s * width, share = 1 / (float)n;
    for (size_t t = 0; t < n; t++)
        row[t] += share * (x[s] * x[t] - (x[s] * h[t] + h[s] * x[t]) + 2 * row[t]);
    row[s] = 0;
}

static bool store_storkey(plx_hopfield *net) {
    storing job = {net, plx_calloc(2, net->width * sizeof(float)), 2};
    if (!job.vectors) return false;
    float *x = job.vectors, *fields = x + net->width;
    for (size_t p = 0; p < net->n_patterns; p++) {
        unpack_pattern(net, p, x);
        memset(fields, 0, net->width * sizeof *fields);
        for (size_t s = 0; s < net->n_units; s++)
            net->kernels->add_row(net->rows + s * net->width, x[s], net->width, fields);
        plx_parallel_for(net->pool, net->n_units, add_storkey_row, &job);
    }
    free(job.vectors);
    return true;
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* The projection onto the patterns' span: the sum of q q^T over an orthonormal basis. Gram and
 * Schmidt's method finds one, and drops the patterns that depend on earlier ones. */
static bool store_pseudo_inverse(plx_hopfield *net) {
    size_t n = net->n_units, most = plx_min(net->n_patterns, n);
    storing job = {net, plx_calloc(most, net->width * sizeof(float)), 0};
    double *basis = plx_calloc(most, n * sizeof *basis);
    bool ok = job.vectors && basis;
    for (size_t p = 0; ok && p < net->n_patterns && job.n_vectors < most; p++) {
        double *q = basis + job.n_vectors * n;
        for (size_t t = 0; t < n; t++) q[t] = plx_bit(net->patterns + p * net->n_words, t) ? 1 : -1;
        for (const double *earlier = basis; earlier < q; earlier += n) {
            double along = dot(q, earlier, n);
            for (size_t t = 0; t < n; t++) q[t] -= along * earlier[t];
        }
        double length = sqrt(dot(q, q, n));
        if (length < 1e-6 * sqrt((double)n)) continue;
        float *vector = job.vectors + job.n_vectors++ * net->width;
        for (size_t t = 0; t < n; t++) vector[t] = (float)(q[t] /= length);
    }
    if (ok) plx_parallel_for(net->pool, n, add_outer_products, &job);
    free(job.vectors);
    free(basis);
    return ok;
}

plx_status plx_hopfield_store(plx_hopfield *net, plx_storage storage, plx_error *err) {
    static bool (*const rules[])(plx_hopfield *) = {store_hebb, store_storkey,
                                                    store_pseudo_inverse};
    if ((unsigned)storage >= PLX_COUNT_OF(rules))
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a kind of storage", (int)storage);
    net->is_hebbian = storage == PLX_STORE_HEBB;
    plx_float_mode callers = plx_flush_denormals();
    bool ok = rules[storage](net);
    plx_float_mode_set(callers);
    return ok ? PLX_OK : plx_fail_memory(err);
}
