/* The table of model kinds. */
#include "models/model.h"

static const plx_kind *const kinds[] = {&plx_mlp_kind, &plx_net_kind};

const plx_entry *plx_model_kind_entry(size_t index) {
    return index < PLX_COUNT_OF(kinds) ? &kinds[index]->entry : NULL;
}

plx_status plx_kind_find(const char *name, const plx_kind **kind, plx_error *err) {
    size_t index = 0;
    plx_status status =
        name ? plx_entry_find(plx_model_kind_entry, "kind of model", name, &index, err) : PLX_OK;
    if (status == PLX_OK) *kind = kinds[index];
    return status;
}
