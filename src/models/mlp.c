/* The multi-layer perceptron, and the defaults for training any feed-forward net. They were tuned
 * with bench/accuracy.py. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "models/model.h"

enum { MOST_HIDDEN_LAYERS = 1000, DEFAULT_WIDTH = 128 };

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

static plx_status build(plx_model *model, const plx_model_options *options, size_t n_rows,
                        plx_error *err) {
    size_t sizes[MOST_HIDDEN_LAYERS + 2] = {model->pipeline->n_inputs}, n_layers = 1, unused;
    const char *hidden = options->activation ? options->activation : "relu";
    const char *output = plx_is_classifier(model) ? "softmax" : "identity";
    (void)n_rows;
    PLX_TRY(plx_entry_find(plx_activation_entry, "activation", hidden, &unused, err));
    if (options->n_hidden > MOST_HIDDEN_LAYERS)
        return plx_fail(err, PLX_ERR_LIMIT, "an mlp has at most %d hidden layers",
                        MOST_HIDDEN_LAYERS);
    if (!options->hidden) sizes[n_layers++] = DEFAULT_WIDTH;
    for (size_t i = 0; options->hidden && i < options->n_hidden; i++)
        sizes[n_layers++] = options->hidden[i];
    sizes[n_layers++] = model->pipeline->n_outputs;
    PLX_TRY(plx_net_create_layered(&model->net, sizes, n_layers, hidden, output, err));
    tell_shape(model, options, sizes, n_layers, hidden, output);
    return plx_net_randomize(model->net, model->seed, 0, err);
}

static plx_recipe advise(const plx_model *model, size_t n_rows) {
    (void)model;
    plx_recipe advice = {.rule = "adam", .batch = 32, .last_epoch = 200, .improvement = 1e-3};
    if (n_rows >= 1000) {
        advice.validation_share = fmin(0.1, 5000.0 / (double)n_rows);
        advice.patience = 20;
    }
    return advice;
}

const plx_kind plx_mlp_kind = {
    .entry = {.name = "mlp", .help = "fully connected layers, for classification and regression"},
    .build = build,
    .advise = advise};

const plx_kind plx_net_kind = {
    .entry = {.name = "net", .help = "a net of any wiring, from a file or the library"},
    .advise = advise};
