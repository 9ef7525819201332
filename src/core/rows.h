/* A view of patterns in memory, as back ends take them. */
#ifndef PLX_CORE_ROWS_H
#define PLX_CORE_ROWS_H

#include <math.h>

#include "plexa/net.h"

/* Pattern i of the view is row order[i] of each array, or row first + i without an order. */
typedef struct plx_rows {
    size_t count, first;
    size_t beyond; /* this many more patterns follow these, and will likely be wanted next */
    const uint32_t *order;
    size_t n_inputs, n_outputs;

    /* One of these two, input_stride elements a row. Bytes stay bytes until a kernel reads them. */
    const float *floats;
    const uint8_t *bytes;
    size_t input_stride;
    /* An input is stored * scale + offset, by column. Both are given, or neither.
     * With them, a stored NaN gives 0. */
    const float *scale, *offset;
    const plx_sparse_rows *sparse; /* the last of the n_inputs; the arrays above have the others */

    const float *targets;    /* n_outputs a row; outside a softmax, NaN masks one */
    const uint32_t *classes; /* or the one output whose target is 1 */
    const float *weights;    /* NULL for all 1 */
    const bool *starts;      /* where a sequence starts, for recurrent rules; may be NULL */
} plx_rows;

static inline size_t plx_row_at(const plx_rows *rows, size_t i) {
    return rows->order ? rows->order[i] : rows->first + i;
}

static inline size_t plx_sparse_width(const plx_sparse_rows *sparse) {
    return sparse ? sparse->n_columns : 0;
}

static inline size_t plx_dense_width(const plx_rows *rows) {
    return rows->n_inputs - plx_sparse_width(rows->sparse);
}

static inline float plx_sparse_value(const plx_sparse_rows *sparse, size_t n) {
    return sparse->values ? sparse->values[n] : 1.0f;
}

/* Refuses starts that fall, columns out of range and values that are not finite. */
plx_status plx_sparse_check(const plx_sparse_rows *sparse, size_t n_rows, size_t n_inputs,
                            plx_error *err);

/* Rows of inputs alone, without gaps. */
static inline plx_rows plx_input_rows(const float *inputs, const plx_sparse_rows *sparse,
                                      size_t count, size_t n_inputs) {
    return (plx_rows){.count = count,
                      .n_inputs = n_inputs,
                      .floats = inputs,
                      .input_stride = n_inputs - plx_sparse_width(sparse),
                      .sparse = sparse};
}

/* These three take a row of the arrays, from plx_row_at. */
static inline float plx_row_input(const plx_rows *rows, size_t row, size_t column) {
    if (rows->sparse && column >= plx_dense_width(rows)) {
        float sum = 0;
        for (size_t n = rows->sparse->starts[row]; n < rows->sparse->starts[row + 1]; n++)
            if (rows->sparse->columns[n] == column - plx_dense_width(rows))
                sum += plx_sparse_value(rows->sparse, n);
        return sum;
    }
    size_t at = row * rows->input_stride + column;
    float stored = rows->bytes ? (float)rows->bytes[at] : rows->floats[at];
    if (!rows->scale) return stored;
    return isnan(stored) ? 0 : stored * rows->scale[column] + rows->offset[column];
}

static inline float plx_row_weight(const plx_rows *rows, size_t row) {
    return rows->weights ? rows->weights[row] : 1.0f;
}

/* `room` holds n_outputs floats, and is used for a class. */
static inline const float *plx_row_targets(const plx_rows *rows, size_t row, float *room) {
    if (rows->targets) return rows->targets + row * rows->n_outputs;
    for (size_t k = 0; k < rows->n_outputs; k++) room[k] = k == rows->classes[row] ? 1.0f : 0.0f;
    return room;
}

static inline plx_rows plx_rows_slice(const plx_rows *rows, size_t first, size_t count) {
    plx_rows slice = *rows;
    slice.count = count;
    slice.beyond += rows->count - first - count;
    if (slice.order)
        slice.order += first;
    else
        slice.first += first;
    return slice;
}

#endif
