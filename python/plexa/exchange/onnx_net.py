"""A feed-forward net of any wiring as ONNX nodes. Like units of one depth share their nodes."""

import graphlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._stored import Stored
from ..errors import UnsupportedError
from .onnx_functions import BIASED, MIXED, OUTPUTS, SITES, UNBIASED
from .onnx_graph import Value

INPUT, OUTPUT, DUAL, CONSTANT = 1, 2, 3, 4
ABSENT = 2
RADIAL = ("rbf-gaussian", "rbf-multiquadratic", "rbf-thin-plate")
NOT_SUMS = (*RADIAL, "euclid", "product", "min-plus", "component", "tacoma")
LINK = np.dtype(
    [(name, np.int64) for name in ("source", "target", "site")]
    + [(name, np.float32) for name in ("weight", "centre", "radius")]
)


@dataclass
class Unit:
    number: int
    role: int
    activation: str
    output: str
    links: NDArray[Any]
    ports: list[
        tuple[str | None, NDArray[Any]]
    ]  # the direct links, then each site's function and links

    @property
    def is_sum(self) -> bool:
        return self.activation not in NOT_SUMS and len(self.ports) == 1


def _links(stored: Stored) -> NDArray[Any]:
    """All of them, by rising target."""
    parts = [np.zeros(0, LINK)]
    for n in range(stored.description["net"]["bundles"]):
        weights = stored[f"weights.bundle{n}"]
        bundle = np.zeros(weights.shape, LINK)
        bundle["source"] = stored[f"bundle{n}.sources"][:, None]
        bundle["target"], bundle["weight"] = stored[f"bundle{n}.targets"], weights
        exists = (bundle["source"] >= 0) & (bundle["target"] >= 0)
        if f"bundle{n}.flags" in stored:
            exists &= stored[f"bundle{n}.flags"] & ABSENT == 0
        parts.append(bundle[exists])
    if "links" in stored:
        parts.append(singles := np.zeros(len(stored["links"]), LINK))
        singles["source"], singles["target"] = stored["links"].T
        singles["weight"] = stored["weights.links"]
        if "links.sites" in stored:
            singles["site"] = stored["links.sites"]
        if "links.windows" in stored:
            singles["centre"], singles["radius"] = stored["links.windows"].T
    links = np.concatenate(parts)
    return links[np.argsort(links["target"], kind="stable")]


def _units(stored: Stored) -> list[Unit]:
    net, links, rows = stored.description["net"], _links(stored), stored["units"]
    sites = defaultdict(list)
    for number, site in enumerate(net["sites"], 1):
        sites[site["unit"]].append((number, site))
    units = []
    fan_ins = np.split(links, np.searchsorted(links["target"], np.arange(1, len(rows))))
    for u, (row, own) in enumerate(zip(rows, fan_ins, strict=True)):
        activation = net["activations"][row[2]]
        own = own[:0] if row[0] in (INPUT, DUAL, CONSTANT) else own
        ports: list[tuple[str | None, NDArray[Any]]] = [(None, own[own["site"] == 0])]
        for number, site in sites[u] if activation not in RADIAL else ():
            if activation != "uninhibited-logistic" or site["name"] != "Inhibit":
                ports.append((site["function"], own[own["site"] == number]))
        units.append(Unit(u, row[0], activation, net["outputs"][row[3]], own, ports))
    return units


def _depths(units: list[Unit]) -> NDArray[Any]:
    sources = {unit.number: np.unique(unit.links["source"]).tolist() for unit in units}
    depths = np.zeros(len(units), np.int64)
    try:
        for u in graphlib.TopologicalSorter(sources).static_order():
            depths[u] = 1 + depths[sources[u]].max(initial=0)
    except graphlib.CycleError as error:
        raise UnsupportedError("the net has a cycle, but ONNX gets feed-forward nets") from error
    return depths


class Net:
    """Computes the stages in order, and remembers where each unit's output is."""

    def __init__(self, stored: Stored, inputs: Value) -> None:
        self.graph, self.stored, self.units = inputs.graph, stored, _units(stored)
        self.biases = stored["weights.biases"]
        self.stages: list[tuple[Value, int]] = []
        self.stage_of, self.place = np.zeros((2, len(self.units)), np.int64)
        self.inputs = inputs
        self.input_units = [unit.number for unit in self.units if unit.role in (INPUT, DUAL)]
        self.zeros: Value | None = None

    def outputs(self) -> Value:
        depths, softmax_group = _depths(self.units), self.softmax_groups()
        stages = defaultdict(list)
        for unit in self.units:
            if unit.role in (INPUT, DUAL, CONSTANT):
                key: tuple[Any, ...] = (0, unit.role == CONSTANT, unit.output)
            elif unit.number in softmax_group:
                key = (len(self.units) + 1, softmax_group[unit.number])
            else:
                key = (depths[unit.number], unit.activation, unit.output, self.shape_of(unit))
            stages[key].append(unit)
        for key in sorted(stages, key=lambda key: key[0]):
            self.add_stage(stages[key])
        return self.read([unit.number for unit in self.units if unit.role in (OUTPUT, DUAL)])

    def softmax_groups(self) -> dict[int, int]:
        """Neighbouring softmax outputs of one group sum to 1."""
        groups, numbers, last = {}, self.stored["units"][:, 4], None
        for unit in (unit for unit in self.units if unit.role in (OUTPUT, DUAL)):
            if unit.role == DUAL or unit.activation != "softmax":
                last = None
                continue
            is_same = last is not None and numbers[last] == numbers[unit.number]
            groups[unit.number] = groups[last] if is_same and last is not None else unit.number
            last = unit.number
        return groups

    @staticmethod
    def shape_of(unit: Unit) -> object:
        """Units that are more than sums share nodes only if they read the same sources alike."""
        if unit.is_sum:
            return None
        ports = tuple((function, links["source"].tobytes()) for function, links in unit.ports)
        return ports, unit.links["source"].tobytes()

    def read(self, units: Any) -> Value:
        """Those units' outputs, side by side."""
        used, which = np.unique(self.stage_of[units], return_inverse=True)
        starts = np.cumsum([0, *(self.stages[stage][1] for stage in used)])
        joined = self.graph.join([self.stages[stage][0] for stage in used])
        return joined.columns(starts[which] + self.place[units], starts[-1])

    def for_each_row(self, values: Any) -> Value:
        if self.zeros is None:
            self.zeros = self.inputs.columns([0]).then("Shape").then("ConstantOfShape")
        return self.zeros + np.asarray(values, np.float32)

    def add_stage(self, units: list[Unit]) -> None:
        first, numbers = units[0], [unit.number for unit in units]
        if first.role in (INPUT, DUAL):
            columns = np.searchsorted(self.input_units, numbers)
            value = self.inputs.columns(columns, len(self.input_units))
        elif first.role == CONSTANT:
            value = self.for_each_row(self.stored["units.initial"][numbers])
        else:
            value = self.activate(units, self.biases[numbers])
        for output in dict.fromkeys(unit.output for unit in units):  # a softmax group may mix them
            if output not in OUTPUTS:
                raise UnsupportedError(f"ONNX cannot have the output function {output}")
            places = [place for place, unit in enumerate(units) if unit.output == output]
            own = np.take(numbers, places)
            self.stage_of[own], self.place[own] = len(self.stages), np.arange(len(own))
            self.stages.append((OUTPUTS[output](value.columns(places, len(units))), len(own)))

    def activate(self, units: list[Unit], biases: NDArray[np.float32]) -> Value:
        name = units[0].activation
        if all(unit.is_sum for unit in units):
            gathered = self.weighted_sums(units)
        elif name == "softmax":
            gathered = self.graph.join([self.gather([unit]) for unit in units])
        else:
            gathered = self.gather(units)
        if name in UNBIASED:
            return UNBIASED[name](gathered)
        if name in MIXED:
            return MIXED[name](gathered, biases)
        if name not in BIASED:
            raise UnsupportedError(f"ONNX cannot have unit {units[0].number}'s function {name}")
        value = BIASED[name](gathered + biases)
        if name == "tacoma" and len(units[0].links):
            return value * self.windows(np.stack([unit.links for unit in units]))
        return value.then("Softmax", axis=1) if name == "softmax" else value

    def weighted_sums(self, units: list[Unit]) -> Value:
        links = np.concatenate([unit.ports[0][1] for unit in units])
        if not len(links):
            return self.for_each_row(np.zeros(len(units)))
        sources, rows = np.unique(links["source"], return_inverse=True)
        columns = np.searchsorted([unit.number for unit in units], links["target"])
        matrix = np.zeros((len(sources), len(units)), np.float32)
        np.add.at(matrix, (rows, columns), links["weight"])
        return self.read(sources).then("MatMul", matrix)

    def sources_of(self, links: NDArray[Any]) -> Value:
        """rows x 1 x links, to meet an array of units x links."""
        return self.read(links["source"][0]).then("Unsqueeze", np.array([1], np.int64))

    def windows(self, links: NDArray[Any]) -> Value:
        radii = np.where(links["radius"] > 0, links["radius"], np.float32(np.inf))
        distance = ((self.sources_of(links) - links["centre"]) / radii).reduce("SumSquare", 2)
        return (-distance).then("Exp")

    def gather(self, units: list[Unit]) -> Value:
        name, parts = units[0].activation, []
        if name == "component":
            ends = [np.concatenate([links for _, links in unit.ports])[-1:] for unit in units]
            return self.for_each_row([end["weight"].sum() for end in ends])
        for port, (function, _) in enumerate(units[0].ports):
            links = np.stack([unit.ports[port][1] for unit in units])
            if function is not None:
                parts.append(self.site(function, links))
            elif links.size:
                parts.append(self.direct(name, links))
        if not parts:
            return self.for_each_row(np.full(len(units), name == "product"))
        for part in parts[1:]:
            parts[0] = parts[0].then({"product": "Mul", "min-plus": "Min"}.get(name, "Add"), part)
        return parts[0]

    def direct(self, activation: str, links: NDArray[Any]) -> Value:
        sources, weights = self.sources_of(links), links["weight"]
        if activation in (*RADIAL, "euclid"):
            return (sources - weights).reduce("SumSquare", 2)
        if activation == "min-plus":
            return (sources + weights).reduce("Min", 2)
        return (sources * weights).reduce("Prod" if activation == "product" else "Sum", 2)

    def site(self, function: str, links: NDArray[Any]) -> Value:
        if function not in SITES:
            raise UnsupportedError(f"ONNX cannot have the site function {function}")
        how, finish = SITES[function]
        if not links.size:
            return finish(self.for_each_row(np.zeros(len(links))))
        weights = np.ones_like(links["weight"]) if function == "pi" else links["weight"]
        return finish((self.sources_of(links) * weights).reduce(how, 2))
