/* The kind "rbm": its parameters, and its net. */
#include "models/rbm/rbm.h"

enum { MOST_UNITS = 1 << 16 };

static const plx_parameter parameters[] = {
    {"visible", 0, 0, 1, "type of the visible units"},
    {"biases", 1, 0, 1, "whether units have biases"},
    {"threshold", 0, 0, 1, "binarise the scaled inputs at this value; 0 for no binarising"},
    {"chains", 1, 0, 1, "they restart at each batch (CD), or persist (PCD)"},
    {"steps", 1, 1, 1e6, "Gibbs steps for each batch: the k of CD-k"},
    {"statistics", 0, 0, 1, "what the gradient takes from the hidden units"},
    {"sigmoid", 0, 0, 3, "for training and sampling; the first is exact"},
    {"rate", NAN, 0, PLX_HUGE, "learning rate, for a batch's mean gradient"},
    {"momentum", 0.5, 0, 1, "share of the last step that is kept"},
    {"decay", 1e-4, 0, PLX_HUGE, "L2 weight decay"},
    {"layer-epochs", NAN, 1, 1e9, "in a stack: epochs for each machine below the top"},
    {"answer", 0, 0, 1, "what predict gives"},
    {"levels", 10000, 100, 1e9, "for eval: temperatures in the estimate of log Z"},
    {"runs", 100, 0, 1e6, "for eval: annealing runs; 0 skips the log-likelihood"}};

static const char *const words[RBM_N_PARAMETERS] = {[RBM_VISIBLE] = "binary|gaussian",
                                                    [RBM_BIASES] = "no|yes",
                                                    [RBM_CHAINS] = "restart|persistent",
                                                    [RBM_STATISTICS] = "probabilities|states",
                                                    [RBM_SIGMOID] = "native|linear|second|table",
                                                    [RBM_ANSWER] = "features|reconstruction"};

static plx_status check_options(const plx_model *model, const plx_model_options *options,
                                plx_error *err) {
    if (options->activation || options->weight)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "an rbm has logistic units, and does not weigh rows");
    if (options->hidden && (!options->n_hidden || options->n_hidden > PLX_MAX_MACHINES))
        return plx_fail(err, PLX_ERR_ARGUMENT, "an rbm has 1 to %d hidden layers",
                        PLX_MAX_MACHINES);
    for (size_t i = 0; options->hidden && i < options->n_hidden; i++)
        if (options->hidden[i] > MOST_UNITS)
            return plx_fail(err, PLX_ERR_LIMIT, "a layer of an rbm has at most %d units",
                            MOST_UNITS);
    if (model->parameters[RBM_VISIBLE] && model->parameters[RBM_THRESHOLD])
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a threshold is for binary units, not Gaussian ones");
    return PLX_OK;
}

/* Binary units take their data as it is, but for bytes, which are stretched over 0..1. */
static void choose_scaling(plx_pipeline *pipeline) {
    bool has_bytes = pipeline->scaling == PLX_SCALING_POOLED;
    pipeline->scaling = has_bytes ? PLX_SCALING_POOLED_RANGE : PLX_SCALING_NONE;
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    size_t n_inputs = model->pipeline->n_inputs,
           n_machines = options->hidden ? options->n_hidden : 1;
    size_t sizes[PLX_MAX_MACHINES + 1] = {n_inputs, plx_min(plx_padded(2 * n_inputs), 256)};
    double *p = model->parameters;
    plx_model_array *array;
    (void)data;
    PLX_TRY(check_options(model, options, err));
    if (options->hidden) memcpy(sizes + 1, options->hidden, n_machines * sizeof *sizes);
    if (!options->scaling && !p[RBM_VISIBLE]) choose_scaling(model->pipeline);
    if (isnan(p[RBM_RATE])) p[RBM_RATE] = p[RBM_VISIBLE] ? 0.002 : 0.025;
    PLX_TRY(
        plx_net_create_layered(&model->net, sizes, n_machines + 1, "logistic", "logistic", err));
    PLX_TRY(plx_net_randomize(model->net, model->seed, 0.01f * sqrtf(3), err)); /* deviation 0.01 */
    plx_floats *biases = &model->net->weights.part[PLX_BIASES];
    memset(biases->at, 0, biases->count * sizeof *biases->at);
    size_t count = plx_machine_start(model->net, n_machines);
    PLX_TRY(plx_model_size_array(model, "visible", false, count, &array, err));
    plx_tell(&options->listener, PLX_NOTE,
             "net: %zu %s visible units under %zu hidden %s, %zu links", n_inputs,
             p[RBM_VISIBLE] ? "Gaussian" : "binary", n_machines > 1 ? n_machines : sizes[1],
             n_machines > 1 ? "layers" : "units", model->net->n_links);
    return plx_model_size_array(model, "base", false, count, &array, err);
}

static bool is_run(const plx_unit *units, size_t count, size_t first) {
    for (size_t i = 0; i < count; i++)
        if (units[i] != first + i) return false;
    return count > 0;
}

static bool is_layered(const plx_model *model) {
    const plx_net *net = model->net;
    size_t first = 0, width = model->pipeline->n_inputs, n_links = 0;
    if (!net->n_bundles || net->n_bundles > PLX_MAX_MACHINES || net->n_inputs != width)
        return false;
    for (const plx_bundle *b = net->bundles; b < net->bundles + net->n_bundles; b++) {
        if (b->absent || b->frozen || b->n_sources != width || !is_run(b->sources, width, first) ||
            !is_run(b->targets, b->n_targets, first + width))
            return false;
        n_links += width * b->n_targets, first += width, width = b->n_targets;
    }
    return net->n_links == n_links && net->n_units == first + width && net->n_outputs == width;
}

static plx_status check(const plx_model *model, plx_error *err) {
    if (!is_layered(model))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the net of an rbm must be fully linked layers");
    for (int i = 0; i < 2; i++) {
        const plx_model_array *array = plx_model_find_array(model, i ? "base" : "visible");
        if (!array || array->values.count != plx_machine_start(model->net, model->net->n_bundles))
            return plx_fail(err, PLX_ERR_ARGUMENT, "the rbm's visible biases do not fit its net");
    }
    return PLX_OK;
}

plx_status plx_rbm_check_model(const plx_model *model, plx_error *err) {
    if (model->kind != &plx_rbm_kind)
        return plx_fail(err, PLX_ERR_ARGUMENT, "this needs a model of the kind rbm, not %s",
                        model->kind->entry.name);
    if (model->awaits_scaling)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the rbm has not been trained");
    return check(model, err);
}

static plx_status check_export(const plx_model *model, const char *format, plx_error *err) {
    (void)model;
    if (!strcmp(format, "plexa") || !strcmp(format, "c") || !strcmp(format, "dot")) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "an rbm cannot be written as %s; train an mlp from it, and export that",
                    format);
}

static const char details[] =
    "predict gives the top layer's probabilities, or the rows rebuilt from them. eval gives\n"
    "means over the scaled rows, in nats: the exact pseudo-likelihood, and by annealed\n"
    "importance sampling the log-likelihood and log_z, with a standard error. Too few levels\n"
    "flatter the model. The learning curve is the mean squared error of reconstructing 256\n"
    "rows, and no likelihood. No best weights are kept, so a run that diverges saves nothing.\n\n"
    "The default is persistent contrastive divergence. chains=restart with steps=K is CD-k;\n"
    "adding biases=no and statistics=states gives the form that counts sampled states in both\n"
    "terms. Gaussian visible units have standardised inputs and a deviation of 1.\n\n"
    "--hidden 256,128 is a stack. Its machines learn in turn, and share the first fit's\n"
    "epochs. Likelihoods and imputation belong to the first. To fine-tune it, train with\n"
    "--from STACK --model mlp and a target.\n\n"
    "The approximate sigmoids err by up to 0.049, 0.022 and 0.00007, gain no speed on a CPU,\n"
    "and are never used for predictions or likelihoods. A GPU draws the CPU's random numbers,\n"
    "but rounding can flip a state, after which long runs differ.";

const plx_kind plx_rbm_kind = {
    .entry = {.name = "rbm",
              .help = "a restricted Boltzmann machine, or a stack: features, samples, imputation",
              .details = details,
              .parameters = parameters,
              .n_parameters = RBM_N_PARAMETERS,
              .words = words},
    .target = PLX_TARGET_UNUSED,
    .n_tunable = RBM_N_PARAMETERS - RBM_ANSWER,
    .takes_cluster = true,
    .build = build,
    .check = check,
    .name_answers = plx_rbm_name_answers,
    .fit = plx_rbm_fit,
    .answerer = &plx_rbm_answerer,
    .score = plx_rbm_score,
    .check_export = check_export};
