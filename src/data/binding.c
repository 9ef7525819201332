/* Binding a pipeline to a table: checking its cells, and reading each of its spellings once. */
#include "core/error.h"
#include "data/dates.h"
#include "data/decimal.h"
#include "data/encoding.h"
#include "data/findings.h"
#include "data/groups.h"
#include "data/matching.h"
#include "data/targets.h"

enum { MAX_COPIED_FROM_ARRAYS = 32 << 20 };

typedef struct binder {
    plx_binding *binding;
    const plx_data *data;
    const char *path;
    plx_binding_use use;
    plx_findings *findings;
    plx_error *err;
} binder;

/* The table was read without the model, and its numbers could be read either way. */
static bool has_wrong_decimal_mark(const binder *b) {
    const plx_notation *known = &b->binding->pipeline->notation;
    return b->data->is_point_guessed && known->has_thousands &&
           known->point != b->data->notation.point;
}

static plx_status refuse_spelling(const binder *b, size_t c, const char *word) {
    size_t row = 0;
    while (row < b->data->n_rows && plx_table_spelling(b->data, row, c) != word) row++;
    if (row == b->data->n_rows) return PLX_OK; /* it was in a row that the reader left out */
    return plx_fail(b->err, PLX_ERR_DATA, "%s: found \"%.*s\", expected a number",
                    plx_table_place(b->data, row, c).text, PLX_QUOTED(word));
}

static plx_status read_spellings(const binder *b, const plx_field *field, plx_source *source) {
    const plx_column *column = &b->data->columns[source->column];
    const plx_dictionary *found = column->spellings ? column->spellings : column->words;
    const plx_notation *known = &b->binding->pipeline->notation;
    char point = plx_table_point(b->data);
    if (has_wrong_decimal_mark(b)) point = known->point;
    source->values = plx_arena_alloc(&b->binding->owned, found->count, sizeof *source->values);
    if (!source->values) return plx_fail_memory(b->err);
    for (size_t i = 0; i < found->count; i++) {
        const char *word = found->words[i];
        bool is_read = plx_read_text(known, field, word, point, &source->values[i]);
        /* The table may have been given marks of its own. */
        bool is_known = is_read && field->categories && source->values[i] >= 0;
        if (!is_known && plx_mark_of(&b->data->notation, word, strlen(word)) == PLX_MARK_ANYWHERE)
            source->values[i] = plx_read_number(known, field, NAN);
        else if (!is_read)
            PLX_TRY(refuse_spelling(b, source->column, word));
    }
    return PLX_OK;
}

static bool is_ordinary(const plx_field *field, double value) {
    return isfinite(plx_encode_number(field, value)) && !plx_is_out_of_range(field, value) &&
           !plx_is_clipped(field, value);
}

static plx_status check_cells(const binder *b, const plx_field *field, const plx_source *source,
                              bool is_input) {
    const plx_data *data = b->data;
    size_t c = source->column;
    const plx_column *column = &data->columns[c];
    bool counts_missing = is_input && !field->flags_missing;
    if (!field->categories && !source->values && !source->times &&
        is_ordinary(field, column->least) && is_ordinary(field, column->most) &&
        !(counts_missing && column->info.n_missing))
        return PLX_OK;
    for (size_t row = 0; row < data->n_rows; row++) {
        double value = plx_source_value(b->binding, field, source, row);
        if (isnan(value) && counts_missing)
            plx_findings_add(b->findings, PLX_FOUND_FILLED, field, data, row, c);
        if (field->categories && value == PLX_UNSEEN && !field->is_partial)
            plx_findings_add(b->findings, PLX_FOUND_UNSEEN, field, data, row, c);
        if (field->categories && value == PLX_AMBIGUOUS)
            return plx_fail(b->err, PLX_ERR_DATA,
                            "%s: the number %g does not tell apart the categories that spell it; "
                            "give the column as text, or name it in --categorical",
                            plx_table_place(data, row, c).text, plx_table_cell(data, row, c));
        if (field->categories) continue;
        if (!isfinite(plx_encode_number(field, value)))
            return plx_fail(b->err, PLX_ERR_DATA,
                            "%s: found %g, expected a finite number within the range of float32",
                            plx_table_place(data, row, c).text, value);
        if (plx_is_clipped(field, value))
            plx_findings_add(b->findings, PLX_FOUND_CLIPPED, field, data, row, c);
        else if (plx_is_out_of_range(field, value))
            plx_findings_add(b->findings, PLX_FOUND_OUT_OF_RANGE, field, data, row, c);
    }
    return PLX_OK;
}

/* Scores and weights read a number straight from its cell. */
static plx_status need_numbers(const binder *b, const plx_field *field, size_t c) {
    const plx_column *column = &b->data->columns[c];
    if (!column->words || !column->words->count) return PLX_OK;
    if (!column->is_declared || column->has_words)
        return plx_table_refuse_word(b->data, c, "", b->err);
    return plx_fail(b->err, PLX_ERR_DATA,
                    "%s: column \"%.*s\" is needed as numbers; take it out of --categorical",
                    b->path, PLX_QUOTED(field->name));
}

/* The model's order holds unless the user gives one, so all batches of a stream read alike. */
static plx_status read_times(const binder *b, const plx_field *field, plx_source *source) {
    plx_data ordered = *b->data;
    if (!ordered.date_order) ordered.date_order = field->date_order;
    source->times = plx_arena_alloc(&b->binding->owned, ordered.n_rows, sizeof *source->times);
    if (!source->times) return plx_fail_memory(b->err);
    PLX_TRY(plx_column_times(&ordered, source->column, PLX_DATE_ORDER_DETECT, field->zone,
                             source->times, NULL, b->err));
    return check_cells(b, field, source, true);
}

static plx_status bind_field(const binder *b, const plx_field *field, plx_source *source,
                             bool is_input) {
    const plx_column *column = &b->data->columns[source->column];
    if (field->is_date) return read_times(b, field, source);
    bool is_spelled = column->words || column->spellings;
    if (!field->categories && !is_input) PLX_TRY(need_numbers(b, field, source->column));
    if (b->data->is_for_model && column->dash_row && !field->categories)
        plx_findings_add(b->findings, PLX_FOUND_DASH, field, b->data, column->dash_row - 1,
                         source->column);
    bool cells_are_values = !field->categories && !column->words &&
                            column->type != PLX_TYPE_BOOLEAN && !has_wrong_decimal_mark(b);
    if (is_spelled && !cells_are_values) PLX_TRY(read_spellings(b, field, source));
    return check_cells(b, field, source, is_input);
}

static plx_status bind_fields(const binder *b, const plx_field *fields, plx_source *sources,
                              size_t count, bool are_inputs) {
    for (size_t i = 0; i < count; i++) PLX_TRY(bind_field(b, &fields[i], &sources[i], are_inputs));
    for (size_t i = b->binding->pipeline->notation.n_mark_values ? 0 : count; i--;) {
        if (fields[i].categories || fields[i].flags_missing || fields[i].is_squashed ||
            fields[i].is_integer || sources[i].values)
            continue;
        size_t next = sources[i].column + 1;
        bool goes_on = i + 1 < count && sources[i + 1].column == next &&
                       next != b->data->parts[PLX_TARGET_PART].first_column;
        sources[i].run = 1 + (goes_on ? sources[i + 1].run : 0);
    }
    return PLX_OK;
}

static plx_status check_weights(const binder *b) {
    const plx_binding *binding = b->binding;
    if (binding->weight_column == PLX_NO_COLUMN || b->use == PLX_BIND_SCORED_BATCH) return PLX_OK;
    plx_source source = {.column = binding->weight_column};
    PLX_TRY(bind_field(b, binding->pipeline->weight, &source, false));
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

static plx_status read_class(const binder *b, size_t row) {
    plx_binding *binding = b->binding;
    const plx_pipeline *pipeline = binding->pipeline;
    if (!pipeline->one_hot) {
        double value = plx_source_value(binding, pipeline->targets, binding->targets, row);
        binding->classes[row] = value < 0 ? PLX_UNSEEN_CLASS : (uint32_t)value;
        return PLX_OK;
    }
    size_t n_ones = 0, n_zeros = 0;
    for (uint32_t k = 0; k < pipeline->n_outputs; k++) {
        double value = plx_source_value(binding, &pipeline->one_hot[k], &binding->targets[k], row);
        n_zeros += value == 0;
        n_ones += value == 1;
        if (value == 1) binding->classes[row] = k;
    }
    if (n_ones == 1 && n_zeros + 1 == pipeline->n_outputs) return PLX_OK;
    return plx_fail(b->err, PLX_ERR_DATA, "%s: expected the row's targets to be one 1 among 0s",
                    plx_table_place(b->data, row, binding->targets->column).text);
}

static bool has_usable_targets(const binder *b, const plx_limits *limits, size_t row) {
    const plx_binding *binding = b->binding;
    size_t count, n_missing = 0;
    const plx_field *fields = plx_target_columns(binding->pipeline, &count);
    for (size_t i = 0; binding->targets && i < count; i++) {
        double value = plx_source_value(binding, &fields[i], &binding->targets[i], row);
        if (value >= limits[i].low && value <= limits[i].high) continue;
        if (isnan(value) && plx_keeps_partial_rows(binding->pipeline) && ++n_missing < count)
            continue;
        /* A score of the user's rows hides no error. */
        plx_finding_kind kind = isnan(value) ? PLX_FOUND_NO_TARGET
                                : b->use == PLX_BIND_LEARNED || b->data->folds
                                    ? PLX_FOUND_OUTLIER
                                    : PLX_FOUND_SCORED_OUTLIER;
        plx_findings_add(b->findings, kind, &fields[i], b->data, row, binding->targets[i].column);
        if (kind != PLX_FOUND_SCORED_OUTLIER) return false;
    }
    return true;
}

static plx_status choose_rows(const binder *b) {
    plx_binding *binding = b->binding;
    const plx_pipeline *pipeline = binding->pipeline;
    size_t count;
    plx_target_columns(pipeline, &count);
    plx_limits *limits = plx_arena_alloc(&binding->owned, count, sizeof *limits);
    if (!limits) return plx_fail_memory(b->err);
    for (size_t i = 0; binding->targets && i < count; i++) {
        limits[i] = (plx_limits){-INFINITY, INFINITY};
        if (!binding->classes && !pipeline->targets[i].categories && !pipeline->has_local_scale &&
            pipeline->scaling != PLX_SCALING_NONE && b->use != PLX_BIND_SCORED_BATCH)
            PLX_TRY(plx_target_limits(b->data, binding->targets[i].column, &limits[i], b->err));
    }
    for (uint32_t row = 0; row < b->data->n_rows; row++) {
        if (b->data->folds && (b->data->folds[row] == b->data->fold) != b->data->is_fold_alone)
            continue;
        if (binding->classes) binding->classes[row] = PLX_MISSING_CLASS;
        if (!has_usable_targets(b, limits, row)) continue;
        if (binding->targets && binding->classes) PLX_TRY(read_class(b, row));
        if (binding->classes && binding->classes[row] == PLX_UNSEEN_CLASS)
            binding->n_unseen_labels++;
        else
            binding->rows[binding->n_rows++] = row;
    }
    if (binding->n_rows || b->use == PLX_BIND_SCORED_BATCH) return PLX_OK;
    return plx_fail(b->err, PLX_ERR_DATA, "%s: no row has a target that the model knows", b->path);
}

static plx_status bind_table(const binder *b) {
    plx_binding *binding = b->binding;
    const plx_pipeline *pipeline = binding->pipeline;
    const plx_part *part = &b->data->parts[PLX_MAIN_PART];
    plx_arena *arena = &binding->owned;
    size_t n_targets;
    const plx_field *targets = plx_target_columns(pipeline, &n_targets);
    bool with_targets = b->use != PLX_BIND_INPUTS;
    binding->features = plx_arena_alloc(arena, pipeline->n_features, sizeof(plx_source));
    binding->rows = plx_arena_alloc(arena, b->data->n_rows, sizeof(uint32_t));
    if (with_targets) binding->targets = plx_arena_alloc(arena, n_targets, sizeof(plx_source));
    if (with_targets && pipeline->task == PLX_TASK_CLASSIFICATION)
        binding->classes = plx_arena_alloc(arena, b->data->n_rows, sizeof(uint32_t));
    if (arena->failed) return plx_fail_memory(b->err);
    /* A copy may be as large as the cells that are in memory anyway. */
    size_t held = b->data->n_rows * part->matrix.n_columns * plx_cell_size(part->matrix.type);
    binding->most_copied = plx_max(MAX_COPIED_FROM_ARRAYS, part->is_mapped ? 0 : held);

    PLX_TRY(plx_binding_match(binding, b->err));
    if (has_wrong_decimal_mark(b) && part->lines)
        return plx_fail(b->err, PLX_ERR_DATA,
                        "%s was read with '%c' as its decimal mark, which it does not settle, but "
                        "the model's table had '%c'; open it with that mark, or for the model",
                        b->path, b->data->notation.point, pipeline->notation.point);
    PLX_TRY(bind_fields(b, pipeline->features, binding->features, pipeline->n_features, true));
    if (with_targets) PLX_TRY(bind_fields(b, targets, binding->targets, n_targets, false));
    PLX_TRY(choose_rows(b));
    if (b->use == PLX_BIND_LEARNED && binding->group_column != PLX_NO_COLUMN)
        PLX_TRY(plx_binding_group(binding, b->err));
    return check_weights(b);
}

plx_status plx_binding_create_for(plx_binding **out, const plx_pipeline *pipeline,
                                  const plx_data *data, plx_binding_use use, plx_findings *findings,
                                  plx_error *err) {
    *out = NULL;
    binder b = {.binding = plx_calloc(1, sizeof(plx_binding)),
                .data = data,
                .path = data->parts[PLX_MAIN_PART].path,
                .use = use,
                .findings = findings,
                .err = err};
    if (!b.binding) return plx_fail_memory(err);
    b.binding->pipeline = pipeline;
    b.binding->data = data;
    plx_status status = bind_table(&b);
    if (status == PLX_OK)
        *out = b.binding;
    else
        plx_binding_destroy(b.binding);
    return status;
}

plx_status plx_binding_create(plx_binding **out, const plx_pipeline *pipeline, const plx_data *data,
                              bool with_targets, const plx_listener *listener, plx_error *err) {
    plx_findings findings = {0};
    plx_status status = plx_binding_create_for(
        out, pipeline, data, with_targets ? PLX_BIND_LEARNED : PLX_BIND_INPUTS, &findings, err);
    plx_findings_tell(&findings, listener);
    return status;
}

void plx_binding_destroy(plx_binding *binding) {
    if (!binding) return;
    plx_arena_free(&binding->owned);
    free(binding);
}
