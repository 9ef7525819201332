#include "models/class_weights.h"

#include "core/error.h"

/* n / (k n_c), for n rows in k classes of which n_c are in class c. */
static plx_status balance(float *weights, const plx_binding *binding, const uint32_t *rows,
                          size_t count, plx_error *err) {
    size_t n_labels = binding->pipeline->n_outputs;
    size_t *counts = plx_calloc(n_labels, sizeof *counts), n_present = 0;
    if (!counts) return plx_fail_memory(err);
    for (size_t i = 0; i < count; i++) n_present += counts[binding->classes[rows[i]]]++ == 0;
    for (size_t c = 0; c < n_labels; c++)
        if (counts[c]) weights[c] = (float)((double)count / (double)(n_present * counts[c]));
    free(counts);
    return PLX_OK;
}

static plx_status weigh_class(float *weights, const plx_model *model, plx_setting weight,
                              plx_error *err) {
    const plx_model_column *target = model->targets;
    const char *label = weight.name ? weight.name : "";
    char choices[200] = "";
    if (!(weight.value >= 0 && isfinite((float)weight.value)))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the weight of the class \"%.80s\" is %g; it must be 0 or more", label,
                        weight.value);
    const plx_pipeline *pipeline = model->pipeline;
    double place;
    if (plx_read_text(&pipeline->notation, pipeline->targets, label, '.', &place) && place >= 0) {
        weights[(size_t)place] = (float)weight.value;
        return PLX_OK;
    }
    for (size_t c = 0; c < target->n_labels; c++)
        plx_list_append(choices, sizeof choices, target->labels[c]);
    return plx_fail(err, PLX_ERR_ARGUMENT, "there is no class \"%.80s\"; the classes are %s", label,
                    choices);
}

plx_status plx_weigh_classes(float **out, const plx_model *model, const plx_fit_options *options,
                             bool balances, const plx_binding *binding, const uint32_t *rows,
                             size_t count, plx_error *err) {
    size_t n_labels = model->targets->n_labels;
    if (!balances && !options->n_class_weights && !model->class_weights) return PLX_OK;
    if (!plx_is_classifier(model))
        return plx_fail(err, PLX_ERR_ARGUMENT, "class weights need a classification");
    if (options->n_class_weights && (options->balanced || !options->class_weights))
        return plx_fail(err, PLX_ERR_ARGUMENT, "give either balanced classes or their weights");
    float *weights = *out = plx_calloc(n_labels, sizeof *weights);
    if (!weights) return plx_fail_memory(err);
    bool anew = balances || options->n_class_weights;
    for (size_t c = 0; c < n_labels; c++) weights[c] = anew ? 1 : model->class_weights[c];
    for (size_t i = 0; i < options->n_class_weights; i++)
        PLX_TRY(weigh_class(weights, model, options->class_weights[i], err));
    return balances ? balance(weights, binding, rows, count, err) : PLX_OK;
}
