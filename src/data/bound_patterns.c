/* Patterns from a bound table: in place where a back end can read its cells, else as an encoded
 * copy, or else encoded block by block as the trainer asks for them. */
#include <math.h>

#include "core/error.h"
#include "data/shared_table.h"

enum { ENCODED_CELLS = 1 << 16 }; /* in a task */

typedef struct picked_rows {
    const plx_binding *binding;
    const uint32_t *rows;
    const float *class_weights;
} picked_rows;

static bool is_weighted(const picked_rows *picked) {
    return picked->class_weights || picked->binding->weight_column != PLX_NO_COLUMN;
}

static float weight_of(const picked_rows *picked, size_t row) {
    const plx_binding *binding = picked->binding;
    float weight = picked->class_weights ? picked->class_weights[binding->classes[row]] : 1;
    if (binding->weight_column == PLX_NO_COLUMN) return weight;
    return weight * (float)plx_table_cell(binding->data, row, binding->weight_column);
}

static plx_status read_patterns(void *context, const uint32_t *numbers, size_t count, float *inputs,
                                float *targets, float *weights, plx_error *err) {
    (void)err;
    const picked_rows *picked = context;
    const plx_binding *binding = picked->binding;
    const plx_pipeline *pipeline = binding->pipeline;
    for (size_t i = 0; i < count; i++) {
        size_t row = picked->rows[numbers[i]];
        plx_binding_inputs(binding, row, inputs + i * pipeline->n_inputs);
        if (binding->targets && pipeline->n_outputs)
            plx_binding_targets(binding, row, targets + i * pipeline->n_outputs);
        if (is_weighted(picked)) weights[i] = weight_of(picked, row);
    }
    return PLX_OK;
}

bool plx_is_readable_in_place(const plx_binding *binding) {
    const plx_pipeline *pipeline = binding->pipeline;
    const plx_matrix *matrix = &plx_table_part(binding->data, binding->features->column)->matrix;
    bool are_floats = matrix->type == PLX_F32 && (uintptr_t)matrix->cells % sizeof(float) == 0;
    if ((matrix->type != PLX_U8 && !are_floats) || matrix->offsets || matrix->swapped ||
        binding->features->run != pipeline->n_inputs || pipeline->projection)
        return false;
    for (size_t i = 0; i < pipeline->n_features; i++) {
        const plx_field *field = &pipeline->features[i];
        if (binding->data->columns[binding->features[i].column].info.n_missing ||
            (field->scale != 0 && !isnormal((float)field->scale)) ||
            (are_floats && fabs(field->center * field->scale) > PLX_MAX_OFFSET))
            return false;
    }
    return true;
}

static void view_inputs(plx_patterns *set, const plx_binding *binding) {
    const plx_pipeline *pipeline = binding->pipeline;
    const plx_part *part = plx_table_part(binding->data, binding->features->column);
    size_t size = plx_cell_size(part->matrix.type);
    const unsigned char *cells =
        part->matrix.cells + (binding->features->column - part->first_column) * size;
    if (part->matrix.type == PLX_U8)
        set->rows.bytes = cells;
    else
        set->rows.floats = (const float *)(const void *)cells;
    set->rows.input_stride = part->matrix.row_stride / size;

    bool is_scaled = part->matrix.type == PLX_U8;
    for (size_t i = 0; i < pipeline->n_features; i++)
        is_scaled |= pipeline->features[i].scale != 1 || pipeline->features[i].center != 0;
    if (!is_scaled) return;
    float *scale = plx_arena_alloc(&set->owned, pipeline->n_inputs, sizeof *scale);
    float *offset = plx_arena_alloc(&set->owned, pipeline->n_inputs, sizeof *offset);
    for (size_t i = 0; scale && offset && i < pipeline->n_features; i++) {
        scale[i] = (float)pipeline->features[i].scale;
        offset[i] = (float)(-pipeline->features[i].center * pipeline->features[i].scale);
    }
    set->rows.scale = scale, set->rows.offset = offset;
}

typedef struct copying {
    const plx_binding *binding;
    const uint32_t *rows;
    size_t count, rows_a_task, n_fields;
    float *inputs, *scratch; /* the second has a whole row for each worker */
    uint64_t *starts;
    uint32_t *columns;
} copying;

/* A field has at most one sparse unit that is not 0, and that one is 1. So each row gets room for
 * n_fields columns at first, and its count in place of its end. */
static void copy_rows(void *context, size_t task, size_t worker) {
    const copying *job = context;
    const plx_pipeline *pipeline = job->binding->pipeline;
    size_t n_dense = pipeline->n_inputs - pipeline->n_sparse, first = task * job->rows_a_task;
    for (size_t i = first; i < plx_min(first + job->rows_a_task, job->count); i++) {
        float *to = job->inputs + i * n_dense;
        float *row =
            job->n_fields ? job->scratch + worker * plx_round_up(pipeline->n_inputs, 16) : to;
        plx_binding_inputs(job->binding, job->rows ? job->rows[i] : i, row);
        if (!job->n_fields) continue;
        memcpy(to, row, n_dense * sizeof *to);
        job->starts[i + 1] =
            plx_list_ones(row + n_dense, pipeline->n_sparse, job->columns + i * job->n_fields);
    }
}

void plx_copy_inputs(plx_patterns *set, const plx_binding *binding, const uint32_t *rows) {
    const plx_pipeline *pipeline = binding->pipeline;
    size_t count = set->rows.count, n_dense = pipeline->n_inputs - pipeline->n_sparse;
    copying job = {binding, rows, count, plx_ceil_div(ENCODED_CELLS, pipeline->n_inputs),
                   .inputs = plx_arena_alloc(&set->owned, count, n_dense * sizeof(float))};
    for (size_t f = 0; pipeline->n_sparse && f < pipeline->n_features; f++)
        job.n_fields += pipeline->features[f].first >= n_dense;
    if (job.n_fields) {
        job.scratch = plx_arena_alloc(&set->owned, plx_pool_workers(binding->pool),
                                      plx_round_up(pipeline->n_inputs, 16) * sizeof(float));
        job.starts = plx_arena_alloc(&set->owned, count + 1, sizeof *job.starts);
        job.columns = plx_arena_alloc(&set->owned, count, job.n_fields * sizeof *job.columns);
    }
    if (set->owned.failed) return;
    plx_prefer_huge_pages(job.inputs, count * n_dense * sizeof(float));
    plx_parallel_for(binding->pool, plx_ceil_div(count, job.rows_a_task), copy_rows, &job);
    for (size_t i = 0; job.n_fields && i < count; i++) {
        memmove(job.columns + job.starts[i], job.columns + i * job.n_fields,
                job.starts[i + 1] * sizeof *job.columns);
        job.starts[i + 1] += job.starts[i];
    }
    set->rows.floats = job.inputs;
    set->rows.input_stride = n_dense;
    set->sparse = (plx_sparse_rows){pipeline->n_sparse, job.starts, job.columns, NULL};
    if (job.n_fields) set->rows.sparse = &set->sparse;
}

/* In place, the arrays have a row for each of the table's; in a copy, one for each pattern. */
static void fill_arrays(plx_patterns *set, const picked_rows *picked, bool in_place) {
    const plx_binding *binding = picked->binding;
    plx_rows *view = &set->rows;
    plx_arena *arena = &set->owned;
    size_t n_rows = in_place ? binding->data->n_rows : view->count;
    float *targets = NULL, *weights = NULL;
    uint32_t *classes = NULL;
    if (in_place)
        view->order = picked->rows;
    else
        plx_copy_inputs(set, binding, picked->rows);
    if (binding->classes)
        view->classes = classes = plx_arena_alloc(arena, n_rows, sizeof *classes);
    else if (view->n_outputs)
        view->targets = targets = plx_arena_alloc(arena, n_rows, view->n_outputs * sizeof *targets);
    if (is_weighted(picked))
        view->weights = weights = plx_arena_alloc(arena, n_rows, sizeof *weights);
    for (size_t i = 0; i < view->count && !arena->failed; i++) {
        size_t row = picked->rows[i], at = in_place ? row : i;
        if (targets) plx_binding_targets(binding, row, targets + at * view->n_outputs);
        if (classes) classes[at] = binding->classes[row];
        if (weights) weights[at] = weight_of(picked, row);
    }
}

static void *copy_of(plx_arena *arena, const void *array, size_t count, size_t size) {
    void *copy = array ? plx_arena_alloc(arena, count, size) : NULL;
    return copy ? memcpy(copy, array, count * size) : NULL;
}

static plx_status check_class_weights(const plx_binding *binding, const float *weights,
                                      plx_error *err) {
    if (!binding->classes) return plx_fail(err, PLX_ERR_ARGUMENT, "class weights need classes");
    for (size_t i = 0; i < binding->pipeline->n_outputs; i++)
        if (!(weights[i] >= 0 && isfinite(weights[i])))
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "the weight of class \"%.*s\" is %g; it must be 0 or more",
                            PLX_QUOTED(binding->pipeline->targets->categories[i]), weights[i]);
    return PLX_OK;
}

plx_status plx_binding_patterns(plx_patterns **out, const plx_binding *binding,
                                const uint32_t *rows, size_t count, const float *class_weights,
                                plx_error *err) {
    *out = NULL;
    if (!rows) rows = binding->rows, count = binding->n_rows;
    if (!count) return plx_fail(err, PLX_ERR_DATA, "there are no rows to learn from");
    if (class_weights) PLX_TRY(check_class_weights(binding, class_weights, err));
    plx_patterns *set = plx_calloc(1, sizeof *set);
    if (!set) return plx_fail_memory(err);
    size_t n_inputs = binding->pipeline->n_inputs;
    size_t n_outputs = binding->targets ? binding->pipeline->n_outputs : 0;
    set->rows = (plx_rows){.count = count, .n_inputs = n_inputs, .n_outputs = n_outputs};
    picked_rows picked = {binding, copy_of(&set->owned, rows, count, sizeof *rows),
                          copy_of(&set->owned, class_weights, n_outputs, sizeof *class_weights)};

    size_t most_floats = binding->most_copied / sizeof(float);
    size_t target_width = binding->classes ? 0 : n_outputs;
    bool targets_fit = target_width <= plx_max(1, most_floats / binding->data->n_rows);
    bool in_place = targets_fit && !binding->needs_copy && plx_is_readable_in_place(binding);
    if (in_place)
        view_inputs(set, binding);
    else
        in_place = targets_fit && plx_view_shared_inputs(set, binding);
    if (picked.rows && (in_place || n_inputs + target_width <= most_floats / count)) {
        fill_arrays(set, &picked, in_place);
    } else {
        set->read = read_patterns;
        set->context = copy_of(&set->owned, &picked, 1, sizeof picked);
    }
    if (set->owned.failed) {
        plx_patterns_destroy(set);
        return plx_fail_memory(err);
    }
    *out = set;
    return PLX_OK;
}
