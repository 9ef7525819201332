/* The auto-associator: n inputs, then n memory units, whose state runs on from row to row. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "plexa/runner.h"
#include "snns/rules/associative.h"

enum { MAX_STEPS = 1000000 };

typedef struct associator {
    plx_net *net;
    const double *parameters; /* the rate first */
    bool is_hebbian;
    size_t n, steps;
    plx_runner *serial, *synchronous;
    float *activations, *outputs, *errors, *scratch;
    plx_error *err;
} associator;

static plx_status run(const associator *a, plx_runner *runner, const float *x, size_t times) {
    PLX_TRY(plx_runner_set_state(runner, a->activations, a->outputs, a->err));
    for (; times; times--) PLX_TRY(plx_runner_run(runner, x, 1, a->scratch, a->err));
    return plx_runner_get_state(runner, a->activations, a->outputs, a->err);
}

/* w += rate factors[target] activations[source], among the memory units. */
static void change_weights(const associator *a, const float *factors, float limit) {
    float rate = (float)a->parameters[0];
    for (plx_link link = 0; (link = plx_net_next_link(a->net, link));) {
        plx_link_info l = plx_link_at(a->net, link);
        if (l.source < a->n || l.target < a->n || a->net->units[l.target].frozen) continue;
        float weight = (float)l.weight + rate * factors[l.target - a->n] * a->activations[l.source];
        plx_net_set_weight(a->net, link,
                           weight > limit    ? limit
                           : weight < -limit ? -limit
                                             : weight,
                           NULL);
    }
}

static plx_status learn_delta(const associator *a, const float *x) {
    PLX_TRY(run(a, a->serial, x, a->steps));
    memset(a->errors, 0, a->n * sizeof *a->errors);
    for (plx_link link = 0; (link = plx_net_next_link(a->net, link));) {
        plx_link_info l = plx_link_at(a->net, link);
        float term = (float)l.weight * a->activations[l.source];
        if (l.target >= a->n) a->errors[l.target - a->n] += l.source < a->n ? term : -term;
    }
    change_weights(a, a->errors, INFINITY);
    return PLX_OK;
}

static plx_status learn_row(const associator *a, const float *x, double *error) {
    size_t bytes = a->n * sizeof *x;
    memcpy(a->activations, x, bytes);
    memcpy(a->outputs, x, bytes);
    if (a->is_hebbian) {
        memcpy(a->activations + a->n, x, bytes);
        change_weights(a, x, (float)a->parameters[1]);
    } else {
        PLX_TRY(learn_delta(a, x));
    }
    PLX_TRY(run(a, a->synchronous, x, 1));
    for (size_t j = 0; j < a->n; j++) *error += pow(x[j] - a->activations[a->n + j], 2);
    return PLX_OK;
}

static plx_status start(associator *a, const char *function) {
    plx_error *err = a->err;
    if (!a->is_hebbian && strcmp(function, "RM_delta") != 0)
        return plx_fail(err, PLX_ERR_ARGUMENT, "\"%.80s\" is not Hebbian or RM_delta", function);
    bool fits = a->net->n_units == 2 * a->n;
    for (plx_unit u = 0; fits && u < a->n; u++) fits = plx_is_input(&a->net->units[u]);
    if (!fits)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "%s needs a net of n input units, and then n memory units", function);
    double steps = a->parameters[a->is_hebbian ? 2 : 1];
    if (!(steps >= 1 && steps < MAX_STEPS + 1))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the number of steps must be from 1 to %d, not %g",
                        MAX_STEPS, steps);
    a->steps = (size_t)steps;
    char text[32];
    snprintf(text, sizeof text, "%zu", a->steps);
    PLX_TRY(plx_net_set_attribute(a->net, "update-parameter", text, err));
    plx_runner_options options = {.struct_size = sizeof options, .update = "serial"};
    PLX_TRY(plx_runner_create(&a->serial, a->net, &options, err));
    options.update = "auto-associator";
    PLX_TRY(plx_runner_create(&a->synchronous, a->net, &options, err));
    if (!(a->errors = plx_calloc(a->n + 1, 3 * sizeof(float)))) return plx_fail_memory(err);
    a->scratch = a->errors + a->n;
    return PLX_OK;
}

plx_status plx_snns_associate(plx_net *net, const char *function, const double *parameters,
                              const plx_patterns_spec *given, float *activations, float *outputs,
                              double *error, plx_error *err) {
    plx_patterns_spec rows;
    PLX_TRY(plx_read_rows_for(&rows, given, net, false, err));
    associator a = {.net = net,
                    .parameters = parameters,
                    .is_hebbian = !strcmp(function, "Hebbian"),
                    .n = rows.n_inputs,
                    .err = err};
    a.activations = activations;
    a.outputs = outputs;
    plx_status status = start(&a, function);
    for (size_t i = 0; status == PLX_OK && i < rows.count; i++)
        status = learn_row(&a, rows.inputs + i * a.n, error);
    plx_runner_destroy(a.serial);
    plx_runner_destroy(a.synchronous);
    free(a.errors);
    return status;
}
