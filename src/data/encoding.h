/* Rows to a net's inputs. */
#ifndef PLX_DATA_ENCODING_H
#define PLX_DATA_ENCODING_H

#include "data/pipeline.h"

/* The value of one cell of a bound table, as data/fields.h defines it. */
double plx_source_value(const plx_binding *binding, const plx_field *field,
                        const plx_source *source, size_t row);

/* A raw row, with a cell for each feature, to n_inputs floats. A category is read from `texts`, and
 * any other cell from `numbers`. `row` is for messages. It allocates nothing. */
plx_status plx_encode_row(const plx_pipeline *pipeline, const double *numbers,
                          const char *const *texts, size_t row, float *inputs,
                          struct plx_findings *findings, plx_error *err);

/* A number, or the place of a class; NaN if it is missing. */
static inline double plx_target_value(const plx_binding *binding, size_t row, size_t target) {
    return plx_source_value(binding, &binding->pipeline->targets[target], &binding->targets[target],
                            row);
}

#endif
