/* The writers of models and tables. A new one is such a function, and a row in export.c. */
#ifndef PLX_FORMATS_WRITERS_H
#define PLX_FORMATS_WRITERS_H

#include "plexa/export.h"

/* `options` is whole and never NULL, and the calling thread is in the C locale. */
typedef plx_status plx_model_writer(const plx_model *model, const char *path,
                                    const plx_export_options *options, plx_error *err);
typedef plx_status plx_data_writer(const plx_data *data, const char *path,
                                   const plx_export_options *options, plx_error *err);

plx_model_writer plx_write_snns_model, plx_write_fann_net, plx_write_c, plx_write_arduino,
    plx_write_snns2c, plx_write_dot;
plx_data_writer plx_write_csv, plx_write_snns_patterns, plx_write_fann_data;

#endif
