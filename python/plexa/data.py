"""Tables, from files or from memory."""

import dataclasses
import importlib
import os
from collections.abc import Iterable, Sequence
from ctypes import POINTER, byref, c_char_p
from typing import TYPE_CHECKING, Any, Literal

from . import _structs as c
from ._api import lib
from ._arguments import Path, choice, floats, maybe_text, path_of, text, texts, whole
from ._calls import Guard, Handle, Messages, call
from ._columns import BORROWED, Cells, Frame, cells_of
from ._windows import are_windows, rows_of_windows

if TYPE_CHECKING:
    from .model import Model

Columns = str | int | Sequence[str | int] | None
"""A column's name or its place from 0, or a list of them."""

Marks = str | float | Sequence[str | float] | None
DateOrder = Literal["dmy", "mdy", "ymd"] | None

WEIGHT_COLUMN = "sample_weight"
DATE_ORDERS = (None, "dmy", "mdy", "ymd")


def list_columns(option: str, columns: Columns, names: Sequence[str] = ()) -> bytes | None:
    """As C takes them. Numbers spare a name its commas, and their zeros keep them from names."""
    if columns is None:
        return None
    given = columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    places = {name: place for place, name in enumerate(names)}
    if option != "weight":  # a target that was given apart may repeat an input's name
        places = {name: place for place, name in reversed(list(enumerate(names)))}
    found = [places.get(one, one) if isinstance(one, str) else whole(option, one) for one in given]
    # A number past the last place is a name, such as 2020.
    found = [f if isinstance(f, str) or f < len(names) else places.get(str(f), f) for f in found]
    return text(option, ",".join(f if isinstance(f, str) else f"{f + 1:08}" for f in found))


def _notation(missing: Marks, decimal: str | None, date_order: DateOrder) -> dict[str, Any]:
    marks = [missing] if isinstance(missing, str | int | float) else missing or []
    return {
        "missing": text("missing", ",".join(map(str, marks))),
        "decimal": _character("decimal", decimal),
        "date_order": choice("date_order", date_order, DATE_ORDERS),
    }


def _spec(cells: Cells | Frame, notation: dict[str, Any], categorical: Columns = None) -> Any:
    spec = c.ArraySpec(n_rows=cells.shape[0] or 0, n_columns=cells.shape[1], **notation)
    spec.categorical = list_columns("categorical", categorical, cells.names or ())
    if cells.names:
        spec.names = texts("a column's name", cells.names)
    if isinstance(cells, Frame):
        spec.arrow = (c.ArrowSource * len(cells.sources))(*cells.sources)
        spec.n_arrow = len(cells.sources)
        return spec
    spec.cells, spec.type = cells.values.ctypes.data, BORROWED.index(cells.values.dtype)
    if cells.classes:
        spec.words, spec.categorical = (POINTER(c_char_p) * 1)(texts("y", cells.classes)), b"01"
    return spec


def _targets(y: Any, sample_weight: Any, n_rows: int | None) -> Cells | Frame | None:
    targets = None if y is None else cells_of("y", y)
    if targets and targets.names == [str(c) for c in range(targets.shape[1])]:
        targets = dataclasses.replace(targets, names=None)  # what pandas calls nameless columns
    if targets and len({targets.shape[0], n_rows} - {None}) > 1:
        raise ValueError(f"y has {targets.shape[0]} rows, but the data has {n_rows}")
    if sample_weight is None:
        return targets
    weights = Cells(floats("sample_weight", sample_weight, n_rows)[:, None], [WEIGHT_COLUMN])
    if not targets:
        return weights
    names = [*(targets.names or [""] * targets.shape[1]), WEIGHT_COLUMN]
    return Frame(targets.sources + weights.sources, names, (n_rows, len(names)))


def _magic(path: Any) -> bytes:
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(8)


def is_arrow_file(path: Any) -> bool:
    """Parquet or Feather."""
    return _magic(path).startswith((b"PAR1\x15", b"ARROW1\0"))


def read_arrow_file(path: Path) -> Any:
    module = "parquet" if _magic(path).startswith(b"PAR1") else "feather"
    try:
        reader = importlib.import_module(f"pyarrow.{module}")
    except ImportError as error:
        raise ImportError(
            f"reading {os.fspath(path)} needs PyArrow: pip install pyarrow"
        ) from error
    table = reader.read_table(os.fspath(path))
    return table.select([n for n in table.column_names if not n.startswith("__index_level_")])


class Data:
    """A table as it was found: columns of numbers or text, with missing values.

    `x` is an array, a data frame, a dict of columns or a list of rows. A C-ordered array of
    float32, float64 or uint8 is not copied, and must not change while the table is in use.
    Every call that takes a table makes one of these by itself.

    - A frame is copied, at 8 bytes a cell, and needs no PyArrow. Lists, structs and other nested
      columns are refused. A pandas index is not a column.
    - Text is typed as the cells of a file are. `missing` has extra markers of a missing value.
      `category` columns are categories, timestamps are local times, and durations are seconds.
    - Integer column names are names. But the names 0, 1, 2 that pandas makes up go by position
      when the other side has names of its own.
    - For training, or for a model of one input, a flat array is a column.
    - A column that repeats `y` is left out of training, with a warning.
    """

    def __init__(
        self,
        x: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        categorical: Columns = None,
        missing: Marks = None,
        decimal: str | None = None,
        date_order: DateOrder = None,
    ) -> None:
        notation = _notation(missing, decimal, date_order)
        columns = cells_of("the data", x)
        targets = _targets(y, sample_weight, columns.shape[0])
        self._has_weights = sample_weight is not None
        self._handle = Handle(
            "data", *(one for one in (columns, targets) if isinstance(one, Cells))
        ).create(
            lib.plx_data_borrow,
            byref(_spec(columns, notation, categorical)),
            targets and byref(_spec(targets, notation)),
        )

    @classmethod
    def open(
        cls,
        path: Path,
        labels: Path | None = None,
        *,
        categorical: Columns = None,
        header: bool | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        subpattern: str | None = None,
        missing: Marks = None,
        date_order: DateOrder = None,
        model: "Model | None" = None,
    ) -> "Data":
        """Opens any file that the command reads, and with PyArrow also Parquet and Feather. The
        options settle what is ambiguous, and so does the `model` that the rows are for."""
        if is_arrow_file(path):
            targets = None if labels is None else read_arrow_file(labels)
            typing: dict[str, Any] = {
                "missing": missing,
                "decimal": decimal,
                "date_order": date_order,
            }
            return cls(read_arrow_file(path), targets, categorical=categorical, **typing)
        options = c.DataOptions(
            categorical=list_columns("categorical", categorical),
            header=0 if header is None else 1 if header else 2,
            separator=_character("separator", separator),
            encoding=maybe_text("encoding", encoding),
            subpattern=maybe_text("subpattern", subpattern),
            **_notation(missing, decimal, date_order),
        )
        if model is None:
            return _open(path, labels, options, None)
        if not isinstance(getattr(model, "_guard", None), Guard) or not hasattr(model, "predict"):
            raise ValueError(f"model is a {type(model).__name__}, but must be a Model")
        with model._guard.lock:
            return _open(path, labels, options, model._handle)

    @classmethod
    def _of(cls, handle: Handle) -> "Data":
        data = cls.__new__(cls)
        data._handle, data._has_weights = handle, False
        return data

    def save(self, path: Path, format: str | None = None, *, target: Columns = None) -> None:
        """Writes CSV, or the patterns of SNNS (.pat) or FANN (.data), as `plexa convert` does."""
        with Messages() as listener:
            columns = list_columns("target", target, self.names)
            options = c.ExportOptions(target=columns, listener=listener)
            arguments = path_of(path), maybe_text("format", format), byref(options)
            call(lib.plx_data_export, self._handle, *arguments)

    def __len__(self) -> int:
        return lib.plx_data_row_count(self._handle)

    @property
    def names(self) -> list[str]:
        """The columns' names, with those of the targets last."""
        places = range(lib.plx_data_column_count(self._handle))
        return [lib.plx_data_column(self._handle, i).contents.name.decode() for i in places]

    def __repr__(self) -> str:
        return f"<plexa.Data: {len(self)} rows, {lib.plx_data_column_count(self._handle)} columns>"


def _character(option: str, value: str | None) -> bytes:
    if value is not None and len(text(option, value)) != 1:
        raise ValueError(f"{option} is {value!r}, but must be one ASCII character")
    return value.encode() if value else b"\0"


def _open(path: Path, labels: Path | None, options: Any, model: Handle | None) -> Data:
    options.labels = None if labels is None else path_of(labels)
    options.model = None if model is None else model._as_parameter_
    with Messages() as options.listener:
        return Data._of(Handle("data").create(lib.plx_data_open, path_of(path), byref(options)))


def as_data(
    x: Any, y: Any = None, sample_weight: Any = None, model: Handle | None = None, **reading: Any
) -> Data:
    """Whatever the user gives for a table: also a Data, or a file's path, read for the model."""
    if are_windows(x, model):
        x, y = rows_of_windows(x, y, model)
    if is_arrow_file(x) and not isinstance(y, str | os.PathLike):
        x = read_arrow_file(x)
    if not isinstance(x, Data | str | os.PathLike):
        if for_files := reading.keys() & {"header", "separator", "encoding", "subpattern"}:
            raise ValueError(f"{min(for_files)} is only for a text file")
        return Data(x, y, sample_weight=sample_weight, **reading)
    if isinstance(x, Data) and reading:
        raise ValueError(f"the Data has been read already, so it is too late for {min(reading)}")
    if sample_weight is None and isinstance(x, Data) and y is None:
        return x
    if (
        isinstance(x, Data)
        or sample_weight is not None
        or not isinstance(y, str | os.PathLike | None)
    ):
        raise ValueError("a file or a Data has its own columns; name them with target= and weight=")
    if reading or is_arrow_file(x):
        return Data.open(x, y, **reading)
    return _open(x, y, c.DataOptions(), model)
