/* Permutation importance (Breiman, 2001). The drawn rows are in a random order, so shifting a
 * column along them shuffles it, and leaves no row its own cell. */
#include <float.h>

#include "models/explain/explainer.h"

enum { USUAL_ROWS = 10000, WIDE = 200, WIDE_ROWS = 2000, MAX_REPEATS = 50 };

typedef struct shuffles {
    const plx_explainer *explainer;
    const plx_binding *binding;
    const uint32_t *rows;
    size_t n_rows, n_repeats;
    double *units;  /* by target: what an error is divided by */
    double *losses; /* by task: a sum for each shuffled input, then the sum with none */
} shuffles;

/* Among several targets, errors count in standard deviations, or the largest would drown the rest.
 */
static void find_units(const shuffles *job) {
    const plx_pipeline *pipeline = job->binding->pipeline;
    for (size_t t = plx_class_targets(pipeline); t < pipeline->n_targets; t++) {
        double count = 0, mean = 0, squares = 0;
        for (size_t i = 0; pipeline->n_targets > 1 && i < job->n_rows; i++) {
            double y = plx_target_value(job->binding, job->rows[i], t), step = y - mean;
            if (isnan(y)) continue;
            mean += step / ++count;
            squares += step * (y - mean);
        }
        job->units[t] = squares > 0 ? sqrt(squares / count) : 1;
    }
}

static double target_loss(const shuffles *job, size_t t, double actual, const double *outputs) {
    const plx_pipeline *pipeline = job->binding->pipeline;
    const plx_field *target = &pipeline->targets[t];
    if (isnan(actual) || (target->categories && actual < 0)) return 0;
    if (target->categories) return -log(fmax(outputs[target->first + (size_t)actual], FLT_MIN));
    double error = (outputs[target->first] - actual) / job->units[t];
    return error * error;
}

static double sum_losses(const shuffles *job, const plx_explain_worker *worker,
                         const uint32_t *rows, size_t count) {
    const plx_binding *binding = job->binding;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double *outputs = plx_explain_outputs(worker, i);
        if (binding->classes) {
            double chance = outputs[binding->classes[rows[i]]];
            sum -= log(chance < FLT_MIN ? FLT_MIN : chance);
            continue;
        }
        for (size_t t = 0; t < binding->pipeline->n_targets; t++)
            sum += target_loss(job, t, plx_target_value(binding, rows[i], t), outputs);
    }
    return sum;
}

/* Places the block's rows, each with one input from the row `shift` further on. */
static void place_shifted(const shuffles *job, plx_explain_worker *worker, size_t first,
                          size_t count, size_t input, size_t shift) {
    const plx_pipeline *pipeline = job->binding->pipeline;
    const plx_field *field = &pipeline->features[input];
    for (size_t i = 0; i < count; i++) {
        float *row = worker->encoded + i * pipeline->n_encoded;
        size_t donor = job->rows[(first + i + shift) % job->n_rows];
        plx_encode_value(field, plx_explain_cell(job->binding, donor, input), row);
        plx_explain_place(worker, i, row);
        plx_encode_value(field, plx_explain_cell(job->binding, job->rows[first + i], input), row);
    }
}

/* A task is one block of rows in one repeat. */
static plx_status shuffle_block(void *context, size_t task, plx_explain_worker *worker) {
    const shuffles *job = context;
    const plx_pipeline *pipeline = job->binding->pipeline;
    size_t block = job->explainer->block, n_inputs = pipeline->n_features;
    size_t first = task / job->n_repeats * block, count = plx_min(block, job->n_rows - first);
    for (size_t i = 0; i < count; i++)
        plx_binding_encode(job->binding, job->rows[first + i],
                           worker->encoded + i * pipeline->n_encoded);
    for (size_t input = 0; input <= n_inputs; input++) {
        if (input < n_inputs)
            place_shifted(job, worker, first, count, input, 1 + task % job->n_repeats);
        else
            place_shifted(job, worker, first, count, 0, 0);
        PLX_TRY(plx_explain_predict(worker, count));
        job->losses[task * (n_inputs + 1) + input] =
            sum_losses(job, worker, job->rows + first, count);
    }
    return PLX_OK;
}

static double mean_loss(const shuffles *job, size_t n_tasks, size_t input) {
    const plx_pipeline *pipeline = job->binding->pipeline;
    double sum = 0;
    for (size_t task = 0; task < n_tasks; task++)
        sum += job->losses[task * (pipeline->n_features + 1) + input];
    double mean = sum / (double)(job->n_rows * job->n_repeats);
    mean /= (double)pipeline->n_targets;
    return pipeline->task == PLX_TASK_REGRESSION ? sqrt(mean) : mean;
}

static int greatest_first(const void *a, const void *b) {
    const plx_importance *x = a, *y = b;
    double p = isnan(x->importance) ? -INFINITY : x->importance;
    double q = isnan(y->importance) ? -INFINITY : y->importance;
    return p != q ? (p < q) - (p > q) : (x->input > y->input) - (x->input < y->input);
}

static plx_status measure(plx_explainer *self, const plx_binding *binding,
                          plx_importance *importances, plx_error *err) {
    size_t n_inputs = self->pipeline->n_features, usual = n_inputs > WIDE ? WIDE_ROWS : USUAL_ROWS;
    if (binding->n_rows < 2 || self->options.samples == 1)
        return plx_fail(err, PLX_ERR_DATA, "importances need two rows with a target, or more");
    shuffles job = {.explainer = self, .binding = binding};
    uint32_t *rows = plx_explain_draw(self, binding, usual, &job.n_rows);
    job.rows = rows;
    /* A small table is shuffled several times. */
    job.n_repeats = plx_min(plx_min(plx_ceil_div(usual, job.n_rows), MAX_REPEATS), job.n_rows - 1);
    size_t n_tasks = plx_ceil_div(job.n_rows, self->block) * job.n_repeats;
    job.losses = plx_calloc(n_tasks, (n_inputs + 1) * sizeof *job.losses);
    job.units = plx_calloc(self->pipeline->n_targets, sizeof *job.units);
    plx_status status = rows && job.losses && job.units ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK) {
        find_units(&job);
        status = plx_explain_run(self, n_tasks, shuffle_block, &job, err);
    }
    if (status == PLX_OK) {
        double unshuffled = mean_loss(&job, n_tasks, n_inputs);
        for (size_t input = 0; input < n_inputs; input++)
            importances[input] =
                (plx_importance){input, mean_loss(&job, n_tasks, input) - unshuffled};
        qsort(importances, n_inputs, sizeof *importances, greatest_first);
    }
    free(job.units);
    free(job.losses);
    free(rows);
    return status;
}

plx_status plx_explainer_importances(plx_explainer *self, plx_importance *importances,
                                     plx_error *err) {
    plx_binding *binding;
    plx_findings findings = {0};
    plx_status status = plx_binding_create_for(&binding, self->pipeline, self->data->data,
                                               PLX_BIND_SCORED, &findings, err);
    plx_findings_tell(&findings, NULL); /* the inputs were told of at creation */
    if (status == PLX_OK) status = measure(self, binding, importances, err);
    plx_binding_destroy(binding);
    return status;
}
