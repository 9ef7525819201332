#include "train/rule.h"

enum { RATE, MOMENTUM, FLAT_SPOT, TOLERANCE };

static const plx_parameter parameters[] = {
    PLX_RATE(0.02),
    {"momentum", 0.5, -PLX_HUGE, PLX_HUGE, "share of the last step that is kept"},
    {"flat-spot", 0, -PLX_HUGE, PLX_HUGE,
     "added to every derivative, so that saturated units learn"},
    PLX_TOLERANCE};

static void prepare(const plx_moment *now, plx_step *step) {
    const double *p = now->parameters;
    float gain = (float)(p[RATE] / (double)now->n_patterns);
    step->kind = now->l2 ? PLX_STEP_heavy_ball : PLX_STEP_momentum;
    if (now->l2) {
        step->links[BALL_GAIN] = gain;
        step->links[BALL_KEPT] = (float)p[MOMENTUM];
        step->links[BALL_AHEAD] = 1;
    } else {
        step->links[MOMENTUM_RATE] = gain;
        step->links[MOMENTUM_KEPT] = (float)p[MOMENTUM];
    }
    plx_step_alike(step);
    if (now->l2) step->links[BALL_L2] = (float)(p[RATE] * now->l2);
}

const plx_rule plx_rule_momentum = {
    PLX_RULE_ENTRY("momentum", "BackpropMomentum",
                   "back-propagation with momentum and flat-spot elimination", parameters),
    .entry.details = "After each row v = rate g + momentum v, and w += v. g is the batch's mean\n"
                     "gradient, pointing downhill.",
    .batch = 1,
    .prepare = prepare,
    .takes_l2 = true,
    .logistic_rate = 0.2};

static const plx_parameter nesterov[] = {
    PLX_RATE(0.01), {"momentum", 0.9, 0, 1, "share of the velocity that is kept"}};

static void prepare_nesterov(const plx_moment *now, plx_step *step) {
    const double *p = now->parameters;
    step->kind = PLX_STEP_heavy_ball;
    step->links[BALL_GAIN] = (float)(1 / (double)now->n_patterns);
    step->links[BALL_KEPT] = (float)p[MOMENTUM];
    step->links[BALL_NOW] = (float)p[RATE];
    step->links[BALL_AHEAD] = (float)(p[RATE] * p[MOMENTUM]);
    plx_step_alike(step);
    step->links[BALL_L2] = (float)now->l2;
}

const plx_rule plx_rule_nesterov = {
    PLX_RULE_ENTRY("nesterov", NULL, "gradient descent with Nesterov momentum", nesterov),
    .entry.details = "The default batch size is 32.", .batch = 32, .prepare = prepare_nesterov,
    .takes_l2 = true};
