/* A learning rule: one file in rules/, and one row in rules/table.def. docs/developers/extending.md
 * has an example. */
#ifndef PLX_TRAIN_RULE_H
#define PLX_TRAIN_RULE_H

#include "backend/backend.h"
#include "core/settings.h"
#include "graph/head.h"
#include "math/steps.h"
#include "plexa/trainer.h"

/* What a step's coefficients may depend on. */
typedef struct plx_moment {
    const double *parameters; /* in the order of the entry; "rate" follows the schedule */
    const double *scalars;    /* the rule's own state */
    double l2;                /* for an optimizer that takes_l2 */
    uint64_t steps;           /* made so far */
    size_t n_patterns;        /* in this step */
} plx_moment;

/* An optimizer needs only `entry` and `batch`, and one of `prepare` and `run_epoch`. Other rows
 * name a combination: an `optimizer`, which gets their parameters by name, and a source of
 * gradients. Parameters named "tolerance" and "flat-spot" go to the loss. */
typedef struct plx_rule {
    plx_entry entry;
    size_t batch; /* the default; 0 where the parameter named "patterns" gives it */
    bool has_fixed_batch;
    const struct plx_rule *optimizer;
    plx_recurrence recurrence;
    bool averages_shared; /* see plx_timing */
    double flat_spot;
    void (*set_objective)(const double *parameters, plx_objective *objective);
    void (*prepare)(const plx_moment *now, plx_step *step);
    bool takes_l2;
    bool counts_steps; /* its coefficients change from step to step */
    bool overshoots;   /* by design, so that a leap in the loss is no sign of divergence */

    /* For a rule that is more than a step on each batch. It gives the epoch's summed loss. */
    plx_status (*run_epoch)(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err);
    size_t own_states; /* sets of state that run_epoch keeps for itself */
    bool is_fragile;   /* its state means nothing once the net has been edited */
    plx_status (*end_epoch)(plx_trainer *trainer, plx_error *err);
    void (*after_setting)(plx_trainer *trainer);

    void (*before_batch)(plx_trainer *trainer);
    bool tests_all_outputs; /* whatever the tolerance */
    bool zero_is_all;       /* "patterns" of 0 gives one step an epoch */
    /* It needs its own kind of net, or is a search that no two devices make alike. The self-test
     * leaves it out. */
    bool is_special;
    bool grows; /* its epochs add units */

    /* For a model's fit that picks this rule in place of the one that its kind advises. */
    bool sums_gradients; /* the rate multiplies their sum, and so falls with the number of rows */
    double
        logistic_rate; /* if not 0, the rate for logistic outputs, which have small derivatives */
    uint64_t epochs;   /* if not 0, the most that it runs by default */
} plx_rule;

enum { PLX_MAX_DEPTH = 10000 };

static inline const plx_rule *plx_rule_optimizer(const plx_rule *rule) {
    return rule->optimizer ? rule->optimizer : rule;
}

#define PLX_RULE(name) extern const plx_rule plx_rule_##name;
#include "train/rules/table.def"
#undef PLX_RULE

/* Both give NULL past the table's end. */
const plx_rule *plx_rule_at(size_t index);
const plx_entry *plx_rule_entry(size_t index);
/* By its name or its SNNS name; NULL if there is none. */
const plx_rule *plx_rule_named(const char *name);

#define PLX_RULE_ENTRY(title, snns, text, list)                                                    \
    {                                                                                              \
        .name = (title), .snns_name = (snns), .help = (text), .parameters = (list),                \
        .n_parameters = PLX_COUNT_OF(list)                                                         \
    }

/* Parameters that many rules share. */
#define PLX_RATE(fallback)                                                                         \
    { "rate", fallback, 0, PLX_HUGE, "learning rate" }
// clang-format off
#define PLX_ADAM_PARAMETERS \
    PLX_RATE(0.001), \
    {"beta1", 0.9, 0, 0.9999999, "share of the gradient's running mean that is kept"}, \
    {"beta2", 0.999, 0, 0.9999999, "share of its running square that is kept"}, \
    {"epsilon", 1e-8, 1e-16, 1e6, "added to the root of that square"}
#define PLX_DECOUPLED_DECAY(fallback) \
    {"decay", fallback, 0, PLX_HUGE, "decoupled weight decay; not for biases"}
// clang-format on
#define PLX_TOLERANCE                                                                              \
    { "tolerance", 0, 0, PLX_HUGE, "an output this near its target has no loss and no gradient" }

/* Gives the biases the links' coefficients. */
static inline void plx_step_alike(plx_step *step) {
    memcpy(step->biases, step->links, sizeof step->biases);
}

#endif
