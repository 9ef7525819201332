/* Comparing ways to train by cross-validation. The trainings share one encoded table, and run side
 * by side on threads, ranks or the first trial's GPU. No score depends on how they were dealt out.
 */
#ifndef PLEXA_TRIALS_H
#define PLEXA_TRIALS_H

#include "plexa/model.h"

/* One way to train; either may be NULL. Their listeners, callbacks, threads and clusters are not
 * used. */
typedef struct plx_trial {
    const plx_model_options *model;
    const plx_fit_options *fit;
} plx_trial;

typedef struct plx_trial_options {
    size_t struct_size;
    size_t folds;    /* the default is 5 */
    uint64_t seed;   /* for dealing the rows, class by class, into folds */
    int64_t threads; /* the default is PLX_ALL_CORES */
    const plx_cluster *cluster;
    /* Runs during and after each training, on any of the threads but on one at a time. `epoch`
     * counts the finished trainings, of `last_epoch`. Returning false stops them all. */
    plx_progress_fn progress;
    void *context;
    /* A file that gets each finished training's score. A later call skips those, and refuses a file
     * from other data or options. Remove it when it has served. */
    const char *checkpoint;
    const char *metric; /* a score of plx_predictor_evaluate to rank by, such as "auc" */
} plx_trial_options;

typedef struct plx_trial_score {
    /* By default "rmse" or "log_loss"; "accuracy" for a lone classifier; "mae" or "pinball" if the
     * first trial has the absolute or the quantile loss. */
    const char *metric;
    double mean, deviation; /* over the folds; NaN if a training diverged */
    size_t place;           /* 1 for the best trial; 0 for all if the run was stopped */
} plx_trial_score;

/* Fills in a score for each trial. */
PLX_API plx_status plx_cross_validate(const plx_data *data, const plx_trial *trials, size_t count,
                                      const plx_trial_options *options, plx_trial_score *scores,
                                      plx_error *err);

#endif
