/* What is odd about the rows that a model is given. It is counted over any number of tables or
 * rows, and told once. */
#ifndef PLX_DATA_FINDINGS_H
#define PLX_DATA_FINDINGS_H

#include "data/pipeline.h"

typedef enum plx_finding_kind {
    PLX_FOUND_UNSEEN,       /* a category that training did not have */
    PLX_FOUND_OUT_OF_RANGE, /* see plx_is_out_of_range */
    PLX_FOUND_CLIPPED,
    PLX_FOUND_FILLED, /* a missing input, where training had none */
    PLX_FOUND_DASH,   /* the first one among numbers, in a table that was read for the model */
    PLX_FOUND_NO_TARGET,
    PLX_FOUND_OUTLIER, /* a target that is far from all others, and left out */
    PLX_FOUND_SCORED_OUTLIER,
    PLX_FINDING_KINDS
} plx_finding_kind;

enum { PLX_MAX_FINDINGS = 6 }; /* columns that are named for each kind */

typedef struct plx_finding {
    const plx_field *field;
    size_t count;
    plx_place place; /* of the first; empty for a raw row */
    char text[64];   /* that cell */
} plx_finding;

/* It starts zeroed, and allocates nothing. */
typedef struct plx_findings {
    plx_finding columns[PLX_FINDING_KINDS][PLX_MAX_FINDINGS];
    size_t n_columns[PLX_FINDING_KINDS];
    size_t n_others[PLX_FINDING_KINDS]; /* cells in further columns */
    bool has_any;
} plx_findings;

/* Counts a cell of a table. */
void plx_findings_add(plx_findings *findings, plx_finding_kind kind, const plx_field *field,
                      const plx_data *data, size_t row, size_t column);
/* Counts a raw cell: the text, or else the number. */
void plx_findings_add_raw(plx_findings *findings, plx_finding_kind kind, const plx_field *field,
                          const char *text, double number);
/* Warns of them, and forgets them. */
void plx_findings_tell(plx_findings *findings, const plx_listener *listener);

#endif
