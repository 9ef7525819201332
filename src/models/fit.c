/* Fitting a model: from a table to patterns, then one run of a trainer. */
#include <math.h>
#include <string.h>

#include "backend/devices.h"
#include "core/error.h"
#include "core/options.h"
#include "models/class_weights.h"
#include "models/growth.h"
#include "models/many/metrics.h"
#include "models/objective.h"
#include "models/output_range.h"
#include "models/recipe.h"
#include "models/resume.h"
#include "models/split.h"
#include "models/stopping.h"
#include "train/trainer.h"

/* The model stays as it was until all of this is ready. */
typedef struct fit {
    plx_model *model;
    plx_fit_options options;
    plx_recipe recipe;
    uint64_t seed;
    float *class_weights;
    plx_binding *binding, *validation_binding;
    plx_split split;
    plx_patterns *training, *validation;
    plx_trainer *trainer;
    bool has_set_outputs; /* which is undone if the rest fails */
} fit;

/* An untrained net that Plexa built gets the output activation of its loss. */
static plx_status suit_outputs(fit *job, plx_error *err) {
    const plx_model *model = job->model;
    const char *wanted = plx_loss_outputs(job->recipe.loss);
    job->has_set_outputs = !model->recipe.rule && model->kind->build &&
                           strcmp(wanted, "identity") != 0 &&
                           plx_outputs_are(model->net, "identity");
    return job->has_set_outputs ? plx_set_outputs(model->net, wanted, err) : PLX_OK;
}

static plx_status make_trainer(fit *job, plx_error *err) {
    const plx_model *model = job->model;
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = job->recipe.rule,
                                   .settings = job->recipe.settings,
                                   .n_settings = job->recipe.n_settings,
                                   .batch = job->recipe.batch,
                                   .loss = job->recipe.loss,
                                   .seed = job->seed,
                                   .device = job->options.device,
                                   .threads = job->options.threads,
                                   .cluster = job->model->cluster,
                                   .precision = job->options.precision};
    plx_trainer_extras extras = {.team = model->team};
    PLX_TRY(plx_trainer_create_with(&job->trainer, model->net, &options, &extras, err));
    /* A schedule counts the epochs since its optimizer's first step. */
    bool is_resumed = model->recipe.rule && strcmp(model->recipe.rule, job->recipe.rule) == 0;
    plx_trainer_expect(job->trainer,
                       job->recipe.last_epoch - (is_resumed ? 0 : model->checkpoint.epoch));
    plx_recipe_record(&job->recipe, plx_trainer_get_options(job->trainer));
    return PLX_OK;
}

static plx_status cut(const fit *job, plx_patterns **out, const plx_binding *binding,
                      const uint32_t *rows, size_t count, plx_error *err) {
    const plx_serial *serial = job->model->kind->serial;
    return serial ? serial->patterns(out, job->model, binding, rows, count, job->class_weights, err)
                  : plx_binding_patterns(out, binding, rows, count, job->class_weights, err);
}

static plx_status split_rows(fit *job, plx_error *err) {
    const plx_serial *serial = job->model->kind->serial;
    double share = job->recipe.validation_share;
    if (!serial && job->trainer->method.timing.recurrence) {
        /* The rows are one sequence, so its end is held out. */
        PLX_TRY(plx_split_rows(&job->split, job->binding, share, job->seed, err));
        memcpy(job->split.training, job->binding->rows, job->binding->n_rows * sizeof(uint32_t));
        return PLX_OK;
    }
    return serial ? serial->split(&job->split, job->model, job->binding, share,
                                  &job->options.listener, err)
                  : plx_split_rows(&job->split, job->binding, share, job->seed, err);
}

static plx_status make_patterns(fit *job, plx_error *err) {
    plx_model *model = job->model;
    const plx_split *split = &job->split;
    const plx_listener *listener = &job->options.listener;
    if (job->options.validation)
        PLX_TRY(plx_binding_create(&job->validation_binding, model->pipeline,
                                   job->options.validation, true, listener, err));
    if (model->awaits_scaling) {
        PLX_TRY(plx_pipeline_fit(model->pipeline, job->binding, split->training, split->n_training,
                                 listener, err));
        plx_scale_targets_for(model->pipeline, job->recipe.loss);
    }
    if (model->kind->serial)
        PLX_TRY(model->kind->serial->measure(model, job->binding, job->recipe.validation_share,
                                             listener, err));
    PLX_TRY(plx_check_targets_for(job->binding, job->recipe.loss, err));
    PLX_TRY(plx_check_targets_for(job->validation_binding, job->recipe.loss, err));
    PLX_TRY(cut(job, &job->training, job->binding, split->training, split->n_training, err));
    if (job->validation_binding)
        return cut(job, &job->validation, job->validation_binding, NULL, 0, err);
    if (split->n_held_out)
        return cut(job, &job->validation, job->binding, split->held_out, split->n_held_out, err);
    return PLX_OK;
}

static plx_status prepare(fit *job, const plx_data *data, plx_error *err) {
    const plx_model *model = job->model;
    const plx_listener *listener = &job->options.listener;
    job->seed = job->options.seed ? job->options.seed : model->seed;

    PLX_TRY(plx_binding_create(&job->binding, model->pipeline, data, true, listener, err));
    PLX_TRY(plx_recipe_resolve(&job->recipe, model, &job->options, job->binding->n_rows, err));
    if (model->recipe.validation_share > 0 && job->recipe.validation_share > 0 &&
        job->seed != model->seed && !model->kind->serial)
        plx_tell(listener, PLX_WARNING,
                 "a new seed holds out other rows, which the model has learned from; the "
                 "validation loss will look too good");
    PLX_TRY(suit_outputs(job, err));
    PLX_TRY(make_trainer(job, err));
    job->binding->pool = job->trainer->pool;
    job->binding->shared = model->shared;
    PLX_TRY(split_rows(job, err));
    PLX_TRY(plx_weigh_classes(&job->class_weights, model, &job->options, job->recipe.balanced,
                              job->binding, job->split.training, job->split.n_training, err));
    PLX_TRY(make_patterns(job, err));
    PLX_TRY(plx_check_output_range(model, job->binding, listener, err));
    if (job->validation)
        plx_tell(listener, PLX_NOTE, "rows: %zu to learn from, %zu for validation",
                 job->split.n_training,
                 job->validation_binding ? job->validation_binding->n_rows : job->split.n_held_out);
    else
        plx_tell(listener, PLX_NOTE, "rows: %zu to learn from", job->split.n_training);
    const plx_process_grid *grid = model->net->grid;
    if (plx_cluster_size(model->cluster) > 1)
        plx_tell(listener, PLX_NOTE, "grid: %zux%zux%zu ranks, as copies by rows by columns",
                 grid ? grid->copies.size : plx_cluster_size(model->cluster),
                 grid ? grid->rows.size : 1, grid ? grid->columns.size : 1);
    if (!plx_can_shrink(model, job->recipe.loss) ||
        (isnan(job->recipe.shrinkage) && !job->validation && !plx_can_cross_validate(job->binding)))
        job->recipe.shrinkage = 0;
    plx_recipe_tell(&job->recipe, job->validation != NULL, listener);
    return PLX_OK;
}

/* Other programs save untrained nets with every weight 0, from which hidden units never learn. */
static plx_status break_symmetry(const fit *job, plx_error *err) {
    plx_net *net = job->model->net;
    if (job->model->recipe.rule || net->grid) return PLX_OK;
    for (plx_link link = 0; (link = plx_net_next_link(net, link));)
        if (*plx_param(&net->weights, (plx_address)(link - 1)) != 0) return PLX_OK;
    plx_tell(&job->options.listener, PLX_NOTE, "all weights were 0, so new ones were drawn");
    return plx_net_randomize(net, job->seed, 1, err);
}

/* Tells how the net does on the validation rows, and shrinks it if the recipe says so. */
static plx_status compare_with_constant(const fit *job, const double *constant, plx_error *err) {
    plx_model *model = job->model;
    double shrinkage = model->recipe.shrinkage;
    if (job->validation) {
        plx_held_out sums = {0};
        PLX_TRY(plx_held_out_add(&sums, model, model->net, constant, job->validation, &job->options,
                                 err));
        size_t step = isnan(shrinkage) ? plx_held_out_choose(&sums, 1, model).step : 0;
        shrinkage = (double)step / PLX_SHRINKAGE_STEPS;
        if (step)
            plx_tell(&job->options.listener, PLX_NOTE,
                     "validation chose a shrinkage of %g towards a constant", shrinkage);
        plx_held_out_tell(&sums, step, model, &job->options.listener);
    }
    if (shrinkage > 0) PLX_TRY(plx_shrink(model->net, constant, shrinkage, err));
    model->checkpoint_version = plx_net_version(model->net);
    model->recipe.shrinkage = 0;
    return PLX_OK;
}

static plx_status finish(const fit *job, plx_error *err) {
    plx_model *model = job->model;
    double *constant;
    if (model->recipe.outcome == PLX_INTERRUPTED || model->kind != &plx_mlp_kind ||
        !plx_can_shrink(model, model->recipe.loss) ||
        (!job->validation && model->recipe.shrinkage == 0))
        return PLX_OK;
    plx_status status =
        plx_best_constant(&constant, model->pipeline, model->recipe.loss,
                          plx_recipe_objective(&model->recipe, false), job->training, err);
    if (status == PLX_OK) status = compare_with_constant(job, constant, err);
    free(constant);
    return plx_cluster_agree(model->cluster, status, err);
}

static plx_status train(const fit *job, bool keeps_best_net, plx_error *err) {
    plx_model *model = job->model;
    if (isnan(model->recipe.shrinkage) && !job->validation && !model->checkpoint.epoch) {
        PLX_TRY(plx_choose_stop(model, job->binding, &job->options, err));
        model->progress.learned = 0;
        if (model->recipe.outcome == PLX_INTERRUPTED) return PLX_OK;
    }
    plx_run_options options = {.struct_size = sizeof options,
                               .epochs = model->recipe.last_epoch - model->checkpoint.epoch,
                               .validation = job->validation,
                               .patience = model->recipe.patience,
                               .improvement = model->recipe.improvement,
                               .progress = job->options.progress,
                               .context = job->options.context};
    plx_status status = keeps_best_net
                            ? plx_growth_run(model, job->training, &options, err)
                            : plx_trainer_run(job->trainer, job->training, &options, err);
    if (job->trainer->backend && job->trainer->backend->pace)
        plx_tell_device(&job->options.listener, job->options.device,
                        plx_trainer_device(job->trainer));
    model->progress = *plx_trainer_progress(job->trainer);
    model->recipe.outcome = model->progress.outcome;
    if (status == PLX_ERR_DIVERGED) model->recipe.shrinkage = 0;
    return status;
}

static plx_status run(fit *job, plx_error *err) {
    plx_model *model = job->model;
    PLX_TRY(break_symmetry(job, err));
    bool keeps_best_net = job->trainer->rule->grows && job->validation;
    bool resumes_growth = keeps_best_net && plx_has_growth(model);
    PLX_TRY(plx_model_hand_over(model, job->trainer, &job->recipe, err));
    if (!resumes_growth) plx_growth_forget(model);
    float *old_weights = model->class_weights;
    model->class_weights = job->class_weights, job->class_weights = old_weights;
    model->recipe = job->recipe;
    model->seed = job->seed;
    model->awaits_scaling = false;
    plx_model_refresh(model);

    plx_status status = train(job, keeps_best_net, err);
    plx_status taken = plx_model_take_back(model, status == PLX_OK ? err : NULL);
    plx_growth_finish(model);
    if (status == PLX_OK) status = taken == PLX_OK ? finish(job, err) : taken;
    plx_model_refresh(model);
    return status;
}

plx_status plx_fit_by_trainer(plx_model *model, const plx_data *data,
                              const plx_fit_options *options, plx_error *err) {
    fit job = {.model = model, .options = *options};
    plx_status status = plx_cluster_agree(model->cluster, prepare(&job, data, err), err);
    if (status != PLX_OK && job.has_set_outputs) plx_set_outputs(model->net, "identity", NULL);
    if (status == PLX_OK) status = run(&job, err);
    plx_trainer_destroy(job.trainer);
    plx_patterns_destroy(job.training);
    plx_patterns_destroy(job.validation);
    plx_binding_destroy(job.binding);
    plx_binding_destroy(job.validation_binding);
    free(job.split.training);
    free(job.class_weights);
    return status;
}

plx_workload plx_model_workload(const plx_model *model, const plx_fit_options *options,
                                size_t n_rows) {
    enum { BAG_BATCH = 256 };
    plx_workload work = {1, model->net->n_links, options->batch, n_rows};
    plx_fit_options quiet = *options;
    plx_recipe recipe;
    quiet.listener = (plx_listener){0};
    if (model->kind == &plx_tabular_kind && !work.batch) work.batch = BAG_BATCH;
    if (model->kind->advise && plx_recipe_resolve(&recipe, model, &quiet, n_rows, NULL) == PLX_OK)
        work.batch = recipe.batch ? recipe.batch : plx_rule_named(recipe.rule)->batch;
    return work;
}

plx_status plx_model_fit(plx_model *model, const plx_data *data, const plx_fit_options *given,
                         plx_error *err) {
    plx_fit_options options;
    if (model->is_fitting)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the model is being fitted already");
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_model_check_answers(model, err));
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(plx_model_choose_loss(model, &options.loss, err));
    PLX_TRY(plx_metric_apply(&options, model, err));
    PLX_TRY(plx_model_check_ranks(model, data, err));
    if (options.seconds && model->kind != &plx_tabular_kind)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "only a tabular model takes a time limit, and this is of the kind %s",
                        model->kind->entry.name);
    options.threads = plx_cluster_threads(model->cluster, options.threads);
    model->is_fitting = true;
    plx_status status =
        (model->kind->fit ? model->kind->fit : plx_fit_by_trainer)(model, data, &options, err);
    model->is_fitting = false;
    plx_model_refresh(model);
    return status;
}
