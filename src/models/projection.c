#include "models/projection.h"

#include <math.h>

#include "core/error.h"
#include "core/options.h"

const plx_projection_info *plx_model_projection(const plx_model *model) {
    return model->pipeline->projection ? &model->pipeline->projection->info : NULL;
}

plx_scaling plx_projection_scaling(const plx_projection_options *options, plx_scaling otherwise) {
    plx_projection_options known;
    if (plx_options_read(&known, options, NULL) != PLX_OK) return otherwise;
    if (known.matrix || known.normalisation) return PLX_SCALING_NONE;
    bool projects =
        known.n_components || known.variance > 0 || known.patch_width || known.patch_height;
    return projects && otherwise == PLX_SCALING_RANKED ? PLX_SCALING_STANDARD : otherwise;
}

plx_status plx_kind_check_projection(const plx_kind *kind, plx_error *err) {
    const char *reason = NULL;
    if (kind == &plx_art1_kind || kind == &plx_artmap_kind) reason = "takes only 0 and 1";
    if (kind == &plx_hopfield_kind || kind == &plx_rbm_kind)
        reason = "has a unit for each column, and predicts them";
    if (!reason) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "a model of the kind %s %s, so it can have no PCA, linear map or normalisation",
                    kind->entry.name, reason);
}

static plx_status check_options(const plx_projection_options *o, size_t n, plx_error *err) {
    if (!(o->variance >= 0 && o->variance < 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the share of the variance is %g, but must lie between 0 and 1",
                        o->variance);
    if (o->variance > 0 && (o->n_components || o->matrix))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "give a number of components, a share of the variance or a matrix, but "
                        "only one");
    if (o->whiten && (o->matrix || (!o->n_components && o->variance == 0)))
        return plx_fail(err, PLX_ERR_ARGUMENT, "whitening needs PCA");
    if (o->matrix ? !o->n_components : o->mean != NULL)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a linear map needs a matrix and its count of rows");
    if (o->matrix && o->n_values != n)
        return plx_fail(err, PLX_ERR_DATA,
                        "the linear map has rows of %zu numbers, but the columns give %zu values",
                        o->n_values, n);
    return PLX_OK;
}

static plx_status copy_finite(float *to, const float *from, size_t count, plx_error *err) {
    for (size_t i = 0; from && i < count; i++)
        if (!isfinite(to[i] = from[i]))
            return plx_fail(err, PLX_ERR_DATA, "the linear map has %g, expected finite numbers",
                            from[i]);
    return PLX_OK;
}

/* The net's width must be known before the fit has picked its rows, so this looks at them all. */
static plx_status count_components(plx_pipeline *pipeline, const plx_data *data, double share,
                                   size_t *count, plx_error *err) {
    plx_binding *binding;
    PLX_TRY(plx_binding_create(&binding, pipeline, data, true, NULL, err));
    plx_status status = plx_pipeline_fit(pipeline, binding, NULL, 0, NULL, err);
    if (status == PLX_OK) status = plx_pca_count(binding, share, count, err);
    plx_binding_destroy(binding);
    return status;
}

plx_status plx_model_project(plx_model *model, const plx_data *data,
                             const plx_projection_options *options, plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    plx_projection_options o;
    PLX_TRY(plx_options_read(&o, options, err));
    PLX_TRY(check_options(&o, pipeline->n_encoded, err));
    if (!o.n_components && o.variance == 0 && !o.normalisation && !o.patch_width && !o.patch_height)
        return PLX_OK;
    PLX_TRY(plx_kind_check_projection(model->kind, err));
    plx_projection_info shape = {.normalisation = o.normalisation,
                                 .patch_width = o.patch_width,
                                 .patch_height = o.patch_height,
                                 .n_components = o.n_components};
    if (o.variance > 0) {
        PLX_TRY(plx_projection_attach(pipeline, shape, err));
        PLX_TRY(count_components(pipeline, data, o.variance, &shape.n_components, err));
    }
    shape.is_pca = shape.n_components && !o.matrix, shape.is_whitened = o.whiten;
    PLX_TRY(plx_projection_attach(pipeline, shape, err));
    PLX_TRY(copy_finite(pipeline->projection->mean, o.mean, o.n_values, err));
    return copy_finite(pipeline->projection->matrix, o.matrix, o.n_components * o.n_values, err);
}
