/* What `plexa train` was asked to do. */
#ifndef CLI_TRAIN_OPTIONS_H
#define CLI_TRAIN_OPTIONS_H

#include "cli/patch_options.h"
#include "cli/projection_options.h"
#include "cli/threshold.h"

enum { MAX_SWEPT = 8 };

/* The library's options point into the lists here, so a copy needs point_at_lists. */
typedef struct train_request {
    const char *data, *output, *from, *validation, *validation_labels;
    plx_data_options reading;
    plx_model_options model;
    plx_fit_options fit;
    plx_prune_options pruning; /* without a method, none */
    projection_request projection;
    patch_request images;
    threshold_request threshold;
    size_t grid[3];
    double deadline;                     /* of --time, by seconds_now */
    bool no_mpi;                         /* join_ranks acts on it, before the rest is parsed */
    uint64_t members, folds, checkpoint; /* the last in seconds */
    const char *swept[MAX_SWEPT];
    size_t n_swept;
    size_list hidden;
    setting_list settings, class_weights;
    setting_list for_model, for_fit; /* `settings`, sorted */
    bool settled[20]; /* which options were given that a model of --from has settled */
} train_request;

/* On false the verb is to end with *status. */
bool parse_train_request(train_request *request, int argc, char **argv, int *status);

const char *parse_batch(char *text, void *to); /* size_t */
/* What remains of --time; 0 without a limit. */
double seconds_left(const train_request *request);
void point_at_lists(train_request *request);
void warn_of_fixed_options(const train_request *request);
/* Hands each --set to the model, whose kind is settled, or to the fit. False means that it has
 * complained. */
bool sort_settings(train_request *request, const plx_model *from);

#endif
