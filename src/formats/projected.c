#include "formats/projected.h"

#include "core/error.h"
#include "graph/snapshot.h"
#include "models/projection.h"

/* The net's inputs become linear hidden units, y = P x - P m, behind new ones. */
static plx_status prepend_map(plx_net *net, const plx_projection_info *map, plx_error *err) {
    size_t n = map->n_values, n_units = net->n_units;
    const float *row = map->matrix;
    plx_unit first;
    plx_unit_spec input = {
        .struct_size = sizeof input, .role = PLX_INPUT, .activation = "identity", .x = -1};
    PLX_TRY(plx_net_add_units(net, n, &input, &first, err));
    for (size_t i = 0; i < n; i++) net->units[first + i].y = (int32_t)i;
    for (plx_unit u = 0; u < n_units; u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        double bias = 0;
        PLX_TRY(plx_net_get_unit(net, u, &unit, err));
        if (unit.role == PLX_DUAL)
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "unit %u is both input and output, so no layer can go before it", u);
        if (unit.role != PLX_INPUT) continue;
        for (size_t i = 0; i < n; i++) {
            bias -= (double)row[i] * map->mean[i];
            PLX_TRY(plx_net_add_link(net, first + (plx_unit)i, u, 0, row[i], NULL, err));
        }
        unit.role = PLX_HIDDEN, unit.activation = "identity", unit.bias = (float)bias;
        PLX_TRY(plx_net_set_unit(net, u, &unit, err));
        row += n;
    }
    return PLX_OK;
}

plx_status plx_write_projected(plx_model_writer *write, const char *format, const plx_model *model,
                               const char *path, const plx_export_options *options,
                               plx_error *err) {
    const plx_projection_info *stage = plx_model_projection(model);
    if (stage->normalisation)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the format %s cannot normalise each row, as this model does; the format c "
                        "can",
                        format);
    if (!stage->matrix) return write(model, path, options, err);
    if (model->kind->answerer)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the format %s has no place for a linear map before a net of the kind %s",
                        format, model->kind->entry.name);
    PLX_TRY(plx_model_check_widths(model, err));
    plx_pipeline columns = *model->pipeline;
    plx_model deeper = *model;
    columns.projection = NULL, columns.n_inputs = columns.n_encoded;
    deeper.pipeline = &columns, deeper.net = NULL;
    plx_status status = plx_snapshot_take(&deeper.net, model->net, err);
    if (status == PLX_OK) status = prepend_map(deeper.net, stage, err);
    if (status == PLX_OK) status = write(&deeper, path, options, err);
    if (status == PLX_OK)
        plx_tell(&options->listener, PLX_NOTE, "the %s became a first layer of %zu linear units",
                 stage->is_pca ? "PCA" : "linear map", stage->n_components);
    plx_net_destroy(deeper.net);
    return status;
}
