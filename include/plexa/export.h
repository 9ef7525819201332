/* Writing models and data in other programs' formats. If a call fails, an old file stays whole. */
#ifndef PLEXA_EXPORT_H
#define PLEXA_EXPORT_H

#include <stdio.h>

#include "plexa/model.h"

typedef struct plx_export_options {
    size_t struct_size;
    const char *name;   /* what the file calls the model; the default is the format's own choice */
    const char *target; /* for data: its target columns; the default is the data's own */
    const char *ignore, *keep; /* for SNNS and FANN data: as in plx_model_options */
    plx_listener listener;     /* is warned of each thing that the file cannot hold */
    /* For "c" and "arduino": up to 8 of these rows go into NAME_self_test, with their predictions.
     */
    const plx_data *test_rows;
} plx_export_options;

/* `format` is a name such as "plexa" or "snns"; with NULL the path's extension tells it. A model
 * that the format cannot compute gets PLX_ERR_UNSUPPORTED, and no file. */
PLX_API plx_status plx_model_export(const plx_model *model, const char *path, const char *format,
                                    const plx_export_options *options, plx_error *err);

/* The same for a table, as "csv" or "snns" patterns, for instance. */
PLX_API plx_status plx_data_export(const plx_data *data, const char *path, const char *format,
                                   const plx_export_options *options, plx_error *err);

/* Saves a file of your own as Plexa saves its own: it takes an old one's place only once it is
 * whole. `fill` need not check its writes; if it fails, so does the call. */
PLX_API plx_status plx_write_file(const char *path,
                                  plx_status (*fill)(FILE *stream, void *context, plx_error *err),
                                  void *context, plx_error *err);

#endif
