/* One encoded copy of a table for all the models of an ensemble, or of a cross-validation.
 *
 * A model that measures its scaling on fewer rows sees the same numbers through a factor and an
 * offset for each input. Ranks cannot be changed so, and are those of all the rows. */
#ifndef PLX_DATA_SHARED_TABLE_H
#define PLX_DATA_SHARED_TABLE_H

#include "data/patterns.h"
#include "data/pipeline.h"

typedef struct plx_shared_table {
    plx_pipeline *pipeline; /* fitted to all rows */
    plx_binding *binding;
    /* The inputs of every row of the table. It has no rows where a copy would gain nothing, or
     * would be too large. */
    plx_patterns set;
} plx_shared_table;

/* Close it also after a failure. */
plx_status plx_shared_table_open(plx_shared_table *table, const plx_pipeline *pipeline,
                                 const plx_data *data, plx_pool *pool, plx_error *err);
void plx_shared_table_close(plx_shared_table *table);

/* Whether the binding has a shared table with its cells, and with its columns in its order. */
bool plx_binding_is_shared(const plx_binding *binding);
/* Gives `set` the inputs of every row, as the binding's pipeline encodes them. It is false if that
 * cannot be done without a copy. */
bool plx_view_shared_inputs(plx_patterns *set, const plx_binding *binding);

#endif
