/* Rows to a net's inputs and targets, and its outputs to answers. */
#include "data/encoding.h"

#include "data/projection.h"

enum { CELLS_AT_ONCE = 256 };

static int by_value(const void *value, const void *category) {
    double x = *(const double *)value, y = ((const plx_numbered_category *)category)->value;
    return (x > y) - (x < y);
}

uint32_t plx_category_of_value(const plx_source *source, double value) {
    const plx_numbered_category *found =
        bsearch(&value, source->by_value, source->n_by_value, sizeof *found, by_value);
    return found ? found->category : PLX_UNSEEN_CLASS;
}

uint32_t plx_category_of_cell(const plx_source *source, double cell) {
    if (isnan(cell)) return PLX_MISSING_CLASS;
    return source->categories ? source->categories[(size_t)cell]
                              : plx_category_of_value(source, cell);
}

static void encode_one(const plx_field *field, const plx_source *source, double cell,
                       float *units) {
    if (field->categories) {
        uint32_t category = plx_category_of_cell(source, cell);
        memset(units, 0, field->n_categories * sizeof *units);
        if (category < field->n_categories) units[category] = 1;
    } else {
        units[0] = plx_encode_number(field, cell);
    }
    if (field->flags_missing) units[field->width - 1] = isnan(cell) ? 1 : 0;
}

static void encode(const plx_data *data, size_t row, const plx_field *fields,
                   const plx_source *sources, size_t n_fields, float *units) {
    double cells[CELLS_AT_ONCE];
    for (size_t i = 0, count; i < n_fields; i += count) {
        const plx_part *part = plx_table_part(data, sources[i].column);
        float *out = units + fields[i].first;
        count = plx_min(plx_max(sources[i].run, 1), CELLS_AT_ONCE);
        plx_matrix_read(&part->matrix, row, sources[i].column - part->first_column, count, cells);
        if (!sources[i].run)
            encode_one(&fields[i], &sources[i], cells[0], out);
        else
            for (size_t k = 0; k < count; k++) out[k] = plx_encode_number(&fields[i + k], cells[k]);
    }
}

void plx_binding_encode(const plx_binding *binding, size_t row, float *values) {
    const plx_pipeline *pipeline = binding->pipeline;
    encode(binding->data, row, pipeline->features, binding->features, pipeline->n_features, values);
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
    encode(binding->data, row, pipeline->targets, binding->targets, pipeline->n_targets, targets);
}

void plx_pipeline_decode(const plx_pipeline *pipeline, const float *outputs, double *answers) {
    size_t count = pipeline->n_outputs;
    if (pipeline->task != PLX_TASK_CLASSIFICATION) {
        for (size_t i = 0; i < count; i++)
            answers[i] = outputs[i] / pipeline->targets[i].scale + pipeline->targets[i].center;
        return;
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += answers[i] = outputs[i] < 0 ? 0 : outputs[i];
    for (size_t i = 0; i < count; i++) answers[i] = sum == 0 ? 1 / (double)count : answers[i] / sum;
}

uint32_t plx_pipeline_class(const plx_pipeline *pipeline, const float *outputs) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < pipeline->n_outputs; i++)
        if (outputs[i] > outputs[best]) best = i;
    return best;
}
