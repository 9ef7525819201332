#include "models/prototypes/radial.h"

#include "backend/nearest/on_gpu.h"
#include "core/error.h"
#include "math/activations.h"
#include "math/linear.h"

enum { BLOCK = PLX_RADIAL_BLOCK, MAX_PARTS = 8, LEAST_PART = 512, MAX_CENTRES = 20000 };

static plx_act basis_of(const plx_contest *c, size_t j) {
    const plx_layers *l = &c->layers;
    if (j >= l->hidden.count) return PLX_ACT_rbf_gaussian; /* one that RBF-DDA just added */
    return plx_activation_at(c->net->units[l->hidden.at[j]].activation)->act;
}

plx_status plx_radial_check(const plx_contest *c, plx_error *err) {
    for (size_t j = 0; j < c->layers.hidden.count; j++) {
        plx_unit unit = c->layers.hidden.at[j];
        const plx_activation *function = plx_activation_at(c->net->units[unit].activation);
        if (!function || function->gather != PLX_GATHER_RADIAL)
            return plx_fail(err, PLX_ERR_GRAPH,
                            "hidden unit %u needs a radial activation, such as Act_RBF_Gaussian",
                            unit + 1);
    }
    return PLX_OK;
}

static bool is_gaussian(const plx_contest *c) {
    for (size_t j = 0; j < c->layers.hidden.count; j++)
        if (basis_of(c, j) != PLX_ACT_rbf_gaussian) return false;
    return true;
}

size_t plx_radial_room(const plx_layers *l) {
    return (2 * BLOCK + l->outputs.count + 1) * plx_padded(l->book.count);
}

/* A block's squared distances and basis values, and the output weights as [output][prototype]. */
typedef struct tables {
    float *s, *phi, *weights, *scratch;
    size_t stride;
    bool is_gaussian;
} tables;

static tables tables_in(const plx_contest *c, float *scratch) {
    const plx_layers *l = &c->layers;
    size_t stride = plx_padded(l->book.count), n = l->outputs.count;
    tables t = {scratch,
                scratch + BLOCK * stride,
                scratch + 2 * BLOCK * stride,
                scratch + (2 * BLOCK + n) * stride,
                stride,
                is_gaussian(c)};
    for (size_t j = 0; j < l->book.count; j++)
        for (size_t k = 0; k < n; k++) t.weights[k * stride + j] = l->weights.at[j * n + k];
    return t;
}

static void evaluate(const plx_contest *c, const float *rows, size_t count, const tables *t) {
    const plx_layers *l = &c->layers;
    plx_codebook_compare(&l->book, PLX_DISTANCE, rows, count, t->s, NULL);
    for (size_t at = 0; at < count * t->stride; at += t->stride) {
        float slope;
        if (t->is_gaussian)
            l->book.kernels->gaussians(t->s + at, l->biases.at, t->phi + at, t->stride);
        for (size_t j = 0; !t->is_gaussian && j < l->book.count; j++)
            t->phi[at + j] = plx_act_apply(basis_of(c, j), t->s[at + j], l->biases.at[j], &slope);
    }
}

static float output_of(const plx_contest *c, const tables *t, const float *x, size_t row, size_t k,
                       float *slope) {
    const plx_layers *l = &c->layers;
    float sum = l->book.kernels->pair[PLX_PRODUCT](t->phi + row * t->stride,
                                                   t->weights + k * t->stride, l->book.count);
    for (size_t i = 0; l->shortcuts.count && i < l->book.width; i++)
        sum += x[i] * l->shortcuts.at[i * l->outputs.count + k];
    return plx_unit_activate(c->net, l->outputs.at[k], sum, l->output_biases.at[k], slope);
}

void plx_radial_outputs(const plx_contest *c, const float *rows, size_t count, float *scratch,
                        float *outputs) {
    tables t = tables_in(c, scratch);
    evaluate(c, rows, count, &t);
    for (size_t r = 0; r < count; r++)
        for (size_t k = 0; k < c->layers.outputs.count; k++)
            *outputs++ = output_of(c, &t, rows + r * c->layers.book.width, r, k, NULL);
}

static plx_bases bases_of(const plx_contest *c, plx_arena *arena) {
    const plx_layers *l = &c->layers;
    uint32_t *acts = plx_arena_alloc(arena, l->book.count, sizeof *acts);
    for (size_t j = 0; acts && j < l->book.count; j++) acts[j] = basis_of(c, j);
    return (plx_bases){&l->book, l->biases.at, acts};
}

plx_status plx_radial_outputs_on_gpu(const plx_contest *c, const float *rows, size_t count,
                                     float *scratch, float *outputs, plx_error *err) {
    const plx_layers *l = &c->layers;
    plx_arena arena = {0};
    plx_bases bases = bases_of(c, &arena);
    float *table = plx_arena_alloc(&arena, count, (l->book.count + 1) * sizeof *table);
    plx_status status = arena.failed ? plx_fail_memory(err)
                                     : plx_gpu_basis_values(c->gpu, bases, rows, count, table, err);
    tables t = tables_in(c, scratch);
    for (size_t r = 0; status == PLX_OK && r < count; r++) {
        t.phi = table + r * (l->book.count + 1);
        for (size_t k = 0; k < l->outputs.count; k++)
            *outputs++ = output_of(c, &t, rows + r * l->book.width, 0, k, NULL);
    }
    plx_arena_free(&arena);
    return status;
}

/* Each row of `normal` is one of G'G, from the diagonal on, and then of G't. */
typedef struct equations {
    const plx_nearest_kernels *kernels;
    double *normal, *block; /* the block's rows of G, each followed by its targets */
    size_t order, stride;
} equations;

static void add_block(void *context, size_t row, size_t worker) {
    (void)worker;
    const equations *e = context;
    for (const double *g = e->block + row; g < e->block + BLOCK * e->stride; g += 4 * e->stride)
        e->kernels->add_four(e->normal + row * e->stride + row,
                             (double[]){g[0], g[e->stride], g[2 * e->stride], g[3 * e->stride]}, g,
                             e->stride, e->stride - row);
}

static void penalise(plx_contest *c, const tables *t, equations *e, plx_radial_system system) {
    size_t last = e->order - 1, stride = e->stride;
    double *a = e->normal, n_rows = a[last * stride + last], variance = 0;
    if (!system.smooths) {
        for (size_t j = 0; j < last; j++)
            variance += (a[j * stride + j] - pow(a[j * stride + last], 2) / n_rows) / n_rows;
        variance = fmax(variance / (double)last, 1e-12);
        for (size_t j = 0; j < last; j++) a[j * stride + j] += system.lambda * variance;
        return;
    }
    for (size_t l = 0; l <= last; l++) {
        if (l < last) plx_codebook_get(&c->layers.book, l, c->x), evaluate(c, c->x, 1, t);
        for (size_t k = 0; k <= l; k++)
            a[k * stride + l] += system.lambda * (l < last ? t->phi[k] : 1);
    }
}

/* SNNS's penalty need not be positive definite, so this takes the symmetric solver. */
static plx_status solve(plx_layers *l, const equations *e, double *sides, plx_error *err) {
    size_t n = l->outputs.count, order = e->order;
    for (size_t k = 0; k < n; k++)
        for (size_t j = 0; j < order; j++)
            sides[k * order + j] = e->normal[j * e->stride + order + k];
    plx_status status = plx_solve_symmetric(order, e->normal, e->stride, n, sides, err);
    if (status != PLX_ERR_DATA) PLX_TRY(status);
    bool is_solved = status == PLX_OK;
    for (size_t i = 0; i < n * order; i++) is_solved &= isfinite((float)sides[i]) != 0;
    if (!is_solved)
        return plx_fail(err, PLX_ERR_DATA,
                        "the equations for the output weights are singular; raise the ridge");
    for (size_t k = 0; k < n; k++) {
        for (size_t j = 0; j + 1 < order; j++)
            l->weights.at[j * n + k] = (float)sides[k * order + j];
        l->output_biases.at[k] = (float)sides[k * order + order - 1];
    }
    for (size_t i = 0; i < l->shortcuts.count; i++) l->shortcuts.at[i] = 0;
    return PLX_OK;
}

static void gather(const plx_contest *c, const plx_samples *samples, const tables *t, equations *e,
                   plx_radial_system system, float *rows, plx_pool *pool) {
    size_t n = samples->n_outputs;
    float *targets = rows + BLOCK * samples->n_inputs;
    for (size_t first = 0; first < samples->count; first += BLOCK) {
        size_t count = plx_min(BLOCK, samples->count - first);
        if (plx_poll_stops(samples->poll, count * e->order * (e->stride + samples->n_inputs)))
            return;
        plx_samples_fetch(samples, first, count, rows, targets);
        evaluate(c, rows, count, t);
        memset(e->block, 0, BLOCK * e->stride * sizeof *e->block);
        for (size_t r = 0; r < count; r++) {
            double *g = e->block + r * e->stride;
            for (size_t j = 0; j + 1 < e->order; j++) *g++ = t->phi[r * t->stride + j];
            *g++ = 1;
            for (size_t k = 0; k < n; k++)
                g[k] = system.low + (system.high - system.low) * targets[r * n + k];
        }
        plx_parallel_for(e->order > 300 ? pool : NULL, e->order, add_block, e);
    }
}

typedef struct gathering {
    const plx_samples *samples;
    plx_radial_system system;
    size_t n_units;
} gathering;

static bool fill_rows(void *context, size_t first, size_t count, float *rows) {
    const gathering *g = context;
    size_t width = g->samples->n_inputs, n = g->samples->n_outputs;
    if (plx_samples_stop(g->samples, count, g->n_units)) return false;
    for (size_t place = first; place < first + count; place++, rows += width + n) {
        plx_samples_fetch(g->samples, place, 1, rows, rows + width);
        for (size_t k = width; k < width + n; k++)
            rows[k] = (float)(g->system.low + (g->system.high - g->system.low) * rows[k]);
    }
    return true;
}

plx_status plx_radial_solve(plx_contest *c, const plx_samples *samples, plx_radial_system system,
                            plx_pool *pool, plx_error *err) {
    plx_layers *l = &c->layers;
    if (l->book.count > MAX_CENTRES)
        return plx_fail(err, PLX_ERR_LIMIT, "least squares takes at most %d centres", MAX_CENTRES);
    plx_arena arena = {0};
    size_t n = l->outputs.count, order = l->book.count + 1;
    equations e = {l->book.kernels, plx_arena_alloc(&arena, order, (order + n) * sizeof(double)),
                   plx_arena_alloc(&arena, BLOCK, (order + n) * sizeof(double)), order, order + n};
    double *sides = plx_arena_alloc(&arena, n * order, sizeof *sides);
    float *scratch = plx_arena_alloc(&arena, plx_radial_room(l), sizeof *scratch);
    float *rows = plx_arena_alloc(&arena, BLOCK, (l->book.width + n) * sizeof *rows);
    plx_bases bases = bases_of(c, &arena);
    plx_status status = arena.failed ? plx_fail_memory(err) : PLX_OK;
    if (status == PLX_OK && c->gpu) {
        plx_row_source source = {samples->count, fill_rows,
                                 &(gathering){samples, system, l->book.count}};
        status = plx_gpu_normal_equations(c->gpu, bases, source, n, e.normal, err);
    } else if (status == PLX_OK) {
        tables t = tables_in(c, scratch);
        gather(c, samples, &t, &e, system, rows, pool);
    }
    if (status == PLX_OK && !plx_poll_stops(samples->poll, 0)) {
        tables t = tables_in(c, scratch);
        penalise(c, &t, &e, system);
        status = solve(l, &e, sides, err);
    }
    plx_arena_free(&arena);
    return status;
}

plx_radial_places plx_radial_places_of(const plx_layers *l) {
    plx_radial_places at = {.widths = l->book.panels.count};
    at.weights = at.widths + l->book.count;
    at.shortcuts = at.weights + l->weights.count;
    at.biases = at.shortcuts + l->shortcuts.count;
    at.end = at.biases + l->outputs.count;
    return at;
}

float *plx_radial_parameter(plx_layers *l, const plx_radial_places *places, size_t at) {
    return at < places->widths      ? l->book.panels.at + at
           : at < places->weights   ? l->biases.at + (at - places->widths)
           : at < places->shortcuts ? l->weights.at + (at - places->weights)
           : at < places->biases    ? l->shortcuts.at + (at - places->shortcuts)
                                    : l->output_biases.at + (at - places->biases);
}

/* The rows are cut into parts by their count alone, and the parts are summed in order. */
typedef struct descent_job {
    const plx_contest *c;
    const plx_samples *samples;
    plx_radial_places at;
    float tolerance, *sums, *scratch;
    size_t first_part, n_parts, part_floats, worker_floats;
    double errors[MAX_PARTS];
} descent_job;

/* Turns a row's distances into D dphi/ds, and adds D dphi/db to the widths' sums. */
static void through_basis(const plx_contest *c, const tables *t, size_t row,
                          float *restrict widths) {
    const float *restrict b = c->layers.biases.at, *restrict phi = t->phi + row * t->stride;
    const float *restrict delta = t->scratch;
    float *restrict s = t->s + row * t->stride;
    size_t count = c->layers.book.count;
    if (t->is_gaussian)
        for (size_t j = 0; j < count; j++) {
            widths[j] -= delta[j] * phi[j] * s[j];
            s[j] = -delta[j] * phi[j] * b[j];
        }
    for (size_t j = 0; !t->is_gaussian && j < count; j++) {
        plx_act basis = basis_of(c, j);
        float by_s;
        plx_act_apply(basis, s[j], b[j], &by_s);
        float by_b = basis == PLX_ACT_multiquadratic ? by_s
                     : basis == PLX_ACT_thin_plate   ? 2 * by_s * s[j] / b[j]
                                                     : -s[j] * phi[j];
        widths[j] += delta[j] * by_b;
        s[j] = delta[j] * by_s;
    }
    for (size_t j = count; j < t->stride; j++) s[j] = 0;
}

/* With A = D dphi/ds, a centre's descent is 2 (c sum A - sum A x). */
static void descend_part(void *context, size_t task, size_t worker) {
    descent_job *job = context;
    size_t part = job->first_part + task;
    const plx_layers *l = &job->c->layers;
    const plx_nearest_kernels *kernels = l->book.kernels;
    size_t n = l->outputs.count, width = l->book.width, count = l->book.count;
    float *sums = job->sums + part * job->part_floats,
          *scratch = job->scratch + worker * job->worker_floats;
    tables t = tables_in(job->c, scratch);
    float *totals = scratch + plx_radial_room(l), *by_output = totals + t.stride;
    float *rows = by_output + n * t.stride, *targets = rows + BLOCK * width;
    size_t end = (part + 1) * job->samples->count / job->n_parts;
    double error = 0;
    memset(totals, 0, (n + 1) * t.stride * sizeof *totals);
    for (size_t first = part * job->samples->count / job->n_parts; first < end; first += BLOCK) {
        size_t n_rows = plx_min(BLOCK, end - first);
        plx_samples_fetch(job->samples, first, n_rows, rows, targets);
        evaluate(job->c, rows, n_rows, &t);
        for (size_t r = 0; r < n_rows; r++) {
            const float *x = rows + r * width;
            memset(t.scratch, 0, t.stride * sizeof(float));
            for (size_t k = 0; k < n; k++) {
                float slope, miss = targets[r * n + k] - output_of(job->c, &t, x, r, k, &slope);
                if (fabsf(miss) <= job->tolerance) continue;
                error += (double)miss * miss;
                kernels->add_scaled(t.scratch, miss * slope, t.weights + k * t.stride, count);
                kernels->add_scaled(by_output + k * t.stride, miss * slope, t.phi + r * t.stride,
                                    count);
                sums[job->at.biases + k] += miss * slope;
                for (size_t i = 0; l->shortcuts.count && i < width; i++)
                    sums[job->at.shortcuts + i * n + k] += miss * slope * x[i];
            }
            through_basis(job->c, &t, r, sums + job->at.widths);
            kernels->add_scaled(totals, 1, t.s + r * t.stride, count);
        }
        kernels->blend(
            &(plx_comparison){sums, t.stride / PLX_PANEL, width, rows, n_rows, t.s, t.stride},
            NULL);
    }
    for (size_t j = 0; j < count; j++) {
        for (size_t i = 0, at = plx_panel_index(width, 0, j); i < width; i++, at += PLX_PANEL)
            sums[at] = 2 * (l->book.panels.at[at] * totals[j] - sums[at]);
        for (size_t k = 0; k < n; k++)
            sums[job->at.weights + j * n + k] = by_output[k * t.stride + j];
    }
    job->errors[part] = error;
}

plx_status plx_radial_descent(const plx_contest *c, const plx_samples *samples, float tolerance,
                              plx_pool *pool, plx_floats *descent, double *error, plx_error *err) {
    const plx_layers *l = &c->layers;
    size_t n = l->outputs.count;
    descent_job job = {.c = c,
                       .samples = samples,
                       .at = plx_radial_places_of(l),
                       .tolerance = tolerance,
                       .n_parts = plx_min(plx_ceil_div(samples->count, LEAST_PART), MAX_PARTS)};
    job.part_floats = plx_padded(job.at.end);
    job.worker_floats = plx_padded(plx_radial_room(l) + (n + 1) * plx_padded(l->book.count) +
                                   BLOCK * (l->book.width + n));
    size_t summed = job.n_parts * job.part_floats;
    descent->count = 0;
    if (!plx_floats_resize(descent, summed + plx_pool_workers(pool) * job.worker_floats))
        return plx_fail_memory(err);
    job.sums = descent->at, job.scratch = descent->at + summed;
    for (size_t wave; job.first_part < job.n_parts; job.first_part += wave) {
        wave = plx_min(plx_pool_workers(pool), job.n_parts - job.first_part);
        if (plx_samples_stop(samples, 2 * samples->count / job.n_parts, l->book.count)) break;
        plx_parallel_for(pool, wave, descend_part, &job);
    }
    *error = job.errors[0];
    for (size_t part = 1; part < job.n_parts; part++) {
        l->book.kernels->add_scaled(job.sums, 1, job.sums + part * job.part_floats, job.at.end);
        *error += job.errors[part];
    }
    descent->count = job.at.end;
    return PLX_OK;
}
