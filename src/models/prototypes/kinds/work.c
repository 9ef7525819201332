/* A prototype model's working state, and the checks that its kinds share. */
#include "math/philox.h"
#include "models/prototypes/kinds/family.h"

plx_status plx_work_open(plx_work *w, const plx_model *model, const char *device, int64_t threads,
                         plx_error *err) {
    w->model = (plx_model *)model, w->p = w->model->parameters;
    w->version = plx_net_version(model->net);
    PLX_TRY(plx_pool_create(&w->pool, threads, err));
    PLX_TRY(plx_search_create(&w->search, device, w->pool, err));
    w->contest.gpu = plx_search_gpu(w->search);
    return plx_family_of(model)->read(w, err);
}

plx_status plx_work_bind(plx_work *w, const plx_data *data, bool with_targets, plx_error *err) {
    plx_patterns_destroy(w->patterns);
    plx_binding_destroy(w->binding);
    w->patterns = NULL;
    return plx_binding_create(&w->binding, w->model->pipeline, data, with_targets, &w->listener,
                              err);
}

plx_status plx_work_sample(plx_work *w, plx_error *err) {
    const plx_pipeline *pipeline = w->model->pipeline;
    PLX_TRY(plx_binding_patterns(&w->patterns, w->binding, NULL, 0, NULL, err));
    w->samples = plx_samples_of(w->patterns);
    for (size_t f = 0; plx_family_of(w->model)->keeps_missing && f < pipeline->n_features; f++)
        if (pipeline->features[f].flags_missing) w->samples.gaps = pipeline;
    return PLX_OK;
}

void plx_work_close(plx_work *w) {
    plx_search_destroy(w->search);
    plx_pool_destroy(w->pool);
    plx_patterns_destroy(w->patterns);
    plx_binding_destroy(w->binding);
    plx_contest_free(&w->contest);
    plx_artmap_free(&w->artmap);
    plx_art2_free(&w->art2);
    plx_floats_free(&w->scratch);
    free(w->order);
    free(w->winners);
}

plx_status plx_work_shuffle(plx_work *w, plx_error *err) {
    if (!w->order && !(w->order = plx_calloc(w->samples.count, sizeof *w->order)))
        return plx_fail_memory(err);
    for (size_t i = 0; i < w->samples.count; i++) w->order[i] = (uint32_t)i;
    plx_shuffle_epoch(w->order, w->samples.count, w->model->seed, w->model->checkpoint.epoch);
    w->samples.order = w->order;
    return PLX_OK;
}

plx_status plx_work_read_layers(plx_work *w, size_t n_inputs, size_t n_outputs, plx_error *err) {
    const plx_net *net = w->model->net;
    const char *kind = w->model->kind->entry.name;
    if (net->n_inputs != n_inputs || net->n_outputs != n_outputs)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "the net has %zu inputs and %zu outputs, but this %s needs %zu and %zu",
                        net->n_inputs, net->n_outputs, kind, n_inputs, n_outputs);
    return plx_contest_read(&w->contest, net, kind, err);
}

plx_status plx_work_reserve(plx_work *w, size_t n_floats, plx_error *err) {
    w->scratch.count = 0;
    return plx_floats_resize(&w->scratch, n_floats) ? PLX_OK : plx_fail_memory(err);
}

plx_status plx_family_check_options(const plx_model *model, const plx_model_options *options,
                                    bool needs_classes, plx_error *err) {
    const char *kind = model->kind->entry.name;
    if (options->hidden || options->activation)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a model of the kind %s has no layers or activation to choose; plexa list "
                        "models shows what --set takes",
                        kind);
    if (options->weight)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a model of the kind %s does not weigh rows", kind);
    if (needs_classes && !plx_is_classifier(model))
        return plx_fail(
            err, PLX_ERR_DATA,
            "a model of the kind %s learns classes, but the target is taken for numbers; "
            "if they stand for classes, give --task classification",
            kind);
    return PLX_OK;
}

plx_status plx_resolve_count(plx_model *model, size_t index, double fallback, size_t *count,
                             plx_error *err) {
    double *value = &model->parameters[index];
    if (isnan(*value)) *value = fallback;
    if (*value != floor(*value))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the %s of %s must be a whole number, not %g",
                        model->kind->entry.parameters[index].name, model->kind->entry.name, *value);
    *count = (size_t)*value;
    return PLX_OK;
}

double plx_round_digits(double value, int digits) {
    double factor = value > 0 ? pow(10, digits - 1 - floor(log10(value))) : 1;
    return round(value * factor) / factor;
}

void plx_family_mark_clipping(plx_model *model) {
    plx_pipeline *pipeline = model->pipeline;
    for (size_t f = 0; f < pipeline->n_features; f++)
        pipeline->features[f].is_clipped =
            plx_family_of(model)->clips_inputs && !model->awaits_scaling && !pipeline->projection;
}

plx_status plx_family_check(const plx_model *model, plx_error *err) {
    if (model->net->n_inputs >= model->pipeline->n_inputs) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the net has %zu inputs, but the columns need %zu",
                    model->net->n_inputs, model->pipeline->n_inputs);
}

plx_status plx_family_check_export(const plx_model *model, const char *format, plx_error *err) {
    const plx_family *family = plx_family_of(model);
    const char *lack = "its search for a winner";
    if (!strcmp(format, "plexa") || !strcmp(format, "c") || !strcmp(format, "dot") ||
        family->is_feed_forward)
        return PLX_OK;
    if (!strcmp(format, "snns")) lack = family->snns_lacks ? family->snns_lacks(model) : NULL;
    if (!lack) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED, "this %s cannot be written as %s, which lacks %s",
                    model->kind->entry.name, format, lack);
}
