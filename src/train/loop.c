#include "train/loop.h"

#include "core/error.h"
#include "plexa/cluster.h"

plx_status plx_loop_report(plx_loop *loop, plx_error *err) {
    const plx_learner *learner = loop->learner;
    if (!loop->run.progress && learner->needs_callback) return PLX_OK;
    PLX_TRY(learner->publish(loop->self, err));
    plx_float_mode_set(loop->callers_mode);
    bool goes_on = !loop->run.progress || loop->run.progress(loop->run.context, loop->progress);
    plx_flush_denormals();
    if (plx_cluster_any(loop->cluster, !goes_on) && *loop->outcome == PLX_RUNNING)
        *loop->outcome = PLX_INTERRUPTED;
    return learner->follow ? learner->follow(loop->self, err) : PLX_OK;
}

/* Whether the goal is met, or the patience spent. */
static bool has_converged(const plx_loop *loop, double loss) {
    plx_checkpoint *at = loop->at;
    const plx_run_options *run = &loop->run;
    if (loss < at->mark - run->improvement * fabs(at->mark) || isnan(at->mark)) {
        at->mark = loss;
        at->mark_epoch = at->epoch;
    }
    return (run->goal > 0 && loss < run->goal) ||
           (run->patience && at->epoch - at->mark_epoch >= run->patience);
}

static plx_status end_epoch(plx_loop *loop, const plx_epoch_end *end, plx_error *err) {
    plx_checkpoint *at = loop->at;
    double loss =
        isnan(end->validation_loss) && !loop->run.validation ? end->loss : end->validation_loss;
    at->curve[at->epoch++] = (plx_curve_point){(float)end->loss, (float)end->validation_loss};
    at->position = 0;
    if (loop->learner->keep_best && (loss < at->best_loss || isnan(at->best_loss)))
        PLX_TRY(loop->learner->keep_best(loop->self, loss, err));
    bool is_last = at->epoch == loop->last_epoch;
    if ((loop->learner->keep_best && has_converged(loop, loss)) || (end->is_final && !is_last))
        *loop->outcome = PLX_STOPPED_EARLY;
    else if (is_last)
        *loop->outcome = PLX_FINISHED;
    loop->is_between_epochs = true;
    plx_status status = plx_loop_report(loop, err);
    loop->is_between_epochs = false;
    return status;
}

plx_status plx_loop_run(plx_loop *loop, plx_error *err) {
    plx_checkpoint *at = loop->at;
    while (*loop->outcome == PLX_RUNNING) {
        plx_epoch_end end = {.validation_loss = NAN};
        if (!plx_reserve(&at->curve, &at->curve_capacity, at->epoch + 1))
            return plx_fail_memory(err);
        PLX_TRY(loop->learner->learn(loop->self, &end, err));
        if (end.is_reached) PLX_TRY(end_epoch(loop, &end, err));
    }
    return PLX_OK;
}
