/* A data file as a series of tables, for a model that takes each row by itself. A text table comes
 * in batches of a few megabytes, with only the columns that the model reads. Any other file is one
 * batch. */
#ifndef PLX_FORMATS_BATCHES_H
#define PLX_FORMATS_BATCHES_H

#include "data/pipeline.h"

/* `is_only` says that the batch is the whole file. Set *stops to end the reading. */
typedef plx_status plx_batch_fn(void *context, const plx_data *batch, bool is_only, bool *stops,
                                plx_error *err);

/* `options` are complete, and name the model. */
plx_status plx_read_batches(const char *path, const plx_data_options *options, plx_binding_use use,
                            plx_batch_fn *take, void *context, plx_error *err);

#endif
