/* The multi-layer perceptron, and the defaults for training any feed-forward net. They were tuned
 * with bench/accuracy.py. */
#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "graph/spread.h"
#include "models/objective.h"

enum { MAX_HIDDEN_LAYERS = 1000, DEFAULT_WIDTH = 128 };
enum { LEAST_ROWS_TO_VALIDATE = 5000, MAX_HELD_OUT = 5000 };

static void tell_shape(const plx_model *model, const plx_model_options *options,
                       const size_t *sizes, size_t n_layers, const char *hidden,
                       const char *output) {
    char shape[200] = "";
    for (size_t layer = 0, used = 0; layer < n_layers && used < sizeof shape; layer++)
        used += (size_t)snprintf(shape + used, sizeof shape - used, "%s%zu", layer ? "-" : "",
                                 sizes[layer]);
    plx_tell(&options->listener, PLX_NOTE, "net: %s with %s hidden units and %s outputs, %zu links",
             shape, n_layers > 2 ? hidden : "no", output, model->net->n_links);
}

/* Each hidden layer becomes two: its sums, standardised; and their gain, bias and activation. */
static plx_status build_normalised(plx_model *model, const size_t *sizes, size_t n_layers,
                                   const char *hidden, const char *output, plx_error *err) {
    plx_net *net;
    PLX_TRY(plx_net_check_layers(sizes, n_layers, err));
    PLX_TRY(plx_net_create(&net, err));
    model->net = net;
    plx_unit_spec spec = {.struct_size = sizeof spec, .role = PLX_INPUT};
    plx_unit below, sums;
    PLX_TRY(plx_net_add_units(net, sizes[0], &spec, &below, err));
    for (size_t layer = 1; layer < n_layers; layer++) {
        bool is_last = layer + 1 == n_layers;
        spec.role = is_last ? PLX_OUTPUT : PLX_HIDDEN;
        spec.activation = is_last ? output : "layer-norm";
        spec.group = is_last ? 0 : (uint32_t)layer;
        spec.x++;
        PLX_TRY(plx_net_add_units(net, sizes[layer], &spec, &sums, err));
        PLX_TRY(plx_net_connect(net, below, sizes[layer - 1], sums, sizes[layer], NULL, err));
        if (is_last) break;
        spec.activation = hidden;
        spec.group = 0;
        spec.x++;
        PLX_TRY(plx_net_add_units(net, sizes[layer], &spec, &below, err));
    }
    for (plx_unit u = 1; u < net->n_units; u++)
        if (net->units[u].x == net->units[u - 1].x) net->units[u].y = net->units[u - 1].y + 1;
    PLX_TRY(plx_net_randomize(net, model->seed, 0, err));
    sums = (plx_unit)sizes[0];
    for (size_t layer = 1; layer + 1 < n_layers; sums += 2 * (plx_unit)sizes[layer++])
        for (plx_unit u = sums; u < sums + sizes[layer]; u++) {
            plx_unit gain = u + (plx_unit)sizes[layer];
            PLX_TRY(plx_net_add_link(net, u, gain, 0, 1, NULL, err));
            *plx_param(&net->weights, net->units[gain].bias) = 0;
        }
    return PLX_OK;
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    (void)data;
    size_t sizes[MAX_HIDDEN_LAYERS + 2] = {model->pipeline->n_inputs}, n_layers = 1, unused;
    const char *hidden = options->activation ? options->activation : "relu";
    const char *output = plx_is_classifier(model) ? "softmax" : "identity";
    PLX_TRY(plx_entry_find(plx_activation_entry, "activation", hidden, &unused, err));
    if (options->n_hidden > MAX_HIDDEN_LAYERS)
        return plx_fail(err, PLX_ERR_LIMIT, "an mlp has at most %d hidden layers",
                        MAX_HIDDEN_LAYERS);
    if (!options->hidden) sizes[n_layers++] = DEFAULT_WIDTH;
    for (size_t i = 0; options->hidden && i < options->n_hidden; i++)
        sizes[n_layers++] = options->hidden[i];
    sizes[n_layers++] = model->pipeline->n_outputs;
    PLX_TRY(options->layer_norm
                ? build_normalised(model, sizes, n_layers, hidden, output, err)
                : plx_net_create_layered(&model->net, sizes, n_layers, hidden, output, err));
    tell_shape(model, options, sizes, n_layers, hidden,
               plx_is_classifier(model) ? output : plx_loss_outputs(options->loss));
    if (options->layer_norm) return PLX_OK;
    if (model->kind == &plx_mlp_kind) plx_net_spread(model->net, model->cluster);
    return plx_net_randomize(model->net, model->seed, 0, err);
}

static bool has_only_relu(const plx_net *net) {
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++)
        if (unit->role == PLX_HIDDEN &&
            !plx_is_alias(plx_net_function_name(net, plx_activation_entry, unit->activation),
                          "relu|layer-norm"))
            return false;
    return true;
}

/* A prior on the weights counts as much as a fixed number of rows. With few inputs there is little
 * noise to fit, and a strong prior would only blunt the curve. Saturating units need large weights,
 * so they get none. */
static double penalty_for(const plx_net *net, size_t n_rows) {
    if (!has_only_relu(net)) return 0;
    double inputs = (double)net->n_inputs;
    double penalty = fmin(0.04 * inputs * inputs, 5) / (double)plx_max(n_rows, 50);
    double two_digits = pow(10, 1 - floor(log10(penalty)));
    return round(penalty * two_digits) / two_digits;
}

/* A small table cannot spare rows for validation, so cross-validation picks its stop. Its epochs
 * are short, and the last is counted out to give enough steps. */
static plx_recipe advise(const plx_model *model, size_t n_rows) {
    bool is_small = n_rows < LEAST_ROWS_TO_VALIDATE;
    /* Adam moves every weight by about its rate, and so a unit's sum by that times its inputs. */
    double rate = fmin(is_small ? 0.002 : 0.001, 4 / (double)model->net->n_inputs);
    plx_recipe advice = {.rule = "adam",
                         .settings = {{"rate", rate}, {"l2", penalty_for(model->net, n_rows)}},
                         .n_settings = 2,
                         .batch = is_small ? 32 : 64,
                         .improvement = 1e-3,
                         .shrinkage = model->kind == &plx_mlp_kind ? NAN : 0};
    if (is_small) {
        size_t steps = plx_max(500, 4000 / model->net->n_inputs);
        advice.last_epoch = plx_max(100, plx_ceil_div(steps, plx_ceil_div(n_rows, advice.batch)));
    } else {
        advice.validation_share = fmin(0.1, MAX_HELD_OUT / (double)n_rows);
        advice.last_epoch = 200;
        advice.patience = n_rows < 50000 ? 20 : 10;
    }
    return advice;
}

static const char details[] =
    "It has 128 ReLU units, and softmax outputs with cross-entropy or linear ones with\n"
    "squared error. For n rows and d input units, Adam's l2 is min(0.04 d^2, 5) / max(n, 50)\n"
    "if all hidden units are ReLU. These defaults fit poorly where columns outnumber rows a\n"
    "hundredfold.\n\n"
    "From 5,000 rows on, the learning rate is min(0.001, 4 / d), on batches of 64. A tenth of\n"
    "each class, and at most 5,000 rows, is held out. Training stops after 20 epochs (10 from\n"
    "50,000 rows on) that gain less than 0.1%, or after 200 in all.\n\n"
    "Below that, the learning rate is min(0.002, 4 / d), on batches of 32. It learns all rows\n"
    "for 100 epochs, or as many as make max(500, 4000 / d) steps, unless cross-validation\n"
    "says to stop sooner. That takes up to seven times as long: 5 folds, or 8 below 50 rows,\n"
    "and from 1,334 rows on only enough to hold out about 1,200. There is none with under 8\n"
    "rows, under 3 rows a class, a complete truth table, or a binary code of up to 64 rows.\n\n"
    "The held-out rows also choose how far to shrink the outputs towards a constant, so the\n"
    "printed score is a little too good. On noise the model becomes that constant, with a\n"
    "warning, though below about 50 rows noise can pass for a signal. Once the constant is\n"
    "clearly beaten, it stops early or shrinks only for a clear gain. A later fit, --epochs,\n"
    "--patience, --validation or another optimizer turns cross-validation and shrinking off.\n\n"
    "Any other optimizer has its own defaults, and below 5,000 rows runs for 100,000 / n\n"
    "epochs, within 300 to 10,000. Quickprop's learning rate is 1 / n, at most 0.1. sgd,\n"
    "momentum and decay start from SNNS's 0.2 if all outputs are logistic.";

const plx_kind plx_mlp_kind = {
    .entry = {.name = "mlp",
              .help = "fully connected layers, for classification and regression",
              .details = details},
    .takes_cluster = true,
    .build = build,
    .advise = advise};

const plx_kind plx_net_kind = {
    .entry = {.name = "net",
              .help = "a net of any wiring, from a file or the library",
              .details = "If its weights are all 0, training starts from random ones."},
    .takes_cluster = true,
    .advise = advise};
