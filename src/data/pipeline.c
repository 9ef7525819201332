/* Making a pipeline: which columns it uses, and as what. */
#include "data/pipeline.h"

#include <stdio.h>

#include "core/error.h"
#include "core/names.h"
#include "data/column_kinds.h"
#include "data/dates.h"
#include "data/decimal.h"

typedef enum column_use { FREE, TARGET, WEIGHT, IGNORED, KEPT } column_use;

typedef struct builder {
    plx_pipeline *pipeline;
    const plx_data *data;
    const plx_pipeline_options *options;
    const char *path;
    column_use *uses;
    double *values; /* room for PLX_MOST_CATEGORIES + 1 */
    plx_error *err;
} builder;

static size_t lay_out(plx_field *fields, size_t count) {
    size_t next = 0;
    for (plx_field *field = fields; field < fields + count; field++) {
        field->first = next;
        field->width = (field->categories ? field->n_categories : 1) + field->flags_missing;
        next += field->width;
    }
    return next;
}

void plx_pipeline_lay_out(plx_pipeline *pipeline) {
    pipeline->n_inputs = pipeline->n_encoded = lay_out(pipeline->features, pipeline->n_features);
    pipeline->n_outputs = lay_out(pipeline->targets, pipeline->n_targets);
}

static plx_field number_field(const builder *b, size_t column) {
    const char *name = plx_copy_text(&b->pipeline->owned, b->data->columns[column].info.name);
    return (plx_field){.name = name, .column = column, .scale = 1};
}

/* Numbers come first, by value. */
static int by_category(const void *a, const void *b) {
    const char *first = *(const char *const *)a, *second = *(const char *const *)b;
    double x, y;
    bool has_x = plx_decimal_parse_word(first, &x), has_y = plx_decimal_parse_word(second, &y);
    if (has_x != has_y) return has_x ? -1 : 1;
    return has_x && x != y ? (x > y) - (x < y) : strcmp(first, second);
}

static plx_status warn_of_case(const builder *b, size_t column) {
    const plx_dictionary *words = b->data->columns[column].words;
    plx_dictionary folded = {.ignore_case = true};
    uint32_t i = 0, number = 0;
    while (i < words->count &&
           (number = plx_dictionary_add(&folded, words->words[i], strlen(words->words[i]))) == i)
        i++;
    plx_dictionary_free(&folded);
    if (number == PLX_NO_WORD) return plx_fail_memory(b->err);
    if (i < words->count)
        plx_tell(
            &b->options->listener, PLX_WARNING,
            "%s: \"%.*s\" and \"%.*s\" differ only in case, but are two categories of \"%.*s\"",
            b->path, PLX_QUOTED(words->words[number]), PLX_QUOTED(words->words[i]),
            PLX_QUOTED(b->data->columns[column].info.name));
    return PLX_OK;
}

/* From the column's words, or else from its distinct numbers. */
static plx_status set_categories(const builder *b, plx_field *field) {
    const plx_dictionary *words = b->data->columns[field->column].words;
    plx_arena *arena = &b->pipeline->owned;
    size_t count =
        words ? words->count
              : plx_column_distinct(b->data, field->column, b->values, PLX_MOST_CATEGORIES);
    if (count > PLX_MOST_CATEGORIES)
        return plx_fail(b->err, PLX_ERR_LIMIT,
                        "%s: column \"%.*s\" has more than %d different values, the limit for "
                        "categories and classes",
                        b->path, PLX_QUOTED(b->data->columns[field->column].info.name),
                        PLX_MOST_CATEGORIES);
    const char **categories = (const char **)plx_arena_alloc(arena, count, sizeof *categories);
    for (size_t i = 0; categories && i < count; i++)
        categories[i] = words ? plx_copy_text(arena, words->words[i])
                              : plx_copy_text(arena, plx_decimal_format(b->values[i]).text);
    if (!categories || arena->failed) return plx_fail_memory(b->err);
    qsort((void *)categories, count, sizeof *categories, by_category);
    field->categories = categories, field->n_categories = count;
    return words ? warn_of_case(b, field->column) : PLX_OK;
}

static plx_status assign(const builder *b, size_t column, column_use use) {
    plx_pipeline *pipeline = b->pipeline;
    const char *name = b->data->columns[column].info.name;
    if (b->uses[column] != FREE)
        return plx_fail(b->err, PLX_ERR_ARGUMENT,
                        "column \"%.*s\" is named twice as a target, weight, or column to ignore "
                        "or keep",
                        PLX_QUOTED(name));
    b->uses[column] = use == KEPT && column >= pipeline->n_columns ? FREE : use;
    if (use == TARGET) pipeline->targets[pipeline->n_targets++] = number_field(b, column);
    if (use != WEIGHT) return PLX_OK;
    if (pipeline->weight)
        return plx_fail(b->err, PLX_ERR_ARGUMENT, "only one column can hold the sample weights");
    pipeline->weight = plx_arena_alloc(&pipeline->owned, 1, sizeof *pipeline->weight);
    if (!pipeline->weight) return plx_fail_memory(b->err);
    *pipeline->weight = number_field(b, column);
    return PLX_OK;
}

static plx_status assign_list(const builder *b, const char *list, column_use use) {
    size_t *columns, count;
    plx_status status = plx_table_select(b->data, list, &columns, &count, b->err);
    for (size_t i = 0; i < count && status == PLX_OK; i++) status = assign(b, columns[i], use);
    free(columns);
    return status;
}

static plx_status assign_uses(const builder *b) {
    bool is_supervised = b->options->task != PLX_TASK_UNSUPERVISED;
    PLX_TRY(assign_list(b, b->options->target, is_supervised ? TARGET : IGNORED));
    PLX_TRY(assign_list(b, b->options->weight, WEIGHT));
    PLX_TRY(assign_list(b, b->options->ignore, IGNORED));
    PLX_TRY(assign_list(b, b->options->sequence, IGNORED));
    PLX_TRY(assign_list(b, b->options->keep, KEPT));
    bool takes_own = is_supervised && !b->pipeline->n_targets;
    for (size_t c = b->pipeline->n_columns; c < b->data->n_columns; c++)
        if (b->uses[c] == FREE) PLX_TRY(assign(b, c, takes_own ? TARGET : IGNORED));
    if (!is_supervised || b->pipeline->n_targets) return PLX_OK;
    char names[200];
    plx_table_list_names(b->data, names, sizeof names);
    return plx_fail(b->err, PLX_ERR_ARGUMENT,
                    "say what to predict, with --target or --labels; the columns of %s are %s",
                    b->path, names);
}

static plx_status check_target(const builder *b, const plx_field *target) {
    const plx_column *column = &b->data->columns[target->column];
    plx_task asked = b->options->task;
    if (column->info.n_missing == b->data->n_rows)
        return plx_fail(b->err, PLX_ERR_DATA, "%s: the target column \"%.*s\" is empty", b->path,
                        PLX_QUOTED(column->info.name));
    if (column->has_strays && asked != PLX_TASK_CLASSIFICATION)
        return plx_table_refuse_word(b->data, target->column,
                                     "; if these are classes, name the column in --categorical",
                                     b->err);
    if (b->pipeline->n_targets > 1 && (column->words || asked == PLX_TASK_CLASSIFICATION))
        return plx_fail(b->err, PLX_ERR_DATA,
                        "%s: \"%.*s\" would hold classes, but a classifier takes one target column",
                        b->path, PLX_QUOTED(column->info.name));
    return PLX_OK;
}

static plx_status choose_task(const builder *b) {
    plx_pipeline *pipeline = b->pipeline;
    plx_task asked = b->options->task;
    for (size_t i = 0; i < pipeline->n_targets; i++)
        PLX_TRY(check_target(b, &pipeline->targets[i]));
    pipeline->task = pipeline->n_targets ? PLX_TASK_REGRESSION : PLX_TASK_UNSUPERVISED;
    if (pipeline->n_targets != 1 || asked == PLX_TASK_REGRESSION) return PLX_OK;

    plx_field *target = pipeline->targets;
    const plx_column *column = &b->data->columns[target->column];
    if (!column->words && !column->is_declared && asked != PLX_TASK_CLASSIFICATION &&
        (b->options->looks_ahead || !plx_column_has_classes(b->data, target->column, b->values)))
        return PLX_OK;
    pipeline->task = PLX_TASK_CLASSIFICATION;
    PLX_TRY(set_categories(b, target));
    if (target->n_categories == 1)
        return plx_fail(b->err, PLX_ERR_DATA,
                        "%s: the target \"%.*s\" is always \"%.*s\", so there is nothing to learn",
                        b->path, PLX_QUOTED(target->name), PLX_QUOTED(target->categories[0]));
    return PLX_OK;
}

static plx_status add_feature(const builder *b, size_t c) {
    const plx_column *column = &b->data->columns[c];
    plx_field *field = &b->pipeline->features[b->pipeline->n_features++];
    if (column->has_strays)
        return plx_table_refuse_word(
            b->data, c, "; correct it, or name the column in --categorical or --ignore", b->err);
    *field = number_field(b, c);
    /* An empty row has no target, so only a series or an unsupervised model learns from it. */
    bool skips_empty_rows = b->pipeline->n_targets && !b->options->looks_ahead;
    field->flags_missing = column->info.n_missing > (skips_empty_rows ? b->data->n_empty_rows : 0);
    return column->words || column->is_declared ? set_categories(b, field) : PLX_OK;
}

static plx_status choose_features(const builder *b) {
    static const char *const reasons[PLX_COLUMN_KINDS] = {
        [PLX_COLUMN_EMPTY] = "empty",
        [PLX_COLUMN_ONE_WORD] = "constant",
        [PLX_COLUMN_DATES] = "dates (--keep overrules this)",
        [PLX_COLUMN_IDS] = "ids or free text (--keep overrules this)"};
    char left_out[PLX_COLUMN_KINDS][400] = {""};
    size_t n_candidates = 0;
    for (size_t c = 0; b->options->looks_ahead && c < b->pipeline->n_columns; c++)
        if (b->uses[c] == TARGET) b->uses[c] = KEPT;
    for (size_t c = 0; c < b->data->n_columns; c++)
        n_candidates += b->uses[c] == FREE || b->uses[c] == KEPT;
    for (size_t c = 0; c < b->data->n_columns; c++) {
        if (b->uses[c] != FREE && b->uses[c] != KEPT) continue;
        plx_column_kind kind;
        PLX_TRY(plx_column_judge(b->data, c, &kind, b->err));
        /* The x of a curve may well count 1, 2, 3. */
        bool is_needed = b->uses[c] == KEPT || (n_candidates == 1 && !b->data->columns[c].words);
        if (kind == PLX_COLUMN_USEFUL || (is_needed && kind != PLX_COLUMN_EMPTY))
            PLX_TRY(add_feature(b, c));
        else
            plx_list_append(left_out[kind], sizeof left_out[kind], b->data->columns[c].info.name);
    }
    for (size_t kind = PLX_COLUMN_EMPTY; kind < PLX_COLUMN_KINDS; kind++)
        if (*left_out[kind])
            plx_tell(&b->options->listener, PLX_WARNING, "%s: left out as %s: %s", b->path,
                     reasons[kind], left_out[kind]);
    if (b->pipeline->n_features) return PLX_OK;
    return plx_fail(b->err, PLX_ERR_DATA, "%s has no column left to use as an input", b->path);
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

static plx_status build(const builder *b) {
    plx_pipeline *pipeline = b->pipeline;
    const plx_part *part = &b->data->parts[PLX_MAIN_PART];
    if ((unsigned)b->options->task > PLX_TASK_UNSUPERVISED ||
        (unsigned)b->options->scaling > PLX_SCALING_POOLED_RANGE)
        return plx_fail(b->err, PLX_ERR_ARGUMENT, "unknown task or scaling");
    pipeline->n_columns = part->matrix.n_columns;
    pipeline->has_names = part->has_names;
    for (size_t c = 0; c < b->data->n_columns && !pipeline->date_order; c++)
        if (plx_column_holds_dates(b->data, c))
            pipeline->date_order = plx_column_date_order(b->data, c);
    pipeline->scaling = b->options->scaling;
    if (pipeline->scaling == PLX_SCALING_DEFAULT)
        pipeline->scaling = part->matrix.type == PLX_U8 ? PLX_SCALING_POOLED : PLX_SCALING_STANDARD;
    PLX_TRY(assign_uses(b));
    PLX_TRY(choose_task(b));
    PLX_TRY(choose_features(b));
    plx_pipeline_lay_out(pipeline);
    return pipeline->owned.failed ? plx_fail_memory(b->err) : PLX_OK;
}

plx_status plx_pipeline_create(plx_pipeline **out, const plx_data *data,
                               const plx_pipeline_options *options, plx_error *err) {
    static const plx_pipeline_options defaults = {0};
    builder b = {.pipeline = allocate(data->n_columns, data->n_columns),
                 .data = data,
                 .options = options ? options : &defaults,
                 .path = data->parts[PLX_MAIN_PART].path,
                 .uses = plx_calloc(data->n_columns, sizeof(column_use)),
                 .values = plx_calloc(PLX_MOST_CATEGORIES + 1, sizeof(double)),
                 .err = err};
    plx_status status = b.pipeline && b.uses && b.values ? build(&b) : plx_fail_memory(err);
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
    if (n_inputs > PLX_MOST_COLUMNS || n_outputs > PLX_MOST_COLUMNS)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "a model takes at most %u inputs and as many outputs, not %zu and %zu",
                        PLX_MOST_COLUMNS, n_inputs, n_outputs);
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
