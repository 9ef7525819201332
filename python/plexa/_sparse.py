"""SciPy's sparse matrices as plx_sparse_rows, without importing SciPy."""

from typing import Any

import numpy as np

from . import _structs as c
from ._arguments import at, floats


def sparse_rows(inputs: Any, n_inputs: int) -> Any:
    """None for anything else. The result has `count` rows, and keeps its arrays alive."""
    if not hasattr(inputs, "tocsr"):
        return None
    if inputs.shape[1:] != (n_inputs,):
        raise ValueError(f"inputs has the shape {inputs.shape}, expected (any, {n_inputs})")
    matrix = inputs.tocsr()
    matrix.check_format()
    arrays: tuple[Any, ...] = (
        np.array(matrix.indptr, np.uint64),
        np.array(matrix.indices, np.uint32),
        floats("inputs", matrix.data, None),
    )
    rows = c.SparseRows(n_inputs, *map(at, arrays))
    rows.count = matrix.shape[0]
    return rows
