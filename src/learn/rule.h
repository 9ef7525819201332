/* A learning rule: one file in rules/, and one row in rules/table.def. docs/extending.md has an
 * example. */
#ifndef PLX_LEARN_RULE_H
#define PLX_LEARN_RULE_H

#include "backend/backend.h"
#include "core/settings.h"
#include "graph/head.h"
#include "math/steps.h"
#include "plexa/trainer.h"

/* What a step's coefficients may depend on. */
typedef struct plx_moment {
    const double *parameters; /* in the order of the rule's entry */
    const double *scalars;    /* the rule's own state */
    uint64_t steps;           /* made so far */
    size_t n_patterns;        /* in this step */
} plx_moment;

/* Only `entry` and `batch` are needed, and one of `prepare` and `run_epoch`. */
typedef struct plx_rule {
    plx_entry entry;
    size_t batch; /* the default; 0 where the parameter named "patterns" gives it */
    bool has_fixed_batch;
    void (*aim)(const double *parameters, plx_objective *objective);
    void (*prepare)(const plx_moment *now, plx_step *step);
    bool counts_steps; /* its coefficients change from step to step */
    bool overshoots;   /* by design, so that a leap in the loss is no sign of divergence */

    /* For a rule that is more than a step on each batch. It gives the epoch's summed loss. */
    plx_status (*run_epoch)(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err);
    size_t own_states; /* sets of state that run_epoch keeps for itself */
    bool is_fragile;   /* its state means nothing once the net has been edited */
    plx_status (*end_epoch)(plx_trainer *trainer, plx_error *err);
    void (*after_setting)(plx_trainer *trainer);

    void (*time)(const double *parameters, plx_timing *timing);
    void (*before_batch)(plx_trainer *trainer);
    void (*before_test)(plx_trainer *trainer, plx_objective *objective);
    bool zero_is_all; /* "patterns" of 0 gives one step an epoch */
    /* It needs its own kind of net, or is a search that no two devices make alike. The self-test
     * leaves it out. */
    bool is_special;
    bool grows; /* its epochs add units */

    /* For a model's fit that picks this rule in place of the one that its kind advises. */
    bool sums_gradients;  /* the rate multiplies their sum, and so falls with the number of rows */
    double logistic_rate; /* if not 0, the rate for logistic outputs, which have small slopes */
    uint64_t epochs;      /* if not 0, the most that it runs by default */
} plx_rule;

#define PLX_RULE(name) extern const plx_rule plx_rule_##name;
#include "learn/rules/table.def"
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
#define PLX_TOLERANCE                                                                              \
    { "tolerance", 0, 0, PLX_HUGE, "an output this near its target is left alone" }

/* Gives the biases the links' coefficients. */
static inline void plx_step_alike(plx_step *step) {
    memcpy(step->biases, step->links, sizeof step->biases);
}

#endif
