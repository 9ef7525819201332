/* --threshold, for train, predict and eval. */
#ifndef CLI_THRESHOLD_H
#define CLI_THRESHOLD_H

#include "cli/arguments.h"

typedef struct threshold_request {
    const char *label;  /* NULL for the second */
    double probability; /* 0 if none was given */
} threshold_request;

const char *parse_threshold(char *text, void *to); /* threshold_request */

#define THRESHOLD_OPTION(request)                                                                  \
    OPTION("threshold", "[LABEL=]P", parse_threshold, &(request),                                  \
           "of two labels, predict LABEL (default: the second) above probability P")

/* It does nothing if none was given. */
plx_status apply_threshold(plx_model *model, threshold_request request, plx_error *err);

#endif
