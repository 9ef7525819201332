/* The rules for sequences. Each is a feed-forward rule's step, on a gradient from elsewhere: with
 * context units (Jordan, 1986; Elman, 1990), through time (Werbos, 1990; Williams and Peng, 1990)
 * or over shared weights (Waibel and others, 1989). */
#include "backend/time.h"
#include "core/error.h"
#include "learn/trainer.h"
#include "math/philox.h"
#include "plexa/sequences.h"

enum { DRAW_SEQUENCES = 10, CONTEXT_ROWS = 32, MOST_DEPTH = 10000 };

// clang-format off
#define MIX {"mix", 1, -PLX_HUGE, PLX_HUGE, "contexts get this share of each output, and the rest of its target"}
#define MOMENTUM {"momentum", 0.5, -PLX_HUGE, PLX_HUGE, "share of the last step that is kept"}
#define GROWTH {"growth", 1.75, 0, PLX_HUGE, "a step is at most this many times the last"}
#define DECAY {"decay", 1e-4, -PLX_HUGE, PLX_HUGE, "this times the weight is added to the slope"}
#define DEPTH(fallback) {"depth", fallback, 0, MOST_DEPTH, "steps that an error goes back"}

static const plx_parameter context_sgd[] = {PLX_RATE(0.01), PLX_TOLERANCE, MIX};
static const plx_parameter context_momentum[] = {
    PLX_RATE(0.005), MOMENTUM,
    {"flat-spot", 0, -PLX_HUGE, PLX_HUGE, "added to every slope, so that saturated units learn"},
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
    PLX_RATE(0.001),
    {"beta1", 0.9, 0, 0.9999999, "share of the gradient's running mean that is kept"},
    {"beta2", 0.999, 0, 0.9999999, "share of its running square that is kept"},
    {"epsilon", 1e-8, 1e-16, 1e6, "added to the root of that square"},
    {"l2", 0, 0, PLX_HUGE, "this times the weight joins the mean gradient; not for biases"},
    {"decay", 0, 0, PLX_HUGE, "this times the rate is lost from each weight; not for biases"},
    {"patterns", 32, 1, MOST_DEPTH, "steps in a window, which errors go back through"}};
static const plx_parameter time_delay[] = {PLX_RATE(0.02), PLX_TOLERANCE};
// clang-format on

/* These take the first parameters as the feed-forward rule does. */
#define LIKE(name)                                                                                 \
    static void prepare_##name(const plx_moment *now, plx_step *step) {                            \
        plx_rule_##name.prepare(now, step);                                                        \
    }
LIKE(sgd)
LIKE(momentum)
LIKE(quickprop)
LIKE(rprop)
LIKE(adam)

static void aim_sgd(const double *p, plx_objective *aim) { plx_rule_sgd.aim(p, aim); }
static void aim_momentum(const double *p, plx_objective *aim) { plx_rule_momentum.aim(p, aim); }
static void aim_quickprop(const double *p, plx_objective *aim) { plx_rule_quickprop.aim(p, aim); }

static void prepare_mean_quickprop(const plx_moment *now, plx_step *step) {
    plx_rule_quickprop.prepare(now, step);
    step->links[QUICKPROP_RATE] /= (float)now->n_patterns;
    plx_step_alike(step);
}

static void by_contexts(const double *p, plx_timing *timing) {
    (void)p;
    *timing = (plx_timing){.recurrence = PLX_BY_CONTEXTS, .depth = CONTEXT_ROWS};
}

static void slide_by_third(const double *p, plx_timing *timing) {
    *timing = (plx_timing){.recurrence = PLX_SLIDING, .depth = (size_t)p[2]};
}

static void slide_by_fourth(const double *p, plx_timing *timing) { slide_by_third(p + 1, timing); }

static void unfold(const double *p, plx_timing *timing) {
    *timing = (plx_timing){PLX_UNFOLDED, (size_t)p[PLX_COUNT_OF(bptt_adam) - 1], false};
}

static void average(const double *p, plx_timing *timing) {
    (void)p;
    timing->averages_shared = true;
}

/* Whole sequences change places, unless the patterns are to be taken in order. */
static plx_status arrange(const plx_trainer *trainer, const plx_rows *rows, uint32_t *order,
                          plx_error *err) {
    for (size_t i = 0; i < rows->count; i++) order[i] = (uint32_t)i;
    if (trainer->options.in_order) return PLX_OK;
    uint32_t *firsts = plx_calloc(rows->count, sizeof *firsts);
    if (!firsts) return plx_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->starts[plx_row_at(rows, i)]) firsts[count++] = (uint32_t)i;
    plx_random random =
        plx_random_start(trainer->options.seed, (plx_purpose)DRAW_SEQUENCES, trainer->at.epoch);
    plx_random_shuffle(&random, firsts, count);
    for (size_t i = 0; i < rows->count && !rows->starts[plx_row_at(rows, i)]; i++) order++;
    for (size_t n = 0; n < count; n++) {
        uint32_t i = firsts[n];
        do *order++ = i++;
        while (i < rows->count && !rows->starts[plx_row_at(rows, i)]);
    }
    free(firsts);
    return PLX_OK;
}

static plx_status go_on(plx_trainer *trainer, const plx_run_options *run, plx_error *err) {
    (void)trainer, (void)run, (void)err;
    return PLX_OK;
}

/* An epoch is never interrupted, as no file holds the net's memory. */
static plx_status run_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    const plx_rows *rows = &patterns->rows;
    if (!trainer->timing.depth) {
        *loss = 0;
        return PLX_OK;
    }
    double mix = trainer->parameters[trainer->rule->entry.n_parameters - 1];
    plx_time_rewind(trainer->backend, true, (float)fmin(fmax(mix, 0), 1));
    uint32_t *order = rows->starts ? plx_calloc(rows->count, sizeof *order) : NULL;
    plx_status st = !rows->starts ? PLX_OK
                    : order       ? arrange(trainer, rows, order, err)
                                  : plx_fail_memory(err);
    bool was_in_order = trainer->options.in_order;
    uint64_t learned = trainer->progress.learned;
    trainer->options.in_order = true;
    if (st == PLX_OK)
        st = plx_trainer_pass(trainer, patterns, &(plx_run_options){.order = order}, go_on, err);
    trainer->options.in_order = was_in_order, trainer->progress.learned = learned;
    free(order);
    return st;
}

static void start_test(plx_trainer *trainer, plx_objective *objective) {
    (void)objective;
    plx_time_rewind(trainer->backend, false, 0);
}

static void count_all_errors(plx_trainer *trainer, plx_objective *objective) {
    (void)trainer;
    objective->tolerance = -1;
}

#define IN_TIME(how)                                                                               \
    .time = (how), .run_epoch = run_epoch, .before_test = start_test, .is_special = true
#define QUICK .batch = PLX_FULL_BATCH, .counts_steps = true, .overshoots = true

const plx_rule plx_rule_context_sgd = {
    PLX_RULE_ENTRY("context-sgd", "JE_BP", "sgd for Jordan and Elman nets", context_sgd),
    .batch = 1, .aim = aim_sgd, .prepare = prepare_sgd, IN_TIME(by_contexts)};

const plx_rule plx_rule_context_momentum = {
    PLX_RULE_ENTRY("context-momentum", "JE_BP_Momentum", "momentum for Jordan and Elman nets",
                   context_momentum),
    .batch = 1, .aim = aim_momentum, .prepare = prepare_momentum, IN_TIME(by_contexts)};

const plx_rule plx_rule_context_quickprop = {
    PLX_RULE_ENTRY("context-quickprop", "JE_Quickprop", "Quickprop for Jordan and Elman nets",
                   context_quickprop),
    QUICK, .aim = aim_quickprop, .prepare = prepare_quickprop, IN_TIME(by_contexts)};

const plx_rule plx_rule_context_rprop = {
    PLX_RULE_ENTRY("context-rprop", "JE_Rprop", "Rprop for Jordan and Elman nets", context_rprop),
    .batch = PLX_FULL_BATCH, .overshoots = true, .prepare = prepare_rprop, IN_TIME(by_contexts)};

const plx_rule plx_rule_bptt = {
    PLX_RULE_ENTRY("bptt", "BPTT", "back-propagation through time, after each pattern", bptt),
    .batch = 1, .prepare = prepare_momentum, IN_TIME(slide_by_third)};

const plx_rule plx_rule_bptt_batch = {
    PLX_RULE_ENTRY("bptt-batch", "BBPTT", "back-propagation through time, once an epoch",
                   bptt_batch),
    .batch = PLX_FULL_BATCH, .prepare = prepare_momentum, IN_TIME(slide_by_third)};

const plx_rule plx_rule_bptt_quickprop = {
    PLX_RULE_ENTRY("bptt-quickprop", "QPTT", "Quickprop through time", bptt_quickprop), QUICK,
    .prepare = prepare_mean_quickprop, IN_TIME(slide_by_fourth)};

const plx_rule plx_rule_bptt_adam = {
    PLX_RULE_ENTRY("bptt-adam", NULL, "Adam through time, a window of steps at once", bptt_adam),
    .prepare = prepare_adam, .counts_steps = true, IN_TIME(unfold)};

const plx_rule plx_rule_time_delay = {
    PLX_RULE_ENTRY("time-delay", "TimeDelayBackprop",
                   "sgd in which a shared weight takes the mean over its steps", time_delay),
    .batch = 1,
    .aim = aim_sgd,
    .prepare = prepare_sgd,
    .time = average,
    .before_test = count_all_errors};

plx_status plx_trainer_get_state(plx_trainer *trainer, float *outputs, plx_error *err) {
    if (!trainer->timing.recurrence)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the rule %s keeps no state of the units",
                        trainer->rule->entry.name);
    PLX_TRY(plx_trainer_follow(trainer, err));
    plx_time_outputs(trainer->backend, outputs);
    return PLX_OK;
}
