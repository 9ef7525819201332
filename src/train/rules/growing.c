/* The rules that grow a net: each epoch adds a hidden unit, or a layer of them. */
#include "backend/devices.h"
#include "graph/snapshot.h"
#include "train/cascade/cascade.h"
#include "train/trainer.h"

enum { DRAW_CANDIDATES = 11 };

// clang-format off
#define SHARED(inner, candidates, change, output_change, output_epochs) \
    {"rate", 0, 0, PLX_HUGE, "for outputs: learning rate, or rprop's shrinking; 0 picks one"}, \
    {"growth", 0, 0, PLX_HUGE, "for outputs: growth of a step, or momentum; 0 picks one"}, \
    {"decay", 1e-4, -PLX_HUGE, PLX_HUGE, "for outputs: quickprop's decay, or backprop's flat spot"}, \
    {"candidate-rate", 0, 0, PLX_HUGE, "the same as rate, for candidates"}, \
    {"candidate-growth", 0, 0, PLX_HUGE, "the same as growth, for candidates"}, \
    {"margin", 0.2, 0, PLX_HUGE, "growth ends once every output is this near its target"}, \
    {"inner", inner, 0, 2, "the optimizer that trains outputs and candidates"}, \
    {"candidate-change", change, 0, PLX_HUGE, "their training ends when the score changes by less"}, \
    {"candidate-patience", 25, 1, 1e9, "epochs over which that change is taken"}, \
    {"candidate-epochs", 200, 0, 1e9, "max epochs of the candidates"}, \
    {"candidates", candidates, 1, 4096, "how many compete; for tacoma, the max units in a layer"}, \
    {"activation", 0, 0, 3, "their activation; mixed is six in turn, and tacoma has its own"}, \
    {"output-change", output_change, 0, PLX_HUGE, "output training ends when the error changes by less"}, \
    {"output-patience", 50, 1, 1e9, "epochs over which that change is taken"}, \
    {"output-epochs", output_epochs, 0, 1e9, "max epochs of the outputs"}, \
    {"prune", 0, 0, 3, "cascade removes a new unit's links while that lowers this criterion"}

static const plx_parameter cascade[] = {SHARED(CC_QUICKPROP, 64, 0.01, 0.003, 1000)};
static const plx_parameter tacoma[] = {
    SHARED(CC_RPROP, 8, 0.04, 0.01, 200),
    {"map-steps", 10000, 0, 1e9, "steps of the map that finds regions with much error"},
    {"window-rate", 0.005, 0, PLX_HUGE, "learning rate of the windows"},
    {"share", 0.1, 0, 1, "share of the worst region's error that earns a unit"},
    {"overlap", 0.4, 0, 1, "overlap that earns a link from an earlier unit"},
    {"width", 0.5, 0.001, 0.999, "a window's first height at its region's mean distance"}};
// clang-format on

static const char *const words[PLX_COUNT_OF(tacoma)] = {[CC_INNER] = "quickprop|rprop|backprop",
                                                        [CC_FUNCTION] =
                                                            "centred-logistic|logistic|tanh|mixed",
                                                        [CC_PRUNE] = "no|sbc|aic|cmsep"};

static plx_status grow(plx_cascade *self, plx_trainer *trainer, double *loss, plx_error *err) {
    double worst, margin = self->parameters[CC_MARGIN];
    *loss = plx_cascade_error(self, &worst);
    trainer->at.weight_sum = self->weight_sum;
    if (!self->n_hidden && !(worst <= margin)) plx_cascade_train_outputs(self);
    if (self->poll.stopped) return PLX_OK;
    if (isfinite(plx_cascade_error(self, &worst)) && worst > margin)
        PLX_TRY(trainer->rule == &plx_rule_tacoma ? plx_cascade_add_layer(self, err)
                                                  : plx_cascade_add_unit(self, err));
    if (self->poll.stopped) return PLX_OK;
    *loss = plx_cascade_error(self, &worst);
    if (!isfinite(*loss)) {
        trainer->progress.outcome = PLX_DIVERGED;
        return plx_fail(err, PLX_ERR_DIVERGED,
                        "the inner optimizer diverged; try lower learning rates, or rprop");
    }
    if (worst <= margin) trainer->progress.outcome = PLX_STOPPED_EARLY;
    return plx_cascade_store_outputs(self, err);
}

typedef struct attempt {
    plx_trainer *trainer;
    uint64_t version;
    plx_status status;
    plx_error *err;
} attempt;

static uint64_t version_of(const plx_net *net) {
    return net->structure_version + net->weights_version + net->naming_version;
}

static bool is_wanted(void *context) {
    attempt *self = context;
    self->status = plx_trainer_pause(self->trainer, self->err);
    return self->status == PLX_OK && self->trainer->progress.outcome == PLX_RUNNING &&
           self->version == version_of(self->trainer->net);
}

/* A copy grows, so that the progress callback sees the net of the last whole epoch. */
static plx_status try_epoch(plx_trainer *trainer, const plx_patterns *patterns, bool polls,
                            double *loss, bool *is_done, plx_error *err) {
    double parameters[PLX_MAX_SETTINGS];
    attempt call = {.trainer = trainer, .version = version_of(trainer->net), .err = err};
    plx_cascade self = {.parameters =
                            memcpy(parameters, trainer->settings.values, sizeof parameters),
                        .random = plx_random_start(trainer->options.seed,
                                                   (plx_purpose)DRAW_CANDIDATES, trainer->at.epoch),
                        .poll = {.is_wanted = polls ? is_wanted : NULL, .context = &call}};
    plx_status st = plx_snapshot_take(&self.net, trainer->net, err);
    if (st == PLX_OK) st = plx_cascade_open(&self, patterns, err);
    if (st == PLX_OK) st = grow(&self, trainer, loss, err);
    *is_done = st == PLX_OK && !self.poll.stopped;
    if (*is_done) plx_snapshot_swap(self.net, trainer->net);
    plx_net_destroy(self.net);
    plx_arena_free(&self.arena);
    return st == PLX_OK ? call.status : st;
}

static plx_status run_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    PLX_TRY(plx_device_need_host("grow a net", trainer->options.device, false, err));
    if (trainer->options.loss != PLX_LOSS_SQUARED)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a net grows by the squared error, with outputs such as logistic ones; "
                        "--model cascade makes such a net");
    bool is_done;
    plx_trainer_store(trainer);
    PLX_TRY(try_epoch(trainer, patterns, true, loss, &is_done, err));
    if (is_done || trainer->progress.outcome == PLX_INTERRUPTED) return PLX_OK;
    /* The callback edited the net, and may do so at each call. */
    return try_epoch(trainer, patterns, false, loss, &is_done, err);
}

#define GROWING(title, snns, text, list)                                                           \
    {                                                                                              \
        {(title), (snns), (text), (list), PLX_COUNT_OF(list), words, NULL, NULL},                  \
            .batch = PLX_FULL_BATCH, .has_fixed_batch = true, .overshoots = true,                  \
            .run_epoch = run_epoch, .is_special = true, .grows = true, .epochs = 30                \
    }

const plx_rule plx_rule_cascade =
    GROWING("cascade", "CC", "cascade correlation: an epoch adds a hidden unit", cascade);
const plx_rule plx_rule_tacoma =
    GROWING("tacoma", "TACOMA", "an epoch adds a layer of units under windows", tacoma);
