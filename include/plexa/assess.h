/* Assessing a supervised model: its predictions and scores on a table, or on those rows of its own
 * training table that it did not learn from. It works for any kind that is scored row by row. */
#ifndef PLEXA_ASSESS_H
#define PLEXA_ASSESS_H

#include "plexa/predictor.h"

typedef struct plx_assessment plx_assessment;

/* For the last two, the table must be the one that all of the model's fits had. */
typedef enum plx_assessed_rows {
    PLX_ASSESS_ALL = 0,
    PLX_ASSESS_LEARNED = 1, /* all but the validation share */
    /* The validation share; or for a tabular model with folds, each row by the members that held it
     * out. PLX_ERR_UNSUPPORTED means that there are no such rows. */
    PLX_ASSESS_HELD_OUT = 2
} plx_assessed_rows;

typedef struct plx_assessment_options {
    size_t struct_size;
    plx_assessed_rows rows;
    size_t max_rows; /* of more, this many are taken, evenly spaced; the default is all */
    /* In place of the model, assess a constant: this table's mean targets and class frequencies. */
    const plx_data *constant_of;
    int64_t threads; /* the default is PLX_ALL_CORES */
    plx_listener listener;
} plx_assessment_options;

/* The model and the table must outlive it. */
PLX_API plx_status plx_assessment_create(plx_assessment **out, const plx_model *model,
                                         const plx_data *data,
                                         const plx_assessment_options *options, plx_error *err);
PLX_API void plx_assessment_destroy(plx_assessment *assessment);

typedef struct plx_assessment_info {
    size_t n_rows;
    size_t n_eligible;     /* before max_rows */
    const uint32_t *rows;  /* of the table, rising */
    const double *targets; /* n_rows x n_targets; a class is its number */
    const double *answers; /* n_rows x n_answers */
    const plx_scores *scores;
} plx_assessment_info;

/* Scores the predictions under the model's present threshold, without running its net again. The
 * result lasts until the next such call. */
PLX_API plx_status plx_assessment_score(plx_assessment *assessment,
                                        const plx_assessment_info **info, plx_error *err);

/* A copy of one of a tabular model's nets, from 0 on. The caller destroys it. */
PLX_API plx_status plx_model_member(plx_net **out, const plx_model *model, size_t index,
                                    plx_error *err);

/* For the progress callback of a tabular model's fit: each member's latest losses, as far as there
 * is room. It returns how many members are learning, which between two bags and elsewhere is 0. */
PLX_API size_t plx_model_member_losses(const plx_model *model, plx_curve_point *losses,
                                       size_t room);

#endif
