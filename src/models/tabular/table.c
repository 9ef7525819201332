/* The rows as every bag takes them. */
#include "core/error.h"
#include "data/column_kinds.h"
#include "models/class_weights.h"
#include "models/stopping.h"
#include "models/tabular/tabular.h"
#include "train/losses.h"

/* Of the targets' range, how far a prediction may lie beyond it. */
static const double range_margin = 0.25;

typedef struct span {
    double least, most;
    bool is_binary;
} span;

static span span_of(const plx_binding *binding, size_t target) {
    span all = {INFINITY, -INFINITY, true};
    for (size_t i = 0; i < binding->n_rows; i++) {
        double y = plx_table_cell(binding->data, binding->rows[i], binding->targets[target].column);
        all = (span){fmin(all.least, y), fmax(all.most, y), all.is_binary && (y == 0 || y == 1)};
    }
    return all;
}

static plx_status choose_loss(plx_bag_table *table, const plx_model *model, plx_loss asked,
                              plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    bool classifies = plx_is_classifier(model), are_labels = !classifies, are_counts = !classifies;
    bool are_shares = !classifies;
    if (asked && !plx_loss_row_of(asked))
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a loss", (int)asked);
    for (size_t t = 0; !classifies && t < pipeline->n_targets; t++) {
        span targets = span_of(table->binding, t);
        are_labels &= targets.is_binary;
        are_shares &= targets.least >= 0 && targets.most <= 1;
        are_counts &= targets.least >= 0 && targets.most > 0;
    }
    plx_loss before = model->awaits_scaling ? PLX_LOSS_DEFAULT : model->recipe.loss;
    plx_loss loss = table->loss = asked                                   ? asked
                                  : before                                ? before
                                  : classifies                            ? PLX_LOSS_CROSS_ENTROPY
                                  : are_labels && pipeline->n_targets > 1 ? PLX_LOSS_MULTI_LABEL
                                                                          : PLX_LOSS_SQUARED;
    if (!classifies && loss == PLX_LOSS_MULTI_LABEL && !are_shares)
        return plx_fail(err, PLX_ERR_DATA, "the multi-label loss needs targets from 0 to 1");
    if (!classifies && loss == PLX_LOSS_POISSON && !are_counts)
        return plx_fail(err, PLX_ERR_DATA,
                        "the poisson loss needs targets of 0 or more, and not all 0");
    const char *fault =
        classifies != (loss == PLX_LOSS_CROSS_ENTROPY)
            ? (classifies ? "is for numbers; --model mlp takes it for classes" : "needs classes")
        : before && loss != before && !(plx_has_linear_link(loss) && plx_has_linear_link(before))
            ? "needs other outputs than this model has"
            : NULL;
    if (!fault) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the %s loss %s", plx_loss_row_of(loss)->entry.name,
                    fault);
}

/* The head's ramp gives 0 to 1, and a member learns standardised targets. A target that never
 * changes sign keeps its sign. */
static plx_status scale_targets(const plx_bag_table *table, plx_model *model, plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    plx_model_array *array;
    PLX_TRY(plx_model_size_array(model, "targets", false, 2 * pipeline->n_outputs, &array, err));
    float *pair = array->values.at;
    for (size_t k = 0; k < pipeline->n_outputs; k++, pair += 2) {
        pair[0] = 0;
        pair[1] = 1;
        if (plx_is_classifier(model)) continue;
        plx_field *field = &pipeline->targets[k];
        span all = span_of(table->binding, k);
        double mean = 0, squares = 0, n = (double)table->binding->n_rows;
        double margin = all.most > all.least ? range_margin * (all.most - all.least) : 1;
        double low = all.least >= 0 ? fmax(all.least - margin, 0) : all.least - margin;
        double high = all.most <= 0 && low < 0 ? fmin(all.most + margin, 0) : all.most + margin;
        bool is_linear = plx_has_linear_link(table->loss);
        if (is_linear && !(high - low > 0)) high = low + fabs(low);
        for (size_t i = 0; i < table->binding->n_rows; i++) {
            double y = plx_table_cell(table->binding->data, table->binding->rows[i],
                                      table->binding->targets[k].column);
            double unit = is_linear ? (y - low) / (high - low) : y, step = unit - mean;
            mean += step / (double)(i + 1);
            squares += step * (unit - mean);
        }
        field->center = is_linear ? low : 0;
        field->scale = is_linear                         ? 1 / (high - low)
                       : table->loss == PLX_LOSS_POISSON ? 1 / mean
                                                         : 1;
        if (!is_linear) continue;
        pair[0] = (float)mean;
        pair[1] = (float)fmax(sqrt(squares / n), 1e-6);
    }
    return PLX_OK;
}

static plx_status encode(plx_patterns **out, plx_binding *binding, const plx_bag_table *table,
                         const plx_model *model, plx_error *err) {
    binding->most_copied = SIZE_MAX;
    binding->needs_copy = true;
    PLX_TRY(plx_binding_patterns(out, binding, NULL, 0, table->class_weights, err));
    const float *pairs = plx_model_find_array(model, "targets")->values.at;
    float *targets = (float *)(*out)->rows.targets; /* the set's own copy */
    size_t width = model->pipeline->n_outputs;
    for (size_t i = 0; targets && i < (*out)->rows.count * width; i++)
        targets[i] = (targets[i] - pairs[i % width * 2]) / pairs[i % width * 2 + 1];
    return PLX_OK;
}

/* The weighted quantile of one output's targets, by bisection. */
static double find_quantile(const plx_rows *rows, size_t k, double share, double total) {
    double low = -1e6, high = 1e6;
    for (int step = 0; step < 44; step++) {
        double middle = (low + high) / 2, below = 0;
        for (size_t i = 0; i < rows->count; i++)
            below += rows->targets[i * rows->n_outputs + k] <= middle ? plx_row_weight(rows, i) : 0;
        *(below < share * total ? &low : &high) = middle;
    }
    return high;
}

static plx_status find_constant(plx_bag_table *table, const plx_model *model, plx_error *err) {
    const plx_rows *rows = &table->set->rows;
    size_t width = rows->n_outputs;
    double *sums = plx_arena_alloc(&table->owned, width, sizeof *sums), total = 0;
    table->constant = plx_arena_alloc(&table->owned, width, sizeof *table->constant);
    if (table->owned.failed) return plx_fail_memory(err);
    for (size_t i = 0; i < rows->count; i++) {
        double weight = plx_row_weight(rows, i);
        total += weight;
        if (rows->classes) sums[rows->classes[i]] += weight;
        for (size_t k = 0; rows->targets && k < width; k++)
            sums[k] += weight * rows->targets[i * width + k];
    }
    if (!(total > 0)) return plx_fail(err, PLX_ERR_DATA, "every row has a weight of 0");
    double least = 0.1 / (double)rows->count;
    for (size_t k = 0; k < width; k++) {
        double mean = sums[k] / total, logit = log(fmax(mean, least));
        if (table->loss == PLX_LOSS_MULTI_LABEL) logit -= log(fmax(1 - mean, least));
        if (plx_has_linear_link(table->loss)) logit = mean;
        if (table->loss == PLX_LOSS_ABSOLUTE || table->loss == PLX_LOSS_QUANTILE)
            logit = find_quantile(
                rows, k,
                table->loss == PLX_LOSS_QUANTILE ? model->parameters[TABULAR_QUANTILE] : 0.5,
                total);
        table->constant[k] = (float)logit;
    }
    return PLX_OK;
}

plx_status plx_bag_table_open(plx_bag_table *table, plx_model *model, const plx_data *data,
                              const plx_fit_options *options, plx_error *err) {
    const plx_listener *listener = &options->listener;
    *table = (plx_bag_table){.share = options->validation_share ? options->validation_share
                                                                : model->recipe.validation_share};
    if (!options->validation_share && model->checkpoint.scalars[TABULAR_HOLDS_NONE] > 0)
        table->share = -1;
    if (!(table->share < 1) || (options->validation && options->validation_share > 0))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "give either validation rows, or a share of the rows that is below 1");
    PLX_TRY(plx_binding_create(&table->binding, model->pipeline, data, true, listener, err));
    if (options->validation)
        PLX_TRY(plx_binding_create(&table->validation_binding, model->pipeline, options->validation,
                                   true, listener, err));
    const plx_binding *binding = table->binding;
    if (!table->share && binding->n_rows < 100 && !plx_can_cross_validate(binding))
        table->share = -1;
    PLX_TRY(choose_loss(table, model, options->loss, err));
    table->balances = options->balanced || (model->recipe.balanced && !options->n_class_weights);
    PLX_TRY(plx_weigh_classes(&table->class_weights, model, options, table->balances, binding,
                              binding->rows, binding->n_rows, err));
    if (model->awaits_scaling) {
        PLX_TRY(plx_pipeline_fit(model->pipeline, binding, NULL, 0, listener, err));
        PLX_TRY(scale_targets(table, model, err));
    }
    PLX_TRY(encode(&table->set, table->binding, table, model, err));
    if (options->validation)
        PLX_TRY(encode(&table->validation, table->validation_binding, table, model, err));
    return find_constant(table, model, err);
}

void plx_bag_table_close(plx_bag_table *table) {
    plx_patterns_destroy(table->set);
    plx_patterns_destroy(table->validation);
    plx_binding_destroy(table->binding);
    plx_binding_destroy(table->validation_binding);
    if (!table->has_lent_weights) free(table->class_weights);
    plx_arena_free(&table->owned);
}
