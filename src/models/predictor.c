/* From raw rows to answers, a block at a time. */
#include "models/predictor.h"

#include "core/error.h"
#include "core/options.h"
#include "data/encoding.h"
#include "graph/interpreter.h"

/* A block's floats stay within the second-level cache, unless a single row is larger. */
enum { BLOCK_FLOATS = 1 << 18, MOST_BLOCK_ROWS = 2048 };

static plx_status set_up(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    const plx_model *model = predictor->model;
    size_t n_inputs = model->pipeline->n_inputs, n_answers = predictor->width;
    size_t block = plx_min(plx_ceil_div(BLOCK_FLOATS, n_inputs + n_answers), MOST_BLOCK_ROWS);
    plx_arena *scratch = &predictor->scratch;
    predictor->block = block;
    predictor->inputs = plx_arena_alloc(scratch, block * n_inputs, sizeof(float));
    predictor->outputs = plx_arena_alloc(scratch, block * model->net->n_outputs, sizeof(float));
    predictor->answers = plx_arena_alloc(scratch, block * n_answers, sizeof(double));
    if (scratch->failed) return plx_fail_memory(err);
    if (model->kind->answerer) return model->kind->answerer->create(predictor, options, err);
    plx_runner_options running = {.struct_size = sizeof running,
                                  .device = options->device,
                                  .threads = options->threads,
                                  .seed = model->seed};
    if (model->pipeline->n_sparse && plx_update_of(model->net) == PLX_UPDATE_TOPOLOGICAL) {
        running.n_sparse = model->pipeline->n_sparse;
        predictor->dense =
            plx_arena_alloc(scratch, block * (n_inputs - running.n_sparse), sizeof(float));
        predictor->starts = plx_arena_alloc(scratch, block + 1, sizeof(uint64_t));
        predictor->ones = plx_arena_alloc(scratch, block * running.n_sparse, sizeof(uint32_t));
        if (scratch->failed) return plx_fail_memory(err);
    }
    return plx_runner_create(&predictor->runner, model->net, &running, err);
}

static plx_status check_interval(const plx_model *model, double level, plx_error *err) {
    if (!level) return PLX_OK;
    if (!(level > 0 && level < 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "an interval's level lies between 0 and 1, such as 0.9, unlike %g", level);
    if (model->pipeline->task != PLX_TASK_REGRESSION)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "intervals are for a regression%s",
                        plx_is_classifier(model)     ? ", and this model gives probabilities"
                        : model->pipeline->n_targets ? "; train the numbers without the classes"
                                                     : "");
    if (!model->kind->check_interval)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the kind %s has no intervals; train with --model tabular",
                        model->kind->entry.name);
    return model->kind->check_interval(model, level, err);
}

plx_status plx_predictor_create(plx_predictor **out, const plx_model *model,
                                const plx_predictor_options *given, plx_error *err) {
    plx_predictor_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(plx_model_check_answers(model, err));
    PLX_TRY(check_interval(model, options.interval, err));
    if (options.since && !model->kind->serial)
        return plx_fail(err, PLX_ERR_ARGUMENT, "--since is for a model that forecasts numbers");
    if (options.weighted && !model->pipeline->weight)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "weighted scores need a model that was trained with a weight column");
    if (options.weighted && !plx_scores_by_row(model))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the kind %s has no weighted scores",
                        model->kind->entry.name);
    plx_predictor *predictor = plx_calloc(1, sizeof *predictor);
    if (!predictor) return plx_fail_memory(err);
    predictor->model = model;
    predictor->listener = options.listener;
    predictor->interval = options.interval;
    predictor->width = model->info.n_answers + (options.interval ? 2 * model->info.n_targets : 0);
    predictor->is_weighted = options.weighted;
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

bool plx_has_memory(const plx_model *model) {
    return model->kind->serial || is_recurrent(model->net);
}

static plx_status run_net(plx_predictor *predictor, size_t count, plx_error *err) {
    if (!predictor->starts)
        return plx_runner_run(predictor->runner, predictor->inputs, count, predictor->outputs, err);
    const plx_pipeline *pipeline = predictor->model->pipeline;
    size_t n_dense = pipeline->n_inputs - pipeline->n_sparse;
    uint64_t *starts = predictor->starts;
    for (size_t i = 0; i < count; i++) {
        const float *row = predictor->inputs + i * pipeline->n_inputs;
        memcpy(predictor->dense + i * n_dense, row, n_dense * sizeof *row);
        starts[i + 1] = starts[i] + plx_list_ones(row + n_dense, pipeline->n_sparse,
                                                  predictor->ones + starts[i]);
    }
    plx_sparse_rows sparse = {pipeline->n_sparse, starts, predictor->ones, NULL};
    return plx_runner_run_sparse(predictor->runner, predictor->dense, &sparse, count,
                                 predictor->outputs, err);
}

plx_status plx_predict_inputs(plx_predictor *predictor, size_t count, double *answers,
                              plx_error *err) {
    const plx_model *model = predictor->model;
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(check_interval(model, predictor->interval, err));
    if (model->kind->answerer) return model->kind->answerer->run(predictor, count, answers, err);
    if (predictor->starts_afresh && is_recurrent(model->net))
        PLX_TRY(plx_runner_set_state(predictor->runner, NULL, NULL, err));
    PLX_TRY(run_net(predictor, count, err));
    size_t n_outputs = model->pipeline->n_outputs;
    size_t width = plx_class_targets(model->pipeline) + n_outputs;
    for (size_t i = 0; i < count; i++, answers += width) {
        const float *outputs = predictor->outputs + i * n_outputs;
        plx_pipeline_answer(model->pipeline, outputs, answers);
        if (!predictor->interval) continue;
        model->kind->interval(model, predictor->interval,
                              predictor->inputs + i * model->pipeline->n_inputs, outputs,
                              answers + n_outputs);
        answers += 2 * n_outputs;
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
    return plx_predict_inputs(predictor, count, answers, err);
}

plx_status plx_predictor_bind_batch(plx_predictor *predictor, const plx_data *data,
                                    plx_error *err) {
    plx_binding_destroy(predictor->binding);
    PLX_TRY(plx_binding_create_for(&predictor->binding, predictor->model->pipeline, data,
                                   PLX_BIND_INPUTS, &predictor->findings, err));
    const plx_serial *serial = predictor->model->kind->serial;
    plx_status status = serial ? serial->bind(predictor, err) : PLX_OK;
    if (status != PLX_OK) plx_binding_destroy(predictor->binding), predictor->binding = NULL;
    return status;
}

plx_status plx_predictor_bind(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_status status = plx_predictor_bind_batch(predictor, data, err);
    plx_findings_tell(&predictor->findings, &predictor->listener);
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
                                  answers + done * predictor->width, err));
    return PLX_OK;
}

static plx_status run_raw(plx_predictor *predictor, const double *numbers, const char *const *texts,
                          size_t count, double *answers, plx_error *err) {
    const plx_pipeline *pipeline = predictor->model->pipeline;
    if (!predictor->is_streaming) predictor->starts_afresh = true;
    for (size_t done = 0; done < count; done += predictor->block) {
        size_t n_rows = plx_min(predictor->block, count - done);
        for (size_t i = 0, cell = done * pipeline->n_features; i < n_rows;
             i++, cell += pipeline->n_features)
            PLX_TRY(plx_encode_row(
                pipeline, numbers ? numbers + cell : NULL, texts ? texts + cell : NULL, done + i,
                predictor->inputs + i * pipeline->n_inputs, &predictor->findings, err));
        PLX_TRY(plx_predict_inputs(predictor, n_rows, answers + done * predictor->width, err));
        predictor->starts_afresh = false;
    }
    return PLX_OK;
}

plx_status plx_predictor_run(plx_predictor *predictor, const double *numbers,
                             const char *const *texts, size_t count, double *answers,
                             plx_error *err) {
    plx_status status = run_raw(predictor, numbers, texts, count, answers, err);
    if (predictor->findings.has_any)
        plx_findings_tell(&predictor->findings, status == PLX_OK ? &predictor->listener : NULL);
    return status;
}
