/* Inside a pattern set. */
#ifndef PLX_DATA_PATTERNS_H
#define PLX_DATA_PATTERNS_H

#include "core/memory.h"
#include "core/rows.h"
#include "plexa/patterns.h"

#define PLX_MAX_PATTERNS 4000000000u

/* Either `rows` holds the patterns in memory, or `read` fetches them. Any part of the library may
 * fill one in, starting from zeroed memory from malloc; plx_patterns_destroy releases it.
 *
 * In memory, rows.order may pick the set's rows.count patterns out of larger arrays, which is how a
 * table is split without a copy. For a set that is read, `rows` gives only count and the widths. */
struct plx_patterns {
    plx_rows rows;
    plx_sparse_rows sparse; /* what rows.sparse points to, if anything */
    plx_read_fn read; /* may be called by several trainers at once, if the library made the set */
    void *context;
    bool is_trusted;        /* what `read` gives needs no check, and may have masked targets */
    const uint32_t *groups; /* by row of the arrays, or NULL */
    plx_arena owned;        /* whatever arrays or context the set does not borrow */
};

/* One pattern, however the set holds it. */
plx_status plx_patterns_fetch(const plx_patterns *set, size_t index, float *inputs, float *targets,
                              float *weight, plx_error *err);

#endif
