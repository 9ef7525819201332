/* train --folds and --sweep. */
#ifndef CLI_SWEEP_H
#define CLI_SWEEP_H

#include "cli/train_options.h"

/* To a train_request. */
const char *parse_sweep(char *text, void *to);

/* Cross-validates every combination, prints the ranked table, and leaves the best in the request.
 * It gives the exit status. */
int run_sweep(train_request *request, const plx_data *data);

#endif
