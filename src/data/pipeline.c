/* Making a pipeline: the use of each column, and where its units lie. */
#include "data/pipeline.h"

#include <stdio.h>

#include "core/error.h"
#include "data/builder.h"
#include "data/categories.h"
#include "data/dates.h"
#include "data/ranks.h"

enum { MAX_DENSE_CATEGORIES = 3 };

static size_t measure(plx_field *field) {
    field->n_units = field->units ? 0 : field->n_categories;
    for (size_t i = 0; field->units && i < field->n_categories; i++)
        field->n_units = plx_max(field->n_units, (size_t)field->units[i] + 1);
    if (field->is_integer) return 1;
    size_t n_numbers = 1 + field->has_rank + PLX_UNITS_A_CYCLE * plx_count_cycles(field->cycles);
    return (field->categories ? field->n_units : n_numbers) + field->flags_missing;
}

/* Only the fields that come last, or only the others. */
static size_t lay_out(plx_field *fields, size_t count, size_t next, bool last, bool has_last,
                      plx_arena *arena) {
    for (plx_field *field = fields; field < fields + count; field++) {
        field->width = measure(field);
        if (last != (has_last && field->categories && field->width > MAX_DENSE_CATEGORIES))
            continue;
        field->first = next;
        next += field->width;
        if (!field->index && !arena->failed) plx_field_index(field, arena);
    }
    return next;
}

void plx_pipeline_lay_out(plx_pipeline *pipeline) {
    plx_arena *arena = &pipeline->owned;
    bool is_ranked = pipeline->scaling == PLX_SCALING_RANKED;
    size_t n_dense = lay_out(pipeline->features, pipeline->n_features, 0, false, is_ranked, arena);
    pipeline->n_inputs = pipeline->n_encoded =
        lay_out(pipeline->features, pipeline->n_features, n_dense, true, is_ranked, arena);
    pipeline->n_sparse = pipeline->n_inputs - n_dense;
    size_t n_classed = plx_class_targets(pipeline);
    size_t n_numbers = lay_out(pipeline->targets + n_classed, pipeline->n_targets - n_classed, 0,
                               false, false, arena);
    pipeline->n_outputs = lay_out(pipeline->targets, n_classed, n_numbers, false, false, arena);
}

plx_field plx_number_field(const plx_builder *b, size_t column) {
    const char *name = plx_copy_text(&b->pipeline->owned, b->data->columns[column].info.name);
    return (plx_field){.name = name, .column = column, .scale = 1};
}

plx_status plx_set_categories(const plx_builder *b, plx_field *field) {
    bool picks_later =
        b->pipeline->scaling == PLX_SCALING_RANKED && b->uses[field->column] != PLX_USE_TARGET;
    return plx_field_take_categories(field, b->data, picks_later, &b->pipeline->owned,
                                     &b->options->listener, b->err);
}

static plx_status assign(const plx_builder *b, size_t column, plx_column_use use) {
    plx_pipeline *pipeline = b->pipeline;
    const char *name = b->data->columns[column].info.name;
    if (b->uses[column] != PLX_USE_FREE)
        return plx_fail(
            b->err, PLX_ERR_ARGUMENT,
            "column \"%.*s\" is named twice as a target, weight, group, or column to ignore "
            "or keep",
            PLX_QUOTED(name));
    b->uses[column] = use == PLX_USE_KEPT && column >= pipeline->n_columns ? PLX_USE_FREE : use;
    if (use == PLX_USE_TARGET)
        pipeline->targets[pipeline->n_targets++] = plx_number_field(b, column);
    if (use != PLX_USE_WEIGHT && use != PLX_USE_GROUP) return PLX_OK;
    plx_field **field = use == PLX_USE_WEIGHT ? &pipeline->weight : &pipeline->group;
    if (*field)
        return plx_fail(b->err, PLX_ERR_ARGUMENT, "only one column can hold the %s",
                        use == PLX_USE_WEIGHT ? "sample weights" : "groups");
    *field = plx_arena_alloc(&pipeline->owned, 1, sizeof **field);
    if (!*field) return plx_fail_memory(b->err);
    **field = plx_number_field(b, column);
    return PLX_OK;
}

static plx_status assign_list(const plx_builder *b, const char *list, plx_column_use use) {
    size_t *columns, count;
    plx_status status = plx_table_select(b->data, list, &columns, &count, b->err);
    for (size_t i = 0; i < count && status == PLX_OK; i++) status = assign(b, columns[i], use);
    free(columns);
    return status;
}

static plx_status assign_uses(const plx_builder *b) {
    bool is_supervised = b->options->task != PLX_TASK_UNSUPERVISED;
    PLX_TRY(assign_list(b, b->options->target, is_supervised ? PLX_USE_TARGET : PLX_USE_IGNORED));
    PLX_TRY(assign_list(b, b->options->weight, PLX_USE_WEIGHT));
    PLX_TRY(assign_list(b, b->options->group, PLX_USE_GROUP));
    PLX_TRY(assign_list(b, b->options->ignore, PLX_USE_IGNORED));
    PLX_TRY(assign_list(b, b->options->sequence, PLX_USE_IGNORED));
    PLX_TRY(assign_list(b, b->options->keep, PLX_USE_KEPT));
    for (size_t c = 0; c < b->pipeline->n_columns; c++)
        for (size_t i = 0; i < PLX_COUNT_OF(b->options->times); i++)
            if (b->options->times[i] == b->data->columns[c].info.name && b->uses[c] == PLX_USE_FREE)
                b->uses[c] = PLX_USE_IGNORED;
    bool takes_own = is_supervised && !b->pipeline->n_targets;
    for (size_t c = b->pipeline->n_columns; c < b->data->n_columns; c++)
        if (b->uses[c] == PLX_USE_FREE)
            PLX_TRY(assign(b, c, takes_own ? PLX_USE_TARGET : PLX_USE_IGNORED));
    if (!is_supervised || b->pipeline->n_targets) return PLX_OK;
    char names[200];
    plx_table_list_names(b->data, names, sizeof names);
    return plx_fail(b->err, PLX_ERR_ARGUMENT,
                    "say what to predict, with --target or --labels; the columns of %s are %s",
                    b->path, names);
}

static plx_pipeline *allocate(size_t n_features, size_t n_targets) {
    plx_pipeline *pipeline = plx_calloc(1, sizeof *pipeline);
    if (!pipeline) return NULL;
    pipeline->features = plx_arena_alloc(&pipeline->owned, n_features, sizeof(plx_field));
    pipeline->targets = plx_arena_alloc(&pipeline->owned, n_targets, sizeof(plx_field));
    if (!pipeline->owned.failed) return pipeline;
    plx_pipeline_destroy(pipeline);
    return NULL;
}

static plx_status build(const plx_builder *b) {
    plx_pipeline *pipeline = b->pipeline;
    const plx_part *part = &b->data->parts[PLX_MAIN_PART];
    if ((unsigned)b->options->task > PLX_TASK_UNSUPERVISED ||
        (unsigned)b->options->scaling > PLX_SCALING_RANKED)
        return plx_fail(b->err, PLX_ERR_ARGUMENT, "unknown task or scaling");
    pipeline->n_columns = part->matrix.n_columns;
    pipeline->has_names = part->has_names;
    for (size_t c = 0; c < b->data->n_columns && !pipeline->date_order; c++)
        if (b->data->columns[c].type == PLX_TYPE_DATE)
            pipeline->date_order = plx_column_date_order(b->data, c);
    if (b->data->notation.point == ',' || b->data->notation.has_thousands)
        pipeline->notation.point = b->data->notation.point;
    pipeline->notation.has_thousands = b->data->notation.has_thousands;
    PLX_TRY(plx_notation_add_marks_of(&pipeline->notation, &b->data->notation, &pipeline->owned,
                                      b->err));
    pipeline->scaling = b->options->scaling;
    if (pipeline->scaling == PLX_SCALING_DEFAULT)
        pipeline->scaling = part->matrix.type == PLX_U8 ? PLX_SCALING_POOLED : PLX_SCALING_STANDARD;
    pipeline->targets = b->targets;
    PLX_TRY(assign_uses(b));
    pipeline->targets = plx_arena_alloc(&pipeline->owned, pipeline->n_targets, sizeof(plx_field));
    if (pipeline->owned.failed) return plx_fail_memory(b->err);
    memcpy(pipeline->targets, b->targets, pipeline->n_targets * sizeof(plx_field));
    PLX_TRY(plx_choose_task(b));
    PLX_TRY(plx_choose_features(b));
    plx_pipeline_lay_out(pipeline);
    if (pipeline->scaling == PLX_SCALING_RANKED && !pipeline->owned.failed) {
        PLX_TRY(plx_pool_categories(pipeline, b->data, b->err));
        plx_pipeline_lay_out(pipeline);
    }
    return pipeline->owned.failed ? plx_fail_memory(b->err) : PLX_OK;
}

plx_status plx_pipeline_create(plx_pipeline **out, const plx_data *data,
                               const plx_pipeline_options *options, plx_error *err) {
    static const plx_pipeline_options defaults = {0};
    plx_builder b = {.pipeline = allocate(data->n_columns, 0),
                     .data = data,
                     .options = options ? options : &defaults,
                     .path = data->parts[PLX_MAIN_PART].path,
                     .targets = plx_calloc(data->n_columns, sizeof(plx_field)),
                     .uses = plx_calloc(data->n_columns, sizeof(plx_column_use)),
                     .values = plx_calloc(PLX_MAX_CATEGORIES + 1, sizeof(double)),
                     .err = err};
    plx_status status =
        b.pipeline && b.targets && b.uses && b.values ? build(&b) : plx_fail_memory(err);
    free(b.targets);
    free(b.uses);
    free(b.values);
    if (status != PLX_OK) plx_pipeline_destroy(b.pipeline);
    *out = status == PLX_OK ? b.pipeline : NULL;
    return status;
}

static void number_fields(plx_arena *arena, plx_field *fields, size_t count, const char *stem,
                          size_t first_column) {
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%zu", stem, i + 1);
        fields[i] =
            (plx_field){.name = plx_copy_text(arena, name), .column = first_column + i, .scale = 1};
    }
}

plx_status plx_pipeline_create_identity(plx_pipeline **out, size_t n_inputs, size_t n_outputs,
                                        plx_error *err) {
    *out = NULL;
    if (n_inputs > PLX_MAX_COLUMNS || n_outputs > PLX_MAX_COLUMNS)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "a model takes at most %u inputs and as many outputs, not %zu and %zu",
                        PLX_MAX_COLUMNS, n_inputs, n_outputs);
    plx_pipeline *pipeline = allocate(n_inputs, n_outputs);
    if (!pipeline) return plx_fail_memory(err);
    pipeline->task = n_outputs ? PLX_TASK_REGRESSION : PLX_TASK_UNSUPERVISED;
    pipeline->scaling = PLX_SCALING_NONE;
    pipeline->n_columns = pipeline->n_features = n_inputs;
    pipeline->n_targets = n_outputs;
    number_fields(&pipeline->owned, pipeline->features, n_inputs, "input", 0);
    number_fields(&pipeline->owned, pipeline->targets, n_outputs, "output", n_inputs);
    plx_pipeline_lay_out(pipeline);
    if (pipeline->owned.failed) {
        plx_pipeline_destroy(pipeline);
        return plx_fail_memory(err);
    }
    *out = pipeline;
    return PLX_OK;
}

void plx_pipeline_destroy(plx_pipeline *pipeline) {
    if (!pipeline) return;
    plx_arena_free(&pipeline->owned);
    free(pipeline);
}
