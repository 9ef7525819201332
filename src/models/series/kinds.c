/* The recurrent and time-delay kinds of model, and their defaults. */
#include "graph/cells.h"
#include "models/series/series.h"
#include "train/rule.h"

enum { MAX_LAYERS = 100, USUAL_DELAY = 5, MAX_TRACKS = 32, MIN_BATCHES = 12 };
enum { LEAST_ROWS_TO_VALIDATE = 100, ROWS_TO_LEARN = 3000000 };

// clang-format off
#define WINDOW(help) {"window", NAN, 1, PLX_MAX_HORIZON, help}
#define UNFOLDED WINDOW("rows that errors go back through")
#define HORIZON(usual) {"horizon", usual, 0, PLX_MAX_HORIZON, "rows ahead to forecast; 0 learns each row's own target"}
#define MEMORY(usual) {"memory", usual, -1, 1, "share of its last value that a context unit keeps"}
#define SHARED {"scale", NAN, 0, 1, "of a forecast's targets: one for the table, or from each series' last rows"}, PLX_SEASON_PARAMETER

static const plx_parameter elman[] = {UNFOLDED, HORIZON(1), MEMORY(0), SHARED};
static const plx_parameter jordan[] = {UNFOLDED, HORIZON(1), MEMORY(0.5), SHARED};
static const plx_parameter rnn[] = {UNFOLDED, HORIZON(1), SHARED};
static const plx_parameter tdnn[] = {
    WINDOW("rows that the net sees at once"), HORIZON(1),
    {"delay", NAN, 1, PLX_MAX_HORIZON, "steps of the layer below that a hidden unit reads"}, SHARED};
static const plx_parameter gated[] = {
    UNFOLDED, HORIZON(NAN), {"per", NAN, 0, 1, "predict for each row, or for each sequence"}, SHARED};
// clang-format on

static const char *const gated_words[] = {NULL, NULL, "row|sequence", "global|local", NULL};
static const char *const words[] = {NULL, NULL, NULL, "global|local", NULL};

static plx_sequence_shape shape_of(const plx_model *model) {
    return *(const plx_sequence_shape *)model->kind->family;
}

/* A cell starts out keeping its state for between 2 steps and a window (Tallec and Ollivier, 2018).
 */
static void open_forget_gates(plx_model *model) {
    plx_net *net = model->net;
    plx_cells cells;
    plx_random random = plx_random_start(model->seed, PLX_DRAW_WEIGHTS, net->n_units);
    if (!plx_cells_match(net, &cells)) return;
    for (const plx_cell_layer *layer = cells.layers; layer < cells.layers + cells.n_layers; layer++)
        for (const plx_unit_record *first = &net->units[layer->gates], *unit = first;
             unit < first + layer->size; unit++) {
            float share = (plx_random_signed(&random) + 1) / 2;
            float bias = share * logf((float)plx_series_window(model));
            *plx_param(&net->weights, unit[layer->size].bias) = bias;
            if (cells.kind == PLX_CELL_LSTM) *plx_param(&net->weights, unit->bias) = -bias;
        }
}

/* With a local scale, the untrained model then gives its baseline. */
static void silence_outputs(plx_net *net) {
    for (const plx_bundle *b = net->bundles; b < net->bundles + net->n_bundles; b++)
        if (plx_is_output(&net->units[*b->targets]))
            memset(plx_param(&net->weights, b->first), 0, plx_bundle_size(b) * sizeof(float));
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++)
        if (plx_is_output(unit)) *plx_param(&net->weights, unit->bias) = 0;
}

static plx_status build_net(plx_model *model, const plx_model_options *options, plx_error *err) {
    plx_framing framing = plx_framing_of(model);
    size_t sizes[MAX_LAYERS + 2] = {plx_framing_width(&framing)}, delays[MAX_LAYERS];
    size_t n_hidden = options->hidden ? options->n_hidden : 1;
    double *own = &model->parameters[PLX_OWN_PARAMETER];
    bool is_delayed = plx_is_time_delay(model);
    if (!n_hidden || n_hidden > MAX_LAYERS)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a model of the kind %s has 1 to %d hidden layers",
                        model->kind->entry.name,
                        plx_is_gated(model) ? PLX_MAX_CELL_LAYERS : MAX_LAYERS);
    if (plx_is_gated(model) && options->activation)
        return plx_fail(err, PLX_ERR_ARGUMENT, "gated cells have their own activations");
    if (is_delayed && isnan(*own))
        *own = (double)plx_min((plx_series_window(model) - 1) / n_hidden + 1, USUAL_DELAY);
    PLX_TRY(plx_series_check(model, err));
    for (size_t n = 0; n < n_hidden; n++) {
        sizes[n + 1] = options->hidden ? options->hidden[n] : is_delayed ? 16 : 32;
        delays[n] = is_delayed ? (size_t)*own : 0;
    }
    sizes[n_hidden + 1] = model->pipeline->n_outputs * plx_max(plx_horizon(model), 1);
    /* Softmax outputs can feed nothing back. */
    const char *for_classes = shape_of(model) == PLX_JORDAN ? "logistic" : "softmax";
    plx_sequence_spec spec = {
        .struct_size = sizeof spec,
        .shape = shape_of(model),
        .sizes = sizes,
        .n_layers = n_hidden + 2,
        .hidden_activation = options->activation ? options->activation : "tanh",
        .output_activation = plx_is_classifier(model) ? for_classes : "identity",
        .memory = shape_of(model) <= PLX_JORDAN ? *own : 0,
        .window = plx_series_window(model),
        .delays = delays};
    PLX_TRY(plx_net_create_for_sequences(&model->net, &spec, err));
    plx_tell(&options->listener, PLX_NOTE, "net: %s with %s hidden units, %zu units and %zu links",
             model->kind->entry.name, plx_is_gated(model) ? "gated" : spec.hidden_activation,
             model->net->n_units, model->net->n_links);
    PLX_TRY(plx_net_randomize(model->net, model->seed, 0, err));
    open_forget_gates(model);
    if (framing.lookback) silence_outputs(model->net);
    return PLX_OK;
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    plx_ordering_rules rules;
    PLX_TRY(plx_series_survey(model, data, options, &rules, err));
    PLX_TRY(build_net(model, options, err));
    PLX_TRY(plx_net_set_attribute(model->net, "rule", NULL, err));
    return plx_series_keep_rules(model, &rules, err);
}

static plx_recipe advise(const plx_model *model, size_t n_rows) {
    bool validates = n_rows >= LEAST_ROWS_TO_VALIDATE, is_gated = plx_is_gated(model);
    /* A net that corrects a baseline has little to learn from a few rows but their noise. */
    size_t most = validates ? 2000 : model->pipeline->has_local_scale ? 10 : 500;
    size_t epochs = plx_min(plx_max(ROWS_TO_LEARN / n_rows, is_gated ? 10 : 30), most);
    return (plx_recipe){
        .rule = plx_is_time_delay(model) ? "adam" : "bptt-adam",
        .settings = {{"rate", is_gated && !model->pipeline->has_local_scale ? 0.005 : 0.002},
                     {"patterns", model->parameters[PLX_WINDOW]},
                     {"clip", 1}},
        .n_settings = plx_is_time_delay(model) ? 1 : 2 + is_gated,
        .loss = plx_is_classifier(model)           ? PLX_LOSS_CROSS_ENTROPY
                : model->pipeline->has_local_scale ? PLX_LOSS_ABSOLUTE
                                                   : PLX_LOSS_SQUARED,
        .validation_share = validates ? 0.15 : 0,
        .last_epoch = epochs,
        .patience = validates ? plx_max(epochs / 10, 10 + 10 * is_gated) : 0,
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
static plx_status check_rule(const plx_model *model, const plx_rule *rule,
                             const plx_fit_options *options, plx_error *err) {
    plx_sequence_shape shape = shape_of(model);
    plx_recurrence usual = shape == PLX_TDNN ? PLX_FEED_FORWARD : PLX_UNFOLDED;
    plx_recurrence other = shape == PLX_RNN      ? PLX_SLIDING
                           : shape <= PLX_JORDAN ? PLX_BY_CONTEXTS
                                                 : usual;
    plx_recurrence gradient =
        rule && rule->recurrence ? rule->recurrence : gradient_of(options, usual);
    if (gradient == usual || gradient == other) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "%s; a model of the kind %s learns by %s%s",
                    gradient ? "that gradient is for another kind of recurrent net"
                             : "the net has a cycle, and that gradient is for feed-forward nets",
                    model->kind->entry.name,
                    usual ? "an unrolled gradient" : "a feed-forward optimizer or time-delay",
                    other == usual         ? ""
                    : other == PLX_SLIDING ? " or a bptt optimizer"
                                           : " or a context optimizer");
}

/* For gated cells the user counts sequences, and the trainer rows. */
static size_t choose_batch(const plx_model *model, const plx_rule *rule, size_t given,
                           size_t n_rows) {
    size_t window = plx_series_window(model);
    if (given) return given > PLX_FULL_BATCH / window ? PLX_FULL_BATCH : given * window;
    if (rule ? rule->batch == PLX_FULL_BATCH || rule->has_fixed_batch ||
                   (model->recipe.rule && !strcmp(model->recipe.rule, rule->entry.name))
             : model->recipe.rule != NULL)
        return 0;
    return plx_min(plx_max(n_rows / window / MIN_BATCHES, 2), MAX_TRACKS) * window;
}

static plx_status backtest_on(plx_model *model, const plx_data *data, double share,
                              bool is_held_out, const plx_fit_options *options, plx_error *err) {
    plx_binding *binding;
    plx_timeline line;
    PLX_TRY(plx_binding_create(&binding, model->pipeline, data, true, NULL, err));
    plx_status status = plx_timeline_open(&line, model, binding, 0, &options->listener, err);
    uint32_t *cuts = share > 0 ? plx_arena_alloc(&line.arena, line.all.count, sizeof *cuts) : NULL;
    if (status == PLX_OK && line.arena.failed) status = plx_fail_memory(err);
    if (status == PLX_OK && cuts) plx_cut_by_share(&line, &share, cuts);
    if (status == PLX_OK) status = plx_series_note_end(model, &line, err);
    if (status == PLX_OK && is_held_out)
        status = plx_series_choose_trust(model, &line, cuts, options, err);
    if (status == PLX_OK)
        status = plx_series_backtest(model, model, &line, cuts, is_held_out, options->threads, err);
    plx_arena_free(&line.arena);
    plx_binding_destroy(binding);
    return status;
}

static plx_status fit(plx_model *model, const plx_data *data, const plx_fit_options *given,
                      plx_error *err) {
    plx_fit_options options = *given;
    const plx_rule *rule = options.rule ? plx_rule_named(options.rule) : NULL;
    PLX_TRY(check_rule(model, rule, &options, err));
    if (model->pipeline->has_local_scale && options.loss == PLX_LOSS_POISSON)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the poisson loss needs a model with scale=global");
    if (plx_is_gated(model)) options.batch = choose_batch(model, rule, options.batch, data->n_rows);
    PLX_TRY(plx_fit_by_trainer(model, data, &options, err));
    if (!plx_forecasts_numbers(model) || model->recipe.outcome == PLX_INTERRUPTED) return PLX_OK;
    double share = model->recipe.validation_share;
    if (options.validation) return backtest_on(model, options.validation, 0, true, &options, err);
    return backtest_on(model, data, share, share > 0, &options, err);
}

static plx_status measure(plx_model *model, const plx_binding *binding, double share,
                          const plx_listener *listener, plx_error *err) {
    if (!plx_forecasts_numbers(model)) return PLX_OK;
    PLX_TRY(plx_series_forget_backtest(model, err));
    return model->awaits_scaling
               ? plx_scales_fit(model, binding, plx_cut_by_share, &share, listener, err)
               : PLX_OK;
}

plx_status plx_series_check_export(const plx_model *model, const char *format, plx_error *err) {
    bool is_whole = !strcmp(format, "plexa") || !strcmp(format, "c") || !strcmp(format, "dot");
    if (!is_whole && (plx_is_gated(model) || model->kind == &plx_forecast_kind))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the format %s cannot hold a model of the kind %s; C and ONNX can", format,
                        model->kind->entry.name);
    if (!is_whole && model->pipeline->has_local_scale)
        return plx_fail(
            err, PLX_ERR_UNSUPPORTED,
            "the format %s cannot scale each series by itself; train with --scaling none", format);
    if (strcmp(format, "snns") != 0 || model->pipeline->scaling == PLX_SCALING_NONE) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "SNNS does not scale, and a net for sequences cannot take the scaling into its "
                    "weights; train with --scaling none");
}

const plx_serial plx_series_serial = {.prepare = plx_series_prepare,
                                      .split = plx_series_split,
                                      .measure = measure,
                                      .patterns = plx_series_patterns,
                                      .bind = plx_series_bind,
                                      .look_up = plx_series_look_up};

static const char context_details[] =
    "The default is 32 tanh units. Context units hold the last values. It learns by\n"
    "bptt-adam, a context optimizer, or a plain one such as adamw, whose errors go back\n"
    "through the window.";

static const char rnn_details[] =
    "The default is 32 tanh units. The outputs see the newest row through direct links, and\n"
    "the hidden layer one row later. It learns by bptt-adam, another bptt optimizer, or a\n"
    "plain one such as adamw.";

static const char tdnn_details[] =
    "The default is 16 tanh features; logistic, relu and elliott work too. A unit reads 5\n"
    "steps, or what the window allows, and the outputs read all of the last hidden layer. It\n"
    "learns by adam, any other feed-forward optimizer, or time-delay. Training skips\n"
    "sequences shorter than the window, with a warning. At prediction a sequence's first row\n"
    "stands in for those before it.";

static const char gated_details[] =
    "The default is 32 cells, by PyTorch's equations and without dropout. It learns by\n"
    "bptt-adam, or a plain optimizer such as adamw. A batch is up to 32 sequences, and a long\n"
    "one is cut into that many.\n\n"
    "Labels, and targets given apart from their table, get a horizon of 0. If the target\n"
    "never changes within a sequence, the default is per=sequence: predict then gives each row\n"
    "its sequence's prediction, and eval counts a sequence once.";

#define SERIES(title, table, names, shape, text, more)                                             \
    const plx_kind plx_##title##_kind = {.entry = {.name = #title,                                 \
                                                   .help = (text),                                 \
                                                   .parameters = (table),                          \
                                                   .n_parameters = PLX_COUNT_OF(table),            \
                                                   .words = (names),                               \
                                                   .details = (more)},                             \
                                         .build = build,                                           \
                                         .advise = advise,                                         \
                                         .fit = fit,                                               \
                                         PLX_SERIES_HOOKS,                                         \
                                         .family = &(const plx_sequence_shape){shape}}

SERIES(elman, elman, words, PLX_ELMAN,
       "for sequences: hidden layers that read their own last values", context_details);
SERIES(jordan, jordan, words, PLX_JORDAN,
       "for sequences: a hidden layer that reads the last outputs", context_details);
SERIES(rnn, rnn, words + 1, PLX_RNN,
       "for sequences: a recurrent layer, with all units stepping together", rnn_details);
SERIES(tdnn, tdnn, words, PLX_TDNN, "for sequences: convolutions over a window of rows",
       tdnn_details);
SERIES(gru, gated, gated_words, PLX_GRU, "for sequences: gated recurrent units", gated_details);
SERIES(lstm, gated, gated_words, PLX_LSTM, "for sequences: long short-term memory", gated_details);
