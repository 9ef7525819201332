/* The probability above which a two-class model predicts a label. */
#include "core/error.h"
#include "models/model.h"

plx_status plx_model_set_threshold(plx_model *model, const char *label, double threshold,
                                   plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    if (!plx_is_classifier(model))
        return plx_fail(err, PLX_ERR_ARGUMENT, "a threshold needs a classifier");
    const plx_field *target = pipeline->targets;
    if (target->n_categories != 2)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a threshold needs two classes, but \"%.60s\" has %zu", target->name,
                        target->n_categories);
    if (!(threshold > 0 && threshold < 1))
        return plx_fail(err, PLX_ERR_ARGUMENT, "a threshold lies between 0 and 1, unlike %g",
                        threshold);
    double place = 1;
    if (label) plx_read_text(&pipeline->notation, target, label, '.', &place);
    if (!(place >= 0))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "\"%.60s\" is no label; they are \"%.60s\" and \"%.60s\"", label,
                        target->categories[0], target->categories[1]);
    if (!pipeline->decision_weights)
        pipeline->decision_weights = plx_arena_alloc(&pipeline->owned, 2, sizeof(double));
    if (!pipeline->decision_weights) return plx_fail_memory(err);
    /* p > t exactly if (1 - t) p > t (1 - p). */
    pipeline->decision_weights[(size_t)place] = 1 - threshold;
    pipeline->decision_weights[1 - (size_t)place] = threshold;
    plx_model_refresh(model);
    return PLX_OK;
}
