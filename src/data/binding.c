/* Binding a pipeline to a table: checking its cells, and looking up its categories. */
#include "core/error.h"
#include "core/names.h"
#include "data/decimal.h"
#include "data/encoding.h"
#include "data/matching.h"

enum { MOST_COPIED_FROM_ARRAYS = 32 << 20 };

typedef struct binder {
    plx_binding *binding;
    const plx_data *data;
    const char *path;
    const plx_listener *listener;
    plx_error *err;
} binder;

static int by_value(const void *a, const void *b) {
    const plx_numbered_category *x = a, *y = b;
    return (x->value > y->value) - (x->value < y->value);
}

/* A column that was text in training may hold only numbers now, and the other way round. */
static plx_status index_numbers(const binder *b, const plx_field *field, plx_source *source) {
    source->by_value =
        plx_arena_alloc(&b->binding->owned, field->n_categories, sizeof *source->by_value);
    if (!source->by_value) return plx_fail_memory(b->err);
    for (uint32_t i = 0; i < field->n_categories; i++) {
        double value;
        if (plx_decimal_parse_word(field->categories[i], &value))
            source->by_value[source->n_by_value++] = (plx_numbered_category){value, i};
    }
    qsort(source->by_value, source->n_by_value, sizeof *source->by_value, by_value);
    const plx_numbered_category *numbers = source->by_value;
    for (size_t i = 1; i < source->n_by_value && !b->data->columns[source->column].words; i++)
        if (numbers[i].value == numbers[i - 1].value)
            return plx_fail(b->err, PLX_ERR_DATA,
                            "%s: column \"%.*s\" was read as numbers, which cannot tell the "
                            "categories \"%.*s\" and \"%.*s\" apart; name it in --categorical",
                            b->path, PLX_QUOTED(field->name),
                            PLX_QUOTED(field->categories[numbers[i - 1].category]),
                            PLX_QUOTED(field->categories[numbers[i].category]));
    return PLX_OK;
}

/* A word matches a category exactly, or else but for case, or else as a number. */
static plx_status look_up_words(const binder *b, const plx_field *field, plx_source *source) {
    const plx_dictionary *words = b->data->columns[source->column].words;
    plx_dictionary exact = {0}, folded = {.ignore_case = true};
    uint32_t *of_folded = plx_calloc(field->n_categories, sizeof *of_folded);
    source->categories = plx_arena_alloc(&b->binding->owned, words->count, sizeof(uint32_t));
    bool ok = of_folded && source->categories;
    for (uint32_t i = 0; ok && i < field->n_categories; i++) {
        const char *category = field->categories[i];
        size_t n_known = folded.count;
        uint32_t number = plx_dictionary_add(&folded, category, strlen(category));
        ok = number != PLX_NO_WORD &&
             plx_dictionary_add(&exact, category, strlen(category)) != PLX_NO_WORD;
        if (ok) of_folded[number] = number == n_known ? i : PLX_UNSEEN_CLASS;
    }
    for (size_t i = 0; ok && i < words->count; i++) {
        const char *word = words->words[i];
        uint32_t number = plx_dictionary_find(&exact, word, strlen(word));
        double value;
        if (number != PLX_NO_WORD)
            source->categories[i] = number;
        else if ((number = plx_dictionary_find(&folded, word, strlen(word))) != PLX_NO_WORD)
            source->categories[i] = of_folded[number];
        else if (plx_decimal_parse_word(word, &value))
            source->categories[i] = plx_category_of_value(source, value);
        else
            source->categories[i] = PLX_UNSEEN_CLASS;
    }
    plx_dictionary_free(&exact);
    plx_dictionary_free(&folded);
    free(of_folded);
    return ok ? PLX_OK : plx_fail_memory(b->err);
}

static void warn_of_unseen(const binder *b, const plx_field *field, const plx_source *source) {
    size_t count = 0, first = 0;
    for (size_t row = b->data->n_rows; row--;)
        if (plx_category_of_cell(source, plx_table_cell(b->data, row, source->column)) ==
            PLX_UNSEEN_CLASS)
            count++, first = row;
    if (!count) return;
    plx_decimal number = plx_decimal_format(plx_table_cell(b->data, first, source->column));
    const char *word = plx_data_text(b->data, first, source->column);
    plx_tell(b->listener, PLX_WARNING,
             "%s: \"%.*s\" was not seen in training; %zu %s of \"%.*s\" "
             "%s such an unseen category",
             plx_table_place(b->data, first, source->column).text,
             PLX_QUOTED(word ? word : number.text), count, count == 1 ? "cell" : "cells",
             PLX_QUOTED(field->name), count == 1 ? "has" : "have");
}

static plx_status check_numbers(const binder *b, const plx_field *field, size_t c) {
    const plx_column *column = &b->data->columns[c];
    if (column->words && column->first_word_row != SIZE_MAX)
        return plx_table_refuse_word(b->data, c, "", b->err);
    if (column->words && column->words->count)
        return plx_fail(b->err, PLX_ERR_DATA,
                        "%s: column \"%.*s\" is needed as numbers; take it out of --categorical",
                        b->path, PLX_QUOTED(field->name));
    if (isfinite(plx_encode_number(field, column->least)) &&
        isfinite(plx_encode_number(field, column->most)))
        return PLX_OK;
    for (size_t row = 0; row < b->data->n_rows; row++) {
        double cell = plx_table_cell(b->data, row, c);
        if (!isfinite(plx_encode_number(field, cell)))
            return plx_fail(b->err, PLX_ERR_DATA,
                            "%s: found %g, expected a finite number within the range of float32",
                            plx_table_place(b->data, row, c).text, cell);
    }
    return PLX_OK;
}

static plx_status bind_fields(const binder *b, const plx_field *fields, plx_source *sources,
                              size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].categories) {
            PLX_TRY(check_numbers(b, &fields[i], sources[i].column));
            continue;
        }
        PLX_TRY(index_numbers(b, &fields[i], &sources[i]));
        if (b->data->columns[sources[i].column].words)
            PLX_TRY(look_up_words(b, &fields[i], &sources[i]));
        warn_of_unseen(b, &fields[i], &sources[i]);
    }
    for (size_t i = count; i--;) {
        if (fields[i].categories || fields[i].flags_missing) continue;
        size_t next = sources[i].column + 1;
        bool goes_on = i + 1 < count && sources[i + 1].column == next &&
                       next != b->data->parts[PLX_TARGET_PART].first_column;
        sources[i].run = 1 + (goes_on ? sources[i + 1].run : 0);
    }
    return PLX_OK;
}

static void warn_of_new_gaps(const binder *b) {
    const plx_pipeline *pipeline = b->binding->pipeline;
    char names[400] = "";
    size_t count = 0;
    for (size_t i = 0; i < pipeline->n_features; i++) {
        size_t n_missing = b->data->columns[b->binding->features[i].column].info.n_missing;
        if (!n_missing || pipeline->features[i].flags_missing) continue;
        count += n_missing;
        plx_list_append(names, sizeof names, pipeline->features[i].name);
    }
    if (count)
        plx_tell(b->listener, PLX_WARNING,
                 "%s: filled in %zu missing %s, in columns that had none in training: %s", b->path,
                 count, count == 1 ? "cell" : "cells", names);
}

static plx_status check_weights(const binder *b) {
    const plx_binding *binding = b->binding;
    if (binding->weight_column == PLX_NO_COLUMN) return PLX_OK;
    PLX_TRY(check_numbers(b, binding->pipeline->weight, binding->weight_column));
    double sum = 0;
    for (size_t i = 0; i < binding->n_rows; i++) {
        double weight = plx_table_cell(b->data, binding->rows[i], binding->weight_column);
        sum += weight;
        if (!(weight >= 0))
            return plx_fail(b->err, PLX_ERR_DATA, "%s: found %s, expected a weight of 0 or more",
                            plx_table_place(b->data, binding->rows[i], binding->weight_column).text,
                            isnan(weight) ? "nothing" : plx_decimal_format(weight).text);
    }
    return sum > 0 ? PLX_OK : plx_fail(b->err, PLX_ERR_DATA, "%s: every weight is 0", b->path);
}

static plx_status choose_rows(const binder *b) {
    plx_binding *binding = b->binding;
    size_t n_targets = binding->targets ? binding->pipeline->n_targets : 0, n_missing = 0;
    plx_place first_gap = {""};
    for (uint32_t row = 0; row < b->data->n_rows; row++) {
        if (b->data->folds && (b->data->folds[row] == b->data->fold) != b->data->is_fold_alone)
            continue;
        bool is_usable = true;
        for (size_t i = 0; i < n_targets && is_usable; i++) {
            double cell = plx_table_cell(b->data, row, binding->targets[i].column);
            if (binding->classes)
                binding->classes[row] = plx_category_of_cell(binding->targets, cell);
            is_usable = !isnan(cell);
            if (!is_usable && !n_missing++)
                first_gap = plx_table_place(b->data, row, binding->targets[i].column);
        }
        if (binding->classes && binding->classes[row] == PLX_UNSEEN_CLASS)
            binding->n_unseen_labels++;
        else if (is_usable)
            binding->rows[binding->n_rows++] = row;
    }
    if (!binding->n_rows)
        return plx_fail(b->err, PLX_ERR_DATA, "%s: no row has a target that the model knows",
                        b->path);
    if (n_missing)
        plx_tell(b->listener, PLX_WARNING, "%s: the target is missing; left out %zu such %s",
                 first_gap.text, n_missing, n_missing == 1 ? "row" : "rows");
    return PLX_OK;
}

static plx_status bind_table(const binder *b, bool with_targets) {
    plx_binding *binding = b->binding;
    const plx_pipeline *pipeline = binding->pipeline;
    const plx_part *part = &b->data->parts[PLX_MAIN_PART];
    plx_arena *arena = &binding->owned;
    binding->features = plx_arena_alloc(arena, pipeline->n_features, sizeof(plx_source));
    binding->rows = plx_arena_alloc(arena, b->data->n_rows, sizeof(uint32_t));
    if (with_targets)
        binding->targets = plx_arena_alloc(arena, pipeline->n_targets, sizeof(plx_source));
    if (with_targets && pipeline->task == PLX_TASK_CLASSIFICATION)
        binding->classes = plx_arena_alloc(arena, b->data->n_rows, sizeof(uint32_t));
    if (arena->failed) return plx_fail_memory(b->err);
    /* A copy may be as large as the cells that are in memory anyway. */
    size_t held = b->data->n_rows * part->matrix.n_columns * plx_cell_size(part->matrix.type);
    binding->most_copied = plx_max(MOST_COPIED_FROM_ARRAYS, part->is_mapped ? 0 : held);

    PLX_TRY(plx_binding_match(binding, b->err));
    PLX_TRY(bind_fields(b, pipeline->features, binding->features, pipeline->n_features));
    if (with_targets)
        PLX_TRY(bind_fields(b, pipeline->targets, binding->targets, pipeline->n_targets));
    warn_of_new_gaps(b);
    PLX_TRY(choose_rows(b));
    return check_weights(b);
}

plx_status plx_binding_create(plx_binding **out, const plx_pipeline *pipeline, const plx_data *data,
                              bool with_targets, const plx_listener *listener, plx_error *err) {
    *out = NULL;
    binder b = {plx_calloc(1, sizeof(plx_binding)), data, data->parts[PLX_MAIN_PART].path, listener,
                err};
    if (!b.binding) return plx_fail_memory(err);
    b.binding->pipeline = pipeline, b.binding->data = data;
    plx_status status = bind_table(&b, with_targets);
    if (status == PLX_OK)
        *out = b.binding;
    else
        plx_binding_destroy(b.binding);
    return status;
}

void plx_binding_destroy(plx_binding *binding) {
    if (!binding) return;
    plx_arena_free(&binding->owned);
    free(binding);
}
