#include "models/growth.h"

#include <math.h>

#include "core/error.h"
#include "graph/snapshot.h"
#include "models/resume.h"

void plx_growth_forget(plx_model *model) {
    plx_net_destroy(model->growth.net);
    model->growth = (plx_growth){0};
}

static void swap(plx_model *model) {
    plx_growth *growth = &model->growth;
    plx_snapshot_swap(growth->net, model->net);
    growth->holds = growth->holds == PLX_SAVED_BEST ? PLX_SAVED_LATEST : PLX_SAVED_BEST;
}

static plx_status keep_best(plx_model *model, uint64_t epoch, double loss, plx_error *err) {
    plx_growth *growth = &model->growth;
    PLX_TRY(plx_snapshot_take(&growth->net, model->net, err));
    growth->holds = PLX_SAVED_BEST;
    growth->best_epoch = growth->patience_baseline = epoch;
    growth->best_loss = loss;
    return PLX_OK;
}

/* Afterwards the model has the latest net, and `growth` the best. On other validation rows than
 * the last fit's, the model's own net is both. */
static plx_status resume(plx_model *model, const plx_patterns *validation, plx_error *err) {
    plx_growth *growth = &model->growth;
    uint64_t epoch = model->checkpoint.epoch;
    bool has_latest = growth->holds == PLX_SAVED_BEST;
    double loss;
    if (!epoch) return PLX_OK;
    if (growth->net) {
        if (has_latest) swap(model);
        plx_status status = plx_trainer_test(model->trainer, validation, &loss, err);
        bool still_holds = status == PLX_OK && fabs(loss - growth->best_loss) <= 1e-4 * loss;
        if (still_holds || has_latest) swap(model);
        if (still_holds || status != PLX_OK) return status;
    }
    PLX_TRY(plx_trainer_test(model->trainer, validation, &loss, err));
    return keep_best(model, epoch, loss, err);
}

typedef struct watcher {
    plx_model *model;
    const plx_run_options *run;
    bool has_stalled;
    plx_status status;
} watcher;

static bool watch(void *context, const plx_progress *progress) {
    watcher *self = context;
    const plx_growth *growth = &self->model->growth;
    plx_progress shown = *progress;
    if (!progress->position && !isnan(progress->validation_loss)) {
        if (!growth->net || progress->validation_loss < growth->best_loss)
            self->status = keep_best(self->model, progress->epoch, progress->validation_loss, NULL);
        self->has_stalled = self->run->patience &&
                            progress->epoch - growth->patience_baseline >= self->run->patience;
    }
    if (growth->net) {
        shown.best_loss = growth->best_loss;
        shown.best_epoch = growth->best_epoch;
    }
    return (!self->run->progress || self->run->progress(self->run->context, &shown)) &&
           !self->has_stalled && self->status == PLX_OK;
}

plx_status plx_growth_run(plx_model *model, const plx_patterns *patterns,
                          const plx_run_options *run, plx_error *err) {
    watcher self = {.model = model, .run = run};
    plx_run_options watched = *run;
    watched.progress = watch;
    watched.context = &self;
    PLX_TRY(resume(model, run->validation, err));
    PLX_TRY(plx_trainer_run(model->trainer, patterns, &watched, err));
    if (self.status != PLX_OK) return plx_fail_memory(err);
    model->growth.has_stalled = self.has_stalled;
    return PLX_OK;
}

void plx_growth_finish(plx_model *model) {
    plx_growth *growth = &model->growth;
    if (!growth->net) return;
    if (growth->has_stalled) {
        model->recipe.outcome = PLX_STOPPED_EARLY;
        growth->patience_baseline = model->checkpoint.epoch;
        growth->has_stalled = false;
    }
    if (growth->holds == PLX_SAVED_BEST) swap(model);
    plx_model_keep_net_as_best(model, growth->best_epoch, growth->best_loss);
    if (growth->best_epoch == model->checkpoint.epoch) plx_growth_forget(model);
}
