/* A run of epochs: validation, the best weights, stopping, and divergence. */
#include "core/error.h"
#include "core/options.h"
#include "learn/trainer.h"

enum { SAMPLE = 256, FINGERPRINT_ROWS = 16 };

static uint64_t fold(uint64_t hash, uint64_t value) { return (hash ^ value) * 0x100000001b3u; }

static uint64_t fold_float(uint64_t hash, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return fold(hash, bits);
}

/* Tells one set from another well enough to know whether two losses can be compared. Never 0. */
static uint64_t fingerprint(const plx_patterns *set, bool is_validation) {
    const plx_rows *rows = &set->rows;
    uint64_t hash = fold(fold(0xcbf29ce484222325u, rows->count), is_validation);
    for (size_t i = 0; !set->read && i < FINGERPRINT_ROWS; i++) {
        size_t row = plx_row_at(rows, i * rows->count / FINGERPRINT_ROWS);
        for (size_t c = 0; c < rows->n_inputs; c++)
            hash = fold_float(hash, plx_row_input(rows, row, c));
        hash = rows->targets ? fold_float(hash, rows->targets[row * rows->n_outputs])
                             : fold(hash, rows->classes[row]);
    }
    return hash | 1;
}

static plx_status keep_best(plx_trainer *trainer, const plx_params *weights, double loss,
                            plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    at->best_loss = loss, at->best_epoch = at->epoch;
    if (trainer->options.unguarded) return PLX_OK;
    if (!plx_params_fit(&at->spare, weights)) return plx_fail_memory(err);
    plx_params_copy(&at->spare, weights);
    at->spare_holds = PLX_SPARE_BEST;
    return PLX_OK;
}

static void swap_spare(plx_trainer *trainer, plx_spare then_holds) {
    plx_params_swap(&trainer->net->weights, &trainer->at.spare);
    trainer->at.spare_holds = then_holds;
    plx_trainer_load(trainer);
}

/* With new weights or new patterns to judge by, the weights at hand are the best so far. */
static plx_status take_stock(plx_trainer *trainer, const plx_patterns *patterns,
                             const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    bool is_guarded = !trainer->options.unguarded;
    if (!is_guarded && !run->validation && !run->patience) return PLX_OK;
    uint64_t judge = fingerprint(run->validation ? run->validation : patterns, run->validation);
    if (judge == at->judge) return PLX_OK;
    double loss;
    plx_trainer_store(trainer);
    PLX_TRY(plx_trainer_measure(trainer, patterns, SAMPLE, &loss, err));
    at->untrained_loss = fmax(loss, 1);
    if (run->validation)
        PLX_TRY(plx_trainer_measure(trainer, run->validation, SIZE_MAX, &loss, err));
    at->mark = loss, at->mark_epoch = at->epoch;
    PLX_TRY(keep_best(trainer, &trainer->net->weights, loss, err));
    at->judge = judge;
    return PLX_OK;
}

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
    update_progress(trainer);
    size_t n_inputs = trainer->net->n_inputs, n_outputs = trainer->net->n_outputs;
    plx_float_mode_set(trainer->callers_mode);
    bool goes_on = run->progress(run->context, &trainer->progress);
    plx_flush_denormals();
    if (!goes_on && trainer->progress.outcome == PLX_RUNNING)
        trainer->progress.outcome = PLX_INTERRUPTED;
    if (n_inputs != trainer->net->n_inputs || n_outputs != trainer->net->n_outputs)
        return plx_fail(err, PLX_ERR_DATA, "the net's inputs or outputs changed during the run");
    return plx_trainer_follow(trainer, err);
}

static plx_status diverge(plx_trainer *trainer, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    plx_trainer_store(trainer);
    if (at->spare_holds == PLX_SPARE_BEST) plx_params_copy(&trainer->net->weights, &at->spare);
    plx_trainer_reset(trainer);
    plx_trainer_load(trainer);
    at->position = 0, at->loss_sum = at->weight_sum = 0;
    trainer->progress.outcome = PLX_DIVERGED;
    return plx_fail(err, PLX_ERR_DIVERGED,
                    "training diverged in epoch %llu; try a lower rate, or scaled inputs",
                    (unsigned long long)at->epoch + 1);
}

/* Cross-entropy grows only with the logarithm of a mistake, so a smaller leap means as much. */
static bool has_diverged(plx_trainer *trainer, double loss) {
    if (trainer->options.unguarded) return false;
    double leap = trainer->objective.measure == PLX_CROSS_ENTROPY ? 10 : 100;
    plx_trainer_store(trainer);
    return !isfinite(loss) || !plx_params_finite(&trainer->net->weights) ||
           (!trainer->rule->overshoots && loss > leap * trainer->at.untrained_loss);
}

static plx_status pause(plx_trainer *trainer, const plx_run_options *run, plx_error *err) {
    if (!trainer->options.unguarded && !isfinite(trainer->at.loss_sum))
        return diverge(trainer, err);
    return report(trainer, run, err);
}

/* An epoch of one step reports the loss of the weights that it started from. Where that loss picks
 * the best weights, those are the ones to keep. */
static bool judges_start(const plx_trainer *trainer, const plx_run_options *run) {
    return !run->validation && !trainer->options.unguarded && trainer->rule->prepare &&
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
    if (!trainer->rule->run_epoch) return plx_trainer_pass(trainer, patterns, run, pause, err);
    PLX_TRY(trainer->rule->run_epoch(trainer, patterns, &at->loss_sum, err));
    at->position = at->count;
    trainer->progress.learned += at->count;
    return PLX_OK;
}

static void decide(plx_trainer *trainer, const plx_run_options *run, double loss) {
    plx_checkpoint *at = &trainer->at;
    if (loss < at->mark - run->improvement * fabs(at->mark))
        at->mark = loss, at->mark_epoch = at->epoch;
    if ((run->goal > 0 && loss < run->goal) ||
        (run->patience && at->epoch - at->mark_epoch >= run->patience))
        trainer->progress.outcome = PLX_STOPPED_EARLY;
    else if (at->epoch == trainer->progress.last_epoch)
        trainer->progress.outcome = PLX_FINISHED;
}

static plx_status end_epoch(plx_trainer *trainer, const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    double loss = mean_loss(at), validation_loss = NAN;
    if (has_diverged(trainer, loss)) return diverge(trainer, err);
    if (trainer->rule->end_epoch) PLX_TRY(trainer->rule->end_epoch(trainer, err));
    PLX_TRY(plx_trainer_follow(trainer, err));
    if (run->validation)
        PLX_TRY(plx_trainer_measure(trainer, run->validation, SIZE_MAX, &validation_loss, err));
    at->curve[at->epoch++] = (plx_curve_point){(float)loss, (float)validation_loss};
    at->position = 0, at->loss_sum = at->weight_sum = 0;
    trainer->progress.loss = loss, trainer->progress.validation_loss = validation_loss;
    if (run->validation) loss = validation_loss;
    const plx_params *judged =
        judges_start(trainer, run) ? &trainer->scratch[0] : &trainer->net->weights;
    if (loss < at->best_loss || isnan(at->best_loss))
        PLX_TRY(keep_best(trainer, judged, loss, err));
    decide(trainer, run, loss);
    return report(trainer, run, err);
}

static plx_status run_epochs(plx_trainer *trainer, const plx_patterns *patterns,
                             const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    if (at->spare_holds == PLX_SPARE_LATEST) swap_spare(trainer, PLX_SPARE_BEST);
    if (at->count != patterns->rows.count || at->position >= at->count)
        at->position = 0, at->loss_sum = at->weight_sum = 0;
    at->count = patterns->rows.count;
    PLX_TRY(take_stock(trainer, patterns, run, err));
    while (trainer->progress.outcome == PLX_RUNNING) {
        if (!at->judge) PLX_TRY(take_stock(trainer, patterns, run, err));
        if (!plx_reserve(&at->curve, &at->curve_capacity, at->epoch + 1))
            return plx_fail_memory(err);
        PLX_TRY(learn_epoch(trainer, patterns, run, err));
        if (at->position == at->count) PLX_TRY(end_epoch(trainer, run, err));
    }
    return PLX_OK;
}

plx_status plx_trainer_run(plx_trainer *trainer, const plx_patterns *patterns,
                           const plx_run_options *given, plx_error *err) {
    plx_run_options run;
    PLX_TRY(plx_options_read(&run, given, err));
    PLX_TRY(plx_trainer_follow(trainer, err));
    PLX_TRY(plx_trainer_check_patterns(trainer, patterns, err));
    if (run.validation) PLX_TRY(plx_trainer_check_patterns(trainer, run.validation, err));
    uint64_t epoch = trainer->at.epoch, epochs = run.epochs ? run.epochs : 1;
    trainer->progress =
        (plx_progress){.last_epoch = epochs > UINT64_MAX - epoch ? UINT64_MAX : epoch + epochs};
    update_progress(trainer);
    trainer->callers_mode = plx_flush_denormals();
    plx_status st = run_epochs(trainer, patterns, &run, err);
    plx_trainer_store(trainer);
    if (st == PLX_OK && run.validation && trainer->at.spare_holds == PLX_SPARE_BEST)
        swap_spare(trainer, PLX_SPARE_LATEST);
    plx_float_mode_set(trainer->callers_mode);
    return st;
}
