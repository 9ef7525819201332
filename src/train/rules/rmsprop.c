#include "train/rule.h"

enum { RATE, ALPHA, EPSILON };

static const plx_parameter parameters[] = {
    PLX_RATE(0.001),
    {"alpha", 0.99, 0, 0.9999999, "share of the gradient's running square that is kept"},
    {"epsilon", 1e-8, 1e-16, 1e6, "added to the root of that square"}};

static void prepare(const plx_moment *now, plx_step *step) {
    step->kind = PLX_STEP_rmsprop;
    step->links[RMSPROP_MEAN] = (float)(1 / (double)now->n_patterns);
    step->links[RMSPROP_KEPT] = (float)now->parameters[ALPHA];
    step->links[RMSPROP_RATE] = (float)now->parameters[RATE];
    step->links[RMSPROP_EPSILON] = (float)now->parameters[EPSILON];
    plx_step_alike(step);
    step->links[RMSPROP_L2] = (float)now->l2;
}

const plx_rule plx_rule_rmsprop = {
    PLX_RULE_ENTRY("rmsprop", NULL, "divides each step by the gradient's running RMS", parameters),
    .entry.details = "The default batch size is 32.", .batch = 32, .prepare = prepare,
    .takes_l2 = true};
