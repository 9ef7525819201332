/* A prototype model as the learner of a training loop. */
#include <inttypes.h>
#include <stdio.h>

#include "core/c_locale.h"
#include "core/names.h"
#include "models/prototypes/kinds/family.h"
#include "plexa/cluster.h"
#include "runtime/float_mode.h"

static plx_status check_options(const plx_model *model, const plx_fit_options *o, plx_error *err) {
    const char *unused = o->rule                                    ? "optimizer"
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
    double values[PLX_MAX_SETTINGS];
    memcpy(values, model->parameters, sizeof values);
    PLX_TRY(
        plx_settings_apply(entry, "model", options->settings, options->n_settings, values, err));
    for (size_t i = 0; i < plx_family_of(model)->n_fixed; i++)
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
    plx_loop loop;
    uint64_t epochs;
    bool has_started;
    bool is_edited; /* the callback changed the net */
} fit_job;

static plx_status publish(void *self, plx_error *err) {
    fit_job *job = self;
    plx_model *model = job->work.model;
    (void)err;
    plx_model_refresh(model);
    model->progress.position = !job->loop.is_between_epochs;
    job->work.version = plx_net_version(model->net);
    return PLX_OK;
}

/* Within an epoch, an edit stops it first. */
static plx_status follow(void *self, plx_error *err) {
    fit_job *job = self;
    plx_work *w = &job->work;
    job->is_edited = w->version != plx_net_version(w->model->net);
    if (!job->is_edited || !job->loop.is_between_epochs) return PLX_OK;
    return plx_family_of(w->model)->read(w, err);
}

static bool is_wanted(void *context) {
    fit_job *job = context;
    return plx_loop_report(&job->loop, NULL) == PLX_OK && !job->is_edited &&
           job->work.model->recipe.outcome == PLX_RUNNING;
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

static plx_status learn(void *self, plx_epoch_end *end, plx_error *err) {
    fit_job *job = self;
    plx_work *w = &job->work;
    plx_model *model = w->model;
    plx_epoch result = {0};
    /* An epoch that an edit has spoiled is run again unpolled, or it might never end. */
    bool polls = !w->poll.stopped && plx_cluster_size(model->cluster) == 1;
    w->poll = (plx_poll){.is_wanted = polls ? is_wanted : NULL, .context = job};
    w->samples.poll = &w->poll;
    PLX_TRY(learn_epoch(job, !job->has_started, &result, err));
    w->samples.poll = NULL;
    w->samples.order = NULL;
    if (w->poll.stopped) return plx_family_of(model)->read(w, err);
    job->has_started = true;
    model->awaits_scaling = false;
    model->progress.learned += w->samples.count;
    *end = (plx_epoch_end){true, result.is_final && !job->options->epochs, result.loss, NAN};
    return PLX_OK;
}

static plx_status run_epochs(fit_job *job, plx_error *err) {
    static const plx_learner learner = {.learn = learn, .publish = publish, .follow = follow};
    plx_model *model = job->work.model;
    const plx_family *family = plx_family_of(model);
    job->loop = plx_model_loop(model, &learner, job, job->options);
    plx_status status = plx_loop_run(&job->loop, err);
    if (status == PLX_OK && family->finish && !model->awaits_scaling)
        status = family->finish(&job->work, err);
    plx_float_mode_set(job->loop.callers_mode);
    return status;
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
    if (w->contest.gpu && !(family->fits_on_gpu && family->fits_on_gpu(w)))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "this %s learns on the processor only; a GPU takes an rbf, and a som whose "
                        "method is online or batch",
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
    if (own == PLX_OK && status == PLX_OK) status = fit(&job, err);
    plx_family_mark_clipping(model);
    plx_work_close(&job.work);
    return status;
}
