/* The table of model kinds. */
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

plx_status plx_kind_find(const char *name, const plx_kind **kind, plx_error *err) {
    size_t index = 0;
    plx_status status =
        name ? plx_entry_find(plx_model_kind_entry, "kind of model", name, &index, err) : PLX_OK;
    if (status == PLX_OK) *kind = kinds[index];
    return status;
}
