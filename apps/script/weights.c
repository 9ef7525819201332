/* Drawing and jogging weights, in the order of SNNS's draws. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "script/associative.h"
#include "script/functions.h"
#include "script/growing.h"
#include "script/names.h"
#include "script/prototypes.h"
#include "script/sets.h"

typedef struct drawing {
    machine *m;
    float from, to;
    plx_unit unit; /* the only one to change, for jog_unit */
} drawing;

static float draw(const drawing *d) { return (float)draw_real(d->m) * (d->to - d->from) + d->from; }

/* An initialisation with equal bounds takes nothing from the stream. */
static float draw_weight(const drawing *d) { return d->from == d->to ? d->from : draw(d); }

static float weight_of(const plx_net *net, plx_link link) {
    return (float)link_of(net, link).weight;
}

static void draw_unit(const drawing *d, plx_unit unit, const plx_link *links, size_t count,
                      bool is_percolating) {
    plx_net *net = d->m->net;
    plx_unit_spec spec = spec_of(net, unit);
    if (spec.frozen) return;
    spec.bias = is_percolating ? 0 : draw_weight(d);
    plx_net_set_unit(net, unit, &spec, NULL);
    float divisor = is_percolating ? (float)count : 1;
    for (size_t i = 0; i < count; i++)
        plx_net_set_weight(net, links[i], draw_weight(d) / divisor, NULL);
}

static void randomize(void *context, plx_unit unit, const plx_link *links, size_t count) {
    draw_unit(context, unit, links, count, false);
}

static void randomize_by_fan_in(void *context, plx_unit unit, const plx_link *links, size_t count) {
    const drawing *d = context;
    draw_unit(d, unit, links, count, d->from != d->to);
}

static bool change_weights(plx_snns_visit_fn visit, drawing d) {
    machine *m = d.m;
    if (!isfinite(d.to - d.from))
        return fail(&m->problem, "%g to %g is no range for weights", d.from, d.to);
    return sync_state(m) && plx_snns_visit_links(m->net, visit, &d, &m->problem.err) == PLX_OK;
}

bool run_set_initialiser(machine *m, const call *args) {
    const char *name = initialiser_name(args->at[0].text);
    if (!name)
        return fail(&m->problem, "there is no initialisation function \"%.80s\"", args->at[0].text);
    m->initialiser = name;
    for (size_t i = 0; i < N_INIT_PARAMETERS; i++)
        m->init_parameters[i] = number_or(args, i + 1, i == 0 ? 1 : i == 1 ? -1 : 0);
    announce(m, "The initialisation function is %s", name);
    return true;
}

static bool draw_all(machine *m, plx_snns_visit_fn visit) {
    drawing d = {.m = m, .from = (float)m->init_parameters[0], .to = (float)m->init_parameters[1]};
    return change_weights(visit, d);
}

static bool randomize_net(machine *m) { return draw_all(m, randomize); }
static bool randomize_net_by_fan_in(machine *m) { return draw_all(m, randomize_by_fan_in); }

static bool randomize_cascade(machine *m) { return remove_hidden_units(m) && randomize_net(m); }

/* JE_Weights(least, most, from itself, from others, first activation) */
static void draw_or_set_context(void *context, plx_unit unit, const plx_link *links, size_t count) {
    const drawing *d = context;
    const double *given = d->m->init_parameters;
    plx_net *net = d->m->net;
    plx_unit_spec spec = spec_of(net, unit);
    bool is_context = spec.role == PLX_HIDDEN && spec.frozen;
    spec.bias = is_context ? 0.5f : draw_weight(d);
    if (is_context) spec.initial = (float)given[4];
    plx_net_set_unit(net, unit, &spec, NULL);
    for (size_t i = 0; i < count; i++) {
        plx_link_info info = {.struct_size = sizeof info};
        plx_net_get_link(net, links[i], &info, NULL);
        plx_net_set_weight(net, links[i],
                           is_context ? (float)given[info.source == unit ? 2 : 3] : draw_weight(d),
                           NULL);
    }
}

static bool randomize_with_contexts(machine *m) {
    reset_state(&m->state);
    return draw_all(m, draw_or_set_context);
}

/* An auto-associator's links from its inputs stay as they are. */
static void draw_memory_unit(void *context, plx_unit unit, const plx_link *links, size_t count) {
    const drawing *d = context;
    plx_net *net = d->m->net;
    draw_unit(d, unit, links, 0, false);
    for (size_t i = 0; i < count && !spec_of(net, unit).frozen; i++)
        if (!takes_input(spec_of(net, link_of(net, links[i]).source).role))
            plx_net_set_weight(net, links[i], draw_weight(d), NULL);
}

static bool randomize_memory(machine *m) { return draw_all(m, draw_memory_unit); }

/* Each finds its parameters in the machine, which has a net. */
static const struct initialiser {
    const char *name;
    bool (*run)(machine *m);
} initialisers[] = {
    {"Randomize_Weights", randomize_net},   {"Random_Weights_Perc", randomize_net_by_fan_in},
    {"CC_Weights", randomize_cascade},      {"JE_Weights", randomize_with_contexts},
    {"DLVQ_Weights", randomize_net},        {"Hebb", store_by_hebb},
    {"ClippHebb", store_by_clipped_hebb},   {"Hebb_Fixed_Act", store_with_fixed_activity},
    {"PseudoInv", store_by_pseudo_inverse}, {"RM_Random_Weights", randomize_memory},
    {NULL, initialise_prototypes},
};

bool run_initialise(machine *m, const call *args) {
    (void)args;
    const struct initialiser *chosen = initialisers;
    while (chosen->name && strcmp(chosen->name, m->initialiser) != 0) chosen++;
    if (!chosen->name && !plx_prototypes_has(PLX_PROTOTYPES_INITIALISE, m->initialiser))
        return fail(&m->problem, "this version cannot run the initialisation function %s",
                    m->initialiser);
    if (!need_net(m) || !chosen->run(m)) return false;
    drop_prototypes(m);
    drop_pruner(m);
    if (m->trainer) plx_trainer_reset(m->trainer);
    m->variables[V_CYCLES] = integer_value(0);
    announce(m, "Initialised the net");
    return true;
}

static drawing jogging(machine *m, const call *args) {
    return (drawing){
        .m = m, .from = (float)number_or(args, 0, -0.001), .to = (float)number_or(args, 1, 0.001)};
}

static void jog(void *context, plx_unit unit, const plx_link *links, size_t count) {
    const drawing *d = context;
    plx_net *net = d->m->net;
    if (spec_of(net, unit).frozen) return;
    for (size_t i = 0; i < count; i++)
        plx_net_set_weight(net, links[i], weight_of(net, links[i]) * (1 + draw(d)), NULL);
}

bool run_jog(machine *m, const call *args) {
    return need_net(m) && change_weights(jog, jogging(m, args));
}

static void jog_unit(void *context, plx_unit unit, const plx_link *links, size_t count) {
    const drawing *d = context;
    plx_net *net = d->m->net;
    if (unit != d->unit) return;
    float greatest = 0;
    for (size_t i = 0; i < count; i++) greatest = fmaxf(greatest, fabsf(weight_of(net, links[i])));
    for (size_t i = 0; i < count; i++)
        plx_net_set_weight(net, links[i], weight_of(net, links[i]) + draw(d) * fminf(1, greatest),
                           NULL);
}

/* The plain hidden units, each with its output for every row. */
typedef struct traces {
    plx_unit *units;
    size_t n_units, n_rows;
    double *outputs; /* n_units x n_rows */
} traces;

static bool record_traces(machine *m, const pattern_table *table, const uint32_t *order,
                          traces *t) {
    size_t n_all = plx_net_unit_count(m->net);
    if (!(t->units = calloc(n_all, sizeof *t->units))) return fail_memory(&m->problem);
    for (plx_unit u = 0; u < n_all; u++) {
        plx_unit_spec spec = spec_of(m->net, u);
        if (spec.role == PLX_HIDDEN && !spec.frozen) t->units[t->n_units++] = u;
    }
    t->n_rows = table->count;
    t->outputs = calloc(t->n_units + 1, t->n_rows * sizeof *t->outputs);
    float *answer = calloc(n_all, sizeof *answer);
    bool ok = (t->outputs && answer) || fail_memory(&m->problem);
    for (size_t row = 0; ok && row < t->n_rows; row++) {
        ok = step_forward(m, table->inputs + (order ? order[row] : row) * table->n_inputs, 1,
                          answer);
        for (size_t i = 0; ok && i < t->n_units; i++)
            t->outputs[i * t->n_rows + row] = m->state.outputs[t->units[i]];
    }
    free(answer);
    return ok;
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* To a mean of 0 and a length of 1, so that a dot product is a correlation. A constant gives 0s. */
static void standardise(double *x, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += x[i];
    for (size_t i = 0; i < count; i++) x[i] -= sum / (double)count;
    double length = sqrt(dot(x, x, count));
    for (size_t i = 0; length > 0 && i < count; i++) x[i] /= length;
}

/* The greatest absolute correlation, or -1 without two units. */
static double closest_pair(const traces *t, plx_unit pair[2]) {
    double greatest = -1;
    for (size_t i = 0; i < t->n_units; i++) {
        double *x = t->outputs + i * t->n_rows;
        standardise(x, t->n_rows);
        for (size_t j = 0; j < i; j++) {
            double correlation = fabs(dot(x, t->outputs + j * t->n_rows, t->n_rows));
            if (correlation > greatest)
                greatest = correlation, pair[0] = t->units[j], pair[1] = t->units[i];
        }
    }
    return greatest;
}

bool run_jog_correlated(machine *m, const call *args) {
    pattern_table *table = table_for_net(m, false);
    const uint32_t *order;
    traces t = {0};
    plx_unit pair[2] = {0};
    bool ok = table && draw_order(m, table, &order) && record_traces(m, table, order, &t);
    if (ok && closest_pair(&t, pair) >= fmax(number_or(args, 2, 0.98), 0)) {
        drawing d = jogging(m, args);
        d.unit = pair[draw_real(m) >= 0.5];
        ok = change_weights(jog_unit, d);
    }
    free(t.units);
    free(t.outputs);
    return ok;
}
