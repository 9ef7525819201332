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

static const char cascade_details[] =
    "The net starts with its inputs linked to its outputs, which are logistic for classes and\n"
    "linear otherwise. Each epoch adds a unit that reads the inputs and all earlier units:\n"
    "the candidate that covaries best with the errors. Its weights are then frozen, and the\n"
    "outputs learn again. plexa list optimizers cascade has the parameters; a regression's\n"
    "inner optimizer is rprop.\n\n"
    "Growth ends when every output is within margin of its target (0.2 for classes, else 0.05\n"
    "standard deviations), after 30 units (60 with validation), or when the validation loss\n"
    "has not fallen for 8. From 250 rows on, a fifth is held out. The model predicts with the\n"
    "best net, and keeps the latest to resume from.\n\n"
    "It runs on one CPU thread, and takes 8 bytes for each row and unit, and 12 for each row\n"
    "and candidate.";

const plx_kind plx_cascade_kind = {
    .entry = {.name = "cascade",
              .help = "cascade correlation: adds hidden units one by one",
              .details = cascade_details},
    .build = build,
    .advise = advise,
    .fit = fit};

static const char tacoma_details[] =
    "It grows as cascade does, but by up to 12 layers, and stops after 3 without improvement.\n"
    "A competitive map finds the regions of the inputs with much error, and each gets a unit.\n"
    "These learn to covary with the errors, and not with each other. plexa list optimizers\n"
    "tacoma has the parameters. The net predicts on the reference device, or as exported C.";

const plx_kind plx_tacoma_kind = {
    .entry = {.name = "tacoma",
              .help = "adds layers of units, each under a Gaussian window",
              .details = tacoma_details},
    .build = build,
    .advise = advise,
    .fit = fit};
