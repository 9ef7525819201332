/* The file in which a cross-validation keeps its finished folds: a header with a fingerprint of the
 * data and the options, and then a record for each training. Records are only ever appended. */
#ifndef PLX_MODELS_MANY_SCORES_H
#define PLX_MODELS_MANY_SCORES_H

#include <stdio.h>

#include "plexa/trials.h"

typedef struct plx_score_file {
    const char *path; /* NULL for none, which makes each call do nothing */
    uint64_t fingerprint;
    FILE *stream; /* open from the first new score on */
    size_t size;  /* of the whole records that it had, with the header; 0 for a new file */
    size_t n_added;
} plx_score_file;

/* Of everything that a score depends on. */
plx_status plx_trials_fingerprint(uint64_t *out, const plx_data *data, const plx_trial *trials,
                                  size_t count, const plx_trial_options *options, plx_error *err);

/* For each score in the file, if that exists, sets values[task], and done[task] to 1. */
plx_status plx_score_file_read(plx_score_file *file, double *values, double *done, size_t n_tasks,
                               plx_error *err);
plx_status plx_score_file_add(plx_score_file *file, size_t task, double value, plx_error *err);
/* A file that this run began is removed if it got no score, or with `discards`. */
void plx_score_file_close(plx_score_file *file, bool discards);

#endif
