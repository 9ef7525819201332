/* Finding a pipeline's columns in a table. */
#ifndef PLX_DATA_MATCHING_H
#define PLX_DATA_MATCHING_H

#include "data/pipeline.h"

/* Sets the column of each of the binding's sources, and its weight_column. */
plx_status plx_binding_match(plx_binding *binding, plx_error *err);

typedef enum plx_column_need {
    PLX_NEED_ANY,
    PLX_NEED_NOTHING,
    PLX_NEED_NUMBERS,
    PLX_NEED_CATEGORIES
} plx_column_need;

/* For a reader that has a table's names: what the pipeline will read from each column. `needs`
 * starts zeroed, and stays so if the table does not suit; binding it then says why. */
plx_status plx_pipeline_needs(const plx_pipeline *pipeline, const plx_data *data, bool with_targets,
                              bool skips_unused, plx_column_need *needs, plx_error *err);

#endif
