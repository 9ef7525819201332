#include "models/many/metrics.h"

#include "core/error.h"
#include "core/names.h"
#include "models/model.h"

enum { CLASSES = 1, NUMBERS = 2, MULTI_LABEL = 4, QUANTILE = 8, MIXED = 16 };

static const struct metric {
    const char *name;
    unsigned suits;
    bool is_loss, needs_variety; /* the last: it is undefined if all targets are equal */
} metrics[] = {
    {.name = "accuracy", .suits = CLASSES},
    {.name = "balanced_accuracy", .suits = CLASSES},
    {.name = "log_loss", .suits = CLASSES | MULTI_LABEL, .is_loss = true},
    {.name = "auc", .suits = CLASSES | MULTI_LABEL, .needs_variety = true},
    {.name = "average_precision", .suits = CLASSES | MULTI_LABEL, .needs_variety = true},
    {.name = "brier", .suits = CLASSES | MULTI_LABEL, .is_loss = true},
    {.name = "subset_accuracy", .suits = MULTI_LABEL},
    {.name = "hamming_loss", .suits = MULTI_LABEL, .is_loss = true},
    {.name = "f1", .suits = MULTI_LABEL, .needs_variety = true},
    {.name = "rmse", .suits = NUMBERS, .is_loss = true},
    {.name = "mae", .suits = NUMBERS, .is_loss = true},
    {.name = "max_error", .suits = NUMBERS, .is_loss = true},
    {.name = "r2", .suits = NUMBERS, .needs_variety = true},
    {.name = "loss", .suits = MIXED, .is_loss = true},
    {.name = "pinball", .suits = QUANTILE, .is_loss = true},
};

static const struct metric *named(const char *name) {
    for (size_t i = 0; name && i < PLX_COUNT_OF(metrics); i++)
        if (plx_same_name(name, metrics[i].name)) return &metrics[i];
    return NULL;
}

plx_status plx_metric_find(const char **metric, const char *name, const plx_model *model,
                           plx_loss loss, plx_error *err) {
    unsigned suits = plx_is_classifier(model) ? CLASSES : NUMBERS;
    if (model->pipeline->task == PLX_TASK_MIXED) suits = MIXED;
    if (loss == PLX_LOSS_QUANTILE) suits |= QUANTILE;
    if (loss == PLX_LOSS_MULTI_LABEL && model->info.n_targets > 1) suits |= MULTI_LABEL;
    const struct metric *found = named(name);
    if (found && found->suits & suits) {
        *metric = found->name;
        return PLX_OK;
    }
    char choices[200] = "";
    for (size_t i = 0; i < PLX_COUNT_OF(metrics); i++)
        if (metrics[i].suits & suits) plx_list_append(choices, sizeof choices, metrics[i].name);
    return plx_fail(err, PLX_ERR_ARGUMENT, "this model has no metric \"%.60s\"; it has %s", name,
                    choices);
}

/* The median has the least absolute error, and the likeliest class under even priors the best
 * balanced accuracy. The other scores are best at the mean, or at the true probabilities. */
plx_status plx_metric_apply(plx_fit_options *options, const plx_model *model, plx_error *err) {
    const struct metric *found = named(options->metric);
    bool is_first = model->awaits_scaling && !options->loss;
    if (!options->metric) return PLX_OK;
    if (!model->pipeline->n_targets)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a metric needs a model with a target");
    if (found && is_first && model->pipeline->task == PLX_TASK_REGRESSION)
        options->loss = !strcmp(found->name, "mae") ? PLX_LOSS_ABSOLUTE
                        : found->suits == QUANTILE  ? PLX_LOSS_QUANTILE
                        : found->suits & MULTI_LABEL && model->info.n_targets > 1
                            ? PLX_LOSS_MULTI_LABEL
                            : PLX_LOSS_DEFAULT;
    if (found && !strcmp(found->name, "balanced_accuracy") && !options->n_class_weights)
        options->balanced = plx_is_classifier(model);
    return plx_metric_find(&options->metric, options->metric, model,
                           options->loss ? options->loss : model->recipe.loss, err);
}

const char *plx_metric_name(const char *name) {
    const struct metric *found = named(name);
    return found && found->suits != QUANTILE ? found->name : NULL;
}

bool plx_metric_is_loss(const char *metric) {
    const struct metric *found = named(metric);
    return found && found->is_loss;
}

plx_status plx_metric_check_defined(const char *metric, plx_error *err) {
    const struct metric *found = named(metric);
    if (!found || !found->needs_variety) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "%s is undefined on a fold whose targets are all equal; use fewer folds",
                    metric);
}
