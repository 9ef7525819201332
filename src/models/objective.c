#include "models/objective.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "train/settings.h"

const char *plx_loss_outputs(plx_loss loss) {
    const plx_loss_row *row = plx_loss_row_of(loss);
    return row && row->outputs ? row->outputs : "identity";
}

plx_status plx_remember_loss(plx_model *model, plx_loss loss, plx_error *err) {
    /* A default loss is left out, so that naming it changes no byte of the file. */
    plx_loss usual = plx_is_classifier(model) ? PLX_LOSS_CROSS_ENTROPY : PLX_LOSS_SQUARED;
    if (!loss || (loss == usual && model->kind != &plx_net_kind)) return PLX_OK;
    return plx_net_set_attribute(model->net, "loss", plx_loss_row_of(loss)->entry.name, err);
}

plx_status plx_model_choose_loss(const plx_model *model, plx_loss *loss, plx_error *err) {
    const char *name = plx_net_attribute(model->net, "loss");
    size_t row;
    if (!*loss && !model->recipe.rule && name) {
        PLX_TRY(plx_entry_find(plx_loss_entry, "loss", name, &row, err));
        *loss = (plx_loss)(row + 1);
    }
    if (!plx_is_for_numbers(*loss) || !plx_loss_row_of(*loss)) return PLX_OK;
    name = plx_loss_row_of(*loss)->entry.name;
    if (plx_is_classifier(model))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the %s loss is for numbers, but the model is a classifier; make it with "
                        "that loss, or with regression as its task",
                        name);
    /* The members' scaling is folded into their last layer, which must be linear for that. */
    if (!strcmp(model->kind->entry.name, "ensemble") &&
        strcmp(plx_loss_outputs(*loss), "identity") != 0)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "an ensemble cannot have the %s loss", name);
    return PLX_OK;
}

bool plx_outputs_are(const plx_net *net, const char *activation) {
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++)
        if (plx_is_output(unit) &&
            strcmp(plx_net_function_name(net, plx_activation_entry, unit->activation),
                   activation) != 0)
            return false;
    return true;
}

plx_status plx_set_outputs(plx_net *net, const char *activation, plx_error *err) {
    size_t row;
    PLX_TRY(plx_entry_find(plx_activation_entry, "activation", activation, &row, err));
    for (plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++)
        if (plx_is_output(unit)) unit->activation = (plx_function)row;
    net->structure_version++;
    return PLX_OK;
}

static bool is_uncentred(plx_loss loss) {
    return loss == PLX_LOSS_POISSON || loss == PLX_LOSS_MULTI_LABEL;
}

void plx_scale_targets_for(plx_pipeline *pipeline, plx_loss loss) {
    for (size_t i = 0; is_uncentred(loss) && i < pipeline->n_targets; i++) {
        plx_field *target = &pipeline->targets[i];
        double mean = target->center;
        target->scale = loss == PLX_LOSS_POISSON && mean > 1e-300 ? 1 / mean : 1;
        target->center = 0;
    }
}

plx_status plx_check_targets_for(const plx_binding *binding, plx_loss loss, plx_error *err) {
    bool counts = loss == PLX_LOSS_POISSON;
    for (size_t i = 0; binding && is_uncentred(loss) && i < binding->pipeline->n_targets; i++) {
        const plx_field *target = &binding->pipeline->targets[i];
        const char *name = plx_loss_row_of(loss)->entry.name;
        size_t column = binding->targets[i].column;
        if (target->center != 0 || (!counts && target->scale != 1))
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "the model's targets are standardised, so it cannot have the %s loss; "
                            "train a new one",
                            name);
        for (const uint32_t *row = binding->rows; row < binding->rows + binding->n_rows; row++) {
            double cell = plx_table_cell(binding->data, *row, column);
            if (cell < 0 || (!counts && cell > 1))
                return plx_fail(err, PLX_ERR_DATA, "%s: the %s loss needs targets %s, not %g",
                                plx_table_place(binding->data, *row, column).text, name,
                                counts ? "of 0 or more" : "from 0 to 1", cell);
        }
    }
    return PLX_OK;
}

plx_objective plx_recipe_objective(const plx_recipe *recipe, bool has_softmax) {
    plx_loss loss = recipe->loss  ? recipe->loss
                    : has_softmax ? PLX_LOSS_CROSS_ENTROPY
                                  : PLX_LOSS_SQUARED;
    const plx_loss_row *row = plx_loss_row_of(loss);
    plx_objective objective = {.measure = row->measure, .tolerance = -1};
    size_t place = 0;
    if (!row->setting) return objective;
    plx_parameter_find(&plx_training_settings, "", row->setting, &place, NULL);
    objective.parameter = (float)plx_training_settings.parameters[place].fallback;
    for (size_t i = 0; i < recipe->n_settings; i++)
        if (strcmp(recipe->settings[i].name, row->setting) == 0)
            objective.parameter = (float)recipe->settings[i].value;
    return objective;
}
