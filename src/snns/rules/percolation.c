/* Back-percolation, whose rate follows the mean absolute error once that is small. */
#include "train/trainer.h"

enum { RATE, THRESHOLD, TOLERANCE };
/* Scalars, which are 0 after a reset: the rate's factor less 1, and the last mean error less 1. */
enum { FACTOR, LAST_ERROR };

static const plx_parameter parameters[] = {
    PLX_RATE(1),
    {"threshold", 0.2, -PLX_HUGE, PLX_HUGE,
     "the learning rate adapts while the mean |error| is below this"},
    PLX_TOLERANCE};

static void set_objective(const double *p, plx_objective *objective) {
    (void)p;
    objective->percolates = true;
}

static void prepare(const plx_moment *now, plx_step *step) {
    step->kind = PLX_STEP_sgd;
    step->links[SGD_RATE] = (float)(now->parameters[RATE] * (1 + now->scalars[FACTOR]));
    plx_step_alike(step);
}

static plx_status adapt_rate(plx_trainer *trainer, plx_error *err) {
    double *scalars = trainer->at.scalars, last = 1 + scalars[LAST_ERROR];
    double error = scalars[PLX_DEVIATION] / (double)(trainer->at.count * trainer->net->n_outputs);
    (void)err;
    if (error < trainer->settings.values[THRESHOLD]) {
        error = (error + last) / 2;
        double change = last + error > 0 ? exp((last - error) / (last + error)) : 1;
        scalars[FACTOR] = (1 + scalars[FACTOR]) * fmax(fmin(change, 1.05), 0.5) - 1;
    }
    scalars[LAST_ERROR] = error - 1;
    scalars[PLX_DEVIATION] = 0;
    return PLX_OK;
}

/* As in SNNS, new settings bring back the rate, and make the last error 0. */
static void forget_rate(plx_trainer *trainer) {
    if (trainer->at.steps) trainer->at.scalars[FACTOR] = 0, trainer->at.scalars[LAST_ERROR] = -1;
}

const plx_rule plx_rule_percolation = {PLX_RULE_ENTRY("percolation", "BackPercolation",
                                                      "Jurik's back-percolation, after each row",
                                                      parameters),
                                       .batch = 1,
                                       .has_fixed_batch = true,
                                       .set_objective = set_objective,
                                       .prepare = prepare,
                                       .end_epoch = adapt_rate,
                                       .after_setting = forget_rate};
