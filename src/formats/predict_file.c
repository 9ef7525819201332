/* Predicting and scoring a file, batch by batch. */
#include <time.h>

#include "core/error.h"
#include "core/options.h"
#include "formats/batches.h"
#include "models/predictor.h"

typedef struct file_job {
    plx_predictor *predictor;
    plx_predictions_fn take;
    void *context;
    plx_score_sums *sums;
    double working_seconds;
} file_job;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static plx_status read_file(file_job *job, const char *path, const plx_data_options *given,
                            bool in_batches, plx_batch_fn *take, plx_error *err) {
    plx_data_options options;
    PLX_TRY(plx_options_read(&options, given, err));
    options.model = job->predictor->model;
    if (in_batches)
        return plx_read_batches(path, &options, job->take ? PLX_BIND_INPUTS : PLX_BIND_SCORED, take,
                                job, err);
    plx_data *data;
    PLX_TRY(plx_data_open(&data, path, &options, err));
    plx_status status = take(job, data, true, &(bool){false}, err);
    plx_data_destroy(data);
    return status;
}

static plx_status predict_batch(void *context, const plx_data *batch, bool is_only, bool *stops,
                                plx_error *err) {
    (void)is_only;
    const file_job *job = context;
    plx_predictor *predictor = job->predictor;
    plx_status status = plx_predictor_bind_batch(predictor, batch, err);
    for (size_t first = 0; status == PLX_OK && first < batch->n_rows && !*stops;
         first += predictor->block) {
        size_t count = plx_min(predictor->block, batch->n_rows - first);
        status = plx_predictor_run_bound(predictor, first, count, predictor->answers, err);
        predictor->first_taken = first;
        if (status == PLX_OK) *stops = !job->take(job->context, count, predictor->answers);
    }
    plx_binding_destroy(predictor->binding);
    predictor->binding = NULL;
    return status;
}

plx_status plx_predictor_run_file(plx_predictor *predictor, const char *path,
                                  const plx_data_options *options, plx_predictions_fn take,
                                  void *context, plx_error *err) {
    if (!take) return plx_fail(err, PLX_ERR_ARGUMENT, "no function takes the predictions");
    file_job job = {.predictor = predictor, .take = take, .context = context};
    plx_status status =
        read_file(&job, path, options, !plx_has_memory(predictor->model), predict_batch, err);
    plx_findings_tell(&predictor->findings, &predictor->listener);
    return status;
}

const char *plx_predictor_copied(const plx_predictor *predictor, size_t row, size_t index) {
    const plx_data *data = predictor->binding ? predictor->binding->data : NULL;
    if (!data || index >= data->copies.n_columns) return NULL;
    if (row == PLX_COPIED_NAMES) return data->columns[data->copies.columns[index]].info.name;
    row += predictor->first_taken;
    return row < data->n_rows ? plx_copies_cell(&data->copies, row, index) : NULL;
}

static plx_status score_batch(void *context, const plx_data *batch, bool is_only, bool *stops,
                              plx_error *err) {
    file_job *job = context;
    plx_predictor *predictor = job->predictor;
    plx_binding *binding = NULL;
    const plx_scores *scores;
    double start = seconds_now();
    plx_status status = PLX_OK;
    *stops = is_only;
    if (is_only) {
        status = plx_predictor_evaluate(predictor, batch, &scores, err);
    } else {
        if (!job->sums) status = plx_score_sums_begin(&job->sums, predictor, err);
        if (status == PLX_OK)
            status = plx_binding_create_for(&binding, predictor->model->pipeline, batch,
                                            PLX_BIND_SCORED_BATCH, &predictor->findings, err);
        if (status == PLX_OK) status = plx_score_sums_add(job->sums, predictor, binding, err);
    }
    plx_binding_destroy(binding);
    job->working_seconds += seconds_now() - start;
    return status;
}

plx_status plx_predictor_evaluate_file(plx_predictor *predictor, const char *path,
                                       const plx_data_options *options, const plx_scores **scores,
                                       plx_error *err) {
    const plx_model *model = predictor->model;
    file_job job = {.predictor = predictor};
    double start = seconds_now();
    *scores = NULL;
    plx_arena_free(&predictor->scores_owned);
    plx_status status = read_file(&job, path, options, plx_scores_by_row(model), score_batch, err);
    plx_findings_tell(&predictor->findings, &predictor->listener);
    PLX_TRY(status);
    if (job.sums && !plx_score_sums_end(job.sums, predictor))
        return plx_fail(err, PLX_ERR_DATA, "%s: no row has a target that the model knows", path);
    predictor->scores.reading_seconds = seconds_now() - start - job.working_seconds;
    *scores = &predictor->scores;
    return PLX_OK;
}
