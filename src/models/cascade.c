/* Models that start without hidden units, and grow them. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "graph/snapshot.h"
#include "learn/cascade/cascade.h"
#include "learn/rule.h"
#include "models/resume.h"
#include "plexa/growing.h"

enum { LEAST_ROWS_TO_VALIDATE = 250 };

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    const char *output = plx_is_classifier(model) ? "logistic" : "identity";
    (void)data;
    if (options->hidden || options->activation)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the net grows its own hidden units: --epochs limits them, and --set "
                        "activation=NAME picks their function");
    PLX_TRY(plx_net_create_cascade(&model->net, model->pipeline->n_inputs,
                                   model->pipeline->n_outputs, output, err));
    PLX_TRY(plx_net_set_attribute(model->net, "rule", model->kind->entry.name, err));
    plx_tell(&options->listener, PLX_NOTE, "net: %zu inputs and %zu %s outputs; each epoch adds %s",
             model->net->n_inputs, model->net->n_outputs, output,
             model->kind == &plx_tacoma_kind ? "a hidden layer" : "a hidden unit");
    return plx_net_randomize(model->net, model->seed, 0, err);
}

/* Linear outputs do not saturate, so a regression takes the inner rule that needs no rate. */
static plx_recipe advise(const plx_model *model, size_t n_rows) {
    bool validates = n_rows >= LEAST_ROWS_TO_VALIDATE, by_layers = model->kind == &plx_tacoma_kind;
    return (plx_recipe){
        .rule = model->kind->entry.name,
        .settings = {{"margin", plx_is_classifier(model) ? 0.2 : 0.05}, {"inner", CC_RPROP}},
        .n_settings = plx_is_classifier(model) ? 1 : 2,
        .validation_share = validates ? 0.2 : 0,
        .last_epoch = by_layers   ? 12
                      : validates ? 60
                                  : 30,
        .patience = !validates  ? 0
                    : by_layers ? 3
                                : 8};
}

/* A trainer's best weights do not outlast a change of wiring, so the best net is kept here. */
typedef struct growth {
    plx_model *model;
    const plx_fit_options *given;
    plx_net *best;
    uint64_t best_epoch;
    double best_loss;
    bool has_stalled;
    plx_status status;
} growth;

static bool is_growing(const plx_model *model) { return plx_rule_named(model->recipe.rule)->grows; }

static bool watch(void *context, const plx_progress *progress) {
    growth *self = context;
    plx_progress shown = *progress;
    if (is_growing(self->model) && !isnan(progress->validation_loss)) {
        if (!(progress->validation_loss >= self->best_loss)) {
            self->status = plx_snapshot_take(&self->best, self->model->net, NULL);
            self->best_loss = progress->validation_loss, self->best_epoch = progress->epoch;
        }
        uint64_t patience = self->model->recipe.patience;
        self->has_stalled = patience && progress->epoch - self->best_epoch >= patience;
        shown.best_loss = self->best_loss, shown.best_epoch = self->best_epoch;
    }
    return (!self->given->progress || self->given->progress(self->given->context, &shown)) &&
           !self->has_stalled && self->status == PLX_OK;
}

static plx_status fit(plx_model *model, const plx_data *data, const plx_fit_options *given,
                      plx_error *err) {
    growth self = {.model = model, .given = given, .best_loss = NAN};
    plx_fit_options options = *given;
    options.progress = watch, options.context = &self;
    plx_status st = plx_fit_by_trainer(model, data, &options, err);
    if (self.has_stalled) model->recipe.outcome = PLX_STOPPED_EARLY;
    if (st == PLX_OK && self.status != PLX_OK) st = plx_fail_memory(err);
    if (st == PLX_OK && self.best && model->recipe.outcome != PLX_INTERRUPTED) {
        plx_snapshot_restore(&self.best, model->net);
        plx_model_settle_on_net(model, self.best_epoch, self.best_loss);
    }
    plx_net_destroy(self.best);
    if (st == PLX_OK && is_growing(model))
        plx_tell(&given->listener, PLX_NOTE, "grown: %zu hidden units, %zu links",
                 model->net->n_units - model->net->n_inputs - model->net->n_outputs,
                 model->net->n_links);
    return st;
}

const plx_kind plx_cascade_kind = {
    .entry = {.name = "cascade", .help = "cascade correlation: adds hidden units one by one"},
    .build = build,
    .advise = advise,
    .fit = fit};

const plx_kind plx_tacoma_kind = {
    .entry = {.name = "tacoma", .help = "adds layers of units, each under a Gaussian window"},
    .build = build,
    .advise = advise,
    .fit = fit};
