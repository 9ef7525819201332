/* A model as a .net file. SNNS has no pipeline, so scaling goes into the weights where it can. */
#include "core/error.h"
#include "core/names.h"
#include "formats/fann/fann.h"
#include "formats/writers.h"
#include "graph/fan_in.h"
#include "graph/gather.h"
#include "graph/snapshot.h"
#include "models/model.h"
#include "snns/files/net_file.h"

/* An input unit has x' = factor (x - centre), and an output y = factor y' + centre. */
typedef struct folding {
    plx_fan_in index;
    double *source_factors, *target_factors, *centres, *biases;
} folding;

/* Whether its activation is a function of the weighted sum plus the bias, as all are that SNNS
 * lacks. */
static bool is_affine(const plx_net *net, plx_unit number) {
    static const char *const names[] = {
        "logistic", "logistic-table", "centred-logistic", "tanh",         "half-tanh", "identity",
        "elliott",  "slow-sine",      "gaussian",         "negative-exp", "threshold"};
    const plx_unit_record *unit = &net->units[number];
    const char *name = plx_net_function_name(net, plx_activation_entry, unit->activation);
    const plx_entry *entry = plx_activation_entry(unit->activation);
    if (entry && !entry->snns_name) return plx_gathers_plainly(net, number);
    for (size_t i = 0; i < PLX_COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) return plx_gathers_plainly(net, number);
    return false;
}

/* Spreads the fields' scaling over the input or the output units. False if there is none. */
static bool spread(const plx_model *model, bool of_inputs, double *factors, double *centres) {
    const plx_pipeline *pipeline = model->pipeline;
    const plx_field *field = of_inputs ? pipeline->features : pipeline->targets;
    size_t n_left = of_inputs ? pipeline->n_features : pipeline->n_targets, place = 0;
    bool is_scaled = false;
    for (size_t u = 0; u < model->net->n_units && n_left; u++) {
        if (!(of_inputs ? plx_is_input : plx_is_output)(&model->net->units[u])) continue;
        if (place++ != field->first) continue;
        if (!field->categories && (field->scale != 1 || field->center != 0)) {
            factors[u] = of_inputs ? field->scale : 1 / field->scale, centres[u] = field->center;
            is_scaled = true;
        }
        field++, n_left--;
    }
    return is_scaled;
}

static bool is_scaled(const folding *fold, const double *factors, plx_unit unit) {
    return factors[unit] != 1 || fold->centres[unit] != 0;
}

/* w x' = (w factor) x - w factor centre, and likewise for a linear output that feeds nothing. */
static bool fold_unit(folding *fold, const plx_net *net, plx_unit number) {
    const plx_unit_record *unit = &net->units[number];
    double bias = *plx_param(&net->weights, unit->bias);
    bool is_touched = is_scaled(fold, fold->source_factors, number) ||
                      is_scaled(fold, fold->target_factors, number);
    if (is_touched && (unit->output || unit->role == PLX_DUAL)) return false;
    for (size_t i = 0, count = plx_fan_in_list(&fold->index, number); i < count; i++) {
        plx_in_link link = fold->index.list[i];
        if (!is_scaled(fold, fold->source_factors, link.source) &&
            !is_scaled(fold, fold->target_factors, link.source))
            continue;
        if (!plx_is_input(&net->units[link.source]) || !is_affine(net, number)) return false;
        bias -= *plx_param(&net->weights, link.address) * fold->source_factors[link.source] *
                fold->centres[link.source];
    }
    if (is_touched && unit->role == PLX_OUTPUT) {
        const char *name = plx_net_function_name(net, plx_activation_entry, unit->activation);
        if (strcmp(name, "identity") != 0 || !is_affine(net, number)) return false;
        bias = bias * fold->target_factors[number] + fold->centres[number];
    }
    fold->biases[number] = bias;
    return true;
}

static plx_status fold_scaling(folding *fold, const plx_model *model, plx_snns_overrides *overrides,
                               const plx_listener *listener, plx_error *err) {
    const plx_net *net = model->net;
    size_t n = net->n_units;
    PLX_TRY(plx_fan_in_build(&fold->index, net, err));
    double *all = plx_arena_alloc(&fold->index.arena, n, 4 * sizeof *all);
    if (!all) return plx_fail_memory(err);
    fold->source_factors = all, fold->target_factors = all + n;
    fold->centres = all + 2 * n, fold->biases = all + 3 * n;
    for (size_t i = 0; i < 2 * n; i++) all[i] = 1;
    bool scales_inputs = spread(model, true, fold->source_factors, fold->centres);
    if (!spread(model, false, fold->target_factors, fold->centres) && !scales_inputs) return PLX_OK;
    for (plx_unit unit = 0; unit < n; unit++)
        if (!fold_unit(fold, net, unit))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "SNNS does not scale, and the functions of unit %u keep the scaling "
                            "from going into its weights; train with --scaling none",
                            unit + 1);
    overrides->source_factors = fold->source_factors;
    overrides->target_factors = fold->target_factors;
    overrides->biases = fold->biases;
    plx_tell(listener, PLX_NOTE, "the scaling went into the weights, so the net takes raw numbers");
    return PLX_OK;
}

static void tell_losses(const plx_model *model, const plx_listener *listener) {
    const plx_pipeline *pipeline = model->pipeline;
    char coded[150] = "", flagged[150] = "", labels[200] = "";
    for (size_t i = 0; i < pipeline->n_features; i++) {
        const plx_field *field = &pipeline->features[i];
        if (field->categories) plx_list_append(coded, sizeof coded, field->name);
        if (field->flags_missing) plx_list_append(flagged, sizeof flagged, field->name);
    }
    for (size_t i = 0; plx_is_classifier(model) && i < pipeline->targets->n_categories; i++)
        plx_list_append(labels, sizeof labels, pipeline->targets->categories[i]);
    if (pipeline->has_names)
        plx_tell(listener, PLX_WARNING, "the columns' names are lost: inputs go by position");
    if (*coded)
        plx_tell(listener, PLX_WARNING,
                 "categories are lost: the net has an input of 0 or 1 for each, in sorted order, "
                 "in place of %s",
                 coded);
    if (*flagged)
        plx_tell(
            listener, PLX_WARNING,
            "missing values are not filled in: an input that is 1 for a missing value follows %s",
            flagged);
    if (*labels) plx_tell(listener, PLX_WARNING, "the labels are lost: the outputs are %s", labels);
    if (model->recipe.rule)
        plx_tell(listener, PLX_WARNING,
                 "the rule's parameters, its state and the learning curve are lost");
}

static plx_status write_model(const plx_model *model, const char *path,
                              const plx_export_options *options, plx_error *err) {
    plx_snns_save_options saving = {.exact = true, .listener = options->listener};
    plx_snns_overrides overrides = {.name = options->name, .rule = model->recipe.rule};
    folding fold = {0};
    /* SNNS has no Adam, and needs a rule that suits the net. */
    if (model->kind->serial && (!overrides.rule || strstr(overrides.rule, "adam")))
        overrides.rule = model->kind == &plx_tdnn_kind  ? "time-delay"
                         : model->kind == &plx_rnn_kind ? "bptt"
                                                        : "context-sgd";
    PLX_TRY(plx_model_check_widths(model, err));
    plx_status status = model->kind->serial
                            ? PLX_OK
                            : fold_scaling(&fold, model, &overrides, &options->listener, err);
    if (status == PLX_OK) status = plx_write_snns_net(model->net, path, &saving, &overrides, err);
    if (status == PLX_OK) tell_losses(model, &options->listener);
    plx_fan_in_free(&fold.index);
    return status;
}

static bool is_limiter(const plx_net *net, plx_unit number) {
    const plx_unit_record *unit = &net->units[number];
    const char *name = plx_net_function_name(net, plx_activation_entry, unit->activation);
    return strcmp(name, PLX_LIMITER) == 0 && unit->role == PLX_HIDDEN && !unit->output &&
           plx_gathers_plainly(net, number);
}

/* A FANN net's limiters in SNNS's functions: clip(x, C) = C clip(x / C, 1). */
static plx_status narrow_limiters(plx_net *net, plx_error *err) {
    plx_link_info info = {.struct_size = sizeof info};
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        PLX_TRY(plx_net_get_link(net, link, &info, err));
        if (is_limiter(net, info.source) &&
            !(plx_activation_at(net->units[info.target].activation) &&
              plx_gathers_plainly(net, info.target)))
            return plx_fail(err, PLX_ERR_UNSUPPORTED, "SNNS has no activation like " PLX_LIMITER);
        if (is_limiter(net, info.source)) info.weight *= PLX_LIMITER_CLIP;
        if (is_limiter(net, info.target)) info.weight /= PLX_LIMITER_CLIP;
        PLX_TRY(plx_net_set_weight(net, link, (float)info.weight, err));
    }
    for (plx_unit u = 0; u < net->n_units; u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        if (!is_limiter(net, u)) continue;
        PLX_TRY(plx_net_get_unit(net, u, &unit, err));
        unit.activation = "identity", unit.output = "clip-11";
        unit.bias = (float)(unit.bias / PLX_LIMITER_CLIP);
        unit.initial = (float)(unit.initial / PLX_LIMITER_CLIP);
        PLX_TRY(plx_net_set_unit(net, u, &unit, err));
    }
    return PLX_OK;
}

plx_status plx_write_snns_model(const plx_model *model, const char *path,
                                const plx_export_options *options, plx_error *err) {
    bool has_limiters = false;
    for (plx_unit u = 0; u < model->net->n_units; u++) has_limiters |= is_limiter(model->net, u);
    if (!has_limiters) return write_model(model, path, options, err);
    plx_model copy = *model;
    copy.net = NULL;
    plx_status status = plx_snapshot_take(&copy.net, model->net, err);
    if (status == PLX_OK) status = narrow_limiters(copy.net, err);
    if (status == PLX_OK) status = write_model(&copy, path, options, err);
    plx_net_destroy(copy.net);
    return status;
}
