/* Initialisers that store the patterns in the weights. Only links that exist are set. */
#include <math.h>
#include <stdlib.h>

#include "script/associative.h"

/* Each unit's value in each pattern, unit by unit: its target if it has one and `with_targets` is
 * set, else its input, else its present activation. */
static float *list_values(machine *m, const pattern_table *t, bool with_targets) {
    size_t n_units = plx_net_unit_count(m->net), input = 0, output = 0;
    float *values = settle_state(m) ? calloc(n_units + 1, t->count * sizeof *values) : NULL;
    if (!values) (void)fail_memory(&m->problem);
    for (plx_unit u = 0; values && u < n_units; u++) {
        plx_unit_spec spec = spec_of(m->net, u);
        bool is_known = m->state.activations && m->state.n_units == n_units;
        for (size_t p = 0; p < t->count; p++)
            values[u * t->count + p] = with_targets && gives_output(spec.role)
                                           ? t->targets[p * t->n_outputs + output]
                                       : takes_input(spec.role) ? t->inputs[p * t->n_inputs + input]
                                       : is_known               ? m->state.activations[u]
                                                                : spec.initial;
        input += takes_input(spec.role), output += gives_output(spec.role);
    }
    return values;
}

static bool correlate(machine *m, const pattern_table *t, bool with_targets, bool clips,
                      float divisor) {
    float *values = list_values(m, t, with_targets);
    if (!values) return false;
    for (plx_link link = 0; (link = plx_net_next_link(m->net, link));) {
        plx_link_info ends = link_of(m->net, link);
        float sum = 0;
        for (size_t p = 0; p < t->count && !(clips && sum != 0); p++)
            sum += values[ends.source * t->count + p] * values[ends.target * t->count + p];
        plx_net_set_weight(m->net, link, sum / divisor, NULL);
    }
    free(values);
    return true;
}

static void set_bias(plx_net *net, plx_unit unit, double bias) {
    plx_unit_spec spec = spec_of(net, unit);
    spec.bias = (float)bias;
    plx_net_set_unit(net, unit, &spec, NULL);
}

static bool store(machine *m, bool clips) {
    const pattern_table *t = table_for_net(m, true);
    if (!t || !correlate(m, t, true, clips, 1)) return false;
    const double *given = m->init_parameters;
    for (plx_unit u = 0; u < plx_net_unit_count(m->net); u++) {
        plx_role role = spec_of(m->net, u).role;
        if (takes_input(role))
            set_bias(m->net, u, given[0] == 1 ? log((double)t->n_outputs) : given[0]);
        else if (role == PLX_OUTPUT)
            set_bias(m->net, u, given[1] == -1 ? log((double)t->n_inputs) : given[1]);
    }
    return true;
}

bool store_by_hebb(machine *m) { return store(m, false); }
bool store_by_clipped_hebb(machine *m) { return store(m, true); }

bool store_with_fixed_activity(machine *m) {
    const pattern_table *t = table_for_net(m, false);
    if (!t || !correlate(m, t, false, false, (float)t->n_inputs)) return false;
    double share = m->init_parameters[0] / (double)t->n_inputs;
    double bias = (double)t->count * pow(share, 3) + share * (1 - m->init_parameters[1] / 100) / 2;
    for (plx_unit u = 0; u < plx_net_unit_count(m->net); u++) set_bias(m->net, u, bias);
    return true;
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
        plx_role role = spec_of(net, (plx_unit)u).role;
        inputs[u] = takes_input(role) ? ++input : 0, outputs[u] = gives_output(role) ? ++output : 0;
    }
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        plx_link_info ends = link_of(net, link);
        if (inputs[ends.source] && outputs[ends.target])
            plx_net_set_weight(
                net, link, (float)g->w[(outputs[ends.target] - 1) * g->n + inputs[ends.source] - 1],
                NULL);
    }
}

bool store_by_pseudo_inverse(machine *m) {
    const pattern_table *t = table_for_net(m, true);
    if (!t || !settle_state(m)) return false;
    size_t n = t->n_inputs, *places = calloc(plx_net_unit_count(m->net), 2 * sizeof *places);
    double *all = calloc(2 * n + 3 + t->n_outputs, n * sizeof *all);
    bool ok = all && places;
    if (ok) {
        double *vectors = all + 2 * n * n;
        greville g = {n,           t->n_outputs, vectors + 3 * n, all,
                      all + n * n, vectors,      vectors + n,     vectors + 2 * n};
        for (size_t i = 0; i < n; i++) g.p[i * n + i] = 1;
        for (size_t p = 0; p < t->count; p++)
            add_pattern(&g, t->inputs + p * n, t->targets + p * t->n_outputs);
        hand_out(m->net, &g, places);
    }
    free(all);
    free(places);
    return ok || fail_memory(&m->problem);
}
