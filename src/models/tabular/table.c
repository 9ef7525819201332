/* The rows as every bag takes them. */
#include "core/error.h"
#include "models/class_weights.h"
#include "models/shrinkage.h"
#include "models/stopping.h"
#include "models/tabular/tabular.h"

static plx_status encode(plx_patterns **out, plx_binding *binding, const plx_bag_table *table,
                         const plx_model *model, plx_error *err) {
    binding->most_copied = SIZE_MAX;
    binding->needs_copy = true;
    PLX_TRY(plx_binding_patterns(out, binding, NULL, 0, table->class_weights, err));
    const plx_rows *rows = &(*out)->rows;
    const float *pairs = plx_model_find_array(model, "targets")->values.at;
    for (size_t i = 0; rows->targets && i < rows->count; i++) {
        float *targets =
            (float *)rows->targets + plx_row_at(rows, i) * rows->n_outputs; /* its own */
        for (size_t k = 0; k < rows->n_outputs; k++)
            targets[k] = (targets[k] - pairs[2 * k]) / pairs[2 * k + 1];
    }
    return PLX_OK;
}

static plx_status find_constant(plx_bag_table *table, const plx_model *model, plx_error *err) {
    const plx_rows *rows = &table->set->rows;
    plx_objective objective = plx_bag_objective(table->loss, model->parameters);
    double *constant, total = 0;
    for (size_t i = 0; i < rows->count; i++) total += plx_row_weight(rows, plx_row_at(rows, i));
    if (!(total > 0)) return plx_fail(err, PLX_ERR_DATA, "every row has a weight of 0");
    table->constant = plx_arena_alloc(&table->owned, rows->n_outputs, sizeof *table->constant);
    if (!table->constant) return plx_fail_memory(err);
    plx_status status =
        plx_best_constant(&constant, model->pipeline, table->loss, objective, table->set, err);
    for (size_t k = 0; status == PLX_OK && k < rows->n_outputs; k++)
        table->constant[k] = (float)constant[k];
    free(constant);
    return status;
}

static plx_status bind(plx_binding **out, const plx_model *model, const plx_data *data,
                       const plx_listener *listener, plx_pool *pool, plx_error *err) {
    PLX_TRY(plx_binding_create(out, model->pipeline, data, true, listener, err));
    (*out)->pool = pool;
    (*out)->shared = model->shared;
    return PLX_OK;
}

plx_status plx_bag_table_open(plx_bag_table *table, plx_model *model, const plx_data *data,
                              const plx_fit_options *options, plx_pool *pool, plx_error *err) {
    const plx_listener *listener = &options->listener;
    *table = (plx_bag_table){.share = options->validation_share ? options->validation_share
                                                                : model->recipe.validation_share};
    if (!options->validation_share && model->checkpoint.scalars[TABULAR_HOLDS_NONE] > 0)
        table->share = -1;
    if (!(table->share < 1) || (options->validation && options->validation_share > 0))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "give either validation rows, or a share of the rows that is below 1");
    PLX_TRY(bind(&table->binding, model, data, listener, pool, err));
    if (options->validation)
        PLX_TRY(bind(&table->validation_binding, model, options->validation, listener, pool, err));
    const plx_binding *binding = table->binding;
    if (!table->share && binding->n_rows < 100 && !plx_can_cross_validate(binding))
        table->share = -1;
    PLX_TRY(plx_choose_bag_loss(table, model, options, err));
    table->balances = options->balanced || (model->recipe.balanced && !options->n_class_weights);
    PLX_TRY(plx_weigh_classes(&table->class_weights, model, options, table->balances, binding,
                              binding->rows, binding->n_rows, err));
    if (model->awaits_scaling) {
        PLX_TRY(plx_pipeline_fit(model->pipeline, binding, NULL, 0, listener, err));
        PLX_TRY(plx_scale_bag_targets(table, model, err));
    }
    PLX_TRY(encode(&table->set, table->binding, table, model, err));
    if (options->validation)
        PLX_TRY(encode(&table->validation, table->validation_binding, table, model, err));
    return find_constant(table, model, err);
}

void plx_bag_table_close(plx_bag_table *table) {
    plx_patterns_destroy(table->set);
    plx_patterns_destroy(table->validation);
    plx_binding_destroy(table->binding);
    plx_binding_destroy(table->validation_binding);
    if (!table->has_lent_weights) free(table->class_weights);
    plx_arena_free(&table->owned);
}
