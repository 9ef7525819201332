#include "train/settings.h"

#include "core/error.h"
#include "train/losses.h"

enum { CONTEXT_ROWS = 32, SLIDING_DEPTH = 8 };

/* By plx_recurrence. */
static const plx_entry gradients[] = {
    {.name = "backprop", .help = "back-propagation through a feed-forward net"},
    {.name = "contexts", .help = "context units count as further inputs, as in Elman's method"},
    {.name = "sliding", .help = "each row's error goes depth steps back, as in SNNS's BPTT"},
    {.name = "unrolled",
     .help = "truncated back-propagation through time, in windows of depth rows"}};

#define S(name, help, usual_period, formula) "|" #name
static const char *const words[PLX_MAX_SETTINGS] = {"constant" PLX_SCHEDULE_TABLE(S),
                                                    "backprop|contexts|sliding|unrolled"};
#undef S
#define S(name, help, usual_period, formula) +1 /* NOLINT(bugprone-macro-parentheses) */

static const plx_parameter general[] = {
    {"schedule", 0, 0, 0 PLX_SCHEDULE_TABLE(S), "how the learning rate changes"},
    {"gradient", 0, 0, PLX_UNFOLDED,
     "where the gradient comes from, if the optimizer does not say"},
    {"warmup", 0, 0, PLX_HUGE, "epochs over which the learning rate rises from 0"},
    {"schedule-epochs", 0, 0, PLX_HUGE,
     "its period; 0 is all epochs for cosine, a third for step, 10 for plateau"},
    {"schedule-factor", 0.1, 0, 1,
     "what the step and plateau schedules multiply the learning rate by"},
    {"dropout", 0, 0, 0.99, "share of the hidden units that each training row drops"},
    {"clip", 0, 0, PLX_HUGE, "the largest norm of a step's mean gradient; 0 for no limit"},
    {"l2", 0, 0, PLX_HUGE, "weight decay: an L2 penalty, added to the mean gradient"},
    {"huber-delta", 1, 1e-30, PLX_HUGE, "where the huber loss turns from a square to a line"},
    {"quantile", 0.5, 0, 1, "the quantile that the quantile loss predicts"},
    {"depth", 0, 0, PLX_MAX_DEPTH, "steps that an error goes back in time; 0 picks them"}};
#undef S

const plx_entry plx_training_settings = {.name = "training",
                                         .help = "settings that go with any optimizer",
                                         .parameters = general,
                                         .n_parameters = PLX_COUNT_OF(general),
                                         .words = words};

const plx_entry *plx_gradient_entry(size_t index) {
    return index < PLX_COUNT_OF(gradients) ? &gradients[index] : NULL;
}

static size_t place_of(const plx_parameter *parameters, size_t count, const char *name) {
    size_t place = 0;
    while (place < count && strcmp(parameters[place].name, name) != 0) place++;
    return place;
}

static void add_parameters(plx_settings *settings, const plx_entry *entry) {
    for (size_t i = 0; i < entry->n_parameters; i++) {
        const plx_parameter *parameter = &entry->parameters[i];
        if (place_of(settings->parameters, settings->count, parameter->name) < settings->count)
            continue;
        settings->parameters[settings->count] = *parameter;
        settings->words[settings->count] = entry->words ? entry->words[i] : NULL;
        settings->values[settings->count++] = parameter->fallback;
    }
}

void plx_settings_open(plx_settings *settings, const plx_rule *rule) {
    *settings = (plx_settings){.rule = rule};
    add_parameters(settings, &rule->entry);
    add_parameters(settings, &plx_training_settings);
}

static plx_entry entry_of(const plx_settings *settings) {
    plx_entry entry = settings->rule->entry;
    entry.parameters = settings->parameters;
    entry.n_parameters = settings->count;
    entry.words = settings->words;
    return entry;
}

plx_status plx_settings_find(const plx_settings *settings, const char *name, size_t *index,
                             plx_error *err) {
    plx_entry entry = name ? entry_of(settings) : settings->rule->entry;
    return plx_parameter_find(&entry, "optimizer", name, index, err);
}

double plx_settings_get(const plx_settings *settings, const char *name, double otherwise) {
    size_t place = place_of(settings->parameters, settings->count, name);
    return place < settings->count ? settings->values[place] : otherwise;
}

/* Whether a general setting differs from its default. */
static bool is_set(const plx_settings *settings, const char *name) {
    size_t place = place_of(settings->parameters, settings->count, name);
    return place >= settings->rule->entry.n_parameters &&
           settings->values[place] != settings->parameters[place].fallback;
}

/* A setting that would have no effect is refused, not ignored. */
static plx_status check_combination(const plx_settings *settings, plx_loss loss, plx_error *err) {
    const plx_rule *rule = settings->rule, *optimizer = plx_rule_optimizer(rule);
    bool steps = optimizer->prepare && !(rule->has_fixed_batch && rule->batch == 1);
    bool has_rate = steps && !isnan(plx_settings_get(settings, "rate", NAN));
    bool takes_source =
        !rule->is_special && !rule->before_batch && !rule->recurrence && (steps || rule->run_epoch);
    const struct {
        const char *name;
        bool is_taken;
    } uses[] = {{"schedule", has_rate}, {"warmup", has_rate},        {"dropout", steps},
                {"clip", steps},        {"l2", optimizer->takes_l2}, {"gradient", takes_source}};
    for (size_t i = 0; i < PLX_COUNT_OF(uses); i++)
        if (is_set(settings, uses[i].name) && !uses[i].is_taken)
            return plx_fail(err, PLX_ERR_ARGUMENT, "the optimizer %s takes no %s", rule->entry.name,
                            uses[i].name);
    if (is_set(settings, "depth") && !is_set(settings, "gradient"))
        return plx_fail(err, PLX_ERR_ARGUMENT, "depth needs a gradient that goes through time");
    if ((is_set(settings, "schedule-epochs") || is_set(settings, "schedule-factor")) &&
        !is_set(settings, "schedule"))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "schedule-epochs and schedule-factor need a schedule");
    const plx_loss_row *row;
    for (plx_loss other = 1; (row = plx_loss_row_of(other)); other++)
        if (other != loss && row->setting && is_set(settings, row->setting))
            return plx_fail(err, PLX_ERR_ARGUMENT, "the setting %s needs the %s loss", row->setting,
                            row->entry.name);
    return PLX_OK;
}

plx_status plx_settings_change(plx_settings *settings, const plx_setting *changes, size_t count,
                               plx_loss loss, plx_error *err) {
    plx_settings next = *settings;
    plx_entry entry = entry_of(&next);
    for (size_t i = 0; changes && i < count; i++)
        PLX_TRY(plx_settings_find(settings, changes[i].name, &(size_t){i}, err));
    PLX_TRY(plx_settings_apply(&entry, "optimizer", changes, count, next.values, err));
    PLX_TRY(check_combination(&next, loss, err));
    *settings = next;
    return PLX_OK;
}

size_t plx_settings_list(const plx_settings *settings, plx_setting *list) {
    size_t count = 0;
    for (size_t i = 0; i < settings->count; i++)
        if (i < settings->rule->entry.n_parameters ||
            is_set(settings, settings->parameters[i].name))
            list[count++] = (plx_setting){settings->parameters[i].name, settings->values[i]};
    return count;
}

static plx_timing timing_of(const plx_settings *settings) {
    const plx_rule *rule = settings->rule;
    plx_timing timing = {.recurrence = rule->recurrence,
                         .depth = (size_t)plx_settings_get(settings, "depth", 0),
                         .averages_shared = rule->averages_shared};
    if (!rule->recurrence)
        timing.recurrence = (plx_recurrence)plx_settings_get(settings, "gradient", 0);
    /* A rule's own depth of 0 learns nothing, as in SNNS. */
    if (timing.recurrence && !timing.depth && rule->recurrence != PLX_SLIDING)
        timing.depth = timing.recurrence == PLX_SLIDING ? SLIDING_DEPTH : CONTEXT_ROWS;
    if (rule->recurrence == PLX_UNFOLDED)
        timing.depth = (size_t)plx_settings_get(settings, "patterns", CONTEXT_ROWS);
    return timing;
}

void plx_method_resolve(plx_method *method, const plx_settings *settings, plx_loss loss) {
    const plx_rule *rule = settings->rule, *optimizer = plx_rule_optimizer(rule);
    const plx_parameter *parameters = optimizer->entry.parameters;
    const plx_loss_row *row = plx_loss_row_of(loss);
    *method = (plx_method){
        .optimizer = optimizer,
        .rate = place_of(parameters, optimizer->entry.n_parameters, "rate"),
        .l2 = plx_settings_get(settings, "l2", 0),
        .clip = plx_settings_get(settings, "clip", 0),
        .mix = fmin(fmax(plx_settings_get(settings, "mix", 1), 0), 1),
        .timing = timing_of(settings),
        .schedule = {.kind = (plx_schedule_kind)plx_settings_get(settings, "schedule", 0),
                     .warmup = plx_settings_get(settings, "warmup", 0),
                     .period = plx_settings_get(settings, "schedule-epochs", 0),
                     .factor = plx_settings_get(settings, "schedule-factor", 0)},
        .objective = {.measure = row->measure,
                      .parameter =
                          row->setting ? (float)plx_settings_get(settings, row->setting, 0) : 0,
                      .dropout = (float)plx_settings_get(settings, "dropout", 0),
                      .flat_spot = (float)plx_settings_get(settings, "flat-spot", rule->flat_spot),
                      .tolerance = (float)plx_settings_get(settings, "tolerance", -1)}};
    method->is_scheduled = method->schedule.kind || method->schedule.warmup;
    for (size_t i = 0; i < optimizer->entry.n_parameters; i++)
        method->parameters[i] =
            plx_settings_get(settings, parameters[i].name, parameters[i].fallback);
    if (rule->set_objective) rule->set_objective(settings->values, &method->objective);
}
