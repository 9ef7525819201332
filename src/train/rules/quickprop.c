#include "train/rule.h"

enum { RATE, GROWTH, DECAY, TOLERANCE };

static const plx_parameter parameters[] = {
    {"rate", 0.001, 0, PLX_HUGE, "learning rate, for the sum of the rows' gradients"},
    {"growth", 1.75, 0, PLX_HUGE, "a step is at most this many times the last"},
    {"decay", 1e-4, -PLX_HUGE, PLX_HUGE, "L2 penalty, added to the summed gradient"},
    PLX_TOLERANCE};

/* As in SNNS, the first step has no decay. */
static void prepare(const plx_moment *now, plx_step *step) {
    const double *p = now->parameters;
    step->kind = PLX_STEP_quickprop;
    step->links[QUICKPROP_RATE] = (float)p[RATE];
    step->links[QUICKPROP_GROWTH] = (float)p[GROWTH];
    step->links[QUICKPROP_SHRINK] = (float)(p[GROWTH] / (1 + p[GROWTH]));
    step->links[QUICKPROP_DECAY] = now->steps ? (float)p[DECAY] : 0;
    plx_step_alike(step);
}

const plx_rule plx_rule_quickprop = {
    PLX_RULE_ENTRY("quickprop", "Quickprop", "jumps to the bottom of a parabola, once an epoch",
                   parameters),
    .entry.details = "Fahlman's method, on the summed gradient, with a flat-spot term of 0.1.",
    .batch = PLX_FULL_BATCH,
    .flat_spot = 0.1,
    .prepare = prepare,
    .counts_steps = true,
    .overshoots = true,
    .sums_gradients = true};
