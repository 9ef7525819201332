"""A whole model as ONNX: its columns, scaling and projection, its net, and its labels."""

import json
import os
import uuid
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._answers import typed_labels
from .._api import lib
from .._arguments import Path
from .._stored import Stored
from ..errors import UnsupportedError
from . import onnx_sequences
from .onnx_categories import category_units
from .onnx_graph import DOUBLE, FLOAT, INT64, STRING, Graph, Value
from .onnx_int8 import CERTAIN, integer_outputs
from .onnx_net import Net
from .onnx_numbers import needs_doubles, number_units
from .onnx_test_vector import test_vector
from .operations import Operation, operations_of

if TYPE_CHECKING:
    from ..model import Model

KINDS: tuple[str, ...] = (
    "tabular",
    "mlp",
    "net",
    "ensemble",
    "cascade",
    "tacoma",
    "rbf",
    "rbf-dda",
    "rbm",
)
KINDS += ("int8", "distilled")


def _check(description: dict[str, Any]) -> None:
    kind, settings = description["kind"], description.get("settings") or {}
    if kind not in (kinds := KINDS + onnx_sequences.KINDS):
        raise UnsupportedError(f"{kind} is not feed-forward; ONNX takes {', '.join(kinds)}")
    if kind == "rbm" and settings.get("answer"):
        raise UnsupportedError("ONNX takes an rbm that outputs its features")
    if description["pipeline"]["task"] == "mixed":
        raise UnsupportedError("ONNX cannot hold targets of mixed type; train a model for each")
    if not description["pipeline"]["features"]:
        raise UnsupportedError("the net has no input unit")


def _operations(model: "Model") -> list[Operation]:
    try:
        return operations_of(model._handle)
    except ValueError as error:  # such as a cycle
        raise UnsupportedError(str(error)) from None


def _encode(graph: Graph, model: "Model", pipeline: dict[str, Any]) -> tuple[Value, int]:
    fields = pipeline["features"]
    columns = [lib.plx_model_input(model._handle, i).contents for i in range(len(fields))]
    numbers = [i for i, field in enumerate(fields) if "categories" not in field]
    words = [i for i, field in enumerate(fields) if "categories" in field]
    parts: list[Value] = []
    units: list[int] = []  # for each column of the parts, the one that it feeds, or else past all
    next_unit, width = [c.first_unit for c in columns], sum(c.n_units for c in columns)
    encoded = number_units(graph, [fields[i] for i in numbers], pipeline) if numbers else []
    for part, owners in encoded:
        parts.append(part)
        for owner in owners:
            units.append(width if owner is None else next_unit[numbers[owner]])
            if owner is not None:
                next_unit[numbers[owner]] += 1
    if words:
        texts = graph.add_input("texts", STRING, len(words))
    for place, i in enumerate(words):
        cells, read = texts.columns([place]), partial(model._category, i)
        parts.append(category_units(cells, fields[i], pipeline.get("missing", []), read))
        units += range(columns[i].first_unit, columns[i].first_unit + columns[i].n_units)
    return graph.join(parts).columns(np.argsort(units)[:width], len(units)), width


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
    shares = outputs.then("Relu")
    total = shares.reduce("Sum", 1, keep=True)
    probabilities = total.then("Equal", 0).then("Where", 1 / len(words), shares / total)
    merits = probabilities.cast(DOUBLE) * np.array(weights, float) if weights else outputs
    _add_classes(merits, probabilities, words)


def _add_classes(merits: Value, probabilities: Value, words: list[str]) -> None:
    graph, labels = merits.graph, typed_labels(tuple(words))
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
    kind = DOUBLE if needs_doubles(targets, "values") else FLOAT
    if targets:
        center, scale = (np.array([t[key] for t in targets], float) for key in ("center", "scale"))
        outputs = (outputs.cast(DOUBLE) / scale + center).cast(kind)
    outputs.graph.add_output("values", outputs, kind, width)


def _run_sequence(operations: list[Operation], inputs: Value, stored: Stored) -> bool:
    """Whether the outputs are forecasts of numbers."""
    sequence, pipeline = (
        onnx_sequences.Sequence(operations, stored, inputs),
        stored.description["pipeline"],
    )
    width = next(len(op.sources) for op in operations if op.kind == "output")
    forecasts = pipeline["task"] == "regression" and stored.description["settings"]["horizon"] > 0
    if forecasts:
        kind = DOUBLE if needs_doubles(pipeline["targets"], "values") else FLOAT
        values = sequence.forecasts(pipeline["targets"]).cast(kind)
        inputs.graph.add_output("values", values, kind, width)
    else:
        _decode(sequence.outputs, width, stored)
    sequence.add_next_state()
    return bool(forecasts)


def _add_float_model(graph: Graph, model: "Model", stored: Stored) -> bool:
    """Whether the outputs are forecasts of numbers."""
    description, operations = stored.description, _operations(model)
    inputs, width = _encode(graph, model, description["pipeline"])
    if "projection" in description:
        inputs = _project(inputs, width, stored)
    if description["kind"] == "rbm" and description["settings"]["threshold"]:
        inputs = inputs.test("Greater", description["settings"]["threshold"])
    if description["kind"] in onnx_sequences.KINDS:
        return _run_sequence(operations, inputs, stored)
    _decode(Net(operations, inputs).outputs(), len(operations[-1].sources), stored)
    return False


def _add_int8_model(graph: Graph, model: "Model", stored: Stored) -> None:
    pipeline = stored.description["pipeline"]
    outputs = integer_outputs(graph, stored["array.program"].tobytes(), pipeline, model._category)
    if pipeline["task"] == "classification":
        weights = np.array(pipeline.get("decision_weights", [1]), float)
        factors = np.maximum(np.floor(4095 * (weights / weights.max()) + 0.5), 1)
        words = pipeline["targets"][0]["categories"]
        _add_classes(outputs.cast(DOUBLE) * factors, outputs.cast(FLOAT) / CERTAIN, words)
        return
    center, scale = (
        np.array([t[k] for t in pipeline["targets"]], float) for k in ("center", "scale")
    )
    graph.add_output("values", outputs.cast(DOUBLE) / scale + center, DOUBLE, len(scale))


def save_onnx(model: "Model", path: Path, name: str | None, test_rows: Any = None) -> None:
    stored = model._stored()
    description, graph = stored.description, Graph()
    _check(description)
    features, targets = description["pipeline"]["features"], description["pipeline"]["targets"]
    outputs = [word for t in targets for word in t.get("categories", [t["name"]])]
    if test_rows is not None and description["kind"] in onnx_sequences.KINDS:
        raise UnsupportedError("ONNX carries no test vector for a sequence model; C does")
    if description["kind"] == "int8":
        _add_int8_model(graph, model, stored)
    elif _add_float_model(graph, model, stored):
        outputs = [answer.name for answer in model.answers]
    columns = {
        "numbers": [field["name"] for field in features if "categories" not in field],
        "texts": [field["name"] for field in features if "categories" in field],
        "dates": [field["name"] for field in features if "cycles" in field],
        "outputs": outputs,
    }
    if test_rows is not None:
        in_double = graph.inputs[0].type.tensor_type.elem_type == DOUBLE
        columns["test_vector"] = test_vector(model, test_rows, description["pipeline"], in_double)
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
