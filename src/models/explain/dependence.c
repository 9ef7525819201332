/* Partial dependence (Friedman, 2001). */
#include "models/explain/explainer.h"

enum { USUAL_ROWS = 500 };

typedef struct dependence {
    const plx_explainer *explainer;
    uint32_t *rows;
    size_t n_rows, input;
    const double *grid;
    double *means;
} dependence;

static int rising(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Every distinct value if there is room, or else those at even quantiles, which favours the common
 * categories and leaves out extremes. Gives their count. */
static size_t choose_grid(const dependence *job, double *values, double *grid, size_t room) {
    const plx_binding *data = job->explainer->data;
    bool is_category = data->pipeline->features[job->input].categories;
    size_t n_values = 0, n_distinct = 0, count = 0;
    for (size_t i = 0; i < job->n_rows; i++) {
        double value = plx_explain_cell(data, job->rows[i], job->input);
        if (is_category ? value >= 0 : !isnan(value)) values[n_values++] = value;
    }
    qsort(values, n_values, sizeof *values, rising);
    for (size_t i = 0; i < n_values; i++) n_distinct += !i || values[i] != values[i - 1];
    size_t n_picks = n_distinct <= room ? n_values : room;
    for (size_t k = 0; k < n_picks; k++) {
        double value = values[(2 * k + 1) * n_values / (2 * n_picks)];
        if (!count || value != grid[count - 1]) grid[count++] = value;
    }
    return count;
}

static plx_status average(void *context, size_t point, plx_explain_worker *worker) {
    const dependence *job = context;
    const plx_explainer *self = job->explainer;
    size_t n_outputs = self->pipeline->n_outputs;
    double *means = job->means + point * n_outputs;
    memset(means, 0, n_outputs * sizeof *means);
    for (size_t first = 0; first < job->n_rows; first += self->block) {
        size_t count = plx_min(self->block, job->n_rows - first);
        for (size_t i = 0; i < count; i++) {
            plx_binding_encode(self->data, job->rows[first + i], worker->encoded);
            plx_encode_value(&self->pipeline->features[job->input], job->grid[point],
                             worker->encoded);
            plx_explain_place(worker, i, worker->encoded);
        }
        PLX_TRY(plx_explain_predict(worker, count));
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < n_outputs; k++)
                means[k] += plx_explain_outputs(worker, i)[k] / (double)job->n_rows;
    }
    return PLX_OK;
}

plx_status plx_explainer_dependence(plx_explainer *self, size_t input, size_t *count, double *grid,
                                    double *means, plx_error *err) {
    if (input >= self->pipeline->n_features)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the model has no input %zu", input);
    dependence job = {.explainer = self, .input = input, .grid = grid, .means = means};
    job.rows = plx_explain_draw(self, self->data, USUAL_ROWS, &job.n_rows);
    double *values = plx_calloc(job.n_rows, sizeof *values);
    plx_status status = job.rows && values ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK) {
        *count = choose_grid(&job, values, grid, *count);
        status = plx_explain_run(self, *count, average, &job, err);
    }
    free(values);
    free(job.rows);
    return status;
}
