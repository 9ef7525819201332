/* Why a supervised model predicts what it does, on the rows of a table. It works for any kind that
 * takes each row by itself. The results depend on the seed, and not on the threads. */
#ifndef PLEXA_EXPLAIN_H
#define PLEXA_EXPLAIN_H

#include "plexa/model.h"

typedef struct plx_explainer plx_explainer;

typedef struct plx_explainer_options {
    size_t struct_size;
    /* The label or target that contributions and gradients are for. The default is the first
     * target, the second of two labels, or each row's predicted label. */
    const char *subject;
    const plx_data *background; /* what contributions compare a row with; the default is the data */
    /* How many rows are drawn. The defaults are 10,000 for importances (2,000 past 200 inputs), 64
     * of the background for contributions, and 500 for partial dependence. */
    size_t samples;
    uint64_t seed;
    int64_t threads; /* the default is PLX_ALL_CORES */
    plx_listener listener;
} plx_explainer_options;

/* The model and the tables must outlive it. */
PLX_API plx_status plx_explainer_create(plx_explainer **out, const plx_model *model,
                                        const plx_data *data, const plx_explainer_options *options,
                                        plx_error *err);
PLX_API void plx_explainer_destroy(plx_explainer *explainer);

typedef struct plx_importance {
    size_t input;
    double importance;
} plx_importance;

/* Permutation importance: how much the log loss, or a regression's RMSE, rises when a column is
 * shuffled. It writes one for each input, the greatest first. The data needs its targets. */
PLX_API plx_status plx_explainer_importances(plx_explainer *explainer, plx_importance *importances,
                                             plx_error *err);

typedef struct plx_explained {
    size_t subject;    /* the place of the label or target */
    double prediction; /* its probability or value */
    double base;       /* for contributions, its mean over the drawn background; else NaN */
} plx_explained;

/* For `count` rows from `first` on, these write a plx_explained and a value for each input.
 *
 * Contributions are Shapley values by sampled permutations, and sum to prediction - base. */
PLX_API plx_status plx_explainer_contributions(plx_explainer *explainer, size_t first, size_t count,
                                               plx_explained *rows, double *values, plx_error *err);
/* Gradients are central differences in the user's units; NaN for a category, a date or a missing
 * value. */
PLX_API plx_status plx_explainer_gradients(plx_explainer *explainer, size_t first, size_t count,
                                           plx_explained *rows, double *values, plx_error *err);

/* Partial dependence: the mean prediction with one input set to each point of a grid. *count is
 * the room in `grid`, and then the points written: quantiles of the column, or places among its
 * labels. For each point, `means` gets a value for every label or target. */
PLX_API plx_status plx_explainer_dependence(plx_explainer *explainer, size_t input, size_t *count,
                                            double *grid, double *means, plx_error *err);

#endif
