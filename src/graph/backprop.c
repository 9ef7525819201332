/* Back-propagation through the interpreter's last step, for what needs each unit's own delta. */
#include "graph/interpreter.h"

static void layer_backward(const plx_interpreter *it, plx_unit last, const double *errors,
                           double *deltas) {
    plx_unit first = plx_layer_start(it->net, last);
    plx_layer_operation which =
        plx_layer_of(plx_activation_at(it->net->units[last].activation)->extra);
    double mean_d = 0, mean_dy = 0, count = last + 1 - first;
    for (plx_unit u = first; u <= last; u++) {
        mean_d += errors[u] / count;
        mean_dy += errors[u] * it->outputs[u] / count;
    }
    for (plx_unit u = first; u <= last; u++)
        deltas[u] = plx_layer_delta(which, (float)errors[u], it->outputs[u], it->derivatives[u],
                                    (float)mean_d, (float)mean_dy);
}

void plx_interpreter_backward(plx_interpreter *it, const bool *is_blocked, double *errors,
                              double *deltas) {
    for (size_t n = it->n_ordered; n--;) {
        plx_unit u = it->order[n];
        if (plx_ends_layer(it->net, u)) layer_backward(it, u, errors, deltas);
        if (is_blocked && is_blocked[u]) continue;
        if (errors[u] != 0 && !plx_is_normalised(&it->net->units[u]))
            deltas[u] += errors[u] * it->derivatives[u];
        for (size_t i = plx_fan_in_list(&it->links, u); i--;) {
            const plx_in_link *link = &it->links.list[i];
            errors[link->source] += *plx_param(&it->net->weights, link->address) * deltas[u];
        }
    }
}

double plx_interpreter_loss(plx_interpreter *it, const plx_objective *objective,
                            const float *targets, float weight, double *deltas) {
    size_t count = it->head.count;
    float *outputs = it->head_room, *derivatives = outputs + count;
    for (size_t k = 0; k < count; k++) {
        outputs[k] = it->outputs[it->head.outputs[k].unit];
        derivatives[k] = it->derivatives[it->head.outputs[k].unit];
    }
    plx_head_row grade = {outputs, derivatives, targets, weight, derivatives + count, it->skipped};
    double loss = plx_head_loss(&it->head, objective, &grade);
    for (size_t k = 0; k < count; k++) deltas[it->head.outputs[k].unit] = grade.deltas[k];
    return loss;
}
