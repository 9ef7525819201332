/* The choice between a tabular model and one mlp. */
#include "core/error.h"
#include "core/names.h"
#include "core/options.h"
#include "core/settings.h"
#include "models/model.h"
#include "plexa/projection.h"
#include "train/rule.h"
#include "train/settings.h"

/* Beyond it, an embedding of each number costs far more than it gives. */
enum { MAX_NUMBER_COLUMNS = 1000 };

static bool has_parameter(const plx_entry *entry, const char *name) {
    size_t index;
    return plx_parameter_find(entry, "model", name, &index, NULL) == PLX_OK;
}

static bool is_tabular_only(const char *name) {
    size_t adamw = 0;
    plx_entry_find(plx_rule_entry, "optimizer", "adamw", &adamw, NULL);
    return has_parameter(&plx_tabular_kind.entry, name) &&
           !has_parameter(plx_rule_entry(adamw), name) &&
           !has_parameter(&plx_training_settings, name);
}

static bool is_not_of_loss(const char *name) {
    return !plx_same_name(name, "huber-delta") && !plx_same_name(name, "quantile");
}

static const char *find_setting(const plx_setting *settings, size_t count,
                                bool (*matches)(const char *name)) {
    for (size_t i = 0; settings && i < count; i++)
        if (settings[i].name && matches(settings[i].name)) return settings[i].name;
    return NULL;
}

static const char *named_setting(const plx_model_options *model, const plx_fit_options *fit,
                                 bool (*matches)(const char *name)) {
    const char *name = find_setting(model->settings, model->n_settings, matches);
    return name ? name : find_setting(fit->settings, fit->n_settings, matches);
}

static const char *data_for_mlp(const plx_data *data, const plx_projection_options *stage) {
    size_t n_numbers = 0;
    for (size_t c = 0; c < data->n_columns; c++)
        n_numbers += !data->columns[c].info.is_text && !data->columns[c].info.is_target;
    if (!strncmp(data->format, "snns", 4)) return "SNNS patterns";
    if (!strcmp(data->format, "fann")) return "FANN patterns";
    if (!strcmp(data->format, "patches") || stage->patch_width ||
        data->parts[PLX_MAIN_PART].matrix.type == PLX_U8)
        return "images or bytes";
    return n_numbers > MAX_NUMBER_COLUMNS ? "over 1000 columns of numbers" : NULL;
}

static const char *option_for_mlp(const plx_model_options *model, const plx_fit_options *fit,
                                  const plx_projection_options *stage) {
    if (model->hidden) return "the hidden layers";
    if (model->activation) return "the activation";
    if (model->layer_norm) return "layer normalisation";
    if (model->scaling && model->scaling != PLX_SCALING_RANKED) return "the scaling";
    if (stage->n_components || stage->variance || stage->whiten || stage->matrix ||
        stage->normalisation)
        return "a projection";
    if (fit->rule) return "the optimizer";
    if (fit->batch) return "the batch size";
    return named_setting(model, fit, is_not_of_loss);
}

/* A tabular model learns classes by cross-entropy, and nothing else by it. */
static plx_status check_loss(bool *suits, const plx_data *data, plx_model_options options,
                             plx_error *err) {
    plx_model *probe;
    options.listener = (plx_listener){0};
    options.n_settings = 0;
    PLX_TRY(plx_model_create(&probe, data, &options, err));
    *suits = plx_is_classifier(probe) == (options.loss == PLX_LOSS_CROSS_ENTROPY);
    plx_model_destroy(probe);
    return PLX_OK;
}

plx_status plx_default_kind(const char **kind, const plx_data *data,
                            const plx_model_options *model_options,
                            const plx_fit_options *fit_options, plx_error *err) {
    plx_model_options model;
    plx_fit_options fit;
    plx_projection_options stage;
    PLX_TRY(plx_options_read(&model, model_options, err));
    PLX_TRY(plx_options_read(&fit, fit_options, err));
    PLX_TRY(plx_options_read(&stage, model.projection, err));
    if (!data) return plx_fail(err, PLX_ERR_ARGUMENT, "the choice of a kind needs data");
    *kind = model.kind ? model.kind : plx_tabular_kind.entry.name;
    if (!model.kind && (model.date || model.future))
        *kind = model.kind = plx_forecast_kind.entry.name;
    if (model.kind || fit.seconds || named_setting(&model, &fit, is_tabular_only)) return PLX_OK;

    const char *content = data_for_mlp(data, &stage),
               *option = option_for_mlp(&model, &fit, &stage);
    bool loss_suits = true;
    if (fit.loss) model.loss = fit.loss;
    if (!content && !option && model.loss) PLX_TRY(check_loss(&loss_suits, data, model, err));
    if (!loss_suits) option = "a loss that only an mlp takes for this target";
    if (!content && !option) return PLX_OK;
    *kind = plx_mlp_kind.entry.name;
    plx_tell(&model.listener, PLX_NOTE, "model: one mlp in place of a tabular model, as %s %.80s",
             content ? "the data is" : "the call names", content ? content : option);
    return PLX_OK;
}
