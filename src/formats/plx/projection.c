#include "formats/plx/projection.h"

#include <math.h>

#include "models/projection.h"

static const char *const normalisations[] = {"none", "length", "deviation", "sample-deviation"};
#define LAYOUT "{ss s[II] sI sb sb sf}"

bool plx_describe_projection(json_t *description, const plx_model *model) {
    const plx_projection_info *s = plx_model_projection(model);
    return !s || !json_object_set_new(
                     description, "projection",
                     json_pack(LAYOUT, "normalisation", normalisations[s->normalisation], "patch",
                               (json_int_t)s->patch_width, (json_int_t)s->patch_height,
                               "components", (json_int_t)s->n_components, "pca", s->is_pca,
                               "whitened", s->is_whitened, "variance", s->variance));
}

void plx_write_projection(plx_tensor_writer *writer, const plx_model *model) {
    const plx_projection_info *s = plx_model_projection(model);
    if (!s || !s->matrix) return;
    size_t n = s->n_values, k = s->n_components;
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, k, n}, "projection.matrix"))
        plx_tensor_put(writer, s->matrix, k * n * sizeof(float));
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, n, 0}, "projection.mean"))
        plx_tensor_put(writer, s->mean, n * sizeof(float));
}

static plx_status read_shape(plx_projection_info *shape, json_t *json, plx_container *file) {
    const char *name;
    json_int_t width, height, count;
    int is_pca, is_whitened;
    if (json_unpack_ex(json, NULL, JSON_STRICT, LAYOUT, "normalisation", &name, "patch", &width,
                       &height, "components", &count, "pca", &is_pca, "whitened", &is_whitened,
                       "variance", &shape->variance) ||
        width < 0 || height < 0 || count < 0 || count > PLX_MOST_PROJECTED)
        return plx_damaged(file, "its projection is not properly described");
    size_t how = 0;
    while (how < PLX_COUNT_OF(normalisations) && strcmp(name, normalisations[how]) != 0) how++;
    shape->normalisation = (plx_normalisation)how;
    shape->patch_width = (size_t)width, shape->patch_height = (size_t)height;
    shape->n_components = (size_t)count;
    shape->is_pca = is_pca, shape->is_whitened = is_whitened;
    return PLX_OK;
}

static plx_status take_finite(float *to, plx_tensor from, size_t count, plx_container *file) {
    memcpy(to, from.bytes, count * sizeof *to);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(to[i])) return plx_damaged(file, "its projection is not finite");
    return PLX_OK;
}

plx_status plx_read_projection(plx_model *model, plx_container *file) {
    json_t *json = json_object_get(file->description, "projection");
    plx_projection_info shape = {0};
    plx_tensor matrix = {0}, mean = {0};
    if (!json) return PLX_OK;
    PLX_TRY(read_shape(&shape, json, file));
    size_t n = model->pipeline->n_encoded, k = shape.n_components;
    if (k) {
        PLX_TRY(plx_tensor_find(file, &matrix, (plx_shape){PLX_DTYPE_F32, k, n}, true,
                                "projection.matrix"));
        PLX_TRY(plx_tensor_find(file, &mean, (plx_shape){PLX_DTYPE_F32, n, 0}, true,
                                "projection.mean"));
    }
    PLX_TRY(plx_container_blame_file(file, plx_kind_check_projection(model->kind, file->err)));
    PLX_TRY(
        plx_container_blame_file(file, plx_projection_attach(model->pipeline, shape, file->err)));
    if (!k) return PLX_OK;
    PLX_TRY(take_finite(model->pipeline->projection->mean, mean, n, file));
    return take_finite(model->pipeline->projection->matrix, matrix, k * n, file);
}
