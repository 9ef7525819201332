/* Rows to a net's inputs and targets, and its outputs to answers. */
#include "data/encoding.h"

#include "core/error.h"
#include "data/dates.h"
#include "data/decimal.h"
#include "data/findings.h"
#include "data/projection.h"

enum { CELLS_AT_ONCE = 256 };

double plx_source_value(const plx_binding *binding, const plx_field *field,
                        const plx_source *source, size_t row) {
    if (source->times) return source->times[row];
    const plx_notation *notation = &binding->pipeline->notation;
    const uint32_t *spelled = binding->data->columns[source->column].spelled;
    if (source->values && spelled && spelled[row] != PLX_NO_WORD)
        return source->values[spelled[row]];
    double cell = plx_table_cell(binding->data, row, source->column);
    return source->values && !isnan(cell) ? source->values[(size_t)cell]
                                          : plx_read_number(notation, field, cell);
}

static void encode(const plx_binding *binding, size_t row, const plx_field *fields,
                   const plx_source *sources, size_t n_fields, float *units) {
    double cells[CELLS_AT_ONCE];
    for (size_t i = 0, count; i < n_fields; i += count) {
        count = plx_min(plx_max(sources[i].run, 1), CELLS_AT_ONCE);
        if (!sources[i].run) {
            plx_encode_value(&fields[i], plx_source_value(binding, &fields[i], &sources[i], row),
                             units);
            continue;
        }
        const plx_part *part = plx_table_part(binding->data, sources[i].column);
        float *out = units + fields[i].first;
        plx_matrix_read(&part->matrix, row, sources[i].column - part->first_column, count, cells);
        for (size_t k = 0; k < count; k++) out[k] = plx_encode_number(&fields[i + k], cells[k]);
    }
}

void plx_binding_encode(const plx_binding *binding, size_t row, float *values) {
    const plx_pipeline *pipeline = binding->pipeline;
    encode(binding, row, pipeline->features, binding->features, pipeline->n_features, values);
}

/* Not inlined, so that only a model with a projection pays for the stack. */
__attribute__((noinline)) static void project(const plx_binding *binding, size_t row,
                                              float *inputs) {
    float values[PLX_MOST_PROJECTED];
    plx_binding_encode(binding, row, values);
    plx_projection_apply(binding->pipeline->projection, values, inputs);
}

void plx_binding_inputs(const plx_binding *binding, size_t row, float *inputs) {
    (binding->pipeline->projection ? project : plx_binding_encode)(binding, row, inputs);
}

void plx_binding_targets(const plx_binding *binding, size_t row, float *targets) {
    const plx_pipeline *pipeline = binding->pipeline;
    if (binding->classes)
        plx_encode_value(pipeline->targets,
                         binding->classes[row] < pipeline->n_outputs ? binding->classes[row]
                                                                     : PLX_UNSEEN,
                         targets);
    else
        encode(binding, row, pipeline->targets, binding->targets, pipeline->n_targets, targets);
    for (size_t t = 0; plx_keeps_partial_rows(pipeline) && t < pipeline->n_targets; t++)
        if (!pipeline->targets[t].categories && isnan(plx_target_value(binding, row, t)))
            targets[pipeline->targets[t].first] = NAN;
}

static plx_status encode_raw(const plx_pipeline *pipeline, const double *numbers,
                             const char *const *texts, size_t row, float *units,
                             plx_findings *findings, plx_error *err) {
    const plx_notation *notation = &pipeline->notation;
    for (size_t c = 0; c < pipeline->n_features; c++) {
        const plx_field *field = &pipeline->features[c];
        double value;
        if (field->categories ? !texts : !numbers && !(field->is_date && texts))
            return plx_fail(err, PLX_ERR_ARGUMENT, "the column \"%s\" needs `%s`", field->name,
                            field->categories ? "texts" : "numbers");
        if (field->categories) {
            plx_read_text(notation, field, texts[c], notation->point == ',' ? ',' : '.', &value);
            if (value < 0 && !field->is_partial)
                plx_findings_add_raw(findings, PLX_FOUND_UNSEEN, field, texts[c], 0);
        } else if (field->is_date) {
            const char *text = texts ? texts[c] : NULL;
            double number = numbers && !text ? numbers[c] : NAN;
            const char *fault =
                plx_cell_time(notation, field->date_order, field->zone, text, number, &value);
            if (fault)
                return plx_fail(err, PLX_ERR_DATA, "row %zu has \"%.60s\" in the column \"%s\": %s",
                                row, text ? text : plx_decimal_format(number).text, field->name,
                                fault);
        } else {
            value = plx_read_number(notation, field, numbers[c]);
            if (plx_is_clipped(field, value))
                plx_findings_add_raw(findings, PLX_FOUND_CLIPPED, field, NULL, value);
            else if (plx_is_out_of_range(field, value))
                plx_findings_add_raw(findings, PLX_FOUND_OUT_OF_RANGE, field, NULL, value);
        }
        plx_encode_value(field, value, units);
        if (!field->categories && !isfinite(plx_encode_number(field, value)))
            return plx_fail(err, PLX_ERR_DATA, "row %zu has %g in the column \"%s\": too large",
                            row, value, field->name);
    }
    return PLX_OK;
}

__attribute__((noinline)) static plx_status
project_raw(const plx_pipeline *pipeline, const double *numbers, const char *const *texts,
            size_t row, float *inputs, plx_findings *findings, plx_error *err) {
    float values[PLX_MOST_PROJECTED];
    PLX_TRY(encode_raw(pipeline, numbers, texts, row, values, findings, err));
    plx_projection_apply(pipeline->projection, values, inputs);
    return PLX_OK;
}

plx_status plx_encode_row(const plx_pipeline *pipeline, const double *numbers,
                          const char *const *texts, size_t row, float *inputs,
                          plx_findings *findings, plx_error *err) {
    return (pipeline->projection ? project_raw : encode_raw)(pipeline, numbers, texts, row, inputs,
                                                             findings, err);
}

static void normalise(const float *outputs, size_t count, double *chances) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += chances[i] = outputs[i] < 0 ? 0 : outputs[i];
    for (size_t i = 0; i < count; i++) chances[i] = sum == 0 ? 1 / (double)count : chances[i] / sum;
}

void plx_pipeline_decode(const plx_pipeline *pipeline, const float *outputs, double *answers) {
    for (const plx_field *t = pipeline->targets; t < pipeline->targets + pipeline->n_targets; t++)
        if (t->categories)
            normalise(outputs + t->first, t->width, answers + t->first);
        else
            answers[t->first] = outputs[t->first] / t->scale + t->center;
}

static uint32_t largest(const float *outputs, size_t count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        if (outputs[i] > outputs[best]) best = i;
    return best;
}

void plx_pipeline_answer(const plx_pipeline *pipeline, const float *outputs, double *answers) {
    for (size_t t = 0; t < pipeline->n_targets && pipeline->targets[t].categories; t++)
        *answers++ = pipeline->task == PLX_TASK_MIXED
                         ? largest(outputs + pipeline->targets[t].first, pipeline->targets[t].width)
                         : plx_pipeline_class(pipeline, outputs);
    plx_pipeline_decode(pipeline, outputs, answers);
}

uint32_t plx_pipeline_decide(const plx_pipeline *pipeline, const double *probabilities) {
    const double *weights = pipeline->decision_weights;
    uint32_t best = 0;
    for (uint32_t i = 1; i < pipeline->n_outputs; i++)
        if (weights ? weights[i] * probabilities[i] > weights[best] * probabilities[best]
                    : probabilities[i] > probabilities[best])
            best = i;
    return best;
}

/* Where no output is positive the probabilities are equal, so the weights alone decide. */
static uint32_t weighted_class(const plx_pipeline *pipeline, const float *outputs) {
    const double *weights = pipeline->decision_weights;
    uint32_t best = 0, heaviest = 0;
    for (uint32_t i = 1; i < pipeline->n_outputs; i++) {
        if (weights[i] * outputs[i] > weights[best] * outputs[best]) best = i;
        if (weights[i] > weights[heaviest]) heaviest = i;
    }
    return outputs[best] > 0 ? best : heaviest;
}

uint32_t plx_pipeline_class(const plx_pipeline *pipeline, const float *outputs) {
    return pipeline->decision_weights ? weighted_class(pipeline, outputs)
                                      : largest(outputs, pipeline->n_outputs);
}
