/* From a fit's options to a design, and back. */
#include <inttypes.h>
#include <stdio.h>

#include "core/c_locale.h"
#include "core/error.h"
#include "core/names.h"
#include "models/many/metrics.h"
#include "models/tabular/tabular.h"

bool plx_is_tabular_setting(const plx_setting *setting) {
    size_t index;
    return !setting->name || plx_parameter_find(&plx_tabular_kind.entry, "model", setting->name,
                                                &index, NULL) == PLX_OK;
}

static plx_status take_optimizer(plx_design *given, const char *name, plx_error *err) {
    size_t index;
    if (!name) return PLX_OK;
    PLX_TRY(plx_entry_find(plx_rule_entry, "optimizer", name, &index, err));
    const plx_rule *rule = plx_rule_at(index);
    if (rule->is_special || rule->recurrence || rule->grows || rule->averages_shared)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "%s is for a net of its own kind, and cannot train a tabular model",
                        rule->entry.name);
    if (rule == &plx_rule_adam || rule == &plx_rule_adamw) return PLX_OK;
    given->optimizer = rule->entry.name;
    if (rule->has_fixed_batch || rule->batch == PLX_FULL_BATCH) given->batch = rule->batch;
    return PLX_OK;
}

/* A name that neither the model nor its optimizer has is refused as the model's. */
static plx_status take_settings(plx_model *model, const plx_design *given,
                                const plx_fit_options *options, plx_error *err) {
    const plx_entry *entry = &model->kind->entry;
    double values[PLX_MAX_SETTINGS];
    plx_settings of_optimizer;
    plx_settings_open(&of_optimizer, plx_rule_named(given->optimizer ? given->optimizer : "adamw"));
    memcpy(values, model->parameters, sizeof values);
    if (options->n_settings && !options->settings)
        return plx_fail(err, PLX_ERR_ARGUMENT, "n_settings is set, but settings is NULL");
    for (size_t i = 0, unused; i < options->n_settings; i++) {
        plx_setting setting = options->settings[i];
        if (!setting.name && i < entry->n_parameters) setting.name = entry->parameters[i].name;
        if (plx_is_tabular_setting(&setting) ||
            plx_settings_find(&of_optimizer, setting.name, &unused, NULL) != PLX_OK)
            PLX_TRY(plx_settings_apply(entry, "model", &setting, 1, values, err));
    }
    for (size_t i = 0; i <= TABULAR_FREQUENCY && !model->awaits_scaling; i++)
        if (!isnan(values[i]) && values[i] != model->parameters[i])
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "the %s of this model was settled by its first fit",
                            entry->parameters[i].name);
    memcpy(model->parameters, values, sizeof values);
    return plx_model_check_widths(model, err);
}

plx_status plx_take_tabular_options(plx_design *given, plx_model *model,
                                    const plx_fit_options *options, plx_error *err) {
    const char *last = plx_net_attribute(model->net, "optimizer");
    if (!(options->seconds >= 0))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the time limit must be 0 or more seconds");
    plx_read_shape(given, model->net);
    if (!given->activation) given->activation = "silu";
    given->metric = plx_metric_name(options->metric ? options->metric
                                                    : plx_net_attribute(model->net, "metric"));
    if (!model->awaits_scaling && !options->rule) given->batch = model->recipe.batch;
    PLX_TRY(take_optimizer(given, options->rule ? options->rule : last, err));
    if (options->batch) given->batch = options->batch;
    return take_settings(model, given, options, err);
}

void plx_tell_design(const plx_design *design, const char *lead, const plx_listener *listener) {
    const plx_entry *entry = &plx_tabular_kind.entry;
    char text[400];
    plx_c_locale scope = plx_c_locale_enter();
    int used =
        snprintf(text, sizeof text, "--model tabular --hidden %s", design->n_hidden ? "" : "0");
    for (size_t i = 0; i < design->n_hidden; i++)
        used += snprintf(text + used, sizeof text - (size_t)used, "%s%zu", i ? "," : "",
                         design->hidden[i]);
    used += snprintf(text + used, sizeof text - (size_t)used, " --epochs %" PRIu64 " --batch %zu",
                     design->epochs, design->batch);
    for (size_t i = 0; i <= TABULAR_VARIETY; i++)
        if (!isnan(design->p[i]))
            used += snprintf(text + used, sizeof text - (size_t)used, " --set %s=%g",
                             entry->parameters[i].name, design->p[i]);
    plx_c_locale_leave(scope);
    plx_tell(listener, PLX_NOTE, "%s: %s", lead, text);
}
