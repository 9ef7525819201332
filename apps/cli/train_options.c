#include "cli/train_options.h"

#include <math.h>
#include <string.h>

#include "cli/settings.h"
#include "cli/sweep.h"
#include "cli/words.h"

static const char *parse_task(char *text, void *to) {
    int place = place_of_word(text, task_words);
    if (place >= 0) *(plx_task *)to = (plx_task)place;
    return place < 0 ? "classification or regression" : NULL;
}

static const char *parse_scaling(char *text, void *to) {
    int place = place_of_word(text, scaling_words);
    if (place >= 0) *(plx_scaling *)to = (plx_scaling)place;
    return place < 0 ? "input scaling: none, standard, range, pooled or pooled-range" : NULL;
}

const char *parse_batch(char *text, void *to) {
    uint64_t size = PLX_FULL_BATCH;
    if (strcmp(text, "all") != 0 && parse_positive(text, &size))
        return "a whole number from 1 on, or all";
    *(size_t *)to = size;
    return NULL;
}

static const char *parse_grid(char *text, void *to) {
    size_list list;
    char sizes[64];
    snprintf(sizes, sizeof sizes, "%s", text);
    for (char *cross; (cross = strchr(sizes, 'x'));) *cross = ',';
    if (parse_sizes(sizes, &list) || list.count != 3)
        return "copies, rows and columns, such as 2x1x4";
    memcpy(to, list.at, 3 * sizeof *list.at);
    return NULL;
}

static const char *parse_validation(char *text, void *to) {
    train_request *request = to;
    double share;
    request->fit.validation_share = 0;
    request->validation = NULL;
    if (!read_number(text, &share)) return parse_text(text, &request->validation);
    request->fit.validation_share = share == 0 ? PLX_NO_VALIDATION : share;
    return share >= 0 && share < 1 ? NULL : "a fraction from 0 to below 1, or a file";
}

static const char *parse_class_weight(char *text, void *to) {
    train_request *request = to;
    if (strcmp(text, "balanced") == 0) return parse_flag(text, &request->fit.balanced);
    return parse_setting(text, &request->class_weights) ? "balanced or LABEL=NUMBER" : NULL;
}

static const char *parse_pruning(char *text, void *to) {
    return entry_named(PLX_PRUNING_METHODS, text)
               ? parse_text(text, to)
               : "such as magnitude or obd; see plexa list pruning";
}

static const char *parse_increase(char *text, void *to) {
    return read_number(text, to) && *(double *)to > 0 ? NULL : "a fraction above 0, such as 0.1";
}

static const char *parse_share(char *text, void *to) {
    return !parse_increase(text, to) && *(double *)to < 1 ? NULL : "a fraction between 0 and 1";
}

static const char *parse_seconds(char *text, void *to) {
    return parse_increase(text, to) ? "a number of seconds above 0, such as 0.5 or 60" : NULL;
}

/* Repeating the first command with --from added is natural, so these are no error. */
static const char *const settled[] = {
    "model",         "hidden",     "activation", "task", "scaling", "weight",
    "ignore",        "keep",       "sequence",   "pca",  "whiten",  "matrix",
    "normalisation", "layer-norm", "group",      "date", "future",  NULL};

double seconds_left(const train_request *request) {
    static const double least = 1e-6; /* as 0 would lift the limit */
    return request->fit.seconds ? fmax(request->deadline - seconds_now(), least) : 0;
}

void point_at_lists(train_request *request) {
    request->model.hidden = request->hidden.given ? request->hidden.at : NULL;
    request->model.n_hidden = request->hidden.count;
    request->model.loss = request->fit.loss;
    request->model.projection = &request->projection.options;

    request->fit.class_weights = request->class_weights.at;
    request->fit.n_class_weights = request->class_weights.count;
}

void warn_of_fixed_options(const train_request *request) {
    for (size_t i = 0; settled[i]; i++)
        if (request->settled[i])
            warn_user("--%s is not used: the model of --from has settled that", settled[i]);
}

bool sort_settings(train_request *request, const plx_model *from) {
    const plx_model_info *info = from ? plx_model_describe(from) : NULL;
    const char *kind = info ? info->kind : request->model.kind, *rule = request->fit.rule;
    if (!rule && info && info->trainer) rule = info->trainer->rule;
    if (!rule && entry_named(PLX_RULES, kind)) rule = kind;
    const plx_entry *entry = entry_named(PLX_MODEL_KINDS, kind);
    setting_list *for_kind = from ? &request->for_fit : &request->for_model;
    if (!take_settings(entry, false, &request->settings, for_kind) ||
        !take_settings(rule ? entry_named(PLX_RULES, rule) : NULL, true, &request->settings,
                       &request->for_fit))
        return false;
    request->model.settings = request->for_model.at,
    request->model.n_settings = request->for_model.count;
    request->fit.settings = request->for_fit.at, request->fit.n_settings = request->for_fit.count;
    return true;
}

#define SETTING(option, value, text, ...)                                                          \
    OPTION(option, value, parse_named_setting,                                                     \
           (&(named_setting){.list = &request->settings, __VA_ARGS__}), text)

bool parse_train_request(train_request *request, int argc, char **argv, int *status) {
    plx_model_options *model = &request->model;
    plx_fit_options *fit = &request->fit;
    *request =
        (train_request){.reading = {.struct_size = sizeof request->reading, .listener = console},
                        .model = {.struct_size = sizeof *model, .listener = console},
                        .fit = {.struct_size = sizeof *fit, .listener = console}};
    option_spec options[] = {
        HEADING("the model"),
        {.name = "output",
         .letter = 'o',
         .value = "MODEL",
         .parse = parse_text,
         .to = &request->output,
         .help = "where to save it (default: DATA's name with .plx)"},
        OPTION("target", "COLUMNS", parse_text, &model->target,
               "the columns to predict: names or numbers, separated by commas"),
        OPTION("from", "MODEL", parse_text, &request->from, "resume training this model"),
        OPTION("model", "KIND", parse_text, &model->kind,
               "tabular (default for a table), mlp; see plexa list models"),
        OPTION("task", "NAME", parse_task, &model->task, "classification or regression"),
        OPTION("hidden", "SIZES", parse_sizes, &request->hidden,
               "the hidden layers, such as 64,32; 0 for none"),
        OPTION("activation", "NAME", parse_text, &model->activation,
               "hidden activation function (an mlp's default: relu); see plexa list functions"),
        OPTION("layer-norm", NULL, parse_flag, &model->layer_norm,
               "normalise each hidden layer before its activation"),
        OPTION("scaling", "NAME", parse_scaling, &model->scaling,
               "input scaling: none, standard, range, pooled or pooled-range"),
        OPTION("ignore", "COLUMNS", parse_text, &model->ignore, "columns to leave out"),
        OPTION("keep", "COLUMNS", parse_text, &model->keep,
               "columns to use although they look like ids or dates"),
        OPTION("group", "COLUMN", parse_text, &model->group,
               "keep rows with the same value in one fold; it is not an input"),
        OPTION("sequence", "COLUMN", parse_text, &model->sequence,
               "for rows in time order: the id of each series or sequence"),
        OPTION("date", "COLUMN", parse_text, &model->date,
               "the dates, or running numbers, that order the rows"),
        OPTION("future", "COLUMNS", parse_text, &model->future,
               "for forecasts: inputs that are known in advance"),
        PROJECTION_OPTIONS(request->projection),
        PATCH_OPTIONS(request->images),
        HEADING("learning"),
        OPTION("optimizer", "NAME", parse_text, &fit->rule,
               "such as adamw or sgd; see plexa list optimizers"),
        OPTION("rule", "NAME", parse_text, &fit->rule, "the same as --optimizer"),
        SETTING("learning-rate", "RATE", "the optimizer's step size", .name = "rate"),
        SETTING("lr", "RATE", "the same as --learning-rate", .name = "rate"),
        SETTING("schedule", "NAME", "learning-rate schedule: constant, cosine, step or plateau",
                .name = "schedule", .table = PLX_SCHEDULES),
        SETTING("warmup", "EPOCHS", "raise the learning rate from 0 over the first EPOCHS",
                .name = "warmup"),
        SETTING("weight-decay", "FACTOR", "an L2 penalty; with adamw, decoupled decay",
                .name = "weight-decay"),
        SETTING("dropout", "FRACTION", "drop this fraction of the hidden units in training",
                .name = "dropout"),
        SETTING("clip", "NORM", "clip the gradient to this norm", .name = "clip"),
        OPTION("set", "NAME=VALUE", parse_parameter, &request->settings,
               "any setting of the model or optimizer; repeatable"),
        OPTION("batch-size", "N|all", parse_batch, &fit->batch, "rows per step"),
        OPTION("batch", "N|all", parse_batch, &fit->batch, "the same as --batch-size"),
        OPTION("loss", "NAME", parse_loss, &fit->loss,
               "such as mse, mae or poisson; see plexa list losses"),
        OPTION("epochs", "N", parse_positive, &fit->epochs,
               "train for N epochs; with --from, N more"),
        OPTION("time", "SECONDS", parse_seconds, &fit->seconds,
               "train the best tabular model that this time allows"),
        OPTION("patience", "N", parse_positive, &fit->patience,
               "stop after N epochs without improvement"),
        OPTION("validation", "FRACTION|FILE", parse_validation, request,
               "validation rows, which pick the best weights; 0 for none"),
        OPTION("validation-labels", "FILE", parse_text, &request->validation_labels,
               "the targets of a validation file"),
        OPTION("weight", "COLUMN", parse_text, &model->weight, "the column of sample weights"),
        OPTION("class-weight", "LABEL=N", parse_class_weight, request,
               "a class's weight; repeatable; or balanced"),
        THRESHOLD_OPTION(request->threshold),
        OPTION("seed", "N", parse_whole, &model->seed,
               "random seed; the model file is reproducible"),
        HEADING("many nets, and many processes"),
        OPTION("ensemble", "N", parse_positive, &request->members,
               "train N mlps, which predict a mean and a spread"),
        OPTION("folds", "K", parse_positive, &request->folds, "cross-validate on K folds first"),
        OPTION("sweep", "NAME=VALUES", parse_sweep, request,
               "cross-validate these values, and train the best; repeatable"),
        OPTION("metric", "NAME", parse_text, &fit->metric,
               "the score to optimise and to rank by, such as auc or mae"),
        OPTION("grid", "CxRxK", parse_grid, request->grid,
               "under mpirun: C-way data parallel, with each weight matrix split R x K"),
        OPTION("no-mpi", NULL, parse_flag, &request->no_mpi,
               "under mpirun: train alone, apart from the other ranks"),
        OPTION("checkpoint", "SECONDS", parse_positive, &request->checkpoint,
               "save every SECONDS seconds, so that a killed run can resume"),
        HEADING("pruning, after learning"),
        OPTION("prune", "METHOD", parse_pruning, &request->pruning.method,
               "such as magnitude or obd; see plexa list pruning"),
        OPTION("prune-increase", "FRACTION", parse_increase, &request->pruning.increase,
               "max relative rise of the loss (default: 0.1)"),
        OPTION("prune-share", "FRACTION", parse_share, &request->pruning.share,
               "or remove this share of the links, whatever the loss"),
        OPTION("prune-epochs", "N", parse_positive, &request->pruning.epochs,
               "epochs after each round (default: 10; for full batches, 50)"),
        DATA_OPTIONS(request->reading),
        RUNNING_OPTIONS(*fit),
        OPTION("precision", "float32|tf32", parse_text, &fit->precision,
               "precision of a GPU's matrix products (default: tf32 for tabular, where the card "
               "has it)"),
        {0}};
    verb_spec verb = {
        .operands = "DATA",
        .n_operands = 1,
        .summary = "Learns a model. It picks whatever you do not set, and says what it picked.\n"
                   "A table gets a tabular model; naming layers or an optimizer gives one mlp.\n"
                   "Ctrl-C saves the model so far, and --from resumes it.",
        .example = "plexa train penguins.csv --target species -o penguins.plx",
        .options = options};
    char **operands = parse_arguments(&verb, argc, argv, status);
    if (!operands) return false;
    request->reading.threads = fit->threads;
    if (request->validation_labels && !request->validation) {
        complain("--validation-labels needs a file for --validation");
        return false;
    }
    if (request->from && (request->members || request->folds || request->n_swept)) {
        complain("--ensemble, --folds and --sweep start anew, and cannot resume --from a model");
        return false;
    }
    if (request->members && model->kind && strcasecmp(model->kind, "mlp") != 0) {
        complain("the members of an --ensemble are of the kind mlp");
        return false;
    }
    if (request->members) {
        model->kind = "ensemble";
        request->for_model.at[request->for_model.count++] =
            (plx_setting){"members", (double)request->members};
    }
    plx_prune_options *pruning = &request->pruning;
    pruning->struct_size = sizeof *pruning;
    if (!pruning->method && (pruning->increase || pruning->share || pruning->epochs))
        pruning->method = "magnitude";
    for (const option_spec *option = options; request->from && option->help; option++)
        if (option->given && place_of_word(option->name, settled) >= 0)
            request->settled[place_of_word(option->name, settled)] = true;
    request->data = operands[0];
    request->deadline = seconds_now() + fit->seconds;
    fit->seed = model->seed;
    point_at_lists(request);
    return true;
}
