"""A model's predictor, and what its outputs mean."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Mapping
from ctypes import POINTER, byref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _structs as c
from ._api import lib
from ._arguments import Doubles, copied, text, threads_of
from ._calls import Handle, Messages, call, exception
from ._catalog import parameters_of, unpack
from ._columns import cells_of, is_table
from ._row import Row, row_of
from ._windows import are_windows
from .data import Data, as_data

CLASSIFICATION, MIXED = 1, 4
ROWS_BETWEEN_SIGNALS = 8192
SCALARS = frozenset({float, int, str, bool, type(None)})
NUMBERS = frozenset(map(np.dtype, ("float32", "float64", "int32", "int64", "uint8")))


class Column(NamedTuple):
    """`labels` has the categories or the classes, and is None for a number."""

    name: str
    labels: tuple[str, ...] | None


class Curves(NamedTuple):
    """One label against the rest. The first three go by falling threshold, and make the ROC and
    precision-recall curves. The others are the calibration curve: for each tenth of the probability
    that has rows, its mean, the label's share of those rows, and their weight."""

    false_positive_rate: Doubles
    recall: Doubles
    precision: Doubles
    predicted: Doubles
    observed: Doubles
    weight: Doubles


def _table(points: Any, count: int) -> Doubles:
    """The columns of an array of structs of three doubles."""
    return copied(ctypes.cast(points, POINTER(ctypes.c_double)), count, 3).T


def columns_of(function: Any, model: Handle) -> list[Column]:
    columns: list[Column] = []
    while found := function(model, len(columns)):
        row = found.contents
        labels = tuple(word.decode() for word in row.labels[: row.n_labels]) if row.labels else None
        columns.append(Column(row.name.decode(), labels))
    return columns


def typed_labels(labels: tuple[str, ...]) -> NDArray[Any]:
    """The library keeps labels as text. Numbers and booleans come back as such."""
    if sorted(label.lower() for label in labels) == ["false", "true"]:
        return np.array([label.lower() == "true" for label in labels])
    with contextlib.suppress(ValueError, OverflowError):
        if all(str(int(label)) == label for label in labels):
            return np.array([int(label) for label in labels], np.int64)
    with contextlib.suppress(ValueError):
        if all(label in (repr(float(label)), f"{float(label):.0f}") for label in labels):
            return np.array([float(label) for label in labels])
    return np.array(labels)


class Meaning:
    """Picks the prediction out of a model's outputs."""

    def __init__(self, model: Handle) -> None:
        info = lib.plx_model_describe(model).contents
        self.inputs = columns_of(lib.plx_model_input, model)
        self.n_answers: int = info.n_answers
        first = lib.plx_model_answer(model, 0)
        self.classes = None
        if info.task == CLASSIFICATION and first and first.contents.labels:
            self.classes = typed_labels(columns_of(lib.plx_model_answer, model)[0].labels or ())
        self.labels = [] if self.classes is None else self.classes.tolist()
        # A map ends its outputs with the winner's place and distance, and ART with the match.
        n_details = 4 if info.kind == b"som" else 2 if b"art" in info.kind else 0
        if info.kind == b"ensemble":  # the members' spread
            n_details = info.n_targets
        self.width = self.n_answers - n_details
        # With mixed targets: for each, its labels, or None for a number.
        mixed = (
            columns_of(lib.plx_model_answer, model)[: info.n_targets] if info.task == MIXED else []
        )
        self.mixed = [typed_labels(column.labels) if column.labels else None for column in mixed]

    def of_row(self, answers: Doubles) -> Any:
        if self.mixed:
            return self.of_rows(answers[None])[0]
        if self.classes is not None:
            return self.labels[int(answers.item(0))]
        if self.width > 1:
            return answers[: self.width].copy()
        return answers[0] if self.width else int(answers[0])

    def of_rows(self, answers: Doubles) -> NDArray[Any]:
        if self.mixed:
            table = np.empty((len(answers), len(self.mixed)), object)
            for place, (labels, cells) in enumerate(zip(self.mixed, answers.T, strict=False)):
                table[:, place] = cells if labels is None else labels[cells.astype(np.intp)]
            return table
        if self.classes is not None:
            return self.classes[answers[:, 0].astype(np.intp)]
        if self.width > 1:
            return np.ascontiguousarray(answers[:, : self.width])
        return answers[:, 0].astype(np.float64 if self.width else np.int64)


class Predictor:
    """Its user holds the model's lock."""

    def __init__(
        self,
        model: Handle,
        device: str,
        threads: int | None,
        weighted: bool = False,
        interval: float = 0,
        since: Any = None,
    ) -> None:
        self.model, self.meaning, self.level = model, Meaning(model), interval
        self.n_columns = self.meaning.n_answers * (3 if interval else 1)
        self.messages = Messages()
        options = c.PredictorOptions(
            device=text("device", device),
            threads=threads_of(threads),
            listener=self.messages.listener,
            weighted=weighted,
            interval=interval,
            since=None if since is None else text("since", str(since)),
        )
        with self.messages:
            self.handle = Handle("predictor", model, self.messages).create(
                lib.plx_predictor_create, model, byref(options)
            )
        width = len(self.meaning.inputs)
        texts = {
            place: column.labels is None
            for place, column in enumerate(self.meaning.inputs)
            if column.labels is not None or lib.plx_model_input(model, place).contents.is_date
        }
        has_labels = not all(texts.values())
        self.row_shapes = {} if has_labels else {(width,): width > 1, (1, width): False}
        self.named = Row([column.name for column in self.meaning.inputs], texts)
        self.row, self.answers = self.named.numbers, np.empty(self.n_columns)
        self.error = c.Error()
        # Without argtypes and with its arguments ready, the call costs half as much.
        self.run_row, self.run_named = (
            functools.partial(
                lib["plx_predictor_run"],
                self.handle.pointer,
                byref(ctypes.c_double.from_buffer(self.row.data)),
                words,
                ctypes.c_size_t(1),
                byref(ctypes.c_double.from_buffer(self.answers.data)),
                byref(self.error),
            )
            for words in (None, self.named.texts)
        )

    def predict(self, x: Any) -> Any:
        answers = self.run(x)
        return self.meaning.of_row(answers) if answers.ndim == 1 else self.meaning.of_rows(answers)

    def predict_proba(self, x: Any) -> Doubles:
        classes, width = self.meaning.classes, self.meaning.width
        if classes is None or width != 1 + len(classes):
            raise ValueError("the model gives no probabilities of classes")
        return self.run(x)[..., 1:width].copy()

    def predict_interval(self, x: Any) -> tuple[Doubles, Doubles]:
        n_targets = self.meaning.n_answers
        bounds = self.run(x)[..., n_targets:]
        if n_targets == 1:
            return bounds[..., 0].copy()[()], bounds[..., 1].copy()[()]
        return bounds[..., 0::2].copy(), bounds[..., 1::2].copy()

    def answer(self, x: Any) -> Doubles:
        answers = self.run(x)
        return answers.copy() if answers is self.answers else answers

    def run(self, x: Any) -> Doubles:
        """A row of outputs for each row. One flat row gets flat outputs, in a reused array."""
        if type(x) is np.ndarray and x.dtype in NUMBERS and self.handle.pointer:
            is_flat = self.row_shapes.get(x.shape)
            if is_flat is not None:
                self.row[...] = x
                if self.run_row():
                    raise exception(self.error)
                self.messages.deliver()
                return self.answers if is_flat else self.answers[None].copy()
        if are_windows(x, self.model):
            answers = self.run_table(as_data(x, model=self.model))
            settings = unpack(
                lib.plx_model_describe(self.model).contents, parameters_of("models", "gru")
            )
            return answers[:: x.shape[1]] if settings["per"] == "sequence" else answers
        if isinstance(x, Data | str | os.PathLike):
            return self.run_table(as_data(x, model=self.model))
        if self.handle.pointer and (row := row_of(x)) and self.named.fill(*row):
            if self.run_named():
                raise exception(self.error)
            self.messages.deliver()
            if not isinstance(x, Mapping):
                return self.answers[None].copy()
            if all(np.ndim(cell) == 0 for cell in x.values() if type(cell) not in SCALARS):
                return self.answers
        if isinstance(x, Mapping):
            is_row = all(np.ndim(cell) == 0 for cell in x.values())
        elif is_table(x):
            is_row = False
        else:
            is_row = len(self.row) > 1 and np.ndim(x) == 1 and not np.asarray(x).dtype.names
        cells = cells_of("the data", x, flat_is_row=is_row)
        if cells.shape[0] == 0:
            return np.empty((0, self.n_columns))
        answers = self.run_table(Data(cells))
        return answers[0] if is_row else answers

    def run_table(self, data: Data) -> Doubles:
        answers = np.empty((len(data), self.n_columns))
        with self.messages:
            call(lib.plx_predictor_bind, self.handle, data._handle)
            for first in range(0, len(answers), ROWS_BETWEEN_SIGNALS):
                part = answers[first : first + ROWS_BETWEEN_SIGNALS]
                call(lib.plx_predictor_run_bound, self.handle, first, len(part), part.ctypes.data)
        return answers

    def _scores(self, data: Data) -> Any:
        found = POINTER(c.Scores)()
        with self.messages:
            call(lib.plx_predictor_evaluate, self.handle, data._handle, byref(found))
        return found.contents

    def curves(self, data: Data) -> dict[Any, Curves]:
        scores = self._scores(data)
        if not scores.curves:
            raise ValueError("curves need a model that gives probabilities, of 100 labels at most")
        subjects = self.meaning.labels or [
            t.name for t in columns_of(lib.plx_model_target, self.model)
        ]
        return {
            subject: Curves(
                *_table(one.points, one.n_points), *_table(one.calibration, one.n_calibration)
            )
            for subject, one in zip(subjects, scores.curves[: len(subjects)], strict=True)
        }

    def evaluate(self, data: Data) -> dict[str, Any]:
        scores = self._scores(data)
        result: dict[str, Any] = {"rows": scores.n_rows}
        for metric in scores.metrics[: scores.n_metrics]:
            place = result
            if metric.subject is not None:
                place = result.setdefault("each", {}).setdefault(metric.subject.decode(), {})
            place[metric.name.decode()] = metric.value
        if scores.confusion:
            counts = copied(scores.confusion, scores.n_labels, scores.n_labels)
            result["confusion"] = counts.astype(np.int64)
        return result
