/* SNNS's update orders for associative memories. */
#include "graph/interpreter.h"
#include "math/activations.h"

enum { AUTO_STEPS = 50 };

static size_t parameter(const plx_net *net, size_t fallback) {
    const char *text = plx_net_attribute(net, "update-parameter");
    return text ? strtoul(text, NULL, 10) : fallback;
}

static void emit_all(plx_interpreter *it) {
    for (plx_unit u = 0; u < it->n_units; u++)
        it->outputs[u] = plx_output_apply(it->net->units[u].output, it->activations[u]);
}

static void step_at_once(plx_interpreter *it, bool inputs) {
    for (plx_unit u = 0; u < it->n_units; u++)
        if (plx_is_input(&it->net->units[u]) == inputs) plx_interpreter_activate(it, u);
    emit_all(it);
}

static int by_falling_sum(const void *a, const void *b, void *context) {
    const float *sums = context;
    plx_unit x = *(const plx_unit *)a, y = *(const plx_unit *)b;
    return sums[x] > sums[y] ? -1 : sums[x] < sums[y] ? 1 : (x > y) - (x < y);
}

static void keep_strongest(plx_interpreter *it, size_t count) {
    emit_all(it);
    for (plx_unit u = 0; u < it->n_units; u++) {
        plx_interpreter_activate(it, u);
        it->sums[u] -= *plx_param(&it->net->weights, it->net->units[u].bias);
    }
    qsort_r(it->order, it->n_units, sizeof *it->order, by_falling_sum, it->sums);
    for (size_t i = 0; i < it->n_units; i++) it->activations[it->order[i]] = i < count;
    emit_all(it);
}

/* The outputs lag a step behind the activations, and a unit sees its own as it was before. */
static void step_both_ways(plx_interpreter *it) {
    for (plx_unit u = 0; u < it->n_units; u++) it->sums[u] = it->outputs[u];
    emit_all(it);
    for (plx_unit u = 0; u < it->n_units; u++) {
        if (!plx_is_computed(&it->net->units[u])) continue;
        float output = it->outputs[u];
        it->outputs[u] = it->sums[u];
        plx_interpreter_activate(it, u);
        it->outputs[u] = output;
    }
}

void plx_interpreter_associate(plx_interpreter *it) {
    if (it->update == PLX_UPDATE_AUTO) {
        for (size_t left = parameter(it->net, AUTO_STEPS); left; left--) step_at_once(it, false);
    } else if (it->update == PLX_UPDATE_HOPFIELD) {
        emit_all(it);
        step_at_once(it, false);
        step_at_once(it, true);
    } else if (it->update == PLX_UPDATE_FIXED_ACTIVITY) {
        keep_strongest(it, parameter(it->net, 1));
    } else {
        step_both_ways(it);
    }
}
