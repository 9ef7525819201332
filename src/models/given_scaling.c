/* A scaling that the caller has measured. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "models/model.h"

static plx_field *field_at(const plx_pipeline *pipeline, size_t index) {
    return index < pipeline->n_features ? &pipeline->features[index]
                                        : &pipeline->targets[index - pipeline->n_features];
}

plx_status plx_model_set_scaling(plx_model *model, const double *centers, const double *scales,
                                 size_t count, plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    size_t n_inputs = pipeline->n_features;
    const char *kind = model->kind->entry.name;
    if ((strcmp(kind, "mlp") != 0 && strcmp(kind, "net") != 0) || pipeline->projection)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "only an mlp or a net without a projection can be given its scaling");
    if (count != n_inputs && count != n_inputs + pipeline->n_targets)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "there are %zu scales, but the model has %zu inputs and %zu targets", count,
                        n_inputs, pipeline->n_targets);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(centers[i]) || !isfinite(scales[i]) || (i >= n_inputs && scales[i] == 0))
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "\"%.60s\" cannot have the center %g and the scale %g",
                            field_at(pipeline, i)->name, centers[i], scales[i]);
    for (size_t i = 0; i < count; i++) {
        plx_field *field = field_at(pipeline, i);
        if (field->categories) continue;
        field->center = field->fill = centers[i];
        field->scale = scales[i];
        if (pipeline->scaling == PLX_SCALING_NONE && (centers[i] != 0 || scales[i] != 1))
            pipeline->scaling = PLX_SCALING_STANDARD;
    }
    model->awaits_scaling = false;
    return PLX_OK;
}
