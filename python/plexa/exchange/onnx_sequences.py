"""A model for sequences as ONNX. The rows are one sequence in order, and a Scan steps through them.

The tensor "state" has the count of rows so far, the net's memory, and a local scale's history.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._stored import Stored
from .onnx_framing import Framing
from .onnx_graph import DOUBLE, FLOAT, Graph, Value
from .onnx_net import Net
from .operations import Operation

KINDS = ("forecast", "gru", "lstm", "elman", "jordan", "rnn", "tdnn")


class RecurrentNet(Net):
    """One step. Afterwards, `memory` is that of the next."""

    def __init__(
        self, operations: list[Operation], inputs: Value, memory: Value, has_started: Value
    ) -> None:
        super().__init__(operations, inputs)
        self.memory, self.has_started = memory, has_started

    def rules(self) -> dict[str, Callable[[Operation], None]]:
        own = {"state": self.state, "carry": self.carry, "lstm": self.cells, "gru": self.cells}
        return {**super().rules(), **own}

    def state(self, op: Operation) -> None:
        self.write(op.writes, self.has_started.then("Where", self.memory, op.weights))

    def carry(self, op: Operation) -> None:
        self.memory = self.read(op.writes)

    def cells(self, op: Operation) -> None:
        size = len(op.writes)
        last = op.reads[0] + np.arange(size)
        a, b, c, d = (
            self.read(op.writes + gate * size) + biases
            for gate, biases in enumerate(op.weights.reshape(4, size))
        )
        if op.kind == "gru":
            new = (d + a.then("Sigmoid") * c).then("Tanh")
            h = new + b.then("Sigmoid") * (self.read(last) - new)
        else:
            cell = b.then("Sigmoid") * self.read(last + size) + a.then("Sigmoid") * c.then("Tanh")
            self.write(last + size, cell)
            h = d.then("Sigmoid") * cell.then("Tanh")
        self.write(last, h)
        self.write(op.writes + 5 * size, h)


class Sequence:
    """The net's `outputs` for each row. It adds the state to the graph's inputs."""

    def __init__(self, operations: list[Operation], stored: Stored, units: Value) -> None:
        graph, description = units.graph, stored.description
        self.operations, self.stored = operations, stored
        self.window = int(description["settings"]["window"]) if description["kind"] == "tdnn" else 0
        self.framing = Framing(stored) if "array.frame" in stored else None
        kept = "input" if self.window else "state"
        self.size = sum(len(op.writes) for op in operations if op.kind == kept)
        first = 1 + self.size
        self.width = first + (self.framing.lookback * self.framing.row_size if self.framing else 0)
        state = graph.add_input("state", DOUBLE, self.width, rows=1)
        if self.framing:
            past = state.columns(range(first, self.width))
            history, count = self.framing.remember(units, past, state.columns([0]))
            self.next_state, counts, units = (
                [count, history],
                self.framing.counts,
                self.framing.inputs(),
            )
        else:
            ones = (units.columns([0]).then("Shape").then("ConstantOfShape") + 1).cast(DOUBLE)
            counts = ones.then("CumSum", np.array(0)) + state.columns([0])
            self.next_state = [counts.reduce("Max", 0, keep=True)]
        if not self.size:
            self.outputs = Net(operations, units).outputs()
            return
        memory = state.columns(range(1, first)).cast(FLOAT)
        memory, self.outputs = graph.scan(
            self._step, [memory], [units, counts.cast(FLOAT)], FLOAT, 1
        )
        self.next_state.insert(1, memory.cast(DOUBLE))

    def _step(self, graph: Graph, state: list[Value], row: list[Value]) -> list[Value]:
        (memory,), inputs, has_started = state, row[0], row[1].then("Greater", 1)
        if self.window:
            width = self.size // self.window
            slid = graph.join([memory, inputs]).columns(range(width, self.size + width))
            memory = has_started.then(
                "Where", slid, inputs.then("Tile", np.array([1, self.window]))
            )
            outputs = Net(self.operations, memory).outputs()
        else:
            net = RecurrentNet(self.operations, inputs, memory, has_started)
            outputs, memory = net.outputs(), net.memory
        return [memory, outputs.then("Squeeze", np.array([0]))]

    def forecasts(self, targets: list[dict[str, Any]]) -> Value:
        """In double, for a model that forecasts numbers."""
        if self.framing:
            return self.framing.answers(self.outputs)
        horizon = int(self.stored.description["settings"]["horizon"])
        center, scale = (
            np.array([t[k] for t in targets] * horizon, float) for k in ("center", "scale")
        )
        values = self.outputs.cast(DOUBLE) / scale + center
        if "array.floors" not in self.stored:
            return values
        floors = np.tile(np.where(self.stored["array.floors"].ravel(), 0, -np.inf), horizon)
        return values.then("Less", floors).then("Where", floors, values)

    def add_next_state(self) -> None:
        graph = self.outputs.graph
        graph.add_output("next_state", graph.join(self.next_state), DOUBLE, self.width, rows=1)
