"""ONNX nodes, written as arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np

try:
    import onnx
    from onnx import helper, numpy_helper
except ImportError as error:
    raise ImportError("writing ONNX needs the onnx package: pip install onnx") from error

FLOAT, DOUBLE = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE
INT64, STRING = onnx.TensorProto.INT64, onnx.TensorProto.STRING
UINT8 = onnx.TensorProto.UINT8
OPSETS = {"": 17, "ai.onnx.ml": 2}
IR_VERSION = 8


class Graph:
    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix  # a Scan's body shares its names with the graph around it
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []

    def add_input(self, name: str, kind: int, width: int, rows: int | str = "rows") -> "Value":
        self.inputs.append(helper.make_tensor_value_info(name, kind, [rows, width]))
        return Value(self, name)

    def add_output(
        self, name: str, value: "Value", kind: int, *widths: int, rows: int | str = "rows"
    ) -> None:
        self.nodes.append(helper.make_node("Identity", [value.name], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, [rows, *widths]))

    def constant(self, given: Any) -> "Value":
        """A plain number is a float32, and an array keeps its type."""
        array = given if isinstance(given, np.ndarray) else np.array(given, np.float32)
        self.constants.append(
            numpy_helper.from_array(array, f"{self.prefix}c{len(self.constants)}")
        )
        return Value(self, self.constants[-1].name)

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> "Value":
        names = [(one if isinstance(one, Value) else self.constant(one)).name for one in inputs]
        result = Value(self, f"{self.prefix}v{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, names, [result.name], **attributes))
        return result

    def join(self, values: list["Value"]) -> "Value":
        return values[0] if len(values) == 1 else self.node("Concat", *values, axis=1)

    def scan(
        self,
        step: Callable[["Graph", list["Value"], list["Value"]], list["Value"]],
        state: list["Value"],
        tables: list["Value"],
        kind: int,
        n_results: int,
    ) -> list["Value"]:
        """`step` gets the state and one row of each table of floats, and gives the next state and
        then its results, all of the type `kind`. It returns the last state and all results."""
        body = Graph(f"s{len(self.nodes)}_")
        given = [Value(body, f"{body.prefix}in{i}") for i in range(len(state) + len(tables))]
        rows = [row.then("Unsqueeze", np.array([0])) for row in given[len(state) :]]
        results = [one.then("Identity") for one in step(body, given[: len(state)], rows)]
        kinds = [kind] * len(state) + [FLOAT] * len(tables)
        for value, its_kind in zip(given, kinds, strict=True):
            body.inputs.append(helper.make_tensor_value_info(value.name, its_kind, None))
        body.outputs = [helper.make_tensor_value_info(one.name, kind, None) for one in results]
        names = [f"{body.prefix}out{i}" for i in range(len(state) + n_results)]
        inputs = [value.name for value in state + tables]
        attributes: dict[str, Any] = {"body": body.proto("step"), "num_scan_inputs": len(tables)}
        self.nodes.append(helper.make_node("Scan", inputs, names, **attributes))
        return [Value(self, name) for name in names]

    def proto(self, name: str) -> Any:
        used = {name for node in self.nodes for name in node.input}
        constants = [constant for constant in self.constants if constant.name in used]
        return helper.make_graph(self.nodes, name, self.inputs, self.outputs, constants)

    def serialise(self, name: str, properties: dict[str, str]) -> bytes:
        domains = sorted({node.domain for node in self.nodes})
        model = helper.make_model(
            self.proto(name),
            producer_name="plexa",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid(domain, OPSETS[domain]) for domain in domains],
        )
        helper.set_model_props(model, properties)
        return model.SerializeToString()


class Value:
    """A tensor in a graph, whose first axis is the rows."""

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def then(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.node(operator, self, *others, **attributes)

    def cast(self, kind: int) -> "Value":
        return self.then("Cast", to=kind)

    def test(self, operator: str, other: Any) -> "Value":
        """1 where the comparison holds, and else 0."""
        return self.then(operator, other).cast(FLOAT)

    def reduce(self, how: str, axis: int, keep: bool = False) -> "Value":
        if how == "Sum":  # the only one that takes its axes as an input in this opset
            return self.then("ReduceSum", np.array([axis], np.int64), keepdims=int(keep))
        return self.then(f"Reduce{how}", axes=[axis], keepdims=int(keep))

    def columns(self, places: Any, width: int | None = None) -> "Value":
        places = np.array(places, np.int32)
        if places.ndim != 1 or not places.size or (np.diff(places) != 1).any():
            return self.then("Gather", places, axis=1)
        if len(places) == width:
            return self
        return self.then("Slice", *np.array([[places[0]], [places[-1] + 1], [1]], np.int64))

    def __add__(self, other: Any) -> "Value":
        return self.then("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.then("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.then("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.then("Div", other)

    def __neg__(self) -> "Value":
        return self.then("Neg")
