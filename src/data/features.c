/* Which columns become a new pipeline's inputs, and as what. */
#include "core/error.h"
#include "core/names.h"
#include "data/builder.h"
#include "data/column_kinds.h"
#include "data/dates.h"

enum { MIN_ROWS_OF_A_COPY = 20 }; /* fewer may equal the target by chance */

/* Targets that came apart from the inputs may be among them still: under their name, or as the
 * same cells in a table with names. */
static bool repeats_target(const plx_builder *b, size_t c) {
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
static plx_status add_cycles(const plx_builder *b, plx_field *field) {
    size_t c = field->column;
    double *seconds = plx_calloc(b->data->n_rows, sizeof *seconds);
    if (!seconds) return plx_fail_memory(b->err);
    field->is_date = field->is_squashed = field->has_rank = true;
    field->date_order = plx_column_date_order(b->data, c);
    if (!field->date_order) field->date_order = b->pipeline->date_order;
    field->zone = plx_column_zone(b->data, c);
    plx_error fault;
    plx_status status =
        plx_column_times(b->data, c, field->date_order, field->zone, seconds, NULL, &fault);
    bool varies = status == PLX_OK && plx_find_cycles(seconds, b->data->n_rows, &field->cycles);
    free(seconds);
    if (status != PLX_OK)
        return plx_fail(b->err, status, "%s; or name the column in --ignore", fault.message);
    if (varies || b->uses[c] == PLX_USE_KEPT) return PLX_OK;
    plx_tell(&b->options->listener, PLX_WARNING, "%s: left out as constant: %s", b->path,
             field->name);
    b->pipeline->n_features--;
    return PLX_OK;
}

static plx_status add_feature(const plx_builder *b, size_t c, plx_column_kind kind) {
    const plx_column *column = &b->data->columns[c];
    plx_field *field = &b->pipeline->features[b->pipeline->n_features++];
    if (column->has_strays)
        return plx_table_refuse_word(
            b->data, c,
            "; correct it, name it in --missing, or name the column in --categorical or --ignore",
            b->err);
    *field = plx_number_field(b, c);
    /* An empty row has no target, so only a series or an unsupervised model learns from it. */
    bool skips_empty_rows = b->pipeline->n_targets && !b->options->looks_ahead;
    field->flags_missing = column->info.n_missing > (skips_empty_rows ? b->data->n_empty_rows : 0);
    if (kind == PLX_COLUMN_DATES && b->pipeline->scaling == PLX_SCALING_RANKED)
        return add_cycles(b, field);
    bool has_codes = column->type == PLX_TYPE_CODE && kind != PLX_COLUMN_IDS;
    if (column->words || column->is_declared || has_codes) PLX_TRY(plx_set_categories(b, field));
    field->missing_category = find_missing_category(field);
    field->is_squashed = !field->categories && b->pipeline->scaling == PLX_SCALING_RANKED;
    field->has_rank = field->is_squashed && plx_column_distinct(b->data, c, b->values, 2) > 2;
    return PLX_OK;
}

plx_status plx_choose_features(const plx_builder *b) {
    static const char *const reasons[PLX_COLUMN_KINDS] = {
        [PLX_COLUMN_EMPTY] = "empty",
        [PLX_COLUMN_ONE_WORD] = "constant",
        [PLX_COLUMN_DATES] = "dates (--keep overrules this)",
        [PLX_COLUMN_IDS] = "ids or free text (--keep overrules this)",
        [PLX_COLUMN_TARGET] = "a copy of the target (--keep overrules this)"};
    char left_out[PLX_COLUMN_KINDS][400] = {""};
    size_t n_candidates = 0, n_copies = 0;
    for (size_t c = 0; b->options->looks_ahead && c < b->pipeline->n_columns; c++)
        if (b->uses[c] == PLX_USE_TARGET) b->uses[c] = PLX_USE_KEPT;
    for (size_t c = 0; c < b->data->n_columns; c++) {
        n_candidates += b->uses[c] == PLX_USE_FREE || b->uses[c] == PLX_USE_KEPT;
        n_copies += b->uses[c] == PLX_USE_FREE && repeats_target(b, c);
    }
    for (size_t c = 0; c < b->data->n_columns; c++) {
        if (b->uses[c] != PLX_USE_FREE && b->uses[c] != PLX_USE_KEPT) continue;
        plx_column_kind kind;
        PLX_TRY(plx_column_classify(b->data, c, &kind, b->err));
        /* An autoencoder has no other inputs. */
        if (n_copies && n_copies < n_candidates && repeats_target(b, c)) kind = PLX_COLUMN_TARGET;
        /* The x of a curve may well count 1, 2, 3. */
        bool is_needed =
            b->uses[c] == PLX_USE_KEPT || (n_candidates == 1 && !b->data->columns[c].words);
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
