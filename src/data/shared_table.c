#include "data/shared_table.h"

#include "core/error.h"

static bool is_plain_number(const plx_field *field) {
    return !field->categories && !field->is_squashed;
}

/* Each model has its own fill, which rows that are scaled give for a NaN. */
static void blank_missing(plx_shared_table *table) {
    const plx_pipeline *pipeline = table->pipeline;
    const plx_rows *rows = &table->set.rows;
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        for (size_t row = 0; is_plain_number(f) && f->flags_missing && row < rows->count; row++) {
            float *units = (float *)rows->floats + row * rows->input_stride + f->first;
            if (units[1] != 0) units[0] = NAN;
        }
}

plx_status plx_shared_table_open(plx_shared_table *table, const plx_pipeline *pipeline,
                                 const plx_data *data, plx_pool *pool, plx_error *err) {
    *table = (plx_shared_table){0};
    PLX_TRY(plx_pipeline_copy(&table->pipeline, pipeline, err));
    PLX_TRY(plx_binding_create(&table->binding, table->pipeline, data, true, NULL, err));
    plx_binding *binding = table->binding;
    bool is_ranked = pipeline->scaling == PLX_SCALING_RANKED;
    binding->pool = pool;
    if (pipeline->projection) return PLX_OK;
    PLX_TRY(plx_pipeline_fit(table->pipeline, binding, NULL, 0, NULL, err));
    if (!is_ranked && (plx_is_readable_in_place(binding) ||
                       pipeline->n_inputs > binding->most_copied / sizeof(float) / data->n_rows))
        return PLX_OK;
    table->set.rows = (plx_rows){.count = data->n_rows, .n_inputs = pipeline->n_inputs};
    plx_copy_inputs(&table->set, binding, NULL);
    if (table->set.owned.failed) return plx_fail_memory(err);
    blank_missing(table);
    return PLX_OK;
}

void plx_shared_table_close(plx_shared_table *table) {
    plx_arena_free(&table->set.owned);
    plx_binding_destroy(table->binding);
    plx_pipeline_destroy(table->pipeline);
    *table = (plx_shared_table){0};
}

bool plx_binding_is_shared(const plx_binding *binding) {
    const plx_shared_table *table = binding->shared;
    const plx_pipeline *own = binding->pipeline, *common = table ? table->pipeline : NULL;
    if (!table || !table->set.rows.count || own->projection ||
        binding->data->columns != table->binding->data->columns ||
        own->n_features != common->n_features || own->n_sparse != common->n_sparse ||
        (own->scaling == PLX_SCALING_RANKED) != (common->scaling == PLX_SCALING_RANKED))
        return false;
    for (size_t i = 0; i < own->n_features; i++) {
        const plx_field *a = &own->features[i], *b = &common->features[i];
        if (a->column != b->column || a->first != b->first || a->width != b->width ||
            a->n_categories != b->n_categories)
            return false;
    }
    return true;
}

/* own = (x - c) s and common = (x - C) S, so own = common s / S + (C - c) s. */
bool plx_view_shared_inputs(plx_patterns *set, const plx_binding *binding) {
    if (!plx_binding_is_shared(binding)) return false;
    const plx_pipeline *own = binding->pipeline, *common = binding->shared->pipeline;
    const plx_rows *all = &binding->shared->set.rows;
    float *scale = plx_arena_alloc(&set->owned, own->n_inputs, sizeof *scale);
    float *offset = plx_arena_alloc(&set->owned, own->n_inputs, sizeof *offset);
    bool is_scaled = false;
    if (set->owned.failed) return false;
    for (size_t i = 0; i < own->n_inputs; i++) scale[i] = 1;
    for (size_t i = 0; i < own->n_features; i++) {
        const plx_field *a = &own->features[i], *b = &common->features[i];
        if (!is_plain_number(a)) continue;
        scale[a->first] = b->scale ? (float)(a->scale / b->scale) : 0;
        offset[a->first] = (float)((b->center - a->center) * a->scale);
        if ((a->flags_missing && plx_encode_number(a, NAN) != 0) || (a->scale && !b->scale) ||
            !(fabsf(offset[a->first]) <= PLX_MAX_OFFSET))
            return false;
        is_scaled |= a->flags_missing || a->scale != b->scale || a->center != b->center;
    }
    set->rows.floats = all->floats;
    set->rows.input_stride = all->input_stride;
    set->rows.sparse = all->sparse;
    set->rows.scale = is_scaled ? scale : NULL;
    set->rows.offset = is_scaled ? offset : NULL;
    return true;
}
