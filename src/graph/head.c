#include "graph/head.h"

#include "math/transfers.h"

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
        output->is_logistic =
            computed_by(unit) && computed_by(unit)->transfer == PLX_TRANSFER_logistic;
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

/* -share ln p, kept finite where p has rounded to 0. A NaN passes through. */
static float surprise(float share, float p, float least) {
    return share == 0 ? 0 : -share * logf(p < least ? least : p);
}

/* t ln(t / o), where SNNS counts the logarithm of a value that is not positive as 0. */
static float divergence(float t, float o) { return t <= 0 || o <= 0 ? 0 : t * logf(t / o); }

/* The deltas go through the softmax's Jacobian, d o_j / d x_k = o_j ([j = k] - o_k). */
static double judge_group(plx_measure measure, const plx_verdict *row, size_t first, size_t count) {
    const float *o = row->outputs + first, *t = row->targets + first;
    float loss = 0, common = 0;
    for (size_t k = 0; k < count; k++) {
        float error = t[k] - o[k];
        loss += measure == PLX_SQUARED ? error * error : surprise(t[k], o[k], FLT_MIN);
        common += measure == PLX_SQUARED ? error * o[k] : t[k];
    }
    for (size_t k = 0; k < count; k++) {
        float delta = measure == PLX_SQUARED ? o[k] * (t[k] - o[k] - common) : t[k] - o[k] * common;
        row->deltas[first + k] = row->weight * delta;
        row->skipped[first + k] = false;
    }
    return loss;
}

static double judge_output(const plx_head *head, const plx_objective *objective,
                           const plx_verdict *row, size_t k, float total) {
    float o = row->outputs[k], t = row->targets[k], delta = t - o, loss;
    row->skipped[k] = fabsf(delta) <= objective->tolerance;
    if (row->skipped[k]) {
        loss = delta = 0;
    } else if (objective->measure == PLX_KL_BINARY) {
        loss = divergence(t, o) + divergence(1 - t, 1 - o);
    } else if (objective->measure == PLX_KL_NORMALISED) {
        loss = divergence(t, o / total);
        delta = o / total - t; /* for outputs of exp(-x) */
    } else if (objective->measure == PLX_CROSS_ENTROPY && head->outputs[k].is_logistic) {
        loss = surprise(t, o, FLT_MIN) + surprise(1 - t, 1 - o, FLT_EPSILON / 4);
    } else {
        loss = delta * delta;
        delta *= row->slopes[k];
    }
    row->deltas[k] = row->weight * delta;
    return loss;
}

double plx_head_judge(const plx_head *head, const plx_objective *objective,
                      const plx_verdict *row) {
    float total = 0;
    if (objective->measure == PLX_KL_NORMALISED)
        for (size_t k = 0; k < head->count; k++) total += row->outputs[k];
    double loss = 0;
    for (size_t k = 0; k < head->count;) {
        size_t group_size = head->outputs[k].group_size;
        loss += group_size ? judge_group(objective->measure, row, k, group_size)
                           : judge_output(head, objective, row, k, total);
        k += plx_max(group_size, 1);
    }
    return row->weight * loss;
}
