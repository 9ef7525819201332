/* Fitting a prototype model, epoch by epoch. */
#include <inttypes.h>
#include <stdio.h>

#include "core/c_locale.h"
#include "core/names.h"
#include "models/prototypes/kinds/family.h"
#include "plexa/cluster.h"
#include "runtime/float_mode.h"

static plx_status check_options(const plx_model *model, const plx_fit_options *o, plx_error *err) {
    const char *unused = o->rule                                    ? "learning rule"
                         : o->batch                                 ? "batch size"
                         : o->loss                                  ? "choice of loss"
                         : o->patience                              ? "patience"
                         : o->validation || o->validation_share > 0 ? "validation rows"
                         : o->balanced || o->n_class_weights        ? "class weights"
                                                                    : NULL;
    if (!unused) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "a model of the kind %s takes no %s; plexa list models shows what --set takes",
                    model->kind->entry.name, unused);
}

static plx_status apply_settings(plx_model *model, const plx_fit_options *options, plx_error *err) {
    const plx_entry *entry = &model->kind->entry;
    double values[PLX_MOST_SETTINGS];
    memcpy(values, model->parameters, sizeof values);
    PLX_TRY(
        plx_settings_apply(entry, "model", options->settings, options->n_settings, values, err));
    for (size_t i = 0; i < plx_family_of(model)->n_settled; i++)
        if (values[i] != model->parameters[i])
            return plx_fail(err, PLX_ERR_ARGUMENT, "the %s of this %s was settled when it was made",
                            entry->parameters[i].name, entry->name);
    memcpy(model->parameters, values, sizeof values);
    return PLX_OK;
}

static void tell_parameters(const plx_work *w) {
    const plx_entry *entry = &w->model->kind->entry;
    char list[400] = "", text[80];
    plx_c_locale scope = plx_c_locale_enter();
    for (size_t i = 0; i < entry->n_parameters; i++) {
        const char *word = entry->words ? entry->words[i] : NULL, *name = entry->parameters[i].name;
        for (int skipped = 0; word && skipped < w->p[i]; skipped++) word = strchr(word, '|') + 1;
        if (word)
            snprintf(text, sizeof text, "%s=%.*s", name, (int)strcspn(word, "|"), word);
        else
            snprintf(text, sizeof text, "%s=%g", name, w->p[i]);
        if (!isnan(w->p[i])) plx_list_append(list, sizeof list, text);
    }
    plx_c_locale_leave(scope);
    plx_tell(&w->listener, PLX_NOTE, "%s: %s", entry->name, list);
}

/* `finish` waits for the last epoch, but a callback that stops the fit makes this the last. */
static plx_status run_epochs(plx_work *w, const plx_fit_options *options, plx_float_mode callers,
                             plx_error *err) {
    plx_model *model = w->model;
    const plx_family *family = plx_family_of(model);
    plx_checkpoint *at = &model->checkpoint;
    plx_outcome *outcome = &model->recipe.outcome;
    while (*outcome == PLX_RUNNING) {
        plx_epoch result = {0};
        if (!plx_reserve(&at->curve, &at->curve_capacity, at->epoch + 1))
            return plx_fail_memory(err);
        PLX_TRY(family->epoch(w, &result, err));
        at->curve[at->epoch++] = (plx_curve_point){(float)result.loss, NAN};
        model->progress.learned += w->samples.count;
        if (at->epoch == model->recipe.last_epoch)
            *outcome = PLX_FINISHED;
        else if (result.is_final && !options->epochs)
            *outcome = PLX_STOPPED_EARLY;
        plx_model_refresh(model);
        w->version = plx_net_version(model->net);
        plx_float_mode_set(callers);
        bool goes_on = !options->progress || options->progress(options->context, &model->progress);
        plx_flush_denormals();
        if (w->version != plx_net_version(model->net)) PLX_TRY(family->read(w, err));
        if (plx_cluster_any(model->cluster, !goes_on) && *outcome == PLX_RUNNING)
            *outcome = PLX_INTERRUPTED;
    }
    w->samples.order = NULL;
    return family->finish ? family->finish(w, err) : PLX_OK;
}

static plx_status fit(plx_work *w, const plx_fit_options *options, plx_float_mode callers,
                      plx_error *err) {
    plx_model *model = w->model;
    plx_recipe *recipe = &model->recipe;
    uint64_t done = model->checkpoint.epoch;
    bool is_unfinished = (recipe->outcome == PLX_INTERRUPTED || recipe->outcome == PLX_RUNNING) &&
                         done < recipe->last_epoch;
    uint64_t epochs = options->epochs ? plx_min(options->epochs, INT64_MAX - done)
                      : is_unfinished ? recipe->last_epoch - done
                                      : plx_family_of(model)->epochs(w);
    if (options->seed) model->seed = options->seed;
    PLX_TRY(plx_family_of(model)->start(w, model->awaits_scaling, epochs, err));
    tell_parameters(w);
    plx_tell(&w->listener, PLX_NOTE, "rows: %zu to learn from; stop: after epoch %" PRIu64 "%s",
             w->samples.count, done + epochs, options->epochs ? "" : " at the latest");
    model->awaits_scaling = false, model->progress.learned = 0;
    model->checkpoint.count = w->samples.count;
    recipe->last_epoch = done + epochs, recipe->outcome = PLX_RUNNING, recipe->batch = 1;
    return run_epochs(w, options, callers, err);
}

static plx_status prepare(plx_work *w, plx_model *model, const plx_data *data,
                          const plx_fit_options *options, plx_error *err) {
    PLX_TRY(check_options(model, options, err));
    PLX_TRY(apply_settings(model, options, err));
    PLX_TRY(plx_work_open(w, model, options->device,
                          options->threads ? options->threads : PLX_ALL_CORES, err));
    const plx_family *family = plx_family_of(model);
    if (w->is_on_gpu && !(family->fits_on_gpu && family->fits_on_gpu(w)))
        return plx_fail(
            err, PLX_ERR_UNSUPPORTED,
            "this %s learns on the processor only; on a GPU, a som learns with method=batch",
            model->kind->entry.name);
    PLX_TRY(plx_work_bind(w, data, model->pipeline->n_targets > 0, err));
    if (model->awaits_scaling)
        PLX_TRY(plx_pipeline_fit(model->pipeline, w->binding, NULL, 0, &w->listener, err));
    return plx_work_sample(w, err);
}

plx_status plx_family_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                          plx_error *err) {
    plx_work work = {.listener = options->listener};
    plx_status own = prepare(&work, model, data, options, err);
    plx_status status = plx_cluster_agree(model->cluster, own, err);
    if (own == PLX_OK && status == PLX_OK) {
        plx_float_mode callers = plx_flush_denormals();
        status = fit(&work, options, callers, err);
        plx_float_mode_set(callers);
    }
    plx_work_close(&work);
    return status;
}
