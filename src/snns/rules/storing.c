/* Initialisers that store the patterns in the weights. Only links that exist are set. */
#include <math.h>
#include <string.h>

#include "snns/rules/associative.h"

typedef struct storing {
    plx_net *net;
    plx_patterns_spec rows;
    const float *activations;
    const double *parameters;
    bool with_targets;
} storing;

/* Each unit's value in each pattern, unit by unit: its target if it has one and targets are used,
 * else its input, else its present activation. */
static void list_values(const storing *job, float *values) {
    const plx_patterns_spec *t = &job->rows;
    size_t input = 0, output = 0;
    for (plx_unit u = 0; u < job->net->n_units; u++) {
        const plx_unit_record *unit = &job->net->units[u];
        for (size_t p = 0; p < t->count; p++)
            values[u * t->count + p] = job->with_targets && plx_is_output(unit)
                                           ? t->targets[p * t->n_outputs + output]
                                       : plx_is_input(unit) ? t->inputs[p * t->n_inputs + input]
                                       : job->activations   ? job->activations[u]
                                                            : unit->initial;
        input += plx_is_input(unit);
        output += plx_is_output(unit);
    }
}

static plx_status correlate(const storing *job, bool clips, float divisor, plx_error *err) {
    size_t count = job->rows.count;
    float *values = plx_calloc(count + 1, (job->net->n_units + 1) * sizeof *values);
    if (!values) return plx_fail_memory(err);
    list_values(job, values);
    for (plx_link link = 0; (link = plx_net_next_link(job->net, link));) {
        plx_link_info ends = plx_link_at(job->net, link);
        float sum = 0;
        for (size_t p = 0; p < count && !(clips && sum != 0); p++)
            sum += values[ends.source * count + p] * values[ends.target * count + p];
        plx_net_set_weight(job->net, link, sum / divisor, NULL);
    }
    free(values);
    return PLX_OK;
}

static void set_bias(plx_net *net, plx_unit unit, double bias) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_net_get_unit(net, unit, &spec, NULL);
    spec.bias = (float)bias;
    plx_net_set_unit(net, unit, &spec, NULL);
}

static plx_status store_by_hebb(const storing *job, bool clips, plx_error *err) {
    plx_net *net = job->net;
    const double *given = job->parameters;
    PLX_TRY(correlate(job, clips, 1, err));
    for (plx_unit u = 0; u < net->n_units; u++) {
        if (plx_is_input(&net->units[u]))
            set_bias(net, u, given[0] == 1 ? log((double)net->n_outputs) : given[0]);
        else if (net->units[u].role == PLX_OUTPUT)
            set_bias(net, u, given[1] == -1 ? log((double)net->n_inputs) : given[1]);
    }
    return PLX_OK;
}

static plx_status store_with_fixed_activity(const storing *job, plx_error *err) {
    PLX_TRY(correlate(job, false, (float)job->rows.n_inputs, err));
    double share = job->parameters[0] / (double)job->rows.n_inputs;
    double bias =
        (double)job->rows.count * pow(share, 3) + share * (1 - job->parameters[1] / 100) / 2;
    for (plx_unit u = 0; u < job->net->n_units; u++) set_bias(job->net, u, bias);
    return PLX_OK;
}

/* Greville's method takes the patterns one by one, and keeps W = Y X+ exact. For that it carries
 * P = I - X X+ and T = (X X^T)+. */
typedef struct greville {
    size_t n, n_outputs;
    double *w, *p, *t;
    double *rest, *v, *b; /* P x, T x, and the new row of X+ */
} greville;

static double dot(const double *row, const float *x, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) sum += row[i] * x[i];
    return sum;
}

static void add_pattern(const greville *g, const float *x, const float *y) {
    size_t n = g->n;
    double length = 0, novelty = 0;
    for (size_t i = 0; i < n; i++) {
        g->rest[i] = dot(g->p + i * n, x, n), g->v[i] = dot(g->t + i * n, x, n);
        length += (double)x[i] * x[i], novelty += g->rest[i] * g->rest[i];
    }
    bool is_new = novelty > 1e-12 * length;
    double factor = 1 + dot(g->v, x, n);
    for (size_t i = 0; i < n; i++) g->b[i] = is_new ? g->rest[i] / novelty : g->v[i] / factor;
    for (size_t k = 0; k < g->n_outputs; k++) {
        double error = y[k] - dot(g->w + k * n, x, n);
        for (size_t i = 0; i < n; i++) g->w[k * n + i] += error * g->b[i];
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            g->t[i * n + j] += g->b[i] * (factor * g->b[j] - g->v[j]) - g->v[i] * g->b[j];
            if (is_new) g->p[i * n + j] -= g->rest[i] * g->b[j];
        }
}

static void hand_out(plx_net *net, const greville *g, size_t *places) {
    size_t n_units = plx_net_unit_count(net), *inputs = places, *outputs = places + n_units;
    for (size_t u = 0, input = 0, output = 0; u < n_units; u++) {
        inputs[u] = plx_is_input(&net->units[u]) ? ++input : 0;
        outputs[u] = plx_is_output(&net->units[u]) ? ++output : 0;
    }
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        plx_link_info ends = plx_link_at(net, link);
        if (inputs[ends.source] && outputs[ends.target])
            plx_net_set_weight(
                net, link, (float)g->w[(outputs[ends.target] - 1) * g->n + inputs[ends.source] - 1],
                NULL);
    }
}

static plx_status store_by_pseudo_inverse(const storing *job, plx_error *err) {
    const plx_patterns_spec *t = &job->rows;
    size_t n = t->n_inputs, *places = plx_calloc(job->net->n_units, 2 * sizeof *places);
    double *all = plx_calloc(2 * n + 3 + t->n_outputs, (n + 1) * sizeof *all);
    bool has_room = all && places;
    if (has_room) {
        double *vectors = all + 2 * n * n;
        greville g = {.n = n,
                      .n_outputs = t->n_outputs,
                      .w = vectors + 3 * n,
                      .p = all,
                      .t = all + n * n,
                      .rest = vectors,
                      .v = vectors + n,
                      .b = vectors + 2 * n};
        for (size_t i = 0; i < n; i++) g.p[i * n + i] = 1;
        for (size_t p = 0; p < t->count; p++)
            add_pattern(&g, t->inputs + p * n, t->targets + p * t->n_outputs);
        hand_out(job->net, &g, places);
    }
    free(all);
    free(places);
    return has_room ? PLX_OK : plx_fail_memory(err);
}

plx_status plx_snns_store(plx_net *net, const char *function, const double *parameters,
                          const plx_patterns_spec *rows, const float *activations, plx_error *err) {
    storing job = {.net = net,
                   .activations = activations,
                   .parameters = parameters,
                   .with_targets = strcmp(function, "Hebb_Fixed_Act") != 0};
    PLX_TRY(plx_read_rows_for(&job.rows, rows, net, job.with_targets, err));
    if (!job.with_targets) return store_with_fixed_activity(&job, err);
    if (!strcmp(function, "Hebb")) return store_by_hebb(&job, false, err);
    if (!strcmp(function, "ClippHebb")) return store_by_hebb(&job, true, err);
    if (!strcmp(function, "PseudoInv")) return store_by_pseudo_inverse(&job, err);
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "\"%.80s\" is not Hebb, ClippHebb, Hebb_Fixed_Act or PseudoInv", function);
}
