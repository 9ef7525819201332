/* From raw rows to answers, a block at a time. */
#include "models/predictor.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/options.h"
#include "data/encoding.h"
#include "data/projection.h"
#include "graph/interpreter.h"

/* A block's floats stay within the second-level cache, unless a single row is larger. */
enum { BLOCK_FLOATS = 1 << 18, MOST_BLOCK_ROWS = 2048 };

static int by_text(const void *a, const void *b) {
    return strcmp(((const plx_category *)a)->text, ((const plx_category *)b)->text);
}

static void index_categories(plx_predictor *predictor) {
    const plx_pipeline *pipeline = predictor->model->pipeline;
    predictor->categories =
        plx_arena_alloc(&predictor->scratch, pipeline->n_features, sizeof *predictor->categories);
    for (size_t f = 0; predictor->categories && f < pipeline->n_features; f++) {
        const plx_field *field = &pipeline->features[f];
        if (!field->categories) continue;
        plx_category *index =
            plx_arena_alloc(&predictor->scratch, field->n_categories, sizeof *index);
        if (!(predictor->categories[f] = index)) return;
        for (size_t c = 0; c < field->n_categories; c++)
            index[c] = (plx_category){field->categories[c], c};
        qsort(index, field->n_categories, sizeof *index, by_text);
    }
}

static plx_status set_up(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    const plx_model *model = predictor->model;
    size_t n_inputs = model->pipeline->n_inputs, n_answers = model->info.n_answers;
    size_t block = plx_min(plx_ceil_div(BLOCK_FLOATS, n_inputs + n_answers), MOST_BLOCK_ROWS);
    plx_arena *scratch = &predictor->scratch;
    predictor->block = block;
    predictor->inputs = plx_arena_alloc(scratch, block * n_inputs, sizeof(float));
    predictor->outputs = plx_arena_alloc(scratch, block * model->net->n_outputs, sizeof(float));
    predictor->answers = plx_arena_alloc(scratch, block * n_answers, sizeof(double));
    index_categories(predictor);
    if (scratch->failed) return plx_fail_memory(err);
    if (model->kind->answerer) return model->kind->answerer->create(predictor, options, err);
    plx_runner_options running = {.struct_size = sizeof running,
                                  .device = options->device,
                                  .threads = options->threads,
                                  .seed = model->seed};
    return plx_runner_create(&predictor->runner, model->net, &running, err);
}

plx_status plx_predictor_create(plx_predictor **out, const plx_model *model,
                                const plx_predictor_options *given, plx_error *err) {
    plx_predictor_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(plx_model_check_answers(model, err));
    plx_predictor *predictor = plx_calloc(1, sizeof *predictor);
    if (!predictor) return plx_fail_memory(err);
    predictor->model = model;
    predictor->listener = options.listener;
    plx_status status = set_up(predictor, &options, err);
    if (status == PLX_OK)
        *out = predictor;
    else
        plx_predictor_destroy(predictor);
    return status;
}

void plx_predictor_destroy(plx_predictor *predictor) {
    if (!predictor) return;
    if (predictor->own) predictor->model->kind->answerer->destroy(predictor->own);
    plx_runner_destroy(predictor->runner);
    plx_binding_destroy(predictor->binding);
    plx_arena_free(&predictor->scratch);
    plx_arena_free(&predictor->scores_owned);
    free(predictor);
}

static bool is_recurrent(const plx_net *net) {
    plx_update order = plx_update_of(net);
    return order == PLX_UPDATE_CONTEXT || order == PLX_UPDATE_BPTT;
}

static plx_status answer_inputs(plx_predictor *predictor, size_t count, double *answers,
                                plx_error *err) {
    const plx_model *model = predictor->model;
    PLX_TRY(plx_model_check_widths(model, err));
    if (model->kind->answerer) return model->kind->answerer->run(predictor, count, answers, err);
    if (predictor->starts_afresh && is_recurrent(model->net))
        PLX_TRY(plx_runner_set_state(predictor->runner, NULL, NULL, err));
    PLX_TRY(plx_runner_run(predictor->runner, predictor->inputs, count, predictor->outputs, err));
    size_t n_outputs = model->pipeline->n_outputs;
    for (size_t i = 0; i < count; i++, answers += n_outputs) {
        const float *outputs = predictor->outputs + i * n_outputs;
        if (plx_is_classifier(model)) *answers++ = plx_pipeline_class(model->pipeline, outputs);
        plx_pipeline_decode(model->pipeline, outputs, answers);
    }
    return PLX_OK;
}

plx_status plx_predict_block(plx_predictor *predictor, const plx_binding *binding,
                             const uint32_t *rows, size_t first, size_t count, double *answers,
                             plx_error *err) {
    const plx_serial *serial = predictor->model->kind->serial;
    for (size_t i = 0; serial && i < count; i++)
        PLX_TRY(serial->look_up(predictor, binding, rows ? rows[i] : first + i,
                                answers + i * predictor->model->n_answers, err));
    if (serial) return PLX_OK;
    predictor->starts_afresh = rows ? rows == binding->rows : first == 0;
    for (size_t i = 0; i < count; i++)
        plx_binding_inputs(binding, rows ? rows[i] : first + i,
                           predictor->inputs + i * binding->pipeline->n_inputs);
    return answer_inputs(predictor, count, answers, err);
}

plx_status plx_predictor_bind(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_binding_destroy(predictor->binding);
    PLX_TRY(plx_binding_create(&predictor->binding, predictor->model->pipeline, data, false,
                               &predictor->listener, err));
    const plx_serial *serial = predictor->model->kind->serial;
    plx_status status = serial ? serial->bind(predictor, err) : PLX_OK;
    if (status != PLX_OK) plx_binding_destroy(predictor->binding), predictor->binding = NULL;
    return status;
}

plx_status plx_predictor_run_bound(plx_predictor *predictor, size_t first, size_t count,
                                   double *answers, plx_error *err) {
    if (!predictor->binding) return plx_fail(err, PLX_ERR_ARGUMENT, "no table is bound");
    size_t n_rows = plx_data_row_count(predictor->binding->data);
    if (first > n_rows || count > n_rows - first)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%zu rows from %zu on, but the table has only %zu",
                        count, first, n_rows);
    for (size_t done = 0; done < count; done += predictor->block)
        PLX_TRY(plx_predict_block(predictor, predictor->binding, NULL, first + done,
                                  plx_min(predictor->block, count - done),
                                  answers + done * predictor->model->info.n_answers, err));
    return PLX_OK;
}

/* The caller's cells, read one after another. */
typedef struct raw_rows {
    const double *numbers;
    const char *const *texts;
    size_t cell, n_unseen;
} raw_rows;

/* As plx_field describes it. */
static plx_status encode_cell(const plx_predictor *predictor, size_t column, raw_rows *raw,
                              float *inputs, plx_error *err) {
    const plx_pipeline *pipeline = predictor->model->pipeline;
    const plx_field *field = &pipeline->features[column];
    float *units = inputs + field->first;
    bool missing;
    if (field->categories ? !raw->texts : !raw->numbers)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the column \"%s\" needs `%s`", field->name,
                        field->categories ? "texts" : "numbers");
    if (field->categories) {
        plx_category key = {.text = raw->texts[raw->cell]};
        const plx_category *found = NULL;
        if (!(missing = !key.text))
            found = bsearch(&key, predictor->categories[column], field->n_categories, sizeof key,
                            by_text);
        memset(units, 0, field->n_categories * sizeof *units);
        if (found) units[found->index] = 1;
        raw->n_unseen += !found && !missing;
    } else {
        double number = raw->numbers[raw->cell];
        missing = isnan(number);
        units[0] = plx_encode_number(field, number);
        if (!isfinite(units[0]))
            return plx_fail(err, PLX_ERR_DATA, "row %zu has %g in the column \"%s\": too large",
                            raw->cell / pipeline->n_features, number, field->name);
    }
    if (field->flags_missing) units[field->width - 1] = missing;
    raw->cell++;
    return PLX_OK;
}

static plx_status encode_cells(const plx_predictor *predictor, raw_rows *raw, float *values,
                               plx_error *err) {
    for (size_t column = 0; column < predictor->model->pipeline->n_features; column++)
        PLX_TRY(encode_cell(predictor, column, raw, values, err));
    return PLX_OK;
}

__attribute__((noinline)) static plx_status
project_cells(const plx_predictor *predictor, raw_rows *raw, float *inputs, plx_error *err) {
    float values[PLX_MOST_PROJECTED];
    PLX_TRY(encode_cells(predictor, raw, values, err));
    plx_projection_apply(predictor->model->pipeline->projection, values, inputs);
    return PLX_OK;
}

plx_status plx_predictor_run(plx_predictor *predictor, const double *numbers,
                             const char *const *texts, size_t count, double *answers,
                             plx_error *err) {
    const plx_pipeline *pipeline = predictor->model->pipeline;
    raw_rows raw = {.numbers = numbers, .texts = texts};
    if (!predictor->is_streaming) predictor->starts_afresh = true;
    for (size_t done = 0; done < count; done += predictor->block) {
        size_t n_rows = plx_min(predictor->block, count - done);
        for (size_t i = 0; i < n_rows; i++)
            PLX_TRY((pipeline->projection ? project_cells : encode_cells)(
                predictor, &raw, predictor->inputs + i * pipeline->n_inputs, err));
        PLX_TRY(answer_inputs(predictor, n_rows, answers + done * predictor->model->info.n_answers,
                              err));
        predictor->starts_afresh = false;
    }
    if (raw.n_unseen)
        plx_tell(&predictor->listener, PLX_WARNING,
                 "cells with a category that was not seen in training: %zu", raw.n_unseen);
    return PLX_OK;
}
