/* From a stack to a perceptron. */
#include "core/names.h"
#include "core/options.h"
#include "models/rbm/rbm.h"
#include "plexa/rbm.h"

static bool is_same_column(const plx_field *a, const plx_field *b) {
    if (!plx_same_name(a->name, b->name) || a->width != b->width ||
        a->n_categories != b->n_categories)
        return false;
    for (size_t c = 0; c < a->n_categories; c++)
        if (strcmp(a->categories[c], b->categories[c]) != 0) return false;
    return true;
}

/* The targets' scaling is measured now, and the inputs' is the stack's. */
static plx_status take_scaling(plx_model *model, const plx_pipeline *theirs, const plx_data *data,
                               plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    plx_binding *binding;
    if (pipeline->projection)
        return plx_fail(
            err, PLX_ERR_ARGUMENT,
            "an mlp from an rbm reads the columns as that rbm does, without PCA or its kin");
    if (pipeline->n_features != theirs->n_features)
        return plx_fail(err, PLX_ERR_DATA,
                        "the rbm has %zu input columns, but the data leaves %zu beside the target",
                        theirs->n_features, pipeline->n_features);
    for (size_t f = 0; f < theirs->n_features; f++)
        if (!is_same_column(&pipeline->features[f], &theirs->features[f]))
            return plx_fail(err, PLX_ERR_DATA,
                            "the rbm's input %zu is \"%.80s\", and \"%.80s\" differs from it in "
                            "name, categories or missing values",
                            f + 1, theirs->features[f].name, pipeline->features[f].name);
    PLX_TRY(plx_binding_create(&binding, pipeline, data, true, NULL, err));
    plx_status status = plx_pipeline_fit(pipeline, binding, NULL, 0, NULL, err);
    plx_binding_destroy(binding);
    for (size_t f = 0; f < theirs->n_features; f++) {
        plx_field *field = &pipeline->features[f];
        field->center = theirs->features[f].center, field->scale = theirs->features[f].scale;
        field->fill = theirs->features[f].fill;
    }
    pipeline->scaling = theirs->scaling, model->awaits_scaling = false;
    return status;
}

static void take_weights(plx_net *net, const plx_net *stack) {
    for (size_t b = 0; b < stack->n_bundles; b++) {
        const plx_bundle *from = &stack->bundles[b];
        memcpy(plx_param(&net->weights, net->bundles[b].first),
               plx_param(&stack->weights, from->first), plx_bundle_size(from) * sizeof(float));
        for (const plx_unit *u = from->targets; u < from->targets + from->n_targets; u++)
            *plx_param(&net->weights, net->units[*u].bias) =
                *plx_param(&stack->weights, stack->units[*u].bias);
    }
}

plx_status plx_rbm_unfold(plx_model **out, const plx_model *stack, const plx_data *data,
                          const plx_model_options *given, plx_error *err) {
    plx_model_options options;
    size_t hidden[PLX_MAX_MACHINES];
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_rbm_check_model(stack, err));
    if (options.hidden || options.activation || options.scaling ||
        (options.kind && !plx_same_name(options.kind, "mlp")))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "an mlp from an rbm has that rbm's layers, activation and scaling");
    for (size_t b = 0; b < stack->net->n_bundles; b++) hidden[b] = stack->net->bundles[b].n_targets;
    const plx_cluster *cluster = options.cluster; /* the weights are copied whole, so not spread */
    options.cluster = NULL;
    options.hidden = hidden, options.n_hidden = stack->net->n_bundles,
    options.activation = "logistic";
    PLX_TRY(plx_model_create(out, data, &options, err));
    plx_status status = take_scaling(*out, stack->pipeline, data, err);
    if (status != PLX_OK) {
        plx_model_destroy(*out);
        *out = NULL;
        return status;
    }
    (*out)->cluster = cluster;
    take_weights((*out)->net, stack->net);
    plx_model_refresh(*out);
    if (stack->parameters[RBM_THRESHOLD])
        plx_tell(&options.listener, PLX_NOTE,
                 "the mlp sees the inputs without the rbm's threshold");
    return PLX_OK;
}
