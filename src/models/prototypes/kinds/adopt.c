#include "models/prototypes/adopt.h"

#include "models/prototypes/kinds/family.h"

static plx_status try_kind(plx_model *model, const plx_kind *kind) {
    const plx_family *family = kind->family;
    const plx_net *net = model->net;
    plx_work work = {0};
    plx_model_take_kind(model, kind);
    if (family->adopt) family->adopt(model);
    plx_status status = plx_pipeline_create_identity(
        &model->pipeline, net->n_inputs, family->adopts_outputs ? net->n_outputs : 0, NULL);
    if (status == PLX_OK) status = plx_work_open(&work, model, NULL, 1, NULL);
    plx_work_close(&work);
    return status;
}

plx_status plx_adopt_prototypes(plx_model *model, plx_error *err) {
    static const plx_kind *const kinds[] = {&plx_som_kind,  &plx_cpn_kind,  &plx_lvq_kind,
                                            &plx_art1_kind, &plx_art2_kind, &plx_artmap_kind};
    const char *update = plx_net_attribute(model->net, "update");
    const plx_kind *plain = model->kind;
    for (size_t i = 0; update && !model->pipeline && i < PLX_COUNT_OF(kinds); i++) {
        const char *start = ((const plx_family *)kinds[i]->family)->snns_update;
        if (strncmp(update, start, strlen(start)) != 0) continue;
        plx_status status = try_kind(model, kinds[i]);
        if (status == PLX_ERR_MEMORY) return plx_fail_memory(err);
        if (status == PLX_OK) break;
        plx_pipeline_destroy(model->pipeline);
        model->pipeline = NULL, model->kind = plain;
    }
    return PLX_OK;
}
