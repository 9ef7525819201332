#include "data/matching.h"

#include <stdio.h>

#include "core/error.h"
#include "core/names.h"
#include "data/decimal.h"

/* A table's columns by name, exactly and but for case, so that matching takes linear time. */
typedef struct name_index {
    plx_dictionary names[2];
    size_t *columns[2]; /* by the name's number; PLX_NO_COLUMN where several share a spelling */
} name_index;

/* Without case, and with spaces as underscores. */
static const char *fold_name(const char *name, plx_text_buffer *buffer) {
    const char *folded = plx_normalize(name, PLX_FOLDED, buffer);
    for (char *at = (char *)folded; folded != name && (at = strchr(at, ' '));) *at = '_';
    return folded;
}

static bool index_names(name_index *index, const plx_data *data) {
    for (size_t way = 0; way < 2; way++) {
        plx_dictionary *names = &index->names[way];
        if (!(index->columns[way] = plx_calloc(data->n_columns, sizeof(size_t)))) return false;
        for (size_t c = 0; c < data->n_columns; c++) {
            const char *name = data->columns[c].info.name;
            size_t n_known = names->count;
            plx_text_buffer buffer;
            if (way) name = fold_name(name, &buffer);
            uint32_t number = plx_dictionary_add(names, name, strlen(name));
            if (number == PLX_NO_WORD) return false;
            if (number == n_known)
                index->columns[way][number] = c;
            else if (way == 1)
                index->columns[way][number] = PLX_NO_COLUMN;
        }
    }
    return true;
}

static size_t find_name(const name_index *index, const char *name) {
    uint32_t number = plx_dictionary_find(&index->names[0], name, strlen(name));
    if (number != PLX_NO_WORD) return index->columns[0][number];
    plx_text_buffer buffer;
    const char *folded = fold_name(name, &buffer);
    number = plx_dictionary_find(&index->names[1], folded, strlen(folded));
    return number == PLX_NO_WORD ? PLX_NO_COLUMN : index->columns[1][number];
}

static size_t n_main_columns(const plx_data *data) {
    return data->parts[PLX_MAIN_PART].matrix.n_columns;
}

static plx_status match_names(plx_binding *binding, name_index *index, plx_error *err) {
    const plx_pipeline *pipeline = binding->pipeline;
    size_t n_targets;
    const plx_field *targets = plx_target_columns(pipeline, &n_targets);
    char absent[160] = "", present[160];
    for (size_t i = 0; i < pipeline->n_features; i++) {
        const char *name = pipeline->features[i].name;
        if ((binding->features[i].column = find_name(index, name)) == PLX_NO_COLUMN)
            plx_list_append(absent, sizeof absent, name);
    }
    for (size_t i = 0; binding->targets && i < n_targets; i++)
        binding->targets[i].column = find_name(index, targets[i].name);
    if (binding->targets && pipeline->weight)
        binding->weight_column = find_name(index, pipeline->weight->name);
    if (binding->targets && pipeline->group)
        binding->group_column = find_name(index, pipeline->group->name);
    if (!*absent) return PLX_OK;
    plx_table_list_names(binding->data, present, sizeof present);
    return plx_fail(err, PLX_ERR_DATA,
                    "%s lacks columns that the model needs: %s. It has %s (if its first row is "
                    "data, say --header no)",
                    binding->data->parts[PLX_MAIN_PART].path, absent, present);
}

/* The tables that position can make sense of: the one trained on, or that less some columns. */
typedef enum arrangement { WHOLE, LESS_TARGETS, LESS_WEIGHT_TOO, INPUTS_ONLY } arrangement;

/* Where each column of the table trained on now is. Returns how many there are. */
static size_t arrange(const plx_pipeline *pipeline, arrangement how, size_t *places) {
    size_t n_targets;
    const plx_field *targets = plx_target_columns(pipeline, &n_targets);
    size_t n = pipeline->n_columns, count = 0;
    for (size_t c = 0; c < n; c++) places[c] = how == INPUTS_ONLY ? PLX_NO_COLUMN : 0;
    for (size_t i = 0; how >= LESS_TARGETS && i < n_targets; i++)
        if (targets[i].column < n) places[targets[i].column] = PLX_NO_COLUMN;
    if (how >= LESS_WEIGHT_TOO && pipeline->weight && pipeline->weight->column < n)
        places[pipeline->weight->column] = PLX_NO_COLUMN;
    for (size_t i = 0; i < pipeline->n_features; i++) places[pipeline->features[i].column] = 0;
    for (size_t c = 0; c < n; c++)
        if (places[c] != PLX_NO_COLUMN) places[c] = count++;
    return count;
}

/* Targets that came from a labels file may now follow the inputs in one table. */
static size_t place_of(const plx_binding *binding, const size_t *places, size_t n_placed,
                       const plx_field *field) {
    size_t n = binding->pipeline->n_columns;
    size_t place = field->column < n ? places[field->column] : n_placed + field->column - n;
    return place < binding->data->n_columns ? place : PLX_NO_COLUMN;
}

/* Row names count as a column only if nothing else fits. */
static bool skips_index(const plx_binding *binding, size_t *places, size_t n_appended) {
    const plx_pipeline *pipeline = binding->pipeline;
    size_t width = n_main_columns(binding->data) - 1;
    if (!binding->data->has_index) return false;
    for (arrangement how = WHOLE; how <= INPUTS_ONLY; how++)
        if (arrange(pipeline, how, places) == width) return true;
    return pipeline->n_columns + n_appended == width;
}

static plx_status match_positions(plx_binding *binding, size_t *places, plx_error *err) {
    const plx_pipeline *pipeline = binding->pipeline;
    size_t n_targets;
    const plx_field *targets = plx_target_columns(pipeline, &n_targets);
    const plx_data *data = binding->data;
    size_t width = n_main_columns(data), n_appended = 0, n_placed;
    for (size_t i = 0; i < n_targets; i++) n_appended += targets[i].column >= pipeline->n_columns;
    size_t first = skips_index(binding, places, n_appended);
    width -= first;
    for (arrangement how = WHOLE;; how++) {
        n_placed = arrange(pipeline, how, places);
        if (n_placed == width || (how == WHOLE && n_placed + n_appended == width)) break;
        if (how == INPUTS_ONLY)
            return plx_fail(err, PLX_ERR_DATA,
                            "%s has %zu columns, which are matched by position; expected the "
                            "model's %zu inputs, or %zu columns with the targets",
                            data->parts[PLX_MAIN_PART].path, width, pipeline->n_features,
                            pipeline->n_columns + n_appended);
    }
    for (size_t c = 0; c < pipeline->n_columns; c++)
        if (places[c] != PLX_NO_COLUMN) places[c] += first;
    n_placed += first;
    for (size_t i = 0; i < pipeline->n_features; i++)
        binding->features[i].column = places[pipeline->features[i].column];
    for (size_t i = 0; binding->targets && i < n_targets; i++)
        binding->targets[i].column = place_of(binding, places, n_placed, &targets[i]);
    if (binding->targets && pipeline->weight)
        binding->weight_column = place_of(binding, places, n_placed, pipeline->weight);
    if (binding->targets && pipeline->group)
        binding->group_column = place_of(binding, places, n_placed, pipeline->group);
    return PLX_OK;
}

/* A labels file of the right width supplies the targets that are not already found in it. */
static plx_status complete_targets(plx_binding *binding, plx_error *err) {
    const plx_pipeline *pipeline = binding->pipeline;
    size_t n_targets;
    const plx_field *targets = plx_target_columns(pipeline, &n_targets);
    size_t first_own = n_main_columns(binding->data), n_own = binding->data->n_columns - first_own;
    bool takes_own = false;
    for (size_t i = 0; i < n_targets && n_own == n_targets; i++) {
        size_t column = binding->targets[i].column;
        takes_own |= column == PLX_NO_COLUMN ||
                     (column < first_own && targets[i].column >= pipeline->n_columns);
    }
    for (size_t i = 0; i < n_targets; i++) {
        if (takes_own) binding->targets[i].column = first_own + i;
        if (binding->targets[i].column == PLX_NO_COLUMN)
            return plx_fail(err, PLX_ERR_DATA,
                            "%s lacks the target column \"%.*s\"; add it, or give --labels a file "
                            "of %zu column%s",
                            binding->data->parts[PLX_MAIN_PART].path, PLX_QUOTED(targets[i].name),
                            n_targets, n_targets == 1 ? "" : "s");
    }
    return PLX_OK;
}

/* pandas calls the columns of a bare array 0, 1, 2 and so on. Beside other names, those are none.
 */
static bool goes_by_name(const plx_binding *binding, const name_index *index) {
    const plx_pipeline *pipeline = binding->pipeline;
    bool counts_columns = true;
    for (size_t i = 0; i < pipeline->n_features; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", pipeline->features[i].column);
        counts_columns &= strcmp(number, pipeline->features[i].name) == 0;
        if (find_name(index, pipeline->features[i].name) != PLX_NO_COLUMN) return true;
    }
    /* A text file has --header for this. */
    return binding->data->parts[PLX_MAIN_PART].lines ||
           (!counts_columns && !plx_table_counts_columns(binding->data));
}

/* Names such as 2019 pass for a row in a file that was opened without the model. */
static plx_status refuse_lost_header(const plx_binding *binding, plx_error *err) {
    const plx_pipeline *pipeline = binding->pipeline;
    const plx_data *data = binding->data;
    const plx_part *part = &data->parts[PLX_MAIN_PART];
    if (!data->is_header_guessed || !pipeline->has_names || part->has_names) return PLX_OK;
    for (size_t i = 0; i < pipeline->n_features; i++) {
        double name;
        size_t c = 0;
        if (!plx_decimal_parse_word(pipeline->features[i].name, &name)) return PLX_OK;
        while (c < data->n_columns && plx_data_number(data, 0, c) != name) c++;
        if (c == data->n_columns) return PLX_OK;
    }
    return plx_fail(err, PLX_ERR_DATA,
                    "%s: the first row holds the model's names, but was read as data; open the "
                    "file for the model, or say whether it has a header",
                    part->path);
}

plx_status plx_binding_match(plx_binding *binding, plx_error *err) {
    PLX_TRY(refuse_lost_header(binding, err));
    name_index index = {0};
    size_t *places = plx_calloc(binding->pipeline->n_columns, sizeof *places);
    bool has_names = binding->pipeline->has_names && binding->data->parts[PLX_MAIN_PART].has_names;
    binding->weight_column = binding->group_column = PLX_NO_COLUMN;
    plx_status status =
        !places || (has_names && !index_names(&index, binding->data)) ? plx_fail_memory(err)
        : has_names && goes_by_name(binding, &index) ? match_names(binding, &index, err)
                                                     : match_positions(binding, places, err);
    for (size_t way = 0; way < 2; way++) {
        plx_dictionary_free(&index.names[way]);
        free(index.columns[way]);
    }
    free(places);
    return status == PLX_OK && binding->targets ? complete_targets(binding, err) : status;
}

static void mark_needs(const plx_field *fields, const plx_source *sources, size_t count,
                       plx_column_need *needs) {
    for (size_t i = 0; i < count; i++)
        if (needs[sources[i].column] != PLX_NEED_CATEGORIES)
            needs[sources[i].column] =
                fields[i].categories ? PLX_NEED_CATEGORIES : PLX_NEED_NUMBERS;
}

plx_status plx_pipeline_needs(const plx_pipeline *pipeline, const plx_data *data, bool with_targets,
                              bool skips_unused, plx_column_need *needs, plx_error *err) {
    size_t n_targets;
    const plx_field *targets = plx_target_columns(pipeline, &n_targets);
    plx_source *sources = plx_calloc(pipeline->n_features + n_targets, sizeof *sources);
    if (!sources) return plx_fail_memory(err);
    plx_binding binding = {.pipeline = pipeline,
                           .data = data,
                           .features = sources,
                           .targets = with_targets ? sources + pipeline->n_features : NULL};
    plx_status status = plx_binding_match(&binding, NULL);
    if (status == PLX_ERR_DATA && with_targets) {
        binding.targets = NULL;
        status = plx_binding_match(&binding, NULL);
    }
    for (size_t c = 0; status == PLX_OK && skips_unused && c < data->n_columns; c++)
        needs[c] = c == binding.weight_column  ? PLX_NEED_NUMBERS
                   : c == binding.group_column ? PLX_NEED_ANY
                                               : PLX_NEED_NOTHING;
    if (status == PLX_OK) mark_needs(pipeline->features, sources, pipeline->n_features, needs);
    if (status == PLX_OK && binding.targets) mark_needs(targets, binding.targets, n_targets, needs);
    free(sources);
    return status == PLX_ERR_MEMORY ? plx_fail_memory(err) : PLX_OK;
}
