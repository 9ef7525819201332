/* Inside a predictor. */
#ifndef PLX_MODELS_PREDICTOR_H
#define PLX_MODELS_PREDICTOR_H

#include "data/findings.h"
#include "models/model.h"
#include "plexa/predictor.h"

struct plx_predictor {
    const plx_model *model;
    plx_listener listener;
    plx_runner *runner; /* NULL if the kind has an answerer, */
    void *own;          /* which keeps its state here */
    plx_binding *binding;
    size_t first_taken; /* the bound row that a plx_predictions_fn's answers start at */
    double interval;    /* its level, or 0 */
    size_t width;       /* of a row of answers, with any bounds */
    bool is_weighted;
    bool starts_afresh; /* a net with a memory forgets before the next row */
    bool is_streaming;  /* it does not do so at each call */
    plx_findings findings;

    size_t block; /* the rows that these three have room for */
    float *inputs, *outputs;
    double *answers;
    /* If the runner takes the categories as sparse rows: a block of inputs, parted. Else NULL. */
    float *dense;
    uint64_t *starts;
    uint32_t *ones;
    plx_arena scratch;

    plx_scores scores;
    plx_arena scores_owned;
};

/* Answers the first `count` rows of predictor->inputs. */
plx_status plx_predict_inputs(plx_predictor *predictor, size_t count, double *answers,
                              plx_error *err);
/* Answers rows[0..count) of a table, or without `rows` those from `first` on: at most a block. */
plx_status plx_predict_block(plx_predictor *predictor, const plx_binding *binding,
                             const uint32_t *rows, size_t first, size_t count, double *answers,
                             plx_error *err);
/* As plx_score_targets, on binding->rows. */
plx_status plx_score_binding(plx_predictor *predictor, const plx_binding *binding, plx_error *err);

/* Whether a row's prediction depends on the rows before it. */
bool plx_has_memory(const plx_model *model);
/* As plx_predictor_bind, but what is odd in the table stays in `findings`. */
plx_status plx_predictor_bind_batch(plx_predictor *predictor, const plx_data *data, plx_error *err);

/* Scores that are summed over any number of tables, for a model that is scored row by row. They lie
 * in scores_owned. The end fills in predictor->scores, and says whether any row was scored. */
typedef struct plx_score_sums plx_score_sums;
bool plx_scores_by_row(const plx_model *model);
plx_status plx_score_sums_begin(plx_score_sums **out, plx_predictor *predictor, plx_error *err);
plx_status plx_score_sums_add(plx_score_sums *sums, plx_predictor *predictor,
                              const plx_binding *binding, plx_error *err);
/* Its two steps, for answers that come from elsewhere. */
plx_status plx_score_sums_bind(plx_score_sums *sums, const plx_binding *binding, plx_error *err);
void plx_score_sums_add_row(plx_score_sums *sums, size_t row, double weight, const double *answers);
bool plx_score_sums_end(plx_score_sums *sums, plx_predictor *predictor);

/* A score of the whole model; NaN if there is none. */
double plx_score_named(const plx_scores *scores, const char *name);

#endif
