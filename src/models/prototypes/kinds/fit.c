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

typedef struct fit_job {
    plx_work work;
    const plx_fit_options *options;
    plx_float_mode callers_mode;
    uint64_t epochs;
    bool is_edited; /* the callback changed the net */
} fit_job;

static void report(fit_job *job, bool within_epoch) {
    plx_model *model = job->work.model;
    const plx_fit_options *options = job->options;
    plx_model_refresh(model);
    model->progress.position = within_epoch;
    job->work.version = plx_net_version(model->net);
    plx_float_mode_set(job->callers_mode);
    bool keeps_running =
        !options->progress || options->progress(options->context, &model->progress);
    plx_flush_denormals();
    job->is_edited = job->work.version != plx_net_version(model->net);
    if (plx_cluster_any(model->cluster, !keeps_running) && model->recipe.outcome == PLX_RUNNING)
        model->recipe.outcome = PLX_INTERRUPTED;
}

static bool is_wanted(void *context) {
    fit_job *job = context;
    report(job, true);
    return !job->is_edited && job->work.model->recipe.outcome == PLX_RUNNING;
}

/* The model awaits its scaling until its first epoch is whole, so a fit that is stopped before
 * then starts anew. */
static plx_status learn_epoch(fit_job *job, bool starts, plx_epoch *result, plx_error *err) {
    plx_work *w = &job->work;
    const plx_family *family = plx_family_of(w->model);
    if (starts) PLX_TRY(family->start(w, w->model->awaits_scaling, job->epochs, err));
    if (w->poll.stopped) return PLX_OK;
    if (starts) {
        tell_parameters(w);
        plx_tell(&w->listener, PLX_NOTE, "rows: %zu to learn from; stop: after epoch %" PRIu64 "%s",
                 w->samples.count, w->model->recipe.last_epoch,
                 job->options->epochs ? "" : " at the latest");
    }
    return family->epoch(w, result, err);
}

static plx_status run_epochs(fit_job *job, plx_error *err) {
    plx_work *w = &job->work;
    plx_model *model = w->model;
    const plx_family *family = plx_family_of(model);
    plx_checkpoint *at = &model->checkpoint;
    plx_outcome *outcome = &model->recipe.outcome;
    for (bool starts = true; *outcome == PLX_RUNNING;) {
        plx_epoch result = {0};
        if (!plx_reserve(&at->curve, &at->curve_capacity, at->epoch + 1))
            return plx_fail_memory(err);
        /* An epoch that an edit has spoiled is run again unpolled, or it might never end. */
        bool polls = !w->poll.stopped && plx_cluster_size(model->cluster) == 1;
        w->poll = (plx_poll){.is_wanted = polls ? is_wanted : NULL, .context = job};
        w->samples.poll = &w->poll;
        PLX_TRY(learn_epoch(job, starts, &result, err));
        w->samples.poll = NULL;
        w->samples.order = NULL;
        if (!w->poll.stopped) {
            starts = model->awaits_scaling = false;
            at->curve[at->epoch++] = (plx_curve_point){(float)result.loss, NAN};
            model->progress.learned += w->samples.count;
            if (at->epoch == model->recipe.last_epoch)
                *outcome = PLX_FINISHED;
            else if (result.is_final && !job->options->epochs)
                *outcome = PLX_STOPPED_EARLY;
            report(job, false);
        }
        if (w->poll.stopped || job->is_edited) PLX_TRY(family->read(w, err));
    }
    return family->finish && !model->awaits_scaling ? family->finish(w, err) : PLX_OK;
}

static plx_status fit(fit_job *job, plx_error *err) {
    plx_work *w = &job->work;
    plx_model *model = w->model;
    plx_recipe *recipe = &model->recipe, before = *recipe;
    uint64_t done = model->checkpoint.epoch;
    bool is_unfinished = (recipe->outcome == PLX_INTERRUPTED || recipe->outcome == PLX_RUNNING) &&
                         done < recipe->last_epoch;
    job->epochs = job->options->epochs ? plx_min(job->options->epochs, INT64_MAX - done)
                  : is_unfinished      ? recipe->last_epoch - done
                                       : plx_family_of(model)->epochs(w);
    if (job->options->seed) model->seed = job->options->seed;
    model->progress.learned = 0;
    model->checkpoint.count = w->samples.count;
    recipe->last_epoch = done + job->epochs;
    recipe->outcome = PLX_RUNNING;
    recipe->batch = 1;
    plx_status status = run_epochs(job, err);
    if (status != PLX_OK && model->checkpoint.epoch == done) *recipe = before;
    return status;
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
    fit_job job = {.work.listener = options->listener, .options = options};
    plx_status own = prepare(&job.work, model, data, options, err);
    plx_status status = plx_cluster_agree(model->cluster, own, err);
    if (own == PLX_OK && status == PLX_OK) {
        job.callers_mode = plx_flush_denormals();
        status = fit(&job, err);
        plx_float_mode_set(job.callers_mode);
    }
    plx_family_mark_clipping(model);
    plx_work_close(&job.work);
    return status;
}
