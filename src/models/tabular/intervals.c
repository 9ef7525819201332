/* Conformal intervals from scaled residuals (Lei and others, 2018): the prediction, plus the row's
 * scale times the two order statistics that leave (1 - level) / 2 outside on each side. */
#include "core/error.h"
#include "models/tabular/noise.h"
#include "models/tabular/tabular.h"

static size_t count_for_each(const plx_model *model, const char *name, size_t size) {
    const plx_model_array *array = plx_model_find_array(model, name);
    return array ? array->values.count * sizeof(float) / size / model->pipeline->n_outputs : 0;
}

static bool is_evenly_shared(const plx_model *model, const char *name, size_t size) {
    const plx_model_array *array = plx_model_find_array(model, name);
    return !array ||
           (!array->is_whole &&
            array->values.count * sizeof(float) % (size * model->pipeline->n_outputs) == 0);
}

static const plx_stump *stumps_of(const plx_model *model) {
    return (const plx_stump *)plx_model_find_array(model, "noise")->values.at;
}

bool plx_intervals_are_sound(const plx_model *model) {
    size_t n_stumps = count_for_each(model, "noise", sizeof(plx_stump));
    return is_evenly_shared(model, "noise", sizeof(plx_stump)) &&
           is_evenly_shared(model, "residuals", sizeof(float)) &&
           !n_stumps == !count_for_each(model, "residuals", sizeof(float)) &&
           (!n_stumps || plx_noise_is_sound(stumps_of(model), n_stumps * model->pipeline->n_outputs,
                                            model->pipeline->n_inputs));
}

void plx_forget_intervals(plx_model *model) {
    plx_model_empty_array(model, "noise");
    plx_model_empty_array(model, "residuals");
}

void plx_forget_scores(plx_model *model) {
    plx_model_empty_array(model, "scores");
    plx_forget_intervals(model);
}

/* The lower bound's rank among `count` residuals, from 1. In binary, 20 (1 - 0.9) / 2 is below 1.
 */
static size_t rank_of(double level, size_t count) {
    return plx_min((size_t)((double)(count + 1) * (1 - level) / 2 + 1e-9), (count + 1) / 2);
}

plx_status plx_tabular_check_interval(const plx_model *model, double level, plx_error *err) {
    size_t count = count_for_each(model, "residuals", sizeof(float)), rank = rank_of(level, count);
    if (plx_is_log_loss(model->recipe.loss))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "intervals are for a regression, and this model gives probabilities");
    if (!count)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "intervals need a finished fit that held rows out which the model had "
                        "never learned; train anew, or on with --validation FILE");
    if (!rank)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "an interval of %g needs %.0f held-out rows; this model kept %zu, which "
                        "allow up to %g",
                        level, ceil(2 / (1 - level) - 1 - 1e-6), count,
                        floor(1e4 * (double)(count - 1) / (double)(count + 1)) / 1e4);
    const float *scores = plx_model_find_array(model, "residuals")->values.at;
    for (size_t k = 0; k < model->pipeline->n_outputs; k++, scores += count)
        if (!(scores[rank - 1] <= scores[count - rank]) ||
            !isfinite(scores[count - rank] - scores[rank - 1]))
            return plx_fail(err, PLX_ERR_FORMAT, "the model's residuals are damaged");
    return PLX_OK;
}

/* The outputs 0 to 1 stay on the side of 0 that the targets kept to (table.c). */
static double keep_sign(const plx_field *target, double bound) {
    if (target->center >= 0) return bound < 0 ? 0 : bound;
    return 1 / target->scale <= -target->center * (1 + 1e-12) && bound > 0 ? 0 : bound;
}

void plx_tabular_interval(const plx_model *model, double level, const float *inputs,
                          const float *outputs, double *bounds) {
    const plx_pipeline *pipeline = model->pipeline;
    size_t count = count_for_each(model, "residuals", sizeof(float)), rank = rank_of(level, count);
    size_t n_stumps = count_for_each(model, "noise", sizeof(plx_stump));
    const float *scores = plx_model_find_array(model, "residuals")->values.at;
    for (size_t k = 0; k < pipeline->n_outputs; k++, scores += count) {
        const plx_field *target = &pipeline->targets[k];
        double scale = plx_noise_scale(stumps_of(model) + k * n_stumps, n_stumps, inputs,
                                       pipeline->n_inputs, outputs[k]);
        for (int side = 0; side < 2; side++) {
            double output = outputs[k] + scale * scores[side ? count - rank : rank - 1];
            *bounds++ = keep_sign(target, output / target->scale + target->center);
        }
    }
}
