/* Tables from Arrow's columns. */
#ifndef PLX_DATA_ARROW_H
#define PLX_DATA_ARROW_H

#include "data/table.h"
#include "plexa/arrays.h"

/* Begins *out, and gives it its names and cells. After a failure the caller destroys it. */
plx_status plx_table_from_arrow(plx_data **out, const char *title, const plx_array_spec *spec,
                                plx_error *err);

typedef enum plx_arrow_kind {
    PLX_ARROW_NULL,
    PLX_ARROW_NUMBER,
    PLX_ARROW_LONG_CODE, /* 64-bit integers that a double would round, so they are spelled */
    PLX_ARROW_DECIMAL,
    PLX_ARROW_BOOLEAN,
    PLX_ARROW_TEXT, /* its `cell` is the type of the offsets */
    PLX_ARROW_TEXT_VIEW,
    PLX_ARROW_TIMESTAMP,
    PLX_ARROW_TIME_OF_DAY
} plx_arrow_kind;

typedef struct plx_arrow_type {
    plx_arrow_kind kind;
    plx_cell_type cell;
    int64_t ticks;  /* in a second; 0 for whole days, or if it is no time */
    int scale;      /* a decimal's digits after the point */
    size_t n_bytes; /* of a decimal */
    bool is_utc;    /* a timestamp with a zone; the others are on an unknown clock */
} plx_arrow_type;

/* False for a format that is no cell of a table, such as a list. */
bool plx_arrow_parse_format(const char *format, plx_arrow_type *type);
bool plx_arrow_has_long_codes(const plx_arrow_type *type, const struct ArrowArray *array);

static inline bool plx_arrow_is_null(const struct ArrowArray *array, size_t index) {
    const uint8_t *valid = array->null_count && array->n_buffers ? array->buffers[0] : NULL;
    index += (size_t)array->offset;
    return valid && !(valid[index / 8] >> index % 8 & 1);
}

typedef enum plx_arrow_fault {
    PLX_ARROW_FINE,
    PLX_ARROW_NO_MEMORY,
    PLX_ARROW_NOT_TEXT,
    PLX_ARROW_BAD_TIME,
    PLX_ARROW_BAD_INDEX
} plx_arrow_fault;

/* Reads `count` cells from `first` on. Words are added to *words, which the first one makes. */
plx_arrow_fault plx_arrow_read(const plx_arrow_type *type, const struct ArrowArray *array,
                               size_t first, size_t count, plx_dictionary **words, double *cells);

#endif
