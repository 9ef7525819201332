"""A model of any kind: a net with its columns, scaling, labels and the state of its training."""

import os
import pathlib
import tempfile
from collections.abc import Mapping, Sequence
from ctypes import byref
from typing import Any, Literal

import numpy as np

from . import _recipes as recipes
from . import _structs as c
from ._api import lib
from ._arguments import (
    Doubles,
    Path,
    maybe_text,
    path_of,
    positive,
    real,
    seed_of,
    text,
    threads_of,
    whole,
)
from ._calls import Guard, Handle, Messages, call, exclusive
from ._catalog import Settings, pack, parameters_of
from ._display import ProgressBar
from ._predicting import Predicting
from ._recipes import Batch, Projection
from ._stored import Stored
from ._windows import unpack_windows
from .data import WEIGHT_COLUMN, Columns, Data, as_data
from .maps import Map, map_of
from .net import Network
from .progress import Callback, run_watched
from .stream import Stream


class Model(Predicting):
    """An untrained model that suits a table. Whatever is left at None is picked to suit the data.

    `x` is an array, a data frame, a dict of columns, a file's path or a `Data`. The targets are
    `y`, or the columns that `target` names. `settings` has parameters of the kind. With `start`,
    the model takes over a `Network`, or begins as a copy of an rbm's layers. Without `x`, such a
    net takes plain numbers by position. The default kind is "mlp", and with `date` or `future`
    it is "forecast".
    """

    def __init__(
        self,
        x: Any = None,
        y: Any = None,
        *,
        kind: str | None = None,
        target: Columns = None,
        task: Literal["classification", "regression", "unsupervised"] | None = None,
        hidden: int | Sequence[int] | None = None,
        activation: str | None = None,
        layer_norm: bool = False,
        loss: str | None = None,
        scaling: Literal["none", "standard", "range", "pooled", "pooled-range"] | None = None,
        projection: Projection | None = None,
        settings: Settings | None = None,
        ignore: Columns = None,
        keep: Columns = None,
        sequence: Columns = None,
        date: Columns = None,
        future: Columns = None,
        group: Columns = None,
        weight: Columns = None,
        sample_weight: Any = None,
        seed: int = 0,
        start: "Network | Model | None" = None,
    ) -> None:
        if hasattr(self, "_handle"):
            raise RuntimeError("the model has been made already")
        x, y = unpack_windows(x, y, given := dict(locals()))
        data = None if x is None else as_data(x, y, sample_weight)
        with Messages() as listener:
            options = recipes.model_options(given, data, listener)
            self._handle, self._guard = _make(data, byref(options), start)
        self._has_weights: bool | None = data is not None and data._has_weights

    @exclusive
    def fit(
        self,
        x: Any,
        y: Any = None,
        *,
        epochs: int | None = None,
        rule: str | None = None,
        settings: Settings | None = None,
        batch: Batch = None,
        loss: str | None = None,
        optimizer: str | None = None,
        learning_rate: float | None = None,
        lr: float | None = None,
        batch_size: Batch = None,
        weight_decay: float | None = None,
        dropout: float | None = None,
        schedule: str | None = None,
        warmup: float | None = None,
        clip: float | None = None,
        time: float | None = None,
        metric: str | None = None,
        patience: int | None = None,
        validation: Any = None,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        sample_weight: Any = None,
        seed: int = 0,
        device: str = "auto",
        precision: Literal["float32", "tf32"] | None = None,
        threads: int | None = None,
        callback: Callback | None = None,
        progress_bar: bool | None = None,
    ) -> "Model":
        """Trains, from wherever the last fit stopped. Ctrl-C leaves a model that can resume.

        `settings` has any parameters of the optimizer; `learning_rate` to `clip` are short for the
        common ones. `rule` is the same as `optimizer`, and `batch` as `batch_size`. `validation`
        is a fraction of the rows, 0 for none, a table, or a pair (x, y); early stopping waits for
        `patience` epochs without improvement. `time` is a tabular model's time limit in seconds.
        `metric` is the score to optimise, and `precision` that of a GPU's matrix products. By
        default only a notebook gets a `progress_bar`.
        """
        data, messages = self._training_data(x, y, sample_weight), Messages()
        with messages as listener:
            options = recipes.fit_options(locals(), self.kind, listener, self._handle, self.rule)
            arguments = self._handle, data._handle, byref(options)
            self._forget()
            bar = ProgressBar.create(progress_bar, seconds=options.seconds)
            run_watched(
                self._guard, messages, callback, options, lib.plx_model_fit, *arguments, bar=bar
            )
        return self

    @exclusive
    def prune(
        self,
        x: Any,
        y: Any = None,
        *,
        method: str = "magnitude",
        increase: float = 0.1,
        share: float | None = None,
        epochs: int | None = None,
        threads: int | None = None,
    ) -> "Model":
        """Removes links or units while the loss rises by less than `increase`, or a `share`."""
        data, messages = as_data(x, y, model=self._handle), Messages()
        pruning = c.PruneOptions(
            method=text("method", method),
            increase=real("increase", increase) if share is None else 0,
            share=0 if share is None else real("share", share),
            epochs=positive("epochs", epochs),
        )
        with messages as listener:
            options = c.FitOptions(threads=threads_of(threads), listener=listener)
            arguments = self._handle, data._handle, byref(options), byref(pruning)
            self._forget()
            run_watched(self._guard, messages, None, options, lib.plx_model_prune, *arguments)
        return self

    @exclusive
    def tune(self, **settings: float | str) -> "Model":
        """Changes parameters of the kind that govern only inference, such as `vigilance`."""
        packed = pack(settings, parameters_of("models", self.kind))
        self._forget()
        call(lib.plx_model_tune, self._handle, packed, len(packed))
        return self

    @exclusive
    def set_threshold(self, threshold: float, label: Any = None) -> "Model":
        """Of two classes, predicts `label` (default: the second) where its probability is above
        `threshold`. The probabilities stay as they are, and a saved model keeps it."""
        name = None if label is None else text("label", str(label))
        call(lib.plx_model_set_threshold, self._handle, name, real("threshold", threshold))
        return self

    def stream(self) -> Stream:
        """Stateful inference, one sample at a time. It works on a copy of the model."""
        return Stream(self.copy()._handle)

    @exclusive
    def map(self, x: Any = None) -> Map:
        """A self-organising map's arrays, with the hits of `x` or else of the training rows."""
        return map_of(self._handle, None if x is None else as_data(x, model=self._handle))

    @exclusive
    def sample(
        self,
        count: int | None = None,
        *,
        clamps: Any = None,
        steps: int = 1000,
        means: bool = False,
        seed: int = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> Doubles:
        """Draws rows from an rbm. With `clamps`, it imputes that table's missing values."""
        given = None if clamps is None else as_data(clamps, model=self._handle)
        count = whole("count", (len(given) if given else 1) if count is None else count, 1)
        rows = np.empty((count, self._info().n_inputs))
        with Messages() as listener:
            options = c.SampleOptions(
                steps=whole("steps", steps, 1),
                seed=seed_of(seed),
                means=bool(means),
                clamps=given._handle.pointer if given else None,
                device=text("device", device),
                threads=threads_of(threads),
                listener=listener,
            )
            call(lib.plx_rbm_sample, self._handle, byref(options), count, rows.ctypes.data)
        return rows

    def save(
        self,
        path: Path,
        format: str | None = None,
        *,
        name: str | None = None,
        test_rows: Any = None,
    ) -> None:
        """Writes the format that the extension names: .plx, .onnx, .c, .net, .fann or .dot.

        Any other name gets Plexa's own. `name` is what the file calls the model. C, "arduino"
        and ONNX can carry the first `test_rows` with their predictions.
        """
        extension = os.path.splitext(path_of(path))[1].lower()
        if format == "onnx" or (format is None and extension == b".onnx"):
            from .exchange.onnx_export import save_onnx

            return save_onnx(self.copy(), path, name, test_rows)
        if format is None and extension not in (b".c", b".net", b".fann", b".dot"):
            format = "plexa"
        with self._guard.lock, Messages() as listener:
            if self._guard.busy and format != "plexa":
                return self.copy().save(path, format, name=name, test_rows=test_rows)
            options = c.ExportOptions(name=maybe_text("name", name), listener=listener)
            if test_rows is not None:
                table = as_data(test_rows, model=self._handle)
                options.test_rows = table._handle.pointer
            arguments = path_of(path), maybe_text("format", format), byref(options)
            call(lib.plx_model_export, self._handle, *arguments)

    def to_bytes(self) -> bytes:
        """What a .plx file would hold."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := pathlib.Path(folder, "model.plx"))
            return path.read_bytes()

    @staticmethod
    def from_bytes(content: bytes) -> "Model":
        with tempfile.TemporaryDirectory() as folder:
            (path := pathlib.Path(folder, "model.plx")).write_bytes(content)
            return load(path)

    def copy(self) -> "Model":
        return Model.from_bytes(self.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    @property
    def net(self) -> Network:
        """The model's own net, to read or to edit between fits."""
        with self._guard.lock:
            return Network._inside(self._handle, self._guard)

    @classmethod
    def _of(cls, handle: Handle) -> "Model":
        model = cls.__new__(cls)
        model._handle, model._guard, model._has_weights = handle, Guard(), None
        return model

    def _stored(self) -> Stored:
        return Stored(self.to_bytes())

    def _category(self, column: int, cell: str) -> float:
        with self._guard.lock:
            return lib.plx_model_category(self._handle, column, cell.encode())

    @exclusive
    def _set_scaling(self, centers: Doubles, scales: Doubles) -> None:
        pairs = np.array([centers, scales], np.float64)
        self._forget()
        arguments = pairs[0].ctypes.data, pairs[1].ctypes.data, len(centers)
        call(lib.plx_model_set_scaling, self._handle, *arguments)

    def _forget(self) -> None:
        self._guard.predictors.clear()
        self._guard.workers.clear()

    def _training_data(self, x: Any, y: Any, sample_weight: Any) -> Data:
        data = as_data(x, y, sample_weight, self._handle)
        if data._has_weights and self._has_weights is None:
            column = self._stored().description["pipeline"]["weight"]
            self._has_weights = column is not None and column["name"] == WEIGHT_COLUMN
        if data._has_weights and not self._has_weights:
            raise ValueError("sample_weight needs a model that was made with sample_weight too")
        return data


def _make(data: Data | None, options: Any, start: object) -> tuple[Handle, Guard]:
    table = None if data is None else data._handle
    if isinstance(start, Network):
        return start._wrap(table, options), start._guard
    if table is None or not isinstance(start, Model | None):
        raise ValueError("a model needs data, or a Network to start from")
    if start is None:
        return Handle("model").create(lib.plx_model_create, table, options), Guard()
    return Handle("model").create(lib.plx_rbm_unfold, start.copy()._handle, table, options), Guard()


def load(path: Path) -> Model:
    """Opens a Plexa, SNNS or FANN model; it detects which from the content. It never runs code."""
    return Model._of(Handle("model").create(lib.plx_model_load, path_of(path)))
