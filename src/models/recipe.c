#include "models/recipe.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/c_locale.h"
#include "core/error.h"
#include "train/settings.h"

enum { DEFAULT_PATIENCE = 20, CLASSIC_ROWS = 100000 };

static plx_status find_rule(const char *name, const plx_rule **rule, plx_error *err) {
    size_t index;
    PLX_TRY(plx_entry_find(plx_rule_entry, "optimizer", name, &index, err));
    *rule = plx_rule_at(index);
    assert((*rule)->entry.n_parameters <= PLX_MAX_SETTINGS);
    return PLX_OK;
}

plx_status plx_recipe_set(plx_recipe *recipe, plx_setting setting, size_t position,
                          plx_error *err) {
    const plx_rule *rule;
    PLX_TRY(find_rule(recipe->rule, &rule, err));
    plx_settings known;
    plx_settings_open(&known, rule);
    PLX_TRY(plx_settings_find(&known, setting.name, &position, err));
    setting.name = known.parameters[position].name;
    size_t place = 0;
    while (place < recipe->n_settings && strcmp(recipe->settings[place].name, setting.name) != 0)
        place++;
    /* A rule's "patterns" is its default batch, so a new value overrules the batch on record. */
    if (place < recipe->n_settings && strcmp(setting.name, "patterns") == 0 &&
        setting.value != recipe->settings[place].value)
        recipe->batch = 0;
    recipe->settings[place] = setting;
    recipe->n_settings = plx_max(recipe->n_settings, place + 1);
    return PLX_OK;
}

static bool has_logistic_outputs(const plx_net *net) {
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++)
        if (plx_is_output(unit) &&
            !strstr(plx_net_function_name(net, plx_activation_entry, unit->activation), "logistic"))
            return false;
    return true;
}

/* Defaults that depend on the data or the net, for a rule that has just been chosen. */
static plx_status suit_rule(plx_recipe *recipe, const plx_rule *rule, const plx_net *net,
                            size_t n_rows, plx_error *err) {
    if (rule->sums_gradients)
        return plx_recipe_set(recipe, (plx_setting){"rate", fmin(0.1, 1 / (double)n_rows)}, 0, err);
    if (rule->logistic_rate && has_logistic_outputs(net))
        return plx_recipe_set(recipe, (plx_setting){"rate", rule->logistic_rate}, 0, err);
    return PLX_OK;
}

double plx_recipe_value(const plx_recipe *recipe, const char *name, double otherwise) {
    for (size_t i = 0; i < recipe->n_settings; i++)
        if (strcmp(recipe->settings[i].name, name) == 0) return recipe->settings[i].value;
    return otherwise;
}

static void remove_setting(plx_recipe *recipe, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < recipe->n_settings; i++)
        if (strcmp(recipe->settings[i].name, name) != 0)
            recipe->settings[count++] = recipe->settings[i];
    recipe->n_settings = count;
}

/* A plain optimizer learns a recurrent kind through time, in the windows that the advice has. */
static plx_status unroll(plx_recipe *recipe, const plx_recipe *advice, const plx_rule *rule,
                         plx_error *err) {
    if (rule->recurrence || plx_rule_named(advice->rule)->recurrence != PLX_UNFOLDED) return PLX_OK;
    double window = plx_recipe_value(advice, "patterns", 0);
    if (!rule->has_fixed_batch && rule->batch != PLX_FULL_BATCH) recipe->batch = (size_t)window;
    PLX_TRY(plx_recipe_set(recipe, (plx_setting){"gradient", PLX_UNFOLDED}, 0, err));
    return plx_recipe_set(recipe, (plx_setting){"depth", window}, 0, err);
}

/* The general settings of the last fit stay wherever they still apply. One that the new fit gives
 * itself is always kept, so that the trainer refuses it if it does not. */
static plx_status carry_settings(plx_recipe *recipe, const plx_recipe *last,
                                 const plx_recipe *given, plx_error *err) {
    const plx_entry *before = &plx_rule_named(last->rule)->entry;
    const plx_rule *rule = plx_rule_named(recipe->rule);
    double schedule = plx_recipe_value(last, "schedule", 0);
    bool is_rescheduled = plx_recipe_value(given, "schedule", schedule) != schedule;
    plx_settings trial;
    plx_settings_open(&trial, rule);
    for (size_t i = 0, place = 0; i < plx_training_settings.n_parameters; i++) {
        const char *name = plx_training_settings.parameters[i].name;
        if (plx_parameter_find(before, "", name, &place, NULL) == PLX_OK) continue;
        plx_setting setting = {name,
                               plx_recipe_value(given, name, plx_recipe_value(last, name, NAN))};
        if (isnan(setting.value)) continue;
        bool is_stale = is_rescheduled && strcmp(name, "schedule-epochs") == 0;
        if (!is_stale && plx_settings_change(&trial, &setting, 1, recipe->loss, NULL) == PLX_OK)
            PLX_TRY(plx_recipe_set(recipe, setting, 0, err));
        else
            remove_setting(recipe, name);
    }
    return PLX_OK;
}

/* Parameters and a batch that suit one rule mean nothing to another. */
static plx_status choose_optimizer(plx_recipe *recipe, const plx_recipe *advice, const char *name,
                                   const plx_model *model, size_t n_rows,
                                   const plx_fit_options *options, plx_error *err) {
    const plx_rule *rule;
    PLX_TRY(find_rule(name ? name : recipe->rule, &rule, err));
    if (strcmp(rule->entry.name, recipe->rule) != 0) {
        bool advised = strcmp(rule->entry.name, advice->rule) == 0;
        memcpy(recipe->settings, advice->settings, sizeof recipe->settings);
        recipe->n_settings = advised ? advice->n_settings : 0;
        recipe->batch = advised ? advice->batch : 0;
        recipe->rule = rule->entry.name;
        PLX_TRY(suit_rule(recipe, rule, model->net, n_rows, err));
        PLX_TRY(unroll(recipe, advice, rule, err));
    }
    if (options->loss) recipe->loss = options->loss;
    if (options->n_settings && !options->settings)
        return plx_fail(err, PLX_ERR_ARGUMENT, "n_settings is set, but settings is NULL");
    plx_recipe given = {.rule = recipe->rule};
    for (size_t i = 0; i < options->n_settings; i++)
        PLX_TRY(plx_recipe_set(&given, options->settings[i], i, err));
    if (model->recipe.rule) PLX_TRY(carry_settings(recipe, &model->recipe, &given, err));
    for (size_t i = 0; i < given.n_settings; i++)
        PLX_TRY(plx_recipe_set(recipe, given.settings[i], i, err));
    if (options->batch) recipe->batch = options->batch;
    return PLX_OK;
}

static plx_status choose_validation(plx_recipe *recipe, const plx_fit_options *options,
                                    plx_error *err) {
    double share = options->validation_share;
    if (share != PLX_NO_VALIDATION && !(share >= 0 && share < 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the validation share is %g, but must lie between 0 and 1", share);
    if (share > 0 && options->validation)
        return plx_fail(err, PLX_ERR_ARGUMENT, "give a validation share or data, not both");
    if (share > 0) recipe->validation_share = share;
    if (share < 0 || options->validation) recipe->validation_share = 0;
    return PLX_OK;
}

static void choose_stop(plx_recipe *recipe, const plx_recipe *advice, uint64_t epoch,
                        const plx_fit_options *options) {
    bool unfinished = (recipe->outcome == PLX_INTERRUPTED || recipe->outcome == PLX_RUNNING) &&
                      epoch < recipe->last_epoch;
    if (options->epochs) {
        recipe->last_epoch = epoch + plx_min(options->epochs, INT64_MAX - epoch);
        recipe->patience = 0;
    } else if (!unfinished) {
        bool validates = options->validation || recipe->validation_share > 0;
        recipe->last_epoch = epoch + advice->last_epoch;
        recipe->patience = advice->patience || !validates ? advice->patience : DEFAULT_PATIENCE;
    }
    if (options->patience) recipe->patience = options->patience;
}

/* The rule that the net's file names, or NULL. */
static const char *rule_of_net(const plx_net *net, const plx_recipe *advice,
                               const plx_listener *listener) {
    const char *name = plx_net_attribute(net, "rule");
    const plx_rule *rule;
    if (!name || find_rule(name, &rule, NULL) == PLX_OK) return name;
    plx_tell(listener, PLX_WARNING,
             "the net names the optimizer %.80s, which Plexa lacks; it learns by %s", name,
             advice->rule);
    return NULL;
}

plx_status plx_recipe_resolve(plx_recipe *recipe, const plx_model *model,
                              const plx_fit_options *options, size_t n_rows, plx_error *err) {
    plx_recipe advice = model->kind->advise(model, n_rows);
    const char *rule = options->rule;
    *recipe = model->recipe;
    if (!recipe->rule) {
        *recipe = advice;
        recipe->last_epoch = 0;
        if (!rule) rule = rule_of_net(model->net, &advice, &options->listener);
    }
    PLX_TRY(choose_optimizer(recipe, &advice, rule, model, n_rows, options, err));
    PLX_TRY(choose_validation(recipe, options, err));
    const plx_rule *chosen;
    PLX_TRY(find_rule(recipe->rule, &chosen, err));
    bool is_advised = strcmp(recipe->rule, advice.rule) == 0;
    /* The advice is for Adam. The older rules need many more steps on a small table. */
    if (!is_advised && !advice.validation_share)
        advice.last_epoch =
            plx_max(advice.last_epoch, plx_min(plx_max(CLASSIC_ROWS / n_rows, 300), 10000));
    if (!is_advised && chosen->epochs) advice.last_epoch = chosen->epochs;
    choose_stop(recipe, &advice, model->checkpoint.epoch, options);
    /* Whoever says when to stop, or on which rows, gets just that. */
    if (!is_advised || options->epochs || options->patience || options->validation ||
        options->validation_share != 0)
        recipe->shrinkage = 0;
    if (options->balanced || options->n_class_weights) recipe->balanced = options->balanced;
    recipe->outcome = PLX_RUNNING;
    return PLX_OK;
}

void plx_recipe_record(plx_recipe *recipe, const plx_trainer_options *in_force) {
    recipe->batch = in_force->batch;
    recipe->loss = in_force->loss;
    recipe->n_settings = 0;
    for (size_t i = 0; i < in_force->n_settings; i++)
        plx_recipe_set(recipe, in_force->settings[i], i, NULL);
}

void plx_recipe_tell(const plx_recipe *recipe, bool validates, const plx_listener *listener) {
    char settings[400] = "", text[100];
    plx_c_locale scope = plx_c_locale_enter();
    for (size_t i = 0; i < recipe->n_settings; i++) {
        plx_setting setting = recipe->settings[i];
        const plx_entry *row =
            !strcmp(setting.name, "schedule")   ? plx_schedule_entry((size_t)setting.value)
            : !strcmp(setting.name, "gradient") ? plx_gradient_entry((size_t)setting.value)
                                                : NULL;
        if (row)
            snprintf(text, sizeof text, "%s %s", setting.name, row->name);
        else
            snprintf(text, sizeof text, "%s %g", setting.name, setting.value);
        plx_list_append(settings, sizeof settings, text);
    }
    plx_c_locale_leave(scope);
    snprintf(text, sizeof text, "batches of %zu", recipe->batch);
    plx_tell(listener, PLX_NOTE, "optimizer: %s (%s), %s", recipe->rule, settings,
             recipe->batch == PLX_FULL_BATCH ? "one step an epoch"
             : recipe->batch == 1            ? "a step after each row"
                                             : text);
    if (recipe->patience)
        plx_tell(listener, PLX_NOTE,
                 "stop: when the %s loss has not fallen for %" PRIu64
                 " epochs, or after epoch %" PRIu64,
                 validates ? "validation" : "training", recipe->patience, recipe->last_epoch);
    else
        plx_tell(listener, PLX_NOTE, "stop: %safter epoch %" PRIu64,
                 isnan(recipe->shrinkage) ? "where cross-validation says, or " : "",
                 recipe->last_epoch);
}
