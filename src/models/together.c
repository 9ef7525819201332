/* What the ranks of a cluster settle before they fit a model together. */
#include <math.h>
#include <zlib.h>

#include "core/error.h"
#include "models/model.h"
#include "runtime/cluster.h"

enum { COMPARED_ROWS = 256 };

/* Tells most tables from each other, at little cost. */
static plx_status sum_up(const plx_model *model, const plx_data *data, uLong *sum, plx_error *err) {
    plx_binding *binding;
    PLX_TRY(
        plx_binding_create(&binding, model->pipeline, data, model->pipeline->n_targets, NULL, err));
    size_t counts[] = {binding->n_rows, data->n_columns, model->net->n_links,
                       model->checkpoint.epoch};
    *sum = crc32(0, (const Bytef *)counts, sizeof counts);
    for (size_t i = 0; i < COMPARED_ROWS; i++)
        for (size_t c = 0; c < data->n_columns; c++) {
            double cell = plx_table_cell(
                data, binding->rows[i * (binding->n_rows - 1) / (COMPARED_ROWS - 1)], c);
            if (!isnan(cell)) *sum = crc32(*sum, (const Bytef *)&cell, sizeof cell);
        }
    plx_binding_destroy(binding);
    return PLX_OK;
}

plx_status plx_model_check_ranks(const plx_model *model, const plx_data *data, plx_error *err) {
    const plx_cluster *cluster = model->cluster;
    uLong own = 0;
    if (plx_cluster_size(cluster) == 1) return PLX_OK;
    if (!model->kind->takes_cluster)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "a model of the kind %s is trained by one process, not across ranks",
                        model->kind->entry.name);
    if (cluster->is_grid_given && cluster->grid.block.size > 1 && !model->net->grid)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "only an mlp's weights can be split over ranks; give a grid of copies");
    PLX_TRY(plx_cluster_agree(cluster, sum_up(model, data, &own, err), err));
    uLong first = own;
    cluster->transport->broadcast(&cluster->all, &first, sizeof first, 0);
    plx_status status =
        own == first ? PLX_OK
                     : plx_fail(err, PLX_ERR_DATA, "%s, or the model, differs from what rank 0 has",
                                data->parts[PLX_MAIN_PART].path);
    return plx_cluster_agree(cluster, status, err);
}
