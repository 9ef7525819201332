/* The four kinds of model for sequences, and their defaults. */
#include <math.h>
#include <stdio.h>

#include "models/series/series.h"
#include "train/rule.h"

enum { MOST_STEPS = 10000, MAX_LAYERS = 100, USUAL_WINDOW = 32, USUAL_DELAY = 5 };
enum { LEAST_ROWS_TO_VALIDATE = 100, ROWS_TO_LEARN = 3000000 };

// clang-format off
#define WINDOW(help) {"window", NAN, 1, MOST_STEPS, help}
#define UNFOLDED WINDOW("rows that errors go back through")
#define HORIZON {"horizon", 1, 0, MOST_STEPS, "rows ahead to forecast; 0 learns each row's own target"}
#define MEMORY(fallback) {"memory", fallback, -1, 1, "share of its last value that a context unit keeps"}
// clang-format on

static const plx_parameter elman[] = {UNFOLDED, HORIZON, MEMORY(0)};
static const plx_parameter jordan[] = {UNFOLDED, HORIZON, MEMORY(0.5)};
static const plx_parameter rnn[] = {UNFOLDED, HORIZON};
static const plx_parameter tdnn[] = {
    WINDOW("rows that the net sees at once"),
    HORIZON,
    {"delay", NAN, 1, MOST_STEPS, "steps of the layer below that a hidden unit reads"}};

static plx_sequence_shape shape_of(const plx_model *model) {
    return *(const plx_sequence_shape *)model->kind->family;
}

static size_t count_outputs(const plx_model *model) {
    return model->pipeline->n_outputs * plx_max(plx_horizon(model), 1);
}

static plx_status check_parameters(const plx_model *model, plx_error *err) {
    for (size_t i = 0; i <= (plx_is_time_delay(model) ? PLX_MEMORY_OR_DELAY : PLX_HORIZON); i++)
        if (model->parameters[i] != floor(model->parameters[i]))
            return plx_fail(err, PLX_ERR_ARGUMENT, "the %s must be a whole number of rows",
                            model->kind->entry.parameters[i].name);
    if (plx_horizon(model) > 1 && plx_is_classifier(model))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "classes are forecast with a horizon of 1; predict --steps goes further");
    return PLX_OK;
}

static plx_status check(const plx_model *model, plx_error *err) {
    PLX_TRY(check_parameters(model, err));
    size_t n_inputs = model->pipeline->n_inputs * plx_rows_seen(model);
    if (model->net->n_inputs == n_inputs && model->net->n_outputs == count_outputs(model) &&
        model->net->n_outputs)
        return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the net has %zu inputs and %zu outputs, but the columns, the window and the "
                    "horizon need %zu and %zu",
                    model->net->n_inputs, model->net->n_outputs, n_inputs, count_outputs(model));
}

/* The default window is a quarter of the longest sequence, within bounds. */
static plx_status choose_window(plx_model *model, const plx_data *data, const char *sequence,
                                const plx_calendar *calendar, const plx_listener *listener,
                                plx_error *err) {
    plx_arena arena = {0};
    plx_sequences all;
    plx_status st = plx_sequences_find(&all, data, sequence, calendar, 0, &arena, err);
    if (isnan(model->parameters[PLX_WINDOW]))
        model->parameters[PLX_WINDOW] = (double)plx_min(plx_max(all.longest / 4, 2), USUAL_WINDOW);
    if (st == PLX_OK)
        plx_tell(listener, PLX_NOTE, "sequences: %zu, with a window of %g and a horizon of %g",
                 all.count, model->parameters[PLX_WINDOW], model->parameters[PLX_HORIZON]);
    plx_arena_free(&arena);
    return st;
}

static plx_status find_sequence_column(const plx_data *data, const char *given, const char **name,
                                       plx_error *err) {
    size_t *columns, count;
    plx_status st = plx_table_select(data, given, &columns, &count, err);
    *name = st == PLX_OK && count ? data->columns[columns[0]].info.name : NULL;
    free(columns);
    if (st != PLX_OK || count < 2) return st;
    return plx_fail(err, PLX_ERR_ARGUMENT, "only one column can tell the sequences apart");
}

static plx_status build_net(plx_model *model, const plx_model_options *options, plx_error *err) {
    size_t sizes[MAX_LAYERS + 2] = {model->pipeline->n_inputs}, delays[MAX_LAYERS];
    size_t n_hidden = options->hidden ? options->n_hidden : 1;
    double *third = &model->parameters[PLX_MEMORY_OR_DELAY];
    bool is_delayed = plx_is_time_delay(model);
    if (!n_hidden || n_hidden > MAX_LAYERS)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a model of the kind %s has 1 to %d hidden layers",
                        model->kind->entry.name, MAX_LAYERS);
    if (is_delayed && isnan(*third))
        *third = (double)plx_min((plx_series_window(model) - 1) / n_hidden + 1, USUAL_DELAY);
    PLX_TRY(check_parameters(model, err));
    for (size_t n = 0; n < n_hidden; n++) {
        sizes[n + 1] = options->hidden ? options->hidden[n] : is_delayed ? 16 : 32;
        delays[n] = is_delayed ? (size_t)*third : 0;
    }
    sizes[n_hidden + 1] = count_outputs(model);
    /* Softmax outputs can feed nothing back. */
    const char *for_classes = shape_of(model) == PLX_JORDAN ? "logistic" : "softmax";
    plx_sequence_spec spec = {
        .struct_size = sizeof spec,
        .shape = shape_of(model),
        .sizes = sizes,
        .n_layers = n_hidden + 2,
        .hidden_activation = options->activation ? options->activation : "tanh",
        .output_activation = plx_is_classifier(model) ? for_classes : "identity",
        .memory = *third,
        .window = plx_series_window(model),
        .delays = delays};
    PLX_TRY(plx_net_create_for_sequences(&model->net, &spec, err));
    plx_tell(&options->listener, PLX_NOTE, "net: %s with %s hidden units, %zu units and %zu links",
             model->kind->entry.name, spec.hidden_activation, model->net->n_units,
             model->net->n_links);
    return plx_net_randomize(model->net, model->seed, 0, err);
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    const char *sequence;
    PLX_TRY(find_sequence_column(data, options->sequence, &sequence, err));
    plx_calendar calendar;
    PLX_TRY(plx_calendar_find(&calendar, model, data, sequence, options->ignore, err));
    if (calendar.date && calendar.step == 0 &&
        !plx_holds_years(data, plx_column_named(data, calendar.date)))
        plx_tell(&options->listener, PLX_WARNING,
                 "the steps of \"%.*s\" are uneven or repeat, but the rows count as equally spaced",
                 PLX_QUOTED(calendar.date));
    PLX_TRY(choose_window(model, data, sequence, &calendar, &options->listener, err));
    PLX_TRY(build_net(model, options, err));
    PLX_TRY(plx_net_set_attribute(model->net, "rule", NULL, err));
    PLX_TRY(plx_calendar_store(&calendar, model->net, err));
    return plx_net_set_attribute(model->net, "sequence", sequence, err);
}

/* x+1, y+1, x+2, y+2... */
static plx_status name_answers(plx_model *model, plx_error *err) {
    if (!plx_horizon(model) || plx_is_classifier(model)) return PLX_OK;
    size_t n_targets = model->pipeline->n_targets;
    model->n_answers = count_outputs(model);
    model->answers = plx_arena_alloc(&model->owned, model->n_answers, sizeof *model->answers);
    for (size_t k = 0; model->answers && k < model->n_answers; k++) {
        const char *target = model->targets[k % n_targets].name;
        size_t size = strlen(target) + sizeof "+10000";
        char *name = plx_arena_alloc(&model->owned, size, 1);
        if (!name) break;
        snprintf(name, size, "%s+%zu", target, k / n_targets + 1);
        model->answers[k].name = name;
    }
    return model->owned.failed ? plx_fail_memory(err) : PLX_OK;
}

static plx_recipe advise(const plx_model *model, size_t n_rows) {
    bool validates = n_rows >= LEAST_ROWS_TO_VALIDATE;
    size_t epochs = plx_min(plx_max(ROWS_TO_LEARN / n_rows, 30), validates ? 2000 : 500);
    return (plx_recipe){.rule = plx_is_time_delay(model) ? "adam" : "bptt-adam",
                        .settings = {{"rate", 0.002}, {"patterns", model->parameters[PLX_WINDOW]}},
                        .n_settings = plx_is_time_delay(model) ? 1 : 2,
                        .loss =
                            plx_is_classifier(model) ? PLX_LOSS_CROSS_ENTROPY : PLX_LOSS_SQUARED,
                        .validation_share = validates ? 0.15 : 0,
                        .last_epoch = epochs,
                        .patience = validates ? plx_max(epochs / 10, 10) : 0,
                        .improvement = 1e-3};
}

/* Where a plain optimizer's gradient comes from: recipe.c unrolls, unless a setting says otherwise.
 */
static plx_recurrence gradient_of(const plx_fit_options *options, plx_recurrence usual) {
    for (size_t i = 0; options->settings && i < options->n_settings; i++) {
        plx_setting setting = options->settings[i];
        if (setting.name && plx_same_name(setting.name, "gradient") && setting.value >= 0 &&
            setting.value <= PLX_UNFOLDED)
            usual = (plx_recurrence)setting.value;
    }
    return usual;
}

/* A rule that steps the net in another way than its update order would learn another function. */
static plx_status fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                      plx_error *err) {
    static const char *const suitable[] = {[PLX_ELMAN] = "an unrolled gradient or a context rule",
                                           [PLX_JORDAN] = "an unrolled gradient or a context rule",
                                           [PLX_RNN] =
                                               "an unrolled gradient or one of the bptt rules",
                                           [PLX_TDNN] = "a feed-forward optimizer or time-delay"};
    plx_sequence_shape shape = shape_of(model);
    const plx_rule *rule = options->rule ? plx_rule_named(options->rule) : NULL;
    plx_recurrence gradient =
        rule && rule->recurrence
            ? rule->recurrence
            : gradient_of(options, shape == PLX_TDNN ? (plx_recurrence)0 : PLX_UNFOLDED);
    bool suits = shape == PLX_TDNN
                     ? !gradient
                     : gradient == PLX_UNFOLDED ||
                           gradient == (shape == PLX_RNN ? PLX_SLIDING : PLX_BY_CONTEXTS);
    if (suits) return plx_fit_by_trainer(model, data, options, err);
    return plx_fail(err, PLX_ERR_ARGUMENT, "%s; a model of the kind %s learns by %s",
                    gradient ? "that gradient is for another kind of recurrent net"
                             : "the net has a cycle, and that gradient is for feed-forward nets",
                    model->kind->entry.name, suitable[shape]);
}

static plx_status check_export(const plx_model *model, const char *format, plx_error *err) {
    if (strcmp(format, "snns") != 0 || model->pipeline->scaling == PLX_SCALING_NONE) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "SNNS does not scale, and a net for sequences cannot take the scaling into its "
                    "weights; train with --scaling none");
}

static bool looks_ahead(const plx_model *model) { return model->parameters[PLX_HORIZON] >= 1; }

static const plx_serial serial = {looks_ahead, plx_series_split, plx_series_patterns,
                                  plx_series_bind, plx_series_look_up};

#define SERIES(title, shape, text)                                                                 \
    const plx_kind plx_##title##_kind = {.entry = {.name = #title,                                 \
                                                   .help = (text),                                 \
                                                   .parameters = (title),                          \
                                                   .n_parameters = PLX_COUNT_OF(title)},           \
                                         .build = build,                                           \
                                         .check = check,                                           \
                                         .name_answers = name_answers,                             \
                                         .advise = advise,                                         \
                                         .fit = fit,                                               \
                                         .answerer = &plx_series_answerer,                         \
                                         .score = plx_series_score,                                \
                                         .check_export = check_export,                             \
                                         .serial = &serial,                                        \
                                         .family = &(const plx_sequence_shape){shape}}

SERIES(elman, PLX_ELMAN, "for sequences: hidden layers that read their own last values");
SERIES(jordan, PLX_JORDAN, "for sequences: a hidden layer that reads the last outputs");
SERIES(rnn, PLX_RNN, "for sequences: a recurrent layer, with all units stepping together");
SERIES(tdnn, PLX_TDNN, "for sequences: convolutions over a window of rows");
