"""The table that `plexa predict --copy` writes: predictions, beside columns such as ids."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._answers import typed_labels
from ._api import lib
from ._arguments import whole
from .data import Columns, Data, is_arrow_file, read_arrow_file


def _places(copy: Columns, names: list[str]) -> list[int]:
    places = []
    for one in copy if isinstance(copy, list | tuple | range) else [copy]:
        if isinstance(one, str) and one not in names:
            raise ValueError(f"copy names {one!r}, but the columns are {', '.join(names)}")
        place = names.index(one) if isinstance(one, str) else one
        places.append(whole("copy", place, 0, len(names) - 1))
    return places


def _cells(data: Data, column: int) -> Any:
    handle, rows = data._handle, range(len(data))
    if lib.plx_data_column(handle, column).contents.type == b"number":
        return np.array([lib.plx_data_number(handle, row, column) for row in rows])
    words = (lib.plx_data_text(handle, row, column) for row in rows)
    return np.array([word and word.decode() for word in words], object)


def _copies(x: Any, copy: Columns, model: Any) -> dict[str, Any]:
    if isinstance(x, str | os.PathLike):
        names = Data.open(x, model=model).names
        x = Data.open(x, model=model, categorical=_places(copy, names))  # keeps the spelling
    if isinstance(x, Data):
        return {x.names[place]: _cells(x, place) for place in _places(copy, x.names)}
    if isinstance(x, Mapping) or hasattr(x, "columns"):
        labels = list(x if isinstance(x, Mapping) else getattr(x, "column_names", x.columns))
        names = [str(label) for label in labels]
        return {names[place]: x[labels[place]] for place in _places(copy, names)}
    rows = np.atleast_2d(x if isinstance(x, np.ndarray) else np.array(x, object))
    names = [f"column{place + 1}" for place in range(rows.shape[1])]
    return {names[place]: rows[:, place] for place in _places(copy, names)}


def with_copies(model: Any, x: Any, copy: Columns, device: str, threads: int | None) -> Any:
    """A frame of the library that `x` is from, or else a dict of columns."""
    if is_arrow_file(x):
        x = read_arrow_file(x)
    copies = _copies(x, copy, model)
    answers = np.atleast_2d(model.answer(x, device=device, threads=threads))
    columns: dict[str, Any] = {
        column.name: np.ascontiguousarray(values)
        for column, values in zip(model.answers, answers.T, strict=True)
    }
    for name, labels in model.answers:
        if labels:
            columns[name] = typed_labels(labels)[columns[name].astype(np.intp)]
    for name, cells in copies.items():
        columns[f"actual_{name}" if name in columns else name] = cells
    return table_like(x, columns, keeps_index=True)


def table_like(x: Any, columns: dict[str, Any], keeps_index: bool = False) -> Any:
    """A frame of the library that `x` is from, or else the dict."""
    library = sys.modules[type(x).__module__.partition(".")[0]]
    if library.__name__ == "pandas" and x.ndim == 2:
        arrays = {name: getattr(cells, "array", cells) for name, cells in columns.items()}
        return library.DataFrame(arrays, x.index if keeps_index else None)
    if library.__name__ in ("polars", "pyarrow"):
        return getattr(library, "DataFrame" if library.__name__ == "polars" else "table")(columns)
    return columns
