/* Models that start without hidden units, and grow them. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "models/model.h"
#include "plexa/growing.h"
#include "train/cascade/cascade.h"
#include "train/rule.h"

enum { LEAST_ROWS_TO_VALIDATE = 250 };

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    const char *output = plx_is_classifier(model) ? "logistic" : "identity";
    (void)data;
    if (options->hidden || options->activation)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the net grows its own hidden units: --epochs limits them, and --set "
                        "activation=NAME picks their function");
    PLX_TRY(plx_net_create_cascade(&model->net, model->pipeline->n_inputs,
                                   model->pipeline->n_outputs, output, err));
    PLX_TRY(plx_net_set_attribute(model->net, "rule", model->kind->entry.name, err));
    plx_tell(&options->listener, PLX_NOTE, "net: %zu inputs and %zu %s outputs; each epoch adds %s",
             model->net->n_inputs, model->net->n_outputs, output,
             model->kind == &plx_tacoma_kind ? "a hidden layer" : "a hidden unit");
    return plx_net_randomize(model->net, model->seed, 0, err);
}

/* Linear outputs do not saturate, so a regression takes the inner rule that needs no rate. */
static plx_recipe advise(const plx_model *model, size_t n_rows) {
    bool validates = n_rows >= LEAST_ROWS_TO_VALIDATE, by_layers = model->kind == &plx_tacoma_kind;
    return (plx_recipe){
        .rule = model->kind->entry.name,
        .settings = {{"margin", plx_is_classifier(model) ? 0.2 : 0.05}, {"inner", CC_RPROP}},
        .n_settings = plx_is_classifier(model) ? 1 : 2,
        .validation_share = validates ? 0.2 : 0,
        .last_epoch = by_layers   ? 12
                      : validates ? 60
                                  : 30,
        .patience = !validates  ? 0
                    : by_layers ? 3
                                : 8};
}

static plx_status fit(plx_model *model, const plx_data *data, const plx_fit_options *given,
                      plx_error *err) {
    plx_status st = plx_fit_by_trainer(model, data, given, err);
    if (st == PLX_OK && plx_rule_named(model->recipe.rule)->grows)
        plx_tell(&given->listener, PLX_NOTE, "grown: %zu hidden units, %zu links",
                 model->net->n_units - model->net->n_inputs - model->net->n_outputs,
                 model->net->n_links);
    return st;
}

const plx_kind plx_cascade_kind = {
    .entry = {.name = "cascade", .help = "cascade correlation: adds hidden units one by one"},
    .build = build,
    .advise = advise,
    .fit = fit};

const plx_kind plx_tacoma_kind = {
    .entry = {.name = "tacoma", .help = "adds layers of units, each under a Gaussian window"},
    .build = build,
    .advise = advise,
    .fit = fit};
