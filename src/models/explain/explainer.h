/* Inside an explainer. Every method changes columns of encoded rows and predicts them. Work is cut
 * into tasks by the problem's shape alone, and their results are summed in order. */
#ifndef PLX_MODELS_EXPLAIN_EXPLAINER_H
#define PLX_MODELS_EXPLAIN_EXPLAINER_H

#include "core/error.h"
#include "data/encoding.h"
#include "models/predictor.h"
#include "plexa/explain.h"
#include "runtime/pool.h"

#define PLX_PREDICTED_LABEL SIZE_MAX

typedef struct plx_explain_worker {
    plx_predictor *predictor;
    float *encoded;   /* room for a block of rows, and at least one */
    float *scratch;   /* one row */
    uint32_t *inputs; /* a number for each row of a block */
    plx_error err;
} plx_explain_worker;

struct plx_explainer {
    const plx_model *model;
    const plx_pipeline *pipeline;
    plx_explainer_options options;
    plx_binding *data, *background; /* without targets; the second may be NULL */
    size_t subject;                 /* or PLX_PREDICTED_LABEL */
    size_t block;                   /* rows that are predicted at once */
    bool has_warned;
    plx_pool *pool;
    plx_explain_worker *workers;
    plx_arena owned;
};

typedef plx_status plx_explain_task(void *context, size_t task, plx_explain_worker *worker);
plx_status plx_explain_run(plx_explainer *self, size_t count, plx_explain_task *run, void *context,
                           plx_error *err);

/* Up to `samples` of binding->rows, or else up to `usual`, in a random order. The caller frees it.
 */
uint32_t *plx_explain_draw(const plx_explainer *self, const plx_binding *binding, size_t usual,
                           size_t *count);

static inline double plx_explain_cell(const plx_binding *binding, size_t row, size_t input) {
    return plx_source_value(binding, &binding->pipeline->features[input], &binding->features[input],
                            row);
}

/* Makes an encoded row the predictor's row i. */
void plx_explain_place(plx_explain_worker *worker, size_t i, const float *encoded);
/* Predicts the first `count` rows that were placed. */
plx_status plx_explain_predict(plx_explain_worker *worker, size_t count);

/* Row i's probabilities or targets. */
static inline const double *plx_explain_outputs(const plx_explain_worker *worker, size_t i) {
    const plx_model *model = worker->predictor->model;
    return worker->predictor->answers + i * model->n_answers + plx_class_targets(model->pipeline);
}

#endif
