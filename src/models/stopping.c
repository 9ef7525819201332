#include "models/stopping.h"

#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "core/poll.h"
#include "graph/snapshot.h"
#include "models/objective.h"
#include "models/split.h"
#include "train/trainer.h"

enum { MIN_ROWS = 8, MIN_ROWS_A_CLASS = 3, MAX_CODE_ROWS = 64, TINY_ROWS = 50 };
enum { ENOUGH_ROWS = 1200, MAX_STOPS = 32 };

static bool has_two_values(const plx_binding *binding, size_t column) {
    double first = plx_table_cell(binding->data, binding->rows[0], column), other = first;
    for (size_t i = 1; i < binding->n_rows; i++) {
        double cell = plx_table_cell(binding->data, binding->rows[i], column);
        if (other == first) other = cell;
        if (cell != first && cell != other) return false;
    }
    return true;
}

/* A truth table such as XOR's, or a code such as an encoder's, lists every case that there is. */
static bool is_lookup_table(const plx_binding *binding) {
    const plx_pipeline *pipeline = binding->pipeline;
    bool is_complete = pipeline->n_features < 32 && binding->n_rows == 1u << pipeline->n_features;
    if (!is_complete && (pipeline->n_targets == 1 || binding->n_rows > MAX_CODE_ROWS)) return false;
    for (size_t i = 0; i < pipeline->n_features; i++)
        if (!has_two_values(binding, binding->features[i].column)) return false;
    for (size_t i = 0; !binding->classes && i < pipeline->n_targets; i++)
        if (!has_two_values(binding, binding->targets[i].column)) return false;
    return true;
}

bool plx_can_cross_validate(const plx_binding *binding) {
    size_t n_classes = binding->classes ? binding->pipeline->n_outputs : 0;
    return binding->n_rows >= plx_max(MIN_ROWS, MIN_ROWS_A_CLASS * n_classes) &&
           !is_lookup_table(binding);
}

typedef struct search {
    plx_model *model;
    const plx_binding *binding;
    const plx_fit_options *options;
    uint16_t *folds; /* by row of the table */
    uint32_t *rows;  /* one fold's training rows, then its held-out ones */
    uint64_t stops[MAX_STOPS];
    plx_held_out sums[MAX_STOPS];
    size_t n_stops;
    plx_poll poll;
    uint64_t learned;
} search;

/* One fold's copy of the net, and its rows. */
typedef struct fold_run {
    plx_net *net;
    plx_trainer *trainer;
    plx_patterns *training, *held_out;
    double *constant;
} fold_run;

/* Each stop is about sqrt(2) times the one before. */
static void list_stops(search *self) {
    uint64_t last = self->model->recipe.last_epoch;
    for (uint64_t epoch = 1; epoch + epoch / 5 < last && self->n_stops + 1 < MAX_STOPS;
         epoch += plx_max(2 * epoch / 5, 1))
        self->stops[self->n_stops++] = epoch;
    self->stops[self->n_stops++] = last;
}

/* To the caller all of this is the start of the first epoch. */
static bool is_wanted(void *context) {
    const search *self = context;
    plx_progress shown = self->model->progress;
    shown.position = 1;
    shown.count = self->binding->n_rows;
    shown.learned = 0;
    return self->options->progress(self->options->context, &shown);
}

static bool on_progress(void *context, const plx_progress *progress) {
    search *self = context;
    uint64_t n_rows = progress->learned - self->learned;
    self->learned = progress->learned;
    return !plx_poll_stops(&self->poll, 3 * n_rows * self->model->net->n_links);
}

static plx_status prepare_fold(const search *self, size_t fold, fold_run *run, plx_error *err) {
    const plx_model *model = self->model;
    const plx_binding *binding = self->binding;
    size_t n_training = 0, first_held_out = binding->n_rows;
    for (const uint32_t *row = binding->rows; row < binding->rows + binding->n_rows; row++)
        self->rows[self->folds[*row] == fold ? --first_held_out : n_training++] = *row;
    PLX_TRY(plx_binding_patterns(&run->training, binding, self->rows, n_training,
                                 model->class_weights, err));
    PLX_TRY(plx_binding_patterns(&run->held_out, binding, self->rows + n_training,
                                 binding->n_rows - n_training, model->class_weights, err));
    PLX_TRY(plx_best_constant(&run->constant, model->pipeline, model->recipe.loss,
                              plx_recipe_objective(&model->recipe, false), run->training, err));
    PLX_TRY(plx_snapshot_take(&run->net, model->net, err));
    plx_trainer_options options = model->trainer_options;
    options.device = self->options->device;
    options.precision = self->options->precision;
    options.threads = self->options->threads;
    return plx_trainer_create_with(&run->trainer, run->net, &options,
                                   &(plx_trainer_extras){.team = model->team}, err);
}

static plx_status train_fold(search *self, const fold_run *run, plx_error *err) {
    for (size_t i = 0; i < self->n_stops; i++) {
        plx_run_options options = {.struct_size = sizeof options,
                                   .epochs = self->stops[i] - (i ? self->stops[i - 1] : 0),
                                   .progress = on_progress,
                                   .context = self};
        self->learned = 0;
        PLX_TRY(plx_trainer_run(run->trainer, run->training, &options, err));
        if (self->poll.stopped) break;
        PLX_TRY(plx_held_out_add(&self->sums[i], self->model, run->net, run->constant,
                                 run->held_out, self->options, err));
    }
    return PLX_OK;
}

static plx_status run_fold(search *self, size_t fold, plx_error *err) {
    fold_run run = {0};
    plx_status status = prepare_fold(self, fold, &run, err);
    if (status == PLX_OK) status = train_fold(self, &run, err);
    plx_trainer_destroy(run.trainer);
    plx_net_destroy(run.net);
    plx_patterns_destroy(run.training);
    plx_patterns_destroy(run.held_out);
    free(run.constant);
    return status;
}

/* A larger table needs fewer of its folds, so the time grows little with the rows. */
static plx_status run_folds(search *self, plx_error *err) {
    const plx_cluster *cluster = self->model->cluster;
    size_t n_rows = self->binding->n_rows,
           n_folds = plx_feasible_folds(self->binding, n_rows < TINY_ROWS ? MIN_ROWS : 5);
    size_t n_run = plx_min(plx_max((ENOUGH_ROWS * n_folds + n_rows / 2) / n_rows, 1), n_folds);
    if (!self->folds || !self->rows) return plx_fail_memory(err);
    PLX_TRY(plx_split_folds(self->folds, self->binding, n_folds, self->model->seed, err));
    for (size_t fold = plx_cluster_rank(cluster); fold < n_run && !self->poll.stopped;
         fold += plx_cluster_size(cluster))
        PLX_TRY(run_fold(self, fold, err));
    return PLX_OK;
}

static void choose(search *self) {
    plx_model *model = self->model;
    plx_choice best = plx_held_out_choose(self->sums, self->n_stops, model);
    model->recipe.last_epoch = self->stops[best.stop];
    model->recipe.shrinkage = (double)best.step / PLX_SHRINKAGE_STEPS;
    plx_tell(&self->options->listener, PLX_NOTE,
             "cross-validation chose %" PRIu64 " epochs, and a shrinkage of %g towards a constant",
             model->recipe.last_epoch, model->recipe.shrinkage);
    plx_held_out_tell(&self->sums[best.stop], best.step, model, &self->options->listener);
}

plx_status plx_choose_stop(plx_model *model, const plx_binding *binding,
                           const plx_fit_options *options, plx_error *err) {
    search self = {.model = model,
                   .binding = binding,
                   .options = options,
                   .folds = plx_calloc(binding->data->n_rows, sizeof *self.folds),
                   .rows = plx_calloc(binding->n_rows, sizeof *self.rows)};
    if (options->progress && plx_cluster_size(model->cluster) == 1)
        self.poll = (plx_poll){.is_wanted = is_wanted, .context = &self};
    list_stops(&self);
    plx_status status = plx_cluster_agree(model->cluster, run_folds(&self, err), err);
    free(self.folds);
    free(self.rows);
    if (status == PLX_ERR_DIVERGED) {
        model->recipe.shrinkage = 0; /* the run itself will tell, and keep its best weights */
        return PLX_OK;
    }
    PLX_TRY(status);
    plx_sum_doubles(plx_cluster_sums(model->cluster), (double *)self.sums,
                    self.n_stops * (sizeof *self.sums / sizeof(double)));
    if (self.poll.stopped)
        model->recipe.outcome = PLX_INTERRUPTED;
    else
        choose(&self);
    return PLX_OK;
}
