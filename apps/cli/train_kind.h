/* Which kind of model `plexa train` makes. */
#ifndef CLI_TRAIN_KIND_H
#define CLI_TRAIN_KIND_H

#include "cli/train_options.h"

/* Sets the request's kind, unless it has one. Call it before sort_settings. */
plx_status choose_kind(train_request *request, const plx_data *data, plx_error *err);

/* Whether the kind can do what is asked; NULL is one that is still open. False means that it has
 * complained. */
bool kind_suits(const train_request *request, const char *kind);

#endif
