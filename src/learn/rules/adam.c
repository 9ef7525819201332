#include "learn/rule.h"

enum { RATE, BETA1, BETA2, EPSILON, L2, DECAY };

static const plx_parameter parameters[] = {
    PLX_RATE(0.001),
    {"beta1", 0.9, 0, 0.9999999, "share of the gradient's running mean that is kept"},
    {"beta2", 0.999, 0, 0.9999999, "share of its running square that is kept"},
    {"epsilon", 1e-8, 1e-16, 1e6, "added to the root of that square"},
    {"l2", 0, 0, PLX_HUGE, "this times the weight joins the mean gradient; not for biases"},
    {"decay", 0, 0, PLX_HUGE, "this times the rate is lost from each weight; not for biases"}};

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
    .batch = 32, .prepare = prepare, .counts_steps = true};
