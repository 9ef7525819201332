/* The table of rules, and their settings. */
#include "learn/rule.h"

#include "core/error.h"
#include "learn/checkpoint.h"

static const plx_rule *const rules[] = {
#define PLX_RULE(name) &plx_rule_##name,
#include "learn/rules/table.def"
#undef PLX_RULE
    NULL};

const plx_rule *plx_rule_at(size_t index) {
    return index < PLX_COUNT_OF(rules) ? rules[index] : NULL;
}

const plx_entry *plx_rule_entry(size_t index) {
    return plx_rule_at(index) ? &plx_rule_at(index)->entry : NULL;
}

static plx_status find_parameter(const plx_entry *rule, const char *name, size_t *index,
                                 plx_error *err) {
    if (!name && *index < rule->n_parameters) return PLX_OK;
    if (!name)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the rule %s has only %zu parameters", rule->name,
                        rule->n_parameters);
    char choices[200] = "";
    for (*index = 0; *index < rule->n_parameters; ++*index) {
        if (plx_same_name(name, rule->parameters[*index].name)) return PLX_OK;
        plx_list_append(choices, sizeof choices, rule->parameters[*index].name);
    }
    return plx_fail(err, PLX_ERR_ARGUMENT, "the rule %s has no parameter \"%.80s\"; it has %s",
                    rule->name, name, choices);
}

plx_status plx_rule_apply_settings(const plx_rule *rule, const plx_setting *settings, size_t count,
                                   double *parameters, plx_error *err) {
    double next[PLX_MOST_PARAMETERS];
    memcpy(next, parameters, sizeof next);
    for (size_t i = 0; i < count; i++) {
        size_t index = i;
        PLX_TRY(find_parameter(&rule->entry, settings[i].name, &index, err));
        const plx_parameter *parameter = &rule->entry.parameters[index];
        double value = next[index] = settings[i].value;
        if (value >= parameter->least && value <= parameter->most) continue;
        if (value < parameter->least && parameter->most == PLX_HUGE)
            return plx_fail(err, PLX_ERR_ARGUMENT, "the %s of %s must be %g or more, not %g",
                            parameter->name, rule->entry.name, parameter->least, value);
        return plx_fail(err, PLX_ERR_ARGUMENT, "the %s of %s must be from %g to %g, not %g",
                        parameter->name, rule->entry.name, parameter->least, parameter->most,
                        value);
    }
    memcpy(parameters, next, sizeof next);
    return PLX_OK;
}
