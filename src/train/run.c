/* A run of epochs: progress, validation and stopping. */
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

static plx_status report(plx_trainer *trainer, const plx_run_options *run, plx_error *err) {
    if (!run->progress) return PLX_OK;
    plx_trainer_store(trainer);
    PLX_TRY(plx_backend_status(trainer->backend, err));
    update_progress(trainer);
    size_t n_inputs = trainer->net->n_inputs, n_outputs = trainer->net->n_outputs;
    plx_float_mode_set(trainer->callers_mode);
    bool goes_on = run->progress(run->context, &trainer->progress);
    plx_flush_denormals();
    if (plx_cluster_any(trainer->options.cluster, !goes_on) &&
        trainer->progress.outcome == PLX_RUNNING)
        trainer->progress.outcome = PLX_INTERRUPTED;
    if (n_inputs != trainer->net->n_inputs || n_outputs != trainer->net->n_outputs)
        return plx_fail(err, PLX_ERR_DATA, "the net's inputs or outputs changed during the run");
    PLX_TRY(plx_trainer_follow(trainer, err));
    /* After an edit, these are the only weights to fall back on. */
    if (trainer->at.judge || trainer->at.spare_holds) return PLX_OK;
    return plx_keep_best(trainer, &trainer->net->weights, NAN, err);
}

static plx_status pause(plx_trainer *trainer, const plx_run_options *run, plx_error *err) {
    if (!trainer->options.unguarded && !isfinite(trainer->at.loss_sum))
        return plx_diverge(trainer, err);
    return report(trainer, run, err);
}

plx_status plx_trainer_pause(plx_trainer *trainer, plx_error *err) {
    trainer->at.position = trainer->at.count > 1; /* 0 would mark the end of an epoch */
    plx_status status = trainer->at.position ? report(trainer, trainer->run, err) : PLX_OK;
    trainer->at.position = 0;
    return status;
}

/* An epoch of one step reports the loss of the weights that it started from. Where that loss picks
 * the best weights, those are the ones to keep. */
static bool judges_start(const plx_trainer *trainer, const plx_run_options *run) {
    return !run->validation && !trainer->options.unguarded && trainer->method.optimizer->prepare &&
           trainer->options.batch >= trainer->at.count && !trainer->rule->end_epoch;
}

static plx_status learn_epoch(plx_trainer *trainer, const plx_patterns *patterns,
                              const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    if (judges_start(trainer, run)) {
        if (!plx_params_fit(&trainer->scratch[0], &trainer->net->weights))
            return plx_fail_memory(err);
        plx_params_copy(&trainer->scratch[0], &trainer->net->weights);
    }
    if (!trainer->rule->run_epoch && !trainer->method.timing.recurrence)
        return plx_trainer_pass(trainer, patterns, run, pause, err);
    trainer->run = run;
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

static void decide(plx_trainer *trainer, const plx_run_options *run, double loss) {
    plx_checkpoint *at = &trainer->at;
    if (loss < at->mark - run->improvement * fabs(at->mark) || isnan(at->mark))
        at->mark = loss, at->mark_epoch = at->epoch;
    if ((run->goal > 0 && loss < run->goal) ||
        (run->patience && at->epoch - at->mark_epoch >= run->patience))
        trainer->progress.outcome = PLX_STOPPED_EARLY;
    else if (at->epoch == trainer->progress.last_epoch)
        trainer->progress.outcome = PLX_FINISHED;
}

static plx_status end_epoch(plx_trainer *trainer, const plx_patterns *patterns,
                            const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    double loss = mean_loss(at), validation_loss = NAN;
    PLX_TRY(plx_check_epoch(trainer, patterns, loss, err));
    PLX_TRY(plx_backend_status(trainer->backend, err));
    if (trainer->rule->end_epoch) PLX_TRY(trainer->rule->end_epoch(trainer, err));
    PLX_TRY(plx_trainer_follow(trainer, err));
    if (run->validation)
        PLX_TRY(plx_trainer_measure(trainer, run->validation, false, &validation_loss, err));
    at->curve[at->epoch++] = (plx_curve_point){(float)loss, (float)validation_loss};
    at->position = 0, at->loss_sum = at->weight_sum = 0;
    trainer->progress.loss = loss, trainer->progress.validation_loss = validation_loss;
    if (run->validation) loss = validation_loss;
    const plx_params *judged =
        judges_start(trainer, run) ? &trainer->scratch[0] : &trainer->net->weights;
    if (loss < at->best_loss || isnan(at->best_loss))
        PLX_TRY(plx_keep_best(trainer, judged, loss, err));
    plx_schedule_end_epoch(&trainer->method.schedule, loss, at->scalars);
    decide(trainer, run, loss);
    return report(trainer, run, err);
}

static plx_status run_epochs(plx_trainer *trainer, const plx_patterns *patterns,
                             const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;

    if (at->count != patterns->rows.count || at->position >= at->count)
        at->position = 0, at->loss_sum = at->weight_sum = 0;
    at->count = patterns->rows.count;
    PLX_TRY(plx_trainer_follow(trainer, err));
    PLX_TRY(plx_resume_stock(trainer, patterns, run, err));
    while (trainer->progress.outcome == PLX_RUNNING) {
        if (!patterns->read) plx_backend_hold(trainer->backend, &patterns->rows);
        if (run->validation && !run->validation->read)
            plx_backend_hold(trainer->backend, &run->validation->rows);
        if (!at->judge) PLX_TRY(plx_take_stock(trainer, patterns, run, err));
        if (!plx_reserve(&at->curve, &at->curve_capacity, at->epoch + 1))
            return plx_fail_memory(err);
        PLX_TRY(learn_epoch(trainer, patterns, run, err));
        if (at->position == at->count) PLX_TRY(end_epoch(trainer, patterns, run, err));
    }
    return PLX_OK;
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
    trainer->callers_mode = plx_flush_denormals();
    plx_status st = run_epochs(trainer, patterns, &run, err);
    plx_trainer_store(trainer);
    if (trainer->backend) plx_backend_hold(trainer->backend, NULL);
    st = plx_trainer_vet(trainer, st, err);
    if (st == PLX_OK && run.validation && trainer->at.spare_holds == PLX_SPARE_BEST)
        plx_swap_spare(trainer);
    trainer->is_running = false;
    plx_float_mode_set(trainer->callers_mode);
    return st;
}
