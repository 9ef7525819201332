/* Inside a predictor. */
#ifndef PLX_MODELS_PREDICTOR_H
#define PLX_MODELS_PREDICTOR_H

#include "models/model.h"
#include "plexa/predictor.h"

typedef struct plx_category {
    const char *text;
    size_t index;
} plx_category;

struct plx_predictor {
    const plx_model *model;
    plx_listener listener;
    plx_runner *runner; /* NULL if the kind has an answerer, */
    void *own;          /* which keeps its state here */
    plx_binding *binding;
    bool starts_afresh;        /* a net with a memory forgets before the next row */
    bool is_streaming;         /* it does not do so at each call */
    plx_category **categories; /* for each input column: NULL, or its categories by text */

    size_t block; /* the rows that these three have room for */
    float *inputs, *outputs;
    double *answers;
    plx_arena scratch;

    plx_scores scores;
    plx_arena scores_owned;
};

/* Answers rows[0..count) of a table, or without `rows` those from `first` on: at most a block. */
plx_status plx_predict_block(plx_predictor *predictor, const plx_binding *binding,
                             const uint32_t *rows, size_t first, size_t count, double *answers,
                             plx_error *err);
/* As plx_score_targets, on binding->rows. */
plx_status plx_score_binding(plx_predictor *predictor, const plx_binding *binding, plx_error *err);

#endif
