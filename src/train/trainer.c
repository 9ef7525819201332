/* A trainer's life, its settings, and keeping it in step with its net. */
#include "train/trainer.h"

#include "backend/devices.h"
#include "backend/time.h"
#include "core/error.h"
#include "core/options.h"
#include "graph/spread.h"
#include "plexa/sequences.h"
#include "train/losses.h"

static size_t default_batch(const plx_trainer *trainer) {
    double patterns = plx_settings_get(&trainer->settings, "patterns", NAN);
    if (isnan(patterns)) return trainer->rule->batch;
    return trainer->rule->zero_is_all && patterns < 1
               ? PLX_FULL_BATCH
               : (size_t)fmax(fmin(patterns, PLX_MAX_PATTERNS), 1);
}

/* Everything that follows from the settings. */
static void resolve_settings(plx_trainer *trainer) {
    trainer->options.n_settings = plx_settings_list(&trainer->settings, trainer->listed);
    if (!trainer->has_own_batch) trainer->options.batch = default_batch(trainer);
    plx_method_resolve(&trainer->method, &trainer->settings, trainer->options.loss);
    trainer->at.n_states = trainer->method.optimizer->prepare
                               ? plx_step_states(plx_trainer_next_step(trainer, 1).kind)
                               : trainer->rule->own_states;
}

void plx_trainer_expect(plx_trainer *trainer, uint64_t epochs) {
    const plx_rate_schedule *schedule = &trainer->method.schedule;
    if (!schedule->kind || schedule->period) return;
    plx_setting period = {"schedule-epochs", plx_schedule_period(schedule->kind, (double)epochs)};
    plx_settings_change(&trainer->settings, &period, 1, trainer->options.loss, NULL);
    resolve_settings(trainer);
}

/* The batch, if the trainer may learn on a GPU. */
static size_t gpu_batch_of(const plx_trainer *trainer) {
    const plx_device *device;
    const plx_team *team = trainer->extras.team;
    size_t batch = trainer->options.batch;
    if (plx_device_find(trainer->options.device, &device, NULL) != PLX_OK) return 0;
    if (device != &plx_device_auto) return device->driver ? batch : 0;
    if (trainer->rule->is_special || trainer->method.timing.recurrence || batch == 1) return 0;
    if (team) return team->gpu ? batch : 0;
    return plx_suits_gpu((plx_workload){1, trainer->net->n_links, batch, trainer->at.count}) ? batch
                                                                                             : 0;
}

static plx_backend_setup setup_for(plx_trainer *trainer) {
    const plx_method *method = &trainer->method;
    const plx_team *team = trainer->extras.team;
    return (plx_backend_setup){.net = trainer->net,
                               .pool = trainer->pool,
                               .weights = &trainer->net->weights,
                               .states = trainer->at.states,
                               .n_states = method->optimizer->prepare ? trainer->at.n_states : 0,
                               .timing = method->timing,
                               .n_sparse = trainer->n_sparse,
                               .drops = method->objective.dropout > 0,
                               .percolates = method->objective.percolates,
                               .learns_as_sums = trainer->rule->entry.snns_name,
                               .groups = trainer->extras.groups,
                               .shared_plan = trainer->extras.shared_plan,
                               .gpu_batch = gpu_batch_of(trainer),
                               .gpu = team ? team->gpu : NULL,
                               .n_nets = team && team->gpu ? team->n_nets : 1,
                               .precision = trainer->precision};
}

static bool needs_new_backend(plx_trainer *trainer) {
    plx_backend_setup wanted = setup_for(trainer);
    const plx_backend_setup *built = &trainer->setup;
    return wanted.n_states != built->n_states || wanted.timing.depth != built->timing.depth ||
           wanted.timing.recurrence != built->timing.recurrence ||
           wanted.n_sparse != built->n_sparse || wanted.drops != built->drops ||
           wanted.gpu_batch != built->gpu_batch;
}

/* All that needs no back end, and so holds even for a net that cannot be run. */
static plx_status note_edits(plx_trainer *trainer, plx_error *err) {
    const plx_net *net = trainer->net;
    bool is_rewired = trainer->structure_version != net->structure_version;
    if (is_rewired || trainer->weights_version != net->weights_version) {
        /* What was best, or latest, before the edit has no claim on the net now. */
        trainer->at.saved_kind = PLX_SAVED_NONE;
        trainer->at.loss_fingerprint = 0;
        if (trainer->rule->is_fragile) plx_trainer_reset(trainer);
        trainer->backend_is_behind = true;
    }
    if (is_rewired || needs_new_backend(trainer)) {
        if (!is_rewired && !trainer->backend_is_behind) plx_trainer_store(trainer);
        plx_backend_destroy(trainer->backend);
        trainer->backend = NULL;
        trainer->backend_is_ahead = false;
        trainer->kept = NULL;
    }
    trainer->structure_version = net->structure_version;
    trainer->weights_version = net->weights_version;
    for (size_t s = 0; s < trainer->at.n_states; s++)
        if (!plx_params_fit(&trainer->at.states[s], &net->weights)) return plx_fail_memory(err);
    return PLX_OK;
}

static plx_status make_backend(plx_trainer *trainer, plx_backend **out, plx_error *err) {
    plx_backend_setup setup = setup_for(trainer);
    const plx_trainer_options *options = &trainer->options;
    PLX_TRY(plx_cluster_size(options->cluster) > 1
                ? plx_cluster_backend_create(out, options->device, &setup, options->cluster, err)
                : plx_backend_create(out, options->device, &setup, err));
    trainer->setup = setup;
    return PLX_OK;
}

static plx_status check_schedule(const plx_trainer *trainer, const plx_backend *backend,
                                 plx_error *err) {
    if (trainer->options.batch > 1 || backend->ops->learn_each) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the %s device learns from batches, and %s is set to learn after each row; "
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
    plx_backend_setup setup = trainer->setup;
    trainer->options.device = device->entry.name;
    plx_status status = make_backend(trainer, &next, err);
    if (status == PLX_OK) status = check_schedule(trainer, next, err);
    plx_backend_destroy(status == PLX_OK ? trainer->backend : next);
    if (status == PLX_OK)
        trainer->backend = next;
    else
        trainer->options.device = before, trainer->setup = setup;
    return status;
}

const char *plx_trainer_device(const plx_trainer *trainer) {
    return trainer->backend ? trainer->backend->name : trainer->options.device;
}

plx_status plx_trainer_check_device(plx_trainer *trainer, plx_status status, plx_error *err) {
    plx_status failure = trainer->backend ? plx_backend_status(trainer->backend, err) : PLX_OK;
    if (failure == PLX_OK) return status;
    plx_backend_destroy(trainer->backend);
    trainer->backend = NULL;
    /* What the device had not handed back is lost, and no longer counts as learned. */
    if (trainer->backend_is_ahead) {
        trainer->at.epoch = trainer->stored.epoch;
        trainer->at.steps = trainer->stored.steps;
        trainer->at.best_epoch = plx_min(trainer->at.best_epoch, trainer->at.epoch);
        trainer->at.mark_epoch = plx_min(trainer->at.mark_epoch, trainer->at.epoch);
    }
    if (trainer->kept || trainer->backend_is_ahead) {
        trainer->at.loss_fingerprint = 0;
        trainer->at.saved_kind = PLX_SAVED_NONE;
    }
    trainer->backend_is_ahead = false;
    trainer->kept = NULL;
    trainer->at.position = 0, trainer->at.loss_sum = trainer->at.weight_sum = 0;
    trainer->progress.outcome = PLX_INTERRUPTED;
    if (trainer->rule->is_fragile) plx_trainer_reset(trainer);
    return err ? (err->status = PLX_ERR_DEVICE) : PLX_ERR_DEVICE;
}

void plx_trainer_copy_weights(plx_trainer *trainer, plx_params *to) {
    trainer->kept = trainer->backend_is_ahead && trainer->backend->ops->keep ? to : NULL;
    if (trainer->kept) {
        trainer->backend->ops->keep(trainer->backend);
    } else {
        plx_trainer_store(trainer);
        plx_params_copy(to, &trainer->net->weights);
    }
}

void plx_trainer_store(plx_trainer *trainer) {
    if (trainer->kept) trainer->backend->ops->fetch_kept(trainer->backend, trainer->kept);
    if (trainer->backend_is_ahead) trainer->backend->ops->store(trainer->backend);
    if (trainer->backend && plx_backend_status(trainer->backend, NULL) != PLX_OK) return;
    trainer->kept = NULL;
    if (!trainer->backend_is_ahead) return;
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
    if (rule->is_special || rule->before_batch || trainer->method.timing.recurrence ||
        (trainer->net->grid && !trainer->method.optimizer->prepare))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the optimizer %s does not run %s",
                        rule->entry.name,
                        rule->is_special || trainer->method.optimizer->prepare
                            ? "across ranks"
                            : "on a split net; give a grid of copies");
    if (trainer->options.batch > 1) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "ranks share batches, and %s is set to learn after each row; set a batch",
                    rule->entry.name);
}

static plx_status read_precision(plx_trainer *trainer, plx_error *err) {
    const char *name = trainer->options.precision;
    bool is_tf32 = name && strcmp(name, "tf32") == 0;
    if (name && !is_tf32 && strcmp(name, "float32") != 0)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the precision of training is float32 or tf32, not \"%s\"", name);
    trainer->options.precision = !name ? NULL : is_tf32 ? "tf32" : "float32";
    trainer->precision = is_tf32                                 ? PLX_TF32
                         : !name && trainer->extras.prefers_tf32 ? PLX_TF32_IF_FASTER
                                                                 : PLX_FLOAT32;
    return PLX_OK;
}

static plx_status configure(plx_trainer *trainer, const plx_trainer_options *given,
                            plx_error *err) {
    plx_trainer_options *options = &trainer->options;
    size_t rule = 0;
    const plx_device *device;
    PLX_TRY(plx_options_read(options, given, err));
    if (options->rule)
        PLX_TRY(plx_entry_find(plx_rule_entry, "optimizer", options->rule, &rule, err));
    PLX_TRY(plx_device_find(options->device, &device, err));
    PLX_TRY(read_precision(trainer, err));
    PLX_TRY(plx_loss_choose(&options->loss, trainer->net, err));
    trainer->rule = plx_rule_at(rule);
    const plx_entry *entry = &trainer->rule->entry;
    if (trainer->rule->has_fixed_batch && options->batch && options->batch != trainer->rule->batch)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the optimizer %s takes no batches; it learns after each %s", entry->name,
                        trainer->rule->batch == 1 ? "row" : "epoch");
    plx_settings_open(&trainer->settings, trainer->rule);
    PLX_TRY(plx_settings_change(&trainer->settings, options->settings, options->n_settings,
                                options->loss, err));
    if (trainer->extras.team)
        trainer->pool = trainer->extras.team->pool;
    else
        PLX_TRY(plx_pool_create(&trainer->pool,
                                plx_cluster_threads(options->cluster, options->threads), err));
    options->rule = entry->name;
    options->settings = trainer->listed;
    options->device = device->entry.name;
    options->threads = (int64_t)plx_pool_workers(trainer->pool);
    trainer->has_own_batch = options->batch;
    resolve_settings(trainer);
    return check_ranks(trainer, err);
}

plx_status plx_trainer_create(plx_trainer **out, plx_net *net, const plx_trainer_options *options,
                              plx_error *err) {
    return plx_trainer_create_with(out, net, options, &(plx_trainer_extras){0}, err);
}

plx_status plx_trainer_create_with(plx_trainer **out, plx_net *net,
                                   const plx_trainer_options *options,
                                   const plx_trainer_extras *extras, plx_error *err) {
    *out = NULL;
    plx_trainer *trainer = plx_calloc(1, sizeof *trainer);
    if (!trainer) return plx_fail_memory(err);
    trainer->net = net;
    trainer->extras = *extras;
    trainer->at.untrained_loss = trainer->at.best_loss = trainer->at.mark = NAN;
    plx_status st = configure(trainer, options, err);
    if (st == PLX_OK)
        st = extras->patterns ? plx_trainer_bind(trainer, extras->patterns, NULL, err)
                              : plx_trainer_follow(trainer, err);
    if (st == PLX_OK)
        *out = trainer;
    else
        plx_trainer_destroy(trainer);
    return st;
}

void plx_trainer_destroy(plx_trainer *trainer) {
    if (!trainer) return;
    plx_backend_destroy(trainer->backend);
    if (!trainer->extras.team) plx_pool_destroy(trainer->pool);
    for (size_t s = 0; s < PLX_MAX_SAVED_STATES; s++) plx_params_free(&trainer->at.states[s]);
    for (size_t s = 0; s < PLX_COUNT_OF(trainer->scratch); s++)
        plx_params_free(&trainer->scratch[s]);
    plx_params_free(&trainer->at.saved);
    plx_feed_free(&trainer->feed);
    plx_feed_free(&trainer->test_feed);
    free(trainer->at.curve);
    free(trainer->order);
    free(trainer);
}

static bool holds_past(const plx_trainer *trainer) {
    return trainer->backend && trainer->method.timing.recurrence == PLX_SLIDING &&
           trainer->setup.timing.recurrence == PLX_SLIDING &&
           trainer->structure_version == trainer->net->structure_version;
}

plx_status plx_trainer_set(plx_trainer *trainer, const plx_setting *settings, size_t n_settings,
                           plx_error *err) {
    PLX_TRY(
        plx_settings_change(&trainer->settings, settings, n_settings, trainer->options.loss, err));
    if (trainer->rule->after_setting) trainer->rule->after_setting(trainer);
    resolve_settings(trainer);
    if (!holds_past(trainer) || trainer->setup.timing.depth == trainer->method.timing.depth)
        return PLX_OK;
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
    for (size_t s = 0; s < PLX_MAX_SAVED_STATES; s++) plx_params_clear(&trainer->at.states[s]);
    memset(trainer->at.scalars, 0, sizeof trainer->at.scalars);
    trainer->at.steps = 0;
    trainer->backend_is_behind = true;
}

plx_status plx_trainer_checkpoint(plx_trainer *trainer, plx_checkpoint **out, plx_error *err) {
    if (trainer->extras.team) plx_trainer_store(trainer);
    PLX_TRY(note_edits(trainer, err));
    trainer->backend_is_behind = true; /* the caller may write to it */
    *out = &trainer->at;
    return PLX_OK;
}

static plx_status check_widths(const plx_net *net, const plx_rows *rows, plx_error *err) {
    if (rows->n_inputs == net->n_inputs && rows->n_outputs == net->n_outputs) return PLX_OK;
    return plx_fail(err, PLX_ERR_DATA,
                    "the rows have %zu inputs and %zu outputs, but the net has %zu and %zu",
                    rows->n_inputs, rows->n_outputs, net->n_inputs, net->n_outputs);
}

plx_status plx_trainer_bind(plx_trainer *trainer, const plx_patterns *patterns,
                            const plx_patterns *validation, plx_error *err) {
    const plx_rows *rows = &patterns->rows, *others = validation ? &validation->rows : rows;
    PLX_TRY(check_widths(trainer->net, rows, err));
    PLX_TRY(check_widths(trainer->net, others, err));
    size_t n_sparse = plx_sparse_width(rows->sparse);
    trainer->n_sparse =
        n_sparse == plx_sparse_width(others->sparse) && !trainer->rule->is_special ? n_sparse : 0;
    return plx_trainer_follow(trainer, err);
}

plx_status plx_trainer_test(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    size_t n_sparse = trainer->n_sparse;
    PLX_TRY(plx_trainer_bind(trainer, patterns, NULL, err));
    if (trainer->extras.patterns) plx_backend_hold(trainer->backend, &patterns->rows);
    if (trainer->is_running) trainer->n_sparse = n_sparse; /* the run follows after its callback */
    plx_float_mode callers = plx_flush_denormals();
    plx_status st = plx_trainer_measure(trainer, patterns, false, loss, err);
    plx_float_mode_set(callers);
    return plx_trainer_check_device(trainer, st, err);
}

const plx_curve_point *plx_trainer_curve(const plx_trainer *trainer, size_t *count) {
    *count = trainer->at.epoch;
    return trainer->at.curve;
}

const plx_trainer_options *plx_trainer_get_options(const plx_trainer *trainer) {
    return &trainer->options;
}
