/* A table as SNNS's or FANN's patterns. It is encoded as training encodes it, but not scaled, so
 * the patterns suit a net that was trained on the table and then converted. */
#include "core/error.h"
#include "core/names.h"
#include "data/pipeline.h"
#include "formats/float_text.h"
#include "formats/output.h"
#include "formats/writers.h"
#include "snns/files/set.h"
#include "snns/files/writing.h"

typedef struct pattern_format {
    void (*write_counts)(FILE *stream, size_t n_patterns, size_t n_inputs, size_t n_outputs);
    void (*write_values)(FILE *stream, const float *values, size_t count);
    bool has_comments;
} pattern_format;

static void write_fann_counts(FILE *stream, size_t n_patterns, size_t n_inputs, size_t n_outputs) {
    fprintf(stream, "%zu %zu %zu\n", n_patterns, n_inputs, n_outputs);
}

static void write_fann_values(FILE *stream, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%c", plx_float_text(values[i]).text, i + 1 < count ? ' ' : '\n');
}

/* Numbers that are patterns already stay numbers, however few their values. */
static plx_task task_for(const plx_data *data, const char *target) {
    const plx_column *last = &data->columns[data->n_columns - 1];
    if (!target && !last->info.is_target) return PLX_TASK_UNSUPERVISED;
    bool are_patterns = !strncmp(data->format, "snns", 4) || !strcmp(data->format, "fann");
    return are_patterns && !last->words ? PLX_TASK_REGRESSION : PLX_TASK_DETECT;
}

static void tell_encoding(const plx_field *fields, size_t count, const char *side,
                          const plx_listener *listener) {
    for (const plx_field *field = fields; field < fields + count; field++) {
        char list[200] = "";
        for (size_t i = 0; i < field->n_categories; i++)
            plx_list_append(list, sizeof list, field->categories[i]);
        if (field->categories)
            plx_tell(listener, PLX_WARNING,
                     "the words of \"%.*s\" are lost: %ss %zu to %zu stand for %s",
                     PLX_QUOTED(field->name), side, field->first + 1,
                     field->first + field->n_categories, list);
        if (field->flags_missing)
            plx_tell(listener, PLX_WARNING,
                     "the missing values in \"%.*s\" are filled in, and %s %zu marks them",
                     PLX_QUOTED(field->name), side, field->first + field->width);
    }
}

static void tell_losses(const plx_pipeline *pipeline, const plx_listener *listener) {
    tell_encoding(pipeline->features, pipeline->n_features, "input", listener);
    tell_encoding(pipeline->targets, pipeline->n_targets, "output", listener);
    if (pipeline->has_names) plx_tell(listener, PLX_WARNING, "the columns' names are lost");
    if (!pipeline->n_outputs)
        plx_tell(listener, PLX_NOTE, "all columns are inputs; --target names outputs");
}

static plx_status write_rows(FILE *stream, const pattern_format *format, const plx_binding *binding,
                             plx_error *err) {
    size_t n_inputs = binding->pipeline->n_inputs, n_outputs = binding->pipeline->n_outputs;
    float *values = plx_calloc(n_inputs + n_outputs, sizeof *values);
    if (!values) return plx_fail_memory(err);
    format->write_counts(stream, binding->n_rows, n_inputs, n_outputs);
    for (size_t i = 0; i < binding->n_rows; i++) {
        size_t row = binding->rows ? binding->rows[i] : i;
        plx_binding_inputs(binding, row, values);
        if (n_outputs) plx_binding_targets(binding, row, values + n_inputs);
        if (format->has_comments) fprintf(stream, "\n# pattern %zu\n", i + 1);
        format->write_values(stream, values, n_inputs);
        format->write_values(stream, values + n_inputs, n_outputs);
    }
    free(values);
    return PLX_OK;
}

static plx_status write_patterns(const pattern_format *format, const plx_data *data,
                                 const char *path, const plx_export_options *options,
                                 plx_error *err) {
    plx_pipeline_options columns = {.target = options->target,
                                    .ignore = options->ignore,
                                    .keep = options->keep,
                                    .only_converts = true,
                                    .task = task_for(data, options->target),
                                    .scaling = PLX_SCALING_NONE,
                                    .listener = options->listener};
    plx_pipeline *pipeline;
    plx_binding *binding;
    plx_output_file out;
    PLX_TRY(plx_pipeline_create(&pipeline, data, &columns, err));
    plx_status st =
        plx_binding_create(&binding, pipeline, data, pipeline->n_outputs, &options->listener, err);
    if (st == PLX_OK) st = plx_pipeline_fit(pipeline, binding, NULL, 0, NULL, err);
    if (st == PLX_OK) st = plx_output_open(&out, path, err);
    if (st == PLX_OK)
        st = plx_output_finish(&out, write_rows(out.stream, format, binding, err), err);
    if (st == PLX_OK) tell_losses(pipeline, &options->listener);
    plx_binding_destroy(binding);
    plx_pipeline_destroy(pipeline);
    return st;
}

plx_status plx_write_snns_patterns(const plx_data *data, const char *path,
                                   const plx_export_options *options, plx_error *err) {
    static const pattern_format snns = {plx_snns_write_pattern_counts, plx_snns_write_values, true};
    return write_patterns(&snns, data, path, options, err);
}

plx_status plx_write_fann_data(const plx_data *data, const char *path,
                               const plx_export_options *options, plx_error *err) {
    static const pattern_format fann = {write_fann_counts, write_fann_values, false};
    return write_patterns(&fann, data, path, options, err);
}
