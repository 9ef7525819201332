#include "models/output_range.h"

#include "core/error.h"
#include "graph/functions.h"
#include "math/activations.h"

#define SLACK 0.05f

typedef struct range {
    float min, max;
} range;

/* The activation is probed, so that a new one needs no entry here. Units that are more than a
 * function of their sum count as unbounded. */
static range range_of(const plx_net *net, const plx_unit_record *unit) {
    const plx_activation *function = plx_activation_at(unit->activation);
    float bias = *plx_param(&net->weights, unit->bias), derivative;
    range found = {INFINITY, -INFINITY};
    if (function && function->extra == PLX_EXTRA_SOFTMAX) return (range){0, 1};
    if (!function || function->extra || function->gather || function->act == PLX_ACT_gain)
        return (range){-INFINITY, INFINITY};
    for (int step = -200; step <= 200; step++) {
        float sum = sinhf((float)step / 10) - bias;
        float value = plx_act_apply(function->act, sum, bias, &derivative);
        found = (range){fminf(found.min, value), fmaxf(found.max, value)};
    }
    return (range){found.min < -1e6f ? -INFINITY : found.min,
                   found.max > 1e6f ? INFINITY : found.max};
}

static void count_outside(const plx_model *model, const plx_binding *binding, const range *ranges,
                          float *targets, const plx_listener *listener) {
    size_t width = model->net->n_outputs, count = 0, first_row = 0, first_target = 0;
    for (size_t i = 0; i < binding->n_rows; i++) {
        size_t k = 0;
        plx_binding_targets(binding, binding->rows[i], targets);
        while (k < width && targets[k] >= ranges[k].min - SLACK &&
               targets[k] <= ranges[k].max + SLACK)
            k++;
        if (k == width || count++) continue;
        first_row = binding->rows[i];
        first_target = k;
    }
    if (!count) return;
    const plx_field *field = &model->pipeline->targets[first_target];
    range own = ranges[first_target];
    plx_tell(
        listener, PLX_WARNING,
        "%s: the output unit's activation only gives %.3g to %.3g, so %zu of the %zu rows have "
        "targets that the net cannot reach; scale them, or use a net with linear outputs",
        plx_table_place(binding->data, first_row, binding->targets[first_target].column).text,
        own.min / field->scale + field->center, own.max / field->scale + field->center, count,
        binding->n_rows);
}

plx_status plx_check_output_range(const plx_model *model, const plx_binding *binding,
                                  const plx_listener *listener, plx_error *err) {
    const plx_net *net = model->net;
    size_t width = net->n_outputs, k = 0;
    if (plx_is_classifier(model) || width != model->pipeline->n_targets) return PLX_OK;
    range *ranges = plx_calloc(width, sizeof *ranges);
    float *targets = plx_calloc(width, sizeof *targets);
    bool is_bounded = false;
    for (const plx_unit_record *u = net->units; ranges && u < net->units + net->n_units; u++) {
        if (!plx_is_output(u)) continue;
        ranges[k] = range_of(net, u);
        is_bounded |= isfinite(ranges[k].min) || isfinite(ranges[k].max);
        k++;
    }
    plx_status status = ranges && targets ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK && is_bounded) count_outside(model, binding, ranges, targets, listener);
    free(ranges);
    free(targets);
    return status;
}
