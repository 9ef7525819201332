#include "data/matching.h"

#include "core/error.h"
#include "core/names.h"

/* A table's columns by name, exactly and but for case, so that matching takes linear time. */
typedef struct name_index {
    plx_dictionary names[2];
    size_t *columns[2]; /* by the name's number; PLX_NO_COLUMN where several share a spelling */
    bool out_of_memory;
} name_index;

static bool index_names(name_index *index, const plx_data *data) {
    for (size_t way = 0; way < 2; way++) {
        plx_dictionary *names = &index->names[way];
        if (!(index->columns[way] = plx_calloc(data->n_columns, sizeof(size_t)))) return false;
        for (size_t c = 0; c < data->n_columns; c++) {
            const char *name = data->columns[c].info.name;
            size_t n_known = names->count;
            char *lower = way ? plx_lower_case(name) : NULL;
            if (way && !(name = lower)) return false;
            uint32_t number = plx_dictionary_add(names, name, strlen(name));
            free(lower);
            if (number == PLX_NO_WORD) return false;
            if (number == n_known)
                index->columns[way][number] = c;
            else if (way == 1)
                index->columns[way][number] = PLX_NO_COLUMN;
        }
    }
    return true;
}

static size_t find_name(name_index *index, const char *name) {
    uint32_t number = plx_dictionary_find(&index->names[0], name, strlen(name));
    if (number != PLX_NO_WORD) return index->columns[0][number];
    char *lower = plx_lower_case(name);
    index->out_of_memory |= !lower;
    if (lower) number = plx_dictionary_find(&index->names[1], lower, strlen(lower));
    free(lower);
    return number == PLX_NO_WORD ? PLX_NO_COLUMN : index->columns[1][number];
}

static size_t n_main_columns(const plx_data *data) {
    return data->parts[PLX_MAIN_PART].matrix.n_columns;
}

static plx_status match_names(plx_binding *binding, name_index *index, plx_error *err) {
    const plx_pipeline *pipeline = binding->pipeline;
    char absent[160] = "", present[160];
    for (size_t i = 0; i < pipeline->n_features; i++) {
        const char *name = pipeline->features[i].name;
        if ((binding->features[i].column = find_name(index, name)) == PLX_NO_COLUMN)
            plx_list_append(absent, sizeof absent, name);
    }
    for (size_t i = 0; binding->targets && i < pipeline->n_targets; i++)
        binding->targets[i].column = find_name(index, pipeline->targets[i].name);
    if (binding->targets && pipeline->weight)
        binding->weight_column = find_name(index, pipeline->weight->name);
    if (index->out_of_memory) return plx_fail_memory(err);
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
    size_t n = pipeline->n_columns, count = 0;
    for (size_t c = 0; c < n; c++) places[c] = how == INPUTS_ONLY ? PLX_NO_COLUMN : 0;
    for (size_t i = 0; how >= LESS_TARGETS && i < pipeline->n_targets; i++)
        if (pipeline->targets[i].column < n) places[pipeline->targets[i].column] = PLX_NO_COLUMN;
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
    const plx_data *data = binding->data;
    size_t width = n_main_columns(data), n_appended = 0, n_placed;
    for (size_t i = 0; i < pipeline->n_targets; i++)
        n_appended += pipeline->targets[i].column >= pipeline->n_columns;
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
    for (size_t i = 0; binding->targets && i < pipeline->n_targets; i++)
        binding->targets[i].column = place_of(binding, places, n_placed, &pipeline->targets[i]);
    if (binding->targets && pipeline->weight)
        binding->weight_column = place_of(binding, places, n_placed, pipeline->weight);
    return PLX_OK;
}

/* A labels file of the right width supplies the targets that are not already found in it. */
static plx_status complete_targets(plx_binding *binding, plx_error *err) {
    const plx_pipeline *pipeline = binding->pipeline;
    size_t first_own = n_main_columns(binding->data), n_own = binding->data->n_columns - first_own;
    bool takes_own = false;
    for (size_t i = 0; i < pipeline->n_targets && n_own == pipeline->n_targets; i++) {
        size_t column = binding->targets[i].column;
        takes_own |= column == PLX_NO_COLUMN ||
                     (column < first_own && pipeline->targets[i].column >= pipeline->n_columns);
    }
    for (size_t i = 0; i < pipeline->n_targets; i++) {
        if (takes_own) binding->targets[i].column = first_own + i;
        if (binding->targets[i].column == PLX_NO_COLUMN)
            return plx_fail(err, PLX_ERR_DATA,
                            "%s lacks the target column \"%.*s\"; add it, or give --labels a file "
                            "of %zu column%s",
                            binding->data->parts[PLX_MAIN_PART].path,
                            PLX_QUOTED(pipeline->targets[i].name), pipeline->n_targets,
                            pipeline->n_targets == 1 ? "" : "s");
    }
    return PLX_OK;
}

plx_status plx_binding_match(plx_binding *binding, plx_error *err) {
    plx_status status;
    binding->weight_column = PLX_NO_COLUMN;
    if (binding->pipeline->has_names && binding->data->parts[PLX_MAIN_PART].has_names) {
        name_index index = {0};
        status = index_names(&index, binding->data) ? match_names(binding, &index, err)
                                                    : plx_fail_memory(err);
        for (size_t way = 0; way < 2; way++) {
            plx_dictionary_free(&index.names[way]);
            free(index.columns[way]);
        }
    } else {
        size_t *places = plx_calloc(binding->pipeline->n_columns, sizeof *places);
        status = places ? match_positions(binding, places, err) : plx_fail_memory(err);
        free(places);
    }
    return status == PLX_OK && binding->targets ? complete_targets(binding, err) : status;
}
