/* The rows that `plexa train` learns from: a table, or patches of images. */
#ifndef CLI_TRAIN_DATA_H
#define CLI_TRAIN_DATA_H

#include "cli/train_options.h"

/* For images, it also gives the request an expert's defaults. `from` may be NULL. */
plx_status open_training_data(plx_data **out, train_request *request, const plx_model *from,
                              plx_error *err);
void close_training_data(plx_data *data, train_request *request);

#endif
