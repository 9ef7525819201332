/* A trainer as the learner of a training loop. */
#include "core/error.h"
#include "core/options.h"
#include "train/trainer.h"

static double mean_loss(const plx_checkpoint *at) {
    return at->weight_sum ? at->loss_sum / at->weight_sum : at->loss_sum;
}

static void update_progress(plx_trainer *trainer) {
    const plx_checkpoint *at = &trainer->at;
    plx_progress *progress = &trainer->progress;
    plx_curve_point last = at->epoch ? at->curve[at->epoch - 1] : (plx_curve_point){NAN, NAN};
    progress->epoch = at->epoch, progress->position = at->position, progress->count = at->count;
    progress->best_epoch = at->best_epoch, progress->best_loss = at->best_loss;
    if (at->position) progress->loss = mean_loss(at);
    if (!progress->learned) {
        if (!at->position) progress->loss = last.loss;
        progress->validation_loss = last.validation_loss;
    }
}

const plx_progress *plx_trainer_progress(const plx_trainer *trainer) {
    /* A checkpoint may have been written since. The trainer itself is never a constant object. */
    update_progress((plx_trainer *)trainer);
    return &trainer->progress;
}

static plx_status publish(void *self, plx_error *err) {
    plx_trainer *trainer = self;
    if (!trainer->extras.team) plx_trainer_store(trainer);
    update_progress(trainer);
    return plx_backend_status(trainer->backend, err);
}

static plx_status follow(void *self, plx_error *err) {
    plx_trainer *trainer = self;
    const plx_rows *rows = &trainer->patterns->rows;
    if (rows->n_inputs != trainer->net->n_inputs || rows->n_outputs != trainer->net->n_outputs)
        return plx_fail(err, PLX_ERR_DATA, "the net's inputs or outputs changed during the run");
    PLX_TRY(plx_trainer_follow(trainer, err));
    /* After an edit, these are the only weights to fall back on. */
    if (trainer->at.loss_fingerprint || trainer->at.saved_kind) return PLX_OK;
    return plx_keep_best(trainer, &trainer->net->weights, NAN, err);
}

plx_status plx_trainer_pause(plx_trainer *trainer, plx_error *err) {
    trainer->at.position = trainer->at.count > 1; /* 0 would mark the end of an epoch */
    plx_status status = trainer->at.position ? plx_loop_report(&trainer->loop, err) : PLX_OK;
    trainer->at.position = 0;
    return status;
}

/* An epoch of one step reports the loss of the weights that it started from. Where that loss picks
 * the best weights, those are the ones to keep. */
static bool scores_start(const plx_trainer *trainer, const plx_run_options *run) {
    return !run->validation && !trainer->options.unguarded && trainer->method.optimizer->prepare &&
           trainer->options.batch >= trainer->at.count && !trainer->rule->end_epoch;
}

static plx_status learn_epoch(plx_trainer *trainer, const plx_patterns *patterns,
                              const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    if (scores_start(trainer, run)) {
        plx_trainer_store(trainer);
        if (!plx_params_clone(&trainer->scratch[0], &trainer->net->weights))
            return plx_fail_memory(err);
    }
    if (!trainer->rule->run_epoch && !trainer->method.timing.recurrence)
        return plx_trainer_pass(trainer, patterns, run->order, err);
    PLX_TRY((trainer->rule->run_epoch ? trainer->rule->run_epoch
                                      : plx_sequence_epoch)(trainer, patterns, &at->loss_sum, err));
    if (trainer->progress.outcome == PLX_INTERRUPTED) {
        at->loss_sum = at->weight_sum = 0;
        return PLX_OK;
    }
    at->position = at->count;
    trainer->progress.learned += at->count;
    return PLX_OK;
}

static plx_status end_epoch(plx_trainer *trainer, plx_epoch_end *end, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    const plx_patterns *validation = trainer->loop.run.validation;
    end->loss = mean_loss(at);
    PLX_TRY(plx_check_epoch(trainer, trainer->patterns, end->loss, err));
    PLX_TRY(plx_backend_status(trainer->backend, err));
    if (trainer->rule->end_epoch) {
        plx_trainer_store(trainer);
        PLX_TRY(trainer->rule->end_epoch(trainer, err));
    }
    PLX_TRY(plx_trainer_follow(trainer, err));
    if (validation)
        PLX_TRY(plx_trainer_measure(trainer, validation, false, &end->validation_loss, err));
    at->loss_sum = at->weight_sum = 0;
    trainer->progress.loss = end->loss;
    trainer->progress.validation_loss = end->validation_loss;
    plx_schedule_end_epoch(&trainer->method.schedule, validation ? end->validation_loss : end->loss,
                           at->scalars);
    end->is_reached = true;
    return PLX_OK;
}

static plx_status learn(void *self, plx_epoch_end *end, plx_error *err) {
    plx_trainer *trainer = self;
    const plx_patterns *patterns = trainer->patterns;
    const plx_run_options *run = &trainer->loop.run;
    if (!patterns->read) plx_backend_hold(trainer->backend, &patterns->rows);
    if (run->validation && !run->validation->read)
        plx_backend_hold(trainer->backend, &run->validation->rows);
    if (!trainer->at.loss_fingerprint) PLX_TRY(plx_measure_baseline(trainer, patterns, run, err));
    PLX_TRY(learn_epoch(trainer, patterns, run, err));
    return trainer->at.position == trainer->at.count ? end_epoch(trainer, end, err) : PLX_OK;
}

static plx_status keep_best(void *self, double loss, plx_error *err) {
    plx_trainer *trainer = self;
    bool is_start = scores_start(trainer, &trainer->loop.run);
    return plx_keep_best(trainer, is_start ? &trainer->scratch[0] : &trainer->net->weights, loss,
                         err);
}

static const plx_learner learner = {learn, keep_best, publish, follow, .needs_callback = true};

static plx_status run_epochs(plx_trainer *trainer, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    size_t count = trainer->patterns->rows.count;
    if (at->count != count || at->position >= at->count)
        at->position = 0, at->loss_sum = at->weight_sum = 0;
    at->count = count;
    PLX_TRY(plx_trainer_follow(trainer, err));
    PLX_TRY(plx_resume_baseline(trainer, trainer->patterns, &trainer->loop.run, err));
    return plx_loop_run(&trainer->loop, err);
}

plx_status plx_trainer_run(plx_trainer *trainer, const plx_patterns *patterns,
                           const plx_run_options *given, plx_error *err) {
    plx_run_options run;
    if (trainer->is_running)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the trainer is running already");
    PLX_TRY(plx_options_read(&run, given, err));
    PLX_TRY(plx_trainer_bind(trainer, patterns, run.validation, err));
    uint64_t epoch = trainer->at.epoch, epochs = run.epochs ? run.epochs : 1;
    plx_trainer_expect(trainer, epochs);
    trainer->progress =
        (plx_progress){.last_epoch = epochs > UINT64_MAX - epoch ? UINT64_MAX : epoch + epochs};
    update_progress(trainer);
    trainer->is_running = true;
    trainer->patterns = patterns;
    trainer->loop = (plx_loop){.learner = &learner,
                               .self = trainer,
                               .at = &trainer->at,
                               .outcome = &trainer->progress.outcome,
                               .progress = &trainer->progress,
                               .last_epoch = trainer->progress.last_epoch,
                               .run = run,
                               .cluster = trainer->options.cluster,
                               .callers_mode = plx_flush_denormals()};
    plx_status st = run_epochs(trainer, err);
    if (!trainer->extras.patterns) {
        plx_trainer_store(trainer);
        if (trainer->backend) plx_backend_hold(trainer->backend, NULL);
    }
    st = plx_trainer_check_device(trainer, st, err);
    if (st == PLX_OK && run.validation && trainer->at.saved_kind == PLX_SAVED_BEST)
        plx_swap_best(trainer);
    trainer->is_running = false;
    plx_float_mode_set(trainer->loop.callers_mode);
    return st;
}
