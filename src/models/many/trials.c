#include "plexa/trials.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "core/error.h"
#include "core/options.h"
#include "data/shared_table.h"
#include "models/many/metrics.h"
#include "models/many/scores.h"
#include "models/objective.h"
#include "models/predictor.h"
#include "models/split.h"
#include "runtime/cluster.h"

enum { USUAL_FOLDS = 5, MAX_FOLDS = 10000, MOST_TRIALS = 100000 };

typedef struct contest {
    const plx_data *data;
    const plx_trial *trials;
    plx_trial_options options;
    plx_team team;
    plx_shared_table table;
    uint16_t *folds;      /* of each row */
    double *values;       /* by trial and fold */
    double *done, *known; /* likewise, 1 or 0: whether it has a score, and had one at the start */
    plx_error *failures;  /* by worker */
    size_t n_tasks;
    const char *metric;
    plx_score_file file;  /* on rank 0 */
    pthread_mutex_t lock; /* on the file, n_done and the callback */
    size_t n_done;
    atomic_bool stops;
} contest;

static void report(contest *self, bool is_within_fit) {
    plx_progress progress = {.epoch = self->n_done,
                             .last_epoch = self->n_tasks,
                             .position = is_within_fit,
                             .loss = NAN,
                             .validation_loss = NAN,
                             .best_loss = NAN};
    if (self->options.progress && !self->stops &&
        !self->options.progress(self->options.context, &progress))
        self->stops = true;
}

/* A worker does not wait for another's report. */
static bool on_fit_progress(void *context, const plx_progress *progress) {
    contest *self = context;
    (void)progress;
    if (self->options.progress && pthread_mutex_trylock(&self->lock) == 0) {
        report(self, true);
        pthread_mutex_unlock(&self->lock);
    }
    return !self->stops;
}

static void finish_task(contest *self, size_t task, plx_error *err) {
    pthread_mutex_lock(&self->lock);
    self->done[task] = 1;
    self->n_done++;
    if (plx_score_file_add(&self->file, task, self->values[task], err) == PLX_OK)
        report(self, false);
    pthread_mutex_unlock(&self->lock);
}

static plx_status make_model(plx_model **out, const plx_data *data, const plx_trial *trial,
                             plx_error *err) {
    plx_model_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, trial->model, err));
    options.listener = (plx_listener){0}, options.cluster = NULL;
    return plx_model_create(out, data, &options, err);
}

/* The first trial stands for all. One with other columns encodes them itself. */
static plx_status share_out(contest *self, const plx_model *model, const plx_fit_options *fit,
                            plx_error *err) {
    plx_team_options on = {.threads = self->options.threads,
                           .device = fit->device,
                           .cluster = self->options.cluster,
                           .work = plx_model_workload(model, fit, self->data->n_rows)};
    on.work.n_nets = self->n_tasks;
    PLX_TRY(plx_team_open(&self->team, &on, err));
    return plx_shared_table_open(&self->table, model->pipeline, self->data, self->team.pool, err);
}

static plx_status make_folds(contest *self, plx_arena *arena, plx_error *err) {
    plx_model *model;
    plx_binding *binding = NULL;
    plx_status status = make_model(&model, self->data, self->trials, err);
    if (status == PLX_OK && (model->kind->serial || !model->pipeline->n_targets))
        status = plx_fail(err, PLX_ERR_ARGUMENT,
                          "cross-validation needs a target, and rows that are not in time order");
    if (status == PLX_OK)
        status = plx_binding_create(&binding, model->pipeline, self->data, true, NULL, err);
    self->folds = plx_arena_alloc(arena, self->data->n_rows, sizeof *self->folds);
    if (status == PLX_OK && arena->failed) status = plx_fail_memory(err);
    if (status == PLX_OK)
        status =
            plx_split_folds(self->folds, binding, self->options.folds, self->options.seed, err);
    plx_fit_options fit = {0};
    if (status == PLX_OK) status = plx_options_read(&fit, self->trials->fit, err);
    if (status == PLX_OK) status = plx_model_choose_loss(model, &fit.loss, err);
    if (status == PLX_OK) status = plx_metric_apply(&fit, model, err);
    if (!self->options.metric) self->options.metric = fit.metric;
    /* The RMSE would favour whatever is nearest the mean, and so the worst quantile.
     * Accuracy moves in coarse steps, and with a rare class hardly at all, so it ranks badly. */
    if (status == PLX_OK)
        self->metric = fit.loss == PLX_LOSS_QUANTILE             ? "pinball"
                       : fit.loss == PLX_LOSS_ABSOLUTE           ? "mae"
                       : model->pipeline->task == PLX_TASK_MIXED ? "loss"
                       : !plx_is_classifier(model)               ? "rmse"
                       : self->n_tasks > self->options.folds     ? "log_loss"
                                                                 : "accuracy";
    if (status == PLX_OK && self->options.metric)
        status = plx_metric_find(&self->metric, self->options.metric, model, fit.loss, err);
    if (status == PLX_OK) status = share_out(self, model, &fit, err);
    plx_binding_destroy(binding);
    plx_model_destroy(model);
    return status;
}

/* The mean over the fold's rows and targets, in the user's units. */
static plx_status score_pinball(plx_model *model, const plx_data *fold,
                                const plx_fit_options *options, double *value, plx_error *err) {
    plx_recipe recipe = {.loss = PLX_LOSS_QUANTILE};
    for (size_t i = 0; i < options->n_settings; i++)
        if (options->settings[i].name && plx_same_name(options->settings[i].name, "quantile")) {
            recipe.settings[0] = (plx_setting){"quantile", options->settings[i].value};
            recipe.n_settings = 1;
        }
    double q = plx_recipe_objective(&recipe, false).parameter;
    size_t n_targets = model->pipeline->n_targets;
    plx_predictor *predictor = NULL;
    plx_binding *binding = NULL;
    double *answers = plx_calloc(model->n_answers, sizeof *answers), sum = 0;
    plx_status status =
        answers ? plx_predictor_create(&predictor, model, NULL, err) : plx_fail_memory(err);
    if (status == PLX_OK)
        status = plx_binding_create(&binding, model->pipeline, fold, true, NULL, err);
    if (status == PLX_OK) status = plx_predictor_bind(predictor, fold, err);
    for (size_t i = 0; status == PLX_OK && i < binding->n_rows; i++) {
        status = plx_predictor_run_bound(predictor, binding->rows[i], 1, answers, err);
        for (size_t k = 0; k < n_targets; k++) {
            double error =
                plx_table_cell(fold, binding->rows[i], binding->targets[k].column) - answers[k];
            sum += error * (error > 0 ? q : q - 1);
        }
    }
    if (status == PLX_OK) *value = sum / (double)(binding->n_rows * n_targets);
    plx_binding_destroy(binding);
    plx_predictor_destroy(predictor);
    free(answers);
    return status;
}

static plx_status score_fold(plx_model *model, const plx_data *fold, const char *metric,
                             double *value, plx_error *err) {
    plx_predictor *predictor;
    PLX_TRY(plx_predictor_create(&predictor, model, NULL, err));
    plx_status status = plx_score_targets(predictor, fold, err);
    *value = status == PLX_OK ? plx_score_named(&predictor->scores, metric) : NAN;
    plx_predictor_destroy(predictor);
    if (status == PLX_OK && isnan(*value)) return plx_metric_check_defined(metric, err);
    return status;
}

/* A view of the table shares its cells. */
static void run_fold(void *context, size_t own_task, size_t worker, const plx_team *own) {
    contest *self = context;
    size_t task = own_task * plx_cluster_size(self->options.cluster) +
                  plx_cluster_rank(self->options.cluster);
    plx_error *err = &self->failures[worker];
    if (task >= self->n_tasks || self->known[task] || self->stops) return;
    const plx_trial *trial = &self->trials[task / self->options.folds];
    plx_data view = *self->data;
    plx_fit_options options;
    plx_model *model;
    view.folds = self->folds, view.fold = (uint16_t)(task % self->options.folds);
    plx_status status = make_model(&model, self->data, trial, err);
    if (status == PLX_OK) status = plx_options_read(&options, trial->fit, err);
    options.threads = 1;
    options.listener = (plx_listener){0};
    options.progress = on_fit_progress;
    options.context = self;
    if (status == PLX_OK) {
        model->team = own;
        model->shared = &self->table;
        status = plx_model_fit(model, &view, &options, err);
    }
    view.is_fold_alone = true;
    bool is_finished = status == PLX_OK && !self->stops; /* else the fit may be cut short */
    if (is_finished)
        status = !strcmp(self->metric, "pinball")
                     ? score_pinball(model, &view, &options, &self->values[task], err)
                     : score_fold(model, &view, self->metric, &self->values[task], err);
    if (status == PLX_ERR_DIVERGED) {
        self->values[task] = NAN;
        status = err->status = PLX_OK;
        is_finished = true;
    }
    if (status == PLX_OK && is_finished) finish_task(self, task, err);
    if (err->status) self->stops = true;
    plx_model_destroy(model);
}

static void rank_trials(const contest *self, size_t count, plx_trial_score *scores) {
    double n = (double)self->options.folds, sign = plx_metric_is_loss(self->metric) ? 1 : -1;
    for (size_t t = 0; t < count; t++) {
        const double *values = self->values + t * self->options.folds;
        double mean = 0, squares = 0;
        for (size_t f = 0; f < self->options.folds; f++) mean += values[f] / n;
        for (size_t f = 0; f < self->options.folds; f++) squares += pow(values[f] - mean, 2);
        scores[t] = (plx_trial_score){self->metric, mean, sqrt(squares / (n - 1)), 1};
    }
    for (size_t t = 0; t < count; t++)
        for (size_t u = 0; u < t; u++) {
            bool is_better = sign * scores[t].mean < sign * scores[u].mean ||
                             (isnan(scores[u].mean) && !isnan(scores[t].mean));
            scores[is_better ? u : t].place++;
        }
}

static plx_status prepare(contest *self, plx_arena *arena, plx_error *err) {
    self->values = plx_arena_alloc(arena, self->n_tasks, sizeof *self->values);
    self->done = plx_arena_alloc(arena, self->n_tasks, sizeof *self->done);
    self->known = plx_arena_alloc(arena, self->n_tasks, sizeof *self->known);
    PLX_TRY(make_folds(self, arena, err));
    self->failures = plx_arena_alloc(arena, plx_team_workers(&self->team), sizeof *self->failures);
    if (!self->failures) return plx_fail_memory(err);
    if (!self->options.checkpoint || plx_cluster_rank(self->options.cluster)) return PLX_OK;
    self->file.path = self->options.checkpoint;
    PLX_TRY(plx_trials_fingerprint(&self->file.fingerprint, self->data, self->trials,
                                   self->n_tasks / self->options.folds, &self->options, err));
    return plx_score_file_read(&self->file, self->values, self->known, self->n_tasks, err);
}

/* Rank 0 now learns the other ranks' scores, and stores them. */
static plx_status gather(contest *self, plx_error *err) {
    const plx_cluster *cluster = self->options.cluster;
    plx_sum_doubles(plx_cluster_sums(cluster), self->values, self->n_tasks);
    plx_sum_doubles(plx_cluster_sums(cluster), self->done, self->n_tasks);
    self->n_done = 0;
    for (size_t task = 0; task < self->n_tasks; task++) {
        self->n_done += self->done[task] || self->known[task];
        if (self->done[task] && task % plx_cluster_size(cluster))
            PLX_TRY(plx_score_file_add(&self->file, task, self->values[task], err));
    }
    return PLX_OK;
}

static plx_status run_all(contest *self, plx_error *err) {
    plx_sum_doubles(plx_cluster_sums(self->options.cluster), self->known, self->n_tasks);
    for (size_t task = 0; task < self->n_tasks; task++) self->n_done += self->known[task] != 0;
    report(self, false);
    plx_team_run(&self->team, plx_ceil_div(self->n_tasks, plx_cluster_size(self->options.cluster)),
                 (plx_team_job){.run = run_fold, .context = self});
    for (const plx_error *failure = self->failures;
         failure < self->failures + plx_team_workers(&self->team); failure++)
        if (failure->status) return plx_fail(err, failure->status, "%s", failure->message);
    return PLX_OK;
}

plx_status plx_cross_validate(const plx_data *data, const plx_trial *trials, size_t count,
                              const plx_trial_options *given, plx_trial_score *scores,
                              plx_error *err) {
    contest self = {
        .data = data, .trials = trials, .metric = "", .lock = PTHREAD_MUTEX_INITIALIZER};
    plx_trial_options *options = &self.options;
    plx_arena arena = {0};
    PLX_TRY(plx_options_read(options, given, err));
    if (!options->folds) options->folds = USUAL_FOLDS;
    if (options->folds < 2 || options->folds > MAX_FOLDS || !count || count > MOST_TRIALS)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "cross-validation takes 2 to %d folds, and 1 to %d trials", MAX_FOLDS,
                        MOST_TRIALS);
    self.n_tasks = count * options->folds;
    const plx_cluster *cluster = options->cluster;
    plx_status status = plx_cluster_agree(cluster, prepare(&self, &arena, err), err);
    if (status == PLX_OK) status = plx_cluster_agree(cluster, run_all(&self, err), err);
    if (status == PLX_OK) status = plx_cluster_agree(cluster, gather(&self, err), err);
    if (status == PLX_OK && self.n_done == self.n_tasks)
        rank_trials(&self, count, scores);
    else
        for (size_t t = 0; t < count; t++) scores[t] = (plx_trial_score){self.metric, NAN, NAN, 0};
    /* The call that corrects a wrong option has another fingerprint. */
    plx_score_file_close(&self.file, status == PLX_ERR_ARGUMENT);
    pthread_mutex_destroy(&self.lock);
    plx_shared_table_close(&self.table);
    plx_team_close(&self.team);
    plx_arena_free(&arena);
    return status;
}
