#include "graph/head.h"

#include "math/activations.h"

static const plx_activation *computed_by(const plx_unit_record *unit) {
    return plx_is_computed(unit) ? plx_activation_at(unit->activation) : NULL;
}

bool plx_is_softmax(const plx_unit_record *unit) {
    return computed_by(unit) && computed_by(unit)->extra == PLX_EXTRA_SOFTMAX;
}

bool plx_head_build(plx_head *head, const plx_net *net, plx_arena *arena) {
    *head = (plx_head){.outputs = plx_arena_alloc(arena, net->n_outputs, sizeof *head->outputs)};
    plx_head_output *group = NULL;
    for (plx_unit u = 0; head->outputs && u < net->n_units; u++) {
        const plx_unit_record *unit = &net->units[u];
        if (!plx_is_output(unit)) continue;
        plx_head_output *output = &head->outputs[head->count++];
        output->unit = u;
        output->is_logistic = computed_by(unit) && computed_by(unit)->act == PLX_ACT_logistic;
        if (!plx_is_softmax(unit)) {
            group = NULL;
            continue;
        }
        if (!group || net->units[group->unit].group != unit->group) group = output;
        group->group_size++;
        head->has_softmax = true;
    }
    return head->outputs;
}

static double group_loss(const plx_objective *objective, const plx_head_row *row, size_t first,
                         size_t count) {
    const float *o = row->outputs + first, *t = row->targets + first;
    plx_measure measure = objective->measure;
    float p = objective->parameter, loss = 0, common = 0, delta;
    for (size_t k = 0; k < count; k++) common += plx_softmax_share(measure, p, o[k], t[k]);
    for (size_t k = 0; k < count; k++) {
        loss += plx_softmax_loss(measure, p, o[k], t[k], common, &delta);
        row->deltas[first + k] = row->weight * delta;
        row->skipped[first + k] = false;
    }
    return loss;
}

static double output_loss(const plx_head *head, const plx_objective *objective,
                          const plx_head_row *row, size_t k, float total) {
    float o = row->outputs[k], t = row->targets[k], delta = 0, loss = 0;
    row->skipped[k] = fabsf(t - o) <= objective->tolerance || isnan(t);
    if (!row->skipped[k])
        loss =
            plx_output_loss(objective->measure, objective->parameter, head->outputs[k].is_logistic,
                            o, t, row->derivatives[k], total, &delta);
    row->deltas[k] = row->weight * delta;
    return loss;
}

double plx_head_loss(const plx_head *head, const plx_objective *objective,
                     const plx_head_row *row) {
    float total = 0;
    if (objective->measure == PLX_KL_NORMALISED)
        for (size_t k = 0; k < head->count; k++) total += row->outputs[k];
    double loss = 0;
    for (size_t k = 0; k < head->count;) {
        size_t group_size = head->outputs[k].group_size;
        loss += group_size ? group_loss(objective, row, k, group_size)
                           : output_loss(head, objective, row, k, total);
        k += plx_max(group_size, 1);
    }
    return row->weight * loss;
}
