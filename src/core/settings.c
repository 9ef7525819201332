#include "core/settings.h"

#include <math.h>

#include "core/error.h"
#include "core/names.h"

/* An alias means the first of an entry's parameters that has it. So weight decay is adam's l2 and
 * adamw's decay, as in PyTorch. */
static const char *aliases_of(const char *parameter) {
    if (plx_same_name(parameter, "rate")) return "lr|learning-rate";
    return plx_is_alias(parameter, "l2|decay") ? "weight-decay" : NULL;
}

plx_status plx_parameter_find(const plx_entry *entry, const char *what, const char *name,
                              size_t *index, plx_error *err) {
    if (!name && *index < entry->n_parameters) return PLX_OK;
    if (!name)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the %s %s has only %zu parameters", what,
                        entry->name, entry->n_parameters);
    char choices[280] = "";
    plx_suggestion search = {.typed = name};
    for (*index = 0; *index < entry->n_parameters; ++*index) {
        const char *own = entry->parameters[*index].name;
        if (plx_same_name(name, own) || plx_is_alias(name, aliases_of(own))) return PLX_OK;
    }
    for (size_t i = 0; i < entry->n_parameters; i++) {
        const char *own = entry->parameters[i].name;
        plx_list_append(choices, sizeof choices, own);
        plx_suggest(&search, own, own);
        plx_suggest(&search, aliases_of(own), own);
    }
    return plx_fail(err, PLX_ERR_ARGUMENT, "the %s %s has no parameter \"%.80s\"%s; it has %s",
                    what, entry->name, name, search.text, *choices ? choices : "none");
}

static plx_status check_value(const plx_entry *entry, size_t index, double value, plx_error *err) {
    const plx_parameter *parameter = &entry->parameters[index];
    const char *words = entry->words ? entry->words[index] : NULL;
    bool in_range = value >= parameter->least && value <= parameter->most;
    if (words && !(in_range && value == floor(value)))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the %s of %s must be one of %s, not %g",
                        parameter->name, entry->name, words, value);
    if (in_range) return PLX_OK;
    if (value < parameter->least && parameter->most == PLX_HUGE)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the %s of %s must be %g or more, not %g",
                        parameter->name, entry->name, parameter->least, value);
    return plx_fail(err, PLX_ERR_ARGUMENT, "the %s of %s must be from %g to %g, not %g",
                    parameter->name, entry->name, parameter->least, parameter->most, value);
}

plx_status plx_settings_apply(const plx_entry *entry, const char *what, const plx_setting *settings,
                              size_t count, double *values, plx_error *err) {
    if (count && !settings)
        return plx_fail(err, PLX_ERR_ARGUMENT, "n_settings is set, but settings is NULL");
    for (int applies = 0; applies < 2; applies++)
        for (size_t i = 0; i < count; i++) {
            size_t index = i;
            PLX_TRY(plx_parameter_find(entry, what, settings[i].name, &index, err));
            PLX_TRY(check_value(entry, index, settings[i].value, err));
            if (applies) values[index] = settings[i].value;
        }
    return PLX_OK;
}
