/* Pattern and result files as tables, whose own targets are the teaching outputs. */
#include "core/names.h"
#include "formats/data_formats.h"
#include "snns/files/set.h"

bool plx_is_bare_patterns(const plx_read_request *request) {
    const char *end = strrchr(request->input->path, '.');
    if (end && plx_same_name(end, ".gz"))
        end = memrchr(request->input->path, '.', (size_t)(end - request->input->path));
    const plx_data_options *options = request->options;
    bool is_declared_table = options->separator || options->header;
    return (options->n_inputs || !is_declared_table) && end &&
           (plx_same_name(end, ".pat") || plx_same_name(end, ".pat.gz"));
}

/* A table of floats, row by row. */
static plx_status begin(plx_data **out, const char *path, size_t n_rows, size_t n_inputs,
                        size_t n_targets, float **cells, plx_error *err) {
    size_t width = n_inputs + n_targets;
    PLX_TRY(plx_table_begin(out, path, n_rows, width, n_targets, err));
    if (!(*cells = plx_calloc(n_rows, width * sizeof **cells))) return plx_fail_memory(err);
    plx_part *parts = (*out)->parts;
    parts[PLX_MAIN_PART].storage = *cells, parts[PLX_MAIN_PART].release = free;
    for (plx_part *part = parts; part <= parts + PLX_TARGET_PART; part++) {
        part->matrix.cells = (const unsigned char *)(*cells + part->first_column);
        part->matrix.type = PLX_F32, part->matrix.row_stride = width * sizeof **cells;
    }
    return PLX_OK;
}

static plx_status set_windows(plx_snns_set *set, const char *list, plx_error *err) {
    size_t numbers[4 * PLX_SNNS_MOST_DIMENSIONS], count = 0;
    if (!list) return PLX_OK;
    plx_span rest = plx_span_of(list);
    for (int64_t number; count < PLX_COUNT_OF(numbers) && (!count || plx_take_phrase(&rest, ",")) &&
                         plx_take_integer(&rest, 0, INT32_MAX, &number);)
        numbers[count++] = (size_t)number;
    if (count && count % 4 == 0 && plx_span_empty(plx_span_trim(rest)))
        return plx_snns_set_windows(set, numbers, count / 4, err);
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "a subpattern is four numbers for each of one or two dimensions: input size, "
                    "input step, output size, output step; not \"%.*s\"",
                    PLX_QUOTED(list));
}

static plx_status add_classes(plx_column *column, const plx_snns_set *set, plx_error *err) {
    if (!(column->words = plx_calloc(1, sizeof *column->words))) return plx_fail_memory(err);
    column->is_declared = true;
    for (size_t c = 0; c < set->info.n_classes; c++) {
        const char *name = set->class_names[c];
        if (!plx_is_utf8(name))
            return plx_fail(err, PLX_ERR_FORMAT, "%s: a class's name is not UTF-8", set->path);
        if (plx_dictionary_add(column->words, name, strlen(name)) == PLX_NO_WORD)
            return plx_fail_memory(err);
    }
    return PLX_OK;
}

/* A row for each subpattern of the virtual sequence. Without outputs, the class is the target. */
static plx_status tabulate(plx_data **out, plx_snns_set *set, const plx_data_options *options,
                           plx_error *err) {
    size_t n_inputs, n_outputs, n_rows = 0;
    float *row;
    PLX_TRY(set_windows(set, options->subpattern, err));
    PLX_TRY(plx_snns_set_widths(set, &n_inputs, &n_outputs, err));
    bool classifies = set->info.n_classes && !n_outputs;
    for (size_t place = 0; place < set->info.n_patterns && n_rows <= PLX_MAX_ROWS; place++)
        n_rows += plx_snns_set_subpattern_count(set, plx_snns_set_pick(set, place));
    PLX_TRY(begin(out, set->path, n_rows, n_inputs, n_outputs + classifies, &row, err));
    if (classifies) PLX_TRY(add_classes(&(*out)->columns[n_inputs], set, err));
    for (size_t place = 0; place < set->info.n_patterns; place++) {
        size_t pattern = plx_snns_set_pick(set, place);
        size_t count = plx_snns_set_subpattern_count(set, pattern);
        for (size_t sub = 0; sub < count; sub++, row += n_inputs + n_outputs + classifies) {
            PLX_TRY(plx_snns_set_fetch(set, pattern, sub, row, row + n_inputs, err));
            if (classifies) row[n_inputs] = (float)plx_snns_set_class(set, pattern);
        }
    }
    if (n_rows != set->info.n_stored || set->info.is_redistributed)
        plx_tell(&options->listener, PLX_NOTE, "%s: its %zu patterns make %zu rows, by %s",
                 set->path, set->info.n_stored, n_rows,
                 set->info.is_redistributed ? "redistribution" : "windows");
    if (set->info.n_classes && !classifies)
        plx_tell(&options->listener, PLX_NOTE,
                 "%s: the teaching outputs are the targets, and the class names are left out",
                 set->path);
    return PLX_OK;
}

plx_status plx_read_snns_patterns(plx_data **out, const plx_read_request *request, plx_error *err) {
    const plx_data_options *options = request->options;
    plx_snns_set_options widths = {.n_inputs = options->n_inputs, .n_outputs = options->n_outputs};
    plx_snns_set *set;
    PLX_TRY(plx_read_snns_set(&set, request->input, &widths, err));
    plx_status status = tabulate(out, set, options, err);
    plx_snns_set_destroy(set);
    return status;
}

/* Of inputs, teaching outputs and the net's outputs, a table has room for two. */
static plx_status tabulate_results(plx_data **out, const plx_snns_results *results,
                                   const plx_read_request *request, plx_error *err) {
    const char *path = request->input->path;
    const float *inputs = results->inputs ? results->inputs : results->outputs;
    const float *targets = results->targets  ? results->targets
                           : results->inputs ? results->outputs
                                             : NULL;
    size_t n_inputs = results->inputs ? results->n_inputs : results->n_outputs;
    size_t n_targets = targets ? results->n_outputs : 0;
    float *row;
    if (!inputs) return plx_fail(err, PLX_ERR_FORMAT, "%s holds no values", path);
    PLX_TRY(begin(out, path, results->count, n_inputs, n_targets, &row, err));
    for (size_t i = 0; i < results->count; i++, row += n_inputs + n_targets) {
        memcpy(row, inputs + i * n_inputs, n_inputs * sizeof *row);
        if (targets) memcpy(row + n_inputs, targets + i * n_targets, n_targets * sizeof *row);
    }
    const plx_listener *listener = &request->options->listener;
    if (!results->inputs)
        plx_tell(listener, PLX_WARNING, "%s has no inputs; the net's outputs stand for them", path);
    else if (results->targets)
        plx_tell(listener, PLX_NOTE,
                 "%s: the teaching outputs are the targets, and the net's are left out", path);
    else if (targets)
        plx_tell(listener, PLX_NOTE, "%s: the net's outputs are the targets", path);
    return PLX_OK;
}

plx_status plx_read_snns_result_table(plx_data **out, const plx_read_request *request,
                                      plx_error *err) {
    plx_snns_results *results;
    PLX_TRY(plx_read_snns_results(&results, request->input, err));
    plx_status status = tabulate_results(out, results, request, err);
    plx_snns_results_destroy(results);
    return status;
}
