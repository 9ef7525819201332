/* A table as a .pat file. A text column becomes a 0 or 1 for each of its words, in byte order. */
#include <math.h>

#include "core/names.h"
#include "data/table.h"
#include "formats/output.h"
#include "formats/snns/set.h"
#include "formats/snns/writing.h"
#include "formats/writers.h"

typedef struct placed_column {
    size_t side, first;
    uint32_t *ranks; /* of a text column's words */
} placed_column;

typedef struct layout {
    placed_column *columns;
    size_t widths[PLX_SNNS_N_SIDES];
    plx_arena arena;
} layout;

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static plx_status place_column(layout *plan, const plx_data *data, size_t c, size_t side,
                               const plx_listener *listener, plx_error *err) {
    const plx_dictionary *words = data->columns[c].words;
    placed_column *column = &plan->columns[c];
    char list[200] = "";
    *column = (placed_column){side, plan->widths[side], NULL};
    plan->widths[side] += words ? words->count : 1;
    if (!words || !words->count) return PLX_OK;
    const char **sorted = plx_arena_alloc(&plan->arena, words->count, sizeof *sorted);
    column->ranks = plx_arena_alloc(&plan->arena, words->count, sizeof *column->ranks);
    if (!sorted || !column->ranks) return plx_fail_memory(err);
    memcpy(sorted, words->words, words->count * sizeof *sorted);
    qsort(sorted, words->count, sizeof *sorted, by_bytes);
    for (uint32_t rank = 0; rank < words->count; rank++) {
        column->ranks[plx_dictionary_find(words, sorted[rank], strlen(sorted[rank]))] = rank;
        plx_list_append(list, sizeof list, sorted[rank]);
    }
    plx_tell(listener, PLX_WARNING, "the words of \"%.*s\" are lost: %ss %zu to %zu stand for %s",
             PLX_QUOTED(data->columns[c].info.name), plx_snns_sides[side], column->first + 1,
             plan->widths[side], list);
    return PLX_OK;
}

static plx_status lay_out(layout *plan, const plx_data *data, const plx_export_options *options,
                          plx_error *err) {
    size_t *targets, n_targets;
    if (!(plan->columns = plx_arena_alloc(&plan->arena, data->n_columns, sizeof *plan->columns)))
        return plx_fail_memory(err);
    PLX_TRY(plx_table_select(data, options->target, &targets, &n_targets, err));
    plx_status status = PLX_OK;
    for (size_t i = 0; i < n_targets && status == PLX_OK; i++)
        if (plan->columns[targets[i]].side != PLX_SNNS_OUTPUT)
            status = place_column(plan, data, targets[i], PLX_SNNS_OUTPUT, &options->listener, err);
    free(targets);
    for (size_t c = 0; c < data->n_columns && status == PLX_OK; c++) {
        size_t side =
            !n_targets && data->columns[c].info.is_target ? PLX_SNNS_OUTPUT : PLX_SNNS_INPUT;
        if (plan->columns[c].side != PLX_SNNS_OUTPUT)
            status = place_column(plan, data, c, side, &options->listener, err);
    }
    if (status == PLX_OK && (!plan->widths[PLX_SNNS_INPUT] || !data->n_rows))
        return plx_fail(err, PLX_ERR_DATA, "a pattern file needs at least one row and one input");
    return status;
}

static plx_status write_rows(FILE *stream, layout *plan, const plx_data *data, plx_error *err) {
    size_t n_inputs = plan->widths[PLX_SNNS_INPUT], n_outputs = plan->widths[PLX_SNNS_OUTPUT];
    float *values = plx_arena_alloc(&plan->arena, n_inputs + n_outputs, sizeof *values);
    if (!values) return plx_fail_memory(err);
    plx_snns_write_pattern_counts(stream, data->n_rows, n_inputs, n_outputs);
    for (size_t row = 0; row < data->n_rows; row++) {
        memset(values, 0, (n_inputs + n_outputs) * sizeof *values);
        for (size_t c = 0; c < data->n_columns; c++) {
            const placed_column *column = &plan->columns[c];
            float *first = values + column->side * n_inputs + column->first;
            double cell = plx_table_cell(data, row, c);
            if (!isfinite((float)cell))
                return plx_fail(err, PLX_ERR_DATA, "%s is %s, which a pattern file cannot hold",
                                plx_table_place(data, row, c).text,
                                isnan(cell) ? "missing" : "too large");
            if (column->ranks)
                first[column->ranks[(size_t)cell]] = 1;
            else
                *first = (float)cell;
        }
        fprintf(stream, "\n# pattern %zu\n", row + 1);
        plx_snns_write_values(stream, values, n_inputs);
        plx_snns_write_values(stream, values + n_inputs, n_outputs);
    }
    return PLX_OK;
}

plx_status plx_write_snns_patterns(const plx_data *data, const char *path,
                                   const plx_export_options *options, plx_error *err) {
    layout plan = {0};
    plx_output_file out;
    plx_status status = lay_out(&plan, data, options, err);
    if (status == PLX_OK) status = plx_output_open(&out, path, err);
    if (status == PLX_OK)
        status = plx_output_finish(&out, write_rows(out.stream, &plan, data, err), err);
    plx_arena_free(&plan.arena);
    PLX_TRY(status);
    if (data->parts[PLX_MAIN_PART].has_names)
        plx_tell(&options->listener, PLX_WARNING, "the columns' names are lost");
    if (!plan.widths[PLX_SNNS_OUTPUT])
        plx_tell(&options->listener, PLX_NOTE, "all columns are inputs; --target names outputs");
    return PLX_OK;
}
