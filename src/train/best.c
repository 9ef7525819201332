/* Keeping the best weights, and telling when training has diverged. */
#include "core/error.h"
#include "train/trainer.h"

enum { FINGERPRINT_ROWS = 64 };

static uint64_t fold(uint64_t hash, uint64_t value) { return (hash ^ value) * 0x100000001b3u; }

static uint64_t fold_float(uint64_t hash, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return fold(hash, bits);
}

/* Tells most sets from each other, at little cost. Never 0. */
static uint64_t fingerprint(const plx_patterns *patterns, const plx_run_options *run) {
    const plx_patterns *set = run->validation ? run->validation : patterns;
    const plx_rows *rows = &set->rows;
    uint64_t hash = fold(fold(0xcbf29ce484222325u, rows->count), set == run->validation);
    size_t count = set->read ? 0 : plx_min(rows->count, FINGERPRINT_ROWS);
    for (size_t i = 0; i < count; i++) {
        size_t row = plx_row_at(rows, i * rows->count / count);
        for (size_t c = 0; c < rows->n_inputs; c++)
            hash = fold_float(hash, plx_row_input(rows, row, c));
        for (size_t k = 0; rows->targets && k < rows->n_outputs; k++)
            hash = fold_float(hash, rows->targets[row * rows->n_outputs + k]);
        if (rows->classes) hash = fold(hash, rows->classes[row]);
        hash = fold_float(hash, plx_row_weight(rows, row));
    }
    return hash | 1;
}

plx_status plx_keep_best(plx_trainer *trainer, const plx_params *weights, double loss,
                         plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    at->best_loss = loss, at->best_epoch = at->epoch;
    if (trainer->options.unguarded) return PLX_OK;
    if (!plx_params_fit(&at->saved, weights)) return plx_fail_memory(err);
    if (weights == &trainer->net->weights)
        plx_trainer_copy_weights(trainer, &at->saved);
    else
        plx_params_copy(&at->saved, weights);
    at->saved_kind = PLX_SAVED_BEST;
    return PLX_OK;
}

void plx_swap_best(plx_trainer *trainer) {
    plx_checkpoint *at = &trainer->at;
    plx_trainer_store(trainer);
    plx_params_swap(&trainer->net->weights, &at->saved);
    at->saved_kind = at->saved_kind == PLX_SAVED_BEST ? PLX_SAVED_LATEST : PLX_SAVED_BEST;
    plx_trainer_load(trainer);
}

/* Afterwards the net has the latest weights. */
static plx_status measure_best(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                               plx_error *err) {
    if (trainer->at.saved_kind == PLX_SAVED_BEST) plx_swap_best(trainer);
    plx_status st = plx_trainer_measure(trainer, patterns, false, loss, err);
    plx_swap_best(trainer);
    return st;
}

static bool has_finite_weights(const plx_trainer *trainer) {
    return !plx_cluster_any(trainer->options.cluster, !plx_params_finite(&trainer->net->weights));
}

plx_status plx_measure_baseline(plx_trainer *trainer, const plx_patterns *patterns,
                                const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    if (trainer->options.unguarded && !run->validation && !run->patience) return PLX_OK;
    double loss;
    plx_trainer_store(trainer);
    if (!trainer->options.unguarded && !has_finite_weights(trainer))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the net has weights that are not finite");
    PLX_TRY(plx_trainer_measure(trainer, patterns, true, &loss, err));
    at->untrained_loss = fmax(loss, 1);
    if (run->validation)
        PLX_TRY(plx_trainer_measure(trainer, run->validation, false, &loss, err));
    else if (patterns->rows.count > PLX_SAMPLE)
        loss = NAN; /* a sample's loss is no mark for an epoch's */
    at->mark = loss, at->mark_epoch = at->epoch;
    PLX_TRY(plx_keep_best(trainer, &trainer->net->weights, loss, err));
    at->loss_fingerprint = fingerprint(patterns, run);
    return PLX_OK;
}

plx_status plx_resume_baseline(plx_trainer *trainer, const plx_patterns *patterns,
                               const plx_run_options *run, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    if (!at->loss_fingerprint || at->loss_fingerprint != fingerprint(patterns, run))
        return plx_measure_baseline(trainer, patterns, run, err);
    if (!run->validation || at->saved_kind == PLX_SAVED_NONE) return PLX_OK;
    /* The run will end on the best weights, so their loss must be true of these very patterns. */
    bool had_best = at->saved_kind == PLX_SAVED_LATEST;
    double loss;
    PLX_TRY(measure_best(trainer, run->validation, &loss, err));
    if (fabs(loss - at->best_loss) <= 1e-4 * fabs(at->best_loss)) return PLX_OK;
    if (had_best) plx_swap_best(trainer);
    return plx_measure_baseline(trainer, patterns, run, err);
}

plx_status plx_diverge(plx_trainer *trainer, plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    plx_trainer_store(trainer);
    if (at->saved_kind == PLX_SAVED_BEST) plx_params_copy(&trainer->net->weights, &at->saved);
    plx_trainer_reset(trainer);
    plx_trainer_load(trainer);
    at->position = 0, at->loss_sum = at->weight_sum = 0;
    trainer->progress.outcome = PLX_DIVERGED;
    return plx_fail(err, PLX_ERR_DIVERGED,
                    "training diverged in epoch %llu; try a lower learning rate, or scaled inputs",
                    (unsigned long long)at->epoch + 1);
}

plx_status plx_check_epoch(plx_trainer *trainer, const plx_patterns *patterns, double loss,
                           plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    if (trainer->options.unguarded) return PLX_OK;
    bool loss_tells = trainer->backend_is_ahead && trainer->backend->ops->keep;
    if (!loss_tells) plx_trainer_store(trainer);
    if (!isfinite(loss) || !(loss_tells || has_finite_weights(trainer)))
        return plx_diverge(trainer, err);
    /* Cross-entropy grows only with the logarithm of a mistake, so a smaller leap means as much. */
    double leap = trainer->method.objective.measure == PLX_CROSS_ENTROPY ? 10 : 100, best;
    if (trainer->method.optimizer->overshoots || !(loss > leap * at->untrained_loss)) return PLX_OK;
    /* The starting loss came from a sample, which may have missed a few patterns far out. */
    if (at->saved_kind == PLX_SAVED_BEST) {
        PLX_TRY(measure_best(trainer, patterns, &best, err));
        at->untrained_loss = fmax(at->untrained_loss, best);
    }
    return loss > leap * at->untrained_loss ? plx_diverge(trainer, err) : PLX_OK;
}
