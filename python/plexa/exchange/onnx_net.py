"""A net's list of operations as ONNX nodes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from .._arguments import Floats
from .._catalog import catalog
from ..errors import UnsupportedError
from .onnx_functions import BIASED, LAYERS, MIXED, OUTPUTS, SITES, UNBIASED
from .onnx_graph import Value
from .operations import Indices, Operation

# As plexa/operations.h numbers them.
JOINS = ("Sum", "Sum", "Prod", "Min", "distance", "distance", "last weight")
DIRECT, IGNORED = 9, 10

# Sparse links become a matrix if that is small, or has at most this many cells for each link.
SMALL_MATRIX, CELLS_A_LINK = 256, 4


def _groups(keys: Iterable[Hashable]) -> list[Indices]:
    """The positions of each distinct key."""
    found = defaultdict(list)
    for position, key in enumerate(keys):
        found[key].append(position)
    return [np.array(positions) for positions in found.values()]


def _links(op: Operation, units: Indices) -> Indices:
    """units x links, for units that have equally many."""
    return op.starts[units, None] + np.arange(op.starts[units[0] + 1] - op.starts[units[0]])


def _function(table: dict[str, Any], name: str) -> Any:
    if name not in table:
        raise UnsupportedError(f"ONNX cannot have the function {name}")
    return table[name]


class Net:
    """Runs the list on tensors, and remembers which tensor and column holds each place of v."""

    def __init__(self, operations: list[Operation], inputs: Value) -> None:
        self.operations, self.inputs, self.graph = operations, inputs, inputs.graph
        self.tensors: list[tuple[Value, int]] = []
        self.output = next(op for op in operations if op.kind == "output")
        self.tensor_of, self.column_of = np.zeros((2, len(self.output.reads)), np.int64)
        self.zeros: Value | None = None

    def rules(self) -> dict[str, Callable[[Operation], None]]:
        return {
            "input": lambda op: self.write(op.writes, self.inputs),
            "constant": lambda op: self.write(op.writes, self.for_each_row(op.weights)),
            "scale": lambda op: self.write(op.writes, self.read(op.reads) * op.weights),
            "dense": self.dense,
            "sparse": self.sparse,
            "join": self.join,
            "window": self.window,
            **dict.fromkeys(["activate", "softmax", "normalise", "emit"], self.apply),
        }

    def outputs(self) -> Value:
        rules = self.rules()
        for op in self.operations:
            if op is self.output:
                outputs = self.read(op.sources)
                continue
            if op.kind not in rules:
                raise UnsupportedError("the net is recurrent, but of no kind for sequences")
            places = op.writes[0] + np.arange(op.steps * len(op.writes))
            before = self.read(places) if op.adds else None
            rules[op.kind](op)
            if before is not None:
                self.write(places, before + self.read(places))
        return outputs

    def read(self, places: Indices) -> Value:
        """A tensor whose shape is the rows, and then that of `places`."""
        used, which = np.unique(self.tensor_of[places], return_inverse=True)
        starts = np.cumsum([0, *(self.tensors[tensor][1] for tensor in used)])
        joined = self.graph.join([self.tensors[tensor][0] for tensor in used])
        columns = starts[which.reshape(places.shape)] + self.column_of[places]
        return joined.columns(columns, starts[-1])

    def write(self, places: Indices, value: Value) -> None:
        self.tensor_of[places], self.column_of[places] = len(self.tensors), np.arange(len(places))
        self.tensors.append((value, len(places)))

    def for_each_row(self, values: Any) -> Value:
        if self.zeros is None:
            self.zeros = self.inputs.columns([0]).then("Shape").then("ConstantOfShape")
        return self.zeros + np.asarray(values, np.float32)

    def apply(self, op: Operation) -> None:
        places = op.writes[0] + np.arange(op.steps * len(op.writes))
        value, biases = self.read(places), np.tile(op.weights, op.steps)
        if op.kind == "emit":
            value = _function(OUTPUTS, op.function)(value)
        elif op.kind != "activate":
            value = _function(LAYERS, op.function or op.kind)(value + biases)
        elif op.function in UNBIASED:
            value = UNBIASED[op.function](value)
        elif op.function in MIXED:
            value = MIXED[op.function](value, biases)
        else:
            value = _function(BIASED, op.function)(value + biases)
        self.write(places, value)

    def dense(self, op: Operation) -> None:
        matrix = self.graph.constant(op.weights.reshape(len(op.reads), len(op.writes)))
        for step in range(op.steps):
            product = self.read(op.reads + step * op.advance).then("MatMul", matrix)
            self.write(op.writes + step * len(op.writes), product)

    def sparse(self, op: Operation) -> None:
        sources, rows = np.unique(op.sources, return_inverse=True)
        limit = max(SMALL_MATRIX, CELLS_A_LINK * len(op.sources))
        if not 0 < len(sources) * len(op.writes) <= limit:
            return self.blocks(op)
        matrix = np.zeros((len(sources), len(op.writes)), np.float32)
        columns = np.repeat(np.arange(len(op.writes)), np.diff(op.starts))
        np.add.at(matrix, (rows, columns), op.weights)
        self.write(op.writes, self.read(sources).then("MatMul", matrix))

    def blocks(self, op: Operation) -> None:
        """Units with the same sources are a block, and blocks of one shape share a product."""
        fan_ins = np.split(op.sources, op.starts[1:-1])
        blocks = _groups(
            fan_in.tobytes() if len(fan_in) > 1 else -len(fan_in) for fan_in in fan_ins
        )
        for alike in _groups((len(block), len(fan_ins[block[0]])) for block in blocks):
            units = np.concatenate([blocks[b] for b in alike])
            links = _links(op, units)
            if links.shape[1] == 0:
                value = self.for_each_row(np.zeros(len(units)))
            elif links.shape[1] == 1:
                value = self.read(op.sources[links[:, 0]]) * op.weights[links[:, 0]]
            elif len(units) == len(alike):
                value = (self.read(op.sources[links]) * op.weights[links]).reduce("Sum", 2)
            else:
                links = links.reshape(len(alike), -1, links.shape[1])
                value = self.read(op.sources[links[:, 0]]).then("Transpose", perm=[1, 0, 2])
                value = value.then("MatMul", op.weights[links].transpose(0, 2, 1))
                value = value.then("Transpose", perm=[1, 0, 2]).then("Flatten")
            self.write(op.writes[units], value)

    def read_links(self, sources: Indices) -> Value:
        """rows x units x links, with one unit for all if they have the same sources."""
        return self.read(sources[:1] if (sources == sources[0]).all() else sources)

    def window(self, op: Operation) -> None:
        for units in _groups(np.diff(op.starts).tolist()):
            if (links := _links(op, units)).size:
                centres, radii = op.weights[2 * links], op.weights[2 * links + 1]
                offsets = (self.read_links(op.sources[links]) - centres) / radii
                window = (-offsets.reduce("SumSquare", 2)).then("Exp")
                self.write(op.writes[units], self.read(op.writes[units]) * window)

    def join(self, op: Operation) -> None:
        for units in _groups(op.ports):
            how, *ports = op.ports[units[0]]
            links = _links(op, units)
            value = self.join_alike(JOINS[how], ports, op.sources[links], op.weights[links])
            self.write(op.writes[units], value)

    def join_alike(self, how: str, ports: list[int], sources: Indices, weights: Floats) -> Value:
        if how == "last weight":
            return self.for_each_row(weights[:, -1:].sum(axis=1))
        terms, end = [], 0
        for function, count in zip(ports[::2], ports[1::2], strict=True):
            own = np.s_[:, end : (end := end + count)]
            if function == DIRECT and count:
                terms.append(self.direct(how, self.read_links(sources[own]), weights[own]))
            elif function not in (DIRECT, IGNORED):
                name = list(catalog("site-functions"))[function]
                terms.append(self.site(name, sources[own], weights[own]))
        if not terms:
            return self.for_each_row(np.full(len(weights), how == "Prod"))
        for term in terms[1:]:
            terms[0] = terms[0].then({"Prod": "Mul", "Min": "Min"}.get(how, "Add"), term)
        return terms[0]

    @staticmethod
    def direct(how: str, values: Value, weights: Floats) -> Value:
        if how == "distance":
            return (values - weights).reduce("SumSquare", 2)
        return (values + weights if how == "Min" else values * weights).reduce(how, 2)

    def site(self, function: str, sources: Indices, weights: Floats) -> Value:
        how, finish = _function(SITES, function)
        if not sources.size:
            return finish(self.for_each_row(np.zeros(len(sources))))
        factors = np.ones_like(weights) if function == "pi" else weights
        return finish((self.read_links(sources) * factors).reduce(how, 2))
