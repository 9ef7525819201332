/* Which loss suits the targets, and how they are scaled for it. */
#include "core/error.h"
#include "models/tabular/tabular.h"
#include "train/losses.h"

/* Of the targets' range, how far a prediction may lie beyond it. */
static const double range_margin = 0.25;
/* A target with such a tail is learned on a logarithmic scale, if it also varies by this share of
 * its mean. Its effects then tend to multiply, and its errors to grow with it. */
static const double heavy_skewness = 1, min_variation = 0.3;

typedef struct summary {
    double min, max, count, mean, deviation, skewness;
    bool is_binary;
} summary;

/* Moments are taken on cells over the largest size, which cannot overflow. */
static summary summarise(const plx_binding *binding, size_t target) {
    summary all = {INFINITY, -INFINITY, .is_binary = true};
    size_t column = binding->targets[target].column;
    for (size_t i = 0; i < binding->n_rows; i++) {
        double y = plx_table_cell(binding->data, binding->rows[i], column);
        if (isnan(y)) continue;
        all.min = y < all.min ? y : all.min;
        all.max = y > all.max ? y : all.max;
        all.is_binary &= y == 0 || y == 1;
        all.count++;
        all.mean += (y - all.mean) / all.count;
    }
    if (!(all.max > all.min)) return all.count ? all : (summary){0};
    double squares = 0, cubes = 0, size = all.max - all.min;
    for (size_t i = 0; i < binding->n_rows; i++) {
        double z = (plx_table_cell(binding->data, binding->rows[i], column) - all.mean) / size;
        if (isnan(z)) continue;
        squares += z * z;
        cubes += z * z * z;
    }
    all.deviation = size * sqrt(squares / all.count);
    all.skewness = cubes / all.count / pow(squares / all.count, 1.5);
    return all;
}

typedef struct traits {
    bool are_labels, are_shares, are_counts, are_skewed;
} traits;

static traits traits_of(const plx_binding *binding) {
    bool are_numbers = binding->pipeline->task == PLX_TASK_REGRESSION;
    traits all = {are_numbers, are_numbers, are_numbers, are_numbers};
    for (size_t t = 0; are_numbers && t < binding->pipeline->n_targets; t++) {
        summary one = summarise(binding, t);
        all.are_labels &= one.is_binary;
        all.are_shares &= one.min >= 0 && one.max <= 1;
        all.are_counts &= one.min >= 0 && one.max > 0;
        all.are_skewed &= !one.is_binary && one.skewness > heavy_skewness &&
                          one.deviation > min_variation * one.mean;
    }
    return all;
}

static plx_loss usual_loss(const plx_pipeline *pipeline, traits targets,
                           const plx_listener *listener) {
    if (pipeline->task != PLX_TASK_REGRESSION) return PLX_LOSS_CROSS_ENTROPY;
    if (targets.are_labels && pipeline->n_targets > 1) return PLX_LOSS_MULTI_LABEL;
    if (!targets.are_counts || !targets.are_skewed) return PLX_LOSS_SQUARED;
    plx_tell(listener, PLX_NOTE,
             "loss: poisson, as the target is never negative and has a long tail");
    return PLX_LOSS_POISSON;
}

plx_status plx_choose_bag_loss(plx_bag_table *table, const plx_model *model,
                               const plx_fit_options *options, plx_error *err) {
    plx_loss asked = options->loss;
    bool has_classes = model->pipeline->task != PLX_TASK_REGRESSION;
    if (asked && !plx_loss_row_of(asked))
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a loss", (int)asked);
    traits targets = traits_of(table->binding);
    plx_loss before = model->awaits_scaling ? PLX_LOSS_DEFAULT : model->recipe.loss;
    plx_loss loss = table->loss = asked ? asked
                                  : before
                                      ? before
                                      : usual_loss(model->pipeline, targets, &options->listener);
    if (!has_classes && loss == PLX_LOSS_MULTI_LABEL && !targets.are_shares)
        return plx_fail(err, PLX_ERR_DATA, "the multi-label loss needs targets from 0 to 1");
    if (!has_classes && loss == PLX_LOSS_POISSON && !targets.are_counts)
        return plx_fail(err, PLX_ERR_DATA,
                        "the poisson loss needs targets of 0 or more, and not all 0");
    const char *fault =
        has_classes != (loss == PLX_LOSS_CROSS_ENTROPY)
            ? (has_classes ? "is for numbers; --model mlp takes it for classes" : "needs classes")
        : before && loss != before && !(plx_has_linear_link(loss) && plx_has_linear_link(before))
            ? "needs other outputs than this model has"
            : NULL;
    if (!fault) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the %s loss %s", plx_loss_row_of(loss)->entry.name,
                    fault);
}

/* The head's ramp gives 0 to 1. A member learns standardised targets, or under the Poisson loss
 * targets over their mean. A target that never changes sign keeps its sign. */
static void scale_number(plx_field *field, summary all, plx_loss loss, float *pair) {
    double margin = all.max > all.min ? range_margin * (all.max - all.min) : 1;
    double low = all.min >= 0 ? fmax(all.min - margin, 0) : all.min - margin;
    double high = all.max <= 0 && low < 0 ? fmin(all.max + margin, 0) : all.max + margin;
    bool is_poisson = loss == PLX_LOSS_POISSON;
    if (is_poisson) low = 0;
    if (!(high - low > 0)) high = low + fabs(low);
    field->center = low;
    field->scale = 1 / (high - low);
    pair[0] = is_poisson ? 0 : (float)((all.mean - low) * field->scale);
    pair[1] = (float)(is_poisson ? fmax(all.mean * field->scale, 1e-20)
                                 : fmax(all.deviation * field->scale, 1e-6));
}

plx_status plx_scale_bag_targets(const plx_bag_table *table, plx_model *model, plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    plx_model_array *array;
    PLX_TRY(plx_model_size_array(model, "targets", false, 2 * pipeline->n_outputs, &array, err));
    for (size_t i = 0; i < array->values.count; i++) array->values.at[i] = (float)(i % 2);
    for (size_t t = 0; t < pipeline->n_targets; t++) {
        plx_field *field = &pipeline->targets[t];
        field->center = 0;
        field->scale = 1;
        if (!field->categories && table->loss != PLX_LOSS_MULTI_LABEL)
            scale_number(field, summarise(table->binding, t), table->loss,
                         array->values.at + 2 * field->first);
    }
    return PLX_OK;
}
