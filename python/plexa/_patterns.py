"""A bare net's rows: arrays, or SciPy's sparse matrices, without importing SciPy."""

from ctypes import byref, pointer
from typing import Any

import numpy as np

from . import _structs as c
from ._api import lib
from ._arguments import any_floats, at, floats
from ._calls import Handle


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


def patterns_of(
    inputs: Any,
    targets: Any,
    n_inputs: int,
    n_outputs: int,
    starts: Any = None,
    weights: Any = None,
) -> Handle:
    """Flat targets of the type uint32 name, for each row, the one of many outputs that is 1."""
    spec = c.PatternsSpec(n_inputs=n_inputs, n_outputs=n_outputs)
    if sparse := sparse_rows(inputs, n_inputs):
        spec.sparse, spec.count = pointer(sparse), sparse.count
    else:
        rows = any_floats("inputs", inputs, None, n_inputs)  # the library checks their values
        spec.inputs, spec.count = at(rows), len(rows)
    targets = np.asarray(targets)
    if n_outputs > 1 and targets.dtype == np.uint32 and targets.shape == (spec.count,):
        spec.classes = at(np.ascontiguousarray(targets))
    else:
        table = targets[:, None] if targets.ndim == 1 else targets
        spec.targets = at(floats("targets", table, spec.count, n_outputs))
    if starts is not None:
        spec.starts = at(floats("starts", starts, spec.count) != 0)
    if weights is not None:
        spec.weights = at(floats("sample_weight", weights, spec.count))
    return Handle("patterns", spec).create(lib.plx_patterns_create, byref(spec))
