#include "learn/rule.h"

enum { RATE, MOMENTUM, FLAT_SPOT, TOLERANCE };

static const plx_parameter parameters[] = {
    PLX_RATE(0.02),
    {"momentum", 0.5, -PLX_HUGE, PLX_HUGE, "share of the last step that is kept"},
    {"flat-spot", 0, -PLX_HUGE, PLX_HUGE, "added to every slope, so that saturated units learn"},
    PLX_TOLERANCE};

static void aim(const double *p, plx_objective *objective) {
    objective->flat_spot = (float)p[FLAT_SPOT];
    objective->tolerance = (float)p[TOLERANCE];
}

static void prepare(const plx_moment *now, plx_step *step) {
    step->kind = PLX_STEP_momentum;
    step->links[MOMENTUM_RATE] = (float)(now->parameters[RATE] / (double)now->n_patterns);
    step->links[MOMENTUM_KEPT] = (float)now->parameters[MOMENTUM];
    plx_step_alike(step);
}

const plx_rule plx_rule_momentum = {
    PLX_RULE_ENTRY("momentum", "BackpropMomentum",
                   "back-propagation with momentum and flat-spot elimination", parameters),
    .batch = 1, .aim = aim, .prepare = prepare, .logistic_rate = 0.2};
