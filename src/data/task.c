/* A new pipeline's task, and its targets' classes. */
#include "core/error.h"
#include "data/builder.h"
#include "data/column_kinds.h"
#include "data/decimal.h"
#include "data/targets.h"

static bool may_mix(const plx_builder *b) {
    return plx_keeps_partial_rows(b->pipeline) && b->options->task != PLX_TASK_REGRESSION;
}

static plx_status check_target(const plx_builder *b, const plx_field *target) {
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
static bool are_one_hot(const plx_builder *b) {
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
static plx_status join_one_hot(const plx_builder *b) {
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

static plx_status refuse_labels(const plx_builder *b, const plx_column *column) {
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

static plx_status detect_task(const plx_builder *b, size_t c, plx_task *task) {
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

static plx_status set_classes(const plx_builder *b, plx_field *target) {
    PLX_TRY(plx_set_categories(b, target));
    if (target->n_categories > 1) return PLX_OK;
    return plx_fail(b->err, PLX_ERR_DATA,
                    "%s: the target \"%.*s\" is always \"%.*s\", so there is nothing to learn",
                    b->path, PLX_QUOTED(target->name), PLX_QUOTED(target->categories[0]));
}

static bool holds_bits(const plx_builder *b, size_t c) {
    const plx_column *column = &b->data->columns[c];
    return !column->words && column->least >= 0 && column->most <= 1 &&
           plx_column_distinct(b->data, c, b->values, 2) == 2 && b->values[0] == 0 &&
           b->values[1] == 1;
}

/* Among several targets, text and what the user has declared are classes, and so are 0 and 1. If
 * all are 0 and 1, they stay the labels of a regression. */
static plx_status mix_targets(const plx_builder *b) {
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

plx_status plx_choose_task(const plx_builder *b) {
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
