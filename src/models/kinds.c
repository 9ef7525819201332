/* The table of model kinds. */
#include "core/error.h"
#include "models/model.h"

static const plx_kind *const kinds[] = {
#define PLX_KIND(name) &plx_##name##_kind,
#include "models/kinds.def"
#undef PLX_KIND
};

const plx_entry *plx_model_kind_entry(size_t index) {
    return index < PLX_COUNT_OF(kinds) ? &kinds[index]->entry : NULL;
}

void plx_model_take_kind(plx_model *model, const plx_kind *kind) {
    model->kind = kind;
    for (size_t i = 0; i < kind->entry.n_parameters; i++)
        model->parameters[i] = kind->entry.parameters[i].fallback;
}

plx_status plx_model_set(plx_model *model, const plx_setting *settings, size_t count,
                         plx_error *err) {
    return plx_settings_apply(&model->kind->entry, "model", settings, count, model->parameters,
                              err);
}

plx_status plx_model_tune(plx_model *model, const plx_setting *settings, size_t count,
                          plx_error *err) {
    const plx_entry *entry = &model->kind->entry;
    for (size_t i = 0, index; settings && i < count; i++) {
        index = i;
        PLX_TRY(plx_parameter_find(entry, "model", settings[i].name, &index, err));
        if (index + model->kind->n_tunable < entry->n_parameters)
            return plx_fail(err, PLX_ERR_ARGUMENT, "the parameter %s of %s is for training only",
                            entry->parameters[index].name, entry->name);
    }
    PLX_TRY(plx_model_set(model, settings, count, err));
    uint64_t version = model->checkpoint_version;
    plx_status status = plx_model_finish(model, err);
    model->checkpoint_version = version;
    return status;
}

plx_status plx_kind_find(const char *name, const plx_kind **kind, plx_error *err) {
    size_t index = 0;
    plx_status status =
        name ? plx_entry_find(plx_model_kind_entry, "kind of model", name, &index, err) : PLX_OK;
    if (status == PLX_OK) *kind = kinds[index];
    return status;
}
