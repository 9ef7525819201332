#include "train/rule.h"

enum { RATE, BETA1, BETA2, EPSILON, L2, DECAY };

static const plx_parameter parameters[] = {
    PLX_ADAM_PARAMETERS,
    {"l2", 0, 0, PLX_HUGE, "L2 penalty, added to the mean gradient; not for biases"},
    PLX_DECOUPLED_DECAY(0)};
static const plx_parameter decoupled[] = {PLX_ADAM_PARAMETERS, PLX_DECOUPLED_DECAY(0.01)};

/* m' / (sqrt(v') + epsilon), where m' = m / (1 - beta1^t) and v' = v / (1 - beta2^t). */
static void prepare(const plx_moment *now, plx_step *step) {
    const double *p = now->parameters;
    double t = (double)now->steps + 1, root = sqrt(1 - pow(p[BETA2], t));
    step->kind = PLX_STEP_adam;
    step->links[ADAM_MEAN] = (float)(1 / (double)now->n_patterns);
    step->links[ADAM_BETA1] = (float)p[BETA1];
    step->links[ADAM_BETA2] = (float)p[BETA2];
    step->links[ADAM_RATE] = (float)(p[RATE] * root / (1 - pow(p[BETA1], t)));
    step->links[ADAM_EPSILON] = (float)(p[EPSILON] * root);
    step->links[ADAM_KEPT] = 1;
    plx_step_alike(step);
    step->links[ADAM_L2] = (float)p[L2];
    step->links[ADAM_KEPT] = (float)(1 - p[RATE] * p[DECAY]);
}

const plx_rule plx_rule_adam = {
    PLX_RULE_ENTRY("adam", NULL, "scales each weight's step by its running gradient", parameters),
    .entry.details = "Kingma and Ba's method. The default batch size is 32.",
    .batch = 32,
    .prepare = prepare,
    .takes_l2 = true,
    .counts_steps = true};

const plx_rule plx_rule_adamw = {
    PLX_RULE_ENTRY("adamw", NULL, "Adam with decoupled weight decay", decoupled),
    .entry.details = "The default batch size is 32.", .batch = 32, .optimizer = &plx_rule_adam};
