/* The kind's parameters, and its untrained net. */
#include "core/error.h"
#include "models/tabular/tabular.h"

static const plx_parameter parameters[] = {
    {"members", NAN, 1, 256, "nets that are averaged; each holds out its own fold"},
    {"frequency", NAN, 0, 100,
     "spread of the embeddings' initial frequencies (2.5 to 0.05); 0 for no embedding"},
    {"rate", NAN, 1e-9, 10,
     "the biases' learning rate, of which the others are multiples (0.027 to 0.006)"},
    {"embedding-rate", NAN, 0, 100, "the embeddings' multiple of it (3 to 0.1)"},
    {"weight-decay", NAN, 0, 100, "decoupled weight decay (0.067 to 2.4)"},
    {"dropout", NAN, 0, 0.99,
     "share of the hidden units that each training row drops (0.08 to 0.3)"},
    {"smoothness", NAN, 0, 1,
     "moves the five above through their ranges: 0 suits thresholds, 1 noise"},
    {"variety", NAN, 0, 1, "how much smoother every second member is"},
    {"huber-delta", 1, 1e-30, PLX_HUGE, "of the huber loss, in deviations of the target"},
    {"quantile", 0.5, 0, 1, "the quantile that the quantile loss predicts"}};

static plx_status keep_layers(plx_model *model, const plx_model_options *options, plx_error *err) {
    plx_model_array *hidden;
    if (options->n_hidden > TABULAR_MAX_LAYERS)
        return plx_fail(err, PLX_ERR_LIMIT, "a tabular model has at most %d hidden layers",
                        TABULAR_MAX_LAYERS);
    PLX_TRY(plx_model_size_array(model, "hidden", true, options->n_hidden, &hidden, err));
    for (size_t i = 0; i < options->n_hidden; i++) {
        if (!options->hidden[i] || options->hidden[i] > TABULAR_MAX_WIDTH)
            return plx_fail(err, PLX_ERR_LIMIT, "a layer of a tabular model has 1 to %d units",
                            TABULAR_MAX_WIDTH);
        plx_array_wholes(hidden)[i] = (uint32_t)options->hidden[i];
    }
    return PLX_OK;
}

/* A fit replaces this net, which so far predicts a constant. */
static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    size_t row;
    PLX_TRY(plx_entry_find(plx_activation_entry, "activation",
                           options->activation ? options->activation : "silu", &row, err));
    if (options->hidden) PLX_TRY(keep_layers(model, options, err));
    plx_design given = {.activation = plx_activation_entry(row)->name,
                        .loss = plx_class_targets(model->pipeline) ? PLX_LOSS_CROSS_ENTROPY
                                                                   : PLX_LOSS_SQUARED};
    plx_design design =
        plx_design_for(model, &given, data->n_rows, (plx_design_choice){PLX_USUAL_EFFORT, 0});
    return plx_bag_net(&model->net, &design, model->pipeline, err);
}

static bool has_count(const plx_model *model, const char *name, bool is_whole, size_t count) {
    const plx_model_array *array = plx_model_find_array(model, name);
    return array && array->is_whole == is_whole && array->values.count == count;
}

static plx_status check(const plx_model *model, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    const plx_model_array *hidden = plx_model_find_array(model, "hidden");
    double members = model->parameters[TABULAR_MEMBERS];
    if (members > floor(members))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the members must be a whole number");
    bool fits =
        model->net->n_inputs == pipeline->n_inputs && pipeline->n_outputs &&
        model->net->n_outputs == pipeline->n_outputs &&
        (pipeline->task != PLX_TASK_MIXED || pipeline->scaling == PLX_SCALING_RANKED) &&
        (model->awaits_scaling || has_count(model, "targets", false, 2 * pipeline->n_outputs)) &&
        plx_intervals_are_sound(model) &&
        (!hidden || (hidden->is_whole && hidden->values.count <= TABULAR_MAX_LAYERS));
    for (size_t i = 0; fits && hidden && i < hidden->values.count; i++)
        fits = plx_array_wholes(hidden)[i] - 1 < TABULAR_MAX_WIDTH;
    const plx_model_array *targets = plx_model_find_array(model, "targets");
    for (size_t i = 0; fits && !model->awaits_scaling && i < targets->values.count; i++)
        fits = isfinite(targets->values.at[i]) && (i % 2 == 0 || targets->values.at[i] > 0);
    if (fits) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the tabular model's net does not fit its columns");
}

static void describe(const plx_model *model, plx_model_info *info) {
    if (!has_count(model, "scores", false, TABULAR_N_SCORES)) return;
    const float *scores = plx_model_find_array(model, "scores")->values.at;
    info->metric = plx_tabular_metric(model);
    info->held_out_score = scores[TABULAR_SCORE];
    info->constant_score = scores[TABULAR_CONSTANT_SCORE];
}

static plx_status check_export(const plx_model *model, const char *format, plx_error *err) {
    if (model->pipeline->task == PLX_TASK_MIXED && strcmp(format, "plexa") != 0 &&
        strcmp(format, "dot") != 0)
        return plx_fail(
            err, PLX_ERR_UNSUPPORTED,
            "the format %s cannot hold targets of mixed type; train a model for each, as "
            "with plexa train DATA --target %.80s --ignore %.80s",
            format, model->targets[0].name, model->targets[1].name);
    if (model->pipeline->scaling != PLX_SCALING_RANKED || !strcmp(format, "plexa") ||
        !strcmp(format, "c") || !strcmp(format, "dot"))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the format %s cannot hold a tabular model; train one net for it, with plexa "
                    "train DATA --target %.80s --model mlp --activation logistic",
                    format, model->targets->name);
}

static const char details[] =
    "Each of 8 members holds out its own fold, and keeps its best epoch there. Their logits\n"
    "or values are averaged. The out-of-fold predictions give the score, and a factor that\n"
    "calibrates the logits or shrinks a regression. If the gain over a constant may be luck,\n"
    "the model is that constant. A truth table, or under 8 rows, has no folds and no score.\n\n"
    "A regression stays within a quarter of the targets' range beyond them, and keeps their\n"
    "sign if they have one. A target that is never negative and has a skewness above 1 gets\n"
    "the Poisson loss, unless you name another. Several 0/1 targets are learned as labels.\n"
    "Targets may mix numbers and classes, and a row may lack some. Class weights move the\n"
    "decision, and leave the probabilities calibrated.\n\n"
    "It tries a few designs, and counts its epochs on through them; --epochs or smoothness\n"
    "fixes one. Under --time it has from one net of 48 units a layer to 16 of 128. Reading,\n"
    "encoding and a first trial count towards that limit, but cannot be cut short. Folds and\n"
    "sweeps share it equally.";

const plx_kind plx_tabular_kind = {
    .entry = {.name = "tabular",
              .help =
                  "a bag of small nets with embeddings, for tables; it scores itself out of fold",
              .details = details,
              .parameters = parameters,
              .n_parameters = PLX_COUNT_OF(parameters)},
    .takes_cluster = true,
    .scaling = PLX_SCALING_RANKED,
    .build = build,
    .check = check,
    .describe = describe,
    .check_interval = plx_tabular_check_interval,
    .interval = plx_tabular_interval,
    .check_export = check_export,
    .fit = plx_tabular_fit};
