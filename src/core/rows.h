/* A view of patterns in memory, as back ends take them. */
#ifndef PLX_CORE_ROWS_H
#define PLX_CORE_ROWS_H

#include <stddef.h>
#include <stdint.h>

/* Pattern i of the view is row order[i] of each array, or row first + i without an order. */
typedef struct plx_rows {
    size_t count, first;
    const uint32_t *order;
    size_t n_inputs, n_outputs;

    /* One of these two, input_stride elements a row. Bytes stay bytes until a kernel reads them. */
    const float *floats;
    const uint8_t *bytes;
    size_t input_stride;
    /* An input is stored * scale + offset, by column. Both are given, or neither. */
    const float *scale, *offset;

    const float *targets;    /* n_outputs a row */
    const uint32_t *classes; /* or the one output whose target is 1 */
    const float *weights;    /* NULL for all 1 */
} plx_rows;

static inline size_t plx_row_at(const plx_rows *rows, size_t i) {
    return rows->order ? rows->order[i] : rows->first + i;
}

static inline plx_rows plx_rows_slice(const plx_rows *rows, size_t first, size_t count) {
    plx_rows slice = *rows;
    slice.count = count;
    if (slice.order)
        slice.order += first;
    else
        slice.first += first;
    return slice;
}

#endif
