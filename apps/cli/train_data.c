#include "cli/train_data.h"

#include <strings.h>

static void advise_for_expert(train_request *request) {
    static const size_t hidden[] = {32};
    plx_model_options *model = &request->model;
    if (!request->projection.names_normalisation)
        request->projection.options.normalisation = PLX_NORMALISE_DEVIATION;
    if (!model->hidden && (!model->kind || strcasecmp(model->kind, "mlp") == 0))
        model->hidden = hidden, model->n_hidden = 1;
}

plx_status open_training_data(plx_data **out, train_request *request, const plx_model *from,
                              plx_error *err) {
    patch_request *images = &request->images;
    const plx_projection_info *stage = from ? plx_model_projection(from) : NULL;
    plx_status status;
    if (stage && !images->size.width)
        images->size = (patch_size){stage->patch_width, stage->patch_height};
    if (names_images(images, request->data)) {
        const plx_data *data = NULL;
        const plx_trainer_options *last = from ? plx_model_describe(from)->trainer : NULL;
        uint64_t seed = last && !request->model.seed ? last->seed : request->model.seed;
        status = gather_patches(images, request->data, seed, err);
        if (status == PLX_OK) status = plx_patches_data(images->patches, &data, err);
        *out = (plx_data *)data;
        advise_for_expert(request);
    } else {
        status = open_data(out, request->data, &request->reading, err);
    }
    request->projection.options.patch_width = images->size.width;
    request->projection.options.patch_height = images->size.height;
    return status;
}

void close_training_data(plx_data *data, train_request *request) {
    if (!request->images.patches) plx_data_destroy(data);
    plx_patches_destroy(request->images.patches);
}
