/* A predictor runs a model: raw rows go in, and predictions come out in the user's units. It
 * holds the scratch memory, so each calling thread needs its own; all may share one model, which
 * must outlive them. */
#ifndef PLEXA_PREDICTOR_H
#define PLEXA_PREDICTOR_H

#include "plexa/model.h"

typedef struct plx_predictor plx_predictor;

typedef struct plx_predictor_options {
    size_t struct_size;
    const char *device; /* from PLX_DEVICES; the default is "auto" */
    int64_t threads;    /* the default is the calling thread alone */
    plx_listener listener;
    bool weighted; /* in scores, rows count by the model's weight column, which tables must have */
    /* For a tabular regression: a level such as 0.9. Each row's n_answers predictions are then
     * followed by a lower and an upper bound for each target, which hold it in that share of new
     * rows. For a model of sequences, its forecasts have them, and its scores their coverage. */
    double interval;
    /* For a model of sequences: the date from which on its forecasts are scored. Without dates it
     * is the number of a row within each sequence, from 1. */
    const char *since;
} plx_predictor_options;

PLX_API plx_status plx_predictor_create(plx_predictor **out, const plx_model *model,
                                        const plx_predictor_options *options, plx_error *err);
PLX_API void plx_predictor_destroy(plx_predictor *predictor);

/* Maps `count` rows of the model's n_inputs cells to as many rows of n_answers predictions. A
 * column with labels is read from `texts` and any other from `numbers`; an array that is never read
 * may be NULL. NaN, NULL and markers such as "NA" are missing values, and categories match as in a
 * file. A date is read from its text, or without one from its number, such as Unix seconds. It
 * allocates nothing. */
PLX_API plx_status plx_predictor_run(plx_predictor *predictor, const double *numbers,
                                     const char *const *texts, size_t count, double *answers,
                                     plx_error *err);

/* Finds the model's inputs in a table, by name or else by position, and checks their cells. The
 * table must stay open while it is bound. */
PLX_API plx_status plx_predictor_bind(plx_predictor *predictor, const plx_data *data,
                                      plx_error *err);
/* Predicts `count` rows of the bound table, from `first` on. It allocates nothing. */
PLX_API plx_status plx_predictor_run_bound(plx_predictor *predictor, size_t first, size_t count,
                                           double *answers, plx_error *err);

/* Takes the predictions for `count` rows. Returning false ends the run. */
typedef bool (*plx_predictions_fn)(void *context, size_t count, const double *answers);

/* Predicts each row of a file, which is opened for the model. A text table is read in batches of a
 * few megabytes, unless the model has a memory, so `take` may have had rows before an error. It
 * ends any binding. */
PLX_API plx_status plx_predictor_run_file(plx_predictor *predictor, const char *path,
                                          const plx_data_options *options, plx_predictions_fn take,
                                          void *context, plx_error *err);

#define PLX_COPIED_NAMES SIZE_MAX

/* Within `take`, for its rows from 0 on: the cell of each column of options->copy as the file
 * spells it, then NULL. The row PLX_COPIED_NAMES has their names. */
PLX_API const char *plx_predictor_copied(const plx_predictor *predictor, size_t row, size_t index);

typedef struct plx_metric {
    const char *name;    /* such as "accuracy" or "rmse" */
    const char *subject; /* the label or target that it is about; NULL for the whole model */
    double value;        /* NaN where it is undefined */
} plx_metric;

/* One label against the rest, at one threshold of its probability. */
typedef struct plx_threshold_point {
    double false_positive_rate, recall, precision;
} plx_threshold_point;

/* The rows whose probability lies in one tenth of 0..1: its mean, and the label's share of them. */
typedef struct plx_calibration_point {
    double predicted, observed, weight;
} plx_calibration_point;

/* Both are empty unless the label has rows for and against it. */
typedef struct plx_curves {
    const plx_threshold_point *points; /* by falling threshold, thinned to about 400 */
    size_t n_points;
    const plx_calibration_point *calibration;
    size_t n_calibration;
} plx_curves;

typedef struct plx_scores {
    size_t n_rows;             /* those that have a target */
    const plx_metric *metrics; /* the main one first, and those of a subject side by side */
    size_t n_metrics;
    /* Row counts by [true label][predicted label]; NULL unless there are at most 1000 labels. */
    const uint64_t *confusion;
    size_t n_labels;
    double reading_seconds; /* spent on the file, by plx_predictor_evaluate_file */
    /* For each of up to 100 labels, or targets of a multi-label model; else NULL. */
    const plx_curves *curves;
} plx_scores;

/* Compares the predictions with a table's targets. The scores last until the
 * predictor evaluates again. */
PLX_API plx_status plx_predictor_evaluate(plx_predictor *predictor, const plx_data *data,
                                          const plx_scores **scores, plx_error *err);
/* The same for a file, read as by plx_predictor_run_file. */
PLX_API plx_status plx_predictor_evaluate_file(plx_predictor *predictor, const char *path,
                                               const plx_data_options *options,
                                               const plx_scores **scores, plx_error *err);

#endif
