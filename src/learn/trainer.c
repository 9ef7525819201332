/* A trainer's life, its settings, and keeping it in step with its net. */
#include "learn/trainer.h"

#include "backend/devices.h"
#include "backend/time.h"
#include "core/error.h"
#include "core/options.h"
#include "graph/spread.h"
#include "plexa/sequences.h"

static bool has_softmax(const plx_net *net) {
    for (size_t u = 0; u < net->n_units; u++)
        if (plx_is_softmax(&net->units[u])) return true;
    return false;
}

static size_t default_batch(const plx_trainer *trainer) {
    const plx_entry *entry = &trainer->rule->entry;
    for (size_t i = 0; i < entry->n_parameters; i++)
        if (strcmp(entry->parameters[i].name, "patterns") == 0)
            return trainer->rule->zero_is_all && trainer->parameters[i] < 1
                       ? PLX_FULL_BATCH
                       : (size_t)fmax(fmin(trainer->parameters[i], PLX_MOST_PATTERNS), 1);
    return trainer->rule->batch;
}

/* Everything that follows from the parameters. */
static void settle(plx_trainer *trainer) {
    const plx_rule *rule = trainer->rule;
    for (size_t i = 0; i < rule->entry.n_parameters; i++)
        trainer->settings[i] =
            (plx_setting){rule->entry.parameters[i].name, trainer->parameters[i]};
    if (!trainer->has_own_batch) trainer->options.batch = default_batch(trainer);
    trainer->objective = (plx_objective){
        .measure = trainer->options.loss == PLX_LOSS_SQUARED ? PLX_SQUARED : PLX_CROSS_ENTROPY,
        .tolerance = -1};
    if (rule->aim) rule->aim(trainer->parameters, &trainer->objective);
    if (rule->time) rule->time(trainer->parameters, &trainer->timing);
    trainer->at.n_states =
        rule->prepare ? plx_step_states(plx_trainer_next_step(trainer, 1).kind) : rule->own_states;
}

static size_t states_for_backend(const plx_trainer *trainer) {
    return trainer->rule->prepare ? trainer->at.n_states : 0;
}

static size_t gpu_batch_of(const plx_trainer *trainer) {
    size_t batch = trainer->options.batch, count = trainer->at.count;
    bool is_free = strcmp(trainer->options.device, "auto") == 0 && !trainer->rule->is_special;
    return is_free && plx_suits_gpu(trainer->net, batch, count) ? plx_min(batch, count) : 0;
}

/* All that needs no back end, and so holds even for a net that cannot be run. */
static plx_status note_edits(plx_trainer *trainer, plx_error *err) {
    const plx_net *net = trainer->net;
    bool is_rewired = trainer->structure_version != net->structure_version;
    if (is_rewired || trainer->weights_version != net->weights_version) {
        /* What was best, or latest, before the edit has no claim on the net now. */
        trainer->at.spare_holds = PLX_SPARE_NONE;
        trainer->at.judge = 0;
        if (trainer->rule->is_fragile) plx_trainer_reset(trainer);
        trainer->backend_is_behind = true;
    }
    if (is_rewired || trainer->backend_states != states_for_backend(trainer) ||
        trainer->backend_depth != trainer->timing.depth ||
        trainer->backend_gpu_batch != gpu_batch_of(trainer)) {
        plx_backend_destroy(trainer->backend);
        trainer->backend = NULL;
    }
    trainer->structure_version = net->structure_version;
    trainer->weights_version = net->weights_version;
    for (size_t s = 0; s < trainer->at.n_states; s++)
        if (!plx_params_fit(&trainer->at.states[s], &net->weights)) return plx_fail_memory(err);
    return PLX_OK;
}

static plx_status make_backend(plx_trainer *trainer, plx_backend **out, plx_error *err) {
    plx_backend_setup setup = {.net = trainer->net,
                               .pool = trainer->pool,
                               .weights = &trainer->net->weights,
                               .states = trainer->at.states,
                               .n_states = states_for_backend(trainer),
                               .timing = trainer->timing,
                               .percolates = trainer->objective.percolates,
                               .learns_as_sums = trainer->rule->entry.snns_name,
                               .gpu_batch = gpu_batch_of(trainer)};
    const plx_trainer_options *options = &trainer->options;
    PLX_TRY(plx_cluster_size(options->cluster) > 1
                ? plx_cluster_backend_create(out, options->device, &setup, options->cluster, err)
                : plx_backend_create(out, options->device, &setup, err));
    trainer->backend_states = setup.n_states, trainer->backend_depth = setup.timing.depth;
    trainer->backend_gpu_batch = setup.gpu_batch;
    return PLX_OK;
}

static plx_status check_schedule(const plx_trainer *trainer, const plx_backend *backend,
                                 plx_error *err) {
    if (trainer->options.batch > 1 || backend->ops->learn_each) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the %s device learns from batches, and %s is set to learn after each pattern; "
                    "%suse the cpu",
                    trainer->options.device, trainer->rule->entry.name,
                    trainer->rule->has_fixed_batch ? "" : "set a batch, or ");
}

plx_status plx_trainer_follow(plx_trainer *trainer, plx_error *err) {
    PLX_TRY(note_edits(trainer, err));
    if (!trainer->backend)
        PLX_TRY(make_backend(trainer, &trainer->backend, err));
    else if (trainer->backend_is_behind)
        trainer->backend->ops->load(trainer->backend);
    trainer->backend_is_behind = false;
    return check_schedule(trainer, trainer->backend, err);
}

plx_status plx_trainer_set_device(plx_trainer *trainer, const char *name, plx_error *err) {
    const plx_device *device;
    const char *before = trainer->options.device;
    plx_backend *next = NULL;
    PLX_TRY(plx_device_find(name, &device, err));
    PLX_TRY(note_edits(trainer, err));
    size_t gpu_batch = trainer->backend_gpu_batch;
    trainer->options.device = device->entry.name;
    plx_status status = make_backend(trainer, &next, err);
    if (status == PLX_OK) status = check_schedule(trainer, next, err);
    plx_backend_destroy(status == PLX_OK ? trainer->backend : next);
    if (status == PLX_OK)
        trainer->backend = next;
    else
        trainer->options.device = before, trainer->backend_gpu_batch = gpu_batch;
    return status;
}

const char *plx_trainer_device(const plx_trainer *trainer) {
    return trainer->backend ? trainer->backend->name : trainer->options.device;
}

plx_status plx_trainer_vet(plx_trainer *trainer, plx_status status, plx_error *err) {
    plx_status failure = trainer->backend ? plx_backend_status(trainer->backend, err) : PLX_OK;
    if (failure == PLX_OK) return status;
    plx_backend_destroy(trainer->backend);
    trainer->backend = NULL, trainer->backend_is_ahead = false;
    trainer->at.position = 0, trainer->at.loss_sum = trainer->at.weight_sum = 0;
    trainer->progress.outcome = PLX_INTERRUPTED;
    if (trainer->rule->is_fragile) plx_trainer_reset(trainer);
    return err ? (err->status = PLX_ERR_DEVICE) : PLX_ERR_DEVICE;
}

void plx_trainer_store(plx_trainer *trainer) {
    if (!trainer->backend_is_ahead) return;
    trainer->backend->ops->store(trainer->backend);
    trainer->backend_is_ahead = false;
    trainer->weights_version = ++trainer->net->weights_version;
}

void plx_trainer_load(plx_trainer *trainer) {
    trainer->backend->ops->load(trainer->backend);
    trainer->backend_is_ahead = trainer->backend_is_behind = false;
    trainer->weights_version = ++trainer->net->weights_version;
}

static plx_status check_ranks(const plx_trainer *trainer, plx_error *err) {
    const plx_rule *rule = trainer->rule;
    if (plx_cluster_size(trainer->options.cluster) == 1)
        return plx_net_check_whole(trainer->net, err);
    if (rule->is_special || rule->before_batch || trainer->timing.recurrence ||
        (trainer->net->grid && !rule->prepare))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the rule %s does not run %s", rule->entry.name,
                        rule->is_special || rule->prepare
                            ? "across ranks"
                            : "on a split net; give a grid of copies");
    if (trainer->options.batch > 1) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "ranks share batches, and %s is set to learn after each pattern; set a batch",
                    rule->entry.name);
}

static plx_status configure(plx_trainer *trainer, const plx_trainer_options *given,
                            plx_error *err) {
    plx_trainer_options *options = &trainer->options;
    size_t rule = 0;
    const plx_device *device;
    PLX_TRY(plx_options_read(options, given, err));
    if (options->rule) PLX_TRY(plx_entry_find(plx_rule_entry, "rule", options->rule, &rule, err));
    PLX_TRY(plx_device_find(options->device, &device, err));
    if ((unsigned)options->loss > PLX_LOSS_CROSS_ENTROPY)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a loss", (int)options->loss);
    trainer->rule = plx_rule_at(rule);
    const plx_entry *entry = &trainer->rule->entry;
    if (trainer->rule->has_fixed_batch && options->batch && options->batch != trainer->rule->batch)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the rule %s takes no batches; it learns after each %s", entry->name,
                        trainer->rule->batch == 1 ? "pattern" : "epoch");
    for (size_t i = 0; i < entry->n_parameters; i++)
        trainer->parameters[i] = entry->parameters[i].fallback;
    PLX_TRY(plx_settings_apply(entry, "rule", options->settings, options->n_settings,
                               trainer->parameters, err));
    PLX_TRY(plx_pool_create(&trainer->pool, plx_cluster_threads(options->cluster, options->threads),
                            err));
    options->rule = entry->name;
    options->settings = trainer->settings, options->n_settings = entry->n_parameters;
    options->device = device->entry.name;
    options->threads = (int64_t)plx_pool_lanes(trainer->pool);
    if (options->loss == PLX_LOSS_DEFAULT)
        options->loss = has_softmax(trainer->net) ? PLX_LOSS_CROSS_ENTROPY : PLX_LOSS_SQUARED;
    trainer->has_own_batch = options->batch;
    settle(trainer);
    return check_ranks(trainer, err);
}

plx_status plx_trainer_create(plx_trainer **out, plx_net *net, const plx_trainer_options *options,
                              plx_error *err) {
    *out = NULL;
    plx_trainer *trainer = plx_calloc(1, sizeof *trainer);
    if (!trainer) return plx_fail_memory(err);
    trainer->net = net;
    trainer->at.untrained_loss = trainer->at.best_loss = trainer->at.mark = NAN;
    plx_status st = configure(trainer, options, err);
    if (st == PLX_OK) st = plx_trainer_follow(trainer, err);
    if (st == PLX_OK)
        *out = trainer;
    else
        plx_trainer_destroy(trainer);
    return st;
}

void plx_trainer_destroy(plx_trainer *trainer) {
    if (!trainer) return;
    plx_backend_destroy(trainer->backend);
    plx_pool_destroy(trainer->pool);
    for (size_t s = 0; s < PLX_MOST_STATES; s++) plx_params_free(&trainer->at.states[s]);
    for (size_t s = 0; s < PLX_COUNT_OF(trainer->scratch); s++)
        plx_params_free(&trainer->scratch[s]);
    plx_params_free(&trainer->at.spare);
    plx_feed_free(&trainer->feed);
    plx_feed_free(&trainer->test_feed);
    free(trainer->at.curve);
    free(trainer->order);
    free(trainer);
}

static bool holds_past(const plx_trainer *trainer) {
    return trainer->backend && trainer->timing.recurrence == PLX_SLIDING &&
           trainer->structure_version == trainer->net->structure_version;
}

plx_status plx_trainer_set(plx_trainer *trainer, const plx_setting *settings, size_t n_settings,
                           plx_error *err) {
    PLX_TRY(plx_settings_apply(&trainer->rule->entry, "rule", settings, n_settings,
                               trainer->parameters, err));
    if (trainer->rule->after_setting) trainer->rule->after_setting(trainer);
    settle(trainer);
    if (!holds_past(trainer) || trainer->backend_depth == trainer->timing.depth) return PLX_OK;
    plx_backend *resized;
    PLX_TRY(make_backend(trainer, &resized, err));
    plx_time_copy_past(resized, trainer->backend);
    plx_backend_destroy(trainer->backend);
    trainer->backend = resized;
    return PLX_OK;
}

void plx_trainer_copy_past(plx_trainer *to, const plx_trainer *from) {
    if (to->net == from->net && holds_past(to) && holds_past(from))
        plx_time_copy_past(to->backend, from->backend);
}

void plx_trainer_reset(plx_trainer *trainer) {
    for (size_t s = 0; s < PLX_MOST_STATES; s++) plx_params_clear(&trainer->at.states[s]);
    memset(trainer->at.scalars, 0, sizeof trainer->at.scalars);
    trainer->at.steps = 0;
    trainer->backend_is_behind = true;
}

plx_status plx_trainer_checkpoint(plx_trainer *trainer, plx_checkpoint **out, plx_error *err) {
    PLX_TRY(note_edits(trainer, err));
    trainer->backend_is_behind = true; /* the caller may write to it */
    *out = &trainer->at;
    return PLX_OK;
}

plx_status plx_trainer_check_patterns(const plx_trainer *trainer, const plx_patterns *patterns,
                                      plx_error *err) {
    const plx_net *net = trainer->net;
    const plx_rows *rows = &patterns->rows;
    if (rows->n_inputs == net->n_inputs && rows->n_outputs == net->n_outputs) return PLX_OK;
    return plx_fail(err, PLX_ERR_DATA,
                    "the patterns have %zu inputs and %zu outputs, but the net has %zu and %zu",
                    rows->n_inputs, rows->n_outputs, net->n_inputs, net->n_outputs);
}

plx_status plx_trainer_test(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    PLX_TRY(plx_trainer_follow(trainer, err));
    PLX_TRY(plx_trainer_check_patterns(trainer, patterns, err));
    plx_float_mode callers = plx_flush_denormals();
    plx_status st = plx_trainer_measure(trainer, patterns, false, loss, err);
    plx_float_mode_set(callers);
    return plx_trainer_vet(trainer, st, err);
}

const plx_curve_point *plx_trainer_curve(const plx_trainer *trainer, size_t *count) {
    *count = trainer->at.epoch;
    return trainer->at.curve;
}

const plx_trainer_options *plx_trainer_get_options(const plx_trainer *trainer) {
    return &trainer->options;
}
