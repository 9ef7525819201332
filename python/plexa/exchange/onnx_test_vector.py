"""A few rows with the model's predictions, which an ONNX file carries in its metadata."""

import contextlib
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .._api import lib
from ..data import Data, as_data

if TYPE_CHECKING:
    from ..model import Model

MAX_ROWS = 8


def _text(table: Data, row: int, column: int) -> str:
    if (spelled := lib.plx_data_text(table._handle, row, column)) is not None:
        return str(spelled.decode())
    number = lib.plx_data_number(table._handle, row, column)
    return "" if math.isnan(number) else repr(number).removesuffix(".0")


def _number(table: Data, row: int, column: int) -> float:
    """A date that is not in ISO's form becomes a missing value."""
    number = float(lib.plx_data_number(table._handle, row, column))
    if math.isnan(number) and (text := _text(table, row, column)):
        with contextlib.suppress(ValueError):
            return float(np.datetime64(text, "s").astype(np.int64))
    return number


def test_vector(model: "Model", rows: Any, pipeline: dict[str, Any], in_double: bool) -> Any:
    """Each input and output by its name. A missing number is null."""
    table = as_data(rows, model=model._handle)
    model.answer(table)  # it refuses rows that do not suit the model
    names, count = [name.casefold() for name in table.names], min(len(table), MAX_ROWS)
    cells: dict[str, Any] = {}
    vector: dict[str, Any] = {}
    for place, field in enumerate(pipeline["features"]):
        name, is_text = field["name"], "categories" in field
        column = field["column"] if len(names) >= pipeline["columns"] else place
        column = names.index(name.casefold()) if name.casefold() in names else column
        kind = object if is_text else np.float64 if in_double else np.float32
        cells[name] = np.array(
            [(_text if is_text else _number)(table, r, column) for r in range(count)], kind
        )
        listed = [None if not is_text and math.isnan(x) else x for x in cells[name].tolist()]
        vector.setdefault("texts" if is_text else "numbers", []).append(listed)
    vector = {key: list(zip(*columns, strict=True)) for key, columns in vector.items()}
    if pipeline["task"] == "classification":
        answers = {"label": model.predict(cells), "probabilities": model.predict_proba(cells)}
    else:
        answers = {"values": model.answer(cells)[:, : len(pipeline["targets"]) or None]}
    return vector | {name: np.asarray(values).tolist() for name, values in answers.items()}
