#include "core/rows.h"

#include <math.h>

#include "core/error.h"

plx_status plx_sparse_check(const plx_sparse_rows *sparse, size_t n_rows, size_t n_inputs,
                            plx_error *err) {
    if (!sparse->starts || !sparse->n_columns || sparse->n_columns > n_inputs ||
        (!sparse->columns && sparse->starts[n_rows] > sparse->starts[0]))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "sparse rows need starts, columns, and a width from 1 to the %zu inputs",
                        n_inputs);
    for (size_t i = 0; i < n_rows; i++) {
        if (sparse->starts[i + 1] < sparse->starts[i] ||
            sparse->starts[i + 1] > sparse->starts[n_rows] ||
            sparse->starts[i + 1] - sparse->starts[i] > sparse->n_columns)
            return plx_fail(err, PLX_ERR_DATA,
                            "sparse row %zu ends before it starts, or has more values than columns",
                            i);
        for (size_t n = sparse->starts[i]; sparse->columns && n < sparse->starts[i + 1]; n++)
            if (sparse->columns[n] >= sparse->n_columns || !isfinite(plx_sparse_value(sparse, n)))
                return plx_fail(err, PLX_ERR_DATA,
                                "sparse row %zu has %g in column %u; there are %zu columns, and "
                                "values must be finite",
                                i, plx_sparse_value(sparse, n), sparse->columns[n],
                                sparse->n_columns);
    }
    return PLX_OK;
}
