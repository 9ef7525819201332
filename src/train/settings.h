/* The settings that go with any rule, and what a rule's and those together come to. */
#ifndef PLX_TRAIN_SETTINGS_H
#define PLX_TRAIN_SETTINGS_H

#include "train/rule.h"
#include "train/schedules.h"

extern const plx_entry plx_training_settings;
const plx_entry *plx_gradient_entry(size_t index);

/* A rule's own parameters come first. Where it has one of a general name, that one counts. */
typedef struct plx_settings {
    const plx_rule *rule;
    plx_parameter parameters[PLX_MAX_SETTINGS];
    const char *words[PLX_MAX_SETTINGS];
    double values[PLX_MAX_SETTINGS];
    size_t count;
} plx_settings;

/* With their defaults. */
void plx_settings_open(plx_settings *settings, const plx_rule *rule);
/* By name, or else by its place among the rule's own parameters, which is in *index. */
plx_status plx_settings_find(const plx_settings *settings, const char *name, size_t *index,
                             plx_error *err);
/* Checks each change and their combination with the loss, and applies either all or none. */
plx_status plx_settings_change(plx_settings *settings, const plx_setting *changes, size_t count,
                               plx_loss loss, plx_error *err);
double plx_settings_get(const plx_settings *settings, const char *name, double otherwise);
/* The rule's own, then the others that differ from their defaults. It gives their count. */
size_t plx_settings_list(const plx_settings *settings, plx_setting *list);

/* The four choices that they make: optimizer, gradient source, schedule and loss. */
typedef struct plx_method {
    const plx_rule *optimizer;
    double parameters[PLX_MAX_SETTINGS]; /* the optimizer's, in its own order */
    size_t rate;                         /* its place among them, or their count */
    double l2, clip, mix;
    plx_timing timing;
    plx_rate_schedule schedule;
    bool is_scheduled;
    plx_objective objective;
} plx_method;

void plx_method_resolve(plx_method *method, const plx_settings *settings, plx_loss loss);

#endif
