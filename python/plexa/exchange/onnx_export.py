"""A whole model as ONNX: its columns, scaling and projection, its net, and its labels."""

import contextlib
import json
import os
import uuid
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._answers import typed_labels
from .._arguments import Path
from .._calls import warn_user
from .._stored import Stored
from ..errors import UnsupportedError
from .onnx_categories import category_units
from .onnx_graph import DOUBLE, FLOAT, INT64, STRING, Graph, Value
from .onnx_net import Net
from .operations import Operation, operations_of

if TYPE_CHECKING:
    from ..model import Model

KINDS = ("mlp", "net", "ensemble", "cascade", "tacoma", "rbf", "rbf-dda", "rbm")
Field = dict[str, Any]


def _check(description: dict[str, Any]) -> None:
    kind, settings = description["kind"], description.get("settings") or {}
    if kind not in KINDS:
        raise UnsupportedError(f"{kind} is not feed-forward; ONNX takes {', '.join(KINDS)}")
    if kind == "rbm" and settings.get("answer"):
        raise UnsupportedError("ONNX takes an rbm that answers with its features")
    if not description["pipeline"]["features"]:
        raise UnsupportedError("the net has no input unit")


def _operations(model: "Model") -> list[Operation]:
    try:
        return operations_of(model._handle)
    except ValueError as error:  # such as a cycle
        raise UnsupportedError(str(error)) from None


def _needs_doubles(fields: list[Field], tensor: str) -> bool:
    """Whether float32 would round some column by over a thousandth of its spread."""
    names = [field["name"] for field in fields if abs(field["center"] * field["scale"]) > 2**14]
    if names:
        warn_user(f'"{tensor}" is float64, as float32 would blur the values of {", ".join(names)}')
    return bool(names)


def _numbers(graph: Graph, fields: list[Field], marks: list[str]) -> list[Value]:
    """The scaled cells, and then a flag for each that is missing. As in C, scaling is in double."""
    is_double = _needs_doubles(fields, "numbers")
    cells = graph.add_input("numbers", DOUBLE if is_double else FLOAT, len(fields))
    fill, center, scale = (
        np.array([f[k] for f in fields], float) for k in ("fill", "center", "scale")
    )
    missing = cells.then("IsNaN")
    for mark in marks:
        with contextlib.suppress(ValueError):
            value = np.array(float(mark), np.float64 if is_double else np.float32)
            missing = missing.then("Or", cells.then("Equal", value))
    scaled = missing.then(
        "Where", ((fill - center) * scale).astype(np.float32), _scaled(cells, center, scale)
    )
    return [scaled, missing.cast(FLOAT)] if any(f["flags_missing"] for f in fields) else [scaled]


def _scaled(cells: Value, center: Any, scale: Any) -> Value:
    is_plain = not center.any() and (scale == 1).all()
    return cells if is_plain else ((cells.cast(DOUBLE) - center) * scale).cast(FLOAT)


def _encode(graph: Graph, model: "Model", pipeline: dict[str, Any]) -> tuple[Value, int]:
    fields, marks = pipeline["features"], pipeline.get("missing", [])
    numbers = [field for field in fields if "categories" not in field]
    parts = _numbers(graph, numbers, marks) if numbers else []
    n_texts, width = len(fields) - len(numbers), len(parts) * len(numbers)
    texts = graph.add_input("texts", STRING, n_texts) if n_texts else None
    order: list[int] = []
    n_numbers = 0
    for place, field in enumerate(fields):
        if texts is not None and "categories" in field:
            cells, read = texts.columns([place - n_numbers]), partial(model._category, place)
            parts.append(category_units(cells, field, marks, read))
            order += range(
                width, width := width + len(field["categories"]) + field["flags_missing"]
            )
        else:
            order += [n_numbers, len(numbers) + n_numbers][: 1 + field["flags_missing"]]
            n_numbers += 1
    return graph.join(parts).columns(order, width), len(order)


def _project(values: Value, width: int, stored: Stored) -> Value:
    """As plexa/projection.h defines it."""
    how = stored.description["projection"]["normalisation"]
    if how != "none":
        divisor = {"length": 1, "deviation": width, "sample-deviation": width - 1}[how]
        exact = values.cast(DOUBLE)
        mean = exact.reduce("Mean", 1, keep=True)
        squares = (centred := exact - mean).reduce("SumSquare", 1, keep=True)
        floor = (mean * mean * np.array(2.0**-36)).then("Max", np.array(1e-30))
        normalised = (centred / (squares / np.array(float(divisor))).then("Sqrt")).cast(FLOAT)
        values = squares.then("LessOrEqual", floor).then("Where", 0, normalised)
    if "projection.matrix" not in stored:
        return values
    return (values - stored["projection.mean"]).then("MatMul", stored["projection.matrix"].T)


def _classify(outputs: Value, words: list[str], weights: list[float] | None) -> None:
    graph, labels = outputs.graph, typed_labels(tuple(words))
    shares = outputs.then("Relu")
    total = shares.reduce("Sum", 1, keep=True)
    probabilities = total.then("Equal", 0).then("Where", 1 / len(words), shares / total)
    merits = probabilities.cast(DOUBLE) * np.array(weights, float) if weights else outputs
    winners = merits.then("ArgMax", axis=1, keepdims=0)
    if labels.dtype.kind == "i":
        graph.add_output("label", graph.node("Gather", labels, winners), INT64)
    else:
        graph.add_output("label", graph.node("Gather", np.array(words, object), winners), STRING)
    graph.add_output("probabilities", probabilities, FLOAT, len(words))


def _decode(outputs: Value, width: int, stored: Stored) -> None:
    pipeline = stored.description["pipeline"]
    targets = pipeline["targets"]
    if stored.description["kind"] == "ensemble":
        trained = stored["array.trained"]
        if not trained.any():
            raise ValueError("no member of the ensemble has been trained")
        width //= len(trained)
        means = np.kron(trained[:, None] / trained.sum(), np.eye(width, dtype=np.float32))
        outputs = outputs.then("MatMul", means)
    if pipeline["task"] == "classification":
        return _classify(outputs, targets[0]["categories"], pipeline.get("decision_weights"))
    kind = DOUBLE if _needs_doubles(targets, "values") else FLOAT
    if targets:
        center, scale = (np.array([t[key] for t in targets], float) for key in ("center", "scale"))
        outputs = (outputs.cast(DOUBLE) / scale + center).cast(kind)
    outputs.graph.add_output("values", outputs, kind, width)


def save_onnx(model: "Model", path: Path, name: str | None) -> None:
    stored = model._stored()
    description, graph = stored.description, Graph()
    _check(description)
    operations = _operations(model)
    features, targets = description["pipeline"]["features"], description["pipeline"]["targets"]
    inputs, width = _encode(graph, model, description["pipeline"])
    if "projection" in description:
        inputs = _project(inputs, width, stored)
    if description["kind"] == "rbm" and description["settings"]["threshold"]:
        inputs = inputs.test("Greater", description["settings"]["threshold"])
    _decode(Net(operations, inputs).outputs(), len(operations[-1].sources), stored)
    columns = {
        "numbers": [field["name"] for field in features if "categories" not in field],
        "texts": [field["name"] for field in features if "categories" in field],
        "outputs": [word for t in targets for word in t.get("categories", [t["name"]])],
    }
    content = graph.serialise(name or "plexa", {key: json.dumps(v) for key, v in columns.items()})
    _write_whole(os.path.realpath(path), content)


def _write_whole(path: str, content: bytes) -> None:
    """If it fails, an old file stays as it was."""
    with open(part := f"{path}.{uuid.uuid4().hex[:8]}.part", "xb") as file:
        try:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            os.replace(part, path)
        except BaseException:
            os.unlink(part)
            raise
