/* The rules for sequences. Each is an optimizer, on a gradient from elsewhere: with
 * context units (Jordan, 1986; Elman, 1990), through time (Werbos, 1990; Williams and Peng, 1990)
 * or over shared weights (Waibel and others, 1989). */
#include "train/rule.h"

// clang-format off
#define MIX {"mix", 1, -PLX_HUGE, PLX_HUGE, "contexts get this share of each output, and the rest of its target"}
#define MOMENTUM {"momentum", 0.5, -PLX_HUGE, PLX_HUGE, "share of the last step that is kept"}
#define GROWTH {"growth", 1.75, 0, PLX_HUGE, "a step is at most this many times the last"}
#define DECAY {"decay", 1e-4, -PLX_HUGE, PLX_HUGE, "L2 penalty, added to the gradient"}
#define DEPTH(fallback) {"depth", fallback, 0, PLX_MAX_DEPTH, "steps that an error goes back"}

static const plx_parameter context_sgd[] = {PLX_RATE(0.01), PLX_TOLERANCE, MIX};
static const plx_parameter context_momentum[] = {
    PLX_RATE(0.005), MOMENTUM,
    {"flat-spot", 0, -PLX_HUGE, PLX_HUGE, "added to every derivative, so that saturated units learn"},
    PLX_TOLERANCE, MIX};
static const plx_parameter context_quickprop[] = {PLX_RATE(1e-4), GROWTH, DECAY, PLX_TOLERANCE, MIX};
static const plx_parameter context_rprop[] = {
    {"first", 0.01, 0, PLX_HUGE, "the first step's size; 0 gives 0.001"},
    {"largest", 2, 0, PLX_HUGE, "the largest step's size; 0 gives 2"},
    {"decay-exponent", 0, -30, PLX_HUGE, "weight decay is 10 to the minus this; 0 gives none"}, MIX};
static const plx_parameter bptt[] = {PLX_RATE(0.002), MOMENTUM, DEPTH(8)};
static const plx_parameter bptt_batch[] = {PLX_RATE(0.02), MOMENTUM, DEPTH(8)};
static const plx_parameter bptt_quickprop[] = {PLX_RATE(0.02), GROWTH, DECAY, DEPTH(8)};
static const plx_parameter bptt_adam[] = {
    PLX_ADAM_PARAMETERS,
    {"l2", 0, 0, PLX_HUGE, "L2 penalty, added to the mean gradient; not for biases"},
    PLX_DECOUPLED_DECAY(0),
    {"patterns", 32, 1, PLX_MAX_DEPTH, "steps in a window, which errors go back through"}};
static const plx_parameter time_delay[] = {PLX_RATE(0.02), PLX_TOLERANCE};
// clang-format on

/* SNNS's QPTT takes the mean gradient where Quickprop takes the sum. */
static void prepare_mean_quickprop(const plx_moment *now, plx_step *step) {
    plx_rule_quickprop.prepare(now, step);
    step->links[QUICKPROP_RATE] /= (float)now->n_patterns;
    plx_step_alike(step);
}

#define COMBINING(name, source)                                                                    \
    .optimizer = &plx_rule_##name, .recurrence = (source), .is_special = true

const plx_rule plx_rule_context_sgd = {
    PLX_RULE_ENTRY("context-sgd", "JE_BP", "sgd for Jordan and Elman nets", context_sgd),
    .entry.details = "Context units count as further inputs, here and in the other context\n"
                     "optimizers. mix=0 is teacher forcing, and the default of batch programs.",
    COMBINING(sgd, PLX_BY_CONTEXTS), .batch = 1};

const plx_rule plx_rule_context_momentum = {PLX_RULE_ENTRY("context-momentum", "JE_BP_Momentum",
                                                           "momentum for Jordan and Elman nets",
                                                           context_momentum),
                                            COMBINING(momentum, PLX_BY_CONTEXTS), .batch = 1};

const plx_rule plx_rule_context_quickprop = {
    PLX_RULE_ENTRY("context-quickprop", "JE_Quickprop", "Quickprop for Jordan and Elman nets",
                   context_quickprop),
    COMBINING(quickprop, PLX_BY_CONTEXTS), .batch = PLX_FULL_BATCH, .flat_spot = 0.1};

const plx_rule plx_rule_context_rprop = {
    PLX_RULE_ENTRY("context-rprop", "JE_Rprop", "Rprop for Jordan and Elman nets", context_rprop),
    COMBINING(rprop, PLX_BY_CONTEXTS), .batch = PLX_FULL_BATCH};

const plx_rule plx_rule_bptt = {
    PLX_RULE_ENTRY("bptt", "BPTT", "back-propagation through time, after each row", bptt),
    .entry.details = "All units step together, on any graph. Each row's error goes depth steps\n"
                     "back, and counts twice, as in SNNS. The step is momentum's. bptt-batch and\n"
                     "bptt-quickprop have the same gradient.",
    COMBINING(momentum, PLX_SLIDING), .batch = 1};

const plx_rule plx_rule_bptt_batch = {PLX_RULE_ENTRY("bptt-batch", "BBPTT",
                                                     "back-propagation through time, once an epoch",
                                                     bptt_batch),
                                      COMBINING(momentum, PLX_SLIDING), .batch = PLX_FULL_BATCH};

const plx_rule plx_rule_bptt_quickprop = {
    PLX_RULE_ENTRY("bptt-quickprop", "QPTT", "Quickprop through time", bptt_quickprop),
    COMBINING(quickprop, PLX_SLIDING), .batch = PLX_FULL_BATCH, .prepare = prepare_mean_quickprop};

const plx_rule plx_rule_bptt_adam = {
    PLX_RULE_ENTRY("bptt-adam", NULL, "Adam through time, a window of steps at once", bptt_adam),
    .entry.details = "One backward pass and one Adam step for each window, in the net's update\n"
                     "order: context or bptt.",
    COMBINING(adam, PLX_UNFOLDED)};

const plx_rule plx_rule_time_delay = {
    PLX_RULE_ENTRY("time-delay", "TimeDelayBackprop",
                   "sgd in which a shared weight takes the mean over its steps", time_delay),
    .entry.details = "Other optimizers take the sum over the steps.",
    .optimizer = &plx_rule_sgd,
    .batch = 1,
    .averages_shared = true,
    .tests_all_outputs = true};
