/* Rows that belong together, such as one patient's. */
#ifndef PLX_DATA_GROUPS_H
#define PLX_DATA_GROUPS_H

#include "data/pipeline.h"

/* Sets binding->grouped and its kin from the group column. A missing value is a group by itself. */
plx_status plx_binding_group(plx_binding *binding, plx_error *err);

#endif
