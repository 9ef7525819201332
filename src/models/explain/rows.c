/* Explaining one row. Both methods walk from an encoded row, changing one input at a time, and
 * credit each input with the change in the prediction. */
#include "math/philox.h"
#include "models/explain/explainer.h"

enum { USUAL_BACKGROUND = 64, FEW_ROWS = 20 };

#define START UINT32_MAX /* in place of an input: a row that starts a walk */

typedef struct rows_job {
    const plx_explainer *explainer;
    size_t first;
    plx_explained *rows;
    double *values;
    const plx_binding *background;
    uint32_t *drawn, *orders; /* background rows, and an order of the inputs for each */
    size_t n_drawn;
} rows_job;

/* Steps wait in the predictor until a block is full. */
typedef struct walk {
    plx_explain_worker *worker;
    size_t block, n_waiting, subject;
    double previous, sum_of_starts;
    double *credits;
} walk;

static plx_status flush(walk *w) {
    if (w->n_waiting) PLX_TRY(plx_explain_predict(w->worker, w->n_waiting));
    for (size_t i = 0; i < w->n_waiting; i++) {
        double value = plx_explain_outputs(w->worker, i)[w->subject];
        if (w->worker->inputs[i] == START)
            w->sum_of_starts += value;
        else
            w->credits[w->worker->inputs[i]] += value - w->previous;
        w->previous = value;
    }
    w->n_waiting = 0;
    return PLX_OK;
}

/* worker->encoded has just had this input changed. */
static plx_status step(walk *w, uint32_t input) {
    w->worker->inputs[w->n_waiting] = input;
    plx_explain_place(w->worker, w->n_waiting++, w->worker->encoded);
    return w->n_waiting == w->block ? flush(w) : PLX_OK;
}

/* Predicts the task's row, which stays in worker->encoded. */
static plx_status begin(walk *w, const rows_job *job, size_t task, plx_explain_worker *worker) {
    const plx_explainer *self = job->explainer;
    size_t n_inputs = self->pipeline->n_features;
    *w = (walk){.worker = worker,
                .block = self->block,
                .subject = self->subject,
                .credits = job->values + task * n_inputs};
    memset(w->credits, 0, n_inputs * sizeof *w->credits);
    plx_binding_encode(self->data, job->first + task, worker->encoded);
    plx_explain_place(worker, 0, worker->encoded);
    PLX_TRY(plx_explain_predict(worker, 1));
    if (w->subject == PLX_PREDICTED_LABEL) w->subject = (size_t)worker->predictor->answers[0];
    job->rows[task] = (plx_explained){.subject = w->subject,
                                      .prediction = plx_explain_outputs(worker, 0)[w->subject],
                                      .base = NAN};
    return PLX_OK;
}

/* Strumbelj and Kononenko (2014). Each background row walks to the explained row in a random order
 * and in its reverse, which is exact where inputs interact at most in pairs. */
static plx_status contribute(void *context, size_t task, plx_explain_worker *worker) {
    const rows_job *job = context;
    const plx_binding *data = job->explainer->data;
    size_t n_inputs = data->pipeline->n_features, n_walks = 2 * job->n_drawn;
    walk w;
    PLX_TRY(begin(&w, job, task, worker));
    for (size_t k = 0; k < n_walks; k++) {
        const uint32_t *order = job->orders + k / 2 * n_inputs;
        plx_binding_encode(job->background, job->drawn[k / 2], worker->encoded);
        PLX_TRY(step(&w, START));
        for (size_t i = 0; i < n_inputs; i++) {
            uint32_t input = order[k % 2 ? n_inputs - 1 - i : i];
            double value = plx_explain_cell(data, job->first + task, input);
            if (value == plx_explain_cell(job->background, job->drawn[k / 2], input)) continue;
            plx_encode_value(&data->pipeline->features[input], value, worker->encoded);
            PLX_TRY(step(&w, input));
        }
    }
    PLX_TRY(flush(&w));
    for (size_t input = 0; input < n_inputs; input++) w.credits[input] /= (double)n_walks;
    job->rows[task].base = w.sum_of_starts / (double)n_walks;
    return PLX_OK;
}

/* A 256th of the column's spread balances float rounding against curvature. */
static double half_step(const plx_field *field, double value) {
    double spread = field->deviation > 0 ? field->deviation
                    : field->scale != 0  ? 1 / fabs(field->scale)
                                         : 1;
    return fmax(spread, fabs(value - field->center) / 16) / 256;
}

static plx_status differentiate(void *context, size_t task, plx_explain_worker *worker) {
    const rows_job *job = context;
    const plx_binding *data = job->explainer->data;
    const plx_field *fields = data->pipeline->features;
    walk w;
    PLX_TRY(begin(&w, job, task, worker));
    for (uint32_t input = 0; input < data->pipeline->n_features; input++) {
        const plx_field *field = &fields[input];
        double value = plx_explain_cell(data, job->first + task, input);
        if (field->categories || field->is_date || isnan(value)) {
            w.credits[input] = NAN;
            continue;
        }
        plx_encode_value(field, value - half_step(field, value), worker->encoded);
        PLX_TRY(step(&w, START));
        plx_encode_value(field, value + half_step(field, value), worker->encoded);
        PLX_TRY(step(&w, input));
        plx_encode_value(field, value, worker->encoded);
    }
    PLX_TRY(flush(&w));
    for (size_t input = 0; input < data->pipeline->n_features; input++)
        w.credits[input] /=
            2 * half_step(&fields[input], plx_explain_cell(data, job->first + task, input));
    return PLX_OK;
}

static plx_status check_range(const plx_explainer *self, size_t first, size_t count,
                              plx_error *err) {
    size_t n_rows = self->data->data->n_rows;
    if (first <= n_rows && count <= n_rows - first) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "%zu rows from %zu on, but the table has only %zu",
                    count, first, n_rows);
}

static plx_status check_background(plx_explainer *self, plx_error *err) {
    size_t n_rows = self->data->n_rows;
    if (self->background || n_rows >= FEW_ROWS || self->has_warned) return PLX_OK;
    if (n_rows < 2)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "contributions compare a row with others; give a background, such as the "
                        "training table");
    plx_tell(&self->options.listener, PLX_WARNING,
             "contributions compare each row with only these %zu; give a background, such as the "
             "training table",
             n_rows);
    self->has_warned = true;
    return PLX_OK;
}

/* Every row meets the same background rows in the same orders. */
plx_status plx_explainer_contributions(plx_explainer *self, size_t first, size_t count,
                                       plx_explained *rows, double *values, plx_error *err) {
    PLX_TRY(check_range(self, first, count, err));
    PLX_TRY(check_background(self, err));
    size_t n_inputs = self->pipeline->n_features;
    rows_job job = {.explainer = self,
                    .first = first,
                    .rows = rows,
                    .values = values,
                    .background = self->background ? self->background : self->data};
    job.drawn = plx_explain_draw(self, job.background, USUAL_BACKGROUND, &job.n_drawn);
    job.orders = plx_calloc(job.n_drawn, n_inputs * sizeof *job.orders);
    plx_random random = plx_random_start(self->options.seed, PLX_DRAW_EXPLANATIONS, 1);
    for (size_t k = 0; job.orders && k < job.n_drawn; k++) {
        uint32_t *order = job.orders + k * n_inputs;
        for (uint32_t input = 0; input < n_inputs; input++) order[input] = input;
        plx_random_shuffle(&random, order, n_inputs);
    }
    plx_status status = job.drawn && job.orders
                            ? plx_explain_run(self, count, contribute, &job, err)
                            : plx_fail_memory(err);
    free(job.drawn);
    free(job.orders);
    return status;
}

plx_status plx_explainer_gradients(plx_explainer *self, size_t first, size_t count,
                                   plx_explained *rows, double *values, plx_error *err) {
    PLX_TRY(check_range(self, first, count, err));
    rows_job job = {.explainer = self, .first = first, .rows = rows, .values = values};
    return plx_explain_run(self, count, differentiate, &job, err);
}
