#include "plexa/trials.h"

#include <math.h>

#include "core/error.h"
#include "core/options.h"
#include "math/philox.h"
#include "models/predictor.h"
#include "runtime/cluster.h"
#include "runtime/pool.h"

enum { USUAL_FOLDS = 5, MOST_FOLDS = 10000, MOST_TRIALS = 100000 };

typedef struct contest {
    const plx_data *data;
    const plx_trial *trials;
    plx_trial_options options;
    uint16_t *folds;     /* of each row */
    double *values;      /* by trial and fold */
    plx_error *failures; /* by lane */
    size_t n_tasks;
} contest;

static plx_status make_model(plx_model **out, const plx_data *data, const plx_trial *trial,
                             plx_error *err) {
    plx_model_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, trial->model, err));
    options.listener = (plx_listener){0}, options.cluster = NULL;
    return plx_model_create(out, data, &options, err);
}

/* The rows are shuffled, and each class's are dealt out where those of the class before left off.
 */
static plx_status deal(contest *self, const plx_binding *binding, plx_arena *arena,
                       plx_error *err) {
    size_t n_classes = binding->classes ? binding->pipeline->n_outputs : 1,
           n_rows = binding->n_rows;
    if (n_rows < self->options.folds)
        return plx_fail(err, PLX_ERR_DATA, "%zu folds need as many rows, but there are %zu",
                        self->options.folds, n_rows);
    size_t *next = plx_arena_alloc(arena, n_classes + 1, sizeof *next);
    self->folds = plx_arena_alloc(arena, self->data->n_rows, sizeof *self->folds);
    if (arena->failed) return plx_fail_memory(err);
    plx_random random = plx_random_start(self->options.seed, PLX_DRAW_SPLIT, 1);
    plx_random_shuffle(&random, binding->rows, n_rows);
    for (size_t i = 0; binding->classes && i < n_rows; i++)
        next[binding->classes[binding->rows[i]] + 1]++;
    for (size_t c = 1; c < n_classes; c++) next[c] += next[c - 1];
    for (const uint32_t *row = binding->rows; row < binding->rows + n_rows; row++)
        self->folds[*row] =
            (uint16_t)(next[binding->classes ? binding->classes[*row] : 0]++ % self->options.folds);
    return PLX_OK;
}

static plx_status make_folds(contest *self, const char **metric, plx_arena *arena, plx_error *err) {
    plx_model *model;
    plx_binding *binding = NULL;
    plx_status status = make_model(&model, self->data, self->trials, err);
    if (status == PLX_OK && (model->kind->serial || !model->pipeline->n_targets))
        status = plx_fail(err, PLX_ERR_ARGUMENT,
                          "cross-validation needs a target, and rows that are not in time order");
    if (status == PLX_OK)
        status = plx_binding_create(&binding, model->pipeline, self->data, true, NULL, err);
    if (status == PLX_OK) status = deal(self, binding, arena, err);
    if (status == PLX_OK) *metric = plx_is_classifier(model) ? "accuracy" : "rmse";
    plx_binding_destroy(binding);
    plx_model_destroy(model);
    return status;
}

static plx_status score_fold(plx_model *model, const plx_data *fold, double *value,
                             plx_error *err) {
    plx_predictor *predictor;
    PLX_TRY(plx_predictor_create(&predictor, model, NULL, err));
    plx_status status = plx_score_targets(predictor, fold, err);
    if (status == PLX_OK) *value = predictor->scores.metrics->value;
    plx_predictor_destroy(predictor);
    return status;
}

/* A view of the table shares its cells. */
static void run_fold(void *context, size_t own_task, size_t lane) {
    contest *self = context;
    size_t task = own_task * plx_cluster_size(self->options.cluster) +
                  plx_cluster_rank(self->options.cluster);
    plx_error *err = &self->failures[lane];
    if (task >= self->n_tasks || err->status) return;
    const plx_trial *trial = &self->trials[task / self->options.folds];
    plx_data view = *self->data;
    plx_fit_options options;
    plx_model *model;
    view.folds = self->folds, view.fold = (uint16_t)(task % self->options.folds);
    plx_status status = make_model(&model, self->data, trial, err);
    if (status == PLX_OK) status = plx_options_read(&options, trial->fit, err);
    options.threads = 1;
    options.listener = (plx_listener){0}, options.progress = NULL;
    if (status == PLX_OK) status = plx_model_fit(model, &view, &options, err);
    view.is_fold_alone = true;
    if (status == PLX_OK) status = score_fold(model, &view, &self->values[task], err);
    if (status == PLX_ERR_DIVERGED) self->values[task] = NAN, err->status = PLX_OK;
    plx_model_destroy(model);
}

static void rank_trials(const contest *self, size_t count, const char *metric,
                        plx_trial_score *scores) {
    double n = (double)self->options.folds, sign = strcmp(metric, "rmse") ? -1 : 1;
    for (size_t t = 0; t < count; t++) {
        const double *values = self->values + t * self->options.folds;
        double mean = 0, squares = 0;
        for (size_t f = 0; f < self->options.folds; f++) mean += values[f] / n;
        for (size_t f = 0; f < self->options.folds; f++) squares += pow(values[f] - mean, 2);
        scores[t] = (plx_trial_score){metric, mean, sqrt(squares / (n - 1)), 1};
    }
    for (size_t t = 0; t < count; t++)
        for (size_t u = 0; u < t; u++) {
            bool is_better = sign * scores[t].mean < sign * scores[u].mean ||
                             (isnan(scores[u].mean) && !isnan(scores[t].mean));
            scores[is_better ? u : t].place++;
        }
}

static plx_status run_all(contest *self, const char **metric, plx_pool *pool, plx_arena *arena,
                          plx_error *err) {
    self->values = plx_arena_alloc(arena, self->n_tasks, sizeof *self->values);
    self->failures = plx_arena_alloc(arena, plx_pool_lanes(pool), sizeof *self->failures);
    PLX_TRY(make_folds(self, metric, arena, err));
    plx_parallel_for(pool, plx_ceil_div(self->n_tasks, plx_cluster_size(self->options.cluster)),
                     run_fold, self);
    for (const plx_error *failure = self->failures; failure < self->failures + plx_pool_lanes(pool);
         failure++)
        if (failure->status) return plx_fail(err, failure->status, "%s", failure->message);
    return PLX_OK;
}

plx_status plx_cross_validate(const plx_data *data, const plx_trial *trials, size_t count,
                              const plx_trial_options *given, plx_trial_score *scores,
                              plx_error *err) {
    contest self = {.data = data, .trials = trials};
    plx_trial_options *options = &self.options;
    plx_arena arena = {0};
    plx_pool *pool;
    const char *metric = "";
    PLX_TRY(plx_options_read(options, given, err));
    if (!options->folds) options->folds = USUAL_FOLDS;
    if (options->folds < 2 || options->folds > MOST_FOLDS || !count || count > MOST_TRIALS)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "cross-validation takes 2 to %d folds, and 1 to %d trials", MOST_FOLDS,
                        MOST_TRIALS);
    self.n_tasks = count * options->folds;
    PLX_TRY(plx_pool_create(&pool, plx_cluster_threads(options->cluster, options->threads), err));
    plx_status status =
        plx_cluster_agree(options->cluster, run_all(&self, &metric, pool, &arena, err), err);
    if (status == PLX_OK) {
        plx_sum_doubles(plx_cluster_sums(options->cluster), self.values, self.n_tasks);
        rank_trials(&self, count, metric, scores);
    }
    plx_pool_destroy(pool);
    plx_arena_free(&arena);
    return status;
}
