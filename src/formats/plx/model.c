#include "formats/plx/model.h"

#include "core/causes.h"
#include "formats/plx/kind.h"
#include "formats/plx/projection.h"
#include "formats/plx/training.h"
#include "models/growth.h"
#include "models/resume.h"

typedef struct model_image {
    const plx_model *model;
    plx_net_image net, growth;
    plx_checkpoint checkpoint;
} model_image;

static bool is_trained(const plx_model *model) {
    return model->recipe.rule || model->recipe.last_epoch;
}

static void write_tensors(plx_tensor_writer *writer, const void *context) {
    const model_image *image = context;
    plx_write_net(writer, &image->net);
    plx_write_arrays(writer, image->model);
    plx_write_projection(writer, image->model);
    if (is_trained(image->model))
        plx_write_training(writer, &image->net, image->model, &image->checkpoint);
    if (image->growth.net) plx_write_growth(writer, &image->growth);
}

static json_t *describe(const model_image *image) {
    const plx_model *model = image->model;
    json_t *description = json_pack(
        "{ss so sb so sO so}", "kind", model->kind->entry.name, "seed",
        plx_bits_to_json(model->seed), "awaits_scaling", model->awaits_scaling, "pipeline",
        plx_pipeline_to_json(model->pipeline), "net", image->net.description, "training",
        is_trained(model) ? plx_training_to_json(&model->recipe, &image->checkpoint) : json_null());
    if (description && plx_describe_kind(description, model) &&
        plx_describe_projection(description, model) &&
        (!image->growth.net || plx_describe_growth(description, &model->growth, &image->growth)))
        return description;
    json_decref(description);
    return NULL;
}

plx_status plx_model_save(const plx_model *model, const char *path, plx_error *err) {
    model_image image = {.model = model};
    json_t *description = NULL;
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(plx_model_checkpoint(model, &image.checkpoint, err));
    errno = 0;
    plx_status status = plx_blame_memory(plx_net_image_make(&image.net, model->net, err), err);
    if (status == PLX_OK && plx_has_growth(model))
        status = plx_blame_memory(plx_net_image_make(&image.growth, model->growth.net, err), err);
    if (status == PLX_OK && !(description = describe(&image))) status = plx_fail_memory(err);
    if (status == PLX_OK)
        status = plx_container_write(path, model->cluster, description, write_tensors, &image, err);
    json_decref(description);
    plx_net_image_free(&image.net);
    plx_net_image_free(&image.growth);
    return status;
}

static plx_status read_model(plx_model *model, plx_container *file) {
    const char *kind;
    json_t *seed, *pipeline, *net, *training;
    int awaits_scaling;
    if (json_unpack(file->description, "{ss so sb so so so}", "kind", &kind, "seed", &seed,
                    "awaits_scaling", &awaits_scaling, "pipeline", &pipeline, "net", &net,
                    "training", &training) != 0 ||
        !plx_bits_from_json(seed, &model->seed))
        return plx_damaged(file, "its model is not properly described");
    if (plx_kind_find(kind, &model->kind, NULL) != PLX_OK)
        return plx_fail(file->err, PLX_ERR_UNSUPPORTED,
                        "%s is a model of the kind \"%.80s\", which Plexa " PLX_VERSION " lacks",
                        file->path, kind);
    model->awaits_scaling = awaits_scaling;
    PLX_TRY(plx_read_kind(model, file));
    if (model->kind == &plx_mlp_kind) file->cluster = model->cluster;
    PLX_TRY(plx_read_net(&model->net, file, net));
    PLX_TRY(plx_pipeline_from_json(&model->pipeline, pipeline, file->path, file->err));
    PLX_TRY(plx_read_projection(model, file));
    PLX_TRY(plx_container_blame_file(file, plx_model_check_widths(model, file->err)));
    if (!json_is_null(training)) PLX_TRY(plx_read_training(model, file, training));
    if (file->unclaimed) return plx_damaged(file, "it has tensors that belong to nothing");
    return PLX_OK;
}

plx_status plx_read_plx(plx_model *model, const char *path, const unsigned char *bytes, size_t size,
                        plx_error *err) {
    plx_container file;
    plx_status status = plx_container_open(&file, path, bytes, size, err);
    if (status == PLX_OK) status = read_model(model, &file);
    plx_container_close(&file);
    return status;
}
