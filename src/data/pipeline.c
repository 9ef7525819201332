/* Making a pipeline: which columns it uses, and as what. */
#include "data/pipeline.h"

#include <stdio.h>

#include "core/error.h"
#include "core/names.h"
#include "data/categories.h"
#include "data/column_kinds.h"
#include "data/dates.h"
#include "data/decimal.h"
#include "data/ranks.h"
#include "data/targets.h"

typedef enum column_use { FREE, TARGET, WEIGHT, GROUP, IGNORED, KEPT } column_use;

enum { MAX_DENSE_CATEGORIES = 3 };
enum { MIN_ROWS_OF_A_COPY = 20 }; /* fewer may equal the target by chance */

typedef struct builder {
    plx_pipeline *pipeline;
    const plx_data *data;
    const plx_pipeline_options *options;
    const char *path;
    column_use *uses;
    plx_field *targets; /* room for all columns, until the targets are counted */
    double *values;     /* room for PLX_MAX_CODES + 1 */
    plx_error *err;
} builder;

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

static plx_field number_field(const builder *b, size_t column) {
    const char *name = plx_copy_text(&b->pipeline->owned, b->data->columns[column].info.name);
    return (plx_field){.name = name, .column = column, .scale = 1};
}

static plx_status set_categories(const builder *b, plx_field *field) {
    bool picks_later =
        b->pipeline->scaling == PLX_SCALING_RANKED && b->uses[field->column] != TARGET;
    return plx_field_take_categories(field, b->data, picks_later, b->values, &b->pipeline->owned,
                                     &b->options->listener, b->err);
}

static plx_status assign(const builder *b, size_t column, column_use use) {
    plx_pipeline *pipeline = b->pipeline;
    const char *name = b->data->columns[column].info.name;
    if (b->uses[column] != FREE)
        return plx_fail(
            b->err, PLX_ERR_ARGUMENT,
            "column \"%.*s\" is named twice as a target, weight, group, or column to ignore "
            "or keep",
            PLX_QUOTED(name));
    b->uses[column] = use == KEPT && column >= pipeline->n_columns ? FREE : use;
    if (use == TARGET) pipeline->targets[pipeline->n_targets++] = number_field(b, column);
    if (use != WEIGHT && use != GROUP) return PLX_OK;
    plx_field **field = use == WEIGHT ? &pipeline->weight : &pipeline->group;
    if (*field)
        return plx_fail(b->err, PLX_ERR_ARGUMENT, "only one column can hold the %s",
                        use == WEIGHT ? "sample weights" : "groups");
    *field = plx_arena_alloc(&pipeline->owned, 1, sizeof **field);
    if (!*field) return plx_fail_memory(b->err);
    **field = number_field(b, column);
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
    PLX_TRY(assign_list(b, b->options->group, GROUP));
    PLX_TRY(assign_list(b, b->options->ignore, IGNORED));
    PLX_TRY(assign_list(b, b->options->sequence, IGNORED));
    PLX_TRY(assign_list(b, b->options->keep, KEPT));
    for (size_t c = 0; c < b->pipeline->n_columns; c++)
        for (size_t i = 0; i < PLX_COUNT_OF(b->options->times); i++)
            if (b->options->times[i] == b->data->columns[c].info.name && b->uses[c] == FREE)
                b->uses[c] = IGNORED;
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

static bool may_mix(const builder *b) {
    return plx_keeps_partial_rows(b->pipeline) && b->options->task != PLX_TASK_REGRESSION;
}

static plx_status check_target(const builder *b, const plx_field *target) {
    const plx_column *column = &b->data->columns[target->column];
    plx_task asked = b->options->task;
    if (column->info.n_missing == b->data->n_rows)
        return plx_fail(b->err, PLX_ERR_DATA, "%s: the target column \"%.*s\" is empty", b->path,
                        PLX_QUOTED(column->info.name));
    if (column->has_strays && asked != PLX_TASK_CLASSIFICATION)
        return plx_table_refuse_word(
            b->data, target->column,
            "; name it in --missing, or for classes the column in --categorical", b->err);
    if (b->pipeline->n_targets > 1 && (column->words || asked == PLX_TASK_CLASSIFICATION) &&
        !may_mix(b))
        return plx_fail(b->err, PLX_ERR_DATA,
                        "%s: \"%.*s\" would hold classes, but a classifier takes one target "
                        "column, or one-hot columns",
                        b->path, PLX_QUOTED(column->info.name));
    return PLX_OK;
}

/* Several targets, with one 1 among 0s in each row that has any. */
static bool are_one_hot(const builder *b) {
    const plx_pipeline *pipeline = b->pipeline;
    if (pipeline->n_targets < 2 || pipeline->n_targets > PLX_MAX_CATEGORIES) return false;
    for (size_t row = 0; row < b->data->n_rows; row++) {
        size_t n_ones = 0, n_zeros = 0, n_missing = 0;
        for (size_t i = 0; i < pipeline->n_targets; i++) {
            double cell = plx_table_cell(b->data, row, pipeline->targets[i].column);
            if (b->data->columns[pipeline->targets[i].column].words) return false;
            n_ones += cell == 1;
            n_zeros += cell == 0;
            n_missing += isnan(cell) != 0;
        }
        if (n_missing < pipeline->n_targets && (n_ones != 1 || n_zeros + 1 != pipeline->n_targets))
            return false;
    }
    return true;
}

/* The classes have their columns' names, or else count from 0. */
static plx_status join_one_hot(const builder *b) {
    plx_pipeline *pipeline = b->pipeline;
    size_t count = pipeline->n_targets;
    const char **labels = (const char **)plx_arena_alloc(&pipeline->owned, count, sizeof *labels);
    plx_field *target = plx_arena_alloc(&pipeline->owned, 1, sizeof *target);
    if (!labels || !target) return plx_fail_memory(b->err);
    for (size_t i = 0; i < count; i++)
        labels[i] = plx_table_part(b->data, pipeline->targets[i].column)->has_names
                        ? pipeline->targets[i].name
                        : plx_copy_text(&pipeline->owned, plx_decimal_format((double)i).text);
    *target = (plx_field){.name = "label",
                          .column = pipeline->targets->column,
                          .scale = 1,
                          .categories = labels,
                          .n_categories = count};
    pipeline->one_hot = pipeline->targets;
    pipeline->targets = target;
    pipeline->n_targets = 1;
    pipeline->task = PLX_TASK_CLASSIFICATION;
    return PLX_OK;
}

static plx_status refuse_labels(const builder *b, const plx_column *column) {
    size_t n_labels = plx_column_label_count(column);
    size_t n_cells = b->data->n_rows - column->info.n_missing;
    if (n_labels < 12 || 4 * n_labels <= 3 * n_cells || b->options->only_converts) return PLX_OK;
    const char *example =
        plx_data_text(b->data, column->first_word_row, (size_t)(column - b->data->columns));
    return plx_fail(
        b->err, PLX_ERR_DATA,
        "%s: the target \"%.*s\" has %zu different labels in %zu rows, such as \"%.*s\"; "
        "%s, or say --task classification if they are classes",
        b->path, PLX_QUOTED(column->info.name), n_labels, n_cells,
        PLX_QUOTED(example ? example : ""),
        column->words ? "write amounts as numbers" : "say --task regression if they are amounts");
}

static plx_status detect_task(const builder *b, size_t c, plx_task *task) {
    const plx_column *column = &b->data->columns[c];
    *task = PLX_TASK_CLASSIFICATION;
    if (column->is_declared || column->type == PLX_TYPE_BOOLEAN) return PLX_OK;
    if (column->words || (column->type == PLX_TYPE_CODE && !b->options->looks_ahead))
        return refuse_labels(b, column);
    *task = b->options->looks_ahead ? PLX_TASK_REGRESSION : plx_target_task(b->data, c, b->values);
    if (!*task && b->options->only_converts) *task = PLX_TASK_CLASSIFICATION;
    if (*task) return PLX_OK;
    return plx_fail(b->err, PLX_ERR_DATA,
                    "%s: the few numbers in the target \"%.*s\" may be classes or a quantity; say "
                    "--task classification or --task regression",
                    b->path, PLX_QUOTED(column->info.name));
}

static plx_status set_classes(const builder *b, plx_field *target) {
    PLX_TRY(set_categories(b, target));
    if (target->n_categories > 1) return PLX_OK;
    return plx_fail(b->err, PLX_ERR_DATA,
                    "%s: the target \"%.*s\" is always \"%.*s\", so there is nothing to learn",
                    b->path, PLX_QUOTED(target->name), PLX_QUOTED(target->categories[0]));
}

static bool holds_bits(const builder *b, size_t c) {
    const plx_column *column = &b->data->columns[c];
    return !column->words && column->least >= 0 && column->most <= 1 &&
           plx_column_distinct(b->data, c, b->values, 2) == 2 && b->values[0] == 0 &&
           b->values[1] == 1;
}

/* Among several targets, text and what the user has declared are classes, and so are 0 and 1. If
 * all are 0 and 1, they stay the labels of a regression. */
static plx_status mix_targets(const builder *b) {
    plx_pipeline *pipeline = b->pipeline;
    size_t n_bits = 0, n_classed = 0;
    for (size_t t = 0; t < pipeline->n_targets; t++)
        n_bits += holds_bits(b, pipeline->targets[t].column);
    for (size_t t = 0; t < pipeline->n_targets; t++) {
        plx_field target = pipeline->targets[t];
        const plx_column *column = &b->data->columns[target.column];
        if (!column->words && !column->is_declared && !b->options->task &&
            (n_bits == pipeline->n_targets || !holds_bits(b, target.column)))
            continue;
        if (!column->is_declared && !b->options->task && column->words)
            PLX_TRY(refuse_labels(b, column));
        PLX_TRY(set_classes(b, &target));
        memmove(pipeline->targets + n_classed + 1, pipeline->targets + n_classed,
                (t - n_classed) * sizeof target);
        pipeline->targets[n_classed++] = target;
        pipeline->task = PLX_TASK_MIXED;
    }
    return PLX_OK;
}

static plx_status choose_task(const builder *b) {
    plx_pipeline *pipeline = b->pipeline;
    plx_task task = b->options->task;
    if (task != PLX_TASK_REGRESSION && !b->options->looks_ahead && are_one_hot(b) &&
        b->data->columns[pipeline->targets->column].info.n_missing < b->data->n_rows)
        return join_one_hot(b);
    for (size_t i = 0; i < pipeline->n_targets; i++)
        PLX_TRY(check_target(b, &pipeline->targets[i]));
    pipeline->task = pipeline->n_targets ? PLX_TASK_REGRESSION : PLX_TASK_UNSUPERVISED;
    if (pipeline->n_targets != 1) return may_mix(b) ? mix_targets(b) : PLX_OK;
    plx_field *target = pipeline->targets;
    if (!task) PLX_TRY(detect_task(b, target->column, &task));
    if (task == PLX_TASK_REGRESSION) return PLX_OK;
    pipeline->task = PLX_TASK_CLASSIFICATION;
    return set_classes(b, target);
}

/* Targets that came apart from the inputs may be among them still: under their name, or as the
 * same cells in a table with names. */
static bool repeats_target(const builder *b, size_t c) {
    const plx_data *data = b->data;
    const plx_column *column = &data->columns[c];
    size_t count;
    const plx_field *targets = plx_target_columns(b->pipeline, &count);
    if (b->options->looks_ahead || !data->parts[PLX_MAIN_PART].has_names) return false;
    for (const plx_field *target = targets; target < targets + count; target++) {
        if (target->column < b->pipeline->n_columns) continue;
        if (data->parts[PLX_TARGET_PART].has_names && !strcmp(column->info.name, target->name))
            return true;
        bool is_same = data->n_rows >= MIN_ROWS_OF_A_COPY &&
                       !column->words == !data->columns[target->column].words;
        for (size_t row = 0; is_same && row < data->n_rows; row++) {
            double x = plx_table_cell(data, row, c), y = plx_table_cell(data, row, target->column);
            is_same = isnan(x) || isnan(y) ? isnan(x) && isnan(y)
                      : column->words      ? !strcmp(plx_data_text(data, row, c),
                                                     plx_data_text(data, row, target->column))
                                           : x == y;
        }
        if (is_same) return true;
    }
    return false;
}

static const char *find_missing_category(const plx_field *field) {
    for (size_t i = 0; i < field->n_categories && !field->flags_missing; i++)
        if (!strcmp(field->categories[i], "NA") || !strcmp(field->categories[i], "None"))
            return field->categories[i];
    return NULL;
}

/* Makes the last feature a date. A constant one is taken back, unless the user keeps it. */
static plx_status add_cycles(const builder *b, plx_field *field) {
    size_t c = field->column;
    double *seconds = plx_calloc(b->data->n_rows, sizeof *seconds);
    if (!seconds) return plx_fail_memory(b->err);
    field->is_date = field->is_squashed = field->has_rank = true;
    field->date_order = plx_column_date_order(b->data, c);
    if (!field->date_order) field->date_order = b->pipeline->date_order;
    plx_error fault;
    plx_status status = plx_column_times(b->data, c, field->date_order, seconds, &fault);
    bool varies = status == PLX_OK && plx_find_cycles(seconds, b->data->n_rows, &field->cycles);
    free(seconds);
    if (status != PLX_OK)
        return plx_fail(b->err, status, "%s; or name the column in --ignore", fault.message);
    if (varies || b->uses[c] == KEPT) return PLX_OK;
    plx_tell(&b->options->listener, PLX_WARNING, "%s: left out as constant: %s", b->path,
             field->name);
    b->pipeline->n_features--;
    return PLX_OK;
}

static plx_status add_feature(const builder *b, size_t c, plx_column_kind kind) {
    const plx_column *column = &b->data->columns[c];
    plx_field *field = &b->pipeline->features[b->pipeline->n_features++];
    if (column->has_strays)
        return plx_table_refuse_word(
            b->data, c,
            "; correct it, name it in --missing, or name the column in --categorical or --ignore",
            b->err);
    *field = number_field(b, c);
    /* An empty row has no target, so only a series or an unsupervised model learns from it. */
    bool skips_empty_rows = b->pipeline->n_targets && !b->options->looks_ahead;
    field->flags_missing = column->info.n_missing > (skips_empty_rows ? b->data->n_empty_rows : 0);
    if (kind == PLX_COLUMN_DATES && b->pipeline->scaling == PLX_SCALING_RANKED)
        return add_cycles(b, field);
    bool has_codes = column->type == PLX_TYPE_CODE && kind != PLX_COLUMN_IDS;
    if (column->words || column->is_declared || has_codes) PLX_TRY(set_categories(b, field));
    field->missing_category = find_missing_category(field);
    field->is_squashed = !field->categories && b->pipeline->scaling == PLX_SCALING_RANKED;
    field->has_rank = field->is_squashed && plx_column_distinct(b->data, c, b->values, 2) > 2;
    return PLX_OK;
}

static plx_status choose_features(const builder *b) {
    static const char *const reasons[PLX_COLUMN_KINDS] = {
        [PLX_COLUMN_EMPTY] = "empty",
        [PLX_COLUMN_ONE_WORD] = "constant",
        [PLX_COLUMN_DATES] = "dates (--keep overrules this)",
        [PLX_COLUMN_IDS] = "ids or free text (--keep overrules this)",
        [PLX_COLUMN_TARGET] = "a copy of the target (--keep overrules this)"};
    char left_out[PLX_COLUMN_KINDS][400] = {""};
    size_t n_candidates = 0, n_copies = 0;
    for (size_t c = 0; b->options->looks_ahead && c < b->pipeline->n_columns; c++)
        if (b->uses[c] == TARGET) b->uses[c] = KEPT;
    for (size_t c = 0; c < b->data->n_columns; c++) {
        n_candidates += b->uses[c] == FREE || b->uses[c] == KEPT;
        n_copies += b->uses[c] == FREE && repeats_target(b, c);
    }
    for (size_t c = 0; c < b->data->n_columns; c++) {
        if (b->uses[c] != FREE && b->uses[c] != KEPT) continue;
        plx_column_kind kind;
        PLX_TRY(plx_column_classify(b->data, c, &kind, b->err));
        /* An autoencoder has no other inputs. */
        if (n_copies && n_copies < n_candidates && repeats_target(b, c)) kind = PLX_COLUMN_TARGET;
        /* The x of a curve may well count 1, 2, 3. */
        bool is_needed = b->uses[c] == KEPT || (n_candidates == 1 && !b->data->columns[c].words);
        if (b->pipeline->scaling == PLX_SCALING_RANKED) {
            if (kind != PLX_COLUMN_TARGET && plx_column_spells_dates(b->data, c))
                kind = PLX_COLUMN_DATES;
            is_needed |= kind == PLX_COLUMN_DATES;
            if (kind == PLX_COLUMN_IDS && plx_column_repeats_labels(b->data, c))
                kind = PLX_COLUMN_USEFUL;
        }
        if (kind == PLX_COLUMN_USEFUL || (is_needed && kind != PLX_COLUMN_EMPTY))
            PLX_TRY(add_feature(b, c, kind));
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
    PLX_TRY(choose_task(b));
    PLX_TRY(choose_features(b));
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
    builder b = {.pipeline = allocate(data->n_columns, 0),
                 .data = data,
                 .options = options ? options : &defaults,
                 .path = data->parts[PLX_MAIN_PART].path,
                 .targets = plx_calloc(data->n_columns, sizeof(plx_field)),
                 .uses = plx_calloc(data->n_columns, sizeof(column_use)),
                 .values = plx_calloc(PLX_MAX_CODES + 1, sizeof(double)),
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
